//! Finds the leaf cards in a part: small, separate sheets.

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::raster::NO_CARD;
use crate::levels::topology::{area_vector, chance, corners, first_equal, islands, weld};
use crate::{Bounds, Model, Part};

/// Fewer sheets than this are not a canopy. An opaque material needs more to be taken for one.
const FEWEST_CUTOUTS: usize = 6;
const FEWEST_OPAQUE: usize = 32;

/// Panels, tiles and signs lie in a few planes. Cards are leaves only if this many leave out much of their area.
const FEW_PLANES: usize = 4;
/// The cosine of 3°.
const PARALLEL: f32 = 0.9986;

/// One leaf card, in model space.
pub(super) struct Card {
    pub centre: Vec3,
    pub area: f32,
    pub normal: Vec3,
    /// The direction of its width.
    pub across: Vec3,
    /// Its longest dimension.
    pub length: f32,
    pub uv: Vec2,
    pub colour: Vec3,
}

/// A part's triangles, sorted into leaves and the rest.
#[derive(Default)]
pub(super) struct Foliage {
    pub cards: Vec<Card>,
    /// The card of each vertex.
    pub card_of: Vec<u32>,
    /// Without coincident twins, if the material shows both sides anyway.
    pub leaves: Vec<[u32; 3]>,
    pub solid: Vec<[u32; 3]>,
}

/// Whether cards are turned as leaves are, and not as the sheets of something built.
pub(super) fn face_all_ways<'a>(cards: impl Iterator<Item = &'a Card> + Clone) -> bool {
    let mut left: Vec<&Card> = cards.clone().step_by(1 + cards.count() / 256).collect();
    let area = |cards: &mut dyn Iterator<Item = &&Card>| cards.map(|card| card.area).sum::<f32>();
    let parallel = |a: &Card, b: &Card| a.normal.dot(b.normal).abs() > PARALLEL;
    let all = area(&mut left.iter());
    for _ in 0..FEW_PLANES {
        let planes =
            left.iter().map(|&card| (area(&mut left.iter().filter(|other| parallel(card, other))), card));
        let Some((_, largest)) = planes.max_by(|a, b| a.0.total_cmp(&b.0)) else { return false };
        left.retain(|card| !parallel(largest, card));
    }
    area(&mut left.iter()) > 0.3 * all
}

impl Foliage {
    pub fn of(model: &Model, part: &Part) -> Self {
        Self::find(model, part)
            .unwrap_or_else(|| Self { solid: part.mesh.faces().to_vec(), ..Self::default() })
    }

    fn find(model: &Model, part: &Part) -> Option<Self> {
        let (material, vertices, faces) =
            (&model.materials()[part.material], part.mesh.vertices(), part.mesh.faces());
        let cutout = material.cutoff.is_some();
        let flat =
            model.rest_palette().joint(model.skeleton().binding(part).first_joint).matrix3.determinant()
                == 0.0;
        if flat || !(cutout || material.double_sided) {
            return None;
        }
        let place = weld(vertices);
        let island = islands(&place, faces);
        let fewest = if cutout { FEWEST_CUTOUTS } else { FEWEST_OPAQUE };
        if island.iter().zip(0..).filter(|&(&root, i)| root == i).count() < fewest {
            return None;
        }

        let first_twin = first_equal(faces.len(), |f| {
            let mut key = faces[f].map(|i| place[i as usize]);
            key.sort_unstable();
            key
        });
        let mut last_twin = vec![0; faces.len()];
        first_twin.iter().enumerate().for_each(|(f, &first)| last_twin[first as usize] = f);
        let mut pieces: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
        faces
            .iter()
            .enumerate()
            .for_each(|(f, face)| pieces.entry(island[face[0] as usize]).or_default().push(f));
        let mut pieces: Vec<Vec<usize>> = pieces.into_values().collect();
        pieces.sort_unstable_by_key(|piece| piece[0]);

        let positions = model.posed_positions(part, model.rest_palette());
        let mut found = Self { card_of: vec![NO_CARD; vertices.len()], ..Self::default() };
        for piece in pieces {
            let single: Vec<usize> = piece.iter().copied().filter(|&f| first_twin[f] as usize == f).collect();
            let (card, flatness) = Card::measure(part, &positions, &single);
            let sheet = if cutout { single.len() <= 8 || flatness > 0.3 } else { flatness > 0.6 };
            if !sheet || !card.area.is_normal() {
                found.solid.extend(piece.iter().map(|&f| faces[f]));
                continue;
            }
            piece
                .iter()
                .flat_map(|&f| faces[f])
                .for_each(|i| found.card_of[i as usize] = found.cards.len() as u32);
            if material.double_sided {
                // Twins may have different normals, and rounding lets each win about half the full mesh's pixels. Keeping
                // the same one of every pair would light the whole crown differently.
                let keeps_last = chance(!(found.cards.len() as u32)) < 0.5;
                found.leaves.extend(single.iter().map(|&f| faces[if keeps_last { last_twin[f] } else { f }]));
            } else {
                found.leaves.extend(piece.iter().map(|&f| faces[f]));
            }
            found.cards.push(card);
        }
        (found.cards.len() >= fewest).then_some(found)
    }
}

impl Card {
    /// The card, and how nearly its triangles face one way: 1 when flat, 0 for a tube or a closed shape.
    fn measure(part: &Part, positions: &[Vec3], piece: &[usize]) -> (Self, f32) {
        let vertices = part.mesh.vertices();
        let (mut area, mut facing, mut centre, mut uv, mut colour) =
            (0.0, Vec3::ZERO, Vec3::ZERO, Vec2::ZERO, Vec3::ZERO);
        let faces = || piece.iter().map(|&f| part.mesh.faces()[f]);
        for face in faces() {
            let vector = area_vector(corners(positions, face));
            let third = vector.length() / 3.0;
            (area, facing) = (area + 3.0 * third, facing + vector);
            for i in face.map(|i| i as usize) {
                centre += positions[i] * third;
                uv += vertices.uv0.get(i).map_or(Vec2::ZERO, |&uv| uv.into()) * third;
                colour += vertices.colours.get(i).map_or(Vec3::ZERO, |c| Vec3::from_slice(c)) * third;
            }
        }
        let (centre, normal) = (centre / area, facing.normalize_or(Vec3::Y));
        let offsets = || faces().flatten().map(|i| positions[i as usize] - centre);
        // Power iteration finds the direction in which the card is longest.
        let mut along =
            offsets().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or(Vec3::X);
        for _ in 0..3 {
            along = offsets().map(|offset| offset * offset.dot(along)).sum::<Vec3>().normalize_or(Vec3::X);
        }
        let length = Bounds::of(offsets().map(|offset| Vec3::X * offset.dot(along))).size().x;
        let across = normal.cross(along).normalize_or(along.any_orthonormal_vector());
        (
            Self { centre, area, normal, across, length, uv: uv / area, colour: colour / area },
            facing.length() / area,
        )
    }
}
