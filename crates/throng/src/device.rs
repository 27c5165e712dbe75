//! Opening a device.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use wgpu::{Adapter, Device, Features, Limits, Queue};

use crate::adapters;
use crate::error::Error;
use crate::gpu::lock;
use crate::tier::{COMPRESSION, Tier, wanted_features, wanted_limits};

/// A device for [`Headless`](crate::Headless) rendering. Clones share it.
#[derive(Clone, Debug)]
pub struct Gpu {
    adapter: Adapter,
    device: Device,
    queue: Queue,
    /// Why the device was lost, if it was opened here and has been.
    loss: Arc<Mutex<Option<String>>>,
}

impl Gpu {
    /// This machine's adapters, the likely fastest first. `WGPU_BACKEND` chooses a back end.
    #[cfg(not(target_family = "wasm"))]
    pub fn adapters() -> Vec<wgpu::AdapterInfo> {
        pollster::block_on(adapters::sorted()).iter().map(Adapter::get_info).collect()
    }

    /// Opens an adapter, given by its index or part of its name, or else the first.
    /// A `tier` lower than its best gets that tier's real limits.
    #[cfg(not(target_family = "wasm"))]
    pub fn open(adapter: Option<&str>, tier: Option<Tier>) -> Result<Self, Error> {
        pollster::block_on(Self::open_async(adapter, tier))
    }

    /// As `open`, without blocking. In a browser it takes WebGPU, or else WebGL2.
    pub async fn open_async(adapter: Option<&str>, tier: Option<Tier>) -> Result<Self, Error> {
        let adapters = adapters::sorted().await;
        let found: Vec<String> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
        let wanted = adapter.unwrap_or("0");
        // One digit is an index; more may be a model number.
        let by_name = || {
            found
                .iter()
                .position(|name| wanted.len() > 1 && name.to_lowercase().contains(&wanted.to_lowercase()))
        };
        let adapter = match wanted.parse().ok().filter(|&index| index < found.len()).or_else(by_name) {
            Some(index) => adapters[index].clone(),
            None if found.is_empty() => return Err(Error::NoAdapter),
            None => return Err(Error::NoSuchAdapter { wanted: wanted.into(), found }),
        };
        let (features, limits) = (wanted_features(&adapter), wanted_limits(&adapter));
        let best = Tier::best(&adapter, features, &limits);
        let (required_features, required_limits) = match tier {
            Some(wanted) if wanted > best => {
                return Err(Error::TierUnavailable { adapter: adapter.get_info().name, wanted, best });
            }
            Some(Tier::Portable) => (
                features & (Features::TIMESTAMP_QUERY | COMPRESSION),
                Limits::default().or_worse_values_from(&limits),
            ),
            Some(Tier::Downlevel) => {
                (features & COMPRESSION, Limits::downlevel_webgl2_defaults().or_worse_values_from(&limits))
            }
            _ => (features, limits),
        };
        let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let (device, queue) =
            adapter.request_device(&descriptor).await.map_err(|error| Error::Device(error.to_string()))?;
        let gpu = Self::with_device(adapter, device, queue);
        let loss = gpu.loss.clone();
        gpu.device.set_device_lost_callback(move |reason, message| {
            *lock(&loss) = Some(format!("it was lost ({reason:?}) {message}"))
        });
        Ok(gpu)
    }

    /// Uses a device that is already open.
    pub fn with_device(adapter: Adapter, device: Device, queue: Queue) -> Self {
        Self { adapter, device, queue, loss: Arc::default() }
    }

    /// The adapter.
    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Its queue.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// The adapter's name.
    pub fn name(&self) -> String {
        self.adapter.get_info().name
    }

    /// Waits for one submission, or for all, and runs the callbacks that are due. A browser cannot wait.
    pub(crate) fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<(), Error> {
        let wait = wgpu::PollType::Wait { submission_index, timeout: None };
        self.poll(if cfg!(target_family = "wasm") { wgpu::PollType::Poll } else { wait })
    }

    /// Runs callbacks until `is_done`, and leaves the thread free in between.
    pub(crate) async fn until(&self, mut is_done: impl FnMut() -> bool) -> Result<(), Error> {
        loop {
            self.poll(wgpu::PollType::Poll)?;
            if is_done() {
                return Ok(());
            }
            futures_timer::Delay::new(Duration::from_millis(1)).await;
        }
    }

    fn poll(&self, how: wgpu::PollType) -> Result<(), Error> {
        // wgpu panics if the driver reports a lost device while it waits.
        let poll = || self.device.poll(how);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(poll));
        match (lock(&self.loss).clone(), outcome) {
            (Some(cause), _) => Err(Error::Device(cause)),
            (_, Err(_)) => Err(Error::Device("it was lost".into())),
            (_, Ok(polled)) => polled.map(drop).map_err(|error| Error::Device(error.to_string())),
        }
    }
}
