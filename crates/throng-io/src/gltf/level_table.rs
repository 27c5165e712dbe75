//! What `MSFT_lod` cannot say, kept in `extras.throng`: each level's error, the tolerance and the impostor.

use serde_json::{Value, json};
use throng_model::{Level, Model};

use super::json::Properties;
use crate::Error;

/// The key in `extras` for everything of ours.
pub(super) const OURS: &str = "throng";

/// The key in a node's `extras` for the hints that go with `MSFT_lod`.
pub(super) const SCREEN_COVERAGE: &str = "MSFT_screencoverage";

/// The key, under ours in a mesh's `extras`, for the mesh that stands in for it at each level.
pub(super) const MESH_LEVELS: &str = "levels";

/// The key, beside that, for the table of a mesh whose nodes are instances.
pub(super) const MESH_TABLE: &str = "table";

/// The key, in a table, for the buffer view that holds a cluster hierarchy.
pub(super) const HIERARCHY: &str = "hierarchy";

/// In version 1 an error is only a distance between surfaces. Version 2 has errors that bound whatever can be seen,
/// the impostor's among them, and may list a mesh's levels on the mesh.
pub(super) const VERSION: usize = 2;

#[derive(Clone, Debug)]
pub(super) struct LevelTable {
    pub version: usize,
    pub tolerance: f32,
    pub impostor: bool,
    pub impostor_error: Option<f32>,
    /// False for another tool's levels, whose errors are still to be measured.
    pub has_errors: bool,
    /// Whatever the table has under [`HIERARCHY`].
    pub hierarchy: Value,
    /// The levels after the full one, without their parts.
    pub levels: Vec<Level>,
}

impl LevelTable {
    /// `None` if `table` is not one.
    pub fn read(table: &Value) -> Result<Option<Self>, Error> {
        let version = match table.whole("version")? {
            None => return Ok(None),
            Some(version @ 1..=VERSION) => version,
            Some(other) => {
                return Err(Error::unsupported(format!(
                    "it is version {other}, and the newest known is {VERSION}"
                )));
            }
        };
        let size = |object: &Value, key| match object.number(key)? {
            Some(number) if number < 0.0 => Err(Error::malformed(format!("`{key}` is negative"))),
            number => Ok(number),
        };
        let level = |json: &Value| {
            let error = size(json, "error")?.ok_or_else(|| Error::malformed("`error` is missing"))?;
            let mut level = Level::new(Vec::new(), error);
            level.distance = size(json, "distance")?;
            level.screen_coverage = size(json, "screenCoverage")?;
            level.hand_made = json["handMade"] == true;
            Ok(level)
        };
        Ok(Some(Self {
            version,
            tolerance: size(table, "tolerance")?.unwrap_or(1.0),
            impostor: table["impostor"] == true,
            impostor_error: size(table, "impostorError")?,
            has_errors: true,
            hierarchy: table[HIERARCHY].clone(),
            levels: table.list("levels")?.iter().map(level).collect::<Result<_, Error>>()?,
        }))
    }

    pub fn json_of(model: &Model, version: usize) -> Value {
        let level = |level: &Level| {
            let mut json = json!({ "error": level.error });
            if let Some(distance) = level.distance {
                json["distance"] = distance.into();
            }
            if let Some(coverage) = level.screen_coverage {
                json["screenCoverage"] = coverage.into();
            }
            if level.hand_made {
                json["handMade"] = true.into();
            }
            json
        };
        let mut table = json!({
            "version": version,
            "tolerance": model.tolerance(),
            "impostor": model.impostor().is_some(),
            "levels": model.levels()[1..].iter().map(level).collect::<Vec<_>>(),
        });
        if let Some(error) = model.measured_impostor_error() {
            table["impostorError"] = error.into();
        }
        table
    }
}
