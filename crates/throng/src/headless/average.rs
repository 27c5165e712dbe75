//! Averages a picture's jittered samples.

use rustc_hash::FxHashMap;
use wgpu::{BlendFactor, CommandEncoder, Device, RenderPipeline, TextureFormat, TextureView};

use crate::gpu::timer::{Recorder, Start};

const SOURCE: &str = concat!(include_str!("../shader/srgb.wgsl"), include_str!("average.wgsl"));

/// Its pipelines, by their target's format and their entry point.
#[derive(Default)]
pub struct Mixer(FxHashMap<(TextureFormat, &'static str), RenderPipeline>);

fn pipeline(device: &Device, format: TextureFormat, entry: &str) -> RenderPipeline {
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(SOURCE.into()),
    });
    let mix = wgpu::BlendComponent {
        src_factor: BlendFactor::Constant,
        dst_factor: BlendFactor::OneMinusConstant,
        operation: wgpu::BlendOperation::Add,
    };
    let targets = &[Some(wgpu::ColorTargetState {
        blend: Some(wgpu::BlendState { color: mix, alpha: mix }),
        ..format.into()
    })];
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("throng average"),
        layout: None,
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
            entry_point: Some(entry),
            compilation_options: Default::default(),
            targets,
        }),
        multiview_mask: None,
        cache: None,
    })
}

impl Mixer {
    /// Mixes `share` of `source` into `target`, as sRGB if it is to be `encoded`.
    pub fn mix(
        &mut self,
        device: &Device,
        encoder: &mut CommandEncoder,
        [source, target]: [&TextureView; 2],
        share: f64,
        encoded: bool,
    ) {
        let key = (target.texture().format(), if encoded { "encoded" } else { "plain" });
        let pipeline = self.0.entry(key).or_insert_with(|| pipeline(device, key.0, key.1));
        let entries =
            &[wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(source) }];
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries,
        });
        let mut recorder = Recorder::new(encoder, None);
        let mut pass = recorder.render(
            "average",
            &[target],
            None,
            if share == 1.0 { Start::Cleared } else { Start::Loaded },
        );
        pass.set_pipeline(pipeline);
        pass.set_blend_constant(wgpu::Color { r: share, g: share, b: share, a: share });
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }
}
