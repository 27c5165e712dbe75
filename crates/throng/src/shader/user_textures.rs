//! How each of a hook's textures is bound and read.

use wgpu::{Features, Texture, TextureDimension, TextureSampleType, TextureUsages};

use super::flags::Flags;

/// Throng's own images are layers of filtered arrays, which is the default.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    /// It is not an array. GL cannot view such a texture as one.
    pub is_plain: bool,
    /// The device cannot filter it, so the shader does, in its first mip.
    pub is_unfiltered: bool,
}

const FIRST_BIT: u32 = Flags::USER_TEXTURES.bits().trailing_zeros();

impl Reading {
    /// The error says what a host's texture lacks.
    pub fn of_host(texture: &Texture, features: Features) -> Result<Self, String> {
        let format = texture.format();
        if !texture.usage().contains(TextureUsages::TEXTURE_BINDING) {
            return Err("lacks `TEXTURE_BINDING` usage".into());
        }
        if texture.dimension() != TextureDimension::D2 || texture.sample_count() > 1 {
            return Err("must have two dimensions and one sample".into());
        }
        match format.sample_type(None, Some(features)) {
            Some(TextureSampleType::Float { filterable }) => {
                Ok(Self { is_plain: texture.depth_or_array_layers() == 1, is_unfiltered: !filterable })
            }
            _ => Err(format!("is {format:?}, and must have a float or normalised colour format")),
        }
    }

    /// `None` if the hook has no such texture.
    pub fn of(flags: Flags, index: usize) -> Option<Self> {
        let bits = flags.bits() >> (FIRST_BIT + 3 * index as u32);
        (bits & 4 != 0).then_some(Self { is_plain: bits & 1 != 0, is_unfiltered: bits & 2 != 0 })
    }

    pub fn flags(self, index: usize) -> Flags {
        let bits = u128::from(self.is_plain) | u128::from(self.is_unfiltered) << 1 | 4;
        Flags::from_bits_retain(bits << (FIRST_BIT + 3 * index as u32))
    }

    pub fn dimension(self) -> wgpu::TextureViewDimension {
        if self.is_plain { wgpu::TextureViewDimension::D2 } else { wgpu::TextureViewDimension::D2Array }
    }

    /// `read_NAME(uv, layer, across, down)`, which repeats, and is linear between texels; and `size_of_NAME()`.
    pub fn reader(self, name: &str) -> String {
        let layer = if self.is_plain { "" } else { "layer, " };
        let load = |corner: &str| format!("textureLoad({name}, vec2u({corner}), {layer}0)");
        let body = match self.is_unfiltered {
            false => format!("return textureSampleGrad({name}, user_sampler, uv, {layer}across, down);"),
            true => format!(
                "let size = textureDimensions({name}); let at = fract(uv) * vec2f(size) - 0.5; \
                 let low = vec2u(floor(at) + vec2f(size)) % size; let high = (low + 1u) % size; let t = fract(at); \
                 return mix(mix({}, {}, t.x), mix({}, {}, t.x), t.y);",
                load("low"),
                load("high.x, low.y"),
                load("low.x, high.y"),
                load("high"),
            ),
        };
        functions(name, &body, &format!("textureDimensions({name})"))
    }

    /// The same for a texture that is not there, which is white, and takes up no binding.
    pub fn stand_in(name: &str) -> String {
        functions(name, "return vec4f(1.0);", "vec2u(1u)")
    }
}

fn functions(name: &str, read: &str, size: &str) -> String {
    format!(
        "fn read_{name}(uv: vec2f, layer: u32, across: vec2f, down: vec2f) -> vec4f {{ {read} }}\n\
         fn size_of_{name}() -> vec2u {{ return {size}; }}\n"
    )
}
