//! What a model's materials show at a point, with textures filtered as they are when drawn.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::topology::area_vector;
use crate::mips::{TO_LINEAR, to_linear};
use crate::{Map, Material, Model, Revision, Texture};

/// Mips are made from this size down. A smaller footprint gathers from the texture itself.
const LARGEST_MIP: u32 = 256;
/// Holes are cut with alpha of at most this size, which stays in cache. Picking texels keeps their coverage.
const LARGEST_STENCIL: u32 = 384;

/// A material at one point.
#[derive(Clone, Copy, Default)]
pub(super) struct Finish {
    /// Linear.
    pub colour: Vec3,
    pub emissive: Vec3,
    /// The normal, in tangent space.
    pub bump: Vec3,
    pub metallic: f32,
    pub roughness: f32,
    pub occlusion: f32,
    pub lightmap: Option<Vec3>,
}

/// A finish as numbers whose differences are about as visible as each other, with white 1 from black.
pub(super) type Look = [Vec4; 2];

impl Finish {
    pub fn look(&self) -> Look {
        let light = self.lightmap.map_or(Vec3::splat(0.3 * self.occlusion), |light| light * self.occlusion);
        let shown = (self.colour * (light + 0.6) + self.emissive).clamp(Vec3::ZERO, Vec3::splat(1.5));
        let tilt = self.bump.truncate() * 0.35;
        [shown.extend(0.0).sqrt(), Vec4::new(tilt.x, tilt.y, 0.1 * self.roughness, 0.25 * self.metallic)]
    }
}

pub(super) fn squared_difference(a: Look, b: Look) -> f32 {
    a[0].distance_squared(b[0]) + a[1].distance_squared(b[1])
}

