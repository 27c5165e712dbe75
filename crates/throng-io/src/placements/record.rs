//! One row of a table as text, whatever format it came from.

use csv::StringRecord;

use crate::Error;

/// How many rows are looked at to decide how all of them are read.
pub(super) const SAMPLE_ROWS: usize = 2000;

#[derive(Clone, Default)]
pub(super) struct Record {
    /// Its line, or which feature it is, counted from 1.
    pub number: u64,
    pub cells: StringRecord,
}

impl Record {
    /// Trimmed, and empty past the last.
    #[inline]
    pub fn get(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim_ascii()
    }

    /// Up to the last cell that is not empty.
    pub fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&column| !self.get(column).is_empty()).map_or(0, |last| last + 1)
    }

    /// Ask only of a row that cannot be read: `#` can also start an ID or a spreadsheet's error value.
    pub fn is_comment(&self) -> bool {
        matches!(self.get(0).as_bytes(), [b'#'] | [b'#', b' ' | b'#' | b'a'..=b'z' | b'0'..=b'9', ..] | [b'`', b'`', b'`'])
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|column| self.get(column))
    }
}

/// The rows under a header.
pub(super) trait Records {
    /// Reads the next that is not empty. Returns false at the end.
    fn read(&mut self, record: &mut Record) -> Result<bool, Error>;

    /// Replaces `block` with the next `count` or all that are left, using its memory again.
    fn read_block(&mut self, block: &mut Vec<Record>, count: usize) -> Result<(), Error> {
        for index in 0..count {
            if index == block.len() {
                block.push(Record::default());
            }
            if !self.read(&mut block[index])? {
                block.truncate(index);
                break;
            }
        }
        Ok(())
    }
}

/// A cell as it can be shown in a one-line message.
pub(super) fn excerpt(text: &str) -> String {
    let mut shown: String = text.chars().take(60).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(60).is_some() {
        shown.push('…');
    }
    format!("`{shown}`")
}
