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
fn searches_follow_edits_and_leave_earlier_clones_as_they_were() {
    let rng = &mut Rng::with_seed(3);
    let mut batch: Batch = (0..20_400).map(|_| random_instance(rng, 100.0)).collect();
    let region = Region::sphere([0; 3], 40.0);
    for _ in 0..20 {
        let (earlier, found) = (batch.clone(), batch.within(&region));
        assert_eq!(found, ids(&batch, |at| at.length() <= 40.0));
        batch.remove(found[rng.usize(..found.len())]);
        batch.extend((0..10).map(|_| random_instance(rng, 30.0)));
        for _ in 0..20 {
            if let Some(moved) = batch.get_mut(rng.usize(..20_400)) {
                moved.position = within(rng, 50.0).as_dvec3();
            }
        }
        assert_ne!(batch.within(&region), found);
        assert_eq!(earlier.within(&region), found);
    }
}

#[test]
fn what_cannot_be_drawn_is_not_found() {
    let mut row = Batch::from_fn(2000, |id| Instance::at([id as f64, 0.0, 0.0]).scale((id % 2) as f32));
    let region = Region::sphere([10, 0, 0], 3.5);
    assert_eq!(row.within(&region), [7, 9, 11, 13]);
    *row.get_mut(9).unwrap() = Instance::at([9, 0, 0]).scale(0.0);
    *row.get_mut(10).unwrap() = Instance::at([10, 0, 0]);
    assert_eq!(row.within(&region), [7, 10, 11, 13]);
}

#[test]
fn a_batch_reaches_in_where_its_instances_would_as_objects() {
    let (rng, tree) = (&mut Rng::with_seed(4), Model::conifer());
    let wood: Batch = (0..3000).map(|_| random_instance(rng, 150.0)).collect();
    let (mut together, mut apart) = (Scene::default(), Scene::default());
    together.place("wood", &tree, &wood);
    wood.iter().for_each(|(id, instance)| _ = apart.place(id, &tree, instance));
    for _ in 0..20 {
        let region = Region::sphere(within(rng, 100.0), 25.0).touching();
        let found = Vec::from_iter(together.within(&region).iter().map(|it| it.instance.to_string()));
        assert!(found.len() > wood.within(&region).len());
        assert_eq!(found, Vec::from_iter(apart.within(&region).iter().map(|it| it.key.to_string())));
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
