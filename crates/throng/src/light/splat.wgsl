// Sums the surfaces of every instance into the voxels of the sky's field. `resident/occluders.rs` packs a model's.
//
// Lengths are in the voxels of a level. A voxel's four words are its area; the sum of its normals by area, and of its
// colours, in halves of words. Sums of integers do not depend on the order of threads.

// Samples in a voxel's face: along each side on a facet, and in all of surfels.
const LATTICE = 3.0;
const SURFELS_IN_FACE = 8.0;
// A thread does this many itself.
const FEW_SAMPLES = 48u;
// A solid's two sides are kept this far apart, or they would cancel, and each shade the other.
const THINNEST = 2.0;

struct Facet {
    corners: mat3x3f,
    colour: vec3f,
    coverage: f32,
    is_leaf: bool,
    // In the cube's sides, to the back of its solid; 0 if it is a sheet.
    thickness: f32,
}

fn facet_at(occluding: Occluding, number: u32) -> Facet {
    let at = occluding.first_facet + 6u * number;
    let first = vec4f(unpack2x16unorm(occluders[at]), unpack2x16unorm(occluders[at + 1u]));
    let second = vec4f(unpack2x16unorm(occluders[at + 2u]), unpack2x16unorm(occluders[at + 3u]));
    let third = unpack2x16unorm(occluders[at + 4u]);
    let word = occluders[at + 5u];
    let root = unpack4x8unorm(word).rgb;
    let corners = mat3x3f(first.xyz, vec3f(first.w, second.xy), vec3f(second.zw, third.x));
    return Facet(corners, root * root, f32((word >> 24u) & 127u) / 127.0, word >> 31u != 0u, third.y);
}

fn deposit(level: u32, at: vec3f, area: f32, normal: vec3f, colour: vec3f) {
    if !all(at >= vec3f()) || !all(at < vec3f(f32(FIELD_SIDE))) {
        return;
    }
    let first = sums_at(vec3u(at), level);
    // Rounding is dithered, by the place within the voxel, so that dark colours are not lost.
    let units = min(area, 4.0) * AREA_UNITS;
    let odds = fract(dot(floor(fract(at) * 16.0), vec3f(0.618034, 0.754878, 0.569840)));
    if f32(atomicAdd(&sums[first], u32(units + odds))) > MOST_AREA * AREA_UNITS {
        return;
    }
    let facing = vec3i(floor(normal * units + odds));
    let paint = vec3i(saturate(colour) * units + odds);
    if any(facing.xy != vec2i()) {
        atomicAdd(&sums[first + 1u], bitcast<u32>(facing.x + (facing.y << 16u)));
    }
    atomicAdd(&sums[first + 2u], bitcast<u32>(facing.z + (paint.r << 16u)));
    atomicAdd(&sums[first + 3u], bitcast<u32>(paint.g + (paint.b << 16u)));
}

// A facet of an instance, as it is deposited.
struct Side {
    // Zero for a leaf.
    normal: vec3f,
    colour: vec3f,
    // How far its front is moved out; and how far its back is, if it is a sheet that needs one.
    shifts: vec2f,
}

fn side_of(splat: Splat, occluding: Occluding, facet: Facet, normal: vec3f) -> Side {
    let colour = facet.colour * unpack_colour(splat.colour);
    if facet.is_leaf || occluding.is_rigid == 0u {
        return Side(vec3f(), colour, vec2f());
    }
    // Ground stays where it is, so whatever faces down makes all the room.
    let shares = 0.5 + vec2f(-0.5, 0.5) * normal.y;
    let axes = splat_axes(splat);
    let is_large = smoothstep(3.0, 6.0, body_size(axes, occluding.halves));
    let depth = length(normal * axes);
    if facet.thickness > 0.0 {
        return Side(normal, colour, vec2f(shares.x * is_large * max(THINNEST - facet.thickness * depth, 0.0), 0.0));
    }
    return Side(normal, colour, shares * is_large * (THINNEST + vec2f(0.0, 2.0 * occluding.error * depth)) + vec2f(0.0, 1e-6 * is_large));
}

fn deposit_side(level: u32, at: vec3f, area: f32, side: Side) {
    deposit(level, at + side.normal * side.shifts.x, area, side.normal, side.colour);
    if side.shifts.y > 0.0 {
        deposit(level, at - side.normal * side.shifts.y, area * saturate(side.shifts.x + side.shifts.y - 1.0), -side.normal, side.colour);
    }
}

// From the model's cube, 0 to 1.
fn splat_axes(splat: Splat) -> mat3x3f {
    return transpose(mat3x3f(splat.rows[0].xyz, splat.rows[1].xyz, splat.rows[2].xyz));
}

fn splat_point(splat: Splat, point: vec3f) -> vec3f {
    return vec4f(point, 1.0) * mat3x4f(splat.rows[0], splat.rows[1], splat.rows[2]);
}

