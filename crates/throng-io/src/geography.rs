//! Latitude and longitude to local metres.

use glam::DVec3;

/// In metres.
pub(crate) const FOOT: f64 = 0.3048;
pub(crate) const SURVEY_FOOT: f64 = 1200.0 / 3937.0;

/// The plane that touches the WGS 84 ellipsoid at an origin. Distances on it are short by less than one part
/// in 100,000 within 25 km of the origin, and it has no seam at the poles or the date line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TangentPlane {
    origin: DVec3,
    east: DVec3,
    north: DVec3,
}

impl TangentPlane {
    pub fn at([latitude, longitude]: [f64; 2]) -> Self {
        let (sin_lat, cos_lat) = latitude.to_radians().sin_cos();
        let (sin_lon, cos_lon) = longitude.to_radians().sin_cos();
        Self {
            origin: earth_centred(latitude, longitude),
            east: DVec3::new(-sin_lon, cos_lon, 0.0),
            north: DVec3::new(-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat),
        }
    }

    /// Metres east and north of the origin.
    pub fn project(&self, latitude: f64, longitude: f64) -> [f64; 2] {
        let offset = earth_centred(latitude, longitude) - self.origin;
        [offset.dot(self.east), offset.dot(self.north)]
    }
}

fn earth_centred(latitude: f64, longitude: f64) -> DVec3 {
    const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
    const ECCENTRICITY_SQUARED: f64 = 6.694_379_990_14e-3;
    let (sin_lat, cos_lat) = latitude.to_radians().sin_cos();
    let (sin_lon, cos_lon) = longitude.to_radians().sin_cos();
    let radius = EQUATORIAL_RADIUS / (1.0 - ECCENTRICITY_SQUARED * sin_lat * sin_lat).sqrt();
    radius * DVec3::new(cos_lat * cos_lon, cos_lat * sin_lon, (1.0 - ECCENTRICITY_SQUARED) * sin_lat)
}
