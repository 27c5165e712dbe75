//! Throng follows entities as Bevy's own renderer does.

use std::time::Duration;

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::entity_disabling::Disabled;
use bevy::light::{NotShadowCaster, NotShadowReceiver};
use bevy::prelude::*;
use bevy_throng::ThrongDiagnostics;
use bevy_throng::prelude::*;
use bevy_throng::throng::{Lod, glam};

use crate::rocks::{By, Kind, boulder, paint, places};
use crate::stage::{SIZE, Stage};

fn batch_of(places: impl Iterator<Item = Transform>) -> ThrongBatch {
    ThrongBatch(places.map(|it| glam::Mat4::from_cols_array(&it.to_matrix().to_cols_array())).collect())
}

fn exact() -> Stage {
    let mut stage = Stage::new();
    stage.camera().insert(Msaa::Off);
    stage.settings().renderer.lod = Lod::Off;
    stage
}

/// Makes random edits, the same for each `seed`, and returns the picture after each round of them.
fn edited(stage: &mut Stage, by: By, kinds: &[Kind], seed: u64) -> Vec<crate::picture::Picture> {
    let mut random = fastrand::Rng::with_seed(seed);
    let parent = stage.spawn((Transform::default(), Visibility::default()));
    let mut live: Vec<Entity> = Vec::new();
    let round = |_| {
        for _ in 0..14 {
            let place =
                Transform::from_xyz(random.f32() * 10.0 - 5.0, random.f32() * 2.0, random.f32() * 8.0 - 5.0);
            let (kind, chosen) = (&kinds[random.usize(..kinds.len())], random.usize(..live.len().max(1)));
            let edit = if live.len() < 8 { 0 } else { random.u32(..11) };
            if edit == 0 {
                live.push(stage.spawn_by(by, kind, (place, ChildOf(parent))));
                continue;
            }
            let mut entity = stage.entity(live[chosen]);
            match edit {
                1 => _ = entity.insert(place),
                2 => _ = entity.insert(Visibility::Hidden),
                3 => _ = entity.insert(Visibility::Inherited),
                4 => _ = entity.insert(RenderLayers::layer(3)),
                5 => _ = entity.insert(RenderLayers::from_layers(&[0, 3])),
                6 => _ = entity.insert(NotShadowCaster),
                7 => _ = entity.insert(NotShadowReceiver),
                8 => _ = entity.remove::<(NotShadowCaster, NotShadowReceiver)>(),
                _ => stage.entity(live.swap_remove(chosen)).despawn(),
            }
        }
        stage.entity(parent).get_mut::<Transform>().unwrap().rotate_y(0.4);
        stage.picture()
    };
    let pictures = (0..6).map(round).collect();
    stage.entity(parent).despawn();
    pictures
}

#[test]
fn after_any_edits_single_copies_are_where_bevy_would_draw_them() {
    let mut stage = exact();
    stage.ground();
    stage.sun();
    let bare = stage.picture();
    let kinds = [
        stage.kind(Cuboid::from_length(1.5), paint(0.8, 0.3, 0.2)),
        stage.kind(Cuboid::new(0.6, 3.0, 1.0), paint(0.2, 0.3, 0.9)),
    ];
    let [bevys, throngs] = [By::Bevy, By::Throng].map(|by| edited(&mut stage, by, &kinds, 7));
    for (round, (bevys, throngs)) in bevys.iter().zip(&throngs).enumerate() {
        throngs.assert_like(bevys, 3, &format!("round {round}"));
        throngs.assert_unlike(&bare, 20, "edits");
    }
    stage.picture().assert_like(&bare, 0, "all gone");
}

