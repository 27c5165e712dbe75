//! A camera's passes.

use bevy::core_pipeline::prepass::ViewPrepassTextures;
use bevy::ecs::system::SystemParam;
use bevy::pbr::MeshViewBindGroup;
use bevy::prelude::*;
use bevy::render::diagnostic::RecordDiagnostics;
use bevy::render::render_resource::{
    BindGroup, BindGroupEntries, BindGroupEntry, BindGroupLayoutDescriptor, CachedRenderPipelineId,
    PipelineCache, RenderPassColorAttachment, RenderPassDescriptor, RenderPipeline, StoreOp,
};
use bevy::render::renderer::{RenderContext, RenderDevice, ViewQuery};
use bevy::render::view::{
    ExtractedView, ViewDepthStencilTexture, ViewTarget, ViewUniformOffset, ViewUniforms,
};
use throng::{TransparentSurfaces, wgpu};

use super::cameras::Plan;
use super::host::{Extracted, Host};
use super::pipelines::{Pipelines, SURFACE_GROUP};

#[derive(SystemParam)]
pub struct Kit<'w> {
    pipelines: Res<'w, Pipelines>,
    cache: Res<'w, PipelineCache>,
    device: Res<'w, RenderDevice>,
}

impl Kit<'_> {
    fn bind(&self, layout: &BindGroupLayoutDescriptor, entries: &[BindGroupEntry]) -> BindGroup {
        self.device.create_bind_group("throng", &self.cache.get_bind_group_layout(layout), entries)
    }

    /// `None` unless it is needed, and has been compiled.
    fn ready(&self, id: Option<CachedRenderPipelineId>) -> Option<&RenderPipeline> {
        self.cache.get_render_pipeline(id?)
    }
}

fn record(
    context: &mut RenderContext,
    name: &'static str,
    (plan, depth): (&Plan, &ViewDepthStencilTexture),
    colours: &[Option<RenderPassColorAttachment>],
    draw: impl FnOnce(&mut wgpu::RenderPass),
) {
    let diagnostics = context.diagnostic_recorder();
    let diagnostics = diagnostics.as_deref();
    let mut pass = context.command_encoder().begin_render_pass(&RenderPassDescriptor {
        label: Some(name),
        color_attachments: colours,
        depth_stencil_attachment: Some(depth.get_attachment(StoreOp::Store)),
        ..default()
    });
    let span = diagnostics.pass_span(&mut pass, name);
    if let Some(viewport) = &plan.viewport {
        let (start, size) = (viewport.physical_position.as_vec2(), viewport.physical_size.as_vec2());
        pass.set_viewport(start.x, start.y, size.x, size.y, viewport.depth.start, viewport.depth.end);
    }
    draw(&mut pass);
    span.end(&mut pass);
}

/// A triangle over the view for each set of a pixel's samples.
fn cover(pass: &mut wgpu::RenderPass, plan: &Plan, layer: u32) {
    let first = 12 * layer;
    pass.draw(first..first + if plan.is_supersampled { 12 } else { 3 }, 0..1);
}

fn bind_lights(pass: &mut wgpu::RenderPass, view: &MeshViewBindGroup, surfaces: &BindGroup) {
    pass.set_bind_group(0, &*view.main, &view.main_offsets);
    pass.set_bind_group(1, &*view.binding_array, &[]);
    pass.set_bind_group(SURFACE_GROUP as u32, &**surfaces, &[]);
}

type PrepassView = (
    &'static Plan,
    &'static ExtractedView,
    &'static ViewDepthStencilTexture,
    &'static ViewUniformOffset,
    Option<&'static ViewPrepassTextures>,
);

