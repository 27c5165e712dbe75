//! The normals and colours of a surface's vertices, as they are at the level that is being simplified.

use glam::{Mat3A, Vec3, Vec3A};
use rayon::prelude::*;

use super::surface::{Piece, Surface};
use crate::Vertices;
use crate::levels::topology::bits;

/// What one group makes of one vertex.
#[derive(Clone, Copy)]
pub(super) struct Refit {
    /// Among the surface's.
    pub vertex: u32,
    /// The area that it stands for in that group, if other groups or its twins have a say too.
    pub say: Option<f32>,
    pub normal: Vec3,
    pub colour: Vec3,
}

/// Lists are by the surface's vertices.
pub(super) struct Looks {
    /// In model space.
    pub normals: Vec<[f32; 3]>,
    /// Empty if no part has any.
    pub colours: Vec<[f32; 3]>,
}

impl Looks {
    pub fn of(surface: &Surface) -> Self {
        let has_colours = surface.pieces.iter().any(|piece| !piece.part.mesh.vertices().colours.is_empty());
        let (mut normals, mut colours) = (Vec::new(), Vec::new());
        for Piece { part, placement, first, .. } in &surface.pieces {
            let (own, Mat3A { x_axis: x, y_axis: y, z_axis: z }) = (part.mesh.vertices(), placement.matrix3);
            if *first as usize == normals.len() {
                let turn = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y)) * x.dot(y.cross(z)).signum();
                let placed = |&normal| (turn * Vec3::from(normal)).normalize_or(Vec3::Y).to_array();
                normals.par_extend(own.normals.par_iter().map(placed));
                colours.par_extend(own.colours.par_iter().map(|&[r, g, b, _]| [r, g, b]));
                colours.resize(if has_colours { normals.len() } else { 0 }, [1.0; 3]);
            }
        }
        Self { normals, colours }
    }

    /// Vertices at one place that looked alike still do, so no seam appears.
    pub fn refit(&mut self, surface: &Surface, refits: &[Vec<Refit>]) {
        let keyed = |refit: &Refit| {
            let at = refit.vertex as usize;
            Some(((surface.place[at], bits(&self.normals, at), bits(&self.colours, at)), refit.say?, *refit))
        };
        let mut shared: Vec<_> =
            refits.par_iter().flat_map_iter(|own| own.iter().filter_map(keyed)).collect();
        shared.par_sort_by_key(|it| it.0);
        refits.iter().flatten().filter(|refit| refit.say.is_none()).for_each(|refit| self.set(refit));
        for alike in shared.chunk_by(|a, b| a.0 == b.0) {
            let mass: f32 = alike.iter().map(|it| it.1).sum();
            let mean = |value: fn(&Refit) -> Vec3| alike.iter().map(|it| value(&it.2) * (it.1 / mass)).sum();
            let (normal, colour) = (mean(|refit| refit.normal), mean(|refit| refit.colour));
            alike
                .iter()
                .filter(|_| mass.is_normal())
                .for_each(|it| self.set(&Refit { normal, colour, ..it.2 }));
        }
    }

    #[inline]
    fn set(&mut self, &Refit { vertex, normal, colour, .. }: &Refit) {
        self.normals[vertex as usize] = normal.into();
        self.colours.get_mut(vertex as usize).into_iter().for_each(|own| *own = colour.into());
    }

    /// Gives them to copies of the `used` vertices of a piece.
    pub fn dress(&self, piece: &Piece, used: &[u32], vertices: &mut Vertices) {
        let (back, first) = (piece.placement.matrix3.transpose(), piece.first as usize);
        vertices.normals.par_iter_mut().zip(used).for_each(|(normal, &at)| {
            *normal =
                (back * Vec3A::from(self.normals[first + at as usize])).normalize_or((*normal).into()).into();
        });
        vertices.colours.par_iter_mut().zip(used).for_each(|(colour, &at)| {
            colour[..3].copy_from_slice(&self.colours[first + at as usize]);
        });
    }
}
