use glam::{Mat4, Vec3};
use throng_model::{Material, Model};
use throng_scene::*;

#[test]
fn a_scene_is_a_value() {
    fn shareable<T: Send + Sync>(_: &T) {}
    let state = |x: f64| {
        let mut scene = Scene::default();
        scene.place("row", &Model::cube(), Batch::from_fn(600, |i| Instance::at([x, i as f64, 0.0])));
        scene.place(7, &Model::quad(), Mat4::IDENTITY).colour([1.0, 0.0, 0.0]);
        scene
    };
    let (mut scene, kept) = (state(0.0), state(0.0).clone());
    shareable(&scene);
    assert_eq!(scene, kept);
    assert_ne!(scene, state(1.0));
    assert!(scene.remove(7).is_some() && scene.remove(7).is_none());
    assert_ne!(scene, kept);
    assert!(format!("{kept:?}").len() < 5000, "Debug must not list every instance");
}

#[test]
fn keys_are_equal_across_integer_types_and_differ_from_names() {
    assert_eq!(Key::from(7u32), Key::from(7i64));
    assert_eq!(Key::from(7usize).as_number(), Some(7));
    assert_ne!(Key::from(7), Key::from("7"));
    assert_ne!(Key::from(-1), Key::from(u64::MAX));
    assert_eq!(Key::from(-1).to_string(), "-1");
    assert_eq!(Key::from("oak".to_owned()).as_name(), Some("oak"));
}

#[test]
fn everything_set_can_be_read_back() {
    let (cube, red) = (Model::cube(), Material::new([1.0, 0.0, 0.0]));
    let (light, shader) = (Light::point([0, 1, 0]), Shader::new("").with_padding(2.0));
    let mut scene = Scene::default();
    let it = scene.place("it", &cube, Instance::at([1, 2, 3]));
    it.visible(false).colour([0.1, 0.2, 0.3]).material(0, Material::default()).material(0, red.clone());
    it.casts_shadows(false).receives_shadows(false).range(9.0).tolerance(2.0).fade(0.3).level(4).sway(0.5);
    it.blend(Blend::Additive).billboard(Billboard::Upright).light(light).rig(Rig::new().with(light));
    it.shader(&shader).play(Playback::of(2).at(1.0).blend(1, 0.25)).pose(cube.rest_pose());

    let Placed { colour, playback, style, placement, .. } = scene.get("it").unwrap();
    assert_eq!((*colour, placement), ([0.1, 0.2, 0.3], &Placement::One(Instance::at([1, 2, 3]))));
    assert_eq!((playback.clip(), playback.time, playback.blended()), (Some(2), 1.0, Some((1, 0.25))));
    assert!(!style.visible && !style.casts_shadows && !style.receives_shadows);
    assert_eq!([style.range, style.tolerance, style.fade, style.sway], [9.0, 2.0, 0.3, 0.5].map(Some));
    assert_eq!(style.level, Some(4));
    assert_eq!((style.blend, style.billboard), (Blend::Additive, Some(Billboard::Upright)));
    assert_eq!((style.materials().len(), style.material(&cube, 0)), (1, Some(&red)));
    assert_eq!((style.light(), style.rig().unwrap().lights()), (Some(light), &[light][..]));
    assert_eq!((style.shader(), style.pose()), (Some(&shader), Some(&cube.rest_pose())));
}

#[test]
fn a_rig_replaces_the_sun() {
    let mut scene = Scene::default();
    assert_eq!(scene.active_sun(), Some(Sun::default()));
    scene.rig = Some(Rig::new());
    assert_eq!(scene.active_sun(), None);
    scene.rig = Some(Rig::new().with_sun(Sun::towards(Vec3::NEG_Y)));
    assert_eq!(scene.active_sun(), Some(Sun::towards(Vec3::NEG_Y)));
}

#[test]
fn notes_map_subjects_to_causes_without_repeats() {
    let mut notes = Notes::default();
    notes.warn("oak", "leaning");
    notes.warn("oak", "leaning");
    assert!(!notes.has_errors());
    notes.error(7, "fallen");
    assert_eq!((notes.get("oak").len(), notes.get(7).len(), notes.get("ash").len()), (1, 1, 0));
    assert!(notes.has_errors());
    assert_eq!(notes.to_string(), "error: 7: fallen\nwarning: oak: leaning\n");
}

#[test]
fn parameters_are_sixteen_bytes_and_default_to_nothing() {
    assert_eq!(bytemuck::cast::<_, [f32; 4]>(InstanceParameters::NEUTRAL), [0.0, 0.0, 1.0, 1.0]);
    assert_eq!(bytemuck::cast::<_, [f32; 4]>(InstanceParameters::default()), [0.0; 4]);
    assert_eq!(Instance::from(Mat4::IDENTITY).parameters, InstanceParameters::NEUTRAL);
}
