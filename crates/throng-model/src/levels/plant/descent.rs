//! Ever simpler wood and ever simpler leaves, and the order in which a plant takes them.

use rayon::prelude::*;

use super::cards::Foliage;
use crate::levels::distance::Measure;
use crate::levels::solid::{Body, Joins, Plan, plain, rungs};
use crate::levels::workshop::Workshop;
use crate::{Mesh, Part};

/// The wood or the leaves of every part, at one level of detail.
pub(super) struct Stage {
    /// Over the full parts' vertices.
    pub parts: Vec<Part>,
    /// Those of the leading parts.
    pub triangles: usize,
    /// In model units.
    pub error: f32,
}

/// The first `n` steps make one version of the plant.
pub(super) struct Descent {
    /// The wood's stages, then the leaves'; finest first.
    ladders: [Vec<Stage>; 2],
    /// The ladder that each step descends, least error first.
    steps: Vec<usize>,
}

fn ladder(workshop: &Workshop, faces: impl Fn(usize) -> Mesh, plan: Plan, losses: bool) -> Vec<Stage> {
    let Workshop { sample, paints, .. } = workshop;
    let parts = sample.with_meshes(faces);
    let full = workshop.figure_of(&parts);
    let body = Body::new(&full, sample, Joins::Keep, false);
    let stage =
        |parts: Vec<Part>, error: f32| Stage { triangles: sample.leading_triangles(&parts), parts, error };
    let rungs = rungs(&body, paints, plan, |_, _| {});
    let measured = rungs.par_iter().map(|rung| {
        let parts = plain(sample, &body, &rung.faces);
        let error = full.distance_to(&workshop.figure_of(&parts), Measure { losses, vertices: false });
        stage(parts, error)
    });
    let mut stages = vec![stage(parts, 0.0)];
    stages.par_extend(measured);
    (1..stages.len()).for_each(|i| stages[i].error = stages[i].error.max(stages[i - 1].error));
    stages
}

impl Descent {
    /// `lost_wood_counts` says whether wood that vanishes is an error in itself.
    pub fn new(workshop: &Workshop, foliage: &[Foliage], lost_wood_counts: bool) -> Self {
        let mesh = |part: usize, faces: &[[u32; 3]]| {
            workshop.sample.model.parts()[part].mesh.with_faces(faces.to_vec())
        };
        let cards: usize = foliage.iter().map(|found| found.cards.len()).sum();
        let wood = Plan { ratio: 0.7, last_ratio: 0.7, fewest: 8, most_rungs: usize::MAX };
        let leaves = Plan { fewest: 3 * cards, ..wood };
        let ladders: [Vec<Stage>; 2] = rayon::join(
            || ladder(workshop, |part| mesh(part, &foliage[part].solid), wood, lost_wood_counts),
            || ladder(workshop, |part| mesh(part, &foliage[part].leaves), leaves, true),
        )
        .into();
        let errors = |ladder: usize| ladders[ladder][1..].iter().map(move |stage| (stage.error, ladder));
        let mut steps: Vec<(f32, usize)> = errors(0).chain(errors(1)).collect();
        steps.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { steps: steps.into_iter().map(|(_, ladder)| ladder).collect(), ladders }
    }

    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// The wood and the leaves after some steps.
    pub fn after(&self, steps: usize) -> [&Stage; 2] {
        let leafy = self.steps[..steps].iter().sum::<usize>();
        [&self.ladders[0][steps - leafy], &self.ladders[1][leafy]]
    }
}
