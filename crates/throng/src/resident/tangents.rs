//! MikkTSpace tangents, for meshes that have a normal map and none of their own.

use std::borrow::Cow;
use std::sync::Arc;

use glam::Vec2;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use throng_model::{Mesh, Model, Part, Vertices};
use throng_scene::Style;

/// The material slots that need tangents made, each with the UV set that its normal map reads.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Bumps(Vec<(usize, u8)>);

impl Bumps {
    pub fn of(model: &Model, style: &Style) -> Self {
        let parts = || model.levels().iter().flat_map(|level| &level.parts);
        let bumped = |slot: usize| {
            let uv_set = style.material(model, slot)?.normal_map.as_ref()?.uv_set;
            let lacks_them = |part: &Part| part.material == slot && part.mesh.vertices().tangents.is_empty();
            parts().any(lacks_them).then_some((slot, uv_set))
        };
        Self((0..model.materials().len()).filter_map(bumped).collect())
    }

    /// The UV set to make a part's tangents from, if it needs them and has any UVs.
    pub fn uv_set(&self, part: &Part) -> Option<u8> {
        let vertices = part.mesh.vertices();
        let (_, uv_set) = self.0.iter().find(|it| it.0 == part.material && vertices.tangents.is_empty())?;
        (!uvs(vertices, *uv_set).is_empty()).then_some(*uv_set)
    }

    /// Each level's parts, with tangents where they are needed. Parts that shared vertices still do.
    pub fn parts<'a>(&self, model: &'a Model) -> Vec<Cow<'a, [Part]>> {
        let mut sets: FxHashMap<_, Vec<(usize, &Mesh)>> = FxHashMap::default();
        for (level, own) in model.levels().iter().enumerate() {
            for (uv_set, part) in own.parts.iter().filter_map(|part| Some((self.uv_set(part)?, part))) {
                let users = sets.entry((Arc::as_ptr(part.mesh.vertices()).addr(), uv_set)).or_default();
                if part.mesh.triangles() > 0 && users.iter().all(|it| it.1.identity() != part.mesh.identity())
                {
                    users.push((level, &part.mesh));
                }
            }
        }
        let remade = |((_, uv_set), users): ((usize, u8), Vec<(usize, &Mesh)>)| {
            let meshes = remake(&users, uv_set).unwrap_or_default();
            users.iter().map(|it| (it.1.identity(), uv_set)).zip(meshes).collect::<Vec<_>>()
        };
        let made: FxHashMap<_, Mesh> = sets.into_par_iter().flat_map_iter(remade).collect();
        let part = |part: &Part| {
            let mut own = part.clone();
            self.uv_set(part)
                .and_then(|set| made.get(&(part.mesh.identity(), set)))
                .inspect(|&it| own.mesh = it.clone());
            own
        };
        let parts =
            |parts: &'a [Part]| if made.is_empty() { parts.into() } else { parts.iter().map(part).collect() };
        model.levels().iter().map(|level| parts(&level.parts)).collect()
    }
}

fn uvs(vertices: &Vertices, uv_set: u8) -> &[[f32; 2]] {
    if uv_set == 1 && !vertices.uv1.is_empty() { &vertices.uv1 } else { &vertices.uv0 }
}

/// Meshes over one set of vertices, each with its level. The finest level's tangents serve them all, since those are what
/// the map was baked for.
fn remake(users: &[(usize, &Mesh)], uv_set: u8) -> Option<Vec<Mesh>> {
    let (&(finest, first), mut faces) = (users.first()?, Vec::new());
    let (fine, coarse) = users.split_at(users.partition_point(|it| it.0 == finest));
    fine.iter().for_each(|it| faces.extend(it.1.indices().as_chunks::<3>().0));
    let (vertices, twins) = with_tangents(first.vertices(), uv_set, &mut faces);
    let whole = Mesh::new(vertices, Vec::new()).ok()?;
    let (vertices, mut rest) = (whole.vertices(), faces.as_flattened());
    let mut lists: Vec<Vec<u32>> =
        fine.iter().map(|it| rest.split_off(..it.1.indices().len()).unwrap_or_default().to_vec()).collect();
    let on_own_side = |face: &[u32; 3]| {
        let [a, b, c] = face.map(|vertex| Vec2::from(uvs(vertices, uv_set)[vertex as usize]));
        let is_alike =
            |vertex: &u32| (vertices.tangents[*vertex as usize][3] < 0.0) == ((b - a).perp_dot(c - a) > 0.0);
        face.map(|own| {
            [own]
                .into_iter()
                .chain(twins.get(&own).into_iter().flatten().copied())
                .find(is_alike)
                .unwrap_or(own)
        })
    };
    lists.extend(coarse.iter().map(|it| it.1.indices().as_chunks().0.iter().flat_map(on_own_side).collect()));
    lists.into_iter().map(|indices| whole.with_indices(indices).ok()).collect()
}

/// A vertex whose faces disagree, as at a mirrored seam, gets twins after the rest, and `faces` are pointed at those.
/// Also returns each vertex's twins.
pub fn with_tangents(
    vertices: &Vertices,
    uv_set: u8,
    faces: &mut [[u32; 3]],
) -> (Vertices, FxHashMap<u32, Vec<u32>>) {
    let corners = vec![[[1.0, 0.0, 0.0, 1.0]; 3]; faces.len()];
    let mut surface = Surface { vertices, uvs: uvs(vertices, uv_set), faces, corners };
    // Its error type has no values.
    _ = bevy_mikktspace::generate_tangents(&mut surface);
    let (corners, mut twins) = (surface.corners, FxHashMap::<u32, Vec<u32>>::default());
    let (mut tangents, mut sources) = (vec![None; vertices.len()], Vec::from_iter(0..vertices.len() as u32));
    for (vertex, &tangent) in faces.as_flattened_mut().iter_mut().zip(corners.as_flattened()) {
        if *tangents[*vertex as usize].get_or_insert(tangent) != tangent {
            let own = twins.entry(*vertex).or_default();
            *vertex =
                own.iter().copied().find(|&twin| tangents[twin as usize] == Some(tangent)).unwrap_or_else(
                    || {
                        tangents.push(Some(tangent));
                        sources.push(*vertex);
                        *own.push_mut(sources.len() as u32 - 1)
                    },
                );
        }
    }
    let tangents = tangents.into_iter().map(|tangent| tangent.unwrap_or([1.0, 0.0, 0.0, 1.0])).collect();
    (vertices.gather(&sources).with_tangents(tangents), twins)
}

struct Surface<'a> {
    vertices: &'a Vertices,
    uvs: &'a [[f32; 2]],
    faces: &'a [[u32; 3]],
    corners: Vec<[[f32; 4]; 3]>,
}

impl bevy_mikktspace::Geometry for Surface<'_> {
    fn num_faces(&self) -> usize {
        self.faces.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.vertices.positions[self.faces[face][corner] as usize]
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.vertices.normals[self.faces[face][corner] as usize]
    }

    /// Up in a normal map is towards smaller v.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let [u, v] = self.uvs[self.faces[face][corner] as usize];
        [u, 1.0 - v]
    }

    fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, face: usize, corner: usize) {
        let tangent =
            space.map(|space| space.tangent_encoded()).filter(|it| it.iter().all(|part| part.is_finite()));
        self.corners[face][corner] = tangent.unwrap_or(self.corners[face][corner]);
    }
}
