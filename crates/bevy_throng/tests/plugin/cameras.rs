//! Each way that a camera may be set up.

use bevy::camera::visibility::RenderLayers;
use bevy::camera::{RenderTarget, ScalingMode, Viewport};
use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass};
use bevy::diagnostic::DiagnosticsStore;
use bevy::pbr::DefaultOpaqueRendererMethod;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::{Extent3d, TextureFormat};
use bevy::render::renderer::RenderAdapter;
use bevy_throng::ThrongDiagnostics;
use bevy_throng::prelude::*;
use bevy_throng::throng::Lod;

use crate::rocks::{By, paint};
use crate::stage::{SIZE, Stage, eye, plugins};

#[test]
fn a_multisampled_camera_smooths_throngs_edges() {
    let mut stage = Stage::new();
    let white = stage.kind(Cuboid::from_length(3.0), StandardMaterial { unlit: true, ..default() });
    let red = stage.kind(Cuboid::from_length(2.5), StandardMaterial { unlit: true, ..paint(1.0, 0.0, 0.0) });
    stage.spawn_twin(&white, Transform::from_rotation(Quat::from_euler(EulerRot::XYZ, 0.3, 0.6, 0.4)));
    // Bevy's own things pass through it, and show behind its edges.
    stage.spawn_by(
        By::Bevy,
        &red,
        Transform::from_xyz(1.5, 0.0, -1.0).with_rotation(Quat::from_rotation_z(0.3)),
    );
    let adapter = stage.world().resource::<RenderAdapter>();
    let allowed = adapter.get_texture_format_features(TextureFormat::Depth32Float).flags;
    let everywhere = [(Msaa::default(), false, 60), (Msaa::default(), true, 60)];
    let optional = [(Msaa::Sample2, true, 40), (Msaa::Sample8, true, 40)];
    let offered = optional.into_iter().filter(|it| allowed.sample_count_supported(it.0.samples()));
    for (msaa, has_prepasses, steps) in everywhere.into_iter().chain(offered) {
        stage.camera().insert(msaa);
        if has_prepasses {
            stage.camera().insert((DepthPrepass, NormalPrepass, MotionVectorPrepass));
        }
        stage.settings().multisample = true;
        let [bevys, smooth] = stage.twins();
        stage.settings().multisample = false;
        let jagged = stage.picture();
        let [smooth, jagged] = [smooth, jagged].map(|picture| picture.differing(&bevys, steps));
        assert!(
            jagged > 40 && 3 * smooth < jagged,
            "{msaa:?}: {smooth} pixels are far from Bevy's, against {jagged} with one sample"
        );
    }
}

#[test]
fn a_deferred_camera_lights_them_from_its_g_buffer() {
    let mut stage = Stage::with(|app| {
        _ = app
            .add_plugins((plugins(), ThrongPlugin))
            .insert_resource(DefaultOpaqueRendererMethod::deferred())
    });
    stage.camera().insert((Msaa::Off, DepthPrepass, DeferredPrepass, NormalPrepass, MotionVectorPrepass));
    stage.settings().renderer.lod = Lod::Off;
    stage.rockery();
    let glow = stage.kind(Sphere::new(1.0), StandardMaterial { unlit: true, ..paint(0.2, 0.9, 0.6) });
    stage.spawn_twin(&glow, Transform::from_xyz(0.0, 1.0, 3.0));
    let bare = stage.picture();
    stage.assert_twins_alike(3, "deferred").assert_unlike(&bare, 100, "deferred");
}

