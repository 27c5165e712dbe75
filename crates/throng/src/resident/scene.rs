//! Keeps the GPU's copy of a scene in step with what is stated each frame.

use glam::Vec4;
use rustc_hash::FxHashMap;
use throng_model::Revision;
use throng_scene::cull::View;
use throng_scene::internal::{Group, Groups, Source};
use throng_scene::{Key, NoteKind, Notes, Scene};

use super::buckets::Buckets;
use super::copies::{Copies, Storer};
use super::instances::Stored;
use super::look::{self, Look};
use super::occluders::Wish;
use super::rows::Tabler;
use super::stores::{Ahead, Stores};
use super::thing::{Choosing, Statement, Thing};
use super::upload::Upload;
use crate::gpu::memory::Refusal;
use crate::gpu::{Context, KEEP_FRAMES};

/// What every thing's place on the GPU depends on.
#[derive(Clone, Copy)]
pub struct Conditions {
    pub on_gpu: bool,
    pub windy: bool,
    pub compresses_textures: bool,
    /// Whether things hide the sky.
    pub is_occluded: bool,
    pub choosing: Choosing,
    pub impostor_budget: u64,
    /// The view that the camera culls by.
    pub view: View,
}

pub struct Resident {
    pub stores: Stores,
    pub buckets: Buckets,
    /// For each group. One that is refused, or has nothing to draw, has none.
    pub things: Vec<Option<Thing>>,
    pub held_poses: Vec<Vec4>,
    /// What each group's statement calls for.
    notes: Vec<Notes>,
    conditions: Option<Conditions>,
    /// The version of the groups that the things were last found to be of.
    current_with: Option<Revision>,
    groups_by_id: FxHashMap<u32, usize>,
    last_id: u32,
    /// Until `KEEP_FRAMES` after this call, there may be something to let go of.
    changed_in: u64,
    /// The last call that needed occluders, while things have any.
    occluded_in: Option<u64>,
}

fn note_refusal(key: &Key, refusal: &Refusal, notes: &mut Notes) {
    let kind = if refusal.is_for_room { NoteKind::Memory } else { NoteKind::Placement };
    notes.error_of(kind, key, format!("it is not drawn: {}", refusal.cause));
}

/// The group whose instances a socket reads on the GPU.
fn holder_of(group: &Group, conditions: &Conditions) -> Option<usize> {
    match &group.source {
        Source::Socket(_, holder) if conditions.on_gpu => Some(*holder),
        _ => None,
    }
}

impl Resident {
    pub fn new(context: &Context, ahead: &Ahead, has_storage: bool) -> Self {
        Self {
            stores: Stores::new(context, ahead, has_storage),
            buckets: Buckets::default(),
            things: Vec::new(),
            held_poses: Vec::new(),
            notes: Vec::new(),
            conditions: None,
            current_with: None,
            groups_by_id: FxHashMap::default(),
            last_id: 0,
            changed_in: 0,
            occluded_in: None,
        }
    }

    pub fn group_of(&self, id: u32) -> Option<usize> {
        self.groups_by_id.get(&id).copied()
    }

    /// Each thing's number in the identities, and its group.
    pub fn groups_by_id(&self) -> impl Iterator<Item = (u32, usize)> {
        self.groups_by_id.iter().map(|(&id, &group)| (id, group))
    }

