//! Land: a regular grid of heights, whose first levels need no simplifier.

use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;

use crate::joined::joined;
use crate::squares::{Block, Squares};
use crate::{LevelOptions, Material, Mesh, Model, ModelError, Vertices};

/// Points in rows along X, from the least Z to the greatest.
#[doc(hidden)]
#[derive(Default)]
pub struct Lattice {
    /// The points in a row.
    pub columns: usize,
    /// One whose height is not finite is a hole.
    pub positions: Vec<[f32; 3]>,
    /// One for each point.
    pub uvs: Vec<[f32; 2]>,
    /// Whether the first column, the last, the first row and the last each hang straight below the one beside them.
    pub skirts: [bool; 4],
}

impl Lattice {
    /// A point of a skirt has the normal of the edge that it hangs from.
    fn normals(&self, rows: usize) -> Vec<[f32; 3]> {
        let [left, right, top, bottom] = self.skirts.map(usize::from);
        let (across, down) = (left..=self.columns - 1 - right, top..=rows - 1 - bottom);
        let normal = |index: usize| {
            let x = (index % self.columns).clamp(*across.start(), *across.end());
            let y = (index / self.columns).clamp(*down.start(), *down.end());
            let here = Vec3::from(self.positions[y * self.columns + x]);
            let at = |x: usize, y: usize| {
                let is_inside = across.contains(&x) && down.contains(&y);
                let point = is_inside.then(|| Vec3::from(self.positions[y * self.columns + x]));
                point.filter(|point| point.y.is_finite()).unwrap_or(here)
            };
            let along_z = at(x, y + 1) - at(x, y.wrapping_sub(1));
            along_z.cross(at(x + 1, y) - at(x.wrapping_sub(1), y)).normalize_or(Vec3::Y).to_array()
        };
        (0..self.positions.len()).into_par_iter().with_min_len(1 << 14).map(normal).collect()
    }
}

impl Model {
    /// Land from `heights` in metres, with its levels. They are in rows of `columns` along X, from the least Z to the
    /// greatest, `spacing` metres apart along X and Z, and centred on the origin. One that is NaN is a hole.
    ///
    /// UVs run from 0 to 1 across it, so the material's colour map is draped over it with its top at −Z.
    ///
    /// ```
    /// # use throng_model::{Material, Model};
    /// let heights = [0.0, 0.5, 1.0, 0.0, 0.5, f32::NAN];
    /// let land = Model::from_heights(&heights, 3, [2.0, 2.0], Material::default())?;
    /// assert_eq!(land.triangles(), 2);
    /// # Ok::<(), throng_model::ModelError>(())
    /// ```
    pub fn from_heights(
        heights: &[f32],
        columns: usize,
        spacing: [f32; 2],
        material: Material,
    ) -> Result<Self, ModelError> {
        let last = [columns, heights.len() / columns.max(1)].map(|count| count.saturating_sub(1) as f32);
        if !(0..2).all(|axis| spacing[axis] > 0.0 && (spacing[axis] * last[axis]).is_finite()) {
            return Err(ModelError::Invalid(format!(
                "heights must be a positive distance apart, not {spacing:?}"
            )));
        }
        let point = |(index, &height): (usize, &f32)| {
            let at = [index % columns.max(1), index / columns.max(1)].map(|at| at as f32);
            let [x, z] = [0, 1].map(|axis| (at[axis] - last[axis] / 2.0) * spacing[axis]);
            ([x, height, z], [at[0] / last[0], at[1] / last[1]])
        };
        let (positions, uvs) = heights.par_iter().enumerate().map(point).unzip();
        let mut model =
            Self::from_lattice(Lattice { columns, positions, uvs, ..Lattice::default() }, material)?;
        model.build_levels(LevelOptions::default());
        Ok(model)
    }

    /// For loaders. It has no levels yet.
    #[doc(hidden)]
    pub fn from_lattice(lattice: Lattice, material: Material) -> Result<Self, ModelError> {
        let (columns, count) = (lattice.columns, lattice.positions.len());
        if columns < 2 || count < 2 * columns || !count.is_multiple_of(columns) || count > 1 << 29 {
            return Err(ModelError::Invalid(format!(
                "{count} heights do not make rows of {columns}: land needs from 2 × 2 to 536,870,912 of them"
            )));
        }
        let (normals, Lattice { mut positions, uvs, skirts, .. }) =
            (lattice.normals(count / columns), lattice);
        let squares =
            Squares::new([columns - 1, count / columns - 1], skirts, |at| positions[at][1].is_finite());
        let blocks: Vec<Block> = squares.blocks(0).collect();
        let lengths: Vec<usize> = blocks.par_iter().map(|block| squares.full_triangles(block)).collect();
        let indices = joined::<3>(&lengths, |number, place| {
            let mut place = place.iter_mut();
            squares.triangles(0, &blocks[number], &mut |face| {
                place.next().into_iter().for_each(|to| *to = squares.indices(face))
            });
        });
        let Some(&first) = indices.first() else {
            return Err(ModelError::Invalid(
                "no four neighbouring heights are all known, so there is no land".into(),
            ));
        };
        let stand_in = positions[first as usize][1];
        positions.par_iter_mut().filter(|point| !point[1].is_finite()).for_each(|point| point[1] = stand_in);
        let vertices = Vertices::new(positions).with_normals(normals).with_uv0(uvs);
        let mut model = Self::new(Mesh::new(vertices, indices)?, material);
        model.edit_geometry().squares = Some(Arc::new(squares));
        Ok(model)
    }
}
