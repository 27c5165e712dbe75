// The compute rasteriser. `rasterise` gives each triangle or impostor a thread, which fills it if it
// is small, queues it in 64-pixel tiles for `fill_tiles` if not, and hands it to the hardware if it
// is very large or crosses the near plane.

struct Cluster {
    sphere: vec4f,
    // The axis of its normals, and the sine of their spread; 1 if they face all ways.
    cone: vec4f,
    first: u32,
    count: u32,
}

// A triangle on the screen, wound so that its area is positive. For an impostor only `id` is used.
struct Triangle {
    x: vec3i,
    id: u32,
    y: vec3i,
    tile: u32,
    depth: vec3f,
    fade: u32,
    per_w: vec3f,
    seed: u32,
    u: vec3f,
    v: vec3f,
}

@group(3) @binding(4) var<storage, read> clusters: array<Cluster>;
// Word 0 is where the next dispatch's handed triangles start. See `HEADER_WORDS` for the rest.
@group(3) @binding(5) var<storage, read_write> headers: array<atomic<u32>>;
@group(3) @binding(6) var<storage, read_write> tile_queue: array<Triangle>;
@group(3) @binding(7) var<storage, read_write> handed: array<Handed>;

// A thread fills at most this many pixels itself, since its neighbours wait for it.
const SMALL = 128u;
// A caster of at most this many texels is cheaper to fill than to look up in the marks.
const UNTESTED = 16u;
const TILE = 64u;
const THREADS = 128u;

// The first pixel whose centre may be covered, and how many across and down.
struct Box {
    first: vec2u,
    size: vec2u,
}

fn box_between(first: vec2i, last: vec2i) -> Box {
    let start = max(first, vec2i());
    return Box(vec2u(start), vec2u(max(min(last, vec2i(view.size) - 1) - start + 1, vec2i())));
}

fn box_matters(box: Box, nearest_depth: f32) -> bool {
#if RECEIVERS
    return may_shade(vec2f(box.first), vec2f(box.first + box.size) - 1.0, nearest_depth);
#else
    return true;
#endif
}

#if IMPOSTOR
const SMALL_CARD = 32u;

fn card_box(screen: ScreenCard) -> Box {
    let first = clamp(ceil(screen.centre - screen.half - 0.5), vec2f(), view.size);
    return box_between(vec2i(first), vec2i(clamp(floor(screen.centre + screen.half - 0.5), vec2f(-1.0), view.size)));
}

// Visits every `stride`th pixel of `box`, from `start`.
fn fill_card(screen: ScreenCard, fade: vec2u, id: u32, box: Box, start: vec2u, stride: vec2u) {
    let front = to_clip(screen.card.centre + largest_scale(screen.card.from_ball) * 1.001 * select(view.to_viewer, view.back, all(view.to_viewer == vec3f())));
    let nearest_depth = select(1.0, front.z / front.w, front.w > 0.0);
    if !box_matters(box, nearest_depth) {
        return;
    }
    let rows = depth_rows(screen.card);
    var at = start;
    while at.y < box.size.y && start.x < box.size.x {
        let pixel = box.first + at;
        if fade_covers(fade, pixel) && may_win(pixel, nearest_depth) {
            let hit = hit_pixel(screen, pixel, fade.y);
            let depth = card_depth(rows, hit);
            if hit.texel.y != 0u && depth > 0.0 && depth <= 1.0 {
                write_pixel(pixel, depth, id);
            }
        }
        at.x += stride.x;
        if at.x >= box.size.x {
            at = vec2u(start.x, at.y + stride.y);
        }
    }
}

@compute @workgroup_size(THREADS)
fn rasterise(@builtin(global_invocation_id) thread: vec3u) {
    for (var index = 0u; index < work.run_count; index++) {
        let run = work.runs[index];
        let drawn = survivors_of(run);
        for (var i = thread.x; i < drawn.y; i += work.workgroups * THREADS) {
            let instance = load_instance(survivor_index(run, drawn.x + i));
            let screen = screen_card(instance);
            let box = card_box(screen);
            var entry: Triangle;
            entry.id = run.first_id + drawn.x + i;
            if box.size.x * box.size.y <= SMALL_CARD || !queue_tiles(entry, box) {
                fill_card(screen, instance.fade, entry.id, box, vec2u(), vec2u(1u));
            }
        }
    }
}

