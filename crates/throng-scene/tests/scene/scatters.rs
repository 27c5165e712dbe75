use std::sync::Arc;

use glam::{DVec3, Vec3, Vec3Swizzles};
use throng_model::{Material, Model, Texture};
use throng_scene::{Ground, Instance, Scatter};

/// 100 m square: level west of the middle, and rising at 45° east of it.
fn ramp(at: DVec3) -> Arc<Ground> {
    let model = Model::height_field(20, 20, [100.0; 2], |x, _| x.max(0.0), Material::default()).unwrap();
    Arc::new(Ground::new(&model, &Instance::at(at)))
}

fn grow(scatter: Scatter) -> Vec<Instance> {
    scatter.plants(&Model::cube(), &ramp(DVec3::ZERO), [0, 0, 0], 200.0)
}

fn about(count: usize, expected: f64) {
    assert!((count as f64 / expected - 1.0).abs() < 0.03, "{count} is not about {expected}");
}

#[test]
fn plants_stand_on_the_ground_at_the_density_asked_for() {
    let plants = grow(Scatter::on("ground").density(2.0).height(0.4).size_variation(0.25));
    about(plants.len(), 20_000.0);
    assert!(plants.iter().all(|plant| (plant.position.y - plant.position.x.max(0.0)).abs() < 1e-3));
    let heights = || plants.iter().map(|plant| plant.basis.y_axis.y);
    assert!(
        (heights().fold(9.0, f32::min) - 0.3).abs() < 1e-3
            && (heights().fold(0.0, f32::max) - 0.5).abs() < 1e-3
    );
    about(plants.iter().filter(|plant| plant.basis.x_axis.x > 0.0).count(), 10_000.0);
    about(plants.iter().filter(|plant| plant.parameters.tint > 0.5).count(), 10_000.0);
}

#[test]
fn a_spot_grows_the_same_plant_from_anywhere_and_a_seed_changes_it() {
    let (scatter, ground) = (Scatter::on("ground").density(9.0), ramp(DVec3::ZERO));
    let near = scatter.plants(&Model::cube(), &ground, [10, 0, 10], 5.0);
    let mut wide = scatter.plants(&Model::cube(), &ground, [-5, 30, 0], 40.0);
    wide.retain(|plant| plant.position.xz().distance([10.0, 10.0].into()) <= 5.0);
    assert!(near.len() > 600 && near == wide);
    let other = scatter.seed(1).plants(&Model::cube(), &ground, [10, 0, 10], 5.0);
    assert!(other.len() > 600 && other.iter().all(|plant| !near.contains(plant)));
}

#[test]
fn ground_moved_far_away_grows_the_same_plants() {
    let shift = DVec3::new(7e5, 300.0, -4.3e6);
    let far = Scatter::on("ground").plants(&Model::cube(), &ramp(shift), shift, 200.0);
    let near = grow(Scatter::on("ground"));
    assert_eq!(far.len(), near.len());
    assert!(
        far.iter()
            .zip(near)
            .all(|(a, b)| a.position.abs_diff_eq(b.position + shift, 1e-4) && a.basis == b.basis)
    );
}

#[test]
fn slope_altitude_and_mask_limit_where_plants_grow() {
    let north_half = Texture::from_fn(2, 2, |_, y| [if y == 0 { 255 } else { 0 }; 4]);
    let check = |scatter, expected, allowed: fn(DVec3) -> bool| {
        let plants = grow(scatter);
        about(plants.len(), expected);
        assert!(plants.iter().all(|plant| allowed(plant.position)));
    };
    check(Scatter::on("ground").slope(0.0, 0.5), 5000.0, |p| p.x < 0.01);
    check(Scatter::on("ground").slope(0.7, 0.9), 5000.0, |p| p.x > -0.01);
    check(Scatter::on("ground").altitude(10.0, 30.0), 2000.0, |p| (10.0..=30.0).contains(&p.y));
    check(Scatter::on("ground").mask(north_half), 5000.0, |p| p.z < 0.01);
    about(
        grow(Scatter::on("ground").density(4.0).mask(Texture::from_fn(1, 1, |_, _| [51; 4]))).len(),
        8000.0,
    );
}

#[test]
fn aligned_plants_lean_with_the_ground() {
    for (align, up) in [(0.0, Vec3::Y), (1.0, Vec3::new(-1.0, 1.0, 0.0).normalize())] {
        let plants = grow(Scatter::on("ground").slope(0.7, 0.9).align(align));
        assert!(!plants.is_empty());
        assert!(
            plants
                .iter()
                .all(|p| p.basis.y_axis.normalize().abs_diff_eq(up, 1e-4) && p.basis.determinant() > 0.0)
        );
    }
}

#[test]
fn things_drop_onto_the_top_of_any_placed_mesh() {
    let ground = Ground::new(&Model::cube(), &Instance::at([10, 1, 0]).stretch([-4.0, 2.0, 4.0]));
    assert_eq!(ground.surface_at(11.9, -1.9), Some((2.0, Vec3::Y)));
    assert_eq!((ground.height_at(12.1, 0.0), ground.height_at(f64::NAN, 0.0)), (None, None));
    let wall = Arc::new(Ground::new(&Model::quad(), &Instance::default()));
    assert!(Scatter::on("wall").plants(&Model::cube(), &wall, [0, 0, 0], 10.0).is_empty());
}
