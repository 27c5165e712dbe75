//! What culling needs to know about a camera.

use glam::{DVec3, Mat4, Vec3, Vec4, Vec4Swizzles};

use crate::Camera;

/// A shadow cascade's eleven planes, and up to five of the camera's.
pub const MAX_PLANES: usize = 16;

/// The planes that bound what can be seen, relative to the view position.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Frustum {
    planes: [Vec4; MAX_PLANES],
    /// The same, four at a time: their x, y, z and w side by side.
    fours: [[Vec4; 4]; MAX_PLANES / 4],
    count: usize,
}

impl Frustum {
    /// A frustum that culls nothing.
    pub const EVERYTHING: Self =
        Self { planes: [Vec4::ZERO; MAX_PLANES], fours: [[Vec4::ZERO; 4]; MAX_PLANES / 4], count: 0 };

    /// The volume that `clip_from_offset` keeps, with depth from 0 to 1. The matrix takes offsets
    /// from the view position: a projection times the view's rotation.
    pub fn from_matrix(clip_from_offset: Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_offset.row(row));
        Self::from_planes([w + x, w - x, w + y, w - y, w - z, z])
    }

    /// The offsets `p` with `plane.xyz · p + plane.w ≥ 0` for each of the first 16 planes.
    pub fn from_planes(planes: impl IntoIterator<Item = Vec4>) -> Self {
        let mut frustum = Self::EVERYTHING;
        let unit =
            planes.into_iter().map(|plane| plane / plane.xyz().length()).filter(|plane| plane.is_finite());
        for plane in unit.take(MAX_PLANES) {
            frustum.planes[frustum.count] = plane;
            (0..4).for_each(|part| frustum.fours[frustum.count / 4][part][frustum.count % 4] = plane[part]);
            frustum.count += 1;
        }
        frustum
    }

    /// The planes, with unit normals pointing inwards.
    pub fn planes(&self) -> &[Vec4] {
        &self.planes[..self.count]
    }

    /// Whether a box, given by its centre and half its size, may reach inside.
    #[inline]
    pub fn touches_box(&self, centre: Vec3, half: Vec3) -> bool {
        // The slack covers rounding in the box, so that a cell never culls what its instances keep.
        let slack = (centre.abs() + half).max_element() * 1e-6;
        self.fours[..self.count.div_ceil(4)].iter().all(|&[x, y, z, w]| {
            let reach = x.abs() * half.x + y.abs() * half.y + z.abs() * half.z;
            (x * centre.x + y * centre.y + z * centre.z + w + reach).cmpge(Vec4::splat(-slack)).all()
        })
    }
}

/// A view position, a frustum, and the scale that turns error into pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct View {
    /// The view position, in metres.
    pub position: DVec3,
    /// What can be seen.
    pub frustum: Frustum,
    /// Pixels that a metre covers: at 1 m in perspective, anywhere if orthographic.
    pub pixels_per_metre: f32,
    /// Whether distance has no effect on size.
    pub orthographic: bool,
    /// The viewport, in pixels.
    pub size: [u32; 2],
    /// The share of instances kept, 0 to 1.
    pub density_scale: f32,
    /// For a shadow view: the metres of error that its texels hide.
    #[doc(hidden)]
    pub shadow_texel: Option<f32>,
}

impl View {
    /// What `camera` sees in a viewport of `size` pixels, at full density.
    pub fn new(camera: &Camera, size: [u32; 2]) -> Self {
        let projection = camera.projection(size[0] as f32 / size[1] as f32, true);
        let mut frustum = Frustum::from_matrix(projection * Mat4::from_mat3(camera.rotation()));
        if !camera.has_far_plane() {
            frustum = Frustum::from_planes(frustum.planes().iter().copied().take(5));
        }
        let [across, up] = [0, 1].map(|axis| projection.col(axis)[axis].abs() * size[axis] as f32 / 2.0);
        Self {
            position: camera.position(),
            frustum,
            // Where pixels are not square, error shows first along their short side.
            pixels_per_metre: if across > up * 1.001 { across } else { up },
            orthographic: camera.is_orthographic(),
            size,
            density_scale: 1.0,
            shadow_texel: None,
        }
    }

    /// Sets the density scale.
    pub fn density_scale(self, density_scale: f32) -> Self {
        Self { density_scale, ..self }
    }
}
