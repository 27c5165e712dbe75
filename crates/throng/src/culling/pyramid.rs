//! Two depth pyramids in one buffer: this frame's, and the last one's.
//!
//! The early phase draws what the last pyramid does not hide. The late phase tests the rest against
//! this frame's, so a stale or missing pyramid costs time and never changes the picture.

use glam::{DVec3, Mat4};

use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::memory::Scratch;
use crate::gpu::staging::Uniforms;
use crate::plan::Sight;
use crate::shading::compose::Program;
use crate::shading::flags::Flags;
use crate::shading::layouts::Group;
use crate::shading::pipelines::Variant;
use crate::shading::uniforms::Occluder;

const TILE: u32 = 64;
const BLOCKS_PER_TILE: u32 = 341;

#[derive(Default)]
pub struct Pyramids {
    buffer: Scratch,
    /// The last one built, and the eye it was built from.
    last: Option<(Occluder, DVec3)>,
}

/// One frame's use of the pyramids.
pub struct Pyramid {
    pub buffer: wgpu::Buffer,
    /// What the early phase tests against, and the late.
    pub occluders: [Occluder; 2],
    offset: u32,
}

pub fn words(size: [u32; 2]) -> u32 {
    size[0].div_ceil(TILE) * size[1].div_ceil(TILE) * BLOCKS_PER_TILE
}

impl Pyramids {
    pub fn none(&mut self, context: &Context) -> Pyramid {
        self.last = None;
        Pyramid {
            buffer: self.buffer.fit(context, "throng pyramids", 0, wgpu::BufferUsages::STORAGE),
            occluders: Default::default(),
            offset: 0,
        }
    }

    /// `host_depth` says whether a host's depth is reversed, if that is the source.
    pub fn begin(
        &mut self,
        context: &Context,
        uniforms: &mut Uniforms,
        sight: &Sight,
        host_depth: Option<bool>,
    ) -> Pyramid {
        let (size, eye) = (sight.view.size, sight.view.position);
        let buffer = self.buffer.fit(
            context,
            "throng pyramids",
            8 * u64::from(words(size)),
            wgpu::BufferUsages::STORAGE,
        );
        let moved = |(last, from): (Occluder, DVec3)| Occluder {
            clip_from_position: last.clip_from_position * Mat4::from_translation((eye - from).as_vec3()),
            ..last
        };
        let before = self.last.take().map(moved).unwrap_or_default();
        let now = Occluder {
            clip_from_position: sight.reversed_clip,
            size,
            first: words(size) - before.first,
            present: 1,
        };
        self.last = host_depth.is_none().then_some((now, eye));
        let offset = uniforms.push(&[size[0], size[1], now.first, u32::from(host_depth == Some(false))]);
        Pyramid { buffer, occluders: [if host_depth.is_some() { now } else { before }, now], offset }
    }
}

impl Pyramid {
    /// `source` is a depth texture or the visibility buffer.
    pub fn build(
        &self,
        context: &mut Context,
        pass: &mut wgpu::ComputePass<'_>,
        uniforms: &wgpu::Buffer,
        source: Bound,
    ) {
        let from_visibility = matches!(source, Bound::Buffer(..));
        pass.set_pipeline(
            &context
                .pipelines
                .compute(Variant::new(Program::Pyramid, Flags::COMPUTE.when(from_visibility)), "reduce"),
        );
        let bound = vec![Bound::window::<[u32; 4]>(uniforms), Bound::all(&self.buffer), source];
        pass.set_bind_group(0, &context.bind(Group::Pyramid { from_visibility }, bound), &[self.offset]);
        let [across, down] = self.occluders[1].size.map(|side| side.div_ceil(TILE));
        pass.dispatch_workgroups(across, down, 1);
    }
}