fn fill_tile(entry: Triangle, start: vec2u) {
    let source = source_of(entry.id);
    let instance = load_instance(survivor_index(source.run, source.survivor));
    let screen = screen_card(instance);
    fill_card(screen, instance.fade, entry.id, tile_of(card_box(screen), entry.tile), start, vec2u(8u, 4u));
}
#else
fn triangle_box(t: Triangle) -> Box {
    let low = vec2i(min(t.x.x, min(t.x.y, t.x.z)), min(t.y.x, min(t.y.y, t.y.z)));
    let high = vec2i(max(t.x.x, max(t.x.y, t.x.z)), max(t.y.x, max(t.y.y, t.y.z)));
    return box_between((low + 127) >> vec2u(8u), (high - 128) >> vec2u(8u));
}

fn twice_area(t: Triangle) -> i64 {
    return i64(t.x.y - t.x.x) * i64(t.y.z - t.y.x) - i64(t.y.y - t.y.x) * i64(t.x.z - t.x.x);
}

// Visits every `stride`th pixel of `box`, from `start`. Every value at a pixel is worked out from the
// triangle's own first pixel, so it is the same whichever thread or pass comes to it.
fn fill_triangle(t: Triangle, box: Box, start: vec2u, stride: vec2u) {
    let origin = triangle_box(t).first;
    // Edge i lies opposite corner i, and is positive inside.
    let across = t.y.yzx - t.y.zxy;
    let down = t.x.zxy - t.x.yzx;
    let centre = vec2i(origin) * 256 + 128;
    let exact = vec3<i64>(across) * vec3<i64>(centre.x - t.x.yzx) + vec3<i64>(down) * vec3<i64>(centre.y - t.y.yzx);
    // The top-left rule: other edges do not own the pixels exactly on them. A pixel's step is a
    // multiple of 256, so dropping eight bits keeps the sign exact and the rest within 32 bits.
    let owns = (across > vec3i()) | ((across == vec3i()) & (down > vec3i()));
    let edges = vec3i((exact - vec3<i64>(select(vec3i(1), vec3i(), owns))) >> vec3u(8u));
    let per_area = 1.0 / f32(exact.x + exact.y + exact.z);
    let weights_across = vec3f(across) * (256.0 * per_area);
    let weights_down = vec3f(down) * (256.0 * per_area);
    let weights_at_zero = vec3f(exact - (vec3<i64>(edges) << vec3u(8u))) * per_area;
    let depth_steps = t.depth - t.depth.x;
#if CUTOUT || SURFACE_HOOK
    let over_w = mat3x3f(t.u * t.per_w, t.v * t.per_w, t.per_w);
    let over_w_across = weights_across * over_w;
    let over_w_down = weights_down * over_w;
#endif
    var at = start;
    while at.y < box.size.y && start.x < box.size.x {
        let pixel = box.first + at;
        let offset = vec2i(pixel - origin);
        let inside = edges + across * offset.x + down * offset.y;
        at.x += stride.x;
        if at.x >= box.size.x {
            at = vec2u(start.x, at.y + stride.y);
        }
        if (inside.x | inside.y | inside.z) < 0 {
            continue;
        }
#if FADE
        if !fade_covers(vec2u(t.fade, t.seed), pixel) {
            continue;
        }
#endif
        let weights = vec3f(inside) * (256.0 * per_area) + weights_at_zero;
        let depth = t.depth.x + dot(depth_steps.yz, weights.yz);
        if depth <= 0.0 {
            continue;
        }
#if CUTOUT || SURFACE_HOOK
        // Testing depth first would save fetches, but waiting for it was measured to cost more.
        let here = weights * over_w;
        let uv = here.xy / here.z;
        let uv_across = (over_w_across.xy - uv * over_w_across.z) / here.z;
        if !is_solid(t.id, pixel, uv, uv_across, (over_w_down.xy - uv * over_w_down.z) / here.z) {
            continue;
        }
#endif
        write_pixel(pixel, depth, t.id);
    }
}

fn fill_tile(entry: Triangle, start: vec2u) {
    fill_triangle(entry, tile_of(triangle_box(entry), entry.tile), start, vec2u(8u, 4u));
}

fn hand_to_hardware(clip: mat3x4f, id: u32) {
    let place = atomicLoad(&headers[0]) + atomicAdd(&headers[work.header + 1u], 1u);
    if place < arrayLength(&handed) {
        handed[place] = Handed(clip, id);
    }
}

