// The list of clusters, as its readers see it.
//
// An entry's place in the list follows from the verdicts and two levels of running sums, so `find_entry` can work out
// any entry from its place alone. `list` only stores the answers, culled, for as many as fit. A list that fills
// therefore loses nothing: the rest are found again wherever they are read, and drawn without being culled.

const EARLY = 1u;
const LATE = 2u;
const PUT_OFF = 3u;

// Those of an entry's place in the list that the lower word of a pixel has room for, in the compute rasteriser.
const LOWER_ENTRY_BITS = 25u - u32(NARROW);

struct Verdict {
    // 0 if the instance is not drawn.
    phase: u32,
    // It draws `step` on dither values from 0 to `split`, and the next step from there to `present`.
    step: u32,
    split: u32,
    present: u32,
    mirrored: u32,
    // 1 if its clusters are tested against the early pyramid, so that the late round must list it again.
    piecemeal: u32,
    // For an instance, 1 if `step` is left to its nodes. A node has its level for a step, and 1 here if it is open.
    cut: u32,
}

fn pack_verdict(v: Verdict) -> u32 {
    return v.phase | (v.step << 2u) | (v.split << 6u) | (v.present << 12u) | (v.mirrored << 18u) | (v.piecemeal << 19u) | (v.cut << 20u);
}

fn unpack_verdict(word: u32) -> Verdict {
    return Verdict(word & 3u, (word >> 2u) & 15u, (word >> 6u) & 63u, (word >> 12u) & 63u, (word >> 18u) & 1u, (word >> 19u) & 1u, word >> 20u);
}

fn span_view(span: Span) -> u32 {
    return span.manner & 3u;
}

fn span_is(span: Span, flag: u32) -> bool {
    return (span.manner & flag) != 0u;
}

fn span_slot(span: Span, place: u32) -> u32 {
    var number = place;
    if span.nodes != 0u {
        number /= span.nodes;
    }
    return (span.first_slot & SLOT_MASK) + (number ^ (span.manner >> SPAN_BITS));
}

fn node_at(span: Span, place: u32) -> Node {
    return load_node(load_thing(span.thing).nodes + place % span.nodes * NODE_ROWS);
}

fn outfit_of(span: Span, node: Node) -> Outfit {
    return load_outfit(span.thing + load_thing(span.thing).outfits + node.part);
}

fn entry_start(packed: u32) -> u32 {
    return packed & 0x3fffu;
}

fn entry_triangles(entry: Entry) -> u32 {
    return (entry.packed >> 14u) & 255u;
}

fn entry_level(entry: Entry) -> u32 {
    return (entry.packed >> 22u) & 31u;
}

fn entry_view(entry: Entry) -> u32 {
    return (entry.packed >> 27u) & 3u;
}

fn entry_is_mirrored(entry: Entry) -> bool {
    return (entry.packed & (1u << 29u)) != 0u;
}

// Set if it is of closed shells that are seen from outside.
const SEEN_FROM_OUTSIDE = 1u << 30u;

// `list` is of rows, which are read whole, and holds palettes too.
fn listed(index: u32) -> Entry {
    let row = list[index];
    return Entry(row.x, row.y, row.z, row.w);
}

fn part_row(word: u32) -> u32 {
    return word & ((1u << PART_BITS) - 1u);
}

struct Found {
    entry: Entry,
    span: Span,
    verdict: Verdict,
    // Its row of `vertices`, unless it is the only cluster of its piece.
    cluster: u32,
    is_closed: bool,
}

// The last of `count` rising words, `stride` apart, that is at most `wanted`.
fn search_work(first: u32, stride: u32, count: u32, wanted: u32) -> u32 {
    var low = 0u;
    var high = count;
    // Three reads at a time halve the waiting.
    while high - low > 1u {
        let at = low + (high - low) * vec3u(1u, 2u, 3u) / 4u;
        let words = first + stride * at;
        let passed = vec3u(work[words.x], work[words.y], work[words.z]) <= vec3u(wanted);
        let lows = select(vec3u(low), at, passed);
        let highs = select(at, vec3u(high), passed);
        low = max(lows.x, max(lows.y, lows.z));
        high = min(highs.x, min(highs.y, highs.z));
    }
    return low;
}

