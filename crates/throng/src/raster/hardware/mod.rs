//! The hardware rasteriser, fed with the triangles that a compute pass has found can cover a pixel.
//!
//! A section is one draw, whose vertex shader looks its triangles up. That reuses no vertices, but few of the triangles
//! that pass are neighbours. `docs/performance.md` compares the other ways.

use std::mem::offset_of;

use wgpu::{ComputePass, RenderPass, TextureFormat};

use super::output::Output;
use crate::gpu::binding::Bound;
use crate::layout::work::Queue;
use crate::plan::Setup;
use crate::plan::rounds::Round;
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::programs::Program;
use crate::shader::variant::{Key, Kind, State, Variant};
use crate::stage::{Binder, set_groups};

/// An entry, and its triangle or its impostor's texel.
pub const SEEN_FORMAT: TextureFormat = TextureFormat::Rg32Uint;

pub fn sieving(kind: &Kind) -> Key {
    let mut variant = kind.variant(Program::Sieve, kind.flags.placing_only().with_stored_poses());
    variant.hooks.take_if(|hooks| !hooks.moves_vertices());
    variant.compute("sieve")
}

pub fn ordering() -> [Key; 2] {
    ["sum_blocks", "list_triangles"].map(|entry| Variant::new(Program::Order, Flags::empty()).compute(entry))
}

/// The pipeline that draws a kind of thing; then, if it plays clips, the one for its figures that have no palette.
pub fn drawing(kind: &Kind) -> impl Iterator<Item = Key> {
    let (flags, marks) = (kind.flags - Flags::MARKS, !kind.flags.contains(Flags::CASTERS));
    [flags.with_stored_poses()].into_iter().chain(flags.plays_clips().then_some(flags)).map(move |flags| {
        let state = Output::own([]).drawing(flags, kind.double_sided, "mark_pixel", marks);
        let targets = marks.then(|| Some(SEEN_FORMAT.into())).into_iter().collect();
        kind.variant(Program::Shapes, flags).render(State { targets, ..state })
    })
}

/// Lists a round's triangles, and writes its sections' draws.
pub fn sieve(binder: &mut Binder<'_>, pass: &mut ComputePass<'_>, round: &Round) {
    if round.sections.is_empty() {
        return;
    }
    let own = binder.bind(Group::Sieve, [Bound::all(&binder.lists().counts)]);
    for section in &round.sections {
        let key = sieving(&binder.kind(&section.setup));
        // Its flags choose its layout, and it has fewer than the section.
        let setup = Setup { flags: key.variant().flags, ..section.setup };
        set_groups!(pass, binder.groups(&setup, Some(&own)), setup.offsets);
        binder.dispatch(pass, key, [section.workgroups, 1]);
    }
    set_groups!(pass, binder.groups(&round.whole.setup, Some(&own)), round.whole.setup.offsets);
    for (key, workgroups) in ordering().into_iter().zip([[1, 1], round.whole.workgroups]) {
        binder.dispatch(pass, key, workgroups);
    }
}

/// Draws one view's sections: the camera's entries and depth, or a cascade's depth.
pub fn draw(binder: &mut Binder<'_>, pass: &mut RenderPass<'_>, round: &Round, view: u32) {
    let own = binder.bind(Group::Sieved, [Bound::all(&binder.lists().counts)]);
    for section in round.sections.iter().filter(|section| section.view == view) {
        set_groups!(pass, binder.groups(&section.setup, Some(&own)), section.setup.offsets);
        let after = [0, (offset_of!(Queue, unposed_vertex_count) - offset_of!(Queue, vertex_count)) as u64];
        for (key, after) in drawing(&binder.kind(&section.setup)).zip(after) {
            if binder.begin_draw(pass, key) {
                pass.draw_indirect(&binder.lists().counts, section.draw_at + after);
            }
        }
    }
}
