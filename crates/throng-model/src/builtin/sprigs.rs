//! Paints the cut-out textures of the trees: a twig that grows from the bottom edge, with leaves or needles.

use glam::{Vec2, Vec3};

use super::sketch::Dice;
use crate::Texture;
use crate::mips::to_srgb;

const SIZE: u32 = 256;
const TWIG: Vec3 = Vec3::new(0.07, 0.05, 0.025);

struct Canvas(Vec<[u8; 4]>);

impl Canvas {
    fn new() -> Self {
        Self(vec![[0; 4]; (SIZE * SIZE) as usize])
    }

    /// A pointed leaf, paler towards its tip and on one side of its midrib. Y is up, and the canvas 1 across.
    fn leaf(&mut self, root: Vec2, along: Vec2, half_width: f32, colour: Vec3) {
        let texel =
            |point: Vec2| (point * SIZE as f32).clamp(Vec2::ONE, Vec2::splat(SIZE as f32 - 2.0)).as_uvec2();
        let (low, high) =
            (texel(root.min(root + along) - half_width), texel(root.max(root + along) + half_width));
        for (x, y) in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| (x, y))) {
            let offset = (Vec2::new(x as f32, y as f32) + 0.5) / SIZE as f32 - root;
            let (t, side) = (offset.dot(along) / along.length_squared(), along.normalize().perp_dot(offset));
            if (0.0..1.0).contains(&t) && side.abs() < half_width * 2.6 * t.sqrt() * (1.0 - t) {
                let light = (0.8 + 0.35 * t) * if side > 0.0 { 1.08 } else { 0.9 };
                self.0[((SIZE - 1 - y) * SIZE + x) as usize] = to_srgb((colour * light).extend(1.0));
            }
        }
    }

    fn texture(self) -> Texture {
        Texture::from_fn(SIZE, SIZE, |x, y| self.0[(y * SIZE + x) as usize])
    }
}

/// A main shoot, and side shoots in pairs: each a root and a vector to its tip.
fn shoots(pairs: u32, longest: f32, angle: f32) -> Vec<(Vec2, Vec2)> {
    let side = |i: u32| {
        let t = i as f32 / (2 * pairs) as f32;
        let turn = if i.is_multiple_of(2) { angle } else { -angle };
        (
            Vec2::new(0.5, 0.1 + 0.66 * t),
            Vec2::from_angle(turn).rotate(Vec2::Y) * longest * (1.0 - 0.7 * t * t),
        )
    };
    (0..2 * pairs).map(side).chain([(Vec2::new(0.5, 0.0), Vec2::Y * 0.85)]).collect()
}

pub(super) fn leaves() -> Texture {
    let (mut canvas, mut dice) = (Canvas::new(), Dice(300));
    for (root, along) in shoots(3, 0.38, 0.95) {
        canvas.leaf(root, along, 0.007, TWIG);
        let count = (along.length() * 17.0) as u32;
        for i in 1..=count {
            let turn = if i == count {
                0.0
            } else {
                dice.range(0.6, 1.1) * if i.is_multiple_of(2) { 1.0 } else { -1.0 }
            };
            let colour = Vec3::new(0.11, 0.25, 0.035).lerp(Vec3::new(0.24, 0.37, 0.06), dice.range(0.0, 1.0));
            let leaf = Vec2::from_angle(turn).rotate(along.normalize()) * dice.range(0.11, 0.15);
            canvas.leaf(root + along * i as f32 / count as f32, leaf, 0.038, colour);
        }
    }
    canvas.texture()
}

pub(super) fn needles() -> Texture {
    let (mut canvas, mut dice) = (Canvas::new(), Dice(900));
    for (root, along) in shoots(6, 0.52, 0.85) {
        canvas.leaf(root, along, 0.008, TWIG);
        let count = (along.length() * 130.0) as u32;
        for i in 0..count {
            let t = i as f32 / count as f32;
            let turn = dice.range(0.35, 0.9) * if i.is_multiple_of(2) { 1.0 } else { -1.0 };
            let colour =
                Vec3::new(0.04, 0.115, 0.05).lerp(Vec3::new(0.12, 0.23, 0.07), t * t) * dice.range(0.8, 1.2);
            canvas.leaf(
                root + along * t,
                Vec2::from_angle(turn).rotate(along.normalize()) * 0.062,
                0.007,
                colour,
            );
        }
    }
    canvas.texture()
}
