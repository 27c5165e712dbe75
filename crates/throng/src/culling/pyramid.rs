//! Three depth pyramids in one buffer: this frame's, the last one's, and that of the host's depth.
//!
//! The early round draws what the last pyramid does not hide. The late round tests the rest against
//! this frame's, so a stale or missing pyramid costs time and never changes the picture.

use glam::{DVec3, Mat4, Vec2};
use wgpu::TextureFormat;

use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::scratch::Scratch;
use crate::layout::uniforms::{Occluder, PYRAMID_TILE, Reduction};
use crate::plan::{Occlusion, Plan, pyramid_words};
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::programs::Program;
use crate::shader::variant::{Key, Variant};
use crate::stage::Binder;
use crate::target::{Target, Turn};

#[derive(Default)]
pub struct Pyramids {
    buffer: Scratch,
    /// The last one built, the eye it was built from, and the buffer that it is in.
    last: Option<(Occluder, DVec3, wgpu::Buffer)>,
}

/// One frame's use of the pyramids.
pub struct Pyramid {
    pub buffer: wgpu::Buffer,
    size: [u32; 2],
    /// Of the uniforms that build the view's own, and the host's.
    offsets: [u32; 2],
}

/// `reads_visibility` if its source is the compute rasteriser's buffer.
pub fn kernel(reads_visibility: bool) -> Key {
    Variant::new(Program::Pyramid, Flags::COMPUTE.when(reads_visibility)).compute("reduce")
}

/// The scale and offset that reverse a host's depth, and move it away by as much as it may have been rounded.
fn to_reversed(target: &Target) -> Vec2 {
    let rounding = match target.occluder.as_ref().map(|depth| depth.texture().format()) {
        Some(TextureFormat::Depth16Unorm) => 2e-5,
        Some(TextureFormat::Depth32Float | TextureFormat::Depth32FloatStencil8) if target.reversed => 0.0,
        _ => 2e-7,
    };
    if target.reversed { Vec2::new(1.0, -rounding) } else { Vec2::new(-1.0, 1.0 - rounding) }
}

impl Pyramids {
    /// Tells the plan what its rounds test against.
    pub fn begin(&mut self, context: &Context, plan: &mut Plan, target: &Target) -> Pyramid {
        let (size, Occlusion { is_own, is_hosts }) = (plan.lens.size, plan.occlusion);
        let words = if is_own || is_hosts { pyramid_words(size) } else { 0 };
        let buffer =
            self.buffer.fit(context, "throng pyramids", 12 * u64::from(words), wgpu::BufferUsages::STORAGE);
        let goes_on = is_own && target.turn == Turn::Later;
        let last = self.last.take().filter(|last| goes_on && last.0.size == size && last.2 == buffer);
        let before = last.map_or_else(Occluder::default, |(last, from, _)| Occluder {
            clip_from_position: last.clip_from_position * Mat4::from_translation((plan.eye - from).as_vec3()),
            ..last
        });
        let now = Occluder {
            clip_from_position: plan.frame.views[0].clip_from_position,
            size,
            first: words - before.first,
            present: 1,
        };
        let hosts = Occluder { clip_from_position: plan.hosts_clip, first: 2 * words, ..now };
        self.last = (is_own && !plan.camera_rounds().is_empty()).then(|| (now, plan.eye, buffer.clone()));
        plan.frame.occluders = [before, now, hosts];
        let offsets =
            [(now.first, Vec2::X), (hosts.first, to_reversed(target))].map(|(first, to_reversed)| {
                plan.uniforms.push(&Reduction { size, to_reversed, first, unused: 0 })
            });
        Pyramid { buffer, size, offsets }
    }
}

impl Pyramid {
    /// `source` is a depth texture or the visibility buffer.
    pub fn build(
        &self,
        binder: &mut Binder<'_>,
        pass: &mut wgpu::ComputePass<'_>,
        source: Bound,
        is_hosts: bool,
    ) {
        let compute = matches!(source, Bound::Buffer(..));
        let bound = [Bound::window::<Reduction>(&binder.data.uniforms), Bound::all(&self.buffer), source];
        pass.set_bind_group(
            0,
            &binder.bind(Group::Pyramid { compute }, bound),
            &[self.offsets[usize::from(is_hosts)]],
        );
        binder.dispatch(pass, kernel(compute), self.size.map(|side| side.div_ceil(PYRAMID_TILE)));
    }
}
