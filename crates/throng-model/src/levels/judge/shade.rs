//! Lights points of a figure as the renderer would.
//!
//! Each step is a short loop over a batch of points. The steps for one point wait on each other, so a processor
//! overlaps far more work that way.

use std::f32::consts::{PI, TAU};

use glam::{Mat3A, Vec2, Vec2Swizzles, Vec3, Vec3A, Vec4, Vec4Swizzles};

use super::canvas::{Canvas, Fragment, View};
use crate::Material;
use crate::levels::figure::{Figure, Posed};
use crate::levels::nearest::{dot, transposed};
use crate::levels::paint::{BATCH, Finish, Paint, Texels};
use crate::levels::topology::{chance, corners};

/// The renderer's default sun, over π, and its default light from above and below.
const SUN: f32 = 3.0 / PI;
const ABOVE: Vec3A = Vec3A::new(0.4, 0.48, 0.62);
const BELOW: Vec3A = Vec3A::new(0.17, 0.16, 0.12);

/// A point, ready to be lit. Each vector has a number in its last lane, so that all fit one line of cache.
#[derive(Clone, Copy, Default)]
pub(super) struct Spot {
    /// Then the fourth power of its roughness.
    normal: Vec4,
    /// Then its translucency.
    diffuse: Vec4,
    /// What it reflects head on, then how much of the sky it reflects.
    head_on: Vec4,
    /// What it shows in any light, then how much of the sky it scatters.
    glow: Vec4,
}

impl Spot {
    #[inline(always)]
    fn new(material: &Material, finish: Finish, normal: Vec3A) -> Self {
        let Finish { colour, emissive, metallic, occlusion, .. } = finish;
        if material.unlit {
            return Self { normal: Vec4::W, glow: (emissive + colour).extend(0.0), ..Self::default() };
        }
        let (diffuse, alpha) = (colour * (1.0 - metallic), (finish.roughness * finish.roughness).max(0.002));
        Self {
            normal: normal.extend(alpha * alpha),
            diffuse: diffuse.extend(material.translucency),
            head_on: Vec3A::splat(0.04 * material.specular).lerp(colour, metallic).extend(occlusion),
            glow: match finish.lightmap {
                Some(light) => (emissive + diffuse * light * occlusion).extend(0.0),
                None => emissive.extend(occlusion),
            },
        }
    }
}

/// Whatever a canvas shows.
pub(super) trait Surface {
    /// Calls `found` with batches of the fragments, in order, and a spot for each.
    fn find(&self, fragments: &[Fragment], found: impl FnMut(&[Fragment], &[Spot]));
}

impl Surface for Vec<Spot> {
    fn find(&self, fragments: &[Fragment], mut found: impl FnMut(&[Fragment], &[Spot])) {
        let mut spots = [Spot::default(); BATCH];
        for batch in fragments.chunks(BATCH) {
            spots.iter_mut().zip(batch).for_each(|(spot, fragment)| *spot = self[fragment.shown as usize]);
            found(batch, &spots[..batch.len()]);
        }
    }
}

/// The faces of a figure on one canvas.
pub(super) struct Faces<'a> {
    figure: &'a Figure,
    pose: &'a Posed,
    paints: &'a [Paint],
    canvas: &'a Canvas,
    /// In steps of the canvas.
    pixel: f32,
}

impl<'a> Faces<'a> {
    /// Textures are filtered for pixels `pixel` model units across.
    pub fn new(figure: &'a Figure, paints: &'a [Paint], view: &View, canvas: &'a Canvas, pixel: f32) -> Self {
        let (pose, pixel) = (&figure.poses[view.pose], pixel / canvas.grid.step);
        Self { figure, pose, paints, canvas, pixel }
    }
}

