//! The orbit and fly cameras.

use std::f64::consts::FRAC_PI_2;

use eframe::egui::{InputState, Key, PointerButton, Response};
use throng::Camera;
use throng::glam::{DQuat, DVec2, DVec3, EulerRot};

const RADIANS_PER_POINT: f64 = 0.005;
const RADIANS_PER_SECOND: f64 = 1.2;
const ZOOM_PER_POINT: f64 = 0.003;
/// Short of straight up, where the heading would be lost.
const STEEPEST: f64 = FRAC_PI_2 - 1e-3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    /// Turning swings the eye round the pivot.
    #[default]
    Orbit,
    /// Turning leaves the eye where it is.
    Fly,
}

/// What the mouse, fingers and keys asked for in one frame.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Steering {
    /// Radians to the right and down.
    turn: DVec2,
    /// Heights of the view to drag the scene by, right and down.
    pan: DVec2,
    /// The logarithm of how much nearer to go.
    zoom: f64,
    /// Right, up and back, in distances to the pivot.
    travel: DVec3,
}

impl Steering {
    pub fn of_pointer(view: &Response) -> Self {
        let drag = DVec2::new(view.drag_delta().x.into(), view.drag_delta().y.into());
        let (shift, wheel, pinch) = view
            .ctx
            .input(|input| (input.modifiers.shift, input.smooth_scroll_delta().y, input.zoom_delta()));
        let mut steering = Self::default();
        let per_height = f64::from(view.rect.height().max(1.0)).recip();
        if let Some(fingers) = view.ctx.multi_touch().filter(|fingers| view.rect.contains(fingers.start_pos))
        {
            let moved = DVec2::new(fingers.translation_delta.x.into(), fingers.translation_delta.y.into());
            return Self { pan: moved * per_height, zoom: f64::from(fingers.zoom_delta).ln(), ..steering };
        } else if view.dragged_by(PointerButton::Primary) && !shift {
            steering.turn = drag * RADIANS_PER_POINT;
        } else {
            steering.pan = drag * per_height;
        }
        if view.hovered() {
            steering.zoom = f64::from(wheel) * ZOOM_PER_POINT + f64::from(pinch).ln();
        }
        steering
    }

    pub fn add_keys(&mut self, input: &InputState) {
        if input.modifiers.command {
            return;
        }
        // A tap that begins and ends within one slow frame still counts.
        let held = |key| f64::from(u8::from(input.key_down(key) || input.key_pressed(key)));
        let axis = |more, less| held(more) - held(less);
        let seconds = f64::from(input.stable_dt.min(0.1));
        let haste = if input.modifiers.shift { 4.0 } else { 1.0 };
        let travel = DVec3::new(axis(Key::D, Key::A), axis(Key::E, Key::Q), axis(Key::S, Key::W));
        let turn = DVec2::new(axis(Key::ArrowRight, Key::ArrowLeft), axis(Key::ArrowDown, Key::ArrowUp));
        self.travel += travel * seconds * haste * 0.5;
        self.turn += turn * seconds * RADIANS_PER_SECOND;
        self.zoom += (held(Key::Plus).max(held(Key::Equals)) - held(Key::Minus)) * seconds * 2.0;
    }
}

/// A camera that the user steers, and the pivot in front of it that sets the scale of every move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Navigation {
    eye: DVec3,
    yaw: f64,
    pitch: f64,
    /// Metres to the pivot.
    distance: f64,
    /// Half the view's height at the pivot, over `distance`.
    spread: f64,
    orthographic: bool,
}

impl Navigation {
    /// Takes over from `camera`, with the pivot `distance` metres ahead.
    pub fn new(camera: &Camera, distance: f64) -> Self {
        let (forward, orthographic) = (camera.forward().as_dvec3(), camera.is_orthographic());
        let half_height = 1.0 / f64::from(camera.projection(1.0, true).y_axis.y);
        let is_vertical = forward.x.hypot(forward.z) < 1e-6;
        Self {
            eye: camera.position(),
            yaw: if is_vertical { 0.0 } else { (-forward.x).atan2(-forward.z) },
            pitch: forward.y.clamp(-1.0, 1.0).asin().clamp(-STEEPEST, STEEPEST),
            distance,
            spread: if orthographic { half_height / distance } else { half_height },
            orthographic,
        }
    }

    pub fn distance(&self) -> f64 {
        self.distance
    }

