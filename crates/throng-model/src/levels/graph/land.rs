//! The first levels of a large grid of heights, which are made by merging squares and need no simplifier.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;

use super::assemble::{Graph, with_own_vertices};
use super::drift::{Changes, Drift, edge_of, shade_per_tilt};
use crate::hierarchy::NO_GROUP;
use crate::levels::Level;
use crate::levels::topology::{area_vector, corners, mix};
use crate::progress::Task;
use crate::squares::{Block, MOST_LEVELS, Point, Squares};
use crate::{Material, Part, Vertices};

/// The simplifier spends triangles where they matter, so it takes over as soon as it can be quick.
const MOST_SIMPLIFIED: usize = 3_000_000;
/// The points from which straight lines come nearest to the row that they stand for.
const FILTER: [f32; 5] = [-0.125, 0.25, 0.75, 0.25, -0.125];

/// What a group leaves in one block of the next level.
pub(super) struct Leaving {
    home: [usize; 2],
    pub source: u32,
    pub faces: Vec<[u32; 3]>,
}

pub(super) struct Land<'a> {
    squares: &'a Squares,
    part: &'a Part,
    shade_per_tilt: f32,
    /// The triangles that may be left for the simplifier.
    most_left: usize,
    /// For each level after the full one, those at the corners of its squares, in rows.
    normals: Vec<Vec<[f32; 3]>>,
}

impl<'a> Land<'a> {
    /// Nothing if it is small enough for the simplifier.
    pub fn new(squares: &'a Squares, part: &'a Part, material: &Material) -> Option<Self> {
        let land = Self {
            squares,
            part,
            shade_per_tilt: shade_per_tilt(material),
            most_left: MOST_SIMPLIFIED,
            normals: Vec::new(),
        };
        (part.mesh.triangles() > MOST_SIMPLIFIED).then_some(land)
    }

    /// At a level, or at the last one that has a corner there.
    #[inline]
    fn normal(&self, level: usize, [x, y]: Point) -> Vec3A {
        let level = level.min((x | y).trailing_zeros() as usize);
        let all = if level == 0 { &self.part.mesh.vertices().normals } else { &self.normals[level - 1] };
        all[(y >> level) * ((self.squares.cells[0] >> level) + 1) + (x >> level)].into()
    }

    fn add_normals(&mut self) {
        let level = self.normals.len() + 1;
        let [width, height] = self.squares.cells.map(|count| (count >> level) + 1);
        let filtered = |at: usize| {
            let (x, y) = (at % width, at / width);
            let around =
                [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[i, j]| [x.wrapping_sub(i), y.wrapping_sub(j)]);
            if !around.into_iter().all(|square| self.squares.is_whole(level, square)) {
                return self.normal(level - 1, [x << level, y << level]).into();
            }
            let tap = |i: usize, j: usize| {
                self.normal(level - 1, [2 * x + i - 2, 2 * y + j - 2].map(|at| at << (level - 1)))
            };
            let row = |j: usize| (0..5).map(|i| tap(i, j) * FILTER[i]).sum::<Vec3A>() * FILTER[j];
            (0..5).map(row).sum::<Vec3A>().normalize_or(Vec3A::Y).into()
        };
        let normals = (0..width * height).into_par_iter().map(filtered).collect();
        self.normals.push(normals);
    }

    /// Gives the last level's normals to copies of the `used` vertices.
    pub fn dress(&self, used: &[u32], vertices: &mut Vertices) {
        let columns = self.squares.cells[0] + 1;
        vertices.normals.par_iter_mut().zip(used).for_each(|(normal, &at)| {
            *normal = self.normal(self.normals.len(), [at as usize % columns, at as usize / columns]).into();
        });
    }

