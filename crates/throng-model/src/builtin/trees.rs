use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};

use super::sketch::{Dice, Ring, Sketch, assemble, compass, leafy, matt, noise, smoothstep};
use super::sprigs;
use crate::{Map, Model, Texture, Wrap};

/// Successive branches this far apart never line up.
const GOLDEN_ANGLE: f32 = 2.399_963;
const CROWN_CENTRE: Vec3 = Vec3::new(0.0, 7.4, 0.0);
const CROWN_RADII: Vec3 = Vec3::new(4.3, 3.9, 4.3);

fn clamped(texture: Texture) -> Map {
    Map { wrap: [Wrap::Clamp; 2], ..texture.into() }
}

/// A tapering limb along a curve, `path(0)` to `path(1)`.
fn limb(
    wood: &mut Sketch,
    path: impl Fn(f32) -> Vec3,
    radius: impl Fn(f32) -> f32,
    [segments, sides]: [u32; 2],
) {
    let ring = |i: u32| {
        let t = (i as f32 / segments as f32).powf(1.4);
        Ring { centre: path(t), radii: Vec2::splat(radius(t)), colour: Vec3::ONE }
    };
    wood.tube(&(0..=segments).map(ring).collect::<Vec<_>>(), sides);
}

/// Streaks the wood with `bark`, greener at the foot.
fn weather(wood: &mut Sketch, bark: Vec3) {
    for (colour, &position) in wood.vertices.colours.iter_mut().zip(&wood.vertices.positions) {
        let streak = 1.0 + 0.7 * noise(Vec3::from(position) * Vec3::new(9.0, 0.8, 9.0), 2);
        let mossy = bark.lerp(Vec3::new(0.06, 0.08, 0.03), 0.6 * smoothstep(1.2, 0.0, position[1]));
        *colour = (mossy * streak).extend(1.0).into();
    }
}

/// A curve that leaves `from` along `heading` and bends round to reach `to`.
fn bend(from: Vec3, heading: Vec3, to: Vec3) -> impl Fn(f32) -> Vec3 + Copy {
    let control = from + heading.normalize() * from.distance(to) * 0.5;
    move |t| {
        from.lerp(control, t).lerp(control.lerp(to, t), t)
            + Vec3::new(noise(to + t * 3.0, 1), 0.0, noise(from + t * 3.0, 1)) * t * (1.0 - t) * 1.6
    }
}

pub(super) fn broadleaf() -> Model {
    let (mut wood, mut leaves, mut dice) = (Sketch::default(), Sketch::default(), Dice(20));
    let trunk = bend(Vec3::Y * -0.4, Vec3::new(0.06, 1.0, 0.0), Vec3::new(-0.2, 10.6, 0.2));
    limb(&mut wood, trunk, |t| 0.38 * (1.0 - t).powf(1.2) + 0.3 * (-t * 16.0).exp() + 0.015, [14, 12]);
    let mut clumps = vec![trunk(1.0), trunk(0.8)];
    for bough in 0..11 {
        let share = bough as f32 / 10.0;
        let (outward, rise) = (compass(bough as f32 * GOLDEN_ANGLE), -0.45 + 1.3 * share);
        let tip = CROWN_CENTRE
            + (outward * (1.0 - rise * rise).sqrt() + Vec3::Y * rise) * CROWN_RADII * dice.range(0.8, 1.0);
        let path = bend(trunk(0.27 + 0.38 * share), outward + Vec3::Y * (0.9 + share), tip);
        let thickness = 0.17 - 0.08 * share;
        limb(&mut wood, path, |t| thickness * (1.0 - t) + 0.015, [6, 7]);
        clumps.push(tip);
        for branch in 0..3 {
            let (t, turn) = (0.4 + 0.17 * branch as f32, if branch % 2 == 0 { 1.0 } else { -1.0 });
            let heading = Quat::from_rotation_y(turn * dice.range(0.7, 1.3)) * outward
                + Vec3::Y * dice.range(-0.35, 0.7);
            let end = path(t) + heading.normalize() * dice.range(1.7, 2.5);
            limb(
                &mut wood,
                bend(path(t), heading + outward * 0.6, end),
                |s| thickness * 0.6 * (1.0 - t) * (1.0 - s) + 0.012,
                [3, 4],
            );
            clumps.push(end);
        }
    }
    for clump in clumps {
        let hue = Vec3::new(dice.range(0.75, 1.0), dice.range(0.88, 1.0), dice.range(0.7, 1.0));
        for _ in 0..28 {
            let out = dice.direction();
            let facing = (out + Vec3::Y * 0.5 + dice.direction() * 0.8).normalize_or(Vec3::Y);
            let along = (out + dice.direction() - Vec3::Y * 0.3).reject_from(facing).normalize_or(Vec3::X)
                * dice.range(1.05, 1.45);
            let middle = clump + out * Vec3::new(1.05, 0.7, 1.05) * dice.range(0.3, 1.0);
            leaves.card(middle - along * 0.5, along, along.cross(facing), |point| {
                let in_crown = (point - CROWN_CENTRE) / CROWN_RADII;
                let open = smoothstep(0.25, 1.1, in_crown.length() + 0.2 * in_crown.y)
                    * (0.8 + 0.2 * smoothstep(-0.8, 0.6, point.y - clump.y));
                (
                    in_crown * 0.8 + (point - clump) * 0.55 + facing * 0.25 + Vec3::Y * 0.35,
                    hue * (0.4 + 0.6 * open),
                )
            });
        }
    }
    weather(&mut wood, Vec3::new(0.125, 0.09, 0.06));
    assemble([(wood, matt("bark")), (leaves, leafy("leaves").with_colour_map(clamped(sprigs::leaves())))])
}

