//! Putting what was loaded where the plan says.

use std::collections::{HashMap, HashSet};
use std::f32::consts::TAU;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::{DVec3, Vec3};
use throng_model::{Model, Revision};
use throng_scene::internal::Role;
use throng_scene::{Batch, Ground, Instance, Key, NoteKind, Notes, Placement, Scatter, Scene};

use super::assets::{Assets, Form};
use super::floor::Floor;
use super::plan::Plan;
use super::spin::Spin;
use super::table::Value;
use super::thing::{BatchPlan, Kind, Thing};
use super::{lands, lighting};
use crate::placements::RowNumbers;
use crate::{Land, Loaded, Placements};

pub(super) struct Assembly<'p> {
    pub scene: Scene,
    pub spins: Vec<Spin>,
    pub notes: Notes,
    pub rows: HashMap<Key, RowNumbers>,
    /// For the batches of model files: the names of their nodes.
    pub names: HashMap<Key, Arc<[String]>>,
    /// For the things that say.
    pub lock_borders: HashMap<Key, bool>,
    /// The objects that are height maps, each with its place among the lands.
    pub lands: Vec<(Key, usize)>,
    /// The objects whose height maps could not be read, each with its file.
    lost_lands: Vec<(String, PathBuf)>,
    assets: &'p Assets,
    keys: HashSet<String>,
    grounds: HashMap<String, Option<Arc<Ground>>>,
    /// Models with their feet at their origins, by what they were.
    footed: HashMap<Revision, Model>,
}

