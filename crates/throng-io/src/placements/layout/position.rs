//! Which cells give a row's place.

use super::{Layout, median};
use crate::Error;
use crate::geography::Crs;
use crate::placements::columns::{Heading, QUANTITIES, Quantity, Quantity::*};
use crate::placements::header::Header;
use crate::placements::point::{self, Spelling};
use crate::placements::record::{Record, excerpt};
use crate::placements::{PlacementsReader, Up};

/// Points that spread over more degrees than this are not a place that anybody draws on one plane.
const WIDEST_DEGREES: f64 = 10.0;

/// What a place's three numbers are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    World,
    /// East, north and up.
    Map([Quantity; 3]),
}

/// A column whose cells hold a whole position.
pub(super) struct PointColumn {
    pub index: usize,
    pub heading: Heading,
    /// Whether north comes first.
    pub is_swapped: bool,
    /// From the unit of east, north and up to metres or degrees.
    pub factors: [f64; 3],
    /// The system that its cells name.
    pub epsg: Option<u32>,
}

impl Layout {
    /// Returns whether the position is in degrees.
    pub(super) fn choose_position(
        &mut self,
        header: &Header,
        sample: &[Record],
        reader: &PlacementsReader,
    ) -> Result<bool, Error> {
        let column = |quantity| header.headings.iter().position(|h| h.quantity == Some(quantity));
        let has = |quantity| column(quantity).is_some();
        let vertical = if has(Z) { Z } else { Elevation };
        if let Some(index) = column(Point) {
            self.position = Position::Map([X, Y, vertical]);
            self.take(header, &[vertical], Some(0.0))?;
            return Ok(self.choose_point(header, index, sample, reader.epsg.or(header.epsg)));
        }
        let degrees_in_xy =
            [X, Y].iter().all(|&q| column(q).is_some_and(|at| header.headings[at].is_in_degrees()));
        let pair =
            [[X, Y], [X, Z], [Easting, Northing]].into_iter().find(|pair| pair.iter().all(|&q| has(q)));
        let [east, north] = pair.unwrap_or([Longitude, Latitude]);
        if north == Z && reader.up == Some(Up::Z) {
            return Err(header.error(format!("Z is up, but there is no `y` among {}", header.list())));
        }
        if north == Z && !has(Elevation) {
            self.warnings.push("there is no `y` column, so every row stands at y = 0".to_owned());
        }
        // Only a map has a system.
        let is_map = reader.up.map_or(reader.epsg.is_some() && north != Z, |up| up == Up::Z);
        if east == X && has(Z) && !is_map && !degrees_in_xy {
            self.take(header, &[X, Z, if has(Y) { Y } else { Elevation }], None)?;
            return Ok(false);
        }
        if degrees_in_xy {
            for (axis, quantity) in [(X, Longitude), (Y, Latitude)] {
                column(axis).into_iter().for_each(|index| self.add(header, index, quantity, None));
            }
            self.position = Position::Map([Longitude, Latitude, vertical]);
        } else {
            self.take(header, &[east, north], None)?;
            self.position = Position::Map([east, north, vertical]);
        }
        self.take(header, &[vertical], (vertical == Elevation).then_some(0.0))?;
        Ok(self.has(Latitude))
    }

