use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use glam::{DVec3, Mat3, Vec3};
use throng_model::Model;
use throng_scene::cull::{Cullable, Culled, View, cull, cull_indices, switch_distances};
use throng_scene::*;

use crate::{cube_at, random_instance, with_errors, within};

/// Instances this many metres from a plane or a switch may fall on either side of it.
const MARGIN: f64 = 2e-3;

fn ids(culled: &Culled) -> BTreeSet<u32> {
    culled.survivors.iter().map(|survivor| survivor.id).collect()
}

fn cubes(batch: &Batch, view: &View) -> Culled {
    cull(&[Cullable::new(&Model::cube(), batch)], view)
}

fn looking_north() -> View {
    View::new(&Camera::look_at([0, 0, 0], [0, 0, -1]), [640, 480])
}

/// Tests every instance on its own, in double precision, with no cells.
fn check_against_brute_force(model: &Model, batch: &Batch, view: &View) -> usize {
    let culled = cull(&[Cullable::new(model, batch).fade(0.0)], view);
    let levels: BTreeMap<_, _> =
        culled.survivors.iter().map(|s| (s.id as usize, usize::from(s.level))).collect();
    assert_eq!(levels.len(), culled.survivors.len(), "an instance was listed twice");
    assert!(levels.keys().all(|&id| batch.get(id).is_some()), "a removed instance was drawn");
    for (id, instance) in batch.iter() {
        let transform = instance.transform();
        let scale = (0..3).map(|axis| transform.matrix3.col(axis).length()).fold(0.0, f64::max);
        let centre = transform.transform_point3(model.bounding_sphere().centre.as_dvec3()) - view.position;
        let radius = f64::from(model.bounding_sphere().radius) * scale;
        let depths =
            view.frustum.planes().iter().map(|plane| plane.as_dvec4().dot(centre.extend(1.0)) + radius);
        let inside = depths.fold(f64::MAX, f64::min);
        assert!(
            inside.abs() < MARGIN || levels.contains_key(&id) == (inside > 0.0),
            "instance {id}: {inside}"
        );
        let Some(level) = levels.get(&id) else { continue };
        let distance = if view.orthographic { 1.0 } else { (centre.length() - radius).max(0.0) };
        let switches = switch_distances(model, view, scale as f32);
        let at =
            |distance: f64| switches[1..].iter().filter(|&&switch| f64::from(switch) <= distance).count();
        assert!((at(distance - MARGIN)..=at(distance + MARGIN)).contains(level), "instance {id}");
    }
    levels.len()
}

fn random_view(rng: &mut Rng) -> View {
    let camera = Camera::look_at(within(rng, 120.0), within(rng, 50.0)).fov(0.3 + 2.0 * rng.f32());
    let camera = if rng.u32(..4) == 0 { camera.orthographic(20.0 + 100.0 * rng.f32()) } else { camera };
    View::new(&camera, [rng.u32(200..900), rng.u32(200..900)])
}

#[test]
fn the_culler_agrees_with_brute_force() {
    let mut rng = Rng::with_seed(5);
    let model = with_errors(cube_at(Vec3::new(2.0, 3.0, -1.0)), &[0.05, 0.1, 0.2, 0.4]);
    let mut drawn = 0;
    for _ in 0..40 {
        let mut batch: Batch = (0..rng.usize(..4000)).map(|_| random_instance(&mut rng, 100.0)).collect();
        batch.iter_mut().for_each(|(_, instance)| instance.parameters.scale = 0.5 + rng.f32());
        let batch = if rng.bool() { batch.dynamic() } else { batch };
        drawn += check_against_brute_force(&model, &batch, &random_view(&mut rng));
    }
    assert!(drawn > 10_000);
}

#[test]
fn the_culler_agrees_with_brute_force_after_any_edits() {
    let model = with_errors(cube_at(Vec3::Y), &[0.1, 0.2]);
    for mut batch in [Batch::new(), Batch::new().dynamic()] {
        let (mut rng, mut map, mut drawn) = (Rng::with_seed(6), BTreeMap::new(), 0);
        for _ in 0..100 {
            (0..5).for_each(|_| crate::batches::change(&mut rng, &mut batch, &mut map));
            drawn += check_against_brute_force(&model, &batch, &random_view(&mut rng));
        }
        assert!(drawn > 5000);
    }
}

#[test]
fn results_are_compacted_across_cells_and_add_up() {
    let mut rng = Rng::with_seed(7);
    let model = with_errors(Model::cube(), &[0.1, 0.2]);
    let batches: [Batch; 2] = [9000, 700]
        .map(|count| (0..count).map(|_| random_instance(&mut rng, 100.0).tint(rng.f32())).collect());
    let cullables = batches.each_ref().map(|batch| Cullable::new(&model, batch).fade(0.0));
    let culled = cull(&cullables, &looking_north());
    let (counters, mut next) = (&culled.counters, 0);
    for cell in &culled.cells {
        assert_eq!(std::mem::replace(&mut next, cell.survivors.end), cell.survivors.start);
        let mut per_level = vec![0; 3];
        for index in cell.survivors.clone() {
            let instance = batches[cell.batch].get(culled.survivors[index].id as usize).unwrap();
            assert_eq!(culled.transforms[index], instance.transform());
            assert_eq!(culled.parameters[index], instance.parameters);
            per_level[usize::from(culled.survivors[index].level)] += 1;
        }
        assert_eq!(per_level, cell.instances_per_level);
    }
    assert_eq!([counters.instances_drawn, counters.instances_per_level.iter().sum()], [next as u64; 2]);
    assert_eq!(
        (counters.cells_drawn, counters.triangles_drawn),
        (culled.cells.len() as u64, 12 * next as u64)
    );
    assert!(counters.cells_drawn < counters.cells_considered);
    assert!(counters.instances_drawn < counters.instances_considered && counters.instances_considered < 5000);
    assert_eq!(counters.draws, 2 * 3 * 2, "batches × levels × handedness");
    let mut reused = culled.clone();
    cull_indices(&cullables, &looking_north(), &mut reused);
    assert!(reused.transforms.is_empty());
    assert_eq!((&reused.survivors, &reused.counters), (&culled.survivors, &culled.counters));
}

