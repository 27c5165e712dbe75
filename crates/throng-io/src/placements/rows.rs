//! From records to instances.

use glam::{EulerRot, Quat, Vec4};
use throng_model::linear_from_srgb;
use throng_scene::Instance;

use super::columns::{QUANTITIES, Quantity::*};
use super::layout::{Layout, Position};
use super::number::{DecimalMark, parse_plain};
use super::text::{Records, decode, excerpt};

/// How many lines a note lists, and for how many of them it gives the reason.
const LINES_LISTED: usize = 30;
const REASONS_GIVEN: usize = 5;

/// A good row.
pub(super) struct Row {
    pub instance: Instance,
    pub group: usize,
    /// Its place among the piece's rows, good or bad, so that mending one row does not reshuffle the others.
    pub index: u64,
}

/// What a run of records held. Lines are counted from its start.
#[derive(Default)]
pub(super) struct Piece {
    pub rows: Vec<Row>,
    pub records: u64,
    pub lines: u64,
    pub skipped: Tally,
    pub defaulted: Tally,
}

/// A count of rows that something happened to, and the lines and reasons of the first.
#[derive(Default)]
pub(super) struct Tally {
    pub count: u64,
    first: Vec<(u64, String)>,
}

impl Tally {
    fn add(&mut self, line: u64, reason: impl FnOnce() -> String) {
        self.count += 1;
        if self.first.len() < LINES_LISTED {
            self.first.push((line, reason()));
        }
    }

    pub fn append(&mut self, other: Self, first_line: u64) {
        self.count += other.count;
        let room = LINES_LISTED - self.first.len();
        self.first.extend(other.first.into_iter().take(room).map(|(line, why)| (first_line + line, why)));
    }

    pub fn list(&self) -> String {
        let item = |(index, (line, reason)): (usize, &(u64, String))| match index < REASONS_GIVEN {
            true => format!("line {line} ({reason})"),
            false => format!("line {line}"),
        };
        let listed = self.first.iter().enumerate().map(item).collect::<Vec<_>>().join(", ");
        match self.count - self.first.len() as u64 {
            0 => listed,
            more => format!("{listed} and {more} more"),
        }
    }
}

/// Why a row is bad. Most are only counted, so the words are made later.
pub(super) enum Fault {
    TooWide,
    Missing(usize),
    NotANumber(usize),
    Other(&'static str),
}

impl Layout {
    pub fn parse(&self, text: &[u8]) -> Piece {
        let mut piece = Piece { rows: Vec::with_capacity(text.len() / 24), ..Piece::default() };
        let (mut records, mut fields) = (Records::new(text, self.separator), Vec::new());
        let mut values = neutral_values();
        while let Some(line) = records.next(&mut fields) {
            if fields.is_empty() {
                continue;
            }
            match self.read(&fields, &mut values).and_then(|empty| Ok((self.instance(&values)?, empty))) {
                Ok((instance, empty)) => {
                    piece.rows.push(Row { instance, group: self.group(&fields), index: piece.records });
                    if let Some(column) = empty {
                        piece.defaulted.add(line, || format!("`{}`", self.columns[column].heading.text));
                    }
                }
                // Only now is `#` a comment: it can also start an ID or a spreadsheet's error value.
                Err(_) if matches!(fields[0], [b'#'] | [b'#', b' ' | b'#' | b'a'..=b'z' | b'0'..=b'9', ..]) =>
                {
                    continue;
                }
                Err(fault) => piece.skipped.add(line, || self.explain(fault, &fields)),
            }
            piece.records += 1;
        }
        piece.lines = records.lines();
        piece
    }

    /// Returns a column that was empty and took its default, if any.
    pub fn read(&self, fields: &[&[u8]], values: &mut [f64; QUANTITIES]) -> Result<Option<usize>, Fault> {
        if fields.len() > self.width {
            return Err(Fault::TooWide);
        }
        let mut empty = None;
        for (number, column) in self.columns.iter().enumerate() {
            let field = fields.get(column.index).copied().unwrap_or_default();
            values[column.quantity as usize] = match parse_plain(field, self.mark) {
                Some(value) => value * column.factor,
                None if field.is_empty() => {
                    empty = empty.or(Some(number));
                    column.default.ok_or(Fault::Missing(number))?
                }
                None => {
                    let mark = if self.either_mark && field.contains(&b',') {
                        DecimalMark::Comma
                    } else {
                        self.mark
                    };
                    column.read(field, mark).ok_or(Fault::NotANumber(number))?
                }
            };
        }
        Ok(empty)
    }

