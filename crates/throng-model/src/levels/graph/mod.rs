//! Builds a cluster hierarchy, level by level and every group of a level at once.

mod assemble;
mod divide;
mod drift;
mod fit;
mod land;
mod looks;
mod sheet;
mod surface;

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::Vec3A;
use rayon::prelude::*;

use self::assemble::concatenated;
pub(super) use self::assemble::{Graph, with_own_vertices};
pub use self::divide::sort_into_clusters;
use self::divide::{GROUP_TRIANGLES, Legacy, Share, divide};
use self::drift::{Changes, Drift, Simpler, measure};
use self::fit::{fitted, masses, samples};
use self::land::{Land, Leaving};
use self::looks::{Looks, Refit};
use self::sheet::Sheet;
use self::surface::Surface;
use super::nearest::Nearest;
use super::paint::Paint;
use super::{Level, LevelOptions};
use crate::hierarchy::NO_GROUP;
use crate::progress::Task;
use crate::{Mesh, Model, Part};

/// A smaller model is drawn whole as quickly: a cut needs a bucket of its own, which takes an H200 about 0.1 ms.
const FEWEST_TRIANGLES: usize = 400_000;
/// The last level has at most this many. Below it, whole levels do better, having no borders to keep.
const TOP_TRIANGLES: usize = 150_000;
/// The levels that it aims for after the full one, and the most that it may have.
const AIMED_LEVELS: usize = 4;
const MOST_LEVELS: usize = 10;
/// A level must have at most this share of the triangles of the one before.
const WORTHWHILE: f32 = 0.8;
/// With a greater share of cut-outs than this, a model is left to the judge of plants.
const MOST_CUT_OUT: f32 = 0.2;

/// A place that no group has, and one that several have or that may not move.
const UNOWNED: u32 = u32::MAX;
const SHARED: u32 = u32::MAX - 1;

fn is_wanted(model: &Model, options: LevelOptions) -> bool {
    let (all, mut seen) = (model.triangles(), HashSet::new());
    let triangles = |keep: &mut dyn FnMut(&&Part) -> bool| -> usize {
        model.parts().iter().filter(keep).map(|part| part.mesh.triangles()).sum()
    };
    let distinct = triangles(&mut |part| seen.insert(part.mesh.identity()));
    let cut_out = triangles(&mut |part| model.materials()[part.material].cutoff.is_some());
    let pays = options.levels == 0 && distinct >= FEWEST_TRIANGLES.max(all / 4);
    options.hierarchy.unwrap_or(pays)
        && !model.is_animated()
        && all > GROUP_TRIANGLES
        && cut_out as f32 <= MOST_CUT_OUT * all as f32
}

/// Nothing if the model is not solid, not large, or cannot be simplified with its seams kept.
pub(super) fn build(model: &Model, options: LevelOptions, task: &Task) -> Option<Graph> {
    if !is_wanted(model, options) {
        return None;
    }
    let (mut graph, paints) = (Graph::default(), Paint::all(model));
    let squares = model.geometry().squares.as_ref().filter(|_| options.thin_leaves && options.levels == 0);
    let land = squares.and_then(|squares| Land::new(squares, &model.parts()[0], &model.materials()[0]));
    let rest = land.map(|mut land| {
        let left = land.climb(&mut graph, task);
        handed_over(&model.parts()[0], &land, left)
    });
    let whole = |part: usize| Legacy {
        part: part as u32,
        source: NO_GROUP,
        faces: model.parts()[part].mesh.faces().into(),
    };
    let (part, legacies) = rest.unzip();
    let parts = part.as_ref().map_or(model.parts(), std::slice::from_ref);
    let surface = Surface::new(model, parts).filter(|surface| squares.is_some() || surface.is_solid())?;
    let mut builder = Builder { looks: Looks::of(&surface), surface, paints: &paints, options, task };
    builder.climb(&mut graph, legacies.unwrap_or_else(|| (0..parts.len()).map(whole).collect()));
    (!graph.levels.is_empty()).then_some(graph)
}

/// What is left of land, over the few vertices that it still uses.
fn handed_over(full: &Part, land: &Land, left: Vec<Leaving>) -> (Part, Vec<Legacy<'static>>) {
    let faces = left.iter().flat_map(|left| &left.faces).copied().collect();
    let part = with_own_vertices(full, vec![faces], |used, own| land.dress(used, own));
    let mut rest = part.mesh.faces();
    let legacy = |left: Leaving| {
        Some(Legacy {
            part: 0,
            source: left.source,
            faces: rest.split_off(..left.faces.len())?.to_vec().into(),
        })
    };
    let legacies = left.into_iter().filter_map(legacy).collect();
    (part, legacies)
}

