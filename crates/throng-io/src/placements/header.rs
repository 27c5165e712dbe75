//! Finding the header, and with it the separator.

use super::columns::{Heading, Quantity, Unit, bare_unit};
use super::number::{DecimalMark, parse_any};
use super::text::{Records, decode, excerpt};
use crate::Error;

const SEPARATORS: [u8; 5] = [b',', b';', b'\t', b'|', b' '];
/// How far down a title or an instrument's preamble may push the header.
const RECORDS_SEARCHED: usize = 200;
/// As many as a spreadsheet can have.
const MOST_COLUMNS: usize = 16_384;

pub(super) struct Header {
    pub headings: Vec<Heading>,
    pub separator: u8,
    /// Bytes and lines before the first row.
    pub bytes: usize,
    pub lines: u64,
}

impl Header {
    /// `None` for a text with nothing in it.
    pub fn find(text: &[u8]) -> Result<Option<Self>, Error> {
        if text.trim_ascii().is_empty() {
            return Ok(None);
        }
        let declared = match text.strip_prefix(b"\"").unwrap_or(text) {
            [s, e, p, b'=', separator, ..] if [*s, *e, *p].eq_ignore_ascii_case(b"sep") => Some(*separator),
            _ => None,
        };
        let separators = declared.filter(|s| !b"\r\n\"".contains(s)).into_iter().chain(SEPARATORS);
        // A title can mention "x, y" too, so a header with numbers under it beats one without.
        let mut candidates = separators.flat_map(|separator| Self::candidates(text, separator));
        let Some(first) = candidates.next() else { return Err(explain_absence(text)) };
        Ok(Some(match first {
            (header, true) => header,
            (header, false) => candidates.find(|(_, numbers)| *numbers).map_or(header, |(better, _)| better),
        }))
    }

    /// Each record that names a position, and whether numbers follow it.
    fn candidates(text: &[u8], separator: u8) -> Vec<(Self, bool)> {
        let (mut records, mut fields, mut found) = (Records::new(text, separator), Vec::new(), Vec::new());
        for _ in 0..RECORDS_SEARCHED {
            if records.next(&mut fields).is_none() {
                break;
            }
            if separator == b' ' && fields.first().is_some_and(|field| matches!(*field, b"#" | b"//")) {
                fields.remove(0);
            }
            if !(2..=MOST_COLUMNS).contains(&fields.len()) || fields.iter().all(|field| is_number(field)) {
                continue;
            }
            // Where spaces separate, `x (m)` arrives as two fields.
            let cells = fields.chunk_by(|_, next| separator == b' ' && matches!(next, [b'(' | b'[', ..]));
            let mut headings: Vec<_> = cells.map(|cell| Heading::new(&decode(&cell.join(&b' ')))).collect();
            if !names_a_position(&headings) {
                continue;
            }
            let mut rest = records.clone();
            take_units(&mut rest, &mut headings);
            let (bytes, lines) = (rest.offset(), rest.lines());
            while rest.next(&mut fields).is_some() && fields.is_empty() {}
            let numbers = fields.iter().filter(|field| is_number(field)).count() >= 2;
            found.push((Self { headings, separator, bytes, lines }, numbers));
            if numbers {
                break;
            }
        }
        found
    }

    /// The headings, for a message.
    pub fn list(&self) -> String {
        let named = self.headings.iter().filter(|heading| !heading.text.is_empty());
        named.take(40).map(|h| format!("`{}`", excerpt(h.text.as_bytes()))).collect::<Vec<_>>().join(", ")
    }
}

fn is_number(field: &[u8]) -> bool {
    parse_any(field, DecimalMark::Point).is_some()
}

fn names_a_position(headings: &[Heading]) -> bool {
    use Quantity::*;
    let has = |quantity| headings.iter().any(|heading| heading.quantity == Some(quantity));
    [(X, Y), (X, Z), (Easting, Northing), (Longitude, Latitude)].into_iter().any(|(a, b)| has(a) && has(b))
}

/// Reads a row of units under the header, if there is one.
fn take_units(records: &mut Records, headings: &mut [Heading]) {
    let (mut ahead, mut fields) = (records.clone(), Vec::new());
    if ahead.next(&mut fields).is_none() || fields.iter().any(|field| is_number(field)) {
        return;
    }
    let units: Vec<String> = fields.iter().map(|field| bare_unit(&decode(field)).to_lowercase()).collect();
    if units.iter().any(|unit| Unit::named(unit).is_some_and(|unit| unit != Unit::None)) {
        for (heading, unit) in headings.iter_mut().zip(units).filter(|(h, _)| h.unit.is_empty()) {
            heading.unit = unit;
        }
        *records = ahead;
    }
}

fn explain_absence(text: &[u8]) -> Error {
    const WANTED: &str = "`x,y,z`, `x,y`, `easting,northing` or `latitude,longitude`";
    if text.iter().take(1024).filter(|&&byte| byte < 9).count() > 2 {
        return Error::malformed("this is not a text file; placements are CSV with a header");
    }
    // The first of the widest rows is the likeliest to have been meant as the header.
    let (mut widest, mut fields) = ((0, Vec::new()), Vec::new());
    for &separator in &SEPARATORS[..4] {
        let mut records = Records::new(text, separator);
        while let Some(line) = records.next(&mut fields).filter(|&line| line < 20) {
            if fields.len() > widest.1.len() {
                widest = (line, fields.clone());
            }
        }
    }
    let (line, fields) = widest;
    let found = fields.iter().take(12).map(|f| format!("`{}`", excerpt(f))).collect::<Vec<_>>().join(", ");
    let cause = match fields.iter().filter(|field| is_number(field)).count() >= 2 {
        true => format!("the table has no header: add a first line that names the columns, such as {WANTED}"),
        false => format!("no position columns: the header has {found}, and needs {WANTED}"),
    };
    Error::malformed(cause).at_line(line + 1)
}
