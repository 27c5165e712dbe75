//! Bevy's effects that read its prepasses, and things that are blended.

use std::time::Duration;

use bevy::anti_alias::taa::TemporalAntiAliasing;
use bevy::camera::Hdr;
use bevy::core_pipeline::Core3d;
use bevy::core_pipeline::prepass::DeferredPrepass;
use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass, NormalPrepass, ViewPrepassTextures};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::NotShadowCaster;
use bevy::pbr::ScreenSpaceAmbientOcclusion;
use bevy::pbr::{ContactShadows, DefaultOpaqueRendererMethod, ScreenSpaceReflections};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::camera::TemporalJitter;
use bevy::render::occlusion_culling::OcclusionCulling;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderContext, ViewQuery};
use bevy::render::view::ViewTarget;
use bevy::time::TimeUpdateStrategy;
use bevy_throng::prelude::*;
use bevy_throng::throng::{Lod, Raster};

use crate::rocks::{By, Twin, paint};
use crate::stage::{SIZE, Stage, plugins};

/// Depth, normals and motion, in a third of the picture each.
const SHOW_PREPASSES: &str = "
    @group(0) @binding(0) var depths: texture_depth_2d;
    @group(0) @binding(1) var normals: texture_2d<f32>;
    @group(0) @binding(2) var motions: texture_2d<f32>;
    @vertex fn cover(@builtin(vertex_index) at: u32) -> @builtin(position) vec4f {
        return vec4f(vec2f(vec2u(at & 1u, at >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
    }
    @fragment fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {
        let size = textureDimensions(normals);
        let pixel = vec2u(u32(at.x * 3.0) % size.x, u32(at.y));
        let shown = array(
            vec3f(abs(fract(0.1 / max(textureLoad(depths, pixel, 0), 1e-9)) - 0.5) + 0.3),
            textureLoad(normals, pixel, 0).rgb * 0.7 + 0.3,
            vec3f(textureLoad(motions, pixel, 0).xy * 12.0 + 0.5, 0.5),
        );
        return vec4f(shown[u32(at.x * 3.0) / size.x], 1.0);
    }";

fn show_prepasses(
    view: ViewQuery<(&ViewTarget, &ViewPrepassTextures)>,
    mut kept: Local<Option<RenderPipeline>>,
    mut context: RenderContext,
) {
    let ((target, textures), device) = (view.into_inner(), context.render_device().clone());
    let pipeline = kept.get_or_insert_with(|| {
        let module = device.create_and_validate_shader_module(ShaderModuleDescriptor {
            label: None,
            source: ShaderSource::Wgsl(SHOW_PREPASSES.into()),
        });
        let targets = &[Some(target.main_texture_format().into())];
        device.create_render_pipeline(&RawRenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: RawVertexState {
                module: &module,
                entry_point: None,
                compilation_options: default(),
                buffers: &[],
            },
            fragment: Some(RawFragmentState {
                module: &module,
                entry_point: None,
                compilation_options: default(),
                targets,
            }),
            primitive: default(),
            depth_stencil: None,
            multisample: default(),
            multiview_mask: None,
            cache: None,
        })
    });
    let views = (
        textures.depth_only_view().unwrap(),
        textures.normal_view().unwrap(),
        textures.motion_vectors_view().unwrap(),
    );
    let group = device.create_bind_group(
        None,
        &pipeline.get_bind_group_layout(0).into(),
        &BindGroupEntries::sequential(views),
    );
    let mut pass = context.command_encoder().begin_render_pass(&RenderPassDescriptor {
        color_attachments: &[Some(target.get_color_attachment())],
        ..default()
    });
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, &*group, &[]);
    pass.draw(0..3, 0..1);
}

#[test]
fn the_depth_normal_and_motion_prepasses_get_what_bevy_would_write() {
    let mut stage = Stage::with(|app| {
        app.add_plugins((plugins(), ThrongPlugin));
        app.sub_app_mut(RenderApp)
            .add_systems(Core3d, show_prepasses.in_set(bevy::core_pipeline::Core3dSystems::PostProcess));
    });
    let jitter = TemporalJitter { offset: Vec2::new(0.4, -0.3) };
    stage.camera().insert((Msaa::Off, DepthPrepass, NormalPrepass, MotionVectorPrepass, jitter));
    stage.settings().renderer.lod = Lod::Off;
    stage.rockery();
    let bare = stage.picture();
    let [bevys, throngs] = [By::Bevy, By::Throng].map(|by| {
        stage.hand_twins_to(by);
        let step = |stage: &mut Stage, sign: f32| {
            let mut twins = stage.world_mut().query_filtered::<&mut Transform, With<Twin>>();
            twins
                .iter_mut(stage.world_mut())
                .for_each(|mut it| it.translation += sign * Vec3::new(0.25, 0.125, 0.0));
            stage.camera().get_mut::<Transform>().unwrap().translation.x -= sign * 0.125;
        };
        stage.run(4);
        step(&mut stage, 1.0);
        let picture = stage.next_picture(stage.image.clone());
        step(&mut stage, -1.0);
        picture
    });
    let third = UVec2::new(SIZE.x / 3, SIZE.y);
    for (number, name) in (0..).zip(["depth", "normals", "motion"]) {
        let [throngs, bevys, bare] =
            [&throngs, &bevys, &bare].map(|it| it.crop(UVec2::X * (number * third.x), third));
        throngs.assert_like(&bevys, 2, name);
        throngs.assert_unlike(&bare, 80, name);
    }
}

#[test]
fn ambient_occlusion_and_temporal_anti_aliasing_work_on_them() {
    let mut stage = Stage::new();
    stage.settings().renderer.lod = Lod::Off;
    stage.rockery();
    stage.camera().insert((Msaa::Off, AmbientLight { brightness: 3000.0, ..default() }));
    stage.hand_twins_to(By::Throng);
    let open = stage.picture();
    stage.camera().insert(ScreenSpaceAmbientOcclusion::default());
    let occluded = stage.assert_twins_alike(5, "ambient occlusion");
    occluded.assert_unlike(&open, 20, "ambient occlusion");

    stage.camera().remove::<ScreenSpaceAmbientOcclusion>();
    stage.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(16)));
    let [bevys, throngs] = [By::Bevy, By::Throng].map(|by| {
        stage.hand_twins_to(by);
        stage.camera().insert(TemporalAntiAliasing::default());
        stage.run(24);
        stage.picture()
    });
    throngs.assert_like(&bevys, 20, "temporal anti-aliasing");
    assert!(throngs.differing(&bevys, 20) * 3 < open.differing(&bevys, 20));
}

