// Culls a round's clusters, a thread each, stores them in the list, and cuts what is left into even tasks.

// Facing is the same in model space, under any transform, so the cone is tested there.
fn faces_away(cluster: Cluster, record: Record) -> bool {
    let basis = record_basis(record);
    let centre = basis * cluster.sphere.xyz + record_position(record, frame.now.eye_tile, frame.now.eye_offset);
    let parallel = any(way_to_viewer() != vec3f());
    let from_viewer = select(centre - viewer_position(), -way_to_viewer(), parallel) * normal_basis(basis);
    return dot(from_viewer, cluster.cone.xyz) >= (cluster.cone.w + 0.01) * length(from_viewer) + select(cluster.sphere.w, 0.0, parallel);
}

fn may_show(round: Round, found: Found) -> bool {
    let thing = load_thing(found.span.thing);
    let was_early = found.verdict.phase == EARLY;
    if (thing.flags & THING_RIGID) == 0u || found.cluster == NONE {
        return was_early != is_late(round);
    }
    current_view = span_view(found.span);
    let cluster = load_cluster(found.cluster);
    let record = records[found.entry.survivor & SLOT_MASK];
    let basis = record_basis(record);
    let centre = basis * cluster.sphere.xyz + culled_position(record);
    let radius = cluster.sphere.w * largest_scale(basis) + padding_of(thing);
    let shows_backs = (load_part(part_row(found.entry.part)).flags & PART_DOUBLE_SIDED) != 0u || (round.flags & ROUND_KEEPS_BACKS) != 0u;
    if !in_frustum(centre, radius) || (!shows_backs && padding_of(thing) == 0.0 && cluster.cone.w < 1.0 && faces_away(cluster, record)) {
        return false;
    }
    if CASTERS {
        return !MARKS || sphere_may_shade(centre, radius);
    }
    let axes = cube_axes(vec3f(radius));
    if OCCLUDER && is_hidden(frame.occluders[2], centre, axes) {
        return false;
    }
    // Both rounds make this one test, so the late one finds just the clusters that the early one put off.
    let put_off = !was_early || (found.verdict.piecemeal != 0u && is_hidden(frame.occluders[0], centre, axes));
    if !is_late(round) {
        return !put_off;
    }
    return put_off && !is_hidden(frame.occluders[1], centre, axes);
}

// Whether the whole instance is beyond the near plane, so that no ray starts inside it.
fn is_seen_from_outside(found: Found) -> bool {
    current_view = span_view(found.span);
    let thing = load_thing(found.span.thing);
    let record = records[found.entry.survivor & SLOT_MASK];
    let basis = record_basis(record);
    let centre = basis * thing.sphere.xyz + record_position(record, frame.now.eye_tile, frame.now.eye_offset);
    let rows = transpose(clip_from_position());
    let near = rows[3] - rows[2];
    let radius = thing.sphere.w * largest_scale(basis) + padding_of(thing);
    return (load_part(part_row(found.entry.part)).flags & PART_SEALED) != 0u && dot(near, vec4f(centre, 1.0)) > radius * length(near.xyz);
}

var<workgroup> starts: array<u32, BLOCK>;
var<workgroup> first_task: u32;

// The entry of the block that holds one of its visible triangles.
fn holder_of(triangle: u32) -> u32 {
    var low = 0u;
    for (var reach = BLOCK / 2u; reach > 0u; reach /= 2u) {
        low += select(0u, reach, starts[low + reach] <= triangle);
    }
    return low;
}

fn list_block(round: Round, section: Section, first: u32, thread: u32) {
    var entry = Entry();
    if first + thread - section.first_entry < section.entries {
        let found = find_entry(section, first + thread);
        if entry_triangles(found.entry) > 0u && may_show(round, found) {
            entry = found.entry;
            if found.span.nodes != 0u && !CASTERS {
                count_triangles(entry_triangles(entry), 0u);
            }
            if found.is_closed && is_seen_from_outside(found) {
                entry.packed |= SEEN_FROM_OUTSIDE;
            }
        }
    }
    let sums = sum_before(thread, BLOCK, entry_triangles(entry));
    let tasks = (sums.y + BLOCK - 1u) / BLOCK;
    entry.packed |= sums.x;
    list[first + thread] = vec4u(entry.survivor, entry.part, entry.first_triangle, entry.packed);
    starts[thread] = sums.x;
    if thread == 0u {
        first_task = atomicAdd(&counts[section.queue + QUEUE_TASKS], tasks);
        if (round.flags & ROUND_SIEVED) != 0u {
            atomicStore(&counts[frame.lists.block_counts + first / BLOCK], 0u);
        }
    }
    workgroupBarrier();
    if thread < tasks {
        let triangles = min(sums.y - thread * BLOCK, BLOCK);
        let holder = holder_of(thread * BLOCK);
        let at = frame.lists.tasks + TASK_WORDS * (section.first_entry + first_task + thread);
        work[at + TASK_FIRST_ENTRY] = first + holder;
        work[at + TASK_EXTENT] = thread | ((holder_of(thread * BLOCK + triangles - 1u) - holder) << 7u) | (triangles << 14u);
    }
}

@compute @workgroup_size(BLOCK)
fn list_clusters(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let round = load_round(call.subject);
    let sections = for_all(thread, round.sections);
    // Sections take their turns round the workgroups, so that short ones do not pile on the first.
    var turn = group.x;
    for (var i = 0u; i < sections; i++) {
        let section = load_section(round.first_section + SECTION_WORDS * i);
        let is_bound = section.page == call.page && section.vertex_page == call.vertex_page;
        let blocks = for_all(thread, select(0u, (stored_entries(section) + BLOCK - 1u) / BLOCK, is_bound));
        for (; turn < blocks; turn += call.workgroups) {
            list_block(round, section, section.first_entry + turn * BLOCK, thread);
        }
        turn -= blocks;
    }
}
