//! Instances as the GPU reads them. The renderer's `instance.wgsl` unpacks them.
//!
//! A position is a 1,024 m tile and an `f32` offset from its middle. The camera is subtracted in
//! both parts, so far coordinates neither jitter nor need uploading when the camera moves, and a
//! record does not depend on which cell holds it.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, IVec3, Mat3A, Mat4, Vec3, Vec3A, Vec3Swizzles, Vec4, Vec4Swizzles};

use crate::playback::PlaybackRecord;
use crate::{Instance, InstanceParameters};

/// The side of a tile.
pub const TILE_METRES: f64 = 1024.0;
/// How far tile numbers reach: 24 bits across and 16 bits up.
const REACH: DVec3 = DVec3::new(8.0e9, 3.3e7, 8.0e9);

/// A position's tile, and its offset in metres from the middle of that tile.
#[inline]
pub fn split_position(position: DVec3) -> (IVec3, Vec3) {
    // Adding this leaves the nearest integer in the low bits, which is much faster than rounding and casting.
    const SHIFT: f64 = (3u64 << 51) as f64;
    let shifted = position * (1.0 / TILE_METRES) + SHIFT;
    let tile = IVec3::from(shifted.to_array().map(|number| number.to_bits() as i32));
    (tile, (position - (shifted - SHIFT) * TILE_METRES).as_vec3())
}

/// Mixes an integer's bits. Integer-only, so the CPU and every GPU agree.
#[inline]
pub fn hash(value: u32) -> u32 {
    let mut x = value.wrapping_add(0x9e37_79b9);
    x = (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b);
    x = (x ^ (x >> 13)).wrapping_mul(0xc2b2_ae35);
    x ^ (x >> 16)
}

/// The most that `basis` lengthens any vector: exact without shear, and never too small.
#[inline]
pub fn largest_scale(basis: &Mat3A) -> f32 {
    // Each column's dot product with itself, and with the next.
    let rows = basis.transpose();
    let (a, b, c) = (rows.x_axis, rows.y_axis, rows.z_axis);
    let shears = (a * a.yzx() + b * b.yzx() + c * c.yzx()).abs();
    (a * a + b * b + c * c + shears + shears.zxy()).max_element().sqrt()
}

/// The drawn basis and its determinant, or `None` if the instance cannot be drawn.
#[inline(always)]
pub(crate) fn drawable(instance: &Instance) -> Option<(Mat3A, f32)> {
    let basis = instance.drawn_basis();
    let determinant = basis.determinant();
    let drawn = if determinant.is_normal() { Some((basis, determinant)) } else { thickened(basis) };
    drawn.filter(|_| instance.position.abs().cmplt(REACH).all())
}

/// A basis that is flat, and not a line or a point, given too little depth to see. Normals and rays need its inverse.
#[cold]
fn thickened(basis: Mat3A) -> Option<(Mat3A, f32)> {
    const DEPTH: f32 = 1e-5;
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = basis;
    // These take the direction that was lost to the plane's normal, times the area.
    let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
    let thick = basis + cofactors * (DEPTH / largest_scale(&cofactors).sqrt());
    Some((thick, thick.determinant())).filter(|(_, determinant)| determinant.is_normal())
}

/// One instance's transform, colour and identity. All zeros is an empty slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Record {
    /// The basis by rows, with the offset in the last column.
    pub rows: [[f32; 4]; 3],
    /// Tile x and z in the top 24 bits of each word; tile y in the two low bytes.
    pub tile: [u32; 2],
    /// Three 9-bit mantissas and a shared exponent.
    pub colour: u32,
    /// The instance's ID in its batch.
    pub id: u32,
}

const _: () = assert!(size_of::<Record>() == 64);

impl Record {
    /// Packs an instance; one that cannot be drawn becomes an empty slot.
    #[inline(always)]
    pub fn new(instance: Option<&Instance>, id: u32) -> Self {
        let Some((instance, (basis, _))) = instance.and_then(|i| Some((i, drawable(i)?))) else {
            return Self::default();
        };
        let (tile, offset) = split_position(instance.position);
        let [x, y, z, offset] =
            [basis.x_axis, basis.y_axis, basis.z_axis, offset.into()].map(|column| Vec4::from((column, 0.0)));
        let rows = Mat4::from_cols(x, y, z, offset).transpose();
        Self {
            rows: [rows.x_axis, rows.y_axis, rows.z_axis].map(Into::into),
            tile: [(tile.x << 8 | tile.y & 0xff) as u32, (tile.z << 8 | tile.y >> 8 & 0xff) as u32],
            colour: pack_colour(instance.colour),
            id,
        }
    }

    /// Its basis, and its position in metres.
    pub fn placement(&self) -> (Mat3A, DVec3) {
        let ([x, y, z], [first, second]) = (self.rows.map(Vec4::from), self.tile.map(|word| word as i32));
        let tile = IVec3::new(first >> 8, (second << 24) >> 16 | first & 0xff, second >> 8);
        let basis = Mat3A::from_cols(x.xyz().into(), y.xyz().into(), z.xyz().into()).transpose();
        (basis, tile.as_dvec3() * TILE_METRES + Vec3::new(x.w, y.w, z.w).as_dvec3())
    }
}

#[inline]
fn pack_colour(colour: [f32; 3]) -> u32 {
    // The comparison also turns NaN into black.
    let colour = Vec3A::from(colour);
    let colour = Vec3A::select(colour.cmpgt(Vec3A::ZERO), colour, Vec3A::ZERO).min(Vec3A::splat(60_000.0));
    let exponent = (colour.max_element().to_bits() >> 23).max(111) - 111;
    let steps = (colour * f32::from_bits((151 - exponent) << 23)).min(Vec3A::splat(511.0));
    // Rounded as in `split_position`.
    let [r, g, b] = (steps + 8_388_608.0).to_array().map(|channel| channel.to_bits() & 511);
    r | g << 9 | b << 18 | exponent << 27
}

/// All that an instance has besides its `Record`. Most things store only the parameters.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Extras {
    pub parameters: InstanceParameters,
    pub data: [f32; 4],
    pub playback: PlaybackRecord,
}

impl From<&Instance> for Extras {
    #[inline]
    fn from(&Instance { parameters, data, playback, hidden, .. }: &Instance) -> Self {
        Self { parameters, data, playback: PlaybackRecord { hidden, ..playback.into() } }
    }
}
