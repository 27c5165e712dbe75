//! The two stages on the CPU: cells by their boxes, then instances by their spheres.

use std::sync::Arc;

use glam::{DVec3, Vec3, Vec3A, Vec4, Vec4Swizzles};
use rayon::prelude::*;
use throng_model::Sphere;

use super::View;
use super::rule::{RANGE_FADE, Rule, is_kept};
use crate::Batch;
use crate::cells::{Cell, Cells, Changes};
use crate::record::{drawable, hash, largest_scale};

/// A cell's bounds for one model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CellBounds {
    /// The least corner of a box that holds every instance's sphere, in metres.
    pub min: DVec3,
    /// Its greatest corner.
    pub max: DVec3,
    /// The least and greatest scale.
    pub scales: [f32; 2],
}

/// A cell that passed the first stage.
#[derive(Clone, Copy, Debug)]
pub struct CellInView {
    /// Its box's centre, from the view position.
    pub centre: Vec3,
    /// Half its box's size.
    pub half: Vec3,
    /// Metres to its nearest point.
    pub distance: f32,
    /// The first and last steps that its instances may draw.
    pub steps: [usize; 2],
    /// Whether any may be fading out at the end of its range.
    pub at_range: bool,
}

impl CellBounds {
    /// `None` if the cell holds nothing that can be drawn.
    #[inline]
    pub fn new(cell: &Cell, sphere: Sphere, batch: &Batch) -> Option<Self> {
        if cell.live == 0 {
            return None;
        }
        let radius = Vec3A::splat(sphere.radius * cell.scales[1] * 1.0001);
        let (mut low, mut high) = (-radius, radius);
        for (range, along) in cell.axes.iter().zip(sphere.centre.to_array()) {
            let [a, b] = range.map(|axis| axis * along);
            (low, high) = (low + a.min(b), high + a.max(b));
        }
        let [mut min, mut max] = cell.positions;
        if let Some(declared) = &batch.declared_bounds {
            (min, max) = (min.max(declared[0]).min(declared[1]), max.max(declared[0]).min(declared[1]));
        }
        Some(Self { min: min + low.as_dvec3(), max: max + high.as_dvec3(), scales: cell.scales })
    }

    /// The first stage: tests the cell as one object.
    #[inline]
    pub fn in_view(&self, rule: &Rule, view: &View) -> Option<CellInView> {
        let centre = (self.min.midpoint(self.max) - view.position).as_vec3();
        let half = ((self.max - self.min) / 2.0).as_vec3() + rule.padding;
        if !view.frustum.touches_box(centre, half) {
            return None;
        }
        // Widened past any rounding, since space for survivors is set aside from these.
        let farthest = (centre.abs() + half).length() * 1.001 + 1e-3;
        let distance = ((centre.abs() - half).max(Vec3::ZERO).length() - farthest * 1e-4 - 1e-3).max(0.0);
        let finest = rule.step_at(rule.measure(distance, self.scales[1] * 1.001), 0);
        let measure = rule.measure(farthest, self.scales[0] * 0.999);
        let mut coarsest = rule.step_at(measure, finest);
        coarsest += usize::from(coarsest + 1 < rule.steps && measure > rule.starts[coarsest + 1]);
        let at_range = farthest > rule.range * (1.0 - RANGE_FADE);
        (distance < rule.range).then_some(CellInView {
            centre,
            half,
            distance,
            steps: [finest, coarsest],
            at_range,
        })
    }
}

/// One instance that passed both stages.
#[derive(Clone, Copy, Debug)]
pub struct Kept {
    /// Its slot in the batch's cells.
    pub slot: u32,
    /// It draws this step on dither values `0..split`, and the next on `split..present`.
    pub step: u8,
    /// See `step`.
    pub split: u8,
    /// See `step`.
    pub present: u8,
    /// Whether its transform reverses winding.
    pub mirrored: bool,
}

/// Four instances side by side, so that a plane tests them at once.
#[derive(Clone, Default)]
struct Quad {
    centres: [Vec4; 3],
    /// Negative if mirrored, and 0 for an empty slot.
    scales: Vec4,
    fades: [f32; 4],
    hashes: [u32; 4],
}

#[derive(Clone)]
struct CellSpheres {
    origin: DVec3,
    quads: Vec<Quad>,
}

/// The bounding spheres of a batch's instances, laid out for the CPU culler.
#[derive(Clone)]
pub struct Spheres {
    /// The cells they were made from.
    pub cells: Arc<Cells>,
    centre: Vec3,
    spheres: Vec<CellSpheres>,
}

