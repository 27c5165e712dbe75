//! A figure as one surface to simplify: where it is joined, where it has seams, and what may not move.

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::Bounds;
use crate::levels::borders::{meetings, tolerance};
use crate::levels::figure::{Figure, Source};
use crate::levels::repeats::Sample;
use crate::levels::topology::{bits, corners, first_equal, islands, on_open_edge};

/// What becomes of the edges at which two parts meet. No gap opens either way.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::levels) enum Joins {
    /// Parts that move together are simplified as one surface, and the other edges are kept.
    Weld,
    Keep,
}

/// Lists are by the figure's vertices. A *place* is the first vertex at a point of the surface, a *wedge* is one of
/// the distinct vertices there, and a *chart* is a patch of one part over which UVs and colours are continuous.
pub(in crate::levels) struct Body<'a> {
    pub figure: &'a Figure,
    /// Those of the leading parts, over wedges, less the faces with no extent.
    pub faces: Vec<[u32; 3]>,
    pub place: Vec<u32>,
    /// Rest positions that are equal exactly when places are.
    pub points: Vec<Vec3>,
    pub chart: Vec<u32>,
    /// As `chart`, but running on across changes of colour.
    pub uv_chart: Vec<u32>,
    /// A label shared by all that is joined.
    pub island: Vec<u32>,
    /// By place.
    open: Vec<bool>,
    /// By place.
    pub locked: Vec<bool>,
    /// Whether any part could take a vertex from any other.
    pub moves_as_one: bool,
    /// Rings of wedges.
    next_wedge: Vec<u32>,
}

/// For each part, a label shared by those that no pose can pull apart.
fn rigid_groups(sample: &Sample, joins: Joins) -> Vec<u32> {
    let (model, parts) = (&sample.model, sample.model.parts());
    let animated = model.is_animated();
    first_equal(parts.len(), |i| {
        let (binding, targets) =
            (model.skeleton().binding(&parts[i]), parts[i].mesh.vertices().targets.len());
        let alone = sample.repeated[i] || joins == Joins::Keep;
        let motion = (binding.first_joint, targets, (targets > 0).then_some(binding.first_weight));
        (alone.then_some(i), animated.then_some(motion))
    })
}

impl<'a> Body<'a> {
    /// `figure` shows some or all faces of each of the sample's parts.
    pub fn new(figure: &'a Figure, sample: &Sample, joins: Joins, lock_borders: bool) -> Self {
        let (rest, count) = (figure.rest(), figure.sources.len());
        let positions: &[[f32; 3]] = bytemuck::cast_slice(&rest.positions);
        let groups = rigid_groups(sample, joins);
        let mut place = first_equal(count, |i| (bits(positions, i), figure.sources[i].part));
        let kept = weld_contacts(figure, sample, &groups, &mut place);

        let (mut faces, mut open) = faces_and_open_places(figure, sample, &place);
        if close_hairlines(figure, &open, &mut place) {
            (faces, open) = faces_and_open_places(figure, sample, &place);
        }
        let mut locked = if lock_borders { open.clone() } else { vec![false; count] };
        kept.into_iter().for_each(|vertex| locked[place[vertex as usize] as usize] = true);

        let island = islands(&place, &figure.faces);
        let mut next_wedge: Vec<u32> = (0..count as u32).collect();
        let (mut chart, mut uv_chart) = (island.clone(), island.clone());
        if place != next_wedge {
            let [uvs, colours]: [&[[f32; 4]]; 2] =
                [&figure.uvs, &figure.colours].map(|list| bytemuck::cast_slice(list));
            let mapped = first_equal(count, |i| (place[i], figure.sources[i].part, bits(uvs, i)));
            let painted = first_equal(count, |i| (mapped[i], bits(colours, i), motion(figure, i)));
            let normals: &[[f32; 3]] = bytemuck::cast_slice(&rest.normals);
            let wedge =
                first_equal(count, |i| (painted[i], bits(normals, i), is_left_handed(figure, sample, i)));
            (uv_chart, chart) =
                rayon::join(|| islands(&mapped, &figure.faces), || islands(&painted, &figure.faces));
            faces.as_flattened_mut().iter_mut().for_each(|i| *i = wedge[*i as usize]);
            (0..count)
                .filter(|&i| wedge[i] as usize == i)
                .for_each(|i| next_wedge.swap(i, place[i] as usize));
        }
        Self {
            points: distinct_points(figure, &place),
            moves_as_one: groups.iter().all(|&group| group == 0) && !sample.repeated.contains(&true),
            figure,
            faces,
            place,
            chart,
            uv_chart,
            island,
            open,
            locked,
            next_wedge,
        }
    }

