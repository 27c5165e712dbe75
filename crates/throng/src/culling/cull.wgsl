// Culls instances, gives each a level, and compacts the survivors in order: count, scan, write.
//
// A lane is one group's instances in one page, seen from one view. A job is up to 256 of them, from
// one cell. A bin is one step of a lane's chain, mirrored or not, in one phase. `tables.rs` lays out
// `tables`; `rule.rs` in throng-scene has the same arithmetic.
//
// No large branch may depend on a uniform alone, hence `&` and `|` in places. Mesa 22's software
// driver compiles such a shader afresh for every dispatch, and leaks each copy.

// 0 for the early phase; 1 for what it put off.
#if LATE
const PHASE = 1u;
#else
const PHASE = 0u;
#endif

struct Round {
    // The last frame's pyramid in the early phase, and this frame's in the late one.
    occluder: Occluder,
    // Where this dispatch's jobs, bins or commands are listed, and how many there are.
    first: u32,
    count: u32,
    // Workgroups in each row of the dispatch.
    width: u32,
}

struct Bin {
    first: u32,
    count: u32,
    // Instances for which this is the finer level.
    finer_count: u32,
}

@group(0) @binding(0) var<uniform> round_of: Round;
@group(0) @binding(1) var<storage, read> records: array<Record>;
@group(0) @binding(2) var<storage, read> instance_parameters: array<Parameters>;
@group(0) @binding(3) var<storage, read> tables: array<vec4u>;
@group(0) @binding(4) var<storage, read> pyramids: array<f32>;
// A verdict for each thread of each job, then each bin's count in each job.
@group(0) @binding(5) var<storage, read_write> scratch: array<u32>;
@group(0) @binding(6) var<storage, read_write> bins: array<Bin>;
@group(0) @binding(7) var<storage, read_write> survivors: array<u32>;
@group(0) @binding(8) var<storage, read_write> commands: array<u32>;

// Rows of a lane in `tables`.
const LANE_SPHERE = 0u;
const LANE_BOX_CENTRE = 1u; // w: wind padding
const LANE_BOX_HALF = 2u; // w: range
const LANE_LIMITS = 3u; // least and greatest distance, density threshold, flags
const LANE_BINS = 4u; // first step, last step, first bin, first survivor
const LANE_JOBS = 5u; // job count, first count in scratch, the view's row, the angle that looms large
const LANE_BANDS = 6u; // a row for each step after the first: start and end

const OCCLUDABLE = 1u;
const READS_FADE = 2u;
const RANGE_FADE = 0.15;

// A verdict: its phase, then its bin (5 bits), split (6) and presence (6).
const EARLY = 1u;
const LATE = 2u;
const PUT_OFF = 3u;

fn floats(row: u32) -> vec4f {
    return bitcast<vec4f>(tables[row]);
}

fn bin_count(lane: u32) -> u32 {
    let steps = tables[lane + LANE_BINS].xy;
    return 2u * (steps.y - steps.x + 1u);
}

fn position_in(lane: u32, record: Record) -> vec3f {
    let view = tables[lane + LANE_JOBS].z;
    return record_position(record, bitcast<vec3i>(tables[view].xyz), floats(view + 1u).xyz);
}

fn in_frustum(lane: u32, centre: vec3f, radius: f32) -> bool {
    let view = tables[lane + LANE_JOBS].z;
    var inside = true;
    for (var i = 0u; i < tables[view].w; i++) {
        let plane = floats(view + 2u + i);
        inside = inside && dot(plane.xyz, centre) + plane.w >= -radius;
    }
    return inside;
}

fn box_is_hidden(record: Record, position: vec3f, centre: vec3f, half: vec3f, padding: f32) -> bool {
    let basis = record_basis(record);
    var axes = basis * cube_axes(half);
    if half.x < 0.0 {
        // A billboard may face any way.
        axes = cube_axes(vec3f(-half.x * largest_scale(basis) + padding));
    } else if padding > 0.0 {
        axes = cube_axes(abs(axes[0]) + abs(axes[1]) + abs(axes[2]) + padding);
    }
    return is_hidden(round_of.occluder, basis * centre + position, axes);
}

fn instance_is_hidden(lane: u32, record: Record) -> bool {
    let centre = floats(lane + LANE_BOX_CENTRE);
    return box_is_hidden(record, position_in(lane, record), centre.xyz, floats(lane + LANE_BOX_HALF).xyz, centre.w);
}

