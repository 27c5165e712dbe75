//! What a `BLEND` material means. Exporters give that mode to glass, and also to leaves and to whatever has an alpha channel.

use throng_model::{Material, Texture};

/// Alpha that is neither as good as empty nor as good as solid.
const PARTIAL: std::ops::RangeInclusive<u8> = 16..=239;
/// An edge is taken to fade over no more than this share of a texture's side.
const SOFTEST_EDGE: f32 = 1.0 / 48.0;
/// A texture is a veil if more than this share of what shows of it is see-through, away from any edge.
const VEILED: f32 = 0.02;
/// Texels are counted on a grid of at most this many a side.
const SURVEYED: u32 = 256;

pub(super) enum Blending {
    /// Nothing of it can be seen through.
    Solid,
    /// It is solid or empty, but for soft edges.
    CutOut,
    Transparent,
}

/// `has_vertex_alpha` is whether a mesh that uses it does.
pub(super) fn judge(material: &Material, has_vertex_alpha: bool) -> Blending {
    if material.colour[3] < 0.99 {
        return Blending::Transparent;
    }
    match material.colour_map.as_ref().map(|map| survey(&map.texture)) {
        Some(found @ (Blending::CutOut | Blending::Transparent)) => found,
        _ if has_vertex_alpha => Blending::Transparent,
        _ => Blending::Solid,
    }
}

fn survey(texture: &Texture) -> Blending {
    let ([width, height], texels) =
        ([texture.width(), texture.height()], texture.pixels().as_chunks::<4>().0);
    if texels.iter().all(|texel| texel[3] > *PARTIAL.end()) {
        return Blending::Solid;
    }
    let alpha =
        |x: u32, y: u32| texels[y.min(height - 1) as usize * width as usize + x.min(width - 1) as usize][3];
    let [across, down] = [width, height].map(|side| (side as f32 * SOFTEST_EDGE / 2.0).ceil() as u32);
    let grid = |side: u32| (0..side).step_by(side.div_ceil(SURVEYED) as usize);
    let (mut shown, mut veiled, mut solid) = (0, 0, 0);
    for (x, y) in grid(height).flat_map(|y| grid(width).map(move |x| (x, y))) {
        let around = [
            (x, y),
            (x.saturating_sub(across), y),
            (x + across, y),
            (x, y.saturating_sub(down)),
            (x, y + down),
        ];
        shown += u32::from(alpha(x, y) >= *PARTIAL.start());
        solid += u32::from(alpha(x, y) >= 128);
        veiled += u32::from(around.iter().all(|&(x, y)| PARTIAL.contains(&alpha(x, y))));
    }
    // Cutting out something faint and fine, such as rain, would leave next to nothing of it.
    if veiled as f32 > VEILED * shown as f32 || 4 * solid <= shown {
        Blending::Transparent
    } else {
        Blending::CutOut
    }
}
