//! The two stages on the CPU: cells by their boxes, then instances by their spheres.

use std::sync::Arc;

use glam::{BVec4A, DVec3, Vec3, Vec3A, Vec4, Vec4Swizzles};
use rayon::prelude::*;
use throng_model::Sphere;

use super::View;
use super::rule::{Choice, Rule, is_kept};
use crate::Batch;
use crate::cell::Cell;
use crate::cells::{Cells, Changes};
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

/// A cell's box, measured from a view position.
#[derive(Clone, Copy, Debug)]
pub struct CellFromEye {
    /// Its centre, in metres.
    pub centre: Vec3,
    /// Half its size.
    pub half: Vec3,
    /// Metres to its nearest point, or a little less.
    pub nearest: f32,
    /// Metres to its farthest point, or a little more.
    pub farthest: f32,
    /// Just under the least scale, and just over the greatest.
    pub scales: [f32; 2],
}

/// A cell that passed the first stage.
#[derive(Clone, Copy, Debug)]
pub struct CellInView {
    /// Its box's centre, from the view position.
    pub centre: Vec3,
    /// Half its box's size.
    pub half: Vec3,
    /// The first and last steps that its instances may draw.
    pub steps: [usize; 2],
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

    /// Where the box is from `eye`, once grown by `padding` metres.
    #[inline]
    pub fn seen_from(&self, eye: DVec3, padding: f32) -> CellFromEye {
        let centre = (self.min.midpoint(self.max) - eye).as_vec3();
        let half = ((self.max - self.min) / 2.0).as_vec3() + padding;
        // Widened past any rounding, since only the steps between these are provided for.
        let farthest = (centre.abs() + half).length() * 1.001 + 1e-3;
        let nearest = ((centre.abs() - half).max(Vec3::ZERO).length() - farthest * 1e-4 - 1e-3).max(0.0);
        CellFromEye {
            centre,
            half,
            nearest,
            farthest,
            scales: [self.scales[0] * 0.999, self.scales[1] * 1.001],
        }
    }

    /// The first stage: tests the cell as one object.
    #[inline]
    pub fn in_view(&self, rule: &Rule, view: &View) -> Option<CellInView> {
        let CellFromEye { centre, half, nearest, farthest, scales } =
            self.seen_from(view.position, rule.padding);
        (nearest < rule.range && view.frustum.touches_box(centre, half)).then(|| {
            let steps =
                rule.steps_between(rule.measure(nearest, scales[1]), rule.measure(farthest, scales[0]));
            CellInView { centre, half, steps }
        })
    }
}

/// One instance that passed both stages.
#[derive(Clone, Copy, Debug, Default)]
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

/// Instances culled together: as many as a byte can number.
const BLOCK: usize = 256;

/// For each four-bit mask, the numbers of its set bits a byte each, and how many there are.
const LANES: [(u32, u8); 16] = {
    let mut table = [(0, 0); 16];
    let mut mask = 1usize;
    while mask < 16 {
        let (rest, length) = table[mask & (mask - 1)];
        table[mask] = (rest << 8 | mask.trailing_zeros(), length + 1);
        mask += 1;
    }
    table
};

/// Four instances side by side, so that a plane tests them at once.
#[derive(Clone, Default)]
struct Quad {
    centres: [Vec4; 3],
    /// Negative if mirrored, and 0 for an empty slot.
    scales: Vec4,
}

