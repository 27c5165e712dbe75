//! JSON that is read a block at a time. `serde_json` parses each value; its own reader of streams is too slow.

use std::io::Read;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::record::excerpt;
use crate::{Error, limits};

const BLOCK_BYTES: usize = 1 << 20;
/// Starts each feature of a sequence, in RFC 8142.
const RECORD_SEPARATOR: char = '\x1e';

/// Whether a text starts as an object, or a list of them.
pub(super) fn recognises(opening: &str) -> bool {
    let mut marks = opening.chars().filter(|&c| !c.is_whitespace() && !matches!(c, RECORD_SEPARATOR | '\0'));
    matches!((marks.next(), marks.next()), (Some('{'), Some('"' | '}')) | (Some('['), Some('{' | ']')))
}

/// JSON values, one after another.
pub(super) struct Stream<R> {
    source: R,
    bytes: Vec<u8>,
    at: usize,
    /// Whether what has been read must be kept, to go back to.
    keeps: bool,
    total: u64,
    most: u64,
}

impl<R: Read> Stream<R> {
    /// Refuses to read more than `most` bytes.
    pub fn new(source: R, most: u64) -> Self {
        Self { source, bytes: Vec::new(), at: 0, keeps: true, total: 0, most }
    }

    /// Lets go of what has been read from now on, after going back to the start if it `restarts`.
    pub fn settle(&mut self, restarts: bool) {
        (self.at, self.keeps) = (if restarts { 0 } else { self.at }, false);
    }

    /// Returns false at the end.
    fn refill(&mut self) -> Result<bool, Error> {
        if !self.keeps {
            self.bytes.drain(..std::mem::take(&mut self.at));
        }
        let wanted = BLOCK_BYTES.max(self.bytes.len());
        let read = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.bytes)?;
        self.total += read as u64;
        limits::check("bytes or more in the table", self.total, self.most)?;
        Ok(read > 0)
    }

    /// The next byte that is not a blank or a comma.
    pub fn peek(&mut self) -> Result<Option<u8>, Error> {
        loop {
            match self.bytes.get(self.at).copied() {
                Some(byte) if byte <= b' ' || byte == b',' => self.at += 1,
                Some(byte) => return Ok(Some(byte)),
                None if self.refill()? => {}
                None => return Ok(None),
            }
        }
    }

    pub fn take(&mut self, mark: u8) -> Result<bool, Error> {
        let is_next = self.peek()?.ok_or_else(|| Error::malformed("the file is cut short"))? == mark;
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    /// `parse` is given the text from the next value on, and returns what it found and the bytes that took.
    pub fn value<T>(
        &mut self,
        mut parse: impl FnMut(&[u8]) -> serde_json::Result<(T, usize)>,
    ) -> Result<T, Error> {
        self.peek()?;
        let mut last_fault = None;
        loop {
            let parsed = parse(&self.bytes[self.at..]);
            if parsed.as_ref().is_err_and(|error| blank_non_number(&mut self.bytes[self.at..], error)) {
                continue;
            }
            // What ends with the block may go on in the next, and a fault is real only if more text does not move it.
            let is_open = match &parsed {
                Ok((_, length)) => self.at + length == self.bytes.len(),
                Err(error) => {
                    let place = (error.line(), error.column());
                    error.is_eof() || last_fault.replace(place) != Some(place)
                }
            };
            if is_open && self.refill()? {
                continue;
            }
            let (value, length) = parsed.map_err(|error| {
                let cause = error.to_string();
                // Its line and column are counted from the value.
                let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |it| it.0);
                Error::malformed(match error.is_eof() {
                    true => "the file is cut short".to_owned(),
                    false => format!("the GeoJSON is not valid: {cause}"),
                })
            })?;
            self.at += length;
            return Ok(value);
        }
    }

    /// Reads an object's members up to its `features`, and returns whether it has them. The others go to `seen`.
    pub fn members(&mut self, seen: &mut Value) -> Result<bool, Error> {
        while !self.take(b'}')? {
            let key = self.value(|bytes| first::<String>(bytes))?;
            if !self.take(b':')? {
                return Err(Error::malformed(format!(
                    "the GeoJSON is not valid: no `:` after {}",
                    excerpt(&key)
                )));
            }
            if key == "features" && self.take(b'[')? {
                return Ok(true);
            }
            seen[&key] = match key.as_str() {
                "type" | "crs" => self.value(|bytes| first(bytes))?,
                _ => self.value(|bytes| first::<IgnoredAny>(bytes)).map(|_| true.into())?,
            };
        }
        Ok(false)
    }
}

/// Python writes a missing number as `NaN` or `Infinity`. If `error` is at one, makes it an empty string and returns true.
fn blank_non_number(bytes: &mut [u8], error: &serde_json::Error) -> bool {
    let lines = bytes.split_inclusive(|&byte| byte == b'\n').take(error.line().saturating_sub(1));
    let at = (lines.map(<[u8]>::len).sum::<usize>() + error.column()).saturating_sub(1).min(bytes.len());
    let Some(word) = [&b"NaN"[..], b"Infinity"].into_iter().find(|word| bytes[at..].starts_with(word)) else {
        return false;
    };
    let start = at - usize::from(bytes[..at].ends_with(b"-"));
    bytes[start..at + word.len()].fill(b' ');
    bytes[start..start + 2].fill(b'"');
    true
}

pub(super) fn first<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> serde_json::Result<(T, usize)> {
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter();
    let value = values.next().unwrap_or_else(|| serde_json::from_slice(bytes))?;
    Ok((value, values.byte_offset()))
}
