//! Deciding, from the header and the first rows, which columns are used and how their numbers are read.

mod groups;
mod position;
mod sets;
mod system;

use self::groups::Groups;
use self::position::{PointColumn, Position};
pub(crate) use self::system::Bearings;
use self::system::Conversion;
use super::PlacementsReader;
use super::columns::{Heading, QUANTITIES, Quantity, Quantity::*, ROLES};
use super::header::Header;
use super::number::{DecimalMark, Evidence, evidence, parse_any};
use super::point;
use super::record::{Record, excerpt};
use crate::Error;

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

pub(super) struct Layout {
    pub columns: Vec<Column>,
    /// How many cells the header has.
    pub width: usize,
    pub separator: Option<u8>,
    pub mark: DecimalMark,
    /// The first rows had no fractions to go by, so a later comma is as good a decimal mark as a point.
    pub either_mark: bool,
    position: Position,
    point: Option<PointColumn>,
    conversion: Option<Conversion>,
    pub origin: Option<[f64; 2]>,
    /// Of the map that positions end up on.
    pub epsg: Option<u32>,
    pub bearings: Bearings,
    /// Colours are sRGB from 0 to 255.
    pub byte_colours: bool,
    /// `times` and `power` for the `Size` column.
    pub size: [f64; 2],
    pub default_height: Option<f64>,
    pub groups: Groups,
    pub warnings: Vec<String>,
    present: [bool; QUANTITIES],
}

impl Layout {
    pub fn new(header: &Header, sample: &[Record], reader: &PlacementsReader) -> Result<Self, Error> {
        let (mut header, mut warnings) = (header.clone(), Vec::new());
        for (role, name) in &reader.roles.given {
            if Quantity::of_role(role).is_none() {
                return Err(Error::malformed(format!(
                    "`{role}` is not a role; there are {}",
                    ROLES.join(", ")
                )));
            }
            header.column(name, &format!("to be `{role}`"))?;
        }
        let missing = reader.roles.ignored.iter().filter_map(|name| header.column(name, "to ignore").err());
        warnings.extend(missing.map(|error| error.cause().to_owned()));
        for (index, heading) in header.headings.iter_mut().enumerate() {
            let cells = || sample.iter().map(|row| row.get(index)).filter(|cell| !cell.is_empty()).take(50);
            if 2 * cells().filter(|cell| point::is_evident(cell)).count() > cells().count() {
                heading.quantity = Some(Point);
            }
        }
        reader.roles.apply(&mut header.headings);
        let mut layout =
            sets::choose(&header, sample, |header| Self::of_one_set(header, sample, reader), reader)?;
        layout.warnings.extend(warnings);
        Ok(layout)
    }

    /// For a header that has one set of coordinates.
    fn of_one_set(header: &Header, sample: &[Record], reader: &PlacementsReader) -> Result<Self, Error> {
        let mut layout = Self {
            columns: Vec::new(),
            width: header.headings.len(),
            separator: header.separator,
            mark: DecimalMark::Point,
            either_mark: false,
            position: Position::World,
            point: None,
            conversion: None,
            origin: None,
            epsg: None,
            bearings: Bearings::default(),
            byte_colours: false,
            size: [1.0; 2],
            default_height: reader.default_height,
            groups: Groups::default(),
            warnings: Vec::new(),
            present: [false; QUANTITIES],
        };
        let in_degrees = layout.choose_position(header, sample, reader)?;
        layout.choose_looks(header, reader)?;
        layout.name_unused(header);
        let stated = reader.decimal_mark.or(header.separator.is_none().then_some(DecimalMark::Point));
        layout.mark = stated.unwrap_or_else(|| layout.infer_mark(sample));
        layout.choose_system(header, sample, reader, in_degrees)?;
        layout.check_ranges(sample, reader);
        Ok(layout)
    }

