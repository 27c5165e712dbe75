//! A large model's parts as one welded surface, found without copying its triangles.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::{Affine3A, Vec3};
use rayon::prelude::*;

use crate::levels::borders::{meetings, tolerance};
use crate::levels::topology::{bits, edge_balances, first_equal};
use crate::{Bounds, Model, Part};

const GRAIN: usize = 1 << 14;
/// With more open vertices than this for each triangle, a model is loose sheets: leaves, hair or litter.
const MOST_OPEN: f32 = 0.2;

pub(super) struct Piece<'a> {
    pub part: &'a Part,
    pub placement: Affine3A,
    /// Where its vertices start among the surface's.
    pub first: u32,
    is_mirrored: bool,
}

impl Piece<'_> {
    /// From its mesh's winding to the surface's, or back.
    #[inline]
    pub fn wound(&self, [a, b, c]: [u32; 3]) -> [u32; 3] {
        if self.is_mirrored { [a, c, b] } else { [a, b, c] }
    }
}

/// Lists are by vertex. A *place* is the first vertex at a point of the surface.
pub(super) struct Surface<'a> {
    pub pieces: Vec<Piece<'a>>,
    /// In model space, and equal where places are.
    pub points: Vec<Vec3>,
    pub place: Vec<u32>,
    /// The places on open edges, in order.
    pub rim: Vec<u32>,
}

impl<'a> Surface<'a> {
    /// `parts` hang on the nodes of `model`. Nothing if their vertices are too many to number.
    pub fn new(model: &Model, parts: &'a [Part]) -> Option<Self> {
        let key = |part: usize| (Arc::as_ptr(parts[part].mesh.vertices()), parts[part].node);
        let (mut pieces, mut points) = (Vec::<Piece>::new(), Vec::new());
        for (part, twin) in parts.iter().zip(first_equal(parts.len(), key)) {
            let (placement, first) = (model.placement(part), pieces.get(twin as usize).map(|it| it.first));
            let is_mirrored = placement.matrix3.determinant() < 0.0;
            pieces.push(Piece { part, placement, first: first.unwrap_or(points.len() as u32), is_mirrored });
            if first.is_none() {
                let own = part.mesh.vertices().positions.par_iter().with_min_len(GRAIN);
                points.par_extend(own.map(|&point| placement.transform_point3(point.into())));
            }
        }
        let place = (0..u32::try_from(points.len()).ok()?).into_par_iter().with_min_len(GRAIN).collect();
        let mut surface = Self { pieces, points, place, rim: Vec::new() };
        surface.find_rim();
        surface.weld_equal_points();
        if surface.is_solid() {
            surface.close_hairlines();
        }
        Some(surface)
    }

    pub fn is_solid(&self) -> bool {
        let triangles: usize = self.pieces.iter().map(|piece| piece.part.mesh.triangles()).sum();
        self.rim.len() as f32 <= MOST_OPEN * triangles as f32
    }

    fn find_rim(&mut self) {
        let balances: Vec<AtomicU64> =
            self.place.par_iter().with_min_len(GRAIN).map(|_| AtomicU64::new(0)).collect();
        self.pieces.par_iter().for_each(|piece| {
            piece.part.mesh.faces().par_iter().with_min_len(GRAIN).for_each(|&face| {
                let places = piece.wound(face).map(|index| self.place[(piece.first + index) as usize]);
                for (place, change) in places.into_iter().zip(edge_balances(places)) {
                    balances[place as usize].fetch_add(change, Relaxed);
                }
            });
        });
        let all = (0..self.place.len() as u32).into_par_iter().with_min_len(GRAIN);
        self.rim = all.filter(|&vertex| balances[vertex as usize].load(Relaxed) != 0).collect();
    }

    /// Only a vertex at an open edge can have a twin that matters, and most meshes have few.
    fn weld_equal_points(&mut self) {
        let points: &[[f32; 3]] = bytemuck::cast_slice(&self.points);
        let mut keyed: Vec<_> = self.rim.par_iter().map(|&at| (bits(points, at as usize), at)).collect();
        keyed.par_sort_unstable();
        let mut has_twins = false;
        for twins in keyed.chunk_by(|a, b| a.0 == b.0).filter(|twins| twins.len() > 1) {
            twins.iter().for_each(|twin| self.place[twin.1 as usize] = twins[0].1);
            has_twins = true;
        }
        if has_twins {
            self.find_rim();
        }
    }

    /// Joins the open places that only rounding has parted, as it does at the seam of a lathed shape.
    fn close_hairlines(&mut self) {
        let open: Vec<_> = self.rim.iter().map(|&at| (self.points[at as usize].as_dvec3(), at)).collect();
        let bounds = Bounds::of(open.iter().map(|(point, _)| point.as_vec3()));
        // A long rim of short edges is not one point.
        let edge = f64::from(bounds.size().length()) / open.len() as f64;
        let pairs = meetings(&open, (tolerance(bounds) / 4.0).min(edge / 4.0).max(1e-30), |_, _| true);
        if pairs.is_empty() {
            return;
        }
        pairs.iter().for_each(|&[first, later]| self.place[later as usize] = first);
        self.place = self.place.par_iter().map(|&place| self.place[place as usize]).collect();
        self.points = self.place.par_iter().map(|&place| self.points[place as usize]).collect();
        self.find_rim();
    }

    /// Three times the centre of one of a part's faces.
    #[inline]
    pub fn centre_of(&self, part: u32, [a, b, c]: [u32; 3]) -> Vec3 {
        let points = &self.points[self.pieces[part as usize].first as usize..];
        points[a as usize] + points[b as usize] + points[c as usize]
    }
}
