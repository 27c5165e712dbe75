//! What headless rendering returns.

use throng_scene::internal::{Group, Source};

use crate::{Key, Placement, Report, Scene};

/// One finished frame.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Picture {
    /// The picture itself.
    pub colour: Image,
    /// Metres along the view at each pixel's centre, row by row; infinity for the sky.
    pub depth: Option<Vec<f32>>,
    /// Which instance is at each pixel's centre.
    pub ids: Option<Ids>,
    /// The frame's report, with its own measurement.
    pub report: Report,
}

/// Eight-bit sRGB pixels.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
    /// Red, green, blue and alpha, row by row from the top. Alpha is 255.
    pub pixels: Vec<u8>,
}

impl Image {
    /// Writes a PNG. The file is replaced whole or not at all.
    #[cfg(feature = "io")]
    pub fn save(&self, path: impl AsRef<std::path::Path>) -> Result<(), crate::Error> {
        Ok(throng_io::save_png(path, [self.width, self.height], &self.pixels)?)
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image({}x{})", self.width, self.height)
    }
}

/// The IDs that one placed thing owns.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IdRange {
    /// The thing.
    pub key: Key,
    /// The ID of its instance 0.
    pub first: u32,
    /// How many it owns. An object or a whole scatter has one.
    pub count: u32,
}

/// An ID for each pixel.
///
/// IDs count through the scene's things in the order placed, so they stay the same as the camera,
/// the time and the instances' transforms change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ids {
    /// Row by row from the top. 0 is nothing.
    pub pixels: Vec<u32>,
    table: Vec<IdRange>,
}

impl Ids {
    /// `texels` hold a group's number plus one, and an instance in it.
    pub(super) fn new(scene: &Scene, groups: &[Group], texels: &[[u32; 4]]) -> Self {
        let mut next = 1u32;
        let range = |placed: &crate::Placed| {
            let count = match &placed.placement {
                Placement::Batch(batch) => batch.snapshot().slots() as u32,
                Placement::Gpu(instances) => instances.count(),
                _ => 1,
            };
            let first = next;
            next = next.saturating_add(count);
            IdRange { key: placed.key.clone(), first, count }
        };
        let table: Vec<_> = scene.placed().iter().map(range).collect();
        let id = |&[group, instance, ..]: &[u32; 4]| {
            let group = groups.get(group.checked_sub(1)? as usize)?;
            let objects = matches!(group.source, Source::Objects(_));
            let range = &table[*group.entries.get(if objects { instance as usize } else { 0 })? as usize];
            Some(range.first.saturating_add(if range.count == 1 { 0 } else { instance }))
        };
        Self { pixels: texels.iter().map(|texel| id(texel).unwrap_or(0)).collect(), table }
    }

    /// The placed thing with this ID, and the instance's ID within it.
    pub fn lookup(&self, id: u32) -> Option<(&Key, usize)> {
        let range = self.table[..self.table.partition_point(|range| range.first <= id)].last()?;
        (id - range.first < range.count).then_some((&range.key, (id - range.first) as usize))
    }

    /// Every placed thing's IDs, in order.
    pub fn table(&self) -> &[IdRange] {
        &self.table
    }
}
