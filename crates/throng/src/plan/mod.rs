//! The CPU's share of a frame: what is placed, how it is lit, and which cells each view sees.

mod casters;
mod gatherer;
mod item;
mod lights;
mod shadows;
mod sights;
mod sources;

use glam::DVec3;
use throng_scene::internal::{CellBounds, CellInView, Rule};
use throng_scene::{Placement, Scene};

pub use self::gatherer::Gatherer;
pub use self::item::Item;
pub use self::lights::Lighting;
pub use self::shadows::CASCADES;
pub use self::sights::{Lens, Sight, note_barred_impostors, sights};
use crate::gpu::measure::Tally;

/// The cells of one item that one view sees, nearest first.
pub struct Seen {
    pub item: usize,
    pub rule: Rule,
    pub cells: Vec<(usize, CellInView)>,
    /// Whether any survivor may be drawn on only some of its pixels.
    pub fades: bool,
}

/// A frame's items, and its views: the camera's, then each shadow cascade's.
pub struct Plan<'a> {
    pub items: Vec<Item<'a>>,
    pub sights: Vec<Sight>,
}

impl Item<'_> {
    pub fn tally(&self, level: u8, bins: [u32; 2]) -> Tally {
        let pieces = &self.geometry.levels[usize::from(level)];
        let triangles = pieces.iter().map(|piece| piece.triangles.len() as u64).sum();
        Tally { bins, level: level.into(), triangles, draws: pieces.len() as u64 }
    }
}

/// The least and greatest corner, in metres, of every cell of a scene's visible batches.
pub fn cell_bounds(scene: &Scene) -> Vec<[DVec3; 2]> {
    let mut boxes = Vec::new();
    for placed in scene.placed().iter().filter(|placed| placed.style.visible) {
        if let Placement::Batch(batch) = &placed.placement {
            let (sphere, cells) = (placed.style.sphere(&placed.model), batch.cells());
            boxes.extend(
                cells
                    .cells
                    .iter()
                    .filter_map(|cell| CellBounds::new(cell, sphere, batch))
                    .map(|b| [b.min, b.max]),
            );
        }
    }
    boxes
}
