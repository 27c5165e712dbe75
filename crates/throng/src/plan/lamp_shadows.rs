//! Chooses the lamps that cast shadows, and aims their faces. `shader/lamps.wgsl` reads them.

use glam::{Mat4, Vec2, Vec3, Vec4};
use throng_scene::Rig;
use throng_scene::cull::{Frustum, View};

use crate::layout::light::{LAMP_NEAR, Lamp, LampMap};
use crate::layout::uniforms::{self, CASCADES};
use crate::resident::lights::{PackedLights, edge_cosine, importance, reach_of};

/// A spot whose edge has a smaller cosine than this, 60°, needs the faces of a cube.
const WIDEST_FACE: f32 = 0.5;

/// Faces of one lamp that are culled together, in the places of the sun's cascades.
#[derive(Clone)]
pub struct LampRound {
    pub position: Vec3,
    pub first_layer: u32,
    pub faces: Vec<Face>,
}

#[derive(Clone)]
pub struct Face {
    /// It chooses levels as the camera does, so that a surface is not shaded by another level of itself.
    pub culled: View,
    clip_from_position: Mat4,
}

#[derive(Clone, Default)]
pub struct LampShadows {
    /// Texels along the side of a face.
    pub size: u32,
    pub maps: [LampMap; Rig::MAX_SHADOWS],
    pub rounds: Vec<LampRound>,
}

fn face(lamp: &Lamp, forward: Vec3, spread: f32, camera: &View) -> Face {
    let right = forward.cross(if forward.y.abs() > 0.9 { Vec3::X } else { Vec3::Y }).normalize();
    let row = |axis: Vec3| axis.extend(-axis.dot(lamp.position));
    let [x, y, w] = [right / spread, right.cross(forward) / spread, forward].map(row);
    let range = (lamp.per_range_squared > 0.0).then(|| lamp.per_range_squared.sqrt().recip() * Vec4::W - w);
    let mut culled = *camera;
    culled.frustum = Frustum::from_planes([w + x, w - x, w + y, w - y, w].into_iter().chain(range));
    Face { culled, clip_from_position: Mat4::from_cols(x, y, LAMP_NEAR * Vec4::W, w).transpose() }
}

impl LampShadows {
    /// Moves the `count` most important lamps that shine into the `camera`'s view to the front of `lights`.
    pub fn choose(lights: &mut PackedLights, count: usize, camera: &View, size: u32) -> Self {
        let is_seen = |lamp: &Lamp| {
            let touches = |(centre, radius): (Vec3, f32)| {
                camera.frustum.planes().iter().all(|plane| plane.dot(centre.extend(1.0)) >= -radius)
            };
            lamp.per_range_squared >= 0.0 && reach_of(lamp).is_none_or(touches)
        };
        let lamps = &mut lights.lamps;
        let mut chosen: Vec<_> = (0..lamps.len()).filter(|&index| is_seen(&lamps[index])).collect();
        chosen.sort_by_cached_key(|&index| std::cmp::Reverse(importance(&lamps[index]).max(0.0).to_bits()));
        chosen.truncate(count.min(Rig::MAX_SHADOWS));
        chosen.sort_unstable();
        chosen.iter().enumerate().for_each(|(place, &index)| lamps.swap(place, index));
        lights.sun.casting_count = chosen.len() as u32;

        let mut shadows = Self { size, ..Self::default() };
        for (number, lamp) in lamps[..chosen.len()].iter().enumerate() {
            let edge = edge_cosine(lamp);
            let (is_cube, texel_share) = (edge < WIDEST_FACE, 1.0 / size as f32);
            // Room for the filter, and for the lift of a receiver.
            let spread = if is_cube { 1.0 } else { (edge.powi(-2) - 1.0).max(1e-6).sqrt() }
                * (1.0 + 8.0 * texel_share);
            shadows.maps[number] =
                LampMap { first_layer: shadows.layers(), is_cube: is_cube.into(), spread, texel_share };
            let ways =
                if is_cube { Vec3::AXES.map(|axis| [axis, -axis]).concat() } else { vec![lamp.direction] };
            for ways in ways.chunks(CASCADES as usize) {
                let faces = ways.iter().map(|&forward| face(lamp, forward, spread, camera)).collect();
                shadows.rounds.push(LampRound {
                    position: lamp.position,
                    first_layer: shadows.layers(),
                    faces,
                });
            }
        }
        shadows
    }

    pub fn layers(&self) -> u32 {
        self.rounds.last().map_or(0, |last| last.first_layer + last.faces.len() as u32)
    }

    /// The round that a layer is drawn in, and its view there.
    pub fn round_of(&self, layer: u32) -> (usize, u32) {
        let round = self.rounds.partition_point(|round| round.first_layer <= layer) - 1;
        (round, 1 + layer - self.rounds[round].first_layer)
    }
}

impl LampRound {
    /// Puts its faces in the places of a frame's cascades.
    pub fn describe(&self, size: u32, frame: &mut uniforms::Frame) {
        frame.views[0].viewer = self.position.extend(0.0);
        for (view, face) in frame.views[1..].iter_mut().zip(&self.faces) {
            *view = uniforms::View {
                clip_from_position: face.clip_from_position,
                size: Vec2::splat(size as f32),
                ..super::culled::described(&face.culled)
            };
        }
    }
}
