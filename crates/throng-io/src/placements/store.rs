//! Gathers a table's instances in order, and what went wrong with its rows.

use std::f32::consts::TAU;

use rayon::prelude::*;
use throng_scene::{Batch, Instance};

use super::columns::Quantity;
use super::layout::Layout;
use super::record::{Record, excerpt};
use super::rows::Reading;
use super::{Placements, RowNumbers};
use crate::Error;

/// Rows parsed by one task.
const PIECE_ROWS: usize = 512;
/// A batch takes a run of instances faster than single ones, and with no memory to spare.
const RUN: usize = 1024;
/// How many rows a note lists, and for how many of them it gives the reason.
const ROWS_LISTED: usize = 30;
const REASONS_GIVEN: usize = 5;

/// A count of rows that something happened to, and the lines and reasons of the first.
#[derive(Default)]
struct Tally {
    count: u64,
    first: Vec<(u64, String)>,
}

impl Tally {
    fn add(&mut self, row: &Record, reason: impl FnOnce() -> String) {
        self.count += 1;
        if self.first.len() < ROWS_LISTED {
            self.first.push((row.number, reason()));
        }
    }

    fn append(&mut self, other: Self) {
        self.count += other.count;
        self.first.extend(other.first.into_iter().take(ROWS_LISTED - self.first.len()));
    }

    /// The first `most`, each called a `noun`.
    fn list(&self, noun: &str, most: usize) -> String {
        let item = |(index, (number, reason)): (usize, &(u64, String))| match index < REASONS_GIVEN {
            true => format!("{noun} {number} ({reason})"),
            false => format!("{noun} {number}"),
        };
        let listed: Vec<_> = self.first.iter().take(most).enumerate().map(item).collect();
        match self.count - listed.len() as u64 {
            0 => listed.join(", "),
            more => format!("{} and {more} more", listed.join(", ")),
        }
    }
}

#[derive(Default)]
struct Account {
    /// Good or bad, so that mending one row does not reshuffle the others.
    rows: u64,
    skipped: Tally,
    defaulted: Tally,
    heightless: Tally,
    /// Whether a stated height would have saved a row.
    needs_height: bool,
}

struct Placed {
    instance: Instance,
    group: usize,
    /// Counted from its piece's first.
    row: u64,
    /// Among its row's places.
    place: u64,
}

pub(super) struct Store<'a> {
    layout: &'a Layout,
    /// Each group's batch and the run still to be added to it. The rows in no group come last.
    groups: Vec<(Batch, Vec<Instance>)>,
    numbers: Vec<RowNumbers>,
    account: Account,
    instances: u64,
    random_yaw: Option<u32>,
}

fn parse(layout: &Layout, rows: &[Record]) -> (Vec<Placed>, Account) {
    let (mut placed, mut account, mut reading) =
        (Vec::with_capacity(rows.len()), Account::default(), Reading::new());
    for row in rows {
        let before = placed.len();
        let outcome = layout.read(row, &mut reading).and_then(|()| {
            let group = layout.groups.of(row);
            (0..reading.places.len()).try_for_each(|place| {
                let instance = layout.instance(&reading, place)?;
                placed.push(Placed { instance, group, row: account.rows, place: place as u64 });
                Ok(())
            })
        });
        match outcome {
            Ok(()) => {
                if let Some(column) = reading.defaulted {
                    account.defaulted.add(row, || excerpt(&layout.columns[column].heading.text));
                }
                if let Some(fault) = reading.lacks_height {
                    account.heightless.add(row, || layout.explain(fault, row));
                }
            }
            Err(_) if row.is_comment() => continue,
            Err(fault) => {
                placed.truncate(before);
                account.needs_height |= layout.is_of_height(fault);
                account.skipped.add(row, || layout.explain(fault, row));
            }
        }
        account.rows += 1;
    }
    (placed, account)
}