impl Surface for Faces<'_> {
    fn find(&self, mut fragments: &[Fragment], mut found: impl FnMut(&[Fragment], &[Spot])) {
        let Canvas { facets, colours, .. } = self.canvas;
        let [mut normals, mut uvs, mut footprints] = [[Vec4::ZERO; BATCH]; 3];
        let (mut texels, mut spots) = (Texels::default(), [Spot::default(); BATCH]);
        while let Some(first) = fragments.first() {
            // A batch has one material.
            let (slot, mut count) = (facets[first.shown as usize].slot, 0);
            for fragment in &fragments[..fragments.len().min(BATCH)] {
                let facet = &facets[fragment.shown as usize];
                if facet.slot != slot {
                    break;
                }
                let offset = fragment.at - facet.first;
                (normals[count], uvs[count]) = (facet.normal.at(offset), facet.uvs.at(offset));
                footprints[count] = facet.footprint.xxyy() * self.pixel;
                count += 1;
            }
            let (paint, batch) = (&self.paints[slot as usize], &fragments[..count]);
            normals.as_chunks_mut().0[..count.div_ceil(4)].iter_mut().for_each(normalise);
            paint.read_all(&uvs, &footprints, count, &mut texels);
            if let Some(map) = &paint.material.normal_map {
                for (point, fragment) in batch.iter().enumerate() {
                    let facet = &facets[fragment.shown as usize];
                    let (face, normal) =
                        (self.figure.faces[facet.face as usize], Vec3A::from_vec4(normals[point]));
                    let [a, b, c] = self.figure.uvs_at(face);
                    let uvs =
                        if map.uv_set == 1 { [a.zw(), b.zw(), c.zw()] } else { [a.xy(), b.xy(), c.xy()] };
                    let (bump, positions) =
                        (paint.finish_at(&texels, point).bump, corners(&self.pose.positions, face));
                    normals[point] =
                        (bumped(normal * facet.side, bump, positions, uvs) * facet.side).extend(0.0);
                }
            }
            for (point, (spot, fragment)) in spots.iter_mut().zip(batch).enumerate() {
                let mut finish = paint.finish_at(&texels, point);
                if let Some(colour) = colours.get(fragment.shown as usize) {
                    finish.colour *=
                        Vec3A::from_vec4(colour.at(fragment.at - facets[fragment.shown as usize].first));
                }
                let side =
                    if paint.material.keep_normals { facets[fragment.shown as usize].side } else { 1.0 };
                *spot = Spot::new(&paint.material, finish, Vec3A::from_vec4(normals[point]) * side);
            }
            found(batch, &spots[..count]);
            fragments = &fragments[count..];
        }
    }
}

/// One with no length points up. The last lanes are lost.
#[inline(always)]
fn normalise(normals: &mut [Vec4; 4]) {
    let [x, y, z, _] = transposed(*normals);
    let scale = dot([x, y, z], [x, y, z]).sqrt().recip();
    let has_length = scale.cmplt(Vec4::INFINITY) & scale.cmpgt(Vec4::ZERO);
    let unit = |axis: Vec4, otherwise: Vec4| Vec4::select(has_length, axis * scale, otherwise);
    *normals = transposed([unit(x, Vec4::ZERO), unit(y, Vec4::ONE), unit(z, Vec4::ZERO), Vec4::ZERO]);
}

#[inline]
fn bumped(normal: Vec3A, bump: Vec3A, [p, q, r]: [Vec3; 3], [a, b, c]: [Vec2; 3]) -> Vec3A {
    let (p, q, r) = (Vec3A::from(p), Vec3A::from(q), Vec3A::from(r));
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

    /// Adds each fragment's light and coverage to its pixel.
    pub fn expose(&self, surface: &impl Surface, fragments: &[Fragment], pixels: &mut [Vec4]) {
        let mut lights = [Vec3A::ZERO; BATCH];
        surface.find(fragments, |batch, spots| {
            lights.iter_mut().zip(spots).for_each(|(light, spot)| *light = self.shade(spot));
            for (fragment, &light) in batch.iter().zip(&lights) {
                pixels[fragment.pixel as usize] += tone_mapped(light) * fragment.share;
            }
        });
    }

    /// The light and coverage of each spot.
    pub fn light_all(&self, spots: &[Spot]) -> Vec<Vec4> {
        spots.iter().map(|spot| tone_mapped(self.shade(spot))).collect()
    }

    #[inline(always)]
    fn shade(&self, spot: &Spot) -> Vec3A {
        let split = |lanes: Vec4| (Vec3A::from_vec4(lanes), Vec3A::from_vec4(lanes.wwww()));
        let ((normal, rough), (diffuse, translucency)) = (split(spot.normal), split(spot.diffuse));
        let ((head_on, reflects), (glow, scatters)) = (split(spot.head_on), split(spot.glow));
        let sky = |height: Vec3A| (ABOVE + BELOW) * 0.5 + (ABOVE - BELOW) * 0.5 * height;
        let (height, front) = (self.ups * normal, normal.dot_into_vec(self.to_eye));
        let ambient = diffuse * sky(height) * scatters + head_on * sky(2.0 * front * height) * reflects;

        let (facing, per_length) =
            (height * self.aside + front * self.ahead, (2.0 + 2.0 * self.ahead).recip());
        let spread = (facing + front) * (facing + front) * ((rough - 1.0) * per_length) + 1.0;
        let reflected = diffuse + head_on * (rough * per_length) / (spread * spread);
        glow + ambient
            + Vec3A::select(facing.cmpgt(Vec3A::ZERO), reflected, -diffuse * translucency) * facing * SUN
    }
}

/// Linear light, and 1.
#[inline(always)]
fn tone_mapped(light: Vec3A) -> Vec4 {
    // The scale is 1 up to a peak of 0.7.
    let peak = Vec3A::splat(light.max_element()).max(Vec3A::splat(0.7));
    // The order of the arguments makes NaN black.
    (light * ((peak - 0.49) / ((peak - 0.4) * peak))).max(Vec3A::ZERO).extend(1.0)
}
