//! Cuts a colour map that is larger than any texture of the device into layers. `sample_colour` in `surface.wgsl` reads them.
//!
//! The first layer is an overview: the whole image, from the first mip that fits. The rest are tiles of the finer mips,
//! each amid enough of its neighbours that filtering never shows a seam.

use throng_model::{Mip, Wrap};

/// Anisotropic filtering reads up to this many texels past a tile's edge.
const REACH: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub struct Tiling {
    /// Tiles across and down.
    pub count: [u32; 2],
    /// In texels: a tile, and what is added at each of its sides.
    pub inner: [u32; 2],
    gutter: u32,
    /// The mips that the overview lacks.
    pub skipped: u32,
}

impl Tiling {
    /// The one that takes least memory, of those with at most `most_layers` that are at most `longest` texels wide.
    pub fn new(size: [u32; 2], longest: u32, most_layers: u32) -> Option<Self> {
        let with_side = |side: u32| {
            let skipped = (2 * size[0].max(size[1])).div_ceil(side).next_power_of_two().ilog2();
            let gutter = Some(REACH << skipped).filter(|gutter| 8 * gutter <= side)?;
            let count = size.map(|all| all.div_ceil(side - 2 * gutter));
            let inner = [0, 1].map(|axis| size[axis].div_ceil(count[axis]).next_multiple_of(gutter));
            Some(Self { count, inner, gutter, skipped }).filter(|tiling| tiling.layers() <= most_layers)
        };
        let texels = |it: &Self| it.layer().into_iter().chain([it.layers()]).map(u64::from).product::<u64>();
        (6..=longest.ilog2()).filter_map(|power| with_side(1 << power)).min_by_key(texels)
    }

    pub fn layers(&self) -> u32 {
        1 + self.count[0] * self.count[1]
    }

    pub fn layer(&self) -> [u32; 2] {
        self.inner.map(|inner| inner + 2 * self.gutter)
    }

    /// One mip of one tile, from the same `mip` of the image.
    pub fn cut(&self, tile: u32, level: u32, mip: &Mip, wrap: [Wrap; 2]) -> Mip {
        let (at, size) = ([tile % self.count[0], tile / self.count[0]], [mip.width, mip.height]);
        let [columns, rows] = [0, 1].map(|axis| {
            let first = ((at[axis] * self.inner[axis]) as i32 - self.gutter as i32) >> level;
            let count = (self.layer()[axis] >> level).max(1) as usize;
            (first..).take(count).map(|index| wrap[axis].texel(index, size[axis])).collect::<Vec<_>>()
        });
        picked(mip, &columns, &rows)
    }
}

/// The texels in these columns of these rows.
pub fn picked(mip: &Mip, columns: &[usize], rows: &[usize]) -> Mip {
    let (all, mut texels) = (mip.pixels.as_chunks::<4>().0, Vec::with_capacity(columns.len() * rows.len()));
    for row in rows.iter().map(|y| &all[y * mip.width as usize..]) {
        texels.extend(columns.iter().map(|&x| row[x]));
    }
    Mip { width: columns.len() as u32, height: rows.len() as u32, pixels: texels.into_flattened() }
}
