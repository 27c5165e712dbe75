//! The texture that Throng renders into and egui shows.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use eframe::egui::TextureId;
use eframe::egui_wgpu::RenderState;
use throng::{Renderer, Report, Scene, wgpu};

const MOST_IN_FLIGHT: u64 = 3;

pub struct Canvas {
    view: wgpu::TextureView,
    id: TextureId,
    begun: u64,
    drawn: Arc<AtomicU64>,
    is_blank: bool,
}

fn possible(device: &wgpu::Device, size: [u32; 2]) -> [u32; 2] {
    size.map(|side| side.clamp(1, device.limits().max_texture_dimension_2d))
}

/// A target in the one format that egui can show.
pub fn target(device: &wgpu::Device, size: [u32; 2]) -> wgpu::TextureView {
    let [width, height] = possible(device, size);
    let mut usage = wgpu::TextureUsages::RENDER_ATTACHMENT
        | wgpu::TextureUsages::TEXTURE_BINDING
        | wgpu::TextureUsages::COPY_SRC;
    // This saves the compute rasteriser a copy.
    usage
        .set(wgpu::TextureUsages::STORAGE_BINDING, device.limits().max_storage_textures_per_shader_stage > 0);
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("viewer"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

impl Canvas {
    pub fn new(gpu: &RenderState, size: [u32; 2]) -> Self {
        let view = target(&gpu.device, size);
        let id = gpu.renderer.write().register_native_texture(&gpu.device, &view, wgpu::FilterMode::Nearest);
        Self { view, id, begun: 0, drawn: Arc::default(), is_blank: true }
    }

    pub fn id(&self) -> TextureId {
        self.id
    }

    pub fn texture(&self) -> &wgpu::Texture {
        self.view.texture()
    }

    pub fn size(&self) -> [u32; 2] {
        [self.view.texture().width(), self.view.texture().height()]
    }

    pub fn aspect(&self) -> f64 {
        let [width, height] = self.size().map(f64::from);
        width / height
    }

    pub fn resize(&mut self, gpu: &RenderState, size: [u32; 2]) {
        if possible(&gpu.device, size) != self.size() {
            (self.view, self.is_blank) = (target(&gpu.device, size), true);
            let filter = wgpu::FilterMode::Nearest;
            gpu.renderer.write().update_egui_texture_from_wgpu_texture(
                &gpu.device,
                &self.view,
                filter,
                self.id,
            );
        }
    }

    /// Whether to leave the picture as it is for now. A browser would queue frames without end for a slow GPU.
    pub fn is_behind(&self) -> bool {
        !self.is_blank && self.drawn.load(Relaxed) + MOST_IN_FLIGHT <= self.begun
    }

    /// Frames that have been submitted.
    pub fn begun(&self) -> u64 {
        self.begun
    }

    /// Those of them that the GPU has finished.
    pub fn drawn(&self) -> u64 {
        self.drawn.load(Relaxed)
    }

    pub fn render(&mut self, gpu: &RenderState, renderer: &mut Renderer, scene: &Scene) -> Report {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let report = renderer.render(&mut encoder, scene, &self.view);
        let drawn = self.drawn.clone();
        encoder.on_submitted_work_done(move || _ = drawn.fetch_add(1, Relaxed));
        gpu.queue.submit([encoder.finish()]);
        (self.begun, self.is_blank) = (self.begun + 1, false);
        report
    }
}
