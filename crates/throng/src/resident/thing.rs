//! A group as the renderer keeps it between frames.

use std::mem::Discriminant;
use std::sync::Arc;

use throng_model::{Level, Material, Model, Sphere};
use throng_scene::cull::View;
use throng_scene::internal::{Group, MAX_STEPS, Rule, Source};
use throng_scene::{Blend, Detail, Key, Playback, Shader, Style};

use super::copies::Copies;
use super::impostor_size::Need;
use super::impostors::{Claim, Grant};
use super::look::Look;
use super::materials::materials_of;
use super::occluders::Stowed;
use super::traits::is_rich;
use super::transparency::may_be_seen_through;
use crate::gpu::pool::Block;
use crate::layout::tables::Part;

/// Figures share poses that are this share of the tolerance apart, so none is more than half as far from its own.
const POSE_GRAIN: f32 = 0.5;

/// A level with more triangles than this has many for each texel of an impostor, whatever its error.
const MOST_BAKED: usize = 200_000;

pub fn is_coated(material: &Material) -> bool {
    material.clearcoat > 0.0 || material.sheen.iter().any(|&channel| channel > 0.0)
}

/// Everything that a scene says of a group, but for where its copies are.
pub struct Statement {
    pub key: Key,
    pub model: Model,
    pub style: Style,
    pub colour: [f32; 3],
    pub playback: Playback,
    source: Discriminant<Source>,
    /// Whether it is a batch, a scatter or a buffer, and not single objects.
    pub is_many: bool,
    /// Whether a clip or its pose mirrors some of it, so that the backs of triangles face outwards.
    pub turns_inside_out: bool,
}

impl Statement {
    pub fn of(Group { key, model, style, colour, playback, source, .. }: &Group) -> Self {
        let (is_many, source) = (source.is_many(), std::mem::discriminant(source));
        let mirrors = |pose| {
            let mut joints = model.palette(pose).joints.into_iter().zip(&model.rest_palette().joints);
            joints
                .any(|(posed, rest)| posed.matrix3.determinant() * rest.matrix3.determinant().signum() < 0.0)
        };
        Self {
            key: key.clone(),
            model: model.clone(),
            style: style.clone(),
            colour: *colour,
            playback: *playback,
            source,
            is_many,
            turns_inside_out: style.pose().map_or_else(|| model.turns_inside_out(), mirrors),
        }
    }

    pub fn is_of(&self, group: &Group) -> bool {
        self.key == group.key
            && self.model.is_unchanged_from(&group.model)
            && (self.source, self.colour, self.playback)
                == (std::mem::discriminant(&group.source), group.colour, group.playback)
            && self.is_many == group.source.is_many()
            && self.style == group.style
    }

    pub fn materials(&self) -> impl Iterator<Item = &Material> {
        materials_of(&self.model, &self.style)
    }

    /// The material whose clearcoat and sheen its impostor has all over: that of its largest part, if that has either.
    pub fn coat(&self) -> Option<&Material> {
        let largest = self.model.parts().iter().max_by_key(|part| part.mesh.triangles())?;
        self.style.material(&self.model, largest.material).filter(|material| is_coated(material))
    }

    /// How much wind moves it.
    pub fn sway(&self, is_windy: bool) -> f32 {
        let is_plant = self.is_many && self.materials().any(|material| material.cutoff.is_some());
        let sway = self.style.sway.unwrap_or(is_plant.into());
        if is_windy && !sway.is_nan() { sway.clamp(-1e6, 1e6) } else { 0.0 }
    }

    /// Whether a picture of it at rest could stand in for it, hooks and poses aside.
    pub fn suits_impostor(&self) -> bool {
        self.style.billboard.is_none()
            && self.style.blend != Blend::Additive
            && self.materials().all(|it| it.lightmap.is_none() && !may_be_seen_through(&self.style, it))
    }
}

/// What the choice of levels depends on, besides each thing and the lens.
#[derive(Clone, Copy, PartialEq)]
pub struct Choosing {
    pub detail: Detail,
    pub forced: Option<usize>,
}

