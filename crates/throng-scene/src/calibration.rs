//! Cameras as computer vision states them.

use glam::{DMat3, DMat4, DVec2, DVec3, DVec4};

use crate::camera::{Camera, Lens};

/// Between Throng's view axes and OpenCV's, either way.
const FLIP: DMat3 = DMat3::from_diagonal(DVec3::new(1.0, -1.0, -1.0));
/// How far from square a rotation may be: enough for one that was printed to three decimal places.
const ROUNDING: f64 = 5e-3;

/// A pinhole camera in OpenCV's terms: x right, y down and z forward, with the centre of the top left pixel at (0, 0).
///
/// ```
/// # use throng_scene::{Calibration, Camera};
/// let stated = Calibration::from_rows(
///     [[900.0, 0.0, 610.0], [0.0, 880.0, 370.0], [0.0, 0.0, 1.0]],
///     [[1.0, 0.0, 0.0, 0.0], [0.0, -1.0, 0.0, 2.0], [0.0, 0.0, -1.0, 9.0], [0.0, 0.0, 0.0, 1.0]],
/// );
/// let camera = Camera::from_opencv(stated, [1280, 720])?;
/// assert_eq!(camera.position().to_array(), [0.0, 2.0, 9.0]);
/// # Ok::<(), throng_scene::CalibrationError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Calibration {
    /// OpenCV's `K`: from the camera's axes to pixels.
    pub intrinsics: DMat3,
    /// From the world to the camera's axes, in metres.
    pub world_to_camera: DMat4,
}

/// Why a [`Calibration`] is not that of a camera.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CalibrationError(&'static str);

impl std::fmt::Display for CalibrationError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for CalibrationError {}

impl Calibration {
    /// From the rows of both matrices, as OpenCV and NumPy print them.
    pub fn from_rows(intrinsics: [[f64; 3]; 3], world_to_camera: [[f64; 4]; 4]) -> Self {
        Self {
            intrinsics: DMat3::from_cols_array_2d(&intrinsics).transpose(),
            world_to_camera: DMat4::from_cols_array_2d(&world_to_camera).transpose(),
        }
    }

    /// The rows of both matrices.
    pub fn to_rows(&self) -> ([[f64; 3]; 3], [[f64; 4]; 4]) {
        (self.intrinsics.transpose().to_cols_array_2d(), self.world_to_camera.transpose().to_cols_array_2d())
    }

    fn check(&self, size: [u32; 2]) -> Result<(), CalibrationError> {
        let (k, pose) = (self.intrinsics, self.world_to_camera);
        let rotation = DMat3::from_mat4(pose);
        let rules = [
            (!size.contains(&0), "the picture's width and height must be above 0"),
            (k.is_finite(), "a number in K is infinite or NaN"),
            (pose.is_finite(), "a number in world_to_camera is infinite or NaN"),
            (
                k.row(2).abs_diff_eq(DVec3::Z, 1e-6) && k.x_axis.y.abs() < 1e-6,
                "K must be [[fx, skew, cx], [0, fy, cy], [0, 0, 1]]; if cx and cy are in its last row, transpose it",
            ),
            (k.x_axis.x > 0.0 && k.y_axis.y > 0.0, "the focal lengths in K must be above 0"),
            (
                pose.row(3).abs_diff_eq(DVec4::W, 1e-6),
                "the last row of world_to_camera must be [0, 0, 0, 1]; if the translation is there, transpose it",
            ),
            (
                (rotation * rotation.transpose()).abs_diff_eq(DMat3::IDENTITY, ROUNDING),
                "world_to_camera must be a rotation and a translation, with no scale or shear",
            ),
            (
                rotation.determinant() > 0.0,
                "world_to_camera mirrors the world; its axes must be x right, y down and z forward",
            ),
        ];
        rules.into_iter().find(|rule| !rule.0).map_or(Ok(()), |rule| Err(CalibrationError(rule.1)))
    }
}

/// Half of a picture, in pixels.
fn half_of(size: [u32; 2]) -> DVec2 {
    DVec2::from(size.map(f64::from)) / 2.0
}

impl Camera {
    /// The camera that was calibrated for pictures of `size` pixels. It has no far plane and no distortion. In a picture of
    /// another size it shows the same view, stretched to fit.
    pub fn from_opencv(calibration: Calibration, size: [u32; 2]) -> Result<Self, CalibrationError> {
        calibration.check(size)?;
        let (k, half) = (calibration.intrinsics, half_of(size));
        let lens = Lens::Pinhole {
            focal: (DVec2::new(k.x_axis.x, k.y_axis.y) / half).as_vec2(),
            centre: ((k.z_axis.truncate() + 0.5) / half - 1.0).as_vec2(),
            skew: (k.y_axis.x / half.x) as f32,
        };
        let rotation = DMat3::from_mat4(calibration.world_to_camera);
        let position = rotation.inverse() * -calibration.world_to_camera.w_axis.truncate();
        let camera = Self { position, rotation: (FLIP * rotation).as_mat3(), lens, ..Self::default() };
        camera.problem().map_or(Ok(camera), |problem| Err(CalibrationError(problem)))
    }

    /// Its calibration in a picture of `size` pixels. `None` if it is orthographic.
    pub fn to_opencv(&self, size: [u32; 2]) -> Option<Calibration> {
        let (lens, half) = (self.projection(size[0] as f32 / size[1] as f32, true).as_dmat4(), half_of(size));
        let to_clip =
            DMat3::from_cols(lens.row(0).truncate(), lens.row(1).truncate(), lens.row(3).truncate());
        let to_pixels = DMat3::from_cols(DVec3::X * half.x, DVec3::NEG_Y * half.y, (half - 0.5).extend(1.0));
        (!self.is_orthographic()).then(|| Calibration {
            intrinsics: to_pixels * to_clip.transpose() * FLIP / -lens.z_axis.w,
            world_to_camera: DMat4::from_mat3(FLIP) * self.view(),
        })
    }
}