#[test]
fn a_component_that_is_taken_away_no_longer_counts() {
    let mut stage = exact();
    let kind = stage.kind(Cuboid::from_length(3.0), StandardMaterial { unlit: true, ..default() });
    let bare = stage.picture();
    let cube = stage.spawn_by(By::Throng, &kind, Transform::default());
    let plain = stage.picture();
    plain.assert_unlike(&bare, 20, "a cube");

    stage.entity(cube).insert(RenderLayers::layer(1));
    stage.picture().assert_like(&bare, 0, "on another layer");
    stage
        .entity(cube)
        .remove::<RenderLayers>()
        .insert(ThrongStyle { colour: Color::srgb(1.0, 0.0, 0.0), ..default() });
    let red = stage.picture().at(SIZE / 2);
    assert!(red.x > 3.0 * red.y, "{red}");
    stage.entity(cube).remove::<ThrongStyle>().insert(ThrongBatch::default());
    stage.picture().assert_like(&bare, 0, "an empty batch");
    stage.entity(cube).remove::<ThrongBatch>();
    stage.picture().assert_like(&plain, 0, "single again");
    stage.entity(cube).insert(Disabled);
    stage.picture().assert_like(&bare, 0, "disabled");
    stage.entity(cube).remove::<Disabled>();
    stage.picture().assert_like(&plain, 0, "enabled");
}

#[test]
fn a_batch_is_in_its_entitys_space_and_can_be_edited() {
    let mut stage = exact();
    stage.ground();
    stage.sun();
    let kind = stage.kind(boulder(), paint(0.7, 0.6, 0.5));
    let place = Transform::from_xyz(1.0, 0.5, -1.0)
        .with_rotation(Quat::from_rotation_y(0.7))
        .with_scale(Vec3::new(0.8, 1.5, 0.8));
    let parent = stage.spawn((place, Visibility::default()));
    let singles: Vec<_> =
        places().map(|own| stage.spawn_by(By::Bevy, &kind, (own, ChildOf(parent)))).collect();
    let whole = stage.picture();
    stage.entity(singles[5]).despawn();
    stage.entity(parent).insert(Transform::default());
    let edited = stage.picture();
    stage.entity(parent).despawn();
    let bare = stage.picture();

    let batch = stage.spawn((Throng3d(kind.model.clone()), batch_of(places()), place));
    stage.picture().assert_like(&whole, 3, "a moved batch");
    stage.entity(batch).insert(Transform::default()).get_mut::<ThrongBatch>().unwrap().remove(5);
    stage.picture().assert_like(&edited, 3, "an edited batch");
    stage.entity(batch).insert(Visibility::Hidden);
    stage.picture().assert_like(&bare, 0, "a hidden batch");
}

#[test]
fn a_scatter_grows_on_bevys_ground_or_on_throngs_and_follows_it() {
    let mut stage = exact();
    stage.sun();
    let slab = stage.kind(Cuboid::new(5.0, 0.2, 5.0), paint(0.4, 0.3, 0.2));
    let peg =
        stage.kind(Cuboid::new(0.2, 1.0, 0.2), StandardMaterial { unlit: true, ..paint(0.0, 1.0, 0.0) });
    let ground = stage.spawn_twin(&slab, Transform::from_xyz(-3.5, 0.0, 0.0));
    stage.hand_twins_to(By::Bevy);
    stage.spawn((Throng3d(peg.model.clone()), ThrongScatter::on(ground, |rule| rule.density(3.0))));
    let green_by_half = |picture: &crate::picture::Picture| {
        [0, SIZE.x / 2].map(|x| {
            let half = picture.crop(UVec2::X * x, SIZE / UVec2::new(2, 1));
            half.pixels.iter().filter(|it| it[1] > it[0].saturating_add(60)).count()
        })
    };
    let [left, right] = green_by_half(&stage.assert_twins_alike(3, "a scatter"));
    assert!(left > 500 && right == 0, "{left}, {right}");
    stage.entity(ground).insert((Transform::from_xyz(3.5, 0.0, 0.0), Visibility::Hidden));
    let [left, right] = green_by_half(&stage.picture());
    assert!(left == 0 && right > 500, "{left}, {right}");
}

#[test]
fn a_crowd_plays_its_clip_in_bevys_time_with_a_sword_in_each_hand() {
    let mut stage = exact();
    stage.sun();
    let (soldier, sword) = (Model::soldier(), stage.add(Model::sword()));
    let march = Playback::of(soldier.clip_index("March").unwrap());
    let rank = |ahead: f32| {
        Batch::from_fn(4, |id| {
            Instance::at([id as f32 * 3.0 - 4.5, -1.0, 2.0]).scale(2.5).play(march.at(ahead))
        })
    };
    let soldier = stage.add(soldier);
    let army = stage.spawn((Throng3d(soldier), ThrongBatch(rank(0.25))));
    let unarmed = stage.picture();
    stage.spawn((Throng3d(sword), ThrongSocket { holder: army, joint: "right hand".into() }));
    let ahead = stage.picture();
    ahead.assert_unlike(&unarmed, 1, "swords");
    stage.entity(army).insert(ThrongBatch(rank(0.0)));
    stage.picture().assert_unlike(&ahead, 5, "another moment");

    stage.world_mut().resource_mut::<Time<Virtual>>().advance_by(Duration::from_millis(250));
    stage.picture().assert_like(&ahead, 0, "a quarter of a second later");
}

