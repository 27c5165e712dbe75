//! Brings textures back from the GPU.

use wgpu::TextureView;

use super::Headless;
use crate::error::Error;

impl Headless {
    /// Reads a texture whose texels are each a `T`.
    pub(super) fn read_texels<T: bytemuck::Pod>(
        &mut self,
        view: Option<&TextureView>,
    ) -> Result<Option<Vec<T>>, Error> {
        let bytes = view.map(|view| self.read(view)).transpose()?;
        Ok(bytes.map(|bytes| bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()))
    }

    /// Reads a texture in bands of rows that each fit a buffer.
    pub(super) fn read(&mut self, view: &TextureView) -> Result<Vec<u8>, Error> {
        let (texture, [width, height], device) = (view.texture(), self.size, self.gpu.device().clone());
        let row = width * texture.format().block_copy_size(None).unwrap_or(4);
        let padded = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let band = ((device.limits().max_buffer_size.min(1 << 26) / u64::from(padded)) as u32).max(1);
        let mut bytes = Vec::with_capacity(row as usize * height as usize);
        for y in (0..height).step_by(band as usize) {
            let size = wgpu::Extent3d { width, height: band.min(height - y), depth_or_array_layers: 1 };
            let buffer = self.record(|_, encoder| {
                let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
                let buffer = device.create_buffer(&wgpu::BufferDescriptor {
                    label: None,
                    size: u64::from(padded * size.height),
                    usage,
                    mapped_at_creation: false,
                });
                let source = wgpu::TexelCopyTextureInfo {
                    origin: wgpu::Origin3d { x: 0, y, z: 0 },
                    ..texture.as_image_copy()
                };
                let layout = wgpu::TexelCopyBufferLayout {
                    offset: 0,
                    bytes_per_row: Some(padded),
                    rows_per_image: None,
                };
                encoder.copy_texture_to_buffer(
                    source,
                    wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                    size,
                );
                buffer
            })?;
            let (sender, mapped) = std::sync::mpsc::channel();
            buffer.map_async(wgpu::MapMode::Read, .., move |outcome| _ = sender.send(outcome));
            self.gpu.wait(None)?;
            // Another thread's poll may be the one that runs the callback.
            _ = mapped.recv();
            let rows = buffer.get_mapped_range(..).map_err(|error| Error::Device(error.to_string()))?;
            rows.chunks(padded as usize).for_each(|padded_row| bytes.extend(&padded_row[..row as usize]));
        }
        Ok(bytes)
    }
}
