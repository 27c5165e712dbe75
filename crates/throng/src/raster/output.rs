//! The attachments of a pass, and the pipeline state that follows from them.

use wgpu::{CompareFunction, TextureFormat};

use crate::shader::flags::Flags;
use crate::shader::variant::{State, Variant};
use crate::shader::writes::Write;
use crate::target::{Attachment, Target};

pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

#[derive(Clone)]
pub struct Output {
    pub writes: Vec<Write>,
    pub depth: Option<TextureFormat>,
    pub reversed: bool,
    pub samples: u32,
    /// Whether a fragment at the depth already there is drawn, as it must be after a prepass.
    pub accepts_ties: bool,
    pub is_hosted: bool,
    /// Whether a fragment shader can choose its samples. naga's GLSL cannot.
    pub can_mask: bool,
}

impl Output {
    /// One of Throng's own passes, with its own depth.
    pub fn own(writes: impl IntoIterator<Item = Write>) -> Self {
        let writes = writes.into_iter().collect();
        Self {
            writes,
            depth: Some(DEPTH_FORMAT),
            reversed: true,
            samples: 1,
            accepts_ties: false,
            is_hosted: false,
            can_mask: false,
        }
    }

    pub fn hosted(target: &Target, attachments: &[(Attachment, TextureFormat)], can_mask: bool) -> Self {
        let writes =
            attachments.iter().map(|&(attachment, format)| Write::Named(attachment, format)).collect();
        Self {
            writes,
            depth: Some(target.depth),
            reversed: target.reversed,
            samples: target.samples,
            accepts_ties: false,
            is_hosted: true,
            can_mask,
        }
    }

    /// The same pass, with only its colour written.
    pub fn colour_alone(&self) -> Self {
        let keep = |write: &Write| {
            if write.is(Attachment::Colour) {
                *write
            } else {
                Write::Named(Attachment::Untouched, write.format())
            }
        };
        Self { writes: self.writes.iter().map(keep).collect(), ..self.clone() }
    }

    /// What its attachments need worked out.
    pub fn sheets(&self) -> Flags {
        self.writes.iter().map(|write| write.sheet()).collect()
    }

    /// `variant`, writing to this pass.
    pub fn writing(&self, variant: Variant) -> Variant {
        Variant {
            flags: variant.flags | self.sheets() | Flags::HOSTED.when(self.is_hosted),
            writes: self.writes.clone(),
            ..variant
        }
    }

    pub fn state(&self, vertex: &'static str, fragment: &'static str, writes_depth: bool) -> State {
        let compare = match (self.reversed, self.accepts_ties || !writes_depth) {
            (true, true) => CompareFunction::GreaterEqual,
            (true, false) => CompareFunction::Greater,
            (false, true) => CompareFunction::LessEqual,
            (false, false) => CompareFunction::Less,
        };
        let target = |write: &Write| {
            let write_mask =
                if write.sheet().is_empty() { wgpu::ColorWrites::empty() } else { wgpu::ColorWrites::ALL };
            Some(wgpu::ColorTargetState { write_mask, ..write.format().into() })
        };
        let mut state =
            State { targets: self.writes.iter().map(target).collect(), ..State::new(vertex, fragment) };
        state.multisample.count = self.samples;
        self.depth.iter().fold(state, |state, &format| state.with_depth(format, compare, writes_depth))
    }

    /// For drawing things, with `painter` if it `paints`. Depth alone needs no fragments unless some are cut.
    pub fn drawing(&self, flags: Flags, double_sided: bool, painter: &'static str, paints: bool) -> State {
        let mut state = self.state("place_corner", painter, !flags.contains(Flags::ADDITIVE));
        if !paints {
            let cuts = flags.intersects(Flags::CUTOUT | Flags::FADE | Flags::SURFACE_CUTS | Flags::IMPOSTOR);
            state.fragment = cuts.then_some("cut_pixel");
        }
        state.culling_backs(!double_sided)
    }
}
