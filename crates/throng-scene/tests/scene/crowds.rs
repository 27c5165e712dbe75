//! Playbacks, joints, sockets and masks, asked about with no GPU.

use glam::{DVec3, Quat};
use throng_model::Model;
use throng_scene::internal::{Groups, Source};
use throng_scene::*;

const MARCH: usize = 0;
const ATTACK: usize = 2;
const DEATH: usize = 3;
const YEAR: f64 = 31_536_000.0;

fn hand(playback: Playback, time: f64) -> DVec3 {
    let mut scene = Scene::default();
    scene.time = time;
    scene.place("it", &Model::soldier(), Instance::default().play(playback));
    scene.joint("it", 0, "right hand").unwrap().translation
}

#[track_caller]
fn assert_at(found: DVec3, expected: DVec3) {
    assert!(found.distance(expected) < 1e-4, "{found} is not {expected}");
}

#[test]
fn a_clip_that_plays_once_ends_and_holds_its_last_pose() {
    let soldier = Model::soldier();
    let (dying, length) = (Playback::of(DEATH).once().starting(YEAR), soldier.clips()[DEATH].duration());
    assert_eq!([-1.0, 1.3, 1.5].map(|since| dying.has_ended(&soldier, YEAR + since)), [false, false, true]);
    assert!(!Playback::of(DEATH).has_ended(&soldier, 9.0));
    assert_at(hand(dying, YEAR + 900.0), hand(Playback::of(DEATH).once().at(length), 0.0));
    assert_at(hand(dying, 0.0), hand(Playback::of(DEATH), 0.0));
    assert!(hand(dying, YEAR + 900.0).y < 0.5 && hand(dying, 0.0).y > 0.7);
}

#[test]
fn what_follows_a_fade_applies_to_the_clip_that_it_goes_to() {
    let (march, death) = (Playback::of(MARCH), Playback::of(DEATH));
    let fade = march.fade_to(death, 5.0, 0.2);
    assert_eq!(fade.once().speed(2.0).at(0.1), march.fade_to(death.once().speed(2.0).at(0.1), 5.0, 0.2));
    assert_eq!((fade.clip(), fade.latest().clip(), fade.clip_time(7.5)), (Some(MARCH), Some(DEATH), 2.5));
    assert_at(hand(fade.blend(ATTACK, 0.3), 5.4), hand(death.starting(5.0).blend(ATTACK, 0.3), 5.4));
}

#[test]
fn an_instance_fades_from_what_its_thing_plays_by_then() {
    let (march, attack) = (Playback::of(MARCH), Playback::of(ATTACK));
    let own = Playback::NONE.fade_to(Playback::of(DEATH).once(), 60.0, 0.2);
    for (outer, before) in [
        (march.fade_to(attack, 10.0, 0.2), attack.starting(10.0)),
        (march.fade_to(attack, 90.0, 0.2), march),
        (march.blend(ATTACK, 0.9), attack),
    ] {
        assert_at(hand(own.within(outer), 60.0), hand(before, 60.0));
    }
}

#[test]
fn an_agent_keeps_an_instances_turn_and_survives_a_scale_of_zero() {
    let turn = Quat::from_rotation_x(0.4) * Quat::from_rotation_y(2.0);
    let agent = Agent::from(Instance::default().rotate(turn).scale(3.0));
    assert!(Quat::from_array(agent.rotation).angle_between(turn) < 1e-3 && (agent.scale - 3.0).abs() < 1e-5);
    assert_eq!(Agent::from(Instance::default().scale(0.0)).rotation, Quat::IDENTITY.to_array());
}

fn down_at(point: DVec3) -> Ray {
    Ray::new(point + DVec3::Y * 9.0, [0.0, -1.0, 0.0])
}

#[test]
fn picking_passes_through_hidden_parts_and_what_a_filter_refuses() {
    let soldier = Model::soldier();
    let helmet = soldier.part_mask(["helmet"]).unwrap();
    let mut scene = Scene::default();
    scene.place(
        "stack",
        &soldier,
        Batch::from_fn(2, |id| Instance::at([0, 3 * id as i32, 0]).hide(helmet * id as u32)),
    );
    scene.place("bare", &soldier, Instance::at([5, 0, 0])).hide(["helmet"]);
    let top = scene.pick(down_at(DVec3::ZERO)).unwrap();
    let under = scene.pick_where(down_at(DVec3::ZERO), |_, id| id != 1).unwrap();
    let bare = scene.pick(down_at(DVec3::X * 5.0)).unwrap();
    assert_eq!([top.instance, under.instance], [1, 0]);
    assert!((top.distance + 3.0 - bare.distance).abs() < 1e-4 && under.distance < bare.distance - 0.02);
}

#[test]
fn what_is_held_is_picked_at_its_joint_while_its_holder_is_in_range() {
    let holder = Instance::at([4, 0, -20]).yaw(1.0).play(Playback::of(ATTACK));
    for (placement, id) in
        [(Placement::from(holder), 0), (Batch::from_iter([Instance::at([9, 0, 9]), holder]).into(), 1)]
    {
        let mut scene = Scene::new(Camera::look_at([0, 2, 0], [4, 0, -20]));
        scene.time = 0.5;
        scene.place("hero", &Model::soldier(), placement);
        scene.place(
            "ball",
            &Model::sphere(),
            Socket::on("hero", "right hand").offset(Instance::default().scale(0.2)),
        );
        let ray = down_at(scene.joint("hero", id, "right hand").unwrap().translation);
        let pick = |scene: &Scene| scene.pick_where(ray, |key, _| *key == "ball".into());
        let hit = pick(&scene).unwrap();
        assert!(hit.instance == id && (hit.distance - 8.9).abs() < 0.01, "{hit:?}");
        scene.get_mut("hero").unwrap().range(10.0);
        assert!(pick(&scene).is_none());
    }
}

#[test]
fn what_objects_hold_is_one_group_that_changes_only_when_they_move() {
    let (mut scene, mut groups) = (Scene::default(), Groups::default());
    for id in 0..50 {
        let playback = Playback::of(ATTACK).once().starting(if id == 0 { 0.0 } else { 99.0 });
        scene.place(format!("sword {id}"), &Model::sword(), Socket::on(id, "right hand"));
        scene.place(id, &Model::soldier(), Instance::at([id, 0, 0]).play(playback));
    }
    let [first, moved, same] = [0.0, 0.5, 0.5].map(|time| {
        scene.time = time;
        groups.update(&scene, &mut Notes::default());
        let Source::Objects(swords) = &groups.groups[0].source else {
            panic!("{:?}", groups.groups[0].source)
        };
        assert_at(swords.get(0).unwrap().position, scene.joint(0, 0, "right hand").unwrap().translation);
        swords.cells().revision
    });
    assert!(groups.groups.len() == 2 && first != moved && moved == same);
}
