//! Tables of placements: CSV as spreadsheets, surveys and scripts write it.

mod columns;
mod header;
mod layout;
mod number;
mod poses;
mod rows;
mod text;

use std::f32::consts::TAU;
use std::fs::{self, File};
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use throng_scene::{Batch, Instance};

use self::columns::Quantity;
use self::header::Header;
use self::layout::{Bearings, Layout};
pub use self::number::DecimalMark;
pub use self::poses::{CameraPath, CameraPose};
use self::rows::{Piece, Row, Tally};
use self::text::Blocks;
use crate::land::{Land, Site};
use crate::{Error, ErrorKind, Limits, limits};

/// Text parsed by one task: its rows stay in cache until they are stored.
const PIECE_BYTES: usize = 32 << 10;
/// A batch takes a run of instances faster than single ones, and with no memory to spare.
const RUN: usize = 1024;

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
    /// Skipped rows, unused columns and doubts.
    pub warnings: Vec<String>,
    /// For each of `groups`, then for `batch`.
    pub(crate) rows: Vec<RowNumbers>,
    pub(crate) bearings: Bearings,
}

/// Which rows a batch's instances came from, as runs, so that an unbroken table costs nothing.
#[derive(Clone, Debug, Default, PartialEq)]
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

/// Reads a CSV table of placements into a [`Batch`].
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
    groups: Option<(String, Vec<String>)>,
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
    /// names no unit, with `x,y,z` as a map, and about the land's origin. Call it again for each further tile.
    pub fn on(mut self, land: &Land) -> Self {
        self.sites.push(land.site.clone());
        Self { origin: land.origin.or(self.origin), ..self }
    }

    /// Sorts rows into [`Placements::groups`] by which of `values` their `column` holds, in any letter case.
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
        let path = path.as_ref();
        let open = || {
            let metadata = fs::metadata(path)?;
            if !metadata.is_file() {
                return Err(Error::new(ErrorKind::Io, "this is a folder, a device or a pipe, not a file"));
            }
            limits::check("bytes in the file", metadata.len(), self.limits.file_bytes)?;
            self.read(File::open(path)?)
        };
        open().map_err(|error| error.in_file(path))
    }

    /// Reads from memory or a stream, a block at a time: memory goes on the instances, not the text.
    pub fn read(&self, source: impl Read) -> Result<Placements, Error> {
        let mut blocks = Blocks::new(source)?;
        let Some(header) = Header::find(blocks.text())? else {
            let groups = self.group_values().iter().map(|_| Batch::new()).collect();
            let warnings = vec!["the table is empty".to_owned()];
            return Ok(Placements { groups, warnings, ..Placements::default() });
        };
        blocks.advance(header.bytes)?;
        let layout = Layout::new(&header, blocks.text(), self)?;
        let mut store = Store {
            groups: (0..=layout.other_group).map(|_| Default::default()).collect(),
            rows: vec![RowNumbers::default(); layout.other_group + 1],
            records: 0,
            next_line: header.lines + 1,
            skipped: Tally::default(),
            defaulted: Tally::default(),
            random_yaw: self.random_yaw,
            random_phase: !layout.has(Quantity::Phase),
        };
        let (mut parsed, mut bytes) = (Vec::new(), 0);
        while !blocks.text().is_empty() {
            let pieces = blocks.pieces(layout.separator, PIECE_BYTES);
            let used: usize = pieces.iter().map(|piece| piece.len()).sum();
            if used == 0 {
                store.append(parsed);
                return Err(Error::malformed("this row is megabytes long").at_line(store.next_line));
            }
            // Storing is in order, on one core, so it overlaps the parsing of the next block.
            let parse = || pieces.par_iter().map(|piece| layout.parse(piece)).collect();
            parsed = rayon::join(|| store.append(parsed), parse).1;
            bytes += used as u64;
            limits::check("bytes or more in the table", bytes, self.limits.file_bytes)?;
            let rows = store.records + parsed.iter().map(|piece: &Piece| piece.records).sum::<u64>();
            limits::check("rows or more", rows, self.limits.instances)?;
            blocks.advance(used)?;
        }
        store.append(parsed);
        Ok(store.finish(layout))
    }

    fn group_values(&self) -> &[String] {
        self.groups.as_ref().map_or(&[], |(_, values)| values)
    }
}

/// Gathers the pieces of a table, in order.
struct Store {
    /// Each group's batch and the run still to be added to it. The rows in no group come last.
    groups: Vec<(Batch, Vec<Instance>)>,
    rows: Vec<RowNumbers>,
    records: u64,
    next_line: u64,
    skipped: Tally,
    defaulted: Tally,
    random_yaw: Option<u32>,
    random_phase: bool,
}

impl Store {
    fn append(&mut self, pieces: Vec<Piece>) {
        for piece in pieces {
            for Row { mut instance, group, index } in piece.rows {
                let row = self.records + index;
                if let Some(seed) = self.random_yaw {
                    instance = instance.yaw(random_angle(row, u64::from(seed) + 1));
                }
                if self.random_phase {
                    instance = instance.wind_phase(random_angle(row, 0));
                }
                self.rows[group].push(row as u32);
                let (batch, run) = &mut self.groups[group];
                run.push(instance);
                if run.len() == RUN {
                    batch.extend(run.drain(..));
                }
            }
            self.skipped.append(piece.skipped, self.next_line);
            self.defaulted.append(piece.defaulted, self.next_line);
            self.records += piece.records;
            self.next_line += piece.lines;
        }
    }

    fn finish(self, layout: Layout) -> Placements {
        let sized_by_height = layout.has(Quantity::Height) || layout.has(Quantity::Size);
        let (mut warnings, rows) = (layout.warnings, self.records);
        if rows == 0 {
            warnings.push("the table is empty: it has a header but no rows".to_owned());
        }
        if self.skipped.count > 0 {
            warnings.push(format!("skipped {} of {rows} rows: {}", self.skipped.count, self.skipped.list()));
        }
        if self.defaulted.count > 0 {
            warnings.push(format!("empty cells took their defaults: {}", self.defaulted.list()));
        }
        let complete = |(mut batch, run): (Batch, Vec<Instance>)| {
            batch.extend(run);
            batch
        };
        let mut groups: Vec<_> = self.groups.into_iter().map(complete).collect();
        let batch = groups.pop().unwrap_or_default();
        Placements {
            batch,
            groups,
            sized_by_height,
            origin: layout.origin,
            warnings,
            rows: self.rows,
            bearings: layout.bearings,
        }
    }
}

/// Radians from 0 to 2π, by the SplitMix64 finaliser.
fn random_angle(row: u64, stream: u64) -> f32 {
    let mut hash = (row ^ (stream << 32)).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    hash = (hash ^ (hash >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    hash = (hash ^ (hash >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    (hash >> 40) as f32 * (TAU / (1 << 24) as f32)
}
