//! Uploads through the host's encoder.
//!
//! `Queue::write_buffer` would be simpler, but its writes land before the whole submission, so a
//! second view prepared in the same encoder would overwrite the first one's data. wgpu's own staging
//! belt never lets go of its largest chunks.

use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use wgpu::{Buffer, BufferUsages, CommandEncoder, WriteOnly};

use super::lock;

const SMALLEST_CHUNK: u64 = 1 << 18;
/// Running out of memory for staging loses the device, so it is asked for in modest pieces.
const LARGEST_WRITE: usize = 1 << 24;
/// What one thread fills at a time.
const BLOCK: usize = 1 << 15;

pub struct Staging {
    device: wgpu::Device,
    largest_write: usize,
    /// Mapped chunks in use, each with the bytes taken.
    open: Vec<(Buffer, u64)>,
    /// Mapped chunks that came back, each with the frame it was last used in.
    idle: Arc<Mutex<Vec<(Buffer, u64)>>>,
}

impl Staging {
    pub fn new(device: &wgpu::Device) -> Self {
        let largest_write = LARGEST_WRITE.min(1 << device.limits().max_buffer_size.max(1).ilog2().min(30));
        Self { device: device.clone(), largest_write, open: Vec::new(), idle: Arc::default() }
    }

    /// Sets `size` bytes aside, lets `fill` write them, and says where they are.
    fn stage(&mut self, size: u64, fill: impl FnOnce(WriteOnly<'_, [u8]>)) -> (Buffer, u64) {
        let index =
            self.open.iter().position(|(chunk, used)| chunk.size() - used >= size).unwrap_or_else(|| {
                let wanted = size.next_power_of_two().max(SMALLEST_CHUNK.min(self.largest_write as u64));
                let mut idle = lock(&self.idle);
                let reused = idle
                    .iter()
                    .rposition(|(chunk, _)| chunk.size() == wanted)
                    .map(|index| idle.remove(index).0);
                drop(idle);
                let usage = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
                let descriptor = wgpu::BufferDescriptor {
                    label: Some("throng staging"),
                    size: wanted,
                    usage,
                    mapped_at_creation: true,
                };
                self.open.push((reused.unwrap_or_else(|| self.device.create_buffer(&descriptor)), 0));
                self.open.len() - 1
            });
        let (chunk, used) = &mut self.open[index];
        let offset = *used;
        *used = (offset + size).next_multiple_of(512).min(chunk.size());
        // Mapping fails only on a lost device, where nothing matters any more.
        if let Ok(mut view) = chunk.get_mapped_range_mut(offset..offset + size) {
            fill(view.slice(..));
        }
        (chunk.clone(), offset)
    }

    pub fn write(&mut self, encoder: &mut CommandEncoder, target: &Buffer, offset: u64, bytes: &[u8]) {
        for (index, piece) in bytes.chunks(self.largest_write).enumerate() {
            let (chunk, at) = self.stage(piece.len() as u64, |mut staged| staged.copy_from_slice(piece));
            encoder.copy_buffer_to_buffer(
                &chunk,
                at,
                target,
                offset + (index * self.largest_write) as u64,
                piece.len() as u64,
            );
        }
    }

    /// Writes `count` elements from element `first` on, each made from its index among them, on all cores.
    pub fn write_each<T: bytemuck::Pod>(
        &mut self,
        encoder: &mut CommandEncoder,
        target: &Buffer,
        (first, count): (usize, usize),
        element: impl Fn(usize) -> T + Sync,
    ) {
        let (size, per_block) = (size_of::<T>(), BLOCK / size_of::<T>());
        let fill = |mut staged: WriteOnly<'_, [u8]>, start: usize| {
            for index in 0..staged.len() / size_of::<T>() {
                let mut place = staged.slice(index * size_of::<T>()..(index + 1) * size_of::<T>());
                place.copy_from_slice(bytemuck::bytes_of(&element(start + index)));
            }
        };
        let step = self.largest_write / size;
        for start in (0..count).step_by(step) {
            let bytes = (step.min(count - start) * size) as u64;
            let (chunk, at) = self.stage(bytes, |staged| {
                let (blocks, rest) = staged.into_chunks::<BLOCK>();
                fill(rest, start + blocks.len() * per_block);
                let blocks: Vec<_> = blocks.into_iter().collect();
                let blocks = blocks.into_par_iter().with_min_len(8).enumerate();
                blocks.for_each(|(index, block)| fill(block.into(), start + index * per_block));
            });
            encoder.copy_buffer_to_buffer(&chunk, at, target, ((first + start) * size) as u64, bytes);
        }
    }

