//! The bounds and flags of a run of instances, which do not depend on the model.

use glam::{DVec3, Vec3A};

use crate::record::{drawable, largest_scale};
use crate::repertoire::Repertoire;
use crate::{Instance, InstanceParameters};

/// The smallest cell: one workgroup of the GPU culler.
pub(crate) const SMALLEST_CELL: usize = 256;

/// Counts of instances that deserve a warning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults {
    /// Transforms that are not finite, or flatten the model.
    pub invalid: u32,
    /// Parameters left at `InstanceParameters::default()`.
    pub zeroed: u32,
}

/// What is known of a run of instances.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// The least and greatest position.
    pub positions: [DVec3; 2],
    /// The least and greatest of each basis column, which bound any point of any model.
    pub axes: [[Vec3A; 2]; 3],
    /// The least and greatest scale.
    pub scales: [f32; 2],
    /// Instances that can be drawn.
    pub live: u32,
    /// Instances that cannot.
    pub faults: Faults,
    /// Whether some instance's `fade` may be under 1.
    pub faded: bool,
    /// Whether some instance may have a tint.
    pub tinted: bool,
    /// Whether some instance's parameters may not be neutral.
    pub parameterised: bool,
    /// The bits of a part mask that some instance may have.
    pub hidden: u32,
    /// What they may play.
    pub played: Repertoire,
}

impl Cell {
    pub(crate) const EMPTY: Self = Self {
        positions: [DVec3::INFINITY, DVec3::NEG_INFINITY],
        axes: [[Vec3A::INFINITY, Vec3A::NEG_INFINITY]; 3],
        scales: [f32::INFINITY, 0.0],
        live: 0,
        faults: Faults { invalid: 0, zeroed: 0 },
        faded: false,
        tinted: false,
        parameterised: false,
        hidden: 0,
        played: Repertoire::EMPTY,
    };

    #[inline]
    pub(crate) fn round<'a>(instances: impl Iterator<Item = &'a Instance>) -> Self {
        let mut cell = Self::EMPTY;
        for instance in instances {
            cell.add(instance);
        }
        cell
    }

    #[inline]
    pub(crate) fn union(self, other: Self) -> Self {
        let (a, b) = (self, other);
        Self {
            positions: [a.positions[0].min(b.positions[0]), a.positions[1].max(b.positions[1])],
            axes: [0, 1, 2].map(|i| [a.axes[i][0].min(b.axes[i][0]), a.axes[i][1].max(b.axes[i][1])]),
            scales: [a.scales[0].min(b.scales[0]), a.scales[1].max(b.scales[1])],
            live: a.live + b.live,
            faults: Faults {
                invalid: a.faults.invalid + b.faults.invalid,
                zeroed: a.faults.zeroed + b.faults.zeroed,
            },
            faded: a.faded | b.faded,
            tinted: a.tinted | b.tinted,
            parameterised: a.parameterised | b.parameterised,
            hidden: a.hidden | b.hidden,
            played: a.played.union(b.played),
        }
    }

    pub(crate) fn counter(&mut self, instance: &Instance, can_draw: bool) -> &mut u32 {
        match can_draw {
            true => &mut self.live,
            false if instance.parameters == Default::default() => &mut self.faults.zeroed,
            false => &mut self.faults.invalid,
        }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, instance: &Instance) {
        self.parameterised |= instance.parameters != InstanceParameters::NEUTRAL;
        let Some((basis, _)) = drawable(instance) else {
            return *self.counter(instance, false) += 1;
        };
        self.live += 1;
        self.positions = [self.positions[0].min(instance.position), self.positions[1].max(instance.position)];
        for (range, axis) in self.axes.iter_mut().zip([basis.x_axis, basis.y_axis, basis.z_axis]) {
            *range = [range[0].min(axis), range[1].max(axis)];
        }
        let scale = largest_scale(&basis);
        // Plain comparisons: `min` and `max` are slower, for their care over NaN.
        let [least, greatest] = self.scales;
        self.scales =
            [if scale < least { scale } else { least }, if scale > greatest { scale } else { greatest }];
        self.faded |= instance.parameters.fade < 1.0;
        self.tinted |= instance.parameters.tint != 0.0;
        self.hidden |= instance.hidden;
        self.played.add(&instance.playback);
    }
}
