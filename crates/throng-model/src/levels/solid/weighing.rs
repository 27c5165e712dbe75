//! What a collapse can spoil besides shape, as attributes for meshoptimizer.
//!
//! There, an attribute that is off by 1 over a patch costs as much as moving the surface by the patch's width. So
//! everything is turned into the change of shade that it would cause.

use glam::{Vec2, Vec2Swizzles, Vec3, Vec4};
use rayon::prelude::*;

use super::body::Body;
use crate::levels::paint::{Look, Paint, squared_difference, uv_density};
use crate::levels::topology::{area, chance, corners};

// A level's error is a maximum and meshoptimizer's a mean, and a patch's shade shows only once it is a few pixels
// across. So these are well under 1. Halving or doubling any of them changes real models' levels by a few per cent.
const NORMAL_WEIGHT: f32 = 0.1;
const COLOUR_WEIGHT: f32 = 0.4;
const TEXEL_WEIGHT: f32 = 0.2;
const MOTION_WEIGHT: f32 = 0.7;
/// Poses are folded into this many displacements.
const MOTION_SLOTS: usize = 4;
/// The contrast assumed of UVs that no map reads, so that their seams go last among equals: a hook or another
/// material may yet read them.
const UNREAD_CONTRAST: f32 = 0.01;
/// With more contrast than this across an edge, texels that move are as plain to see as an outline that does.
const FULL_CONTRAST: f32 = 0.5;
/// The faces at which a body's textures are read, besides one for each chart.
const READINGS: usize = 1024;

/// One face of a chart.
struct Reading {
    chart: usize,
    slot: usize,
    uvs: Vec4,
    density: Vec2,
}

/// A body's charts, read at some faces of each.
pub(super) struct Scales<'a> {
    body: &'a Body<'a>,
    paints: &'a [Paint],
    /// By a chart's label.
    numbers: Vec<u32>,
    /// In order of chart.
    readings: Vec<Reading>,
    area: f32,
}

/// How one chart looks on a level.
#[derive(Clone, Copy, Default)]
struct Chart {
    /// Its mean colour, then a number that sets other materials apart.
    look: Vec4,
    centre: Vec4,
    /// The change of shade along one unit of each UV.
    contrast: Vec4,
}

/// The attributes of a body's vertices, for a level of one size.
pub(super) struct Weighing<'a> {
    scales: &'a Scales<'a>,
    charts: Vec<Chart>,
    edge: f32,
}

impl<'a> Scales<'a> {
    pub fn new(body: &'a Body<'a>, paints: &'a [Paint]) -> Self {
        let (figure, mut numbers, mut charts) = (body.figure, vec![u32::MAX; body.place.len()], 0);
        let (mut readings, share) = (Vec::new(), READINGS as f32 / body.faces.len() as f32);
        for (index, &face) in (0..).zip(&body.faces) {
            let number = &mut numbers[body.uv_chart[face[0] as usize] as usize];
            if *number == u32::MAX {
                (*number, charts) = (charts, charts + 1);
            } else if figure.uvs.is_empty() || chance(index) > share {
                continue;
            }
            let uvs = figure.uvs_at(face);
            readings.push(Reading {
                chart: *number as usize,
                slot: figure.slot_of(face[0]),
                uvs: (uvs[0] + uvs[1] + uvs[2]) / 3.0,
                density: uv_density(corners(&body.points, face), uvs),
            });
        }
        readings.sort_by_key(|reading| reading.chart);
        Self { body, paints, numbers, readings, area: area(&body.points, &body.faces) }
    }

    /// The length of a typical edge in a level of this many triangles.
    pub fn edge(&self, triangles: usize) -> f32 {
        (2.0 * self.area / triangles.max(1) as f32).sqrt()
    }

    fn chart_of(&self, vertex: u32) -> usize {
        self.numbers[self.body.uv_chart[vertex as usize] as usize] as usize
    }

