//! The stages that fill the layers of transparent things.

use wgpu::TextureView;

use super::stages::Stages;
use crate::gpu::binding::Bound;
use crate::gpu::timer::Start;
use crate::plan::Route;
use crate::raster::compute::Rasteriser;
use crate::raster::forward::{Draws, peeling_outputs};
use crate::shade::Shader;
use crate::shader::groups::Group;

impl<'a> Stages<'a, '_, '_> {
    /// Finds the nearest few at each pixel, and marks where they read shadows. Returns what will shade each layer.
    pub(super) fn rasterise_layers(&mut self, rasteriser: &Rasteriser) -> Vec<Shader<'a>> {
        let plan = self.plan;
        let (Some(round), Some(sheets), Some(drawn)) =
            (plan.layer_round(), &self.canvas.layers, rasteriser.drawn(&self.binder.lists().counts, true))
        else {
            return Vec::new();
        };
        self.cull("cull transparent", round, None, false);
        rasteriser.draw_layers(self.binder, self.recorder, round);
        let pass = self.recorder.compute("shade transparent");
        let shader = |(sheet, (classifying, shading)): (_, &'a (_, Vec<_>))| {
            let shader = Shader::of_layer(self.binder, plan, (classifying, shading), &drawn, sheet);
            shader.classify(self.binder, pass);
            shader
        };
        sheets.layers.iter().zip(&plan.layer_shading).map(shader).collect()
    }

    /// Draws them once for each layer, keeping the nearest of what lies behind the last; and once more for the cover of the
    /// rest, as far as `solid` things leave it, if their depth is known.
    pub(super) fn peel_layers(&mut self, streamed: Option<&Draws>, solid: Option<&TextureView>) {
        let (Some(sheets), Some(depth)) = (&self.canvas.layers, &self.canvas.layer_depth) else { return };
        let round = self.plan.layer_round();
        round.inspect(|round| self.cull("cull transparent", round, None, true));
        let sieved = round.map(|round| Draws::of_round(self.binder, self.plan, Some(round)));
        let (Some(draws), Some(cover)) = (sieved.as_ref().or(streamed), &sheets.cover_behind) else { return };
        let [keeping, covering] = peeling_outputs(cover.texture().format(), solid.is_some());
        let mut last = TextureView::clone(&self.binder.fixtures.nearest);
        for sheet in sheets.layers.iter().chain([cover]) {
            let is_sieved = self.plan.route != Route::Streamed;
            let counts = is_sieved.then(|| Bound::all(&self.binder.lists().counts));
            let peeled = self
                .binder
                .bind(Group::Peel { is_sieved }, counts.into_iter().chain([Bound::texture(&last)]));
            let (output, depth, start) = match sheet == cover {
                true => (&covering, solid, Start::KeepingDepth),
                false => (&keeping, Some(depth), Start::Cleared),
            };
            draws.peel(
                self.binder,
                &mut self.recorder.render("transparent", &[sheet], depth, start),
                output,
                &peeled,
            );
            last = sheet.clone();
        }
    }
}
