//! OBJ and MTL. The input serves as both, since each ignores the other's statements.

#![no_main]

use throng_io::ModelLoader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = throng_fuzz::folder();
    std::fs::write(folder.join("a.mtl"), bytes).expect("a writable folder");
    throng_fuzz::load_and_save(ModelLoader::new().asset_root(folder), bytes);
});
