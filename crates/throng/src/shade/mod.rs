//! Shades each pixel of a visibility buffer once, whichever rasteriser filled it.

use wgpu::{BindGroup, ComputePass, TextureFormat, TextureView};

use crate::gpu::binding::Bound;
use crate::layout::work::{SCREEN_TILE_HEIGHT, SCREEN_TILE_WIDTH, SHADED_TILES};
use crate::plan::{Plan, Route, Setup};
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::programs::Program;
use crate::shader::variant::{Key, Kind, Variant};
use crate::stage::{Binder, set_groups};

/// What shading reads and writes.
#[derive(Clone, Copy)]
pub struct Shading(Flags);

impl Shading {
    /// `colour` is the format of the picture, if there is one.
    pub fn new(route: Route, sheets: Flags, colour: Option<TextureFormat>) -> Self {
        Self(
            sheets
                | Flags::COMPUTE.when(route == Route::Compute)
                | Flags::ENCODE_SRGB.when(colour == Some(TextureFormat::Rgba8Unorm))
                | Flags::WIDE_COLOUR.when(colour == Some(TextureFormat::Rgba32Float)),
        )
    }

    pub fn classifying(self, marks: Flags) -> Key {
        Variant::new(Program::Classify, self.0 | marks).compute("classify")
    }

    pub fn kernel(self, kind: &Kind) -> Key {
        kind.variant(Program::Shade, self.0 | kind.flags).compute("shade_tiles")
    }
}

pub struct Shader<'a> {
    plan: &'a Plan,
    shading: Shading,
    own: BindGroup,
}

impl<'a> Shader<'a> {
    /// `drawn` is the visibility and shadow buffers, or the hardware's entries and depth. `sheets` are in the order of
    /// `Flags::SHEETS`.
    pub fn new(
        binder: &mut Binder<'_>,
        plan: &'a Plan,
        drawn: [Bound; 2],
        sheets: [Option<&TextureView>; 4],
    ) -> Self {
        let shading =
            Shading::new(plan.route, plan.lens.sheets, sheets[0].map(|colour| colour.texture().format()));
        let bound = [Bound::all(&binder.lists().counts)]
            .into_iter()
            .chain(drawn)
            .chain(sheets.into_iter().flatten().map(Bound::texture));
        Self { plan, shading, own: binder.bind(Group::shade(shading.0), bound) }
    }

    /// Paints the sky, bins the screen's tiles, and marks where shadows are read.
    pub fn classify(&self, binder: &mut Binder<'_>, pass: &mut ComputePass<'_>) {
        self.visit_tiles(
            binder,
            pass,
            &self.plan.screen,
            self.shading.classifying(self.plan.screen.flags),
            1,
        );
    }

    pub fn shade(&self, binder: &mut Binder<'_>, pass: &mut ComputePass<'_>) {
        for setup in &self.plan.shading {
            self.visit_tiles(binder, pass, setup, self.shading.kernel(&binder.kind(setup)), SHADED_TILES);
        }
    }

    /// A workgroup takes this many `tiles`, across and down.
    fn visit_tiles(
        &self,
        binder: &mut Binder<'_>,
        pass: &mut ComputePass<'_>,
        setup: &Setup,
        key: Key,
        tiles: u32,
    ) {
        let [width, height] = self.plan.lens.size;
        set_groups!(pass, binder.groups(setup, Some(&self.own)), setup.offsets);
        binder.dispatch(
            pass,
            key,
            [width.div_ceil(tiles * SCREEN_TILE_WIDTH), height.div_ceil(tiles * SCREEN_TILE_HEIGHT)],
        );
    }
}
