//! The planes round everything that can throw a shadow into a slice of the camera's view.

use glam::{Vec3, Vec4, Vec4Swizzles};
use throng_scene::Camera;

/// What a camera sees between two distances, measured from it.
pub struct Slice {
    /// The ray at each corner of the picture, in order round it: its start, and its step for a metre.
    rays: [(Vec3, Vec3); 4],
    distances: [f32; 2],
    /// Whether distances are along the view, and not from the eye.
    is_flat: bool,
}

impl Slice {
    pub fn new(camera: &Camera, size: [u32; 2], mut distances: [f32; 2]) -> Self {
        let ([width, height], forward) = (size.map(|side| side as f32), camera.forward());
        let orthographic = camera.is_orthographic();
        let rays = [[0.0, 0.0], [width, 0.0], [width, height], [0.0, height]].map(|corner| {
            let ray = camera.ray(corner, size);
            let (start, direction) = ((ray.origin - camera.position()).as_vec3(), ray.direction.as_vec3());
            if !orthographic {
                return (Vec3::ZERO, direction);
            }
            // A host's lens may see behind its camera, and may be oblique.
            let (near, direction) = (start.dot(forward), direction / direction.dot(forward));
            if distances[0] == 0.0 {
                distances[0] = near.clamp(-distances[1], 0.0);
            }
            (start - direction * near, direction)
        });
        Self { rays, distances, is_flat: orthographic }
    }

    /// The same, between two planes that are square to the view.
    pub fn between_planes(camera: &Camera, size: [u32; 2], distances: [f32; 2]) -> Self {
        let slice = Self::new(camera, size, distances);
        let rays = slice.rays.map(|(start, step)| (start, step / step.dot(camera.forward())));
        Self { rays, is_flat: true, ..slice }
    }

    /// The greatest cosine between a unit `direction` and any ray.
    fn alignment(&self, direction: Vec3) -> f32 {
        let corners = self.rays.map(|ray| ray.1);
        let mut best = corners.map(|corner| corner.dot(direction)).into_iter().fold(-1.0, f32::max);
        if self.is_flat {
            return best;
        }
        let (middle, mut inside) = (corners.iter().sum::<Vec3>(), true);
        for (a, b) in (0..4).map(|side| (corners[side], corners[(side + 1) % 4])) {
            let normal = a.cross(b).normalize();
            inside &= direction.dot(normal) * middle.dot(normal).signum() >= 0.0;
            if a.cross(direction).dot(normal) >= 0.0 && direction.cross(b).dot(normal) >= 0.0 {
                best = best.max(direction.reject_from_normalized(normal).length());
            }
        }
        if inside { 1.0 } else { best }
    }

    /// Metres that it reaches along a unit `direction`.
    fn reach(&self, direction: Vec3) -> f32 {
        let start = self.rays.iter().map(|ray| ray.0.dot(direction)).fold(f32::MIN, f32::max);
        let alignment = self.alignment(direction);
        start + alignment * self.distances[usize::from(alignment > 0.0)]
    }

    /// The slice swept towards the sun and grown by `margin` metres, as at most 16 planes facing inwards.
    /// `across` and `up` complete the sun's axes, and `sides` are the camera's planes.
    pub fn caster_planes(&self, [across, up, to_sun]: [Vec3; 3], sides: &[Vec4], margin: f32) -> Vec<Vec4> {
        let compass = [across, up, across + up, across - up].into_iter().flat_map(|way| [way, -way]);
        // Seen from the sun, two of the corner rays are the slice's outline.
        let outline = self
            .rays
            .iter()
            .filter_map(|ray| ray.1.cross(to_sun).try_normalize())
            .flat_map(|way| [way, -way])
            .filter(|&way| self.alignment(way) < 1e-5)
            .take(2);
        let touching = outline
            .chain(compass)
            .map(|way| way.reject_from_normalized(to_sun).normalize())
            .chain([-to_sun])
            .map(|outwards| (-outwards).extend(self.reach(outwards)));
        // What is outside one of the camera's planes, and lit further away from it, shades nothing seen.
        let leaving = sides.iter().copied().filter(|plane| plane.xyz().dot(to_sun) >= 0.0).take(5);
        touching.chain(leaving).map(|plane| plane + Vec4::W * margin).collect()
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec2;
    use throng_scene::cull::View;

    use super::*;

    #[test]
    fn the_planes_hold_every_caster_and_touch_the_slice() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut signed = || 2.0 * random.f32() - 1.0;
        for case in 0..200 {
            let [forward, to_sun] = [(); 2].map(|()| Vec3::new(signed(), signed(), signed()).normalize());
            let camera = Camera::look_at([0; 3], forward);
            let camera = if case % 4 == 0 { camera.orthographic(30.0) } else { camera.fov(1.2 + signed()) };
            let (across, up) = to_sun.any_orthonormal_pair();
            let view = View::new(&camera, [160, 90]);
            let planes = Slice::new(&camera, [160, 90], [20.0, 60.0]).caster_planes(
                [across, up, to_sun],
                view.frustum.planes(),
                0.0,
            );
            let from_clip =
                (camera.projection(16.0 / 9.0, true) * glam::Mat4::from_mat3(camera.rotation())).inverse();
            let seen = |ndc: Vec2, distance: f32| {
                let point = from_clip.project_point3(ndc.extend(1.0));
                match camera.is_orthographic() {
                    true => point.reject_from(forward) + forward * distance,
                    false => point.normalize() * distance,
                }
            };
            let grid = (0..41 * 41).map(|i| Vec2::new((i % 41) as f32, (i / 41) as f32) / 20.0 - 1.0);
            let points: Vec<_> = grid.flat_map(|ndc| [20.0, 60.0].map(|end| seen(ndc, end))).collect();
            for (index, plane) in planes.iter().enumerate() {
                let gap = points.iter().map(|point| plane.dot(point.extend(1.0))).fold(f32::MAX, f32::min);
                assert!(gap > -0.02, "case {case}: plane {index} cuts {gap} m into the slice");
                assert!(plane.xyz().dot(to_sun) > -1e-4, "case {case}: plane {index} cuts off casters");
                assert!(index > 8 || gap < 0.5, "case {case}: plane {index} stands {gap} m off");
            }
        }
    }
}
