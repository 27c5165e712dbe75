//! PLY, in text and binary.

#![no_main]

use throng_io::ModelLoader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"ply") {
        throng_fuzz::load_and_save(ModelLoader::new(), bytes);
    }
});
