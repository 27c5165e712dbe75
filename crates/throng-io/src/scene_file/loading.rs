//! Loading the files that a scene names: all at the same time, and each once.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use throng_model::Model;
use throng_scene::{Batch, NoteKind, Notes};

use super::assets::{Assets, Form, ModelName};
use super::plan::Plan;
use super::source::nearest;
use super::thing::{BatchPlan, Kind};
use super::{SceneOptions, lands};
use crate::land::Delivery;
use crate::limits::Budget;
use crate::{
    Error, ErrorKind, Files, Land, Loaded, ModelLoader, Placements, PlacementsReader, images, panorama,
};

/// Also returns the table of each batch, in the plan's order.
pub(super) fn load(
    plan: &Plan,
    options: &SceneOptions,
    notes: &mut Notes,
) -> (Assets, Vec<Option<Placements>>) {
    let mut models = BTreeMap::<&ModelName, BTreeSet<Form>>::new();
    let (mut images, mut shaders, mut batches) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for thing in &plan.things {
        thing.models().for_each(|name| _ = models.entry(name).or_default().insert(plan.form_for(thing)));
        images.extend(thing.look.images());
        shaders.extend(thing.look.shader_path());
        match &thing.kind {
            Kind::Batch(batch) => batches.push(batch),
            Kind::Scatter(_, mask) => images.extend(mask),
            Kind::Object(_) | Kind::Socket(_) => {}
        }
    }
    let lands = lands::load(plan, options, notes);
    models.retain(|name, _| lands.iter().all(|land| land.0 != **name));
    let sites: Vec<&Land> = lands.iter().filter_map(|land| Some(&land.1.as_ref().ok()?.0)).collect();
    let (loader, files) = (options.loader(), &options.files);
    let read = |path: &Path| options.files.read(path, &options.limits);
    let image = |path: &Path| images::decode(&read(path)?, &Budget::new(options.limits));
    let shader = |path: &Path| crate::shader_file::open(&options.files, path, &options.limits);
    let ((mut models, images), tables) = rayon::join(
        || {
            let model = |(name, forms)| load_model(name, forms, &loader);
            let image = |path: &PathBuf| (path.clone(), image(path).map_err(|error| error.in_file(path)));
            rayon::join(
                || models.into_par_iter().flat_map_iter(model).collect::<Vec<_>>(),
                || images.into_par_iter().map(image).collect::<Vec<_>>(),
            )
        },
        || load_tables(&batches, &sites, options),
    );
    let shaders = shaders.into_iter().map(|path| (path.clone(), shader(path))).collect();

    let environment = plan.environment.as_ref().and_then(|stated| {
        let loaded = panorama::open(&options.files, &stated.path, options.limits)
            .map_err(|error| note(&error, files, notes))
            .ok()?;
        Some(loaded.with_intensity(stated.intensity).with_rotation(stated.rotation))
    });
    let land = |(name, delivery): (ModelName, Delivery)| {
        models.push(((name.clone(), Form::Whole), delivery.clone().map(|(land, _)| land.model.into())));
        let (land, fault) = delivery.ok().unzip();
        fault.flatten().inspect(|error| note(error, files, notes));
        (name, land)
    };
    let assets = Assets {
        environment,
        lands: lands.into_iter().map(land).collect(),
        model_failure: models.iter().find_map(|(_, model)| model.as_ref().err().cloned()),
        models: sift(models, files, notes),
        images: sift(images, files, notes),
        shaders: sift(shaders, files, notes),
    };
    for model in assets.models.values().map(|loaded| &loaded.model) {
        model.warnings().iter().for_each(|warning| notes.warn_of(NoteKind::Model, model.name(), warning));
    }
    let noted = |(table, batch): (Result<Placements, Error>, &BatchPlan)| {
        let table = table.map_err(|error| note(&error, files, notes)).ok()?;
        table
            .warnings
            .iter()
            .for_each(|warning| notes.warn_of(NoteKind::File, batch.path.display(), warning));
        Some(table)
    };
    (assets, tables.into_iter().zip(batches).map(noted).collect())
}

fn sift<K: Ord, T>(results: Vec<(K, Result<T, Error>)>, files: &Files, notes: &mut Notes) -> BTreeMap<K, T> {
    let keep = |(key, result): (K, Result<T, Error>)| {
        Some((key, result.map_err(|error| note(&error, files, notes)).ok()?))
    };
    results.into_iter().filter_map(keep).collect()
}

fn note(error: &Error, files: &Files, notes: &mut Notes) {
    let error = with_suggestion(error.clone(), files);
    let path = error.path().unwrap_or(Path::new(""));
    let line = error.line().map_or(String::new(), |line| format!("line {line}: "));
    notes.error_of(NoteKind::File, path.display(), format!("{line}{}", error.cause()));
}

