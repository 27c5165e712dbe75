//! The side panel.

use eframe::egui::{self, CollapsingHeader, Color32, Slider, SliderClamping, Ui};
use throng::{Scene, Severity};

use super::app::Viewer;
use crate::console::grouped;
use crate::gallery;

const MOST_COPIES: usize = 10_000_000;

const KEYS: [(&str, &str); 14] = [
    ("Drag, arrows", "orbit, or look round"),
    ("Right drag", "pan"),
    ("Wheel, + -", "zoom; in flight, speed"),
    ("W A S D Q E", "move; Shift is faster"),
    ("Click, Esc", "select, and let go"),
    ("F", "frame it, or everything"),
    ("R", "the scene's camera"),
    ("[ ]", "halve, double tolerance"),
    ("Space", "wireframe"),
    ("L", "colour by level"),
    ("C", "orbit or fly"),
    ("H", "hide this panel"),
    ("Ctrl+Q", "quit"),
    ("Drop a file", "open it"),
];

impl Viewer<'_> {
    pub fn panel(&mut self, ui: &mut Ui, scene: &Scene) {
        ui.spacing_mut().slider_width = 84.0;
        ui.horizontal(|ui| {
            ui.menu_button("Gallery", |ui| {
                for gallery::Entry { name, .. } in gallery::ENTRIES {
                    if ui.button(name).clicked() {
                        self.open(name.into());
                    }
                }
            });
            if ui.button("Frame (F)").clicked() {
                self.frame(scene);
            }
            if ui.button("Reset (R)").clicked() {
                self.follow_scene_camera();
            }
        });
        self.notes(ui);
        section(ui, "Cost of a frame", true, |ui| {
            if let Some(report) = &self.report {
                self.costs.plot(ui);
                self.costs.figures(ui, scene, report);
            }
        });
        section(ui, "Scene", true, |ui| {
            self.count_dial(ui);
            self.dials.scene(ui, scene);
        });
        section(ui, "View", true, |ui| self.dials.view(ui));
        section(ui, "Renderer", true, |ui| self.dials.renderer(ui));
        section(ui, "Keys", false, |ui| {
            egui::Grid::new("keys").show(ui, |ui| {
                for (key, effect) in KEYS {
                    ui.strong(key);
                    ui.label(effect);
                    ui.end_row();
                }
            });
        });
    }

    fn count_dial(&mut self, ui: &mut Ui) {
        let Some(shown) = self.content.as_ref().and_then(|content| content.count()) else { return };
        let mut count = self.new_count.unwrap_or(shown);
        let slider = Slider::new(&mut count, 1..=MOST_COPIES)
            .logarithmic(true)
            .clamping(SliderClamping::Edits)
            .update_while_editing(false)
            .custom_formatter(|count, _| grouped(count as u64))
            .custom_parser(|text| text.replace(',', "").trim().parse().ok());
        if ui.add(slider.text("Instances")).changed() {
            self.new_count = Some(count);
        }
    }

    fn notes(&self, ui: &mut Ui) {
        let loaded = self.content.iter().flat_map(|content| content.notes.iter());
        let notes: Vec<_> = loaded.chain(self.report.iter().flat_map(|report| report.notes.iter())).collect();
        if notes.is_empty() {
            return;
        }
        section(ui, "Notes", true, |ui| {
            for note in notes {
                let (warning, error) = (ui.visuals().warn_fg_color, Color32::LIGHT_RED);
                let colour = if note.severity == Severity::Error { error } else { warning };
                ui.colored_label(colour, format!("{}: {}", note.subject, note.message));
            }
        });
    }
}

fn section(ui: &mut Ui, name: &str, open: bool, contents: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(name).default_open(open).show_unindented(ui, contents);
}
