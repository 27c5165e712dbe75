//! From the elements of a PLY file to faces.

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::element::Element;
use crate::Error;
use crate::faces::{Corner, Faces, Normal, finite};
use crate::limits::Budget;
use crate::warnings::Warnings;

/// The cosine of 35°. With no normals given, a face that leans further than this from those round a corner has an edge there.
const CREASE: f64 = 0.82;

#[derive(Default)]
pub(super) struct Builder {
    pub faces: Faces,
    /// The first positions. Faces with colours of their own add copies after them.
    pub vertices: usize,
    has_vertex_uvs: bool,
    textures: usize,
    /// Each UV that faces have given a vertex, so that those that agree share it.
    known_uvs: FxHashMap<[u32; 2], u32>,
}

impl Builder {
    pub fn new(textures: usize) -> Self {
        Self { textures, ..Self::default() }
    }

    pub fn add_vertex(&mut self, vertex: Element, budget: &Budget) -> Result<(), Error> {
        let within = |error: Error| error.within(format_args!("vertex {}", self.vertices));
        self.faces.add_position(vertex.position, budget).map_err(within)?;
        vertex.colour.into_iter().for_each(|colour| self.faces.colour_last(colour));
        self.faces.normals.push(vertex.normal);
        self.faces.uvs.extend(vertex.uv);
        (self.vertices, self.has_vertex_uvs) = (self.vertices + 1, vertex.uv.is_some());
        Ok(())
    }

    pub fn add_face(&mut self, face: Element, budget: &Budget, warnings: &mut Warnings) -> Result<(), Error> {
        let (faces, mut corners) = (&mut self.faces, Vec::with_capacity(face.corners.len()));
        for (number, &index) in face.corners.iter().enumerate() {
            if !(0.0..self.vertices as f64).contains(&index) {
                return Err(Error::malformed(format!(
                    "a face has vertex {index}, but there are {}",
                    self.vertices
                )));
            }
            let vertex = index as u32;
            let is_given = faces.normals[vertex as usize] != [0.0; 3];
            let mut corner = Corner {
                position: vertex,
                uv: self.has_vertex_uvs.then_some(vertex),
                normal: if is_given { Normal::Given(vertex) } else { Normal::Smooth(0) },
            };
            if let Some(uv) = face.uvs.as_chunks::<2>().0.get(number).map(|uv| uv.map(|it| finite(it as f32)))
            {
                corner.uv = Some(*self.known_uvs.entry(uv.map(f32::to_bits)).or_insert_with(|| {
                    faces.uvs.push(uv);
                    faces.uvs.len() as u32 - 1
                }));
            }
            // A face's colour counts only where its vertices have none.
            if let Some(colour) = face.colour.filter(|_| faces.colours.len() != self.vertices) {
                corner.position = faces.add_position(faces.positions[vertex as usize].into(), budget)?;
                faces.colour_last(colour);
            }
            corners.push(corner);
        }
        faces.add_face(&corners, face.texture.min(self.textures), budget, warnings)
    }

    /// Scans are smooth, and boxes are not.
    pub fn crease(&mut self) {
        let Faces { positions, groups, .. } = &mut self.faces;
        let points = |triangle: &[Corner; 3]| triangle.map(|corner| positions[corner.position as usize]);
        let normal = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).normalize_or_zero();
        let mut sums = vec![DVec3::ZERO; positions.len()];
        for triangle in
            groups.iter().flatten().filter(|it| it.iter().any(|corner| corner.normal == Normal::Smooth(0)))
        {
            let own = points(triangle);
            for (k, corner) in triangle.iter().enumerate() {
                let angle = (own[(k + 1) % 3] - own[k]).angle_between(own[(k + 2) % 3] - own[k]);
                sums[corner.position as usize] += normal(own) * if angle.is_nan() { 0.0 } else { angle };
            }
        }
        for (number, triangle) in (0..).zip(groups.iter_mut().flatten()) {
            let own = normal(points(triangle));
            let is_sharp = |corner: &&mut Corner| {
                corner.normal == Normal::Smooth(0)
                    && own.dot(sums[corner.position as usize].normalize_or_zero()) < CREASE
            };
            triangle.iter_mut().filter(is_sharp).for_each(|corner| corner.normal = Normal::Flat(number));
        }
    }
}
