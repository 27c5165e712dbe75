//! A tree of boxes, for rays.

use glam::Vec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Bounds;

const LEAF_SIZE: usize = 4;
/// Less work than this is not worth sharing out.
const GRAIN: usize = 4096;

/// Each range of items splits at its middle, so the tree is implicit: node `n` has children `2n` and `2n + 1`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Bvh<T> {
    boxes: Vec<Bounds>,
    items: Vec<(Bounds, T)>,
}

#[derive(Clone, Copy)]
struct Span {
    node: usize,
    start: usize,
    end: usize,
}

impl<T: Copy + Send + Sync> Bvh<T> {
    pub fn new(items: &[(Bounds, T)]) -> Self {
        let centres = items.par_iter().with_min_len(GRAIN).map(|item| item.0.centre()).collect();
        let order = sort_by_place(centres, |count| count / 2);
        let items: Vec<_> = order.par_iter().with_min_len(GRAIN).map(|&at| items[at as usize]).collect();
        let nodes = 2 * items.len().div_ceil(LEAF_SIZE).next_power_of_two();
        let mut tree = Self { boxes: vec![Bounds::EMPTY; nodes], items };
        tree.fit(tree.root());
        tree
    }

    fn root(&self) -> Span {
        Span { node: 1, start: 0, end: self.items.len() }
    }

    fn fit(&mut self, span: Span) -> Bounds {
        self.boxes[span.node] = match span.children() {
            Some([left, right]) => self.fit(left).union(self.fit(right)),
            None => self.items[span.start..span.end].iter().fold(Bounds::EMPTY, |all, it| all.union(it.0)),
        };
        self.boxes[span.node]
    }

    /// Visits items, nearest boxes first. `cost` rates a box, and `visit` returns the new limit: boxes that cost
    /// more than the limit are skipped.
    pub fn search(&self, mut limit: f32, cost: impl Fn(&Bounds) -> f32, mut visit: impl FnMut(T) -> f32) {
        self.descend(self.root(), &mut limit, &cost, &mut visit);
    }

    fn descend(
        &self,
        span: Span,
        limit: &mut f32,
        cost: &impl Fn(&Bounds) -> f32,
        visit: &mut impl FnMut(T) -> f32,
    ) {
        let Some([left, right]) = span.children() else {
            for (bounds, item) in &self.items[span.start..span.end] {
                if cost(bounds) <= *limit {
                    *limit = visit(*item);
                }
            }
            return;
        };
        let (a, b) = ((cost(&self.boxes[left.node]), left), (cost(&self.boxes[right.node]), right));
        let (near, far) = if a.0 <= b.0 { (a, b) } else { (b, a) };
        if near.0 <= *limit {
            self.descend(near.1, limit, cost, visit);
        }
        if far.0 <= *limit {
            self.descend(far.1, limit, cost, visit);
        }
    }
}

impl Span {
    fn children(self) -> Option<[Self; 2]> {
        let middle = self.start + (self.end - self.start) / 2;
        (self.end - self.start > LEAF_SIZE).then_some([
            Self { node: 2 * self.node, end: middle, ..self },
            Self { node: 2 * self.node + 1, start: middle, ..self },
        ])
    }
}

/// The points' indices, split again and again along the longest axis. `middle_of` says where to split a count.
pub(crate) fn sort_by_place(points: Vec<Vec3>, middle_of: fn(usize) -> usize) -> Vec<u32> {
    let mut order: Vec<(Vec3, u32)> = points.into_iter().zip(0..).collect();
    split(&mut order, middle_of);
    order.into_iter().map(|item| item.1).collect()
}

fn split(items: &mut [(Vec3, u32)], middle_of: fn(usize) -> usize) {
    if items.len() <= LEAF_SIZE {
        return;
    }
    let size = Bounds::of(items.iter().step_by(1 + items.len() / 64).map(|item| item.0)).size();
    let axis = if size.x >= size.y.max(size.z) {
        0
    } else if size.y >= size.z {
        1
    } else {
        2
    };
    let middle = middle_of(items.len());
    items.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (left, right) = items.split_at_mut(middle);
    if middle > GRAIN {
        rayon::join(|| split(left, middle_of), || split(right, middle_of));
    } else {
        split(left, middle_of);
        split(right, middle_of);
    }
}