/// What one bucket draws of a thing.
pub struct Share {
    pub bucket: u32,
    /// Where its `Share`s start among the thing's rows.
    pub row: u32,
    /// At each step.
    pub clusters: [u32; MAX_STEPS],
    /// The most clusters and triangles at that step or any after it.
    pub most: [[u32; 2]; MAX_STEPS],
    /// A bit for each step that it has something of.
    pub steps: u32,
    /// The first node that it has something of, if there is one.
    pub first_node: Option<usize>,
}

/// How a thing's hierarchy is cut.
#[derive(Clone, Copy)]
pub struct Cutting {
    /// Its first steps, for which a cut may stand.
    pub steps: usize,
    /// In pixels.
    pub tolerance: f32,
    /// Model units that a hook may move a vertex.
    pub reach: f32,
}

/// What is worked out from a thing whenever it, its impostor or the places of its data change.
pub struct Tabled {
    /// Its switches are over pixels a metre, so that one table serves any lens.
    pub rule: Rule,
    pub cutting: Option<Cutting>,
    /// By `Geometry::part_number`. The impostor has one once it is baked.
    pub parts: Vec<Part>,
    pub buckets: Vec<u32>,
    pub shares: Vec<Share>,
    /// Whether some of its materials may be solid, and whether some are drawn in layers.
    pub has_solids: bool,
    pub has_layers: bool,
    /// `None` if instances are culled on the CPU.
    pub rows: Option<Arc<Block>>,
    /// In model units, no triangle is longer than this.
    pub longest_edge: f32,
    /// The step that is an impostor still to be baked.
    pub unbaked_step: Option<usize>,
    /// Where an impostor that it cannot have would take over.
    pub missed_impostor: Option<f32>,
}

pub struct Thing {
    /// What the identities output calls it. Never 0.
    pub id: u32,
    pub stated: Statement,
    pub look: Look,
    pub copies: Copies,
    /// How much wind moves it; 0 in still air.
    pub sway: f32,
    /// Holds the model as it is posed, turned and deformed.
    pub sphere: Sphere,
    /// How many levels its model has, its impostor included.
    pub levels: usize,
    /// Its first texel in the frame's held poses.
    pub held_pose_at: u32,
    pub grant: Option<Grant>,
    /// `None` unless recent frames have had sky occlusion.
    pub occluder: Option<Arc<Stowed>>,
    /// Whether this frame draws meshes in place of its impostor, which is not yet baked.
    pub is_waiting: bool,
    /// `None` while it is out of date.
    pub tabled: Option<Tabled>,
}

impl Thing {
    pub fn is_on(&self, render_layers: u32) -> bool {
        self.stated.style.render_layers & render_layers != 0
    }

    pub fn is_additive(&self) -> bool {
        self.stated.style.blend == Blend::Additive
    }

    pub fn hides_sky(&self) -> bool {
        self.stated.style.hides_sky && !self.is_additive()
    }

    /// Whether it is near enough to its model at rest for that to say where it shades itself.
    pub fn keeps_its_shape(&self) -> bool {
        let is_still = self.copies.traits.played.is_still() && self.look.held_pose.is_empty();
        self.stated.style.billboard.is_none() && (is_still || self.stated.model.skins().is_empty())
    }

    pub fn moves_vertices(&self) -> bool {
        self.look.hooks().is_some_and(|hooks| hooks.moves_vertices())
    }

    /// Whether vertices stay where the model has them, wind aside.
    pub fn is_rigid(&self) -> bool {
        !self.moves_vertices() && !self.stated.model.is_animated() && self.stated.style.billboard.is_none()
    }

    pub fn reads_parameters(&self) -> bool {
        self.sway != 0.0 || self.look.hooks().is_some() || self.stated.model.is_animated()
    }

    pub fn is_rich(&self) -> bool {
        is_rich(&self.stated.model, self.look.hooks(), &self.copies.traits)
    }

    /// Metres that wind and hooks may move a vertex that has been placed.
    pub fn padding(&self, wind_reach: f32) -> f32 {
        wind_reach * self.sway.abs() + self.stated.style.shader().map_or(0.0, Shader::world_reach)
    }

    fn tolerance(&self, choosing: &Choosing) -> f32 {
        self.stated.style.tolerance.or(choosing.detail.tolerance).unwrap_or(self.stated.model.tolerance())
    }

