//! Brings textures and buffers back from the GPU, while later frames are drawn.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use wgpu::{Buffer, BufferAsyncError, BufferUsages, CommandEncoder, Device, TextureView};

use crate::error::Error;
use crate::gpu::lock;

const MOST_BAND_BYTES: u64 = 1 << 26;
/// Buffers that are kept for reuse hold at most this much: a few frames of 4K with every label.
const MOST_SPARE_BYTES: u64 = 1 << 30;
/// Fewer pixels than this are not worth another thread.
pub(super) const GRAIN: usize = 1 << 17;

/// Buffers that have been read, since making one costs more than filling it. Clones share them.
#[derive(Clone, Default)]
pub(super) struct Spares(Arc<Mutex<Vec<Buffer>>>);

impl Spares {
    fn take(&self, device: &Device, size: u64) -> Buffer {
        let mut spares = lock(&self.0);
        match spares.iter().position(|buffer| buffer.size() == size) {
            Some(index) => spares.remove(index),
            None => device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("throng read-back"),
                size,
                usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
        }
    }

    fn give(&self, buffer: Buffer) {
        let mut spares = lock(&self.0);
        spares.push(buffer);
        while spares.iter().map(Buffer::size).sum::<u64>() > MOST_SPARE_BYTES {
            spares.remove(0);
        }
    }
}

/// Rows on their way back, in bands that each fit a buffer.
pub(super) struct Readback {
    bands: Vec<(Buffer, Receiver<Result<(), BufferAsyncError>>)>,
    /// Bytes in a row, without padding and with it.
    row: usize,
    pitch: usize,
    spares: Spares,
}

/// Records copies for reading back.
pub(super) struct Copier<'a> {
    pub device: &'a Device,
    pub encoder: &'a mut CommandEncoder,
    pub spares: &'a Spares,
    /// Each copy holds a clone until it has come back.
    pub token: Arc<()>,
}

impl Copier<'_> {
    fn map(&mut self, buffer: Buffer) -> (Buffer, Receiver<Result<(), BufferAsyncError>>) {
        let ((sender, mapped), token) = (channel(), self.token.clone());
        self.encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |outcome| {
            _ = sender.send(outcome);
            drop(token);
        });
        (buffer, mapped)
    }

    pub fn texture(&mut self, view: &TextureView) -> Readback {
        let texture = view.texture();
        let (width, height) = (texture.width(), texture.height());
        let row = width * texture.format().block_copy_size(None).unwrap_or(4);
        let pitch = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let most = self.device.limits().max_buffer_size.min(MOST_BAND_BYTES);
        let rows = ((most / u64::from(pitch)) as u32).max(1);
        let band = |y: u32| {
            let size = wgpu::Extent3d { width, height: rows.min(height - y), depth_or_array_layers: 1 };
            let buffer = self.spares.take(self.device, u64::from(pitch * size.height));
            let source = wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x: 0, y, z: 0 },
                ..texture.as_image_copy()
            };
            let layout =
                wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(pitch), rows_per_image: None };
            self.encoder.copy_texture_to_buffer(
                source,
                wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                size,
            );
            self.map(buffer)
        };
        let bands = (0..height).step_by(rows as usize).map(band).collect();
        Readback { bands, row: row as usize, pitch: pitch as usize, spares: self.spares.clone() }
    }

    pub fn buffer(&mut self, source: &Buffer) -> Readback {
        let (buffer, row) = (self.spares.take(self.device, source.size()), source.size() as usize);
        self.encoder.copy_buffer_to_buffer(source, 0, &buffer, 0, source.size());
        Readback { bands: vec![self.map(buffer)], row, pitch: row, spares: self.spares.clone() }
    }
}

impl Readback {
    /// Shows `read` each band's bytes. The device must have been waited for.
    pub fn each_band(self, mut read: impl FnMut(&[u8])) -> Result<(), Error> {
        for (buffer, mapped) in self.bands {
            // Another thread's poll may be the one that runs the callback.
            _ = mapped.recv();
            read(&buffer.get_mapped_range(..).map_err(|error| Error::Device(error.to_string()))?);
            buffer.unmap();
            self.spares.give(buffer);
        }
        Ok(())
    }

    /// Every texel, as `convert` makes it. One core cannot copy as fast as the GPU draws.
    pub fn texels<T: bytemuck::Pod + Sync, U: Copy + Send>(
        self,
        convert: impl Fn(T) -> U + Sync,
    ) -> Result<Vec<U>, Error> {
        let [width, pitch] = [self.row, self.pitch].map(|bytes| bytes / size_of::<T>());
        let count = self.bands.iter().map(|band| band.0.size() as usize / size_of::<T>()).sum();
        let mut all = Vec::with_capacity(count);
        self.each_band(|bytes| {
            all.par_extend(
                bytemuck::cast_slice(bytes).par_iter().with_min_len(GRAIN).map(|&texel| convert(texel)),
            );
        })?;
        if width < pitch {
            (1..count / pitch).for_each(|row| all.copy_within(row * pitch..row * pitch + width, row * width));
            all.truncate(count / pitch * width);
            all.shrink_to_fit();
        }
        Ok(all)
    }
}
