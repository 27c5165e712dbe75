//! Sorts lamps into the cells of the view that they shine into. `shader/lamps.wgsl` finds a pixel's cell.

use std::ops::RangeInclusive;

use glam::{Mat3, Mat4, UVec3, Vec2, Vec3, Vec3Swizzles};
use throng_scene::Camera;

use super::lens::Lens;
use crate::layout::light::{Lamp, LampGrid};
use crate::resident::lights::reach_of;

/// Tiles across and down, and slices.
const FINEST: UVec3 = UVec3::new(32, 18, 32);
/// The grid is made coarser until its lists are no longer than this, which bounds the CPU's time.
const MOST_LISTED: usize = 1 << 20;

/// The tiles of one slice that a lamp may shine into.
struct Patch {
    lamp: u32,
    slice: u32,
    tiles: [RangeInclusive<u32>; 2],
}

struct Cutter {
    grid: LampGrid,
    projection: Mat4,
    /// In clip space, for jitter and for impostors.
    margin: Vec2,
}

impl Cutter {
    fn slice_at(&self, depth: f32) -> u32 {
        let LampGrid { nearest, per_metre, slices_per_octave, size, .. } = self.grid;
        ((((depth - nearest) * per_metre).max(0.0).ln_1p() * std::f32::consts::LOG2_E * slices_per_octave)
            as u32)
            .min(size[2] - 1)
    }

    /// The depth at which each slice starts, and the last one ends.
    fn starts(&self) -> Vec<f32> {
        let LampGrid { nearest, per_metre, slices_per_octave, size, .. } = self.grid;
        let start = |slice| nearest + ((slice as f32 / slices_per_octave).exp2() - 1.0) / per_metre;
        [f32::MIN].into_iter().chain((1..size[2]).map(start)).chain([f32::MAX]).collect()
    }

    /// `centre` is in the camera's axes.
    fn add(&self, lamp: u32, (centre, radius): (Vec3, f32), starts: &[f32], patches: &mut Vec<Patch>) {
        // Shaders may round a depth into the next slice.
        let (depth, slack) = (-centre.z, 1e-3 * (centre.z.abs() + radius));
        for slice in self.slice_at(depth - radius - slack)..=self.slice_at(depth + radius + slack) {
            let near = (starts[slice as usize] - slack).max(depth - radius).max(1e-6);
            let far = (starts[slice as usize + 1] + slack).min(depth + radius).max(near);
            let half = (radius.powi(2) - (depth.clamp(near, far) - depth).powi(2)).max(0.0).sqrt();
            let (mut low, mut high) = (Vec2::INFINITY, Vec2::NEG_INFINITY);
            for corner in 0..8 {
                let aside = Vec2::new([-half, half][corner & 1], [-half, half][corner >> 1 & 1]);
                let at = self
                    .projection
                    .project_point3((centre.xy() + aside).extend(-[near, far][corner >> 2]))
                    .xy();
                (low, high) = (low.min(at), high.max(at));
            }
            let (low, high, size) = (low - self.margin, high + self.margin, UVec3::from(self.grid.size).xy());
            if low.max_element() <= 1.0 && high.min_element() >= -1.0 {
                let [first, last] =
                    [low, high].map(|at| ((at * 0.5 + 0.5) * size.as_vec2()).as_uvec2().min(size - 1));
                patches.push(Patch { lamp, slice, tiles: [first.x..=last.x, first.y..=last.y] });
            }
        }
    }
}

/// The words of the grid: where each cell's list starts, and then the lists.
fn lists([across, down, slices]: [u32; 3], patches: &[Patch]) -> Vec<u32> {
    let cells = (across * down * slices) as usize;
    let rows = |patch: &Patch| {
        let (slice, [xs, ys]) = (patch.slice, patch.tiles.clone());
        ys.map(move |y| ((slice * down + y) * across) as usize)
            .map(move |row| row + *xs.start() as usize..row + *xs.end() as usize + 1)
    };
    let mut next = vec![0; cells + 1];
    patches.iter().flat_map(rows).for_each(|row| next[row].iter_mut().for_each(|count| *count += 1));
    let mut end = next.len() as u32;
    next.iter_mut().for_each(|count| (*count, end) = (end, end + *count));
    let mut words = next.clone();
    words.resize(end.next_multiple_of(4) as usize, 0);
    for patch in patches {
        for row in rows(patch) {
            for place in &mut next[row] {
                words[*place as usize] = patch.lamp;
                *place += 1;
            }
        }
    }
    words
}

/// The grid of `lamps`, which is added to the `texels` of the frame's rows.
pub fn lamp_grid(lamps: &[Lamp], camera: &Camera, lens: &Lens, texels: &mut Vec<[u32; 4]>) -> LampGrid {
    let (rotation, mut kept): (Mat3, Vec<Lamp>) = (camera.rotation(), Vec::new());
    let mut spheres = Vec::new();
    for lamp in lamps {
        match reach_of(lamp).map(|(centre, radius)| (rotation * centre, radius)) {
            None => kept.push(*lamp),
            Some((centre, radius)) if centre.z < radius => spheres.push((lamp, (centre, radius))),
            Some(_) => {}
        }
    }
    let everywhere = kept.len() as u32;
    let depths = |(_, (centre, radius)): &(&Lamp, (Vec3, f32))| [-centre.z - radius, -centre.z + radius];
    let [nearest, farthest] = spheres
        .iter()
        .map(depths)
        .fold([f32::MAX, 0.0], |all, own| [all[0].min(own[0].max(0.0)), all[1].max(own[1])]);
    let span = (farthest - nearest).max(1e-3);
    // Slices start about as deep as a lamp is wide, and grow with distance as tiles do.
    let typical = (spheres.iter().map(|it| it.1.1.ln()).sum::<f32>() / spheres.len().max(1) as f32).exp();
    let per_metre =
        1.0 / if camera.is_orthographic() { 8.0 * span } else { (nearest + 4.0 * typical).min(8.0 * span) };
    let (mut size, mut patches) = (FINEST, Vec::new());
    let mut grid = loop {
        let slices_per_octave = size.z as f32 / (1.0 + span * per_metre).log2();
        let grid = LampGrid {
            size: size.into(),
            everywhere,
            nearest,
            per_metre,
            slices_per_octave,
            ..LampGrid::default()
        };
        let margin = 4.0 / Vec2::from(lens.size.map(|side| side as f32));
        let cutter = Cutter { grid, projection: camera.projection(lens.aspect(), true), margin };
        let starts = cutter.starts();
        for (lamp, sphere) in &spheres {
            let before = patches.len();
            cutter.add(kept.len() as u32, *sphere, &starts, &mut patches);
            kept.extend((patches.len() > before).then_some(**lamp));
        }
        let listed: usize =
            patches.iter().map(|it| it.tiles[0].clone().count() * it.tiles[1].clone().count()).sum();
        if listed <= MOST_LISTED || size == UVec3::ONE {
            break grid;
        }
        size = (size / 2).max(UVec3::ONE);
        patches.clear();
        kept.truncate(everywhere as usize);
    };
    (grid.lamps, grid.first_lamp) = (kept.len() as u32, texels.len() as u32);
    texels.extend_from_slice(bytemuck::cast_slice(&kept));
    grid.first_row = texels.len() as u32;
    texels.extend_from_slice(bytemuck::cast_slice(&lists(grid.size, &patches)));
    grid
}
