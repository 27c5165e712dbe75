//! What a column's heading means: its quantity and its unit.

use std::f64::consts::PI;

use unicode_normalization::UnicodeNormalization;

use super::number::narrow;
use crate::geography::metres_in;

/// A quantity that a column can hold. `Size` is whichever column the caller takes heights from, and `Point` a whole position in one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub(super) enum Quantity {
    X, Y, Z, Easting, Northing, Latitude, Longitude, Elevation, Point,
    Yaw, Pitch, Roll, Qx, Qy, Qz, Qw,
    Scale, Sx, Sy, Sz, Height, Size,
    Red, Green, Blue, Tint, Phase,
    TargetX, TargetY, TargetZ, Fov,
}

pub(super) const QUANTITIES: usize = Quantity::Fov as usize + 1;

/// The names by which a caller can give a column its role.
#[rustfmt::skip]
pub(crate) const ROLES: [&str; 26] = [
    "x", "y", "z", "easting", "northing", "latitude", "longitude", "elevation", "point", "height", "yaw", "pitch", "roll",
    "qx", "qy", "qz", "qw", "scale", "sx", "sy", "sz", "r", "g", "b", "tint", "phase",
];

/// Whether a column can be given this role, in any spelling that a heading may have.
pub(crate) fn is_role(name: &str) -> bool {
    Quantity::of_role(name).is_some()
}

impl Quantity {
    /// A heading alone never makes a column a point: its cells do.
    pub fn of_role(name: &str) -> Option<Self> {
        match letters(&name.to_lowercase()).as_str() {
            "point" => Some(Self::Point),
            name => Self::named(name),
        }
    }

    fn named(name: &str) -> Option<Self> {
        use Quantity::*;
        let axis = ["position", "pos", "coordinate", "coord", "location", "loc", "point"]
            .iter()
            .find_map(|word| name.strip_prefix(word).or(name.strip_suffix(word)))
            .filter(|axis| matches!(*axis, "x" | "y" | "z"));
        Some(match axis.unwrap_or(name) {
            "x" => X,
            "y" => Y,
            "z" => Z,
            "easting" | "eastings" | "east" | "utmx" | "utmeasting" => Easting,
            "northing" | "northings" | "north" | "utmy" | "utmnorthing" => Northing,
            "latitude" | "lat" | "decimallatitude" => Latitude,
            "longitude" | "lon" | "long" | "lng" | "decimallongitude" => Longitude,
            "elevation" | "elev" | "ele" | "altitude" | "alt" => Elevation,
            "yaw" => Yaw,
            "pitch" => Pitch,
            "roll" => Roll,
            "qx" => Qx,
            "qy" => Qy,
            "qz" => Qz,
            "qw" => Qw,
            "scale" => Scale,
            "sx" | "scalex" => Sx,
            "sy" | "scaley" => Sy,
            "sz" | "scalez" => Sz,
            "height" => Height,
            "r" | "red" => Red,
            "g" | "green" => Green,
            "b" | "blue" => Blue,
            "tint" => Tint,
            "phase" | "windphase" => Phase,
            "targetx" => TargetX,
            "targety" => TargetY,
            "targetz" => TargetZ,
            "fov" => Fov,
            _ => return None,
        })
    }

    /// What to multiply a value in `unit` by, to get the quantity's own unit. `None` if it does not apply.
    pub fn factor(self, unit: &str) -> Option<f64> {
        use Quantity::*;
        match (self, Unit::named(unit)?) {
            (_, Unit::None) => Some(1.0),
            (
                X | Y | Z | Easting | Northing | Elevation | Height | TargetX | TargetY | TargetZ,
                Unit::Metres(metres),
            ) => Some(metres),
            (Yaw | Pitch | Roll | Latitude | Longitude | Fov, Unit::Degrees(degrees)) => Some(degrees),
            (Phase, Unit::Degrees(degrees)) => Some(degrees / (180.0 / PI)),
            (Scale | Sx | Sy | Sz | Red | Green | Blue | Tint, Unit::Percent) => Some(0.01),
            (Latitude | Northing | Y, Unit::Compass('n', sign))
            | (Longitude | Easting | X, Unit::Compass('e', sign)) => Some(sign),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    None,
    Metres(f64),
    Degrees(f64),
    Percent,
    /// The axis, `n` or `e`, and the sign along it.
    Compass(char, f64),
}

impl Unit {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "" | "-" => Self::None,
            "°" | "º" | "deg" | "degree" | "degrees" | "dd" => Self::Degrees(1.0),
            "rad" | "radian" | "radians" => Self::Degrees(180.0 / PI),
            "%" | "percent" => Self::Percent,
            "n" | "°n" => Self::Compass('n', 1.0),
            "s" | "°s" => Self::Compass('n', -1.0),
            "e" | "°e" => Self::Compass('e', 1.0),
            "w" | "°w" => Self::Compass('e', -1.0),
            _ => Self::Metres(metres_in(name)?),
        })
    }
}

