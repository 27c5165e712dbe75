//! A bounding-volume tree over triangles, for rays.

use glam::Vec3;

use crate::Bounds;

const LEAF_SIZE: usize = 4;

/// Each range of triangles splits at its middle, so the tree is implicit: node `n` has children `2n` and `2n + 1`.
pub(crate) struct Bvh {
    boxes: Vec<Bounds>,
    /// Corners, and the place in the list that the tree was built from.
    triangles: Vec<([Vec3; 3], u32)>,
}

#[derive(Clone, Copy)]
struct Span {
    node: usize,
    start: usize,
    end: usize,
}

impl Bvh {
    pub fn new(triangles: &[[Vec3; 3]]) -> Self {
        let order = sort_by_place(triangles.iter().copied(), |count| count / 2);
        let triangles: Vec<_> = order.iter().map(|&id| (triangles[id as usize], id)).collect();
        let nodes = 2 * triangles.len().div_ceil(LEAF_SIZE).next_power_of_two();
        let mut tree = Self { boxes: vec![Bounds::EMPTY; nodes], triangles };
        tree.fit(tree.root());
        tree
    }

    fn root(&self) -> Span {
        Span { node: 1, start: 0, end: self.triangles.len() }
    }

    fn fit(&mut self, span: Span) -> Bounds {
        self.boxes[span.node] = match span.children() {
            Some([left, right]) => self.fit(left).union(self.fit(right)),
            None => Bounds::of(self.triangles[span.start..span.end].iter().flat_map(|(corners, _)| *corners)),
        };
        self.boxes[span.node]
    }

    /// Visits triangles, nearest boxes first. `cost` rates a box, and `visit` returns the new limit: boxes that cost
    /// more than the limit are skipped.
    pub fn search(
        &self,
        mut limit: f32,
        cost: impl Fn(&Bounds) -> f32,
        mut visit: impl FnMut(&[Vec3; 3], u32) -> f32,
    ) {
        self.descend(self.root(), &mut limit, &cost, &mut visit);
    }

    fn descend(
        &self,
        span: Span,
        limit: &mut f32,
        cost: &impl Fn(&Bounds) -> f32,
        visit: &mut impl FnMut(&[Vec3; 3], u32) -> f32,
    ) {
        let Some([left, right]) = span.children() else {
            for (corners, id) in &self.triangles[span.start..span.end] {
                *limit = visit(corners, *id);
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

/// The triangles' indices, split again and again along the longest axis. `middle_of` says where to split a count.
pub(crate) fn sort_by_place(
    triangles: impl Iterator<Item = [Vec3; 3]>,
    middle_of: fn(usize) -> usize,
) -> Vec<u32> {
    let mut order: Vec<(Vec3, u32)> = triangles.zip(0..).map(|(t, id)| (t[0] + t[1] + t[2], id)).collect();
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
    if middle > 4096 {
        rayon::join(|| split(left, middle_of), || split(right, middle_of));
    } else {
        split(left, middle_of);
        split(right, middle_of);
    }
}
