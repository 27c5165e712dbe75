//! Units of length, systems of coordinates, and the ways between them.

use std::fmt;
use std::sync::{Arc, LazyLock};

use glam::DVec3;
use proj4rs::Proj;
use rustc_hash::FxHashMap;

use crate::Error;

/// An EPSG code's definition, in PROJ's notation.
pub(crate) fn definition_of(code: u16) -> Option<&'static str> {
    static DEFINITIONS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
        include_str!(concat!(env!("OUT_DIR"), "/epsg.txt"))
            .lines()
            .filter_map(|line| line.split_once(' '))
            .collect()
    });
    DEFINITIONS.get(code.to_string().as_str()).copied()
}

/// In metres.
pub(crate) const FOOT: f64 = 0.3048;
pub(crate) const SURVEY_FOOT: f64 = 1200.0 / 3937.0;

/// Metres in a unit of length, as tables, PROJ and GDAL spell it.
pub(crate) fn metres_in(unit: &str) -> Option<f64> {
    Some(match unit.to_lowercase().replace([' ', '_', '-'], "").as_str() {
        "m" | "metre" | "metres" | "meter" | "meters" => 1.0,
        "km" | "kilometres" | "kilometers" => 1000.0,
        "dm" => 0.1,
        "cm" | "centimetres" | "centimeters" => 0.01,
        "mm" | "millimetres" | "millimeters" => 0.001,
        "ft" | "foot" | "feet" | "internationalfoot" => FOOT,
        "usft" | "ftus" | "footus" | "ussurveyfoot" | "ussurveyfeet" => SURVEY_FOOT,
        "in" | "inch" | "inches" => 0.0254,
        "yd" | "yards" => 0.9144,
        _ => return None,
    })
}

/// The code in `25832`, `EPSG:25832` or `urn:ogc:def:crs:EPSG::25832`.
pub(crate) fn epsg_code(name: &str) -> Option<u32> {
    let name = name.trim().to_ascii_uppercase();
    let code = name.rsplit([':', '/', ' ']).next()?;
    if code == "CRS84" {
        return Some(Crs::WGS_84);
    }
    code.parse().ok().filter(|_| code == name || name.contains("EPSG"))
}

/// A system of coordinates that has an EPSG code. Its places are east and north, in metres or else in degrees.
#[derive(Clone)]
pub(crate) struct Crs {
    pub code: u32,
    proj: Arc<Proj>,
    /// Whether its datum is tied to others by grids of corrections, which Throng does not carry.
    pub is_rough: bool,
}

impl Crs {
    pub const WGS_84: u32 = 4326;

    pub fn new(code: u32) -> Result<Self, Error> {
        /// The mean shift over the contiguous United States.
        const NAD_27: &str = "+ellps=clrk66 +towgs84=-8,160,176";
        let refuse = |why: &str| Error::unsupported(format!("EPSG:{code} {why}"));
        let known = u16::try_from(code).ok().and_then(definition_of);
        let known = known.ok_or_else(|| refuse("is not a known system of map coordinates"))?;
        let proj = Proj::from_proj_string(&known.replace("+datum=NAD27", NAD_27))
            .map_err(|error| refuse(&format!("cannot be converted: {error}")))?;
        if proj.is_geocent() {
            return Err(refuse("is neither a map's system nor in degrees"));
        }
        Ok(Self { code, proj: proj.into(), is_rough: known.contains("+datum=NAD27") })
    }

    pub fn is_in_degrees(&self) -> bool {
        self.proj.is_latlong()
    }

    /// Metres in one of its units, unless those are degrees.
    pub fn unit(&self) -> f64 {
        self.proj.to_meter()
    }

    /// `None` where either system does not reach.
    pub fn convert(&self, to: &Self, [east, north]: [f64; 2]) -> Option<[f64; 2]> {
        if self.code == to.code {
            return Some([east, north]);
        }
        let step = |crs: &Self| if crs.is_in_degrees() { 1.0_f64.to_degrees() } else { crs.unit() };
        let mut point = (east / step(self), north / step(self), 0.0);
        proj4rs::transform::transform(&self.proj, &to.proj, &mut point).ok()?;
        Some([point.0 * step(to), point.1 * step(to)]).filter(|place| place.iter().all(|it| it.is_finite()))
    }
}

impl fmt::Display for Crs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EPSG:{}", self.code)
    }
}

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
