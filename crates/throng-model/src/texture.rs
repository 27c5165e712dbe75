use std::fmt;
use std::sync::{Arc, OnceLock};

use glam::{Affine2, Vec2, Vec4};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::compressed::Compressed;
use crate::error::{ModelError, same_length};
use crate::{Revision, Vertices};

/// A shared, immutable RGBA8 image, top row first. One from a KTX2 file stays compressed on the GPU.
#[derive(Clone, Serialize, Deserialize)]
pub struct Texture(#[serde(with = "crate::sharing")] Arc<Image>);

#[derive(Serialize, Deserialize)]
struct Image {
    width: u32,
    height: u32,
    pixels: Vec<u8>,
    #[serde(skip, default = "Revision::fresh")]
    revision: Revision,
    #[serde(skip)]
    fingerprint: OnceLock<u128>,
    #[serde(with = "crate::sharing::compressed")]
    compressed: Option<Box<dyn Compressed>>,
}

impl Texture {
    /// Lives for as long as this texture, or a clone of it.
    #[doc(hidden)]
    pub fn life(&self) -> std::sync::Weak<dyn Send + Sync> {
        Arc::downgrade(&self.0) as _
    }

    pub(crate) fn of(
        width: u32,
        height: u32,
        pixels: Vec<u8>,
        compressed: Option<Box<dyn Compressed>>,
    ) -> Self {
        let (revision, fingerprint) = (Revision::fresh(), OnceLock::new());
        Self(Arc::new(Image { width, height, pixels, revision, fingerprint, compressed }))
    }

    /// Takes four bytes for each texel.
    pub fn new(width: u32, height: u32, pixels: Vec<u8>) -> Result<Self, ModelError> {
        Self::decoded(width, height, pixels, None)
    }

    /// For loaders: as [`new`](Self::new), with what the texels were decoded from.
    #[doc(hidden)]
    pub fn decoded(
        width: u32,
        height: u32,
        pixels: Vec<u8>,
        compressed: Option<Box<dyn Compressed>>,
    ) -> Result<Self, ModelError> {
        if width == 0 || height == 0 {
            return Err(ModelError::Invalid(format!("a texture of {width}×{height} has no texels")));
        }
        same_length(
            "the texture's byte list",
            pixels.len(),
            (width as usize * height as usize).saturating_mul(4),
        )?;
        Ok(Self::of(width, height, pixels, compressed))
    }

    /// Calls `texel(x, y)` for each texel. A size of 0 is taken as 1.
    pub fn from_fn(width: u32, height: u32, mut texel: impl FnMut(u32, u32) -> [u8; 4]) -> Self {
        let (width, height) = (width.max(1), height.max(1));
        let places = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        let pixels = places.flat_map(|(x, y)| texel(x, y)).collect();
        Self::of(width, height, pixels, None)
    }

    /// Width in texels.
    pub fn width(&self) -> u32 {
        self.0.width
    }

    /// Height in texels.
    pub fn height(&self) -> u32 {
        self.0.height
    }

    /// RGBA bytes, row by row.
    pub fn pixels(&self) -> &[u8] {
        &self.0.pixels
    }

    /// What it was decoded from, if the GPU can be given that instead.
    #[doc(hidden)]
    pub fn compressed(&self) -> Option<&dyn Compressed> {
        self.0.compressed.as_deref()
    }

    /// A copy with sides of at most `most` texels. Picking them, not averaging them, keeps the coverage of cut-outs.
    pub(crate) fn picked(&self, most: u32) -> Self {
        let [width, height] = [self.width(), self.height()].map(|side| side.min(most));
        let pick =
            |i: u32, small: u32, full: u32| (2 * i as usize + 1) * full as usize / (2 * small as usize);
        let columns: Vec<usize> = (0..width).map(|x| pick(x, width, self.width())).collect();
        let rows = (0..height).map(|y| {
            &self.pixels().as_chunks::<4>().0[pick(y, height, self.height()) * self.width() as usize..]
        });
        let mut pixels = Vec::with_capacity(width as usize * height as usize);
        rows.for_each(|row| pixels.extend(columns.iter().map(|&x| row[x])));
        Self::of(width, height, pixels.into_flattened(), None)
    }

    /// A stamp shared by clones only.
    #[doc(hidden)]
    pub fn revision(&self) -> Revision {
        self.0.revision
    }

    /// The same for textures with the same size and texels, or from the same compressed file.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> u128 {
        let bytes = self.compressed().map_or(self.pixels(), Compressed::bytes);
        *self.0.fingerprint.get_or_init(|| xxh3_128_with_seed(bytes, self.width().into()))
    }
}

