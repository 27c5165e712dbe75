//! Where the GPU keeps each matrix and morph weight of a model's palettes.
//!
//! A palette is three rows for each joint that pulls some vertex, and then the weights, four to a row. Each node's
//! weights start a row, since they have keys of their own.

use std::sync::{Arc, Mutex};

use glam::{Affine3A, Mat4, Vec4};
use rustc_hash::FxHashMap;
use throng_model::{Model, Palette};
use throng_scene::internal::Cue;

use crate::gpu::lock;

/// The CPU keeps palettes of about this many joints for each model, since a crowd comes back to the same poses.
const MOST_REMEMBERED: usize = 1 << 18;

#[derive(Default)]
pub struct PaletteLayout {
    /// Those of the model's matrices that are kept, in order.
    pub joints: Vec<usize>,
    /// For each row of weights: its node, and the number there of its first.
    pub weight_rows: Vec<(Option<usize>, usize)>,
    /// For each of the model's weights, its place among the rows'.
    weight_places: Vec<usize>,
    remembered: Mutex<FxHashMap<Cue, Arc<[Vec4]>>>,
}

pub fn rows_of(matrix: Affine3A) -> [Vec4; 3] {
    [0, 1, 2].map(|row| Mat4::from(matrix).row(row))
}

impl PaletteLayout {
    pub fn of(model: &Model) -> Self {
        if !model.is_animated() {
            return Self::default();
        }
        let (skeleton, mut layout) = (model.skeleton(), Self::default());
        let mut is_used = vec![false; skeleton.joints()];
        for part in
            model.levels().iter().flat_map(|level| &level.parts).filter(|part| part.mesh.triangles() > 0)
        {
            let (binding, vertices) = (skeleton.binding(part), part.mesh.vertices());
            let pulls = vertices.joints.as_flattened().iter().zip(vertices.weights.as_flattened());
            is_used[binding.first_joint] |= !binding.skinned;
            for (&joint, _) in pulls.filter(|&(_, &weight)| binding.skinned && weight > 0.0) {
                is_used[binding.first_joint + usize::from(joint)] = true;
            }
        }
        layout.joints = (0..is_used.len()).filter(|&joint| is_used[joint]).collect();
        for (node, number) in skeleton.weight_sources() {
            layout.weight_rows.extend((number % 4 == 0).then_some((node, number)));
            layout.weight_places.push(4 * (layout.weight_rows.len() - 1) + number % 4);
        }
        layout
    }

    /// Its length in threes of rows, which are all called joints where they are counted.
    pub fn length(&self) -> u32 {
        (self.joints.len() + self.weight_rows.len().div_ceil(3)) as u32
    }

    /// Where one of the model's matrices is. It must pull some vertex.
    pub fn joint_place(&self, joint: usize) -> u16 {
        self.joints.binary_search(&joint).unwrap_or(0) as u16
    }

    /// The row of the palette that starts with this one of the model's weights.
    pub fn weight_row(&self, weight: usize) -> u32 {
        (3 * self.joints.len() + self.weight_places[weight] / 4) as u32
    }

    /// The rows for a cue, padded to its length.
    pub fn posed(&self, model: &Model, cue: Cue) -> Arc<[Vec4]> {
        if let Some(known) = lock(&self.remembered).get(&cue) {
            return known.clone();
        }
        let mut rows = self.rows(&model.palette(&cue.pose(model, |_| true)));
        rows.resize(3 * self.length() as usize, Vec4::ZERO);
        let mut remembered = lock(&self.remembered);
        if remembered.len() * self.length() as usize > MOST_REMEMBERED {
            remembered.clear();
        }
        remembered.entry(cue).or_insert(rows.into()).clone()
    }

    pub fn rows(&self, palette: &Palette) -> Vec<Vec4> {
        let mut weights = vec![Vec4::ZERO; self.weight_rows.len()];
        for (place, &weight) in self.weight_places.iter().zip(&palette.weights) {
            weights[place / 4][place % 4] = weight;
        }
        self.joints.iter().flat_map(|&joint| rows_of(palette.joints[joint])).chain(weights).collect()
    }
}
