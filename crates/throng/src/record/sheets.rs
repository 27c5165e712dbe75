//! The textures of one view, from rasterising until it has been handed over.

use wgpu::{BufferUsages, TextureFormat, TextureUsages, TextureView};

use super::passes::OwnPasses;
use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::memory::Shape;
use crate::gpu::scratch::{Scratch, ScratchTexture};
use crate::layout::uniforms::CASCADES;
use crate::layout::work::LAYERS;
use crate::plan::{Plan, Route};
use crate::post::layers::LayerSheets;
use crate::raster::{DEPTH_FORMAT, compute, hardware};
use crate::shader::flags::Flags;
use crate::shader::writes::Write;

/// Kept from frame to frame.
#[derive(Default)]
pub struct Sheets {
    visibility: Scratch,
    from_board: ScratchTexture,
    seen: ScratchTexture,
    depth: ScratchTexture,
    picture: ScratchTexture,
    unfiltered: ScratchTexture,
    identities: ScratchTexture,
    surfaces: ScratchTexture,
    motions: ScratchTexture,
    cascades: ScratchTexture,
    under_layers: ScratchTexture,
    layers: [ScratchTexture; LAYERS as usize],
    cover_behind: ScratchTexture,
    layer_depth: ScratchTexture,
}

/// Those that one frame needs.
#[derive(Default)]
pub struct Canvas {
    /// The compute rasteriser's pixels: a buffer, or a texture if they come from a board.
    pub visibility: Option<Bound>,
    pub seen: Option<TextureView>,
    pub depth: Option<TextureView>,
    pub picture: Option<TextureView>,
    pub unfiltered: Option<TextureView>,
    pub identities: Option<TextureView>,
    pub surfaces: Option<TextureView>,
    pub motions: Option<TextureView>,
    /// A copy of the compute rasteriser's, for the host.
    pub cascades: Option<TextureView>,
    /// The opaque things, if Throng blends layers over them.
    pub under_layers: Option<TextureView>,
    pub layers: Option<LayerSheets>,
    /// For the hardware to find each layer with.
    pub layer_depth: Option<TextureView>,
}

impl Sheets {
    /// `direct` are the user's picture and identities, where those are written straight.
    pub fn fit(
        &mut self,
        context: &Context,
        plan: &Plan,
        passes: &OwnPasses,
        direct: [Option<TextureView>; 2],
    ) -> Canvas {
        self.rest(context);
        let (size, is_computed, [picture, identities]) = (plan.lens.size, plan.route.is_computed(), direct);
        let fit = |sheet: &mut ScratchTexture, format: TextureFormat, is_shaded: bool| {
            let mut usage = TextureUsages::RENDER_ATTACHMENT;
            usage.set(TextureUsages::STORAGE_BINDING, is_shaded && plan.route.shades_once());
            sheet.fit(context, "throng sheet", Shape::new(size, format, usage))
        };
        let has_layers = passes.blended.has_layers;
        let layers = has_layers.then(|| LayerSheets {
            layers: self.layers.each_mut().map(|sheet| fit(sheet, Write::SHEET_FORMAT, is_computed)),
            cover_behind: (!is_computed).then(|| fit(&mut self.cover_behind, passes.cover, false)),
        });
        let layer_depth =
            (has_layers && !is_computed).then(|| fit(&mut self.layer_depth, DEPTH_FORMAT, false));
        if !passes.draws_opaque {
            return Canvas { layers, layer_depth, ..Canvas::default() };
        }
        let words =
            |sheet, flag| plan.lens.sheets.contains(flag).then(|| fit(sheet, Write::SHEET_FORMAT, true));
        let needs = plan.needs(false);
        let visibility = is_computed.then(|| match plan.route {
            Route::NARROW => Bound::Texture(self.from_board.fit(
                context,
                "throng visibility",
                compute::visibility_shape(needs),
            )),
            _ => Bound::all(&self.visibility.fit(
                context,
                "throng visibility",
                needs.row_bytes(),
                BufferUsages::STORAGE,
            )),
        });
        let adds_light = !plan.lens.is_hosted && plan.additive_round().is_some();
        let cascades = |side| Shape {
            layers: Some(CASCADES),
            ..Shape::new([side; 2], TextureFormat::R32Float, TextureUsages::COPY_DST)
        };
        Canvas {
            visibility,
            seen: (plan.route == Route::Hardware).then(|| fit(&mut self.seen, hardware::SEEN_FORMAT, false)),
            depth: (!is_computed || adds_light).then(|| fit(&mut self.depth, DEPTH_FORMAT, false)),
            picture: picture.or_else(|| passes.picture.map(|format| fit(&mut self.picture, format, true))),
            unfiltered: passes
                .shaded
                .filter(|_| plan.lens.is_filtered)
                .map(|format| fit(&mut self.unfiltered, format, true)),
            identities: identities.or_else(|| words(&mut self.identities, Flags::IDS)),
            surfaces: words(&mut self.surfaces, Flags::SURFACES),
            motions: words(&mut self.motions, Flags::MOTION),
            cascades: (plan.shadow_size.filter(|_| is_computed && plan.shared_cascades.is_some()))
                .map(|side| self.cascades.fit(context, "throng shared cascades", cascades(side))),
            under_layers: passes
                .layered
                .and(passes.shaded)
                .map(|format| fit(&mut self.under_layers, format, true)),
            layers,
            layer_depth,
        }
    }

    fn rest(&mut self, context: &Context) {
        let Self {
            visibility,
            from_board,
            seen,
            depth,
            picture,
            unfiltered,
            identities,
            surfaces,
            motions,
            cascades,
            under_layers,
            layers,
            cover_behind,
            layer_depth,
        } = self;
        visibility.rest(context);
        [
            from_board,
            seen,
            depth,
            picture,
            unfiltered,
            identities,
            surfaces,
            motions,
            cascades,
            under_layers,
            cover_behind,
            layer_depth,
        ]
        .into_iter()
        .chain(layers)
        .for_each(|sheet| sheet.rest(context));
    }
}

impl Canvas {
    /// The picture with its transparent things, before it is filtered.
    pub fn blended(&self) -> Option<&TextureView> {
        self.unfiltered.as_ref().or(self.picture.as_ref())
    }

    /// What shading writes, in the order of `Flags::SHEETS`.
    pub fn shaded(&self) -> [Option<&TextureView>; 4] {
        [
            self.under_layers.as_ref().or(self.blended()),
            self.identities.as_ref(),
            self.surfaces.as_ref(),
            self.motions.as_ref(),
        ]
    }
}
