//! Models, textures, hooks and impostors on the GPU, kept for as long as scenes use them.

pub mod geometry;
pub mod materials;
pub mod motion;
pub mod textures;
pub mod vertices;

use std::sync::Arc;

use throng_model::{Impostor, Material, Revision};
use wgpu::{TextureFormat, TextureUsages};

use self::geometry::Geometry;
use self::textures::Textures;
use crate::gpu::Context;
use crate::gpu::cache::Cache;
use crate::gpu::memory::{Shape, Texture};
use crate::shading::hooks::Hooks;

/// Impostors take at most this much, and at most a quarter of the memory budget.
const IMPOSTOR_BYTES: u64 = 256 << 20;

/// One model's impostor views, with one set of materials.
struct Atlas {
    geometry: Revision,
    materials: Vec<Material>,
    texture: Texture,
    baked: bool,
    last_used: u64,
}

pub fn atlas_shape(impostor: Impostor) -> Shape {
    Shape::new(
        [impostor.views * impostor.view_size; 2],
        TextureFormat::Rgba32Uint,
        TextureUsages::RENDER_ATTACHMENT,
    )
}

pub fn impostor_allowance(context: &Context) -> u64 {
    context.memory.budget.map_or(IMPOSTOR_BYTES, |budget| IMPOSTOR_BYTES.min(budget / 4))
}

pub struct Assets {
    pub geometries: Cache<Revision, Arc<Geometry>>,
    pub textures: Textures,
    pub hooks: Cache<Arc<str>, Result<Hooks, String>>,
    atlases: Vec<Atlas>,
}

impl Assets {
    pub fn new(context: &Context) -> Self {
        Self {
            geometries: Cache::default(),
            textures: Textures::new(context),
            hooks: Cache::default(),
            atlases: Vec::new(),
        }
    }

    /// The atlas for a model with these materials, and whether the caller must now bake it.
    pub fn atlas(
        &mut self,
        context: &Context,
        geometry: Revision,
        materials: &[&Material],
        impostor: Impostor,
    ) -> (wgpu::TextureView, bool) {
        let known = self.atlases.iter().position(|atlas| {
            atlas.geometry == geometry && atlas.materials.iter().eq(materials.iter().copied())
        });
        let index = known.unwrap_or_else(|| {
            let shape = atlas_shape(impostor);
            // The scene's own atlases are within the allowance, so older ones make the room.
            self.atlases.sort_by_key(|atlas| std::cmp::Reverse(atlas.last_used));
            self.atlases.truncate((impostor_allowance(context) / shape.bytes()).saturating_sub(1) as usize);
            let (materials, texture) = (
                materials.iter().copied().cloned().collect(),
                context.memory.texture("throng impostor", shape),
            );
            self.atlases.push(Atlas { geometry, materials, texture, baked: false, last_used: 0 });
            self.atlases.len() - 1
        });
        let atlas = &mut self.atlases[index];
        atlas.last_used = context.frame;
        (atlas.texture.clone(), !std::mem::replace(&mut atlas.baked, true))
    }

    /// Frees what was last used before frame `oldest`.
    pub fn sweep(&mut self, context: &Context, oldest: u64) {
        self.geometries.sweep(oldest);
        self.textures.images.sweep(oldest);
        self.atlases.retain(|atlas| atlas.last_used >= oldest);
        if self.hooks.sweep(oldest) {
            context.pipelines.keep_hooks(|used| self.hooks.values().any(|hooks| hooks.as_ref() == Ok(used)));
        }
    }
}
