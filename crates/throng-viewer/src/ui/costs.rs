//! What frames cost: the plot of GPU time, and the counters.

use std::collections::{BTreeSet, VecDeque};

use eframe::egui::{self, Align2, Color32, FontId, Rect, RichText, Sense, Ui, pos2, vec2};
use throng::{Counters, Measurement, Placement, Report, Scene};

use crate::report::grouped;

const FRAMES: usize = 120;
/// Figures are averaged over this many frames, to be readable.
const AVERAGED: usize = 15;

/// One frame's GPU time, in milliseconds.
struct Times {
    total: f64,
    passes: Vec<(&'static str, f64)>,
}

/// The most recent frames' measurements.
#[derive(Default)]
pub struct Costs {
    pub counters: Counters,
    /// The frame that they are of.
    pub frame: u64,
    /// Every level that has been drawn. Their rows stay, so that the dials below do not jump about.
    levels: BTreeSet<usize>,
    frames: VecDeque<Times>,
    /// In order of first appearance, so that each keeps its colour.
    passes: Vec<&'static str>,
}

impl Costs {
    pub fn record(&mut self, measurements: Vec<Measurement>) {
        for measured in measurements {
            (self.counters, self.frame) = (measured.counters, measured.frame);
            let counts = self.counters.instances_per_level.iter().enumerate();
            self.levels.extend(counts.filter(|&(_, &count)| count > 0).map(|(level, _)| level));
            if let Some(total) = measured.gpu_ms {
                self.add(Times { total, passes: measured.passes });
            }
        }
    }

    /// Each level that has been drawn, and its instances now.
    pub fn levels(&self) -> impl Iterator<Item = (usize, u64)> {
        self.levels
            .iter()
            .map(|&level| (level, self.counters.instances_per_level.get(level).copied().unwrap_or(0)))
    }

    fn add(&mut self, frame: Times) {
        for (name, _) in &frame.passes {
            if !self.passes.contains(name) {
                self.passes.push(name);
            }
        }
        self.frames.push_back(frame);
        self.frames.drain(..self.frames.len().saturating_sub(FRAMES));
    }

    fn recent(&self, figure: impl Fn(&Times) -> f64) -> f64 {
        self.frames.iter().rev().take(AVERAGED).map(figure).sum::<f64>()
            / self.frames.len().min(AVERAGED) as f64
    }

    /// A stacked bar for each frame, and a legend.
    pub fn plot(&self, ui: &mut Ui) {
        if self.frames.is_empty() {
            ui.label("No GPU times: this device's timestamps are missing or cannot be trusted.");
            return;
        }
        let (response, painter) = ui.allocate_painter(vec2(ui.available_width(), 64.0), Sense::hover());
        let rect = response.rect;
        painter.rect_filled(rect, 2.0, ui.visuals().extreme_bg_color);
        // One slow frame, such as an upload, must not flatten the rest.
        let mut totals: Vec<f64> = self.frames.iter().map(|frame| frame.total).collect();
        totals.sort_by(f64::total_cmp);
        let top = (totals[(totals.len() - 1) * 9 / 10] * 1.2).max(0.01).log2().ceil().exp2();
        let width = rect.width() / FRAMES as f32;
        for (age, frame) in self.frames.iter().rev().enumerate() {
            let (right, mut floor) = (rect.right() - age as f32 * width, rect.bottom());
            for (index, pass) in self.passes.iter().enumerate() {
                let ceiling = floor - (time_in(frame, pass) / top) as f32 * rect.height();
                let bar = Rect::from_min_max(pos2(right - width, ceiling), pos2(right, floor));
                painter.add(plain_rectangle(bar, colour(index)));
                floor = ceiling;
            }
        }
        let scale = format!("{top} ms");
        painter.text(
            rect.min + vec2(3.0, 2.0),
            Align2::LEFT_TOP,
            scale,
            FontId::proportional(10.0),
            Color32::WHITE,
        );
        table(ui, "passes", |ui| {
            row(ui, "GPU", format!("{:.2} ms", self.recent(|frame| frame.total)));
            for (index, pass) in self.passes.iter().enumerate() {
                let ms = self.recent(|frame| time_in(frame, pass));
                row(ui, RichText::new(*pass).color(colour(index)), format!("{ms:.2} ms"));
            }
        });
    }