    fn rotation(&self) -> DQuat {
        DQuat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0)
    }

    fn pivot(&self) -> DVec3 {
        self.eye - self.rotation() * DVec3::Z * self.distance
    }

    /// The eye and the pivot.
    pub fn pose(&self) -> [DVec3; 2] {
        [self.eye, self.pivot()]
    }

    /// The same lens, at another `pose`. `None` unless that has a direction.
    pub fn moved_to(self, [eye, pivot]: [DVec3; 2]) -> Option<Self> {
        let distance = Some(eye.distance(pivot)).filter(|distance| distance.is_normal())?;
        let aimed = Self::new(&Camera::look_at(eye, pivot), distance);
        Some(Self { spread: self.spread, orthographic: self.orthographic, ..aimed })
    }

    fn stand_back_from(&mut self, pivot: DVec3) {
        self.eye = pivot + self.rotation() * DVec3::Z * self.distance;
    }

    pub fn camera(&self) -> Camera {
        let camera = Camera::look_at(self.eye, self.pivot());
        if self.orthographic {
            return camera.orthographic((2.0 * self.spread * self.distance) as f32);
        }
        camera.fov(2.0 * self.spread.atan() as f32).near((self.distance as f32 * 0.01).min(0.05))
    }

    pub fn steer(&mut self, steering: Steering, mode: Mode) {
        let pivot = self.pivot();
        self.yaw -= steering.turn.x;
        self.pitch = (self.pitch - steering.turn.y).clamp(-STEEPEST, STEEPEST);
        // In flight the wheel sets the speed instead, which is in proportion to the distance.
        let zoom = if mode == Mode::Orbit { -steering.zoom } else { steering.zoom };
        self.distance = (self.distance * zoom.exp()).clamp(1e-4, 1e8);
        if mode == Mode::Orbit {
            self.stand_back_from(pivot);
        }
        let pan = DVec3::new(-steering.pan.x, steering.pan.y, 0.0) * 2.0 * self.spread;
        let ahead = self.rotation() * (pan + steering.travel.with_y(0.0));
        self.eye += (ahead + DVec3::Y * steering.travel.y) * self.distance;
    }

    /// Keeps the direction of view, and fits a box into a view `aspect` times as wide as tall.
    pub fn frame(&mut self, [min, max]: [DVec3; 2], aspect: f64) {
        let (centre, to_view) = (min.midpoint(max), self.rotation().inverse());
        let needed = super::overlay::corners([min, max]).map(|corner| {
            let offset = to_view * (corner - centre);
            (offset.x.abs() / aspect).max(offset.y.abs()) * 1.1 / self.spread + offset.z.max(0.0)
        });
        self.distance = needed.into_iter().fold(1e-4, f64::max);
        self.stand_back_from(centre);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start() -> (Camera, Navigation) {
        let camera = Camera::look_at([5e6, 30.0, 40.0], [5e6, 0.0, 0.0]).fov(0.7);
        (camera, Navigation::new(&camera, 50.0))
    }

    #[test]
    fn taking_over_does_not_move_the_picture() {
        for camera in [start().0, start().0.orthographic(12.0), Camera::look_at([0, 9, 0], [0, 0, 0])] {
            let taken = Navigation::new(&camera, 50.0).camera();
            let [before, after] = [camera, taken].map(|camera| camera.ray([10.0, 20.0], [300, 200]));
            assert!(before.direction.distance(after.direction) < 2e-3);
            assert!(before.origin.distance(after.origin) < 1e-2);
        }
    }

    #[test]
    fn orbiting_keeps_the_pivot_and_flying_keeps_the_eye() {
        let steering = Steering { turn: DVec2::new(1.0, -0.3), zoom: 0.5, ..Default::default() };
        let [before, mut orbit, mut fly] = [start().1; 3];
        orbit.steer(steering, Mode::Orbit);
        fly.steer(steering, Mode::Fly);
        assert!(orbit.pivot().distance(before.pivot()) < 1e-6 && orbit.eye.distance(before.eye) > 10.0);
        assert!(fly.eye == before.eye && fly.pivot().distance(before.pivot()) > 10.0);
    }

    #[test]
    fn a_pose_gives_the_same_view_again() {
        for camera in [start().0, start().0.orthographic(12.0)] {
            let (first, mut steered) = (Navigation::new(&camera, 50.0), Navigation::new(&camera, 50.0));
            steered
                .steer(Steering { turn: DVec2::new(1.0, 0.3), zoom: 0.5, ..Default::default() }, Mode::Orbit);
            let again = first.moved_to(steered.pose()).unwrap();
            let [was, is] = [steered, again].map(|it| it.camera().ray([10.0, 20.0], [300, 200]));
            assert!(was.direction.distance(is.direction) < 1e-5 && was.origin.distance(is.origin) < 1e-3);
            assert_eq!(first.moved_to([DVec3::ONE; 2]), None);
        }
    }

    #[test]
    fn framing_fits_every_corner_and_fills_the_view() {
        let (bounds, mut navigation) =
            ([DVec3::new(-90.0, 0.0, -5.0), DVec3::new(10.0, 8.0, 5.0)], start().1);
        navigation.frame(bounds, 0.5);
        let camera = navigation.camera();
        let to_clip = camera.projection(0.5, true).as_dmat4() * camera.view();
        let reach = super::super::overlay::corners(bounds)
            .map(|corner| to_clip.project_point3(corner).truncate().abs().max_element());
        let farthest = reach.into_iter().fold(0.0, f64::max);
        assert!((0.8..1.0).contains(&farthest), "{farthest}");
    }
}
