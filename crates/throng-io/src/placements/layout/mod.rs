//! Deciding, from the header and the first rows, which columns are used and how their numbers are read.

mod site;

use std::collections::HashMap;

pub(crate) use self::site::Bearings;
use super::columns::{Heading, QUANTITIES, Quantity, Quantity::*, Unit};
use super::header::Header;
use super::number::{DecimalMark, Evidence, evidence, parse_any};
use super::text::{Records, excerpt};
use super::{PlacementsReader, Up};
use crate::Error;
use crate::geography::TangentPlane;

/// How many rows are looked at for the decimal mark and for the range of the values.
const SAMPLE_ROWS: usize = 2000;

/// A column of numbers that is in use.
pub(super) struct Column {
    pub index: usize,
    pub quantity: Quantity,
    /// From the heading's unit to the quantity's own.
    pub factor: f64,
    /// What an empty cell stands for; `None` makes it a bad row.
    pub default: Option<f64>,
    pub heading: Heading,
}

/// Which quantities give the position.
#[derive(Clone, Copy)]
pub(super) enum Position {
    World,
    /// East, north and up.
    Map([Quantity; 3]),
    /// Longitude, latitude and up.
    Globe([Quantity; 3], TangentPlane),
}

pub(super) struct Layout {
    pub columns: Vec<Column>,
    /// How many cells the header has.
    pub width: usize,
    pub separator: u8,
    pub mark: DecimalMark,
    /// The first rows had no fractions to go by, so a later comma is as good a decimal mark as a point.
    pub either_mark: bool,
    pub position: Position,
    pub origin: Option<[f64; 2]>,
    pub bearings: Bearings,
    /// Colours are sRGB from 0 to 255.
    pub byte_colours: bool,
    /// `times` and `power` for the `Size` column.
    pub size: [f64; 2],
    /// The column that sorts rows into groups, and the group of each lower-case value.
    pub groups: Option<(usize, HashMap<String, usize>)>,
    pub other_group: usize,
    pub warnings: Vec<String>,
    present: [bool; QUANTITIES],
}

type Sample<'a> = [(u64, Vec<&'a [u8]>)];

impl Layout {
    pub fn new(header: &Header, rows: &[u8], reader: &PlacementsReader) -> Result<Self, Error> {
        let mut layout = Self {
            columns: Vec::new(),
            width: header.headings.len(),
            separator: header.separator,
            mark: DecimalMark::Point,
            either_mark: false,
            position: Position::World,
            origin: None,
            bearings: Bearings::default(),
            byte_colours: false,
            size: [1.0; 2],
            groups: None,
            other_group: reader.group_values().len(),
            warnings: Vec::new(),
            present: [false; QUANTITIES],
        };
        let (mut records, mut fields, mut sample) =
            (Records::new(rows, header.separator), Vec::new(), Vec::new());
        while let Some(line) = records.next(&mut fields).filter(|_| sample.len() < SAMPLE_ROWS) {
            if !fields.is_empty() {
                sample.push((header.lines + line + 1, fields.clone()));
            }
        }
        let degrees = layout.choose_position(header, reader.up)?;
        layout.choose_looks(header, reader)?;
        layout.name_unused(header);
        layout.mark = reader.decimal_mark.unwrap_or_else(|| layout.infer_mark(&sample));
        let degrees = degrees || layout.adopt(&reader.sites, &sample, reader.up.is_none());
        layout.bearings = layout.bearings(&sample);
        if let (true, Position::Map(axes)) = (degrees, layout.position) {
            let middle = [axes[1], axes[0]].map(|axis| median(layout.values(&sample, axis)));
            let origin = reader.origin.unwrap_or(middle);
            (layout.position, layout.origin) =
                (Position::Globe(axes, TangentPlane::at(origin)), Some(origin));
        }
        layout.check_ranges(&sample, reader);
        Ok(layout)
    }

    #[inline]
    pub fn has(&self, quantity: Quantity) -> bool {
        self.present[quantity as usize]
    }

