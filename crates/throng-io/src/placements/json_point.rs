//! The points of a GeoJSON geometry, and of what portals and scripts write in its place.

use geojson::{Geometry, GeometryValue};
use serde::Deserialize;
use serde_json::Value;

/// Adds a cell's points. Any other shape adds none.
pub(super) fn add(cell: &str, points: &mut Vec<[f64; 3]>) {
    if let Ok(geometry) = serde_json::from_str(cell) {
        return add_geometry(&geometry, points);
    }
    let Some(mut value) = value_of(cell) else { return };
    match mended(&mut value) {
        Some(geometry) => add_geometry(&geometry, points),
        None => points.extend(named_degrees(&value)),
    }
}

fn add_geometry(geometry: &Geometry, points: &mut Vec<[f64; 3]>) {
    let point = |position: &geojson::Position| match *position.as_slice() {
        [x, y] => Some([x, y, 0.0]),
        [x, y, z, ..] => Some([x, y, z]),
        _ => None,
    };
    match &geometry.value {
        GeometryValue::Point { coordinates } => points.extend(point(coordinates)),
        GeometryValue::MultiPoint { coordinates } => points.extend(coordinates.iter().filter_map(point)),
        GeometryValue::GeometryCollection { geometries } => {
            geometries.iter().for_each(|one| add_geometry(one, points))
        }
        _ => {}
    }
}

/// What a cell that is no point is, for a message.
pub(super) fn shape_of(cell: &str) -> Option<&'static str> {
    Some(mended(&mut value_of(cell)?)?.value.type_name()).filter(|name| !name.ends_with("Point"))
}

/// JSON, or a Python dictionary as it prints.
fn value_of(cell: &str) -> Option<Value> {
    let json = cell.replace("u'", "\"").replace('\'', "\"").replace('(', "[").replace(')', "]");
    serde_json::from_str(&json.replace("None", "null")).ok()
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

/// A geometry whose numbers may be strings, and whose elevations may be missing.
fn mended(value: &mut Value) -> Option<Geometry> {
    fn mend(coordinates: &mut Value) {
        match coordinates.as_array_mut() {
            Some(items) => {
                items.iter_mut().for_each(mend);
                if items.get(2).is_some_and(Value::is_null) {
                    items.truncate(2);
                }
            }
            None => *coordinates = number(coordinates).into(),
        }
    }
    value.get_mut("coordinates").into_iter().for_each(mend);
    Geometry::deserialize(&*value).ok()
}

/// `{"lat": 48.2, "lon": 11.5}`
fn named_degrees(value: &Value) -> Option<[f64; 3]> {
    let named = |names: &[&str]| names.iter().find_map(|name| number(value.get(name)?));
    Some([named(&["lon", "lng", "longitude"])?, named(&["lat", "latitude"])?, 0.0])
}
