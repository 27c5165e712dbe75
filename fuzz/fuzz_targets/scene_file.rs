//! Scene files, up to the scene that they state.

#![no_main]

use throng_io::{SceneFile, SceneOptions};

libfuzzer_sys::fuzz_target!(
    init: {
        let table = "x,y,z,species,dbh\n0,0,0,oak,20\n3,0,4,ash,45\n";
        std::fs::write(throng_fuzz::folder().join("a.csv"), table).expect("a writable folder");
    },
    |bytes: &[u8]| {
        // A scene may name any file, and a fuzzer should stay in its own folder.
        if bytes.contains(&b'/') || bytes.contains(&b'\\') {
            return;
        }
        let options = SceneOptions::default().limits(throng_fuzz::limits());
        if let Ok(mut file) = SceneFile::read(bytes, throng_fuzz::folder(), &options) {
            file.scene_at(1.5);
        }
    }
);
