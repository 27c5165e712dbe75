//! The side panel.

use eframe::egui::{self, CollapsingHeader, Color32, Slider, SliderClamping, Ui};
use throng::{Scene, Severity};

use super::app::{Request, Viewer};
use crate::gallery;
use crate::report::grouped;

const MOST_COPIES: usize = 10_000_000;

const KEYS: [(&str, &str); 15] = [
    ("Drag, arrows", "orbit, or look round"),
    ("Right drag", "pan"),
    ("Two fingers", "pan and zoom"),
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
    ("Ctrl+S", "save the picture"),
    ("Drop a file", "open it"),
];

impl Viewer {
    pub(super) fn panel(&mut self, ui: &mut Ui, scene: &Scene) {
        ui.spacing_mut().slider_width = 84.0;
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            ui.menu_button("Gallery", |ui| {
                for gallery::Entry { name, .. } in gallery::ENTRIES {
                    if ui.button(name).clicked() {
                        self.requests.push(Request::Open { path: name.into(), count: None });
                    }
                }
            });
            if ui.button("Frame").on_hover_text("Frame the selection, or everything (F)").clicked() {
                self.frame(scene);
            }
            if ui.button("Reset").on_hover_text("Return to the scene's camera (R)").clicked() {
                self.navigation = None;
            }
            if ui.button("Save").on_hover_text("Save the picture (Ctrl+S)").clicked() {
                self.save_picture();
            }
        });
        if self.lists_notes {
            self.list_notes(ui);
        }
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

    fn list_notes(&self, ui: &mut Ui) {
        let notes: Vec<_> = self.notes().collect();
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