/// One cell of the header.
#[derive(Clone, Debug)]
pub(super) struct Heading {
    /// As written.
    pub text: String,
    pub quantity: Option<Quantity>,
    /// Lower case; empty if none is given.
    pub unit: String,
    /// Whether the caller gave it its quantity, or said to ignore it.
    pub is_chosen: bool,
    name: String,
}

impl Heading {
    pub fn new(text: &str) -> Self {
        let lower: String = text.to_lowercase().chars().map(narrow).collect();
        let bracketed = lower.split_once(['(', '[']).map(|(name, unit)| (name, bare_unit(unit)));
        let suffixed = || {
            let (name, unit) = lower.rsplit_once(['_', ' ', '/', '.', '-', '\n'])?;
            let name = name.strip_suffix(" in").unwrap_or(name);
            (!unit.is_empty() && Unit::named(unit).is_some()).then_some((name, unit))
        };
        let (name, unit) = bracketed.or_else(suffixed).unwrap_or((&lower, ""));
        let name = letters(name);
        Self {
            text: text.to_owned(),
            quantity: Quantity::named(&name),
            unit: unit.to_owned(),
            is_chosen: false,
            name,
        }
    }

    /// The column that a user who asks for `wanted` means: the one with just that heading, or else with other spacing or
    /// letter case, or else with a unit more or less.
    pub fn find(headings: &[Self], wanted: &str) -> Option<usize> {
        let (plain, apart) = (letters(&wanted.to_lowercase()), Self::new(wanted));
        let position = |is_it: &dyn Fn(&Self) -> bool| headings.iter().position(is_it);
        position(&|it| it.text == wanted.trim()).or_else(|| {
            position(&|it| plain == it.name.clone() + &letters(&it.unit))
                .or_else(|| position(&|it| plain == it.name))
                .or_else(|| position(&|it| it.unit.is_empty() && apart.name == it.name))
                .filter(|_| !plain.is_empty())
        })
    }

    pub fn is_in_degrees(&self) -> bool {
        matches!(Unit::named(&self.unit), Some(Unit::Degrees(_)))
    }
}

/// What the caller says of a table's columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Roles {
    /// Each role, and the heading of its column.
    pub given: Vec<(String, String)>,
    pub ignored: Vec<String>,
}

impl Roles {
    /// Passes over names that match nothing.
    pub fn apply(&self, headings: &mut [Heading]) {
        let columns: Vec<usize> =
            self.ignored.iter().filter_map(|name| Heading::find(headings, name)).collect();
        for index in columns {
            (headings[index].quantity, headings[index].is_chosen) = (None, true);
        }
        for (role, name) in &self.given {
            let (Some(quantity), Some(index)) = (Quantity::of_role(role), Heading::find(headings, name))
            else {
                continue;
            };
            headings.iter_mut().filter(|it| it.quantity == Some(quantity)).for_each(|it| it.quantity = None);
            let heading = &mut headings[index];
            (heading.quantity, heading.is_chosen) = (Some(quantity), true);
            if heading.unit.is_empty() {
                heading.unit = Heading::new(name).unit;
            }
        }
    }
}

/// A unit without the brackets round it.
pub(super) fn bare_unit(text: &str) -> &str {
    text.trim_matches(['(', ')', '[', ']', ' '])
}

fn letters(text: &str) -> String {
    text.nfc().filter(|c| c.is_alphanumeric()).collect()
}
