//! Tools for modelling by rule: chance, noise, tubes and sheets.

use std::f32::consts::TAU;

use glam::{IVec3, Vec2, Vec3, Vec4};

use super::shapes::grid_faces;
use crate::levels::chance;
use crate::{Material, Mesh, Model, Part, Vertices};

/// A repeatable stream of numbers.
pub(super) struct Dice(pub u32);

impl Dice {
    pub fn range(&mut self, low: f32, high: f32) -> f32 {
        self.0 += 1;
        low + (high - low) * chance(self.0)
    }

    pub fn direction(&mut self) -> Vec3 {
        let y = self.range(-1.0, 1.0);
        compass(self.range(0.0, TAU)) * (1.0 - y * y).sqrt() + Vec3::Y * y
    }
}

/// A horizontal unit vector.
pub(super) fn compass(angle: f32) -> Vec3 {
    Vec3::new(angle.cos(), 0.0, angle.sin())
}

pub(super) fn smoothstep(from: f32, to: f32, at: f32) -> f32 {
    let t = ((at - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// Smooth noise from −1 to 1, with features about 1 apart, each octave half the size of the last.
pub(super) fn noise(at: Vec3, octaves: i32) -> f32 {
    let octave = |at: Vec3| -> f32 {
        let (cell, t) = (at.floor().as_ivec3(), (at - at.floor()).map(|t| smoothstep(0.0, 1.0, t)));
        let corner = |i: i32| {
            let offset = IVec3::new(i & 1, i >> 1 & 1, i >> 2);
            let seed = (cell + offset).dot(IVec3::new(1, 1013, 514_229));
            (chance(seed as u32) * 2.0 - 1.0) * (1.0 - offset.as_vec3() - t).abs().element_product()
        };
        (0..8).map(corner).sum()
    };
    (0..octaves).map(|k| octave(at * 2.03_f32.powi(k) + 7.3 * k as f32) * 0.55_f32.powi(k)).sum::<f32>() * 0.6
}

/// A mesh in the making.
#[derive(Default)]
pub(super) struct Sketch {
    pub vertices: Vertices,
    pub faces: Vec<[u32; 3]>,
}

/// One ring of a tube.
#[derive(Clone, Copy)]
pub(super) struct Ring {
    pub centre: Vec3,
    pub radii: Vec2,
    pub colour: Vec3,
}

impl Sketch {
    pub fn vertex(&mut self, position: Vec3, normal: Vec3, colour: Vec3) -> u32 {
        self.vertices.positions.push(position.into());
        self.vertices.normals.push(normal.normalize_or(Vec3::Y).into());
        self.vertices.colours.push(Vec4::from((colour.min(Vec3::ONE), 1.0)).into());
        self.vertices.len() as u32 - 1
    }

    /// A triangle seen from both sides with the same normals. A double-sided material would flip them, and a crown
    /// would no longer shade as one volume.
    pub fn both_sides(&mut self, [a, b, c]: [u32; 3]) {
        self.faces.extend([[a, b, c], [a, c, b]]);
    }

    /// A textured card that starts at `root`. `shade` gives the normal and colour at a point.
    pub fn card(&mut self, root: Vec3, along: Vec3, across: Vec3, shade: impl Fn(Vec3) -> (Vec3, Vec3)) {
        let [a, b, c, d] = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]].map(|[u, v]| {
            let position = root + across * (u - 0.5) + along * (1.0 - v);
            let (normal, colour) = shade(position);
            self.vertices.uv0.push([u, v]);
            self.vertex(position, normal, colour)
        });
        self.both_sides([a, b, c]);
        self.both_sides([a, c, d]);
    }

    /// A tube through the rings, whose first radius starts along X. A ring of radius 0 closes an end.
    pub fn tube(&mut self, rings: &[Ring], sides: u32) {
        let first = self.vertices.len() as u32;
        let mut side = Vec3::X;
        for (i, ring) in rings.iter().enumerate() {
            let (before, after) = (rings[i.saturating_sub(1)], rings[(i + 1).min(rings.len() - 1)]);
            let step = after.centre - before.centre;
            let axis = step.normalize_or(Vec3::Y);
            side = side.reject_from_normalized(axis).normalize_or(axis.any_orthonormal_vector());
            for k in 0..sides {
                let (sin, cos) = (TAU * k as f32 / sides as f32).sin_cos();
                let outward = |radii: Vec2| side * cos * radii.x + side.cross(axis) * sin * radii.y;
                let taper = (before.radii - after.radii).element_sum() * 0.5;
                let normal = outward(Vec2::new(ring.radii.y, ring.radii.x)).normalize_or_zero()
                    * step.length()
                    + axis * taper;
                self.vertex(ring.centre + outward(ring.radii), normal, ring.colour);
            }
        }
        for face in grid_faces(sides, rings.len() as u32 - 1) {
            let face = face.map(|i| first + i / (sides + 1) * sides + i % (sides + 1) % sides);
            if (0..3).all(|k| self.vertices.position(face[k]) != self.vertices.position(face[(k + 1) % 3])) {
                self.faces.push(face);
            }
        }
    }

    pub fn mesh(self) -> Mesh {
        Mesh::trusted(self.vertices.into(), self.faces.into_flattened())
    }
}

/// A static model with a material for each part.
pub(super) fn assemble(parts: impl IntoIterator<Item = (Sketch, Material)>) -> Model {
    let mut builder = Model::builder();
    for (sketch, material) in parts {
        let slot = builder.material(material);
        builder.part(Part::new(sketch.mesh(), slot));
    }
    builder.build().expect("each part has a material and nothing else to refer to")
}

/// A matt material that an instance's tint leaves nearly alone.
pub(super) fn matt(name: &str) -> Material {
    Material::default()
        .with_name(name)
        .with_roughness(0.9)
        .with_specular(0.3)
        .with_tint([[1.0; 3], [1.1, 1.0, 0.88]])
}

/// A cut-out material that lets some light through.
pub(super) fn leafy(name: &str) -> Material {
    Material::default()
        .with_name(name)
        .with_cutoff(0.5)
        .with_roughness(0.7)
        .with_specular(0.25)
        .with_translucency(0.35)
}