/// Adds what may have been meant to the error for a missing file.
pub(super) fn with_suggestion(error: Error, files: &Files) -> Error {
    let missing = error.path().filter(|_| error.kind() == ErrorKind::NotFound);
    let Some((path, name)) = missing.and_then(|path| Some((path, similar_name(path, files)?))) else {
        return error;
    };
    Error::new(ErrorKind::NotFound, format!("{}; did you mean `{name}`?", error.cause())).in_file(path)
}

/// A file beside a missing one, or a built-in model, that may have been meant.
fn similar_name(path: &Path, files: &Files) -> Option<String> {
    let entries = files.within(crate::files::folder_of(path)).take(10_000);
    let wanted = path.extension().map(|extension| extension.to_ascii_lowercase());
    let alike =
        |other: &PathBuf| wanted.is_none() || other.extension().map(|e| e.to_ascii_lowercase()) == wanted;
    let files = entries.filter(alike);
    let mut names: Vec<_> = files.filter_map(|file| Some(file.file_name()?.to_str()?.to_owned())).collect();
    names.sort();
    let builtins = Model::BUILTINS.iter().copied().filter(|_| wanted.is_none());
    let name = path.file_name()?.to_str()?;
    let (nearest, likeness) = nearest(name, builtins.chain(names.iter().map(String::as_str)))?;
    (likeness > 0.7 && nearest != name).then(|| nearest.to_owned())
}

/// A file that holds no instances is the same in every form, and is loaded once.
fn load_model(
    name: &ModelName,
    forms: BTreeSet<Form>,
    loader: &ModelLoader,
) -> Vec<((ModelName, Form), Result<Loaded, Error>)> {
    let load = |form: Form| match name {
        ModelName::Builtin(name) => {
            Ok(Model::builtin(name).expect("the name is one of the built-ins'").into())
        }
        ModelName::File(path) | ModelName::Draped([path, _]) => loader
            .clone()
            .instance_repeats(form == Form::Apart)
            .merge_instances(form == Form::Whole)
            .open(path),
    };
    let mut loaded: Vec<((ModelName, Form), Result<Loaded, Error>)> = Vec::new();
    for form in forms {
        let last = loaded
            .last()
            .map(|it| &it.1)
            .filter(|last| !last.as_ref().is_ok_and(|it| !it.batches.is_empty()));
        loaded.push(((name.clone(), form), last.cloned().unwrap_or_else(|| load(form))));
    }
    loaded
}

fn load_tables(
    batches: &[&BatchPlan],
    lands: &[&Land],
    options: &SceneOptions,
) -> Vec<Result<Placements, Error>> {
    let reader = |batch: &BatchPlan| {
        lands.iter().copied().fold(batch.reader.clone().limits(options.limits), PlacementsReader::on)
    };
    let first_like =
        |batch: &BatchPlan| batches.iter().position(|b| b.path == batch.path && b.reader == batch.reader);
    let firsts: Vec<_> = batches.iter().filter_map(|batch| first_like(batch)).collect();
    let open = |(index, batch): (usize, &&BatchPlan)| match firsts[index] == index {
        true => reader(batch).open_among(&options.files, &batch.path),
        false => Ok(Placements::default()),
    };
    let mut tables: Vec<_> = batches.par_iter().enumerate().map(open).collect();

    // Tables that are tied to the Earth must share one map, or else one origin, to line up.
    let map = tables.iter().flatten().find_map(|table| table.epsg);
    let origin = tables.iter().flatten().find_map(|table| table.origin).filter(|_| map.is_none());
    for (index, batch) in batches.iter().enumerate() {
        let is_apart =
            |table: &Placements| table.bearings.is_anchored && (table.epsg, table.origin) != (map, origin);
        if firsts[index] != index {
            tables[index] = tables[firsts[index]].as_ref().map(separate_copy).map_err(Error::clone);
        } else if tables[index].as_ref().is_ok_and(is_apart) {
            let on_map = map.into_iter().fold(reader(batch), PlacementsReader::world_epsg);
            let shared =
                origin.into_iter().fold(on_map, |it, [latitude, longitude]| it.origin(latitude, longitude));
            tables[index] = shared.open_among(&options.files, &batch.path);
        }
    }
    tables
}

/// Clones of a batch are taken for versions of one thing, and share one set of cells. These will part ways.
fn separate_copy(table: &Placements) -> Placements {
    let copy = |batch: &Batch| batch.iter().map(|(_, instance)| *instance).collect();
    Placements { batch: copy(&table.batch), groups: table.groups.iter().map(copy).collect(), ..table.clone() }
}
