//! A stand-in for an application that has its own encoder and passes.

use throng::wgpu::TextureFormat as Format;
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

pub const SRGB: Format = Format::Rgba8UnormSrgb;

const WHOLE_SCREEN: &str = "
@vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(i & 1u, i >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}";

/// One that can be drawn into and bound.
pub fn described([width, height]: [u32; 2], layers: u32, format: Format) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    }
}

pub fn texture(gpu: &Gpu, size: [u32; 2], format: Format, sample_count: u32) -> wgpu::Texture {
    let readable = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_SRC;
    let plain = sample_count > 1 || matches!(format, Format::Depth24Plus | Format::Depth24PlusStencil8);
    gpu.device().create_texture(&wgpu::TextureDescriptor {
        sample_count,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT
            | if plain { wgpu::TextureUsages::empty() } else { readable },
        ..described(size, 1, format)
    })
}

pub fn whole(texture: &wgpu::Texture) -> wgpu::TextureView {
    texture.create_view(&Default::default())
}

/// An application with its own encoder and passes.
pub struct Host {
    pub gpu: &'static Gpu,
    pub renderer: Renderer,
    pub encoder: wgpu::CommandEncoder,
}

impl Host {
    pub fn new(path: Path) -> Self {
        let gpu = path.gpu();
        let mut renderer = Renderer::new(gpu.adapter(), gpu.device(), gpu.queue());
        *renderer.settings_mut() = path.settings();
        Self { gpu, renderer, encoder: gpu.device().create_command_encoder(&Default::default()) }
    }

    pub fn texture(&self, format: Format, samples: u32) -> wgpu::Texture {
        texture(self.gpu, SIZE, format, samples)
    }

    pub fn render(&mut self, scene: &Scene, format: Format) -> (Vec<u8>, Report) {
        let colour = self.texture(format, 1);
        let report = self.renderer.render(&mut self.encoder, scene, &whole(&colour));
        (self.read(&colour), report)
    }

    pub fn prepare(&mut self, scene: &Scene, target: &Target) -> Frame {
        let frame = self.renderer.prepare(&mut self.encoder, scene, target);
        let (notes, is_multisampled) = (&frame.report().notes, *target != target.clone().samples(1));
        assert!(notes.iter().all(|note| is_multisampled && note.kind == NoteKind::HardwareRaster), "{notes}");
        frame
    }

