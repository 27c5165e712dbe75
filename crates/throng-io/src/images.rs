//! Image files to textures and back.

use std::io::Cursor;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::codecs::png::PngEncoder;
use image::{ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader};
use throng_model::{Blocks, Compressed, Texture, linear_from_srgb};

use crate::error::contain_panic;
use crate::limits::{self, Budget};
use crate::{Error, ErrorKind};

const KTX2_MAGIC: &[u8] = b"\xabKTX 20\xbb\r\n\x1a\n";

/// The media type of an image that glTF can hold, judged by its content: names and labels are often wrong.
pub(crate) fn media_type(bytes: &[u8]) -> Option<&'static str> {
    match image::guess_format(bytes) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP)) => {
            Some(format.to_mime_type())
        }
        _ => bytes.starts_with(KTX2_MAGIC).then_some("image/ktx2"),
    }
}

/// Decodes PNG, JPEG, WebP, BMP, TGA, or Basis Universal in KTX2.
pub(crate) fn decode(bytes: &[u8], budget: &Budget) -> Result<Texture, Error> {
    contain_panic(|| {
        if bytes.starts_with(KTX2_MAGIC) { decode_ktx2(bytes, budget) } else { decode_plain(bytes, budget) }
    })
}

/// The size and the linear RGB of an image of floats, or of an sRGB one.
pub(crate) fn decode_light(bytes: &[u8], budget: &Budget) -> Result<([u32; 2], Vec<[f32; 3]>), Error> {
    contain_panic(|| {
        let decoder = open(bytes, budget).map_err(|error| match error.kind() {
            ErrorKind::Unsupported => {
                Error::unsupported("it is not a Radiance HDR, OpenEXR, PNG, JPEG or WebP image")
            }
            _ => error,
        })?;
        let (size, colours) = (<[u32; 2]>::from(decoder.dimensions()), decoder.color_type());
        check_side(size, budget)?;
        budget.spend(size[0] as usize, (size[1] as usize).saturating_mul(2 * size_of::<[f32; 4]>()))?;
        let mut channels = DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgb32f().into_raw();
        if !matches!(colours, ColorType::Rgb32F | ColorType::Rgba32F) {
            channels.iter_mut().for_each(|channel| *channel = linear_from_srgb(*channel));
        }
        Ok((size, channels.as_chunks().0.to_vec()))
    })
}

pub(crate) fn encode_png(texture: &Texture) -> Result<Vec<u8>, Error> {
    let mut png = Vec::new();
    PngEncoder::new(&mut png)
        .write_image(texture.pixels(), texture.width(), texture.height(), image::ExtendedColorType::Rgba8)
        .map_err(|error| Error::unsupported(format!("a texture cannot be written as PNG: {error}")))?;
    Ok(png)
}

fn admit(width: u32, height: u32, budget: &Budget) -> Result<(), Error> {
    check_side([width, height], budget)?;
    budget.spend(width as usize, (height as usize).saturating_mul(4))
}

/// Width and height, from the header alone. `None` if it cannot be read.
pub(crate) fn size(bytes: &[u8], budget: &Budget) -> Option<[u32; 2]> {
    if bytes.starts_with(KTX2_MAGIC) {
        return Some(bytemuck::pod_read_unaligned::<[u32; 2]>(bytes.get(20..28)?).map(u32::from_le));
    }
    contain_panic(|| Ok(open(bytes, budget)?.dimensions().into())).ok()
}

/// Refuses images of these sizes if they are too large together, before any is decoded.
pub(crate) fn foresee(sizes: impl IntoIterator<Item = [u32; 2]>, budget: &Budget) -> Result<(), Error> {
    let sizes: Vec<_> = sizes.into_iter().collect();
    let bytes = sizes.iter().map(|&[width, height]| (u64::from(width) * u64::from(height)).saturating_mul(4));
    let within = |error: Error| error.within(format_args!("its {} images", sizes.len()));
    budget.foresee(bytes.fold(0, u64::saturating_add)).map_err(within)
}

pub(crate) fn check_side(size: [u32; 2], budget: &Budget) -> Result<(), Error> {
    limits::check("pixels across", size[0].max(size[1]).into(), budget.limits.texture_side.into())
}

