//! A plant's leaves, thinned and grown.

use glam::{Affine3A, Vec3};
use rayon::prelude::*;

use super::cards::Foliage;
use super::raster::Sheet;
use super::thinning::Merges;
use crate::levels::repeats::Sample;
use crate::levels::topology::{area_vector, compact, corners};
use crate::{Bounds, Mesh, Model, Part};

const TEST_TEXTURE_SIZE: u32 = 256;

/// A plant's cards, part by part. A part that follows another has none of its own.
pub(super) struct Canopy<'a> {
    sample: &'a Sample,
    /// The sample's, with small textures.
    pub model: Model,
    pub foliage: Vec<Foliage>,
    merges: Vec<Merges>,
    /// At rest, in model space.
    pub positions: Vec<Vec<Vec3>>,
    /// Where each part's cards start in a numbering of all of them, and then their total.
    first_card: Vec<usize>,
    /// By part and vertex, the card in that numbering.
    card_numbers: Vec<Vec<u32>>,
}

/// One part of a level, in model space, over the numbering of the full part's vertices.
pub(super) struct Shape {
    positions: Vec<Vec3>,
    pub faces: Vec<[u32; 3]>,
    moved: bool,
}

impl<'a> Canopy<'a> {
    pub fn new(sample: &'a Sample, foliage: Vec<Foliage>) -> Self {
        let (model, mut first_card) = (with_small_textures(&sample.model), vec![0]);
        foliage
            .iter()
            .for_each(|found| first_card.push(first_card[first_card.len() - 1] + found.cards.len()));
        let numbers = |(found, &first): (&Foliage, &usize)| {
            found.card_of.iter().map(|card| card.saturating_add(first as u32)).collect()
        };
        let card_numbers = foliage.iter().zip(&first_card).map(numbers).collect();
        let merges = foliage.par_iter().map(|found| Merges::new(&found.cards)).collect();
        let posed = |(index, part): (usize, &Part)| match sample.leads(index) {
            true => model.posed_positions(part, model.rest_palette()),
            false => Vec::new(),
        };
        let positions = model.parts().iter().enumerate().map(posed).collect();
        Self { sample, model, foliage, merges, positions, first_card, card_numbers }
    }

    pub fn cards(&self) -> usize {
        self.first_card[self.foliage.len()]
    }

    /// The whole plant.
    pub fn full_shapes(&self) -> Vec<Shape> {
        let shape = |(found, positions): (&Foliage, &Vec<Vec3>)| Shape {
            positions: positions.clone(),
            faces: [&found.solid[..], &found.leaves[..]].concat(),
            moved: false,
        };
        self.foliage.iter().zip(&self.positions).map(shape).collect()
    }

    /// The plant with this wood and these leaves, and a share of its cards kept. `growth` is the logarithm of a further
    /// change in each card's area.
    pub fn shapes(&self, [wood, leaves]: [&[Part]; 2], keep: f32, growth: &[f32]) -> Vec<Shape> {
        let shape = |i: usize| {
            let mut shape = Shape { positions: self.positions[i].clone(), faces: Vec::new(), moved: false };
            if !self.sample.leads(i) {
                return shape;
            }
            shape.faces.extend(wood[i].mesh.faces());
            let growth = &growth[self.first_card[i]..self.first_card[i + 1]];
            shape.moved = !growth.is_empty() && (keep < 1.0 || growth.iter().any(|&g| g != 0.0));
            if shape.moved {
                self.thin(i, leaves[i].mesh.faces(), keep, growth, &mut shape);
            } else {
                shape.faces.extend(leaves[i].mesh.faces());
            }
            shape
        };
        (0..self.foliage.len()).map(shape).collect()
    }

