//! The attachments of a pass, and the pipeline state that follows from them.

use wgpu::{CompareFunction, TextureFormat};

use crate::shader::flags::Flags;
use crate::shader::pipelines::State;
use crate::target::needs_encoding;

#[derive(Clone, Copy, PartialEq)]
pub struct Output {
    pub colour: Option<TextureFormat>,
    pub ids: bool,
    pub depth: TextureFormat,
    pub reversed: bool,
    pub samples: u32,
    /// Whether a fragment at the depth already there is drawn, as it must be after a prepass.
    pub accepts_ties: bool,
}

impl Output {
    pub const DEPTH: Self = Self {
        colour: None,
        ids: false,
        depth: TextureFormat::Depth32Float,
        reversed: true,
        samples: 1,
        accepts_ties: false,
    };

    pub fn flags(&self) -> Flags {
        Flags::IDS.when(self.ids) | Flags::ENCODE_SRGB.when(self.colour.is_some_and(needs_encoding))
    }

    pub fn state(&self, vertex: &'static str, fragment: &'static str, writes_depth: bool) -> State {
        let compare = match (self.reversed, self.accepts_ties || !writes_depth) {
            (true, true) => CompareFunction::GreaterEqual,
            (true, false) => CompareFunction::Greater,
            (false, true) => CompareFunction::LessEqual,
            (false, false) => CompareFunction::Less,
        };
        let mut state = State::new(vertex, fragment).with_depth(self.depth, compare, writes_depth);
        state.multisample.count = self.samples;
        let formats = self.colour.into_iter().chain(self.ids.then_some(TextureFormat::Rgba32Uint));
        state.targets = formats.map(|format| Some(format.into())).collect();
        state
    }

    /// For drawing things, with `painter` if there is colour. Depth alone needs no fragments unless some are cut.
    pub fn drawing(&self, flags: Flags, double_sided: bool, painter: &'static str) -> State {
        let mut state = self.state("place_corner", painter, !flags.contains(Flags::ADDITIVE));
        if self.colour.is_none() {
            let cuts = flags.intersects(Flags::CUTOUT | Flags::FADE | Flags::SURFACE_CUTS | Flags::IMPOSTOR);
            state.fragment = cuts.then_some("cut_pixel");
        }
        state.culling_backs(!double_sided)
    }
}
