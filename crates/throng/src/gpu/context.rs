//! What every stage needs to make and fill GPU objects.

use super::binding::BindGroups;
use super::clock::Clock;
use super::memory::Memory;
use super::staging::Staging;

pub struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    pub is_software: bool,
    pub is_gl: bool,
    pub fragments_write: bool,
    /// Whether it is Direct3D 12 with no 64-bit integers, which wgpu offers only with DXC.
    pub lacks_dxc: bool,
    pub clock: Clock,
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
            fragments_write: adapter
                .get_downlevel_capabilities()
                .flags
                .contains(wgpu::DownlevelFlags::FRAGMENT_WRITABLE_STORAGE),
            lacks_dxc: about.backend == wgpu::Backend::Dx12
                && about.device_type != wgpu::DeviceType::Cpu
                && !adapter.features().contains(wgpu::Features::SHADER_INT64),
            clock: Clock::default(),
            memory: Memory::new(device),
            staging: Staging::new(device),
            bind_groups: BindGroups::default(),
        }
    }

    /// The most bytes that one storage binding can hold.
    pub fn largest_binding(&self) -> u64 {
        self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size) & !15
    }

    pub fn end_call(&mut self, encoder: &wgpu::CommandEncoder) {
        self.staging.finish(encoder, &self.clock);
        self.bind_groups.sweep(&self.clock);
    }
}
