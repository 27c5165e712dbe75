//! Buckets: everything that one pipeline and one set of bindings can draw, whichever models it comes from.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use throng_scene::{Light, Shader, Style, Sun};

use super::images::{Array, Sampling};
use crate::layout::tables::NONE;
use crate::shader::flags::Flags;
use crate::shader::hooks::Hooks;
use crate::shader::variant::Kind;

/// The lights of a thing that has its own.
#[derive(Clone)]
pub struct OwnLights(pub Arc<(Option<Sun>, Vec<Light>)>);

impl OwnLights {
    /// A rig beats a single light.
    pub fn of(style: &Style) -> Option<Self> {
        Some(Self(Arc::new(match style.rig() {
            Some(rig) => (rig.sun(), rig.lights().to_vec()),
            None => (None, vec![style.light()?]),
        })))
    }
}

impl PartialEq for OwnLights {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

impl Eq for OwnLights {}

impl Hash for OwnLights {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.1.len().hash(state);
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum UserTexture {
    /// An array, and the layer of it.
    Own(Array, u32),
    Hosts(wgpu::Texture),
}

impl UserTexture {
    /// As `Call::user_layers` has it.
    pub fn layer(&self) -> u32 {
        if let Self::Own(_, layer) = self { *layer } else { NONE }
    }
}

/// A user's shader, with what it reads.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Custom {
    pub hooks: Hooks,
    pub uniforms: Vec<u8>,
    pub textures: [Option<UserTexture>; Shader::MAX_TEXTURES],
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub flags: Flags,
    pub double_sided: bool,
    /// Whether instances fade for some cause besides a change of level, and so in shadows too.
    pub fades_out: bool,
    pub vertex_page: u32,
    pub triangle_page: u32,
    /// The page of its motion table, or of its impostor.
    pub rows_page: Option<u32>,
    pub maps: [Option<(Array, Sampling)>; 6],
    pub custom: Option<Arc<Custom>>,
    pub lights: Option<OwnLights>,
}

impl Recipe {
    /// `flags` are its own, with those of the scene and the pass.
    pub fn kind(&self, flags: Flags) -> Kind {
        Kind {
            flags,
            hooks: self.custom.as_ref().map(|custom| custom.hooks.clone()),
            double_sided: self.double_sided,
        }
    }

    /// Only what decides the pixels that are covered.
    fn shape(&self) -> Self {
        let hooks = self.custom.as_ref().map(|custom| &custom.hooks);
        let has_surface_hook = hooks.is_some_and(Hooks::changes_surface);
        let flags = self.flags.shape_only(has_surface_hook);
        let is_read =
            |map: usize| flags.contains(if map == 0 { Flags::COLOUR_MAP } else { Flags::MORE_MAPS });
        let is_hooked = flags.contains(Flags::SURFACE_CUTS) || hooks.is_some_and(Hooks::moves_vertices);
        Self {
            flags: flags - Flags::USER_TEXTURES.when(!is_hooked),
            maps: std::array::from_fn(|map| self.maps[map].filter(|_| is_read(map))),
            custom: self.custom.clone().filter(|_| is_hooked),
            // A hook that cuts or moves may ask where the sun is.
            lights: self.lights.clone().filter(|_| is_hooked),
            ..*self
        }
    }

    /// Only what decides the colour of a covered pixel.
    fn shading(&self) -> Self {
        Self { flags: self.flags.shading_only(), double_sided: false, fades_out: false, ..self.clone() }
    }
}

pub struct Bucket {
    pub recipe: Recipe,
    /// The buckets that it falls into for rasterising, and for shading.
    pub shape: u32,
    pub shading: u32,
}

#[derive(Default)]
pub struct Buckets {
    numbered: Vec<Option<Bucket>>,
    numbers: FxHashMap<Recipe, u32>,
}

impl Buckets {
    pub fn get(&self, number: u32) -> &Bucket {
        self.numbered[number as usize].as_ref().expect("a bucket lasts as long as a thing has its number")
    }

    /// One past the highest number.
    pub fn count(&self) -> usize {
        self.numbered.len()
    }

    pub fn number(&mut self, recipe: Recipe) -> u32 {
        if let Some(&known) = self.numbers.get(&recipe) {
            return known;
        }
        let number = self.numbered.iter().position(Option::is_none).unwrap_or(self.numbered.len());
        self.numbered.resize_with(self.numbered.len().max(number + 1), || None);
        self.numbers.insert(recipe.clone(), number as u32);
        // The place is taken first, since the two below may be this very bucket.
        self.numbered[number] = Some(Bucket { recipe: Recipe::default(), shape: 0, shading: 0 });
        let [shape, shading] = [recipe.shape(), recipe.shading()].map(|simpler| self.number(simpler));
        self.numbered[number] = Some(Bucket { recipe, shape, shading });
        number as u32
    }

    /// Forgets all but these buckets and those that they fall into.
    pub fn keep(&mut self, used: impl Iterator<Item = u32>) {
        let (mut kept, mut next): (_, Vec<u32>) = (vec![false; self.count()], used.collect());
        while let Some(number) = next.pop() {
            if !std::mem::replace(&mut kept[number as usize], true) {
                next.extend([self.get(number).shape, self.get(number).shading]);
            }
        }
        self.numbers.retain(|_, number| kept[*number as usize]);
        self.numbered.iter_mut().zip(kept).filter(|(_, kept)| !kept).for_each(|(bucket, _)| *bucket = None);
    }
}
