//! Which system a table's coordinates are in, and how they reach the world's.

use glam::DVec2;

use super::position::Position;
use super::{Layout, median};
use crate::Error;
use crate::geography::{Crs, TangentPlane};
use crate::land::Site;
use crate::placements::PlacementsReader;
use crate::placements::columns::Quantity::{Elevation, Point, X, Y, Z};
use crate::placements::header::Header;
use crate::placements::record::Record;

/// What a table's coordinates are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Bearings {
    /// Amid its first rows, as the file has them: east and north. `None` if it is not a map.
    pub middle: Option<[f64; 2]>,
    pub has_heights: bool,
    pub is_in_degrees: bool,
    /// Whether it is known where on the Earth it lies.
    pub is_anchored: bool,
    pub is_on_land: bool,
}

pub(super) struct Conversion {
    from: Crs,
    to: Crs,
    /// If `to` is in degrees.
    plane: Option<TangentPlane>,
    /// Whether 0°, 0° is so far from the other rows that it stands for a place that is not known.
    zero_is_unknown: bool,
}

/// Whether a place, in the site's own units, is on it or near it: a survey may reach well past its height map.
fn is_near(site: &Site, place: DVec2) -> bool {
    let [least, greatest] = site.extent;
    place.clamp(least, greatest).distance(place) <= (greatest - least).length()
}