/// What a level's groups become.
struct Harvest {
    drifts: Vec<Drift>,
    refits: Vec<Vec<Refit>>,
    legacies: Vec<Legacy<'static>>,
}

struct Builder<'a> {
    surface: Surface<'a>,
    looks: Looks,
    paints: &'a [Paint],
    options: LevelOptions,
    task: &'a Task<'a>,
}

fn triangles(legacies: &[Legacy]) -> usize {
    legacies.iter().map(|legacy| legacy.faces.len()).sum()
}

impl Builder<'_> {
    /// Adds the level that `legacies` make up, and all those after it.
    fn climb(&mut self, graph: &mut Graph, mut legacies: Vec<Legacy>) {
        let first = graph.outline.groups.last().map_or(0, |last| last.0 as usize + 1);
        let count = triangles(&legacies);
        let top =
            if first > 0 { TOP_TRIANGLES } else { TOP_TRIANGLES.min(count / 6).max(GROUP_TRIANGLES / 2) };
        let steps = AIMED_LEVELS.saturating_sub(first).max(1) as f32;
        let ratio = (0.8 * top as f32 / count as f32).powf(steps.recip()).clamp(0.25, 0.5);
        let most = self.options.levels_within(MOST_LEVELS);
        for level in first.. {
            let (groups, count) = (divide(&self.surface, &legacies, level as u32), triangles(&legacies));
            let next = (level < most && count > top && !self.task.is_cancelled())
                .then(|| self.simplify(graph, &legacies, &groups, ratio));
            let next = next.filter(|next| triangles(&next.legacies) as f32 <= WORTHWHILE * count as f32);
            self.record(graph, level, &legacies, &groups);
            let Some(next) = next else {
                return graph.add_groups(level, &vec![Drift::default(); groups.len()]);
            };
            graph.add_groups(level, &next.drifts);
            self.looks.refit(&self.surface, &next.refits);
            legacies = next.legacies;
        }
    }

    /// By place: the one group that has it, if it may move.
    fn owners(&self, legacies: &[Legacy], groups: &[Vec<Share>]) -> Vec<AtomicU32> {
        let surface = &self.surface;
        let owners: Vec<_> = surface.place.par_iter().map(|_| AtomicU32::new(UNOWNED)).collect();
        for &place in surface.rim.iter().filter(|_| self.options.lock_borders) {
            owners[place as usize].store(SHARED, Relaxed);
        }
        groups.par_iter().zip(0..groups.len() as u32).for_each(|(shares, group)| {
            for Share { legacy, faces } in shares {
                let Legacy { part, faces: all, .. } = &legacies[*legacy];
                let places = &surface.place[surface.pieces[*part as usize].first as usize..];
                for vertex in faces.iter().flat_map(|&at| all[at as usize]) {
                    let owner = &owners[places[vertex as usize] as usize];
                    if owner.load(Relaxed) != group && owner.swap(group, Relaxed) != UNOWNED {
                        owner.store(SHARED, Relaxed);
                    }
                }
            }
        });
        owners
    }

    fn simplify(&self, graph: &Graph, legacies: &[Legacy], groups: &[Vec<Share>], ratio: f32) -> Harvest {
        let owners = self.owners(legacies, groups);
        let simplify = |(number, shares): (usize, &Vec<Share>)| {
            let sheet = Sheet::new(&self.surface, &self.looks, legacies, shares);
            let is_locked = |place: u32| owners[place as usize].load(Relaxed) == SHARED;
            let simpler = sheet.simplified(ratio, |part| self.paint_of(part), is_locked);
            let sources =
                shares.iter().filter_map(|it| graph.drifts.get(legacies[it.legacy].source as usize));
            let (drift, refits) =
                self.fit(&sheet, &simpler, is_locked, sources.copied().fold(Drift::default(), Drift::max));
            self.task.advance(simpler.len().abs_diff(sheet.faces.len()) as u64);
            ((drift, refits), self.legacies(&sheet, simpler, (graph.drifts.len() + number) as u32))
        };
        let ((drifts, refits), left): (_, Vec<_>) = groups.par_iter().enumerate().map(simplify).unzip();
        Harvest { drifts, refits, legacies: left.into_iter().flatten().collect() }
    }

    fn paint_of(&self, part: u32) -> &Paint {
        &self.paints[self.surface.pieces[part as usize].part.material]
    }

    /// Fits and measures a group's `simpler` faces.
    fn fit(
        &self,
        sheet: &Sheet,
        faces: &[[u32; 3]],
        is_locked: impl Fn(u32) -> bool,
        before: Drift,
    ) -> (Drift, Vec<Refit>) {
        if faces == sheet.faces {
            return (before, Vec::new());
        }
        let (tree, may_refit) = (&Nearest::new(&sheet.points, faces), self.options.thin_leaves);
        let samples = samples(sheet, faces, tree);
        let masses = if may_refit { masses(&samples, sheet.points.len()) } else { Vec::new() };
        let [normals, colours] =
            [&sheet.normals, &sheet.colours].map(|values| match may_refit && !values.is_empty() {
                true => fitted(values, &samples, &masses),
                false => values.clone(),
            });
        let refit = |(at, &mass): (usize, &f32)| {
            let ([part, index], own) =
                (sheet.sources[at], sheet.colours.get(at).copied().unwrap_or_default());
            Refit {
                vertex: self.surface.pieces[part as usize].first + index,
                say: (sheet.is_split[at] || is_locked(sheet.places[at])).then_some(mass),
                normal: normals[at].into(),
                colour: colours
                    .get(at)
                    .unwrap_or(&own)
                    .min(own.max(Vec3A::ONE))
                    .max(own.min(Vec3A::ZERO))
                    .into(),
            }
        };
        let refits = masses.iter().enumerate().filter(|it| it.1.is_normal()).map(refit).collect();
        let simpler = Simpler { faces, tree, normals: &normals, colours: &colours };
        (
            measure(sheet, &simpler, &samples, |part| self.paint_of(part), Changes::after(before, may_refit)),
            refits,
        )
    }

    fn legacies(&self, sheet: &Sheet, mut faces: Vec<[u32; 3]>, source: u32) -> Vec<Legacy<'static>> {
        let part_of = |face: &[u32; 3]| sheet.part_of(face[0]);
        let legacy = |faces: &[[u32; 3]]| {
            let (part, piece) = (part_of(&faces[0]), &self.surface.pieces[part_of(&faces[0]) as usize]);
            let in_part = |face: &[u32; 3]| piece.wound(face.map(|at| sheet.sources[at as usize][1]));
            Legacy { part, source, faces: Cow::Owned(faces.iter().map(in_part).collect()) }
        };
        faces.sort_by_key(part_of);
        faces.chunk_by(|a, b| part_of(a) == part_of(b)).map(legacy).collect()
    }

    /// Adds a level's patches, and its meshes with their triangles in that order.
    fn record(&self, graph: &mut Graph, level: usize, legacies: &[Legacy], groups: &[Vec<Share>]) {
        let (mut by_part, part_of) =
            (vec![Vec::new(); self.surface.pieces.len()], |it: &Share| legacies[it.legacy].part);
        for (group, shares) in (graph.drifts.len() as u32..).zip(groups) {
            let patch = |it: &Share| [group, legacies[it.legacy].source, part_of(it), it.faces.len() as u32];
            graph.outline.patches.extend(shares.iter().map(patch));
            shares
                .chunk_by(|a, b| part_of(a) == part_of(b))
                .for_each(|own| by_part[part_of(&own[0]) as usize].push(own));
        }
        if level == 0 {
            let order = |groups: &Vec<&[Share]>| {
                concatenated::<1>(
                    &groups.iter().copied().flatten().map(|it| it.faces.as_chunks().0).collect::<Vec<_>>(),
                )
            };
            graph.outline.orders = by_part.par_iter().map(order).collect();
            return;
        }
        let faces_of = |shares: &&[Share]| -> Vec<[u32; 3]> {
            shares
                .iter()
                .flat_map(|it| it.faces.iter().map(|&at| legacies[it.legacy].faces[at as usize]))
                .collect()
        };
        let parts = by_part.par_iter().zip(&self.surface.pieces).map(|(groups, piece)| {
            let groups: Vec<_> = groups.par_iter().map(faces_of).collect();
            if self.options.thin_leaves {
                return with_own_vertices(piece.part, groups, |used, own| self.looks.dress(piece, used, own));
            }
            let indices = concatenated(&groups.iter().map(Vec::as_slice).collect::<Vec<_>>());
            piece.part.with_mesh(Mesh::trusted(piece.part.mesh.vertices().clone(), indices))
        });
        graph.levels.push(Level::new(parts.collect(), 0.0));
    }
}