fn draw_triangle(run: Run, survivor: u32, triangle: u32) {
    let instance = load_instance(survivor_index(run, survivor));
    var clip: mat3x4f;
    var t: Triangle;
    // One call in a loop, so that a corner gets the same instructions whichever of the three it is.
    for (var corner = 0u; corner < 3u; corner++) {
        let placed = placed_corner(run, triangle, corner, instance);
        let uv = map_uv(0u, placed.uvs, 1.0);
        clip = mat3x4f(clip[1], clip[2], to_clip(placed.position));
        t.u = vec3f(t.u.yz, uv.x);
        t.v = vec3f(t.v.yz, uv.y);
    }
    let rows = transpose(clip);
    let w = rows[3];
    let outside = all(rows[0] > w) || all(rows[0] < -w) || all(rows[1] > w) || all(rows[1] < -w);
    if outside || all(rows[2] > w) || all(rows[2] < vec3f()) {
        return;
    }
    t.id = run.first_id + survivor * run.triangles + triangle;
    let corners = transpose(mat3x2f(snapped(clip[0]), snapped(clip[1]), snapped(clip[2])));
    let extent = max(abs(corners[0] - corners[0].yzx), abs(corners[1] - corners[1].yzx));
    let mirrored = (run.level & MIRRORED) != 0u;
    if !all(rows[2] <= w) || !all(w > vec3f()) || !all(extent <= vec3f(f32(work.largest) * SUBPIXELS)) {
        // The sign of this volume is the facing, wherever the corners are. The hardware draws both sides.
        let volume = dot(clip[0].xyw, cross(clip[1].xyw - clip[0].xyw, clip[2].xyw - clip[0].xyw));
        if work.double_sided != 0u || (volume > 0.0) != mirrored {
            hand_to_hardware(clip, t.id);
        }
        return;
    }
    t.x = vec3i(corners[0]);
    t.y = vec3i(corners[1]);
    let box = triangle_box(t);
    let area = twice_area(t);
    // Rows run down the screen, so an anticlockwise triangle's area is negative.
    let is_front = (area < 0) != mirrored;
    if box.size.x * box.size.y == 0u || area == 0 || (!is_front && work.double_sided == 0u) {
        return;
    }
    t.per_w = 1.0 / w;
    t.depth = rows[2] * t.per_w;
    if box.size.x * box.size.y > UNTESTED && !box_matters(box, max(t.depth.x, max(t.depth.y, t.depth.z))) {
        return;
    }
    t.fade = instance.fade.x;
    t.seed = instance.fade.y;
    if area < 0 {
        t = Triangle(t.x.xzy, t.id, t.y.xzy, 0u, t.depth.xzy, t.fade, t.per_w.xzy, t.seed, t.u.xzy, t.v.xzy);
    }
    if box.size.x * box.size.y <= SMALL || !queue_tiles(t, box) {
        fill_triangle(t, box, vec2u(), vec2u(1u));
    }
}

fn cluster_may_show(run: Run, survivor: u32, cluster: Cluster) -> bool {
    let drawn_early = survivor < bins[run.bin].count;
    if work.rigid == 0u || run.clusters == 1u {
#if RECEIVERS
        let whole = load_instance(survivor_index(run, survivor));
        return sphere_may_shade(whole.basis * draw.sphere.xyz + whole.position, draw.sphere.w * largest_scale(whole.basis) + work.padding);
#else
        return work.phase == 0u || !drawn_early;
#endif
    }
    let instance = load_instance(survivor_index(run, survivor));
    let centre = instance.basis * cluster.sphere.xyz + instance.position;
    let radius = cluster.sphere.w * largest_scale(instance.basis) + work.padding;
    let rows = transpose(view.clip_from_position);
    var planes = array(rows[3] + rows[0], rows[3] - rows[0], rows[3] + rows[1], rows[3] - rows[1], rows[2]);
    for (var i = 0; i < 5; i++) {
        if dot(planes[i], vec4f(centre, 1.0)) < -radius * length(planes[i].xyz) {
            return false;
        }
    }
    if work.double_sided == 0u && work.padding == 0.0 && cluster.cone.w < 1.0 {
        // Facing is the same in model space, under any transform, so the cone is tested there.
        let parallel = any(view.to_viewer != vec3f());
        let from_viewer = select(centre, -view.to_viewer, parallel) * normal_basis(instance.basis);
        if dot(from_viewer, cluster.cone.xyz) >= (cluster.cone.w + 0.01) * length(from_viewer) + select(cluster.sphere.w, 0.0, parallel) {
            return false;
        }
    }
#if RECEIVERS
    return sphere_may_shade(centre, radius);
#else
    let axes = cube_axes(vec3f(radius));
    // The early phase's test is made again late, to find the clusters it put off.
    if drawn_early && (work.cluster_occlusion == 2u && is_hidden(work.before, centre, axes)) == (work.phase == 0u) {
        return false;
    }
    return work.phase == 0u || work.cluster_occlusion == 0u || !is_hidden(work.now, centre, axes);
#endif
}

