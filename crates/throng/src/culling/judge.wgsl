// Gives each place of the spans, an instance or one of its nodes, a verdict, and counts the entries that it adds to each of its lots.
// `rule.rs` in throng-scene has the same arithmetic.
//
// No large branch may depend on a uniform alone, hence `&` and `|` in places, and rounds being read from storage.
// Mesa 22's software driver compiles such a shader afresh for every dispatch, and leaks each copy.

fn step_of(span: Span, step: u32) -> Step {
    return load_step(span.thing + THING_ROWS + step * STEP_ROWS);
}

struct Box {
    centre: vec3f,
    axes: mat3x3f,
}

fn box_of(thing: Thing, basis: mat3x3f, position: vec3f) -> Box {
    let padding = padding_of(thing);
    var axes = basis * cube_axes(thing.box_half);
    if thing.box_half.x < 0.0 {
        // A billboard may face any way.
        axes = cube_axes(vec3f(-thing.box_half.x * largest_scale(basis) + padding));
    } else if padding > 0.0 {
        axes = cube_axes(abs(axes[0]) + abs(axes[1]) + abs(axes[2]) + padding);
    }
    return Box(basis * thing.box_centre + position, axes);
}

fn may_be_seen(centre: vec3f, radius: f32) -> bool {
    return in_frustum(centre, radius) && (!MARKS || sphere_may_shade(centre, radius));
}

// What a level is chosen by.
fn measure_of(distance: f32, scale: f32) -> f32 {
    let distances = frame.views[view_number()].distances;
    return clamp(distance, distances.x, distances.y) / (scale * frame.views[view_number()].pixels_per_metre);
}

// Whether a node's group is open, given its instance's `measure`. `plan/cut.rs` has the same arithmetic.
fn is_open(thing: Thing, node: Node, centre: vec3f, scale: f32, measure: f32) -> bool {
    let share = min(frame.views[view_number()].pixels_per_metre / (thing.tolerance * SHARP), 1.0);
    let slack = (mix(node.slack.x, node.slack.y, share) + thing.reach) * scale + padding_of(thing);
    return node.error >= ALWAYS_OPEN || max(measure_of(length(centre) - slack, scale), measure) * thing.tolerance < node.error;
}

// The step at `measure`, and the share of pixels that it keeps from the next. Shadows switch at once.
fn choose_step(span: Span, steps: u32, measure: f32) -> vec2f {
    var step = 0u;
    while step + 1u < steps && measure >= step_of(span, step + 1u).end {
        step++;
    }
    let next = step_of(span, step + 1u);
    let fading = !CASTERS && step + 1u < steps && measure > next.start;
    return vec2f(f32(step), select(1.0, (next.end - measure) / (next.end - next.start), fading));
}

fn judge_place(round: Round, span: Span, place: u32) -> Verdict {
    let slot = span_slot(span, place);
    let thing = load_thing(span.thing);
    let record = records[slot];
    let basis = record_basis(record);
    let position = culled_position(record);
    let scale = largest_scale(basis);
    let centre = basis * thing.sphere.xyz + position;
    let radius = thing.sphere.w * scale;
    let kept = ((thing.flags & THING_THINNED) == 0u) | ((hash(record.id) >> 8u) < frame.views[0].kept_below);
    if !(scale > 0.0 && kept && may_be_seen(centre, radius + padding_of(thing))) {
        return Verdict();
    }
    let distance = max(length(centre) - radius, 0.0);
    let measure = measure_of(distance, scale);
    let chosen = choose_step(span, thing.steps, measure);
    var presence = saturate((thing.range - distance) / (thing.range * RANGE_FADE));
    if (thing.flags & THING_FADED) != 0u {
        presence *= saturate(bitcast<f32>(extras[extras_row(slot, span.first_slot >> SLOT_BITS)].w));
    }
    let dithers = vec2u(vec2f(presence * chosen.y, presence) * f32(FADE_STEPS) + 0.5);
    if dithers.y == 0u {
        return Verdict();
    }
    let late = is_late(round);
    let mirrored = u32(determinant(basis) < 0.0) ^ frame.views[u32(CASTERS)].mirrored;
    var verdict = Verdict(select(EARLY, LATE, late), u32(chosen.x), dithers.x, dithers.y, mirrored, 0u, 0u);
    var piecemeal = step_of(span, verdict.step).piecemeal;
    var box = box_of(thing, basis, position);
    if span_is(span, SPAN_CUT) && verdict.step < thing.cut_steps {
        verdict.cut = 1u;
        // The cut needs no fade from one of its steps to the next.
        verdict.split = select(verdict.split, verdict.present, verdict.step + 1u < thing.cut_steps);
    }
    if span.nodes != 0u {
        if verdict.cut == 0u || verdict.split == 0u {
            return Verdict();
        }
        let node = node_at(span, place);
        let middle = basis * node.sphere.xyz + position;
        let reach = (node.sphere.w + thing.reach) * scale + padding_of(thing);
        verdict = Verdict(verdict.phase, node.level, verdict.split, verdict.split, mirrored, 0u, u32(is_open(thing, node, middle, scale, measure)));
        if verdict.cut == 0u || !may_be_seen(middle, reach) {
            verdict.phase = 0u;
            return verdict;
        }
        piecemeal = u32((thing.flags & THING_RIGID) != 0u);
        box = Box(middle, cube_axes(vec3f(reach)));
    }
    if OCCLUDER && is_hidden(frame.occluders[2], box.centre, box.axes) {
        verdict.phase = 0u;
        return verdict;
    }
    if !CASTERS && span_is(span, SPAN_OCCLUDABLE) {
        let occluder = frame.occluders[u32(late)];
        // With no pyramid from before, only what looms large is drawn early, to hide the rest.
        let is_small = (occluder.present == 0u) & (thing.sphere.w < frame.views[0].looming * measure);
        if is_small || is_hidden(occluder, box.centre, box.axes) {
            verdict.phase = PUT_OFF;
        }
        verdict.piecemeal = piecemeal;
    }
    return verdict;
}

