//! What headless rendering returns.

use throng_scene::{Key, Placed, Placement, Scene};

use crate::api::Identity;
use crate::report::Report;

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
    /// The unit shading normal at each pixel's centre, in world axes; zero for the sky.
    pub normals: Option<Vec<[f32; 3]>>,
    /// Pixels that the surface at each pixel's centre has moved, x right and y down. The sky moves as the camera turns.
    pub motion: Option<Vec<[f32; 2]>>,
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
    /// Writes a JPEG for `.jpg` or `.jpeg`, linear OpenEXR for `.exr`, and a PNG for any other name. A missing folder is
    /// made, and the file is replaced whole or not at all.
    #[cfg(feature = "io")]
    pub fn save(&self, path: impl AsRef<std::path::Path>) -> Result<(), crate::Error> {
        Ok(throng_io::save_image(path, [self.width, self.height], &self.pixels)?)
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
    pub(super) fn new(scene: &Scene, pixels: &[Option<Identity>]) -> Self {
        let mut next = 1u32;
        let range = |placed: &Placed| {
            let holder = match &placed.placement {
                Placement::Socket(socket) => scene.get(socket.holder()),
                _ => None,
            };
            let count = match &holder.unwrap_or(placed).placement {
                Placement::Batch(batch) => batch.snapshot().slots() as u32,
                Placement::Gpu(instances) => instances.count(),
                _ => 1,
            };
            let first = next;
            next = next.saturating_add(count);
            IdRange { key: placed.key.clone(), first, count }
        };
        let table: Vec<_> = scene.placed().iter().map(range).collect();
        let id = |Identity { placed, instance, .. }| {
            let IdRange { first, count, .. } = table[placed];
            first.saturating_add(if count == 1 { 0 } else { instance })
        };
        Self { pixels: pixels.iter().map(|pixel| pixel.map_or(0, id)).collect(), table }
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
