//! A texture of the host's, which a scene carries without knowing its type.

use throng_scene::internal::HostObject;

use crate::shader::user_textures::Reading;

/// A view stands for its whole texture, since it does not say what part it shows. The error says what is wrong with it.
pub fn host_texture(object: &HostObject, device: &wgpu::Device) -> Result<(wgpu::Texture, Reading), String> {
    let texture = object.get().or_else(|| object.get().map(wgpu::TextureView::texture));
    let texture = texture.ok_or("is not a `wgpu::Texture` of the wgpu version that Throng uses")?;
    Ok((texture.clone(), Reading::of_host(texture, device.features())?))
}
