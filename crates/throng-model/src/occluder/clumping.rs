//! How much less light a plant stops than an even cloud of the same leaves would.
//!
//! Leaves grow in clumps, and lie over each other, which leaves gaps between. A voxel cannot show the gaps inside it, so its
//! leaves count for less. That is measured here, in the model's shadow from several sides.

use glam::{Vec2, Vec3};

use super::Facet;

/// Pixels along the side of a shadow, which is two of the cube's sides.
const PIXELS: usize = 1 << Clumping::OCTAVES;
const SIDES: [Vec3; 4] = [
    Vec3::new(0.2, 0.97, 0.1),
    Vec3::new(0.9, 0.25, 0.3),
    Vec3::new(-0.6, 0.5, 0.6),
    Vec3::new(-0.2, 0.7, -0.7),
];

/// The share of their area that leaves count for when blurred over 1/64 of the cube's side, over twice that, and so on.
#[derive(Clone, Copy)]
pub struct Clumping(pub [f32; Self::OCTAVES]);

/// Multiplies each pixel by the light that the leaves let through to it, and returns their area in pixels.
fn cast_shadow(leaves: &[&Facet], in_pixels: impl Fn(Vec3) -> Vec2, light: &mut [f32]) -> f32 {
    let mut area = 0.0;
    for leaf in leaves {
        let [a, b, c] = leaf.corners.map(&in_pixels);
        let (first, last) = (
            a.min(b).min(c).ceil().as_uvec2(),
            a.max(b).max(c).as_uvec2().min(glam::UVec2::splat(PIXELS as u32 - 1)),
        );
        for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
            let [a, b, c] = [a, b, c].map(|corner| corner - Vec2::new(x as f32, y as f32));
            let edges = Vec3::new(a.perp_dot(b), b.perp_dot(c), c.perp_dot(a));
            if edges.min_element() > 0.0 || edges.max_element() < 0.0 {
                light[y as usize * PIXELS + x as usize] *= 1.0 - leaf.coverage;
                area += leaf.coverage;
            }
        }
    }
    area
}

impl Clumping {
    /// How many widths of blur are measured.
    pub const OCTAVES: usize = 8;

    /// `in_cube` takes a point to the model's cube, from 0 to 1.
    pub(super) fn of(facets: &[Facet], in_cube: impl Fn(Vec3) -> Vec3) -> Self {
        let leaves: Vec<_> = facets.iter().filter(|facet| facet.is_leaf).collect();
        let (mut area, mut depths) = (0.0, [0.0; Self::OCTAVES]);
        for side in SIDES.iter().filter(|_| !leaves.is_empty()) {
            let ((across, down), mut light) =
                (side.normalize().any_orthonormal_pair(), vec![1.0; PIXELS * PIXELS]);
            let in_pixels = |point| {
                let from_middle = in_cube(point) - 0.5;
                (Vec2::new(from_middle.dot(across), from_middle.dot(down)) + 1.0) * (PIXELS / 2) as f32
            };
            area += cast_shadow(&leaves, in_pixels, &mut light);
            for (octave, depth) in (1..).zip(&mut depths) {
                let width = PIXELS >> octave;
                let corner = |at: usize| at / width * 4 * width + at % width * 2;
                let mean = |first: usize| {
                    [0, 1, 2 * width, 2 * width + 1].map(|next| light[first + next] / 4.0).iter().sum()
                };
                light = (0..width * width).map(corner).map(mean).collect();
                // The optical depth of the even cloud that would let as much through.
                *depth -=
                    light.iter().map(|share| share.max(1e-3).ln()).sum::<f32>() * (1 << (2 * octave)) as f32;
            }
        }
        Self(depths.map(|depth| if area > 0.0 { (depth / area).min(1.0) } else { 1.0 }))
    }

    /// The share for a blur of this many of the cube's sides. `light/splat.wgsl` has the same.
    pub(super) fn at(&self, blur: f32) -> f32 {
        let octave = (blur.log2() + 6.0).clamp(0.0, Self::OCTAVES as f32 - 1.001);
        self.0[octave as usize] + (self.0[octave as usize + 1] - self.0[octave as usize]) * octave.fract()
    }
}