/// How far each UV set runs over one model unit of a triangle.
pub(super) fn uv_density(points: [Vec3; 3], [a, b, c]: [Vec4; 3]) -> Vec2 {
    let (ab, ac) = (b - a, c - a);
    let spans = Vec2::new(ab.xy().perp_dot(ac.xy()), ab.zw().perp_dot(ac.zw())).abs() * 0.5;
    (spans / area_vector(points).length().max(f32::MIN_POSITIVE)).map(f32::sqrt)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Encoding {
    Srgb,
    /// sRGB, whose texels with less alpha than this are holes, and lend no colour to their neighbours.
    Cutout(u8),
    Linear,
}

struct Mip {
    size: [u32; 2],
    texels: Vec<Vec4>,
}

struct Sampler {
    map: Map,
    encoding: Encoding,
    second_set: bool,
    /// The texture's texels along one unit of UV, and the first mip's.
    texels: [f32; 2],
    images: Arc<Images>,
}

/// What is made from one texture.
struct Images {
    mips: Vec<Mip>,
    stencil: Option<Texture>,
}

pub(super) struct Paint {
    pub material: Material,
    /// In the order of [`maps`].
    samplers: [Option<Sampler>; 6],
    pub textured: bool,
    /// The colour map, made small, if it cuts holes.
    stencil: Option<Map>,
}

fn maps(material: &Material) -> [Option<(&Map, Encoding)>; 6] {
    let holes = |cutoff: f32| Encoding::Cutout((cutoff / material.colour[3] * 255.0) as u8);
    [
        (&material.colour_map, material.cutoff.map_or(Encoding::Srgb, holes)),
        (&material.metallic_roughness_map, Encoding::Linear),
        (&material.normal_map, Encoding::Linear),
        (&material.occlusion_map, Encoding::Linear),
        (&material.emissive_map, Encoding::Srgb),
        (&material.lightmap, Encoding::Srgb),
    ]
    .map(|(map, encoding)| Some((map.as_ref()?, encoding)))
}

/// Whether two materials lay the same textures in the same way.
pub(super) fn same_maps(a: &Material, b: &Material) -> bool {
    maps(a) == maps(b)
}

impl Paint {
    /// One for each material slot.
    pub fn all(model: &Model) -> Vec<Self> {
        let wanted: FxHashMap<(Revision, Encoding), &Texture> =
            (model.materials().iter().flat_map(maps).flatten())
                .map(|(map, encoding)| ((map.texture.revision(), encoding), &map.texture))
                .collect();
        let images = |texture: &Texture, encoding| {
            let stencil = matches!(encoding, Encoding::Cutout(_)).then(|| texture.picked(LARGEST_STENCIL));
            Arc::new(Images { mips: Mip::chain(texture, encoding), stencil })
        };
        let images: FxHashMap<_, _> =
            wanted.into_par_iter().map(|(key, texture)| (key, images(texture, key.1))).collect();
        let paint = |material: &Material| {
            let mut samplers = maps(material).map(|found| {
                let (map, encoding) = found?;
                let images = images[&(map.texture.revision(), encoding)].clone();
                let stretch = map.transform.matrix2.determinant().abs();
                let texels = [[map.texture.width(), map.texture.height()], images.mips[0].size]
                    .map(|[width, height]| (width as f32 * height as f32 * stretch).sqrt());
                Some(Sampler { map: map.clone(), encoding, second_set: map.uv_set == 1, texels, images })
            });
            samplers[5].iter_mut().for_each(|lightmap| lightmap.second_set = true);
            let small = |colour: &Sampler| {
                Some(Map { texture: colour.images.stencil.clone()?, ..colour.map.clone() })
            };
            let (textured, stencil) =
                (samplers.iter().any(Option::is_some), samplers[0].as_ref().and_then(small));
            Self { material: material.clone(), samplers, textured, stencil }
        };
        model.materials().iter().map(paint).collect()
    }

    /// Whether some map reads each UV set.
    pub fn sets_read(&self) -> [bool; 2] {
        [false, true].map(|second| self.samplers.iter().flatten().any(|map| map.second_set == second))
    }

    /// `footprint` is how far each UV set runs across a pixel.
    #[inline]
    pub fn finish(&self, uvs: Vec4, footprint: Vec2) -> Finish {
        let material = &self.material;
        let mut finish = Finish {
            colour: Vec3::from_slice(&material.colour) * Vec3::from(material.tint[0]),
            emissive: material.emissive.into(),
            bump: Vec3::Z,
            metallic: material.metallic,
            roughness: material.roughness,
            occlusion: 1.0,
            lightmap: None,
        };
        if !self.textured {
            return finish;
        }
        let read = |map: usize| self.samplers[map].as_ref().map(|sampler| sampler.read(uvs, footprint));
        finish.colour *= read(0).unwrap_or(Vec3::ONE);
        if let Some(texel) = read(1) {
            (finish.metallic, finish.roughness) = (finish.metallic * texel.z, finish.roughness * texel.y);
        }
        if let Some(texel) = read(2) {
            finish.bump = (texel * 2.0 - 1.0) * Vec2::splat(material.normal_scale).extend(1.0);
        }
        finish.occlusion += read(3).map_or(0.0, |texel| (texel.x - 1.0) * material.occlusion_strength);
        finish.emissive *= read(4).unwrap_or(Vec3::ONE);
        finish.lightmap = read(5);
        finish
    }

    /// Whether a point with this vertex alpha is cut out.
    #[inline(always)]
    pub fn is_hole(&self, uvs: Vec4, alpha: f32) -> bool {
        self.material.cutoff.is_some_and(|cutoff| {
            let cut = self.stencil.as_ref().zip(self.samplers[0].as_ref());
            let texel = cut.map_or(255, |(stencil, colour)| stencil.nearest_texel(colour.place(uvs))[3]);
            alpha * self.material.colour[3] * f32::from(texel) < cutoff * 255.0
        })
    }
}

impl Encoding {
    /// The colour, weighed by whether it shows, and that weight.
    #[inline]
    fn decode(self, table: &[f32; 256], texel: [u8; 4]) -> Vec4 {
        match self {
            Self::Linear => Vec4::new(texel[0].into(), texel[1].into(), texel[2].into(), 255.0) / 255.0,
            Self::Cutout(cutoff) if texel[3] < cutoff => to_linear(table, texel).with_w(1.0) * 1e-4,
            _ => to_linear(table, texel).with_w(1.0),
        }
    }
}

impl Mip {
    /// A large texture is read at four texels for each of the first mip's, which costs little and is near enough.
    fn chain(texture: &Texture, encoding: Encoding) -> Vec<Self> {
        let full = [texture.width(), texture.height()];
        let (table, pixels) = (&*TO_LINEAR, texture.pixels().as_chunks().0);
        let halvings = full[0].max(full[1]).div_ceil(LARGEST_MIP).next_power_of_two().max(2);
        let mut mips = vec![Self::reduce(full, halvings, |i| encoding.decode(table, pixels[i]))];
        while let Some(last) = mips.last().filter(|mip| mip.texels.len() > 1) {
            mips.push(Self::reduce(last.size, 2, |i| last.texels[i]));
        }
        mips
    }

    fn reduce(from: [u32; 2], by: u32, texel: impl Fn(usize) -> Vec4) -> Self {
        let size = from.map(|side| (side / by).max(1));
        let [columns, rows] = [0, 1].map(|axis| -> Vec<[usize; 2]> {
            let tap = |quarter: u32| quarter as usize * from[axis] as usize / (4 * size[axis] as usize);
            (0..size[axis]).map(|i| [tap(4 * i + 1), tap(4 * i + 3)]).collect()
        });
        let mut texels = Vec::with_capacity(columns.len() * rows.len());
        for [top, bottom] in rows.iter().map(|rows| rows.map(|row| row * from[0] as usize)) {
            let mean = |&[left, right]: &[usize; 2]| {
                (texel(top + left) + texel(top + right) + texel(bottom + left) + texel(bottom + right)) * 0.25
            };
            texels.extend(columns.iter().map(mean));
        }
        Self { size, texels }
    }
}

impl Sampler {
    #[inline]
    fn place(&self, uvs: Vec4) -> Vec2 {
        self.map.transform.transform_point2(if self.second_set { uvs.zw() } else { uvs.xy() })
    }

    fn read(&self, uvs: Vec4, footprint: Vec2) -> Vec3 {
        let (uv, footprint) = (self.place(uvs), footprint[usize::from(self.second_set)]);
        let (texture, table) = (&self.map.texture, &*TO_LINEAR);
        let [texels, mip_texels] = self.texels.map(|texels| texels * footprint);
        let sum = if mip_texels > 0.7 {
            // The exponent of a float is its logarithm, rounded down.
            let level = ((mip_texels * 1.43).to_bits() >> 23).saturating_sub(127) as usize;
            let mip = &self.images.mips[level.min(self.images.mips.len() - 1)];
            self.bilinear(uv, mip.size, |i| mip.texels[i])
        } else if texels > 1.5 {
            let step = Vec2::splat(0.5 * texels) / Vec2::new(texture.width() as f32, texture.height() as f32);
            let taps = (0..9).map(|i| uv + step * Vec2::new((i % 3 - 1) as f32, (i / 3 - 1) as f32));
            taps.map(|uv| self.encoding.decode(table, self.map.nearest_texel(uv))).sum()
        } else if self.map.nearest {
            self.encoding.decode(table, self.map.nearest_texel(uv))
        } else {
            let pixels = texture.pixels().as_chunks().0;
            self.bilinear(uv, [texture.width(), texture.height()], |i| self.encoding.decode(table, pixels[i]))
        };
        (sum / sum.w).truncate()
    }

    #[inline]
    fn bilinear(&self, uv: Vec2, size: [u32; 2], texel: impl Fn(usize) -> Vec4) -> Vec4 {
        let axis = |axis: usize| {
            let at = (uv[axis] * size[axis] as f32 - 0.5).clamp(-1e9, 1e9);
            let first = at as i32 - i32::from(at < 0.0);
            let wrap = self.map.wrap[axis];
            (wrap.texel(first, size[axis]), wrap.texel(first + 1, size[axis]), at - first as f32)
        };
        let ((left, right, across), (top, bottom, down)) = (axis(0), axis(1));
        let row =
            |y: usize| texel(y * size[0] as usize + left).lerp(texel(y * size[0] as usize + right), across);
        row(top).lerp(row(bottom), down)
    }
}
