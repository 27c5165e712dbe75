//! glTF and GLB, with the decoders behind them, and saving.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use throng_io::ModelLoader;

fuzz_target!(|bytes: &[u8]| {
    let merge = bytes.iter().fold(0, |parity, byte| parity ^ byte) & 1 == 0;
    throng_fuzz::load_and_save(ModelLoader::new().merge_instances(merge), bytes);
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    match rng.u8(..8) {
        0 => {}
        // Overwriting in place keeps a GLB's chunks whole, and so reaches its compressed data.
        1 | 2 if size > 0 && size <= max_size => {
            (0..rng.u8(1..4)).for_each(|_| data[rng.usize(size / 2..size)] = rng.u8(..));
            return size;
        }
        _ => {
            let changed = throng_fuzz::json_mutator::mutate(&data[..size], &mut rng);
            if let Some(changed) = changed.filter(|changed| changed.len() <= max_size) {
                data[..changed.len()].copy_from_slice(&changed);
                return changed.len();
            }
        }
    }
    fuzzer_mutate(data, size, max_size)
});
