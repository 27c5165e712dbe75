//! What a column's heading means: its quantity and its unit.

use crate::geography::{FOOT, SURVEY_FOOT};
use std::f64::consts::PI;

use super::number::narrow;

/// A quantity that a column can hold. `Size` is whichever column the caller takes heights from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub(super) enum Quantity {
    X, Y, Z, Easting, Northing, Latitude, Longitude, Elevation,
    Yaw, Pitch, Roll, Qx, Qy, Qz, Qw,
    Scale, Sx, Sy, Sz, Height, Size,
    Red, Green, Blue, Tint, Phase,
    TargetX, TargetY, TargetZ, Fov,
}

pub(super) const QUANTITIES: usize = Quantity::Fov as usize + 1;

impl Quantity {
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
            (Latitude, Unit::Compass('n', sign)) | (Longitude, Unit::Compass('e', sign)) => Some(sign),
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
            "m" | "metre" | "metres" | "meter" | "meters" => Self::Metres(1.0),
            "km" | "kilometres" | "kilometers" => Self::Metres(1000.0),
            "cm" | "centimetres" | "centimeters" => Self::Metres(0.01),
            "mm" | "millimetres" | "millimeters" => Self::Metres(0.001),
            "ft" | "foot" | "feet" => Self::Metres(FOOT),
            "usft" | "ftus" => Self::Metres(SURVEY_FOOT),
            "in" | "inch" | "inches" => Self::Metres(0.0254),
            "yd" | "yards" => Self::Metres(0.9144),
            "°" | "º" | "deg" | "degree" | "degrees" | "dd" => Self::Degrees(1.0),
            "rad" | "radian" | "radians" => Self::Degrees(180.0 / PI),
            "%" | "percent" => Self::Percent,
            "n" | "°n" => Self::Compass('n', 1.0),
            "s" | "°s" => Self::Compass('n', -1.0),
            "e" | "°e" => Self::Compass('e', 1.0),
            "w" | "°w" => Self::Compass('e', -1.0),
            _ => return None,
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
        Self { text: text.to_owned(), quantity: Quantity::named(&name), unit: unit.to_owned(), name }
    }

    /// Whether a user who asks for `wanted` means this column: with its unit if `exact`, else without.
    pub fn answers_to(&self, wanted: &str, exact: bool) -> bool {
        let wanted = letters(&wanted.to_lowercase());
        match exact {
            true => wanted == format!("{}{}", self.name, letters(&self.unit)),
            false => wanted == self.name,
        }
    }
}

/// A unit without the brackets round it.
pub(super) fn bare_unit(text: &str) -> &str {
    text.trim_matches(['(', ')', '[', ']', ' '])
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}
