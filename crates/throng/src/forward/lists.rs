//! Builds the hardware path's draws: one for each item, level, material and handedness.

use std::ops::Range;

use super::deferring::is_worth_deferring;
use super::{Call, Instances, Look};
use crate::Counters;
use crate::assets::vertices::Piece;
use crate::culling::streams::{Stream, Streams};
use crate::culling::tables::{Lane, LaneBin, Tables};
use crate::gpu::Context;
use crate::gpu::staging::Uniforms;
use crate::plan::{Item, Plan, Seen, Sight};
use crate::shading::flags::Flags;
use crate::shading::uniforms::{DrawValues, Offsets};

/// Each view's calls, and the camera's late phase.
#[derive(Default)]
pub struct Lists {
    pub views: Vec<Vec<Call>>,
    pub late: Vec<Call>,
}

pub struct Lister<'a> {
    pub context: &'a mut Context,
    pub encoder: &'a mut wgpu::CommandEncoder,
    pub uniforms: &'a mut Uniforms,
    pub wireframe: bool,
    /// How many more surfaces may be deferred. Each takes this number as its owner's.
    pub owners_left: u32,
}

/// Which survivors a call draws.
#[derive(Clone, Copy)]
struct Bin<'a> {
    item: &'a Item<'a>,
    seen: &'a Seen,
    view: u32,
    step: usize,
    level: u8,
    mirrored: bool,
    /// For each of the item's surfaces: its number as an owner, or 0 if it is shaded as it is drawn.
    owners: &'a [u32],
}