fn judge(lane: u32, slot: u32, cell_is_hidden: bool) -> u32 {
    let record = records[slot];
    let basis = record_basis(record);
    let sphere = floats(lane + LANE_SPHERE);
    let limits = tables[lane + LANE_LIMITS];
    let scale = largest_scale(basis);
    let centre = basis * sphere.xyz + position_in(lane, record);
    let radius = sphere.w * scale;
    let kept = (hash(record.words.w) >> 8u) < limits.z;
    if !(scale > 0.0 && kept && in_frustum(lane, centre, radius + floats(lane + LANE_BOX_CENTRE).w)) {
        return 0u;
    }
    let distance = max(length(centre) - radius, 0.0);
    let measure = clamp(distance, bitcast<f32>(limits.x), bitcast<f32>(limits.y)) / scale;
    let steps = bin_count(lane) / 2u;
    var step = 0u;
    while step + 1u < steps && measure >= floats(lane + LANE_BANDS + step).y {
        step++;
    }
    var finer = 1.0;
    let band = floats(lane + LANE_BANDS + step);
    if step + 1u < steps && measure > band.x {
        finer = (band.y - measure) / (band.y - band.x);
    }
    let range = floats(lane + LANE_BOX_HALF).w;
    var presence = saturate((range - distance) / (range * RANGE_FADE));
    if (limits.w & READS_FADE) != 0u {
        presence *= saturate(instance_parameters[slot].fade);
    }
    let split = u32(presence * finer * f32(FADE_STEPS) + 0.5);
    let present = u32(presence * f32(FADE_STEPS) + 0.5);
    if present == 0u {
        return 0u;
    }
    var phase = EARLY;
    if (limits.w & OCCLUDABLE) != 0u {
        // With no pyramid from before, only what looms large is drawn early, to hide the rest.
        let is_small = (round_of.occluder.present == 0u) & (sphere.w < floats(lane + LANE_JOBS).w * measure);
        if cell_is_hidden || is_small || instance_is_hidden(lane, record) {
            phase = PUT_OFF;
        }
    }
    let bin = 2u * step + u32(determinant(basis) < 0.0);
    return phase | (bin << 2u) | (split << 7u) | (present << 13u);
}

struct Job {
    index: u32,
    // This thread's.
    slot: u32,
    count: u32,
    index_in_lane: u32,
    lane: u32,
    cell: u32,
}

fn job_of(group: vec3u, thread: u32) -> Job {
    let index = group.y * round_of.width + group.x;
    let row = tables[round_of.first + min(index, round_of.count - 1u)];
    return Job(index, (row.x & SLOT_MASK) + (thread ^ (row.x >> 24u)), row.y & 511u, row.y >> 9u, row.z, row.w);
}

fn count_index(lane: u32, bin: u32, index_in_lane: u32) -> u32 {
    let jobs = tables[lane + LANE_JOBS];
    return jobs.y + bin * jobs.x + index_in_lane;
}

// Survivors in the low half of each word, and those for which it is the finer level in the high half.
var<workgroup> tallies: array<atomic<u32>, 32>;
var<workgroup> cell_hidden: u32;

@compute @workgroup_size(256)
fn count(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let job = job_of(group, thread);
    if job.index >= round_of.count {
        return;
    }
    if thread < 32u {
        atomicStore(&tallies[thread], 0u);
    }
    if thread == 0u {
        let occludable = (tables[job.lane + LANE_LIMITS].w & OCCLUDABLE) != 0u && job.cell != 0u;
        cell_hidden = u32(occludable && is_hidden(round_of.occluder, floats(job.cell).xyz, cube_axes(floats(job.cell + 1u).xyz)));
    }
    workgroupBarrier();
    var verdict = 0u;
    if thread < job.count {
        if PHASE == 0u {
            verdict = judge(job.lane, job.slot, cell_hidden != 0u);
        } else {
            verdict = scratch[job.index * 256u + thread];
            if (verdict & 3u) == PUT_OFF && cell_hidden == 0u && !instance_is_hidden(job.lane, records[job.slot]) {
                verdict ^= PUT_OFF ^ LATE;
            }
        }
    }
    scratch[job.index * 256u + thread] = verdict;
    if (verdict & 3u) == EARLY + PHASE {
        let bin = (verdict >> 2u) & 31u;
        let split = (verdict >> 7u) & 63u;
        atomicAdd(&tallies[bin], 0x10000u + u32(split > 0u));
        if (verdict >> 13u) > split {
            atomicAdd(&tallies[bin + 2u], 1u);
        }
    }
    workgroupBarrier();
    if thread < bin_count(job.lane) {
        scratch[count_index(job.lane, thread, job.index_in_lane)] = atomicLoad(&tallies[thread]);
    }
}

var<workgroup> sums: array<vec2u, 256>;

