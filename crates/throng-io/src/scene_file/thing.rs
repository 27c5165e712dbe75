//! The `[[object]]`, `[[batch]]`, `[[scatter]]` and `[[socket]]` tables.

use std::path::{Path, PathBuf};

use glam::{DMat3, DVec3, EulerRot, Quat, Vec3};
use throng_scene::{Instance, Scatter, Socket};

use super::assets::ModelName;
use super::context::Context;
use super::look::Look;
use super::table::Allowed::{Any, Between, NotNegative, Positive};
use super::table::{Parsed, SHARE, Table, Value};
use crate::placements::{ROLES, is_role};
use crate::{DecimalMark, PlacementsReader, Up};

pub(super) struct Thing<'a> {
    /// Its key: its own name, or else its kind and number.
    pub name: String,
    pub named: bool,
    /// Only a batch with `models` can go without.
    pub model: Option<ModelName>,
    pub kind: Kind,
    pub on: Option<Value<'a>>,
    /// Metres that the model is scaled to.
    pub height: Option<f32>,
    /// Radians a second.
    pub spin: f64,
    pub lock_borders: Option<bool>,
    /// Whether its model is moved to stand on its origin.
    pub foot: bool,
    /// Whether its file's instances and repeats stay one model.
    pub merge: bool,
    /// An object's basis in double precision, which survey coordinates need.
    pub exact_basis: DMat3,
    /// The system that its height map is said to be in.
    pub epsg: Option<u32>,
    pub look: Look<'a>,
}

pub(super) enum Kind {
    Object(Instance),
    Batch(BatchPlan),
    Scatter(Box<Scatter>, Option<PathBuf>),
    Socket(Box<Socket>),
}

pub(super) struct BatchPlan {
    pub path: PathBuf,
    pub reader: PlacementsReader,
    /// The model for each of the reader's groups, and the value that selects it.
    pub models: Vec<(String, ModelName)>,
    pub scale: Vec3,
}

