//! What Throng draws looks as it would if Bevy drew it.

use bevy::asset::RenderAssetUsages;
use bevy::camera::{Exposure, Hdr};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::{NotShadowCaster, NotShadowReceiver, TransmittedShadowReceiver};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy_throng::throng::{Lod, Raster, Tier};

use crate::rocks::{By, Twin, paint};
use crate::stage::{SIZE, Stage};

fn lamp() -> impl Bundle {
    let light = PointLight {
        intensity: 3e6,
        color: Color::srgb(1.0, 0.5, 0.2),
        shadow_maps_enabled: true,
        ..default()
    };
    (light, Transform::from_xyz(0.0, 2.5, 0.5))
}

#[test]
fn boulders_under_a_sun_and_a_lamp_pass_the_picture_check() {
    let mut stage = Stage::new();
    stage.rockery();
    stage.spawn(lamp());
    let bare = stage.picture();
    let [bevys, throngs] = stage.twins();
    let (scores, passes) = throngs.compare(&bevys, "boulders");
    assert!(passes, "{scores}");
    assert!(!bare.compare(&bevys, "no boulders").1);

    let mut twins = stage.world_mut().query_filtered::<Entity, With<Twin>>();
    let twins: Vec<_> = twins.iter(stage.world()).collect();
    twins.iter().for_each(|&twin| _ = stage.entity(twin).insert(NotShadowCaster));
    assert!(!stage.picture().compare(&bevys, "no shadows").1);
}

#[test]
fn every_tier_and_rasteriser_draws_them_as_bevy_does() {
    let mut stage = Stage::new();
    stage.rockery();
    stage.camera().insert(Msaa::Off);
    stage.settings().renderer.lod = Lod::Off;
    let [bevys, _] = stage.twins();
    for (tier, raster) in [
        (Tier::Native, Raster::Compute),
        (Tier::Native, Raster::Hardware),
        (Tier::Portable, Raster::Compute),
        (Tier::Downlevel, Raster::Auto),
    ] {
        let settings = &mut stage.settings().into_inner().renderer;
        (settings.tier, settings.raster) = (Some(tier), raster);
        stage.picture().assert_like(&bevys, 3, &format!("{tier}, {raster}"));
    }
}

#[test]
fn shadows_fall_both_ways_from_each_kind_of_light() {
    let mut stage = Stage::new();
    stage.camera().insert(Msaa::Off);
    let floor = stage.kind(Cuboid::new(16.0, 0.2, 16.0), paint(0.8, 0.8, 0.8));
    let block = stage.kind(Cuboid::new(2.0, 0.2, 2.0), paint(0.8, 0.2, 0.2));
    let (high, down) =
        (Transform::from_xyz(0.0, 12.0, 0.0), |it: Transform| it.looking_to(Vec3::NEG_Y, Vec3::Z));
    let sun = stage.sun();
    // The sun's caster is far out of the view, and before the near plane of every cascade.
    stage.entity(sun).insert(down(high));
    let point = stage
        .spawn((PointLight { intensity: 1e7, range: 40.0, shadow_maps_enabled: true, ..default() }, high));
    let spot = stage.spawn((
        SpotLight { intensity: 1e7, range: 40.0, shadow_maps_enabled: true, ..default() },
        down(high),
    ));
    for (name, light, height) in [("sun", sun, 300.0), ("point light", point, 4.0), ("spot light", spot, 4.0)]
    {
        for other in [sun, point, spot] {
            stage.entity(other).insert(if other == light { Visibility::Visible } else { Visibility::Hidden });
        }
        let mut bevys = None;
        for (caster, receiver) in [(By::Bevy, By::Bevy), (By::Throng, By::Bevy), (By::Bevy, By::Throng)] {
            let floor = stage.spawn_by(receiver, &floor, Transform::default());
            let block = stage.spawn_by(caster, &block, Transform::from_xyz(0.0, height, 0.0));
            let picture = stage.picture();
            let [under, beside] = [SIZE / 2, SIZE / 2 + UVec2::X * 50].map(|pixel| picture.at(pixel).y);
            assert!(under < 0.5 * beside, "{name}: {under} under the block, and {beside} beside it");
            picture.assert_like(bevys.get_or_insert(picture.clone()), 2, name);
            if receiver == By::Throng {
                stage.entity(floor).insert(NotShadowReceiver);
                assert!(stage.picture().at(SIZE / 2).y > 0.9 * beside, "{name}");
            }
            [floor, block].into_iter().for_each(|entity| stage.entity(entity).despawn());
        }
    }
}

