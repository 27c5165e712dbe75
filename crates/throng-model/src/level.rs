//! What a level of detail is, and what can be asked of a chain of them.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{Material, Part};

/// One version of a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Level {
    /// What is drawn. An automatic level has the full model's parts, in order, with the same slots; those too
    /// small to show have no triangles.
    pub parts: Vec<Part>,
    /// How far its outline, colours, texels and shading are from where the full model has them, in model units.
    /// It never decreases along the chain.
    pub error: f32,
    /// If set, the level takes over at this distance times the instance's scale, whatever its error.
    pub distance: Option<f32>,
    /// If set, the level takes over when the model covers less than this share of the screen.
    pub screen_coverage: Option<f32>,
    /// Whether it was made apart from the full model, so that the lightmap does not fit it.
    pub hand_made: bool,
}

impl Level {
    /// A level that takes over when `error`, in model units, looks smaller than the tolerance.
    pub fn new(parts: Vec<Part>, error: f32) -> Self {
        Self { parts, error, distance: None, screen_coverage: None, hand_made: false }
    }

    /// The number of triangles in all its parts.
    pub fn triangles(&self) -> usize {
        self.parts.iter().map(|part| part.mesh.triangles()).sum()
    }
}

/// Pictures of a model from all round, baked by the renderer, that follow the last mesh level with a smaller error.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impostor {
    /// As a level's, in model units. It is at least the size of one of its texels.
    pub error: f32,
    /// Views along each side of a full octahedral grid.
    pub views: u32,
    /// Pixels along each side of a view.
    pub view_size: u32,
}

impl Impostor {
    pub(crate) const VIEWS: u32 = 16;
    pub(crate) const VIEW_SIZE: u32 = 64;

    /// Whether rays through an impostor are fitted to the model's box and surface. Only a canopy does without: its
    /// box says little about it, and there is much of it to draw. `reach` is half the box, in radii.
    #[doc(hidden)]
    pub fn is_snug<'a>(reach: Vec3, materials: impl IntoIterator<Item = &'a Material>) -> bool {
        reach.min_element() < 0.25 || materials.into_iter().all(|material| material.cutoff.is_none())
    }
}

/// When a level added by hand takes over.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Switch {
    /// At this distance times the instance's scale.
    Distance(f32),
    /// When this error, in model units, looks smaller than the tolerance.
    Error(f32),
    /// When its measured distance from the full model looks smaller than the tolerance.
    Measured,
}

/// What [`Model::build_levels`](crate::Model::build_levels) should make.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LevelOptions {
    pub(crate) levels: usize,
    pub(crate) tolerance: Option<f32>,
    pub(crate) thin_leaves: bool,
    pub(crate) impostor: bool,
    pub(crate) lock_borders: bool,
    pub(crate) hierarchy: Option<bool>,
}

impl Default for LevelOptions {
    fn default() -> Self {
        Self {
            levels: 0,
            tolerance: None,
            thin_leaves: true,
            impostor: true,
            lock_borders: false,
            hierarchy: None,
        }
    }
}

impl LevelOptions {
    /// A model with fewer triangles than this is left alone.
    pub const FEWEST_TRIANGLES: usize = 300;

    /// The most simpler versions to make. 0, the default, goes as deep as pays.
    pub fn levels(self, levels: usize) -> Self {
        Self { levels, ..self }
    }

    /// The error, in pixels, at which a level takes over. Left out, the model keeps its tolerance.
    pub fn tolerance(self, pixels: f32) -> Self {
        Self { tolerance: Some(pixels), ..self }
    }

    /// Whether leaves may be thinned and grown, and coarse surfaces refitted: the two cases that move vertices.
    /// On by default.
    pub fn thin_leaves(self, thin_leaves: bool) -> Self {
        Self { thin_leaves, ..self }
    }

    /// Whether the chain ends in an impostor wherever the model is at rest. On by default.
    pub fn impostor(self, impostor: bool) -> Self {
        Self { impostor, ..self }
    }

    /// Whether open edges keep every vertex, so that tiles meet with no cracks at any pair of levels. There is then no
    /// impostor, and leaves are not thinned. Off by default.
    pub fn lock_borders(self, lock_borders: bool) -> Self {
        Self { lock_borders, ..self }
    }

    /// Whether a solid model that is not animated gets a cluster hierarchy, so that each place on an instance takes its
    /// own level. Left out, it does from 400,000 triangles, unless a number of [levels](Self::levels) is asked for.
    pub fn hierarchy(self, hierarchy: bool) -> Self {
        Self { hierarchy: Some(hierarchy), ..self }
    }

    /// The simpler versions to make, where there is room for `most`.
    pub(crate) fn levels_within(self, most: usize) -> usize {
        if self.levels == 0 { most } else { self.levels.min(most) }
    }
}

/// Where a model's levels came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Origin {
    None,
    /// With the materials that they were fitted to.
    Built(LevelOptions, Vec<Material>),
    Loaded,
    /// They were part of a hierarchy that has been lost.
    Damaged,
    ByHand,
}
