//! Shades each pixel of a visibility buffer once, whichever rasteriser filled it.

use wgpu::{BindGroup, ComputePass, TextureFormat, TextureView};

use crate::gpu::binding::Bound;
use crate::layout::work::{SCREEN_TILE_HEIGHT, SCREEN_TILE_WIDTH, SHADED_TILES};
use crate::plan::{Plan, Route, Setup};
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::programs::Program;
use crate::shader::variant::{Key, Kind, Variant};
use crate::stage::{Binder, Drawn, set_groups};

/// What shading reads and writes.
#[derive(Clone, Copy)]
pub struct Shading(Flags);

impl Shading {
    /// `colour` is the format of the picture, if there is one.
    pub fn new(route: Route, sheets: Flags, colour: Option<TextureFormat>) -> Self {
        Self(
            sheets
                | route.flags()
                | Flags::ENCODE_SRGB.when(colour == Some(TextureFormat::Rgba8Unorm))
                | Flags::WIDE_COLOUR.when(colour == Some(TextureFormat::Rgba32Float)),
        )
    }

    /// For one layer of transparent things. It is kept where identities would be.
    pub fn of_layer(route: Route) -> Self {
        Self(route.flags() | Flags::LAYERED | Flags::IDS)
    }

    /// `pass` has the flags of the marks and of the background.
    pub fn classifying(self, pass: Flags) -> Key {
        let entry = if self.0.contains(Flags::LAYERED) { "classify_layer" } else { "classify" };
        Variant::new(Program::Classify, self.0 | pass).compute(entry)
    }

    pub fn kernel(self, kind: &Kind) -> Key {
        kind.variant(Program::Shade, self.0 | kind.flags).compute("shade_tiles")
    }
}

pub struct Shader<'a> {
    size: [u32; 2],
    /// For classifying, and for each bucket.
    setups: (&'a Setup, &'a [Setup]),
    shading: Shading,
    /// For the same two.
    own: [BindGroup; 2],
}

fn bind<'a>(
    binder: &mut Binder<'_>,
    shading: Shading,
    drawn: &Drawn,
    sheets: impl IntoIterator<Item = &'a TextureView>,
) -> [BindGroup; 2] {
    let rest: Vec<_> = drawn.pixels.iter().cloned().chain(sheets.into_iter().map(Bound::texture)).collect();
    [(Group::classify(shading.0), &binder.lists().counts), (Group::shade(shading.0), &drawn.counted)].map(
        |(group, counts)| binder.bind(group, [Bound::all(counts)].into_iter().chain(rest.iter().cloned())),
    )
}

impl<'a> Shader<'a> {
    /// `sheets` are in the order of `Flags::SHEETS`.
    pub fn new(
        binder: &mut Binder<'_>,
        plan: &'a Plan,
        drawn: &Drawn,
        sheets: [Option<&TextureView>; 4],
    ) -> Self {
        let shading =
            Shading::new(plan.route, plan.lens.sheets, sheets[0].map(|colour| colour.texture().format()));
        let own = bind(binder, shading, drawn, sheets.into_iter().flatten());
        Self { size: plan.lens.size, setups: (&plan.screen, &plan.shading), shading, own }
    }

    pub fn of_layer(
        binder: &mut Binder<'_>,
        plan: &Plan,
        setups: (&'a Setup, &'a [Setup]),
        drawn: &Drawn,
        sheet: &TextureView,
    ) -> Self {
        let shading = Shading::of_layer(plan.route);
        Self { size: plan.lens.size, setups, shading, own: bind(binder, shading, drawn, [sheet]) }
    }

    /// Paints the sky, bins the screen's tiles, and marks where shadows are read.
    pub fn classify(&self, binder: &mut Binder<'_>, pass: &mut ComputePass<'_>) {
        let key = self.shading.classifying(self.setups.0.flags);
        self.visit_tiles(binder, pass, (self.setups.0, &self.own[0]), key, 1);
    }

    pub fn shade(&self, binder: &mut Binder<'_>, pass: &mut ComputePass<'_>) {
        for setup in self.setups.1 {
            let key = self.shading.kernel(&binder.kind(setup));
            self.visit_tiles(binder, pass, (setup, &self.own[1]), key, SHADED_TILES);
        }
    }

    /// A workgroup takes this many `tiles`, across and down.
    fn visit_tiles(
        &self,
        binder: &mut Binder<'_>,
        pass: &mut ComputePass<'_>,
        (setup, own): (&Setup, &BindGroup),
        key: Key,
        tiles: u32,
    ) {
        let [width, height] = self.size;
        set_groups!(pass, binder.groups(setup, Some(own)), setup.offsets);
        binder.dispatch(
            pass,
            key,
            [width.div_ceil(tiles * SCREEN_TILE_WIDTH), height.div_ceil(tiles * SCREEN_TILE_HEIGHT)],
        );
    }
}
