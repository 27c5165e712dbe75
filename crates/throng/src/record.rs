//! The frame: its stages, in order.

use glam::DVec3;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use crate::culling::cull;
use crate::culling::pyramid::{Pyramid, Pyramids};
use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::memory::Shape;
use crate::gpu::scratch::ScratchTexture;
use crate::gpu::timer::{Recorder, Start};
use crate::layout::uniforms::CASCADES;
use crate::plan::rounds::Round;
use crate::plan::{Occlusion, Plan, Request, Route};
use crate::post::{History, Post, Viewpoint};
use crate::raster::bake::{Oven, bake};
use crate::raster::compute::{ComputeBuffers, Rasteriser};
use crate::raster::forward::{Draws, Layer};
use crate::raster::{Output, hardware};
use crate::shade::{self, Shader};
use crate::stage::Binder;
use crate::target::{Outputs, needs_encoding};

/// What is kept for targets of one size.
#[derive(Default)]
pub struct Canvas {
    pub pyramids: Pyramids,
    depth: ScratchTexture,
    seen: ScratchTexture,
    working: ScratchTexture,
    history: History,
}

/// What the stages keep for every target alike.
pub struct Workshop {
    compute: ComputeBuffers,
    oven: Oven,
    post: Post,
    working_format: TextureFormat,
}

impl Workshop {
    pub fn new(device: &wgpu::Device, working_format: TextureFormat) -> Self {
        Self {
            compute: ComputeBuffers::default(),
            oven: Oven::default(),
            post: Post::new(device),
            working_format,
        }
    }

    pub fn rest(&mut self, context: &Context) {
        self.compute.rest(context);
        self.oven.iter_mut().for_each(|texture| texture.rest(context));
    }
}

pub struct Stages<'a, 'b, 'c> {
    pub binder: &'a mut Binder<'b>,
    pub recorder: &'a mut Recorder<'c>,
    pub plan: &'a Plan,
    pub request: &'a Request<'a>,
    pub workshop: &'a mut Workshop,
    pub canvas: &'a mut Canvas,
    /// `None` on the streamed route.
    pub pyramid: Option<Pyramid>,
    /// The eye, if frames are blended over time.
    pub temporal: Option<DVec3>,
}

/// Where a rasteriser leaves what covers each pixel.
enum Visibility {
    Compute(Rasteriser),
    Hardware { seen: TextureView, depth: TextureView },
}