    pub fn update(
        &mut self,
        upload: &mut Upload<'_>,
        scene: &Scene,
        Groups { groups, version, .. }: &Groups,
        conditions: Conditions,
        notes: &mut Notes,
    ) {
        let (call, before) = (upload.context.clock.call, self.conditions.replace(conditions));
        let storage = |it: Conditions| (it.on_gpu, it.windy, it.compresses_textures);
        let keeps_things = before.map(storage) == Some(storage(conditions));
        self.stores.images.fitting.compresses_all = conditions.compresses_textures;
        if conditions.compresses_textures && self.stores.images.fitting.blocks.is_none() {
            let message = "they are not compressed: the device was opened with none of BC, ASTC and ETC2";
            notes.warn_of(NoteKind::Memory, "textures", message);
        }
        let is_current = |(thing, group): (&Option<Thing>, &Group)| match thing {
            Some(thing) => thing.stated.is_of(group) && thing.copies.are_of(&group.source),
            None => false,
        };
        let is_known = version.is_some() && self.current_with == *version;
        let changed = !keeps_things
            || !(is_known
                || (self.things.len() == groups.len() && self.things.iter().zip(groups).all(is_current)));
        self.current_with = version.filter(|_| !changed);
        let mut regrant = before.is_none_or(|before| {
            (before.choosing.forced, before.impostor_budget)
                != (conditions.choosing.forced, conditions.impostor_budget)
        });
        let clock = &upload.context.clock;
        if changed || (call == clock.ago(0) && self.changed_in >= clock.ago(KEEP_FRAMES + 1)) {
            self.stores.mark_held(call);
            if changed {
                self.changed_in = call;
                regrant |= self.follow(groups, keeps_things);
            }
            self.stores.sweep(upload, upload.context.clock.oldest_kept());
            self.buckets.keep(
                self.things
                    .iter()
                    .flatten()
                    .flat_map(|thing| &thing.tabled)
                    .flat_map(|it| it.buckets.iter().copied()),
            );
        }
        self.stores.tidy(upload, false);
        if changed {
            regrant |= self.store_all(upload, scene, groups, &conditions, notes);
        }
        if regrant {
            self.arrange(call, &conditions);
        }
        self.keep_occluders(upload, conditions.is_occluded, notes);
        let lens = |it: &Conditions| (it.view.pixels_per_metre, it.view.size, it.view.orthographic);
        let (rechosen, refocused) = before.map_or((true, true), |before| {
            (before.choosing != conditions.choosing, lens(&before) != lens(&conditions))
        });
        for (thing, stated) in self.things.iter_mut().zip(&self.notes) {
            notes.merge(stated);
            let Some(thing) = thing else { continue };
            notes.merge(&thing.copies.notes);
            if std::mem::take(&mut thing.is_waiting) || rechosen || (refocused && thing.depends_on_lens()) {
                thing.tabled = None;
            }
        }
        self.write_tables(upload, notes);
    }

    /// Gives every thing its occluder if they are wanted, and takes them back when they have not been for a while.
    fn keep_occluders(&mut self, upload: &mut Upload<'_>, are_wanted: bool, notes: &mut Notes) {
        let (call, oldest) = (upload.context.clock.call, upload.context.clock.oldest_kept());
        if !are_wanted {
            if self.occluded_in.take_if(|call| *call < oldest).is_some() {
                self.things
                    .iter_mut()
                    .flatten()
                    .for_each(|thing| (thing.occluder, thing.tabled) = (None, None));
            }
            return;
        }
        self.occluded_in = Some(call);
        let lacks = |thing: &Thing| thing.occluder.is_none() && thing.hides_sky();
        let wishes: Vec<_> = self
            .things
            .iter()
            .flatten()
            .filter(|thing| lacks(thing))
            .map(|thing| Wish::new(&thing.stated.model, &thing.stated.style, thing.stated.is_many))
            .collect();
        let mut granted = self.stores.occluders.get(upload, &wishes).into_iter();
        for thing in self.things.iter_mut().flatten() {
            if lacks(thing) {
                (thing.occluder, thing.tabled) = (granted.next(), None);
            }
            thing.occluder.iter().for_each(|it| it.note_loss(&thing.stated.key, notes));
        }
    }