impl Spheres {
    /// The spheres round `centre`, in model space, of each of `batch`'s instances.
    pub fn new(batch: &Batch, centre: Vec3) -> Self {
        let cells = batch.cells();
        let each = (0..cells.cells.len()).into_par_iter().with_min_len(16);
        let spheres = each.map(|cell| gather(batch, &cells, cell, centre)).collect();
        Self { cells, centre, spheres }
    }

    /// Follows an edit, redoing only the cells it touched.
    pub fn update(&mut self, batch: &Batch, centre: Vec3) {
        let cells = batch.cells();
        if Arc::ptr_eq(&cells, &self.cells) && centre == self.centre {
            return;
        }
        let same_shape =
            (centre, cells.slots, cells.cell_size) == (self.centre, self.cells.slots, self.cells.cell_size);
        let (true, Changes::Slots(runs)) = (same_shape, cells.changes_since(&self.cells)) else {
            return *self = Self::new(batch, centre);
        };
        let size = cells.cell_size;
        let mut stale: Vec<_> =
            runs.iter().flat_map(|run| run.start / size..run.end.div_ceil(size)).collect();
        stale.dedup();
        stale.into_iter().for_each(|cell| self.spheres[cell] = gather(batch, &cells, cell, centre));
        self.cells = cells;
    }

    /// The second stage: appends the survivors of one cell, in slot order.
    pub fn cull(&self, cell: usize, seen: &CellInView, rule: &Rule, view: &View, kept: &mut Vec<Kept>) {
        let CellSpheres { origin, quads } = &self.spheres[cell];
        let offset = (*origin - view.position).as_vec3();
        let crosses = |p: &&Vec4| p.xyz().dot(seen.centre) + p.w < p.xyz().abs().dot(seen.half);
        let planes: Vec<_> =
            view.frustum.planes().iter().filter(crosses).map(|p| p.to_array().map(Vec4::splat)).collect();
        let first = cell * self.cells.cell_size;
        for (index, quad) in quads.iter().enumerate() {
            let [x, y, z] = [0, 1, 2].map(|axis| quad.centres[axis] + offset[axis]);
            let scales = quad.scales.abs();
            let radii = scales * rule.sphere.radius;
            let mut inside = scales.cmpgt(Vec4::ZERO);
            for plane in &planes {
                inside &=
                    (plane[0] * x + plane[1] * y + plane[2] * z + plane[3]).cmpge(-(radii + rule.padding));
            }
            let mut lanes = inside.bitmask();
            if lanes == 0 {
                continue;
            }
            let distances =
                (Vec4::from((x * x + y * y + z * z).to_array().map(f32::sqrt)) - radii).max(Vec4::ZERO);
            let (distances, scales) = (distances.to_array(), quad.scales.to_array());
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize % 4;
                lanes &= lanes - 1;
                let choice =
                    rule.choose(distances[lane], scales[lane].abs(), quad.fades[lane], seen.steps[0]);
                if choice.present > 0 && is_kept(quad.hashes[lane], rule.kept_below) {
                    kept.push(Kept {
                        slot: (first + index * 4 + lane) as u32,
                        step: choice.step as u8,
                        split: choice.split as u8,
                        present: choice.present as u8,
                        mirrored: scales[lane] < 0.0,
                    });
                }
            }
        }
    }
}

fn gather(batch: &Batch, cells: &Cells, cell: usize, centre: Vec3) -> CellSpheres {
    let [min, max] = cells.cells[cell].positions;
    let origin = if min.is_finite() { min.midpoint(max) } else { DVec3::ZERO };
    let mut quads = vec![Quad::default(); cells.slots_of(cell).len().div_ceil(4)];
    for (index, slot) in cells.slots_of(cell).enumerate() {
        let id = cells.id_at(slot);
        let Some((instance, (basis, determinant))) = batch.get(id).and_then(|i| Some((i, drawable(i)?)))
        else {
            continue;
        };
        let (quad, lane) = (&mut quads[index / 4], index % 4);
        let point = (instance.position - origin).as_vec3() + basis * centre;
        (0..3).for_each(|axis| quad.centres[axis][lane] = point[axis]);
        quad.scales[lane] = largest_scale(&basis).copysign(determinant);
        quad.fades[lane] = instance.parameters.fade;
        quad.hashes[lane] = hash(id as u32);
    }
    CellSpheres { origin, quads }
}
