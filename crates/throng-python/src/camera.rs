//! Cameras. Matrices cross as rows.

use std::path::PathBuf;

use pyo3::prelude::*;
use throng::Calibration;
use throng::glam::{Mat3, Mat4};
use throng::io::CameraPath;

use crate::errors::{Raise, invalid};
use crate::handles::{Reduced, reduced, unpacked};
use crate::work::interruptibly;

type Rows<const N: usize> = [[f64; N]; N];

#[pyclass(frozen, eq, module = "throng._native")]
#[derive(PartialEq)]
pub struct Camera(pub throng::Camera);

fn checked(camera: throng::Camera) -> PyResult<Camera> {
    camera
        .problem()
        .map_or(Ok(Camera(camera)), |problem| Err(invalid(format!("the camera cannot be used: {problem}"))))
}

fn with_lens(camera: throng::Camera, degrees: f32, ortho_height: Option<f32>, near: f32) -> PyResult<Camera> {
    let camera = camera.fov(degrees.to_radians()).near(near);
    checked(ortho_height.map_or(camera, |height| camera.orthographic(height)))
}

#[pymethods]
impl Camera {
    #[new]
    fn new(py: Python<'_>, packed: &[u8]) -> PyResult<Self> {
        unpacked(py, packed).map(Self)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduced(this, &this.get().0)
    }

    #[staticmethod]
    fn look_at(
        eye: [f64; 3],
        target: [f64; 3],
        fov: f32,
        ortho_height: Option<f32>,
        near: f32,
    ) -> PyResult<Self> {
        with_lens(throng::Camera::look_at(eye, target), fov, ortho_height, near)
    }

    /// `axes` are its right, up and back, in the world.
    #[staticmethod]
    fn posed(
        eye: [f64; 3],
        axes: [[f32; 3]; 3],
        fov: f32,
        ortho_height: Option<f32>,
        near: f32,
    ) -> PyResult<Self> {
        let view = Mat4::from_mat3(Mat3::from_cols_array_2d(&axes).transpose());
        with_lens(throng::Camera::from_matrices(view, Mat4::IDENTITY).moved_to(eye), fov, ortho_height, near)
    }

    #[staticmethod]
    fn from_matrices(view: [[f32; 4]; 4], projection: [[f32; 4]; 4]) -> PyResult<Self> {
        let [view, projection] = [view, projection].map(|rows| Mat4::from_cols_array_2d(&rows).transpose());
        checked(throng::Camera::from_matrices(view, projection))
    }

    #[staticmethod]
    fn from_opencv(
        intrinsics: Rows<3>,
        world_to_camera: Rows<4>,
        size: [u32; 2],
        near: f32,
    ) -> PyResult<Self> {
        let camera = throng::Camera::from_opencv(Calibration::from_rows(intrinsics, world_to_camera), size);
        checked(camera.map_err(invalid)?.near(near))
    }

    /// This camera at each pose of a table, and the table's warnings.
    fn at_poses(&self, py: Python<'_>, path: PathBuf) -> PyResult<(Vec<Self>, Vec<String>)> {
        let table = interruptibly(py, |_| CameraPath::open(path).map_err(Raise::raise))?;
        Ok((table.poses.iter().map(|pose| Self(pose.apply(self.0))).collect(), table.warnings))
    }

    fn to_opencv(&self, size: [u32; 2]) -> Option<(Rows<3>, Rows<4>)> {
        self.0.to_opencv(size).as_ref().map(Calibration::to_rows)
    }

    fn moved_to(&self, position: [f64; 3]) -> Self {
        Self(self.0.moved_to(position))
    }

    fn position(&self) -> [f64; 3] {
        self.0.position().into()
    }

    fn forward(&self) -> [f32; 3] {
        self.0.forward().into()
    }

    fn ray(&self, point: [f32; 2], size: [u32; 2]) -> ([f64; 3], [f64; 3]) {
        let ray = self.0.ray(point, size);
        (ray.origin.into(), ray.direction.into())
    }
}
