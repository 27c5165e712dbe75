//! Tables of placements: CSV as spreadsheets, surveys and scripts write it, and GeoJSON.
//!
//! Either becomes a header and records of text. The first records decide a layout, by which all of them become instances.

mod columns;
mod delimited;
mod geojson;
mod header;
mod json_point;
mod json_stream;
mod layout;
mod number;
mod point;
mod poses;
mod record;
mod rows;
mod store;

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};
use throng_scene::Batch;

use self::columns::Roles;
pub(crate) use self::columns::{ROLES, is_role};
use self::delimited::Delimited;
use self::geojson::Features;
use self::header::Header;
use self::layout::{Bearings, Layout};
pub use self::number::DecimalMark;
pub use self::poses::{CameraPath, CameraPose};
use self::record::{Records, SAMPLE_ROWS};
use self::store::Store;
use crate::files::refuse_lfs_pointer;
use crate::land::{Land, Site};
use crate::{Error, Files, Limits, limits, text};

/// Enough to tell the format by, and a GeoJSON file's encoding.
const START_BYTES: u64 = 4 << 20;
/// Records that are read while the ones before are parsed.
const BLOCK_ROWS: usize = 1 << 13;

/// Which of a table's `x,y,z` points up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Up {
    /// The columns are world coordinates.
    Y,
    /// The table is a map: a row stands at (x, z, −y).
    Z,
}

/// What a table of placements held.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Placements {
    /// The rows that are in none of the `groups`, in the table's order.
    pub batch: Batch,
    /// The rows for each of the values given to [`PlacementsReader::group_by`].
    pub groups: Vec<Batch>,
    /// Whether each instance's scale is a height in metres, still to be divided by the model's own height.
    pub sized_by_height: bool,
    /// The latitude and longitude that became the world's origin, if the table is in degrees.
    pub origin: Option<[f64; 2]>,
    /// The EPSG code of the map that the positions are on, if it is known. They are in metres whatever its unit.
    pub epsg: Option<u32>,
    /// Skipped rows, unused columns and doubts.
    pub warnings: Vec<String>,
    /// For each of `groups`, then for `batch`.
    pub(crate) rows: Vec<RowNumbers>,
    pub(crate) bearings: Bearings,
}

/// Which rows a batch's instances came from, as runs, so that an unbroken table costs nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RowNumbers(Vec<Range<u32>>);

impl RowNumbers {
    fn push(&mut self, row: u32) {
        match self.0.last_mut() {
            Some(run) if run.end == row => run.end += 1,
            _ => self.0.push(row..row + 1),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().cloned().flatten().map(|row| row as usize)
    }
}

impl Placements {
    /// The wind phase, in radians, of a row of a table that states none. It keeps plants from swaying in step.
    pub fn wind_phase(row: usize) -> f32 {
        store::wind_phase(row as u64)
    }
}

/// Reads a table of placements, as CSV or GeoJSON, into a [`Batch`].
///
/// The separator, decimal mark, encoding and units are worked out from the file. A table with no `phase`
/// column gives each instance a wind phase from a hash of its row.
///
/// ```
/// let table = "X (m);Y (m);Z (m);Yaw\n1,5;0;2;90\n";
/// let placements = throng_io::PlacementsReader::new().read(table.as_bytes())?;
/// assert_eq!(placements.batch.len(), 1);
/// # Ok::<(), throng_io::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct PlacementsReader {
    up: Option<Up>,
    decimal_mark: Option<DecimalMark>,
    origin: Option<[f64; 2]>,
    epsg: Option<u32>,
    world_epsg: Option<u32>,
    roles: Roles,
    groups: Option<(String, Vec<String>)>,
    default_height: Option<f64>,
    height: Option<(String, f64, f64)>,
    random_yaw: Option<u32>,
    sites: Vec<Site>,
    limits: Limits,
    /// The rows are camera poses.
    cameras: bool,
}

impl PlacementsReader {
    /// A reader that takes everything from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says which of `x,y,z` points up. Otherwise Y does, with a warning if it looks like a northing.
    pub fn up(self, up: Up) -> Self {
        Self { up: Some(up), ..self }
    }

    /// Settles how `1,234` is read, in a file that does not settle it itself.
    pub fn decimal_mark(self, mark: DecimalMark) -> Self {
        Self { decimal_mark: Some(mark), ..self }
    }

    /// Puts the world's origin at this latitude and longitude, in degrees, instead of amid the first rows.
    pub fn origin(self, latitude: f64, longitude: f64) -> Self {
        Self { origin: Some([latitude, longitude]), ..self }
    }

    /// Reads the table in the system of this land, if its numbers lie there: in the land's feet or degrees where a column
    /// names no unit, with `x,y,z` as a map, and about the land's origin. A table in degrees or another known system is converted.
    /// Call it again for each further tile.
    pub fn on(mut self, land: &Land) -> Self {
        self.sites.push(land.site.clone());
        Self { origin: land.origin.or(self.origin), ..self }
    }

    /// Names the table's own system by its EPSG code.
    pub fn epsg(self, code: u32) -> Self {
        Self { epsg: Some(code), ..self }
    }

    /// Says that the world is the map with this EPSG code, onto which a table in degrees or another known system is
    /// converted. It wins over an [`origin`](Self::origin).
    pub fn world_epsg(self, code: u32) -> Self {
        Self { world_epsg: Some(code), ..self }
    }

