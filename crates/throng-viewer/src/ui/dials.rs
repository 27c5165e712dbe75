//! What the user has changed about the scene and the renderer, and the widgets that change it.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use eframe::egui::{self, Slider, SliderClamping, Ui};
use throng::glam::Vec3;
use throng::{Cull, Lod, Raster, Scene, Settings, Show, Sun, Tier, Wind};

use super::navigation::Mode;

const TOLERANCES: RangeInclusive<f32> = 0.0625..=256.0;

/// Values that replace the scene's own. `None` follows the scene, also through a reload.
#[derive(Clone, Default, PartialEq)]
pub struct Overrides {
    pub tolerance: Option<f32>,
    pub density_scale: Option<f32>,
    fade: Option<f32>,
    wind: Option<f32>,
    /// Degrees clockwise from −Z, seen from above.
    sun_bearing: Option<f32>,
    /// Degrees above the horizon.
    sun_height: Option<f32>,
    /// Metres; 0 for no shadows.
    shadows: Option<f32>,
    pub sky_occlusion: Option<bool>,
    physical_sky: Option<bool>,
}

/// The bearing and height of the sun in the sky, in degrees.
fn sun_angles(sun: &Sun) -> [f32; 2] {
    let towards = -sun.direction.normalize_or(Vec3::NEG_Y);
    [towards.x.atan2(-towards.z).to_degrees().rem_euclid(360.0), towards.y.asin().to_degrees()]
}

/// The tolerance in force: the scene's, or else that of its first model.
pub fn tolerance(scene: &Scene) -> f32 {
    scene.detail.tolerance.or(scene.placed().first().map(|placed| placed.model.tolerance())).unwrap_or(1.0)
}

impl Overrides {
    pub fn scale_tolerance(&mut self, scene: &Scene, factor: f32) {
        let scaled = self.tolerance.unwrap_or(tolerance(scene)) * factor;
        self.tolerance = Some(scaled.clamp(*TOLERANCES.start(), *TOLERANCES.end()));
    }

    pub fn apply(&self, scene: &mut Scene) {
        let detail = &mut scene.detail;
        detail.tolerance = self.tolerance.or(detail.tolerance);
        detail.density_scale = self.density_scale.unwrap_or(detail.density_scale);
        detail.fade = self.fade.unwrap_or(detail.fade);
        scene.sky.occlusion = self.sky_occlusion.unwrap_or(scene.sky.occlusion);
        scene.sky.physical = self.physical_sky.unwrap_or(scene.sky.physical);
        if let Some(strength) = self.wind {
            let direction = scene.wind.map_or(Vec3::X, |wind| wind.direction);
            scene.wind = (strength > 0.0).then(|| Wind::new(direction, strength));
        }
        let Some(mut sun) = scene.active_sun() else { return };
        if self.sun_bearing.or(self.sun_height).is_some() {
            let [bearing, height] = sun_angles(&sun);
            let [bearing, height] =
                [self.sun_bearing.unwrap_or(bearing), self.sun_height.unwrap_or(height)].map(f32::to_radians);
            sun.direction =
                -Vec3::new(bearing.sin() * height.cos(), height.sin(), -bearing.cos() * height.cos());
        }
        if let Some(metres) = self.shadows {
            sun.shadow_distance = (metres > 0.0).then_some(metres);
        }
        match scene.rig.take() {
            Some(rig) => scene.rig = Some(rig.with_sun(sun)),
            None => scene.sun = Some(sun),
        }
    }

    /// Each slider starts from what `scene` has.
    fn show(&mut self, ui: &mut Ui, scene: &Scene) {
        dial(ui, "Tolerance, px", &mut self.tolerance, tolerance(scene), TOLERANCES);
        dial(ui, "Density", &mut self.density_scale, scene.detail.density_scale, 0.0..=1.0);
        dial(ui, "Fade width", &mut self.fade, scene.detail.fade, 0.0..=1.0);
        dial(ui, "Wind, m", &mut self.wind, scene.wind.map_or(0.0, |wind| wind.strength), 0.0..=2.0);
        if let Some(sun) = scene.active_sun() {
            let [bearing, height] = sun_angles(&sun);
            dial(ui, "Sun bearing", &mut self.sun_bearing, bearing, 0.0..=360.0);
            dial(ui, "Sun height", &mut self.sun_height, height, 0.0..=90.0);
            dial(ui, "Shadows, m", &mut self.shadows, sun.shadow_distance.unwrap_or(0.0), 0.0..=1000.0);
        }
        ui.horizontal(|ui| {
            switch(ui, "Sky occlusion", &mut self.sky_occlusion, scene.sky.occlusion);
            switch(ui, "Physical sky", &mut self.physical_sky, scene.sky.physical);
        });
    }
}

