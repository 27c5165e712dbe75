//! What goes into bind groups, and a cache of them by their contents.

use std::num::NonZeroU64;

use wgpu::{BindGroup, BindGroupLayout, BindingResource};

use super::cache::Cache;
use super::clock::Clock;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Bound {
    /// A buffer, an offset, and a size; a size of 0 is all the rest.
    Buffer(wgpu::Buffer, u64, u64),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

impl Bound {
    pub fn all(buffer: &wgpu::Buffer) -> Self {
        Self::Buffer(buffer.clone(), 0, 0)
    }

    /// As much of the frame's uniforms as one `T`.
    pub fn window<T>(uniforms: &wgpu::Buffer) -> Self {
        Self::Buffer(uniforms.clone(), 0, size_of::<T>().next_multiple_of(16) as u64)
    }

    pub fn texture(view: &wgpu::TextureView) -> Self {
        Self::Texture(view.clone())
    }

    fn resource(&self) -> BindingResource<'_> {
        match self {
            Self::Buffer(buffer, offset, size) => BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset: *offset,
                size: NonZeroU64::new(*size),
            }),
            Self::Texture(view) => BindingResource::TextureView(view),
            Self::Sampler(sampler) => BindingResource::Sampler(sampler),
        }
    }
}

#[derive(Default)]
pub struct BindGroups(Cache<(BindGroupLayout, Vec<Bound>), BindGroup>);

impl BindGroups {
    /// `bound` is in order of binding.
    pub fn get(
        &mut self,
        device: &wgpu::Device,
        call: u64,
        layout: BindGroupLayout,
        bound: Vec<Bound>,
    ) -> BindGroup {
        let make = |(layout, bound): &(BindGroupLayout, Vec<Bound>)| {
            let entry = |(binding, bound)| wgpu::BindGroupEntry { binding, resource: Bound::resource(bound) };
            let entries: Vec<_> = (0..).zip(bound).map(entry).collect();
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some("throng"),
                layout,
                entries: &entries,
            })
        };
        self.0.get((layout, bound), call, make).clone()
    }

    /// A bind group keeps its contents alive, so these are kept only briefly.
    pub fn sweep(&mut self, clock: &Clock) {
        self.0.sweep(clock.ago(8));
    }
}
