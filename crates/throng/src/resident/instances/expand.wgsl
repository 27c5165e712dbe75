// Instances from a user's own buffer.

fn float_at(word: u32) -> f32 {
    return bitcast<f32>(source[word]);
}

fn vector_at(word: u32) -> vec3f {
    return vec3f(float_at(word), float_at(word + 1u), float_at(word + 2u));
}

fn row_at(word: u32) -> vec4u {
    return vec4u(source[word], source[word + 1u], source[word + 2u], source[word + 3u]);
}

// A number that is not finite becomes 0, as it does in a batch.
fn tidied(row: vec4u, is_float: vec4<bool>) -> vec4u {
    return select(row, vec4u(), is_float & ((row & vec4u(0x7f800000u)) == vec4u(0x7f800000u)));
}

// `agent.rs` in throng-scene lays it out. Its slot has been emptied.
fn store_agent(at: u32, index: u32, placed: Record) {
    let paint = row_at(at + 8u);
    let looks = row_at(at + 16u);
    var record = placed;
    record.id = select(index, looks.w, looks.w < fill.ids);
    record.colour = pack_colour(bitcast<vec3f>(paint.xyz));
    let parameters = bitcast<vec4u>(vec4f(bitcast<vec2f>(looks.xy), 1.0, bitcast<f32>(looks.z)));
    let timing = tidied(row_at(at + 20u), vec4(false, true, true, true));
    let next = tidied(vec4u(row_at(at + 28u).xy, paint.w, 0u), vec4(true, true, false, false));
    if slot_of(record.id) != NONE && (paint.w & fill.hidden_with) == 0u {
        store(slot_of(record.id), record, as_extras(array(parameters, row_at(at + 12u), timing, row_at(at + 24u), next)));
    }
}

@compute @workgroup_size(JOB_SLOTS)
fn expand(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= fill.count {
        return;
    }
    let index = fill.first + thread.x;
    let at = fill.skipped + thread.x * fill.floats;
    var position = vector_at(at);
    var basis = rotation_axes(vec4f(0.0, 0.0, 0.0, 1.0));
    if fill.floats == 16u {
        basis = mat3x3f(position, vector_at(at + 4u), vector_at(at + 8u));
        position = vector_at(at + 12u);
    } else if fill.floats > 3u {
        var q = vec4f(0.0, 0.0, 0.0, 1.0);
        if fill.floats == 5u {
            q = vec4f(0.0, sin(float_at(at + 4u) / 2.0), 0.0, cos(float_at(at + 4u) / 2.0));
        } else if fill.floats >= 8u {
            q = normalize(bitcast<vec4f>(row_at(at + 4u)));
        }
        basis = rotation_axes(q) * float_at(at + 3u);
    }
    let is_drawn = can_draw(basis, position) && (fill.counter == NONE || index < counter[fill.counter]);
    var record: Record;
    if is_drawn {
        let tile = round(position / TILE_METRES);
        record = make_record(basis, vec3i(tile), position - tile * TILE_METRES, index);
    }
    if fill.floats <= 16u {
        store(slot_of(index), record, plain_extras(NEUTRAL));
    } else if is_drawn {
        store_agent(at, index, record);
    }
}