impl PartialEq for Texture {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.width() == other.width() && self.pixels() == other.pixels())
    }
}

impl fmt::Debug for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Texture({}×{})", self.width(), self.height())
    }
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat,
    /// The edge texel.
    Clamp,
    /// The texture, reflected.
    Mirror,
}

impl Wrap {
    /// The texel that `index` stands for, along a side of `size`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn texel(self, index: i32, size: u32) -> usize {
        if index >= 0 && (index as u32) < size { index as usize } else { self.beyond(index, size) }
    }

    fn beyond(self, index: i32, size: u32) -> usize {
        let (index, size) = (i64::from(index), i64::from(size));
        (match self {
            Self::Repeat => index.rem_euclid(size),
            Self::Clamp => index.clamp(0, size - 1),
            Self::Mirror => {
                let folded = index.rem_euclid(2 * size);
                folded.min(2 * size - 1 - folded)
            }
        }) as usize
    }
}

/// How a map's mips are read, where it is drawn smaller than it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Mipmaps {
    /// The two that are nearest in size are mixed.
    #[default]
    Linear,
    /// The one that is nearest in size.
    Nearest,
    /// They are not used, so the cells of an atlas never bleed, and fine detail shimmers.
    Off,
}

/// A texture and the way it is laid on a surface.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Map {
    /// The image.
    pub texture: Texture,
    /// Which UV set to read: 0 or 1.
    pub uv_set: u8,
    /// Applied to the UVs first.
    pub transform: Affine2,
    /// Along U, then V.
    pub wrap: [Wrap; 2],
    /// Whether to magnify without filtering.
    pub nearest: bool,
    /// Whether to shrink without filtering within a mip.
    pub shrink_nearest: bool,
    /// How its mips are read.
    pub mipmaps: Mipmaps,
    /// For a colour map that is not a cut-out: the linear RGB that lies beyond its edges, in place of any wrapping.
    pub border: Option<[f32; 3]>,
}

impl From<Texture> for Map {
    fn from(texture: Texture) -> Self {
        Self {
            texture,
            uv_set: 0,
            transform: Affine2::IDENTITY,
            wrap: [Wrap::Repeat; 2],
            nearest: false,
            shrink_nearest: false,
            mipmaps: Mipmaps::Linear,
            border: None,
        }
    }
}

impl Map {
    pub(crate) fn uv(&self, vertices: &Vertices, index: u32) -> Vec2 {
        let set = if self.uv_set == 0 || vertices.uv1.is_empty() { &vertices.uv0 } else { &vertices.uv1 };
        self.transform.transform_point2(set.get(index as usize).map_or(Vec2::ZERO, |&uv| uv.into()))
    }

    #[inline(always)]
    pub(crate) fn texel(&self, x: i32, y: i32) -> [u8; 4] {
        let image = &*self.texture.0;
        let row = self.wrap[1].texel(y, image.height) * image.width as usize;
        image.pixels.as_chunks().0[row + self.wrap[0].texel(x, image.width)]
    }

    fn in_texels(&self, uv: Vec2) -> Vec2 {
        (uv * Vec2::new(self.texture.width() as f32, self.texture.height() as f32))
            .clamp(Vec2::splat(-1e9), Vec2::splat(1e9))
    }

    /// The nearest texel.
    #[inline(always)]
    pub(crate) fn nearest_texel(&self, uv: Vec2) -> [u8; 4] {
        let at = self.in_texels(uv);
        self.texel(at.x as i32 - i32::from(at.x < 0.0), at.y as i32 - i32::from(at.y < 0.0))
    }

    /// As it is magnified, 0 to 255.
    pub(crate) fn filtered(&self, uv: Vec2) -> Vec4 {
        let floats = |texel: [u8; 4]| Vec4::from(texel.map(f32::from));
        if self.nearest {
            return floats(self.nearest_texel(uv));
        }
        let at = self.in_texels(uv) - 0.5;
        let (corner, t) = (at.floor().as_ivec2(), at - at.floor());
        let texel = |x, y| floats(self.texel(corner.x + x, corner.y + y));
        let row = |y| texel(0, y) * (1.0 - t.x) + texel(1, y) * t.x;
        row(0) * (1.0 - t.y) + row(1) * t.y
    }

    /// Filtered alpha, 0 to 1.
    pub(crate) fn alpha(&self, uv: Vec2) -> f32 {
        self.filtered(uv).w / 255.0
    }
}