pub(super) fn read_all<'a>(root: &mut Table<'a>, context: &Context) -> Parsed<Vec<Thing<'a>>> {
    type Reader<'a> = fn(&mut Table<'a>, &Context, Thing<'a>) -> Parsed<Thing<'a>>;
    let readers: [(_, Reader<'a>); 4] =
        [("object", object), ("batch", batch), ("scatter", scatter), ("socket", socket)];
    let mut things = Vec::new();
    for (key, read) in readers {
        let mut number = 0;
        things.extend(root.tables(key, |table| {
            number += 1;
            let name = table.read("name", Value::text)?;
            let thing = Thing {
                name: name.map_or_else(|| format!("{key} {number}"), str::to_owned),
                named: name.is_some(),
                model: table.read("model", |value| ModelName::read(value, context.folder))?,
                kind: Kind::Object(Instance::default()),
                on: table.get("on"),
                height: None,
                spin: 0.0,
                lock_borders: table.read("lock_borders", Value::switch)?,
                foot: table.read("foot", Value::switch)?.unwrap_or(false),
                merge: false,
                exact_basis: DMat3::IDENTITY,
                epsg: None,
                look: Look::read(table, context)?,
            };
            read(table, context, thing)
        })?);
    }
    Ok(things)
}

impl<'a> Thing<'a> {
    /// A model at the origin, named after its file, or the `builtin` that `path` names.
    pub fn alone(path: &Path, builtin: Option<&'static str>, clip: Option<&'a str>) -> Self {
        Self {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            named: true,
            model: Some(builtin.map_or_else(|| ModelName::File(path.to_owned()), ModelName::Builtin)),
            kind: Kind::Object(Instance::default()),
            on: None,
            height: None,
            spin: 0.0,
            lock_borders: None,
            foot: false,
            merge: false,
            exact_basis: DMat3::IDENTITY,
            epsg: None,
            look: Look::playing(clip),
        }
    }

    pub fn models(&self) -> impl Iterator<Item = &ModelName> {
        let others = if let Kind::Batch(batch) = &self.kind { &batch.models[..] } else { &[] };
        self.model.iter().chain(others.iter().map(|(_, model)| model))
    }
}

const MODEL_EXAMPLE: &str = "model = \"tree.glb\"";

/// Also returns its basis in double precision.
fn transform(table: &mut Table) -> Parsed<(Instance, DMat3)> {
    let position = table.read("position", Value::point)?.unwrap_or_default();
    let [x, y, z] = table.read("rotation", Value::point)?.unwrap_or_default().map(f64::to_radians);
    let (scale, rotation) = (scale(table)?, Quat::from_euler(EulerRot::ZYX, z as f32, y as f32, x as f32));
    let exact = DMat3::from_euler(EulerRot::ZYX, z, y, x) * DMat3::from_diagonal(scale);
    Ok((Instance::at(position).stretch(scale.as_vec3()).rotate(rotation), exact))
}

fn socket<'a>(table: &mut Table<'a>, _: &Context, thing: Thing<'a>) -> Parsed<Thing<'a>> {
    let (joint, offset) = (table.read("joint", Value::text)?, transform(table)?.0);
    table.require(thing.model.as_ref(), MODEL_EXAMPLE)?;
    let holder = table.require(thing.on, "on = \"army\"")?.text()?;
    let socket = Socket::on(holder, table.require(joint, "joint = \"right hand\"")?).offset(offset);
    Ok(Thing { kind: Kind::Socket(socket.into()), ..thing })
}

fn object<'a>(table: &mut Table<'a>, context: &Context, mut thing: Thing<'a>) -> Parsed<Thing<'a>> {
    let (instance, exact_basis) = transform(table)?;
    let instance = instance.tint(table.number("tint", SHARE)?.unwrap_or(0.0));
    let merge = table.read("merge", Value::switch)?.unwrap_or(false);
    let (height, spin) = (table.number("height", Positive)?, spin(table)?);
    let (drape, epsg) = (table.get("drape"), table.read("crs", Value::crs)?.map(|crs| crs.code));
    if let (model, Some(drape)) = (table.require(thing.model.as_ref(), MODEL_EXAMPLE)?, drape) {
        let ModelName::File(heights) = model else {
            return Err(drape
                .mistake("is for a GeoTIFF of heights")
                .hint("a model takes material.colour_map"));
        };
        thing.model = Some(ModelName::Draped([heights.clone(), drape.path(context.folder)?]));
    }
    Ok(Thing { kind: Kind::Object(instance), height, spin, epsg, merge, exact_basis, ..thing })
}

fn batch<'a>(table: &mut Table<'a>, context: &Context, mut thing: Thing<'a>) -> Parsed<Thing<'a>> {
    let path = table.read("placements", |value| value.path(context.folder))?;
    let mut reader = reader(table, context)?;
    let seed = table.read("seed", Value::whole)?.unwrap_or(0);
    if table.read("yaw", |value| value.choice(&[("random", ())]))?.is_some() {
        reader = reader.random_yaw(seed);
    }
    match table.get("height") {
        Some(value) if value.is_text() => reader = reader.height_from(value.text()?, 1.0, 1.0),
        Some(value) if value.is_table() => {
            let (column, [times, power], default) = value.table(height_rule)?;
            reader = default
                .into_iter()
                .fold(reader.height_from(column, times, power), PlacementsReader::default_height);
        }
        Some(value) => {
            let metres = value.number(Positive)?;
            (thing.height, reader) = (Some(metres as f32), reader.default_height(metres));
        }
        None => {}
    }
    let (column, models) = (table.read("model_by", Value::text)?, table.get("models"));
    let (scale, spin) = (scale(table)?.as_vec3(), spin(table)?);

    let path = table.require(path, "placements = \"trees.csv\"")?;
    let mut chosen = Vec::new();
    if column.is_none() && models.is_none() {
        table.require(thing.model.as_ref(), MODEL_EXAMPLE)?;
    } else {
        let column = table.require(column, "model_by = \"species\"")?;
        let models = table.require(models, "models = { oak = \"oak.glb\" }")?;
        for (value, model) in models.entries("{ oak = \"oak.glb\" }")? {
            chosen.push((value.to_owned(), ModelName::read(model, context.folder)?));
        }
        reader = reader.group_by(column, chosen.iter().map(|(value, _)| value));
    }
    Ok(Thing { kind: Kind::Batch(BatchPlan { path, reader, models: chosen, scale }), spin, ..thing })
}

/// The keys that say how a table is read.
fn reader(table: &mut Table, context: &Context) -> Parsed<PlacementsReader> {
    let mut reader = context.epsg.into_iter().fold(PlacementsReader::new(), PlacementsReader::world_epsg);
    if let Some([latitude, longitude]) = context.origin {
        reader = reader.origin(latitude, longitude);
    }
    if let Some(crs) = table.read("crs", Value::crs)? {
        reader = reader.epsg(crs.code);
    }
    if let Some(up) = table.read("up", |value| value.choice(&[("y", Up::Y), ("z", Up::Z)]))? {
        reader = reader.up(up);
    }
    let marks = [(".", DecimalMark::Point), (",", DecimalMark::Comma)];
    if let Some(mark) = table.read("decimal", |value| value.choice(&marks))? {
        reader = reader.decimal_mark(mark);
    }
    let columns = table.read("columns", |value| value.entries("{ x = \"POINT_X\", y = \"POINT_Y\" }"))?;
    for (role, heading) in columns.unwrap_or_default() {
        if !is_role(role) {
            return Err(heading.mistake("is not a role that a column can have").suggest(role, ROLES));
        }
        reader = reader.column(role, heading.text()?);
    }
    Ok(table.read("ignore", Value::texts)?.into_iter().flatten().fold(reader, PlacementsReader::ignore))
}

/// The column, `times` and `power`, and the height of a row that has none.
fn height_rule<'a>(table: &mut Table<'a>) -> Parsed<(&'a str, [f64; 2], Option<f64>)> {
    let column = table.read("column", Value::text)?;
    let times = table.read("times", |value| value.number(Positive))?.unwrap_or(1.0);
    let power = table.read("power", |value| value.number(Any))?.unwrap_or(1.0);
    let default = table.read("default", |value| value.number(Positive))?;
    Ok((table.require(column, "column = \"dbh_mm\"")?, [times, power], default))
}

