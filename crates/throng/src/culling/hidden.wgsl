// What culling asks of instances and of clusters alike.

// From where the view is culled.
fn culled_position(record: Record) -> vec3f {
    return record_position(record, frame.views[view_number()].eye_tile, frame.views[view_number()].eye_offset);
}

fn in_frustum(centre: vec3f, radius: f32) -> bool {
    var inside = true;
    for (var i = 0u; i < frame.views[current_view].plane_count; i++) {
        let plane = frame.views[view_number()].planes[i];
        inside &= dot(plane.xyz, centre) + plane.w >= -radius;
    }
    return inside;
}

// Metres that wind and hooks may move one of a thing's vertices.
fn padding_of(thing: Thing) -> f32 {
    return frame.wind_reach * thing.sway + thing.padding;
}

fn is_late(round: Round) -> bool {
    return (round.flags & ROUND_LATE) != 0u;
}

fn count_triangles(low: u32, high: u32) {
    let carried = high + u32(atomicAdd(&counts[TOTALS_TRIANGLES_LOW], low) + low < low);
    if carried > 0u {
        atomicAdd(&counts[TOTALS_TRIANGLES_HIGH], carried);
    }
}
