//! The `[[object]]`, `[[batch]]`, `[[scatter]]` and `[[socket]]` tables.

use std::path::{Path, PathBuf};

use glam::{EulerRot, Quat, Vec3};
use throng_model::Model;
use throng_scene::{Instance, Scatter, Socket};

use super::assets::ModelName;
use super::context::Context;
use super::look::Look;
use super::table::Allowed::{Any, Between, NotNegative, Positive};
use super::table::{Parsed, SHARE, Table, Value};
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
                look: Look::read(table, context)?,
            };
            read(table, context, thing)
        })?);
    }
    Ok(things)
}

impl<'a> Thing<'a> {
    /// A model at the origin, named after its file.
    pub fn alone(path: &Path, clip: Option<&'a str>) -> Self {
        let builtin = Model::BUILTINS.iter().find(|name| path == Path::new(name) && !path.is_file());
        Self {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            named: true,
            model: Some(
                builtin.map_or_else(|| ModelName::File(path.to_owned()), |name| ModelName::Builtin(name)),
            ),
            kind: Kind::Object(Instance::default()),
            on: None,
            height: None,
            spin: 0.0,
            lock_borders: None,
            look: Look::playing(clip),
        }
    }

    pub fn models(&self) -> impl Iterator<Item = &ModelName> {
        let others = if let Kind::Batch(batch) = &self.kind { &batch.models[..] } else { &[] };
        self.model.iter().chain(others.iter().map(|(_, model)| model))
    }
}

const MODEL_EXAMPLE: &str = "model = \"tree.glb\"";

fn transform(table: &mut Table) -> Parsed<Instance> {
    let position = table.read("position", Value::point)?.unwrap_or_default();
    let [x, y, z] =
        table.read("rotation", Value::point)?.unwrap_or_default().map(|angle| angle.to_radians() as f32);
    Ok(Instance::at(position).stretch(scale(table)?).rotate(Quat::from_euler(EulerRot::ZYX, z, y, x)))
}

fn socket<'a>(table: &mut Table<'a>, _: &Context, thing: Thing<'a>) -> Parsed<Thing<'a>> {
    let (joint, offset) = (table.read("joint", Value::text)?, transform(table)?);
    table.require(thing.model.as_ref(), MODEL_EXAMPLE)?;
    let holder = table.require(thing.on, "on = \"army\"")?.text()?;
    let socket = Socket::on(holder, table.require(joint, "joint = \"right hand\"")?).offset(offset);
    Ok(Thing { kind: Kind::Socket(socket.into()), ..thing })
}

fn object<'a>(table: &mut Table<'a>, context: &Context, mut thing: Thing<'a>) -> Parsed<Thing<'a>> {
    let instance = transform(table)?.tint(table.number("tint", SHARE)?.unwrap_or(0.0));
    let (height, spin) = (table.number("height", Positive)?, spin(table)?);
    let drape = table.get("drape");
    if let (model, Some(drape)) = (table.require(thing.model.as_ref(), MODEL_EXAMPLE)?, drape) {
        let ModelName::File(heights) = model else {
            return Err(drape
                .mistake("is for a GeoTIFF of heights")
                .hint("a model takes material.colour_map"));
        };
        thing.model = Some(ModelName::Draped([heights.clone(), drape.path(context.folder)?]));
    }
    Ok(Thing { kind: Kind::Object(instance), height, spin, ..thing })
}

fn batch<'a>(table: &mut Table<'a>, context: &Context, mut thing: Thing<'a>) -> Parsed<Thing<'a>> {
    let mut reader = PlacementsReader::new();
    let path = table.read("placements", |value| value.path(context.folder))?;
    if let Some([latitude, longitude]) = context.origin {
        reader = reader.origin(latitude, longitude);
    }
    if let Some(up) = table.read("up", |value| value.choice(&[("y", Up::Y), ("z", Up::Z)]))? {
        reader = reader.up(up);
    }
    let marks = [(".", DecimalMark::Point), (",", DecimalMark::Comma)];
    if let Some(mark) = table.read("decimal", |value| value.choice(&marks))? {
        reader = reader.decimal_mark(mark);
    }
    let seed = table.read("seed", Value::whole)?.unwrap_or(0);
    if table.read("yaw", |value| value.choice(&[("random", ())]))?.is_some() {
        reader = reader.random_yaw(seed);
    }
    match table.get("height") {
        Some(value) if value.is_text() => reader = reader.height_from(value.text()?, 1.0, 1.0),
        Some(value) if value.is_table() => {
            let (column, times, power) = value.table(height_rule)?;
            reader = reader.height_from(column, times, power);
        }
        Some(value) => thing.height = Some(value.number(Positive)? as f32),
        None => {}
    }
    let (column, models) = (table.read("model_by", Value::text)?, table.get("models"));
    let (scale, spin) = (scale(table)?, spin(table)?);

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

fn height_rule<'a>(table: &mut Table<'a>) -> Parsed<(&'a str, f64, f64)> {
    let column = table.read("column", Value::text)?;
    let times = table.read("times", |value| value.number(Positive))?.unwrap_or(1.0);
    let power = table.read("power", |value| value.number(Any))?.unwrap_or(1.0);
    Ok((table.require(column, "column = \"dbh_mm\"")?, times, power))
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
    let mask = table.read("mask", |value| value.path(context.folder))?;
    table.require(thing.model.as_ref(), MODEL_EXAMPLE)?;
    table.require(thing.on, "on = \"ground\"")?;
    Ok(Thing { kind: Kind::Scatter(rule.into(), mask), ..thing })
}

fn scale(table: &mut Table) -> Parsed<Vec3> {
    let factors = table.read("scale", |value| match value.items() {
        Some(_) => value.point(),
        None => Ok([value.number(Any)?; 3]),
    })?;
    Ok(factors.map_or(Vec3::ONE, |factors| factors.map(|factor| factor as f32).into()))
}

fn spin(table: &mut Table) -> Parsed<f64> {
    Ok(table.read("spin", |value| value.number(Any))?.unwrap_or(0.0))
}
