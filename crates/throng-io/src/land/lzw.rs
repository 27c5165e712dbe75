//! A TIFF file whose LZW strips and tiles read as if they were not compressed.
//!
//! `tiff` 0.11 asks its LZW decoder for a tile at the edge row by row, and takes a row that needs no more input for the
//! end of the file. So each is unpacked whole here, and `tiff` does the rest.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use weezl::BitOrder;
use weezl::decode::Configuration;

const COMPRESSION: u16 = 259;
const NONE: u8 = 1;
const LZW: u8 = 5;
/// No code stands for more bytes than this.
const LONGEST_RUN: usize = 4096;

/// The place of the byte that names the compression, if that is LZW. `directory` is the place of the image's tags.
pub(super) fn named_at(bytes: &[u8], directory: usize) -> Option<u64> {
    let tag = if bytes.starts_with(b"II") { COMPRESSION.to_le_bytes() } else { COMPRESSION.to_be_bytes() };
    let (first, size, value) = if bytes.get(2..4)?.contains(&b'+') { (8, 20, 12) } else { (2, 12, 8) };
    let start = directory.checked_add(first)?;
    let number = bytes.get(start..)?.chunks_exact(size).position(|entry| entry.starts_with(&tag))?;
    let start = start + number * size + value;
    let mut set = (start..start + 4).filter(|&at| bytes[at] != 0);
    set.next().filter(|&at| bytes[at] == LZW && set.next().is_none()).map(|at| at as u64)
}

pub(super) struct Source<'a> {
    file: Cursor<&'a [u8]>,
    named_at: Option<u64>,
    /// What is read in place of the file, wherever that is.
    chunk: Option<Cursor<Vec<u8>>>,
}

impl<'a> Source<'a> {
    pub fn new(bytes: &'a [u8], named_at: Option<u64>) -> Self {
        Self { file: Cursor::new(bytes), named_at, chunk: None }
    }

    /// Has the next strip or tile be `packed`, up to `most` bytes of it. If it is damaged, it ends early.
    pub fn unpack(&mut self, mut packed: &[u8], most: usize) {
        let configuration = Configuration::with_tiff_size_switch(BitOrder::Msb, 8);
        let mut decoder = configuration.with_yield_on_full_buffer(true).build();
        let (mut bytes, mut filled) = (vec![0; most.min(packed.len().saturating_mul(LONGEST_RUN))], 0);
        while filled < bytes.len() {
            let step = decoder.decode_bytes(packed, &mut bytes[filled..]);
            (packed, filled) = (&packed[step.consumed_in..], filled + step.consumed_out);
            if step.status.is_err() || step.consumed_in + step.consumed_out == 0 {
                break;
            }
        }
        bytes.truncate(filled);
        self.chunk = Some(Cursor::new(bytes));
    }
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(chunk) = &mut self.chunk {
            return chunk.read(buffer);
        }
        let (start, count) = (self.file.position(), self.file.read(buffer)?);
        if let Some(at) = self.named_at.and_then(|at| at.checked_sub(start)).filter(|&at| at < count as u64) {
            buffer[at as usize] = NONE;
        }
        Ok(count)
    }
}

impl Seek for Source<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
