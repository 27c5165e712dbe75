use glam::Vec3;
use rustc_hash::FxHashMap;

use super::shapes::grid_faces;
use super::sketch::{Dice, Sketch, assemble, matt, noise, smoothstep};
use crate::Model;

/// Cells along each edge of the cube that is pushed out into a rock.
const CELLS: u32 = 23;

pub(super) fn boulder() -> Model {
    let mut dice = Dice(4100);
    let fractures: Vec<(Vec3, f32)> = (0..26).map(|_| (dice.direction(), dice.range(0.72, 1.0))).collect();
    let surface = |direction: Vec3| {
        // A soft minimum over the fracture planes gives flat faces with worn edges.
        let nearness: f32 =
            fractures.iter().map(|&(normal, depth)| (normal.dot(direction).max(0.0) / depth).powi(28)).sum();
        let point = direction * (nearness + 0.02).powf(-1.0 / 28.0);
        let bedding = noise(Vec3::new(point.x * 0.8, point.y * 7.0 + point.x * 2.0, point.z * 0.8), 2);
        point
            * (1.0 + 0.07 * noise(point * 1.7, 2) + 0.028 * noise(point * 6.0, 2) + 0.035 * bedding)
            * Vec3::new(1.15, 0.8, 0.98)
    };
    let mut sketch = Sketch::default();
    let mut known = FxHashMap::default();
    let mut vertex = |on_cube: Vec3| {
        *known.entry(on_cube.as_ivec3()).or_insert_with(|| {
            let direction = (on_cube / CELLS as f32 * std::f32::consts::FRAC_PI_4).map(f32::tan).normalize();
            let (u, point) = (direction.any_orthonormal_vector(), surface(direction));
            let slope = |along: Vec3| {
                surface((direction + along * 0.025).normalize())
                    - surface((direction - along * 0.025).normalize())
            };
            let normal = slope(u).cross(slope(direction.cross(u))).normalize();
            sketch.vertex(point + Vec3::Y * 0.4, normal, paint(point, normal))
        })
    };
    let mut faces = Vec::new();
    for normal in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z] {
        let right = Vec3::new(normal.z, normal.x, normal.y);
        let offset = |i: u32| 2.0 * i as f32 - CELLS as f32;
        let place = |i: u32| {
            normal * CELLS as f32
                + right * offset(i % (CELLS + 1))
                + right.cross(normal) * offset(i / (CELLS + 1))
        };
        faces.extend(grid_faces(CELLS, CELLS).map(|face| face.map(|i| vertex(place(i)))));
    }
    sketch.faces = faces;
    assemble([(sketch, matt("stone"))])
}

/// Mottled stone, mossy on top and damp at the foot.
fn paint(point: Vec3, normal: Vec3) -> Vec3 {
    let stone = Vec3::new(0.21, 0.205, 0.2)
        .lerp(Vec3::new(0.3, 0.27, 0.22), smoothstep(-0.4, 0.4, noise(point * 1.6 + 9.0, 3)));
    let moss = smoothstep(0.55, 0.95, normal.y * 0.85 + 0.8 * noise(point * 2.4 + 3.0, 3));
    let grain = 1.0 + 0.4 * noise(point * 7.0, 2);
    stone.lerp(Vec3::new(0.11, 0.15, 0.04), moss * 0.8)
        * grain
        * (0.6 + 0.4 * smoothstep(-0.55, 0.0, point.y))
}
