//! Full-screen passes. See `post.wgsl`.

use glam::{DMat4, DVec3, Mat4, Vec2};
use wgpu::{TextureFormat, TextureUsages, TextureView};

use crate::gpu::binding::Bound;
use crate::gpu::memory::Shape;
use crate::gpu::scratch::{Scratch, ScratchTexture};
use crate::gpu::timer::{Recorder, Start};
use crate::layout::uniforms::Blending;
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::pipelines::{State, Variant};
use crate::shader::programs::Program;
use crate::stage::Binder;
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
    pictures: [ScratchTexture; 2],
    view: Option<Viewpoint>,
}

/// An unjittered view.
#[derive(Clone, Copy)]
pub struct Viewpoint {
    pub clip: Mat4,
    pub eye: DVec3,
}

/// One pass over the screen.
struct Cover<'a> {
    name: &'static str,
    entry: &'static str,
    flags: Flags,
    target: &'a TextureView,
    sources: Vec<Bound>,
    blending: Blending,
}

impl Post {
    pub fn new(device: &wgpu::Device) -> Self {
        let (mag_filter, min_filter) = (wgpu::FilterMode::Linear, wgpu::FilterMode::Linear);
        let bilinear =
            device.create_sampler(&wgpu::SamplerDescriptor { mag_filter, min_filter, ..Default::default() });
        Self { uniforms: Scratch::default(), bilinear }
    }

    fn textures(&self, views: [&TextureView; 3]) -> Vec<Bound> {
        views.map(Bound::texture).into_iter().chain([Bound::Sampler(self.bilinear.clone())]).collect()
    }

    fn cover(&mut self, binder: &mut Binder<'_>, recorder: &mut Recorder<'_>, cover: Cover<'_>) {
        let Cover { name, entry, flags, target, sources, blending } = cover;
        let texture = target.texture();
        let blending =
            Blending { size: Vec2::new(texture.width() as f32, texture.height() as f32), ..blending };
        let uniforms = self.uniforms.upload(
            binder.context,
            recorder.encoder(),
            bytemuck::bytes_of(&blending),
            wgpu::BufferUsages::UNIFORM,
        );
        let group = Group::Post { compute: flags.contains(Flags::COMPUTE) };
        let group = binder.bind(group, [Bound::window::<Blending>(&uniforms)].into_iter().chain(sources));
        let (is_depth, state) = (texture.format() == TextureFormat::Depth32Float, State::new("cover", entry));
        let state = match is_depth {
            true => state.with_depth(texture.format(), wgpu::CompareFunction::Always, true),
            false => State { targets: vec![Some(texture.format().into())], ..state },
        };
        let mut pass = recorder.render(
            name,
            (!is_depth).then_some(target).as_slice(),
            is_depth.then_some(target),
            Start::Cleared,
        );
        pass.set_pipeline(&binder.pipelines.render(Variant::new(Program::Post, flags), state));
        pass.set_bind_group(0, &group, &[0]);
        pass.draw(0..3, 0..1);
        binder.calls.draws += 1;
    }

    /// Encodes sRGB if `target` needs it.
    pub fn copy(
        &mut self,
        binder: &mut Binder<'_>,
        recorder: &mut Recorder<'_>,
        source: &TextureView,
        target: &TextureView,
    ) {
        let (flags, sources) =
            (Flags::ENCODE_SRGB.when(needs_encoding(target.texture().format())), self.textures([source; 3]));
        self.cover(
            binder,
            recorder,
            Cover { name: "copy", entry: "copy", flags, target, sources, blending: Blending::default() },
        );
    }

    pub fn export_depth(
        &mut self,
        binder: &mut Binder<'_>,
        recorder: &mut Recorder<'_>,
        visibility: &wgpu::Buffer,
        target: &TextureView,
    ) {
        let (flags, sources, blending) = (Flags::COMPUTE, vec![Bound::all(visibility)], Blending::default());
        self.cover(
            binder,
            recorder,
            Cover { name: "depth", entry: "export_depth", flags, target, sources, blending },
        );
    }

    /// Blends a picture, which has this depth, with the frames before it.
    pub fn blend(
        &mut self,
        binder: &mut Binder<'_>,
        recorder: &mut Recorder<'_>,
        history: &mut History,
        [picture, depth]: [&TextureView; 2],
        now: Viewpoint,
    ) -> TextureView {
        let texture = picture.texture();
        let shape = Shape::new(
            [texture.width(), texture.height()],
            texture.format(),
            TextureUsages::RENDER_ATTACHMENT,
        );
        history.pictures.swap(0, 1);
        let [before, blended] =
            history.pictures.each_mut().map(|kept| kept.fit(binder.context, "throng history", shape));
        let mut blending = Blending { reprojection: Mat4::IDENTITY, ..Blending::default() };
        if let Some(last) = history.view.replace(now) {
            let reprojection = last.clip.as_dmat4()
                * DMat4::from_translation(now.eye - last.eye)
                * now.clip.as_dmat4().inverse();
            (blending.reprojection, blending.history_share) = (reprojection.as_mat4(), HISTORY_SHARE);
        }
        let (flags, sources) = (Flags::empty(), self.textures([picture, depth, &before]));
        self.cover(
            binder,
            recorder,
            Cover { name: "anti-alias", entry: "blend_history", flags, target: &blended, sources, blending },
        );
        blended
    }
}
