//! Finding the header, and with it the separator.

use super::columns::{Heading, Quantity, Roles, Unit, bare_unit};
use super::delimited::{Delimited, unpadded};
use super::number::{DecimalMark, parse_any};
use super::record::{Record, Records, excerpt};
use super::{json_stream, point};
use crate::Error;

const SEPARATORS: [u8; 5] = [b',', b';', b'\t', b'|', b' '];
/// How far down a title or an instrument's preamble may push the header.
const RECORDS_SEARCHED: usize = 200;
const BYTES_SEARCHED: usize = 1 << 20;
/// As many as a spreadsheet can have.
const MOST_COLUMNS: usize = 16_384;

#[derive(Clone)]
pub(super) struct Header {
    pub headings: Vec<Heading>,
    /// `None` for GeoJSON.
    pub separator: Option<u8>,
    /// How many records come before the first row, and the line of the last of them.
    pub records: usize,
    line: Option<u64>,
    /// The system that the file itself names.
    pub epsg: Option<u32>,
}

impl Header {
    pub fn of_features(headings: Vec<Heading>, epsg: Option<u32>) -> Self {
        Self { headings, separator: None, records: 0, line: None, epsg }
    }

    /// `None` for a text with nothing in it. The `roles` help to find it, and are not yet applied to it.
    pub fn find(text: &str, roles: &Roles) -> Result<Option<Self>, Error> {
        if text.trim_ascii().is_empty() {
            return Ok(None);
        }
        let text = &text[..text.floor_char_boundary(BYTES_SEARCHED)];
        let declared = match text.strip_prefix('"').unwrap_or(text).as_bytes() {
            [s, e, p, b'=', separator, ..] if [*s, *e, *p].eq_ignore_ascii_case(b"sep") => Some(*separator),
            _ => None,
        };
        let mut readings = Vec::new();
        for separator in
            declared.filter(|s| s.is_ascii() && !b"\r\n\"".contains(s)).into_iter().chain(SEPARATORS)
        {
            let mut records = Vec::new();
            Delimited::new(&unpadded(text, separator), separator)
                .read_block(&mut records, RECORDS_SEARCHED)?;
            readings.push((separator, records));
        }
        let candidates = {
            let all = readings.iter().flat_map(|it| (0..it.1.len()).map(move |at| (it, at)));
            all.filter_map(|((separator, records), at)| Some((Self::at(records, at, *separator)?, records)))
        };
        // A title can mention "x, y" too, so a header with numbers under it beats one without.
        let mut named = candidates.filter(|(header, _)| header.names_a_position(roles)).peekable();
        let first = named.peek().map(|it| it.0.clone());
        let sure = named.find(|(header, records)| records.get(header.records).is_some_and(has_a_position));
        let pointed =
            || readings.iter().find_map(|(separator, records)| Self::over_points(records, *separator));
        let found = sure.map(|it| it.0).or(first).or_else(pointed);
        found.map(Some).ok_or_else(|| explain_absence(text, &readings, roles))
    }

    /// The record at `index` as a header, with any row of units under it.
    fn at(records: &[Record], index: usize, separator: u8) -> Option<Self> {
        let mut cells: Vec<&str> = records[index].iter().collect();
        if separator == b' ' && matches!(cells[0], "#" | "//") {
            cells.remove(0);
        }
        let is_json = cells.first().is_some_and(|cell| json_stream::recognises(cell));
        if is_json || cells.len() > MOST_COLUMNS || cells.iter().all(|cell| is_number(cell)) {
            return None;
        }
        // Where spaces separate, `x (m)` arrives as two cells.
        let cells = cells.chunk_by(|_, next| separator == b' ' && next.starts_with(['(', '[']));
        let mut headings: Vec<_> = cells.map(|cell| Heading::new(&cell.join(" "))).collect();
        let last =
            index + usize::from(records.get(index + 1).is_some_and(|next| take_units(next, &mut headings)));
        let line = Some(records[last].number);
        Some(Self { headings, separator: Some(separator), records: last + 1, line, epsg: None })
    }

