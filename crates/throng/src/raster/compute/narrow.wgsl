// With 32-bit atomics, everything is drawn twice by the same pipeline. The first time raises each pixel's upper word.
// The second names the winner: whatever has that upper word raises the lower one. The result is that of `wide.wgsl`.
//
// Here `counts` is the board, which has the pixels too, and the queues are at the end of `list`.

// A triangle may be filled by another kernel the second time, and its depth rounded otherwise. So one whose upper word is
// this close also gives its name, without the top bit, and no pixel is left nameless.
const NEAR_MISS = 1024u;
const EXACT = 1u << 31u;

fn is_naming() -> bool {
    return !CASTERS && call.is_naming != 0u;
}

// Its lower word. The upper one follows.
fn on_board(at: u32, layer: u32) -> u32 {
    return frame.lists.board + 2u * (layer * pixel_count() + at);
}

fn is_near(held: u32, upper: u32) -> bool {
    return held - upper + NEAR_MISS <= 2u * NEAR_MISS && ((held ^ upper) & frame.lists.entry_mask) == 0u;
}

// Whether something no nearer than this is worth a texture fetch.
fn may_win(pixel: vec2u, depth: f32) -> bool {
    if CASTERS {
        return bitcast<u32>(depth) > atomicLoad(&counts[frame.lists.board + pixel_index(pixel)]);
    }
    let held = atomicLoad(&counts[on_board(pixel_index(pixel), 0u) + 1u]);
    return depth_word(depth) >= max(held, NEAR_MISS) - NEAR_MISS;
}

// Whether the first drawing has shown that it is not seen.
fn has_lost(pixel: vec2u, depth: f32, index: u32) -> bool {
    if !is_naming() {
        return false;
    }
    let held = atomicLoad(&counts[on_board(pixel_index(pixel), select(0u, LAYERS - 1u, LAYERED)) + 1u]);
    let upper = upper_word(depth, index);
    return !is_near(held, upper) && (!LAYERED || upper < held);
}

fn give_name(place: u32, held: u32, upper: u32, lower: u32) {
    if is_near(held, upper) {
        atomicMax(&counts[place], select(lower & ~EXACT, lower, held == upper));
    }
}

fn write_pixel(pixel: vec2u, depth: f32, index: u32, triangle: u32) {
    let place = on_board(pixel_index(pixel), 0u);
    if CASTERS {
        atomicMax(&counts[frame.lists.board + pixel_index(pixel)], bitcast<u32>(depth));
    } else if is_naming() {
        give_name(place, atomicLoad(&counts[place + 1u]), upper_word(depth, index), lower_word(index, triangle));
    } else {
        atomicMax(&counts[place + 1u], upper_word(depth, index));
    }
}

#if LAYERED
// Each place holds the greater of two, and passes the other on. Surfaces at one depth have neighbouring places, among
// which their names are put in order in the same way.
fn insert_layer(at: u32, upper: u32, lower: u32, optical_depth: u32) {
    if !is_naming() {
        atomicAdd(&counts[on_board(at, LAYERS)], optical_depth);
        atomicAdd(&counts[on_board(at, LAYERS) + 1u], 1u);
    }
    var word = select(upper, lower, is_naming());
    for (var layer = 0u; layer < LAYERS && word != 0u; layer++) {
        let place = on_board(at, layer);
        if !is_naming() {
            word = min(atomicMax(&counts[place + 1u], word), word);
            continue;
        }
        let held = atomicLoad(&counts[place + 1u]);
        if held == upper {
            word = min(atomicMax(&counts[place], word), word);
        } else {
            give_name(place, held, upper, lower);
        }
    }
}
#endif

fn tile_row(number: u32) -> u32 {
    return frame.lists.capacity + 3u * frame.lists.joint_capacity + TRIANGLE_ROWS * number;
}

fn handed_row(number: u32) -> u32 {
    return tile_row(frame.lists.tile_capacity) + HANDED_ROWS * number;
}

fn handed_capacity() -> u32 {
    return frame.lists.tile_capacity / 2u;
}

fn handed_triangle(number: u32) -> Handed {
    return load_handed(handed_row(number));
}
