//! Uploads through the host's encoder.
//!
//! `Queue::write_buffer` would be simpler, but its writes land before the whole submission, so a
//! second view prepared in the same encoder would overwrite the first one's data. wgpu's own staging
//! belt never lets go of its largest chunks.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use throng_scene::internal::in_shares;
use wgpu::{Buffer, BufferUsages, CommandEncoder, WriteOnly};

use super::clock::Clock;
use super::errors::lock;

const SMALLEST_CHUNK: u64 = 1 << 18;
/// Running out of memory for staging loses the device, so it is asked for in modest pieces.
const LARGEST_WRITE: usize = 1 << 24;
/// Bytes that one thread fills at a time: a whole number of any column's elements.
const BLOCK: usize = 5 << 11;

/// Fills bytes with elements, from an index on.
type Fill<'a> = dyn Fn(usize, WriteOnly<'_, [u8]>) + Sync + 'a;

/// A buffer, and how to make its elements.
pub struct Column<'a> {
    target: &'a Buffer,
    size: usize,
    fill: Box<Fill<'a>>,
}

impl<'a> Column<'a> {
    /// `element` takes an index among those being written.
    pub fn new<T: bytemuck::Pod>(target: &'a Buffer, element: impl Fn(usize) -> T + Sync + 'a) -> Self {
        const { assert!(BLOCK.is_multiple_of(size_of::<T>())) };
        let fill = move |start: usize, mut staged: WriteOnly<'_, [u8]>| {
            for index in 0..staged.len() / size_of::<T>() {
                let mut place = staged.slice(index * size_of::<T>()..(index + 1) * size_of::<T>());
                place.copy_from_slice(bytemuck::bytes_of(&element(start + index)));
            }
        };
        Self { target, size: size_of::<T>(), fill: Box::new(fill) }
    }

    pub fn element_bytes(&self) -> usize {
        self.size
    }
}

