//! Keeps models in step with the meshes and materials that they are made from.

use std::sync::{Arc, Weak};

use bevy::asset::{AssetHandleProvider, StrongHandle, UntypedAssetId};
use bevy::ecs::system::SystemParam;
use bevy::image::ImageSamplerDescriptor;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy::render::render_resource::Face;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use throng::{LevelOptions, Model};

use super::asset::ThrongModel;
use super::material::{Source, slots};
use super::mesh::mesh_of;
use crate::log::Log;

/// Makes [`ThrongModel`]s from Bevy's meshes and materials.
#[derive(Resource)]
pub struct ThrongMeshes {
    handles: AssetHandleProvider,
    default_sampler: ImageSamplerDescriptor,
    recipes: Vec<Recipe>,
}

struct Recipe {
    mesh: Handle<Mesh>,
    material: Handle<StandardMaterial>,
    model: AssetId<ThrongModel>,
    /// Lives for as long as the model is wanted.
    handle: Weak<StrongHandle>,
    is_stale: bool,
    /// Whether the model's levels are of the mesh as it is, and which way out that was.
    levelled: Option<bool>,
    task: Option<Task<(ThrongModel, Vec<String>)>>,
}

impl ThrongMeshes {
    pub(super) fn new(handles: AssetHandleProvider, default_sampler: ImageSamplerDescriptor) -> Self {
        Self { handles, default_sampler, recipes: Vec::new() }
    }

    /// A model of this mesh and material. It is built on another thread, with its levels, once they and their images have
    /// loaded; and again when any of them changes. They must all stay in the main world, as they do by default.
    ///
    /// Asking again for the same pair gives the same model.
    pub fn add(&mut self, mesh: Handle<Mesh>, material: Handle<StandardMaterial>) -> Handle<ThrongModel> {
        let mut known = self.recipes.iter().filter(|it| (&it.mesh, &it.material) == (&mesh, &material));
        if let Some(handle) = known.find_map(|it| it.handle.upgrade()) {
            return Handle::Strong(handle);
        }
        let model = self.handles.reserve_handle().typed();
        let handle = if let Handle::Strong(strong) = &model { Arc::downgrade(strong) } else { Weak::new() };
        self.recipes.push(Recipe {
            mesh,
            material,
            model: model.id(),
            handle,
            is_stale: true,
            levelled: None,
            task: None,
        });
        model
    }
}

#[derive(SystemParam)]
pub struct Ingredients<'w, 's> {
    meshes: Res<'w, Assets<Mesh>>,
    materials: Res<'w, Assets<StandardMaterial>>,
    images: Res<'w, Assets<Image>>,
    server: Res<'w, AssetServer>,
    mesh_events: MessageReader<'w, 's, AssetEvent<Mesh>>,
    material_events: MessageReader<'w, 's, AssetEvent<StandardMaterial>>,
    image_events: MessageReader<'w, 's, AssetEvent<Image>>,
}

/// An image that failed to load, and has been mended, counts as added.
pub fn modified<A: Asset>(events: &mut MessageReader<AssetEvent<A>>) -> HashSet<UntypedAssetId> {
    let id = |event: &AssetEvent<A>| match event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } => Some(id.untyped()),
        _ => None,
    };
    events.read().filter_map(id).collect()
}

impl Ingredients<'_, '_> {
    fn modified(&mut self) -> HashSet<UntypedAssetId> {
        [
            modified(&mut self.mesh_events),
            modified(&mut self.material_events),
            modified(&mut self.image_events),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// `None` until all that can be loaded has been.
    fn source(
        &self,
        material: &Handle<StandardMaterial>,
        default_sampler: &ImageSamplerDescriptor,
    ) -> Option<Source> {
        let material = self.materials.get(material)?;
        let is_settled =
            |image: &Handle<Image>| self.images.contains(image) || self.server.load_state(image).is_failed();
        slots(material).into_iter().flatten().all(is_settled).then(|| Source {
            material: material.clone(),
            images: slots(material).map(|image| self.images.get(image?).cloned()),
            default_sampler: default_sampler.clone(),
        })
    }
}

impl Recipe {
    fn name(&self) -> String {
        self.mesh.path().map_or_else(|| format!("the model of mesh {}", self.mesh.id()), ToString::to_string)
    }

    /// `earlier` is the model as it is now. Unless its mesh or its images have changed, its levels cost nothing to build again.
    fn start(&mut self, mesh: &Mesh, source: Source, earlier: Option<&ThrongModel>) -> Result<(), String> {
        let is_inside_out = source.material.cull_mode == Some(Face::Front);
        let kept = earlier.filter(|_| self.levelled == Some(is_inside_out)).map(|it| it.model.clone());
        let mut model = match kept {
            Some(model) => model,
            None => Model::new(mesh_of(mesh, is_inside_out)?, default()),
        };
        self.levelled = Some(is_inside_out);
        self.task = Some(AsyncComputeTaskPool::get().spawn(async move {
            let (material, losses) = source.convert();
            model.set_material(0, material);
            model.build_levels(LevelOptions::default());
            (ThrongModel { model, is_additive: source.material.alpha_mode == AlphaMode::Add }, losses)
        }));
        Ok(())
    }
}

pub fn cook(
    mut kitchen: ResMut<ThrongMeshes>,
    mut from: Ingredients,
    mut models: ResMut<Assets<ThrongModel>>,
    log: Res<Log>,
) {
    let (ThrongMeshes { recipes, default_sampler, .. }, modified) = (&mut *kitchen, from.modified());
    recipes.retain(|recipe| recipe.handle.strong_count() > 0);
    for recipe in recipes {
        if let Some((model, losses)) = recipe.task.as_mut().and_then(check_ready) {
            recipe.task = None;
            losses.iter().for_each(|loss| log.warn(&recipe.name(), loss));
            // It fails only if the last handle has just been dropped.
            _ = models.insert(recipe.model, model);
        }
        if !modified.is_empty() {
            let images = from.materials.get(&recipe.material).into_iter().flat_map(slots).flatten();
            let mut used = images.map(|image| image.id().untyped()).chain([recipe.material.id().untyped()]);
            recipe.levelled.take_if(|_| modified.contains(&recipe.mesh.id().untyped()));
            recipe.is_stale |=
                modified.contains(&recipe.mesh.id().untyped()) || used.any(|id| modified.contains(&id));
        }
        if recipe.is_stale
            && recipe.task.is_none()
            && let Some(mesh) = from.meshes.get(&recipe.mesh)
            && let Some(source) = from.source(&recipe.material, default_sampler)
        {
            recipe.is_stale = false;
            if let Err(cause) = recipe.start(mesh, source, models.get(recipe.model)) {
                log.warn(&recipe.name(), &format!("it is not built: {cause}"));
            }
        }
    }
}