impl<'p> Assembly<'p> {
    pub fn new(plan: &Plan, assets: &'p Assets, tables: Vec<Option<Placements>>, notes: Notes) -> Self {
        let (rows, names, lock_borders, lands, lost_lands, keys, grounds, footed) = Default::default();
        let mut assembly = Self {
            scene: plan.scene.clone(),
            spins: Vec::new(),
            notes,
            rows,
            names,
            footed,
            lock_borders,
            lands,
            lost_lands,
            assets,
            keys,
            grounds,
        };
        assembly.scene.environment = assets.environment.clone();
        let mut tables = tables.into_iter();
        for thing in &plan.things {
            let form = plan.form_for(thing);
            let loaded = thing.model.as_ref().and_then(|name| assets.model(name, form));
            match (&thing.kind, loaded.map(|loaded| assembly.model_for(thing, loaded)).as_ref().zip(loaded)) {
                (Kind::Batch(batch), _) => {
                    tables.next().flatten().into_iter().for_each(|table| assembly.table(thing, batch, table));
                }
                (Kind::Object(instance), _)
                    if assets.lands.iter().any(|land| thing.model.as_ref() == Some(&land.0)) =>
                {
                    assembly.land(thing, *instance);
                }
                (Kind::Object(instance), Some((model, loaded))) if form == Form::Whole => {
                    let placed = assembly.object(thing, model, exactly(thing, *instance, model.origin()));
                    assembly.carry_lights(thing, loaded, &placed.into());
                }
                (Kind::Object(instance), Some((_, loaded))) => {
                    assembly.instanced_object(thing, loaded, *instance);
                    assembly.carry_lights(thing, loaded, &instance.into());
                }
                (Kind::Scatter(rule, mask), Some((model, _))) => assembly.scatter(thing, model, rule, mask),
                (Kind::Socket(socket), Some((model, _))) => {
                    assembly.rows.extend(
                        assembly.rows.get(socket.holder()).map(|rows| (Key::from(&thing.name), rows.clone())),
                    );
                    assembly.place(thing, thing.name.clone(), model, Placement::Socket(socket.clone()), None);
                }
                (_, None) => {}
            }
            if thing.look.lights.is_some() && matches!(thing.kind, Kind::Scatter(..) | Kind::Socket(_)) {
                let message = "its `lights` are not placed: only an [[object]] or a [[batch]] carries any";
                assembly.notes.warn_of(NoteKind::Lights, &thing.name, message);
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

    fn model_for(&mut self, thing: &Thing, Loaded { model, .. }: &Loaded) -> Model {
        let stand = || {
            let mut footed = model.clone();
            footed.put_foot_at_origin();
            footed
        };
        if thing.foot {
            self.footed.entry(model.revision()).or_insert_with(stand).clone()
        } else {
            model.clone()
        }
    }

    fn carry_lights(&mut self, thing: &Thing, loaded: &Loaded, placement: &Placement) {
        let Some(carried) = thing.look.lights else { return };
        if loaded.lights.is_empty() {
            let message = format!("it asks for `lights`, but {} has none", loaded.model.name());
            return self.notes.warn_of(NoteKind::Lights, &thing.name, message);
        }
        // Standing a model on its foot moves all that is in it.
        let shift = (self.model_for(thing, loaded).bounds().min - loaded.model.bounds().min).as_dvec3();
        let mut lights = loaded.lights.clone();
        lights.iter_mut().for_each(|light| light.position += shift);
        lighting::add_lights(&mut self.scene, carried.of(&lights, placement));
    }

    fn surface_of(&mut self, name: &str) -> Option<Arc<Ground>> {
        let build = || {
            let placed = self.scene.get(name)?;
            let Placement::One(instance) = &placed.placement else { return None };
            Some(Arc::new(Ground::new(&placed.model, instance)))
        };
        self.grounds.entry(name.to_owned()).or_insert_with(build).clone()
    }

    fn land_called(&self, name: &str) -> Option<&'p Land> {
        let number = self.lands.iter().find(|land| land.0 == Key::from(name))?.1;
        self.assets.lands[number].1.as_ref()
    }

    /// The surfaces of the lands that are wanted, by their places among them all.
    fn surfaces(&mut self, is_wanted: impl Fn(usize) -> bool) -> Vec<Arc<Ground>> {
        let keys: Vec<String> =
            self.lands.iter().filter(|land| is_wanted(land.1)).map(|land| land.0.to_string()).collect();
        keys.iter().filter_map(|key| self.surface_of(key)).collect()
    }

    /// The surface of the object that `name` names, and of the tiles that it is joined to. `None` if there is no name, or
    /// its model did not load.
    pub fn ground(&mut self, name: Option<Value>) -> Option<Floor> {
        let name = name?.text().ok()?;
        let (own, land) = (self.surface_of(name)?, self.land_called(name).filter(|land| land.is_joined()));
        let others = self.surfaces(|number| land.is_some_and(|land| land.company.contains(&number)));
        Some(Floor([vec![own], others].concat()))
    }

    fn land(&mut self, thing: &Thing, mut instance: Instance) {
        let Some(name) = &thing.model else { return };
        let Some((number, land)) = self.assets.land(name) else {
            return self.lost_lands.push((thing.name.clone(), name.paths()[0].clone()));
        };
        let key = Key::from(&thing.name);
        if !self.keys.contains(&thing.name) {
            self.lands.push((key.clone(), number));
            self.lock_borders.insert(key, land.is_joined());
        }
        instance.position += land.position;
        self.object(thing, &land.model, instance);
    }

    /// What a table's rows are dropped onto. A map with no heights of its own stands on whatever land there is.
    fn floor_for(&mut self, thing: &Thing, file: &Path, table: &Placements) -> Option<Floor> {
        let (named, is_map) = (thing.on.and_then(|on| on.text().ok()), table.bearings.middle.is_some());
        let is_loose = named.is_none() && is_map && !table.bearings.has_heights;
        if let Some((_, lost)) = self.lost_lands.iter().find(|lost| is_loose || named == Some(&lost.0)) {
            let message =
                format!("its rows cannot stand on `{}`, which could not be read as heights", lost.display());
            self.notes.warn_of(NoteKind::SceneFile, file.display(), message);
        }
        let land =
            self.land_called(&named.map(str::to_owned).or_else(|| Some(self.lands.first()?.0.to_string()))?);
        let floor = if named.is_some() { self.ground(thing.on)? } else { Floor(self.surfaces(|_| is_map)) };
        let mut rows = table.groups.iter().chain([&table.batch]).flat_map(|batch| batch.iter()).peekable();
        let is_over =
            |(_, row): (usize, &Instance)| floor.height_at(row.position.x, row.position.z).is_some();
        if let Some(message) =
            land.filter(|_| rows.peek().is_some()).and_then(|land| lands::mismatch(table, land))
            && !rows.any(is_over)
        {
            self.notes.warn_of(NoteKind::SceneFile, file.display(), message);
            return None;
        }
        (named.is_some() || is_loose).then_some(floor)
    }

    /// Returns where it is put.
    fn object(&mut self, thing: &Thing, model: &Model, mut instance: Instance) -> Instance {
        if let Some(metres) = thing.height {
            instance = instance.scale(metres / self.height_of(model, &thing.name));
        }
        if let Some(ground) = self.ground(thing.on)
            && !ground.settle(&mut instance)
        {
            self.notes.warn_of(
                NoteKind::SceneFile,
                &thing.name,
                "it is not over its `on` object, so it keeps its own height",
            );
        }
        self.place(thing, thing.name.clone(), model, instance.into(), None);
        instance
    }

    /// The instances that a model file holds become batches of their own.
    fn instanced_object(&mut self, thing: &Thing, loaded: &Loaded, at: Instance) {
        let Loaded { model: rest, batches, names, .. } = loaded;
        if batches.is_empty() || rest.triangles() > 0 {
            self.place(thing, thing.name.clone(), rest, exactly(thing, at, rest.origin()).into(), None);
        }
        for (index, ((model, batch), names)) in batches.iter().zip(names).enumerate() {
            let within = |(_, inner): (usize, &Instance)| {
                let mut instance = at.colour(inner.colour);
                instance.position += thing.exact_basis * inner.position;
                instance.basis = at.basis * inner.basis;
                instance
            };
            let key = format!("{}/{}", thing.name, index + 1);
            self.names.entry(Key::from(&key)).or_insert_with(|| names.clone());
            let placed = batch.iter().map(within).collect::<Batch>().with_role(batch.role());
            self.place(thing, key, model, placed.into(), Some(rest).filter(|_| batch.role() == Role::Parts));
        }
    }

    fn table(&mut self, thing: &Thing, plan: &BatchPlan, table: Placements) {
        let ground = self.floor_for(thing, &plan.path, &table);
        let Placements { batch, groups, sized_by_height, rows: mut numbers, .. } = table;
        let file = plan.path.display();
        if thing.model.is_none() && !batch.is_empty() {
            let message =
                format!("skipped {} rows that match none of `models`; `model` would draw them", batch.len());
            let note = if groups.iter().all(Batch::is_empty) { Notes::error_of } else { Notes::warn_of };
            note(&mut self.notes, NoteKind::SceneFile, &file, message);
        }
        let unused = plan.models.iter().zip(&groups).filter(|(_, rows)| rows.is_empty());
        let unused: Vec<_> = unused.map(|((value, _), _)| format!("`{value}`")).collect();
        if !unused.is_empty() {
            self.notes.warn_of(
                NoteKind::SceneFile,
                &file,
                format!(
                    "no row has the `model_by` value {}; one that ends in `*` matches the start of a cell",
                    unused.join(" or ")
                ),
            );
        }

        let rest = (batch, numbers.pop().unwrap_or_default());
        let others = thing.model.as_ref().map(|model| (thing.name.clone(), model, rest));
        let chosen = plan.models.iter().zip(groups.into_iter().zip(numbers));
        let chosen = chosen.map(|((value, model), rows)| (format!("{}/{value}", thing.name), model, rows));
        let (mut rows, missed) = (0, AtomicUsize::new(0));
        for (key, name, (mut batch, numbers)) in
            others.into_iter().chain(chosen).filter(|(.., (rows, _))| !rows.is_empty())
        {
            let Some(loaded) = self.assets.model(name, Form::Whole) else { continue };
            let model = &self.model_for(thing, loaded);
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
                    if ground.as_ref().is_some_and(|ground| !ground.settle(instance)) {
                        missed.fetch_add(1, Ordering::Relaxed);
                    }
                });
            }
            rows += batch.len();
            if !self.keys.contains(&key) {
                self.rows.insert(Key::from(&key), numbers);
            }
            let placement = batch.into();
            self.carry_lights(thing, loaded, &placement);
            self.place(thing, key, model, placement, None);
        }
        if let missed @ 1.. = missed.into_inner() {
            let name =
                thing.on.and_then(|on| on.text().ok()).map_or("the land".into(), |name| format!("`{name}`"));
            let message = format!("{missed} of {rows} placements miss {name}, and keep their own height");
            self.notes.warn_of(NoteKind::SceneFile, &file, message);
        }
    }

    fn scatter(&mut self, thing: &Thing, model: &Model, rule: &Scatter, mask: &Option<PathBuf>) {
        let mut rule = rule.clone();
        rule.mask = mask.as_ref().and_then(|path| self.assets.image(path).cloned());
        // Without its mask it would grow where it was told not to.
        if rule.density > 0.0 && rule.mask.is_some() == mask.is_some() {
            self.place(thing, thing.name.clone(), model, rule.into(), None);
        }
    }

    /// `whole` is the model whose material slots the thing means, if `model` is only a piece of it.
    fn place(
        &mut self,
        thing: &Thing,
        key: String,
        model: &Model,
        placement: Placement,
        whole: Option<&Model>,
    ) {
        if !self.keys.insert(key.clone()) {
            return self.notes.warn_of(
                NoteKind::DuplicateKey,
                key,
                "two things have this name; only the first is drawn",
            );
        }
        let placed = self.scene.place(key, model, placement);
        thing.look.apply(placed, whole, self.assets, &mut self.notes);
        self.lock_borders.extend(thing.lock_borders.map(|lock| (placed.key.clone(), lock)));
        if thing.spin != 0.0 {
            self.spins.push(Spin::new(placed.key.clone(), &mut placed.placement, thing.spin));
        }
    }

    fn height_of(&mut self, model: &Model, key: &str) -> f32 {
        let size = model.about_own_origin().bounds().size();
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

/// Corrects an object for what single precision does to a model's far origin.
fn exactly(thing: &Thing, mut instance: Instance, origin: DVec3) -> Instance {
    instance.position +=
        (instance.position + thing.exact_basis * origin) - instance.moved_to(origin).position;
    instance
}
