//! A thing's model, images and hooks on the GPU.

use std::sync::Arc;

use glam::{DVec3, Vec4};
use throng_model::{Map, Material, MipKind, Model, Texture};
use throng_scene::internal::Group;
use throng_scene::{NoteKind, Notes, Shader, Style};

use super::buckets::OwnLights;
use super::geometry::Geometry;
use super::images::Image;
use super::layers::Source;
use super::lights::PackedLights;
use super::motion;
use super::stores::Stores;
use super::upload::Upload;
use crate::gpu::memory::Refusal;
use crate::shader::hooks::Hooks;
use crate::shader::pipelines::Checked;

pub struct Look {
    pub geometry: Arc<Geometry>,
    /// For each material slot, in the order of `maps_of`.
    pub images: Vec<[Option<Arc<Image>>; 6]>,
    compiled: Option<Checked>,
    pub user_images: Vec<Arc<Image>>,
    pub lights: Option<OwnLights>,
    /// A frame of the motion table; empty unless it holds a pose.
    pub held_pose: Vec<Vec4>,
}

pub fn materials_of<'a>(model: &'a Model, style: &'a Style) -> impl Iterator<Item = &'a Material> {
    (0..model.materials().len()).filter_map(|slot| style.material(model, slot))
}

/// In the order of `Part::maps`.
pub fn maps_of(material: &Material) -> [Option<&Map>; 6] {
    let Material {
        colour_map,
        metallic_roughness_map,
        normal_map,
        occlusion_map,
        emissive_map,
        lightmap,
        ..
    } = material;
    [colour_map, metallic_roughness_map, normal_map, occlusion_map, emissive_map, lightmap]
        .map(Option::as_ref)
}

pub fn sources_of(material: &Material) -> [Option<Source<'_>>; 6] {
    let colour = material
        .cutoff
        .map_or(MipKind::Colour, |cutoff| MipKind::Cutout { cutoff: cutoff / material.colour[3] });
    let (maps, kinds) = (
        maps_of(material),
        [colour, MipKind::Data, MipKind::Normal, MipKind::Data, MipKind::Colour, MipKind::Colour],
    );
    std::array::from_fn(|index| {
        maps[index].map(|map| Source { texture: &map.texture, kind: kinds[index], wrap: Some(map.wrap) })
    })
}

pub fn hooks_source(texture: &Texture) -> Source<'_> {
    Source { texture, kind: MipKind::Colour, wrap: None }
}

/// Uploads what is new in these groups' models, using every core.
pub fn prefetch(stores: &mut Stores, upload: &mut Upload<'_>, groups: &[&Group]) {
    let drawn = || groups.iter().filter(|group| group.model.triangles() > 0);
    stores.geometries.prefetch(upload, drawn().map(|group| &group.model));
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
        let geometry = stores.geometries.get(upload, model)?;
        let mut images = Vec::new();
        for material in materials_of(model, style) {
            let own = images.push_mut([const { None }; 6]);
            for (image, source) in own.iter_mut().zip(sources_of(material)) {
                *image = source.map(|source| stores.images.get(upload, &source)).transpose()?;
            }
        }
        let (mut compiled, mut user_images) = (None, Vec::new());
        if let Some(shader) = style.shader() {
            let hooks = stores.hooks.get(shader.source().clone(), upload.context.clock.call, |source| {
                stores.pipelines.hooks(source)
            });
            note_shader(group, shader, hooks, notes);
            for texture in shader.textures().iter().take(if hooks.is_ok() { Shader::MAX_TEXTURES } else { 0 })
            {
                user_images.push(stores.images.get(upload, &hooks_source(texture))?);
            }
            compiled = Some(hooks.clone());
        }
        let lights = OwnLights::of(style);
        if let Some(OwnLights(own)) = &lights {
            PackedLights::new(own.0, &own.1, DVec3::ZERO).note_losses(key, notes);
        }
        let mut held_pose = Vec::new();
        if let Some(pose) = style.pose().filter(|_| model.is_animated()) {
            motion::push_frame(&mut held_pose, Vec4::ZERO, &model.palette(pose));
        }
        Ok(Self { geometry, images, compiled, user_images, lights, held_pose })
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
        Ok(_) if shader.textures().len() > Shader::MAX_TEXTURES => {
            format!("{name} can read only its first {} textures", Shader::MAX_TEXTURES)
        }
        Ok(_) => return,
    };
    notes.warn_of(NoteKind::Shader, key, doubt);
}
