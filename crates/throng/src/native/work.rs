//! Cuts a frame's lanes into dispatches, one for each material, and shares out the IDs. See `work.wgsl`.

use bytemuck::{Pod, Zeroable};

use crate::culling::tables::{Lane, Tables};
use crate::gpu::staging::Uniforms;
use crate::plan::{Plan, Sight};
use crate::shading::flags::Flags;
use crate::shading::uniforms::{Occluder, Offsets};

const THREADS: u64 = 128;
/// Enough to fill the largest GPUs several times over; each workgroup loops over its share.
const MOST_WORKGROUPS: u64 = 4096;
/// The largest triangle whose edge functions fit in 32 bits, in pixels.
pub const LARGEST_TRIANGLE: u32 = 1536;
/// Pixels across under which a triangle is always filled by its own thread.
const NEVER_QUEUED: f32 = 12.0;
/// A dispatch's counters: tiles queued, triangles handed over, where they start, how many to draw, and the draw.
pub const HEADER_WORDS: u32 = 8;
pub const TILE_BYTES: u64 = 96;
pub const HANDED_BYTES: u64 = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Run {
    bin: u32,
    first_id: u32,
    first_triangle: u32,
    triangles: u32,
    first_cluster: u32,
    clusters: u32,
    stride: u32,
    level: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Work {
    occluders: [Occluder; 2],
    streams: [u32; 4],
    run_count: u32,
    end_id: u32,
    late_bins: u32,
    phase: u32,
    header: u32,
    workgroups: u32,
    tile_capacity: u32,
    largest: u32,
    double_sided: u32,
    cluster_occlusion: u32,
    rigid: u32,
    padding: f32,
    tile_workgroups: u32,
    unused: [u32; 3],
}

pub type WorkValues = (Work, [Run; 32]);

/// One material of one lane, in one phase.
#[derive(Clone, Copy)]
pub struct Dispatch {
    pub lane: usize,
    pub slot: usize,
    pub offsets: Offsets,
    pub header: u32,
    pub workgroups: u32,
    /// Workgroups for the queued tiles; 0 if no triangle can be large enough.
    pub tile_workgroups: u32,
    pub hands_over: bool,
}

#[derive(Default)]
pub struct Dispatches {
    pub shadows: Vec<Dispatch>,
    pub early: Vec<Dispatch>,
    pub late: Vec<Dispatch>,
    pub header_words: u32,
    /// Entries that the tile queue and the handed list need.
    pub queue_entries: u64,
    /// Whether the picture's receivers are marked, to cull casters by.
    pub marks_receivers: bool,
}

/// An upper bound on how many pixels across something `size` model units long can be.
fn pixels_across(lane: &Lane<'_>, sight: &Sight, step: usize, size: f32) -> f32 {
    let ([distance, measure, scale], view) = (lane.extremes, &sight.view);
    let clip = sight.reversed_clip;
    if view.shadow_texel.is_some() {
        return (size * scale + 2.0 * lane.item.padding)
            * clip.row(0).truncate().length()
            * sight.values.size.x
            / 2.0;
    }
    // Perspective stretches things towards the corners, where the near plane is also furthest off.
    let stretch = 1.0
        + (view.size[0] as f32).hypot(view.size[1] as f32).powi(2) / (2.0 * view.pixels_per_metre).powi(2);
    let near = clip.w_axis.z.abs() * 2.0;
    if view.orthographic || distance < near * stretch || lane.item.padding > 0.0 {
        return f32::INFINITY;
    }
    size * view.pixels_per_metre * stretch * 1.5 / measure.max(lane.seen.rule.starts[step])
}

impl Dispatches {
    /// `None` if the frame might hold more triangles than there are IDs.
    pub fn new(
        plan: &Plan<'_>,
        tables: &Tables<'_>,
        uniforms: &mut Uniforms,
        occluders: [Occluder; 2],
        triangle_size: u32,
        most_entries: u64,
        frozen: bool,
    ) -> Option<Self> {
        let mut all = Self { header_words: HEADER_WORDS, ..Self::default() };
        // Of equal depths the higher ID wins, so IDs are given out backwards: the first stated wins, as in hardware.
        let mut camera_id = 1u32;
        for (index, lane) in tables
            .lanes
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, lane)| !lane.item.flags.contains(Flags::ADDITIVE))
        {
            let (item, sight) = (lane.item, &plan.sights[lane.sight]);
            let draw = uniforms.push(&item.draw);
            for (slot, surface) in item.surfaces.iter().enumerate().rev() {
                let impostor = surface.flags.contains(Flags::IMPOSTOR);
                let (mut runs, mut id) = (Vec::new(), if lane.sight == 0 { camera_id } else { 1 });
                let (mut workgroups, mut triangles, mut pixels) = (0, 0, 0f32);
                for bin in lane.bins() {
                    let Some(piece) =
                        item.geometry.levels[usize::from(bin.level)].iter().find(|piece| piece.slot == slot)
                    else {
                        continue;
                    };
                    let (each, clusters) = (
                        if impostor { 1 } else { piece.triangles.len() as u32 },
                        piece.clusters.len() as u32,
                    );
                    runs.push(Run {
                        bin: bin.bins[0],
                        first_id: id,
                        first_triangle: piece.triangles.start,
                        triangles: each,
                        first_cluster: piece.clusters.start,
                        clusters,
                        stride: piece.stride,
                        level: item.level_word(bin.level) | u32::from(bin.mirrored) << 9,
                    });
                    id = id.checked_add(bin.capacity.checked_mul(each)?)?;
                    triangles += u64::from(bin.capacity * each);
                    workgroups += (u64::from(bin.capacity) * u64::from(clusters))
                        .div_ceil((4 * THREADS / u64::from(piece.stride)).min(THREADS));
                    let longest = if item.is_rigid() && !impostor {
                        piece.longest_edge
                    } else {
                        2.0 * lane.seen.rule.sphere.radius
                    };
                    pixels = pixels.max(if frozen {
                        f32::INFINITY
                    } else {
                        pixels_across(lane, sight, bin.step, longest)
                    });
                }
                if runs.is_empty() {
                    continue;
                }
                camera_id = if lane.sight == 0 { id } else { camera_id };
                let hands_over = !impostor && pixels > triangle_size as f32;
                let tiles = if hands_over || pixels > NEVER_QUEUED {
                    (triangles * (pixels.min(4096.0) as u64 / 64 + 1).pow(2)).min(most_entries)
                } else {
                    0
                };
                all.queue_entries = all.queue_entries.max(tiles);
                let mut work = Work {
                    occluders,
                    streams: [0, 1, 2, 3].map(|stream| stream * item.geometry.vertex_count),
                    run_count: runs.len() as u32,
                    end_id: id,
                    late_bins: lane.late_bins(),
                    workgroups: workgroups.min(MOST_WORKGROUPS) as u32,
                    tile_capacity: tiles as u32,
                    largest: if hands_over { triangle_size } else { LARGEST_TRIANGLE },
                    double_sided: surface.double_sided.into(),
                    cluster_occlusion: u32::from(lane.has_late_phase)
                        << u32::from(lane.is_few_and_rigid() && !impostor),
                    rigid: item.is_rigid().into(),
                    padding: item.padding,
                    tile_workgroups: tiles.div_ceil(THREADS / 32).min(MOST_WORKGROUPS / 2) as u32,
                    ..Work::zeroed()
                };
                for phase in 0..=u32::from(lane.has_late_phase) {
                    (work.phase, work.header) = (phase, all.header_words);
                    all.header_words += HEADER_WORDS;
                    let offsets = Offsets {
                        view: sight.offset,
                        draw,
                        material: surface.values,
                        work: uniforms.push(&work),
                        ..item.offsets
                    };
                    uniforms.extend(&runs);
                    let Work { header, workgroups, tile_workgroups, .. } = work;
                    let list = match (lane.sight, phase) {
                        (0, 0) => &mut all.early,
                        (0, _) => &mut all.late,
                        _ => &mut all.shadows,
                    };
                    list.push(Dispatch {
                        lane: index,
                        slot,
                        offsets,
                        header,
                        workgroups,
                        tile_workgroups,
                        hands_over,
                    });
                }
            }
        }
        // Opaque meshes first, so that cut-outs behind them can skip their texture fetches.
        let cuts_out = |dispatch: &Dispatch| {
            tables.lanes[dispatch.lane].item.surfaces[dispatch.slot].flags.bits()
                & (Flags::CUTOUT | Flags::IMPOSTOR).bits()
        };
        [&mut all.shadows, &mut all.early, &mut all.late]
            .into_iter()
            .for_each(|list| list.sort_by_key(cuts_out));
        // Solid casters are drawn in less time than it takes to mark. `late` is empty with occlusion off.
        all.marks_receivers = all.shadows.iter().any(|caster| cuts_out(caster) != 0) && !all.late.is_empty();
        Some(all)
    }
}
