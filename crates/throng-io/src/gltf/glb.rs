//! The binary container: a header, a chunk of JSON and a chunk of data.

use std::io::{self, Write};

use bytes::Bytes;

use crate::{Error, limits};

pub(crate) const MAGIC: &[u8; 4] = b"glTF";
const JSON: &[u8; 4] = b"JSON";
const BINARY: &[u8; 4] = b"BIN\0";
const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

/// Splits a GLB into its JSON and its data.
pub(crate) fn split(file: &Bytes) -> Result<(Bytes, Option<Bytes>), Error> {
    let cut_short = |needed: usize| {
        Error::malformed(format!("the file is cut short: it has {} bytes and needs {needed}", file.len()))
    };
    let word = |offset: usize| {
        let word = file.get(offset..).and_then(|rest| rest.first_chunk());
        word.map(|word| u32::from_le_bytes(*word) as usize).ok_or_else(|| cut_short(offset + 4))
    };
    let (version, length) = (word(4)?, word(8)?);
    if version != 2 {
        return Err(Error::unsupported(format!("this is GLB version {version}; only version 2 can be read")));
    }
    if length > file.len() {
        return Err(cut_short(length));
    }
    let (mut json, mut binary) = (None, None);
    let mut offset = HEADER_BYTES;
    while offset + CHUNK_HEADER_BYTES <= length && binary.is_none() {
        let start = offset + CHUNK_HEADER_BYTES;
        let end = start.saturating_add(word(offset)?);
        if end > file.len() {
            return Err(cut_short(end));
        }
        match &file[offset + 4..start] {
            kind if kind == JSON && json.is_none() => json = Some(file.slice(start..end)),
            kind if kind == BINARY => binary = Some(file.slice(start..end)),
            _ => {}
        }
        offset = end;
    }
    Ok((json.ok_or_else(|| Error::malformed("the GLB has no JSON chunk"))?, binary))
}

/// A GLB ready to be written.
#[derive(Debug)]
pub(crate) struct Glb {
    json: Vec<u8>,
    views: Vec<Bytes>,
}

impl Glb {
    /// The data is `views` end to end, each padded to four bytes.
    pub fn new(mut json: Vec<u8>, views: Vec<Bytes>) -> Result<Self, Error> {
        json.resize(json.len().next_multiple_of(4), b' ');
        let glb = Self { json, views };
        limits::check("bytes in one GLB", glb.file_bytes() as u64, u32::MAX.into())?;
        Ok(glb)
    }

    fn data_bytes(&self) -> usize {
        self.views.iter().map(|view| view.len().next_multiple_of(4)).sum()
    }

    fn file_bytes(&self) -> usize {
        let data = if self.views.is_empty() { 0 } else { CHUNK_HEADER_BYTES + self.data_bytes() };
        HEADER_BYTES + CHUNK_HEADER_BYTES + self.json.len() + data
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let word = |value: usize| (value as u32).to_le_bytes();
        out.write_all(
            [*MAGIC, word(2), word(self.file_bytes()), word(self.json.len()), *JSON].as_flattened(),
        )?;
        out.write_all(&self.json)?;
        if !self.views.is_empty() {
            out.write_all([word(self.data_bytes()), *BINARY].as_flattened())?;
        }
        for view in &self.views {
            out.write_all(view)?;
            out.write_all(&[0; 3][..view.len().next_multiple_of(4) - view.len()])?;
        }
        Ok(())
    }
}
