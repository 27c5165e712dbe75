//! From bytes to text, for every text format. `chardetng` tells the encoding, and `encoding_rs` decodes it.

use std::borrow::Cow;
use std::io::{Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The detector skips ASCII at the start of a file, and is slow after it.
const SAMPLE_BYTES: usize = 1 << 16;

fn encoding_of(bytes: &[u8], is_whole: bool) -> &'static Encoding {
    let end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..end], is_whole && end == bytes.len());
    detector.guess(None, Utf8Detection::Allow)
}

/// A whole file. UTF-8 is not copied.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_of(bytes, true).decode(bytes).0
}

/// A whole file, with its line ends made alike.
pub(crate) fn lines(bytes: &[u8]) -> String {
    decode(bytes).replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
}

/// Enough of a file to tell its format by. Only its ASCII can be relied on.
pub(crate) fn opening(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(SAMPLE_BYTES)]).0
}

/// A stream as UTF-8, judged by its `start`.
pub(crate) fn decoding(start: Vec<u8>, rest: impl Read) -> impl Read {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(Some(encoding_of(&start, false))).bom_override(true).strip_bom(true);
    builder.build(Cursor::new(start).chain(rest))
}
