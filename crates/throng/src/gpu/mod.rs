//! Thin layers over wgpu: counted memory, uploads, cached bind groups, and read-backs.

pub mod binding;
pub mod cache;
pub mod measure;
pub mod memory;
pub mod staging;

use self::binding::{BindGroups, Bound};
use self::memory::Memory;
use self::staging::Staging;
use crate::shading::layouts::Group;
use crate::shading::pipelines::Pipelines;

/// Frames that unused GPU memory is kept for, so that alternating scenes do not thrash.
pub const KEEP_FRAMES: u64 = 120;

/// What every stage needs to make and fill GPU objects.
pub struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    pub downlevel: wgpu::DownlevelFlags,
    pub is_software: bool,
    /// Whether the device is Throng's own, so that a huge upload can be submitted piece by piece.
    pub may_submit: bool,
    /// The number of the frame being recorded.
    pub frame: u64,
    pub memory: Memory,
    pub staging: Staging,
    pub pipelines: Pipelines,
    bind_groups: BindGroups,
}

impl Context {
    pub fn new(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            limits: device.limits(),
            downlevel: adapter.get_downlevel_capabilities().flags,
            is_software: adapter.get_info().device_type == wgpu::DeviceType::Cpu,
            may_submit: false,
            frame: 0,
            memory: Memory::new(device),
            staging: Staging::new(device),
            pipelines: Pipelines::new(device),
            bind_groups: BindGroups::default(),
        }
    }

    /// The most bytes that one storage binding can hold.
    pub fn largest_binding(&self) -> u64 {
        self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size)
    }

    /// A bind group of `bound`, in the order of its layout, made only if it was not asked for lately.
    pub fn bind(&mut self, group: Group, bound: Vec<Bound>) -> wgpu::BindGroup {
        self.bind_groups.get(&self.device, &self.pipelines, self.frame, group, bound)
    }

    pub fn end_frame(&mut self, encoder: &wgpu::CommandEncoder) {
        self.staging.finish(encoder, self.frame);
        self.bind_groups.sweep(self.frame);
    }
}

/// Runs `work`, and returns the first error that it caused instead of letting wgpu panic.
pub fn catching<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> (T, Option<String>) {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    let scopes = [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter));
    let value = work();
    let errors: Vec<_> = scopes.into_iter().rev().filter_map(error_in).collect();
    (value, errors.into_iter().next())
}

/// A scope's error. Native back ends answer at once; a browser's later answer is not waited for.
fn error_in(scope: wgpu::ErrorScopeGuard) -> Option<String> {
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    match std::pin::pin!(scope.pop()).poll(&mut context) {
        std::task::Poll::Ready(error) => error.map(|error| error.to_string()),
        std::task::Poll::Pending => None,
    }
}

/// Locks a mutex whose contents stay valid even if a holder panicked.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
