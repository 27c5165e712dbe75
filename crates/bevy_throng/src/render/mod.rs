//! Throng's part in Bevy's frame.
//!
//! Throng finds the surface at each pixel, and Bevy's own shader functions light it. For a deferred camera the surface goes
//! into Bevy's G-buffer instead. Shadow maps get Throng's casters after Bevy's.

mod cameras;
mod host;
mod passes;
mod pipelines;
mod shadows;
mod warming;

use bevy::core_pipeline::core_3d::{main_opaque_pass_3d, main_transparent_pass_3d};
use bevy::core_pipeline::deferred::node::late_deferred_prepass;
use bevy::core_pipeline::{Core3d, Core3dSystems};
use bevy::pbr::{
    LATE_SHADOW_PASS, MeshPipelineSystems, PbrPlugin, main_transmissive_pass_3d, per_view_shadow_pass,
    shared_shadow_pass,
};
use bevy::prelude::*;
use bevy::render::{Render, RenderApp, RenderPlugin, RenderStartup, RenderSystems};

use crate::diagnostics::Letterbox;
use crate::log::Log;
use crate::scene::WaitingRoom;

/// Called once every plugin has been built.
pub fn join(app: &mut App) {
    // A server has no renderer, and can still pick.
    if app.get_sub_app(RenderApp).is_none() {
        return;
    }
    if !app.is_plugin_added::<PbrPlugin>() {
        return warn!("Throng draws nothing: it needs `PbrPlugin`, whose lights it uses");
    }
    let room = WaitingRoom::default();
    if !app.get_added_plugins::<RenderPlugin>().iter().any(|it| it.synchronous_pipeline_compilation) {
        app.insert_resource(room.clone());
    }
    let shaders = pipelines::Shaders::new(&mut app.world_mut().resource_mut());
    let shared = (app.world().resource::<Log>().clone(), app.world().resource::<Letterbox>().clone());
    let frame = (
        // Commands are submitted in this order, and Throng's uploads must be.
        passes::prepass.in_set(Core3dSystems::Prepass).after(late_deferred_prepass),
        (shadows::draw_lamps, shadows::draw_cascades)
            .chain()
            .after(per_view_shadow_pass::<LATE_SHADOW_PASS>)
            .after(shared_shadow_pass::<LATE_SHADOW_PASS>)
            .before(Core3dSystems::MainPass),
        // Bevy's own things are then not shaded where Throng's hide them.
        passes::light.in_set(Core3dSystems::MainPass).before(main_opaque_pass_3d),
        passes::blend::<false>
            .in_set(Core3dSystems::MainPass)
            .after(main_transmissive_pass_3d)
            .before(main_transparent_pass_3d),
        passes::blend::<true>.in_set(Core3dSystems::MainPass).after(main_transparent_pass_3d),
    );
    app.sub_app_mut(RenderApp)
        .insert_resource(shaders)
        .insert_resource(room)
        .insert_resource(shared.0)
        .insert_resource(shared.1)
        .init_resource::<host::Extracted>()
        .add_systems(RenderStartup, (host::start, pipelines::start.after(MeshPipelineSystems)))
        .add_systems(ExtractSchedule, host::extract)
        .add_systems(Render, (cameras::plan, warming::warm).chain().in_set(RenderSystems::Prepare))
        .add_systems(Render, host::end_frame.in_set(RenderSystems::Cleanup))
        .add_systems(Core3d, frame.chain());
}
