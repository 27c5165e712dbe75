//! CSV, with the padding and stray quotes that typed tables have.

use std::borrow::Cow;
use std::io::Cursor;

use csv::{Position, Reader, ReaderBuilder};

use super::record::{Record, Records};
use crate::Error;

/// A quote that takes more bytes than this to close, over several lines, is a stray one.
const LONGEST_NOTE: usize = 8 << 10;

/// Without the control characters that are no part of any cell, and with line ends that can be counted.
pub(super) fn tidy(text: Cow<'_, str>) -> Cow<'_, str> {
    let text = if text.contains('\0') { text.replace('\0', "").into() } else { text };
    if text.contains('\n') { text } else { text.replace('\r', "\n").into() }
}

/// Without the spaces that would hide an opening quote or, where spaces separate, add empty cells.
pub(super) fn unpadded(text: &str, separator: u8) -> Cow<'_, str> {
    if separator != b' ' && !text.contains(" \"") {
        return text.into();
    }
    let mut kept = String::with_capacity(text.len());
    for piece in text.split_inclusive(if separator == b' ' { ' ' } else { '"' }) {
        let starts_a_cell = |kept: &str| kept.is_empty() || kept.ends_with([separator.into(), '\n', '\r']);
        match piece.strip_suffix('"').map(|before| before.trim_end_matches(' ')) {
            _ if piece == " " && starts_a_cell(&kept) => {}
            Some(before) if starts_a_cell(before) && (kept.is_empty() || !before.is_empty()) => {
                kept.extend([before, "\""])
            }
            _ => kept.push_str(piece),
        }
    }
    kept.into()
}

pub(super) struct Delimited<'a> {
    text: &'a str,
    separator: char,
    reader: Reader<Cursor<&'a str>>,
}

impl<'a> Delimited<'a> {
    pub fn new(text: &'a str, separator: u8) -> Self {
        // DOS programs end a file with Ctrl-Z.
        let text = text.trim_end_matches(['\x1a', '\r', '\n']);
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Self { text, separator: separator.into(), reader: builder.from_reader(Cursor::new(text)) }
    }

    /// Whether the quote that opened `cell` was closed where a cell can end.
    fn is_closed(&self, cell: &str, written: &str) -> bool {
        let opened = format!("\"{}", cell.trim_end().replace('"', "\"\""));
        let closes = |(at, _)| written[at + opened.len()..].trim_start().starts_with('"');
        (cell.len() <= LONGEST_NOTE || !cell.contains('\n')) && written.match_indices(&opened).any(closes)
    }

    /// A stray quote, as in `"6 oak`, swallows the rows after it. This ends the row with the line that it is on.
    fn mend(&mut self, record: &mut Record, written: &str, start: usize) -> csv::Result<()> {
        let is_stray =
            |cell: &str| cell.contains([self.separator, '\n', '\r']) && !self.is_closed(cell, written);
        let Some(stray) = record.cells.iter().position(is_stray) else { return Ok(()) };
        let rest = record.cells[stray].split(['\n', '\r']).next().unwrap_or_default();
        let mut mended: csv::StringRecord = record.cells.iter().take(stray).collect();
        let lines = mended.as_slice().matches('\n').count() + 1;
        mended.extend(rest.split(self.separator));
        if !record.cells[stray].contains(['\n', '\r']) {
            mended.extend(record.cells.iter().skip(stray + 1));
        }
        record.cells = mended;
        let length: usize = written.split_inclusive('\n').take(lines).map(str::len).sum();
        let mut next = Position::new();
        next.set_byte((start + length) as u64);
        next.set_line(record.number + written[..length].matches('\n').count() as u64);
        self.reader.seek(next)
    }

    fn read_any(&mut self, record: &mut Record) -> csv::Result<bool> {
        let before = self.reader.position().clone();
        if !self.reader.read_record(&mut record.cells)? {
            return Ok(false);
        }
        let (text, after) = (self.text, self.reader.position());
        let passed = text.get(before.byte() as usize..after.byte() as usize).unwrap_or_default();
        let written = passed.trim_start_matches(['\r', '\n']);
        let blank = &passed[..passed.len() - written.len()];
        record.number = before.line() + blank.bytes().filter(|&byte| byte == b'\n').count() as u64;
        if after.byte() as usize == text.len() || record.cells.as_slice().contains('\n') {
            self.mend(record, written, before.byte() as usize + blank.len())?;
        }
        Ok(true)
    }
}

impl Records for Delimited<'_> {
    fn read(&mut self, record: &mut Record) -> Result<bool, Error> {
        while self.read_any(record).map_err(|error| Error::malformed(error.to_string()))? {
            if record.width() > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
