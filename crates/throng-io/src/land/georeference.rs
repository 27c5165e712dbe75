//! Where a raster lies, and in which system of coordinates: GeoTIFF's tags and keys.

use std::fmt;

use glam::{DAffine2, DVec2};

use crate::Error;
use crate::geography::{Crs, FOOT, SURVEY_FOOT, metres_in};

const USER_DEFINED: u16 = 32767;

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const CITATION: u16 = 1026;
const GEOGRAPHIC_CODE: u16 = 2048;
const GEOGRAPHIC_CITATION: u16 = 2049;
const ANGULAR_UNIT: u16 = 2054;
const PROJECTED_CODE: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const LINEAR_UNIT: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
const VERTICAL_CODE: u16 = 4096;
const VERTICAL_CITATION: u16 = 4097;
const VERTICAL_UNIT: u16 = 4099;

/// The tags that place a raster. One that the file lacks is empty.
#[derive(Default)]
pub(super) struct Tags {
    pub pixel_scale: Vec<f64>,
    pub tie_points: Vec<f64>,
    pub transformation: Vec<f64>,
    pub keys: Vec<u16>,
    pub doubles: Vec<f64>,
    pub text: String,
}

impl Tags {
    /// Where a key's value is, how many it has, and the value or its offset.
    fn key(&self, id: u16) -> Option<[usize; 3]> {
        let key = self.keys.as_chunks::<4>().0.iter().skip(1).find(|key| key[0] == id)?;
        Some([key[1], key[2], key[3]].map(usize::from))
    }

    fn code(&self, id: u16) -> Option<u16> {
        self.key(id).filter(|key| key[0] == 0).map(|key| key[2] as u16)
    }

    fn words(&self, id: u16) -> Option<String> {
        let [_, count, start] = self.key(id)?;
        let own = self.text.get(start..(start + count).min(self.text.len()))?.split('|').next()?;
        let own: String = own.chars().filter(|letter| !letter.is_control()).take(100).collect();
        (!own.is_empty() && own != "unknown").then_some(own)
    }

    /// In metres.
    fn unit(&self, id: u16) -> Option<f64> {
        match self.code(id)? {
            9001 => Some(1.0),
            9002 => Some(FOOT),
            9003 => Some(SURVEY_FOOT),
            USER_DEFINED if id == LINEAR_UNIT => self.doubles.get(self.key(LINEAR_UNIT_SIZE)?[2]).copied(),
            _ => None,
        }
    }

    fn vertical_unit(&self) -> Option<f64> {
        // A compound system is cited as "NAD83 / UTM zone 17N + NAVD88 height (ft)".
        let cited = self.words(CITATION).and_then(|both| Some(both.split_once(" + ")?.1.to_owned()));
        let cited = cited.or_else(|| self.words(VERTICAL_CITATION)).unwrap_or_default();
        let named = cited.rsplit_once('(').and_then(|(_, unit)| metres_in(unit.trim_end_matches(')')));
        self.unit(VERTICAL_UNIT).or(named).or(match self.code(VERTICAL_CODE) {
            Some(5702 | 6360) => Some(SURVEY_FOOT),
            Some(8228) => Some(FOOT),
            None | Some(0 | USER_DEFINED) => None,
            Some(_) => Some(1.0),
        })
    }
}

/// A system of map coordinates.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct System {
    pub code: Option<u16>,
    name: Option<String>,
    pub is_in_degrees: bool,
    /// Metres in one of its units, unless those are degrees.
    pub unit: f64,
    /// The same for heights, if it says.
    pub(super) vertical_unit: Option<f64>,
}

impl System {
    fn read(tags: &Tags) -> Result<Self, Error> {
        let model = tags.code(MODEL_TYPE).filter(|&model| model != USER_DEFINED);
        let is_in_degrees = model.map_or(
            tags.code(PROJECTED_CODE).is_none()
                && tags.code(GEOGRAPHIC_CODE).is_some()
                && tags.code(LINEAR_UNIT).is_none(),
            |model| model == 2,
        );
        let code = tags.code(if is_in_degrees { GEOGRAPHIC_CODE } else { PROJECTED_CODE });
        let citations = [CITATION, if is_in_degrees { GEOGRAPHIC_CITATION } else { PROJECTED_CITATION }];
        let mut system = Self {
            code: code.filter(|code| (1..USER_DEFINED).contains(code)),
            name: citations.into_iter().find_map(|id| tags.words(id)),
            is_in_degrees,
            unit: 1.0,
            vertical_unit: tags.vertical_unit(),
        };
        let term = |key: &str| system.terms().find_map(|term| term.strip_prefix(key));
        let defined = term("+units=").and_then(metres_in).or_else(|| term("+to_meter=")?.parse().ok());
        system.unit = tags
            .unit(LINEAR_UNIT)
            .or(defined)
            .filter(|unit| unit.is_normal() && !is_in_degrees)
            .map_or(1.0, f64::abs);
        if model == Some(3) || (is_in_degrees && !matches!(tags.code(ANGULAR_UNIT), None | Some(9102 | 9122)))
        {
            return Err(Error::unsupported(format!(
                "its system, {system}, is neither a map's nor in degrees"
            )));
        }
        Ok(system)
    }

