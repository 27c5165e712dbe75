//! Turns a rung's faces back into parts.

use glam::{Vec3, Vec4, Vec4Swizzles};
use rayon::prelude::*;

use super::body::Body;
use crate::levels::figure::{Source, map_all, wound};
use crate::levels::repeats::Sample;
use crate::levels::topology::{area_vector, bits, compact, corners, first_equal};
use crate::{Mesh, Part};

/// A corner that gets a vertex of its own. Vectors are in model space, at rest.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    /// The figure's vertex whose place and motion it has.
    pub at: u32,
    /// The vertex, in the face's own part, that gives it anything else.
    pub like: u32,
    pub shift: Vec3,
    pub normal: Vec3,
    pub uvs: Vec4,
    pub colour: Vec4,
}

/// A face's corners as they are, in the part of the first.
pub(super) fn unchanged(body: &Body, face: [u32; 3]) -> [Corner; 3] {
    let figure = body.figure;
    face.map(|at| {
        let like = if figure.part_of(at) == figure.part_of(face[0]) { at } else { face[0] };
        let (uvs, colour) = (figure.uvs_at([like; 3])[0], figure.colours_at([like; 3])[0]);
        Corner { at, like, shift: Vec3::ZERO, normal: figure.rest().normals[at as usize], uvs, colour }
    })
}

/// Where a corner lies on a seam, picks the wedge that keeps the face in one chart and best faces its way.
pub(super) fn best_wedges(body: &Body, face: [u32; 3]) -> [u32; 3] {
    let chart_of = |i: u32| body.chart[i as usize];
    if !face.iter().any(|&i| body.is_on_seam(i)) {
        return face;
    }
    let support = |chart: u32| -> usize {
        let own = |&i: &u32| {
            4 * usize::from(body.wedges(i).any(|w| chart_of(w) == chart)) + usize::from(chart_of(i) == chart)
        };
        face.iter().map(own).sum()
    };
    let leading = face.into_iter().rev().max_by_key(|&i| support(chart_of(i))).unwrap_or(face[0]);
    let (figure, normal) = (body.figure, area_vector(corners(&body.points, face)).normalize_or_zero());
    face.map(|corner| {
        // A chart can meet itself, as round a cylinder: there the simplifier's side of the seam stands.
        let score = |i: u32| {
            8.0 * f32::from(figure.part_of(i) == figure.part_of(leading))
                + 4.0 * f32::from(chart_of(i) == chart_of(leading))
                + 2.0 * f32::from(figure.uvs.get(i as usize) == figure.uvs.get(corner as usize))
                + 0.9 * normal.dot(figure.rest().normals[i as usize])
                + 0.01 * f32::from(i == corner)
        };
        body.wedges(corner).max_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap_or(corner)
    })
}

/// The face over its best wedges, starting at one in the part that it belongs to.
pub(super) fn dressed(body: &Body, face: [u32; 3]) -> [u32; 3] {
    let [a, b, c] = best_wedges(body, face);
    let [first, second, third] = [a, b, c].map(|i| body.figure.part_of(i));
    if second == third && first != second { [b, c, a] } else { [a, b, c] }
}

/// The sample's parts, as index lists over their own vertices. A part gets new ones only if it reaches into another.
pub(in crate::levels) fn plain(sample: &Sample, body: &Body, faces: &[[u32; 3]]) -> Vec<Part> {
    let (figure, faces) = (body.figure, map_all(faces, |&face| dressed(body, face)));
    assemble(
        sample,
        faces,
        |face| figure.part_of(face[0]),
        |part, faces| {
            if faces.as_flattened().iter().all(|&vertex| figure.part_of(vertex) == part) {
                let own =
                    faces.iter().map(|&face| corners(&figure.sources, face).map(|source| source.vertex));
                let whole = &sample.model.parts()[part];
                let (full, own): (_, Vec<_>) = (&whole.mesh, wound(&sample.model, whole, own).collect());
                let untouched = own.len() == full.triangles() && in_order(&own) == in_order(full.faces());
                return if untouched { full.clone() } else { full.with_faces(own) };
            }
            let faces: Vec<[Corner; 3]> = faces.iter().map(|&face| unchanged(body, face)).collect();
            with_own_vertices(sample, body, part, &faces)
        },
    )
}

/// The sample's parts, with a vertex for each distinct corner.
pub(super) fn with_corners(sample: &Sample, body: &Body, faces: Vec<[Corner; 3]>) -> Vec<Part> {
    let part_of = |face: &[Corner; 3]| body.figure.part_of(face[0].like);
    assemble(sample, faces, part_of, |part, faces| with_own_vertices(sample, body, part, faces))
}

