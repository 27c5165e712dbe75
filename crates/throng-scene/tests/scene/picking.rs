use fastrand::Rng;
use glam::{DVec3, Vec3};
use throng_model::*;
use throng_scene::*;

use crate::{cube_at, random_instance, within};

fn northwards(x: f64) -> Ray {
    Ray::new([x, 0.0, 5.0], [0, 0, -1])
}

fn one(model: &Model) -> Scene {
    let mut scene = Scene::default();
    scene.place("it", model, Instance::default());
    scene
}

#[test]
fn a_pick_gives_key_instance_point_and_normal_even_far_from_the_origin() {
    for shift in [DVec3::ZERO, DVec3::new(7e5, 300.0, -4.3e6)] {
        let mut scene = Scene::default();
        let row = Batch::from_fn(2000, |i| {
            Instance::at(shift + DVec3::X * 3.0 * i as f64).stretch([-1.0, 1.0, 4.0])
        });
        scene.place("row", &Model::cube(), row);
        let hit = scene.pick(Ray::new(shift + DVec3::new(3000.2, 0.1, 50.0), [0, 0, -7])).unwrap();
        assert_eq!((hit.key, hit.instance), ("row".into(), 1000));
        assert!(hit.point.abs_diff_eq(shift + DVec3::new(3000.2, 0.1, 2.0), 1e-4));
        assert!((hit.distance - 48.0).abs() < 1e-4 && hit.normal.abs_diff_eq(Vec3::Z, 1e-5));
        assert_eq!(scene.pick(Ray::new(shift + DVec3::new(1.5, 0.0, 50.0), [0, 0, -1])), None);
    }
}

#[test]
fn picking_a_batch_agrees_with_trying_every_instance() {
    let (mut rng, model, mut hits) = (Rng::with_seed(10), cube_at(Vec3::new(1.0, 2.0, 0.0)), 0);
    let batch: Batch = (0..3000).map(|_| random_instance(&mut rng, 30.0)).collect();
    let mut scene = Scene::default();
    scene.place("all", &model, &batch);
    for _ in 0..100 {
        let ray = Ray::new(within(&mut rng, 35.0), within(&mut rng, 1.0));
        let cast = |(id, instance): (usize, &Instance)| {
            let inverse = instance.transform().inverse();
            let (origin, direction) =
                (inverse.transform_point3(ray.origin), inverse.transform_vector3(ray.direction));
            Some((model.ray_cast(origin.as_vec3(), direction.as_vec3(), f32::MAX, None, None)?.t, id))
        };
        let expected = batch.iter().filter_map(cast).min_by(|a, b| a.0.total_cmp(&b.0));
        assert_eq!(scene.pick(ray).map(|hit| hit.instance), expected.map(|hit| hit.1));
        hits += expected.iter().count();
    }
    assert!(hits > 15);
}

#[test]
fn a_pick_uses_the_full_mesh_whatever_level_is_drawn() {
    let mut model = Model::cube();
    model.set_levels(vec![Level::new(Model::quad().parts().to_vec(), 0.0)], false).unwrap();
    let mut scene = one(&model);
    scene.get_mut("it").unwrap().level(1);
    assert!((scene.pick(northwards(0.1)).unwrap().point.z - 0.5).abs() < 1e-5);
}

#[test]
fn a_pick_sees_through_holes_in_the_material_that_is_drawn() {
    let left_half = Texture::from_fn(16, 16, |x, _| [255, 255, 255, if x < 8 { 255 } else { 0 }]);
    let mut scene = one(&Model::quad());
    assert!(scene.pick(northwards(0.25)).is_some());
    scene.get_mut("it").unwrap().material(0, Material::default().with_colour_map(left_half).with_cutoff(0.5));
    assert!(scene.pick(northwards(-0.25)).is_some() && scene.pick(northwards(0.25)).is_none());
}

#[test]
fn a_model_is_picked_as_posed() {
    let mut builder = Model::builder();
    let (slot, node) = (builder.material(Material::default()), builder.node(Node::default()));
    builder.part(Part::new(Model::cube().parts()[0].mesh.clone(), slot).with_node(node));
    let values = vec![0.0, 0.0, 0.0, 8.0, 0.0, 0.0];
    let slide = Channel::new(node, Property::Translation, Interpolation::Linear, vec![0.0, 2.0], values);
    builder.clip(Clip::new("Slide", vec![slide]));
    let model = builder.build().unwrap();
    let stands_at = |scene: &Scene| (0..30).find(|&x| scene.pick(northwards(x.into())).is_some());

    let mut scene = one(&model);
    scene.time = 2.5;
    assert_eq!(stands_at(&scene), Some(0));
    scene.get_mut("it").unwrap().play(Playback::of(0).at(0.25).speed(2.0));
    assert_eq!(stands_at(&scene), Some(5), "5.25 s into a loop of 2 s");
    let mut pose = model.rest_pose();
    pose.set_translation(node, Vec3::X * 20.0);
    scene.get_mut("it").unwrap().pose(pose);
    assert_eq!(stands_at(&scene), Some(20));
}

#[test]
fn a_billboard_is_picked_as_turned() {
    let (mut scene, ray) = (one(&Model::quad()), Ray::new([5.0, 0.1, 0.3], [-1, 0, 0]));
    scene.camera = Camera::look_at([5, 0, 0], [0, 0, 0]);
    assert!(scene.pick(ray).is_none());
    for billboard in [Billboard::Facing, Billboard::Upright] {
        scene.get_mut("it").unwrap().billboard(billboard);
        assert!(scene.pick(ray).unwrap().normal.abs_diff_eq(Vec3::X, 1e-5));
    }
}

#[test]
fn what_is_not_drawn_is_not_picked_and_nor_are_scatters() {
    let (cube, near) = (Model::cube(), Instance::at([0, 0, 2]));
    let mut scene = one(&cube);
    scene.place("it", &cube, near);
    scene.place("hidden", &cube, near).visible(false);
    scene.place("out of range", &cube, near).range(1.0);
    scene.place("flat", &cube, near.scale(0.0));
    scene.place("thinned", &cube, Batch::from_iter([near]));
    scene.place("grown", &cube, Scatter::on("it").density(50.0));
    scene.detail.density_scale = 0.0;
    let hit = scene.pick(northwards(0.1)).unwrap();
    assert!(hit.key == "it".into() && (hit.point.z - 0.5).abs() < 1e-5);
    assert_eq!(scene.pick(Ray::new([0, 0, 5], [0, 0, 0])), None);
}
