//! The layout: the panel beside the picture, or under it on a screen that is held upright.

use eframe::egui::{self, Rect, Ui};

use super::app::{PANEL_WIDTH, Viewer};

const PANEL_SHARE_OF_HEIGHT: f32 = 0.42;

impl Viewer {
    /// Draws a frame in all of `ui`, and says where the picture is.
    pub fn ui(&mut self, ui: &mut Ui) -> Rect {
        let (context, room) = (ui.ctx().clone(), ui.available_size());
        let scene = self.advance(&context);
        if !context.text_edit_focused() {
            self.shortcuts(&context, &scene);
        }
        if self.panel_is_open {
            let frame = egui::Frame::side_top_panel(ui.style()).inner_margin(6);
            let panel = match room.x < room.y {
                true => egui::Panel::bottom("low panel").exact_size((room.y * PANEL_SHARE_OF_HEIGHT).round()),
                false => egui::Panel::right("panel").exact_size(PANEL_WIDTH),
            };
            panel.frame(frame).resizable(false).show(ui, |ui| {
                egui::ScrollArea::both().auto_shrink(false).show(ui, |ui| self.panel(ui, &scene));
            });
        }
        // With nothing to draw yet, the cores are better spent on loading it.
        context.request_repaint_after_secs(if self.content.is_some() { 0.0 } else { 0.1 });
        egui::CentralPanel::no_frame().show(ui, |ui| self.picture(ui, scene)).inner
    }
}
