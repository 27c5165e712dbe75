//! Lights a point of a figure as the renderer would.

use std::f32::consts::PI;

use glam::{Vec2, Vec3, Vec3A, Vec4, Vec4Swizzles};

use super::canvas::View;
use crate::levels::figure::Figure;
use crate::levels::paint::{Finish, Paint};
use crate::levels::scan::doubled_area;
use crate::levels::topology::{chance, corners, mix};

/// The renderer's default sun, over π, and its default light from above and below.
const SUN: f32 = 3.0 / PI;
const ABOVE: Vec3A = Vec3A::new(0.4, 0.48, 0.62);
const BELOW: Vec3A = Vec3A::new(0.17, 0.16, 0.12);

/// A point, ready to be lit.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    finish: Finish,
    pub normal: Vec3,
    slot: usize,
}

/// The barycentric weights of a point of the view's plane in a face, and their changes to the right and up.
#[inline]
pub(super) fn weights_at([a, b, c]: [Vec3; 3], at: Vec2) -> [Vec3; 3] {
    let per_area = doubled_area([a, b, c]).recip();
    let right = Vec3::new(b.y - c.y, c.y - a.y, a.y - b.y) * per_area;
    let up = Vec3::new(c.x - b.x, a.x - c.x, b.x - a.x) * per_area;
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

/// A sun and a sky, for one view.
#[derive(Clone, Copy)]
pub(super) struct Lighting {
    to_sun: Vec3A,
    to_eye: Vec3A,
    up: Vec3A,
}

impl Lighting {
    /// The sun is well to one side, where it shows normals most. Each `seed` has a side of its own.
    pub fn new(view: &View, seed: u32) -> Self {
        let [right, up, back] = view.axes();
        let (across, upwards) = (seed as f32 * 2.399_963).sin_cos();
        let (aside, ahead) = (0.7 + 0.7 * chance(seed)).sin_cos();
        let to_sun = (right * across + up * upwards) * aside + back * ahead;
        Self { to_sun: to_sun.into(), to_eye: back.into(), up: (to_sun - back * ahead).normalize().into() }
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
            let sky = |height: f32| BELOW.lerp(ABOVE, height * 0.5 + 0.5);
            let (height, facing) = (normal.dot(self.up), normal.dot(self.to_sun));
            let ambient = finish.lightmap.map_or_else(|| sky(height), Vec3A::from);
            light += (diffuse * ambient + head_on * sky(2.0 * normal.dot(self.to_eye) * height))
                * finish.occlusion;
            light += if facing > 0.0 {
                let between = self.to_sun + self.to_eye;
                let (length, alpha) =
                    (between.length_squared(), (finish.roughness * finish.roughness).max(0.002));
                let spread = normal.dot(between).powi(2) / length * (alpha * alpha - 1.0) + 1.0;
                (diffuse + head_on * (alpha * alpha / (spread * spread * length))) * (facing * SUN)
            } else {
                diffuse * (-facing * material.translucency * SUN)
            };
        }
        let peak = light.max_element();
        if peak > 0.7 {
            light *= (1.0 - 0.09 / (peak - 0.4)) / peak;
        }
        // The order of the arguments makes NaN black.
        light.max(Vec3A::ZERO).extend(1.0)
    }
}
