//! Where the scene is seen from.

use glam::{DMat3, DMat4, DVec3, Mat3, Mat4, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::IntoPoint;

/// A half-line in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts, in metres.
    pub origin: DVec3,
    /// The way it goes: a unit vector.
    pub direction: DVec3,
}

impl Ray {
    /// A ray from `origin`. `direction` may have any length.
    pub fn new(origin: impl IntoPoint, direction: impl IntoPoint) -> Self {
        Self { origin: origin.into_point(), direction: direction.into_point().normalize() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Lens {
    Perspective {
        fov: f32,
    },
    Orthographic {
        height: f32,
    },
    Matrix(Mat4),
    /// In halves of the picture's width and height, with y down.
    Pinhole {
        focal: Vec2,
        centre: Vec2,
        skew: f32,
    },
}

/// A point of view and a lens. Right-handed, Y up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    pub(crate) position: DVec3,
    /// From world axes to view axes.
    pub(crate) rotation: Mat3,
    pub(crate) lens: Lens,
    pub(crate) near: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self::look_at([0.0, 0.0, 5.0], [0.0; 3])
    }
}

impl Camera {
    /// A 60° perspective camera with no far plane. Looking straight down, −Z is up.
    pub fn look_at(eye: impl IntoPoint, target: impl IntoPoint) -> Self {
        let position = eye.into_point();
        let back = (position - target.into_point()).normalize();
        let right =
            Some(DVec3::Y.cross(back)).filter(|r| r.length() > 1e-9).map_or(DVec3::X, DVec3::normalize);
        let rotation = DMat3::from_cols(right, back.cross(right), back).transpose().as_mat3();
        Self { position, rotation, lens: Lens::Perspective { fov: 60f32.to_radians() }, near: 0.05 }
    }

    /// A host's own matrices: a `view` that looks along −Z, and a perspective or orthographic `projection`
    /// with depth from 0 to 1, either way round. Either may mirror, and a perspective pair may look along +Z.
    pub fn from_matrices(view: Mat4, projection: Mat4) -> Self {
        let turned = Mat4::from_scale(Vec3::new(1.0, 1.0, -1.0));
        let (view, projection) =
            if projection.z_axis.w > 0.0 { (turned * view, projection * turned) } else { (view, projection) };
        let position = view.as_dmat4().inverse().w_axis.truncate();
        Self { position, rotation: Mat3::from_mat4(view), lens: Lens::Matrix(projection), near: 0.0 }
    }

    /// Sets a perspective lens with this vertical field of view, in radians.
    pub fn fov(self, radians: f32) -> Self {
        Self { lens: Lens::Perspective { fov: radians }, ..self }
    }

    /// Sets an orthographic lens that shows this many metres from bottom to top.
    pub fn orthographic(self, height: f32) -> Self {
        Self { lens: Lens::Orthographic { height }, ..self }
    }

    /// Sets the distance in metres under which nothing is drawn. The default is 0.05.
    pub fn near(self, metres: f32) -> Self {
        Self { near: metres, ..self }
    }

    /// Moves the camera without turning it.
    pub fn moved_to(self, position: impl IntoPoint) -> Self {
        Self { position: position.into_point(), ..self }
    }

    /// The eye, in metres.
    pub fn position(&self) -> DVec3 {
        self.position
    }

    /// The unit vector it looks along.
    pub fn forward(&self) -> Vec3 {
        -self.rotation.row(2).normalize()
    }

    /// From world axes to view axes, without the translation.
    pub fn rotation(&self) -> Mat3 {
        self.rotation
    }

    /// From the world to view space.
    pub fn view(&self) -> DMat4 {
        DMat4::from_mat3(self.rotation.as_dmat3()) * DMat4::from_translation(-self.position)
    }

    /// Whether size on screen is independent of distance.
    pub fn is_orthographic(&self) -> bool {
        self.projection(1.0, true).z_axis.w == 0.0
    }