    /// Returns the greatest height of the full grid above or below a face of `level`.
    #[inline]
    fn compare(&self, level: usize, face: [Point; 3], changes: &mut Changes) -> f32 {
        let (all, columns) = (
            bytemuck::cast_slice::<_, Vec3>(&self.part.mesh.vertices().positions),
            self.squares.cells[0] + 1,
        );
        let (points, normals) =
            (corners(all, self.squares.indices(face)), face.map(|at| self.normal(level, at)));
        let slope = Some(area_vector(points))
            .map(|up| up / up.y)
            .filter(|slope| slope.is_finite())
            .unwrap_or_default();
        let [xs, ys] = [0, 1]
            .map(|axis| Vec3A::from(face.map(|at| (at[axis] as isize - face[0][axis] as isize) as f32)));
        // Twice the area that is opposite each corner, in cells, which is exact.
        let (per_x, per_y) = (Vec3A::ONE.cross(ys) * -1.0, Vec3A::ONE.cross(xs));
        let (at_first, per_area) = (xs.cross(ys), xs.cross(ys).x.recip());
        let (mut distance, stride) = (0.0_f32, (1 << (level - 1)) - 1);
        for y in ys.min_element() as isize..=ys.max_element() as isize {
            for x in xs.min_element() as isize..=xs.max_element() as isize {
                let weights = (at_first + per_x * x as f32 + per_y * y as f32) * per_area;
                if weights.min_element() < 0.0 || weights.max_element() > 0.9999 {
                    continue;
                }
                let at = [face[0][0].wrapping_add_signed(x), face[0][1].wrapping_add_signed(y)];
                distance = distance.max((all[at[1] * columns + at[0]] - points[0]).dot(slope).abs());
                if (at[0] | at[1]) & stride == 0 {
                    let tilt = self.normal(level - 1, at) - mix(normals, weights.into()).normalize_or_zero();
                    changes.add(tilt.length() * self.shade_per_tilt, || {
                        [0.5, 1.0].map(|share| share * edge_of(points))
                    });
                }
            }
        }
        distance
    }

    /// What a group of the level before `level` becomes. It is cut up if `level` will be made of blocks too.
    fn simplify(
        &self,
        level: usize,
        (source, block, before): &(u32, Block, Drift),
        is_cut: bool,
    ) -> (Drift, Vec<Leaving>) {
        // Heights are measured from the full grid, so no distance is carried over.
        let (mut changes, mut distance) =
            (Changes::after(Drift { distance: 0.0, ..*before }, true), before.distance);
        let leave = |own: Block| {
            let mut faces = Vec::new();
            self.squares.triangles(level, &own, &mut |face| {
                distance = distance.max(self.compare(level, face, &mut changes));
                faces.push(self.squares.indices(face));
            });
            Leaving { home: if is_cut { Squares::home(level, &own) } else { [0; 2] }, source: *source, faces }
        };
        let blocks =
            if is_cut { Squares::overlaps(level, block.clone()).collect() } else { vec![block.clone()] };
        let left = blocks.into_iter().map(leave).filter(|left| !left.faces.is_empty()).collect();
        (changes.drift(distance), left)
    }

