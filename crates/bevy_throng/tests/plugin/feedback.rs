//! Diagnostics, notes, and set-ups that cannot be served.

use bevy::core_pipeline::Core2d;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::camera::CameraRenderGraph;
use bevy::render::settings::WgpuSettings;
use bevy_throng::ThrongDiagnostics;
use bevy_throng::prelude::*;

use crate::stage::{Stage, keep_log, logged, plugins};

#[test]
fn counters_are_diagnostics_and_a_note_is_logged_once() {
    let mut stage = Stage::new();
    let cube = stage.add(Model::cube());
    // Three in view, five behind the camera and one that has no size.
    let mut row =
        Batch::from_fn(8, |id| Instance::at([2.0 * id as f32 - 2.0, 0.0, if id < 3 { 0.0 } else { 90.0 }]));
    row.push(Instance::default().scale(0.0));
    let batch = stage.spawn((Throng3d(cube), ThrongBatch(row)));
    stage.sun();
    stage.run(8);
    assert_eq!(stage.diagnostic(ThrongDiagnostics::INSTANCES_DRAWN), 3.0);
    assert_eq!(stage.diagnostic(ThrongDiagnostics::TRIANGLES_DRAWN), 36.0);
    assert!(
        stage.diagnostic(ThrongDiagnostics::CALLS) > 0.0 && stage.diagnostic(ThrongDiagnostics::CPU_MS) > 0.0
    );
    assert_eq!(logged(&[&format!("entity {batch}"), "scale"]), 1);
}

#[test]
fn a_scatter_or_a_socket_on_the_wrong_entity_is_said_once_and_the_rest_is_drawn() {
    let mut stage = Stage::new();
    let cube = Throng3d(stage.add(Model::cube()));
    let (single, nothing) = (stage.spawn(cube.clone()), stage.spawn(()));
    let expected = stage.picture();
    stage.spawn((cube.clone(), ThrongScatter::on(nothing, |rule| rule)));
    stage.spawn((cube, ThrongSocket { holder: single, joint: "hand".into() }));
    stage.picture().assert_like(&expected, 0, "strays");
    assert_eq!([logged(&["its ground must be"]), logged(&["holder must have"])], [1, 1]);
}

#[test]
fn a_camera_with_another_render_graph_gets_one_warning() {
    let mut stage = Stage::new();
    let cube = stage.add(Model::cube());
    stage.spawn(Throng3d(cube));
    let expected = stage.picture();
    let image = bevy::camera::RenderTarget::from(stage.new_image(UVec2::splat(16)));
    stage.spawn((Camera3d::default(), CameraRenderGraph::new(Core2d), image));
    stage.picture().assert_like(&expected, 0, "beside a stranger");
    assert_eq!(logged(&["render graph other than"]), 1);
}

#[test]
fn an_app_with_no_assets_or_no_renderer_runs() {
    keep_log();
    let mut early = App::new();
    early.add_plugins((ThrongPlugin, MinimalPlugins)).finish();
    early.update();
    assert_eq!(logged(&["add `ThrongPlugin` after"]), 1);

    let mut server = App::new();
    let render =
        RenderPlugin { render_creation: WgpuSettings { backends: None, ..default() }.into(), ..default() };
    server.add_plugins((plugins().set(render), ThrongPlugin)).finish();
    let model = server.world_mut().add_asset(Model::cube());
    server.world_mut().spawn(Throng3d(model));
    (0..3).for_each(|_| server.update());
    assert!(server.should_exit().is_none());
}