    /// Clears depth to `clear`, or keeps it, and resolves into `colour` if depth is multisampled.
    pub fn pass(
        &mut self,
        colour: Option<&wgpu::Texture>,
        depth: &wgpu::Texture,
        clear: Option<f32>,
    ) -> wgpu::RenderPass<'_> {
        let samples = depth.sample_count();
        let multisampled =
            colour.filter(|_| samples > 1).map(|colour| whole(&self.texture(colour.format(), samples)));
        let colour = colour.map(whole);
        let attachment = colour.as_ref().map(|colour| wgpu::RenderPassColorAttachment {
            view: multisampled.as_ref().unwrap_or(colour),
            depth_slice: None,
            resolve_target: multisampled.as_ref().and(Some(colour)),
            ops: wgpu::Operations::default(),
        });
        let load = clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear);
        self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: attachment.map(Some).as_slice(),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &whole(depth),
                depth_ops: Some(wgpu::Operations { load, store: wgpu::StoreOp::Store }),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }

    /// Runs the fragment shader in `source`, with one bind group, at every pixel of `target`.
    pub fn paint(
        &mut self,
        target: &wgpu::Texture,
        source: &str,
        layout: &[wgpu::BindGroupLayoutEntry],
        entries: &[wgpu::BindGroupEntry],
    ) {
        let device = self.gpu.device();
        let source = wgpu::ShaderSource::Wgsl([source, WHOLE_SCREEN].concat().into());
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let layout = &device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: layout });
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts: &[Some(layout)],
                ..Default::default()
            })),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(target.format().into())],
            }),
            multiview_mask: None,
            cache: None,
        });
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
        let attachment = wgpu::RenderPassColorAttachment {
            view: &whole(target),
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let mut pass = self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }

    pub fn draw(
        &mut self,
        frame: &Frame,
        format: Format,
        depth: &wgpu::Texture,
        clear: Option<f32>,
    ) -> Vec<u8> {
        let colour = self.texture(format, 1);
        let mut pass = self.pass(Some(&colour), depth, clear);
        frame.draw_sky(&mut pass);
        frame.draw(&mut pass);
        drop(pass);
        self.read(&colour)
    }

    pub fn submit(&mut self) {
        let next = self.gpu.device().create_command_encoder(&Default::default());
        self.gpu.queue().submit([std::mem::replace(&mut self.encoder, next).finish()]);
        self.gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }

    /// Submits, and waits for them.
    pub fn counters(&mut self, report: &Report) -> Counters {
        let arrived = |attempt: u64| {
            // Another test's poll of the shared device may be the one that delivers them.
            std::thread::sleep(std::time::Duration::from_millis(5 * attempt));
            self.submit();
            self.renderer.measurements().into_iter().find(|it| it.frame == report.frame)
        };
        (0..100).find_map(arrived).expect("the frame's measurement").counters
    }

    /// A pass that clears these attachments, and reversed depth.
    pub fn pass_with(&mut self, colours: &[wgpu::Texture], depth: &wgpu::Texture) -> wgpu::RenderPass<'_> {
        let views: Vec<_> = colours.iter().map(whole).collect();
        let attachment = |view| {
            Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })
        };
        self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &views.iter().map(attachment).collect::<Vec<_>>(),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &whole(depth),
                depth_ops: Some(Default::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }

    /// Submits, and returns the texture's texels. It has the size of `SIZE`.
    pub fn texels<T: bytemuck::Pod>(&mut self, texture: &wgpu::Texture) -> Vec<T> {
        self.bytes(texture).chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    }

    fn bytes(&mut self, texture: &wgpu::Texture) -> Vec<u8> {
        const ROW: u32 = 2048;
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: (ROW * SIZE[1]).into(),
            usage,
            mapped_at_creation: false,
        };
        let buffer = self.gpu.device().create_buffer(&descriptor);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(ROW), ..Default::default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        self.encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        let (sender, mapped) = std::sync::mpsc::channel();
        self.encoder
            .map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |done| sender.send(done).unwrap());
        self.submit();
        mapped.recv().unwrap().unwrap();
        let (bytes, size) =
            (buffer.get_mapped_range(..).unwrap(), texture.format().block_copy_size(None).unwrap());
        bytes.chunks(ROW as usize).flat_map(|row| &row[..(size * SIZE[0]) as usize]).copied().collect()
    }

    /// Submits, and returns the texture as sRGB bytes in RGBA order.
    pub fn read(&mut self, texture: &wgpu::Texture) -> Vec<u8> {
        let decode = |t: &[u8]| match texture.format() {
            Format::Bgra8Unorm | Format::Bgra8UnormSrgb => [t[2], t[1], t[0], t[3]],
            Format::Rgba16Float => {
                [0, 2, 4, 6].map(|i| srgb(half::f16::from_le_bytes([t[i], t[i + 1]]).to_f32()))
            }
            Format::Rgba32Float => [0, 4, 8, 12].map(|i| srgb(bytemuck::pod_read_unaligned(&t[i..i + 4]))),
            Format::Rgb10a2Unorm => {
                [2, 12, 22, 24].map(|bit| (bytemuck::pod_read_unaligned::<u32>(t) >> bit) as u8)
            }
            _ => [t[0], t[1], t[2], t[3]],
        };
        self.bytes(texture)
            .chunks(texture.format().block_copy_size(None).unwrap() as usize)
            .flat_map(decode)
            .collect()
    }
}

pub fn still_life(eye: [i32; 3]) -> Scene {
    let mut scene = with(Scene::new(Camera::look_at(eye, [0; 3])), &Model::cube(), cloud(1, 150, 6.0));
    scene.place("ground", &level_ground(40.0), Instance::at([0, -6, 0]));
    scene.place("impostor", &Model::sphere(), sized(7.0)).level(99);
    scene.sun = Some(Sun::default().shadows(40.0));
    scene
}

#[track_caller]
pub fn assert_shows(found: &[u8], expected: &Picture, what: impl std::fmt::Debug) {
    let share = share_differing(found, &expected.colour.pixels, 6);
    assert!(share < 0.01, "{what:?}: {share} of the pixels differ");
}