    /// A hook that makes detail needs edges of a known length, which only whole levels have.
    pub fn cutting(&self, choosing: &Choosing, rule: &Rule) -> Option<Cutting> {
        let (Statement { model, style, .. }, shader) = (&self.stated, self.stated.style.shader());
        let is_forced = choosing.forced.is_some() || style.level.is_some();
        let is_barred = is_forced || style.billboard.is_some() || shader.is_some_and(Shader::makes_detail);
        let top = model.hierarchy().filter(|_| !is_barred)?.top();
        Some(Cutting {
            steps: rule.levels[..rule.steps].iter().take_while(|&&level| usize::from(level) < top).count(),
            tolerance: Some(self.tolerance(choosing))
                .filter(|&pixels| pixels > 1e-9)
                .map_or(1e-9, |pixels| pixels.min(1e9)),
            reach: shader.map_or(0.0, Shader::reach),
        })
    }

    /// The level that its impostor is baked from. That of a huge model is the last whose error is lost in a texel.
    pub fn baked_level(&self) -> usize {
        let model = &self.stated.model;
        let texel = model
            .rest_impostor()
            .map_or(0.0, |it| 2.0 * model.rest_envelope().1.radius / it.view_size as f32);
        let fine = model.levels().iter().take(model.hierarchy().map_or(0, |hierarchy| hierarchy.top()) + 1);
        let is_enough = |level: &&Level| level.error <= texel / 4.0;
        let is_too_much = |level: &&Level| level.triangles() > MOST_BAKED;
        (fine.clone().take_while(is_enough).count() - 1).max(fine.skip(1).take_while(is_too_much).count())
    }

    /// As `Part` has it. A thing whose level is forced keeps its exact poses too.
    pub fn pose_grain(&self, choosing: &Choosing) -> f32 {
        let style = &self.stated.style;
        let shares = self.copies.traits.is_crowd && choosing.forced.is_none() && style.level.is_none();
        let tolerance = self.tolerance(choosing);
        if shares && tolerance > 0.0 { POSE_GRAIN * tolerance.min(1e6) } else { 0.0 }
    }

    pub fn range(&self) -> Option<f32> {
        self.copies.traits.range.or(self.stated.style.range)
    }

    /// What its impostor would need, if one would show it truly but for its hooks and masks. It is a still picture at rest.
    pub fn impostor_need(&self, choosing: &Choosing) -> Option<Need> {
        let Statement { model, style, .. } = &self.stated;
        let is_still =
            !model.is_animated() || (self.copies.traits.played.is_still() && self.look.held_pose.is_empty());
        let impostor = model.rest_impostor().filter(|_| is_still && self.stated.suits_impostor())?;
        let is_forced = choosing
            .forced
            .or(style.level.map(usize::from))
            .is_some_and(|level| level >= model.levels().len());
        Some(Need { impostor, diameter: 2.0 * model.rest_envelope().1.radius, is_forced })
    }

    /// What its hooks do that costs it its impostor.
    pub fn impostor_bar(&self) -> Option<&'static str> {
        self.look.hooks()?.bars_impostor
    }

    pub fn claim(&self, choosing: &Choosing) -> Option<Claim<'_>> {
        let need = self
            .impostor_need(choosing)
            .filter(|_| self.impostor_bar().is_none() && !self.copies.traits.masked)?;
        let (geometry, materials) =
            (self.stated.model.geometry_revision(), self.stated.materials().collect());
        Some(Claim { geometry, materials, need, instances: self.copies.instances })
    }

    /// Its chain in one view, ending in an impostor with this error if one is given.
    pub fn rule(&self, choosing: &Choosing, view: &View, impostor: Option<f32>) -> Rule {
        let mut style = self.stated.style.clone();
        style.range = self.range();
        Rule::new(&self.stated.model, &style, &choosing.detail, view, choosing.forced, impostor)
    }

    /// The error of the impostor that ends its chain in this frame.
    pub fn impostor_error(&self) -> Option<f32> {
        self.grant.filter(|_| !self.is_waiting).map(|grant| grant.error)
    }

    /// Whether a level is switched by distance or by its share of the screen, which do not scale with the lens.
    pub fn depends_on_lens(&self) -> bool {
        self.stated
            .model
            .levels()
            .iter()
            .any(|level| level.distance.is_some() || level.screen_coverage.is_some())
    }
}
