//! Bevy's maths as Throng's. They use different versions of glam.

use bevy::prelude::*;
use throng::{Camera, Instance, glam};

pub fn matrix(matrix: Mat4) -> glam::Mat4 {
    glam::Mat4::from_cols_array(&matrix.to_cols_array())
}

pub fn instance(transform: &GlobalTransform) -> Instance {
    matrix(transform.to_matrix()).into()
}

pub fn rgb(colour: Color) -> [f32; 3] {
    colour.to_linear().to_f32_array_no_alpha()
}

pub fn camera(world_from_view: &GlobalTransform, clip_from_view: Mat4) -> Camera {
    let turn = Mat4::from_mat3a(world_from_view.affine().matrix3.inverse());
    Camera::from_matrices(matrix(turn), matrix(clip_from_view))
        .moved_to(world_from_view.translation().to_array())
}
