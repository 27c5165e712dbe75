//! A judge of foliage that the fit never sees.
//!
//! Leaves are fitted to block averages, which stay right while leaves grow coarse, or while a bough goes and the gap
//! beside it fills. This looks for those two faults, from other sides and through the solids' rasteriser.

use crate::levels::judge::{Judge, Subject};

/// How far the contrast between neighbouring pixels may change.
const MOST_GRAIN: f32 = 0.2;
/// Single leaves move, so the test for solids is made at pixels this many times as large.
const LEAF_PIXELS: f32 = 4.0;
/// The share of those pixels that may be wrong.
const MOST_MOVED: f32 = 0.04;
/// A plant smaller than this has no grain or shape to judge.
const SMALLEST: f32 = 16.0;

/// `error`, or as much more as it takes for the subject to pass.
pub(in crate::levels) fn second_look(judge: &mut Judge, mut subject: Subject, mut error: f32) -> f32 {
    while judge.diameter() / error >= SMALLEST {
        let size = judge.diameter() / error;
        let mut excess = judge.verdict(&mut subject, size / LEAF_PIXELS).wrong / MOST_MOVED;
        if excess <= 1.0 {
            excess = judge.verdict(&mut subject, size).change_of_grain().abs() / MOST_GRAIN;
        }
        if excess <= 1.0 || excess.is_nan() {
            break;
        }
        // Both faults shrink somewhat faster than the picture does.
        error *= excess.sqrt().clamp(1.1, 2.0);
    }
    error
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::levels::workshop::Workshop;
    use crate::{Material, Mesh, Model, Vertices};

    /// A ball, 2 across, of leaves that face all ways. Those whose place is not `kept` are left out.
    fn canopy(leaves: usize, width: f32, kept: impl Fn(Vec3) -> bool) -> Model {
        let mut random = fastrand::Rng::with_seed(1);
        let mut point = || Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0;
        let all =
            (0..leaves).map(|_| (point().clamp_length_max(1.0), point().normalize().any_orthonormal_pair()));
        let corners = all
            .filter(|&(centre, _)| kept(centre))
            .flat_map(|(centre, (u, v))| [u, v, -u - v].map(|corner| centre + corner * width));
        let positions: Vec<[f32; 3]> = corners.map(Into::into).collect();
        let indices = (0..positions.len() as u32).collect();
        Model::new(
            Mesh::new(Vertices::new(positions), indices).unwrap(),
            Material::new([0.1, 0.4, 0.05]).with_double_sided(true),
        )
    }

    #[test]
    fn coarse_leaves_and_a_lost_bough_are_held_back_and_the_same_leaves_are_not() {
        let workshop = Workshop::new(&canopy(9000, 0.015, |_| true));
        let mut judge = workshop.judge(&workshop.figure, Judge::PLANT_VIEWS);
        let pixel = judge.diameter() / 200.0;
        let mut size_allowed = |level: Model| {
            let error = second_look(&mut judge, (&workshop.figure_of(level.parts())).into(), pixel);
            (200.0 * pixel / error).round()
        };
        assert_eq!(size_allowed(canopy(9000, 0.015, |_| true)), 200.0);
        // The leaves have the same area in all, so their mean over a large block is the same.
        assert!(size_allowed(canopy(360, 0.075, |_| true)) < 80.0);
        assert!(size_allowed(canopy(9000, 0.015, |centre| centre.x < 0.3)) < 80.0);
    }
}
