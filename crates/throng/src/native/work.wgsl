// What the compute rasteriser's passes share: runs, IDs, and rebuilding a pixel from its ID.
//
// One dispatch handles one material of one lane. Each level and handedness of it is a run, with a
// range of IDs set aside on the CPU: first_id + survivor × triangles + triangle. So no list of
// clusters is ever written, there is none to overflow, and an ID does not depend on timing.

struct Run {
    // The early phase's bin.
    bin: u32,
    first_id: u32,
    first_triangle: u32,
    triangles: u32,
    first_cluster: u32,
    clusters: u32,
    // The triangles in its largest cluster.
    stride: u32,
    // As `Draw::level`, with bit 9 set if mirrored.
    level: u32,
}

struct Work {
    before: Occluder,
    now: Occluder,
    // Where each stream starts in `vertices`.
    streams: vec4u,
    run_count: u32,
    end_id: u32,
    // From an early bin to its late one; 0 if there is no late phase.
    late_bins: u32,
    phase: u32,
    // This dispatch's counters in `headers`.
    header: u32,
    workgroups: u32,
    // Entries the tile queue can take; 0 if no pass will empty it.
    tile_capacity: u32,
    // Triangles wider or taller than this many pixels go to the hardware.
    largest: u32,
    double_sided: u32,
    // Whether clusters are tested: 0 never, 1 when drawn late, 2 in both phases.
    cluster_occlusion: u32,
    // Whether clusters' bounds hold, and how far wind may take them.
    rigid: u32,
    padding: f32,
    tile_workgroups: u32,
    @align(16) runs: array<Run, 32>,
}

@group(0) @binding(5) var<uniform> work: Work;
@group(3) @binding(0) var<storage, read> vertices: array<vec4u>;
@group(3) @binding(1) var<storage, read> indices: array<u32>;
@group(3) @binding(2) var<storage, read> pyramids: array<f32>;

const MIRRORED = 512u;

struct Source {
    run: Run,
    survivor: u32,
    triangle: u32,
}

// Survivors are numbered through the early bin and on into the late one.
fn survivor_index(run: Run, survivor: u32) -> u32 {
    let early = bins[run.bin];
    if survivor < early.count {
        return early.first + survivor;
    }
    return bins[run.bin + work.late_bins].first + survivor - early.count;
}

// The first survivor this phase draws, and how many. Large meshes' clusters get a second look.
fn survivors_of(run: Run) -> vec2u {
    let early = bins[run.bin].count;
    if work.phase == 0u {
        return vec2u(0u, early);
    }
    let late = bins[run.bin + work.late_bins].count;
    return select(vec2u(early, late), vec2u(0u, early + late), work.cluster_occlusion == 2u);
}

fn source_of(id: u32) -> Source {
    var index = 0u;
    while index + 1u < work.run_count && id >= work.runs[index + 1u].first_id {
        index++;
    }
    let run = work.runs[index];
    return Source(run, (id - run.first_id) / run.triangles, (id - run.first_id) % run.triangles);
}

fn to_clip(position: vec3f) -> vec4f {
    return view.clip_from_position * vec4f(position, 1.0);
}

