use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::sketch::{Dice, Ring, Sketch, assemble, compass, leafy};
use crate::Model;

const ROOT: Vec3 = Vec3::new(0.035, 0.08, 0.015);

/// A blade that rises from `root`, arches towards `lean` and tapers to a point.
fn blade(sketch: &mut Sketch, root: Vec3, lean: Vec3, height: f32, half_width: f32, tip: Vec3) {
    let (outward, arch) = (lean.normalize_or(Vec3::X), lean.length());
    let mut vertex = |t: f32, side: f32| {
        let across = outward.cross(Vec3::Y) * side;
        let spine =
            root + (Vec3::Y * t * (1.0 - 0.35 * arch * t * t) + lean * t * (0.25 + 0.75 * t)) * height;
        // Normals lean to the sky, so that a meadow shades like the ground beneath it.
        sketch.vertex(
            spine + across * half_width,
            Vec3::Y + outward * 0.35 + across * 0.2,
            ROOT.lerp(tip, t.powf(0.7)),
        )
    };
    let [a, b, c, d, e, f, g] =
        [(0.0, -0.8), (0.0, 0.8), (0.42, -1.0), (0.42, 1.0), (0.75, -0.7), (0.75, 0.7), (1.0, 0.0)]
            .map(|(t, side)| vertex(t, side));
    for face in [[a, b, d], [a, d, c], [c, d, f], [c, f, e], [e, f, g]] {
        sketch.both_sides(face);
    }
}

pub(super) fn grass() -> Model {
    let (mut blades, mut dice) = (Sketch::default(), Dice(5));
    for i in 0..44 {
        let (angle, out) = (i as f32 * 2.4, (i as f32 / 44.0).sqrt());
        let lean = compass(angle + dice.range(-0.9, 0.9)) * dice.range(0.1, 0.35 + 0.5 * out);
        let tip = Vec3::new(0.13, 0.28, 0.04).lerp(Vec3::new(0.33, 0.38, 0.09), dice.range(0.0, 1.0).powi(2));
        blade(
            &mut blades,
            compass(angle) * out * 0.13,
            lean,
            dice.range(0.28, 0.53),
            dice.range(0.005, 0.009),
            tip,
        );
    }
    assemble([(blades, leafy("grass"))])
}

pub(super) fn flower() -> Model {
    const PETALS: u32 = 13;
    let (mut green, mut petals, mut dice) = (Sketch::default(), Sketch::default(), Dice(61));
    for i in 0..12 {
        let outward = compass(i as f32 * 2.4);
        blade(
            &mut green,
            outward * 0.02,
            outward * dice.range(0.4, 1.0),
            dice.range(0.14, 0.26),
            0.011,
            Vec3::new(0.1, 0.24, 0.04),
        );
    }
    for i in 0..5 {
        let (outward, height) = (compass(i as f32 * 2.4), 0.5 - 0.045 * i as f32);
        let stem = |t: f32| outward * (0.015 + (0.04 + 0.025 * i as f32) * t * t) + Vec3::Y * height * t;
        let ring = |centre, radius, colour| Ring { centre, radii: Vec2::splat(radius), colour };
        green.tube(
            &[0.0, 0.4, 0.75, 1.0].map(|t| ring(stem(t), 0.0035, ROOT.lerp(Vec3::new(0.13, 0.26, 0.05), t))),
            3,
        );
        let (head, facing) = (stem(1.0), (Vec3::Y + outward * dice.range(0.3, 0.8)).normalize());
        let yellow = Vec3::new(0.85, 0.5, 0.02);
        green.tube(
            &[(-0.008, 0.0), (0.002, 0.015), (0.009, 0.01), (0.012, 0.0)]
                .map(|(up, radius)| ring(head + facing * up, radius, yellow)),
            6,
        );
        for petal in 0..PETALS {
            let (u, v) = facing.any_orthonormal_pair();
            let (sin, cos) = (TAU * petal as f32 / PETALS as f32).sin_cos();
            let along = (u * cos + v * sin + facing * dice.range(-0.05, 0.25)) * dice.range(0.048, 0.056);
            let [a, b, c, d] =
                [(0.15, 0.0), (0.75, 0.17), (1.0, 0.0), (0.75, -0.17)].map(|(t, side): (f32, f32)| {
                    petals.vertex(
                        head + along * t + facing.cross(along) * side,
                        facing + Vec3::Y,
                        Vec3::new(0.85, 0.85, 0.6 + 0.25 * t),
                    )
                });
            petals.both_sides([a, b, c]);
            petals.both_sides([a, c, d]);
        }
    }
    assemble([(green, leafy("stems")), (petals, leafy("petals").with_tint([[1.0; 3], [1.0, 0.55, 0.75]]))])
}