/// Has Throng draw the view, and adds it to whichever prepasses the camera has.
pub fn prepass(
    view: ViewQuery<PrepassView>,
    (mut host, extracted): (ResMut<Host>, Res<Extracted>),
    (kit, uniforms): (Kit, Res<ViewUniforms>),
    mut context: RenderContext,
) {
    let (plan, view, depth, offset, textures) = view.into_inner();
    let mut target = plan.target.clone();
    let is_alike = |it: &&ViewPrepassTextures| {
        [it.size.width, it.size.height] == plan.size && depth.texture().sample_count() == 1
    };
    if let Some(occluder) = textures.filter(is_alike).and_then(ViewPrepassTextures::depth_only_view) {
        target = target.occluder(occluder);
    }
    host.frame = None;
    if plan.scene.placed().is_empty() {
        return;
    }
    let frame = host.prepare(
        context.command_encoder(),
        (&plan.scene, &extracted.settings),
        (view.retained_view_entity, true),
        target,
    );
    let frame = host.frame.insert(frame);
    let (Some(surfaces), Some(textures), Some(pipeline), Some(uniforms), true) = (
        frame.surfaces(),
        textures,
        kit.ready(plan.pipelines.prepass),
        uniforms.uniforms.binding(),
        plan.pipelines.has_solids(&kit.cache) && !frame.is_empty(),
    ) else {
        return;
    };
    let view_group = kit.bind(&kit.pipelines.view_layout, &BindGroupEntries::single(uniforms));
    let empty = kit.bind(&kit.pipelines.empty_layout, &[]);
    let surfaces = kit.bind(&kit.pipelines.solid_layout, &surfaces.entries(0));
    let colours =
        [&textures.normal, &textures.motion_vectors, &textures.deferred, &textures.deferred_lighting_pass_id]
            .map(|texture| texture.as_ref().map(|texture| texture.get_attachment()));
    record(&mut context, "throng_prepass", (plan, depth), &colours, |pass| {
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &*view_group, &[offset.offset]);
        pass.set_bind_group(1, &*empty, &[]);
        pass.set_bind_group(SURFACE_GROUP as u32, &*surfaces, &[]);
        cover(pass, plan, 0);
    });
    if let Some(copy) = &textures.depth {
        let [from, to] = [depth.texture(), &copy.texture.texture].map(|texture| texture.as_image_copy());
        context.command_encoder().copy_texture_to_texture(from, to, textures.size);
    }
}

type LitView =
    (&'static Plan, &'static ViewTarget, &'static ViewDepthStencilTexture, &'static MeshViewBindGroup);

/// Lights the solid things, for a forward camera.
pub fn light(view: ViewQuery<LitView>, host: Res<Host>, kit: Kit, mut context: RenderContext) {
    let (plan, target, depth, lights) = view.into_inner();
    let surfaces = host
        .frame
        .as_ref()
        .filter(|frame| !frame.is_empty() && plan.pipelines.has_solids(&kit.cache))
        .and_then(|it| it.surfaces());
    let (Some(surfaces), Some(pipeline)) = (surfaces, kit.ready(plan.pipelines.light)) else { return };
    let surfaces = kit.bind(&kit.pipelines.solid_layout, &surfaces.entries(0));
    record(&mut context, "throng_light", (plan, depth), &[Some(target.get_color_attachment())], |pass| {
        pass.set_pipeline(pipeline);
        bind_lights(pass, lights, &surfaces);
        cover(pass, plan, 0);
    });
}

/// Draws the transparent things, and then the additive ones. That ends the camera's frame.
///
/// Bevy draws an atmosphere at some time before its own transparent things, so with one these must come late.
pub fn blend<const IS_LATE: bool>(
    view: ViewQuery<LitView>,
    mut host: ResMut<Host>,
    kit: Kit,
    mut context: RenderContext,
) {
    let (plan, target, depth, lights) = view.into_inner();
    let Some(frame) = host.frame.take_if(|_| plan.has_atmosphere == IS_LATE) else { return };
    let wanted = [plan.pipelines.tint, plan.pipelines.blend].into_iter().flatten();
    let pipelines: Option<Vec<_>> = wanted.map(|id| kit.ready(Some(id))).collect();
    let layers = frame.transparent_surfaces().zip(pipelines);
    if layers.is_none() && !frame.has_additive() {
        return;
    }
    let layers = layers.map(|(surfaces, pipelines)| {
        (kit.bind(&kit.pipelines.transparent_layout, &surfaces.entries(0)), pipelines)
    });
    record(&mut context, "throng_blend", (plan, depth), &[Some(target.get_color_attachment())], |pass| {
        if let Some((surfaces, pipelines)) = &layers {
            bind_lights(pass, lights, surfaces);
            for layer in (0..TransparentSurfaces::LAYERS).rev() {
                for pipeline in pipelines {
                    pass.set_pipeline(pipeline);
                    cover(pass, plan, layer);
                }
            }
        }
        frame.draw_additive(pass);
    });
}