impl<'a> Store<'a> {
    pub fn new(layout: &'a Layout, random_yaw: Option<u32>) -> Self {
        let count = layout.groups.other + 1;
        let (groups, numbers) =
            ((0..count).map(|_| Default::default()).collect(), vec![RowNumbers::default(); count]);
        Self { layout, groups, numbers, account: Account::default(), instances: 0, random_yaw }
    }

    /// Rows or instances so far, whichever are more.
    pub fn count(&self) -> u64 {
        self.account.rows.max(self.instances)
    }

    pub fn add(&mut self, rows: &[Record]) {
        let pieces: Vec<_> = rows.par_chunks(PIECE_ROWS).map(|rows| parse(self.layout, rows)).collect();
        for (placed, account) in pieces {
            self.instances += placed.len() as u64;
            for Placed { mut instance, group, row, place } in placed {
                let row = self.account.rows + row;
                if let Some(seed) = self.random_yaw {
                    instance = instance.yaw(random_angle(row ^ place << 40, u64::from(seed) + 1));
                }
                if !self.layout.has(Quantity::Phase) {
                    instance = instance.wind_phase(wind_phase(row ^ place << 40));
                }
                self.numbers[group].push(row as u32);
                let (batch, run) = &mut self.groups[group];
                run.push(instance);
                if run.len() == RUN {
                    batch.extend(run.drain(..));
                }
            }
            self.account.rows += account.rows;
            self.account.needs_height |= account.needs_height;
            self.account.skipped.append(account.skipped);
            self.account.defaulted.append(account.defaulted);
            self.account.heightless.append(account.heightless);
        }
    }

    pub fn finish(self) -> Result<Placements, Error> {
        let (layout, Account { rows, skipped, defaulted, heightless, needs_height }) =
            (self.layout, self.account);
        let (noun, nouns) =
            if layout.separator.is_some() { ("line", "rows") } else { ("feature", "features") };
        let advice =
            if needs_height { "; state a height for those that have none, as in height = 10" } else { "" };
        let mut warnings = layout.warnings.clone();
        if rows == 0 {
            warnings.push(format!("the table is empty: it has no {nouns}"));
        } else if skipped.count == rows {
            let list = skipped.list(noun, 3);
            return Err(Error::malformed(format!("none of its {rows} {nouns} can be used: {list}{advice}")));
        }
        if skipped.count > 0 {
            warnings.push(format!(
                "skipped {} of {rows} {nouns}: {}{advice}",
                skipped.count,
                skipped.list(noun, ROWS_LISTED)
            ));
        }
        if defaulted.count > 0 {
            warnings.push(format!("empty cells took their defaults: {}", defaulted.list(noun, ROWS_LISTED)));
        }
        if heightless.count > 0 {
            let (count, list) = (heightless.count, heightless.list(noun, 3));
            warnings.push(format!("{count} of {rows} {nouns} took the stated height: {list}"));
        }
        let complete = |(mut batch, run): (Batch, Vec<Instance>)| {
            batch.extend(run);
            batch
        };
        let mut groups: Vec<_> = self.groups.into_iter().map(complete).collect();
        Ok(Placements {
            batch: groups.pop().unwrap_or_default(),
            groups,
            sized_by_height: layout.has(Quantity::Height) || layout.has(Quantity::Size),
            origin: layout.origin,
            epsg: layout.epsg,
            warnings,
            rows: self.numbers,
            bearings: layout.bearings,
        })
    }
}

/// In radians, for a row that states none.
pub(super) fn wind_phase(row: u64) -> f32 {
    random_angle(row, 0)
}

/// Radians from 0 to 2π, by the SplitMix64 finaliser.
fn random_angle(row: u64, stream: u64) -> f32 {
    let mut hash = (row ^ (stream << 32)).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    hash = (hash ^ (hash >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    hash = (hash ^ (hash >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    (hash >> 40) as f32 * (TAU / (1 << 24) as f32)
}
