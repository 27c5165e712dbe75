//! Merges neighbouring leaf cards: one of each pair stays, and grows to stand for both.

use glam::Vec3;
use rayon::prelude::*;

use super::cards::Card;
use crate::Bounds;
use crate::levels::topology::chance;

/// How many neighbours along a spatial ordering a card considers, each way.
const WINDOW: usize = 24;

/// The cards that one card stands for.
#[derive(Clone, Copy)]
pub(super) struct Cluster {
    pub card: usize,
    pub centre: Vec3,
    pub area: f32,
}

/// The order in which a part's cards merge, least noticeable first.
pub(super) struct Merges(Vec<(usize, usize)>);

impl Cluster {
    fn each(cards: &[Card]) -> Vec<Option<Self>> {
        cards
            .iter()
            .enumerate()
            .map(|(i, card)| Some(Self { card: i, centre: card.centre, area: card.area }))
            .collect()
    }

    fn absorb(clusters: &mut [Option<Self>], (stays, goes): (usize, usize)) {
        if let (Some(gone), Some(kept)) = (clusters[goes].take(), &mut clusters[stays]) {
            kept.area += gone.area;
            kept.centre = kept.centre.lerp(gone.centre, gone.area / kept.area);
        }
    }

    /// Merging is cheap for small clusters that are close, face the same way and look alike.
    fn cost(&self, other: &Self, cards: &[Card]) -> f32 {
        let (a, b) = (&cards[self.card], &cards[other.card]);
        let turn = 1.0 - a.normal.dot(b.normal).powi(2);
        let look = (4.0 * a.uv.distance_squared(b.uv)).min(1.0) + 4.0 * a.colour.distance_squared(b.colour);
        let gap =
            self.centre.distance_squared(other.centre) + (self.area + other.area) * 0.15 * (turn + look);
        gap * self.area * other.area / (self.area + other.area)
    }
}

impl Merges {
    pub fn new(cards: &[Card]) -> Self {
        let (mut clusters, mut merges) = (Cluster::each(cards), Vec::new());
        loop {
            let mut alive: Vec<Cluster> = clusters.iter().flatten().copied().collect();
            if alive.len() < 2 {
                return Self(merges);
            }
            order_in_space(&mut alive, merges.len() as u32);
            let partner = |i: usize| {
                let near = (i.saturating_sub(WINDOW)..alive.len().min(i + WINDOW + 1)).filter(|&j| j != i);
                near.map(|j| (alive[i].cost(&alive[j], cards), i, j)).min_by(|a, b| a.0.total_cmp(&b.0))
            };
            let mut pairs: Vec<_> =
                (0..alive.len()).into_par_iter().with_min_len(256).filter_map(partner).collect();
            pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut taken = vec![false; alive.len()];
            for &(_, i, j) in &pairs[..pairs.len().div_ceil(3)] {
                if taken[i] || taken[j] {
                    continue;
                }
                (taken[i], taken[j]) = (true, true);
                // Drawing lots by area keeps the mix of colours and normals unbiased.
                let (a, b) = (alive[i], alive[j]);
                let merge = if chance(merges.len() as u32) * (a.area + b.area) < a.area {
                    (a.card, b.card)
                } else {
                    (b.card, a.card)
                };
                Cluster::absorb(&mut clusters, merge);
                merges.push(merge);
            }
        }
    }

    /// By card: what it stands for when a share of the cards is kept, or nothing if it has gone.
    pub fn keeping(&self, cards: &[Card], share: f32) -> Vec<Option<Cluster>> {
        let mut clusters = Cluster::each(cards);
        let merges = (cards.len() as f32 * (1.0 - share)).round() as usize;
        self.0.iter().take(merges).for_each(|&merge| Cluster::absorb(&mut clusters, merge));
        clusters
    }
}

/// Sorts so that neighbours in the list are near in space. The cuts move with the seed, so that no pair is always parted.
fn order_in_space(clusters: &mut [Cluster], seed: u32) {
    if clusters.len() <= WINDOW / 2 {
        return;
    }
    let axis = Bounds::of(clusters.iter().map(|cluster| cluster.centre)).size().max_position();
    let cut = (clusters.len() as f32 * (0.35 + 0.3 * chance(seed))) as usize;
    clusters.select_nth_unstable_by(cut, |a, b| a.centre[axis].total_cmp(&b.centre[axis]));
    let (left, right) = clusters.split_at_mut(cut);
    order_in_space(left, seed.wrapping_mul(2).wrapping_add(1));
    order_in_space(right, seed.wrapping_mul(2).wrapping_add(2));
}
