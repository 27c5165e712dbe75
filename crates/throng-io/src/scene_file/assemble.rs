//! Putting what was loaded where the plan says.

use std::collections::{HashMap, HashSet};
use std::f32::consts::TAU;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::Vec3;
use throng_model::Model;
use throng_scene::{Batch, Ground, Instance, Key, NoteKind, Notes, Placement, Scatter, Scene};

use super::assets::{Assets, LoadedModel};
use super::plan::Plan;
use super::spin::Spin;
use super::table::Value;
use super::thing::{BatchPlan, Kind, Thing};
use crate::Placements;
use crate::placements::RowNumbers;

pub(super) struct Assembly<'p> {
    pub scene: Scene,
    pub spins: Vec<Spin>,
    pub notes: Notes,
    pub rows: HashMap<Key, RowNumbers>,
    /// For the things that say.
    pub lock_borders: HashMap<Key, bool>,
    assets: &'p Assets,
    keys: HashSet<String>,
    grounds: HashMap<String, Option<Arc<Ground>>>,
}

impl<'p> Assembly<'p> {
    pub fn new(plan: &Plan, assets: &'p Assets, tables: Vec<Option<Placements>>, notes: Notes) -> Self {
        let (rows, lock_borders, keys, grounds) = Default::default();
        let mut assembly = Self {
            scene: plan.scene.clone(),
            spins: Vec::new(),
            notes,
            rows,
            lock_borders,
            assets,
            keys,
            grounds,
        };
        let mut tables = tables.into_iter();
        for thing in &plan.things {
            let model = thing.model.as_ref().and_then(|name| assets.model(name));
            match (&thing.kind, model) {
                (Kind::Batch(batch), _) => {
                    tables.next().flatten().into_iter().for_each(|table| assembly.table(thing, batch, table));
                }
                (Kind::Object(instance), Some(model)) if plan.needs_whole_model(thing) => {
                    assembly.object(thing, model.whole(), *instance);
                }
                (Kind::Object(instance), Some(model)) => assembly.instanced_object(thing, model, *instance),
                (Kind::Scatter(rule, mask), Some(model)) => {
                    assembly.scatter(thing, model.whole(), rule, mask)
                }
                (Kind::Socket(socket), Some(model)) => {
                    assembly.rows.extend(
                        assembly.rows.get(socket.holder()).map(|rows| (Key::from(&thing.name), rows.clone())),
                    );
                    assembly.place(
                        thing,
                        thing.name.clone(),
                        model.whole(),
                        Placement::Socket(socket.clone()),
                    );
                }
                (_, None) => {}
            }
        }
        if plan.things.is_empty() {
            assembly.notes.warn_of(
                NoteKind::SceneFile,
                "scene",
                "it is empty: add an [[object]], a [[batch]] or a [[scatter]]",
            );
        }
        assembly
    }

    /// The surface of the object that `name` names. `None` if there is no name, or its model did not load.
    pub fn ground(&mut self, name: Option<Value>) -> Option<Arc<Ground>> {
        let name = name?.text().ok()?;
        let build = || {
            let placed = self.scene.get(name)?;
            let Placement::One(instance) = &placed.placement else { return None };
            Some(Arc::new(Ground::new(&placed.model, instance)))
        };
        self.grounds.entry(name.to_owned()).or_insert_with(build).clone()
    }

    fn object(&mut self, thing: &Thing, model: &Model, mut instance: Instance) {
        if let Some(metres) = thing.height {
            instance = instance.scale(metres / self.height_of(model, &thing.name));
        }
        if let Some(ground) = self.ground(thing.on)
            && !drop_onto(&ground, &mut instance)
        {
            self.notes.warn_of(
                NoteKind::SceneFile,
                &thing.name,
                "it is not over its `on` object, so it keeps its own height",
            );
        }
        self.place(thing, thing.name.clone(), model, instance.into());
    }

    /// The instances that a model file holds become batches of their own.
    fn instanced_object(&mut self, thing: &Thing, model: &LoadedModel, at: Instance) {
        let (rest, batches) = (&model.apart.model, &model.apart.batches);
        if batches.is_empty() || rest.triangles() > 0 {
            self.place(thing, thing.name.clone(), rest, at.into());
        }
        for (index, (model, batch)) in batches.iter().enumerate() {
            let within = |(_, inner): (usize, &Instance)| {
                let mut instance = at;
                instance.position = at.transform().transform_point3(inner.position);
                instance.basis = at.basis * inner.basis;
                instance
            };
            let batch: Batch = batch.iter().map(within).collect();
            self.place(thing, format!("{}/{}", thing.name, index + 1), model, batch.into());
        }
    }

