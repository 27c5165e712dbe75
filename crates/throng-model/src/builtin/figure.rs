//! A skinned person, facing +Z.

use std::f32::consts::TAU;

use glam::{Mat4, Quat, Vec2, Vec3};

use super::sketch::{Ring, Sketch, matt, smoothstep};
use crate::{Channel, Clip, Interpolation, Model, ModelBuilder, Node, Part, Property, Skin};

pub(super) const HIPS: usize = 0;
pub(super) const CHEST: usize = 1;
pub(super) const HEAD: usize = 2;
// The joints of one side, counted from `side_joint`.
pub(super) const THIGH: usize = 0;
pub(super) const SHIN: usize = 1;
pub(super) const FOOT: usize = 2;
pub(super) const ARM: usize = 3;
pub(super) const FOREARM: usize = 4;
pub(super) const JOINTS: usize = 13;
pub(super) const SIDES: [f32; 2] = [1.0, -1.0];
const HIP_HEIGHT: f32 = 0.95;

const SKIN: Vec3 = Vec3::new(0.55, 0.32, 0.21);
const HAIR: Vec3 = Vec3::new(0.05, 0.028, 0.015);
const SHIRT: Vec3 = Vec3::new(0.72, 0.7, 0.66);
const TROUSERS: Vec3 = Vec3::new(0.05, 0.075, 0.14);
const SHOE: Vec3 = Vec3::new(0.045, 0.03, 0.022);

pub(super) fn side_joint(side: f32, joint: usize) -> usize {
    joint + if side > 0.0 { 3 } else { 8 }
}

/// Each joint's name, parent and position at rest.
fn joints() -> Vec<(String, Option<usize>, Vec3)> {
    let spine = [("hips", None, HIP_HEIGHT), ("chest", Some(HIPS), 1.12), ("head", Some(CHEST), 1.54)];
    let mut joints = spine.map(|(name, parent, y)| (name.to_owned(), parent, Vec3::Y * y)).to_vec();
    for (side, prefix) in SIDES.into_iter().zip(["left", "right"]) {
        let limbs = [
            ("thigh", HIPS, 0.09, 0.92),
            ("shin", side_joint(side, THIGH), 0.095, 0.5),
            ("foot", side_joint(side, SHIN), 0.1, 0.08),
            ("arm", CHEST, 0.195, 1.43),
            ("forearm", side_joint(side, ARM), 0.235, 1.15),
        ];
        joints.extend(limbs.map(|(name, parent, x, y)| {
            (format!("{prefix} {name}"), Some(parent), Vec3::new(x * side, y, 0.0))
        }));
    }
    joints
}

/// Adds a tube of `([x, y, z, half width, half depth], colour)` rows. `bones` lists joints from the top down, each with
/// the height at which the next takes over.
fn member(body: &mut Sketch, side: f32, sides: u32, rows: &[([f32; 5], Vec3)], bones: &[(usize, f32)]) {
    let ring = |&([x, y, z, width, depth], colour): &([f32; 5], Vec3)| Ring {
        centre: Vec3::new(x * side, y, z),
        radii: Vec2::new(width, depth),
        colour,
    };
    body.tube(&rows.iter().map(ring).collect::<Vec<_>>(), sides);
    let vertices = &mut body.vertices;
    for &[_, y, _] in &vertices.positions[vertices.joints.len()..] {
        let upper = bones.iter().position(|&(_, end)| y > end - 0.06).unwrap_or(bones.len() - 1);
        let ((joint, end), (next, _)) = (bones[upper], bones[(upper + 1).min(bones.len() - 1)]);
        let share = if joint == next { 1.0 } else { smoothstep(end - 0.06, end + 0.06, y) };
        vertices.joints.push([joint as u16, if share < 1.0 { next as u16 } else { 0 }, 0, 0]);
        vertices.weights.push([share, 1.0 - share, 0.0, 0.0]);
    }
}

