//! Culling on the CPU: survivors are packed into vertex buffers, for devices with no compute shaders.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use throng_scene::internal::{CellInView, FADE_STEPS, Kept, MAX_STEPS, PlaybackRecord, Record, Rule, hash};
use throng_scene::{Counters, InstanceParameters};

use crate::instances::Stored;
use crate::plan::{Item, Seen, Sight};

/// A survivor with everything the vertex shader needs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Streamed {
    record: Record,
    parameters: InstanceParameters,
    playback: PlaybackRecord,
    /// As on the GPU, with no slot.
    survivor: u32,
}

/// One bin's survivors, or as many of them as fit in one buffer.
pub struct Stream {
    pub step: usize,
    pub level: u8,
    pub mirrored: bool,
    pub buffer: usize,
    pub first: usize,
    pub count: u32,
}

pub struct Streams {
    pub buffers: Vec<Vec<Streamed>>,
    per_buffer: usize,
}

fn survivors(
    item: &Item<'_>,
    rule: &Rule,
    sight: &Sight,
    cell: usize,
    in_view: &CellInView,
) -> Vec<(Kept, Streamed)> {
    let mut kept = Vec::new();
    let pack = |instance: &throng_scene::Instance, id: u32| Streamed {
        record: Record::new(Some(instance), id),
        parameters: instance.parameters,
        playback: instance.playback.into(),
        survivor: 0,
    };
    match &item.stored {
        Stored::CpuBatch(batch, spheres) => {
            spheres.cull(
                item.cells[cell].slots.start / spheres.cells.cell_size,
                in_view,
                rule,
                &sight.view,
                &mut kept,
            );
            let found = |kept: Kept| {
                let id = spheres.cells.id_at(kept.slot as usize);
                Some((kept, pack(batch.get(id)?, id as u32)))
            };
            kept.into_iter().filter_map(found).collect()
        }
        Stored::CpuTiles(tiles) => {
            // A plant's identity is not its place in the tile, so the density scale is applied here.
            let (tile, everything) = (&tiles[cell], Rule { kept_below: 1 << 24, ..rule.clone() });
            (0..tile.spheres.cells.cells.len())
                .for_each(|run| tile.spheres.cull(run, in_view, &everything, &sight.view, &mut kept));
            let found = |kept: Kept| {
                let id = Some(tile.identities[kept.slot as usize])
                    .filter(|&id| hash(id) >> 8 < rule.kept_below)?;
                Some((kept, pack(tile.batch.get(kept.slot as usize)?, id)))
            };
            kept.into_iter().filter_map(found).collect()
        }
        Stored::Gpu(_) => Vec::new(),
    }
}

impl Streams {
    pub fn new(limits: &wgpu::Limits) -> Self {
        Self {
            buffers: Vec::new(),
            per_buffer: limits.max_buffer_size.min(1 << 26) as usize / size_of::<Streamed>(),
        }
    }

    /// Culls what one view sees of one item, and adds it to `counters` if given.
    pub fn cull(
        &mut self,
        item: &Item<'_>,
        seen: &Seen,
        sight: &Sight,
        mut counters: Option<&mut Counters>,
    ) -> Vec<Stream> {
        let each = seen.cells.par_iter().with_min_len(16);
        let cells: Vec<_> =
            each.map(|(cell, in_view)| survivors(item, &seen.rule, sight, *cell, in_view)).collect();
        let mut bins: [(Vec<Streamed>, u32); 2 * MAX_STEPS] = Default::default();
        for (kept, streamed) in cells.into_iter().flatten() {
            let bin = 2 * usize::from(kept.step) + usize::from(kept.mirrored);
            bins[bin].1 += 1;
            for (bin, start, end) in [(bin, 0, kept.split), (bin + 2, kept.split, kept.present)]
                .into_iter()
                .filter(|fade| fade.1 < fade.2)
            {
                bins[bin].0.push(Streamed {
                    survivor: (u32::from(start) + u32::from(end - 1) * FADE_STEPS) << 22,
                    ..streamed
                });
            }
        }
        let mut streams = Vec::new();
        for (bin, (survivors, finer)) in bins.into_iter().enumerate().take(2 * seen.rule.steps) {
            let (step, level) = (bin / 2, seen.rule.levels[bin / 2]);
            if let Some(counters) = &mut counters {
                item.tally(level, [0; 2]).add(counters, survivors.len() as u32, finer);
            }
            for run in survivors.chunks(self.per_buffer) {
                if self.buffers.last().is_none_or(|buffer| buffer.len() + run.len() > self.per_buffer) {
                    self.buffers.push(Vec::new());
                }
                let buffer = self.buffers.len() - 1;
                streams.push(Stream {
                    step,
                    level,
                    mirrored: bin % 2 == 1,
                    buffer,
                    first: self.buffers[buffer].len(),
                    count: run.len() as u32,
                });
                self.buffers[buffer].extend(run);
            }
        }
        streams
    }
}
