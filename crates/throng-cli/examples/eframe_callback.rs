//! Throng inside an eframe window, drawn in egui's own pass by a paint callback.
//!
//! `cargo run --example eframe_callback -- [FRAMES]`

use std::sync::Arc;

use eframe::{egui, egui_wgpu};
use throng::prelude::*;

struct App {
    renderer: Renderer,
    cubes: Batch,
    angle: f32,
    frames: u64,
}

struct Paint(Frame);

impl egui_wgpu::CallbackTrait for Paint {
    fn paint(
        &self,
        _: egui::PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        _: &egui_wgpu::CallbackResources,
    ) {
        self.0.draw(pass);
        self.0.draw_sky(pass);
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, host: &mut eframe::Frame) {
        egui::Panel::top("dials").show(ui, |ui| ui.add(egui::Slider::new(&mut self.angle, -3.0..=3.0)));
        let (rect, gpu) = (ui.available_rect_before_wrap(), host.wgpu_render_state().expect("wgpu"));
        let eye = [self.angle.sin() * 25.0, 12.0, self.angle.cos() * 25.0];
        let mut scene = Scene::new(Camera::look_at(eye, [0.0; 3]));
        scene.place("cubes", &Model::cube(), &self.cubes).colour([0.9, 0.3, 0.05]);

        // egui clears its depth buffer to 1, so depth is not reversed.
        let size = (rect.size() * ui.pixels_per_point()).round();
        let target = Target::new([size.x as u32, size.y as u32], gpu.target_format).reversed_depth(false);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let frame = self.renderer.prepare(&mut encoder, &scene, &target);
        gpu.queue.submit([encoder.finish()]);
        ui.painter().add(egui_wgpu::Callback::new_paint_callback(rect, Paint(frame)));

        if ui.cumulative_frame_nr() >= self.frames {
            ui.send_viewport_cmd(egui::ViewportCommand::Close);
        }
        ui.request_repaint();
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let frames = std::env::args().nth(1).map_or(Ok(u64::MAX), |frames| frames.parse())?;
    let viewport = egui::ViewportBuilder::default().with_inner_size([640.0, 360.0]);
    let mut options = eframe::NativeOptions { viewport, depth_buffer: 32, ..Default::default() };
    if let egui_wgpu::WgpuSetup::CreateNew(setup) = &mut options.wgpu_options.wgpu_setup {
        setup.device_descriptor = Arc::new(|adapter| wgpu::DeviceDescriptor {
            required_features: throng::wanted_features(adapter),
            required_limits: throng::wanted_limits(adapter),
            ..Default::default()
        });
    }
    let create: eframe::AppCreator = Box::new(|context| {
        let gpu = context.wgpu_render_state.as_ref().ok_or("eframe is not using wgpu")?;
        let renderer = Renderer::new(&gpu.adapter, &gpu.device, &gpu.queue);
        let cubes = (0..400).map(|id| Instance::at([id % 20 * 2 - 19, 0, id / 20 * 2 - 19])).collect();
        Ok(Box::new(App { renderer, cubes, angle: 0.5, frames }))
    });
    Ok(eframe::run_native("Throng in eframe", options, create)?)
}
