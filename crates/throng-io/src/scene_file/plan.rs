//! What a scene file asks for, checked but not yet loaded.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use throng_scene::Scene;

use super::assets::{Form, ModelName};
use super::camera::CameraPlan;
use super::context::Context;
use super::lighting::{self, EnvironmentPlan};
use super::table::{Allowed, Parsed, SHARE, Table, Value};
use super::thing::{self, Kind, Thing};

/// The newest version of the format.
const VERSION: u32 = 1;

pub(super) struct Plan<'a> {
    /// Light, air and detail, with nothing placed.
    pub scene: Scene,
    pub environment: Option<EnvironmentPlan>,
    pub camera: CameraPlan<'a>,
    /// The latitude and longitude of the world's origin, if the file says.
    pub origin: Option<[f64; 2]>,
    /// The EPSG code of the map that the world is, likewise.
    pub epsg: Option<u32>,
    /// Objects first, since the others may stand on them.
    pub things: Vec<Thing<'a>>,
    /// The names of the things that something stands on, or is held by.
    grounds: HashSet<&'a str>,
}

impl<'a> Plan<'a> {
    pub fn read(mut root: Table<'a>, folder: &Path) -> Parsed<Self> {
        if let Some(version) = root.get("version")
            && version.whole()? != VERSION
        {
            let hint = format!("this release of Throng reads version {VERSION}");
            return Err(version.mistake("is not one that can be read").hint(hint));
        }
        let origin =
            root.read("origin", |value| match value.numbers(Allowed::Between(-360.0, 360.0))? {
                [latitude, _] if latitude.abs() > 90.0 => {
                    Err(value.mistake("is a latitude, then a longitude"))
                }
                origin => Ok(origin),
            })?;
        let epsg = root.read("crs", |value| match value.crs()? {
            crs if crs.is_in_degrees() => Err(value
                .mistake("is in degrees, but the world is a map")
                .hint("a [[batch]] takes a `crs` of its own")),
            _ if origin.is_some() => {
                Err(value.mistake("and `origin` are two different worlds").hint("remove one of them"))
            }
            crs => Ok(crs.code),
        })?;
        let mut scene = Scene::default();
        let camera = root.table("camera", |table| CameraPlan::read(table, &mut scene))?.unwrap_or_default();
        root.table("lod", |table| {
            let detail = &mut scene.detail;
            detail.tolerance = table.number("tolerance", Allowed::NotNegative)?;
            detail.fade = table.number("fade", Allowed::NotNegative)?.unwrap_or(detail.fade);
            detail.density_scale = table.number("density_scale", SHARE)?.unwrap_or(detail.density_scale);
            Ok(())
        })?;
        let environment = lighting::read_air(&mut root, folder, &mut scene)?;
        lighting::read_lights(&mut root, &mut scene)?;
        let rigs = root.tables("rig", lighting::named_rig)?;
        let context = Context { folder, rigs: &rigs, origin, epsg };
        let things = thing::read_all(&mut root, &context)?;
        root.finish()?;
        let mut grounds = grounds(&things, &camera)?;
        grounds.extend(holders(&things)?);
        Ok(Self { scene, environment, camera, origin, epsg, things, grounds })
    }

    /// A scene of one model.
    pub fn of_model(path: &Path, builtin: Option<&'static str>, clip: Option<&'a str>) -> Self {
        let things = vec![Thing::alone(path, builtin, clip)];
        Self {
            scene: Scene::default(),
            environment: None,
            camera: CameraPlan::default(),
            origin: None,
            epsg: None,
            things,
            grounds: HashSet::new(),
        }
    }

    /// The instances inside `thing`'s model file must be merged if it is measured or moved as one.
    pub fn form_for(&self, thing: &Thing) -> Form {
        let plain =
            thing.on.is_none() && thing.height.is_none() && thing.spin == 0.0 && !thing.look.names_parts();
        match thing.kind {
            Kind::Object(_)
                if plain && !thing.foot && !thing.merge && !self.grounds.contains(thing.name.as_str()) =>
            {
                if thing.look.bends_model() {
                    Form::Instanced
                } else {
                    Form::Apart
                }
            }
            _ => Form::Whole,
        }
    }

    /// Each file that is named.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files: BTreeSet<_> = self.environment.iter().map(|it| &it.path).collect();
        for thing in &self.things {
            files.extend(thing.models().flat_map(ModelName::paths));
            files.extend(thing.look.images().chain(thing.look.shader_path()));
            match &thing.kind {
                Kind::Batch(batch) => files.extend([&batch.path]),
                Kind::Scatter(_, mask) => files.extend(mask),
                Kind::Object(_) | Kind::Socket(_) => {}
            }
        }
        files.into_iter().cloned().collect()
    }
}

/// Checks that everything stood on is an object that is in its final place by then.
fn grounds<'a>(things: &[Thing<'a>], camera: &CameraPlan<'a>) -> Parsed<HashSet<&'a str>> {
    let objects: Vec<_> = things.iter().filter(|thing| matches!(thing.kind, Kind::Object(_))).collect();
    let users = things
        .iter()
        .map(|thing| thing.on.filter(|_| !matches!(thing.kind, Kind::Socket(_))))
        .chain([camera.above]);
    let check = |(index, value): (usize, Value<'a>)| {
        let name = value.text()?;
        let Some(ground) = objects.iter().position(|object| object.name == name) else {
            let mistake = value.mistake(&format!("names `{name}`, but no [[object]] has that name"));
            let mistake = mistake.hint(format!("add an [[object]] with name = \"{name}\""));
            return Err(mistake.suggest(name, objects.iter().filter(|o| o.named).map(|o| o.name.as_str())));
        };
        if ground >= index && objects[ground].on.is_some() {
            let mistake = value.mistake(&format!("names `{name}`, which has yet to be dropped itself"));
            return Err(mistake.hint("put each object after the one it stands on"));
        }
        Ok(name)
    };
    users.enumerate().filter_map(|(index, value)| Some((index, value?))).map(check).collect()
}

/// Checks that everything that holds a socket is an object or a batch.
fn holders<'a>(things: &[Thing<'a>]) -> Parsed<Vec<&'a str>> {
    let able = || things.iter().filter(|thing| matches!(thing.kind, Kind::Object(_) | Kind::Batch(_)));
    let check = |value: Value<'a>| {
        let name = value.text()?;
        // A batch with `models` has a key for each.
        let answers = |thing: &Thing| {
            name.strip_prefix(&thing.name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        if able().any(answers) {
            return Ok(name);
        }
        let mistake = value.mistake(&format!("names `{name}`, but no [[object]] or [[batch]] has that name"));
        Err(mistake.suggest(name, able().filter(|thing| thing.named).map(|thing| thing.name.as_str())))
    };
    things
        .iter()
        .filter(|thing| matches!(thing.kind, Kind::Socket(_)))
        .filter_map(|thing| thing.on)
        .map(check)
        .collect()
}
