//! Culling on the CPU: survivors are packed into vertex buffers, for devices with no compute shaders.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use throng_scene::cull::View;
use throng_scene::internal::{Cue, Extras, FADE_STEPS, Group, Kept, MAX_STEPS, Record, Rule, Source, hash};
use throng_scene::{Counters, Instance, InstanceParameters};

use super::cut::cut;
use super::outline::Outline;
use super::palettes::{Palettes, Prompter};
use super::rounds::{CAMERA, FIRST_LAMP, TRANSPARENT};
use super::setups::{Setup, Setups};
use super::sighting::Sighting;
use crate::layout::tables::{Part, SLOT_BITS};
use crate::layout::uniforms::Call;
use crate::resident::Resident;
use crate::resident::instances::Stored;
use crate::resident::rows::level_word;
use crate::resident::shards::Piece;
use crate::resident::thing::{Choosing, Cutting, Thing};
use crate::shader::flags::Flags;

/// A cut takes an instance some dozens of draws of its own, which only a level of more triangles than this repays.
const FEWEST_CUT: u32 = 100_000;

/// What the vertex shader needs of a survivor. If its thing is rich, the rest of its `Extras` follow, and two palettes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Streamed {
    record: Record,
    parameters: InstanceParameters,
    /// As on the GPU, with its level in place of a slot.
    survivor: u32,
}

pub fn survivor_words(is_rich: bool) -> usize {
    let more = size_of::<Extras>() - size_of::<InstanceParameters>() + size_of::<[u32; 2]>();
    (size_of::<Streamed>() + usize::from(is_rich) * more) / 4
}

type Survivor<'a> = (Kept, Streamed, &'a Instance, [Option<Cue>; 2]);

/// One piece of one level, for the survivors of one handedness, or as many of them as fit in one buffer.
#[derive(Clone)]
pub struct Stream {
    pub thing: usize,
    pub view: usize,
    step: usize,
    /// `None` for an impostor.
    pub piece: Option<Piece>,
    pub mirrored: bool,
    is_layered: bool,
    pub buffer: usize,
    /// In words.
    pub survivors: Range<usize>,
    pub setup: Setup,
}

pub struct Streams {
    pub buffers: Vec<Vec<u32>>,
    pub streams: Vec<Stream>,
    /// In words.
    per_buffer: usize,
}

fn survivors<'a>(
    prompter: &Prompter<'a>,
    source: &'a Source,
    rule: &Rule,
    view: &View,
    cell: usize,
) -> Vec<Survivor<'a>> {
    let thing = prompter.thing;
    let (own, mut kept) = (&thing.copies.cells[cell], Vec::new());
    let Some(in_view) = own.bounds.in_view(rule, view) else { return Vec::new() };
    let pack = |kept: Kept, instance: &'a Instance, id: u32| {
        let record = Record::new(Some(instance), id);
        (
            kept,
            Streamed { record, parameters: instance.parameters, survivor: 0 },
            instance,
            prompter.cues(instance),
        )
    };
    match (&thing.copies.stored, source.batch()) {
        (Stored::Spheres(spheres), Some(batch)) => {
            spheres.cull(own.slots.start / spheres.cells.cell_size, &in_view, rule, view, &mut kept);
            let found = |kept: Kept| {
                let id = spheres.cells.id_at(kept.slot as usize);
                Some(pack(kept, batch.get(id)?, id as u32))
            };
            kept.into_iter().filter_map(found).collect()
        }
        (Stored::Tiles(tiles), _) => {
            // A plant's identity is not its place in the tile, so the density scale is applied here.
            let (tile, everything) = (&tiles[cell], Rule { kept_below: 1 << 24, ..rule.clone() });
            (0..tile.spheres.cells.cells.len())
                .for_each(|run| tile.spheres.cull(run, &in_view, &everything, view, &mut kept));
            let found = |kept: Kept| {
                let id = Some(tile.identities[kept.slot as usize])
                    .filter(|&id| hash(id) >> 8 < rule.kept_below)?;
                Some(pack(kept, tile.batch.get(kept.slot as usize)?, id))
            };
            kept.into_iter().filter_map(found).collect()
        }
        _ => Vec::new(),
    }
}

