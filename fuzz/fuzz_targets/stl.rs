//! STL. Each input is tried as text, and as binary with a count of facets that fits it.

#![no_main]

use throng_io::ModelLoader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    throng_fuzz::load_and_save(ModelLoader::new(), &[b"solid", bytes].concat());
    if let Some((header, rest)) = bytes.split_at_checked(80) {
        let facets = rest.as_chunks::<50>().0;
        let binary = [header, &(facets.len() as u32).to_le_bytes(), facets.as_flattened()].concat();
        throng_fuzz::load_and_save(ModelLoader::new(), &binary);
    }
});