    /// Adds the full level and those that are made of blocks. Returns what the last of them leaves.
    pub fn climb(&mut self, graph: &mut Graph, task: &Task) -> Vec<Leaving> {
        let (mut groups, mut count) = (Vec::new(), self.part.mesh.triangles());
        for block in self.squares.blocks(0) {
            let (number, triangles) = (groups.len() as u32, self.squares.full_triangles(&block) as u32);
            graph.outline.patches.extend((triangles > 0).then_some([number, NO_GROUP, 0, triangles]));
            groups.extend((triangles > 0).then_some((number, block, Drift::default())));
        }
        graph.outline.orders = vec![Vec::new()];
        loop {
            self.add_normals();
            let (level, before) = (self.normals.len(), count);
            let is_last = level == MOST_LEVELS || count / 4 <= self.most_left;
            let (drifts, left): (Vec<_>, Vec<_>) =
                groups.par_iter().map(|group| self.simplify(level, group, !is_last)).unzip();
            graph.add_groups(level - 1, &drifts);
            let mut left: Vec<Leaving> = left.into_iter().flatten().collect();
            count = left.iter().map(|left| left.faces.len()).sum();
            // The simplifier's few triangles take about a quarter of the time.
            task.advance(before.saturating_sub(count) as u64 * 3 / 4);
            if is_last {
                return left;
            }
            left.sort_by_key(|left| left.home);
            let (mut blocks, mut faces) = (self.squares.blocks(level), Vec::new());
            groups.clear();
            for (number, own) in (graph.drifts.len() as u32..).zip(left.chunk_by_mut(|a, b| a.home == b.home))
            {
                graph
                    .outline
                    .patches
                    .extend(own.iter().map(|it| [number, it.source, 0, it.faces.len() as u32]));
                let before =
                    own.iter().map(|it| graph.drifts[it.source as usize]).fold(Drift::default(), Drift::max);
                groups.extend(
                    blocks.find(|it| Squares::home(level, it) == own[0].home).map(|it| (number, it, before)),
                );
                faces.push(own.iter_mut().map(|it| std::mem::take(&mut it.faces)).collect::<Vec<_>>());
            }
            let faces = faces.into_par_iter().map(|own| own.concat()).collect();
            let part = with_own_vertices(self.part, faces, |used, own| self.dress(used, own));
            graph.levels.push(Level::new(vec![part], 0.0));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::{Lattice, Model, Progress};

    /// Land with a ragged hole and a pinhole, whose sides are no multiple of any block.
    fn land() -> Model {
        let point = |at: usize| {
            let (x, z) = ((at % 613) as f32, (at / 613) as f32);
            let is_hole = (x - 290.0).hypot(z - 150.0) < 37.0 || [x, z] == [96.0, 272.0];
            [x, if is_hole { f32::NAN } else { 9.0 * (x * 0.05).sin() * (z * 0.031).cos() }, z]
        };
        let positions = (0..613 * 331).map(point).collect();
        let lattice = Lattice { columns: 613, positions, uvs: vec![[0.0; 2]; 613 * 331], skirts: [false; 4] };
        Model::from_lattice(lattice, Material::default()).unwrap()
    }

    fn rim(faces: impl Iterator<Item = [Vec3; 3]>) -> HashSet<[[u32; 3]; 2]> {
        let mut open = HashSet::new();
        for face in faces {
            assert!(area_vector(face).y > 0.0, "{face:?} is upside down");
            let [a, b, c] = face.map(|point| point.to_array().map(f32::to_bits));
            for [from, to] in [[a, b], [b, c], [c, a]] {
                assert!(open.remove(&[to, from]) || open.insert([from, to]));
            }
        }
        open
    }

    #[test]
    fn every_group_of_a_grid_leaves_a_surface_with_its_own_rim() {
        let (model, mut graph) = (land(), Graph::default());
        let (part, squares) = (&model.parts()[0], model.geometry().squares.as_ref().unwrap());
        let mut land = Land { squares, part, shade_per_tilt: 0.35, most_left: 0, normals: Vec::new() };
        let left = land.climb(&mut graph, &Progress::new().begin(1));
        assert_eq!(graph.levels.len() + 1, MOST_LEVELS);

        let points = |part: &Part, face: &[u32; 3]| face.map(|at| part.mesh.vertices().position(at));
        let parts = [part].into_iter().chain(graph.levels.iter().map(|level| &level.parts[0]));
        let mut faces = parts.flat_map(|part| part.mesh.faces().iter().map(move |face| points(part, face)));
        let mut patches = Vec::new();
        for &[group, source, _, count] in &graph.outline.patches {
            patches.push((group, source, faces.by_ref().take(count as usize).collect::<Vec<_>>()));
        }
        assert!(faces.next().is_none());
        patches.extend(
            left.iter()
                .map(|it| (NO_GROUP, it.source, it.faces.iter().map(|face| points(part, face)).collect())),
        );
        for group in 0..graph.drifts.len() as u32 {
            let before = patches.iter().filter(|it| it.0 == group).flat_map(|it| it.2.iter().copied());
            let after = patches.iter().filter(|it| it.1 == group).flat_map(|it| it.2.iter().copied());
            assert!(rim(before) == rim(after), "group {group}");
        }
        assert!(left.iter().map(|it| it.faces.len()).sum::<usize>() < model.triangles() / 30);
    }
}
