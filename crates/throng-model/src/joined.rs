//! Lists of indices laid end to end, on all cores.

use rayon::prelude::*;

/// `fill` writes one of the lists, and is told its number.
pub(crate) fn joined<const N: usize>(
    lengths: &[usize],
    fill: impl Fn(usize, &mut [[u32; N]]) + Sync,
) -> Vec<u32> {
    let mut all = vec![0; N * lengths.iter().sum::<usize>()];
    let mut rest = all.as_chunks_mut::<N>().0;
    let places: Vec<_> = lengths.iter().filter_map(|&length| rest.split_off_mut(..length)).collect();
    places.into_par_iter().enumerate().for_each(|(number, place)| fill(number, place));
    all
}
