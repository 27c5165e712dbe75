use std::f32::consts::{PI, TAU};

use glam::Vec3;

use crate::{Material, Mesh, Model, ModelError, Vertices};

fn plain(vertices: Vertices, indices: Vec<u32>) -> Model {
    Model::new(Mesh::trusted(vertices.into(), indices), Material::new([0.8; 3]))
}

/// Unit squares, each given by its normal and its up, `offset` from the origin.
fn squares(faces: &[(Vec3, Vec3)], offset: f32) -> Model {
    let (mut vertices, mut indices) = (Vertices::default(), Vec::new());
    for &(normal, up) in faces {
        indices.extend([0, 1, 2, 0, 2, 3].map(|i| i + vertices.len() as u32));
        for [u, v] in [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]] {
            vertices.positions.push((normal * offset + up.cross(normal) * (u - 0.5) + up * (0.5 - v)).into());
            vertices.normals.push(normal.into());
            vertices.uv0.push([u, v]);
        }
    }
    plain(vertices, indices)
}

pub(super) fn cube() -> Model {
    let sides = [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].map(|normal| (normal, Vec3::Y));
    squares(&[&sides[..], &[(Vec3::Y, Vec3::NEG_Z), (Vec3::NEG_Y, Vec3::Z)]].concat(), 0.5)
}

pub(super) fn quad() -> Model {
    squares(&[(Vec3::Z, Vec3::Y)], 0.0)
}

/// Two triangles for each cell of a grid whose vertices run row by row.
pub(super) fn grid_faces(columns: u32, rows: u32) -> impl Iterator<Item = [u32; 3]> {
    let corners = (0..rows).flat_map(move |row| (0..columns).map(move |column| row * (columns + 1) + column));
    corners.flat_map(move |i| [[i, i + columns + 1, i + 1], [i + 1, i + columns + 1, i + columns + 2]])
}

pub(super) fn sphere() -> Model {
    let (columns, rows) = (48, 24);
    let mut vertices = Vertices::default();
    for row in 0..=rows {
        let (ring, y) = (PI * row as f32 / rows as f32).sin_cos();
        let ring = if row == rows { 0.0 } else { ring };
        for column in 0..=columns {
            let (x, z) = (TAU * (column % columns) as f32 / columns as f32).sin_cos();
            // Adding zero turns −0 into 0, so that the poles weld.
            let normal = Vec3::new(x * ring, y, z * ring) + 0.0;
            vertices.positions.push((normal * 0.5).into());
            vertices.normals.push(normal.into());
            vertices.uv0.push([column as f32 / columns as f32, row as f32 / rows as f32]);
        }
    }
    let has_area =
        |face: &[u32; 3]| (0..3).all(|k| vertices.position(face[k]) != vertices.position(face[(k + 1) % 3]));
    let indices = grid_faces(columns, rows).filter(has_area).flatten().collect();
    plain(vertices, indices)
}

impl Model {
    /// Ground of `columns` × `rows` cells, `size` metres along X and Z and centred on the origin, with
    /// `height(x, z)` in metres. UVs run from 0 to 1 across it. It has no levels yet.
    pub fn height_field(
        columns: u32,
        rows: u32,
        size: [f32; 2],
        mut height: impl FnMut(f32, f32) -> f32,
        material: Material,
    ) -> Result<Self, ModelError> {
        if !(1..=1 << 26).contains(&(u64::from(columns) * u64::from(rows)))
            || !size.iter().all(|&side| side > 0.0)
        {
            return Err(ModelError::Invalid(format!(
                "a height field needs 1 to 67,108,864 cells and a positive size, not {columns}×{rows} cells and {size:?}"
            )));
        }
        let mut vertices = Vertices::default();
        let places = || (0..=rows).flat_map(|row| (0..=columns).map(move |column| (column, row)));
        for (column, row) in places() {
            let uv = [column as f32 / columns as f32, row as f32 / rows as f32];
            let (x, z) = ((uv[0] - 0.5) * size[0], (uv[1] - 0.5) * size[1]);
            vertices.positions.push([x, height(x, z), z]);
            vertices.uv0.push(uv);
        }
        let at =
            |column: u32, row: u32| vertices.position(row.min(rows) * (columns + 1) + column.min(columns));
        let normal = |(c, r): (u32, u32)| {
            let (along_x, along_z) =
                (at(c + 1, r) - at(c.saturating_sub(1), r), at(c, r + 1) - at(c, r.saturating_sub(1)));
            along_z.cross(along_x).normalize_or(Vec3::Y).to_array()
        };
        vertices.normals = places().map(normal).collect();
        Ok(Self::new(Mesh::new(vertices, grid_faces(columns, rows).flatten().collect())?, material))
    }
}
