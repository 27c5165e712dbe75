//! A thing's model, images and hooks on the GPU.

use std::sync::Arc;

use glam::{DVec3, Vec4};
use throng_model::{Material, MipKind};
use throng_scene::internal::{Group, HookTexture};
use throng_scene::{NoteKind, Notes, Rig, Shader};

use super::buckets::{OwnLights, UserTexture};
use super::geometry::Geometry;
use super::host_texture::host_texture;
use super::images::Image;
use super::layers::Source;
use super::lights::PackedLights;
use super::materials::{maps_of, maps_transmission, materials_of};
use super::stores::Stores;
use super::upload::Upload;
use crate::gpu::memory::Refusal;
use crate::shader::flags::Flags;
use crate::shader::hooks::Hooks;
use crate::shader::pipelines::Checked;
use crate::shader::user_textures::Reading;

pub struct Look {
    pub geometry: Arc<Geometry>,
    /// For each material slot, in the order of `maps_of`.
    pub images: Vec<[Option<Arc<Image>>; 6]>,
    compiled: Option<Checked>,
    /// Its hooks' textures: each is one of Throng's images, or else perhaps the host's.
    user_textures: Vec<(Option<Arc<Image>>, Option<wgpu::Texture>)>,
    /// How those are read.
    pub user_flags: Flags,
    pub lights: Option<OwnLights>,
    /// The rows of a palette; empty unless it holds a pose.
    pub held_pose: Vec<Vec4>,
}

pub fn sources_of(material: &Material) -> [Option<Source<'_>>; 6] {
    let colour = material
        .cutoff
        .map_or(MipKind::Colour, |cutoff| MipKind::Cutout { cutoff: cutoff / material.colour[3] });
    let last = if maps_transmission(material) { MipKind::Data } else { MipKind::Colour };
    let (maps, kinds) =
        (maps_of(material), [colour, MipKind::Data, MipKind::Normal, MipKind::Data, MipKind::Colour, last]);
    std::array::from_fn(|index| {
        let may_tile = index == 0 && material.cutoff.is_none() && !material.transparent;
        maps[index].map(|map| Source {
            texture: &map.texture,
            kind: kinds[index],
            wrap: Some(map.wrap),
            may_tile,
        })
    })
}

pub fn hooks_source(texture: &HookTexture) -> Option<Source<'_>> {
    match texture {
        HookTexture::Srgb(texture) => {
            Some(Source { texture, kind: MipKind::Colour, wrap: None, may_tile: false })
        }
        HookTexture::Linear(texture) => {
            Some(Source { texture, kind: MipKind::Data, wrap: None, may_tile: false })
        }
        HookTexture::Gpu(_) => None,
    }
}

/// How a shader's textures are read.
pub fn user_flags(shader: &Shader, device: &wgpu::Device) -> Flags {
    let flags = |(index, texture): (usize, &HookTexture)| match texture {
        HookTexture::Gpu(object) => Some(host_texture(object, device).ok()?.1.flags(index)),
        _ => Some(Reading::default().flags(index)),
    };
    shader.bound_textures().0.iter().enumerate().filter_map(flags).collect()
}

/// Uploads what is new in these groups' models, using every core.
pub fn prefetch(stores: &mut Stores, upload: &mut Upload<'_>, groups: &[&Group]) {
    let drawn = || groups.iter().filter(|group| group.model.triangles() > 0);
    stores.geometries.prefetch(upload, drawn().copied());
    let materials = drawn().flat_map(|group| materials_of(&group.model, &group.style));
    stores.images.prefetch(upload, &materials.flat_map(sources_of).flatten().collect::<Vec<_>>());
}