fn find_entry(section: Section, index: u32) -> Found {
    let shift = section.shift;
    var nth = work[section.first_tally] + index - section.first_entry;
    let tally_at = section.first_tally + TALLY_WORDS * search_work(section.first_tally, TALLY_WORDS, section.tallies, nth);
    let tally = load_tally(tally_at);
    let lot = load_lot(tally.lot);
    let span = load_span(lot.span);
    var place = (tally_at - shift - lot.first_tally) / TALLY_WORDS * JOB_SLOTS;
    let offsets = lot.first_offset + shift;
    nth -= tally.entries;
    place += search_work(offsets + place, 1u, min(span.count - place, JOB_SLOTS), nth);
    nth -= work[offsets + place];

    let verdict = unpack_verdict(work[span.first_verdict + place]);
    var dithers = vec2u(0u, verdict.split);
    var level = verdict.step;
    var piece: Piece;
    if span.nodes != 0u {
        let node = node_at(span, place);
        let drawn_with = outfit_of(span, node);
        piece = Piece(drawn_with.first_cluster + node.first_cluster * CLUSTER_ROWS, NONE, NONE, drawn_with.part);
    } else {
        var step = verdict.step;
        let finer = select(0u, load_share(lot.shares + step).clusters, verdict.split > 0u && verdict.cut == 0u);
        if nth >= finer {
            nth -= finer;
            step++;
            dithers = vec2u(verdict.split, verdict.present);
        }
        var piece_at = span.thing + load_share(lot.shares + step).first_piece;
        piece = load_piece(piece_at);
        while nth >= piece.clusters && piece.clusters > 0u {
            nth -= piece.clusters;
            piece_at += PIECE_ROWS;
            piece = load_piece(piece_at);
        }
        level = load_step(span.thing + THING_ROWS + step * STEP_ROWS).level;
    }

    let slot = span_slot(span, place);
    let cluster_at = piece.first_cluster + nth * CLUSTER_ROWS;
    var triangles = vec2u(0u, 1u);
    var is_closed = false;
    if piece.first_cluster != NONE {
        let cluster = load_cluster(cluster_at);
        triangles = vec2u(cluster.first_triangle, cluster.triangles);
        is_closed = cluster.is_closed != 0u;
        // The mask is in the last row of the instance's `Extras`.
        if span_is(span, SPAN_MASKED) && (cluster.hidden_by & extras[RICH_ROWS * (slot + 1u) - 1u].z) != 0u {
            triangles.y = 0u;
        }
        // The source's own verdict is read, since judging it again here might round the other way and leave a hole.
        if cluster.source < span.nodes && unpack_verdict(work[span.first_verdict + place - place % span.nodes + cluster.source]).cut != 0u {
            triangles.y = 0u;
        }
    }
    let entry = Entry(
        slot | (dithers.x << SLOT_BITS) | ((dithers.y - 1u) << (SLOT_BITS + 5u)),
        (span.thing + piece.part) | ((span.first_slot >> SLOT_BITS) << PART_BITS),
        select(piece.first_triangle + triangles.x, cluster_at, piece.first_triangle == NONE),
        (triangles.y << 14u) | (level << 22u) | (span_view(span) << 27u) | (verdict.mirrored << 29u),
    );
    return Found(entry, span, verdict, select(cluster_at, NONE, piece.clusters == 1u), is_closed);
}

// How many of a section's entries are stored.
fn stored_entries(section: Section) -> u32 {
    return min(section.entries, max(frame.lists.capacity, section.first_entry) - section.first_entry);
}

// One triangle of one entry.
struct Picked {
    shown: bool,
    index: u32,
    entry: Entry,
    triangle: u32,
}

// A section's tasks are those that were queued, then one for each entry that is not stored.
fn task_count(section: Section, queued: u32) -> u32 {
    return queued + section.entries - stored_entries(section);
}

fn queued_task(section: Section, number: u32) -> Task {
    return load_task(frame.lists.tasks + TASK_WORDS * (section.first_entry + number));
}

fn pick_in_task(task: Task, thread: u32) -> Picked {
    let wanted = (task.extent & 127u) * BLOCK + thread;
    var low = task.first_entry;
    var high = low + ((task.extent >> 7u) & 127u) + 1u;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if entry_start(listed(middle).packed) <= wanted {
            low = middle;
        } else {
            high = middle;
        }
    }
    let entry = listed(low);
    return Picked(thread < (task.extent >> 14u), low, entry, wanted - entry_start(entry.packed));
}

fn pick(section: Section, queued: u32, number: u32, thread: u32) -> Picked {
    if number < queued {
        return pick_in_task(queued_task(section, number), thread);
    }
    let index = section.first_entry + stored_entries(section) + number - queued;
    let entry = find_entry(section, index).entry;
    return Picked(thread < entry_triangles(entry), index, entry, thread);
}

// Any entry that a round has listed.
fn entry_at(index: u32) -> Entry {
    if index < frame.lists.capacity {
        return listed(index);
    }
    var at = 0u;
    while index - work[at + SECTION_FIRST_ENTRY] >= work[at + SECTION_ENTRIES] && at < frame.lists.tasks {
        at += SECTION_WORDS;
    }
    return find_entry(load_section(at), index).entry;
}

// Where a task's bits start in `counts`. A block has room for as many tasks as it has entries.
fn sieve_bits_of(task: Task) -> u32 {
    return frame.lists.sieve_bits + (task.first_entry / BLOCK * BLOCK + (task.extent & 127u)) * (BLOCK / 32u);
}
