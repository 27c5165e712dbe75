//! A model's finest levels, cut up so that each place can take its own.
//!
//! Each of these levels is divided into groups. A group is simplified with its border locked, and what is left of it
//! is divided among the groups of the next level, whose borders run elsewhere. A patch is what one group left to one
//! other. Where a group's error could be seen it is *open*, and a patch is drawn if its own group is open and the one
//! that left it is not. Every group that a patch of an open group went to is open too, so the patches drawn make one
//! whole surface.

use std::ops::Range;

use glam::{Affine3A, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Bounds, Level, ModelError, Part};

/// The source of the full model's patches.
pub const NO_GROUP: u32 = u32::MAX;
/// The most triangles in a cluster.
const CLUSTER_TRIANGLES: usize = 128;

/// Neighbouring triangles of one level.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// Its level.
    pub level: u32,
    /// That of its simpler version, in model units. It is [`Self::ALWAYS`] at the last level.
    pub error: f32,
    /// The middle of its box.
    pub centre: Vec3,
    /// Its triangles are within this many model units of the centre.
    pub radius: f32,
    /// How much nearer than its centre it counts as being: at a sharpness of 0, and from [`Self::SHARP`] on.
    pub slack: [f32; 2],
}

impl Group {
    /// The error of a group that is open at any distance.
    pub const ALWAYS: f32 = 1e30;
    /// Sharpness is pixels a metre at 1 m, over the tolerance. This is about half that of a usual view.
    pub const SHARP: f32 = 512.0;

    /// In model units. `culling/judge.wgsl` has the same arithmetic.
    pub fn slack_at(&self, sharpness: f32) -> f32 {
        let share = (sharpness / Self::SHARP).min(1.0);
        self.slack[0] * (1.0 - share) + self.slack[1] * share
    }

    /// Makes it open wherever `source` is, with a `margin` for rounding.
    ///
    /// A group is open within `slack + error × sharpness` of its centre. Spheres that simply held their sources would
    /// be six times as wide as their triangles, where the greater error already holds them in any usual view.
    fn cover(&mut self, source: &Self, margin: f32) {
        let gap = self.centre.distance(source.centre) * 1.001 + margin;
        let gained = (self.error - source.error * 1.001) * Self::SHARP;
        self.slack[0] = self.slack[0].max(gap + source.slack[0] * 1.001);
        self.slack[1] = self.slack[1].max(gap + source.slack[1] * 1.001 - gained);
    }
}

/// Consecutive triangles of one part, which came from one group and are in one group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    /// The group that it is in.
    pub group: u32,
    /// The group that it is a simpler version of, or [`NO_GROUP`].
    pub source: u32,
    /// The index of its part.
    pub part: u32,
    /// Among those of its part at its level.
    pub triangles: Range<u32>,
}

/// Where the `number`th cluster of a patch starts. The triangles are in an order that makes each compact.
pub(crate) fn cluster_start(triangles: usize, number: usize) -> usize {
    triangles * number / cluster_count(triangles)
}

/// The clusters in a patch.
pub(crate) fn cluster_count(triangles: usize) -> usize {
    triangles.div_ceil(CLUSTER_TRIANGLES).max(1)
}

/// The triangles of each cluster of a patch.
pub fn cluster_ranges(triangles: usize) -> impl Iterator<Item = Range<usize>> {
    let start = move |number| cluster_start(triangles, number);
    (0..cluster_count(triangles)).map(move |number| start(number)..start(number + 1))
}

/// What a hierarchy is made from, and all that a file keeps of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Outline {
    /// Each group's level and error, in order of level.
    pub groups: Vec<(u32, f32)>,
    /// Each patch's group, source, part and number of triangles, in order of group.
    pub patches: Vec<[u32; 4]>,
    /// For each part, its full mesh's triangles in the order of its patches. Empty if that is their own.
    pub orders: Vec<Vec<u32>>,
}

/// The groups and patches of a model's first few levels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hierarchy {
    /// In order of level.
    pub groups: Vec<Group>,
    /// In order of group.
    pub patches: Vec<Patch>,
    pub(crate) orders: Vec<Vec<u32>>,
}

pub(crate) fn require(condition: bool, fault: &str) -> Result<(), ModelError> {
    if condition { Ok(()) } else { Err(ModelError::Invalid(fault.into())) }
}

