//! What a colour attachment can be given.

/// What Throng writes to one colour attachment of a pass, or to one texture of [`Outputs`](crate::Outputs).
///
/// A format with fewer channels takes the first of them. The sky has colour and motion, and is zero in the rest.
/// Transparent and additive things change the colour alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attachment {
    /// The lit picture. 8-bit and 10-bit formats get sRGB-encoded values, and float formats linear light.
    Colour,
    /// The material's colour in linear RGB, with an alpha of 1. It is black where the material is unlit.
    BaseColour,
    /// The unit shading normal, in world axes. An unsigned normalised format gets `0.5 + 0.5 × normal`.
    /// A format with two channels gets the normal's octahedral mapping, folded about Z.
    Normal,
    /// Occlusion, roughness, metallic and translucency, each from 0 to 1.
    Material,
    /// Perceptual roughness, from 0 to 1.
    Roughness,
    /// Metallic, from 0 to 1.
    Metallic,
    /// Emitted light in linear RGB, before exposure. It includes an unlit material's colour.
    Emission,
    /// Pixels that the surface has moved since the view's last frame, x right and y down, jitter aside.
    /// It needs a float format with two channels or more.
    Motion,
    /// Metres along the view. It needs a float format.
    Depth,
    /// What [`Renderer::identify`](crate::Renderer::identify) reads: the thing, the instance, and the bits of the depth.
    /// It needs `Rgba32Uint`, or `Rg32Uint` for the first two.
    Identity,
    /// An attachment of the host's, in any format, that Throng leaves as it is.
    Untouched,
}

impl Attachment {
    /// Why it cannot be held in a format, if so.
    pub(super) fn objection(self, format: wgpu::TextureFormat) -> Option<&'static str> {
        use wgpu::TextureFormat::*;
        let is_float =
            matches!(format, R16Float | Rg16Float | Rgba16Float | R32Float | Rg32Float | Rgba32Float);
        let is_real = matches!(format.sample_type(None, None), Some(wgpu::TextureSampleType::Float { .. }));
        let (suits, need) = match self {
            Self::Untouched => (format.has_color_aspect(), "a colour format"),
            Self::Identity => (matches!(format, Rgba32Uint | Rg32Uint), "`Rgba32Uint` or `Rg32Uint`"),
            Self::Motion => (is_float && format.components() > 1, "a float format with two channels or more"),
            Self::Depth => (is_float, "a float format"),
            Self::Normal => {
                (is_real && format.components() > 1, "a float or normalised format with two channels or more")
            }
            _ => (is_real, "a float or normalised format"),
        };
        (!suits).then_some(need)
    }
}

/// The colour attachments of a pass, in order.
pub type Attachments = Vec<(Attachment, wgpu::TextureFormat)>;