    #[inline]
    pub fn has(&self, quantity: Quantity) -> bool {
        self.present[quantity as usize]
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
                return Err(header.error(cause));
            }
            return self.take(header, &[TargetX, TargetY, TargetZ, Fov], None);
        }
        let is_chosen_height = |heading: &Heading| heading.is_chosen && heading.quantity == Some(Height);
        if let Some((column, times, power)) = &reader.height {
            self.add(header, header.column(column, "to choose heights by")?, Size, None);
            self.size = [*times, *power];
        } else if [Scale, Sx, Sy, Sz].iter().any(has) && !header.headings.iter().any(is_chosen_height) {
            self.take(header, &[Scale, Sx, Sy, Sz], Some(1.0))?;
        } else {
            self.take(header, &[Height], None)?;
        }
        if [Red, Green, Blue].iter().all(has) {
            self.take(header, &[Red, Green, Blue], Some(f64::NAN))?;
        }
        self.take(header, &[Tint, Phase], Some(0.0))?;
        if let Some((column, values)) = &reader.groups {
            self.groups = Groups::new(header.column(column, "to choose models by")?, values);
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
                    let cause = format!(
                        "columns {i} (`{a}`) and {j} (`{b}`) mean the same; choose one with `columns` or `ignore`"
                    );
                    return Err(header.error(cause));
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
            // A feature's geometry is no column of the user's.
            (index == 0 && header.separator.is_none())
                || self.columns.iter().any(|c| c.index == index)
                || [self.groups.column, self.point.as_ref().map(|point| point.index)].contains(&Some(index))
        };
        let is_ignored =
            |heading: &Heading| heading.text.is_empty() || heading.is_chosen && heading.quantity.is_none();
        let unused = header.headings.iter().enumerate().filter(|(i, h)| !used(*i) && !is_ignored(h));
        let names: Vec<_> = unused.map(|(_, h)| excerpt(&h.text)).collect();
        if !names.is_empty() {
            self.warnings.push(format!("unused columns: {}", names.join(", ")));
        }
    }

    fn infer_mark(&mut self, sample: &[Record]) -> DecimalMark {
        let (mut points, mut commas, mut ambiguous) = (0, 0, None);
        for row in sample.iter().filter(|row| row.width() <= self.width) {
            for field in self.columns.iter().map(|column| row.get(column.index)) {
                match evidence(field) {
                    Evidence::Only(DecimalMark::Point) => points += 1,
                    Evidence::Only(DecimalMark::Comma) => commas += 1,
                    Evidence::AmbiguousComma => ambiguous = ambiguous.or(Some((row.number, field))),
                    Evidence::None => {}
                }
            }
        }
        let mark = match commas > points || points == 0 && ambiguous.is_some() {
            true => DecimalMark::Comma,
            false => DecimalMark::Point,
        };
        self.either_mark = points + commas == 0 && ambiguous.is_none() && self.separator != Some(b',');
        // Semicolons are what spreadsheets use when the comma is taken, so they settle it.
        let settled = (points > 0) != (commas > 0) || points + commas == 0 && self.separator == Some(b';');
        if let Some((line, field)) = ambiguous.filter(|_| !settled) {
            let (read, other) =
                if mark == DecimalMark::Comma { ("decimal", '.') } else { ("thousands", ',') };
            self.warnings.push(format!(
                "line {line}: {} is ambiguous, and its comma was read as a {read} mark; \
                 if that is wrong, set decimal = \"{other}\"",
                excerpt(field)
            ));
        }
        mark
    }

    fn values(&self, sample: &[Record], quantity: Quantity) -> Vec<f64> {
        let Some(column) = self.columns.iter().find(|c| c.quantity == quantity) else { return Vec::new() };
        sample.iter().filter_map(|row| column.read(row.get(column.index), self.mark)).collect()
    }

    /// Looks for values that are numbers, but probably not the ones meant.
    fn check_ranges(&mut self, sample: &[Record], reader: &PlacementsReader) {
        let [y, z] = [Y, Z].map(|axis| self.values(sample, axis));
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
        if self.conversion.is_none() && self.epsg.is_none() && self.looks_like_degrees(sample) {
            let advice = "`x` and `y` look like degrees, but were read as metres; \
                          if they are degrees, set crs = 4326, or name them `longitude` and `latitude`";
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
    pub fn read(&self, field: &str, mark: DecimalMark) -> Option<f64> {
        let (value, unit) = parse_any(field, mark)?;
        let as_headed = unit.is_empty() || unit == self.heading.unit;
        Some(value * if as_headed { self.factor } else { self.quantity.factor(&unit)? })
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}
