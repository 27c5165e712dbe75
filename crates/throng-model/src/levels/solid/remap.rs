//! Chooses UVs for a face that may span several charts.
//!
//! It can show only one. That chart's mapping is carried on past its edge, held within it, or shrunk to one texel,
//! whichever looks most like what the face stands for.

use glam::{Vec3, Vec4};

use super::body::Body;
use super::hit::{Hit, most_common, weights_of};
use crate::levels::paint::{Look, Paint, squared_difference, uv_density};
use crate::levels::topology::{corners, mix};

/// How much more a shift of the face's mean counts than detail of the same size, which a pixel averages away.
const MEAN_WEIGHT: f32 = 3.0;

#[derive(Clone, Copy)]
pub(super) struct Mapping {
    pub uvs: [Vec4; 3],
    /// For each corner, a vertex in the chart.
    pub likes: [u32; 3],
}

/// A face laid in one chart.
struct Laid {
    carried_on: Mapping,
    held_within: [Vec4; 3],
    /// Whether all three corners have a wedge in the chart.
    native: bool,
}

fn lay(body: &Body, face: [u32; 3], hits: &[Hit], chart: u32) -> Laid {
    let figure = body.figure;
    let in_chart = |vertex: u32| body.uv_chart[vertex as usize] == chart;
    let nearest = [0, 1, 2].map(|k| {
        let own = hits.iter().filter(|hit| in_chart(hit.face[0]));
        *own.max_by(|a, b| a.on_rung[k].total_cmp(&b.on_rung[k])).unwrap_or(&hits[0])
    });
    let guesses = [0, 1, 2].map(|k| {
        let full = nearest[k].face;
        mix(
            figure.uvs_at(full),
            weights_of(body.points[face[k] as usize], corners(&figure.rest().positions, full)),
        )
    });
    let span = (0..3).map(|k| guesses[k].distance(guesses[(k + 1) % 3])).fold(0.0, f32::max);
    let mut laid = Laid {
        carried_on: Mapping { uvs: guesses, likes: nearest.map(|hit| hit.face[0]) },
        held_within: nearest.map(|hit| mix(figure.uvs_at(hit.face), hit.on_full)),
        native: true,
    };
    for k in 0..3 {
        // A chart can meet itself, so a wedge in it may still be on the far side of a seam.
        let uvs = |wedge: u32| figure.uvs_at([wedge; 3])[0];
        let wedges = body.wedges(face[k]).filter(|&wedge| in_chart(wedge));
        let nearest =
            wedges.map(|wedge| (uvs(wedge).distance(guesses[k]), wedge)).min_by(|a, b| a.0.total_cmp(&b.0));
        match nearest.filter(|&(gap, _)| gap <= 0.75 * span) {
            Some((_, wedge)) => {
                (laid.carried_on.uvs[k], laid.held_within[k], laid.carried_on.likes[k]) =
                    (uvs(wedge), uvs(wedge), wedge);
            }
            None => laid.native = false,
        }
    }
    laid
}

/// `own` accepts the hits in the face's part. `edge` is the length of the rung's typical edge.
pub(super) fn remap(
    body: &Body,
    paints: &[Paint],
    face: [u32; 3],
    hits: &[Hit],
    own: impl Fn(&Hit) -> bool,
    edge: f32,
) -> Mapping {
    let (figure, points) = (body.figure, corners(&body.points, face));
    let chart_of = |hit: &Hit| body.uv_chart[hit.face[0] as usize];
    let charts = hits.iter().filter(|hit| own(hit)).map(chart_of);
    let chart = most_common(charts.clone(), None).unwrap_or(chart_of(&hits[0]));
    let first = lay(body, face, hits, chart);
    let paint = &paints[figure.slot_of(first.carried_on.likes[0])];
    if !paint.textured || (first.native && hits.iter().all(|hit| chart_of(hit) == chart)) {
        return first.carried_on;
    }

    let pixel = edge / 3.0;
    let seen = |hit: &Hit| {
        let (uvs, paint) = (figure.uvs_at(hit.face), &paints[figure.slot_of(hit.face[0])]);
        let density = uv_density(corners(&figure.rest().positions, hit.face), uvs);
        paint.finish(mix(uvs, hit.on_full), density * pixel).look()
    };
    let wanted: Vec<Look> = hits.iter().map(seen).collect();
    let mean = |looks: &mut dyn Iterator<Item = Look>| {
        looks.fold(Look::default(), |sum, look| [0, 1].map(|i| sum[i] + look[i] / hits.len() as f32))
    };
    let wanted_mean = mean(&mut wanted.iter().copied());
    let cost = |shown: &dyn Fn(Vec3) -> Look| {
        let mut detail = 0.0;
        let mut looks = hits.iter().zip(&wanted).map(|(hit, &wanted)| {
            let look = shown(hit.on_rung);
            detail += squared_difference(look, wanted) / hits.len() as f32;
            look
        });
        let shift = squared_difference(mean(&mut looks), wanted_mean);
        detail + MEAN_WEIGHT * shift
    };

    let second = most_common(charts, Some(chart)).map(|chart| lay(body, face, hits, chart));
    let stretched = std::iter::once(&first).chain(&second).flat_map(|laid| {
        let held = (!laid.native).then_some(Mapping { uvs: laid.held_within, ..laid.carried_on });
        std::iter::once(laid.carried_on).chain(held).map(|mapping| {
            let footprint = uv_density(points, mapping.uvs) * pixel;
            (cost(&|weights| paint.finish(mix(mapping.uvs, weights), footprint).look()), mapping)
        })
    });
    let shrunk = hits.iter().filter(|hit| own(hit)).map(|hit| {
        let uvs = mix(figure.uvs_at(hit.face), hit.on_full);
        let look = paint.finish(uvs, glam::Vec2::ZERO).look();
        (squared_difference(look, wanted_mean), look, Mapping { uvs: [uvs; 3], likes: [hit.face[0]; 3] })
    });
    let shrunk =
        shrunk.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, look, mapping)| (cost(&|_| look), mapping));
    stretched
        .chain(shrunk)
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(first.carried_on, |(_, mapping)| mapping)
}