fn damaged(error: image::ImageError) -> Error {
    Error::malformed(format!("the image cannot be decoded: {error}"))
}

fn open<'a>(bytes: &'a [u8], budget: &Budget) -> Result<impl ImageDecoder + use<'a>, Error> {
    // TGA has no signature, but its second and third bytes take few values.
    let format = match (image::guess_format(bytes), bytes) {
        (_, [_, 0 | 1, 1..=3 | 9..=11, ..]) => ImageFormat::Tga,
        (Ok(format), _) => format,
        _ => return Err(Error::unsupported("it is not a PNG, JPEG, WebP, KTX2, BMP or TGA image")),
    };
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(budget.limits.decoded_bytes);
    reader.limits(limits);
    reader.into_decoder().map_err(damaged)
}

fn decode_plain(bytes: &[u8], budget: &Budget) -> Result<Texture, Error> {
    let decoder = open(bytes, budget)?;
    let (width, height) = decoder.dimensions();
    admit(width, height, budget)?;
    let pixels = DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgba8();
    Ok(Texture::new(width, height, pixels.into_raw())?)
}

fn decode_ktx2(bytes: &[u8], budget: &Budget) -> Result<Texture, Error> {
    let word = |offset: usize| {
        let word = bytes.get(offset..).and_then(|rest| rest.first_chunk());
        word.map(|word| u32::from_le_bytes(*word)).ok_or_else(|| Error::malformed("the image is cut short"))
    };
    // The transcoder allocates what the header asks for, so the header is checked first.
    let (width, height, layers, faces) = (word(20)?, word(24)?, word(32)?, word(36)?);
    admit(width, height, budget)?;
    if layers > 1 || faces > 1 {
        return Err(Error::unsupported("a KTX2 array or cube map cannot be a model's texture"));
    }
    let unpacked_bytes = u64::from(word(96)?) | u64::from(word(100)?) << 32;
    if unpacked_bytes > most_unpacked([width, height]) {
        return Err(Error::malformed("the image claims more data than its size needs"));
    }
    let damaged = |error| Error::malformed(format!("it is not sound Basis Universal data ({error:?})"));
    let pixels = Transcoder::new(bytes)
        .and_then(|image| image.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE))
        .map_err(damaged)?;
    Ok(Texture::decoded(width, height, pixels, TRANSCODES.then(|| basis(bytes.to_vec())))?)
}

/// Whether Basis is turned straight into a GPU's own blocks. If not, the linker drops the tables for that.
const TRANSCODES: bool = !cfg!(feature = "plain-basis");

/// A KTX2 file whose largest mip has been decoded.
struct Basis(Vec<u8>);

pub(crate) fn basis(file: Vec<u8>) -> Box<dyn Compressed> {
    Box::new(Basis(file))
}

impl Compressed for Basis {
    fn mip(&self, level: u32, blocks: Blocks) -> Option<Vec<u8>> {
        let target = match blocks {
            _ if !TRANSCODES => return None,
            Blocks::Bc7 => TargetFormat::Bc7Rgba,
            Blocks::Astc => TargetFormat::Astc4x4Rgba,
            Blocks::Etc2 => TargetFormat::Etc2Rgba,
        };
        let transcode = || {
            let image = Transcoder::new(&self.0).ok()?;
            let (width, height) = image.base_dimensions();
            let size = [width, height].map(|side| side.checked_shr(level).unwrap_or(0).max(1));
            // As for the largest mip, the transcoder allocates what the index of levels asks for.
            let unpacked =
                self.0.get(96 + 24 * level as usize..)?.first_chunk().copied().map(u64::from_le_bytes)?;
            let bytes = (unpacked <= most_unpacked(size))
                .then(|| image.transcode(level, target, DecodeFlags::NONE))?
                .ok()?;
            (bytes.len() == 16 * size[0].div_ceil(4) as usize * size[1].div_ceil(4) as usize).then_some(bytes)
        };
        contain_panic(|| Ok(transcode())).ok().flatten()
    }

    fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// The most bytes that a mip of this size can honestly unpack to.
fn most_unpacked([width, height]: [u32; 2]) -> u64 {
    (u64::from(width) + 16) * (u64::from(height) + 16) * 4
}