#[derive(Clone)]
struct CellSpheres {
    origin: DVec3,
    quads: Vec<Quad>,
    // Kept apart because most views read neither, and culling is bound by memory.
    hashes: Vec<[u32; 4]>,
    /// Empty if no instance is faded.
    fades: Vec<f32>,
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
        let CellSpheres { origin, quads, hashes, fades } = &self.spheres[cell];
        let offset = (*origin - view.position).as_vec3();
        let crosses = |p: &&Vec4| p.xyz().dot(seen.centre) + p.w < p.xyz().abs().dot(seen.half);
        let planes: Vec<_> =
            view.frustum.planes().iter().filter(crosses).map(|p| p.to_array().map(Vec4::splat)).collect();
        // Which instances pass is unpredictable, so nothing branches on it. Compaction has loops of its
        // own because a store whose address waits on arithmetic holds up the loads after it.
        let (mut masks, mut squares) = ([0u8; BLOCK / 4], [[0.0; 4]; BLOCK / 4]);
        let (mut passed, mut chosen) = ([0u8; BLOCK + 4], [[Kept::default(); 4]; BLOCK / 4]);
        for (block, quads) in quads.chunks(BLOCK / 4).enumerate() {
            for ((quad, mask), squares) in quads.iter().zip(&mut masks).zip(&mut squares) {
                let [x, y, z] = [0, 1, 2].map(|axis| quad.centres[axis] + offset[axis]);
                let scales = quad.scales.abs();
                let behind = -(scales * rule.sphere.radius + rule.padding);
                let mut inside = scales.cmpgt(Vec4::ZERO);
                for plane in &planes {
                    inside &= (plane[0] * x + plane[1] * y + plane[2] * z + plane[3]).cmpge(behind);
                }
                (*mask, *squares) = (inside.bitmask() as u8, (x * x + y * y + z * z).to_array());
            }
            if !is_kept(u32::MAX, rule.kept_below) {
                for (mask, hashes) in masks.iter_mut().zip(&hashes[block * BLOCK / 4..]) {
                    *mask &= BVec4A::from(hashes.map(|hash| is_kept(hash, rule.kept_below))).bitmask() as u8;
                }
            }
            let mut count = 0;
            for (index, &mask) in masks[..quads.len()].iter().enumerate() {
                let (list, length) = LANES[usize::from(mask) % 16];
                passed[count..count + 4].copy_from_slice(&(list + index as u32 * 0x0404_0404).to_le_bytes());
                count += usize::from(length);
            }
            // The last four are made whole with the block's first slot, and not kept.
            passed[count..count + 4].fill(0);
            let (first, mut vanished) = ((cell * self.cells.cell_size + block * BLOCK) as u32, false);
            for (four, chosen) in passed.as_chunks::<4>().0[..count.div_ceil(4)].iter().zip(&mut chosen) {
                let at = four.map(|slot| (&quads[usize::from(slot) / 4], usize::from(slot) % 4));
                let scales = Vec4::from(at.map(|(quad, lane)| quad.scales.as_ref()[lane]));
                let fade = |slot: u8| fades[block * BLOCK + usize::from(slot)];
                let fades = if fades.is_empty() { Vec4::ONE } else { Vec4::from(four.map(fade)) };
                let lengths = Vec4::from(four.map(|slot| squares.as_flattened()[usize::from(slot)])).sqrt();
                let distances = (lengths - scales.abs() * rule.sphere.radius).max(Vec4::ZERO);
                let Choice { step, split, present } = rule.choose(distances, scales.abs(), fades, seen.steps);
                vanished |= present.contains(&0);
                *chosen = std::array::from_fn(|i| Kept {
                    slot: first + u32::from(four[i]),
                    step: step[i],
                    split: split[i],
                    present: present[i],
                    mirrored: scales.is_negative_bitmask() >> i & 1 == 1,
                });
            }
            let chosen = &chosen.as_flattened()[..count];
            match vanished {
                true => kept.extend(chosen.iter().filter(|chosen| chosen.present > 0)),
                false => kept.extend_from_slice(chosen),
            }
        }
    }
}

fn gather(batch: &Batch, cells: &Cells, cell: usize, centre: Vec3) -> CellSpheres {
    let [min, max] = cells.cells[cell].positions;
    let origin = if min.is_finite() { min.midpoint(max) } else { DVec3::ZERO };
    let mut quads = vec![Quad::default(); cells.slots_of(cell).len().div_ceil(4)];
    let mut hashes = vec![[0; 4]; quads.len()];
    let mut fades = vec![1.0; if cells.cells[cell].faded { 4 * quads.len() } else { 0 }];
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
        hashes[index / 4][lane] = hash(id as u32);
        if let Some(fade) = fades.get_mut(index) {
            *fade = instance.parameters.fade;
        }
    }
    CellSpheres { origin, quads, hashes, fades }
}