    /// Returns whether the position is in degrees.
    fn choose_position(&mut self, header: &Header, up: Option<Up>) -> Result<bool, Error> {
        let heading = |quantity| header.headings.iter().find(|h| h.quantity == Some(quantity));
        let has = |quantity| heading(quantity).is_some();
        let in_degrees =
            |q| heading(q).is_some_and(|h| matches!(Unit::named(&h.unit), Some(Unit::Degrees(_))));
        let degrees_in_xy = in_degrees(X) && in_degrees(Y);
        let pair =
            [[X, Y], [X, Z], [Easting, Northing]].into_iter().find(|pair| pair.iter().all(|&q| has(q)));
        let [east, north] = pair.unwrap_or([Longitude, Latitude]);
        if north == Z && up == Some(Up::Z) {
            return Err(in_header(header, format!("Z is up, but there is no `y` among {}", header.list())));
        }
        if north == Z && !has(Elevation) {
            self.warnings.push("there is no `y` column, so every row stands at y = 0".to_owned());
        }
        if east == X && has(Z) && up != Some(Up::Z) && !degrees_in_xy {
            self.take(header, &[X, Z, if has(Y) { Y } else { Elevation }], None)?;
            return Ok(false);
        }
        let vertical = if has(Z) { Z } else { Elevation };
        if degrees_in_xy {
            for (axis, quantity) in [(X, Longitude), (Y, Latitude)] {
                let index = header.headings.iter().position(|h| h.quantity == Some(axis));
                index.into_iter().for_each(|index| self.add(header, index, quantity, None));
            }
            self.position = Position::Map([Longitude, Latitude, vertical]);
        } else {
            self.take(header, &[east, north], None)?;
            self.position = Position::Map([east, north, vertical]);
        }
        self.take(header, &[vertical], (vertical == Elevation).then_some(0.0))?;
        Ok(self.has(Latitude))
    }

    fn choose_looks(&mut self, header: &Header, reader: &PlacementsReader) -> Result<(), Error> {
        let has = |quantity: &Quantity| header.headings.iter().any(|h| h.quantity == Some(*quantity));
        if [Qx, Qy, Qz, Qw].iter().all(has) {
            self.take(header, &[Qx, Qy, Qz, Qw], None)?;
        } else {
            let angles: &[_] = if reader.random_yaw.is_some() { &[Pitch, Roll] } else { &[Yaw, Pitch, Roll] };
            self.take(header, angles, Some(0.0))?;
        }
        if reader.cameras {
            if let 1 | 2 = [TargetX, TargetY, TargetZ].into_iter().filter(has).count() {
                let cause = format!(
                    "a target needs `target_x`, `target_y` and `target_z`; there are {}",
                    header.list()
                );
                return Err(in_header(header, cause));
            }
            return self.take(header, &[TargetX, TargetY, TargetZ, Fov], None);
        }
        if let Some((column, times, power)) = &reader.height {
            self.add(header, find(header, column, "heights")?, Size, None);
            self.size = [*times, *power];
        } else if [Scale, Sx, Sy, Sz].iter().any(has) {
            self.take(header, &[Scale, Sx, Sy, Sz], Some(1.0))?;
        } else {
            self.take(header, &[Height], None)?;
        }
        if [Red, Green, Blue].iter().all(has) {
            self.take(header, &[Red, Green, Blue], Some(f64::NAN))?;
        }
        self.take(header, &[Tint, Phase], Some(0.0))?;
        if let Some((column, values)) = &reader.groups {
            let groups = values.iter().enumerate().map(|(group, value)| (value.trim().to_lowercase(), group));
            self.groups = Some((find(header, column, "models")?, groups.collect()));
        }
        Ok(())
    }

    /// Uses those of `quantities` that the header has.
    fn take(&mut self, header: &Header, quantities: &[Quantity], default: Option<f64>) -> Result<(), Error> {
        for &quantity in quantities {
            let mut found = header.headings.iter().enumerate().filter(|(_, h)| h.quantity == Some(quantity));
            match (found.next(), found.next()) {
                (Some((i, a)), Some((j, b))) => {
                    let (a, b, i, j) = (&a.text, &b.text, i + 1, j + 1);
                    let cause =
                        format!("columns {i} (`{a}`) and {j} (`{b}`) mean the same; rename or remove one");
                    return Err(in_header(header, cause));
                }
                (Some((index, _)), None) => self.add(header, index, quantity, default),
                _ => {}
            }
        }
        Ok(())
    }

    fn add(&mut self, header: &Header, index: usize, quantity: Quantity, default: Option<f64>) {
        let heading = header.headings[index].clone();
        let factor = quantity.factor(&heading.unit);
        let measured = ["m", "deg"].iter().any(|unit| quantity.factor(unit).is_some());
        if factor.is_none() && measured {
            let (unit, name) = (&heading.unit, &heading.text);
            self.warnings
                .push(format!("`{unit}` is not a known unit for `{name}`; its values are not converted"));
        }
        self.present[quantity as usize] = true;
        self.columns.push(Column { index, quantity, factor: factor.unwrap_or(1.0), default, heading });
    }

    fn name_unused(&mut self, header: &Header) {
        let used = |index| {
            self.columns.iter().any(|c| c.index == index)
                || self.groups.as_ref().is_some_and(|g| g.0 == index)
        };
        let unused = header.headings.iter().enumerate().filter(|(i, h)| !used(*i) && !h.text.is_empty());
        let names: Vec<_> = unused.map(|(_, h)| format!("`{}`", excerpt(h.text.as_bytes()))).collect();
        if !names.is_empty() {
            self.warnings.push(format!("unused columns: {}", names.join(", ")));
        }
    }