#[test]
fn counts_at_boundaries_are_exact() {
    for count in [0, 1, 255, 256, 257, 511, 512, 513, 65_535, 65_536, 65_537] {
        let batch = Batch::from_fn(count, |i| Instance::at([0.0, 0.0, -5.0 - i as f64]));
        let culled = cubes(&batch, &looking_north());
        assert_eq!((culled.counters.instances_drawn as usize, ids(&culled).len()), (count, count));
    }
}

#[test]
fn instances_in_front_are_drawn_wherever_the_rest_are() {
    let mut batch = Batch::from_fn(2000, |i| Instance::at([0.0, 0.0, 5.0 + i as f64]));
    assert_eq!(cubes(&batch, &looking_north()).counters.cells_drawn, 0);
    let added = batch.push(Instance::at([0, 0, -90_000]));
    batch.get_mut(1000).unwrap().position.z = -10.0;
    assert_eq!(ids(&cubes(&batch, &looking_north())), [1000, added as u32].into());
}

#[test]
fn a_sheared_instance_whose_corner_is_in_view_is_kept() {
    let mut instance = Instance::at([0.0, 0.0, 7.0]);
    instance.basis = Mat3::from_cols(Vec3::new(0.1, 0.0, 5.0), Vec3::new(0.0, 0.1, 5.0), Vec3::Z * 5.0);
    assert_eq!(cubes(&[instance].into_iter().collect(), &looking_north()).counters.instances_drawn, 1);
}

#[test]
fn a_lower_density_keeps_a_subset_and_the_right_share() {
    let batch = Batch::from_fn(20_000, |i| Instance::at([0.0, 0.0, -5.0 - i as f64]));
    let mut lower = BTreeSet::new();
    for density in [0.0, 0.1, 0.5, 0.9, 1.0] {
        let kept = ids(&cubes(&batch, &looking_north().density_scale(density)));
        assert!(kept.is_superset(&lower) && (kept.len() as f32 / 20_000.0 - density).abs() < 0.01);
        assert_eq!(kept, ids(&cubes(&batch.clone().dynamic(), &looking_north().density_scale(density))));
        lower = kept;
    }
    assert_eq!(lower.len(), 20_000);
}

#[test]
fn a_scene_moved_far_away_keeps_the_same_instances_and_levels() {
    let model = with_errors(Model::cube(), &[0.1, 0.2]);
    let drawn = |metres: f64| {
        let (mut rng, shift) = (Rng::with_seed(8), DVec3::new(metres, 0.0, -metres));
        let mut batch: Batch = (0..3000).map(|_| random_instance(&mut rng, 100.0)).collect();
        batch.update(|_, instance| instance.position += shift);
        let view = View::new(&Camera::look_at(shift, shift + DVec3::ONE), [640, 480]).density_scale(0.5);
        let culled = cull(&[Cullable::new(&model, &batch)], &view);
        culled.survivors.iter().map(|s| (s.id, s.level)).collect::<BTreeSet<_>>()
    };
    assert!(drawn(0.0).len() > 100);
    [1e3, 9e3, 1e7].into_iter().for_each(|metres| assert_eq!(drawn(metres), drawn(0.0)));
}

#[test]
fn instances_fade_out_by_their_range_and_their_own_fade() {
    let mut batch: Batch = [10, 93, 101, 10, 10].map(|z| Instance::at([0, 0, -z])).into_iter().collect();
    batch.get_mut(3).unwrap().parameters.fade = 0.25;
    batch.get_mut(4).unwrap().parameters = InstanceParameters::default();
    let culled = cull(&[Cullable::new(&Model::cube(), &batch).range(100.0)], &looking_north());
    let shares: Vec<_> = culled.survivors.iter().map(|s| (s.id, s.share)).collect();
    assert!(matches!(shares[..], [(0, 1.0), (1, 0.3..0.7), (3, 0.25)]), "{shares:?}");
}

#[test]
fn a_population_is_skipped_while_its_declared_bounds_are_out_of_view() {
    let ahead = Population::new(Layout::Position, &[0.0, 0.0, -9.0]);
    let drawn = |population: Population| cubes(&population.into(), &looking_north()).counters.instances_drawn;
    assert_eq!(drawn(ahead.bounds([-1, -1, -10], [1, 1, -8])), 1);
    assert_eq!(drawn(ahead.bounds([-1, -1, 8], [1, 1, 10])), 0);
}
