//! Cameras that are set up in less usual ways. Each must show what it would if Bevy drew everything.

use bevy::camera::{Hdr, MainPassResolutionOverride, RenderTarget, ScalingMode, SubCameraView};
use bevy::core_pipeline::oit::OrderIndependentTransparencySettings;
use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass};
use bevy::light::{FogVolume, NotShadowCaster, Skybox, VolumetricFog, VolumetricLight};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::camera::TemporalJitter;
use bevy::render::sync_world::RenderEntity;
use bevy_throng::throng::Lod;

use crate::rocks::By;
use crate::stage::{SIZE, Stage, eye};

/// Its name, how many pixels in a thousand may differ, and what it does to a new camera with one sample.
type Setup = (&'static str, usize, fn(&mut Stage));

fn check(setups: &[Setup]) {
    let mut stage = Stage::new();
    stage.settings().renderer.lod = Lod::Off;
    stage.rockery();
    let pane = stage.kind(Rectangle::new(5.0, 3.0), Color::srgba(0.2, 0.4, 1.0, 0.6).into());
    let place = Transform::from_xyz(-2.0, 1.0, 3.0).with_rotation(Quat::from_rotation_y(0.5));
    stage.spawn_twin(&pane, (place, NotShadowCaster));
    for &(name, per_mille, set_up) in setups {
        let mut cameras = stage.world_mut().query_filtered::<Entity, With<Camera>>();
        let cameras: Vec<_> = cameras.iter(stage.world()).collect();
        cameras.into_iter().for_each(|camera| stage.entity(camera).despawn());
        let target = RenderTarget::from(stage.image.clone());
        stage.camera = stage.spawn((Camera3d::default(), target, eye(), Msaa::Off));
        set_up(&mut stage);
        stage.hand_twins_to(By::Nobody);
        let bare = stage.picture();
        stage.assert_twins_alike(per_mille, name).assert_unlike(&bare, 50, name);
    }
}

fn flat(near: f32) -> Projection {
    let scaling_mode = ScalingMode::FixedVertical { viewport_height: 12.0 };
    Projection::from(OrthographicProjection { scaling_mode, near, ..OrthographicProjection::default_3d() })
}

#[test]
fn any_lens_is_served() {
    check(&[
        ("a mirror", 3, |stage| {
            let mirrored = eye().with_scale(Vec3::new(-1.0, 1.0, 1.0));
            let near_clip_plane = Vec3::new(0.4, 0.0, -1.0).normalize().extend(-9.0);
            let lens = Projection::from(PerspectiveProjection { near_clip_plane, ..default() });
            stage.camera().insert((Camera { invert_culling: true, ..default() }, mirrored, lens));
        }),
        ("a part of a scaled view", 3, |stage| {
            let part = SubCameraView { full_size: 2 * SIZE, offset: Vec2::new(60.0, 120.0), size: SIZE };
            let camera = Camera { sub_camera_view: Some(part), ..default() };
            stage.camera().insert((camera, eye().with_scale(Vec3::splat(0.6))));
        }),
        ("a scaled orthographic lens that sees behind it", 3, |stage| {
            let place = eye().with_translation(Vec3::ZERO).with_scale(Vec3::splat(0.6));
            stage.camera().insert((flat(-20.0), place));
        }),
        // Bevy's jitter shears such a view and Throng's shifts it, so edges fall a fraction of a pixel apart.
        ("a jittered orthographic lens", 15, |stage| {
            let jitter = TemporalJitter { offset: Vec2::new(0.4, -0.3) };
            stage.camera().insert((flat(0.0), jitter, DepthPrepass, MotionVectorPrepass));
        }),
        ("a smaller main pass", 3, |stage| {
            stage.camera().insert(DepthPrepass);
            stage.run(1);
            let view = stage.camera().get::<RenderEntity>().unwrap().id();
            let world = stage.sub_app_mut(RenderApp).world_mut();
            world.entity_mut(view).insert(MainPassResolutionOverride(SIZE * 3 / 4));
        }),
    ]);
}

#[test]
fn other_cameras_and_passes_fit_round_them() {
    check(&[
        ("among a camera with no colour, and two on top", 3, |stage| {
            let camera = |order| Camera { order, clear_color: ClearColorConfig::None, ..default() };
            let target = RenderTarget::from(stage.image.clone());
            let (no_colour, far) = (RenderTarget::None { size: SIZE }, Transform::from_xyz(0.0, 3.0, 30.0));
            stage.spawn((Camera3d::default(), camera(-1), no_colour, DepthPrepass, eye(), Msaa::Off));
            stage.spawn((Camera3d::default(), camera(1), target.clone(), far, Msaa::Off));
            stage.spawn((Camera2d, camera(2), target, Msaa::Off));
        }),
        ("a skybox, and order-independent transparency", 3, |stage| {
            let mut images = stage.world_mut().resource_mut::<Assets<Image>>();
            let sky = EnvironmentMapLight::solid_color(&mut images, Color::srgb(0.9, 0.4, 0.3));
            let skybox = Skybox { image: Some(sky.specular_map), brightness: 1000.0, ..default() };
            stage.camera().insert((skybox, OrderIndependentTransparencySettings::default()));
        }),
        ("volumetric fog", 3, |stage| {
            let mut suns = stage.world_mut().query_filtered::<Entity, With<DirectionalLight>>();
            let sun = suns.single(stage.world()).unwrap();
            stage.entity(sun).insert(VolumetricLight);
            stage.spawn((FogVolume::default(), Transform::from_scale(Vec3::splat(8.0))));
            stage.camera().insert((Hdr, VolumetricFog { step_count: 8, ..default() }));
        }),
    ]);
}
