//! Two depth pyramids in one buffer: this frame's, and the last one's.
//!
//! The early round draws what the last pyramid does not hide. The late round tests the rest against
//! this frame's, so a stale or missing pyramid costs time and never changes the picture.

use glam::{DVec3, Mat4};

use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::scratch::Scratch;
use crate::layout::uniforms::{Occluder, PYRAMID_TILE, Reduction};
use crate::plan::{Occlusion, Plan, pyramid_words};
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::pipelines::Variant;
use crate::shader::programs::Program;
use crate::stage::Binder;

#[derive(Default)]
pub struct Pyramids {
    buffer: Scratch,
    /// The last one built, and the eye it was built from.
    last: Option<(Occluder, DVec3)>,
}

/// One frame's use of the pyramids.
pub struct Pyramid {
    pub buffer: wgpu::Buffer,
    size: [u32; 2],
    offset: u32,
}

impl Pyramids {
    /// Tells the plan what its rounds test against.
    pub fn begin(&mut self, context: &Context, plan: &mut Plan, eye: DVec3) -> Pyramid {
        let (size, last) = (plan.lens.size, self.last.take());
        let words = if plan.occlusion == Occlusion::Off { 0 } else { pyramid_words(size) };
        let buffer =
            self.buffer.fit(context, "throng pyramids", 8 * u64::from(words), wgpu::BufferUsages::STORAGE);
        if plan.occlusion == Occlusion::Off || plan.camera_rounds().is_empty() {
            return Pyramid { buffer, size, offset: 0 };
        }
        let moved = |(last, from): (Occluder, DVec3)| Occluder {
            clip_from_position: last.clip_from_position * Mat4::from_translation((eye - from).as_vec3()),
            ..last
        };
        let (before, is_hosts) = (last.map(moved).unwrap_or_default(), plan.occlusion == Occlusion::Host);
        let now = Occluder {
            clip_from_position: plan.reversed_clip,
            size,
            first: words - before.first,
            present: 1,
        };
        self.last = (!is_hosts).then_some((now, eye));
        plan.frame.occluders = [if is_hosts { now } else { before }, now];
        let offset = plan.uniforms.push(&Reduction {
            size,
            first: now.first,
            standard_depth: (!plan.lens.reversed).into(),
        });
        Pyramid { buffer, size, offset }
    }
}

impl Pyramid {
    /// `source` is a depth texture or the visibility buffer.
    pub fn build(&self, binder: &mut Binder<'_>, pass: &mut wgpu::ComputePass<'_>, source: Bound) {
        let compute = matches!(source, Bound::Buffer(..));
        let bound = [Bound::window::<Reduction>(&binder.data.uniforms), Bound::all(&self.buffer), source];
        pass.set_bind_group(0, &binder.bind(Group::Pyramid { compute }, bound), &[self.offset]);
        let variant = Variant::new(Program::Pyramid, Flags::COMPUTE.when(compute));
        binder.dispatch(pass, variant, "reduce", self.size.map(|side| side.div_ceil(PYRAMID_TILE)));
    }
}
