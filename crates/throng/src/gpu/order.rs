//! A pool's next page, made on another thread: a driver can take longer than a frame to find memory.

use std::thread::JoinHandle;

use super::medium::{Medium, Store};
use super::memory::Memory;

/// Smaller pages seldom need more memory from the driver, and are made at once.
const LEAST_BYTES: u64 = 8 << 20;

pub struct Order {
    pub capacity: u32,
    making: JoinHandle<Option<Store>>,
}

impl Order {
    /// Whether the page is large, and the budget has room for the `more` units that it adds.
    pub fn is_worthwhile(memory: &Memory, medium: Medium, [capacity, more]: [u32; 2]) -> bool {
        let bytes = |units: u32| medium.unit_bytes() * u64::from(units);
        bytes(capacity) >= LEAST_BYTES && memory.can_afford(bytes(more))
    }

    /// `None` if there are no threads.
    pub fn place(memory: &Memory, medium: Medium, label: &'static str, units: [u32; 2]) -> Option<Self> {
        let memory = memory.clone();
        let making = spawn(move || medium.create_within_budget(&memory, label, units).ok())?;
        Some(Self { capacity: units[0], making })
    }

    pub fn is_ready(&self) -> bool {
        self.making.is_finished()
    }

    /// Waits for it. `None` if it was refused.
    pub fn collect(self) -> Option<Store> {
        self.making.join().ok()?
    }
}

#[cfg(not(target_family = "wasm"))]
fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<JoinHandle<T>> {
    std::thread::Builder::new().name("throng memory".into()).spawn(work).ok()
}

#[cfg(target_family = "wasm")]
fn spawn<T>(_work: impl FnOnce() -> T) -> Option<JoinHandle<T>> {
    None
}
