//! The host's own renderer. All that it knows of Throng is how to bind its cascades.

use throng::glam::{Mat4, Vec2, Vec3, Vec4};
use throng::wgpu::util::DeviceExt;
use throng::wgpu::{self, BindingResource, CommandEncoder, RenderPass, TextureFormat as Format, TextureView};
use throng::{Cascades, Gpu};

pub const SIZE: [u32; 2] = [640, 360];
/// Base colour, normal, material and motion.
pub const G_BUFFER: [Format; 4] =
    [Format::Rgba8UnormSrgb, Format::Rgba16Float, Format::Rgba8Unorm, Format::Rg16Float];
pub const LIGHT: Format = Format::Rgba16Float;
/// Reversed, as Throng expects by default.
const DEPTH: Format = Format::Depth32Float;
const SQUARES: u32 = 100;

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub struct Uniforms {
    clip_from_world: Mat4,
    world_from_clip: Mat4,
    sun_from_world: Mat4,
    to_sun: Vec4,
    /// The share of history; and of the hills' shadows, the trees' shadows and the motion vectors.
    shares: Vec4,
}

impl Uniforms {
    /// `jitter` is in pixels, x right and y down, as Throng takes it.
    pub fn new(
        camera: Mat4,
        sun_from_world: Mat4,
        to_sun: Vec3,
        jitter: Vec2,
        frame: u32,
        [hills, trees, motion]: [bool; 3],
    ) -> Self {
        let shift = jitter * Vec2::new(2.0 / SIZE[0] as f32, -2.0 / SIZE[1] as f32);
        let clip_from_world = Mat4::from_translation(shift.extend(0.0)) * camera;
        let shares = Vec4::new(
            (frame as f32 / (frame + 1) as f32).min(0.9),
            hills.into(),
            trees.into(),
            motion.into(),
        );
        Self {
            clip_from_world,
            world_from_clip: clip_from_world.inverse(),
            sun_from_world,
            to_sun: to_sun.normalize().extend(0.0),
            shares,
        }
    }
}

pub struct Host {
    gpu: Gpu,
    hills: wgpu::Buffer,
    uniforms: wgpu::Buffer,
    shadow_map: TextureView,
    depth: TextureView,
    g_buffer: [TextureView; 4],
    light: TextureView,
    history: [TextureView; 2],
    picture: TextureView,
    /// Of the uniforms, of six textures, and of Throng's cascades.
    layouts: [wgpu::BindGroupLayout; 3],
    /// The shadow map's, the hills', the lighting's and the filter's.
    pipelines: [wgpu::RenderPipeline; 4],
}

fn texture(gpu: &Gpu, [width, height]: [u32; 2], format: Format) -> TextureView {
    let texture = gpu.device().create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT
            | wgpu::TextureUsages::TEXTURE_BINDING
            | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

/// Each corner's position and normal.
fn hills(height: fn(f32, f32) -> f32) -> Vec<[Vec3; 2]> {
    let corner = |column: u32, row: u32| {
        let [x, z] = [column, row].map(|step| (step as f32 / SQUARES as f32 - 0.5) * 300.0);
        let normal =
            Vec3::new(height(x - 0.5, z) - height(x + 0.5, z), 1.0, height(x, z - 0.5) - height(x, z + 0.5));
        [Vec3::new(x, height(x, z), z), normal.normalize()]
    };
    let square = |number: u32| {
        [(0, 0), (0, 1), (1, 0), (1, 0), (0, 1), (1, 1)]
            .map(|(x, z)| corner(number % SQUARES + x, number / SQUARES + z))
    };
    (0..SQUARES * SQUARES).flat_map(square).collect()
}

fn begin<'a>(
    encoder: &'a mut CommandEncoder,
    colours: &[&TextureView],
    depth: Option<&TextureView>,
    clears: bool,
) -> RenderPass<'a> {
    fn ops<T: Default>(clears: bool) -> wgpu::Operations<T> {
        let load = if clears { wgpu::LoadOp::Clear(T::default()) } else { wgpu::LoadOp::Load };
        wgpu::Operations { load, store: wgpu::StoreOp::Store }
    }
    let colour = |&view| {
        Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: ops(clears),
        })
    };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &colours.iter().map(colour).collect::<Vec<_>>(),
        depth_stencil_attachment: depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(ops(clears)),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

impl Host {
    pub fn new(gpu: &Gpu, height: fn(f32, f32) -> f32) -> Self {
        let (device, visibility) = (gpu.device(), wgpu::ShaderStages::VERTEX_FRAGMENT);
        let entry = |binding, ty| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let uniform = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let (sample_type, view_dimension) =
            (wgpu::TextureSampleType::Float { filterable: false }, wgpu::TextureViewDimension::D2);
        let textures = [0, 1, 2, 3, 4, 5].map(|binding| {
            entry(binding, wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false })
        });
        let layouts =
            [&[entry(0, uniform)][..], &textures, &Cascades::layout_entries(0, visibility)].map(|entries| {
                device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
            });

