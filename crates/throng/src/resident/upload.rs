//! What bringing things onto the GPU works with.

use wgpu::CommandEncoder;

use crate::gpu::Context;

pub struct Upload<'a> {
    pub context: &'a mut Context,
    pub encoder: &'a mut CommandEncoder,
    /// This frame, and prepared ones that have not been drawn.
    pub pending: &'a [u64],
    /// The earliest frame that may yet be drawn, or drawn again.
    pub oldest_reader: u64,
    pub may_submit: bool,
    /// Bytes of instances sent.
    pub bytes: u64,
}