pub struct Staging {
    device: wgpu::Device,
    largest_write: usize,
    /// Mapped chunks in use, each with the bytes taken.
    open: Vec<(Buffer, u64)>,
    /// Mapped chunks that came back, each with the call it was last used in.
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
            self.open.iter().rposition(|(chunk, used)| chunk.size() - used >= size).unwrap_or_else(|| {
                // Chunks grow with the frame's uploads, so that loading a scene does not take thousands.
                let least = (SMALLEST_CHUNK << (self.open.len() / 4).min(6)).min(self.largest_write as u64);
                let wanted = size.next_power_of_two().max(least);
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
        self.write_all(encoder, target, offset, &[bytes]);
    }

    /// Writes slices end to end. Each is a whole number of words.
    pub fn write_all(
        &mut self,
        encoder: &mut CommandEncoder,
        target: &Buffer,
        mut offset: u64,
        slices: &[&[u8]],
    ) {
        let largest = self.largest_write;
        let mut pieces = slices.iter().flat_map(|slice| slice.chunks(largest)).peekable();
        while pieces.peek().is_some() {
            let ends = pieces.clone().scan(0, |end, piece| {
                *end += piece.len();
                Some(*end)
            });
            let (count, size) =
                (1..).zip(ends).take_while(|&(_, end)| end <= largest).last().unwrap_or_default();
            // A lost device fills nothing, so the pieces are passed over apart from that.
            let some = pieces.clone().take(count);
            pieces.nth(count - 1);
            let (chunk, at) = self.stage(size as u64, |mut staged| {
                for piece in some {
                    let mut own;
                    (own, staged) = staged.split_at(piece.len());
                    own.copy_from_slice(piece);
                }
            });
            encoder.copy_buffer_to_buffer(&chunk, at, target, offset, size as u64);
            offset += size as u64;
        }
    }

    /// Writes these elements of each column, on all cores.
    ///
    /// The columns are filled side by side, so that what they are made from is read from memory once.
    pub fn write_columns(
        &mut self,
        encoder: &mut CommandEncoder,
        columns: &[Column<'_>],
        elements: Range<usize>,
    ) {
        let (first, count) = (elements.start, elements.len());
        let row_bytes: usize = columns.iter().map(|column| column.size).sum();
        let step = self.largest_write / row_bytes;
        for start in (0..count).step_by(step) {
            let rows = step.min(count - start);
            let (chunk, mut at) = self.stage((rows * row_bytes) as u64, |mut staged| {
                let mut blocks = Vec::new();
                for column in columns {
                    let own;
                    (own, staged) = staged.split_at(rows * column.size);
                    let ((whole, rest), each) = (own.into_chunks::<BLOCK>(), BLOCK / column.size);
                    (column.fill)(start + whole.len() * each, rest);
                    blocks.extend(
                        (start..)
                            .step_by(each)
                            .zip(whole)
                            .map(|(from, block)| (from, &column.fill, Some(block))),
                    );
                }
                blocks.sort_by_key(|block| block.0);
                in_shares(&mut blocks, 32, |_, (from, fill, block)| {
                    block.take().into_iter().for_each(|block| fill(*from, block.into()));
                });
            });
            for Column { target, size, .. } in columns {
                let bytes = (rows * size) as u64;
                encoder.copy_buffer_to_buffer(&chunk, at, target, ((first + start) * size) as u64, bytes);
                at += bytes;
            }
        }
    }

    /// Writes rows of texels or of blocks, `width` texels each, from the origin of `target` down.
    pub fn write_rows(
        &mut self,
        encoder: &mut CommandEncoder,
        mut target: wgpu::TexelCopyTextureInfo<'_>,
        width: u32,
        bytes: &[u8],
    ) {
        let (side, _) = target.texture.format().block_dimensions();
        let row = (width / side * target.texture.format().block_copy_size(None).unwrap_or(4)) as usize;
        let padded = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        for band in bytes.chunks(row * (self.largest_write / padded).max(1)) {
            let height = band.len() / row;
            let (buffer, offset) = self.stage((height * padded) as u64, |mut staged| {
                for (start, texels) in (0..).step_by(padded).zip(band.chunks(row)) {
                    staged.slice(start..start + row).copy_from_slice(texels);
                }
            });
            let layout = wgpu::TexelCopyBufferLayout {
                offset,
                bytes_per_row: Some(padded as u32),
                rows_per_image: None,
            };
            let size = wgpu::Extent3d { width, height: height as u32 * side, depth_or_array_layers: 1 };
            encoder.copy_buffer_to_texture(
                wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                target,
                size,
            );
            target.origin.y += size.height;
        }
    }

    /// Takes the open chunks out of the way, while another encoder is filled and finished.
    pub fn set_aside(&mut self) -> Vec<(Buffer, u64)> {
        std::mem::take(&mut self.open)
    }

    pub fn resume(&mut self, open: Vec<(Buffer, u64)>) {
        self.open.extend(open);
    }

    /// Closes what was written, to come back once `encoder` has run.
    pub fn finish(&mut self, encoder: &CommandEncoder, clock: &Clock) {
        let call = clock.call;
        for (chunk, _) in self.open.drain(..) {
            chunk.unmap();
            let (idle, returned) = (Arc::downgrade(&self.idle), chunk.clone());
            encoder.map_buffer_on_submit(&chunk, wgpu::MapMode::Write, .., move |mapped| {
                if let (Ok(()), Some(idle)) = (mapped, idle.upgrade()) {
                    lock(&idle).push((returned, call));
                }
            });
        }
        let stale: Vec<_> = lock(&self.idle).extract_if(.., |(_, used)| *used < clock.ago(29)).collect();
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
            bytes: Vec::with_capacity(1 << 15),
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

    /// Writes over the value that was pushed at `offset`.
    pub fn replace(&mut self, offset: u32, value: &impl bytemuck::Pod) {
        self.bytes[offset as usize..][..size_of_val(value)].copy_from_slice(bytemuck::bytes_of(value));
    }

    pub fn finish(&mut self) -> &[u8] {
        self.bytes.resize((self.bytes.len() + Self::LARGEST).next_multiple_of(16), 0);
        &self.bytes
    }
}
