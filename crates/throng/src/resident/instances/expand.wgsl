// Instances from a user's own buffer.

fn float_at(word: u32) -> f32 {
    return bitcast<f32>(source[word]);
}

fn vector_at(word: u32) -> vec3f {
    return vec3f(float_at(word), float_at(word + 1u), float_at(word + 2u));
}

// It is empty if the instance cannot be drawn, or is not counted.
fn record_at(basis: mat3x3f, position: vec3f, index: u32) -> Record {
    var record: Record;
    if can_draw(basis, position) && (fill.counter == NONE || index < counter[fill.counter]) {
        let tile = round(position / TILE_METRES);
        record = make_record(basis, vec3i(tile), position - tile * TILE_METRES, index);
    }
    return record;
}

#if RICH
// A number that is not finite becomes 0, as it does in a batch.
fn tidied(row: vec4u, is_float: vec4<bool>) -> vec4u {
    return select(row, vec4u(), is_float & ((row & vec4u(0x7f800000u)) == vec4u(0x7f800000u)));
}

// `agent.rs` in throng-scene lays one out. Their slots have been emptied.
@compute @workgroup_size(JOB_SLOTS)
fn expand_agents(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= fill.count {
        return;
    }
    let at = (fill.skipped + thread.x * fill.floats) / 4u;
    let place = bitcast<vec4f>(source_rows[at]);
    let paint = source_rows[at + 2u];
    let looks = source_rows[at + 4u];
    var record = record_at(rotation_axes(normalize(bitcast<vec4f>(source_rows[at + 1u]))) * place.w, place.xyz, fill.first + thread.x);
    record.id = select(record.id, looks.w, looks.w < fill.ids);
    let is_drawn = record.colour != 0u && (paint.w & fill.hidden_with) == 0u;
    record.colour = pack_colour(bitcast<vec3f>(paint.xyz));
    let parameters = bitcast<vec4u>(vec4f(bitcast<vec2f>(looks.xy), 1.0, bitcast<f32>(looks.z)));
    let timing = tidied(source_rows[at + 5u], vec4(false, true, true, true));
    let next = tidied(vec4u(source_rows[at + 7u].xy, paint.w, 0u), vec4(true, true, false, false));
    if is_drawn && slot_of(record.id) != NONE {
        store(slot_of(record.id), record, as_extras(array(parameters, source_rows[at + 3u], timing, source_rows[at + 6u], next)));
    }
}
#endif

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
        } else if fill.floats == 8u {
            q = normalize(vec4f(vector_at(at + 4u), float_at(at + 7u)));
        }
        basis = rotation_axes(q) * float_at(at + 3u);
    }
    store(slot_of(index), record_at(basis, position, index), plain_extras(NEUTRAL));
}
