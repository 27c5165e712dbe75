//! A texture of the host's, which a scene carries without knowing its type.

use throng_scene::internal::HostObject;

use crate::shader::user_textures::Reading;

/// A view stands for its whole texture, since it does not say what part it shows.
fn texture_in(object: &HostObject) -> Result<&wgpu::Texture, &'static str> {
    let texture = object.get().or_else(|| object.get().map(wgpu::TextureView::texture));
    texture.ok_or("is not a `wgpu::Texture` of the wgpu version that Throng uses")
}

/// The error says what is wrong with it.
pub fn host_cube(object: &HostObject, features: wgpu::Features) -> Result<&wgpu::Texture, String> {
    let read = || {
        let texture = texture_in(object)?;
        let (reading, size) = (Reading::of_host(texture, features)?, texture.size());
        if size.depth_or_array_layers != 6 || size.width != size.height {
            return Err("must have six square layers".to_owned());
        }
        let unfiltered =
            || format!("is {:?}, which this device cannot filter; `Rgba16Float` will do", texture.format());
        Some(texture).filter(|_| !reading.is_unfiltered).ok_or_else(unfiltered)
    };
    read().map_err(|cause| format!("its cube map {cause}"))
}

/// The error says what is wrong with it.
pub fn host_texture(object: &HostObject, device: &wgpu::Device) -> Result<(wgpu::Texture, Reading), String> {
    let texture = texture_in(object)?;
    Ok((texture.clone(), Reading::of_host(texture, device.features())?))
}