// From a normal times an area in the cube, to the same in voxels.
fn area_axes(axes: mat3x3f) -> mat3x3f {
    return mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1])) * sign(determinant(axes));
}

// The share of their area that an instance's leaves count for. A voxel's box and one trilinear filter are as wide as 1.7.
fn clumping_of(splat: Splat) -> f32 {
    let octave = clamp(6.0 + log2(1.7 / body_size(splat_axes(splat), vec3f(0.5))), 0.0, 6.999);
    return mix(occludings[splat.occluding].clumping[u32(octave)], occludings[splat.occluding].clumping[u32(octave) + 1u], fract(octave));
}

fn splat_surfel(splat: Splat, occluding: Occluding, number: u32) {
    let at = occluding.first_surfel + 3u * number;
    let words = vec4f(unpack2x16unorm(occluders[at]), unpack2x16unorm(occluders[at + 1u]));
    let facet = facet_at(occluding, occluders[at + 2u]);
    let axes = splat_axes(splat);
    let facing = area_axes(axes) * normalize(cross(facet.corners[1] - facet.corners[0], facet.corners[2] - facet.corners[0]) + vec3f(0.0, 1e-12, 0.0));
    // Once a thing is blurred, what it hid from itself would be counted against others too.
    let outwardness = pow(max(words.w, 0.01), 1.0 - share_resolved(body_size(axes, occluding.halves)));
    let area = occluding.area * length(facing) * select(outwardness, clumping_of(splat), facet.is_leaf) * splat.weight / f32(splat.surfels);
    deposit_side(splat.place & 15u, splat_point(splat, words.xyz), area, side_of(splat, occluding, facet, normalize(facing)));
}

// A facet, seen along the axis that it most faces, on a lattice that moves with its instance.
struct Patch {
    // With that axis last, from the lattice's first point.
    corners: mat3x3f,
    start: vec3f,
    points: vec2u,
    axis: u32,
    area: f32,
    side: Side,
}

fn with_last(v: vec3f, axis: u32) -> vec3f {
    return select(select(v, v.zxy, axis == 1u), v.yzx, axis == 0u);
}

fn patch_of(splat: Splat, occluding: Occluding, number: u32) -> Patch {
    let facet = facet_at(occluding, number);
    let a = splat_point(splat, facet.corners[0]);
    let b = splat_point(splat, facet.corners[1]);
    let c = splat_point(splat, facet.corners[2]);
    let low = max(min(a, min(b, c)), vec3f(-THINNEST));
    let high = min(max(a, max(b, c)), vec3f(f32(FIELD_SIDE) + THINNEST));
    let facing = cross(b - a, c - a) * sign(determinant(splat_axes(splat)));
    if !all(low <= high) || !(dot(facing, facing) > 0.0) {
        return Patch();
    }
    let normal = normalize(facing);
    let sizes = abs(normal);
    let axis = select(select(2u, 1u, sizes.y >= sizes.z), 0u, sizes.x >= max(sizes.y, sizes.z));
    let phase = fract(with_last(splat_point(splat, vec3f(0.5)), axis).xy * LATTICE + vec2f(0.37, 0.61));
    let first = ceil(with_last(low, axis).xy * LATTICE - phase);
    let points = vec2u(max(floor(with_last(high, axis).xy * LATTICE - phase) - first + 1.0, vec2f()));
    let start = vec3f((first + phase) / LATTICE, 0.0);
    let corners = mat3x3f(with_last(a, axis) - start, with_last(b, axis) - start, with_last(c, axis) - start);
    let area = facet.coverage * select(1.0, 2.0 * clumping_of(splat), facet.is_leaf) * occluding.thinning * splat.weight / (LATTICE * LATTICE * with_last(sizes, axis).z);
    return Patch(corners, start, points, axis, area, side_of(splat, occluding, facet, normal));
}

fn splat_patch(level: u32, it: Patch, first: u32, stride: u32) {
    for (var i = first; i < it.points.x * it.points.y; i += stride) {
        let point = vec2f(vec2u(i % it.points.x, i / it.points.x)) / LATTICE;
        let a = it.corners[0].xy - point;
        let b = it.corners[1].xy - point;
        let c = it.corners[2].xy - point;
        let weights = vec3f(flat_cross(b, c), flat_cross(c, a), flat_cross(a, b));
        if all(weights >= vec3f()) || all(weights < vec3f()) {
            let at = it.start + vec3f(point, (it.corners * weights).z / (weights.x + weights.y + weights.z));
            deposit_side(level, select(select(at, at.yzx, it.axis == 1u), at.zxy, it.axis == 0u), it.area, it.side);
        }
    }
}

// Returns false if the queue has no room.
fn enqueue(splat: Splat, turns: u32) -> bool {
    let first = atomicAdd(&sums[0], turns);
    let fits = first + turns <= arrayLength(&splats);
    var queued = splat;
    queued.weight = select(0.0, splat.weight, fits);
    for (var i = 0u; i < turns && first + i < arrayLength(&splats); i++) {
        queued.place = splat.place | (i << 4u);
        splats[first + i] = queued;
    }
    return fits;
}

