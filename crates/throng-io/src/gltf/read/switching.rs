//! When each of a file's levels takes over: by our table of errors, or by another tool's coverage hints.

use serde_json::Value;
use throng_model::Level;

use crate::gltf::json::Properties;
use crate::gltf::level_table::{LevelTable, SCREEN_COVERAGE};
use crate::warnings::Warnings;

/// A model has at most 15 levels, the full one included.
pub(super) const MOST_SIMPLER_LEVELS: usize = 14;

/// Where a file gives no hints, its first simpler level takes over below this share of the screen.
const FIRST_COVERAGE: f32 = 0.125;

/// Each further level then takes over at twice the distance.
const COVERAGE_STEP: f32 = 0.25;

/// The table on `object`, unless it is unreadable.
pub(super) fn own_table(object: &Value, warnings: &mut Warnings) -> Option<LevelTable> {
    LevelTable::read(object).unwrap_or_else(|error| {
        warnings.add(format!("the table of level errors is ignored: {error}"));
        None
    })
}

/// Switching for `count` simpler levels: `table` if it describes that many, else the hints of `nodes`.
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
    let mut before: Option<f32> = None;
    let level = |index: usize| {
        // All nodes switch together, so the model waits for the last of them.
        let hinted = hints
            .iter()
            .filter_map(|hints| hints.get(index).copied())
            .filter(|hint| *hint >= 0.0)
            .reduce(f32::min);
        let coverage = hinted.unwrap_or(before.map_or(FIRST_COVERAGE, |before| before * COVERAGE_STEP));
        before = Some(before.map_or(coverage, |before| before.min(coverage)));
        let mut level = Level::new(Vec::new(), 0.0);
        (level.screen_coverage, level.hand_made) = (before, true);
        level
    };
    LevelTable { tolerance, impostor: false, levels: (0..count).map(level).collect() }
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
    table.impostor |= batch.impostor;
}
