//! The tables for light and air.

use throng_scene::{Fog, Light, Rig, Scene, Sun, Wind};

use super::table::Allowed::{Between, NotNegative, Positive};
use super::table::{Parsed, Table, Value};

pub(super) fn read_air(root: &mut Table, scene: &mut Scene) -> Parsed<()> {
    root.table("sky", |table| {
        let sky = &mut scene.sky;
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
        Ok(())
    })?;
    scene.fog = root.table("fog", |table| {
        let distance = table.number("distance", Positive)?;
        Ok(Fog::new(table.require(distance, "distance = 2000")?))
    })?;
    scene.wind = root.table("wind", |table| {
        let direction = table.read("direction", Value::direction)?.unwrap_or([1.0, 0.0, 0.0]);
        Ok(Wind::new(direction, table.number("strength", NotNegative)?.unwrap_or(0.3)))
    })?;
    Ok(())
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
    scene.rig = (!lights.is_empty()).then(|| rig(lights, scene.sun));
    Ok(())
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
    light.colour = colour.unwrap_or(light.colour);
    light.intensity = intensity.unwrap_or(light.intensity);
    light.range = range.unwrap_or(light.range);
    Ok(light)
}
