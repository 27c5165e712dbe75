//! The frame-to-frame diff: a scene's entries become groups that share draws.
//!
//! Objects with one model and style are gathered into a batch in the order stated, so from here on
//! there are only batches, scatters and GPU buffers. While the entries keep their keys, models and
//! styles, an object costs one comparison, or none if the scene is kept and not edited. Otherwise the
//! groups are formed again, reusing their batches so that only instances that differ are uploaded.

use glam::DVec3;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use throng_model::{Model, Revision};

use crate::batch::Role;
use crate::chunk::Packing;
use crate::held::Held;
use crate::origin::off_centre;
use crate::{
    Batch, GpuInstances, Instance, Key, NoteKind, Notes, Placed, Placement, Playback, Scatter, Scene, Style,
};

/// Where a group's instances come from.
#[derive(Clone, Debug)]
pub enum Source {
    /// Keyed objects; instance `i` is the group's entry `i`.
    Objects(Batch),
    /// A user's batch.
    Batch(Batch),
    /// A rule, and the model and transform of its ground.
    Scatter(Box<(Scatter, Model, Instance)>),
    /// A user's GPU buffer.
    Gpu(GpuInstances),
    /// A socket, and the group of its holder.
    Socket(Box<Held>, usize),
    /// Nothing that can be drawn; a note says why.
    Nothing,
}

impl Source {
    /// Its instances, if the CPU has them.
    #[inline]
    pub fn batch(&self) -> Option<&Batch> {
        match self {
            Self::Objects(batch) | Self::Batch(batch) => Some(batch),
            Self::Socket(held, _) => held.worked_out(),
            _ => None,
        }
    }

    /// Whether it is anything but single objects, or the parts of one.
    pub fn is_many(&self) -> bool {
        !matches!(self, Self::Objects(_) | Self::Batch(Batch { role: Role::Parts, .. }))
    }
}

/// Instances that share a model and a style.
#[derive(Clone, Debug)]
pub struct Group {
    /// The first entry's key, which notes name.
    pub key: Key,
    /// What is drawn: the entries' model, about its own origin.
    pub model: Model,
    /// How it is drawn.
    pub style: Style,
    /// Multiplies the instances' colours.
    pub colour: [f32; 3],
    /// What instances with no clip play.
    pub playback: Playback,
    /// The instances.
    pub source: Source,
    /// The scene's entries that it stands for.
    pub entries: Vec<u32>,
    /// The entries' model, and its origin.
    stated: (Model, DVec3),
    /// For a batch whose model has an origin: the batch as stated, that origin, and the batch moved there.
    moved: Option<Box<(Batch, DVec3, Batch)>>,
}

impl Group {
    /// Reads again the one entry of a group that is not of objects.
    fn restate(&mut self, scene: &Scene, entries: &[Entry], notes: &mut Notes) {
        let placed = &scene.placed()[self.entries[0] as usize];
        if !self.stated.0.is_unchanged_from(&placed.model) {
            self.model = placed.model.about_own_origin().clone();
            self.stated = (placed.model.clone(), placed.model.origin());
        }
        self.style = placed.style.clone();
        self.colour = placed.colour;
        self.playback = placed.playback;
        self.source = many(placed, scene, entries).unwrap_or_else(|problem| {
            notes.error_of(NoteKind::Placement, &placed.key, problem);
            Source::Nothing
        });
        self.move_batch();
        let doubt = match &self.source {
            Source::Socket(held, _) => {
                self.style.follow(&scene.placed()[held.entry].style);
                None
            }
            Source::Batch(Batch { role: Role::Copies, .. }) | Source::Scatter(_) | Source::Gpu(_) => {
                off_centre(&placed.model)
            }
            _ => None,
        };
        doubt.into_iter().for_each(|doubt| notes.warn_of(NoteKind::Placement, &placed.key, doubt));
    }

    fn move_batch(&mut self) {
        let (Source::Batch(batch), origin) = (&mut self.source, self.stated.1) else { return };
        let known = self.moved.take().filter(|known| known.1 == origin && known.0 == *batch);
        if origin != DVec3::ZERO {
            let moved = known.unwrap_or_else(|| Box::new((batch.clone(), origin, batch.moved_to(origin))));
            *batch = self.moved.insert(moved).2.clone();
        }
    }
}

struct Entry {
    key: Key,
    group: u32,
    member: u32,
    /// An object's, as it was last put in its batch. Comparing with the batch itself would jump about in memory.
    instance: Instance,
}

/// The group of an entry whose key was already taken.
const DUPLICATE: u32 = u32::MAX;

