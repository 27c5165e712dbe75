//! A Bevy mesh as Throng's.

use bevy::mesh::{MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues, VertexFormat};
use bevy::prelude::*;
use throng::Vertices;

const TAKEN: &str = "its mesh is no longer in the main world: add `MAIN_WORLD` to its asset usage";

/// An attribute of `N` floats, or nothing if the mesh lacks it.
fn floats<const N: usize>(mesh: &Mesh, attribute: MeshVertexAttribute) -> Result<Vec<[f32; N]>, String> {
    let Some(values) = mesh.try_attribute_option(attribute).map_err(|_| TAKEN)? else {
        return Ok(Vec::new());
    };
    let flat = match values {
        VertexAttributeValues::Float32x2(values) if N == 2 => values.as_flattened(),
        VertexAttributeValues::Float32x3(values) if N == 3 => values.as_flattened(),
        VertexAttributeValues::Float32x4(values) if N == 4 => values.as_flattened(),
        _ => {
            let (name, format) = (attribute.name, VertexFormat::from(values));
            return Err(format!(
                "its mesh has {name} as {format:?}, and only uncompressed attributes can be read"
            ));
        }
    };
    Ok(flat.as_chunks().0.to_vec())
}

/// With `is_inside_out`, the backs of its triangles become their fronts.
pub fn mesh_of(mesh: &Mesh, is_inside_out: bool) -> Result<throng::Mesh, String> {
    let vertices = Vertices::new(floats(mesh, Mesh::ATTRIBUTE_POSITION)?)
        .with_normals(floats(mesh, Mesh::ATTRIBUTE_NORMAL)?)
        .with_tangents(floats(mesh, Mesh::ATTRIBUTE_TANGENT)?)
        .with_uv0(floats(mesh, Mesh::ATTRIBUTE_UV_0)?)
        .with_uv1(floats(mesh, Mesh::ATTRIBUTE_UV_1)?)
        .with_colours(floats(mesh, Mesh::ATTRIBUTE_COLOR)?);
    let corners: Vec<u32> = match mesh.try_indices_option().map_err(|_| TAKEN)? {
        Some(indices) => indices.iter().map(|index| index as u32).collect(),
        None => (0..vertices.len() as u32).collect(),
    };
    let mut indices = match mesh.primitive_topology() {
        PrimitiveTopology::TriangleList => corners,
        PrimitiveTopology::TriangleStrip => {
            let restarts =
                |&corner: &u32| corner as usize >= vertices.len() && [0xffff, u32::MAX].contains(&corner);
            let triangles = corners.split(restarts).flat_map(|strip| strip.windows(3).enumerate());
            triangles.flat_map(|(number, it)| [it[number % 2], it[1 - number % 2], it[2]]).collect()
        }
        other => return Err(format!("its mesh is a {other:?}, and Throng draws triangles")),
    };
    if is_inside_out {
        indices.chunks_exact_mut(3).for_each(<[u32]>::reverse);
    }
    throng::Mesh::new(vertices, indices).map_err(|error| format!("its mesh cannot be used: {error}"))
}
