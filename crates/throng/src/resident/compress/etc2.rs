//! ETC2 blocks: alpha, and then two halves that each have one colour and a step of brightness for each texel.

use glam::IVec3;

use super::Texels;

/// The small and the large step of each table.
const STEPS: [[i32; 2]; 8] = [[2, 8], [5, 17], [9, 29], [13, 42], [18, 60], [24, 80], [33, 106], [47, 183]];
/// The most even of the tables of alpha, and one that has a step of 0.
const EVEN: (u64, [i32; 8]) = (11, [-2, -5, -7, -10, 1, 4, 6, 9]);
const FINE: (u64, [i32; 8]) = (13, [-1, -2, -3, -10, 0, 1, 2, 9]);

/// The least error, and its place among them.
fn best(errors: impl Iterator<Item = i32>) -> (i32, u64) {
    errors.zip(0..).min().unwrap_or_default()
}

fn alpha(alphas: [i32; 16]) -> u64 {
    let (least, greatest) = (alphas.into_iter().fold(255, i32::min), alphas.into_iter().fold(0, i32::max));
    let times = (greatest - least + 18) / 19;
    let ((table, steps), times, base) = match greatest - least {
        0..=3 => (FINE, 1, greatest),
        _ => (EVEN, times, (least + 10 * times).min(255)),
    };
    let index =
        |alpha: i32| best(steps.iter().map(|step| ((base + step * times).clamp(0, 255) - alpha).abs())).1;
    alphas
        .into_iter()
        .fold((base as u64) << 8 | (times as u64) << 4 | table, |word, alpha| word << 3 | index(alpha))
}

/// The error and the word of a block whose halves are side by side, or else `is_stacked`.
fn colour(colours: &[IVec3; 16], is_stacked: bool) -> (i32, u64) {
    let half =
        |second: bool| (0..16).filter(move |at| ((if is_stacked { at % 4 } else { at / 4 }) >= 2) == second);
    let mean =
        |second: bool, most: i32| (half(second).map(|at| colours[at]).sum::<IVec3>() * most + 1020) / 2040;
    let (first, change) = (mean(false, 31), mean(true, 31) - mean(false, 31));
    let is_near = change.min_element() >= -4 && change.max_element() <= 3;
    let (stored, bases) = match is_near {
        true => (first << 3_i32 | change & 7, [first, first + change].map(|it| it << 3_i32 | it >> 2_i32)),
        false => {
            (mean(false, 15) << 4_i32 | mean(true, 15), [false, true].map(|second| mean(second, 15) * 17))
        }
    };
    let mut word = stored.to_array().into_iter().fold(0, |word, byte| word << 8 | byte as u64) << 40;
    word |= u64::from(is_near) << 33 | u64::from(is_stacked) << 32;
    let mut total = 0;
    for (second, base) in [false, true].into_iter().zip(bases) {
        let pick = |[small, large]: [i32; 2], at: usize| {
            let shown = |step: i32| (base + step).clamp(IVec3::ZERO, IVec3::splat(255));
            best(
                [small, large, -small, -large]
                    .into_iter()
                    .map(|step| shown(step).distance_squared(colours[at])),
            )
        };
        let (error, table) =
            best(STEPS.into_iter().map(|steps| half(second).map(|at| pick(steps, at).0).sum()));
        (total, word) = (total + error, word | table << if second { 34 } else { 37 });
        for at in half(second) {
            let index = pick(STEPS[table as usize], at).1;
            word |= ((index >> 1) << 16 | index & 1) << at;
        }
    }
    (total, word)
}

pub fn encode(texels: &Texels) -> [u8; 16] {
    let in_columns: [[i32; 4]; 16] = std::array::from_fn(|at| texels[at % 4 * 4 + at / 4].map(i32::from));
    let colours = in_columns.map(|texel| IVec3::from_slice(&texel));
    let (_, colour) = colour(&colours, false).min(colour(&colours, true));
    (u128::from(alpha(in_columns.map(|texel| texel[3]))) << 64 | u128::from(colour)).to_be_bytes()
}
