//! Gives a large model its hierarchy, and the whole levels that follow it.

use std::sync::Arc;

use super::chain::{self, Chain};
use super::graph::{Graph, with_own_vertices};
use super::{Level, LevelOptions, MAX_LEVELS, Origin};
use crate::model::Geometry;
use crate::{Model, ModelError, Part};

/// Leaves `most` of the levels, with the last among them. Those that are never drawn go first, and then others evenly.
fn thin_out(levels: &mut Vec<Level>, most: usize) {
    while levels.len() > most
        && let Some(idle) = levels.windows(2).position(|pair| pair[0].error >= pair[1].error)
    {
        levels.remove(idle);
    }
    let (count, mut number) = (levels.len(), 0);
    levels.retain(|_| {
        number += 1;
        number * most / count != (number - 1) * most / count
    });
}

impl Model {
    /// After an error it has the graph's levels, and no hierarchy.
    pub(super) fn crown(
        &mut self,
        graph: Graph,
        options: LevelOptions,
        origin: Origin,
    ) -> Result<(), ModelError> {
        let Graph { mut levels, outline, .. } = graph;
        self.install(levels.clone(), None, Origin::Damaged);
        let hierarchy = self.hierarchy_from(outline)?;
        (1..).zip(&mut levels).for_each(|(number, level)| level.error = hierarchy.error_of(number));

        let top = &levels[levels.len() - 1];
        let compacted = |part: &Part| with_own_vertices(part, vec![part.mesh.faces().to_vec()], |_, _| {});
        let parts = top.parts.iter().map(compacted).collect();
        let geometry = Geometry::new(parts, self.nodes().to_vec(), Vec::new(), Vec::new());
        let Chain { levels: mut whole, impostor_error } = chain::build(
            &Model::assemble(geometry, self.materials().to_vec()),
            options.levels(0),
            self.triangles(),
        );
        let inherited = top.error;
        whole.iter_mut().for_each(|level| level.error = level.error.hypot(inherited));
        let room = options.levels_within(MAX_LEVELS - 1).saturating_sub(levels.len());
        if options.levels > 0 {
            whole.truncate(room);
        }
        thin_out(&mut whole, room);
        levels.extend(whole);
        self.install(levels, impostor_error.map(|error| error.hypot(inherited)), origin);
        self.edit_levels().hierarchy = Some(Arc::new(hierarchy));
        Ok(())
    }
}
