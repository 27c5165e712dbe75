//! Textures with their mips, samplers, and the stand-ins for unused bindings.

use std::collections::HashMap;

use throng_model::{MipKind, Revision, Wrap};
use wgpu::{FilterMode, TextureFormat, TextureUsages};

use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::cache::Cache;
use crate::gpu::memory::{Refusal, Shape, Texture};

/// Writes through the queue. The texture is new, so nothing recorded earlier can see the difference.
pub fn write_mip(
    context: &Context,
    view: &wgpu::TextureView,
    mip_level: u32,
    [width, height]: [u32; 2],
    bytes: &[u8],
) {
    let target = wgpu::TexelCopyTextureInfo { mip_level, ..view.texture().as_image_copy() };
    let layout = wgpu::TexelCopyBufferLayout {
        offset: 0,
        bytes_per_row: Some((bytes.len() / height as usize) as u32),
        rows_per_image: None,
    };
    context.queue.write_texture(
        target,
        bytes,
        layout,
        wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
    );
}

pub struct Textures {
    pub images: Cache<(Revision, u32), Texture>,
    samplers: HashMap<([Wrap; 2], bool, bool), wgpu::Sampler>,
    pub white: Texture,
    pub no_atlas: Texture,
    pub no_shadows: Texture,
    pub comparer: wgpu::Sampler,
}

impl Textures {
    pub fn new(context: &Context) -> Self {
        let shape = |format| Shape::new([1, 1], format, TextureUsages::COPY_DST);
        let white = context.memory.texture("throng white", shape(TextureFormat::Rgba8Unorm));
        write_mip(context, &white, 0, [1, 1], &[255; 4]);
        let shadows = Shape {
            layers: 2,
            ..Shape::new([1, 1], TextureFormat::Depth32Float, TextureUsages::RENDER_ATTACHMENT)
        };
        Self {
            images: Cache::default(),
            samplers: HashMap::new(),
            white,
            no_atlas: context.memory.texture("throng no atlas", shape(TextureFormat::Rgba32Uint)),
            no_shadows: context.memory.texture("throng no shadows", shadows),
            comparer: context.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: FilterMode::Linear,
                min_filter: FilterMode::Linear,
                compare: Some(wgpu::CompareFunction::GreaterEqual),
                ..Default::default()
            }),
        }
    }

    /// Mips larger than the device allows are left out.
    pub fn image(
        &mut self,
        context: &Context,
        image: &throng_model::Texture,
        kind: MipKind,
    ) -> Result<Bound, Refusal> {
        let (tag, format) = match kind {
            MipKind::Cutout { cutoff } => (cutoff.to_bits(), TextureFormat::Rgba8UnormSrgb),
            MipKind::Colour => (u32::MAX, TextureFormat::Rgba8UnormSrgb),
            MipKind::Normal => (u32::MAX - 1, TextureFormat::Rgba8Unorm),
            _ => (u32::MAX - 2, TextureFormat::Rgba8Unorm),
        };
        let view = self.images.try_get((image.revision(), tag), context.frame, |_| {
            let mut mips = image.mips(kind);
            mips.retain(|mip| mip.width.max(mip.height) <= context.limits.max_texture_dimension_2d);
            let largest = mips.first().ok_or("one of its textures is larger than this device allows")?;
            let shape = Shape {
                mips: mips.len() as u32,
                ..Shape::new([largest.width, largest.height], format, TextureUsages::COPY_DST)
            };
            let view = context
                .memory
                .within_budget(shape.bytes(), |memory| memory.texture("throng image", shape))?;
            (0..).zip(&mips).for_each(|(level, mip)| {
                write_mip(context, &view, level, [mip.width, mip.height], &mip.pixels)
            });
            Ok::<_, Refusal>(view)
        })?;
        Ok(Bound::texture(view))
    }

    pub fn sampler(&mut self, context: &Context, wrap: [Wrap; 2], nearest: bool, anisotropic: bool) -> Bound {
        let sampler = self.samplers.entry((wrap, nearest, anisotropic)).or_insert_with(|| {
            let [address_mode_u, address_mode_v] = wrap.map(|wrap| match wrap {
                Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
                Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
                _ => wgpu::AddressMode::Repeat,
            });
            context.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u,
                address_mode_v,
                mag_filter: if nearest { FilterMode::Nearest } else { FilterMode::Linear },
                min_filter: FilterMode::Linear,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                anisotropy_clamp: if anisotropic && !nearest && !context.is_software { 4 } else { 1 },
                ..Default::default()
            })
        });
        Bound::Sampler(sampler.clone())
    }
}