    fn table(&mut self, thing: &Thing, plan: &BatchPlan, table: Placements) {
        let Placements { batch, groups, sized_by_height, rows: mut numbers, .. } = table;
        let file = plan.path.display();
        if thing.model.is_none() && !batch.is_empty() {
            let message =
                format!("skipped {} rows that match none of `models`; `model` would draw them", batch.len());
            self.notes.warn_of(NoteKind::SceneFile, &file, message);
        }
        let unused = plan.models.iter().zip(&groups).filter(|(_, rows)| rows.is_empty());
        let unused: Vec<_> = unused.map(|((value, _), _)| format!("`{value}`")).collect();
        if !unused.is_empty() {
            self.notes.warn_of(
                NoteKind::SceneFile,
                &file,
                format!("no row has the `model_by` value {}", unused.join(" or ")),
            );
        }

        let rest = (batch, numbers.pop().unwrap_or_default());
        let others = thing.model.as_ref().map(|model| (thing.name.clone(), model, rest));
        let chosen = plan.models.iter().zip(groups.into_iter().zip(numbers));
        let chosen = chosen.map(|((value, model), rows)| (format!("{}/{value}", thing.name), model, rows));
        let (ground, mut rows, missed) = (self.ground(thing.on), 0, AtomicUsize::new(0));
        for (key, name, (mut batch, numbers)) in
            others.into_iter().chain(chosen).filter(|(.., (rows, _))| !rows.is_empty())
        {
            let Some(model) = self.assets.model(name).map(LoadedModel::whole) else { continue };
            let metres = if sized_by_height { Some(1.0) } else { thing.height };
            let scale = plan.scale * metres.map_or(1.0, |metres| metres / self.height_of(model, &key));
            // What plays once is not staggered, which would skip its start.
            let clip = thing.look.clips.playback(model).ok().flatten().and_then(|playback| playback.clip());
            let clip = clip.filter(|_| thing.look.clips.first_loops());
            let seconds_per_radian = clip.map_or(0.0, |clip| model.clips()[clip].duration() / TAU);
            if scale != Vec3::ONE || clip.is_some() || ground.is_some() {
                batch.update(|_, instance| {
                    *instance = instance.stretch(scale);
                    instance.playback.time = instance.parameters.wind_phase * seconds_per_radian;
                    if ground.as_ref().is_some_and(|ground| !drop_onto(ground, instance)) {
                        missed.fetch_add(1, Ordering::Relaxed);
                    }
                });
            }
            rows += batch.len();
            if !self.keys.contains(&key) {
                self.rows.insert(Key::from(&key), numbers);
            }
            self.place(thing, key, model, batch.into());
        }
        if let (missed @ 1.., Some(Ok(name))) = (missed.into_inner(), thing.on.map(Value::text)) {
            let message = format!("{missed} of {rows} placements miss `{name}`, and keep their own height");
            self.notes.warn_of(NoteKind::SceneFile, &file, message);
        }
    }

    fn scatter(&mut self, thing: &Thing, model: &Model, rule: &Scatter, mask: &Option<PathBuf>) {
        let mut rule = rule.clone();
        rule.mask = mask.as_ref().and_then(|path| self.assets.image(path).cloned());
        // Without its mask it would grow where it was told not to.
        if rule.density > 0.0 && rule.mask.is_some() == mask.is_some() {
            self.place(thing, thing.name.clone(), model, rule.into());
        }
    }

    fn place(&mut self, thing: &Thing, key: String, model: &Model, placement: Placement) {
        if !self.keys.insert(key.clone()) {
            return self.notes.warn_of(
                NoteKind::DuplicateKey,
                key,
                "two things have this name; only the first is drawn",
            );
        }
        let placed = self.scene.place(key, model, placement);
        thing.look.apply(placed, self.assets, &mut self.notes);
        self.lock_borders.extend(thing.lock_borders.map(|lock| (placed.key.clone(), lock)));
        if thing.spin != 0.0 {
            self.spins.push(Spin::new(placed.key.clone(), &mut placed.placement, thing.spin));
        }
    }

    fn height_of(&mut self, model: &Model, key: &str) -> f32 {
        let size = model.bounds().size();
        if size.y.is_normal() && size.y > 1e-5 * size.max_element() {
            return size.y;
        }
        self.notes.warn_of(
            NoteKind::SceneFile,
            key,
            format!("{} is flat, so heights were used as scales", model.name()),
        );
        1.0
    }
}

/// Returns whether there was ground above or below it.
fn drop_onto(ground: &Ground, instance: &mut Instance) -> bool {
    let height = ground.height_at(instance.position.x, instance.position.z);
    instance.position.y = height.unwrap_or(instance.position.y);
    height.is_some()
}
