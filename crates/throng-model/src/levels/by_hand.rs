//! Levels that the user supplies or sizes.

use glam::DVec3;

use super::{Level, Origin, Switch, chain};
use crate::{Model, ModelError, Node, Part};

impl Model {
    /// Adds another model as the next, simpler level. Its materials join this model's slots.
    ///
    /// If it has the same hierarchy and skins, it follows this model's poses. If not, it keeps its rest pose, and must
    /// not be skinned. Automatic levels must be cleared first.
    pub fn add_level(&mut self, simpler: &Model, switch: Switch) -> Result<(), ModelError> {
        self.check_no_automatic_levels()?;
        if simpler.triangles() == 0 {
            return Err(ModelError::Invalid("the level has no triangles".into()));
        }
        if self.origin() != DVec3::ZERO || simpler.origin() != DVec3::ZERO {
            let (mut nearby, gap) = (simpler.about_own_origin().clone(), simpler.origin() - self.origin());
            if gap != DVec3::ZERO {
                nearby.shift(gap.as_vec3());
            }
            self.edit_nearby(|model| model.add_level(&nearby, switch))?;
            // Its file's nodes are not measured from its origin, as the level's are.
            self.forget_source();
            return Ok(());
        }
        let same_rig = self.skins() == simpler.skins() && self.nodes() == simpler.nodes();
        if !same_rig && simpler.parts().iter().any(|part| part.skin.is_some()) {
            return Err(ModelError::Invalid(
                "a skinned level must have the same nodes and skins as its model".into(),
            ));
        }
        let mut model = self.clone();
        let first_node = if same_rig { 0 } else { self.nodes().len() };
        if !same_rig {
            let moved =
                |node: &Node| Node { parent: node.parent.map(|parent| parent + first_node), ..node.clone() };
            model.edit_geometry().nodes.extend(simpler.nodes().iter().map(moved));
        }
        let adopt = |part: &Part| Part {
            material: model.slot_for(&simpler.materials()[part.material]),
            node: part.node.map(|node| node + first_node),
            ..part.clone()
        };
        let parts = simpler.parts().iter().map(adopt).collect();
        let error = chain::distance_between(self, simpler);
        model.push_level(Level { hand_made: true, ..Level::new(parts, error) }, switch)?;
        *self = model;
        Ok(())
    }

    /// Adds the full model, simplified to about `ratio` of its triangles, as the next level. Leaves are not thinned.
    /// Automatic levels must be cleared first.
    pub fn add_simplified_level(&mut self, ratio: f32, switch: Switch) -> Result<(), ModelError> {
        self.check_no_automatic_levels()?;
        if !(ratio > 0.0 && ratio < 1.0) {
            return Err(ModelError::Invalid(format!("a level's ratio must be between 0 and 1, not {ratio}")));
        }
        let level = chain::at_ratio(self.about_own_origin(), ratio).ok_or_else(|| {
            ModelError::Invalid(format!("the model could not be reduced to {ratio} of its triangles"))
        })?;
        self.push_level(level, switch)
    }

    fn check_no_automatic_levels(&self) -> Result<(), ModelError> {
        let automatic = match self.geometry().origin {
            Origin::Built(..) | Origin::Loaded | Origin::Damaged => {
                self.levels()[1..].iter().any(|level| !level.hand_made)
            }
            Origin::None | Origin::ByHand => false,
        };
        if automatic { Err(ModelError::AutomaticLevels) } else { Ok(()) }
    }

    fn push_level(&mut self, mut level: Level, switch: Switch) -> Result<(), ModelError> {
        let last = &self.levels()[self.levels().len() - 1];
        let (given, before) = match switch {
            Switch::Distance(distance) => (*level.distance.insert(distance), last.distance.unwrap_or(0.0)),
            Switch::Error(error) => {
                level.error = error;
                (error, last.error)
            }
            Switch::Measured => (0.0, 0.0),
        };
        if given < before {
            return Err(ModelError::Invalid(format!(
                "levels are added from near to far, but {given} is less than {before}"
            )));
        }
        let levels = [&self.levels()[1..], &[level]].concat();
        self.check_levels(&levels)?;
        self.install(levels, None, Origin::ByHand);
        Ok(())
    }
}