/// The groups of the last scene given.
#[derive(Default)]
pub struct Groups {
    /// In order of their first entries.
    pub groups: Vec<Group>,
    /// How often they have been formed. In between, each object keeps its group and its place in it.
    pub formations: u64,
    /// If it is the same after two updates, so are the groups.
    pub version: Option<Revision>,
    /// The groups that every update reads again, even from a scene that has not been edited; and the notes on the rest.
    restated: Vec<usize>,
    steady_notes: Notes,
    entries: Vec<Entry>,
    /// The entries before the groups were last formed. Its memory is used again.
    earlier: Vec<Entry>,
    duplicates: Notes,
    revision: Option<Revision>,
    has_held_objects: bool,
}

impl Groups {
    /// Brings the groups up to date, and adds notes on what the scene gets wrong.
    pub fn update(&mut self, scene: &Scene, notes: &mut Notes) {
        let is_unchanged = self.revision.replace(scene.revision()) == Some(scene.revision());
        if !is_unchanged && !self.has_held_objects {
            self.follow(scene);
        }
        let is_socket = |group: &Group| {
            matches!(scene.placed()[group.entries[0] as usize].placement, Placement::Socket(_))
        };
        // What an object holds moves with the scene's time, even if nothing is edited.
        if self.has_held_objects || (!is_unchanged && self.groups.iter().any(is_socket)) {
            let resolved = scene.with_held_objects();
            if std::mem::replace(&mut self.has_held_objects, resolved.is_some()) || resolved.is_some() {
                self.follow(resolved.as_ref().unwrap_or(scene));
            }
        }
        notes.merge(&self.duplicates);
        if !is_unchanged || self.has_held_objects {
            self.steady_notes = Notes::default();
            self.restated.clear();
            self.version = Some(Revision::fresh());
            for (index, group) in self.groups.iter_mut().enumerate() {
                match &scene.placed()[group.entries[0] as usize].placement {
                    _ if matches!(group.source, Source::Objects(_)) => {}
                    Placement::Batch(batch) if !batch.is_dynamic() => {
                        group.restate(scene, &self.entries, &mut self.steady_notes)
                    }
                    _ => self.restated.push(index),
                }
            }
        }
        notes.merge(&self.steady_notes);
        for &index in &self.restated {
            self.groups[index].restate(scene, &self.entries, notes);
            self.version = None;
        }
    }

    /// Lets go of the user's dynamic batches, so that editing them before the next frame copies nothing. A static batch's
    /// contents are held by its cells anyway.
    pub fn release(&mut self) {
        self.restated.iter().for_each(|&index| self.groups[index].source = Source::Nothing);
    }

    fn follow(&mut self, scene: &Scene) {
        if !self.update_objects(scene) {
            self.regroup(scene);
        }
    }

    /// Moves objects in place. Returns false if the scene's structure has changed.
    fn update_objects(&mut self, scene: &Scene) -> bool {
        self.entries.len() == scene.placed().len()
            && self.entries.iter_mut().zip(scene.placed()).all(|(entry, placed)| {
                if entry.key != placed.key {
                    return false;
                }
                let Some(group) = self.groups.get_mut(entry.group as usize) else { return true };
                match (&mut group.source, &placed.placement) {
                    (Source::Objects(batch), Placement::One(instance)) => {
                        let same =
                            group.stated.0.is_unchanged_from(&placed.model) && group.style == placed.style;
                        if same && !is_drawn_as(placed, instance, group.stated.1, &entry.instance) {
                            entry.instance = set(batch, entry.member as usize, placed, instance);
                        }
                        same
                    }
                    (Source::Objects(_), _) | (_, Placement::One(_)) => false,
                    _ => true,
                }
            })
    }