#[test]
fn blended_things_and_solid_ones_hide_each_other_whoever_draws_them() {
    let mut stage = Stage::new();
    stage.settings().renderer.lod = Lod::Off;
    stage.camera().insert((Msaa::Off, Hdr, Tonemapping::Reinhard));
    stage.rockery();
    let pane = |stage: &mut Stage, alpha_mode, colour: Color| {
        let material = StandardMaterial { alpha_mode, unlit: alpha_mode == AlphaMode::Add, ..colour.into() };
        stage.kind(Rectangle::new(5.0, 3.0), material)
    };
    let blue = pane(&mut stage, AlphaMode::Blend, Color::srgba(0.2, 0.4, 1.0, 0.6));
    let green = pane(&mut stage, AlphaMode::Blend, Color::srgba(0.3, 1.0, 0.3, 0.4));
    let glow = pane(&mut stage, AlphaMode::Add, Color::srgba(1.0, 0.3, 0.1, 0.7));
    let at =
        |x, z| (Transform::from_xyz(x, 1.0, z).with_rotation(Quat::from_rotation_y(0.5)), NotShadowCaster);
    stage.spawn_by(By::Bevy, &blue, at(-3.5, -1.0));
    let before = stage.assert_twins_alike(3, "Bevy's pane");
    stage.spawn_twin(&blue, at(2.5, -1.0));
    stage.spawn_twin(&green, at(3.0, 1.0));
    stage.spawn_twin(&glow, at(-1.0, 4.0));
    let post = stage.kind(Cuboid::new(0.5, 6.0, 0.5), paint(0.9, 0.9, 0.2));
    stage.spawn_by(By::Bevy, &post, Transform::from_xyz(2.5, 0.0, 0.3));
    for raster in [Raster::Hardware, Raster::Compute] {
        stage.settings().renderer.raster = raster;
        stage
            .assert_twins_alike(4, &format!("Throng's panes, {raster}"))
            .assert_unlike(&before, 100, "panes");
    }
    stage.camera().insert(Msaa::Sample4);
    let [bevys, throngs] = stage.twins();
    let (scores, passes) = throngs.compare(&bevys, "multisampled panes");
    assert!(passes, "{scores}");
}

#[test]
fn glass_colours_what_is_behind_it() {
    let mut stage = Stage::new();
    stage.camera().insert((Msaa::Off, Hdr, Tonemapping::None));
    let wall = stage.kind(Rectangle::from_length(20.0), StandardMaterial { unlit: true, ..default() });
    stage.spawn_by(By::Bevy, &wall, Transform::from_xyz(0.0, 0.0, -3.0));
    let tint = LinearRgba::rgb(1.0, 0.5, 0.1);
    let glass = stage.kind(
        Rectangle::from_length(4.0),
        StandardMaterial { specular_transmission: 1.0, ..Color::from(tint).into() },
    );
    stage.spawn_by(By::Throng, &glass, Transform::default());
    let seen = stage.picture().at(SIZE / 2) / 255.0;
    let seen = Color::srgb_from_array(seen.to_array()).to_linear().to_vec3();
    assert!(seen.abs_diff_eq(tint.to_vec3() * 0.96, 0.03), "{seen}");
}

#[test]
fn contact_shadows_reflections_and_bevys_occlusion_culling_see_them() {
    let mut stage = Stage::with(|app| {
        app.add_plugins((plugins(), ThrongPlugin)).insert_resource(DefaultOpaqueRendererMethod::deferred());
    });
    stage.settings().renderer.lod = Lod::Off;
    stage.camera().insert((Msaa::Off, Hdr, DepthPrepass, DeferredPrepass, OcclusionCulling));
    stage.rockery();
    let mirror = StandardMaterial { metallic: 1.0, perceptual_roughness: 0.2, ..default() };
    let pool = stage.kind(Cuboid::new(14.0, 0.1, 5.0), mirror);
    stage.spawn_twin(&pool, Transform::from_xyz(0.0, 0.0, 3.0));
    let plain = stage.assert_twins_alike(4, "occlusion culling");
    stage.camera().insert((ScreenSpaceReflections::default(), ContactShadows::default()));
    let [bevys, throngs] = stage.twins();
    let (scores, passes) = throngs.compare(&bevys, "reflections");
    assert!(passes, "{scores}");
    throngs.assert_unlike(&plain, 5, "reflections");
}
