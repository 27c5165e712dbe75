use std::path::Path;

use throng_scene::Rig;

/// What the rest of the file says about every thing.
pub(super) struct Context<'c> {
    pub folder: &'c Path,
    pub rigs: &'c [(&'c str, Rig)],
    pub origin: Option<[f64; 2]>,
    /// Of the map that the world is.
    pub epsg: Option<u32>,
}
