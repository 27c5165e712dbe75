//! The picture on screen, on its way to a file.

use std::sync::mpsc::{Receiver, channel};

use throng::{Texture, wgpu};

/// The picture, once the GPU has copied it. It never comes if the device is lost.
pub fn snapshot(device: &wgpu::Device, queue: &wgpu::Queue, picture: &wgpu::Texture) -> Receiver<Texture> {
    let (width, height) = (picture.width(), picture.height());
    let pitch = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("snapshot"),
        size: u64::from(pitch) * u64::from(height),
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(pitch), ..Default::default() };
    encoder.copy_texture_to_buffer(
        picture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        picture.size(),
    );
    let ((sender, receiver), mapped) = (channel(), buffer.clone());
    encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |outcome| {
        let Some(bytes) = outcome.ok().and_then(|()| mapped.get_mapped_range(..).ok()) else { return };
        let texel = |x, y| std::array::from_fn(|channel| bytes[(y * pitch + 4 * x) as usize + channel]);
        _ = sender.send(Texture::from_fn(width, height, texel));
    });
    queue.submit([encoder.finish()]);
    receiver
}
