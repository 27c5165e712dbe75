// Running sums across a workgroup, which keep everything that it lists in a fixed order.

var<workgroup> addends: array<u32, 256>;
var<workgroup> subtotals: array<u32, 16>;

// The sum of the values of the threads before this one, and of all `threads`. Every thread must call it.
fn sum_before(thread: u32, threads: u32, value: u32) -> vec2u {
    addends[thread] = value;
    workgroupBarrier();
    var sums = vec2u();
    for (var i = thread & ~15u; i < thread; i++) {
        sums.x += addends[i];
    }
    if thread % 16u == 15u {
        subtotals[thread / 16u] = sums.x + value;
    }
    workgroupBarrier();
    for (var i = 0u; i < threads / 16u; i++) {
        sums += vec2u(select(0u, subtotals[i], i < thread / 16u), subtotals[i]);
    }
    return sums;
}

// One of `threads` even parts of `count` things: its first, and one past its last.
fn stretch_of(thread: u32, threads: u32, count: u32) -> vec2u {
    return min(vec2u(thread, thread + 1u) * ((count + threads - 1u) / threads), vec2u(count));
}

var<workgroup> agreed: u32;

// A value that every thread has alike, in a form that WGSL knows to be so: a loop with a barrier in it must count by one.
fn for_all(thread: u32, value: u32) -> u32 {
    if thread == 0u {
        agreed = value;
    }
    return workgroupUniformLoad(&agreed);
}
