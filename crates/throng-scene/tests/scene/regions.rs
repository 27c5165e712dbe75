//! Queries, against a look at every instance.

use fastrand::Rng;
use glam::DVec3;
use throng_model::Model;
use throng_scene::{Batch, Camera, Instance, Region, Scene};

use crate::{random_instance, within};

fn ids(batch: &Batch, is_in: impl Fn(DVec3) -> bool) -> Vec<usize> {
    batch.iter().filter(|(_, instance)| is_in(instance.position)).map(|(id, _)| id).collect()
}

#[test]
fn spheres_and_boxes_find_what_a_full_search_does() {
    let rng = &mut Rng::with_seed(1);
    let sorted: Batch = (0..20_000).map(|_| random_instance(rng, 100.0)).collect();
    for mut batch in [sorted.clone(), sorted.dynamic()] {
        let mut found = 0;
        // Enough searches between edits for a dynamic batch to sort itself.
        for turn in 0..100 {
            if turn % 30 == 29 {
                batch.remove(rng.usize(..20_000));
                batch.update(|id, it| it.position.x += (id % 3) as f64 * 20.0 - 20.0);
            }
            let ([a, b], radius) = ([(); 2].map(|()| within(rng, 100.0).as_dvec3()), 30.0 * rng.f64());
            let in_sphere = batch.within(&Region::sphere(a, radius));
            assert_eq!(in_sphere, ids(&batch, |at| at.distance(a) <= radius));
            let is_between = |at: DVec3| at.cmpge(a.min(b)).all() && at.cmple(a.max(b)).all();
            assert_eq!(batch.within(&Region::between(a, b)), ids(&batch, is_between));
            found += in_sphere.len();
        }
        assert!(found > 2000);
        for nonsense in [
            Region::sphere([0; 3], -1.0),
            Region::sphere([f64::NAN; 3], 9e9),
            Region::between([f64::NAN; 3], [0; 3]),
        ] {
            assert!(batch.within(&nonsense).is_empty());
        }
    }
}

#[test]
fn a_dragged_rectangle_finds_what_is_projected_into_it() {
    let (rng, far) = (&mut Rng::with_seed(2), DVec3::new(5e5, 0.0, 4e6));
    let batch: Batch = (0..5000).map(|_| Instance::at(far + within(rng, 60.0).as_dvec3())).collect();
    let camera = Camera::look_at(far + DVec3::new(5.0, 20.0, 30.0), far);
    for camera in [camera, camera.orthographic(50.0)] {
        let is_in = |at: DVec3| {
            let clip = camera.projection(2.0, true).as_dmat4() * camera.view() * at.extend(1.0);
            let [x, y] = [(clip.x / clip.w + 1.0) * 400.0, (1.0 - clip.y / clip.w) * 200.0];
            (0.0..=clip.w).contains(&clip.z) && (100.0..=500.0).contains(&x) && (30.0..=150.0).contains(&y)
        };
        let found = batch.within(&Region::on_screen(&camera, [500.0, 30.0], [100.0, 150.0], [800, 400]));
        assert!(found.len() > 20 && found == ids(&batch, is_in), "{}", found.len());
    }
}

#[test]
fn a_scene_finds_visible_things_and_those_that_reach_in() {
    let mut scene = Scene::default();
    scene.place("row", &Model::sphere(), Batch::from_fn(9, |id| Instance::at([2 * id as i32, 0, 0])));
    scene.place("large", &Model::sphere(), Instance::at([4, 9, 0]).scale(16.0));
    scene.place("unseen", &Model::sphere(), Instance::at([4, 0, 0])).visible(false);
    let found =
        |region| Vec::from_iter(scene.within(&region).iter().map(|it| format!("{} {}", it.key, it.instance)));
    assert_eq!(found(Region::sphere([4, 0, 0], 1.6)), ["row 2"]);
    assert_eq!(found(Region::sphere([4, 0, 0], 1.6).touching()), ["row 1", "row 2", "row 3", "large 0"]);
}
