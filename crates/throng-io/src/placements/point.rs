//! A whole position in one cell: WKT, a GeoJSON geometry, or two numbers.

use std::borrow::Cow;
use std::str::FromStr;

use wkt::Wkt;

use super::json_point;
use super::number::{DecimalMark, parse_any, plain};

/// How a cell is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spelling {
    Wkt,
    Json,
    /// `48.2, 11.5`, whose order is open.
    Pair,
}

/// Splits PostGIS's `SRID=4326;POINT (1 2)`.
pub(super) fn split_code(cell: &str) -> (Option<u32>, &str) {
    match cell.strip_prefix("SRID=").and_then(|rest| rest.split_once(';')) {
        Some((code, wkt)) => (code.parse().ok().filter(|&code| code > 0), wkt),
        None => (None, cell),
    }
}

/// Replaces `points` with the cell's, in the order written and with 0 for a third number that is left out. `None` if it
/// holds something else.
pub(super) fn parse(cell: &str, points: &mut Vec<[f64; 3]>) -> Option<Spelling> {
    points.clear();
    let ascii = |c: char| if c.is_ascii() { c } else { plain(c) };
    let cell: Cow<str> = if cell.is_ascii() { cell.into() } else { cell.chars().map(ascii).collect() };
    let cell = split_code(&cell).1;
    let spelling = if cell.starts_with('{') {
        json_point::add(cell, points);
        Spelling::Json
    } else if let Some(shape) = wkt_of(cell) {
        let point = |point: &wkt::types::Point| point.coord().map(|at| [at.x, at.y, at.z.unwrap_or(0.0)]);
        match shape {
            Wkt::Point(one) => points.extend(point(&one)),
            Wkt::MultiPoint(many) => points.extend(many.points().iter().filter_map(point)),
            _ => {}
        }
        Spelling::Wkt
    } else if let Some(vector) = cell.strip_prefix("c(") {
        // As R writes a point, east first.
        points.push(pair(vector)?);
        Spelling::Wkt
    } else {
        // An address may come first, on lines of its own.
        let below = cell.rsplit_once("\n(").map(|it| it.1).filter(|numbers| numbers.contains(','));
        points.push(pair(below.unwrap_or(cell))?);
        Spelling::Pair
    };
    (!points.is_empty() && points.as_flattened().iter().all(|number| number.is_finite())).then_some(spelling)
}

fn wkt_of(cell: &str) -> Option<Wkt> {
    let starts_with =
        |word: &str| cell.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    if !starts_with("POINT") && !starts_with("MULTIPOINT") {
        return None;
    }
    // PostGIS and some others write a third number with no `Z`.
    Wkt::from_str(cell).or_else(|_| Wkt::from_str(&cell.replacen('(', " Z (", 1))).ok()
}

/// Two or three numbers, parted by a semicolon, a comma or spaces.
fn pair(cell: &str) -> Option<[f64; 3]> {
    let inner = cell.trim_matches(['(', ')', '[', ']']).trim();
    let number = |text: &str| {
        let mark = if text.contains(',') { DecimalMark::Comma } else { DecimalMark::Point };
        let (value, unit) = parse_any(text.trim(), mark)?;
        match unit.trim_start_matches('°') {
            "" | "n" | "e" => Some(value),
            "s" | "w" => Some(-value),
            _ => None,
        }
    };
    // With no decimal point in sight, a bare comma is a decimal mark.
    let marks = [";", ", ", if inner.contains('.') { "," } else { " " }];
    let mark = marks.into_iter().find(|mark| inner.contains(mark)).unwrap_or(" ");
    let mut numbers = inner.split(mark).filter(|text| !text.is_empty()).map(number);
    let point = [numbers.next()??, numbers.next()??, numbers.next().unwrap_or(Some(0.0))?];
    numbers.next().is_none().then_some(point)
}

/// Whether a cell is a position beyond doubt. Two numbers could be anything, unless they are degrees to three decimals.
pub(super) fn is_evident(cell: &str) -> bool {
    let mut points = Vec::new();
    let is_fine =
        |degrees: f64| degrees.abs() <= 180.0 && (degrees * 100.0 - (degrees * 100.0).round()).abs() > 1e-6;
    match parse(cell, &mut points) {
        Some(Spelling::Pair) => {
            cell.matches(['.', ',']).count() >= 2 && points[0][..2].iter().all(|&it| is_fine(it))
        }
        other => other.is_some(),
    }
}
