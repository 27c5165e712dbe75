//! How large each impostor is: what its error calls for, or less if the budget is short.

use throng_model::Impostor;

use crate::layout::tables::ROW_TEXELS;

pub const ROW_BYTES: u64 = 16 * ROW_TEXELS as u64;

/// An impostor's views along each side of its grid, and texels along each side of a view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub views: u32,
    pub view_size: u32,
}

/// From 64 KiB to 16 MiB.
const SIZES: [Size; 8] = {
    const fn size(views: u32, view_size: u32) -> Size {
        Size { views, view_size }
    }
    [size(8, 4), size(8, 8), size(8, 16), size(16, 16), size(8, 32), size(12, 42), size(16, 32), size(16, 64)]
};
/// The rows that each impostor may be held to.
const CAPS: [u32; 7] = [1024, 256, 64, 16, 8, 4, 0];

impl Size {
    pub fn views_in_row(self) -> u32 {
        ROW_TEXELS / self.view_size
    }

    /// Rows of views.
    pub fn strips(self) -> u32 {
        self.views.pow(2).div_ceil(self.views_in_row())
    }

    pub fn rows(self) -> u32 {
        self.strips() * self.view_size
    }
}

#[derive(Clone, Copy)]
pub struct Need {
    /// As it was judged.
    pub impostor: Impostor,
    /// Of the model at rest, in its own units.
    pub diameter: f32,
    /// Whether it is drawn at any size, and so needs all its texels.
    pub is_forced: bool,
}

impl Need {
    /// The error at this size, in model units. It grows with the angle between views, and with the texels unless there
    /// would still be two to a pixel.
    pub fn error(&self, size: Size) -> f32 {
        let Impostor { error, views, view_size, .. } = self.impostor;
        let judged_texel = self.diameter / view_size as f32;
        let by_texels = error.min(2.0 * judged_texel) * view_size as f32 / size.view_size as f32;
        by_texels.max(error * views as f32 / size.views as f32)
    }

    /// The smallest of the sizes within `rows` that have the least error.
    fn best_within(&self, rows: u32) -> Option<Size> {
        let mut fitting = SIZES.into_iter().filter(|size| size.rows() <= rows);
        match self.is_forced {
            true => fitting.next_back(),
            false => fitting.min_by(|&a, &b| self.error(a).total_cmp(&self.error(b))),
        }
    }
}

/// Holds all to one cap, so that they fit in `rows`, and gives what is left to the first of them.
pub fn share_out(needs: &[Need], rows: u32) -> Vec<Option<Size>> {
    let rows_of = |size: &Option<Size>| size.map_or(0, |size| u64::from(size.rows()));
    let mut larger: Vec<Option<Size>> = Vec::new();
    for cap in CAPS {
        let mut sizes: Vec<_> = needs.iter().map(|need| need.best_within(cap)).collect();
        if let Some(mut left) = u64::from(rows).checked_sub(sizes.iter().map(rows_of).sum()) {
            for (size, larger) in sizes.iter_mut().zip(&larger) {
                if let Some(rest) = (left + rows_of(size)).checked_sub(rows_of(larger)) {
                    (*size, left) = (*larger, rest);
                }
            }
            return sizes;
        }
        larger = sizes;
    }
    unreachable!("the last cap gives nothing to any")
}

#[cfg(test)]
mod tests {
    use throng_model::Model;

    use super::*;

    #[test]
    fn impostors_take_what_they_need_and_shrink_together_to_fit() {
        let mut impostor = Model::sphere().impostor().unwrap();
        let [fine, coarse] = [1.0, 8.0].map(|error| {
            impostor.error = error;
            Need { impostor, diameter: 64.0, is_forced: false }
        });
        let rows = |sizes: Vec<Option<Size>>| {
            sizes.iter().map(|size| size.map_or(0, Size::rows)).collect::<Vec<_>>()
        };
        assert_eq!(
            rows(share_out(&[fine, coarse, Need { is_forced: true, ..coarse }], 16_384)),
            [1024, 64, 1024]
        );
        assert_eq!(coarse.error(coarse.best_within(1024).unwrap()), 8.0);
        for count in [1, 16, 17, 100, 1000, 4096, 5000] {
            let shared = rows(share_out(&vec![fine; count], 16_384));
            let used: u32 = shared.iter().sum();
            assert!(used <= 16_384 && (count == 1 || used > 15_360), "{count} use {used}");
            assert!(shared.is_sorted_by(|a, b| a >= b));
            assert_eq!(shared.iter().filter(|&&rows| rows > 0).count(), count.min(4096));
        }
        assert!(SIZES.windows(2).all(|pair| pair[0].rows() <= pair[1].rows()));
        assert!(
            SIZES.iter().all(|&size| fine.error(size) >= 64.0 / size.view_size as f32),
            "a texel would show"
        );
    }
}
