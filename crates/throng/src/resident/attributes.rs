//! What both layouts of vertices derive and pack alike.

use glam::Mat3A;
use half::f16;

pub fn pack_halves([a, b, c, d]: [u16; 4]) -> [u32; 2] {
    [u32::from(a) | u32::from(b) << 16, u32::from(c) | u32::from(d) << 16]
}

pub fn pack_colour(colour: Option<&[f32; 4]>) -> [u32; 2] {
    pack_halves(colour.unwrap_or(&[1.0; 4]).map(|channel| f16::from_f32(channel).to_bits()))
}

/// What carries normals through a placement. Unlike its inverse, a flat one has it too.
pub fn for_normals(Mat3A { x_axis: x, y_axis: y, z_axis: z }: Mat3A) -> Mat3A {
    let longest = x.abs().max(y.abs()).max(z.abs()).max_element();
    let [x, y, z] = [x, y, z].map(|axis| axis / longest);
    Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y)) * if z.dot(x.cross(y)) < 0.0 { -1.0 } else { 1.0 }
}
