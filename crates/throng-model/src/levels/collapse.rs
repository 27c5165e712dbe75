//! The calls to meshoptimizer's simplifiers.

use glam::Vec3;
use meshoptimizer_rs::{
    Attributes, Limits, Positions, SimplifiedMesh, SimplifySettings, VertexFlags, Workspace,
};

use crate::Bounds;

/// A model has passed its file's limits already.
fn workspace() -> Workspace {
    Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX })
}

/// `None` if they have no extent.
fn positions(points: &[Vec3]) -> Option<Positions<'_>> {
    let has_extent = Bounds::of(points.iter().copied()).size().max_element().is_normal();
    has_extent.then(|| Positions::from_packed(bytemuck::cast_slice(points)))
}

/// Collapses edges. Each point has one of the `values` for each of the `weights`. `None` if the numbers are unusable.
pub fn collapse_edges(
    faces: &[[u32; 3]],
    points: &[Vec3],
    (values, weights): (Vec<f32>, Vec<f32>),
    flags: &[VertexFlags],
    settings: SimplifySettings,
) -> Option<SimplifiedMesh> {
    let attributes =
        Attributes::from_interleaved(&values, points.len(), weights.len(), weights.len(), 0).ok()?;
    let (indices, positions) = (faces.as_flattened(), positions(points)?);
    meshoptimizer_rs::simplify_with_attributes(
        indices,
        positions,
        attributes,
        &weights,
        Some(flags),
        settings,
        &mut workspace(),
    )
    .ok()
}

/// Merges vertices on a grid, whatever the topology, until about this many `triangles` are left. `None` if none is.
pub fn merge_on_grid(faces: &[[u32; 3]], points: &[Vec3], triangles: usize) -> Option<Vec<u32>> {
    let (indices, positions) = (faces.as_flattened(), positions(points)?);
    let merged = meshoptimizer_rs::simplify_sloppy(
        indices,
        positions,
        None,
        3 * triangles,
        f32::MAX,
        &mut workspace(),
    );
    Some(merged.ok()?.indices).filter(|indices| !indices.is_empty())
}
