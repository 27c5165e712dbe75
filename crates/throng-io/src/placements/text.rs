//! From bytes to records and fields.
//!
//! The table is read a block at a time, and each block is cut into pieces that are parsed in parallel.
//! General CSV readers cannot start in the middle of a file, which is why the splitting is done here.
//! Everything that matters to it is ASCII, so only UTF-16 is transcoded; other text is decoded field by field.

use std::borrow::Cow;
use std::io::{Cursor, Read};

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Error;
use crate::files::refuse_lfs_pointer;

/// Small beside the instances of a large table, and large enough to keep many cores busy.
const BLOCK_BYTES: usize = 1 << 20;
/// A quote that is not closed within this many bytes is a stray one, and must not swallow the rows after it.
const LONGEST_QUOTED_FIELD: usize = 8 << 10;

/// The text of a table, a block at a time.
pub(super) struct Blocks<'a> {
    source: Box<dyn Read + 'a>,
    text: Vec<u8>,
    ended: bool,
}

impl<'a> Blocks<'a> {
    pub fn new(mut source: impl Read + 'a) -> Result<Self, Error> {
        let mut start = Vec::new();
        source.by_ref().take(256).read_to_end(&mut start)?;
        refuse_lfs_pointer(&start)?;
        if start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xD0\xCF\x11\xE0") {
            return Err(Error::malformed(
                "this is a workbook or an archive, not text; save the sheet as CSV",
            ));
        }
        // Without a byte-order mark, UTF-16 gives itself away by the zero half of every ASCII character.
        let zeros = |first: usize| start.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
        let unmarked = [(1, UTF_16LE), (0, UTF_16BE)]
            .into_iter()
            .find_map(|(first, encoding)| (zeros(first) * 4 > start.len()).then_some(encoding));
        let source = DecodeReaderBytesBuilder::new()
            .encoding(unmarked)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(Cursor::new(start).chain(source));
        let mut blocks = Self { source: Box::new(source), text: Vec::new(), ended: false };
        blocks.advance(0)?;
        Ok(blocks)
    }

    /// What has been read and not yet used. It may stop in the middle of a record.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Drops `used` bytes and reads more.
    pub fn advance(&mut self, used: usize) -> Result<(), Error> {
        self.text.drain(..used);
        let wanted = BLOCK_BYTES - self.text.len();
        self.text.reserve(wanted);
        self.ended |= self.source.by_ref().take(wanted as u64).read_to_end(&mut self.text)? < wanted;
        Ok(())
    }

    pub fn into_whole_text(mut self) -> Result<Vec<u8>, Error> {
        self.source.read_to_end(&mut self.text)?;
        Ok(self.text)
    }

    /// Cuts the text into runs of whole records of about `size` bytes, leaving out an unfinished end.
    pub fn pieces(&self, separator: u8, size: usize) -> Vec<&[u8]> {
        let text = self.text();
        // The margin lets a quoted field that starts before the limit be seen to close.
        let limit = if self.ended { text.len() } else { text.len() - 4 * LONGEST_QUOTED_FIELD };
        let (mut pieces, mut start, mut fields) = (Vec::new(), 0, Vec::new());
        while start < limit {
            let goal = (start + size).min(limit);
            // Without quotes every line end ends a record, so the walk can start at the last one.
            let skipped = match text[start..goal].contains(&b'"') {
                true => 0,
                false => text[start..goal].iter().rposition(|&byte| is_line_end(byte)).unwrap_or(0),
            };
            let mut records = Records::new(&text[start + skipped..], separator);
            let mut end = start;
            while end < goal && records.next(&mut fields).is_some() {
                match start + skipped + records.offset() {
                    unfinished if unfinished == text.len() && !self.ended => break,
                    next => end = next,
                }
            }
            if end == start {
                break;
            }
            pieces.push(&text[start..end]);
            start = end;
        }
        pieces
    }
}

fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// The records of a text. A space as the separator stands for any run of blanks.
#[derive(Clone)]
pub(super) struct Records<'a> {
    text: &'a [u8],
    separator: u8,
    offset: usize,
    lines: u64,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], separator: u8) -> Self {
        Self { text, separator, offset: 0, lines: 0 }
    }

    /// Bytes read so far.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Line ends passed so far.
    pub fn lines(&self) -> u64 {
        self.lines
    }

    /// Reads a record into `fields`, unquoted, trimmed and without the empty ones at its end.
    /// Returns its first line, counted from 0.
    pub fn next(&mut self, fields: &mut Vec<&'a [u8]>) -> Option<u64> {
        let (text, line) = (self.text, self.lines);
        if self.offset >= text.len() {
            return None;
        }
        fields.clear();
        loop {
            fields.push(self.field().trim_ascii());
            if text.get(self.offset) != Some(&self.separator) {
                break;
            }
            self.offset += 1;
        }
        // Text mode on Windows can turn CRLF into CRCRLF, which is still one line end.
        let rest = &text[self.offset..];
        self.offset += match rest {
            [b'\r', b'\r', b'\n', ..] => 3,
            [b'\r', b'\n', ..] => 2,
            _ => rest.len().min(1),
        };
        self.lines += 1;
        // DOS programs end a file with Ctrl-Z.
        while fields.last().is_some_and(|field| matches!(field, [] | [0x1A])) {
            fields.pop();
        }
        Some(line)
    }

    #[inline]
    fn field(&mut self) -> &'a [u8] {
        let text = self.text;
        while text.get(self.offset) == Some(&b' ') {
            self.offset += 1;
        }
        if text.get(self.offset) == Some(&b'"')
            && let Some(field) = self.quoted()
        {
            return field;
        }
        let rest = &text[self.offset..];
        let length = rest.iter().position(|&byte| byte == self.separator || is_line_end(byte));
        let field = &rest[..length.unwrap_or(rest.len())];
        self.offset += field.len();
        field
    }

    /// `None` if the opening quote is a stray one.
    fn quoted(&mut self) -> Option<&'a [u8]> {
        let rest = &self.text[self.offset + 1..];
        let window = &rest[..rest.len().min(LONGEST_QUOTED_FIELD)];
        let mut close = 0;
        loop {
            close += window.get(close..)?.iter().position(|&byte| byte == b'"')?;
            if rest.get(close + 1) != Some(&b'"') {
                break;
            }
            close += 2;
        }
        let padding = rest[close + 1..].iter().take_while(|&&b| b == b' ' && b != self.separator).count();
        let after = close + 1 + padding;
        if rest.get(after).is_some_and(|&byte| byte != self.separator && !is_line_end(byte)) {
            return None;
        }
        let field = &rest[..close];
        let ends_line = |i: usize| field[i] == b'\n' || field[i] == b'\r' && field.get(i + 1) != Some(&b'\n');
        self.lines += (0..field.len()).filter(|&i| ends_line(i)).count() as u64;
        self.offset += 1 + after;
        Some(field)
    }
}

/// A field as text: UTF-8 if it can be, else Windows-1252.
pub(super) fn decode(field: &[u8]) -> Cow<'_, str> {
    let text = match std::str::from_utf8(field) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => WINDOWS_1252.decode_without_bom_handling(field).0,
    };
    if field.contains(&b'"') { Cow::Owned(text.replace("\"\"", "\"")) } else { text }
}

/// A field as it can be shown in a one-line message.
pub(super) fn excerpt(field: &[u8]) -> String {
    let text = decode(field);
    let mut shown: String = text.chars().take(60).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(60).is_some() {
        shown.push('…');
    }
    shown
}
