//! A culled view, ready to be drawn in the host's render pass.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::Report;
use crate::forward::{Bindings, Call, Layer, Output};
use crate::shading::flags::Flags;
use crate::shading::uniforms::Offsets;

/// Keeps a frame's buffers from being reused while it exists, and its instances while it is undrawn.
pub(crate) struct Lease {
    pub frame: u64,
    pub drawn: AtomicBool,
}

pub(crate) struct Drawing {
    pub bindings: Bindings,
    pub calls: Vec<Call>,
    pub output: Output,
    pub sky: (Offsets, Flags),
    pub lease: Arc<Lease>,
}

/// One view of a scene, from [`Renderer::prepare`](crate::Renderer::prepare).
///
/// Draw it in a pass that matches its [`Target`](crate::Target) and runs after the commands that
/// `prepare` recorded. Drawing replaces the pass's pipeline, bind groups and buffers.
pub struct Frame {
    pub(crate) drawing: Option<Drawing>,
    pub(crate) report: Report,
    pub(crate) had_prepass: AtomicBool,
}

impl Frame {
    /// Draws everything opaque, then everything additive. It does not draw the sky.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        let Some(Drawing { bindings, calls, output, lease, .. }) = &self.drawing else { return };
        lease.drawn.store(true, Relaxed);
        bindings.draw(
            pass,
            calls,
            Layer::Opaque,
            &Output { accepts_ties: self.had_prepass.load(Relaxed), ..*output },
        );
        if output.colour.is_some() {
            bindings.draw(pass, calls, Layer::Additive, output);
        }
    }

    /// Draws depth alone, in a pass with no colour attachment: a prepass, or the host's shadow map.
    pub fn draw_depth(&self, pass: &mut wgpu::RenderPass<'_>) {
        let Some(Drawing { bindings, calls, output, lease, .. }) = &self.drawing else { return };
        lease.drawn.fetch_or(output.colour.is_none(), Relaxed);
        self.had_prepass.store(true, Relaxed);
        bindings.draw(pass, calls, Layer::Opaque, &Output { colour: None, ..*output });
    }

    /// Draws the sky wherever depth is still clear. Call it before [`draw`](Self::draw) if anything is additive.
    pub fn draw_sky(&self, pass: &mut wgpu::RenderPass<'_>) {
        if let Some(drawing) = self.drawing.as_ref().filter(|drawing| drawing.output.colour.is_some()) {
            drawing.bindings.draw_sky(pass, drawing.sky, &drawing.output);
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
