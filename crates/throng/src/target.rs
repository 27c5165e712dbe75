//! What a frame is drawn into: the host's render pass, or textures.

use wgpu::{TextureFormat, TextureUsages, TextureView};

use crate::error::Error;
use crate::tier::Tier;

/// The attachments of the pass that a [`Frame`](crate::Frame) will be drawn in.
///
/// 8-bit and 10-bit formats that are not sRGB are given sRGB-encoded values, as a display expects.
/// Float formats are given linear light.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub(crate) size: [u32; 2],
    pub(crate) colour: Option<TextureFormat>,
    pub(crate) depth: TextureFormat,
    pub(crate) reversed: bool,
    pub(crate) samples: u32,
    pub(crate) occluder: Option<TextureView>,
}

impl Target {
    /// A viewport of `size` pixels with this colour format, reversed `Depth32Float`, and one sample.
    pub fn new(size: [u32; 2], colour: TextureFormat) -> Self {
        Self { colour: Some(colour), ..Self::depth_only(size) }
    }

    /// A pass with no colour, such as the host's own shadow map. Things that cast no shadows are left out.
    pub fn depth_only(size: [u32; 2]) -> Self {
        Self {
            size,
            colour: None,
            depth: TextureFormat::Depth32Float,
            reversed: true,
            samples: 1,
            occluder: None,
        }
    }

    /// Sets the depth format.
    pub fn depth(self, depth: TextureFormat) -> Self {
        Self { depth, ..self }
    }

    /// Sets whether near is 1 and the buffer is cleared to 0, or the standard way round.
    pub fn reversed_depth(self, reversed: bool) -> Self {
        Self { reversed, ..self }
    }

    /// Sets the sample count. With more than one, cut-outs use alpha-to-coverage.
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// Culls what is behind the host's own depth. It must be drawn before `prepare`'s commands run,
    /// from the same camera, at the same size, with one sample and `TEXTURE_BINDING` usage.
    pub fn occluder(self, depth: &TextureView) -> Self {
        Self { occluder: Some(depth.clone()), ..self }
    }

    /// Why nothing can be drawn into it, if so.
    pub(crate) fn problem(&self, device: &wgpu::Device) -> Option<String> {
        let limit = device.limits().max_texture_dimension_2d;
        if self.size.iter().any(|side| !(1..=limit).contains(side)) {
            return Some(Error::Size { size: self.size, limit }.to_string());
        }
        let takes_colour = |format: TextureFormat| {
            let usages = format.guaranteed_format_features(device.features()).allowed_usages;
            matches!(format.sample_type(None, None), Some(wgpu::TextureSampleType::Float { .. }))
                && usages.contains(TextureUsages::RENDER_ATTACHMENT)
        };
        if let Some(format) = self.colour.filter(|&format| !takes_colour(format)) {
            return Some(format!("colour cannot be drawn into {format:?}"));
        }
        if !self.depth.has_depth_aspect() {
            return Some(format!("{:?} is not a depth format", self.depth));
        }
        (![1, 2, 4, 8, 16].contains(&self.samples)).then(|| format!("{} is not a sample count", self.samples))
    }
}

/// The textures that [`Renderer::render_to`](crate::Renderer::render_to) fills.
#[derive(Clone, Copy, Debug)]
pub struct Outputs<'a> {
    pub(crate) colour: &'a TextureView,
    pub(crate) identities: Option<&'a TextureView>,
    pub(crate) sample: Option<u32>,
}

impl<'a> Outputs<'a> {
    /// The picture alone. It needs what [`Renderer::render`](crate::Renderer::render) asks of its view.
    pub fn new(colour: &'a TextureView) -> Self {
        Self { colour, identities: None, sample: None }
    }

    /// Adds an `Rgba32Uint` texture of the same size, whose texels [`Renderer::identify`](crate::Renderer::identify)
    /// reads. It needs `RENDER_ATTACHMENT` usage, and above the `downlevel` tier `STORAGE_BINDING` too.
    pub fn identities(self, identities: &'a TextureView) -> Self {
        Self { identities: Some(identities), ..self }
    }

    /// Shifts the picture by under a pixel, as sample `number` of a run that you will average. They count from 0.
    pub fn sample(self, number: u32) -> Self {
        Self { sample: Some(number), ..self }
    }

    pub(crate) fn target(&self) -> Target {
        let texture = self.colour.texture();
        Target::new([texture.width(), texture.height()], texture.format())
    }

    /// Why nothing can be drawn into them, if so.
    pub(crate) fn problem(&self, tier: Tier) -> Option<String> {
        let (colour, mut needed) = (self.colour.texture(), TextureUsages::RENDER_ATTACHMENT);
        if colour.sample_count() > 1 || !colour.usage().contains(needed) {
            let message = "`render` needs a texture with one sample and `RENDER_ATTACHMENT` usage; use `prepare` for MSAA";
            return Some(message.into());
        }
        needed.set(TextureUsages::STORAGE_BINDING, tier > Tier::Downlevel);
        let identities = self.identities?.texture();
        let suits = (identities.size(), identities.format(), identities.sample_count())
            == (colour.size(), TextureFormat::Rgba32Uint, 1);
        (!suits || !identities.usage().contains(needed)).then(|| {
            format!("identities need an `Rgba32Uint` texture of the picture's size, with one sample and {needed:?}")
        })
    }
}

/// The best format for a picture on its way to the target.
pub(crate) fn working_format(adapter: &wgpu::Adapter) -> TextureFormat {
    let half_floats = adapter.get_texture_format_features(TextureFormat::Rgba16Float).allowed_usages;
    match half_floats.contains(TextureUsages::RENDER_ATTACHMENT) {
        true => TextureFormat::Rgba16Float,
        false => TextureFormat::Rgba8UnormSrgb,
    }
}

/// Whether a shader must encode sRGB itself when it writes this format.
pub(crate) fn needs_encoding(format: TextureFormat) -> bool {
    use TextureFormat::*;
    matches!(format, R8Unorm | Rg8Unorm | Rgba8Unorm | Bgra8Unorm | Rgb10a2Unorm)
}