pub(super) fn conifer() -> Model {
    const HEIGHT: f32 = 14.5;
    const BOUGHS: u32 = 150;
    let (mut wood, mut needles, mut dice) = (Sketch::default(), Sketch::default(), Dice(77));
    limb(
        &mut wood,
        |t| Vec3::Y * (t * (HEIGHT + 0.4) - 0.4),
        |t| 0.26 * (1.0 - t) + 0.16 * (-t * 22.0).exp() + 0.01,
        [10, 9],
    );
    let spread = |y: f32| 0.25 + 3.0 * (1.0 - y / HEIGHT).max(0.0).powf(0.95);
    let shade = |hue: Vec3| {
        move |point: Vec3| {
            let radial = point.with_y(0.0);
            (
                radial.normalize_or_zero() + Vec3::Y * 0.75,
                hue * (0.35 + 0.65 * smoothstep(0.15, 1.0, radial.length() / spread(point.y))),
            )
        }
    };
    for bough in 0..BOUGHS {
        let share = (bough as f32 / BOUGHS as f32).powf(1.1);
        let y = 2.2 + (HEIGHT - 2.4) * share;
        let (outward, length) = (
            compass(bough as f32 * GOLDEN_ANGLE + dice.range(-0.3, 0.3)),
            spread(y) * dice.range(0.72, 1.08),
        );
        // Low boughs droop and turn up at the tip; high ones reach upwards.
        let path = move |t: f32| {
            Vec3::Y * (y + length * t * (-0.55 + 0.85 * share + 0.28 * t)) + outward * length * t
        };
        if length > 1.6 {
            limb(&mut wood, |t| path(t * 0.8), |t| 0.04 * (1.0 - t) + 0.008, [2, 3]);
        }
        let hue = Vec3::new(dice.range(0.8, 1.0), dice.range(0.85, 1.0), dice.range(0.8, 1.0));
        let sprays = 2 + (length * 3.2) as u32;
        for spray in 0..sprays {
            let t = 0.78 * (1.0 - spray as f32 / sprays as f32);
            let side = if spray == 0 {
                0.0
            } else if spray % 2 == 0 {
                1.0
            } else {
                -1.0
            };
            let heading =
                Quat::from_rotation_y(side * dice.range(0.45, 0.9)) * (path(t + 0.1) - path(t)).normalize();
            let along = (heading - Vec3::Y * side.abs() * dice.range(0.1, 0.55)).normalize()
                * (0.6 + 0.24 * length)
                * dice.range(0.85, 1.15);
            let across = Quat::from_axis_angle(along.normalize(), dice.range(-0.5, 0.5) - side * 0.5)
                * along.cross(Vec3::Y).normalize();
            needles.card(path(t), along, across * along.length() * 0.85, shade(hue));
        }
    }
    for leader in 0..3 {
        needles.card(
            Vec3::Y * (HEIGHT - 0.6),
            Vec3::Y * 1.2,
            compass(leader as f32 * TAU / 3.0) * 0.5,
            shade(Vec3::ONE),
        );
    }
    weather(&mut wood, Vec3::new(0.1, 0.062, 0.042));
    assemble([
        (wood, matt("bark")),
        (needles, leafy("needles").with_translucency(0.15).with_colour_map(clamped(sprigs::needles()))),
    ])
}