// Turns one bin's count in each job into that job's offset within the bin.
@compute @workgroup_size(256)
fn scan(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let index = group.y * round_of.width + group.x;
    if index >= round_of.count {
        return;
    }
    let lane = tables[round_of.first + index].x;
    let bin = tables[round_of.first + index].y;
    let jobs = tables[lane + LANE_JOBS].x;
    let first = count_index(lane, bin, 0u);
    let share = (jobs + 255u) / 256u;
    let start = first + min(thread * share, jobs);
    let end = first + min((thread + 1u) * share, jobs);
    var own = vec2u();
    for (var i = start; i < end; i++) {
        own += vec2u(scratch[i] & 0xffffu, scratch[i] >> 16u);
    }
    var sum = own;
    for (var reach = 1u; reach < 256u; reach *= 2u) {
        sums[thread] = sum;
        workgroupBarrier();
        if thread >= reach {
            sum += sums[thread - reach];
        }
        workgroupBarrier();
    }
    var offset = sum.x - own.x;
    for (var i = start; i < end; i++) {
        let entries = scratch[i] & 0xffffu;
        scratch[i] = offset;
        offset += entries;
    }
    if thread == 255u {
        bins[tables[lane + LANE_BINS].z + PHASE * bin_count(lane) + bin] = Bin(0u, sum.x, sum.y);
    }
}

// A bit for each thread, in each bin: a survivor's place is the number of bits before its own.
var<workgroup> members: array<atomic<u32>, 256>;
var<workgroup> bin_starts: array<u32, 32>;

fn place_in(bin: u32, thread: u32) -> u32 {
    var place = bin_starts[bin] + countOneBits(atomicLoad(&members[bin * 8u + thread / 32u]) & ((1u << (thread % 32u)) - 1u));
    for (var word = 0u; word < thread / 32u; word++) {
        place += countOneBits(atomicLoad(&members[bin * 8u + word]));
    }
    return place;
}

@compute @workgroup_size(256)
fn compact(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let job = job_of(group, thread);
    if job.index >= round_of.count {
        return;
    }
    atomicStore(&members[thread], 0u);
    if thread < bin_count(job.lane) {
        // The late phase's survivors follow the early phase's.
        let lane_bins = tables[job.lane + LANE_BINS];
        let own = lane_bins.z + PHASE * bin_count(job.lane) + thread;
        var first = lane_bins.w;
        for (var bin = lane_bins.z; bin < own; bin++) {
            first += bins[bin].count;
        }
        if job.index_in_lane == 0u {
            bins[own].first = first;
        }
        bin_starts[thread] = first + scratch[count_index(job.lane, thread, job.index_in_lane)];
    }
    workgroupBarrier();
    let verdict = scratch[job.index * 256u + thread];
    let bin = (verdict >> 2u) & 31u;
    let split = (verdict >> 7u) & 63u;
    let present = verdict >> 13u;
    let drawn = (verdict & 3u) == EARLY + PHASE;
    if drawn && split > 0u {
        atomicOr(&members[bin * 8u + thread / 32u], 1u << (thread % 32u));
    }
    if drawn && present > split {
        atomicOr(&members[(bin + 2u) * 8u + thread / 32u], 1u << (thread % 32u));
    }
    workgroupBarrier();
    if drawn && split > 0u {
        survivors[place_in(bin, thread)] = job.slot | ((split - 1u) << (SLOT_BITS + 5u));
    }
    if drawn && present > split {
        survivors[place_in(bin + 2u, thread)] = job.slot | (split << SLOT_BITS) | ((present - 1u) << (SLOT_BITS + 5u));
    }
}

// Which instances a patch of a large mesh is drawn for.
const WHOLE = 0u;
const EARLY_PATCH = 1u;
const PUT_OFF_PATCH = 2u;

// Writes each `DrawIndexedIndirect`. A patch is drawn if any of its few instances may show it.
@compute @workgroup_size(64)
fn command(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let index = (group.y * round_of.width + group.x) * 64u + thread;
    if index >= round_of.count {
        return;
    }
    let row = round_of.first + 4u * index;
    // The command's own index, its lane, its bin and its kind; then its indices.
    let what = tables[row];
    let indices = tables[row + 1u];
    let bin = bins[what.z];
    var shown = what.w == WHOLE;
    if !shown {
        let centre = floats(row + 2u).xyz;
        let half = floats(row + 3u).xyz;
        let occludable = (tables[what.y + LANE_LIMITS].w & OCCLUDABLE) != 0u;
        for (var i = 0u; i < bin.count; i++) {
            let record = records[survivors[bin.first + i] & SLOT_MASK];
            let basis = record_basis(record);
            let position = position_in(what.y, record);
            if in_frustum(what.y, basis * centre + position, length(half) * largest_scale(basis)) {
                shown = shown || !occludable || !box_is_hidden(record, position, centre, half, 0.0);
            }
        }
        // `indices.z` is the early command for the same patch.
        shown = shown && (what.w != PUT_OFF_PATCH || commands[5u * indices.z + 1u] == 0u);
    }
    let at = 5u * what.x;
    commands[at] = indices.y;
    commands[at + 1u] = select(0u, bin.count, shown);
    commands[at + 2u] = indices.x;
    commands[at + 3u] = 0u;
    commands[at + 4u] = 0u;
}
