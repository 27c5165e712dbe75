//! A million trees, on Bevy's ground and under Bevy's sun, with a balloon of Bevy's own among them.

use std::f32::consts::TAU;

use bevy::light::CascadeShadowConfigBuilder;
use bevy::prelude::*;
use bevy_throng::prelude::*;

#[derive(Component)]
struct Balloon;

fn main() -> AppExit {
    let mut app = App::new();
    app.add_plugins((DefaultPlugins, ThrongPlugin)).add_systems(Startup, (plant, furnish));
    app.add_systems(Update, drift).run()
}

fn plant(mut commands: Commands, mut models: ResMut<Assets<ThrongModel>>) {
    // Or `assets.load("oak.glb")`.
    for (first, model) in [(0, Model::tree()), (1, Model::conifer())] {
        let trees = Batch::from_fn(500_000, |id| {
            let mut random = fastrand::Rng::with_seed(2 * id as u64 + first);
            let (angle, radius) = (random.f32() * TAU, 28.0 + 4500.0 * random.f32().sqrt());
            let place = Instance::at([angle.cos() * radius, 0.0, angle.sin() * radius]);
            place.yaw(random.f32() * TAU).scale(0.7 + 0.5 * random.f32()).tint(random.f32())
        });
        commands.spawn((Throng3d(models.add(model)), ThrongBatch(trees)));
    }
}

fn furnish(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let grass = StandardMaterial { perceptual_roughness: 1.0, ..Color::srgb(0.33, 0.42, 0.2).into() };
    let ground = meshes.add(Plane3d::new(Vec3::Y, Vec2::splat(5000.0)));
    commands.spawn((Mesh3d(ground), MeshMaterial3d(materials.add(grass))));
    let red = materials.add(Color::srgb(0.85, 0.15, 0.1));
    commands.spawn((Balloon, Mesh3d(meshes.add(Sphere::new(4.0))), MeshMaterial3d(red)));
    commands.spawn((
        DirectionalLight { shadow_maps_enabled: true, ..default() },
        CascadeShadowConfigBuilder { maximum_distance: 500.0, ..default() }.build(),
        Transform::default().looking_to(Vec3::new(-0.7, -0.6, -0.3), Vec3::Y),
    ));
    let sky = Color::srgb(0.68, 0.78, 0.9);
    commands.spawn((
        Camera3d::default(),
        Camera { clear_color: sky.into(), ..default() },
        AmbientLight { color: sky, brightness: 1200.0, ..default() },
        DistanceFog { color: sky, falloff: FogFalloff::from_visibility(9000.0), ..default() },
        Transform::from_xyz(0.0, 45.0, 95.0).looking_at(Vec3::new(0.0, 15.0, 0.0), Vec3::Y),
    ));
}

fn drift(mut balloon: Single<&mut Transform, With<Balloon>>, time: Res<Time>) {
    let (sin, cos) = (0.3 * time.elapsed_secs()).sin_cos();
    balloon.translation = Vec3::new(30.0 * sin, 18.0, 30.0 * cos);
}