impl Stages<'_, '_, '_> {
    /// Records the frame. If it is for the host's pass, returns the draws that are left to do there.
    pub fn record(mut self) -> Option<(Draws, Output)> {
        bake(self.binder, self.recorder, &mut self.workshop.oven, &self.plan.bakes);
        let Some(outputs) = self.request.outputs else {
            let (draws, output) = (self.prepare_forward(), self.output(self.request.target.colour));
            draws.compile(&output);
            return Some((draws, output));
        };
        let picture = if self.plan.route.shades_once() {
            self.draw_then_shade(outputs)
        } else {
            self.draw_forward(outputs)
        };
        self.finish(picture, outputs.colour);
        None
    }

    fn draw_then_shade(&mut self, outputs: Outputs<'_>) -> TextureView {
        let (plan, visibility) = (self.plan, self.visibility());
        self.draw_camera(&visibility);
        let target = outputs.colour.texture();
        let is_storable =
            target.usage().contains(TextureUsages::STORAGE_BINDING) && shade::can_store(target.format());
        let picture = self.picture(outputs.colour, is_storable, plan.additive_round().is_some());
        let drawn = match &visibility {
            Visibility::Compute(rasteriser) => [&rasteriser.visibility, &rasteriser.shadows].map(Bound::all),
            Visibility::Hardware { seen, depth } => [seen, depth].map(Bound::texture),
        };
        let shader = Shader::new(self.binder, plan, drawn, &picture, outputs.identities);
        if plan.shadow_size.is_some() {
            shader.classify(self.binder, self.recorder.compute("shadow receivers"));
            self.draw_shadows(Some(&visibility));
        }
        let pass = self.recorder.compute("shade");
        if plan.shadow_size.is_none() {
            shader.classify(self.binder, pass);
        }
        shader.shade(self.binder, pass);
        self.draw_additive(&visibility, &picture);
        picture
    }

    fn draw_forward(&mut self, outputs: Outputs<'_>) -> TextureView {
        let (draws, depth) = (self.prepare_forward(), self.depth());
        let picture = self.picture(outputs.colour, true, draws.has(Layer::Additive));
        let output =
            Output { ids: outputs.identities.is_some(), ..self.output(Some(picture.texture().format())) };
        let colours: Vec<_> = [&picture].into_iter().chain(outputs.identities).collect();
        let mut pass = self.recorder.render("draw", &colours, Some(&depth), Start::Cleared);
        draws.draw(&mut pass, Layer::Opaque, &output);
        draws.draw_sky(&mut pass, &output);
        draws.draw(&mut pass, Layer::Additive, &output);
        self.binder.calls.draws += 1;
        drop(pass);
        picture
    }

    /// Everything that comes before the pass that is shaded forward.
    fn prepare_forward(&mut self) -> Draws {
        // The shadows go first, since the camera's sieved triangles must last until they are drawn.
        self.draw_shadows(None);
        if self.plan.route == Route::Streamed {
            return Draws::of_streams(self.binder, self.recorder.encoder(), self.plan, 0);
        }
        let (round, occluder) = (self.plan.camera_rounds().first(), self.request.target.occluder.as_ref());
        let hosts_depth = occluder.filter(|_| self.plan.occlusion == Occlusion::Host).map(depth_aspect);
        round.inspect(|round| self.cull("cull", round, hosts_depth, true));
        Draws::of_round(self.binder, self.plan, round)
    }

    /// Builds a pyramid from `depth` if it is given, fills the list, and sieves it if the hardware is to draw it.
    fn cull(&mut self, name: &'static str, round: &Round, depth: Option<Bound>, is_sieved: bool) {
        let Some(pyramid) = &self.pyramid else { return };
        let pass = self.recorder.compute(name);
        depth.into_iter().for_each(|depth| pyramid.build(self.binder, pass, depth));
        cull(self.binder, pass, round, &pyramid.buffer);
        if is_sieved {
            hardware::sieve(self.binder, pass, round);
        }
    }

    fn draw_camera(&mut self, visibility: &Visibility) {
        let rounds = self.plan.camera_rounds();
        for (index, round) in [rounds.first(), rounds.get(1)].into_iter().enumerate() {
            let (name, is_late) = (["cull", "occlusion"][index], index == 1);
            match visibility {
                Visibility::Compute(rasteriser) => {
                    let Some(round) = round else { return };
                    self.cull(name, round, is_late.then(|| Bound::all(&rasteriser.visibility)), false);
                    let names = [["raster", "raster, large"], ["raster late", "raster late, large"]][index];
                    rasteriser.draw(self.binder, self.recorder, round, names);
                }
                // The first pass clears, even if it has nothing to draw.
                Visibility::Hardware { seen, depth } if !is_late || round.is_some() => {
                    round.inspect(|round| {
                        self.cull(name, round, is_late.then(|| Bound::texture(depth)), true)
                    });
                    let (name, start) = [("draw", Start::Cleared), ("draw late", Start::Loaded)][index];
                    let mut pass = self.recorder.render(name, &[seen], Some(depth), start);
                    round.inspect(|round| hardware::draw(self.binder, &mut pass, round, 0));
                }
                Visibility::Hardware { .. } => {}
            }
        }
    }

    fn draw_shadows(&mut self, visibility: Option<&Visibility>) {
        let (round, maps) = (self.plan.shadow_round(), self.binder.data.shadow_maps.as_ref());
        round.inspect(|round| self.cull("shadow casters", round, None, maps.is_some()));
        if let (Some(Visibility::Compute(rasteriser)), Some(round)) = (visibility, round) {
            rasteriser.draw(self.binder, self.recorder, round, ["shadows", "shadows, large"]);
        }
        for (cascade, maps) in (0..CASCADES).zip(maps.into_iter().cycle()) {
            let (dimension, array_layer_count) = (Some(wgpu::TextureViewDimension::D2), Some(1));
            let layer = wgpu::TextureViewDescriptor {
                dimension,
                base_array_layer: cascade,
                array_layer_count,
                ..Default::default()
            };
            let streamed =
                Draws::of_streams(self.binder, self.recorder.encoder(), self.plan, 1 + cascade as usize);
            let mut pass = self.recorder.render(
                "shadows",
                &[],
                Some(&maps.texture().create_view(&layer)),
                Start::Cleared,
            );
            streamed.draw(&mut pass, Layer::Opaque, &Output::DEPTH);
            round.inspect(|round| hardware::draw(self.binder, &mut pass, round, 1 + cascade));
        }
    }

    /// Also leaves the depth in the canvas, if frames are blended over time.
    fn draw_additive(&mut self, visibility: &Visibility, picture: &TextureView) {
        let round = self.plan.additive_round();
        if let (Visibility::Compute(rasteriser), true) =
            (visibility, round.is_some() || self.temporal.is_some())
        {
            let depth = self.depth();
            self.workshop.post.export_depth(self.binder, self.recorder, &rasteriser.visibility, &depth);
        }
        let Some(round) = round else { return };
        self.cull("cull", round, None, true);
        let (draws, depth) = (Draws::of_round(self.binder, self.plan, Some(round)), self.depth());
        let output = self.output(Some(picture.texture().format()));
        draws.draw(
            &mut self.recorder.render("additive", &[picture], Some(&depth), Start::Loaded),
            Layer::Additive,
            &output,
        );
    }

    fn finish(&mut self, mut picture: TextureView, target: &TextureView) {
        if let Some(eye) = self.temporal {
            let (depth, now) = (
                self.depth(),
                Viewpoint { clip: self.plan.lens.jitter().inverse() * self.plan.reversed_clip, eye },
            );
            picture = self.workshop.post.blend(
                self.binder,
                self.recorder,
                &mut self.canvas.history,
                [&picture, &depth],
                now,
            );
        }
        if picture != *target {
            self.workshop.post.copy(self.binder, self.recorder, &picture, target);
        }
    }

    fn visibility(&mut self) -> Visibility {
        if self.plan.route == Route::Compute {
            return Visibility::Compute(self.workshop.compute.begin(
                self.binder.context,
                self.recorder.encoder(),
                self.plan,
            ));
        }
        let shape = Shape::new(self.plan.lens.size, hardware::SEEN_FORMAT, TextureUsages::RENDER_ATTACHMENT);
        Visibility::Hardware {
            seen: self.canvas.seen.fit(self.binder.context, "throng seen", shape),
            depth: self.depth(),
        }
    }

    fn depth(&mut self) -> TextureView {
        let shape =
            Shape::new(self.plan.lens.size, TextureFormat::Depth32Float, TextureUsages::RENDER_ATTACHMENT);
        self.canvas.depth.fit(self.binder.context, "throng depth", shape)
    }

    /// The target, if it can be drawn into, or else a picture to copy to it afterwards.
    fn picture(&mut self, target: &TextureView, can_write: bool, adds_light: bool) -> TextureView {
        // Light must be added before it is encoded.
        if can_write && self.temporal.is_none() && !(adds_light && needs_encoding(target.texture().format()))
        {
            return target.clone();
        }
        let (format, mut usage) = (self.workshop.working_format, TextureUsages::RENDER_ATTACHMENT);
        let has_storage = self.binder.context.limits.max_storage_textures_per_shader_stage > 0;
        usage.set(TextureUsages::STORAGE_BINDING, has_storage && shade::can_store(format));
        self.canvas.working.fit(
            self.binder.context,
            "throng picture",
            Shape::new(self.plan.lens.size, format, usage),
        )
    }

    fn output(&self, colour: Option<TextureFormat>) -> Output {
        let target = self.request.target;
        Output {
            colour,
            depth: target.depth,
            reversed: target.reversed,
            samples: target.samples,
            ..Output::DEPTH
        }
    }
}

fn depth_aspect(view: &TextureView) -> Bound {
    let aspect = wgpu::TextureViewDescriptor { aspect: wgpu::TextureAspect::DepthOnly, ..Default::default() };
    Bound::Texture(if view.texture().format().has_stencil_aspect() {
        view.texture().create_view(&aspect)
    } else {
        view.clone()
    })
}