#[test]
fn viewports_textures_lenses_and_a_resize_are_served() {
    let mut stage = Stage::new();
    let kind = stage.rockery();
    stage.settings().renderer.lod = Lod::Off;
    let half = SIZE / UVec2::new(2, 1);
    let viewport = |x, depth| Some(Viewport { physical_position: UVec2::X * x, physical_size: half, depth });
    stage.camera().insert((Camera { viewport: viewport(0, 0.0..1.0), ..default() }, Msaa::Off));
    let flat = OrthographicProjection {
        scaling_mode: ScalingMode::FixedVertical { viewport_height: 14.0 },
        ..OrthographicProjection::default_3d()
    };
    let right = Camera {
        viewport: viewport(half.x, 0.2..0.7),
        order: 1,
        clear_color: ClearColorConfig::None,
        ..default()
    };
    let target = RenderTarget::from(stage.image.clone());
    stage.spawn((Camera3d::default(), right, target, Projection::from(flat), eye(), Msaa::Off));
    let inset = stage.new_image(UVec2::new(99, 61));
    let above = Transform::from_xyz(9.0, 9.0, -2.0).looking_at(Vec3::ZERO, Vec3::Y);
    let layers = RenderLayers::default().with(70);
    stage.spawn((Camera3d::default(), RenderTarget::from(inset.clone()), above, Msaa::Off, layers));
    stage.spawn_twin(&kind, (Transform::from_xyz(1.0, 3.0, 0.0), RenderLayers::none().with(70)));

    let bare = stage.picture();
    let both = stage.assert_twins_alike(4, "two viewports");
    for start in [UVec2::ZERO, UVec2::X * half.x] {
        both.crop(start, half).assert_unlike(&bare.crop(start, half), 50, "a viewport");
    }
    for size in [UVec2::new(99, 61), UVec2::new(150, 203), UVec2::ONE] {
        let extent = Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
        stage.world_mut().resource_mut::<Assets<Image>>().get_mut(&inset).unwrap().resize(extent);
        let [bevys, throngs] = [By::Bevy, By::Throng].map(|by| {
            stage.hand_twins_to(by);
            stage.run(4);
            stage.next_picture(inset.clone())
        });
        assert_eq!(throngs.size, size);
        throngs.assert_like(&bevys, 6, &format!("a texture of {size}"));
    }
}

#[test]
fn with_bevys_own_threads_no_frame_waits_for_a_pipeline_or_loses_what_it_had() {
    let mut stage = Stage::with(|app| {
        let plugins = plugins().enable::<PipelinedRenderingPlugin>().set(RenderPlugin::default());
        app.add_plugins((plugins, ThrongPlugin)).init_resource::<Waits>().add_systems(Update, count_waits);
    });
    stage.camera().insert(Msaa::Off);
    stage.sun();
    let unlit = |colour: Color| StandardMaterial { unlit: true, ..colour.into() };
    let red = stage.kind(Cuboid::from_length(2.0), unlit(Color::srgb(1.0, 0.0, 0.0)));
    // It needs other pipelines of Throng's, and of Bevy's.
    let leaf = StandardMaterial {
        diffuse_transmission: 0.3,
        alpha_mode: AlphaMode::Mask(0.5),
        ..unlit(Color::srgb(0.0, 1.0, 0.0))
    };
    let green = stage.kind(Cuboid::from_length(2.0), leaf);
    let shown = |stage: &mut Stage| {
        let picture = stage.next_picture(stage.image.clone());
        [picture.at(SIZE / 2).x > 150.0, picture.at(SIZE / 2 + UVec2::X * 60).y > 150.0]
    };
    stage.spawn_by(By::Throng, &red, Transform::default());
    assert!((0..100_000).any(|_| shown(&mut stage)[0]));
    stage.spawn_by(By::Throng, &green, Transform::from_xyz(4.0, 0.0, 0.0));
    let mut pictures = (0..100_000).map(|_| shown(&mut stage));
    assert_eq!(pictures.find(|&shown| shown != [true, false]), Some([true, true]));
    assert!((0..20).all(|_| shown(&mut stage) == [true, true]));
    assert_eq!(stage.world().resource::<Waits>().0, 0.0);
}

#[derive(Resource, Default)]
struct Waits(f64);

fn count_waits(mut waits: ResMut<Waits>, store: Res<DiagnosticsStore>) {
    waits.0 += store.get(&ThrongDiagnostics::PIPELINES_COMPILED).unwrap().value().unwrap_or(0.0);
}
