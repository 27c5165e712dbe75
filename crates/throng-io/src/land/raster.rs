//! The first image of a TIFF file, decoded on all cores.

use rayon::prelude::*;
use tiff::decoder::{ChunkType, Decoder, DecodingResult};
use tiff::tags::Tag;

use super::georeference::{Georeference, Tags};
use super::lzw::{self, Source};
use crate::Error;
use crate::error::contain_panic;
use crate::limits::Budget;

const GDAL_METADATA: Tag = Tag::Unknown(42112);

type Reader<'a> = Decoder<Source<'a>>;

pub(crate) fn recognises(bytes: &[u8]) -> bool {
    [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"].iter().any(|magic| bytes.starts_with(*magic))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Colours {
    Grey,
    Rgb,
    YCbCr,
    Palette,
    Other,
}

pub(super) struct Raster<'a> {
    bytes: &'a [u8],
    budget: &'a Budget,
    /// Columns and rows.
    pub size: [usize; 2],
    pub bands: usize,
    /// The band that says which pixels are known.
    pub alpha: Option<usize>,
    pub bits: u16,
    pub is_float: bool,
    pub colours: Colours,
    pub no_data: Option<f64>,
    pub place: Option<Georeference>,
    metadata: String,
    /// The size of a strip or tile, and the place and the bytes of each.
    chunk: [usize; 2],
    chunk_starts: Vec<u64>,
    chunk_bytes: Vec<u64>,
    lzw_named_at: Option<u64>,
    is_planar: bool,
    has_differences: bool,
}

fn fault(error: tiff::TiffError) -> Error {
    match error {
        tiff::TiffError::UnsupportedError(cause) => Error::unsupported(format!(
            "this kind of TIFF cannot be read ({cause}); gdal_translate -co COMPRESS=DEFLATE makes one that can"
        )),
        tiff::TiffError::IoError(_) => {
            Error::malformed("the TIFF is cut short, or its compressed data is damaged")
        }
        other => Error::malformed(format!("the TIFF is damaged: {other}")),
    }
}

fn largest_chunk(budget: &Budget) -> usize {
    usize::try_from(budget.limits.decoded_bytes).unwrap_or(usize::MAX).min(1 << 31)
}

fn reader<'a>(bytes: &'a [u8], lzw_named_at: Option<u64>, budget: &Budget) -> Result<Reader<'a>, Error> {
    let mut limits = tiff::decoder::Limits::default();
    limits.decoding_buffer_size = largest_chunk(budget);
    limits.intermediate_buffer_size = bytes.len();
    Ok(Decoder::new(Source::new(bytes, lzw_named_at)).map_err(fault)?.with_limits(limits))
}

/// Fills `row` with the values from `start` on.
fn widen(decoded: &DecodingResult, start: usize, row: &mut [f64]) {
    fn copy<T: Copy>(values: &[T], start: usize, row: &mut [f64], widen: impl Fn(T) -> f64) {
        row.iter_mut().zip(values.iter().skip(start)).for_each(|(to, &value)| *to = widen(value));
    }
    match decoded {
        DecodingResult::U8(values) => copy(values, start, row, f64::from),
        DecodingResult::U16(values) => copy(values, start, row, f64::from),
        DecodingResult::U32(values) => copy(values, start, row, f64::from),
        DecodingResult::U64(values) => copy(values, start, row, |value| value as f64),
        DecodingResult::I8(values) => copy(values, start, row, f64::from),
        DecodingResult::I16(values) => copy(values, start, row, f64::from),
        DecodingResult::I32(values) => copy(values, start, row, f64::from),
        DecodingResult::I64(values) => copy(values, start, row, |value| value as f64),
        DecodingResult::F16(values) => copy(values, start, row, f64::from),
        DecodingResult::F32(values) => copy(values, start, row, f64::from),
        DecodingResult::F64(values) => copy(values, start, row, f64::from),
    }
}

