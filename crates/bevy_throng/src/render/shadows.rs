//! Adds Throng's casters to Bevy's shadow maps.

use bevy::camera::NormalizedRenderTarget;
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::pbr::{ExtractedDirectionalLight, ExtractedPointLight, LightEntity, ShadowView, ViewLightEntities};
use bevy::prelude::*;
use bevy::render::camera::ExtractedCamera;
use bevy::render::diagnostic::RecordDiagnostics;
use bevy::render::render_resource::{RenderPassDescriptor, StoreOp};
use bevy::render::renderer::{RenderContext, ViewQuery};
use bevy::render::view::ExtractedView;
use throng::Target;

use super::cameras::Plan;
use super::host::{Extracted, Host};
use crate::convert;

type Map = (&'static ShadowView, &'static ExtractedView, &'static LightEntity, Option<&'static RenderLayers>);

#[derive(SystemParam)]
pub struct Caster<'w, 's> {
    host: ResMut<'w, Host>,
    extracted: Res<'w, Extracted>,
    context: RenderContext<'w, 's>,
}

impl Caster<'_, '_> {
    /// Levels, ranges and scatters follow `viewer`. `narrow` says what part of the map is read.
    fn draw(
        &mut self,
        (map, view, layers): (&ShadowView, &ExtractedView, Option<&RenderLayers>),
        (viewer, shown): (&Plan, &ExtractedView),
        narrow: impl FnOnce(Target) -> Target,
    ) {
        let mask = self.extracted.layers.mask(layers);
        let casts =
            |style: &throng::Style| style.visible && style.casts_shadows && style.render_layers & mask != 0;
        if !viewer.scene.placed().iter().any(|placed| casts(&placed.style)) {
            return;
        }
        let mut scene = viewer.scene.clone();
        scene.camera = convert::camera(&view.world_from_view, view.clip_from_view);
        let target = Target::shadow_map(
            view.viewport.zw().to_array(),
            viewer.scene.camera,
            shown.viewport.zw().to_array(),
        )
        .render_layers(mask);
        let diagnostics = self.context.diagnostic_recorder();
        let (diagnostics, encoder) = (diagnostics.as_deref(), self.context.command_encoder());
        let frame = self.host.prepare(
            encoder,
            (&scene, &self.extracted.settings),
            (view.retained_view_entity, false),
            narrow(target),
        );
        if !frame.is_empty() {
            let depth_stencil_attachment = Some(map.depth_attachment.get_attachment(StoreOp::Store));
            let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
                label: Some("throng_shadow"),
                depth_stencil_attachment,
                ..default()
            });
            let span = diagnostics.pass_span(&mut pass, format!("throng_{}", map.pass_name));
            frame.draw_depth(&mut pass);
            span.end(&mut pass);
        }
    }
}

/// For one face of a point light, or a spot light. All cameras share those maps.
pub fn draw_lamps(
    map: ViewQuery<Map>,
    cameras: Query<(&Plan, &ExtractedView, &ExtractedCamera)>,
    lamps: Query<&ExtractedPointLight>,
    mut caster: Caster,
) {
    let (map, view, light, layers) = map.into_inner();
    let (LightEntity::Point { light_entity, .. } | LightEntity::Spot { light_entity }) = *light else {
        return;
    };
    let Ok(lamp) = lamps.get(light_entity) else { return };
    let rank = |(_, view, camera): &(&Plan, &ExtractedView, &ExtractedCamera)| {
        let is_chosen = caster.extracted.shadow_viewer == Some(view.retained_view_entity.main_entity.id());
        let is_shown = matches!(camera.target, Some(NormalizedRenderTarget::Window(_)));
        (is_chosen, is_shown, view.viewport.z * view.viewport.w, -camera.order)
    };
    if let Some((plan, shown, _)) = cameras.iter().max_by_key(rank) {
        caster.draw((map, view, layers), (plan, shown), |target| target.reach(lamp.range));
    }
}

/// For the directional lights of one camera.
pub fn draw_cascades(
    camera: ViewQuery<(&Plan, &ExtractedView, &ViewLightEntities)>,
    maps: Query<Map>,
    suns: Query<&ExtractedDirectionalLight>,
    mut caster: Caster,
) {
    let (plan, shown, lights) = camera.into_inner();
    for (map, view, light, layers) in lights.lights.iter().filter_map(|&entity| maps.get(entity).ok()) {
        let &LightEntity::Directional { light_entity, cascade_index } = light else { continue };
        let Ok(config) = suns.get(light_entity).map(|sun| &sun.cascade_shadow_config) else { continue };
        let before = cascade_index.checked_sub(1).and_then(|index| config.bounds.get(index));
        let near = before.map_or(0.0, |bound| bound * (1.0 - config.overlap_proportion));
        let scale = shown.world_from_view.scale().z.abs();
        let Some(far) = config.bounds.get(cascade_index) else { continue };
        caster.draw((map, view, layers), (plan, shown), |target| target.cascade(near * scale, far * scale));
    }
}