    /// The wedges at a wedge's place, from itself on.
    pub fn wedges(&self, start: u32) -> impl Iterator<Item = u32> + '_ {
        /// More meet only at a pole, where any will do.
        const MOST: usize = 32;
        let next = move |&i: &u32| Some(self.next_wedge[i as usize]).filter(|&next| next != start);
        std::iter::successors(Some(start), next).take(MOST)
    }

    /// Whether a place may be moved off its point.
    pub fn is_free(&self, place: u32) -> bool {
        !self.locked[place as usize] && !self.open[place as usize]
    }

    pub fn is_on_seam(&self, wedge: u32) -> bool {
        self.next_wedge[wedge as usize] != wedge
    }
}

fn faces_and_open_places(figure: &Figure, sample: &Sample, place: &[u32]) -> (Vec<[u32; 3]>, Vec<bool>) {
    let own = |face: &&[u32; 3]| {
        let [a, b, c] = corners(place, **face);
        a != b && b != c && c != a && sample.leads(figure.part_of(face[0]))
    };
    let faces: Vec<[u32; 3]> = figure.faces.iter().filter(own).copied().collect();
    let open = on_open_edge(place.len(), faces.iter().map(|&face| corners(place, face)));
    (faces, open)
}

/// Joins the open places of a part that only rounding has parted, as it does at the seam and poles of a lathed shape.
/// Returns whether there were any.
fn close_hairlines(figure: &Figure, open: &[bool], place: &mut Vec<u32>) -> bool {
    let positions = &figure.rest().positions;
    let points: Vec<_> = (0..)
        .zip(open)
        .filter(|(_, open)| **open)
        .map(|(i, _)| (positions[i as usize].as_dvec3(), i))
        .collect();
    let hairline = tolerance(Bounds::of(points.iter().map(|(point, _)| point.as_vec3()))) / 4.0;
    let pairs = meetings(&points, hairline, |a, b| figure.part_of(a) == figure.part_of(b));
    let welds: Vec<[u32; 3]> = pairs.into_iter().map(|[a, b]| [a, b, b]).collect();
    if !welds.is_empty() {
        *place = islands(place, &welds);
    }
    !welds.is_empty()
}

/// Joins the places at which parts of one group meet, and returns the vertices at which other parts do.
fn weld_contacts(figure: &Figure, sample: &Sample, groups: &[u32], place: &mut Vec<u32>) -> Vec<u32> {
    if sample.contacts.is_empty() {
        return Vec::new();
    }
    let mut vertices: FxHashMap<Source, Option<u32>> =
        sample.contacts.iter().flatten().map(|&end| (end, None)).collect();
    for (vertex, source) in (0..).zip(&figure.sources) {
        vertices.entry(*source).and_modify(|found| *found = Some(vertex));
    }
    let (mut welds, mut kept) = (Vec::new(), Vec::new());
    for [a, b] in &sample.contacts {
        match [vertices[a], vertices[b]] {
            [Some(i), Some(j)] if a.part != b.part && groups[a.part as usize] == groups[b.part as usize] => {
                welds.push([i, j, j]);
            }
            ends => kept.extend(ends.into_iter().flatten()),
        }
    }
    *place = islands(place, &welds);
    kept
}

fn motion(figure: &Figure, vertex: usize) -> u32 {
    let sums = figure.poses[1..].iter().map(|pose| pose.positions[vertex].element_sum().to_bits());
    sums.fold(0, |hash, sum| hash.rotate_left(7) ^ sum)
}

fn is_left_handed(figure: &Figure, sample: &Sample, vertex: usize) -> bool {
    let Source { part, vertex } = figure.sources[vertex];
    let tangents = &sample.model.parts()[part as usize].mesh.vertices().tangents;
    tangents.get(vertex as usize).is_some_and(|tangent| tangent[3] < 0.0)
}

/// meshoptimizer joins whatever is at one position, so parts that only touch are moved apart in the last bits.
fn distinct_points(figure: &Figure, place: &[u32]) -> Vec<Vec3> {
    let mut points = figure.rest().positions.clone();
    let mut sharing: FxHashMap<[u32; 3], u32> = FxHashMap::default();
    for (vertex, &place) in place.iter().enumerate() {
        if place as usize != vertex || figure.slots.len() == 1 {
            points[vertex] = points[place as usize];
            continue;
        }
        let others = sharing.entry(bits(&[points[vertex].to_array()], 0)).or_default();
        points[vertex].x = f32::from_bits((points[vertex].x + 0.0).to_bits() + *others);
        *others += 1;
    }
    points
}