    /// Writes whole rows of a texture. `row_bytes` is a multiple of 256.
    pub fn write_rows(
        &mut self,
        encoder: &mut CommandEncoder,
        target: &wgpu::Texture,
        row_bytes: u32,
        bytes: &[u8],
    ) {
        let (buffer, offset) = self.stage(bytes.len() as u64, |mut staged| staged.copy_from_slice(bytes));
        let layout =
            wgpu::TexelCopyBufferLayout { offset, bytes_per_row: Some(row_bytes), rows_per_image: None };
        let size = wgpu::Extent3d { height: bytes.len() as u32 / row_bytes, ..target.size() };
        encoder.copy_buffer_to_texture(
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            target.as_image_copy(),
            size,
        );
    }

    /// Takes the open chunks out of the way, while another encoder is filled and finished.
    pub fn set_aside(&mut self) -> Vec<(Buffer, u64)> {
        std::mem::take(&mut self.open)
    }

    pub fn resume(&mut self, open: Vec<(Buffer, u64)>) {
        self.open.extend(open);
    }

    /// Closes what was written, to come back once `encoder` has run.
    pub fn finish(&mut self, encoder: &CommandEncoder, frame: u64) {
        for (chunk, _) in self.open.drain(..) {
            chunk.unmap();
            let (idle, returned) = (Arc::downgrade(&self.idle), chunk.clone());
            encoder.map_buffer_on_submit(&chunk, wgpu::MapMode::Write, .., move |mapped| {
                if let (Ok(()), Some(idle)) = (mapped, idle.upgrade()) {
                    lock(&idle).push((returned, frame));
                }
            });
        }
        let stale: Vec<_> = lock(&self.idle).extract_if(.., |(_, used)| frame >= *used + 30).collect();
        drop(stale);
    }
}

/// One frame's uniforms, end to end, each found by a dynamic offset.
pub struct Uniforms {
    bytes: Vec<u8>,
    alignment: usize,
}

impl Uniforms {
    /// The largest window that is bound, which must fit after the last offset.
    const LARGEST: usize = 8192;

    pub fn new(limits: &wgpu::Limits) -> Self {
        Self {
            bytes: Vec::with_capacity(1 << 16),
            alignment: (limits.min_uniform_buffer_offset_alignment as usize).max(16),
        }
    }

    pub fn push(&mut self, value: &impl bytemuck::Pod) -> u32 {
        self.push_bytes(bytemuck::bytes_of(value))
    }

    pub fn push_bytes(&mut self, bytes: &[u8]) -> u32 {
        let offset = self.bytes.len().next_multiple_of(self.alignment);
        self.bytes.resize(offset, 0);
        self.bytes.extend(bytes);
        offset as u32
    }

    /// Adds the used part of an array that ends the last value pushed.
    pub fn extend<T: bytemuck::Pod>(&mut self, elements: &[T]) {
        self.bytes.extend(bytemuck::cast_slice::<_, u8>(elements));
    }

    pub fn finish(&mut self) -> &[u8] {
        self.bytes.resize((self.bytes.len() + Self::LARGEST).next_multiple_of(16), 0);
        &self.bytes
    }
}