    /// Gives the column with this heading a role: any name that a heading could have, such as `x`, `latitude` or `height`,
    /// or `point` for a whole position in one cell. The heading may add a unit that the file leaves out: `HT (ft)`.
    pub fn column(mut self, role: &str, heading: &str) -> Self {
        self.roles.given.push((role.to_owned(), heading.to_owned()));
        self
    }

    /// Leaves out the column with this heading.
    pub fn ignore(mut self, heading: &str) -> Self {
        self.roles.ignored.push(heading.to_owned());
        self
    }

    /// In a table that has heights, gives this many metres to rows whose own is missing, a class or a range. Without it,
    /// they are skipped.
    pub fn default_height(self, metres: f64) -> Self {
        Self { default_height: Some(metres), ..self }
    }

    /// Sorts rows into [`Placements::groups`] by which of `values` their `column` holds, in any letter case. One that ends
    /// in `*` matches the start of a cell, and the longest match wins.
    pub fn group_by(self, column: &str, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { groups: Some((column.to_owned(), values.into_iter().map(Into::into).collect())), ..self }
    }

    /// Makes each row's height `times` × (`column` ^ `power`) metres. The column's unit is not converted.
    pub fn height_from(self, column: &str, times: f64, power: f64) -> Self {
        Self { height: Some((column.to_owned(), times, power)), ..self }
    }

    /// Turns each row about the vertical by a hash of its number and `seed`, in place of any `yaw` column.
    pub fn random_yaw(self, seed: u32) -> Self {
        Self { random_yaw: Some(seed), ..self }
    }

    /// Sets the most bytes and rows that a table may have.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Reads a file.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Placements, Error> {
        self.open_among(&Files::DISK, path.as_ref())
    }

    pub(crate) fn open_among(&self, files: &Files, path: &Path) -> Result<Placements, Error> {
        files
            .open(path, &self.limits)
            .and_then(|(file, _)| self.read(file))
            .map_err(|error| error.in_file(path))
    }

    /// Reads from memory or a stream. A table that has rows, but none that can be used, is an error.
    pub fn read(&self, source: impl Read) -> Result<Placements, Error> {
        let (mut source, mut bytes) = (source.take(self.limits.file_bytes.saturating_add(1)), Vec::new());
        source.by_ref().take(START_BYTES).read_to_end(&mut bytes)?;
        refuse_other_formats(&bytes)?;
        if json_stream::recognises(&text::opening(&bytes)) {
            let source = text::decoding(bytes, source);
            let (mut features, header) =
                Features::open(source, self.limits.file_bytes, &self.wanted_columns())?;
            let mut placements = self.place(&header, &mut features)?;
            placements.warnings.extend(features.finish(&header, self.epsg.is_some())?);
            return Ok(placements);
        }
        source.read_to_end(&mut bytes)?;
        limits::check("bytes or more in the table", bytes.len() as u64, self.limits.file_bytes)?;
        let placements = self.with_rows(&bytes, |header, rows| self.place(header, rows))?;
        Ok(placements.unwrap_or_else(|| {
            let groups = self.group_values().iter().map(|_| Batch::new()).collect();
            Placements { groups, warnings: vec!["the table is empty".to_owned()], ..Placements::default() }
        }))
    }

    /// Hands over the header and rows of CSV, unless it is empty.
    fn with_rows<T>(
        &self,
        bytes: &[u8],
        take: impl FnOnce(&Header, &mut Delimited) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let text = delimited::tidy(text::decode(bytes));
        let Some(header) = Header::find(&text, &self.roles)? else { return Ok(None) };
        let separator = header.separator.unwrap_or(b',');
        let text = delimited::unpadded(&text, separator);
        let mut rows = Delimited::new(&text, separator);
        rows.read_block(&mut Vec::new(), header.records)?;
        take(&header, &mut rows).map(Some)
    }

    fn place(&self, header: &Header, records: &mut impl Records) -> Result<Placements, Error> {
        let (mut block, mut next) = (Vec::new(), Vec::new());
        records.read_block(&mut block, SAMPLE_ROWS)?;
        let layout = Layout::new(header, &block, self)?;
        let mut store = Store::new(&layout, self.random_yaw);
        while !block.is_empty() {
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| store.add(&block));
                records.read_block(&mut next, BLOCK_ROWS)
            })?;
            limits::check("rows or more", store.count(), self.limits.instances)?;
            std::mem::swap(&mut block, &mut next);
        }
        store.finish()
    }

    fn group_values(&self) -> &[String] {
        self.groups.as_ref().map_or(&[], |(_, values)| values)
    }

    fn wanted_columns(&self) -> Vec<&str> {
        let others = self.groups.iter().map(|it| &it.0).chain(self.height.iter().map(|it| &it.0));
        self.roles.given.iter().map(|it| &it.1).chain(others).map(String::as_str).collect()
    }
}

fn refuse_other_formats(bytes: &[u8]) -> Result<(), Error> {
    refuse_lfs_pointer(bytes)?;
    let cause = match bytes {
        [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            "this is a workbook or an archive, not text; save the sheet as CSV"
        }
        [0, 0, 0x27, 0x0A, ..] => "this is a shapefile; export it as GeoJSON or CSV",
        _ if bytes.starts_with(b"SQLite format") => {
            "this is a GeoPackage or a database; export it as GeoJSON or CSV"
        }
        _ => return Ok(()),
    };
    Err(Error::malformed(cause))
}
