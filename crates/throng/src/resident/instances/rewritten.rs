//! Instances that the GPU writes afresh every frame: those of users' buffers, and of sockets.

use std::sync::Arc;

use throng_scene::internal::{Held, fixed_time};
use throng_scene::{GpuInstances, Layout};
use wgpu::BufferUsages;

use super::Instances;
use super::cells::Usage;
use super::fill::{Order, Origin};
use super::storage::Storage;
use crate::gpu::memory::Refusal;
use crate::layout::uniforms::Fill;
use crate::resident::geometry::Geometry;
use crate::resident::motion::link_of;
use crate::resident::palette::rows_of;
use crate::resident::upload::Upload;

/// A socket's holders on the GPU.
pub struct Holders<'a> {
    pub storage: &'a Arc<Storage>,
    pub slots: usize,
    pub geometry: &'a Geometry,
}

/// `what` is the buffer's role, and `need` says why it must have `bytes`.
fn usable<'a>(
    buffer: Option<&'a wgpu::Buffer>,
    what: &str,
    bytes: u64,
    need: impl FnOnce() -> String,
) -> Result<&'a wgpu::Buffer, Refusal> {
    let cause = match buffer {
        None => format!("its {what} is not a `wgpu::Buffer` of the wgpu version that Throng uses"),
        Some(buffer) if !buffer.usage().contains(BufferUsages::STORAGE) => {
            format!("its {what} lacks `STORAGE` usage")
        }
        Some(buffer) if buffer.size() < bytes => {
            format!("{} {bytes} bytes, but its {what} has {}", need(), buffer.size())
        }
        Some(buffer) => return Ok(buffer),
    };
    Err(Refusal::unusable(cause))
}

impl Instances {
    /// `kind` is that of the page. An agent whose mask has any of `hidden_with` is left out.
    pub fn expand(
        &mut self,
        upload: &mut Upload<'_>,
        source: &GpuInstances,
        kind: u32,
        hidden_with: u32,
    ) -> Result<Arc<Storage>, Refusal> {
        let (count, floats) = (source.count(), source.layout().floats() as u32);
        let need = || format!("{count} instances of {floats} floats need");
        let buffer = usable(source.buffer(), "buffer", 4 * u64::from(count) * u64::from(floats), need)?;
        let counter = match source.counter() {
            Some((_, at)) if at % 4 != 0 => {
                return Err(Refusal::unusable("the offset of its count is not a multiple of 4"));
            }
            Some((counter, at)) => {
                let need = || format!("a count at byte {at} needs");
                Some((usable(counter.get(), "count's buffer", at.saturating_add(4), need)?.clone(), *at))
            }
            None => None,
        };
        let ids = if source.layout() == Layout::Agent { count } else { 0 };
        let fill = Fill { floats, ids, hidden_with, ..Fill::default() };
        self.rewrite(upload, Origin::Buffer(buffer.clone(), counter), fill, count as usize, kind)
    }

    pub fn hold(
        &mut self,
        upload: &mut Upload<'_>,
        held: &Held,
        holders: &Holders<'_>,
        time: f64,
        kind: u32,
    ) -> Result<Arc<Storage>, Refusal> {
        let fill = Fill {
            ids: holders.slots as u32,
            hidden_with: held.hidden_with,
            link: held.node.map_or(0, |node| link_of(&held.model, &holders.geometry.palette, node)),
            clock: fixed_time(time),
            offset: rows_of(held.offset),
            playback: held.playback.into(),
            ..Fill::default()
        };
        let motion = holders.geometry.motion.clone().filter(|_| held.node.is_some());
        self.rewrite(
            upload,
            Origin::Holders(holders.storage.clone(), holders.slots, motion),
            fill,
            holders.slots,
            kind,
        )
    }

    fn rewrite(
        &mut self,
        upload: &mut Upload<'_>,
        origin: Origin,
        fill: Fill,
        count: usize,
        kind: u32,
    ) -> Result<Arc<Storage>, Refusal> {
        let is_free = |(storage, usage): &(Arc<Storage>, Usage)| {
            (count..=2 * count + 256).contains(&storage.capacity)
                && storage.kind == kind
                && !usage.is_pinned(upload.pending)
        };
        let storage = match self.rewritten.iter().position(is_free) {
            Some(index) => self.rewritten.swap_remove(index).0,
            None => self.pages.allocate(upload, count + count / 8, kind)?,
        };
        self.rewritten.push((storage.clone(), Usage::starting(upload.context.clock.call)));
        self.fills.orders.push(Order { origin, fill, storage: storage.clone(), slots: 0..count });
        Ok(storage)
    }
}