    /// Takes this system in place of what the file says. The unit of its heights stays.
    pub(super) fn replace(&mut self, crs: &Crs) {
        let (code, is_in_degrees) = (crs.code.try_into().ok(), crs.is_in_degrees());
        if code != self.code {
            let unit = if is_in_degrees { 1.0 } else { crs.unit() };
            *self = Self { code, name: None, is_in_degrees, unit, ..*self };
        }
    }

    /// Of its definition in PROJ's notation, if it has a known code.
    fn terms(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.code.and_then(crate::geography::definition_of).into_iter().flat_map(|known| known.split(' '))
    }

    fn projection(&self) -> Vec<&'static str> {
        let is_of_datum = |term: &&str| {
            ["+datum", "+ellps", "+towgs84", "+nadgrids", "+a=", "+b="]
                .iter()
                .any(|key| term.starts_with(key))
        };
        self.terms().filter(|term| !is_of_datum(term)).collect()
    }

    /// Whether the same numbers may mean the same place in both, to within the few metres by which datums differ.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.projection(), other.projection());
        self.is_in_degrees == other.is_in_degrees
            && self.unit == other.unit
            && (ours.is_empty() || theirs.is_empty() || ours == theirs)
    }

    pub(super) fn has_other_code_than(&self, other: &Self) -> bool {
        self.code.zip(other.code).is_some_and(|(ours, theirs)| ours != theirs)
    }

    /// Whether it stretches the ground by a share that can be seen, away from the equator.
    pub(super) fn is_mercator(&self) -> bool {
        self.terms().any(|term| term == "+proj=merc")
    }
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, self.code) {
            (Some(name), Some(code)) => write!(f, "{name} (EPSG:{code})"),
            (Some(name), None) => f.write_str(name),
            (None, Some(code)) => write!(f, "EPSG:{code}"),
            (None, None) => f.write_str(if self.is_in_degrees { "degrees" } else { "a system with no name" }),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Georeference {
    /// From columns and rows, counted from the outer corner of the first pixel, to east and north in the system's units.
    pub to_map: DAffine2,
    /// Whether each value is of a point at its pixel's centre, and says nothing of the half pixel round the edge.
    pub is_of_points: bool,
    pub system: System,
}

impl Georeference {
    /// `None` if the file has none.
    pub fn read(tags: &Tags) -> Result<Option<Self>, Error> {
        let stated = match (&tags.transformation[..], &tags.pixel_scale[..], &tags.tie_points[..]) {
            (&[a, b, _, c, d, e, _, f, ..], ..) => DAffine2::from_cols_array(&[a, d, b, e, c, f]),
            (_, &[across, down, ..], &[column, row, _, east, north, ..]) => {
                let scale = DVec2::new(across, -down);
                DAffine2::from_scale_angle_translation(
                    scale,
                    0.0,
                    DVec2::new(east, north) - scale * DVec2::new(column, row),
                )
            }
            (_, _, [_, ..]) => {
                return Err(Error::unsupported(
                    "it is placed by control points, and not on a grid; gdalwarp can do that",
                ));
            }
            _ => return Ok(None),
        };
        if !(stated.is_finite() && stated.matrix2.determinant().is_normal()) {
            return Err(Error::malformed("its pixels have no size, or its place on the map is not a number"));
        }
        let is_of_points = tags.code(RASTER_TYPE) == Some(2);
        let to_map = stated * DAffine2::from_translation(DVec2::splat(if is_of_points { -0.5 } else { 0.0 }));
        Ok(Some(Self { to_map, is_of_points, system: System::read(tags)? }))
    }

    /// Pixels a metre wide, with the last row's outer edge at a northing of 0.
    pub fn plain(rows: usize) -> Self {
        let to_map = DAffine2::from_cols_array(&[1.0, 0.0, 0.0, -1.0, 0.0, rows as f64]);
        Self { to_map, is_of_points: false, system: System { unit: 1.0, ..System::default() } }
    }
}

/// The least and greatest corner of a raster of `size` pixels, once it is transformed.
pub(super) fn extent(transform: DAffine2, size: [usize; 2]) -> [DVec2; 2] {
    let size = DVec2::from(size.map(|side| side as f64));
    let corners =
        [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|corner| transform.transform_point2(corner * size));
    [corners.into_iter().fold(DVec2::MAX, DVec2::min), corners.into_iter().fold(DVec2::MIN, DVec2::max)]
}
