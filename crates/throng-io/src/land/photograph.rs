//! A photograph, and how it is laid over a height map.

use std::path::{Path, PathBuf};

use glam::{DAffine2, DVec2};
use rayon::prelude::*;
use throng_model::{Map, Texture, Wrap, linear_from_srgb};

use super::georeference::{Georeference, extent};
use super::heights::Heights;
use super::raster::{self, Colours, Raster};
use crate::limits::Budget;
use crate::{Error, Files, Limits, images};

/// Ground that no photograph shows, in sRGB.
const BARE: [u8; 4] = [138, 130, 110, 255];

pub(super) fn bare_colour() -> [f32; 3] {
    [0, 1, 2].map(|channel| linear_from_srgb(f32::from(BARE[channel]) / 255.0))
}

pub(super) struct Photograph {
    path: PathBuf,
    texture: Texture,
    place: Option<Georeference>,
}

fn texture_of(raster: &Raster) -> Result<Texture, Error> {
    let is_colour = matches!(raster.colours, Colours::Grey | Colours::Rgb | Colours::YCbCr);
    if !is_colour || raster.is_float || raster.bits > 16 {
        let contents = raster.contents();
        return Err(Error::unsupported(format!(
            "this raster is not a photograph in RGB or grey: it has {contents}"
        )));
    }
    let channels = if raster.bands >= 3 { 3 } else { 1 };
    let bands = channels + usize::from(raster.alpha == Some(channels));
    // Cameras fill only the low 11 to 14 of 16 bits.
    let brightest = |values: &[f64]| {
        values[..channels]
            .iter()
            .filter(|&&it| Some(it) != raster.no_data)
            .fold(0, |all, &it| all | it as u16)
    };
    let white = match raster.bits {
        8 => 255,
        _ => {
            raster.pixels(channels, 0, brightest)?.into_par_iter().reduce_with(|a, b| a | b).unwrap_or(0)
                | 255
        }
    };
    let scale = 255.0 / f32::from(u16::MAX >> white.leading_zeros());
    let pixels = raster.pixels(bands, BARE, |values| {
        if values.get(channels) == Some(&0.0)
            || values[..channels].iter().all(|&it| Some(it) == raster.no_data)
        {
            return BARE;
        }
        let [a, b, c] = [0, 1, 2].map(|channel| values[channel.min(channels - 1)] as f32 * scale);
        let [r, g, b] = match (raster.colours, b - 128.0, c - 128.0) {
            (Colours::YCbCr, blue, red) => {
                [a + 1.402 * red, a - 0.344_136 * blue - 0.714_136 * red, a + 1.772 * blue]
            }
            _ => [a, b, c],
        };
        [r, g, b, 255.0].map(|channel| (channel + 0.5) as u8)
    })?;
    Ok(Texture::new(raster.size[0] as u32, raster.size[1] as u32, pixels.into_flattened())?)
}

impl Photograph {
    pub fn open(files: &Files, path: &Path, limits: &Limits) -> Result<Self, Error> {
        let (bytes, budget) = (files.read(path, limits)?, Budget::new(*limits));
        let read = || match raster::recognises(&bytes) {
            true => Raster::open(&bytes, &budget).and_then(|raster| Ok((texture_of(&raster)?, raster.place))),
            false => Ok((images::decode(&bytes, &budget)?, None)),
        };
        let (texture, place) = read().map_err(|error| error.in_file(path))?;
        Ok(Self { path: path.to_owned(), texture, place })
    }

    /// The map for land whose UVs run from 0 to 1 across `heights`, which are called `name`.
    pub fn over(&self, heights: &Heights, name: &str, warnings: &mut Vec<String>) -> Result<Map, Error> {
        let (mut map, shown) = (Map::from(self.texture.clone()), self.path.display());
        map.wrap = [Wrap::Clamp; 2];
        let Some(place) = &self.place else {
            warnings
                .push(format!("`{shown}` has no GeoTIFF tags, so it is stretched over the whole height map"));
            return Ok(map);
        };
        let size = [self.texture.width(), self.texture.height()].map(|side| side as usize);
        let from_uv = |place: &Georeference, size: [usize; 2]| {
            place.to_map * DAffine2::from_scale(size.map(|side| side as f64).into())
        };
        let transform = from_uv(place, size).inverse() * from_uv(&heights.place, heights.size);
        let ([least, greatest], ours, theirs) =
            (extent(transform, [1, 1]), &place.system, &heights.place.system);
        if !(ours.is_like(theirs) && least.cmplt(DVec2::ONE).all() && greatest.cmpgt(DVec2::ZERO).all()) {
            let ([a, b], [c, d]) = (extent(place.to_map, size), extent(heights.place.to_map, heights.size));
            let cause = format!(
                "it cannot be laid over `{name}`: it is in {ours}, from {a:.3} to {b:.3}, and the heights are in {theirs}, \
                 from {c:.3} to {d:.3}; gdalwarp changes a raster's system"
            );
            return Err(Error::unsupported(cause).in_file(&self.path));
        }
        if ours.has_other_code_than(theirs) {
            warnings.push(format!(
                "it is in {theirs} and `{shown}` in {ours}, so the two may be a few metres apart"
            ));
        }
        // Land reaches up to a pixel past a photograph that was cut to fit it, and the edge's colour serves there.
        let slack = (greatest - least) * 1.5 / DVec2::from(heights.size.map(|side| side as f64));
        let is_covered =
            (least + slack).cmpge(DVec2::ZERO).all() && (greatest - slack).cmple(DVec2::ONE).all();
        (map.transform, map.border) = (transform.as_affine2(), (!is_covered).then(bare_colour));
        Ok(map)
    }
}
