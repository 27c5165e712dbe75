//! A host's own shadow map.

use glam::{DVec3, Mat4};
use throng_scene::IntoPoint;
use wgpu::{TextureUsages, TextureView};

use crate::layout::uniforms::HOST_CASCADES;

/// The host's map of the sun's shadows, by which its world shades Throng's things.
///
/// It is a depth texture with one sample and `TEXTURE_BINDING` usage, drawn before `prepare`'s commands run. Its depth may
/// run either way. A point is looked up in the first cascade that holds it, and is lit if none does.
#[derive(Clone, Debug, PartialEq)]
pub struct HostShadows {
    pub(crate) map: TextureView,
    pub(crate) cascades: Vec<Mat4>,
    pub(crate) origin: DVec3,
}

impl HostShadows {
    /// The most cascades: four.
    pub const MAX_CASCADES: usize = HOST_CASCADES as usize;

    /// `clip_from_world` has, for each layer of the map's texture, the projection times the view that drew it.
    pub fn new(map: &TextureView, clip_from_world: &[Mat4]) -> Self {
        Self { map: map.clone(), cascades: clip_from_world.to_vec(), origin: DVec3::ZERO }
    }

    /// Sets the point, in metres, that the matrices take for the world's origin.
    pub fn origin(self, origin: impl IntoPoint) -> Self {
        Self { origin: origin.into_point(), ..self }
    }

    pub(crate) fn is_layered(&self) -> bool {
        self.map.texture().depth_or_array_layers() > 1
    }

    /// Why it cannot be used, if so.
    pub(crate) fn problem(&self) -> Option<String> {
        let (texture, given) = (self.map.texture(), self.cascades.len());
        let most = Self::MAX_CASCADES.min(texture.depth_or_array_layers() as usize);
        if !is_readable_depth(texture) {
            Some("it must be a depth texture with one sample and `TEXTURE_BINDING` usage".into())
        } else if !(1..=most).contains(&given) {
            Some(format!("it has {given} matrices, and needs from 1 to {most}: one for each layer in use"))
        } else {
            let is_sound = self.origin.is_finite()
                && self.cascades.iter().all(|it| it.as_dmat4().determinant().is_normal());
            (!is_sound).then(|| "its matrices must be finite and invertible".into())
        }
    }
}

pub fn is_readable_depth(texture: &wgpu::Texture) -> bool {
    texture.format().has_depth_aspect()
        && texture.sample_count() == 1
        && texture.usage().contains(TextureUsages::TEXTURE_BINDING)
}
