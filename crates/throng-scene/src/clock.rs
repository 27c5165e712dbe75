//! Scene time as the GPU has it: in fixed point, so that a frame a year in is as exact as the first.

const TICKS: f64 = 4_294_967_296.0;

/// Whole seconds, and 2⁻³² of a second. It wraps every 136 years, and differences stay right.
pub fn fixed_time(seconds: f64) -> [u32; 2] {
    let wrapped = if seconds.abs() < TICKS / 2.0 {
        seconds
    } else {
        (seconds + TICKS / 2.0).rem_euclid(TICKS) - TICKS / 2.0
    };
    let ticks = (wrapped * TICKS) as i64;
    [(ticks >> 32) as u32, ticks as u32]
}

pub(crate) fn seconds_of([whole, fraction]: [u32; 2]) -> f64 {
    f64::from(whole.cast_signed()) + f64::from(fraction) / TICKS
}