#[rustfmt::skip]
fn body() -> Sketch {
    let mut body = Sketch::default();
    member(&mut body, 1.0, 16, &[
        ([0.0, 0.83, 0.0, 0.0, 0.0], TROUSERS), ([0.0, 0.87, 0.0, 0.14, 0.09], TROUSERS),
        ([0.0, 0.94, 0.0, 0.172, 0.11], TROUSERS), ([0.0, 1.0, 0.0, 0.162, 0.104], TROUSERS),
        ([0.0, 1.005, 0.0, 0.17, 0.112], SHIRT), ([0.0, 1.12, 0.0, 0.153, 0.104], SHIRT),
        ([0.0, 1.24, 0.0, 0.166, 0.116], SHIRT), ([0.0, 1.35, 0.0, 0.182, 0.12], SHIRT),
        ([0.0, 1.44, 0.0, 0.195, 0.098], SHIRT), ([0.0, 1.49, 0.0, 0.14, 0.072], SHIRT),
        ([0.0, 1.52, 0.0, 0.058, 0.056], SHIRT), ([0.0, 1.525, 0.0, 0.05, 0.05], SKIN),
        ([0.0, 1.6, 0.0, 0.045, 0.047], SKIN),
    ], &[(HEAD, 1.56), (CHEST, 1.1), (HIPS, 0.0)]);
    member(&mut body, 1.0, 14, &[
        ([0.0, 1.56, 0.025, 0.0, 0.0], SKIN), ([0.0, 1.575, 0.025, 0.045, 0.055], SKIN),
        ([0.0, 1.62, 0.018, 0.069, 0.084], SKIN), ([0.0, 1.68, 0.012, 0.078, 0.094], SKIN),
        ([0.0, 1.74, 0.01, 0.072, 0.088], SKIN), ([0.0, 1.775, 0.01, 0.0, 0.0], SKIN),
    ], &[(HEAD, 0.0)]);
    member(&mut body, 1.0, 14, &[
        ([0.0, 1.61, -0.035, 0.0, 0.0], HAIR), ([0.0, 1.63, -0.028, 0.062, 0.058], HAIR),
        ([0.0, 1.69, -0.012, 0.085, 0.09], HAIR), ([0.0, 1.745, 0.006, 0.083, 0.101], HAIR),
        ([0.0, 1.785, 0.008, 0.055, 0.068], HAIR), ([0.0, 1.8, 0.008, 0.0, 0.0], HAIR),
    ], &[(HEAD, 0.0)]);
    for side in SIDES {
        let joint = |joint| side_joint(side, joint);
        member(&mut body, side, 12, &[
            ([0.1, 0.07, 0.0, 0.048, 0.052], TROUSERS), ([0.1, 0.16, 0.0, 0.047, 0.05], TROUSERS),
            ([0.098, 0.34, -0.008, 0.059, 0.065], TROUSERS), ([0.096, 0.45, 0.0, 0.056, 0.06], TROUSERS),
            ([0.095, 0.5, 0.004, 0.058, 0.063], TROUSERS), ([0.094, 0.56, 0.004, 0.062, 0.067], TROUSERS),
            ([0.092, 0.72, 0.004, 0.078, 0.085], TROUSERS), ([0.088, 0.86, 0.0, 0.086, 0.096], TROUSERS),
            ([0.08, 0.96, 0.0, 0.075, 0.085], TROUSERS),
        ], &[(HIPS, 0.92), (joint(THIGH), 0.5), (joint(SHIN), 0.0)]);
        member(&mut body, side, 8, &[
            ([0.1, 0.045, -0.072, 0.0, 0.0], SHOE), ([0.1, 0.045, -0.055, 0.038, 0.042], SHOE),
            ([0.1, 0.05, 0.02, 0.046, 0.05], SHOE), ([0.102, 0.033, 0.11, 0.05, 0.033], SHOE),
            ([0.103, 0.025, 0.17, 0.036, 0.023], SHOE), ([0.103, 0.023, 0.19, 0.0, 0.0], SHOE),
        ], &[(joint(FOOT), 0.0)]);
        member(&mut body, side, 10, &[
            ([0.25, 0.74, 0.012, 0.0, 0.0], SKIN), ([0.252, 0.77, 0.012, 0.015, 0.032], SKIN),
            ([0.254, 0.84, 0.01, 0.021, 0.043], SKIN), ([0.252, 0.9, 0.005, 0.022, 0.027], SKIN),
            ([0.243, 1.06, 0.0, 0.037, 0.04], SKIN), ([0.236, 1.14, 0.0, 0.035, 0.038], SKIN),
            ([0.23, 1.2, 0.0, 0.039, 0.043], SKIN), ([0.229, 1.205, 0.0, 0.048, 0.052], SHIRT),
            ([0.215, 1.34, 0.0, 0.053, 0.058], SHIRT), ([0.2, 1.43, 0.0, 0.056, 0.062], SHIRT),
            ([0.188, 1.47, 0.0, 0.038, 0.046], SHIRT), ([0.182, 1.483, 0.0, 0.0, 0.0], SHIRT),
        ], &[(joint(ARM), 1.15), (joint(FOREARM), 0.0)]);
    }
    body
}

