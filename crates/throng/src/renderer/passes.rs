//! The order of a frame's passes.

use glam::{DVec3, Mat4};
use wgpu::{TextureFormat, TextureUsages, TextureView};

use super::Request;
use super::setup::Canvas;
use crate::culling::dispatch::Culling;
use crate::culling::pyramid::Pyramid;
use crate::culling::tables::Occlusion;
use crate::forward::lists::Lists;
use crate::forward::{Bindings, Call, KEPT_FORMAT, Layer, Output};
use crate::gpu::binding::Bound;
use crate::gpu::measure::Start;
use crate::gpu::memory::Shape;
use crate::native::passes::Rasteriser;
use crate::native::work::Dispatches;
use crate::post::{Post, Recorder};
use crate::shading::flags::Flags;
use crate::shading::layouts::Group;
use crate::shading::uniforms::Offsets;

pub struct Passes<'a> {
    pub on: Recorder<'a>,
    pub post: &'a mut Post,
    pub canvas: &'a mut Canvas,
    pub bindings: &'a Bindings,
    pub lists: &'a Lists,
    pub uniforms: &'a wgpu::Buffer,
    pub culling: Option<(&'a Culling, &'a Pyramid)>,
    pub occlusion: Occlusion,
    pub request: &'a Request<'a>,
    pub sky: (Offsets, Flags),
    pub working_format: TextureFormat,
    /// The unjittered view and its eye, if frames are blended over time.
    pub temporal: Option<(Mat4, DVec3)>,
}

