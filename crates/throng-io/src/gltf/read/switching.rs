//! When each of a file's levels takes over: by our table of errors, or by another tool's coverage hints.

use serde_json::Value;
use throng_model::{Level, Model, ModelError, Part, Switch};

use crate::gltf::json::Properties;
use crate::gltf::level_table::{LevelTable, MESH_TABLE, OURS, SCREEN_COVERAGE, VERSION};
use crate::warnings::Warnings;

/// A model has at most 15 levels, the full one included.
pub(super) const MOST_SIMPLER_LEVELS: usize = 14;

/// The table on `object`, unless it is unreadable.
pub(super) fn own_table(object: &Value, warnings: &mut Warnings) -> Option<LevelTable> {
    readable(&object["extras"][OURS], warnings)
}

/// The table that a mesh has for the nodes that repeat it.
pub(super) fn mesh_table(mesh: &Value, warnings: &mut Warnings) -> Option<LevelTable> {
    readable(&mesh["extras"][OURS][MESH_TABLE], warnings)
}

fn readable(table: &Value, warnings: &mut Warnings) -> Option<LevelTable> {
    LevelTable::read(table).unwrap_or_else(|error| {
        warnings.add(format!("the table of level errors is ignored: {error}"));
        None
    })
}

/// Switching for `count` simpler levels: `table` if it describes that many, else the hints of `nodes`.
/// A level with no hint goes by its measured error.
pub(super) fn choose(
    table: Option<LevelTable>,
    count: usize,
    nodes: &[&Value],
    warnings: &mut Warnings,
) -> LevelTable {
    let tolerance = table.as_ref().map_or(1.0, |table| table.tolerance);
    match table {
        Some(table) if table.levels.len() == count => return table,
        Some(_) => warnings.add("the table of level errors does not match the file's levels, and is ignored"),
        None => {}
    }
    let hints: Vec<Vec<f32>> =
        nodes.iter().map(|node| node["extras"].numbers(SCREEN_COVERAGE).unwrap_or_default()).collect();
    let mut least = f32::MAX;
    let level = |index: usize| {
        // All nodes switch together, so the model waits for the last of them.
        let hinted = hints.iter().filter_map(|hints| hints.get(index).copied()).filter(|hint| *hint >= 0.0);
        let mut level = Level::new(Vec::new(), 0.0);
        level.hand_made = true;
        if let Some(coverage) = hinted.reduce(f32::min) {
            least = least.min(coverage);
            level.screen_coverage = Some(least);
        }
        level
    };
    let levels = (0..count).map(level).collect();
    LevelTable {
        version: VERSION,
        tolerance,
        impostor: false,
        impostor_error: None,
        has_errors: false,
        hierarchy: Value::Null,
        levels,
    }
}

/// How far `parts`, which hang on the nodes of `model`, are from its full mesh.
pub(super) fn measure(model: &Model, parts: &[Part]) -> Result<f32, ModelError> {
    let mut simpler = Model::builder();
    model.materials().iter().for_each(|material| _ = simpler.material(material.clone()));
    model.nodes().iter().for_each(|node| _ = simpler.node(node.clone()));
    model.skins().iter().for_each(|skin| _ = simpler.skin(skin.clone()));
    parts.iter().for_each(|part| simpler.part(part.clone()));
    let mut pair = model.clone();
    pair.add_level(&simpler.build()?, Switch::Measured)?;
    Ok(pair.levels()[1].error)
}

/// Folds in the table of a batch whose instances, at most `scale` times its size, are merged into the model.
pub(super) fn absorb(table: &mut LevelTable, batch: &LevelTable, scale: f32) {
    let Some(coarsest) = batch.levels.last() else { return };
    while table.levels.len() < batch.levels.len() {
        table.levels.push(table.levels.last().cloned().unwrap_or_else(|| Level::new(Vec::new(), 0.0)));
    }
    for (index, level) in table.levels.iter_mut().enumerate() {
        level.error = level.error.max(batch.levels.get(index).unwrap_or(coarsest).error * scale);
    }
    // It knows nothing of the merged copies.
    table.hierarchy = Value::Null;
    table.impostor |= batch.impostor;
    // An impostor of them all has far coarser texels than one of a copy.
    table.impostor_error = None;
}
