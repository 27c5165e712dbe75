//! The window's layout: the panel beside the picture.

use eframe::egui::{self, Ui};

use super::app::{PANEL_WIDTH, Viewer};

impl eframe::App for Viewer<'_> {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let context = ui.ctx().clone();
        let scene = self.advance(&context);
        if self.panel_is_open {
            let frame = egui::Frame::side_top_panel(ui.style()).inner_margin(6);
            egui::Panel::right("panel").frame(frame).resizable(false).exact_size(PANEL_WIDTH).show(
                ui,
                |ui| {
                    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.panel(ui, &scene));
                },
            );
        }
        egui::CentralPanel::no_frame().show(ui, |ui| self.picture(ui, scene));
        // With nothing to draw yet, the cores are better spent on loading it.
        context.request_repaint_after_secs(if self.content.is_some() { 0.0 } else { 0.1 });
    }

    fn on_exit(&mut self) {
        self.end();
    }
}
