//! Full-screen passes. See `post.wgsl`.

use glam::{DVec3, Mat4};
use wgpu::{BlendFactor, TextureFormat, TextureUsages, TextureView};

use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::measure::{Start, Timer};
use crate::gpu::memory::{Scratch, Shape, Texture};
use crate::shading::compose::Program;
use crate::shading::flags::Flags;
use crate::shading::layouts::Group;
use crate::shading::pipelines::{State, Variant};
use crate::target::needs_encoding;

/// The share of each temporally blended frame that is history.
const HISTORY_SHARE: f32 = 0.94;

pub struct Post {
    uniforms: Scratch,
    bilinear: wgpu::Sampler,
}

/// The last two temporally blended frames, and the view of the later one.
#[derive(Default)]
pub struct History {
    pictures: [Option<Texture>; 2],
    view: Option<(Mat4, DVec3)>,
}

pub struct Recorder<'a> {
    pub context: &'a mut Context,
    pub encoder: &'a mut wgpu::CommandEncoder,
    pub timer: &'a mut Timer,
}

impl Post {
    pub fn new(device: &wgpu::Device) -> Self {
        let linear = wgpu::FilterMode::Linear;
        let bilinear = device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: linear,
            min_filter: linear,
            ..Default::default()
        });
        Self { uniforms: Scratch::default(), bilinear }
    }

    fn bind(
        &mut self,
        on: &mut Recorder<'_>,
        like: &TextureView,
        (reprojection, share): (Mat4, f32),
        sources: Vec<Bound>,
    ) -> wgpu::BindGroup {
        let rest = [like.texture().width() as f32, like.texture().height() as f32, share, 0.0];
        let values = [&reprojection.to_cols_array()[..], &rest].concat();
        let uniforms = self.uniforms.upload(
            on.context,
            on.encoder,
            bytemuck::cast_slice(&values),
            wgpu::BufferUsages::UNIFORM,
        );
        let group = Group::Post { from_visibility: sources.len() == 1 };
        on.context.bind(group, [Bound::window::<[f32; 20]>(&uniforms)].into_iter().chain(sources).collect())
    }

    fn textures(&self, views: [&TextureView; 3]) -> Vec<Bound> {
        views.map(Bound::texture).into_iter().chain([Bound::Sampler(self.bilinear.clone())]).collect()
    }

    fn cover(
        on: &mut Recorder<'_>,
        name: &'static str,
        target: &TextureView,
        (flags, state): (Flags, State),
        group: &wgpu::BindGroup,
        share: f64,
    ) {
        let is_depth = state.depth.is_some();
        let pipeline = on.context.pipelines.render(Variant::new(Program::Post, flags), state);
        let mut pass = on.timer.render(
            on.encoder,
            name,
            (!is_depth).then_some(target).as_slice(),
            is_depth.then_some(target),
            if share == 1.0 { Start::Cleared } else { Start::Loaded },
        );
        pass.set_pipeline(&pipeline);
        pass.set_blend_constant(wgpu::Color { r: share, g: share, b: share, a: share });
        pass.set_bind_group(0, group, &[0]);
        pass.draw(0..3, 0..1);
    }

    /// Mixes `share` of `source` into `target`, encoding sRGB if asked to and `target` needs it.
    pub fn copy(
        &mut self,
        on: &mut Recorder<'_>,
        [source, target]: [&TextureView; 2],
        share: f64,
        encode: bool,
    ) {
        let group = self.bind(on, target, (Mat4::IDENTITY, 0.0), self.textures([source; 3]));
        let mix = wgpu::BlendComponent {
            src_factor: BlendFactor::Constant,
            dst_factor: BlendFactor::OneMinusConstant,
            operation: wgpu::BlendOperation::Add,
        };
        let (format, blend) =
            (target.texture().format(), (share < 1.0).then_some(wgpu::BlendState { color: mix, alpha: mix }));
        let state = State {
            targets: vec![Some(wgpu::ColorTargetState { blend, ..format.into() })],
            ..State::new("cover", "copy")
        };
        Self::cover(
            on,
            "copy",
            target,
            (Flags::ENCODE_SRGB.when(encode && needs_encoding(format)), state),
            &group,
            share,
        );
    }

    pub fn export_depth(&mut self, on: &mut Recorder<'_>, visibility: &wgpu::Buffer, depth: &TextureView) {
        let group = self.bind(on, depth, (Mat4::IDENTITY, 0.0), vec![Bound::all(visibility)]);
        let state = State::new("cover", "export_depth").with_depth(
            TextureFormat::Depth32Float,
            wgpu::CompareFunction::Always,
            true,
        );
        Self::cover(on, "depth", depth, (Flags::COMPUTE, state), &group, 1.0);
    }

    /// Blends `picture`, seen through the unjittered `clip` from `eye`, with the frames before it.
    pub fn blend(
        &mut self,
        on: &mut Recorder<'_>,
        history: &mut History,
        [picture, depth]: [&TextureView; 2],
        (clip, eye): (Mat4, DVec3),
    ) -> TextureView {
        let texture = picture.texture();
        let shape = Shape::new(
            [texture.width(), texture.height()],
            texture.format(),
            TextureUsages::RENDER_ATTACHMENT,
        );
        history.pictures.swap(0, 1);
        let [before, now] =
            history.pictures.each_mut().map(|kept| on.context.memory.fit(kept, "throng history", shape));
        let values = history.view.replace((clip, eye)).map_or((Mat4::IDENTITY, 0.0), |(last, from)| {
            (
                (last.as_dmat4() * glam::DMat4::from_translation(eye - from) * clip.as_dmat4().inverse())
                    .as_mat4(),
                HISTORY_SHARE,
            )
        });
        let group = self.bind(on, picture, values, self.textures([picture, depth, &before]));
        let state =
            State { targets: vec![Some(shape.format.into())], ..State::new("cover", "blend_history") };
        Self::cover(on, "anti-alias", &now, (Flags::empty(), state), &group, 1.0);
        now
    }
}
