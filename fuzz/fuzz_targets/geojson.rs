//! GeoJSON placements, with the reader's options chosen by the input's length.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"{") || bytes.starts_with(b"[") {
        throng_fuzz::read_table(bytes);
    }
});