    fn regroup(&mut self, scene: &Scene) {
        self.formations += 1;
        let mut spare: FxHashMap<_, Vec<(Batch, Vec<u32>)>> = FxHashMap::default();
        for group in self.groups.drain(..).rev() {
            if let Source::Objects(batch) = group.source {
                spare.entry(group.stated.0.geometry_revision()).or_default().push((batch, group.entries));
            }
        }
        std::mem::swap(&mut self.entries, &mut self.earlier);
        self.entries.clear();
        self.duplicates = Notes::default();
        let mut keys = FxHashSet::with_capacity_and_hasher(scene.placed().len(), FxBuildHasher);
        let mut alike: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        // A reused group's `entries` are the earlier ones until they are written over, up to this count.
        let mut members: Vec<usize> = Vec::new();
        for (index, placed) in scene.placed().iter().enumerate() {
            let key = placed.key.clone();
            if !keys.insert(&placed.key) {
                self.duplicates.warn_of(
                    NoteKind::DuplicateKey,
                    &key,
                    "this key is placed more than once; only its first entry is drawn",
                );
                self.entries.push(Entry { key, group: DUPLICATE, member: 0, instance: Instance::default() });
                continue;
            }
            let group = match placed.placement {
                Placement::One(_) => {
                    let candidates = alike.entry(likeness(placed)).or_default();
                    candidates.iter().copied().find(|&g| self.groups[g].style == placed.style).unwrap_or_else(
                        || {
                            let reused = spare.get_mut(&placed.model.geometry_revision()).and_then(Vec::pop);
                            let (mut batch, entries) = reused.unwrap_or_default();
                            batch.packing = Packing::Ordered;
                            *candidates.push_mut(self.add(placed, Source::Objects(batch), entries))
                        },
                    )
                }
                _ => self.add(placed, Source::Nothing, Vec::new()),
            };
            members.resize(self.groups.len(), 0);
            let (Group { entries, source, stated, .. }, member) = (&mut self.groups[group], members[group]);
            let known = entries.get(member).map(|&earlier| &self.earlier[earlier as usize].instance);
            let instance = match (source, &placed.placement, known) {
                (_, Placement::One(instance), Some(known))
                    if is_drawn_as(placed, instance, stated.1, known) =>
                {
                    *known
                }
                (Source::Objects(batch), Placement::One(instance), _) => set(batch, member, placed, instance),
                _ => Instance::default(),
            };
            self.entries.push(Entry { key, group: group as u32, member: member as u32, instance });
            match entries.get_mut(member) {
                Some(earlier) => *earlier = index as u32,
                None => entries.push(index as u32),
            }
            members[group] += 1;
        }
        for (group, count) in
            self.groups.iter_mut().zip(members).filter(|(group, count)| group.entries.len() > *count)
        {
            group.entries.truncate(count);
            if let Source::Objects(batch) = &mut group.source {
                let kept: Vec<_> = batch.iter().take(count).map(|(_, i)| *i).collect();
                batch.clear();
                batch.extend(kept);
            }
        }
    }

    fn add(&mut self, placed: &Placed, source: Source, entries: Vec<u32>) -> usize {
        self.groups.push(Group {
            key: placed.key.clone(),
            model: placed.model.about_own_origin().clone(),
            stated: (placed.model.clone(), placed.model.origin()),
            moved: None,
            style: placed.style.clone(),
            colour: [1.0; 3],
            playback: Playback::NONE,
            source,
            entries,
        });
        self.groups.len() - 1
    }
}

/// Equal for objects that may share a group; keeps the search short when many styles differ.
fn likeness(placed: &Placed) -> (Revision, [Option<u32>; 5]) {
    let style = &placed.style;
    let material = style.materials().first().map(|(_, material)| material.colour.iter().sum());
    let numbers = [style.range, style.tolerance, style.fade, style.sway, material];
    (placed.model.revision(), numbers.map(|number| number.map(f32::to_bits)))
}

/// An object's colour and clip go into its instance, so that they do not split its group.
fn drawn(placed: &Placed, instance: &Instance, origin: DVec3) -> Instance {
    instance.inside(placed.colour, placed.playback).moved_to(origin)
}

#[inline(always)]
fn is_drawn_as(placed: &Placed, instance: &Instance, origin: DVec3, known: &Instance) -> bool {
    // Comparing in place is faster than comparing a copy that has only just been written.
    let is_plain = placed.colour == [1.0; 3] && placed.playback == Playback::NONE && origin == DVec3::ZERO;
    (is_plain && Instance::same(Some(known), Some(instance)))
        || Instance::same(Some(known), Some(&drawn(placed, instance, origin)))
}

/// Makes `id` the instance for an object, and returns it.
#[cold]
fn set(batch: &mut Batch, id: usize, placed: &Placed, instance: &Instance) -> Instance {
    let instance = drawn(placed, instance, placed.model.origin());
    if !Instance::same(batch.contents.get(id), Some(&instance)) {
        match batch.get_mut(id) {
            Some(slot) => *slot = instance,
            None => _ = batch.push(instance),
        }
    }
    instance
}

fn many(placed: &Placed, scene: &Scene, entries: &[Entry]) -> Result<Source, String> {
    match &placed.placement {
        Placement::Batch(Batch { problem: Some(problem), .. }) => Err(problem.to_string()),
        Placement::Batch(batch) => Ok(Source::Batch(batch.clone())),
        Placement::Gpu(instances) => Ok(Source::Gpu(instances.clone())),
        Placement::Scatter(scatter) => scatter
            .ground_in(scene)
            .map(|(model, instance)| Source::Scatter(Box::new(((**scatter).clone(), model, instance)))),
        Placement::Socket(socket) => Held::new(socket, scene).map(|held| {
            let holder = entries[held.entry].group as usize;
            Source::Socket(Box::new(held), holder)
        }),
        Placement::One(_) => Ok(Source::Nothing),
    }
}
