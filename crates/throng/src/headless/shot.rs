//! One frame into some textures, by either way in.

use throng_scene::Scene;
use wgpu::{CommandEncoder, TextureView};

use crate::api::Renderer;
use crate::gpu::timer::{Recorder, Start};
use crate::report::Report;
use crate::target::{Attachment, Outputs, Target, Turn, ViewHandle, sample_jitter};

#[derive(Clone, Copy)]
pub enum Jitter {
    /// As the settings have it.
    Own,
    None,
    Sample(u32),
}

pub struct Shot {
    /// The picture first.
    pub textures: Vec<(Attachment, TextureView)>,
    /// With it, the frame is drawn as a host would draw it.
    pub hosts_depth: Option<TextureView>,
    pub view: ViewHandle,
    pub jitter: Jitter,
    pub turn: Turn,
}

impl Shot {
    pub fn record(&self, renderer: &mut Renderer, encoder: &mut CommandEncoder, scene: &Scene) -> Report {
        let (colour, shift) = (
            &self.textures[0].1,
            match self.jitter {
                Jitter::Own => None,
                Jitter::None => Some(([0.0; 2], 0)),
                Jitter::Sample(number) => Some((sample_jitter(number), number)),
            },
        );
        let Some(depth) = &self.hosts_depth else {
            let mut outputs = self
                .textures
                .iter()
                .fold(Outputs::new(colour).view(&self.view), |outputs, (attachment, view)| {
                    outputs.attach(*attachment, view)
                });
            outputs.turn = self.turn;
            return renderer.render_to(
                encoder,
                scene,
                shift.map_or(outputs, |(pixels, number)| outputs.jitter(pixels).frame_number(number)),
            );
        };
        // No pass has room for all four, and only the sky's pass gives it motion.
        let (early, main): (Vec<_>, Vec<_>) = self.textures.iter().partition(|it| it.0 == Attachment::Normal);
        let formats = |textures: &[&(Attachment, TextureView)]| {
            textures.iter().map(|it| (it.0, it.1.texture().format())).collect::<Vec<_>>()
        };
        let size = [colour.texture().width(), colour.texture().height()];
        let mut target = Target::with_attachments(size, &formats(&main)).view(&self.view);
        target.turn = self.turn;
        if let Some((pixels, number)) = shift {
            target = target.jitter(pixels).frame_number(number);
        }
        let frame = renderer.prepare(encoder, scene, &target.prepass_attachments(&formats(&early)));
        let mut recorder = Recorder::new(encoder, None);
        if !early.is_empty() {
            frame.draw_depth(&mut recorder.render(
                "prepass",
                &early.iter().map(|it| &it.1).collect::<Vec<_>>(),
                Some(depth),
                Start::Cleared,
            ));
        }
        frame.draw_with_sky(&mut recorder.render(
            "host",
            &main.iter().map(|it| &it.1).collect::<Vec<_>>(),
            Some(depth),
            Start::Cleared,
        ));
        frame.report().clone()
    }
}