    /// Lines the things up with the groups, drops those that are stated differently, and has the rest let go of copies
    /// that have changed. Returns whether any thing was dropped or moved.
    fn follow(&mut self, groups: &[Group], keeps_things: bool) -> bool {
        let is_kept = |thing: &Option<Thing>, group: &Group| {
            keeps_things && thing.as_ref().is_none_or(|thing| thing.stated.is_of(group))
        };
        // Only what lies between the first difference and the last is looked up.
        let is_same = |(thing, group): &(&Option<Thing>, &Group)| is_kept(thing, group);
        let head = self.things.iter().zip(groups).take_while(is_same).count();
        let tail =
            self.things[head..].iter().rev().zip(groups[head..].iter().rev()).take_while(is_same).count();
        let (old, new) = (head..self.things.len() - tail, &groups[head..groups.len() - tail]);
        let in_place = old.is_empty() && new.is_empty();
        if !in_place {
            let known = self.things[old.clone()].iter_mut().zip(&mut self.notes[old.clone()]);
            let mut by_key: FxHashMap<_, _> = known
                .filter_map(|(thing, notes)| {
                    Some((thing.as_ref()?.stated.key.clone(), (thing.take(), std::mem::take(notes))))
                })
                .collect();
            let find = |group: &Group| {
                by_key.remove(&group.key).filter(|known| is_kept(&known.0, group)).unwrap_or_default()
            };
            let (things, notes): (Vec<_>, Vec<_>) = new.iter().map(find).unzip();
            self.things.splice(old.clone(), things);
            self.notes.splice(old, notes);
        }
        for (thing, group) in self.things.iter_mut().zip(groups) {
            if let Some(thing) = thing.as_mut().filter(|thing| !thing.copies.are_of(&group.source)) {
                thing.copies.release();
            }
        }
        !in_place
    }

    /// Returns whether any thing is new, or may want its impostor differently.
    fn store_all(
        &mut self,
        upload: &mut Upload<'_>,
        scene: &Scene,
        groups: &[Group],
        conditions: &Conditions,
        notes: &mut Notes,
    ) -> bool {
        let new: Vec<_> =
            groups.iter().zip(&self.things).filter(|pair| pair.1.is_none()).map(|pair| pair.0).collect();
        if new.len() > 1 {
            look::prefetch(&mut self.stores, upload, &new);
        }
        let (mut changed, mut has_made_room) = (false, false);
        let mut is_holder = vec![false; groups.len()];
        for holder in groups.iter().filter_map(|group| holder_of(group, conditions)) {
            is_holder[holder] = true;
            let is_poor =
                |thing: &&mut Thing| matches!(&thing.copies.stored, Stored::Gpu(it) if !it.is_rich());
            self.things[holder].iter_mut().filter(is_poor).for_each(|thing| thing.copies.release());
        }
        // Sockets come after their holders.
        let (held, rest): (Vec<_>, Vec<_>) =
            groups.iter().enumerate().partition(|(_, group)| holder_of(group, conditions).is_some());
        for (index, group) in rest.into_iter().chain(held) {
            let index = (index, is_holder[index]);
            let mut outcome = self.store(upload, scene, index, group, conditions);
            if outcome.as_ref().is_err_and(|refusal| refusal.is_for_room)
                && !std::mem::replace(&mut has_made_room, true)
            {
                // What earlier scenes left behind gives way to this one.
                self.arrange(upload.context.clock.call, conditions);
                self.stores.sweep(upload, upload.context.clock.call);
                self.stores.tidy(upload, true);
                outcome = self.store(upload, scene, index, group, conditions);
            }
            changed |= outcome.unwrap_or_else(|refusal| {
                note_refusal(&group.key, &refusal, notes);
                self.things[index.0].take().is_some()
            });
        }
        changed
    }

