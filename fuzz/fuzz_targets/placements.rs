//! Placement tables, with the reader's options chosen by the input's length.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| throng_fuzz::read_table(bytes));
