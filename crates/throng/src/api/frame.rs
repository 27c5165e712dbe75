//! A prepared view, ready to be drawn in the host's render pass.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

use wgpu::RenderPass;

use super::cascades::Cascades;
use super::shared::Shared;
use super::slots::Lease;
use super::surfaces::{Surfaces, TransparentSurfaces};
use crate::raster::Output;
use crate::raster::forward::Layer;
use crate::record::{Drawing, HostPasses};
use crate::report::Report;
use crate::shader::pipelines::Tally;

pub struct Prepared {
    drawing: Drawing,
    passes: HostPasses,
    shared: Shared,
    lease: Arc<Lease>,
    had_prepass: AtomicBool,
    /// A bit for each layer that is still to be drawn from the instances.
    undrawn: AtomicU8,
}

impl Prepared {
    /// Makes the pipelines of `draw`, so that a failure can be reported.
    pub fn new(
        drawing: Drawing,
        passes: HostPasses,
        shared: Shared,
        lease: Arc<Lease>,
        had_prepass: bool,
        tally: &mut Tally,
    ) -> Self {
        let blended =
            passes.lit.iter().filter(|_| passes.can_add).flat_map(|lit| drawing.blended_pipelines(lit));
        let keys = drawing.opaque_pipelines(&Output { accepts_ties: had_prepass, ..passes.main.clone() });
        keys.into_iter()
            .filter(|_| shared.surfaces.is_none())
            .chain(blended)
            .for_each(|key| _ = drawing.pipelines.get(key, tally));
        let undrawn = u8::from(drawing.composite.is_none()) << Layer::Opaque as u8
            | u8::from(passes.can_add && drawing.draws.has(Layer::Additive)) << Layer::Additive as u8;
        lease.drawn.store(undrawn == 0, Relaxed);
        Self { drawing, passes, shared, lease, had_prepass: had_prepass.into(), undrawn: undrawn.into() }
    }

    fn mark_drawn(&self, layer: Layer) {
        let others = !(1 << layer as u8);
        self.lease.drawn.fetch_or(self.undrawn.fetch_and(others, Relaxed) & others == 0, Relaxed);
    }

    fn opaque(&self, pass: &mut RenderPass<'_>, with_sky: bool) {
        let output = Output { accepts_ties: self.had_prepass.load(Relaxed), ..self.passes.main.clone() };
        self.drawing.opaque(pass, &output, with_sky && !output.writes.is_empty(), &mut Tally::default());
        self.mark_drawn(Layer::Opaque);
    }
}

/// One view of a scene, from [`Renderer::prepare`](crate::Renderer::prepare).
///
/// Draw it in a pass that matches its [`Target`](crate::Target) and runs after the commands that
/// `prepare` recorded. Drawing replaces the pass's pipeline, bind groups and buffers.
pub struct Frame {
    pub(super) prepared: Option<Prepared>,
    pub(super) report: Report,
}

impl Frame {
    /// Draws everything opaque, then everything transparent or additive, unless that has a [pass of its own](crate::Target::lit_pass).
    /// It does not draw the sky.
    pub fn draw(&self, pass: &mut RenderPass<'_>) {
        self.draw_all(pass, false);
    }

    /// As [`draw_sky`](Self::draw_sky) and then [`draw`](Self::draw), but with one pass over the screen, not two.
    pub fn draw_with_sky(&self, pass: &mut RenderPass<'_>) {
        self.draw_all(pass, true);
    }

    fn draw_all(&self, pass: &mut RenderPass<'_>, with_sky: bool) {
        let Some(prepared) = &self.prepared else { return };
        prepared.opaque(pass, with_sky);
        if !prepared.passes.is_lit_apart {
            self.draw_additive(pass);
        }
    }

    /// Draws everything opaque or cut out.
    pub fn draw_opaque(&self, pass: &mut RenderPass<'_>) {
        self.prepared.iter().for_each(|prepared| prepared.opaque(pass, false));
    }

    /// Draws everything transparent, and then everything additive. It writes no depth, so draw all opaque geometry and the sky first.
    pub fn draw_additive(&self, pass: &mut RenderPass<'_>) {
        let Some(prepared @ Prepared { passes: HostPasses { lit: Some(lit), can_add: true, .. }, .. }) =
            &self.prepared
        else {
            return;
        };
        prepared.drawing.additive(pass, lit, &mut Tally::default());
        prepared.mark_drawn(Layer::Additive);
    }

    /// Draws exactly the depth that [`draw`](Self::draw) does, for a prepass or the host's shadow map. The pass has no
    /// colour attachment, but for the target's [`prepass_attachments`](crate::Target::prepass_attachments).
    pub fn draw_depth(&self, pass: &mut RenderPass<'_>) {
        let Some(prepared) = &self.prepared else { return };
        prepared.had_prepass.store(true, Relaxed);
        prepared.drawing.opaque(pass, &prepared.passes.prepass, false, &mut Tally::default());
        if prepared.passes.main.writes.is_empty() {
            prepared.mark_drawn(Layer::Opaque);
        }
    }

    /// Draws the sky wherever depth is still clear. Call it before [`draw`](Self::draw) if anything is transparent or additive.
    pub fn draw_sky(&self, pass: &mut RenderPass<'_>) {
        if let Some(Prepared { drawing, passes: HostPasses { lit: Some(lit), .. }, .. }) = &self.prepared {
            drawing.sky(pass, lit, &mut Tally::default());
        }
    }

    /// The sun's shadows, if the target [asked for them](crate::Target::share_cascades) and could be drawn to. In a scene
    /// with no shadows they light everything.
    pub fn cascades(&self) -> Option<&Cascades> {
        self.prepared.as_ref()?.shared.cascades.as_ref()
    }

    /// What is solid at each pixel, if the target is one of [`surfaces`](crate::Target::surfaces) and could be drawn to.
    pub fn surfaces(&self) -> Option<&Surfaces> {
        self.prepared.as_ref()?.shared.surfaces.as_ref()
    }

    /// The same of transparent things, if any may be in view.
    pub fn transparent_surfaces(&self) -> Option<&TransparentSurfaces> {
        self.prepared.as_ref()?.shared.transparent.as_ref()
    }

    /// Whether it is certain that nothing but the sky is in view, so that a pass for this frame alone can be left out.
    pub fn is_empty(&self) -> bool {
        self.prepared.as_ref().is_none_or(|prepared| prepared.shared.is_empty)
    }

    /// Whether [`draw_additive`](Self::draw_additive) may draw anything.
    pub fn has_additive(&self) -> bool {
        self.prepared.as_ref().is_some_and(|Prepared { drawing, passes, .. }| {
            passes.can_add && (drawing.layers.is_some() || drawing.draws.has(Layer::Additive))
        })
    }

    /// What was sent, and what could not be given.
    pub fn report(&self) -> &Report {
        &self.report
    }
}

impl std::fmt::Debug for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Frame").field("report", &self.report).finish_non_exhaustive()
    }
}
