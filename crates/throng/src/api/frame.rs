//! A culled view, ready to be drawn in the host's render pass.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::slots::Lease;
use crate::raster::Output;
use crate::raster::forward::{Draws, Layer};
use crate::report::Report;

pub struct Drawing {
    pub draws: Draws,
    pub output: Output,
    pub lease: Arc<Lease>,
}

/// One view of a scene, from [`Renderer::prepare`](crate::Renderer::prepare).
///
/// Draw it in a pass that matches its [`Target`](crate::Target) and runs after the commands that
/// `prepare` recorded. Drawing replaces the pass's pipeline, bind groups and buffers.
pub struct Frame {
    pub(super) drawing: Option<Drawing>,
    pub(super) report: Report,
    pub(super) had_prepass: AtomicBool,
}

impl Frame {
    /// Draws everything opaque, then everything additive. It does not draw the sky.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        let Some(Drawing { draws, output, lease }) = &self.drawing else { return };
        lease.drawn.store(true, Relaxed);
        draws.draw(pass, Layer::Opaque, &Output { accepts_ties: self.had_prepass.load(Relaxed), ..*output });
        if output.colour.is_some() {
            draws.draw(pass, Layer::Additive, output);
        }
    }

    /// Draws depth alone, in a pass with no colour attachment: a prepass, or the host's shadow map.
    pub fn draw_depth(&self, pass: &mut wgpu::RenderPass<'_>) {
        let Some(Drawing { draws, output, lease }) = &self.drawing else { return };
        lease.drawn.fetch_or(output.colour.is_none(), Relaxed);
        self.had_prepass.store(true, Relaxed);
        draws.draw(pass, Layer::Opaque, &Output { colour: None, ..*output });
    }

    /// Draws the sky wherever depth is still clear. Call it before [`draw`](Self::draw) if anything is additive.
    pub fn draw_sky(&self, pass: &mut wgpu::RenderPass<'_>) {
        if let Some(drawing) = self.drawing.as_ref().filter(|drawing| drawing.output.colour.is_some()) {
            drawing.draws.draw_sky(pass, &drawing.output);
        }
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