impl Look {
    pub fn new(
        stores: &mut Stores,
        upload: &mut Upload<'_>,
        group: &Group,
        notes: &mut Notes,
    ) -> Result<Self, Refusal> {
        let Group { model, style, key, .. } = group;
        let geometry = stores.geometries.get(upload, group)?;
        let mut images = Vec::new();
        for material in materials_of(model, style) {
            let own = images.push_mut([const { None }; 6]);
            for (image, source) in own.iter_mut().zip(sources_of(material)) {
                *image = source.map(|source| stores.images.get(upload, &source)).transpose()?;
            }
        }
        let (mut compiled, mut user_textures, mut flags) = (None, Vec::new(), Flags::empty());
        if let Some(shader) = style.shader() {
            let hooks = stores.hooks.get(shader.source().clone(), upload.context.clock.call, |source| {
                stores.pipelines.hooks(source)
            });
            note_shader(group, shader, hooks, notes);
            for (index, texture) in shader.bound_textures().0.iter().enumerate().filter(|_| hooks.is_ok()) {
                let own =
                    hooks_source(texture).map(|source| stores.images.get(upload, &source)).transpose()?;
                let hosts = match texture {
                    HookTexture::Gpu(object) => host_texture(object, &upload.context.device)
                        .map_err(|cause| {
                            notes.error_of(
                                NoteKind::Shader,
                                key,
                                format!("its shader's texture {index} is read as white: it {cause}"),
                            )
                        })
                        .ok(),
                    _ => None,
                };
                user_textures.push((own, hosts.map(|hosts| hosts.0)));
            }
            flags = user_flags(shader, &upload.context.device).when(hooks.is_ok());
            compiled = Some(hooks.clone());
        }
        let lights = OwnLights::of(style);
        if let Some(OwnLights(own)) = &lights {
            PackedLights::new(own.0, &own.1, DVec3::ZERO, Rig::MAX_LIGHTS).note_losses(key, notes);
        }
        if geometry.clips_kept < model.clips().len() {
            let (first, name) = (geometry.clips_kept, &model.clips()[geometry.clips_kept].name);
            let message = format!(
                "its model's clips from {first} (`{name}`) on show the rest pose: their keys are more than one of this device's textures holds"
            );
            notes.warn_of(NoteKind::Memory, key, message);
        }
        let pose = style.pose().filter(|_| model.is_animated());
        let held_pose = pose.map_or(Vec::new(), |pose| geometry.palette.rows(&model.palette(pose)));
        Ok(Self { geometry, images, compiled, user_textures, user_flags: flags, lights, held_pose })
    }

    pub fn user_texture(&self, index: usize) -> Option<UserTexture> {
        match self.user_textures.get(index)? {
            (Some(image), _) => Some(UserTexture::Own(image.array(), image.layers.start())),
            (None, hosts) => hosts.clone().map(UserTexture::Hosts),
        }
    }

    pub fn hooks(&self) -> Option<&Hooks> {
        self.compiled.as_deref()?.as_ref().ok()
    }
}

pub fn note_model(Group { key, model, style, .. }: &Group, notes: &mut Notes) {
    if let Some((subject, reason)) = model.failure() {
        notes.error_of(NoteKind::Model, subject, format!("{reason}; a placeholder cube is drawn"));
    }
    for warning in model.warnings() {
        let subject = if model.name().is_empty() { key.to_string() } else { model.name().to_owned() };
        notes.warn_of(NoteKind::Model, subject, warning);
    }
    let slots = model.materials().len();
    for (slot, _) in style.materials().iter().filter(|entry| entry.0 >= slots) {
        notes.warn_of(
            NoteKind::MissingSlot,
            key,
            format!("material slot {slot} is not overridden: its model has {slots} slots"),
        );
    }
}

fn note_shader(
    Group { key, .. }: &Group,
    shader: &Shader,
    compiled: &Result<Hooks, String>,
    notes: &mut Notes,
) {
    let name = shader.name().map_or("its shader".to_owned(), |name| format!("its shader `{name}`"));
    let doubt = match compiled {
        Err(error) => {
            return notes.error_of(
                NoteKind::Shader,
                key,
                format!("{name} does not compile, so it has the built-in look: {error}"),
            );
        }
        Ok(hooks) if shader.uniforms().len() < hooks.uniform_bytes => {
            let (given, needed) = (shader.uniforms().len(), hooks.uniform_bytes);
            format!("{name} has {needed} bytes of `Uniforms`, and {given} were given; the rest are zero")
        }
        Ok(_) if shader.bound_textures().1 => {
            format!("{name} can read only its first {} textures", Shader::MAX_TEXTURES)
        }
        Ok(_) => return,
    };
    notes.warn_of(NoteKind::Shader, key, doubt);
}
