//! Gives a rung vertices of its own, fitted to the surface that each face stands for.
//!
//! A vertex that survives many collapses carries the normal and colour of one point, and perhaps the UVs of another
//! chart. Here each face looks up the full surface at a lattice of points, and takes the best fit to what it finds.

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::body::Body;
use super::dress::{Corner, best_wedges};
use super::hit::{Hit, lattice, look_up, most_common};
use super::ladder::Rung;
use super::remap::remap;
use crate::levels::paint::Paint;
use crate::levels::topology::{area_vector, corners, mix};

/// Normals at one place become one if they differ by less than this, besides what their fits leave unexplained.
const SAME_NORMAL: f32 = 0.06;
const SAME_COLOUR: f32 = 0.01;
/// The points looked up on a rung, unless it has too many faces for so few.
const POINTS: usize = 4000;
/// The faces that one thread takes at a time.
const RUN: usize = 32;

/// A value that varies linearly across a face.
#[derive(Clone, Copy)]
struct Fit {
    corners: [Vec4; 3],
    /// The root mean square of what that leaves unexplained.
    noise: f32,
}

struct Face {
    corners: [Corner; 3],
    area: f32,
    normals: Fit,
    colours: Fit,
}

impl Fit {
    /// Least squares, to values at points that lie symmetrically in the face.
    fn new(hits: &[Hit], value: impl Fn(&Hit) -> Vec4) -> Self {
        let (mut mean, mut squares, mut moments, mut spread) = (Vec4::ZERO, 0.0, [Vec4::ZERO; 3], 0.0);
        let (share, origin) = ((hits.len() as f32).recip(), value(&hits[0]));
        for hit in hits {
            let (value, offset) = (value(hit) - origin, hit.on_rung - 1.0 / 3.0);
            (mean, squares) = (mean + value * share, squares + value.length_squared() * share);
            (0..3).for_each(|k| moments[k] += value * offset[k] * share);
            spread += offset.x * offset.x * share;
        }
        let slopes = moments.map(|moment| moment / (1.5 * spread));
        let explained: f32 = (0..3).map(|k| slopes[k].dot(moments[k])).sum();
        let unexplained = (squares - mean.length_squared() - explained).max(0.0);
        // Three numbers fit any three points, and a slope through noise overshoots at the corners.
        let noise = unexplained * hits.len() as f32 / (hits.len() as f32 - 3.0);
        let trust = 1.0 - (2.0 * noise * share / explained.max(f32::MIN_POSITIVE)).min(1.0);
        Self { corners: slopes.map(|slope| origin + mean + slope * trust), noise: noise.sqrt() }
    }
}

/// The rung's faces, corner by corner. `shifts` says how far each corner has moved, or is empty.
pub(super) fn refit(body: &Body, paints: &[Paint], rung: &Rung, shifts: &[[Vec3; 3]]) -> Vec<[Corner; 3]> {
    let lattice = lattice(POINTS / rung.faces.len());
    let fit_run = |(run, faces): (usize, &[[u32; 3]])| {
        let (mut hits, mut hint) = (Vec::new(), 0);
        let fit = |(index, &face): (usize, &[u32; 3])| {
            let (face, shifts) = (best_wedges(body, face), shifts.get(index).copied().unwrap_or_default());
            let points = [0, 1, 2].map(|k| body.points[face[k] as usize] + shifts[k]);
            look_up(body, face, points, &lattice, &mut hint, &mut hits);
            let mut fitted = fit_face(body, paints, face, &hits, rung.edge);
            fitted.corners.iter_mut().zip(shifts).for_each(|(corner, shift)| corner.shift = shift);
            fitted
        };
        (run * RUN..).zip(faces).map(fit).collect::<Vec<_>>()
    };
    let mut faces: Vec<Face> = rung.faces.par_chunks(RUN).enumerate().flat_map_iter(fit_run).collect();

    let place =
        |corner: &u32| body.place[faces[*corner as usize / 3].corners[*corner as usize % 3].at as usize];
    let mut order: Vec<(u32, u32)> =
        (0..3 * faces.len() as u32).map(|corner| (place(&corner), corner)).collect();
    order.par_sort_unstable();
    let mut around = Vec::new();
    for run in order.chunk_by(|a, b| a.0 == b.0) {
        around.clear();
        around.extend(run.iter().map(|&(_, corner)| (corner as usize / 3, corner as usize % 3)));
        agree(
            &mut faces,
            &mut around,
            SAME_NORMAL,
            |face| &face.normals,
            |corner, normal| {
                corner.normal = normal.truncate().normalize_or(corner.normal);
            },
        );
        if !body.figure.colours.is_empty() {
            agree(
                &mut faces,
                &mut around,
                SAME_COLOUR,
                |face| &face.colours,
                |corner, colour| {
                    corner.colour = colour.clamp(Vec4::ZERO, corner.colour.max(Vec4::ONE));
                },
            );
        }
    }
    faces.into_iter().map(|face| face.corners).collect()
}