    fn infer_mark(&mut self, sample: &Sample) -> DecimalMark {
        let (mut points, mut commas, mut ambiguous) = (0, 0, None);
        for (line, fields) in sample.iter().filter(|(_, fields)| fields.len() <= self.width) {
            for field in self.columns.iter().filter_map(|column| fields.get(column.index)) {
                match evidence(field) {
                    Evidence::Only(DecimalMark::Point) => points += 1,
                    Evidence::Only(DecimalMark::Comma) => commas += 1,
                    Evidence::AmbiguousComma => ambiguous = ambiguous.or(Some((*line, *field))),
                    Evidence::None => {}
                }
            }
        }
        let mark = match commas > points || points == 0 && ambiguous.is_some() {
            true => DecimalMark::Comma,
            false => DecimalMark::Point,
        };
        self.either_mark = points + commas == 0 && ambiguous.is_none() && self.separator != b',';
        // Semicolons are what spreadsheets use when the comma is taken, so they settle it.
        let settled = (points > 0) != (commas > 0) || points + commas == 0 && self.separator == b';';
        if let Some((line, field)) = ambiguous.filter(|_| !settled) {
            let (read, other) =
                if mark == DecimalMark::Comma { ("decimal", '.') } else { ("thousands", ',') };
            self.warnings.push(format!(
                "line {line}: `{}` is ambiguous, and its comma was read as a {read} mark; \
                 if that is wrong, set decimal = \"{other}\"",
                excerpt(field)
            ));
        }
        mark
    }

    fn values(&self, sample: &Sample, quantity: Quantity) -> Vec<f64> {
        let Some(column) = self.columns.iter().find(|c| c.quantity == quantity) else { return Vec::new() };
        sample.iter().filter_map(|(_, fields)| column.read(fields.get(column.index)?, self.mark)).collect()
    }

    /// Looks for values that are numbers, but probably not the ones meant.
    fn check_ranges(&mut self, sample: &Sample, reader: &PlacementsReader) {
        let [x, y, z] = [X, Y, Z].map(|axis| self.values(sample, axis));
        let typical = |values: &[f64]| median(values.to_vec()).abs();
        if matches!(self.position, Position::World)
            && reader.up.is_none()
            && typical(&y) > 1e5
            && typical(&z) < 1e4
        {
            let advice = match reader.cameras {
                true => "if this is a map, name the columns `easting,northing,elevation`",
                false => "set up = \"z\" if this is a map, or up = \"y\" if it is not",
            };
            self.warnings.push(format!(
                "`y` is about {:.0}, which looks like a northing, but was read as the height; {advice}",
                typical(&y)
            ));
        }
        let huddled = |values: &[f64], most: f64| {
            let middle = median(values.to_vec());
            (2.0..most).contains(&middle.abs()) && values.iter().all(|value| (value - middle).abs() < 0.2)
        };
        if self.origin.is_none()
            && x.len() >= 5
            && huddled(&x, 180.0)
            && huddled(&y, 90.0)
            && x[0] != x[1]
            && y[0] != y[1]
        {
            let advice = "`x` and `y` look like degrees, but were read as metres; \
                          if they are degrees, name them `longitude` and `latitude`";
            self.warnings.push(advice.to_owned());
        }
        // Linear colours can pass 1 in glowing things, but are not then all whole numbers.
        let colours = [Red, Green, Blue].map(|channel| self.values(sample, channel)).concat();
        self.byte_colours = colours.iter().all(|c| c.fract() == 0.0 && (0.0..=255.0).contains(c))
            && colours.iter().any(|&c| c > 16.0);
        if self.byte_colours {
            self.warnings
                .push("`r,g,b` are whole numbers up to 255, so they were read as sRGB bytes".to_owned());
        }
    }
}

impl Column {
    /// Reads a number in any spelling, in the quantity's own unit.
    pub fn read(&self, field: &[u8], mark: DecimalMark) -> Option<f64> {
        let (value, unit) = parse_any(field, mark)?;
        let as_headed = unit.is_empty() || unit == self.heading.unit;
        Some(value * if as_headed { self.factor } else { self.quantity.factor(&unit)? })
    }
}

fn find(header: &Header, column: &str, purpose: &str) -> Result<usize, Error> {
    let position = |exact| header.headings.iter().position(|heading| heading.answers_to(column, exact));
    position(true).or_else(|| position(false)).ok_or_else(|| {
        in_header(header, format!("no column `{column}` to choose {purpose} by; there are {}", header.list()))
    })
}

fn in_header(header: &Header, cause: String) -> Error {
    Error::malformed(cause).at_line(header.lines)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}
