//! Shades each pixel of a visibility buffer once, whichever rasteriser filled it.

use wgpu::{BindGroup, ComputePass, TextureFormat, TextureView};

use crate::gpu::binding::Bound;
use crate::layout::work::{SCREEN_TILE_HEIGHT, SCREEN_TILE_WIDTH, SHADED_TILES};
use crate::plan::{Plan, Route, Setup};
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::programs::Program;
use crate::stage::{Binder, set_groups};

/// Whether shading can write a texture of this format.
pub fn can_store(format: TextureFormat) -> bool {
    matches!(format, TextureFormat::Rgba8Unorm | TextureFormat::Rgba16Float)
}

pub struct Shader<'a> {
    plan: &'a Plan,
    flags: Flags,
    own: BindGroup,
}

impl<'a> Shader<'a> {
    /// `drawn` is the visibility and shadow buffers, or the hardware's entries and depth.
    pub fn new(
        binder: &mut Binder<'_>,
        plan: &'a Plan,
        drawn: [Bound; 2],
        colours: &TextureView,
        identities: Option<&TextureView>,
    ) -> Self {
        let flags = Flags::COMPUTE.when(plan.route == Route::Compute)
            | Flags::ENCODE_SRGB.when(colours.texture().format() == TextureFormat::Rgba8Unorm)
            | Flags::IDS.when(identities.is_some());
        let written = [colours].into_iter().chain(identities).map(Bound::texture);
        let own = binder.bind(
            Group::shade(flags),
            [Bound::all(&binder.lists().counts)].into_iter().chain(drawn).chain(written),
        );
        Self { plan, flags, own }
    }

    /// Paints the sky, bins the screen's tiles, and marks where shadows are read.
    pub fn classify(&self, binder: &mut Binder<'_>, pass: &mut ComputePass<'_>) {
        self.visit_tiles(binder, pass, &self.plan.screen, Program::Classify);
    }

    pub fn shade(&self, binder: &mut Binder<'_>, pass: &mut ComputePass<'_>) {
        self.plan.shading.iter().for_each(|setup| self.visit_tiles(binder, pass, setup, Program::Shade));
    }

    fn visit_tiles(
        &self,
        binder: &mut Binder<'_>,
        pass: &mut ComputePass<'_>,
        setup: &Setup,
        program: Program,
    ) {
        let (entry, tiles) =
            if program == Program::Shade { ("shade_tiles", SHADED_TILES) } else { ("classify", 1) };
        let [width, height] = self.plan.lens.size;
        set_groups!(pass, binder.groups(setup, Some(&self.own)), setup.offsets);
        let workgroups =
            [width.div_ceil(tiles * SCREEN_TILE_WIDTH), height.div_ceil(tiles * SCREEN_TILE_HEIGHT)];
        binder.dispatch(pass, binder.variant(program, setup, self.flags), entry, workgroups);
    }
}