/// For each step and handedness: its survivors, and for how many of them it is the finer level.
fn binned(
    thing: &Thing,
    rule: &Rule,
    cells: Vec<Vec<Survivor<'_>>>,
    mut palette: impl FnMut(Option<Cue>) -> u32,
) -> [(Vec<u32>, u64); 2 * MAX_STEPS] {
    let mut bins: [(Vec<u32>, u64); 2 * MAX_STEPS] = Default::default();
    let levels = rule.levels.map(|level| level_word(thing, level));
    let is_rich = thing.is_rich();
    for (kept, streamed, instance, cues) in cells.into_iter().flatten() {
        let bin = 2 * usize::from(kept.step) + usize::from(kept.mirrored);
        bins[bin].1 += 1;
        for (bin, start, end) in [(bin, 0, kept.split), (bin + 2, kept.split, kept.present)]
            .into_iter()
            .filter(|fade| fade.1 < fade.2)
        {
            let survivor =
                (u32::from(start) + u32::from(end - 1) * FADE_STEPS) << SLOT_BITS | levels[bin / 2];
            bins[bin].0.extend_from_slice(bytemuck::cast_slice(&[Streamed { survivor, ..streamed }]));
            if is_rich {
                bins[bin].0.extend_from_slice(&bytemuck::cast_slice(&[Extras::from(instance)])[4..]);
                bins[bin].0.extend(cues.map(&mut palette));
            }
        }
    }
    bins
}

/// The cut of the one survivor whose words these are.
fn cut_for(words: &[u32], thing: &Thing, cutting: &Cutting, rule: &Rule, view: &View) -> Vec<Piece> {
    let record: Record =
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[..size_of::<Record>() / 4]));
    cut(&thing.look.geometry.nodes, cutting, &record, rule, view)
}

impl Streams {
    pub fn new(limits: &wgpu::Limits) -> Self {
        let per_buffer = limits.max_buffer_size.min(1 << 26) as usize / 4;
        Self { buffers: Vec::new(), streams: Vec::new(), per_buffer }
    }

    /// Culls the cells that each view sees, and adds the camera's survivors to `counters`.
    pub fn cull(
        &mut self,
        groups: &[Group],
        Sighting { resident, views, seen }: &Sighting<'_>,
        choosing: &Choosing,
        times: (f64, Option<f64>),
        palettes: &mut Palettes,
        counters: &mut Counters,
    ) {
        for (number, view) in views.culled.iter().enumerate() {
            let seen: Vec<_> = seen.iter().filter(|seen| usize::from(seen.view) == number).collect();
            for cells in seen.chunk_by(|a, b| a.thing == b.thing) {
                let (index, (thing, tabled)) = (cells[0].thing as usize, cells[0].thing(&resident.things));
                let view = if thing.stated.is_many { *view } else { view.density_scale(1.0) };
                let rule = Rule {
                    padding: thing.padding(views.wind_reach),
                    ..thing.rule(choosing, &view, thing.impostor_error())
                };
                let prompter = Prompter { thing, choosing, view: &views.culled[0], times };
                let (each, words) = (cells.par_iter().with_min_len(16), survivor_words(thing.is_rich()));
                let kept = each
                    .map(|seen| survivors(&prompter, &groups[index].source, &rule, &view, seen.cell as usize))
                    .collect();
                let bins = binned(thing, &rule, kept, |cue| palettes.place(index, thing, cue));
                for (bin, (survivors, finer)) in bins.into_iter().enumerate().take(2 * rule.steps) {
                    let (step, level, geometry) =
                        (bin / 2, usize::from(rule.levels[bin / 2]), &thing.look.geometry);
                    let (first, mirrored) =
                        (self.streams.len(), (bin % 2 == 1) != (number == 0 && views.is_mirrored));
                    let stream = |buffer, survivors, piece| {
                        let setup = Setup::default();
                        Stream {
                            thing: index,
                            view: number,
                            step,
                            piece,
                            mirrored,
                            is_layered: false,
                            buffer,
                            survivors,
                            setup,
                        }
                    };
                    let whole = geometry.levels.get(level);
                    let is_large =
                        whole.into_iter().flatten().map(Piece::triangles).sum::<u32>() > FEWEST_CUT;
                    let cutting = tabled.cutting.filter(|cutting| step < cutting.steps && is_large);
                    let at_once = if cutting.is_some() { 1 } else { self.per_buffer / words };
                    for run in survivors.chunks(at_once * words) {
                        let pieces = match cutting {
                            Some(cutting) => Some(cut_for(run, thing, &cutting, &rule, &view)),
                            None => whole.cloned(),
                        };
                        let (buffer, survivors) = self.store(run);
                        let pieces =
                            pieces.map_or(vec![None], |pieces| pieces.into_iter().map(Some).collect());
                        self.streams
                            .extend(pieces.into_iter().map(|piece| stream(buffer, survivors.clone(), piece)));
                    }
                    if number == 0 {
                        let triangles = |it: &Stream| {
                            (it.survivors.len() / words) as u64
                                * u64::from(it.piece.as_ref().map_or(2, Piece::triangles))
                        };
                        counters.instances_drawn += finer;
                        counters.instances_per_level[level] += finer;
                        counters.triangles_drawn += self.streams[first..].iter().map(triangles).sum::<u64>();
                        counters.draws += if survivors.is_empty() { 0 } else { geometry.kinds(level) as u64 };
                    }
                }
            }
        }
    }