#[test]
fn only_what_changes_is_sent_and_despawning_frees_the_memory() {
    let mut stage = exact();
    let small = stage.add(Model::cube());
    let spawn = |stage: &mut Stage, id: i32| {
        stage.spawn((Throng3d(small.clone()), Transform::from_xyz(id as f32, 0.0, -500.0)))
    };
    let singles: Vec<_> = (0..5000).map(|id| spawn(&mut stage, id)).collect();
    stage.run(4);
    assert_eq!(stage.diagnostic(ThrongDiagnostics::INSTANCES), 5000.0);
    assert_eq!(stage.diagnostic(ThrongDiagnostics::BYTES_UPLOADED), 0.0);
    stage.entity(singles[2500]).insert(Transform::default());
    stage.run(2);
    let sent = stage.diagnostic(ThrongDiagnostics::BYTES_UPLOADED);
    assert!((1.0..=1000.0).contains(&sent), "{sent} bytes for one move");
    stage.run(4);
    let before = stage.diagnostic(ThrongDiagnostics::GPU_BYTES);

    for keeps_camera in [true, false] {
        let large = stage.add(Model::boulder());
        let (id, behind) = (large.id(), Batch::from_fn(400_000, |id| Instance::at([id as f64, 0.0, 500.0])));
        let batch = stage.spawn((Throng3d(large), ThrongBatch(behind)));
        stage.run(3);
        assert!(stage.diagnostic(ThrongDiagnostics::GPU_BYTES) > before + 25e6);
        stage.entity(batch).despawn();
        stage.camera().get_mut::<Camera>().unwrap().is_active = keeps_camera;
        stage.run(130);
        assert!(!stage.world().resource::<Assets<ThrongModel>>().contains(id));
        let after = stage.diagnostic(ThrongDiagnostics::GPU_BYTES);
        assert!(after < before + 2e6, "{after} bytes, against {before} before");
    }
}

#[test]
fn layers_that_are_no_longer_used_make_room_for_others() {
    let mut stage = exact();
    let cube = stage.kind(Cuboid::from_length(3.0), StandardMaterial { unlit: true, ..default() });
    stage.spawn_by(By::Throng, &cube, Transform::from_xyz(-4.0, 0.0, 0.0));
    let mover = stage.spawn_by(By::Throng, &cube, Transform::default());
    let expected = stage.picture();
    for layer in 1..50 {
        stage.entity(mover).insert(RenderLayers::layer(layer));
        stage.run(1);
    }
    stage.picture().assert_unlike(&expected, 20, "on a layer that is not shown");
    stage.camera().insert(RenderLayers::from_layers(&[0, 49]));
    stage.picture().assert_like(&expected, 0, "on the fiftieth layer");
}

#[test]
fn the_last_of_many_single_copies_can_still_be_moved_and_removed() {
    let mut stage = exact();
    let cube = stage.kind(Cuboid::from_length(3.0), StandardMaterial { unlit: true, ..default() });
    let lone = stage.spawn_by(By::Throng, &cube, Transform::default());
    let expected = stage.picture();
    stage.entity(lone).despawn();
    let mut many: Vec<_> =
        (0..3000).map(|_| stage.spawn_by(By::Throng, &cube, Transform::from_xyz(4.0, 0.0, 0.0))).collect();
    stage.camera().get_mut::<Camera>().unwrap().is_active = false;
    stage.run(2);
    let last = [many.remove(2900), many.remove(1500)];
    many.into_iter().for_each(|entity| stage.entity(entity).despawn());
    stage.run(2);
    stage.entity(last[0]).insert(Transform::default());
    stage.entity(last[1]).despawn();
    stage.camera().get_mut::<Camera>().unwrap().is_active = true;
    stage.picture().assert_like(&expected, 0, "closed up");
}
