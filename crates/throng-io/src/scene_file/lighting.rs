//! The tables for light and air.

use std::path::{Path, PathBuf};

use throng_scene::internal::LightKind;
use throng_scene::{Fog, Light, Placement, Rig, Scene, Sun, Wind};

use super::table::Allowed::{Any, Between, NotNegative, Positive};
use super::table::{Parsed, Table, Value};

/// An environment map that is still to be loaded.
pub(super) struct EnvironmentPlan {
    pub path: PathBuf,
    pub intensity: f32,
    /// In radians.
    pub rotation: f32,
}

/// How the lights in a thing's model file are placed with it.
#[derive(Clone, Copy)]
pub(super) struct CarriedLights {
    gain: f32,
    /// For those that state none, in metres.
    range: f32,
}

impl CarriedLights {
    pub fn read(value: Value) -> Parsed<Option<Self>> {
        if !value.is_table() {
            return Ok(value.switch()?.then_some(Self { gain: 1.0, range: f32::INFINITY }));
        }
        value.table(|table| {
            let (gain, range) = (table.number("intensity", NotNegative)?, table.number("range", Positive)?);
            Ok(Some(Self { gain: gain.unwrap_or(1.0), range: range.unwrap_or(f32::INFINITY) }))
        })
    }

    /// `lights`, for each copy. A directional light shines everywhere, so only the first copy has it.
    pub fn of(self, lights: &[Light], placement: &Placement) -> Vec<Light> {
        let copies: Vec<_> = match placement {
            Placement::One(instance) => vec![instance],
            Placement::Batch(batch) => batch.iter().map(|(_, instance)| instance).collect(),
            _ => Vec::new(),
        };
        let adjusted = |light: &Light| {
            light.intensity(light.intensity * self.gain).range(if light.range.is_finite() {
                light.range
            } else {
                self.range
            })
        };
        let count = |light: &Light| if light.kind == LightKind::Directional { 1 } else { copies.len() };
        let each = lights.iter().map(adjusted);
        each.flat_map(|light| copies.iter().take(count(&light)).map(move |copy| light.carried_by(copy)))
            .collect()
    }
}

pub(super) fn read_air(
    root: &mut Table,
    folder: &Path,
    scene: &mut Scene,
) -> Parsed<Option<EnvironmentPlan>> {
    let environment = root.table("sky", |table| {
        let sky = &mut scene.sky;
        sky.occlusion = table.read("occlusion", Value::switch)?.unwrap_or(sky.occlusion);
        sky.physical = table.read("physical", Value::switch)?.unwrap_or(sky.physical);
        sky.haze = table.number("haze", Between(0.0, 100.0))?.unwrap_or(sky.haze);
        if let Some(colour) = table.read("colour", Value::colour)? {
            [sky.zenith, sky.horizon, sky.ground] = [colour; 3];
        }
        if let Some(colour) = table.read("ambient", Value::colour)? {
            [sky.light_above, sky.light_below] = [colour; 2];
        }
        for (key, colour) in [
            ("zenith", &mut sky.zenith),
            ("horizon", &mut sky.horizon),
            ("ground", &mut sky.ground),
            ("light_above", &mut sky.light_above),
            ("light_below", &mut sky.light_below),
        ] {
            *colour = table.read(key, Value::colour)?.unwrap_or(*colour);
        }
        let path = table.read("environment", |value| value.path(folder))?;
        let intensity = table.number("environment_intensity", NotNegative)?.unwrap_or(1.0);
        let rotation = table.number("environment_yaw", Any)?.unwrap_or(0.0).to_radians();
        Ok(path.map(|path| EnvironmentPlan { path, intensity, rotation }))
    })?;
    scene.fog = root.table("fog", |table| {
        let distance = table.number("distance", Positive)?;
        let (base, half_height) =
            (table.read("base", |value| value.number(Any))?, table.number("half_height", Positive)?);
        let fog = Fog::new(table.require(distance, "distance = 2000")?);
        Ok(match (base, half_height) {
            (None, None) => fog,
            _ => fog.thinning(base.unwrap_or(0.0), table.require(half_height, "half_height = 20")?),
        })
    })?;
    scene.wind = root.table("wind", |table| {
        let direction = table.read("direction", Value::direction)?.unwrap_or([1.0, 0.0, 0.0]);
        Ok(Wind::new(direction, table.number("strength", NotNegative)?.unwrap_or(0.3)))
    })?;
    Ok(environment.flatten())
}