fn splat_instance(job: SplatJob, slot: u32) {
    let record = records[slot];
    let occluding = occludings[job.occluding];
    let basis = record_basis(record);
    let scale = largest_scale(basis);
    if !(scale > 0.0) || hash(record.id) >> 8u >= occluding.kept_below {
        return;
    }
    var presence = occluding.opacity;
    if occluding.is_faded != 0u {
        presence *= saturate(bitcast<f32>(extras[extras_row(slot, call.page)].w));
    }
    let colour = pack_colour(unpack_colour(record.colour) * occluding.colour);
    for (var level = job.first_level; level < call.view; level++) {
        // From the level's own corner, so that nothing depends on just where the camera is.
        let corner = frame.field.places[level];
        let per_metre = frame.field.corners[level].w;
        let origin = (record_position(record, corner.tile, corner.offset) + basis * occluding.corner) * per_metre;
        let axes = basis * (occluding.side * per_metre);
        let middle = origin + axes * vec3f(0.5) - 0.5 * f32(FIELD_SIDE);
        let reach = (abs(axes[0]) * occluding.halves.x + abs(axes[1]) * occluding.halves.y + abs(axes[2]) * occluding.halves.z);
        let beyond = max(length(middle) - length(reach), 0.0) / per_metre;
        var weight = presence * saturate((1.0 - beyond / occluding.range) / RANGE_FADE);
        if any(abs(middle) - reach > vec3f(0.5 * f32(FIELD_SIDE) + THINNEST)) || !(weight > 0.0) {
            continue;
        }
        let areas = area_axes(axes);
        let wanted = occluding.area * (length(areas[0]) + length(areas[1]) + length(areas[2])) * (SURFELS_IN_FACE / 3.0);
        // Of things too small for a surfel each, a few stand for all.
        let odds = min(2.0 * wanted, 1.0);
        if f32(hash(hash(record.id) + job.seed) >> 8u) >= odds * 16777216.0 {
            continue;
        }
        let rows = transpose(mat4x3f(axes[0], axes[1], axes[2], origin));
        let surfels = 2u << u32(clamp(log2(wanted), 0.0, log2(f32(SURFELS)) - 1.0));
        let by_facets = wanted > f32(SURFELS) && occluding.is_rigid != 0u;
        var splat = Splat(array(rows[0], rows[1], rows[2]), level, job.occluding, colour, weight / odds, vec3u(), select(surfels, 0u, by_facets));
        if surfels > FEW_SAMPLES && enqueue(splat, select(1u, (occluding.facets + SPLAT_FACETS - 1u) / SPLAT_FACETS, by_facets)) {
            continue;
        }
        splat.surfels = min(surfels, FEW_SAMPLES);
        for (var number = 0u; number < splat.surfels; number++) {
            splat_surfel(splat, occluding, number);
        }
    }
}

@compute @workgroup_size(JOB_SLOTS)
fn splat_instances(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let number = group.y * call.workgroups + group.x;
    if number < call.count && thread < splat_jobs[call.first + number].count {
        let job = splat_jobs[call.first + number];
        splat_instance(job, job.first_slot + thread);
    }
}

var<workgroup> queued: u32;
var<workgroup> large_count: atomic<u32>;
// The facets that are too large for one thread.
var<workgroup> large: array<u32, SPLAT_FACETS>;

@compute @workgroup_size(SPLAT_THREADS)
fn splat_queue(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    if thread == 0u {
        queued = min(atomicLoad(&sums[0]), arrayLength(&splats));
    }
    let turns = workgroupUniformLoad(&queued);
    for (var turn = group.x; turn < turns; turn += call.workgroups) {
        let splat = splats[turn];
        let occluding = occludings[splat.occluding];
        if thread == 0u {
            atomicStore(&large_count, 0u);
        }
        workgroupBarrier();
        for (var number = thread; number < min(splat.surfels, SURFELS) && splat.weight > 0.0; number += SPLAT_THREADS) {
            splat_surfel(splat, occluding, number);
        }
        let first = (splat.place >> 4u) * SPLAT_FACETS;
        let end = select(0u, min(first + SPLAT_FACETS, occluding.facets), splat.surfels == 0u && splat.weight > 0.0);
        for (var number = first + thread; number < end; number += SPLAT_THREADS) {
            let it = patch_of(splat, occluding, number);
            if it.points.x * it.points.y > FEW_SAMPLES {
                large[atomicAdd(&large_count, 1u)] = number;
            } else {
                splat_patch(splat.place & 15u, it, 0u, 1u);
            }
        }
        workgroupBarrier();
        for (var i = 0u; i < min(atomicLoad(&large_count), SPLAT_FACETS); i++) {
            splat_patch(splat.place & 15u, patch_of(splat, occluding, large[i]), thread, SPLAT_THREADS);
        }
        workgroupBarrier();
    }
}