fn assemble<F: Send + Sync>(
    sample: &Sample,
    faces: Vec<F>,
    part_of: impl Fn(&F) -> usize,
    mesh: impl Fn(usize, &[F]) -> Mesh + Sync,
) -> Vec<Part> {
    let mut by_part: Vec<Vec<F>> = sample.leaders.iter().map(|_| Vec::new()).collect();
    faces.into_iter().for_each(|face| by_part[part_of(&face)].push(face));
    let own = |(part, faces): (usize, &Vec<F>)| match faces.is_empty() {
        true => sample.model.parts()[part].mesh.with_faces(Vec::new()),
        false => mesh(part, faces),
    };
    let meshes: Vec<Mesh> = by_part.par_iter().enumerate().map(own).collect();
    sample.with_meshes(|part| meshes[part].clone())
}

/// Equal for the same faces, however they are listed.
fn in_order(faces: &[[u32; 3]]) -> Vec<[u32; 3]> {
    let mut faces: Vec<_> = faces.iter().map(|&[a, b, c]| [a, b, c].min([b, c, a]).min([c, a, b])).collect();
    faces.sort_unstable();
    faces
}

fn with_own_vertices(sample: &Sample, body: &Body, part: usize, faces: &[[Corner; 3]]) -> Mesh {
    let (model, figure, all) = (&sample.model, body.figure, faces.as_flattened());
    let same = first_equal(all.len(), |i| {
        let Corner { at, like, normal, uvs, colour, .. } = all[i];
        let values = [normal.extend(0.0), uvs, colour].map(|value| bits(&[value.to_array()], 0));
        (body.place[at as usize], body.uv_chart[like as usize], values)
    });
    let (used, faces) = compact(same.as_chunks().0, all.len());
    let made: Vec<Corner> = used.into_iter().map(|i| all[i as usize]).collect();

    let (own, rest) = (&model.parts()[part], model.rest_palette());
    let binding = model.skeleton().binding(own);
    let likes: Vec<u32> = made.iter().map(|corner| figure.sources[corner.like as usize].vertex).collect();
    let mut vertices = own.mesh.vertices().gather(&likes);
    for (i, corner) in made.iter().enumerate() {
        let Source { part: lender, vertex } = figure.sources[corner.at as usize];
        let (lender, j) = (&model.parts()[lender as usize], vertex as usize);
        let (from, lenders_binding) = (lender.mesh.vertices(), model.skeleton().binding(lender));
        // Parts that are welded have the same skin and targets, or do not move at all.
        let (basis, position) = if lenders_binding.first_joint == binding.first_joint {
            let basis = rest.basis(lender, lenders_binding, vertex);
            let shift = Some(basis.inverse() * corner.shift).filter(|shift| shift.is_finite());
            (basis, from.position(vertex) + shift.unwrap_or_default())
        } else {
            let joint = rest.joint(binding.first_joint);
            (joint.matrix3, joint.inverse().transform_point3(body.points[corner.at as usize] + corner.shift))
        };
        if position.is_finite() {
            vertices.positions[i] = position.into();
        }
        vertices.normals[i] =
            (basis.transpose() * corner.normal).normalize_or(vertices.normals[i].into()).into();
        if corner.uvs.is_finite() && corner.colour.is_finite() {
            set(&mut vertices.uv0, i, Some(corner.uvs.xy().into()));
            set(&mut vertices.uv1, i, Some(corner.uvs.zw().into()));
            set(
                &mut vertices.colours,
                i,
                Some(corner.colour.into()).filter(|_| model.materials()[own.material].vertex_colours),
            );
        }
        set(&mut vertices.joints, i, from.joints.get(j).copied().filter(|_| binding.skinned));
        set(&mut vertices.weights, i, from.weights.get(j).copied().filter(|_| binding.skinned));
        for (target, lent) in vertices.targets.iter_mut().zip(&from.targets) {
            target.positions[i] = lent.positions[j];
            set(&mut target.normals, i, lent.normals.get(j).copied());
        }
    }
    Mesh::trusted(vertices.into(), wound(model, own, faces).flatten().collect())
}

/// An attribute that the mesh lacks stays absent.
fn set<T>(attribute: &mut [T], vertex: usize, value: Option<T>) {
    if let Some((slot, value)) = attribute.get_mut(vertex).zip(value) {
        *slot = value;
    }
}