#[test]
fn the_cameras_environment_fog_exposure_and_tone_mapping_apply() {
    let mut stage = Stage::new();
    stage.rockery();
    stage.settings().renderer.lod = Lod::Off;
    stage.camera().insert(Msaa::Off);
    let chrome = stage
        .kind(Sphere::new(1.5), StandardMaterial { metallic: 1.0, perceptual_roughness: 0.2, ..default() });
    stage.spawn_twin(&chrome, Transform::from_xyz(0.0, 2.0, 3.0));
    let mut last = stage.assert_twins_alike(3, "plain");
    let mut images = stage.world_mut().resource_mut::<Assets<Image>>();
    let sky = EnvironmentMapLight::hemispherical_gradient(
        &mut images,
        Color::srgb(0.2, 0.4, 1.0),
        Color::WHITE,
        Color::srgb(0.6, 0.2, 0.0),
    );
    let fog = DistanceFog {
        color: Color::srgb(0.6, 0.7, 0.9),
        falloff: FogFalloff::Linear { start: 8.0, end: 24.0 },
        ..default()
    };
    type Change<'a> = &'a dyn Fn(&mut EntityWorldMut);
    let changes: [(_, Change); _] = [
        ("environment", &|it| _ = it.insert(EnvironmentMapLight { intensity: 1500.0, ..sky.clone() })),
        ("fog", &|it| _ = it.insert(fog.clone())),
        ("exposure", &|it| _ = it.insert(Exposure { ev100: 8.5 })),
        ("tone mapping, in a pass of its own", &|it| _ = it.insert((Hdr, Tonemapping::AcesFitted))),
    ];
    for (name, change) in changes {
        change(&mut stage.camera());
        let picture = stage.assert_twins_alike(3, name);
        picture.assert_unlike(&std::mem::replace(&mut last, picture.clone()), 100, name);
    }
}

fn image(format: TextureFormat, texel: impl Fn(u32, u32) -> [u8; 4]) -> Image {
    let bytes = (0..16 * 16).flat_map(|at| texel(at % 16, at / 16)).collect();
    let size = Extent3d { width: 16, height: 16, depth_or_array_layers: 1 };
    Image::new(size, TextureDimension::D2, bytes, format, RenderAssetUsages::default())
}

#[test]
fn a_standard_material_looks_the_same() {
    use TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};
    let mut stage = Stage::new();
    stage.camera().insert(Msaa::Off);
    stage.ground();
    stage.sun();
    stage.spawn((PointLight { intensity: 2e6, ..default() }, Transform::from_xyz(0.0, 3.0, 6.0)));
    let holes = Some(stage.add(image(Rgba8UnormSrgb, |x, y| {
        [16 * x as u8, 16 * y as u8, 90, if x / 4 == 1 { 0 } else { 255 }]
    })));
    let linear =
        Some(stage.add(image(Rgba8Unorm, |x, y| [255 - 12 * y as u8, 60 + 12 * x as u8, 16 * y as u8, 255])));
    let bumps = Some(stage.add(image(Rgba8Unorm, |x, y| [98 + 4 * x as u8, 98 + 4 * y as u8, 245, 255])));
    let base = || paint(0.8, 0.5, 0.3);
    let materials = [
        StandardMaterial { base_color_texture: holes.clone(), alpha_mode: AlphaMode::Mask(0.5), ..default() },
        StandardMaterial {
            base_color_texture: linear.clone(),
            uv_transform: bevy::math::Affine2::from_angle(0.3),
            ..default()
        },
        StandardMaterial {
            metallic: 1.0,
            perceptual_roughness: 1.0,
            metallic_roughness_texture: linear.clone(),
            occlusion_texture: linear,
            ..base()
        },
        StandardMaterial { normal_map_texture: bumps.clone(), ..base() },
        StandardMaterial { normal_map_texture: bumps, flip_normal_map_y: true, ..base() },
        StandardMaterial { emissive: LinearRgba::rgb(0.1, 2.0, 0.5), emissive_texture: holes, ..base() },
        StandardMaterial { unlit: true, ..base() },
        StandardMaterial { reflectance: 1.0, perceptual_roughness: 0.35, ..paint(0.1, 0.1, 0.1) },
        StandardMaterial { clearcoat: 1.0, clearcoat_perceptual_roughness: 0.3, ..base() },
        StandardMaterial { diffuse_transmission: 0.4, double_sided: true, cull_mode: None, ..base() },
    ];
    for (at, material) in (0..).zip(materials) {
        let square = Mesh::from(Rectangle::from_length(2.2));
        let has_bumps = material.normal_map_texture.is_some();
        let kind =
            stage.kind(if has_bumps { square.with_generated_tangents().unwrap() } else { square }, material);
        let place = Transform::from_xyz((at % 5) as f32 * 2.4 - 4.8, 1.2 + (at / 5) as f32 * 2.4, 0.0);
        // The last shows its back, and has the sun behind it.
        let turn = if at == 9 { std::f32::consts::PI - 0.5 } else { 0.5 };
        stage
            .spawn_twin(&kind, (place.with_rotation(Quat::from_rotation_y(turn)), TransmittedShadowReceiver));
    }
    stage.assert_twins_alike(3, "materials");
}
