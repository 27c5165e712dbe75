//! Works out a thing's chain, parts and buckets, and writes its rows of the tables. `layout/tables.rs` has their order.

use std::sync::Arc;

use glam::Vec3;
use throng_scene::cull::View;
use throng_scene::internal::{MAX_STEPS, Rule};

use super::buckets::Buckets;
use super::geometry::Geometry;
use super::parts::Common;
use super::shards::Node;
use super::stores::Stores;
use super::thing::{Choosing, Cutting, Share, Tabled, Thing};
use super::upload::Upload;
use crate::gpu::memory::Refusal;
use crate::gpu::pool::Block;
use crate::layout::describe::Shared;
use crate::layout::tables::{self, Cluster, HAND_MADE, NONE, Outfit, Part, Piece, Step};

/// A level with this many clusters is large enough on the screen for some to be hidden and others not.
const PIECEMEAL_CLUSTERS: u32 = 4;

pub struct Tabler<'a, 'b> {
    pub upload: &'a mut Upload<'b>,
    pub stores: &'a mut Stores,
    pub buckets: &'a mut Buckets,
    pub choosing: &'a Choosing,
    /// The camera's.
    pub view: &'a View,
    pub on_gpu: bool,
}

/// A piece, before it has a place.
struct Drawn {
    /// The number of its part.
    number: usize,
    piece: Piece,
    triangles: u32,
}

pub fn level_word(thing: &Thing, level: u8) -> u32 {
    let hand_made = thing.stated.model.levels().get(usize::from(level)).is_some_and(|level| level.hand_made);
    u32::from(level) | (HAND_MADE * u32::from(hand_made))
}

fn pieces_of(thing: &Thing, level: u8) -> Vec<Drawn> {
    let geometry = &thing.look.geometry;
    let Some(pieces) = geometry.levels.get(usize::from(level)) else {
        let piece = Piece { first_cluster: NONE, clusters: 1, ..Piece::default() };
        return vec![Drawn { number: geometry.impostor_part(), piece, triangles: 2 }];
    };
    let drawn = pieces.iter().map(|own| {
        let (shard, clusters) = (
            &geometry.shards[own.shard],
            if thing.copies.traits.masked { &own.apart } else { &own.clusters },
        );
        let first_triangle = shard.triangles.start() + own.runs[0].triangles.start;
        let piece = Piece {
            first_cluster: shard.vertices.start() + shard.first_cluster + Cluster::ROWS * clusters.start,
            clusters: clusters.len() as u32,
            first_triangle: if geometry.is_compact() { NONE } else { first_triangle },
            part: 0,
        };
        Drawn { number: geometry.part_number(own.shard, own.slot), piece, triangles: own.triangles() }
    });
    drawn.collect()
}

fn node_rows(geometry: &Geometry) -> Vec<tables::Node> {
    let row = |Node { group, slot, shard, clusters, .. }: &Node| tables::Node {
        sphere: group.centre.extend(group.radius),
        slack: group.slack.into(),
        error: group.error,
        level: group.level,
        part: geometry.part_number(*shard, *slot) as u32,
        first_cluster: clusters.start,
        clusters: clusters.len() as u32,
        unused: 0,
    };
    geometry.nodes.iter().map(row).collect()
}

fn header(thing: &Thing, rule: &Rule) -> tables::Thing {
    let (stated, sphere) = (&thing.stated, rule.sphere);
    let (played, clips) = (thing.copies.traits.played, stated.model.clips().len());
    let is_played = |clip: Option<usize>| {
        clip.map_or(played.follows || usize::from(played.clips) > clips, |it| played.has(it))
    };
    let bounds = match clips == 0 || thing.look.geometry.clips_kept < clips {
        true if clips == 0 => stated.model.draw_bounds(),
        true => stated.model.bounds_playing(|_| true, true),
        false => stated.model.bounds_playing(is_played, played.mixes),
    };
    let (box_centre, half) = if stated.style.billboard.is_some() {
        (Vec3::ZERO, Vec3::splat(-sphere.radius))
    } else if stated.style.pose().is_some() || thing.moves_vertices() {
        (sphere.centre, Vec3::splat(sphere.radius))
    } else {
        (bounds.min.midpoint(bounds.max), (bounds.max - bounds.min) * 0.5001)
    };
    // An impostor's texels may stand a little outside the model.
    let margin = if thing.grant.is_some() { 0.1 * sphere.radius } else { 0.0 };
    tables::Thing {
        sphere: sphere.centre.extend(sphere.radius),
        box_centre,
        sway: thing.sway.abs(),
        box_half: half + margin,
        range: rule.range,
        steps: rule.steps as u32,
        flags: tables::THING_FADED * u32::from(thing.copies.traits.faded)
            + tables::THING_THINNED * u32::from(stated.is_many)
            + tables::THING_RIGID * u32::from(thing.is_rigid()),
        padding: thing.padding(0.0),
        ..tables::Thing::default()
    }
}