// For each step and handedness: survivors in the low half, and those for which it is the finer level in the high.
var<workgroup> survivors: array<atomic<u32>, 32>;
var<workgroup> cell_is_hidden: u32;
var<workgroup> lots_of_span: u32;

fn add_to_totals(span: Span, kind: u32) {
    let counted = atomicLoad(&survivors[kind]);
    let drawn = counted & 0xffffu;
    if counted == 0u {
        return;
    }
    let step = step_of(span, kind / 2u);
    atomicAdd(&counts[TOTALS_INSTANCES_PER_LEVEL + step.level % HAND_MADE], counted >> 16u);
    let low = drawn * step.triangles;
    let high = (drawn * (step.triangles >> 16u) + ((drawn * (step.triangles & 0xffffu)) >> 16u)) >> 16u;
    count_triangles(low, high);
    if (drawn > 0u || span_is(span, SPAN_CUT)) && (atomicOr(&counts[span.kinds], 1u << kind) & (1u << kind)) == 0u {
        atomicAdd(&counts[TOTALS_KINDS], step.pieces);
    }
}

@compute @workgroup_size(JOB_SLOTS)
fn judge(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let number = group.y * call.workgroups + group.x;
    if number >= call.count {
        return;
    }
    let round = load_round(call.subject);
    let late = is_late(round);
    let span = load_span(work[call.first + number]);
    let job = call.first + number - span.first_job;
    let place = job * JOB_SLOTS + thread;
    current_view = span_view(span);
    if thread < 32u {
        atomicStore(&survivors[thread], 0u);
    }
    if thread == 0u {
        let tested = !CASTERS && span_is(span, SPAN_OCCLUDABLE) && span.count > 8u;
        cell_is_hidden = u32(tested && is_hidden(frame.occluders[u32(late)], span.centre, cube_axes(span.half)));
        lots_of_span = span.lots;
    }
    let lots = workgroupUniformLoad(&lots_of_span);

    var verdict = Verdict();
    if place < span.count {
        verdict.phase = PUT_OFF;
        if late {
            verdict = unpack_verdict(work[span.first_verdict + place]);
        }
        if verdict.phase == PUT_OFF {
            if cell_is_hidden == 0u {
                verdict = judge_place(round, span, place);
            }
            work[span.first_verdict + place] = pack_verdict(verdict);
        }
    }
    let is_new = verdict.phase == select(EARLY, LATE, late);
    let draws = vec2(verdict.split > 0u && verdict.cut == 0u, verdict.present > verdict.split);
    if is_new && !CASTERS && span.nodes == 0u && !span_is(span, SPAN_REPEATED) {
        let kind = 2u * verdict.step + verdict.mirrored;
        atomicAdd(&survivors[kind], 0x10000u + u32(draws.x));
        if draws.y {
            atomicAdd(&survivors[kind + 2u], 1u);
        }
    }
    let is_listed = is_new || (verdict.phase == EARLY && verdict.piecemeal != 0u);
    for (var i = 0u; i < lots; i++) {
        let lot_at = span.first_lot + LOT_WORDS * i;
        let lot = load_lot(lot_at);
        let clusters = vec2u(load_share(lot.shares + verdict.step).clusters, load_share(lot.shares + verdict.step + 1u).clusters);
        var own = select(vec2u(), clusters, draws & vec2(is_listed));
        if is_listed && span.nodes != 0u {
            let node = node_at(span, place);
            own.x = select(0u, node.clusters, span.thing + outfit_of(span, node).shares == lot.shares);
        }
        let sums = sum_before(thread, JOB_SLOTS, own.x + own.y);
        if place < span.count && sums.y > 0u {
            work[lot.first_offset + round.shift + place] = sums.x;
        }
        if thread == 0u {
            let tally = lot.first_tally + round.shift + TALLY_WORDS * job;
            work[tally + TALLY_ENTRIES] = sums.y;
            work[tally + TALLY_LOT] = lot_at;
        }
    }
    workgroupBarrier();
    if thread < 32u && !CASTERS {
        add_to_totals(span, thread);
    }
}