    /// For making `triangles` out of `from`.
    pub fn weigh(&self, from: &[[u32; 3]], triangles: usize) -> Weighing<'_> {
        let mut used = vec![false; self.readings.last().map_or(0, |last| last.chart + 1)];
        for &vertex in from.as_flattened() {
            used.get_mut(self.chart_of(vertex)).into_iter().for_each(|used| *used = true);
        }
        let edge = self.edge(triangles);
        let chart =
            |own: &[Reading]| if used[own[0].chart] { self.read(own, edge) } else { Chart::default() };
        let charts = self.readings.par_chunk_by(|a, b| a.chart == b.chart).map(chart).collect();
        Weighing { scales: self, charts, edge }
    }

    /// Contrast is measured over a third of an edge, which is about a pixel when the level takes over.
    fn read(&self, readings: &[Reading], edge: f32) -> Chart {
        let (slot, count) = (readings[0].slot, readings.len() as f32);
        let paint = &self.paints[slot];
        let (mut look, mut change) = (Look::default(), 0.0);
        for reading in readings.iter().take(if paint.textured { usize::MAX } else { 1 }) {
            let step = reading.density * edge / 3.0;
            let at = |offset: Vec4| paint.finish(reading.uvs + offset * step.xxyy(), step).look();
            let here = at(Vec4::ZERO);
            let share = if paint.textured { count.recip() } else { 1.0 };
            look = [look[0] + here[0] * share, look[1] + here[1] * share];
            for offset in [Vec2::X, Vec2::Y].into_iter().filter(|_| paint.textured) {
                change += squared_difference(here, at(offset.xyxy())) * share / 2.0;
            }
        }
        let density = readings.iter().map(|reading| reading.density).sum::<Vec2>() / count;
        let contrast = |set: usize| {
            let across_edge = match paint.sets_read()[set] {
                true => (3.0 * change.sqrt()).min(FULL_CONTRAST),
                false if set == 0 && !paint.textured => UNREAD_CONTRAST,
                false => 0.0,
            };
            Some(across_edge / (density[set] * edge)).filter(|contrast| contrast.is_finite()).unwrap_or(0.0)
        };
        Chart {
            look: look[0].with_w(look[1].z + look[1].w + 0.1 * chance(slot as u32)),
            centre: readings.iter().map(|reading| reading.uvs).sum::<Vec4>() / count,
            contrast: Vec2::new(contrast(0), contrast(1)).xxyy(),
        }
    }
}

impl Weighing<'_> {
    /// The attributes of some vertices, interleaved, and their weights.
    ///
    /// Movement in the trial poses is among them, which keeps triangles where bones meet and where morph targets act.
    pub fn attributes(&self, vertices: &[u32]) -> (Vec<f32>, Vec<f32>) {
        let figure = self.scales.body.figure;
        let (rest, trials) = (figure.rest(), &figure.poses[1..]);
        let slots = trials.len().min(MOTION_SLOTS);
        let mut weights = [&[NORMAL_WEIGHT; 3][..], &[COLOUR_WEIGHT; 4], &[TEXEL_WEIGHT; 4]].concat();
        weights.resize(weights.len() + 3 * slots, MOTION_WEIGHT / (self.edge * (trials.len() as f32).sqrt()));

        let mut values = Vec::with_capacity(vertices.len() * weights.len());
        for &vertex in vertices {
            let (i, chart) =
                (vertex as usize, self.charts.get(self.scales.chart_of(vertex)).copied().unwrap_or_default());
            let tint = figure.colours.get(i).map_or(Vec4::ONE, |colour| colour.max(Vec4::ZERO).sqrt());
            values.extend(rest.normals[i].to_array());
            values.extend((chart.look * tint).to_array());
            values.extend(
                figure.uvs.get(i).map_or(Vec4::ZERO, |&uvs| (uvs - chart.centre) * chart.contrast).to_array(),
            );
            for slot in 0..slots {
                let moves = trials[slot..]
                    .iter()
                    .step_by(MOTION_SLOTS)
                    .map(|pose| pose.positions[i] - rest.positions[i]);
                values.extend(moves.sum::<Vec3>().to_array());
            }
        }
        // Quadrics are in single precision, so values are kept near zero. One that never varies is left out.
        let first = values[..weights.len().min(values.len())].to_vec();
        let mut spreads = vec![0.0; weights.len()];
        for vertex in values.chunks_mut(weights.len()) {
            for ((value, first), spread) in vertex.iter_mut().zip(&first).zip(&mut spreads) {
                *value -= first;
                *spread += value.abs();
            }
        }
        for (weight, spread) in weights.iter_mut().zip(spreads) {
            *weight = if (*weight * spread).is_normal() { *weight } else { 0.0 };
        }
        (values, weights)
    }
}
