//! Placement tables, with the reader's options chosen by the input's length.

#![no_main]

use throng_io::PlacementsReader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let reader = PlacementsReader::new().limits(throng_fuzz::limits());
    let reader = match bytes.len() % 4 {
        0 => reader.group_by("species", ["oak", "ash"]).random_yaw(1),
        1 => reader.height_from("dbh", 0.56, 0.64),
        _ => reader,
    };
    _ = reader.read(bytes);
});
