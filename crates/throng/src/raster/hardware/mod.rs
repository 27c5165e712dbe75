//! The hardware rasteriser, fed with the triangles that a compute pass has found can cover a pixel.
//!
//! A section is one draw, whose vertex shader looks its triangles up. That reuses no vertices, but few of the triangles
//! that pass are neighbours. `docs/performance.md` compares the other ways.

use wgpu::{ComputePass, RenderPass, TextureFormat};

use super::output::Output;
use crate::gpu::binding::Bound;
use crate::plan::rounds::Round;
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::pipelines::Variant;
use crate::shader::programs::Program;
use crate::stage::{Binder, set_groups};

/// An entry, and its triangle or its impostor's texel.
pub const SEEN_FORMAT: TextureFormat = TextureFormat::Rg32Uint;

/// Lists a round's triangles, and writes its sections' draws.
pub fn sieve(binder: &mut Binder<'_>, pass: &mut ComputePass<'_>, round: &Round) {
    if round.sections.is_empty() {
        return;
    }
    let own = binder.bind(Group::Sieve, [Bound::all(&binder.lists().counts)]);
    for section in &round.sections {
        let mut variant = binder.variant(Program::Sieve, &section.setup, Flags::empty());
        variant.flags = variant.flags.placing_only();
        variant.hooks.take_if(|hooks| !hooks.moves_vertices());
        set_groups!(pass, binder.groups(&section.setup, Some(&own)), section.setup.offsets);
        binder.dispatch(pass, variant, "sieve", [section.workgroups, 1]);
    }
    set_groups!(pass, binder.groups(&round.whole.setup, Some(&own)), round.whole.setup.offsets);
    for (entry, workgroups) in [("sum_blocks", [1, 1]), ("list_triangles", round.whole.workgroups)] {
        binder.dispatch(pass, Variant::new(Program::Order, Flags::empty()), entry, workgroups);
    }
}

/// Draws one view's sections: the camera's entries and depth, or a cascade's depth.
pub fn draw(binder: &mut Binder<'_>, pass: &mut RenderPass<'_>, round: &Round, view: u32) {
    let own = binder.bind(Group::Sieved, [Bound::all(&binder.lists().counts)]);
    let output = Output { colour: (view == 0).then_some(SEEN_FORMAT), ..Output::DEPTH };
    for section in round.sections.iter().filter(|section| section.view == view) {
        let mut variant = binder.variant(Program::Shapes, &section.setup, Flags::empty());
        variant.flags -= Flags::MARKS;
        let double_sided = binder.recipe(&section.setup).is_some_and(|recipe| recipe.double_sided);
        let state = output.drawing(variant.flags, double_sided, "mark_pixel");
        pass.set_pipeline(&binder.pipelines.render(variant, state));
        set_groups!(pass, binder.groups(&section.setup, Some(&own)), section.setup.offsets);
        pass.draw_indirect(&binder.lists().counts, section.draw_at);
        binder.calls.draws += 1;
    }
}
