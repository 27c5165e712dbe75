//! What a fragment shader writes to each attachment of its pass, and the WGSL that does it.

use wgpu::TextureFormat;

use super::flags::Flags;
use crate::target::{Attachment, needs_encoding};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Write {
    Named(Attachment, TextureFormat),
    /// Throng's own sheets, which `pixel.wgsl` packs.
    Surfaces,
    Motions,
}

impl Write {
    pub const SHEET_FORMAT: TextureFormat = TextureFormat::Rgba32Uint;
    pub const IDENTITIES: Self = Self::Named(Attachment::Identity, Self::SHEET_FORMAT);

    pub fn format(self) -> TextureFormat {
        if let Self::Named(_, format) = self { format } else { Self::SHEET_FORMAT }
    }

    pub fn is(self, wanted: Attachment) -> bool {
        matches!(self, Self::Named(attachment, _) if attachment == wanted)
    }

    /// What it needs worked out.
    pub fn sheet(self) -> Flags {
        match self {
            Self::Named(Attachment::Colour, _) => Flags::COLOUR,
            Self::Named(Attachment::Identity | Attachment::Depth, _) => Flags::IDS,
            Self::Named(Attachment::Motion, _) | Self::Motions => Flags::MOTION,
            Self::Named(Attachment::Untouched, _) => Flags::empty(),
            Self::Named(..) | Self::Surfaces => Flags::SURFACES,
        }
    }

    /// Its type, and its value for a `Pixel` called `p`.
    fn value(self) -> Option<(&'static str, String)> {
        let (attachment, format) = match self {
            Self::Named(attachment, format) => (attachment, format),
            Self::Surfaces => return Some(("vec4u", "pack_surface(p)".into())),
            Self::Motions => return Some(("vec4u", "bitcast<vec4u>(p.motion)".into())),
        };
        let value = match attachment {
            Attachment::Untouched => return None,
            Attachment::Identity => return Some(("vec4u", "p.identity".into())),
            Attachment::Colour if needs_encoding(format) => {
                "vec4f(encode_srgb(saturate(p.colour.rgb)), p.colour.a)"
            }
            Attachment::Colour => "p.colour",
            Attachment::BaseColour => "vec4f(p.base_colour, p.coverage)",
            Attachment::Normal => return Some(("vec4f", normal_in(format))),
            Attachment::Material => "p.material",
            Attachment::Roughness => "vec4f(p.material.yyy, p.coverage)",
            Attachment::Metallic => "vec4f(p.material.zzz, p.coverage)",
            Attachment::Emission => "vec4f(p.emission, p.coverage)",
            Attachment::Motion => "vec4f(p.motion.xy, 0.0, p.coverage)",
            Attachment::Depth => "vec4f(vec3f(bitcast<f32>(p.identity.z)), p.coverage)",
        };
        Some(("vec4f", value.into()))
    }
}

fn normal_in(format: TextureFormat) -> String {
    let name = format!("{format:?}");
    let normal = if format.components() == 2 { "vec3f(fold_normal(p.normal), 0.0)" } else { "p.normal" };
    let bias = if name.contains("Unorm") || name.contains("Ufloat") {
        " * 0.5 + 0.5 * sign(p.coverage)"
    } else {
        ""
    };
    format!("vec4f({normal}{bias}, p.coverage)")
}

/// `Written`, and `written`, which makes one. `has_depth` is whether the fragment shader sets depth.
pub fn wgsl(writes: &[Write], has_depth: bool, has_mask: bool) -> String {
    let (mut fields, mut lines) = (String::new(), String::new());
    for (location, (kind, value)) in
        writes.iter().enumerate().filter_map(|(at, write)| Some((at, write.value()?)))
    {
        fields += &format!("@location({location}) at_{location}: {kind}, ");
        lines += &format!("out.at_{location} = {value}; ");
    }
    // A struct cannot be empty.
    if has_depth || (fields.is_empty() && !has_mask) {
        fields += "@builtin(frag_depth) depth: f32, ";
        lines += "out.depth = depth; ";
    }
    if has_mask {
        fields += "@builtin(sample_mask) mask: u32, ";
        lines += "out.mask = (1u << u32(p.coverage * frame.samples + 0.5)) - 1u; ";
    }
    format!(
        "struct Written {{ {fields}}}\nfn written(p: Pixel, depth: f32) -> Written {{ var out: Written; {lines}return out; }}\n"
    )
}