fn fit_face(body: &Body, paints: &[Paint], face: [u32; 3], hits: &[Hit], edge: f32) -> Face {
    let (figure, rest) = (body.figure, body.figure.rest());
    let part = most_common(hits.iter().map(|hit| figure.part_of(hit.face[0]) as u32), None);
    let own = |hit: &Hit| Some(figure.part_of(hit.face[0]) as u32) == part;
    let colour = |hit: &Hit| mix(figure.colours_at(hit.face), hit.on_full);
    let stand_in = hits.iter().find(|hit| own(hit)).map_or(Vec4::ONE, colour);

    let mut normals = Fit::new(hits, |hit| {
        mix(corners(&rest.normals, hit.face), hit.on_full).normalize_or_zero().extend(0.0)
    });
    normals.corners = normals.corners.map(Vec4::normalize_or_zero);
    let mapping = remap(body, paints, face, hits, own, edge);
    let corner = |k: usize| Corner {
        at: face[k],
        like: mapping.likes[k],
        shift: Vec3::ZERO,
        normal: rest.normals[face[k] as usize],
        uvs: mapping.uvs[k],
        colour: figure.colours_at(mapping.likes)[k],
    };
    let colours = Fit::new(hits, |hit| if own(hit) { colour(hit) } else { stand_in });
    Face {
        corners: [0, 1, 2].map(corner),
        area: area_vector(corners(&body.points, face)).length(),
        normals,
        colours,
    }
}

/// Gives the corners at one place a common value wherever their fits are alike, and so keeps real edges.
fn agree(
    faces: &mut [Face],
    around: &mut [(usize, usize)],
    slack: f32,
    fit: impl Fn(&Face) -> &Fit,
    set: impl Fn(&mut Corner, Vec4),
) {
    let weight = |face: &Face| face.area / (fit(face).noise + 0.1).powi(2) + f32::MIN_POSITIVE;
    let mut left = around;
    while let Some(surest) =
        (0..left.len()).max_by(|&a, &b| weight(&faces[left[a].0]).total_cmp(&weight(&faces[left[b].0])))
    {
        left.swap(0, surest);
        let leader = *fit(&faces[left[0].0]);
        let (mut sum, mut total, mut alike) = (Vec4::ZERO, 0.0, 0);
        for i in 0..left.len() {
            let (face, k) = left[i];
            let own = fit(&faces[face]);
            let reach = slack + 3.0 * own.noise.min(leader.noise);
            if i == 0 || own.corners[k].distance(leader.corners[left[0].1]) <= reach {
                (sum, total) = (sum + own.corners[k] * weight(&faces[face]), total + weight(&faces[face]));
                left.swap(alike, i);
                alike += 1;
            }
        }
        let (done, others) = left.split_at_mut(alike);
        done.iter().for_each(|&(face, k)| set(&mut faces[face].corners[k], sum / total));
        left = others;
    }
}
