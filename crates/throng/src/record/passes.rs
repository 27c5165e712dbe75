//! The passes that a frame's pixels go through once it is known what covers them: Throng's own, and the host's.

use wgpu::{TextureFormat, TextureUsages};

use crate::plan::{Lens, Route};
use crate::raster::{DEPTH_FORMAT, Output};
use crate::shader::flags::Flags;
use crate::shader::writes::Write;
use crate::target::{Attachment, Formats, Target, can_store, needs_encoding};

/// What the host draws a frame in.
#[derive(Clone)]
pub struct HostPasses {
    pub main: Output,
    pub prepass: Output,
    /// That of the sky and additive things, if there is any colour.
    pub lit: Option<Output>,
    pub is_lit_apart: bool,
    /// Whether light can be added in it.
    pub can_add: bool,
}

impl HostPasses {
    pub fn new(target: &Target, formats: &Formats, can_mask: bool) -> Self {
        let output = |attachments: &[_]| Output::hosted(target, attachments, can_mask);
        let lit = target.lit_attachments();
        Self {
            main: output(&target.attachments),
            prepass: output(&target.prepass),
            lit: target.lit_format().map(|_| output(&lit)),
            is_lit_apart: target.lit_pass.is_some(),
            can_add: target.lit_format().is_some()
                && lit.iter().all(|it| it.0 != Attachment::Colour || formats.can_blend(it.1)),
        }
    }
}

/// What a frame has in view besides opaque things.
#[derive(Clone, Copy, Default)]
pub struct Blended {
    pub adds_light: bool,
    pub has_layers: bool,
}

/// Where Throng's own passes write.
pub struct OwnPasses {
    pub blended: Blended,
    /// Whether opaque things are drawn in them at all. Otherwise they are shaded in the host's pass.
    pub draws_opaque: bool,
    /// Whether the picture, and the identities, go straight into the user's textures.
    pub is_direct: [bool; 2],
    /// The format of the finished picture, and that of the one that is shaded. They differ if it is filtered, or if layers are
    /// blended over it.
    pub picture: Option<TextureFormat>,
    pub shaded: Option<TextureFormat>,
    /// That of what those are blended into, unless the host blends them.
    pub layered: Option<TextureFormat>,
    /// That of the cover behind the layers, where the hardware draws them.
    pub cover: TextureFormat,
    /// For forward shading: the sheets, in as many passes as the device needs.
    pub forward: Vec<Output>,
    /// The user's textures that are then filled from the sheets.
    pub copies: Vec<Output>,
}

fn in_passes(
    writes: impl Iterator<Item = Write>,
    formats: &Formats,
    depth: Option<TextureFormat>,
) -> Vec<Output> {
    let mut passes: Vec<Output> = Vec::new();
    for write in writes {
        let has_room = |pass: &&mut Output| {
            formats.fit_one_pass([&pass.writes[..], &[write]].concat().into_iter().map(Write::format))
        };
        match passes.last_mut().filter(has_room) {
            Some(pass) => pass.writes.push(write),
            None => passes.push(Output { depth, ..Output::own([write]) }),
        }
    }
    passes
}

impl OwnPasses {
    /// `usage` gives that of the user's texture for an attachment, if Throng can make its own view of it.
    pub fn new(
        route: Route,
        lens: &Lens,
        target: &Target,
        blended @ Blended { adds_light, has_layers }: Blended,
        formats: &Formats,
        usage: impl Fn(Attachment) -> Option<TextureUsages>,
    ) -> Self {
        let format_of = |wanted| {
            target.attachments.iter().find(|it| it.0 == wanted).map(|it| it.1).filter(|_| !lens.is_hosted)
        };
        let can_write = |attachment, is_storable| {
            usage(attachment).is_some_and(|usage| {
                !route.shades_once() || (is_storable && usage.contains(TextureUsages::STORAGE_BINDING))
            })
        };
        // Light must be added before it is encoded.
        let can_add = |format| !adds_light || (!needs_encoding(format) && formats.can_blend(format));
        let direct = format_of(Attachment::Colour)
            .filter(|&format| can_write(Attachment::Colour, can_store(format)) && can_add(format));
        let has_identities = format_of(Attachment::Identity) == Some(Write::SHEET_FORMAT)
            && can_write(Attachment::Identity, true);
        let is_direct = [direct.is_some(), has_identities && format_of(Attachment::Depth).is_none()];
        let flattens = lens.slice.is_some();
        let draws_opaque =
            route.shades_once() || !lens.is_hosted || lens.is_filtered || lens.is_shared || flattens;
        // Half floats would round what a 32-bit target can hold, but only they can be filtered and blended everywhere.
        let is_wide = |&(attachment, format): &(Attachment, TextureFormat)| {
            use TextureFormat::{R32Float, Rg32Float, Rgba32Float};
            attachment == Attachment::Colour && matches!(format, R32Float | Rg32Float | Rgba32Float)
        };
        let wide = Some(TextureFormat::Rgba32Float).filter(|&format| {
            target.attachments.iter().chain(&target.prepass).any(is_wide)
                && !lens.is_filtered
                && (lens.is_hosted || !adds_light)
                && formats.can_draw(format, 1)
        });
        let picture = lens.sheets.contains(Flags::COLOUR).then(|| direct.or(wide).unwrap_or(formats.working));
        let unfiltered = picture.map(|format| if lens.is_filtered { formats.working } else { format });
        let layered = unfiltered.filter(|_| has_layers && !lens.is_hosted);
        let shaded = layered.map(|_| formats.working).or(unfiltered);
        let sheets = [Write::IDENTITIES, Write::Surfaces, Write::Motions]
            .into_iter()
            .filter(|write| lens.sheets.contains(write.sheet()));
        let sheets = shaded.map(|format| Write::Named(Attachment::Colour, format)).into_iter().chain(sheets);
        let is_written = |attachment| {
            [Attachment::Colour, Attachment::Identity]
                .into_iter()
                .zip(is_direct)
                .any(|it| it == (attachment, true))
        };
        let copied = target.attachments.iter().filter(|it| !lens.is_hosted && !is_written(it.0));
        Self {
            blended,
            layered,
            cover: if formats.working == TextureFormat::Rgba16Float {
                TextureFormat::R16Float
            } else {
                TextureFormat::R8Unorm
            },
            draws_opaque,
            is_direct,
            picture,
            shaded,
            forward: match draws_opaque && !route.shades_once() {
                true if flattens => vec![Output::own([])],
                true => in_passes(sheets, formats, Some(DEPTH_FORMAT)),
                false => Vec::new(),
            },
            copies: in_passes(
                copied.map(|&(attachment, format)| Write::Named(attachment, format)),
                formats,
                None,
            ),
        }
    }

    pub fn leave_out_opaque(&mut self) {
        (self.draws_opaque, self.forward) = (false, Vec::new());
    }

    pub fn additive(&self) -> Output {
        Output::own(self.picture.map(|format| Write::Named(Attachment::Colour, format)))
    }
}
