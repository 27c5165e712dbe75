//! Instances as the GPU reads them. The renderer's `instance.wgsl` mirrors this file.
//!
//! A position is a 1,024 m tile and an `f32` offset from its middle. The camera is subtracted in
//! both parts, so far coordinates neither jitter nor need uploading when the camera moves, and a
//! record does not depend on which cell holds it.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, IVec3, Mat3, Vec3};

use crate::{Instance, Playback};

const TILE: f64 = 1024.0;
/// How far tile numbers reach: 24 bits across and 16 bits up.
const REACH: DVec3 = DVec3::new(8.0e9, 3.3e7, 8.0e9);

/// A position's tile, and its offset in metres from the middle of that tile.
#[inline]
pub fn split_position(position: DVec3) -> (IVec3, Vec3) {
    // The bias makes truncation round to nearest, which plain x86-64 has no instruction for.
    const BIAS: i32 = 1 << 24;
    let tile =
        (position * (1.0 / TILE) + (f64::from(BIAS) + 0.5)).as_ivec3().wrapping_sub(IVec3::splat(BIAS));
    (tile, (position - tile.as_dvec3() * TILE).as_vec3())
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
pub(crate) fn largest_scale(basis: &Mat3) -> f32 {
    let (x, y, z) = (basis.x_axis, basis.y_axis, basis.z_axis);
    let (xy, xz, yz) = (x.dot(y).abs(), x.dot(z).abs(), y.dot(z).abs());
    (x.dot(x) + xy + xz).max(y.dot(y) + xy + yz).max(z.dot(z) + xz + yz).sqrt()
}

/// The drawn basis and its determinant, or `None` if the instance cannot be drawn.
#[inline]
pub(crate) fn drawable(instance: &Instance) -> Option<(Mat3, f32)> {
    let basis = instance.drawn_basis();
    let determinant = basis.determinant();
    (determinant.is_normal() && instance.position.abs().cmplt(REACH).all()).then_some((basis, determinant))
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
    #[inline]
    pub fn new(instance: Option<&Instance>, id: u32) -> Self {
        let Some((instance, (basis, _))) = instance.and_then(|i| Some((i, drawable(i)?))) else {
            return Self::default();
        };
        let (tile, offset) = split_position(instance.position);
        let (x, y, z) = (basis.x_axis, basis.y_axis, basis.z_axis);
        Self {
            rows: [[x.x, y.x, z.x, offset.x], [x.y, y.y, z.y, offset.y], [x.z, y.z, z.z, offset.z]],
            tile: [(tile.x << 8 | tile.y & 0xff) as u32, (tile.z << 8 | tile.y >> 8 & 0xff) as u32],
            colour: pack_colour(instance.colour),
            id,
        }
    }
}

#[inline]
fn pack_colour(colour: [f32; 3]) -> u32 {
    // The comparison also turns NaN into black.
    let colour = colour.map(|c| if c > 0.0 { c.min(60_000.0) } else { 0.0 });
    let largest = colour[0].max(colour[1]).max(colour[2]);
    let exponent = (largest.to_bits() >> 23).max(111) - 111;
    let per_unit = f32::from_bits((151 - exponent) << 23);
    let [r, g, b] = colour.map(|c| ((c * per_unit + 0.5) as u32).min(511));
    r | g << 9 | b << 18 | exponent << 27
}

/// A [`Playback`] as the GPU reads it.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct PlaybackRecord([u32; 4]);

impl From<Playback> for PlaybackRecord {
    fn from(playback: Playback) -> Self {
        let bits = |value: f32| if value.is_finite() { value.to_bits() } else { 0 };
        let clips = u32::from(playback.clips[0]) | u32::from(playback.clips[1]) << 16;
        Self([clips, bits(playback.time), bits(playback.speed), bits(playback.blend)])
    }
}