impl Outline {
    /// Whatever passes can be drawn, since every index is in range and every source is a level below.
    fn patches(&self, levels: &[Level]) -> Result<Vec<Patch>, ModelError> {
        let (full, count) = (&levels[0].parts, self.groups.last().map_or(0, |last| last.0 as usize + 1));
        let like_full = |level: &Level| {
            let same = |(a, b): (&Part, &Part)| (a.node, a.material) == (b.node, b.material);
            level.parts.len() == full.len() && level.parts.iter().zip(full).all(same)
        };
        let fits = count > 1 && levels.get(..count).is_some_and(|own| own.iter().all(like_full));
        require(fits && self.groups.is_sorted_by_key(|group| group.0), "its levels are not the model's")?;
        require(self.groups.iter().all(|group| group.1 >= 0.0), "an error is negative or not a number")?;
        let is_order = |(order, part): (&Vec<u32>, &Part)| {
            let count = part.mesh.triangles();
            order.is_empty() || (order.len() == count && order.par_iter().all(|&at| (at as usize) < count))
        };
        let is_ordered = self.orders.len() == full.len() && self.orders.iter().zip(full).all(is_order);
        require(is_ordered, "its order of triangles does not fit the model")?;

        let level_of = |group: u32| self.groups.get(group as usize).map(|group| group.0);
        let (mut ends, mut patches) = (vec![0_u32; count * full.len()], Vec::new());
        for &[group, source, part, triangles] in &self.patches {
            let follows = |&level: &u32| level.checked_sub(1) == level_of(source);
            let level = level_of(group).filter(follows).filter(|_| (part as usize) < full.len());
            let level = level.ok_or_else(|| ModelError::Invalid("a patch is out of place".into()))?;
            let end = &mut ends[level as usize * full.len() + part as usize];
            let start = std::mem::replace(end, end.saturating_add(triangles));
            let source = if level == 0 { NO_GROUP } else { source };
            patches.extend((triangles > 0).then_some(Patch { group, source, part, triangles: start..*end }));
        }
        let parts = levels.iter().flat_map(|level| &level.parts);
        let is_whole = parts.zip(ends).all(|(part, end)| part.mesh.triangles() == end as usize);
        require(
            is_whole && patches.is_sorted_by_key(|it| it.group),
            "its patches do not add up to the model",
        )?;
        Ok(patches)
    }
}

impl Hierarchy {
    /// Spheres are always worked out here, and errors made to grow, so no outline can open a group without its heirs.
    pub(crate) fn new(
        levels: &[Level],
        placements: &[Affine3A],
        outline: Outline,
    ) -> Result<Self, ModelError> {
        let (patches, Outline { groups, orders, .. }) = (outline.patches(levels)?, outline);
        let top = groups[groups.len() - 1].0;
        let unplaced = |(level, error): (u32, f32)| {
            let error = if level == top { Group::ALWAYS } else { error.min(Group::ALWAYS / 16.0) };
            Group { level, error, centre: Vec3::ZERO, radius: 0.0, slack: [0.0; 2] }
        };
        let mut hierarchy = Self { groups: groups.into_iter().map(unplaced).collect(), patches, orders };
        let together = |a: &Patch, b: &Patch| a.group == b.group;
        let boxes: Vec<Bounds> = hierarchy
            .patches
            .par_chunk_by(together)
            .map(|own| hierarchy.bounds_of(levels, placements, own))
            .collect();
        let all = boxes.iter().copied().fold(Bounds::EMPTY, Bounds::union);
        let margin = 1e-5 * all.min.abs().max(all.max.abs()).max_element();
        for (own, bounds) in hierarchy.patches.chunk_by(together).zip(boxes) {
            let (mut group, radius) = (hierarchy.groups[own[0].group as usize], bounds.size().length() / 2.0);
            (group.centre, group.radius, group.slack) = (bounds.centre(), radius + margin, [radius; 2]);
            let sources = own.iter().filter_map(|patch| hierarchy.groups.get(patch.source as usize));
            group.error = sources.clone().fold(group.error, |error, source| error.max(source.error * 1.002));
            sources.for_each(|source| group.cover(source, margin));
            hierarchy.groups[own[0].group as usize] = group;
        }
        Ok(hierarchy)
    }

    fn bounds_of(&self, levels: &[Level], placements: &[Affine3A], patches: &[Patch]) -> Bounds {
        let of_patch = |patch: &Patch| {
            let part = self.part_of(levels, patch);
            let corners =
                self.faces(levels, patch).flatten().map(|index| part.mesh.vertices().position(index));
            Bounds::of(corners).transformed(&placements[patch.part as usize])
        };
        patches.iter().map(of_patch).fold(Bounds::EMPTY, Bounds::union)
    }

    /// The last of its levels, which has the same triangles at any distance.
    pub fn top(&self) -> usize {
        self.groups[self.groups.len() - 1].level as usize
    }

    /// The greatest error of any group that was simplified to make this level.
    pub(crate) fn error_of(&self, level: usize) -> f32 {
        let before = self.groups.iter().filter(|group| (group.level as usize) < level);
        before.map(|group| group.error).fold(0.0, f32::max)
    }

    /// A patch's part, at its level.
    fn part_of<'a>(&self, levels: &'a [Level], patch: &Patch) -> &'a Part {
        &levels[self.groups[patch.group as usize].level as usize].parts[patch.part as usize]
    }

    /// A patch's triangles, as its part's mesh has them.
    pub fn faces<'a>(
        &'a self,
        levels: &'a [Level],
        patch: &Patch,
    ) -> impl Iterator<Item = [u32; 3]> + use<'a> {
        let faces = self.part_of(levels, patch).mesh.faces();
        let order = if patch.source == NO_GROUP { &self.orders[patch.part as usize][..] } else { &[] };
        patch.triangles.clone().map(move |at| faces[*order.get(at as usize).unwrap_or(&at) as usize])
    }

    /// For the model that is left when these parts lose their triangles.
    pub(crate) fn without(&self, hidden: &[bool]) -> Self {
        let shown = self.patches.iter().filter(|patch| !hidden[patch.part as usize]);
        let order = |(order, &hidden): (&Vec<u32>, &bool)| if hidden { Vec::new() } else { order.clone() };
        let orders = self.orders.iter().zip(hidden).map(order).collect();
        Self { groups: self.groups.clone(), patches: shown.cloned().collect(), orders }
    }
}
