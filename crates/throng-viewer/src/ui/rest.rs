//! Leaves a picture that no longer changes as it is, which spares a battery.

use throng::{Camera, Settings};

use super::dials::Overrides;

/// Enough for anti-aliasing to settle, and to fill the plot of costs.
const SETTLING_FRAMES: u32 = 120;

/// All that a picture of the same content depends on.
#[derive(PartialEq)]
pub struct Inputs {
    pub seconds: f64,
    pub camera: Camera,
    pub size: [u32; 2],
    pub overrides: Overrides,
    pub settings: Settings,
}

#[derive(Default)]
pub struct Rest {
    last: Option<Inputs>,
    /// Frames that have been drawn of those.
    frames: u32,
}

impl Rest {
    /// Whether a frame of these would add anything. If so, it is counted as drawn.
    pub fn wants_frame(&mut self, inputs: Inputs) -> bool {
        let needed = if inputs.settings.temporal { SETTLING_FRAMES } else { 1 };
        if self.last.as_ref() != Some(&inputs) {
            *self = Self { last: Some(inputs), frames: 0 };
        }
        self.frames = self.frames.saturating_add(1);
        self.frames <= needed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_still_picture_is_drawn_until_it_has_settled_and_again_after_a_change() {
        let mut rest = Rest::default();
        let mut frames = |seconds, temporal| {
            let mut settings = Settings::default();
            settings.temporal = temporal;
            let inputs = || Inputs {
                seconds,
                camera: Camera::default(),
                size: [9; 2],
                overrides: Overrides::default(),
                settings: settings.clone(),
            };
            (0..500).filter(|_| rest.wants_frame(inputs())).count()
        };
        assert_eq!(
            [frames(0.0, false), frames(0.0, false), frames(0.0, true), frames(1.0, true)],
            [1, 0, 120, 120]
        );
    }
}