impl Passes<'_> {
    pub fn output(&self, colour: Option<TextureFormat>) -> Output {
        let target = self.request.target;
        Output {
            colour,
            kept: false,
            ids: self.request.outputs.len() > 1,
            depth: target.depth,
            reversed: target.reversed,
            samples: target.samples,
            accepts_ties: false,
        }
    }

    /// What comes before the camera's view is drawn: new impostors, early culling, and hardware shadows.
    pub fn prepare(&mut self, bakes: &[(TextureView, Vec<Call>)], shadow_maps: Option<&TextureView>) {
        let Recorder { context, encoder, timer } = &mut self.on;
        let mut bake_depth = None;
        for (atlas, calls) in bakes {
            let shape = Shape::new(
                [atlas.texture().width(); 2],
                TextureFormat::Depth32Float,
                TextureUsages::RENDER_ATTACHMENT,
            );
            let depth = context.memory.fit(&mut bake_depth, "throng impostor depth", shape);
            let output = Output { colour: Some(atlas.texture().format()), ..Output::DEPTH };
            self.bindings.draw(
                &mut timer.render(encoder, "bake impostors", &[atlas], Some(&depth), Start::Cleared),
                calls,
                Layer::Opaque,
                &output,
            );
        }
        if let Some((culling, pyramid)) = self.culling {
            let mut pass = timer.compute(encoder, "cull");
            if let Some(depth) =
                self.request.target.occluder.as_ref().filter(|_| self.occlusion == Occlusion::Host)
            {
                let aspect = wgpu::TextureViewDescriptor {
                    aspect: wgpu::TextureAspect::DepthOnly,
                    ..Default::default()
                };
                let depth = if depth.texture().format().has_stencil_aspect() {
                    &depth.texture().create_view(&aspect)
                } else {
                    depth
                };
                pyramid.build(context, &mut pass, self.uniforms, Bound::texture(depth));
            }
            culling.run(context, &mut pass, 0);
        }
        let Some(maps) = shadow_maps else { return };
        for (base_array_layer, calls) in (0..).zip(&self.lists.views[1..]) {
            let dimension = Some(wgpu::TextureViewDimension::D2);
            let layer = maps.texture().create_view(&wgpu::TextureViewDescriptor {
                dimension,
                base_array_layer,
                array_layer_count: Some(1),
                ..Default::default()
            });
            self.bindings.draw(
                &mut timer.render(encoder, "shadows", &[], Some(&layer), Start::Cleared),
                calls,
                Layer::Opaque,
                &Output::DEPTH,
            );
        }
    }

    /// Builds this frame's pyramid, and gives a second look to what the early phase put off.
    fn cull_late(&mut self, depth: Bound) {
        if let Some((culling, pyramid)) = self.culling {
            let mut pass = self.on.timer.compute(self.on.encoder, "occlusion");
            pyramid.build(self.on.context, &mut pass, self.uniforms, depth);
            culling.run(self.on.context, &mut pass, 1);
        }
    }

    fn depth(&mut self) -> TextureView {
        let shape = Shape::new(
            self.request.target.size,
            TextureFormat::Depth32Float,
            TextureUsages::RENDER_ATTACHMENT,
        );
        self.on.context.memory.fit(&mut self.canvas.depth, "throng depth", shape)
    }

    /// The target, if it can be drawn into `directly`, or else a picture to copy to it afterwards.
    fn picture(&mut self, directly: bool) -> TextureView {
        if directly && self.temporal.is_none() {
            return self.request.outputs[0].clone();
        }
        let storage = if self.on.context.limits.max_storage_textures_per_shader_stage > 0
            && !self.working_format.is_srgb()
        {
            TextureUsages::STORAGE_BINDING
        } else {
            TextureUsages::empty()
        };
        let shape = Shape::new(
            self.request.target.size,
            self.working_format,
            TextureUsages::RENDER_ATTACHMENT | storage,
        );
        self.on.context.memory.fit(&mut self.canvas.working, "throng picture", shape)
    }

    fn finish(&mut self, mut picture: TextureView) {
        if let Some(view) = self.temporal {
            let depth = self.depth();
            picture = self.post.blend(&mut self.on, &mut self.canvas.history, [&picture, &depth], view);
        }
        if picture != *self.request.outputs[0] {
            self.post.copy(&mut self.on, [&picture, self.request.outputs[0]], 1.0, true);
        }
    }

    fn has(&self, layer: Layer) -> bool {
        self.lists.views[0].iter().any(|call| call.layer() == layer)
    }

    /// Light must be added before it is encoded, which such a target would not allow.
    fn adds_to_encoded(&self) -> bool {
        self.has(Layer::Additive) && self.request.target.colour.is_some_and(crate::target::needs_encoding)
    }

    pub fn forward(&mut self) {
        let (picture, depth) = (self.picture(!self.adds_to_encoded()), self.depth());
        let (bindings, lists, ids) = (self.bindings, self.lists, &self.request.outputs[1..]);
        let kept = self.has(Layer::Resolve).then(|| {
            let shape = Shape::new(self.request.target.size, KEPT_FORMAT, TextureUsages::RENDER_ATTACHMENT);
            self.on.context.memory.fit(&mut self.canvas.kept, "throng kept", shape)
        });
        let colours: Vec<_> = [&picture].into_iter().chain(&kept).chain(ids.iter().copied()).collect();
        let finishing = self.output(Some(picture.texture().format()));
        let drawing = Output { kept: kept.is_some(), ..finishing };
        let mut pass = self.on.timer.render(self.on.encoder, "draw", &colours, Some(&depth), Start::Cleared);
        bindings.draw(&mut pass, &lists.views[0], Layer::Opaque, &drawing);
        if self.occlusion == Occlusion::TwoPhase {
            drop(pass);
            self.cull_late(Bound::texture(&depth));
            pass = self.on.timer.render(self.on.encoder, "draw late", &colours, Some(&depth), Start::Loaded);
            bindings.draw(&mut pass, &lists.late, Layer::Opaque, &drawing);
        }
        if let Some(kept) = &kept {
            drop(pass);
            let (colours, read) = ([&[&picture], ids].concat(), [kept, &depth].map(Bound::texture));
            pass =
                self.on.timer.render(self.on.encoder, "shade", &colours, Some(&depth), Start::DepthReadOnly);
            pass.set_bind_group(3, &self.on.context.bind(Group::Kept, read.to_vec()), &[]);
            bindings.draw(&mut pass, &lists.views[0], Layer::Resolve, &finishing);
        }
        bindings.draw_sky(&mut pass, self.sky, &finishing);
        bindings.draw(&mut pass, &lists.views[0], Layer::Additive, &finishing);
        drop(pass);
        self.finish(picture);
    }

    pub fn compute(
        &mut self,
        rasteriser: &Rasteriser<'_>,
        dispatches: &Dispatches,
        shadow_size: u32,
        plain: &wgpu::BindGroup,
    ) {
        let (size, target) = (self.request.target.size, self.request.outputs[0].texture());
        let rasterise = |on: &mut Recorder<'_>, list, size, names| {
            rasteriser.rasterise(on.context, on.encoder, on.timer, list, size, names)
        };
        rasterise(&mut self.on, &dispatches.early, size, ["raster", "raster, large"]);
        if self.occlusion == Occlusion::TwoPhase {
            self.cull_late(Bound::all(&rasteriser.visibility));
            rasterise(&mut self.on, &dispatches.late, size, ["raster late", "raster late, large"]);
        }
        if dispatches.marks_receivers {
            let mut pass = self.on.timer.compute(self.on.encoder, "shadow receivers");
            rasteriser.mark_receivers(self.on.context, &mut pass, &dispatches.early, size);
        }
        rasterise(&mut self.on, &dispatches.shadows, [shadow_size; 2], ["shadows", "shadows, large"]);
        let storable = target.usage().contains(TextureUsages::STORAGE_BINDING)
            && matches!(target.format(), TextureFormat::Rgba8Unorm | TextureFormat::Rgba16Float);
        let picture = self.picture(storable && !self.adds_to_encoded());
        let colours = [&[&picture], &self.request.outputs[1..]].concat();
        let mut pass = self.on.timer.compute(self.on.encoder, "shade");
        rasteriser.shade(
            self.on.context,
            &mut pass,
            &dispatches.early,
            &colours,
            (self.sky.0, self.sky.1, plain),
        );
        drop(pass);
        if self.has(Layer::Additive) || self.temporal.is_some() {
            let (depth, output) = (self.depth(), self.output(Some(picture.texture().format())));
            self.post.export_depth(&mut self.on, &rasteriser.visibility, &depth);
            let mut pass =
                self.on.timer.render(self.on.encoder, "additive", &colours, Some(&depth), Start::Loaded);
            self.bindings.draw(&mut pass, &self.lists.views[0], Layer::Additive, &output);
        }
        self.finish(picture);
    }
}
