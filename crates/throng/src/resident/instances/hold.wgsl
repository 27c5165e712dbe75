// A socket's copies, each in the slot of its holder's ID, which has been emptied. It is the twin of `Held::copy`.

fn first_motion_row() -> u32 {
    return fill.motion_row;
}

@compute @workgroup_size(JOB_SLOTS)
fn hold(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= fill.count {
        return;
    }
    let holder = holders[fill.first + thread.x];
    let row = extras_row(fill.first + thread.x, RICH_PAGE);
    let rows = array(holder_extras[row], holder_extras[row + 1u], holder_extras[row + 2u], holder_extras[row + 3u], holder_extras[row + 4u]);
    let theirs = as_extras(rows);
    let outer = record_basis(holder);
    if determinant(outer) == 0.0 || slot_of(holder.id) == NONE || (theirs.playback.hidden & fill.hidden_with) != 0u {
        return;
    }
    var place = transpose(mat3x4f(fill.offset[0], fill.offset[1], fill.offset[2]));
#if SKIN
    place = carried_up(fill.link, place, cue_of(playback_within(theirs.playback, fill.playback), fill.clock, vec2f()));
#endif
    place = outer * place;
    let basis = mat3x3f(place[0], place[1], place[2]);
    let offset = vec3f(holder.rows[0].w, holder.rows[1].w, holder.rows[2].w) + place[3];
    var record = make_record(basis, vec3i(), offset, holder.id);
    record.tile = holder.tile;
    var more = plain_extras(Parameters(0.0, theirs.parameters.wind_phase, 1.0, theirs.parameters.fade));
    more.data = theirs.data;
    if can_draw(basis, offset) {
        store(slot_of(holder.id), record, more);
    }
}
