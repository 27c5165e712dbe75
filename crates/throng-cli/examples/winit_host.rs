//! Throng as a guest in a winit app. The host owns the device, the camera and the pass, and draws a
//! blue pool that hides the lower half of Throng's balls: the two share one depth buffer.
//!
//! `cargo run --example winit_host -- [FRAMES]`

use std::error::Error;
use std::sync::Arc;

use throng::glam::Vec3;
use throng::glam::camera::rh::{proj::directx, view};
use throng::prelude::*;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const POOL: &str = "
@group(0) @binding(0) var<uniform> clip_from_world: mat4x4f;
@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return clip_from_world * vec4f(f32(i / 2) * 12.0 - 6.0, 0.0, f32(i % 2) * 12.0 - 6.0, 1.0);
}
@fragment fn water() -> @location(0) vec4f { return vec4f(0.0, 0.1, 0.8, 1.0); }
";

struct Host {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    depth: Option<wgpu::TextureView>,
    device: wgpu::Device,
    queue: wgpu::Queue,
    pool: wgpu::RenderPipeline,
    camera: wgpu::Buffer,
    bindings: wgpu::BindGroup,
    renderer: Renderer,
    balls: Batch,
}

impl Host {
    async fn new(events: &ActiveEventLoop) -> Result<Self, Box<dyn Error>> {
        let size = winit::dpi::PhysicalSize::new(640, 360);
        let attributes = Window::default_attributes().with_title("Throng in winit").with_inner_size(size);
        let window = Arc::new(events.create_window(attributes)?);
        let display = Box::new(events.owned_display_handle());
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        let surface = instance.create_surface(window.clone())?;
        let options =
            wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = instance.request_adapter(&options).await?;
        let wanted = wgpu::DeviceDescriptor {
            required_features: throng::wanted_features(&adapter),
            required_limits: throng::wanted_limits(&adapter),
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&wanted).await?;
        let config = surface.get_default_config(&adapter, size.width, size.height).ok_or("no surface")?;

        let pool = pool_pipeline(&device, config.format);
        let camera = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 64,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pool.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: camera.as_entire_binding() }],
        });
        let renderer = Renderer::new(&adapter, &device, &queue);
        let balls = (0..121).map(|id| Instance::at([id % 11 * 2 - 10, 0, id / 11 * 2 - 10])).collect();
        Ok(Self {
            window,
            surface,
            config,
            depth: None,
            device,
            queue,
            pool,
            camera,
            bindings,
            renderer,
            balls,
        })
    }

    fn draw(&mut self, angle: f32) {
        let size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.max(1));
        let depth = self.depth.get_or_insert_with(|| {
            [self.config.width, self.config.height] = size;
            self.surface.configure(&self.device, &self.config);
            depth_buffer(&self.device, size)
        });
        let wgpu::CurrentSurfaceTexture::Success(output) = self.surface.get_current_texture() else {
            self.depth = None;
            return;
        };
        let size = [self.config.width, self.config.height];
        let view = view::look_at_mat4(Vec3::new(angle.sin(), 0.5, angle.cos()) * 12.0, Vec3::ZERO, Vec3::Y);
        let projection = directx::perspective(0.9, size[0] as f32 / size[1] as f32, 0.1, 100.0);
        self.queue.write_buffer(&self.camera, 0, bytemuck::bytes_of(&(projection * view)));

        // Throng's part: state the scene, and prepare it before the pass begins.
        let mut scene = Scene::new(Camera::from_matrices(view, projection));
        scene.place("balls", &Model::sphere(), &self.balls).colour([0.9, 0.3, 0.05]);
        let target = Target::new(size, self.config.format).depth(DEPTH).reversed_depth(false);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let frame = self.renderer.prepare(&mut encoder, &scene, &target);

        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &output.texture.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), ..Default::default() },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), ..Default::default() }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        frame.draw(&mut pass);
        pass.set_pipeline(&self.pool);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.draw(0..4, 0..1);
        drop(pass);
        self.queue.submit([encoder.finish()]);
        self.queue.present(output);
    }
}

fn pool_pipeline(device: &wgpu::Device, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(POOL.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let topology = wgpu::PrimitiveTopology::TriangleStrip;
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("pool"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: wgpu::PrimitiveState { topology, ..Default::default() },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn depth_buffer(device: &wgpu::Device, [width, height]: [u32; 2]) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("depth"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: DEPTH,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

struct App {
    host: Option<Host>,
    frames: std::ops::Range<u32>,
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.host = Some(pollster::block_on(Host::new(events)).expect("a window and a GPU"));
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(host) = &mut self.host else { return };
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::Resized(_) => host.depth = None,
            WindowEvent::RedrawRequested => {
                let Some(frame) = self.frames.next() else { return events.exit() };
                host.draw(frame as f32 * 0.005);
                host.window.request_redraw();
            }
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.host = None;
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let frames = std::env::args().nth(1).map_or(Ok(u32::MAX), |frames| frames.parse())?;
    Ok(EventLoop::new()?.run_app(&mut App { host: None, frames: 0..frames })?)
}
