//! Finding adapters, the likely fastest first.

use wgpu::{Adapter, Backends, InstanceDescriptor};

fn descriptor(backends: Backends) -> InstanceDescriptor {
    // Throng writes its own indirect arguments, within the limits, so checking them only costs time.
    let flags = wgpu::InstanceFlags::empty();
    InstanceDescriptor { backends, flags, ..InstanceDescriptor::new_without_display_handle() }.with_env()
}

#[cfg(not(target_family = "wasm"))]
pub async fn sorted() -> Vec<Adapter> {
    let on =
        async |backends| wgpu::Instance::new(descriptor(backends)).enumerate_adapters(Backends::all()).await;
    // Starting GL is slow, and noisy without a display, so it is tried only if nothing else answers.
    let mut adapters = on(Backends::PRIMARY).await;
    if adapters.is_empty() {
        adapters = on(Backends::SECONDARY).await;
    }
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        wgpu::DeviceType::DiscreteGpu => 0,
        wgpu::DeviceType::IntegratedGpu => 1,
        wgpu::DeviceType::Cpu => 3,
        _ => 2,
    });
    adapters
}

/// A browser gives one: WebGPU's, or else WebGL2's, which belongs to a canvas.
#[cfg(target_family = "wasm")]
pub async fn sorted() -> Vec<Adapter> {
    let on = async |backends| {
        let instance = wgpu::util::new_instance_with_webgpu_detection(descriptor(backends)).await;
        let canvas = wgpu::web_sys::OffscreenCanvas::new(1, 1).ok().filter(|_| backends == Backends::GL);
        let surface =
            canvas.and_then(|it| instance.create_surface(wgpu::SurfaceTarget::OffscreenCanvas(it)).ok());
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            compatible_surface: surface.as_ref(),
            ..Default::default()
        };
        instance.request_adapter(&options).await.ok()
    };
    match on(Backends::BROWSER_WEBGPU).await {
        Some(adapter) => vec![adapter],
        None => on(Backends::GL).await.into_iter().collect(),
    }
}
