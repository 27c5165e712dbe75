//! Which instance, and what kind of thing, each pixel shows.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use throng_scene::Key;

use super::id_table::{IdRange, IdTable};
use super::readback::GRAIN;

/// An ID for each pixel.
///
/// IDs count through the scene's things in the order placed, so they stay the same as the camera,
/// the time and the instances' transforms change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ids {
    /// Row by row from the top. 0 is nothing.
    pub pixels: Vec<u32>,
    table: Vec<IdRange>,
    categories: Vec<Key>,
}

/// The pixels that show one instance. Whatever is hidden, or outside the picture, does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InstanceBox {
    /// Its ID, for [`Ids::lookup`].
    pub id: u32,
    /// How many pixels there are.
    pub area: u32,
    /// Their first column and row.
    pub min: [u32; 2],
    /// Their last column and row.
    pub max: [u32; 2],
}

impl InstanceBox {
    /// Its left, top, width and height in pixels, as COCO has a box.
    pub fn xywh(&self) -> [u32; 4] {
        let ([left, top], [right, bottom]) = (self.min, self.max);
        [left, top, right - left + 1, bottom - top + 1]
    }
}

impl Ids {
    pub(super) fn new(pixels: Vec<u32>, IdTable { ranges, categories, .. }: IdTable) -> Self {
        Self { pixels, table: ranges, categories }
    }

    /// The IDs of the placed thing that has this one.
    pub fn range_of(&self, id: u32) -> Option<&IdRange> {
        let range = self.table[..self.table.partition_point(|range| range.first <= id)].last()?;
        (id - range.first < range.count).then_some(range)
    }

    /// The placed thing with this ID, and the instance's ID within it.
    pub fn lookup(&self, id: u32) -> Option<(&Key, usize)> {
        self.range_of(id).map(|range| (&range.key, (id - range.first) as usize))
    }

    /// Every placed thing's IDs, in order.
    pub fn table(&self) -> &[IdRange] {
        &self.table
    }

    /// The [category](crate::Placed::category()) of each class, from class 1 on.
    pub fn categories(&self) -> &[Key] {
        &self.categories
    }

    /// The [class](IdRange::class) at each pixel, row by row from the top. 0 is nothing.
    pub fn classes(&self) -> Vec<u32> {
        let mut classes = vec![0; self.pixels.len()];
        classes.par_chunks_mut(GRAIN).zip(self.pixels.par_chunks(GRAIN)).for_each(|(mut left, ids)| {
            for run in ids.chunk_by(|a, b| a == b) {
                let class = self.range_of(run[0]).map_or(0, |range| range.class);
                left.split_off_mut(..run.len()).unwrap_or_default().fill(class);
            }
        });
        classes
    }
}