impl<'a> Raster<'a> {
    pub fn open(bytes: &'a [u8], budget: &'a Budget) -> Result<Self, Error> {
        if !recognises(bytes) {
            return Err(Error::unsupported(
                "this is not a GeoTIFF, and only a height map can be draped or stand at map coordinates",
            ));
        }
        contain_panic(|| {
            let mut file = reader(bytes, None, budget)?;
            let ((width, height), (across, down)) =
                (file.dimensions().map_err(fault)?, file.chunk_dimensions());
            let [starts, counts] = match file.get_chunk_type() {
                ChunkType::Tile => [Tag::TileOffsets, Tag::TileByteCounts],
                ChunkType::Strip => [Tag::StripOffsets, Tag::StripByteCounts],
            };
            let chunk_starts = file.find_tag_unsigned_vec(starts).map_err(fault)?.unwrap_or_default();
            let chunk_bytes = file.find_tag_unsigned_vec(counts).map_err(fault)?.unwrap_or_default();
            let lzw_named_at = file.ifd_pointer().and_then(|tags| lzw::named_at(bytes, tags.0 as usize));
            let mut shorts = |tag| file.find_tag_unsigned_vec::<u16>(tag).ok().flatten().unwrap_or_default();
            let (extras, keys) = (shorts(Tag::ExtraSamples), shorts(Tag::GeoKeyDirectoryTag));
            let mut short = |tag| shorts(tag).first().copied().unwrap_or(1);
            let (bands, bits) = (usize::from(short(Tag::SamplesPerPixel)), short(Tag::BitsPerSample));
            let (is_float, is_planar) = (short(Tag::SampleFormat) == 3, short(Tag::PlanarConfiguration) == 2);
            let has_differences = short(Tag::Predictor) == 2;
            let colours = match short(Tag::PhotometricInterpretation) {
                0 | 1 => Colours::Grey,
                2 => Colours::Rgb,
                3 => Colours::Palette,
                6 => Colours::YCbCr,
                _ => Colours::Other,
            };
            let mut numbers = |tag| file.get_tag_f64_vec(tag).unwrap_or_default();
            let mut tags = Tags {
                pixel_scale: numbers(Tag::ModelPixelScaleTag),
                tie_points: numbers(Tag::ModelTiepointTag),
                transformation: numbers(Tag::ModelTransformationTag),
                doubles: numbers(Tag::GeoDoubleParamsTag),
                keys,
                ..Tags::default()
            };
            let mut text = |tag| file.get_tag_ascii_string(tag).unwrap_or_default();
            tags.text = text(Tag::GeoAsciiParamsTag);
            let stored = |value: f64| if is_float && bits == 32 { f64::from(value as f32) } else { value };
            Ok(Self {
                bytes,
                budget,
                size: [width as usize, height as usize],
                bands,
                alpha: matches!(extras.first(), Some(1 | 2)).then(|| bands.saturating_sub(extras.len())),
                bits,
                is_float,
                colours,
                no_data: text(Tag::GdalNodata).trim().parse().ok().map(stored),
                place: Georeference::read(&tags)?,
                metadata: text(GDAL_METADATA),
                chunk: [across as usize, down.min(height) as usize],
                chunk_starts,
                chunk_bytes,
                lzw_named_at,
                is_planar,
                has_differences,
            })
        })
    }

    /// What GDAL says of the first band, such as its `scale`.
    pub fn stated(&self, role: &str) -> Option<&str> {
        Some(self.metadata.split_once(&format!("role=\"{role}\">"))?.1.split_once('<')?.0.trim())
    }

    /// Such as "3 bands of 8-bit colour".
    pub fn contents(&self) -> String {
        let kind = match self.colours {
            Colours::Palette => "indices into a palette",
            Colours::Grey if self.is_float => "floats",
            Colours::Grey => "whole numbers",
            _ => "colour",
        };
        format!("{} band{} of {}-bit {kind}", self.bands, if self.bands == 1 { "" } else { "s" }, self.bits)
    }

