//! The stages that draw the shadows of the sun and of lamps.

use wgpu::TextureView;

use super::stages::Stages;
use crate::gpu::timer::Start;
use crate::layout::uniforms::CASCADES;
use crate::plan::rounds::Round;
use crate::raster::compute::Rasteriser;
use crate::raster::forward::{Draws, Layer};
use crate::raster::{Output, hardware};

impl Stages<'_, '_, '_> {
    /// The sun's are drawn by the compute `rasteriser`, if the frame has one. Lamps' are always the hardware's.
    pub(super) fn draw_shadows(&mut self, rasteriser: Option<&Rasteriser>) {
        let (plan, data) = (self.plan, self.binder.data);
        let round = plan.shadow_round();
        round.inspect(|round| self.cull("shadow casters", round, None, data.shadow_maps.is_some()));
        if let Some(rasteriser) = rasteriser {
            rasteriser.draw_shadows(self.binder, self.recorder, round, self.canvas.cascades.as_ref());
        }
        for (cascade, maps) in (0..CASCADES).zip(data.shadow_maps.iter().cycle()) {
            self.draw_casters(
                "shadows",
                (maps, cascade),
                1 + cascade as usize,
                round.map(|round| (round, 1 + cascade)),
            );
        }
        let (lamps, first_view) = (&plan.lamp_shadows, 1 + plan.shadow_size.map_or(0, |_| CASCADES));
        for (layer, maps) in (0..lamps.layers()).zip(data.lamp_maps.iter().cycle()) {
            let (number, view) = lamps.round_of(layer);
            let round = plan.lamp_round(number);
            self.recorder.is_midway = true;
            round.filter(|_| view == 1).inspect(|round| self.cull("lamp shadows", round, None, true));
            self.recorder.is_midway = layer + 1 < lamps.layers();
            self.draw_casters(
                "lamp shadows",
                (maps, layer),
                (first_view + layer) as usize,
                round.map(|round| (round, view)),
            );
        }
    }

    /// Fills one layer of `maps`: from the streams of a `culled` view, or from one view of a round that has been sieved.
    fn draw_casters(
        &mut self,
        name: &'static str,
        (maps, layer): (&TextureView, u32),
        culled: usize,
        sieved: Option<(&Round, u32)>,
    ) {
        let layer = maps.texture().create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(wgpu::TextureViewDimension::D2),
            base_array_layer: layer,
            array_layer_count: Some(1),
            ..Default::default()
        });
        let streamed = Draws::of_streams(self.binder, self.recorder.encoder(), self.plan, culled);
        let mut pass = self.recorder.render(name, &[], Some(&layer), Start::Cleared);
        streamed.draw(
            &mut pass,
            Layer::Opaque,
            &Output::own([]),
            self.binder.pipelines,
            &mut self.binder.calls.pipelines,
        );
        sieved.inspect(|(round, view)| hardware::draw(self.binder, &mut pass, round, *view));
    }
}