/// Fills in the shares of `tabled`, and returns its rows.
fn rows_of(thing: &Thing, tabled: &mut Tabled) -> Vec<u8> {
    let rule = &tabled.rule;
    let drawn: Vec<_> = rule.levels[..rule.steps].iter().map(|&level| pieces_of(thing, level)).collect();
    let (geometry, mut buckets) = (&thing.look.geometry, Vec::<u32>::new());
    let nodes = if tabled.cutting.is_some() { &geometry.nodes[..] } else { &[] };
    let of_nodes = || nodes.iter().map(|node| geometry.part_number(node.shard, node.slot));
    let numbers = drawn.iter().flatten().map(|drawn| drawn.number).chain(of_nodes());
    for bucket in numbers.filter_map(|number| tabled.buckets.get(number)) {
        buckets.extend((!buckets.contains(bucket)).then_some(bucket));
    }
    let steps = rule.steps as u32;
    let first_share = tables::Thing::ROWS + steps * Step::ROWS;
    let first_part = first_share + steps * buckets.len() as u32;
    let first_piece = first_part + Part::ROWS * tabled.parts.len() as u32;
    let (mut shares, mut pieces) = (Vec::new(), Vec::new());
    for bucket in buckets {
        let row = first_share + shares.len() as u32;
        let first_node = of_nodes().position(|number| tabled.buckets[number] == bucket);
        let mut share =
            Share { bucket, row, clusters: [0; MAX_STEPS], most: [[0; 2]; MAX_STEPS], steps: 0, first_node };
        for (step, drawn) in drawn.iter().enumerate() {
            let (start, mut triangles) = (first_piece + pieces.len() as u32, 0);
            for own in drawn.iter().filter(|drawn| tabled.buckets.get(drawn.number) == Some(&bucket)) {
                pieces.push(Piece { part: first_part + Part::ROWS * own.number as u32, ..own.piece });
                share.clusters[step] += own.piece.clusters;
                triangles += own.triangles;
            }
            let clusters = share.clusters[step];
            share.steps |= u32::from(clusters > 0) << step;
            share.most[..=step]
                .iter_mut()
                .for_each(|most| *most = [most[0].max(clusters), most[1].max(triangles)]);
            shares.push(tables::Share { first_piece: start, clusters, unused: [0; 2] });
        }
        tabled.shares.push(share);
    }
    let step = |(step, drawn): (usize, &Vec<Drawn>)| Step {
        start: rule.starts[step],
        end: rule.ends[step],
        level: level_word(thing, rule.levels[step]),
        piecemeal: (thing.is_rigid()
            && drawn.iter().map(|own| own.piece.clusters).sum::<u32>() >= PIECEMEAL_CLUSTERS)
            .into(),
        triangles: drawn.iter().map(|own| own.triangles).sum(),
        pieces: geometry.kinds(rule.levels[step].into()) as u32,
        unused: [0; 2],
    };
    let steps: Vec<_> = drawn.iter().enumerate().map(step).collect();
    let (mut header, mut outfits) = (header(thing, rule), Vec::new());
    if let Some((Cutting { steps, tolerance, reach }, nodes)) = tabled.cutting.zip(geometry.node_rows.get()) {
        (header.nodes, header.outfits) = (nodes.start(), first_piece + pieces.len() as u32);
        (header.cut_steps, header.tolerance, header.reach) = (steps as u32, tolerance, reach);
        outfits.extend((0..geometry.impostor_part()).map(|number| {
            let shard = &geometry.shards[number / geometry.slot_flags.len()];
            let share = tabled.shares.iter().find(|share| share.bucket == tabled.buckets[number]);
            Outfit {
                part: first_part + Part::ROWS * number as u32,
                shares: share.map_or(0, |share| share.row),
                first_cluster: shard.vertices.start() + shard.first_cluster,
                unused: 0,
            }
        }));
    }
    use bytemuck::{bytes_of, cast_slice};
    [
        bytes_of(&header),
        cast_slice(&steps),
        cast_slice(&shares),
        cast_slice(&tabled.parts),
        cast_slice(&pieces),
        cast_slice(&outfits),
    ]
    .concat()
}

