//! What a device can do with each format, by the rules that wgpu validates with.

use wgpu::{Features, TextureFormat, TextureFormatFeatureFlags as Can, TextureFormatFeatures, TextureUsages};

#[derive(Clone)]
pub struct Formats {
    adapter: wgpu::Adapter,
    features: Features,
    /// Whether the adapter's own abilities count, and not WebGPU's guarantees.
    asks_adapter: bool,
    /// The best for a picture on its way to the target.
    pub working: TextureFormat,
    pub most_attachments: usize,
    pub most_bytes: u32,
    pub longest_side: u32,
}

impl Formats {
    pub fn new(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Self {
        let (features, limits) = (device.features(), device.limits());
        let is_complete = adapter
            .get_downlevel_capabilities()
            .flags
            .contains(wgpu::DownlevelFlags::WEBGPU_TEXTURE_FORMAT_SUPPORT);
        let mut formats = Self {
            adapter: adapter.clone(),
            features,
            asks_adapter: !is_complete
                || features.contains(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES),
            working: TextureFormat::Rgba16Float,
            most_attachments: limits.max_color_attachments as usize,
            most_bytes: limits.max_color_attachment_bytes_per_sample,
            longest_side: limits.max_texture_dimension_2d,
        };
        if !formats.can_draw(formats.working, 1) {
            formats.working = TextureFormat::Rgba8UnormSrgb;
        }
        formats
    }

    fn of(&self, format: TextureFormat) -> Option<TextureFormatFeatures> {
        self.features.contains(format.required_features()).then(|| match self.asks_adapter {
            true => self.adapter.get_texture_format_features(format),
            false => format.guaranteed_format_features(self.features),
        })
    }

    pub fn can_draw(&self, format: TextureFormat, samples: u32) -> bool {
        self.of(format).is_some_and(|it| {
            it.allowed_usages.contains(TextureUsages::RENDER_ATTACHMENT)
                && it.flags.sample_count_supported(samples)
        })
    }

    pub fn can_blend(&self, format: TextureFormat) -> bool {
        self.of(format).is_some_and(|it| it.flags.contains(Can::BLENDABLE))
    }

    /// Whether one pass can have all these colour attachments.
    pub fn fit_one_pass(&self, formats: impl ExactSizeIterator<Item = TextureFormat>) -> bool {
        let add = |bytes: u32, format: TextureFormat| {
            bytes.next_multiple_of(format.target_component_alignment().unwrap_or(1))
                + format.target_pixel_byte_cost().unwrap_or(0)
        };
        formats.len() <= self.most_attachments && formats.fold(0, add) <= self.most_bytes
    }
}

/// Whether a shader must encode sRGB itself when it writes colour in this format.
pub fn needs_encoding(format: TextureFormat) -> bool {
    use TextureFormat::*;
    matches!(format, R8Unorm | Rg8Unorm | Rgba8Unorm | Bgra8Unorm | Rgb10a2Unorm)
}

/// Whether a compute pass can write colour in this format.
pub fn can_store(format: TextureFormat) -> bool {
    matches!(format, TextureFormat::Rgba8Unorm | TextureFormat::Rgba16Float)
}