    pub fn instance(&self, values: &[f64; QUANTITIES]) -> Result<Instance, Fault> {
        let value = |quantity| values[quantity as usize];
        let position = match self.position {
            Position::World => [value(X), value(Y) + value(Elevation), value(Z)],
            Position::Map([east, north, up]) => [value(east), value(up), -value(north)],
            Position::Globe([longitude, latitude, up], plane) => {
                if value(latitude).abs() > 90.0 || value(longitude).abs() > 360.0 {
                    return Err(Fault::Other("not a latitude and longitude"));
                }
                let [east, north] = plane.project(value(latitude), value(longitude));
                [east, value(up), -north]
            }
        };
        let mut instance = Instance::at(position);

        let height = match (self.has(Size), self.has(Height)) {
            (true, _) => self.size[0] * value(Size).powf(self.size[1]),
            (_, true) => value(Height),
            _ => 1.0,
        };
        if height.is_nan() || height <= 0.0 {
            return Err(Fault::Other("its height is not above zero"));
        }
        let scale = [Sx, Sy, Sz].map(|axis| (value(axis) * value(Scale) * height) as f32);
        if !scale.iter().all(|factor| factor.is_normal()) {
            return Err(Fault::Other("its scale is zero or out of range"));
        }
        instance = instance.stretch(scale);

        if self.has(Qw) {
            let parts = Vec4::from_array([Qx, Qy, Qz, Qw].map(|part| value(part) as f32));
            let unit = parts.try_normalize().ok_or(Fault::Other("its quaternion has no length"))?;
            instance = instance.rotate(Quat::from_vec4(unit));
        } else if self.has(Pitch) || self.has(Roll) {
            let [yaw, pitch, roll] = [Yaw, Pitch, Roll].map(|angle| value(angle).to_radians() as f32);
            instance = instance.rotate(Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll));
        } else if self.has(Yaw) {
            instance = instance.yaw(value(Yaw).to_radians() as f32);
        }

        if self.has(Red) {
            instance = instance.colour([Red, Green, Blue].map(|channel| match value(channel) {
                empty if empty.is_nan() => 1.0,
                byte if self.byte_colours => linear_from_srgb(byte as f32 / 255.0),
                linear => linear as f32,
            }));
        }
        Ok(instance.tint(value(Tint) as f32).wind_phase(value(Phase) as f32))
    }

    fn group(&self, fields: &[&[u8]]) -> usize {
        let Some((column, groups)) = &self.groups else { return self.other_group };
        let text = decode(fields.get(*column).copied().unwrap_or_default());
        let text = text.trim();
        let lower = text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
        let group = if lower { groups.get(text) } else { groups.get(&text.to_lowercase()) };
        group.copied().unwrap_or(self.other_group)
    }

    pub fn explain(&self, fault: Fault, fields: &[&[u8]]) -> String {
        let name = |column: usize| &self.columns[column].heading.text;
        match fault {
            Fault::TooWide => {
                let hint =
                    if self.separator == b',' { "; decimal commas need semicolons or quotes" } else { "" };
                format!("{} cells under {} headings{hint}", fields.len(), self.width)
            }
            Fault::Missing(column) => format!("`{}` is empty", name(column)),
            Fault::NotANumber(column) => {
                let field = excerpt(fields[self.columns[column].index]);
                format!("`{}` is `{field}`, not a number", name(column))
            }
            Fault::Other(reason) => reason.to_owned(),
        }
    }
}

/// What each quantity is in a table that has no column for it.
pub(super) fn neutral_values() -> [f64; QUANTITIES] {
    let mut values = [0.0; QUANTITIES];
    [Scale, Sx, Sy, Sz].into_iter().for_each(|quantity| values[quantity as usize] = 1.0);
    values
}
