//! Finding a view of everything, for a scene with no camera.

use glam::{DVec3, Mat3};
use serde::{Deserialize, Serialize};
use throng_scene::{Instance, Placed, Placement, Scene};

/// From the middle of the scene to the camera: +Z, a little above and to the right.
pub(super) const VIEWPOINT: DVec3 = DVec3::new(0.35, 0.4, 1.0);
/// The share of the picture's width or height that the scene's box may fill.
const FILL: f64 = 0.94;
/// A minority is left out if it is this many times farther from the middle than the majority reaches.
const OUTLIER_GAP: f64 = 8.0;
const MAJORITY: f64 = 2.0 / 3.0;

/// A box in the world.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Extent {
    min: DVec3,
    max: DVec3,
}

/// The instances at about one distance from the middle.
#[derive(Clone, Copy)]
struct Shell {
    count: usize,
    nearest: f64,
    reach: f64,
    extent: Extent,
}

impl Extent {
    const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// Holds everything but far outliers, such as the row at 0,0 in a survey.
    pub fn of(scene: &Scene) -> Self {
        let is_ground = |placed: &Placed| {
            scene.placed().iter().any(|p| matches!(&p.placement, Placement::Scatter(s) if s.on == placed.key))
        };
        let shown: Vec<_> = scene.placed().iter().filter(|p| p.style.visible || is_ground(p)).collect();
        let count: usize = shown.iter().map(|placed| count(placed)).sum();
        let sample: Vec<_> =
            shown.iter().flat_map(|p| instances(p).map(move |i| (p, i))).step_by(count / 4096 + 1).collect();
        let mut centres: Vec<_> =
            sample.iter().filter_map(|(p, i)| Some(Self::around(p)(i)?.centre())).collect();
        if centres.is_empty() {
            return Self { min: DVec3::NEG_ONE, max: DVec3::ONE };
        }
        let middle = DVec3::from([0, 1, 2].map(|axis| {
            let half = centres.len() / 2;
            centres.select_nth_unstable_by(half, |a, b| a[axis].total_cmp(&b[axis])).1[axis]
        }));

        // One shell for each power of two sorts the instances by distance, in one pass and with no list of them.
        let mut shells = [Shell { count: 0, nearest: f64::INFINITY, reach: 0.0, extent: Self::EMPTY }; 256];
        for extent in shown.iter().flat_map(|placed| instances(placed).filter_map(Self::around(placed))) {
            let nearest = middle.clamp(extent.min, extent.max).distance(middle);
            let shell = &mut shells[((nearest as f32).to_bits() >> 23) as usize & 255];
            shell.count += 1;
            shell.nearest = shell.nearest.min(nearest);
            shell.reach = shell.reach.max((extent.max - middle).max(middle - extent.min).length());
            shell.extent = shell.extent.union(extent);
        }
        let (mut held, mut reach, mut extent) = (0, 0.0_f64, Self::EMPTY);
        for shell in shells.iter().filter(|shell| shell.count > 0) {
            if held as f64 > MAJORITY * count as f64 && shell.nearest > OUTLIER_GAP * reach {
                break;
            }
            (held, reach, extent) = (held + shell.count, reach.max(shell.reach), extent.union(shell.extent));
        }
        extent
    }

    /// Gives the box round any instance of `placed`.
    fn around(placed: &Placed) -> impl Fn(&Instance) -> Option<Self> + use<> {
        let (bounds, origin) = (placed.model.about_own_origin().bounds(), placed.model.origin());
        move |instance| {
            let instance = instance.moved_to(origin);
            let Mat3 { x_axis, y_axis, z_axis } = instance.basis;
            let half = Mat3::from_cols(x_axis.abs(), y_axis.abs(), z_axis.abs()) * bounds.size() / 2.0;
            let centre = instance.position + (instance.basis * bounds.centre()).as_dvec3();
            let extent = Self { min: centre - half.as_dvec3(), max: centre + half.as_dvec3() };
            (centre.is_finite() && half.is_finite() && half.min_element() >= 0.0).then_some(extent)
        }
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn centre(&self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    /// How far from `target`, towards [`VIEWPOINT`], a camera sees the whole box.
    pub fn distance_to_fit(&self, target: DVec3, fov: f64, aspect: f64) -> f64 {
        let back = VIEWPOINT.normalize();
        let right = DVec3::Y.cross(back).normalize();
        let up = back.cross(right);
        let slope = (fov / 2.0).tan() * FILL;
        let needed = |corner: u32| {
            let mask = glam::BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
            let offset = DVec3::select(mask, self.max, self.min) - target;
            offset.dot(back) + (offset.dot(up).abs() / slope).max(offset.dot(right).abs() / (slope * aspect))
        };
        Some((0..8).map(needed).fold(0.0, f64::max)).filter(|&distance| distance > 0.0).unwrap_or(1.0)
    }
}

fn count(placed: &Placed) -> usize {
    match &placed.placement {
        Placement::One(_) => 1,
        Placement::Batch(batch) => batch.len(),
        _ => 0,
    }
}

fn instances(placed: &Placed) -> Box<dyn Iterator<Item = &Instance> + '_> {
    match &placed.placement {
        Placement::One(instance) => Box::new(std::iter::once(instance)),
        Placement::Batch(batch) => Box::new(batch.iter().map(|(_, instance)| instance)),
        _ => Box::new(std::iter::empty()),
    }
}