    pub fn figures(&self, ui: &mut Ui, scene: &Scene, report: &Report) {
        let counters = &self.counters;
        let of = |part, whole| format!("{} of {}", grouped(part), grouped(whole));
        table(ui, "counters", |ui| {
            row(ui, "CPU", format!("{:.2} ms", report.cpu_ms));
            row(ui, "Tier, raster", format!("{}, {}", report.tier, report.raster));
            row(ui, "Stored", format!("{} instances", grouped(report.instances)));
            row(ui, "Cells", of(counters.cells_drawn, counters.cells_considered));
            row(ui, "Instances", of(counters.instances_drawn, counters.instances_considered));
            for (level, count) in self.levels() {
                row(ui, format!("    level {level}"), grouped(count));
            }
            row(ui, "Triangles", grouped(counters.triangles_drawn));
            row(ui, "    at full detail", grouped(full_detail_triangles(scene)));
            row(
                ui,
                "Draws, dispatches",
                format!("{}, {}", grouped(report.draws), grouped(report.dispatches)),
            );
            row(ui, "Uploaded", format!("{} bytes", grouped(report.bytes_uploaded)));
            row(ui, "Memory", format!("{:.1} MiB", report.gpu_bytes as f64 / f64::from(1 << 20)));
        });
    }
}

/// The triangles of every stored instance's full mesh. Scatters store nothing, and so are left out.
fn full_detail_triangles(scene: &Scene) -> u64 {
    let triangles = scene.placed().iter().filter(|placed| placed.style.visible).map(|placed| {
        let copies = match &placed.placement {
            Placement::One(_) => 1,
            Placement::Batch(batch) => batch.len(),
            _ => 0,
        };
        copies as u64 * placed.model.triangles() as u64
    });
    triangles.sum()
}

fn time_in(frame: &Times, pass: &str) -> f64 {
    frame.passes.iter().filter(|(name, _)| *name == pass).map(|(_, ms)| ms).sum()
}

fn colour(index: usize) -> Color32 {
    egui::ecolor::Hsva::new((0.55 + index as f32 * 0.382).fract(), 0.8, 0.85, 1.0).into()
}

/// Without the soft edges that would leave gaps between thin bars.
fn plain_rectangle(rect: Rect, colour: Color32) -> egui::Mesh {
    let mut mesh = egui::Mesh::default();
    mesh.add_colored_rect(rect, colour);
    mesh
}

fn table(ui: &mut Ui, name: &str, rows: impl FnOnce(&mut Ui)) {
    egui::Grid::new(name).min_col_width(84.0).min_row_height(0.0).spacing([8.0, 1.0]).show(ui, rows);
}

fn row(ui: &mut Ui, name: impl Into<RichText>, figure: String) {
    ui.label(name.into());
    ui.strong(figure);
    ui.end_row();
}

#[cfg(test)]
mod tests {
    use throng::{Batch, Instance, Model};

    use super::*;

    /// Software adapters give no times, so the window's tests never see the plot.
    #[test]
    fn the_plot_stacks_each_frames_passes_in_proportion() {
        let mut costs = Costs::default();
        for _ in 0..FRAMES + 30 {
            costs.add(Times { total: 3.0, passes: vec![("cull", 0.5), ("shade", 2.0), ("cull", 0.5)] });
        }
        let mut output = egui::Context::default().run_ui(Default::default(), |ui| costs.plot(ui));
        output.textures_delta.clear();
        let meshes = output.shapes.iter().filter(|clipped| matches!(clipped.shape, egui::Shape::Mesh(_)));
        let bars: Vec<Rect> = meshes.map(|clipped| clipped.shape.visual_bounding_rect()).collect();
        assert_eq!(bars.len(), 2 * FRAMES);
        // The scale is 4 ms over 64 points.
        assert_eq!((bars[0].height(), bars[1].height()), (16.0, 32.0));
        assert_eq!(bars[0].top(), bars[1].bottom());
    }

    #[test]
    fn the_full_detail_total_counts_visible_stored_copies() {
        let (mut scene, one) = (Scene::default(), Instance::default());
        scene.place("one", &Model::cube(), one);
        scene.place("many", &Model::quad(), Batch::from_fn(100, |_| one));
        scene.place("hidden", &Model::cube(), one).visible(false);
        assert_eq!(full_detail_triangles(&scene), 12 + 200);
    }
}
