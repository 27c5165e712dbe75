//! What a model's materials show at a point, with textures filtered as they are when drawn.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3A, Vec4, Vec4Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::nearest::transposed;
use super::scan::{floor, integers};
use super::topology::area_vector;
use crate::mips::{TO_LINEAR, to_linear};
use crate::{Map, Material, Model, Revision, Texture, Wrap};

/// Mips are made from this size down. A smaller footprint gathers from the texture itself.
const LARGEST_MIP: u32 = 256;
/// Holes are cut with alpha of at most this size, which stays in cache. Picking texels keeps their coverage.
const LARGEST_STENCIL: u32 = 384;

/// The most points at which maps are read together.
pub(super) const BATCH: usize = 64;

/// What each of a material's maps shows at a batch of points.
pub(super) struct Texels([[Vec3A; BATCH]; 6]);

impl Default for Texels {
    fn default() -> Self {
        Self([[Vec3A::ONE; BATCH]; 6])
    }
}

/// A material at one point.
#[derive(Clone, Copy, Default)]
pub(super) struct Finish {
    /// Linear.
    pub colour: Vec3A,
    pub emissive: Vec3A,
    /// The normal, in tangent space.
    pub bump: Vec3A,
    pub metallic: f32,
    pub roughness: f32,
    pub occlusion: f32,
    pub lightmap: Option<Vec3A>,
}

/// A finish as numbers whose differences are about as visible as each other, with white 1 from black.
pub(super) type Look = [Vec4; 2];

impl Finish {
    fn untextured(material: &Material) -> Self {
        Self {
            colour: Vec3A::from_slice(&material.colour) * Vec3A::from(material.tint[0]),
            emissive: material.emissive.into(),
            bump: Vec3A::Z,
            metallic: material.metallic,
            roughness: material.roughness,
            occlusion: 1.0,
            lightmap: None,
        }
    }

    pub fn look(&self) -> Look {
        let light = self.lightmap.map_or(Vec3A::splat(0.3 * self.occlusion), |light| light * self.occlusion);
        let shown = (self.colour * (light + 0.6) + self.emissive).clamp(Vec3A::ZERO, Vec3A::splat(1.5));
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
    has_more_than_colour: bool,
    untextured: Finish,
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
    maps(a) == maps(b) && (a.vertex_colours, a.keep_normals) == (b.vertex_colours, b.keep_normals)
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
            Self {
                material: material.clone(),
                has_more_than_colour: samplers[1..].iter().any(Option::is_some),
                samplers,
                textured,
                untextured: Finish::untextured(material),
                stencil,
            }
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
        self.finish_from(|sampler, _| sampler.read(uvs, footprint))
    }

    /// Reads every map at the first `count` points, several times as fast as [`Self::finish`] does. A footprint has
    /// each of its two numbers twice.
    pub fn read_all(
        &self,
        uvs: &[Vec4; BATCH],
        footprints: &[Vec4; BATCH],
        count: usize,
        texels: &mut Texels,
    ) {
        for (sampler, texels) in self.samplers.iter().zip(&mut texels.0) {
            if let Some(sampler) = sampler {
                sampler.read_all(uvs, footprints, count, texels);
            }
        }
    }

    /// At one of the points that were read.
    #[inline(always)]
    pub fn finish_at(&self, texels: &Texels, point: usize) -> Finish {
        self.finish_from(|_, map| texels.0[map][point])
    }

