//! The textures that Throng fills in passes of its own.

use wgpu::TextureView;

use super::attachment::Attachment;
use super::handle::{Turn, ViewHandle};
use super::host_shadows::HostShadows;
use super::pass::Target;

/// The textures that [`Renderer::render_to`](crate::Renderer::render_to) fills.
#[derive(Clone, Copy, Debug)]
pub struct Outputs<'a> {
    pub(crate) colour: &'a TextureView,
    /// One for each kind of attachment, the picture aside.
    more: [Option<(Attachment, &'a TextureView)>; Attachment::Untouched as usize + 1],
    pub(crate) sample: Option<u32>,
    view: Option<&'a ViewHandle>,
    jitter: Option<[f32; 2]>,
    frame_number: Option<u32>,
    pub(crate) turn: Turn,
    host_shadows: Option<&'a HostShadows>,
}

impl<'a> Outputs<'a> {
    /// The picture alone. It needs what [`Renderer::render`](crate::Renderer::render) asks of its view.
    pub fn new(colour: &'a TextureView) -> Self {
        Self {
            colour,
            more: [None; _],
            sample: None,
            view: None,
            jitter: None,
            frame_number: None,
            turn: Turn::Later,
            host_shadows: None,
        }
    }

    /// Adds an `Rgba32Uint` texture of the same size, whose texels [`Renderer::identify`](crate::Renderer::identify)
    /// reads. It needs `RENDER_ATTACHMENT` usage, and `STORAGE_BINDING` saves a copy.
    pub fn identities(self, identities: &'a TextureView) -> Self {
        self.attach(Attachment::Identity, identities)
    }

    /// Fills a texture of the picture's size, with one sample and `RENDER_ATTACHMENT` usage. It replaces any that was given
    /// for the same attachment.
    pub fn attach(mut self, attachment: Attachment, texture: &'a TextureView) -> Self {
        match attachment {
            Attachment::Colour => self.colour = texture,
            Attachment::Untouched => {}
            _ => self.more[attachment as usize] = Some((attachment, texture)),
        }
        self
    }

    /// Shifts the picture by under a pixel, as sample `number` of a run that you will average. They count from 0.
    pub fn sample(self, number: u32) -> Self {
        Self { sample: Some(number), ..self }
    }

    /// See [`Target::view`].
    pub fn view(self, view: &'a ViewHandle) -> Self {
        Self { view: Some(view), ..self }
    }

    /// See [`Target::jitter`].
    pub fn jitter(self, pixels: [f32; 2]) -> Self {
        Self { jitter: Some(pixels), ..self }
    }

    /// See [`Target::frame_number`].
    pub fn frame_number(self, number: u32) -> Self {
        Self { frame_number: Some(number), ..self }
    }

    /// See [`Target::host_shadows`].
    pub fn host_shadows(self, shadows: &'a HostShadows) -> Self {
        Self { host_shadows: Some(shadows), ..self }
    }

    /// The picture first.
    pub(crate) fn textures(&self) -> impl Iterator<Item = (Attachment, &'a TextureView)> + use<'a> {
        [(Attachment::Colour, self.colour)].into_iter().chain(self.more.into_iter().flatten())
    }

    pub(crate) fn target(&self) -> Target {
        let size = [self.colour.texture().width(), self.colour.texture().height()];
        Target {
            attachments: self
                .textures()
                .map(|(attachment, view)| (attachment, view.texture().format()))
                .collect(),
            view: self.view.cloned(),
            jitter: self.jitter,
            frame_number: self.frame_number,
            turn: self.turn,
            host_shadows: self.host_shadows.cloned(),
            ..Target::prepass(size)
        }
    }
}

/// Pixels that sample `number` of a run is shifted by.
pub fn sample_jitter(number: u32) -> [f32; 2] {
    let radical_inverse = |base: u32| {
        let (mut index, mut value, mut unit) = (number.wrapping_add(1), 0.0, 1.0);
        while index > 0 {
            unit /= base as f32;
            value += unit * (index % base) as f32;
            index /= base;
        }
        value
    };
    [radical_inverse(2) - 0.5, 0.5 - radical_inverse(3)]
}