    /// Every pixel, in rows. `pixel` is given its first `bands` values. Where the file stores nothing, that is `unknown`.
    pub fn pixels<T: Copy + Send + Sync>(
        &self,
        bands: usize,
        unknown: T,
        pixel: impl Fn(&[f64]) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let ([width, height], count) = (self.size, self.size[0].saturating_mul(self.size[1]));
        if ![8, 16, 32, 64].contains(&self.bits) || count == 0 || self.chunk.contains(&0) {
            return Err(Error::unsupported(format!(
                "{width} × {height} pixels with {} cannot be read",
                self.contents()
            )));
        }
        self.budget.spend(count, size_of::<T>().max(self.bands * usize::from(self.bits / 8)))?;
        let (across, down) = (width.div_ceil(self.chunk[0]), height.div_ceil(self.chunk[1]));
        if self.chunk_bytes.len().min(self.chunk_starts.len())
            < across * down * if self.is_planar { bands } else { 1 }
        {
            return Err(Error::malformed("the TIFF has too few strips or tiles for its size"));
        }
        let mut pixels: Vec<T> = rayon::iter::repeat_n(unknown, count).collect();
        let rows = pixels.par_chunks_mut(width * self.chunk[1]).with_min_len(down.div_ceil(256)).enumerate();
        let decode = |file: &mut Result<Reader<'a>, Error>, (row, pixels): (usize, &mut [T])| {
            let file = file.as_mut().map_err(|error| error.clone())?;
            (0..across).try_for_each(|column| {
                let planes = (0..if self.is_planar { bands } else { 1 })
                    .map(|plane| (plane * down + row) * across + column);
                contain_panic(|| {
                    self.decode(file, planes.collect(), column * self.chunk[0], bands, pixels, &pixel)
                })
            })
        };
        // Collected in order first, so that the same file always gives the same error.
        let outcomes: Vec<_> =
            rows.map_init(|| reader(self.bytes, self.lzw_named_at, self.budget), decode).collect();
        outcomes.into_iter().collect::<Result<(), Error>>().map(|()| pixels)
    }

    fn read(&self, file: &mut Reader, chunk: usize) -> Result<DecodingResult, Error> {
        if self.lzw_named_at.is_some() {
            let rest = self.bytes.get(self.chunk_starts[chunk] as usize..).unwrap_or_default();
            let pixel = usize::from(self.bits / 8) * if self.is_planar { 1 } else { self.bands };
            // Of a tile that is taller than the image, every row is read in planes after the first.
            let is_tile = file.get_chunk_type() == ChunkType::Tile;
            let rows = if is_tile { file.chunk_dimensions().1 as usize } else { self.chunk[1] };
            let size = [self.chunk[0], rows]
                .into_iter()
                .fold(pixel, usize::saturating_mul)
                .min(largest_chunk(self.budget));
            file.inner().unpack(&rest[..rest.len().min(self.chunk_bytes[chunk] as usize)], size);
        }
        file.read_chunk(chunk as u32).map_err(fault)
    }

    /// Decodes one strip or tile, which is a chunk for each plane, into whole rows of `pixels` from column `left` on.
    fn decode<T>(
        &self,
        file: &mut Reader,
        chunks: Vec<usize>,
        left: usize,
        bands: usize,
        pixels: &mut [T],
        pixel: impl Fn(&[f64]) -> T,
    ) -> Result<(), Error> {
        if chunks.iter().all(|&chunk| self.chunk_bytes[chunk] == 0)
            && (self.no_data.is_some() || self.alpha.is_some() || bands > 1)
        {
            return Ok(());
        }
        let stride = if self.is_planar { 1 } else { file.colortype().map_err(fault)?.num_samples().into() };
        let mut read = |chunk: usize| match self.chunk_bytes[chunk] {
            0 => Ok(DecodingResult::U8(Vec::new())),
            _ => self.read(file, chunk),
        };
        let mut planes: Vec<DecodingResult> = chunks.into_iter().map(&mut read).collect::<Result<_, _>>()?;
        let columns = self.chunk[0].min(self.size[0] - left);
        if !self.is_planar && stride < self.bands {
            self.mend_dropped_bands(&mut planes[0], columns * stride, stride)?;
        }
        let (mut values, mut own) = (vec![0.0; planes.len() * columns * stride], [0.0; 4]);
        for (number, row) in pixels.chunks_mut(self.size[0]).enumerate() {
            for (plane, values) in planes.iter().zip(values.chunks_mut(columns * stride)) {
                widen(plane, number * columns * stride, values);
            }
            let apart = if self.is_planar { columns } else { 1 };
            for (column, to) in row[left..left + columns].iter_mut().enumerate() {
                (0..bands).for_each(|band| own[band] = values[column * stride + band * apart]);
                *to = pixel(&own[..bands]);
            }
        }
        Ok(())
    }

    /// The decoder drops a fourth band that is not alpha, such as infrared, and then adds up the differences between
    /// pixels as if it were still there.
    fn mend_dropped_bands(
        &self,
        decoded: &mut DecodingResult,
        row_length: usize,
        kept: usize,
    ) -> Result<(), Error> {
        fn mend<T: Copy>(
            row: &mut [T],
            [wrong, right]: [usize; 2],
            add: fn(T, T) -> T,
            subtract: fn(T, T) -> T,
        ) {
            (wrong..row.len()).rev().for_each(|at| row[at] = subtract(row[at], row[at - wrong]));
            (right..row.len()).for_each(|at| row[at] = add(row[at], row[at - right]));
        }
        let strides = [self.bands, kept];
        match decoded {
            _ if !self.has_differences => {}
            DecodingResult::U8(all) => all
                .chunks_mut(row_length)
                .for_each(|row| mend(row, strides, u8::wrapping_add, u8::wrapping_sub)),
            DecodingResult::U16(all) => all
                .chunks_mut(row_length)
                .for_each(|row| mend(row, strides, u16::wrapping_add, u16::wrapping_sub)),
            _ => {
                return Err(Error::unsupported(format!(
                    "{} with a predictor cannot be read",
                    self.contents()
                )));
            }
        }
        Ok(())
    }
}