    fn names_a_position(&self, roles: &Roles) -> bool {
        use Quantity::*;
        let mut headings = self.headings.clone();
        roles.apply(&mut headings);
        let has = |quantity| headings.iter().any(|heading| heading.quantity == Some(quantity));
        let pairs = [(X, Y), (X, Z), (Easting, Northing), (Longitude, Latitude), (Point, Point)];
        pairs.into_iter().any(|(a, b)| has(a) && has(b))
    }

    /// The first record that names every cell of the first row with a whole position in one.
    fn over_points(records: &[Record], separator: u8) -> Option<Self> {
        let row = records.iter().position(|row| row.iter().any(point::is_evident))?;
        let mut headers = (0..row).filter_map(|index| Self::at(records, index, separator));
        headers.find(|header| records[row].width() <= header.headings.len())
    }

    /// The headings, for a message.
    pub fn list(&self) -> String {
        let named = self.headings.iter().filter(|heading| !heading.text.is_empty());
        named.take(40).map(|heading| excerpt(&heading.text)).collect::<Vec<_>>().join(", ")
    }

    pub fn error(&self, cause: String) -> Error {
        self.line.into_iter().fold(Error::malformed(cause), Error::at_line)
    }

    /// The column that a user asks for. `purpose` follows its name in the error.
    pub fn column(&self, name: &str, purpose: &str) -> Result<usize, Error> {
        let missing = || self.error(format!("no column `{name}` {purpose}; there are {}", self.list()));
        Heading::find(&self.headings, name).ok_or_else(missing)
    }
}

fn is_number(cell: &str) -> bool {
    parse_any(cell, DecimalMark::Point).is_some()
}

fn has_a_position(row: &Record) -> bool {
    row.iter().filter(|cell| is_number(cell)).count() >= 2
        || row.iter().any(|cell| point::parse(cell, &mut Vec::new()).is_some())
}

/// Returns whether `row` is one of units.
fn take_units(row: &Record, headings: &mut [Heading]) -> bool {
    let units: Vec<String> = row.iter().map(|cell| bare_unit(cell).to_lowercase()).collect();
    let is_units = !row.iter().any(|cell| is_number(cell) || point::is_evident(cell))
        && (units.iter().any(|unit| Unit::named(unit).is_some_and(|unit| unit != Unit::None))
            || units.iter().all(|unit| unit == "-"));
    for (heading, unit) in headings.iter_mut().zip(units).filter(|(it, _)| is_units && it.unit.is_empty()) {
        heading.unit = unit;
    }
    is_units
}

fn explain_absence(text: &str, readings: &[(u8, Vec<Record>)], roles: &Roles) -> Error {
    const WANTED: &str = "`x,y,z`, `x,y`, `easting,northing`, `latitude,longitude` or a column of points";
    if text.chars().take(1024).filter(|&c| c < '\t').count() > 2 {
        return Error::malformed("this is not a text file; placements are CSV with a header, or GeoJSON");
    }
    if let Some(line) =
        text.lines().take(20).position(|line| json_stream::recognises(line) || line.trim() == "{")
    {
        let cause = "GeoJSON starts here, but other text comes before it; remove that text";
        return Error::malformed(cause).at_line(line as u64 + 1);
    }
    // The first of the widest rows is the likeliest to have been meant as the header.
    let rows = readings.iter().filter(|it| it.0 != b' ').flat_map(|it| it.1.iter().take(20));
    let widest = rows.rev().max_by_key(|row| row.width()).cloned().unwrap_or_default();
    let headings: Vec<Heading> = widest.iter().map(Heading::new).collect();
    let found = widest.iter().take(40).map(excerpt).collect::<Vec<_>>().join(", ");
    let cause = match roles.given.iter().find(|(_, name)| Heading::find(&headings, name).is_none()) {
        _ if has_a_position(&widest) => {
            format!("the table has no header: add a first line that names the columns, such as {WANTED}")
        }
        Some((role, name)) => format!("no column `{name}` to be `{role}`; there are {found}"),
        None if readings.iter().all(|it| it.1.len() <= 1) => {
            format!("the table has no rows, and its header has {found}, where {WANTED} is needed")
        }
        None => format!(
            "no position columns: the header has {found}, and needs {WANTED}; \
             name them with columns = {{ x = \"...\", y = \"...\" }}"
        ),
    };
    Error::malformed(cause).at_line(widest.number.max(1))
}
