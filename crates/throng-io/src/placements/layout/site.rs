//! Reading a table in the system of the land that it stands on.

use glam::DVec2;

use super::{Column, Layout, Position, Sample, median};
use crate::land::Site;
use crate::placements::columns::Quantity::{self, Elevation, X, Y, Z};

/// What a table's coordinates are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Bearings {
    /// Amid its first rows, as the file has them: east and north. `None` if it is not a map.
    pub middle: Option<[f64; 2]>,
    pub has_heights: bool,
}

impl Layout {
    fn as_written(&self, sample: &Sample, quantity: Quantity) -> f64 {
        let factor =
            self.columns.iter().find(|column| column.quantity == quantity).map_or(1.0, |it| it.factor);
        median(self.values(sample, quantity)) / factor
    }

    pub(super) fn bearings(&self, sample: &Sample) -> Bearings {
        match self.position {
            Position::World => Bearings { middle: None, has_heights: self.has(Y) || self.has(Elevation) },
            Position::Map([east, north, up]) | Position::Globe([east, north, up], _) => Bearings {
                middle: Some([east, north].map(|axis| self.as_written(sample, axis))),
                has_heights: self.has(up),
            },
        }
    }

    /// Where the numbers as written lie on one of the `sites`, they are taken to be in its system. Returns whether they
    /// are therefore degrees.
    pub(super) fn adopt(&mut self, sites: &[Site], sample: &Sample, may_turn: bool) -> bool {
        let holds = |site: &Site, axes: [Quantity; 2], northwards: f64| {
            // A survey may reach well past its height map.
            let (middle, [least, greatest]) = (
                DVec2::from(axes.map(|axis| self.as_written(sample, axis))) * DVec2::new(1.0, northwards),
                site.extent,
            );
            middle.clamp(least, greatest).distance(middle) <= (greatest - least).length()
        };
        let (site, axes) = match self.position {
            Position::Map(axes) => (sites.iter().find(|site| holds(site, [axes[0], axes[1]], 1.0)), axes),
            Position::World if may_turn && self.has(Y) => {
                let is_map = |site: &&Site| holds(site, [X, Y], 1.0) && !holds(site, [X, Z], -1.0);
                (sites.iter().find(is_map), [X, Y, Z])
            }
            _ => return false,
        };
        let Some(site) = site else { return false };
        self.position = Position::Map(axes);
        for (axis, unit) in axes.into_iter().zip([site.system.unit, site.system.unit, site.height_unit]) {
            // A column in feet is in the land's feet, of which there are two kinds.
            let is_open =
                |it: &&mut Column| it.heading.unit.is_empty() || (it.factor / unit - 1.0).abs() < 1e-5;
            self.columns
                .iter_mut()
                .filter(|it| it.quantity == axis)
                .filter(is_open)
                .for_each(|it| it.factor = unit);
        }
        site.system.is_in_degrees
    }
}