pub(super) struct Stance {
    /// From where the hips are at rest.
    pub hips: Vec3,
    pub turns: [Quat; JOINTS],
}

/// From `stance(0)` to `stance(2π)`.
pub(super) fn clip(name: &str, seconds: f32, stance: fn(f32) -> Stance) -> Clip {
    const KEYS: usize = 24;
    let stances: Vec<Stance> = (0..=KEYS).map(|key| stance(TAU * key as f32 / KEYS as f32)).collect();
    let times = || (0..=KEYS).map(|key| seconds * key as f32 / KEYS as f32).collect();
    let channel =
        |joint, property, values| Channel::new(joint, property, Interpolation::Linear, times(), values);
    let turn = |joint: usize| {
        channel(joint, Property::Rotation, stances.iter().flat_map(|s| s.turns[joint].to_array()).collect())
    };
    let hips = stances.iter().flat_map(|s| (s.hips + Vec3::Y * HIP_HEIGHT).to_array()).collect();
    Clip::new(name, (0..JOINTS).map(turn).chain([channel(HIPS, Property::Translation, hips)]).collect())
}

pub(super) fn walk(phase: f32) -> Stance {
    let mut turns = [Quat::IDENTITY; JOINTS];
    turns[HIPS] = Quat::from_rotation_y(-0.08 * phase.sin());
    turns[CHEST] = Quat::from_rotation_y(0.17 * phase.sin()) * Quat::from_rotation_x(0.05);
    turns[HEAD] = Quat::from_rotation_y(-0.08 * phase.sin());
    for side in SIDES {
        let forward = phase.sin() * side;
        // The knee bends most early in the swing.
        let knee = 0.1 + 0.95 * ((phase + 0.55).cos() * side).max(0.0).powi(2);
        let thigh = -0.12 - 0.4 * forward;
        let angles = [
            (THIGH, thigh),
            (SHIN, knee),
            (FOOT, -0.5 * (thigh + knee)),
            (ARM, 0.4 * forward),
            (FOREARM, -0.35 + 0.2 * forward),
        ];
        angles
            .into_iter()
            .for_each(|(joint, angle)| turns[side_joint(side, joint)] = Quat::from_rotation_x(angle));
    }
    Stance { hips: Vec3::new(-0.012 * phase.cos(), -0.045 * phase.sin().powi(2), 0.0), turns }
}

pub(super) fn idle(phase: f32) -> Stance {
    let mut turns = [Quat::IDENTITY; JOINTS];
    turns[CHEST] =
        Quat::from_rotation_x(0.015 * (2.0 * phase).sin()) * Quat::from_rotation_z(0.02 * phase.sin());
    turns[HEAD] = Quat::from_rotation_y(0.3 * phase.sin());
    SIDES.into_iter().for_each(|side| {
        turns[side_joint(side, FOREARM)] = Quat::from_rotation_x(-0.18 - 0.03 * phase.cos())
    });
    Stance { hips: Vec3::ZERO, turns }
}

fn wave(phase: f32) -> Stance {
    let Stance { hips, mut turns } = idle(phase);
    turns[side_joint(-1.0, ARM)] = Quat::from_rotation_z(-1.85);
    turns[side_joint(-1.0, FOREARM)] = Quat::from_rotation_z(-0.95 + 0.4 * (3.0 * phase).sin());
    Stance { hips, turns }
}

/// The joints and the body, with no clips yet; and the slot of its material.
pub(super) fn undressed() -> (ModelBuilder, usize) {
    let (mut builder, joints) = (Model::builder(), joints());
    for (name, parent, position) in &joints {
        builder.node(Node::new(
            name,
            *parent,
            *position - parent.map_or(Vec3::ZERO, |parent| joints[parent].2),
        ));
    }
    let binds = joints.iter().map(|(_, _, position)| Mat4::from_translation(-*position)).collect();
    let skin = builder.skin(Skin::new((0..JOINTS).collect(), binds));
    let slot = builder.material(matt("figure"));
    builder.part(Part::new(body().mesh(), slot).with_skin(skin));
    (builder, slot)
}

pub(super) fn figure() -> Model {
    let (mut builder, _) = undressed();
    builder.clip(clip("Walk", 1.1, walk));
    builder.clip(clip("Idle", 4.0, idle));
    builder.clip(clip("Wave", 2.0, wave));
    builder.build().expect("the figure's skin and clips name only its own joints")
}
