//! The keys that work the dials.

use eframe::egui::{self, Key, Modifiers};
use throng::{Scene, Show};

use super::app::Viewer;
use super::navigation::Mode;
use super::selection::Selection;

impl Viewer {
    /// Keys are taken before any widget sees them, so that Space never presses a button instead.
    pub(super) fn shortcuts(&mut self, context: &egui::Context, scene: &Scene) {
        // An even number of presses within one slow frame leaves a switch as it was.
        let presses = |key| context.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
        let dials = &mut self.dials;
        for (key, switch) in [
            (Key::P, &mut dials.moving),
            (Key::B, &mut dials.cells),
            (Key::X, &mut dials.frozen),
            (Key::T, &mut dials.settings.temporal),
            (Key::O, &mut dials.settings.occlusion),
            (Key::H, &mut self.panel_is_open),
        ] {
            *switch ^= presses(key) % 2 == 1;
        }
        for (key, show) in [(Key::Space, Show::Wireframe), (Key::L, Show::Levels)] {
            (0..presses(key)).for_each(|_| dials.toggle_show(show));
        }
        for (key, factor) in [(Key::OpenBracket, 0.5), (Key::CloseBracket, 2.0)] {
            (0..presses(key)).for_each(|_| dials.overrides.scale_tolerance(scene, factor));
        }
        if presses(Key::C) % 2 == 1 {
            dials.mode = if dials.mode == Mode::Orbit { Mode::Fly } else { Mode::Orbit };
        }
        // Left for an open menu to see too.
        if context.input(|input| input.key_pressed(Key::Escape)) {
            self.selection = Selection::default();
        }
        if presses(Key::F) > 0 {
            self.frame(scene);
        }
        if presses(Key::R) > 0 {
            self.navigation = None;
        }
        if context.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::S)) {
            self.save_picture();
        }
    }
}
