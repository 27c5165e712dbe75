//! The figure, armed: a helmet, a shield, a hand to hold a sword, and clips for a fight.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Quat, Vec2, Vec3};

use super::figure::{
    ARM, CHEST, FOOT, FOREARM, HEAD, HIPS, JOINTS, SHIN, SIDES, Stance, THIGH, clip, idle, side_joint,
    undressed, walk,
};
use super::sketch::{Ring, Sketch, assemble, smoothstep};
use crate::{Material, Model, Node, Part};

const STEEL: Vec3 = Vec3::new(0.27, 0.28, 0.3);
const BLADE: Vec3 = Vec3::new(0.6, 0.62, 0.66);
const BRASS: Vec3 = Vec3::new(0.55, 0.38, 0.1);
const LEATHER: Vec3 = Vec3::new(0.09, 0.045, 0.02);
const PAINT: Vec3 = Vec3::splat(0.8);
const LEFT: f32 = 1.0;
const RIGHT: f32 = -1.0;

/// Adds a tube along `axis` through `([distance, radius, radius], colour)` rows.
fn turned(mut sketch: Sketch, axis: Vec3, sides: u32, rows: &[([f32; 3], Vec3)]) -> Sketch {
    let ring = |&([along, width, depth], colour): &([f32; 3], Vec3)| Ring {
        centre: axis * along,
        radii: Vec2::new(width, depth),
        colour,
    };
    sketch.tube(&rows.iter().map(ring).collect::<Vec<_>>(), sides);
    sketch
}

#[rustfmt::skip]
fn helmet() -> Sketch {
    turned(Sketch::default(), Vec3::Y, 12, &[
        ([0.15, 0.0, 0.0], LEATHER), ([0.155, 0.125, 0.14], STEEL), ([0.175, 0.098, 0.116], STEEL),
        ([0.23, 0.088, 0.104], STEEL), ([0.275, 0.05, 0.06], STEEL), ([0.31, 0.0, 0.0], STEEL),
    ])
}

#[rustfmt::skip]
fn shield() -> Sketch {
    turned(Sketch::default(), Vec3::Z, 16, &[
        ([0.0, 0.0, 0.0], LEATHER), ([0.005, 0.29, 0.29], LEATHER), ([0.02, 0.3, 0.3], STEEL),
        ([0.032, 0.27, 0.27], STEEL), ([0.034, 0.265, 0.265], PAINT), ([0.058, 0.07, 0.07], PAINT),
        ([0.06, 0.066, 0.066], STEEL), ([0.1, 0.0, 0.0], STEEL),
    ])
}

#[rustfmt::skip]
pub(super) fn sword() -> Model {
    let hilt = turned(Sketch::default(), Vec3::Y, 16, &[
        ([-0.11, 0.0, 0.0], BRASS), ([-0.104, 0.018, 0.018], BRASS), ([-0.09, 0.026, 0.026], BRASS),
        ([-0.076, 0.021, 0.021], BRASS), ([-0.068, 0.014, 0.014], BRASS), ([-0.066, 0.013, 0.013], LEATHER),
        ([0.0, 0.017, 0.018], LEATHER), ([0.06, 0.015, 0.016], LEATHER), ([0.062, 0.016, 0.085], BRASS),
        ([0.072, 0.019, 0.1], BRASS), ([0.082, 0.016, 0.095], BRASS), ([0.084, 0.0, 0.0], BRASS),
    ]);
    let whole = turned(hilt, Vec3::Y, 4, &[
        ([0.08, 0.009, 0.032], BLADE), ([0.7, 0.007, 0.026], BLADE), ([0.8, 0.0, 0.0], BLADE),
    ]);
    assemble([(whole, Material::default().with_name("sword").with_roughness(0.45).with_metallic(0.4))])
}

fn bend(stance: &mut Stance, side: f32, angles: &[(usize, f32)]) {
    for &(joint, angle) in angles {
        stance.turns[side_joint(side, joint)] = Quat::from_rotation_x(angle);
    }
}

