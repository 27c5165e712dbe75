//! A raster as heights in metres.

use glam::{DAffine2, DVec2};
use rayon::prelude::*;

use super::georeference::{Georeference, extent};
use super::raster::{Colours, Raster};
use crate::Error;
use crate::geography::{Crs, metres_in};
use crate::limits::{self, Budget};

/// What files that do not say so use for no data.
const USUAL_GAPS: [f64; 4] = [-9999.0, -32767.0, -32768.0, -99999.0];
/// Programs write the least float for no data, and then round it in different ways.
const NOT_A_HEIGHT: f64 = 1e9;

pub(super) struct Heights {
    /// In rows, of which the last is on the right of someone who walks along the first. NaN is a hole.
    pub metres: Vec<f32>,
    pub size: [usize; 2],
    pub place: Georeference,
    /// Metres in the unit of the file's heights.
    pub unit: f64,
    pub warnings: Vec<String>,
}

impl Heights {
    /// `epsg` replaces the system that the file names, if any.
    pub fn read(bytes: &[u8], epsg: Option<u32>, budget: &Budget) -> Result<Self, Error> {
        let (raster, mut warnings) = (Raster::open(bytes, budget)?, Vec::new());
        let (size @ [width, height], bands) = (raster.size, raster.bands);
        if raster.colours != Colours::Grey || bands != 1 + usize::from(raster.alpha == Some(1)) {
            return Err(Error::unsupported(format!(
                "this raster is not heights: it has {}, where a height map has one band of numbers. \
                 A photograph is laid over a height map with `drape`",
                raster.contents()
            )));
        }
        limits::check("heights", width as u64 * height as u64, budget.limits.vertices)?;
        // A vertex, and its two triangles.
        budget.spend(width * height, 32 + 24)?;
        let mut place = raster.place.clone().unwrap_or_else(|| {
            warnings.push("it has no GeoTIFF tags, so its pixels are taken as 1 m wide, from the origin; a .tfw file is not read".into());
            Georeference::plain(height)
        });
        if let Some(code) = epsg {
            place.system.replace(&Crs::new(code)?);
        }
        let system = &place.system;
        let stated = system.vertical_unit.or_else(|| metres_in(raster.stated("unittype")?));
        if stated.is_none() && system.unit != 1.0 {
            warnings.push(format!(
                "it does not give the unit of its heights, so they are taken to be in that of {system}"
            ));
        }
        if system.is_mercator() {
            warnings
                .push(format!("{system} stretches the ground away from the equator, and not its heights"));
        }
        let [least, greatest] = extent(place.to_map, size);
        if system.is_in_degrees && least.abs().max(greatest.abs()).cmpgt(DVec2::new(361.0, 91.0)).any() {
            return Err(Error::malformed(format!(
                "it says that it is in degrees, but reaches from {least} to {greatest}"
            )));
        }
        let number =
            |role: &str| raster.stated(role)?.parse::<f64>().ok().filter(|number| number.is_finite());
        let (unit, scale, offset) =
            (stated.unwrap_or(system.unit), number("scale"), number("offset").unwrap_or(0.0));
        if raster.bits == 8 && scale.is_none() {
            warnings
                .push("it has only 256 heights, so it may be a shaded relief or a grey photograph".into());
        }
        let mut metres = raster.pixels(bands, f32::NAN, |values| {
            let is_known = Some(values[0]) != raster.no_data && values.get(1) != Some(&0.0);
            match (values[0] * scale.unwrap_or(1.0) + offset) * unit {
                _ if raster.no_data.is_none() && USUAL_GAPS.contains(&values[0]) => f32::NEG_INFINITY,
                metres if is_known && metres.abs() < NOT_A_HEIGHT => metres as f32,
                _ => f32::NAN,
            }
        })?;
        let unmarked =
            metres.par_iter_mut().filter(|metres| metres.is_infinite()).map(|gap| *gap = f32::NAN).count();
        if unmarked > 0 {
            warnings.push(format!("it names no value for no data, so {unmarked} heights such as −9999 or −32768 are taken as holes"));
        }
        if place.to_map.matrix2.determinant() > 0.0 {
            metres = metres.rchunks(width).flatten().copied().collect();
            place.to_map *= DAffine2::from_cols_array(&[1.0, 0.0, 0.0, -1.0, 0.0, height as f64]);
        }
        Ok(Self { metres, size, place, unit, warnings })
    }

    /// From the highest to the lowest, in metres.
    pub fn relief(&self) -> f32 {
        let extreme =
            |pick: fn(f32, f32) -> f32| self.metres.par_iter().copied().reduce_with(pick).unwrap_or(f32::NAN);
        (extreme(f32::max) - extreme(f32::min)).max(0.0)
    }
}
