//! Lights a point of a figure as the renderer would.

use std::f32::consts::{PI, TAU};

use glam::{Mat3A, Vec2, Vec3, Vec3A, Vec4, Vec4Swizzles};

use super::canvas::View;
use crate::levels::figure::Figure;
use crate::levels::paint::{Finish, Paint};
use crate::levels::scan::{doubled_area, weight_slopes};
use crate::levels::topology::{chance, corners, mix};

/// The renderer's default sun, over π, and its default light from above and below.
const SUN: f32 = 3.0 / PI;
const ABOVE: Vec3A = Vec3A::new(0.4, 0.48, 0.62);
const BELOW: Vec3A = Vec3A::new(0.17, 0.16, 0.12);

/// A point, ready to be lit.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    finish: Finish,
    normal: Vec3,
    slot: usize,
}

/// The barycentric weights of a point of the view's plane in a face, and their changes to the right and up.
#[inline]
pub(super) fn weights_at([a, b, c]: [Vec3; 3], at: Vec2) -> [Vec3; 3] {
    let [right, up] = weight_slopes([a, b, c], doubled_area([a, b, c]).recip()).map(Vec3::from);
    [(Vec3::X + right * (at.x - a.x) + up * (at.y - a.y)).clamp(Vec3::ZERO, Vec3::ONE), right, up]
}

impl Spot {
    /// The point of a face that shows `at`, with textures filtered for pixels `pixel` across.
    #[inline]
    pub fn on(figure: &Figure, paints: &[Paint], view: &View, face: u32, at: Vec2, pixel: f32) -> Self {
        let (face, pose) = (figure.faces[face as usize], &figure.poses[view.pose]);
        let (slot, [a, b, c]) = (figure.slot_of(face[0]), corners(&pose.positions, face));
        let (paint, seen) = (&paints[slot], [view.project(a), view.project(b), view.project(c)]);
        let [weights, right, up] = weights_at(seen, at);
        let mut normal = mix(corners(&pose.normals, face), weights).normalize_or(Vec3::Y);
        let mut finish = if paint.textured {
            let uvs = figure.uvs_at(face);
            let steps = [right, up].map(|change| mix(uvs, change)).map(|step| step * step);
            let footprint = (steps[0].xz() + steps[0].yw()).max(steps[1].xz() + steps[1].yw());
            let finish =
                paint.finish(mix(uvs, weights), Vec2::new(footprint.x.sqrt(), footprint.y.sqrt()) * pixel);
            if let Some(map) = &paint.material.normal_map {
                let uvs = uvs.map(|uvs| if map.uv_set == 1 { uvs.zw() } else { uvs.xy() });
                normal = bumped(normal, finish.bump, [a, b, c], uvs);
            }
            finish
        } else {
            paint.finish(Vec4::ZERO, Vec2::ZERO)
        };
        if !figure.colours.is_empty() {
            finish.colour *= mix(corners(&figure.colours, face), weights).truncate();
        }
        let is_back = doubled_area(seen) < 0.0;
        Self { finish, normal: if is_back { -normal } else { normal }, slot }
    }
}

#[inline]
fn bumped(normal: Vec3, bump: Vec3, [p, q, r]: [Vec3; 3], [a, b, c]: [Vec2; 3]) -> Vec3 {
    let (ab, ac) = (b - a, c - a);
    // Up in a normal map is towards smaller v.
    let sign = ab.perp_dot(ac).signum();
    let (along, up) = (((q - p) * ac.y - (r - p) * ab.y) * sign, ((q - p) * ac.x - (r - p) * ab.x) * sign);
    let tangent = along
        .reject_from_normalized(normal)
        .try_normalize()
        .unwrap_or_else(|| normal.any_orthonormal_vector());
    let bitangent = normal.cross(tangent);
    (tangent * bump.x + bitangent * (bump.y * bitangent.dot(up).signum()) + normal * bump.z)
        .normalize_or(normal)
}

/// A sun and a sky for each colour channel, spaced round one view.
///
/// One sun would miss any normal that has tilted across its rays. Three in one picture cost no more to draw.
#[derive(Clone, Copy)]
pub(super) struct Lighting {
    /// Each row points from the middle of the picture towards one channel's sun, and the top of its sky.
    ups: Mat3A,
    to_eye: Vec3A,
    /// The sine and cosine of the angle between the eye and the suns.
    aside: f32,
    ahead: f32,
}

impl Lighting {
    /// The suns are well to the side, where they show normals most. Each `seed` has sides of its own.
    pub fn new(view: &View, seed: u32) -> Self {
        let [right, up, back] = view.axes();
        let [red, green, blue] = [0.0, 1.0, 2.0].map(|third| {
            let (across, upwards) = (seed as f32 * 2.399_963 + third * TAU / 3.0).sin_cos();
            Vec3A::from(right * across + up * upwards)
        });
        let (aside, ahead) = (0.7 + 0.7 * chance(seed)).sin_cos();
        Self { ups: Mat3A::from_cols(red, green, blue).transpose(), to_eye: back.into(), aside, ahead }
    }

    /// Linear light after tone mapping, and 1.
    #[inline]
    pub fn shade(&self, spot: &Spot, paints: &[Paint]) -> Vec4 {
        let (finish, material) = (&spot.finish, &paints[spot.slot].material);
        let (colour, normal) = (Vec3A::from(finish.colour), Vec3A::from(spot.normal));
        let mut light = Vec3A::from(finish.emissive);
        if material.unlit {
            light += colour;
        } else {
            let diffuse = colour * (1.0 - finish.metallic);
            let head_on = Vec3A::splat(0.04 * material.specular).lerp(colour, finish.metallic);
            let sky = |height: Vec3A| BELOW + (ABOVE - BELOW) * (height * 0.5 + 0.5);
            let (height, front) = (self.ups * normal, normal.dot(self.to_eye));
            let ambient = finish.lightmap.map_or_else(|| sky(height), Vec3A::from);
            light += (diffuse * ambient + head_on * sky(2.0 * front * height)) * finish.occlusion;

            let facing = height * self.aside + front * self.ahead;
            let (length, alpha) = (2.0 + 2.0 * self.ahead, (finish.roughness * finish.roughness).max(0.002));
            let spread = (facing + front) * (facing + front) * ((alpha * alpha - 1.0) / length) + 1.0;
            let reflected = diffuse + head_on * (alpha * alpha / length) / (spread * spread);
            let passed = diffuse * material.translucency;
            light += Vec3A::select(facing.cmpgt(Vec3A::ZERO), reflected, -passed) * facing * SUN;
        }
        let peak = light.max_element();
        if peak > 0.7 {
            light *= (1.0 - 0.09 / (peak - 0.4)) / peak;
        }
        // The order of the arguments makes NaN black.
        light.max(Vec3A::ZERO).extend(1.0)
    }
}
