//! What is left of a frame for a pass to draw. It holds everything that it binds.

use wgpu::RenderPass;

use crate::post::composite::Composite;
use crate::post::layers::HostedLayers;
use crate::raster::Output;
use crate::raster::forward::{Draws, Layer};
use crate::shader::pipelines::{Pipelines, Tally};
use crate::shader::variant::Key;

pub struct Drawing {
    pub pipelines: Pipelines,
    /// The opaque things, once they are shaded. Without it, they are among the `draws`.
    pub composite: Option<Composite>,
    pub draws: Draws,
    /// Transparent things, if they are to be blended in the host's pass.
    pub layers: Option<HostedLayers>,
}

impl Drawing {
    pub fn opaque(&self, pass: &mut RenderPass<'_>, output: &Output, with_sky: bool, tally: &mut Tally) {
        if let Some(composite) = &self.composite {
            return composite.draw(pass, output, with_sky, &self.pipelines, tally);
        }
        self.draws.draw(pass, Layer::Opaque, output, &self.pipelines, tally);
        if with_sky {
            self.sky(pass, output, tally);
        }
    }

    /// With the layers, if it has those.
    pub fn additive(&self, pass: &mut RenderPass<'_>, output: &Output, tally: &mut Tally) {
        self.layers.iter().for_each(|layers| layers.draw(pass, output, &self.pipelines, tally));
        self.draws.draw(pass, Layer::Additive, output, &self.pipelines, tally);
    }

    pub fn sky(&self, pass: &mut RenderPass<'_>, output: &Output, tally: &mut Tally) {
        self.draws.draw_sky(pass, output, &self.pipelines, tally);
    }

    /// The pipelines of `additive`.
    pub fn blended_pipelines(&self, output: &Output) -> Vec<Key> {
        self.layers
            .iter()
            .flat_map(|it| it.pipelines(output))
            .chain(self.draws.pipelines(Layer::Additive, output))
            .collect()
    }

    /// The pipelines of `opaque`, without the sky.
    pub fn opaque_pipelines(&self, output: &Output) -> Vec<Key> {
        match &self.composite {
            Some(composite) => vec![composite.pipeline(output, false)],
            None => self.draws.pipelines(Layer::Opaque, output).collect(),
        }
    }
}