fn to_pixels(clip: vec4f) -> vec2f {
    return (clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * view.size;
}

fn flat_cross(a: vec2f, b: vec2f) -> f32 {
    return a.x * b.y - a.y * b.x;
}

#if !IMPOSTOR
fn placed_corner(run: Run, triangle: u32, corner: u32, instance: Instance) -> PlacedVertex {
    let index = indices[3u * (run.first_triangle + triangle) + corner];
    var stored = StoredVertex(vertices[index], vec4u(), vec4u(), vec4u());
#if UV
    stored.uvs = vertices[work.streams.y + index];
#endif
#if VERTEX_COLOUR || NORMAL_MAP || MORPH
    stored.paint = vertices[work.streams.z + index];
#endif
#if SKIN
    stored.skin = vertices[work.streams.w + index];
#endif
    return deform(stored, instance);
}

// Perspective-correct weights, not yet summing to 1. This form holds for corners behind the camera too.
fn weights_at(ndc: vec2f, a: vec4f, b: vec4f, c: vec4f) -> vec3f {
    let pa = a.xy - ndc * a.w;
    let pb = b.xy - ndc * b.w;
    let pc = c.xy - ndc * c.w;
    return vec3f(flat_cross(pb, pc), flat_cross(pc, pa), flat_cross(pa, pb));
}

fn normalised(weights: vec3f) -> vec3f {
    let sum = weights.x + weights.y + weights.z;
    return select(weights / sum, vec3f(1.0 / 3.0), sum == 0.0);
}

fn resolve(source: Source, pixel: vec2u) -> Fragment {
    let instance = load_instance(survivor_index(source.run, source.survivor));
    let a = placed_corner(source.run, source.triangle, 0u, instance);
    let b = placed_corner(source.run, source.triangle, 1u, instance);
    let c = placed_corner(source.run, source.triangle, 2u, instance);
    let clip = mat3x4f(to_clip(a.position), to_clip(b.position), to_clip(c.position));
    let per_pixel = vec2f(2.0, -2.0) / view.size;
    let ndc = (vec2f(pixel) + 0.5) * per_pixel + vec2f(-1.0, 1.0);
    let raw = weights_at(ndc, clip[0], clip[1], clip[2]);
    let exact = normalised(raw);
    // Snapping can cover a pixel just outside a sliver, where the weights run wild.
    let weights = normalised(max(exact, vec3f()));
    let uvs = mat3x4f(a.uvs, b.uvs, c.uvs);
    var f: Fragment;
    f.at = PlacedVertex(
        mat3x3f(a.position, b.position, c.position) * weights,
        mat3x3f(a.normal, b.normal, c.normal) * weights,
        mat3x4f(a.tangent, b.tangent, c.tangent) * weights,
        mat3x4f(a.colour, b.colour, c.colour) * weights,
        uvs * weights,
    );
    f.uvs_across = uvs * (normalised(weights_at(ndc + vec2f(per_pixel.x, 0.0), clip[0], clip[1], clip[2])) - exact);
    f.uvs_down = uvs * (normalised(weights_at(ndc + vec2f(0.0, per_pixel.y), clip[0], clip[1], clip[2])) - exact);
    f.front = work.double_sided == 0u || (raw.x + raw.y + raw.z > 0.0) != ((source.run.level & MIRRORED) != 0u);
    f.parameters = instance.parameters;
    f.id = instance.id;
    f.level = source.run.level & ~MIRRORED;
    return f;
}
#endif

#if IMPOSTOR
// A card on the screen.
struct ScreenCard {
    card: Card,
    centre: vec2f,
    // Half its extent, in pixels.
    half: vec2f,
    ball_from_pixels: mat2x3f,
    // Perspective: how the card slants away from the screen, for each pixel from its centre.
    slant: vec2f,
}

fn screen_card(instance: Instance) -> ScreenCard {
    let card = make_card(instance);
    let sides = card_sides(card);
    let clip = to_clip(card.centre);
    let x = view.clip_from_position * vec4f(card.from_ball * sides[0], 0.0);
    let y = view.clip_from_position * vec4f(card.from_ball * sides[1], 0.0);
    let scale = view.size * vec2f(0.5, -0.5) / clip.w;
    let across = (x.xy - clip.xy / clip.w * x.w) * scale;
    let up = (y.xy - clip.xy / clip.w * y.w) * scale;
    let inverse = mat2x2f(up.y, -across.y, -up.x, across.x) * (1.0 / flat_cross(across, up));
    let slant = vec2f(x.w, y.w) / clip.w;
    let half = (abs(across) + abs(up)) / max(1.0 - abs(slant.x) - abs(slant.y), 0.25);
    return ScreenCard(card, to_pixels(clip), select(vec2f(), half, clip.w > 0.0), sides * inverse, slant * inverse);
}

fn hit_pixel(screen: ScreenCard, pixel: vec2u, seed: u32) -> CardHit {
    let offset = vec2f(pixel) + 0.5 - screen.centre;
    return hit_card(screen.card, screen.ball_from_pixels * (offset / max(1.0 - dot(screen.slant, offset), 1e-3)), pixel, seed);
}
#endif