fn scatter<'a>(table: &mut Table<'a>, context: &Context, thing: Thing<'a>) -> Parsed<Thing<'a>> {
    let mut rule = Scatter::on(thing.on.map_or(Ok(""), Value::text)?);
    rule.density = table.number("density", NotNegative)?.unwrap_or(rule.density);
    rule.height = table.number("height", Positive)?;
    rule.seed = table.read("seed", Value::whole)?.unwrap_or(rule.seed);
    rule.size_variation = table.number("size_variation", SHARE)?.unwrap_or(rule.size_variation);
    let turn = table.number("turn_variation", Between(0.0, 360.0))?;
    rule.turn_variation = turn.map_or(rule.turn_variation, f32::to_radians);
    let slope = table.read("slope", |value| value.interval(Between(0.0, 180.0)))?;
    rule.slope = slope.map_or(rule.slope, |degrees| degrees.map(|angle| angle.to_radians() as f32));
    rule.altitude = table.read("altitude", |value| value.interval(Any))?.unwrap_or(rule.altitude);
    let align =
        table.read("align", |value| value.switch().map(f64::from).or_else(|_| value.number(SHARE)))?;
    rule.align = align.map_or(rule.align, |share| share as f32);
    rule.own_ids = table.read("own_ids", Value::switch)?.unwrap_or(false);
    let mask = table.read("mask", |value| value.path(context.folder))?;
    table.require(thing.model.as_ref(), MODEL_EXAMPLE)?;
    table.require(thing.on, "on = \"ground\"")?;
    Ok(Thing { kind: Kind::Scatter(rule.into(), mask), ..thing })
}

fn scale(table: &mut Table) -> Parsed<DVec3> {
    let factors = table.read("scale", |value| match value.items() {
        Some(_) => value.point(),
        None => Ok([value.number(Any)?; 3]),
    })?;
    Ok(factors.map_or(DVec3::ONE, DVec3::from))
}

fn spin(table: &mut Table) -> Parsed<f64> {
    Ok(table.read("spin", |value| value.number(Any))?.unwrap_or(0.0))
}
