//! Temporal anti-aliasing. See `temporal.wgsl`.

use wgpu::{TextureFormat, TextureUsages, TextureView};

use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::memory::Shape;
use crate::gpu::scratch::ScratchTexture;
use crate::gpu::timer::Recorder;
use crate::layout::uniforms::Frame;
use crate::screen_pass::ScreenPass;
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::programs::Program;
use crate::shader::variant::{Key, State, Variant};
use crate::stage::Binder;
use crate::target::needs_encoding;

/// The share of a settled pixel that is history.
const HISTORY_SHARE: f32 = 0.94;

/// A view's last two blended frames.
#[derive(Default)]
pub struct History {
    pictures: [ScratchTexture; 2],
    /// Frames that have gone into the later one.
    pub age: u32,
}

/// One frame's use of them.
pub struct Blend {
    before: TextureView,
    next: TextureView,
    pub history_share: f32,
}

/// `formats` are those of the history and of the picture that it writes.
pub fn pipeline(in_compute: bool, formats: [TextureFormat; 2]) -> Key {
    let variant = Variant::new(
        Program::Temporal,
        Flags::COMPUTE.when(in_compute) | Flags::ENCODE_SRGB.when(needs_encoding(formats[1])),
    );
    match in_compute {
        true => variant.compute("blend"),
        false => variant.render(State {
            targets: formats.map(|format| Some(format.into())).into(),
            ..State::new("cover_screen", "blend")
        }),
    }
}

impl History {
    /// Says that the next frame has nothing to build on, unless the history is of this size.
    pub fn resize(&mut self, size: [u32; 2]) {
        if self.pictures[1].size() != size {
            self.age = 0;
        }
    }

    /// `shape` is that of the unfiltered picture.
    pub fn begin(&mut self, context: &Context, mut shape: Shape) -> Blend {
        // The same on every route, so that changing route does not lose the history.
        shape.usage.set(
            TextureUsages::STORAGE_BINDING,
            context.limits.max_storage_textures_per_shader_stage > 0 && !shape.format.is_srgb(),
        );
        self.pictures.swap(0, 1);
        let [before, next] = self.pictures.each_mut().map(|kept| kept.fit(context, "throng history", shape));
        // The first frames count equally, and so settle sooner.
        let history_share = (self.age as f32 / (self.age as f32 + 1.0)).min(HISTORY_SHARE);
        self.age = self.age.checked_add(1).unwrap_or(1 << 16);
        Blend { before, next, history_share }
    }

    pub fn rest(&mut self, context: &Context) {
        self.pictures.iter_mut().for_each(|picture| picture.rest(context));
    }
}

impl Blend {
    pub fn record(
        &self,
        binder: &mut Binder<'_>,
        recorder: &mut Recorder<'_>,
        in_compute: bool,
        [unfiltered, motions, picture]: [&TextureView; 3],
    ) {
        let key = pipeline(in_compute, [&self.next, picture].map(|view| view.texture().format()));
        let read = [unfiltered, motions, &self.before]
            .map(Bound::texture)
            .into_iter()
            .chain([Bound::Sampler(binder.fixtures.bilinear.clone())]);
        let written = [&self.next, picture].into_iter().filter(|_| in_compute).map(Bound::texture);
        let bound = [Bound::window::<Frame>(&binder.data.uniforms)].into_iter().chain(read).chain(written);
        let group = binder.bind(Group::temporal(key.variant().flags), bound);
        ScreenPass { name: "anti-alias", in_compute, key, group, offset: 0, written: &[&self.next, picture] }
            .record(binder, recorder);
    }
}
