//! What bringing things onto the GPU works with.

use wgpu::CommandEncoder;

use crate::gpu::Context;

pub struct Upload<'a> {
    pub context: &'a mut Context,
    pub encoder: &'a mut CommandEncoder,
    /// This call, and those whose frames have not been drawn.
    pub pending: &'a [u64],
    /// The earliest call whose frame may yet be drawn, or drawn again.
    pub oldest_reader: u64,
    pub may_submit: bool,
    /// Bytes of instances sent.
    pub bytes: u64,
}