    fn store(&mut self, run: &[u32]) -> (usize, Range<usize>) {
        if self.buffers.last().is_none_or(|buffer| buffer.len() + run.len() > self.per_buffer) {
            self.buffers.push(Vec::new());
        }
        let (number, buffer) = (self.buffers.len() - 1, self.buffers.last_mut().expect("there is one"));
        buffer.extend(run);
        (number, buffer.len() - run.len()..buffer.len())
    }

    /// Gives each stream its setup, and puts them in the order that they are drawn. `frames` has the offset of each order's.
    pub fn set_up(
        &mut self,
        Outline { views, draws_layers, .. }: &Outline,
        resident: &Resident,
        setups: &mut Setups<'_>,
        (camera_pass, frames): (Flags, &[u32]),
        are_all_posed: bool,
    ) {
        let thing_of = |stream: &Stream| resident.things[stream.thing].as_ref();
        let in_layers = |stream: &&Stream| {
            stream.view == 0
                && *draws_layers
                && thing_of(stream).and_then(|it| it.tabled.as_ref()).is_some_and(|it| it.has_layers)
        };
        let layered: Vec<_> = self
            .streams
            .iter()
            .filter(in_layers)
            .map(|it| Stream { is_layered: true, ..it.clone() })
            .collect();
        self.streams.extend(layered);
        self.streams.retain_mut(|stream| {
            let Some((thing, tabled)) = thing_of(stream).and_then(|it| Some((it, it.tabled.as_ref()?)))
            else {
                return false;
            };
            let (geometry, piece) = (&thing.look.geometry, stream.piece.as_ref());
            let number = piece.map_or(geometry.impostor_part(), |it| geometry.part_number(it.shard, it.slot));
            let Some((part, &bucket)) = tabled.parts.get(number).zip(tabled.buckets.get(number)) else {
                return false;
            };
            let (flags, (round, view)) =
                (resident.buckets.get(bucket).recipe.flags, views.place_of(stream.view));
            if !flags.is_drawn_in(stream.is_layered) {
                return false;
            }
            let call = Call { view, ..Call::default() };
            stream.setup = match stream.view {
                0 => setups.lit(
                    bucket,
                    call,
                    camera_pass | Flags::STREAMED | Flags::LAYERED.when(stream.is_layered),
                ),
                _ => setups.unlit(resident.buckets.get(bucket).shape, call, Flags::CASTERS | Flags::STREAMED),
            };
            stream.setup.offsets.frame = frames
                [round.map_or(if stream.is_layered { TRANSPARENT } else { CAMERA }, |it| FIRST_LAMP + it)];
            if are_all_posed {
                stream.setup.flags = stream.setup.flags.with_stored_poses();
            }
            stream.setup.offsets.part =
                setups.uniforms.push(&Part { hidden_by: piece.map_or(0, |it| it.hidden_by), ..*part });
            true
        });
        // Many small things go first, near to far, to hide the ground; impostors, which cannot be hidden early, last.
        let is_alone = |stream: &Stream| thing_of(stream).is_some_and(|thing| thing.copies.instances == 1);
        self.streams.sort_by_key(|stream| (stream.piece.is_none(), is_alone(stream), stream.step));
    }
}
