//! What a scatter grows on.

use throng_model::Model;

use crate::{Instance, Placed, Placement, Scatter, Scene};

impl Scatter {
    /// The model and transform of its ground, or why nothing can grow.
    pub(crate) fn ground_in(&self, scene: &Scene) -> Result<(Model, Instance), String> {
        match (self.problem(), scene.get(&self.on)) {
            (Some(problem), _) => Err(problem.into()),
            _ if let Some(heights) = &self.heights => Ok((Model::quad(), heights.floor())),
            (_, Some(Placed { model, placement: Placement::One(instance), .. })) => {
                Ok((model.clone(), *instance))
            }
            (_, Some(_)) => Err(format!("it grows on `{}`, which must be a single object", self.on)),
            (_, None) => Err(format!("it grows on `{}`, which is not in the scene", self.on)),
        }
    }
}