impl Tabler<'_, '_> {
    fn rule(&self, thing: &Thing, impostor: Option<f32>) -> Rule {
        let mut view = *self.view;
        if !thing.depends_on_lens() {
            view.pixels_per_metre = 1.0;
        }
        let mut rule = thing.rule(self.choosing, &view, impostor);
        rule.starts.iter_mut().chain(&mut rule.ends).for_each(|switch| *switch /= view.pixels_per_metre);
        rule
    }

    pub fn table(&mut self, thing: &Thing) -> Result<Tabled, Refusal> {
        let (rule, meshes) = (self.rule(thing, thing.impostor_error()), &thing.look.geometry.levels);
        let impostor_step =
            |rule: &Rule| Some(rule.steps - 1).filter(|&last| usize::from(rule.levels[last]) == meshes.len());
        let common = Common::of(thing, self.choosing, rule.starts != rule.ends);
        let baked = thing
            .grant
            .and_then(|grant| Some(common.impostor(grant.size, self.stores.impostors.baked(grant)?)));
        let unbaked_step = impostor_step(&rule).filter(|_| baked.is_none());
        let (geometry, common) = (&thing.look.geometry, &common);
        let materials = geometry.shards.iter().flat_map(|shard| {
            thing
                .stated
                .materials()
                .enumerate()
                .map(move |(slot, material)| common.material(shard, slot, material))
        });
        let number = |(part, recipe): (Part, _)| {
            let bucket = self.buckets.number(recipe);
            (Part { shading: self.buckets.get(bucket).shading, ..part }, bucket)
        };
        let (parts, buckets): (_, Vec<_>) = materials.chain(baked).map(number).unzip();
        let [has_solids, has_layers] = [false, true].map(|layers| {
            buckets.iter().any(|&bucket| self.buckets.get(bucket).recipe.flags.is_drawn_in(layers))
        });
        let missed_impostor =
            thing.impostor_need(self.choosing).filter(|_| thing.grant.is_none()).and_then(|need| {
                let would_be = self.rule(thing, Some(need.impostor.error));
                Some(would_be.starts[impostor_step(&would_be)?])
            });
        let longest_edge = match thing.is_rigid() && thing.grant.is_none() {
            true => meshes.iter().flatten().map(|piece| piece.longest_edge).fold(0.0, f32::max),
            false => 2.0 * rule.sphere.radius,
        };
        let mut tabled = Tabled {
            cutting: thing.cutting(self.choosing, &rule),
            rule,
            parts,
            buckets,
            shares: Vec::new(),
            has_solids,
            has_layers,
            rows: None,
            longest_edge,
            unbaked_step,
            missed_impostor,
        };
        if self.on_gpu {
            if tabled.cutting.is_some() && geometry.node_rows.get().is_none() {
                _ = geometry.node_rows.set(self.store(bytemuck::cast_slice(&node_rows(geometry)))?);
            }
            tabled.rows = Some(self.store(&rows_of(thing, &mut tabled))?);
        }
        Ok(tabled)
    }

    fn store(&mut self, bytes: &[u8]) -> Result<Arc<Block>, Refusal> {
        let Upload { context, encoder, .. } = &mut *self.upload;
        let (pool, rows) = (&mut self.stores.tables, (bytes.len() / 16) as u32);
        let block = (rows <= pool.sizes.most).then(|| pool.allocate(context, encoder, rows)).transpose()?;
        let block = block
            .filter(|block| block.page == 0)
            .ok_or("the scene has more materials than this device can bind")?;
        context.staging.write(encoder, pool.buffer(&block, 0), 16 * u64::from(block.start()), bytes);
        Ok(block)
    }
}