    fn thin(&self, part: usize, leaves: &[[u32; 3]], keep: f32, growth: &[f32], shape: &mut Shape) {
        let Foliage { cards, card_of, leaves: all_leaves, .. } = &self.foliage[part];
        let clusters = self.merges[part].keeping(cards, keep);
        let card = |vertex: u32| card_of[vertex as usize] as usize;
        let areas = |faces: &[[u32; 3]]| {
            let mut areas = vec![0.0; cards.len()];
            faces.iter().for_each(|&face| {
                areas[card(face[0])] += area_vector(corners(&shape.positions, face)).length()
            });
            areas
        };
        let (before, now) = (areas(all_leaves), areas(leaves));
        let whole = |face: &[u32; 3]| {
            face.iter().all(|&i| card(i) == card(face[0])) && clusters[card(face[0])].is_some()
        };
        let kept: Vec<[u32; 3]> = leaves.iter().copied().filter(whole).collect();
        let (bounds, binding) =
            (self.model.bounds(), self.model.skeleton().binding(&self.model.parts()[part]));
        let mut reach = vec![Bounds::EMPTY; cards.len()];
        let used = compact(&kept, card_of.len()).0;
        for &vertex in &used {
            let (index, position) = (card(vertex), &mut shape.positions[vertex as usize]);
            let (card, Some(cluster)) = (&cards[index], clusters[index]) else { continue };
            let factor =
                cluster.area / card.area * (before[index] / now[index]).min(2.0) * growth[index].exp();
            // A blade or frond spans much of its plant, so it widens where it stands; a small leaf grows all round.
            let rooted = (3.0 * card.length / bounds.size().max_element() - 0.6).clamp(0.0, 1.0);
            let lengthen = factor.powf(0.5 - 0.45 * rooted);
            let offset = *position - card.centre;
            let widened = card.across * offset.dot(card.across) * (factor / lengthen - lengthen);
            let centre = if binding.skinned { card.centre } else { cluster.centre.lerp(card.centre, rooted) };
            *position = centre + offset * lengthen + widened;
            reach[index] = reach[index].including(*position);
        }
        // Grown cards are nudged back towards the model's box, which keeps the outline and the bounds tight.
        let slack = bounds.size() * 0.03;
        for &vertex in &used {
            let reach = reach[card(vertex)];
            shape.positions[vertex as usize] += (bounds.min - slack - reach.min).max(Vec3::ZERO)
                + (bounds.max + slack - reach.max).min(Vec3::ZERO);
        }
        shape.faces.extend(kept);
    }

    pub fn sheets<'s>(&'s self, shapes: &'s [Shape]) -> Vec<Sheet<'s>> {
        let sheet = |(i, part): (usize, &'s Part)| {
            let leader = self.sample.leaders[i];
            let mut sheet = Sheet::new(&self.model, part, &shapes[leader].positions, &shapes[leader].faces);
            (sheet.cards, sheet.shift) = (&self.card_numbers[leader], self.sample.shift_from_leader(i));
            sheet
        };
        self.model.parts().iter().enumerate().map(sheet).collect()
    }

    /// The sample's parts.
    pub fn parts(&self, shapes: &[Shape]) -> Vec<Part> {
        self.sample.with_meshes(|part| self.mesh(&self.model.parts()[part], &shapes[part]))
    }

    fn mesh(&self, part: &Part, shape: &Shape) -> Mesh {
        if !shape.moved || shape.faces.is_empty() {
            return part.mesh.with_faces(shape.faces.clone());
        }
        let (used, faces) = compact(&shape.faces, shape.positions.len());
        let mut vertices = part.mesh.vertices().gather(&used);
        let (binding, palette) = (self.model.skeleton().binding(part), self.model.rest_palette());
        let to_mesh: Affine3A = palette.joint(binding.first_joint).inverse();
        for (position, &i) in vertices.positions.iter_mut().zip(&used) {
            let shift =
                to_mesh.transform_vector3(shape.positions[i as usize] - palette.place(part, binding, i));
            if shift.is_finite() {
                *position = (Vec3::from(*position) + shift).into();
            }
        }
        Mesh::trusted(vertices.into(), faces.into_flattened())
    }
}

/// Test pictures are small, and would spend their time on cache misses.
fn with_small_textures(model: &Model) -> Model {
    let mut small = model.clone();
    for slot in 0..model.materials().len() {
        if let Some(map) = small.material_mut(slot).and_then(|material| material.colour_map.as_mut()) {
            map.texture = map.texture.picked(TEST_TEXTURE_SIZE);
        }
    }
    small
}