impl Layout {
    /// A place in the table's own system, as a position. The error is why it has none.
    #[inline]
    pub fn in_world(&self, place: [f64; 3]) -> Result<[f64; 3], &'static str> {
        let [east, north, up] = place;
        let [east, north] = match &self.conversion {
            _ if !place.iter().all(|number| number.is_finite()) => {
                return Err("its position is out of range");
            }
            _ if self.position == Position::World => return Ok(place),
            None => [east, north],
            Some(Conversion { from, to, plane, zero_is_unknown }) => {
                if *zero_is_unknown && [east, north] == [0.0; 2] {
                    return Err("its latitude and longitude are 0, which stands for not known");
                }
                if from.is_in_degrees() && (north.abs() > 90.0 || east.abs() > 360.0) {
                    return Err("not a latitude and longitude");
                }
                let [east, north] =
                    from.convert(to, [east, north]).ok_or("it is beyond the reach of the map's system")?;
                plane.map_or([east, north], |plane| plane.project(north, east))
            }
        };
        Ok([east, up, -north])
    }

    fn middle(&self, sample: &[Record]) -> [f64; 3] {
        let places = self.places(sample);
        [0, 1, 2].map(|axis| median(places.iter().map(|place| place[axis]).collect()))
    }

    /// The middle, before any unit is converted.
    fn middle_as_written(&self, sample: &[Record]) -> [f64; 3] {
        let axes = if let Position::Map(axes) = self.position { axes } else { [X, Y, Z] };
        let factor = |axis: usize| {
            let column = self.columns.iter().find(|column| column.quantity == axes[axis]);
            column
                .map(|it| it.factor)
                .or(self.point.as_ref().map(|it| it.factors[axis]))
                .map_or(1.0, f64::abs)
        };
        let middle = self.middle(sample);
        [0, 1, 2].map(|axis| middle[axis] / factor(axis))
    }

    /// Gives east, north and up these metres to the unit, unless their headings name another.
    fn assume_units(&mut self, units: [f64; 3]) {
        let Position::Map(axes) = self.position else { return };
        for (axis, unit) in units.into_iter().enumerate() {
            let columns = self.columns.iter_mut().filter(|column| column.quantity == axes[axis]);
            let point = self.point.iter_mut().map(|point| (&point.heading, &mut point.factors[axis]));
            for (heading, factor) in columns.map(|column| (&column.heading, &mut column.factor)).chain(point)
            {
                // A column in feet is in the system's feet, of which there are two kinds.
                if heading.unit.is_empty() || (*factor / unit - 1.0).abs() < 1e-5 {
                    *factor = unit;
                }
            }
        }
    }

    /// Where the numbers as written lie on one of the `sites`, they are taken to be in its system.
    fn adopt<'a>(&mut self, sites: &'a [Site], sample: &[Record], may_turn: bool) -> Option<&'a Site> {
        let [x, y, z] = self.middle_as_written(sample);
        let holds = |site: &&Site| is_near(site, DVec2::new(x, y));
        let site = match self.position {
            Position::Map(_) => sites.iter().find(holds)?,
            Position::World if may_turn && self.has(Y) => {
                let site = sites.iter().filter(holds).find(|site| !is_near(site, DVec2::new(x, -z)))?;
                self.position = Position::Map([X, Y, Z]);
                site
            }
            Position::World => return None,
        };
        self.assume_units([site.system.unit, site.system.unit, site.height_unit]);
        Some(site)
    }

    pub(super) fn choose_system(
        &mut self,
        header: &Header,
        sample: &[Record],
        reader: &PlacementsReader,
        mut in_degrees: bool,
    ) -> Result<(), Error> {
        let code = reader.epsg.or(header.epsg).or(self.point.as_ref().and_then(|point| point.epsg));
        let stated = code.filter(|_| self.position != Position::World).map(Crs::new).transpose()?;
        let mut site = None;
        match &stated {
            Some(crs) if crs.is_in_degrees() => in_degrees = true,
            // It then names the map that they are to go on.
            Some(_) if in_degrees => {}
            Some(crs) => self.assume_units([crs.unit(); 3]),
            None if in_degrees => {}
            None => {
                site = self.adopt(&reader.sites, sample, reader.up.is_none());
                in_degrees = site.is_some_and(|site| site.system.is_in_degrees);
            }
        }
        let Position::Map([.., up]) = self.position else {
            self.bearings.has_heights = self.has(Y) || self.has(Elevation);
            return Ok(());
        };
        let [east, north, _] = self.middle_as_written(sample);
        let has_heights = self.has(up) || self.has(Point);
        if let Some(crs) = stated.as_ref().filter(|crs| !in_degrees && crs.unit() != 1.0 && has_heights) {
            let is_open =
                self.columns.iter().find(|it| it.quantity == up).is_none_or(|it| it.heading.unit.is_empty());
            self.warnings.extend(
                is_open.then(|| {
                    format!("its elevations name no unit, so they are taken to be in that of {crs}")
                }),
            );
        }
        let own = match stated.clone().filter(|crs| crs.is_in_degrees() == in_degrees) {
            None if in_degrees => Some(Crs::new(Crs::WGS_84)?),
            own => own,
        };
        if let Some(own) = own {
            self.convert(own, stated, sample, reader)?;
        }
        let in_world = self.in_world(self.middle(sample)).map(|[x, _, z]| DVec2::new(x, -z));
        let holds = |site: &Site| match site.system.is_in_degrees {
            true => in_degrees && is_near(site, DVec2::new(east, north)),
            false => in_world.is_ok_and(|place| is_near(site, place / site.system.unit)),
        };
        self.bearings = Bearings {
            middle: Some([east, north]),
            has_heights,
            is_in_degrees: in_degrees,
            is_anchored: self.conversion.is_some(),
            is_on_land: site.is_some() || reader.sites.iter().any(holds),
        };
        Ok(())
    }

    /// The world is the map that the caller names, or else the land's, or else the plane at the origin. With none of those,
    /// it is the table's own map, or the plane at its middle.
    fn convert(
        &mut self,
        from: Crs,
        stated: Option<Crs>,
        sample: &[Record],
        reader: &PlacementsReader,
    ) -> Result<(), Error> {
        let maps = || reader.sites.iter().map(|site| &site.system).filter(|system| !system.is_in_degrees);
        let of_land = maps().find_map(|system| Crs::new(system.code?.into()).ok());
        let own_map = stated.filter(|_| reader.origin.is_none() || maps().next().is_some());
        let named = reader.world_epsg.map(Crs::new).transpose()?;
        let map = [named, of_land, own_map].into_iter().flatten().find(|crs| !crs.is_in_degrees());
        // Land in degrees is drawn on its own datum.
        let is_lands = reader.sites.iter().any(|site| site.system.code.map(u32::from) == Some(from.code));
        let to = match map {
            Some(map) => map,
            None if is_lands && from.is_in_degrees() => from.clone(),
            None => Crs::new(Crs::WGS_84)?,
        };
        if let Some(rough) =
            [&from, &to].into_iter().find(|crs| crs.is_rough).filter(|_| from.is_rough != to.is_rough)
        {
            self.warnings.push(format!("{rough} is on NAD27, which is converted only to within about 15 m"));
        }
        let [east, north, _] = self.middle(sample);
        let zero_is_unknown = from.is_in_degrees() && east.hypot(north) > 2.0;
        if to.is_in_degrees() {
            let [longitude, latitude] = from.convert(&to, [east, north]).unwrap_or_default();
            self.origin = Some(reader.origin.unwrap_or([latitude, longitude]));
        } else {
            self.epsg = Some(to.code);
        }
        self.conversion =
            Some(Conversion { from, to, plane: self.origin.map(TangentPlane::at), zero_is_unknown });
        Ok(())
    }
}