/// `[[light]]`s shine as well as the sun.
pub(super) fn read_lights(root: &mut Table, scene: &mut Scene) -> Parsed<()> {
    if let Some(value) = root.get("sun") {
        scene.sun = match value.switch() {
            Ok(shines) => shines.then(Sun::default),
            Err(_) => Some(value.table(sun)?),
        };
    }
    let lights = root.tables("light", light)?;
    let shadows = root.table("lamps", |table| {
        table.read("shadows", |value| match value.whole()? as usize {
            count @ ..=Rig::MAX_SHADOWS => Ok(count),
            _ => Err(value.expected(&format!("a number of lamps up to {}", Rig::MAX_SHADOWS), "4")),
        })
    })?;
    let shadows = shadows.flatten().unwrap_or(0);
    scene.rig = (!lights.is_empty() || shadows > 0).then(|| rig(lights, scene.sun).with_shadows(shadows));
    Ok(())
}

/// Adds lights to those of the scene.
pub(super) fn add_lights(scene: &mut Scene, lights: Vec<Light>) {
    scene.rig.get_or_insert_with(|| rig(Vec::new(), scene.sun)).extend(lights);
}

pub(super) fn named_rig<'a>(table: &mut Table<'a>) -> Parsed<(&'a str, Rig)> {
    let name = table.read("name", Value::text)?;
    let rig = rig(table.tables("light", light)?, table.table("sun", sun)?);
    Ok((table.require(name, "name = \"indoors\"")?, rig))
}

fn rig(lights: Vec<Light>, sun: Option<Sun>) -> Rig {
    sun.into_iter().fold(lights.into_iter().collect(), Rig::with_sun)
}

fn sun(table: &mut Table) -> Parsed<Sun> {
    let mut sun = table.read("direction", Value::direction)?.map_or_else(Sun::default, Sun::towards);
    sun.colour = table.read("colour", Value::colour)?.unwrap_or(sun.colour);
    sun.intensity = table.number("intensity", NotNegative)?.unwrap_or(sun.intensity);
    sun.shadow_distance = table.number("shadow_distance", NotNegative)?.filter(|&metres| metres > 0.0);
    Ok(sun)
}

pub(super) fn light(table: &mut Table) -> Parsed<Light> {
    let position = table.read("position", Value::point)?;
    let direction = table.read("direction", Value::direction)?;
    let angle = table.number("angle", Between(0.0, 180.0))?;
    let inner_angle = table.number("inner_angle", Between(0.0, 180.0))?;
    let colour = table.read("colour", Value::colour)?;
    let (intensity, range) = (table.number("intensity", NotNegative)?, table.number("range", Positive)?);
    let mut light = match (position, direction, angle) {
        (Some(position), None, None) => Light::point(position),
        (None, Some(direction), None) => Light::directional(direction),
        _ => Light::spot(
            table.require(position, "position = [0, 3, 0]")?,
            table.require(direction, "direction = [0, -1, 0]")?,
            table.require(angle, "angle = 30")?.to_radians(),
        ),
    };
    light.inner_angle = inner_angle.map(f32::to_radians);
    light.colour = colour.unwrap_or(light.colour);
    light.intensity = intensity.unwrap_or(light.intensity);
    light.range = range.unwrap_or(light.range);
    Ok(light)
}