/// With the shield before the chest, and the sword ready.
fn on_guard(mut stance: Stance) -> Stance {
    bend(&mut stance, RIGHT, &[(ARM, -0.25), (FOREARM, -1.0)]);
    bend(&mut stance, LEFT, &[(ARM, -0.35)]);
    stance.turns[side_joint(LEFT, FOREARM)] = Quat::from_rotation_y(-0.5) * Quat::from_rotation_x(-1.2);
    stance
}

fn attack(phase: f32) -> Stance {
    let (mut stance, share) = (on_guard(idle(0.0)), phase / TAU);
    let struck = smoothstep(0.42, 0.6, share);
    let (raised, lunge) = (smoothstep(0.0, 0.4, share) - struck, struck - smoothstep(0.68, 1.0, share));
    bend(&mut stance, RIGHT, &[(ARM, -0.25 - 2.2 * raised - 0.5 * lunge), (FOREARM, -1.0 + 0.8 * lunge)]);
    bend(&mut stance, RIGHT, &[(THIGH, 0.15 + 0.15 * lunge), (SHIN, 0.2), (FOOT, -0.35)]);
    bend(&mut stance, LEFT, &[(THIGH, -0.4 - 0.25 * lunge), (SHIN, 0.35 + 0.3 * lunge)]);
    stance.turns[CHEST] =
        Quat::from_rotation_y(0.45 * (lunge - raised)) * Quat::from_rotation_x(0.3 * lunge - 0.1 * raised);
    Stance { hips: Vec3::new(0.0, -0.04 - 0.05 * lunge, 0.12 * lunge), ..stance }
}

fn death(phase: f32) -> Stance {
    let (Stance { turns: standing, .. }, share) = (on_guard(idle(0.0)), phase / TAU);
    let fallen = (share / 0.8).min(1.0).powi(2);
    let buckled = smoothstep(0.0, 0.45, share) - smoothstep(0.55, 1.0, share);
    let mut lying = [Quat::IDENTITY; JOINTS];
    (lying[HIPS], lying[HEAD]) = (Quat::from_rotation_x(-FRAC_PI_2), Quat::from_rotation_y(0.7));
    lying[side_joint(LEFT, ARM)] = Quat::from_rotation_z(0.9) * Quat::from_rotation_y(-1.0);
    lying[side_joint(RIGHT, ARM)] = Quat::from_rotation_z(-1.2) * Quat::from_rotation_y(-FRAC_PI_2);
    let turns = std::array::from_fn(|joint| standing[joint].slerp(lying[joint], fallen));
    let mut stance = Stance { hips: Vec3::new(0.0, -0.83 * fallen - 0.12 * buckled, -0.55 * fallen), turns };
    for side in SIDES {
        bend(&mut stance, side, &[(THIGH, -0.7 * buckled - 0.1 * side * fallen), (SHIN, 1.2 * buckled)]);
    }
    stance
}

pub(super) fn soldier() -> Model {
    let (mut builder, slot) = undressed();
    let mut held = |name, parent, translation: [f32; 3], rotation| {
        builder.node(Node { rotation, ..Node::new(name, Some(parent), translation.into()) })
    };
    let forward = Quat::from_rotation_x(FRAC_PI_2);
    held("right hand", side_joint(RIGHT, FOREARM), [-0.018, -0.33, 0.01], forward);
    let on_head = held("helmet", HEAD, [0.0, 0.0, 0.005], Quat::IDENTITY);
    let on_arm =
        held("shield", side_joint(LEFT, FOREARM), [0.04, -0.36, 0.0], Quat::from_rotation_z(0.45) * forward);

    builder.part(Part::new(helmet().mesh(), slot).with_node(on_head));
    builder.part(Part::new(shield().mesh(), slot).with_node(on_arm));
    builder.clip(clip("March", 1.1, |phase| on_guard(walk(phase))));
    builder.clip(clip("Guard", 4.0, |phase| on_guard(idle(phase))));
    builder.clip(clip("Attack", 1.2, attack));
    builder.clip(clip("Death", 1.4, death));
    builder.build().expect("the soldier's parts and clips name only its own nodes")
}