    /// Returns whether the points are in degrees. `stated` is the system that the table is said to be in.
    fn choose_point(
        &mut self,
        header: &Header,
        index: usize,
        sample: &[Record],
        stated: Option<u32>,
    ) -> bool {
        let (heading, mut points) = (header.headings[index].clone(), Vec::new());
        let mut parse = |row: &Record| Some((point::parse(row.get(index), &mut points)?, points[0]));
        let (spellings, points): (Vec<Spelling>, Vec<[f64; 3]>) =
            sample.iter().filter_map(&mut parse).unzip();
        let typical = |of: &dyn Fn(&[f64; 3]) -> f64| median(points.iter().map(of).collect());
        let middle = [0, 1].map(|axis| typical(&|point| point[axis]));
        let spread = 4.0 * typical(&|point| (point[0] - middle[0]).abs().max((point[1] - middle[1]).abs()));
        let epsg = sample.iter().find_map(|row| point::split_code(row.get(index)).0);
        let metres = X.factor(&heading.unit).filter(|_| !heading.unit.is_empty());
        let could_be = middle.iter().all(|number| number.abs() <= 360.0) && metres.is_none();
        let in_degrees = match stated.or(epsg).and_then(|code| Crs::new(code).ok()) {
            // Some exporters name the map that the points came from, and write degrees.
            Some(crs) => crs.is_in_degrees() || (could_be && spread < 1.0),
            None if could_be && spellings.first() == Some(&Spelling::Wkt) && !heading.is_in_degrees() => {
                let is_local = spread > WIDEST_DEGREES || middle[1].abs() > 90.0;
                self.warnings.extend(is_local.then(|| {
                    let name = excerpt(&heading.text);
                    format!("the points of {name} do not look like degrees, so they were read as metres; if they are, set crs = 4326")
                }));
                !is_local
            }
            None => could_be,
        };
        let is_list = sample.iter().any(|row| row.get(index).starts_with('['));
        let is_swapped = in_degrees
            && spellings.first() == Some(&Spelling::Pair)
            && self.is_latitude_first(&heading.text, middle, is_list);
        self.present[Point as usize] = points.iter().any(|point| point[2] != 0.0);
        self.point =
            Some(PointColumn { index, heading, is_swapped, factors: [metres.unwrap_or(1.0); 3], epsg });
        in_degrees
    }

    /// A pair of degrees has its latitude first, unless its size, its heading or GeoJSON's square brackets say otherwise.
    fn is_latitude_first(&mut self, heading: &str, middle: [f64; 2], is_list: bool) -> bool {
        let lower = heading.to_lowercase();
        match lower.split_once("lat") {
            _ if middle.iter().any(|degrees| degrees.abs() > 90.0) => middle[0].abs() <= 90.0,
            Some((before, _)) => !before.contains("lon") && !before.contains("lng"),
            None if is_list => {
                self.warnings.push(format!(
                    "{} was read as [longitude, latitude]; if it is not, head it `lat_lon`",
                    excerpt(heading)
                ));
                false
            }
            None => !lower.contains("xy"),
        }
    }

    /// Replaces `places` with a row's, given its other `values`. The error is the column that holds no point.
    #[inline]
    pub fn read_places(
        &self,
        row: &Record,
        values: &[f64; QUANTITIES],
        places: &mut Vec<[f64; 3]>,
    ) -> Result<(), usize> {
        let value = |quantity| values[quantity as usize];
        places.clear();
        match (self.position, &self.point) {
            (Position::World, _) => places.push([value(X), value(Y) + value(Elevation), value(Z)]),
            (Position::Map(axes), None) => places.push(axes.map(value)),
            (Position::Map([.., up]), Some(column)) => {
                point::parse(row.get(column.index), places).ok_or(column.index)?;
                for place in places {
                    place.swap(0, column.is_swapped.into());
                    place.iter_mut().zip(column.factors).for_each(|(number, factor)| *number *= factor);
                    place[2] = if self.has(up) { value(up) } else { place[2] };
                }
            }
        }
        Ok(())
    }

    /// The first place of each row that has one, whatever its other cells hold.
    pub(super) fn places(&self, sample: &[Record]) -> Vec<[f64; 3]> {
        let of_row = |row: &Record| {
            let (mut values, mut places) = ([0.0; QUANTITIES], Vec::new());
            for column in self.columns.iter().filter(|column| (column.quantity as usize) < Point as usize) {
                values[column.quantity as usize] =
                    column.read(row.get(column.index), self.mark).or(column.default)?;
            }
            self.read_places(row, &values, &mut places).ok()?;
            places.first().copied()
        };
        sample.iter().filter_map(of_row).collect()
    }

    /// Whether `x` and `y` lie within a hand's breadth of each other, about a point that could be on a globe.
    pub(super) fn looks_like_degrees(&self, sample: &[Record]) -> bool {
        let huddled = |axis, most: f64| {
            let values = self.values(sample, axis);
            let middle = median(values.clone());
            let near = values.iter().filter(|&value| (value - middle).abs() < 0.2).count();
            values.len() >= 5
                && values[0] != values[1]
                && (0.001..most).contains(&middle.abs())
                && 10 * near >= 9 * values.len()
        };
        let is_off_centre = [X, Y].into_iter().any(|axis| median(self.values(sample, axis)).abs() >= 2.0);
        let is_level = self.position != Position::World || median(self.values(sample, Y)).abs() >= 2.0;
        huddled(X, 180.0) && huddled(Y, 90.0) && is_off_centre && is_level
    }
}
