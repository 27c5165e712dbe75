//! Some parts of a model as one surface in model space, in each pose that it is judged in.

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::nearest::Nearest;
use super::topology::{compact, corners};
use crate::{Binding, Model, Palette, Part};

/// Work on fewer vertices than this is not worth sharing out.
const GRAIN: usize = 4096;

pub(super) struct Figure {
    /// Counter-clockwise from outside. Neighbours in the list are neighbours in space.
    pub faces: Vec<[u32; 3]>,
    /// Where each vertex came from.
    pub sources: Vec<Source>,
    /// Each part's material.
    pub slots: Vec<usize>,
    /// Both sets. Empty if no part has any.
    pub uvs: Vec<Vec4>,
    /// Empty if no part has any.
    pub colours: Vec<Vec4>,
    /// At rest first.
    pub poses: Vec<Posed>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Source {
    pub part: u32,
    pub vertex: u32,
}

pub(super) struct Posed {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub tree: Nearest,
}

impl Figure {
    /// `parts` hang on the nodes and skins of `model`. `trials` are the poses besides rest.
    pub fn new(model: &Model, parts: &[Part], trials: &[Palette]) -> Self {
        let rest = model.rest_palette();
        let bindings: Vec<Binding> = parts.iter().map(|part| model.skeleton().binding(part)).collect();
        let (mut sources, mut faces) = (Vec::new(), Vec::new());
        for (part, index) in parts.iter().zip(0..) {
            let (used, own) = compact(part.mesh.faces(), part.mesh.vertices().len());
            let first = sources.len() as u32;
            faces.extend(wound(model, part, own).map(|[a, b, c]| [first + a, first + b, first + c]));
            sources.extend(used.into_iter().map(|vertex| Source { part: index, vertex }));
        }
        let each = |sources: &[Source],
                    palette: &Palette,
                    what: fn(&Palette, &Part, Binding, u32) -> Vec3| {
            map_all(sources, |s| what(palette, &parts[s.part as usize], bindings[s.part as usize], s.vertex))
        };
        let unsorted = each(&sources, rest, Palette::place);
        let (used, faces) = compact(&Nearest::sorted(&unsorted, &faces), sources.len());
        let sources = map_all(&used, |&i| sources[i as usize]);

        let pose = |palette: &Palette| {
            let positions = each(&sources, palette, Palette::place);
            let (tree, normals) =
                rayon::join(|| Nearest::new(&positions, &faces), || each(&sources, palette, Palette::normal));
            Posed { positions, normals, tree }
        };
        let poses = [rest].into_par_iter().chain(trials).map(pose).collect();
        let vertices = |source: &Source| parts[source.part as usize].mesh.vertices();
        let uvs = |source: &Source| {
            let (own, i) = (vertices(source), source.vertex as usize);
            let first = own.uv0.get(i).copied().unwrap_or_default();
            let second = own.uv1.get(i).copied().unwrap_or(first);
            Vec4::from((Vec2::from(first), Vec2::from(second)))
        };
        let colour = |source: &Source| {
            let shows = model.materials()[parts[source.part as usize].material].vertex_colours;
            vertices(source)
                .colours
                .get(source.vertex as usize)
                .filter(|_| shows)
                .map_or(Vec4::ONE, |&c| c.into())
        };
        let all = || parts.iter().map(|part| part.mesh.vertices());
        let has_uvs = all().any(|own| !own.uv0.is_empty() || !own.uv1.is_empty());
        let has_colours = all().any(|own| !own.colours.is_empty());
        Self {
            uvs: if has_uvs { map_all(&sources, uvs) } else { Vec::new() },
            colours: if has_colours { map_all(&sources, colour) } else { Vec::new() },
            slots: parts.iter().map(|part| part.material).collect(),
            faces,
            sources,
            poses,
        }
    }

    pub fn rest(&self) -> &Posed {
        &self.poses[0]
    }

    #[inline]
    pub fn part_of(&self, vertex: u32) -> usize {
        self.sources[vertex as usize].part as usize
    }

    #[inline]
    pub fn slot_of(&self, vertex: u32) -> usize {
        self.slots[self.part_of(vertex)]
    }

    #[inline]
    pub fn uvs_at(&self, face: [u32; 3]) -> [Vec4; 3] {
        if self.uvs.is_empty() { [Vec4::ZERO; 3] } else { corners(&self.uvs, face) }
    }

    #[inline]
    pub fn colours_at(&self, face: [u32; 3]) -> [Vec4; 3] {
        if self.colours.is_empty() { [Vec4::ONE; 3] } else { corners(&self.colours, face) }
    }
}

/// Turns a part's faces from its mesh's winding to a figure's, or back. They differ if the part is mirrored.
pub(super) fn wound(
    model: &Model,
    part: &Part,
    faces: impl IntoIterator<Item = [u32; 3]>,
) -> impl Iterator<Item = [u32; 3]> {
    let mirrored = model.is_mirrored(part, model.rest_palette());
    faces.into_iter().map(move |[a, b, c]| if mirrored { [a, c, b] } else { [a, b, c] })
}

pub(super) fn map_all<A: Sync, B: Send>(items: &[A], map: impl Fn(&A) -> B + Sync + Send) -> Vec<B> {
    items.par_iter().with_min_len(GRAIN).map(map).collect()
}
