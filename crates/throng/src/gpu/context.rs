//! What every stage needs to make and fill GPU objects.

use super::binding::BindGroups;
use super::memory::Memory;
use super::staging::Staging;

/// Frames that unused GPU memory is kept for, so that alternating scenes do not thrash.
pub const KEEP_FRAMES: u64 = 120;

pub struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    pub is_software: bool,
    pub is_gl: bool,
    /// The number of the frame being recorded.
    pub frame: u64,
    pub memory: Memory,
    pub staging: Staging,
    pub bind_groups: BindGroups,
}

impl Context {
    pub fn new(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let about = adapter.get_info();
        Self {
            device: device.clone(),
            queue: queue.clone(),
            limits: device.limits(),
            is_software: about.device_type == wgpu::DeviceType::Cpu,
            is_gl: about.backend == wgpu::Backend::Gl,
            frame: 0,
            memory: Memory::new(device),
            staging: Staging::new(device),
            bind_groups: BindGroups::default(),
        }
    }

    /// The most bytes that one storage binding can hold.
    pub fn largest_binding(&self) -> u64 {
        self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size) & !15
    }

    pub fn end_frame(&mut self, encoder: &wgpu::CommandEncoder) {
        self.staging.finish(encoder, self.frame);
        self.bind_groups.sweep(self.frame);
    }
}
