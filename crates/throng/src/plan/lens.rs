//! How the camera's view meets its target.

use glam::{Mat4, Vec2};

use super::route::Request;

#[derive(Clone, Copy)]
pub struct Lens {
    pub size: [u32; 2],
    pub reversed: bool,
    /// Whether the depth buffer is the host's, whose range Throng may not fit to the scene.
    pub shares_depth: bool,
    pub casters_only: bool,
    /// Which of a run of anti-aliasing samples this is. `None` is not jittered.
    pub sample: Option<u32>,
}

impl Lens {
    pub fn new(Request { target, outputs }: &Request<'_>) -> Self {
        Self {
            size: target.size,
            reversed: target.reversed,
            shares_depth: outputs.is_none(),
            casters_only: target.colour.is_none(),
            sample: outputs.and_then(|outputs| outputs.sample),
        }
    }

    /// A shift of clip space by less than a pixel.
    pub fn jitter(&self) -> Mat4 {
        let radical_inverse = |mut index: u32, base: u32| {
            let (mut value, mut unit) = (0.0, 1.0);
            while index > 0 {
                unit /= base as f32;
                value += unit * (index % base) as f32;
                index /= base;
            }
            value
        };
        let pixels = self
            .sample
            .map_or(Vec2::ZERO, |n| Vec2::new(radical_inverse(n + 1, 2), radical_inverse(n + 1, 3)) - 0.5);
        Mat4::from_translation((2.0 * pixels / Vec2::from(self.size.map(|side| side as f32))).extend(0.0))
    }

    pub fn aspect(&self) -> f32 {
        self.size[0] as f32 / self.size[1] as f32
    }
}