    fn store(
        &mut self,
        upload: &mut Upload<'_>,
        scene: &Scene,
        (index, is_holder): (usize, bool),
        group: &Group,
        conditions: &Conditions,
    ) -> Result<bool, Refusal> {
        let is_new = self.things[index].is_none();
        if is_new {
            self.things[index] = self.make(upload, index, group, conditions)?;
        }
        let Some(thing) = self.things[index].as_ref().filter(|thing| !thing.copies.are_of(&group.source))
        else {
            return Ok(false);
        };
        let holder = holder_of(group, conditions).and_then(|holder| self.things[holder].as_ref());
        let mut storer = Storer {
            upload,
            instances: &mut self.stores.instances,
            scene,
            eye: conditions.view.position,
            on_gpu: conditions.on_gpu,
            sphere: thing.sphere,
            reads_parameters: thing.reads_parameters(),
            hooks: thing.look.hooks(),
            is_holder,
            holder: holder.map(|holder| (&holder.copies, &*holder.look.geometry, holder.sphere)),
        };
        let (copies, Some(thing)) = (storer.store(group)?, &mut self.things[index]) else { return Ok(false) };
        let before = std::mem::replace(&mut thing.copies, copies);
        let Copies { traits, instances, .. } = thing.copies;
        thing.tabled.take_if(|_| traits != before.traits);
        let is_reranked = thing.stated.is_many
            && thing.copies.is_batch()
            && instances.checked_ilog2() != before.instances.checked_ilog2();
        Ok(is_new || traits != before.traits || is_reranked)
    }

    fn make(
        &mut self,
        upload: &mut Upload<'_>,
        index: usize,
        group: &Group,
        conditions: &Conditions,
    ) -> Result<Option<Thing>, Refusal> {
        let notes = &mut self.notes[index];
        *notes = Notes::default();
        look::note_model(group, notes);
        if group.model.triangles() == 0 || matches!(group.source, Source::Nothing) {
            return Ok(None);
        }
        let (look, stated) = (Look::new(&mut self.stores, upload, group, notes)?, Statement::of(group));
        let sway = stated.sway(conditions.windy);
        self.last_id = self.last_id.checked_add(1).unwrap_or(1);
        Ok(Some(Thing {
            id: self.last_id,
            stated,
            look,
            copies: Copies::default(),
            sway,
            sphere: group.style.sphere(&group.model),
            levels: 0,
            held_pose_at: 0,
            grant: None,
            occluder: None,
            is_waiting: false,
            tabled: None,
        }))
    }

    /// Shares out what depends on all the things together: impostors, and places for held poses.
    fn arrange(&mut self, call: u64, conditions: &Conditions) {
        self.changed_in = call;
        let claims = self.things.iter().map(|thing| thing.as_ref()?.claim(&conditions.choosing));
        let (claimants, claims): (Vec<_>, Vec<_>) =
            claims.enumerate().filter_map(|(index, claim)| Some((index, claim?))).unzip();
        let mut grants = vec![None; self.things.len()];
        for (index, grant) in
            claimants.into_iter().zip(self.stores.impostors.grant(call, &claims, conditions.impostor_budget))
        {
            grants[index] = grant;
        }
        self.held_poses.clear();
        self.groups_by_id.clear();
        for (index, (thing, grant)) in self.things.iter_mut().zip(grants).enumerate() {
            let Some(thing) = thing else { continue };
            let held_pose_at = if thing.look.held_pose.is_empty() { 0 } else { self.held_poses.len() as u32 };
            thing.tabled.take_if(|_| (thing.grant, thing.held_pose_at) != (grant, held_pose_at));
            (thing.grant, thing.held_pose_at) = (grant, held_pose_at);
            thing.levels = thing.stated.model.levels().len()
                + usize::from(grant.is_some() || thing.stated.model.impostor().is_some());
            self.held_poses.extend(&thing.look.held_pose);
            self.groups_by_id.insert(thing.id, index);
        }
    }

    pub(super) fn write_tables(&mut self, upload: &mut Upload<'_>, notes: &mut Notes) {
        let (Some(Conditions { choosing, view, on_gpu, .. }), moved) =
            (self.conditions, self.stores.take_moved())
        else {
            return;
        };
        let call = upload.context.clock.call;
        let mut tabler = Tabler {
            upload,
            stores: &mut self.stores,
            buckets: &mut self.buckets,
            choosing: &choosing,
            view: &view,
            on_gpu,
        };
        for thing in self.things.iter_mut().flatten().filter(|thing| moved || thing.tabled.is_none()) {
            self.changed_in = call;
            thing.tabled =
                tabler.table(thing).map_err(|refusal| note_refusal(&thing.stated.key, &refusal, notes)).ok();
        }
    }
}