    #[inline(always)]
    fn finish_from(&self, read: impl Fn(&Sampler, usize) -> Vec3A) -> Finish {
        let (material, mut finish) = (&self.material, self.untextured);
        let read = |map: usize| self.samplers[map].as_ref().map(|sampler| read(sampler, map));
        finish.colour *= read(0).unwrap_or(Vec3A::ONE);
        if !self.has_more_than_colour {
            return finish;
        }
        if let Some(texel) = read(1) {
            (finish.metallic, finish.roughness) = (finish.metallic * texel.z, finish.roughness * texel.y);
        }
        if let Some(texel) = read(2) {
            finish.bump = (texel * 2.0 - 1.0) * Vec3A::new(material.normal_scale, material.normal_scale, 1.0);
        }
        finish.occlusion += read(3).map_or(0.0, |texel| (texel.x - 1.0) * material.occlusion_strength);
        finish.emissive *= read(4).unwrap_or(Vec3A::ONE);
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
    #[inline(always)]
    fn decode(self, table: &[f32; 256], texel: [u8; 4]) -> Vec4 {
        match self {
            Self::Linear => Vec4::new(texel[0].into(), texel[1].into(), texel[2].into(), 255.0) / 255.0,
            Self::Cutout(cutoff) if texel[3] < cutoff => to_linear(table, texel).with_w(1.0) * 1e-4,
            _ => to_linear(table, [texel[0], texel[1], texel[2], 255]),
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

    /// For a footprint this many of the first mip's texels across, unless none is fine enough.
    #[inline(always)]
    fn mip(&self, texels: f32) -> Option<&Mip> {
        // The exponent of a float is its logarithm, rounded down.
        let level = ((texels * 1.43).to_bits() >> 23).saturating_sub(127) as usize;
        self.images.mips.get(level.min(self.images.mips.len() - 1)).filter(|_| texels > 0.7)
    }

    fn read(&self, uvs: Vec4, footprint: Vec2) -> Vec3A {
        let (uv, footprint) = (self.place(uvs), footprint[usize::from(self.second_set)]);
        let sum = match self.mip(self.texels[1] * footprint) {
            Some(mip) => self.bilinear(uv, mip.size, |i| mip.texels[i]),
            None => self.read_closely(uv, self.texels[0] * footprint),
        };
        Vec3A::from_vec4(sum / sum.w)
    }

    /// As [`Self::read`], four points at a time.
    fn read_all(
        &self,
        uvs: &[Vec4; BATCH],
        footprints: &[Vec4; BATCH],
        count: usize,
        texels: &mut [Vec3A; BATCH],
    ) {
        let (transform, set) = (self.map.transform, 2 * usize::from(self.second_set));
        let fours = uvs
            .as_chunks::<4>()
            .0
            .iter()
            .zip(footprints.as_chunks::<4>().0)
            .zip(texels.as_chunks_mut::<4>().0);
        for ((uvs, footprints), texels) in fours.take(count.div_ceil(4)) {
            let mip = |lane: usize| self.mip(self.texels[1] * footprints[lane][set]);
            let (Some(a), Some(b), Some(c), Some(d)) = (mip(0), mip(1), mip(2), mip(3)) else {
                (0..4).for_each(|lane| texels[lane] = self.read(uvs[lane], footprints[lane].xz()));
                continue;
            };
            let sets = transposed(*uvs);
            let place = |axis: usize| {
                sets[set] * transform.matrix2.x_axis[axis]
                    + sets[set + 1] * transform.matrix2.y_axis[axis]
                    + transform.translation[axis]
            };
            let side = |mip: &Mip, axis: usize| mip.size[axis] as i32 as f32;
            let sides = |axis: usize| Vec4::new(side(a, axis), side(b, axis), side(c, axis), side(d, axis));
            let [left, right, across] = neighbours(place(0), sides(0), self.map.wrap[0]);
            let [top, bottom, down] = neighbours(place(1), sides(1), self.map.wrap[1]);
            let (top, bottom) = (top * sides(0), bottom * sides(0));
            let places = [
                integers(top + left),
                integers(top + right),
                integers(bottom + left),
                integers(bottom + right),
            ];
            let mut read = |lane: usize, mip: &Mip| {
                let texel = |corner: usize| mip.texels[places[corner][lane] as usize];
                let upper = texel(0) + (texel(1) - texel(0)) * across[lane];
                let sum = upper + (texel(2) + (texel(3) - texel(2)) * across[lane] - upper) * down[lane];
                texels[lane] = Vec3A::from_vec4(sum / sum.wwww());
            };
            read(0, a);
            read(1, b);
            read(2, c);
            read(3, d);
        }
    }

    /// For a footprint of so few of the texture's own `texels` that no mip is fine enough.
    fn read_closely(&self, uv: Vec2, texels: f32) -> Vec4 {
        let (texture, table) = (&self.map.texture, &*TO_LINEAR);
        if texels > 1.5 {
            let step = Vec2::splat(0.5 * texels) / Vec2::new(texture.width() as f32, texture.height() as f32);
            let taps = (0..9).map(|i| uv + step * Vec2::new((i % 3 - 1) as f32, (i / 3 - 1) as f32));
            taps.map(|uv| self.encoding.decode(table, self.map.nearest_texel(uv))).sum()
        } else if self.map.nearest {
            self.encoding.decode(table, self.map.nearest_texel(uv))
        } else {
            let pixels = texture.pixels().as_chunks().0;
            self.bilinear(uv, [texture.width(), texture.height()], |i| self.encoding.decode(table, pixels[i]))
        }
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
        let (top, bottom) = (top * size[0] as usize, bottom * size[0] as usize);
        let upper = texel(top + left).lerp(texel(top + right), across);
        upper.lerp(texel(bottom + left).lerp(texel(bottom + right), across), down)
    }
}

/// Along one axis of four images: the texels before and after each coordinate, and how far it is between them.
#[inline(always)]
fn neighbours(coordinates: Vec4, sides: Vec4, wrap: Wrap) -> [Vec4; 3] {
    let last = sides - 1.0;
    let (folded, before_first, after_last) = match wrap {
        Wrap::Repeat => (coordinates - floor(coordinates), last, Vec4::ZERO),
        Wrap::Clamp => (coordinates, Vec4::ZERO, last),
        Wrap::Mirror => ((coordinates - 2.0 * floor(coordinates * 0.5 + 0.5)).abs(), Vec4::ZERO, last),
    };
    // What is NaN, or too large to fold, lands on an edge.
    let at = Vec4::select(folded.cmpgt(Vec4::ZERO), folded.min(Vec4::ONE), Vec4::ZERO) * sides - 0.5;
    let before = floor(at);
    [
        Vec4::select(before.cmplt(Vec4::ZERO), before_first, before),
        Vec4::select(before.cmpge(last), after_last, before + 1.0),
        at - before,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_reads_what_single_points_do() {
        let mut random = fastrand::Rng::with_seed(1);
        let texture =
            Texture::new(24, 16, (0..24 * 16 * 4).map(|_| random.u8(..)).collect::<Vec<_>>()).unwrap();
        for (wrap, uv_set) in [(Wrap::Repeat, 0), (Wrap::Clamp, 1), (Wrap::Mirror, 0)] {
            let transform = glam::Affine2::from_scale_angle_translation(Vec2::new(1.5, 0.7), 0.3, Vec2::X);
            let map = Map { wrap: [wrap; 2], uv_set, transform, ..Map::from(texture.clone()) };
            let material = Material { colour_map: Some(map), ..Material::default() };
            let paint = &Paint::all(&Model::new(Model::quad().parts()[0].mesh.clone(), material))[0];
            let mut four = || Vec4::new(random.f32(), random.f32(), random.f32(), random.f32());
            let mut uvs = std::array::from_fn(|_| four() * 6.0 - 3.0);
            uvs[..3].copy_from_slice(&[Vec4::NAN, Vec4::INFINITY, Vec4::splat(-1e20)]);
            let (footprints, mut texels) = (std::array::from_fn(|_| four().xxyy()), Texels::default());
            paint.read_all(&uvs, &footprints, BATCH, &mut texels);
            for point in 3..BATCH {
                let single = paint.finish(uvs[point], footprints[point].xz()).colour;
                assert!(
                    paint.finish_at(&texels, point).colour.abs_diff_eq(single, 1e-4),
                    "{wrap:?}, {point}"
                );
            }
        }
    }
}