impl Lister<'_> {
    fn indices(&self, triangles: &Range<u32>) -> Range<u32> {
        let each = if self.wireframe { 6 } else { 3 };
        each * triangles.start..each * triangles.end
    }

    fn call(
        &mut self,
        bin: &Bin<'_>,
        piece: &Piece,
        number: u32,
        extra: Flags,
        instances: Instances,
    ) -> Call {
        let (Bin { item, seen, view, step, level, mirrored, owners }, geometry) = (*bin, &bin.item.geometry);
        let surface = &item.surfaces[piece.slot];
        let owner = owners.get(piece.slot).copied().unwrap_or(0);
        let flags = item.flags
            | surface.flags
            | extra
            | Flags::FADE.when(seen.fades)
            | Flags::DEFERRED.when(owner > 0);
        let draw = self.uniforms.push(&DrawValues {
            bin: number,
            level: item.level_word(level),
            owner,
            ..item.draw
        });
        // Many small things go first, near to far, to hide the ground; impostors, which cannot be hidden early, last.
        let kind = if flags.contains(Flags::IMPOSTOR) { 2 } else { u8::from(item.instances() == 1) };
        let indices = if self.wireframe {
            geometry.edges(self.context, self.encoder, &item.group.model)
        } else {
            &geometry.indices
        };
        Call {
            look: Look {
                flags,
                hooks: item.hooks.clone(),
                mirrored,
                double_sided: surface.double_sided,
                lines: self.wireframe,
            },
            offsets: Offsets { view, draw, material: surface.values, ..item.offsets },
            material: surface.bind_group.clone(),
            vertices: geometry.vertices.clone(),
            vertex_count: geometry.vertex_count,
            indices: indices.clone(),
            instances,
            rank: (kind, step),
        }
    }

    /// Numbers the surfaces of a lane that are to be deferred, and adds the calls that shade them.
    fn defer(&mut self, lane: &Lane<'_>, sight: &Sight, calls: &mut Vec<Call>) -> Vec<u32> {
        let Lane { item, seen, page, .. } = *lane;
        let mut owners = vec![0; item.surfaces.len()];
        // Many bins share a surface, and judging one walks all the lane's cells.
        let mut judged = vec![false; item.surfaces.len()];
        for LaneBin { step, level, .. } in lane.bins() {
            for piece in &item.geometry.levels[usize::from(level)] {
                if self.owners_left == 0
                    || std::mem::replace(&mut judged[piece.slot], true)
                    || !is_worth_deferring(lane, piece.slot, &sight.view)
                {
                    continue;
                }
                owners[piece.slot] = self.owners_left;
                self.owners_left -= 1;
                let bin =
                    Bin { item, seen, view: sight.offset, step, level, mirrored: false, owners: &owners };
                let mut call = self.call(&bin, piece, 0, Flags::empty(), Instances::Screen(page));
                call.look.flags = call.look.flags.lighting_only() | Flags::RESOLVE;
                calls.push(call);
            }
        }
        owners
    }

    /// Indirect draws for the lanes that are `wanted`, whose commands are added to `tables`.
    pub fn indirect(
        &mut self,
        plan: &Plan<'_>,
        tables: &mut Tables<'_>,
        wanted: impl Fn(&Lane<'_>) -> bool,
    ) -> Lists {
        let mut lists = Lists { views: vec![Vec::new(); plan.sights.len()], late: Vec::new() };
        for index in 0..tables.lanes.len() {
            let lane = &tables.lanes[index];
            let Lane { item, seen, sight, page, has_late_phase, .. } = *lane;
            let (piecemeal, lane_bins): (_, Vec<_>) =
                (lane.is_few_and_rigid(), lane.bins().filter(|_| wanted(lane)).collect());
            let owners = match sight {
                0 if wanted(lane) => self.defer(lane, &plan.sights[0], &mut lists.views[0]),
                _ => Vec::new(),
            };
            for own in lane_bins {
                let bin = Bin {
                    item,
                    seen,
                    view: plan.sights[sight].offset,
                    step: own.step,
                    level: own.level,
                    mirrored: own.mirrored,
                    owners: &owners,
                };
                for piece in &item.geometry.levels[usize::from(own.level)] {
                    let patches = piece
                        .patches
                        .iter()
                        .filter(|_| piecemeal)
                        .map(|patch| (&patch.triangles, Some(patch)));
                    let mut parts: Vec<_> = patches.collect();
                    parts.extend(parts.is_empty().then_some((&piece.triangles, None)));
                    let mut add = |phase: usize, number: u32, early: Option<u32>| {
                        let first = tables.commands;
                        for (offset, &(triangles, patch)) in (0..).zip(&parts) {
                            let indices = self.indices(triangles);
                            tables.command(
                                index,
                                phase,
                                number,
                                [indices.start, indices.len() as u32],
                                patch,
                                early.map(|early| early + offset),
                            );
                        }
                        let call = self.call(
                            &bin,
                            piece,
                            number,
                            Flags::empty(),
                            Instances::Indirect(page, first..tables.commands),
                        );
                        if phase == 0 { &mut lists.views[sight] } else { &mut lists.late }.push(call);
                        first
                    };
                    let early = add(0, own.bins[0], None);
                    if has_late_phase {
                        add(1, own.bins[1], None);
                        if parts[0].1.is_some() {
                            add(1, own.bins[0], Some(early));
                        }
                    }
                }
            }
        }
        lists.sorted()
    }

    /// Culls on the CPU, into `streams`, and lists direct draws of the survivors.
    pub fn streamed(&mut self, plan: &Plan<'_>, streams: &mut Streams, counters: &mut Counters) -> Lists {
        let mut lists = Lists { views: vec![Vec::new(); plan.sights.len()], late: Vec::new() };
        for (index, sight) in plan.sights.iter().enumerate() {
            for seen in &sight.seen {
                let item = &plan.items[seen.item];
                for Stream { step, level, mirrored, buffer, first, count } in
                    streams.cull(item, seen, sight, (index == 0).then_some(counters))
                {
                    for piece in &item.geometry.levels[usize::from(level)] {
                        let instances =
                            Instances::Streamed(buffer, first, count, self.indices(&piece.triangles));
                        let bin = Bin { item, seen, view: sight.offset, step, level, mirrored, owners: &[] };
                        lists.views[index].push(self.call(&bin, piece, 0, Flags::STREAMED, instances));
                    }
                }
            }
        }
        lists.sorted()
    }
}

impl Lists {
    fn sorted(mut self) -> Self {
        self.views.iter_mut().chain([&mut self.late]).for_each(|calls| calls.sort_by_key(|call| call.rank));
        self
    }
}

/// The draws that bake an item's impostor: its full mesh, once for each view.
pub fn baking(item: &Item<'_>, uniforms: &mut Uniforms) -> Vec<Call> {
    let call = |piece: &Piece| {
        let (surface, tint) = (&item.surfaces[piece.slot], item.materials[piece.slot].tint);
        // The impostor applies the leading material's tint itself.
        let tinted = item.leading_material().is_some_and(|leading| leading.tint == tint);
        let draw = uniforms.push(&DrawValues { bin: tinted.into(), ..item.draw });
        Call {
            look: Look {
                flags: surface.flags | Flags::BAKE,
                hooks: None,
                mirrored: false,
                double_sided: surface.double_sided,
                lines: false,
            },
            offsets: Offsets { draw, material: surface.values, ..item.offsets },
            material: surface.bind_group.clone(),
            vertices: item.geometry.vertices.clone(),
            vertex_count: item.geometry.vertex_count,
            indices: item.geometry.indices.clone(),
            instances: Instances::Views(
                item.draw.impostor_views.pow(2),
                3 * piece.triangles.start..3 * piece.triangles.end,
            ),
            rank: (0, 0),
        }
    };
    item.geometry.levels[0].iter().map(call).collect()
}
