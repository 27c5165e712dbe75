//! Texels as blocks of 4 × 4, in the format that the device reads: a byte a texel in each.

mod astc;
mod etc2;

use block_compression::{BC7Settings, CompressionVariant};
use rayon::prelude::*;
use throng_model::{Blocks, Mip};
use wgpu::{AstcBlock, AstcChannel, Features, TextureFormat};

/// The best that a device has.
pub fn blocks_of(features: Features) -> Option<Blocks> {
    [Blocks::Bc7, Blocks::Astc, Blocks::Etc2]
        .into_iter()
        .find(|&it| features.contains(format_of(Some(it)).required_features()))
}

/// The linear one.
pub fn format_of(blocks: Option<Blocks>) -> TextureFormat {
    match blocks {
        Some(Blocks::Bc7) => TextureFormat::Bc7RgbaUnorm,
        Some(Blocks::Astc) => TextureFormat::Astc { block: AstcBlock::B4x4, channel: AstcChannel::Unorm },
        Some(Blocks::Etc2) => TextureFormat::Etc2Rgba8Unorm,
        None => TextureFormat::Rgba8Unorm,
    }
}

/// In rows.
type Texels = [[u8; 4]; 16];

fn bc7(texels: &Texels) -> [u8; 16] {
    let (is_opaque, mut block) = (texels.iter().all(|texel| texel[3] == 255), [0; 16]);
    let settings = if is_opaque { BC7Settings::opaque_ultra_fast() } else { BC7Settings::alpha_ultrafast() };
    block_compression::encode::compress_rgba8(
        CompressionVariant::BC7(settings),
        texels.as_flattened(),
        &mut block,
        4,
        4,
        16,
    );
    block
}

/// Its blocks, in rows. Those at the edges repeat the last texels.
pub fn compress(mip: &Mip, blocks: Blocks) -> Vec<u8> {
    let encode = match blocks {
        Blocks::Bc7 => bc7,
        Blocks::Astc => astc::encode,
        Blocks::Etc2 => etc2::encode,
    };
    let (width, height, texels) = (mip.width as usize, mip.height as usize, mip.pixels.as_chunks().0);
    let block = |number: usize| {
        let (left, top) = (number % width.div_ceil(4) * 4, number / width.div_ceil(4) * 4);
        encode(&std::array::from_fn(|at| {
            texels[(top + at / 4).min(height - 1) * width + (left + at % 4).min(width - 1)]
        }))
    };
    let all = (0..width.div_ceil(4) * height.div_ceil(4)).into_par_iter().with_min_len(256);
    all.map(block).collect::<Vec<_>>().into_flattened()
}

#[cfg(test)]
mod tests {
    use throng_model::{MipKind, Texture};

    use super::*;

    fn round_trip(mip: &Mip, blocks: Blocks) -> Vec<[u8; 4]> {
        let decode = match blocks {
            Blocks::Bc7 => texture2ddecoder::decode_bc7,
            Blocks::Astc => texture2ddecoder::decode_astc_4_4,
            Blocks::Etc2 => texture2ddecoder::decode_etc2_rgba8,
        };
        let mut texels = vec![0; mip.pixels.len() / 4];
        decode(&compress(mip, blocks), mip.width as usize, mip.height as usize, &mut texels).unwrap();
        texels.into_iter().map(u32::to_le_bytes).map(|[b, g, r, a]| [r, g, b, a]).collect()
    }

    #[test]
    fn another_decoder_reads_each_format_back_and_cut_outs_keep_their_coverage() {
        let wave = |x: u32, y: u32, k: f32| (x as f32 * k).sin() * (y as f32 * k * 0.7 + 1.0).sin();
        let colour =
            |x, y| [0.11, 0.07, 0.05].map(|k| (120.0 + 70.0 * wave(x, y, k) + 40.0 * wave(y, x, 0.6)) as u8);
        let texture = |is_cut: bool| {
            Texture::from_fn(126, 67, |x, y| {
                let [r, g, b] = colour(x, y);
                [r, g, b, if is_cut && wave(x, y, 0.45) < 0.3 { 0 } else { 255 }]
            })
        };
        for blocks in [Blocks::Bc7, Blocks::Astc, Blocks::Etc2] {
            let full = &texture(false).mips(MipKind::Colour)[0];
            let read = round_trip(full, blocks);
            let off: u32 =
                read.as_flattened().iter().zip(&full.pixels).map(|(a, b)| u32::from(a.abs_diff(*b))).sum();
            assert!(
                (off as f32) < 4.0 * 3.0 * read.len() as f32,
                "{blocks:?}: {off} over {} texels",
                read.len()
            );
            assert!(read.iter().all(|texel| texel[3] >= 254), "{blocks:?}");
            for mip in texture(true).mips(MipKind::Cutout { cutoff: 0.5 }).iter().filter(|mip| mip.height > 8)
            {
                let solid = |texels: &[[u8; 4]]| {
                    texels.iter().filter(|texel| texel[3] >= 128).count() as f32 / texels.len() as f32
                };
                let (before, after) = (solid(mip.pixels.as_chunks().0), solid(&round_trip(mip, blocks)));
                assert!(
                    (before - after).abs() < 0.03,
                    "{blocks:?} at {}: {before} became {after}",
                    mip.width
                );
            }
        }
    }
}