        let source = wgpu::ShaderSource::Wgsl((Cascades::wgsl(2, 0) + include_str!("host.wgsl")).into());
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let corners = [Some(wgpu::VertexBufferLayout {
            array_stride: 24,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3],
        })];
        let pipeline = |vertex: &str, fragment: Option<&str>, formats: &[Format], groups: usize| {
            let (is_mesh, targets) =
                (vertex != "cover", &formats.iter().map(|&format| Some(format.into())).collect::<Vec<_>>());
            let bind_group_layouts = &layouts.each_ref().map(Some)[..groups];
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(vertex),
                layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                    bind_group_layouts,
                    ..Default::default()
                })),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(vertex),
                    compilation_options: Default::default(),
                    buffers: &corners[..is_mesh.into()],
                },
                primitive: Default::default(),
                depth_stencil: is_mesh.then(|| wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(true),
                    depth_compare: Some(wgpu::CompareFunction::Greater),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: Default::default(),
                fragment: fragment.map(|entry| wgpu::FragmentState {
                    module,
                    entry_point: Some(entry),
                    compilation_options: Default::default(),
                    targets,
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        let buffer = |contents, usage| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
        };
        Self {
            gpu: gpu.clone(),
            hills: buffer(bytemuck::cast_slice(&hills(height)), wgpu::BufferUsages::VERTEX),
            uniforms: buffer(
                &[0; size_of::<Uniforms>()],
                wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            ),
            shadow_map: texture(gpu, [1024; 2], DEPTH),
            depth: texture(gpu, SIZE, DEPTH),
            g_buffer: G_BUFFER.map(|format| texture(gpu, SIZE, format)),
            light: texture(gpu, SIZE, LIGHT),
            history: [LIGHT; 2].map(|format| texture(gpu, SIZE, format)),
            picture: texture(gpu, SIZE, Format::Rgba8UnormSrgb),
            pipelines: [
                pipeline("cast_hills", None, &[], 1),
                pipeline("place_hills", Some("paint_hills"), &G_BUFFER, 1),
                pipeline("cover", Some("light"), &[LIGHT], 3),
                pipeline("cover", Some("anti_alias"), &[LIGHT, Format::Rgba8UnormSrgb], 2),
            ],
            layouts,
        }
    }

    pub fn begin(&mut self, uniforms: &Uniforms) {
        self.history.swap(0, 1);
        self.gpu.queue().write_buffer(&self.uniforms, 0, bytemuck::bytes_of(uniforms));
    }

    fn bind(&self, pass: &mut RenderPass<'_>, group: usize, entries: &[wgpu::BindGroupEntry<'_>]) {
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout: &self.layouts[group], entries };
        pass.set_bind_group(group as u32, &self.gpu.device().create_bind_group(&descriptor), &[]);
    }

    /// Draws the hills if there are no `textures`, and otherwise one triangle over the screen.
    fn draw(&self, pass: &mut RenderPass<'_>, pipeline: usize, textures: Option<[&TextureView; 6]>) {
        pass.set_pipeline(&self.pipelines[pipeline]);
        self.bind(
            pass,
            0,
            &[wgpu::BindGroupEntry { binding: 0, resource: self.uniforms.as_entire_binding() }],
        );
        let Some(textures) = textures else {
            pass.set_vertex_buffer(0, self.hills.slice(..));
            return pass.draw(0..6 * SQUARES * SQUARES, 0..1);
        };
        let entry =
            |(binding, view)| wgpu::BindGroupEntry { binding, resource: BindingResource::TextureView(view) };
        self.bind(pass, 1, &(0..).zip(textures).map(entry).collect::<Vec<_>>());
        pass.draw(0..3, 0..1);
    }

    pub fn draw_shadow_map(&self, encoder: &mut CommandEncoder) {
        self.draw(&mut begin(encoder, &[], Some(&self.shadow_map), true), 0, None);
    }

    /// Begins the G-buffer, and leaves its pass open.
    pub fn draw_hills<'a>(&self, encoder: &'a mut CommandEncoder) -> RenderPass<'a> {
        let mut pass = begin(encoder, &self.g_buffer.each_ref(), Some(&self.depth), true);
        self.draw(&mut pass, 1, None);
        pass
    }

    pub fn light(&self, encoder: &mut CommandEncoder, cascades: &Cascades) {
        let (mut pass, [colour, normal, material, motion]) =
            (begin(encoder, &[&self.light], None, true), &self.g_buffer);
        self.bind(&mut pass, 2, &cascades.entries(0));
        self.draw(&mut pass, 2, Some([&self.depth, motion, colour, normal, material, &self.shadow_map]));
    }

    /// For what is drawn over the lit picture.
    pub fn lit_pass<'a>(&self, encoder: &'a mut CommandEncoder) -> RenderPass<'a> {
        begin(encoder, &[&self.light], Some(&self.depth), false)
    }

    pub fn anti_alias(&self, encoder: &mut CommandEncoder) {
        let [before, next] = &self.history;
        let textures = [&self.depth, &self.g_buffer[3], &self.light, before, before, before];
        self.draw(&mut begin(encoder, &[next, &self.picture], None, true), 3, Some(textures));
    }

    pub fn read_picture(&self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let (device, texture) = (self.gpu.device(), self.picture.texture());
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let buffer = &device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (4 * SIZE[0] * SIZE[1]).into(),
            usage,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIZE[0]), ..Default::default() };
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            texture.size(),
        );
        encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., |_| ());
        self.gpu.queue().submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(buffer.get_mapped_range(..)?.to_vec())
    }
}
