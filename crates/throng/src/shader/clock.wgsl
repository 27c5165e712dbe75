// Scene time in fixed point: whole seconds, and 2⁻³² of a second. A year in, an `f32` would move in steps of two seconds.

const TICK = 2.3283064365386963e-10;

fn clock_sum(a: vec2u, b: vec2u) -> vec2u {
    return vec2u(a.x + b.x + u32(a.y + b.y < a.y), a.y + b.y);
}

fn clock_since(start: vec2u, now: vec2u) -> vec2u {
    return vec2u(now.x - start.x - u32(now.y < start.y), now.y - start.y);
}

fn clock_is_negative(span: vec2u) -> bool {
    return span.x >= 0x80000000u;
}

fn clock_magnitude(span: vec2u) -> vec2u {
    return select(span, clock_since(span, vec2u()), clock_is_negative(span));
}

fn clock_seconds(span: vec2u) -> f32 {
    let size = vec2f(clock_magnitude(span));
    return (size.x + size.y * TICK) * select(1.0, -1.0, clock_is_negative(span));
}

// `value` is not negative.
fn as_clock(value: f32) -> vec2u {
    return vec2u(u32(value), u32(fract(value) * 4294967296.0));
}

// The high word, and the low.
fn wide_product(a: u32, b: u32) -> vec2u {
    let first = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
    return vec2u((a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u), a * b);
}

// Neither is negative.
fn clock_product(a: vec2u, b: vec2u) -> vec2u {
    return clock_sum(clock_sum(wide_product(a.x, b.y), wide_product(a.y, b.x)), vec2u(a.x * b.x, wide_product(a.y, b.y).x));
}