fn dial(ui: &mut Ui, name: &str, value: &mut Option<f32>, current: f32, range: RangeInclusive<f32>) {
    let mut shown = value.unwrap_or(current);
    let logarithmic = *range.start() > 0.0;
    let slider = Slider::new(&mut shown, range).logarithmic(logarithmic).clamping(SliderClamping::Edits);
    if ui.add(slider.text(name)).changed() {
        *value = Some(shown);
    }
}

fn switch(ui: &mut Ui, name: &str, value: &mut Option<bool>, current: bool) {
    let mut shown = value.unwrap_or(current);
    if ui.checkbox(&mut shown, name).changed() {
        *value = Some(shown);
    }
}

pub struct Dials {
    pub overrides: Overrides,
    pub settings: Settings,
    pub mode: Mode,
    pub moving: bool,
    pub cells: bool,
    pub frozen: bool,
}

impl Dials {
    pub fn toggle_show(&mut self, show: Show) {
        self.settings.show = if self.settings.show == show { Show::Colour } else { show };
    }

    pub fn scene(&mut self, ui: &mut Ui, scene: &Scene) {
        ui.checkbox(&mut self.moving, "Moving (P)");
        self.overrides.show(ui, scene);
        let mut level = match self.settings.lod {
            Lod::Level(level) => level as i32,
            Lod::Off => 0,
            _ => -1,
        };
        let name = |level: f64, _| if level < 0.0 { "auto".to_owned() } else { level.to_string() };
        if ui.add(Slider::new(&mut level, -1..=15).custom_formatter(name).text("Forced level")).changed() {
            self.settings.lod = usize::try_from(level).map_or(Lod::Auto, Lod::Level);
        }
        if ui.button("Back to the scene's values").clicked() {
            (self.overrides, self.settings.lod) = (Overrides::default(), Lod::Auto);
        }
    }

    pub fn view(&mut self, ui: &mut Ui) {
        choice(ui, "Camera (C)", &mut self.mode, &[Mode::Orbit, Mode::Fly]);
        choice(
            ui,
            "Show",
            &mut self.settings.show,
            &[Show::Colour, Show::Levels, Show::Wireframe, Show::Mask],
        );
        ui.checkbox(&mut self.cells, "Cell bounds (B)");
        ui.checkbox(&mut self.frozen, "Freeze culling (X)");
        ui.checkbox(&mut self.settings.temporal, "Anti-aliasing (T)");
    }

    pub fn renderer(&mut self, ui: &mut Ui) {
        let settings = &mut self.settings;
        ui.checkbox(&mut settings.occlusion, "Occlusion culling (O)");
        choice(ui, "Cull", &mut settings.cull, &[Cull::Auto, Cull::Gpu, Cull::Cpu, Cull::Off]);
        choice(ui, "Raster", &mut settings.raster, &[Raster::Auto, Raster::Hardware, Raster::Compute]);
        let mut tier = settings.tier.unwrap_or(Tier::Native);
        if choice(ui, "Tier", &mut tier, &[Tier::Native, Tier::Portable, Tier::Downlevel]) {
            settings.tier = Some(tier);
        }
    }
}

/// A row of buttons, one of which is lit. Says whether one was clicked.
fn choice<T: Copy + Debug + PartialEq>(ui: &mut Ui, name: &str, value: &mut T, options: &[T]) -> bool {
    let buttons = |ui: &mut egui::Ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 3.0;
        ui.label(name);
        let mut clicked = false;
        for &option in options {
            clicked |= ui.selectable_value(value, option, format!("{option:?}")).clicked();
        }
        clicked
    };
    ui.horizontal_wrapped(buttons).inner
}

#[cfg(test)]
mod tests {
    use throng::Rig;

    use super::*;

    #[test]
    fn untouched_dials_leave_the_scene_alone() {
        let mut scene = Scene::default();
        scene.rig = Some(Rig::new().with_sun(Sun::default().shadows(40.0)));
        scene.wind = Some(Wind::new([0.0, 0.0, 1.0], 0.2));
        let before = scene.clone();
        Overrides::default().apply(&mut scene);
        assert_eq!(scene, before);
    }

    #[test]
    fn sun_dials_reach_a_rigs_sun_and_keep_the_other_angle() {
        let mut scene = Scene::default();
        scene.rig = Some(Rig::new().with_sun(Sun::towards([-1.0, -1.0, 0.0]).shadows(40.0)));
        Overrides { sun_height: Some(10.0), shadows: Some(0.0), ..Default::default() }.apply(&mut scene);
        let sun = scene.active_sun().unwrap();
        let [bearing, height] = sun_angles(&sun);
        assert!((bearing - 90.0).abs() < 1e-3 && (height - 10.0).abs() < 1e-3, "{bearing} {height}");
        assert_eq!(sun.shadow_distance, None);
    }
}