    /// Whether it shows the world's mirror image, as a reflection's camera does.
    #[doc(hidden)]
    pub fn is_mirrored(&self) -> bool {
        let lens = self.projection(1.0, true);
        let across_and_up = lens.x_axis.x * lens.y_axis.y - lens.x_axis.y * lens.y_axis.x;
        (self.rotation.determinant() < 0.0) != (across_and_up < 0.0)
    }

    /// From view space to clip space, for a target `aspect` times as wide as tall.
    /// With `reversed` depth, near is 1 and far is 0. An orthographic lens reaches 65,536 m.
    pub fn projection(&self, aspect: f32, reversed: bool) -> Mat4 {
        self.projection_to(aspect, reversed, 65_536.0)
    }

    /// As [`projection`](Self::projection), with the reach of an orthographic lens fitted by the caller.
    #[doc(hidden)]
    pub fn projection_to(&self, aspect: f32, reversed: bool, far: f32) -> Mat4 {
        let with_depth =
            |scale: f32, z: Vec4, w: Vec4| Mat4::from_cols(Vec4::X * scale / aspect, Vec4::Y * scale, z, w);
        let matrix = match self.lens {
            Lens::Perspective { fov } => {
                with_depth(1.0 / (fov / 2.0).tan(), Vec4::NEG_W, Vec4::Z * self.near)
            }
            Lens::Orthographic { height } => with_depth(2.0 / height, Vec4::Z / far, Vec4::Z + Vec4::W),
            Lens::Matrix(matrix) => matrix,
            Lens::Pinhole { focal, centre, skew } => Mat4::from_cols(
                Vec4::X * focal.x,
                Vec4::new(-skew, focal.y, 0.0, 0.0),
                Vec4::new(-centre.x, centre.y, 0.0, -1.0),
                Vec4::Z * self.near,
            ),
        };
        // The sign of d(depth)/dz, where z grows towards the viewer.
        let is_reversed = matrix.z_axis.z * matrix.w_axis.w - matrix.z_axis.w * matrix.w_axis.z > 0.0;
        if is_reversed == reversed {
            return matrix;
        }
        Mat4::from_cols(matrix.row(0), matrix.row(1), matrix.row(3) - matrix.row(2), matrix.row(3))
            .transpose()
    }

    /// Whether the lens has a far plane of the user's choosing.
    pub(crate) fn has_far_plane(&self) -> bool {
        matches!(self.lens, Lens::Matrix(_))
    }

    /// The ray through a point of a target of `size` pixels, measured from its top left corner.
    pub fn ray(&self, pixel: [f32; 2], size: [u32; 2]) -> Ray {
        let size = Vec2::new(size[0] as f32, size[1] as f32);
        let ndc = ((Vec2::from(pixel) / size * 2.0 - 1.0) * Vec2::new(1.0, -1.0)).as_dvec2();
        let inverse =
            (self.projection(size.x / size.y, true) * Mat4::from_mat3(self.rotation)).as_dmat4().inverse();
        let [near, beyond] = [1.0, 0.5].map(|depth| inverse.project_point3(ndc.extend(depth)));
        Ray::new(self.position + near, beyond - near)
    }

    /// Why nothing can be seen through this camera, if so.
    pub fn problem(&self) -> Option<&'static str> {
        if !self.position.is_finite() || !self.rotation.determinant().is_normal() {
            return Some("it has no direction: its position and target must be finite, and differ");
        }
        let lens_is_sound = match self.lens {
            Lens::Perspective { fov } => fov > 0.0 && fov < std::f32::consts::PI && self.near > 0.0,
            Lens::Orthographic { height } => height > 0.0,
            Lens::Matrix(_) => true,
            Lens::Pinhole { .. } => self.near > 0.0,
        };
        let invertible = self.projection(1.0, true).as_dmat4().determinant().is_normal();
        (!lens_is_sound || !invertible).then_some(
            "its lens shows nothing: it needs a field of view between 0° and 180° and a positive near \
             distance, a positive orthographic height, or an invertible projection",
        )
    }
}