// For each cluster that passed: its survivor, first triangle and count.
var<workgroup> passed: array<vec3u, THREADS>;
var<workgroup> passed_count: atomic<u32>;

@compute @workgroup_size(THREADS)
fn rasterise(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    // Runs take their turns round the workgroups, so that short ones do not pile on the first.
    var turn = group.x;
    for (var index = 0u; index < work.run_count; index++) {
        let run = work.runs[index];
        let drawn = survivors_of(run);
        let pairs = drawn.y * run.clusters;
        // About four triangles a thread: more would leave too few workgroups for a lone large mesh.
        let batch = min(4u * THREADS / run.stride, THREADS);
        let batches = (pairs + batch - 1u) / batch;
        for (; turn < batches; turn += work.workgroups) {
            if thread == 0u {
                atomicStore(&passed_count, 0u);
            }
            workgroupBarrier();
            let pair = turn * batch + thread;
            if thread < batch && pair < pairs {
                let survivor = drawn.x + pair / run.clusters;
                let cluster = clusters[run.first_cluster + pair % run.clusters];
                if cluster_may_show(run, survivor, cluster) {
                    passed[atomicAdd(&passed_count, 1u)] = vec3u(survivor, cluster.first, cluster.count);
                }
            }
            workgroupBarrier();
            let places = atomicLoad(&passed_count) * run.stride;
            for (var place = thread; place < places; place += THREADS) {
                let cluster = passed[place / run.stride];
                if place % run.stride < cluster.z {
                    draw_triangle(run, cluster.x, cluster.y + place % run.stride);
                }
            }
            workgroupBarrier();
        }
        turn -= batches;
    }
}
#endif

fn tile_of(box: Box, tile: u32) -> Box {
    let offset = vec2u(tile & 0xffffu, tile >> 16u) * TILE;
    return Box(box.first + offset, min(max(box.size, offset) - offset, vec2u(TILE)));
}

// Returns false if the queue could not take every tile; the caller then fills the whole box itself.
fn queue_tiles(triangle: Triangle, box: Box) -> bool {
    if atomicLoad(&headers[work.header]) >= work.tile_capacity {
        return false;
    }
    let tiles = (box.size + TILE - 1u) / TILE;
    let count = tiles.x * tiles.y;
    let first = atomicAdd(&headers[work.header], count);
    var entry = triangle;
    for (var i = 0u; i < count && first + i < work.tile_capacity; i++) {
        entry.tile = (i % tiles.x) | ((i / tiles.x) << 16u);
        tile_queue[first + i] = entry;
    }
    return first + count <= work.tile_capacity;
}

// Thirty-two threads, 8 × 4, sweep each queued tile. One thread also writes the hardware's draw.
@compute @workgroup_size(THREADS)
fn fill_tiles(@builtin(global_invocation_id) thread: vec3u) {
    let count = min(atomicLoad(&headers[work.header]), work.tile_capacity);
    for (var i = thread.x / 32u; i < count; i += work.tile_workgroups * THREADS / 32u) {
        fill_tile(tile_queue[i], vec2u(thread.x % 8u, thread.x / 8u % 4u));
    }
    if thread.x == 0u {
        let first = atomicLoad(&headers[0]);
        var triangles = atomicLoad(&headers[work.header + 1u]);
        let overflowed = first + triangles > arrayLength(&handed);
        if overflowed {
            // The hardware then draws everything in this dispatch, so nothing is lost.
            triangles = 0u;
            for (var index = 0u; index < work.run_count; index++) {
                triangles += survivors_of(work.runs[index]).y * work.runs[index].triangles;
            }
        } else {
            atomicStore(&headers[0], first + triangles);
        }
        atomicStore(&headers[work.header + 2u], select(first, 0xffffffffu, overflowed));
        atomicStore(&headers[work.header + 3u], triangles);
        atomicStore(&headers[work.header + 4u], 3u * min(triangles, 128u));
        atomicStore(&headers[work.header + 5u], (triangles + 127u) / 128u);
    }
}
