//! A group, ready to be culled and drawn.

use std::sync::Arc;

use glam::Vec3;
use throng_model::{Material, Sphere};
use throng_scene::Style;
use throng_scene::internal::{CellInView, Group, Rule};

use crate::assets::geometry::Geometry;
use crate::assets::materials::Surface;
use crate::instances::{Cell, Stored};
use crate::shading::flags::Flags;
use crate::shading::hooks::Hooks;
use crate::shading::uniforms::{DrawValues, Offsets};

pub struct Item<'a> {
    pub group: &'a Group,
    /// The group's, with a scatter's range as it fitted.
    pub style: Style,
    pub materials: Vec<&'a Material>,
    pub geometry: Arc<Geometry>,
    /// One for each material slot, then the impostor's once a view needs it.
    pub surfaces: Vec<Surface>,
    pub flags: Flags,
    pub hooks: Option<Hooks>,
    pub draw: DrawValues,
    pub offsets: Offsets,
    pub cells: Vec<Cell>,
    pub stored: Stored,
    /// Metres that wind may move a vertex.
    pub padding: f32,
    /// Whether some instance's own `fade` is under 1.
    pub faded: bool,
    pub may_use_impostor: bool,
    /// What its hooks do that costs it the impostor.
    pub impostor_barred: Option<&'static str>,
}

impl Item<'_> {
    pub fn instances(&self) -> u64 {
        self.cells.iter().map(|cell| u64::from(cell.live)).sum()
    }

    /// Whether `rule` gives the impostor to the far side of a cell.
    pub fn reaches_impostor(&self, rule: &Rule, cell: &CellInView) -> bool {
        usize::from(rule.levels[cell.steps[1]]) == self.group.model.levels().len()
    }

    /// Whether vertices stay where the model has them, wind aside.
    pub fn is_rigid(&self) -> bool {
        !self.flags.contains(Flags::VERTEX_HOOK) && !self.group.model.is_animated()
    }

    /// The centre and half size of a box round the model. A billboard has minus its radius instead.
    pub fn bounding_box(&self, sphere: Sphere) -> (Vec3, Vec3) {
        let bounds = self.group.model.draw_bounds();
        if self.style.billboard.is_some() {
            (Vec3::ZERO, Vec3::splat(-sphere.radius))
        } else if self.style.pose().is_some() || self.flags.contains(Flags::VERTEX_HOOK) {
            (sphere.centre, Vec3::splat(sphere.radius))
        } else {
            (bounds.min.midpoint(bounds.max), (bounds.max - bounds.min) * 0.5001)
        }
    }

    pub fn level_word(&self, level: u8) -> u32 {
        let hand_made =
            self.group.model.levels().get(usize::from(level)).is_some_and(|level| level.hand_made);
        u32::from(level) | u32::from(hand_made) << 8
    }

    /// The material whose tint colours an impostor takes: the first cut-out one, or else the first.
    pub fn leading_material(&self) -> Option<&Material> {
        self.materials.iter().find(|material| material.cutoff.is_some()).or(self.materials.first()).copied()
    }
}
