// From a stored vertex to a placed one: morph, skin, the user's hook, billboard, wind, the user's other hook.
// Every pass and both rasterisers call `deform`, so they agree on where things are.

// What is being drawn.
var<private> part: Part;

// Set while a thing is being placed as it was in the view's last frame.
var<private> is_recalling: bool;
// What the last instance was made from, and its palette in the view's last frame.
var<private> made_from: Record;
var<private> made_with: Extras;
var<private> earlier_palette: u32;

fn moment() -> Moment {
    if MOTION && is_recalling {
        return frame.before;
    }
    return frame.now;
}

fn part_is(flag: u32) -> bool {
    return (part.flags & flag) != 0u;
}

struct Instance {
    basis: mat3x3f,
    position: vec3f,
    colour: vec3f,
    id: u32,
    parameters: Parameters,
    data: vec4f,
    // The survivor's dither range, and a seed that keeps neighbours' patterns apart.
    fade: vec2u,
#if SKIN
    // Its first row of `list`. If that is `NONE`, the cue says what to work out instead.
    palette: u32,
    cue: Cue,
#endif
}

// The four streams that `vertices.rs` packs.
struct StoredVertex {
    shape: vec4u,
    uvs: vec4u,
    paint: vec4u,
    skin: vec4u,
}

struct Vertex {
    position: vec3f,
    normal: vec3f,
    colour: vec4f,
    uv: vec2f,
    uv1: vec2f,
    parameters: Parameters,
    id: u32,
}

struct WorldVertex {
    position: vec3f,
    from_camera: vec3f,
    normal: vec3f,
    colour: vec4f,
    uv: vec2f,
    uv1: vec2f,
    in_model: vec3f,
    origin: vec3f,
    parameters: Parameters,
    id: u32,
}

struct PlacedVertex {
    position: vec3f,
    normal: vec3f,
    tangent: vec4f,
    colour: vec4f,
    uvs: vec4f,
}

// `palettes` are this frame's and the last one's.
fn make_instance(record: Record, more: Extras, survivor: u32, palettes: vec2u) -> Instance {
    if MOTION {
        made_from = record;
        made_with = more;
        earlier_palette = palettes.y;
    }
    var instance: Instance;
    instance.basis = record_basis(record);
    instance.position = record_position(record, moment().eye_tile, moment().eye_offset);
    instance.colour = unpack_colour(record.colour) * part.thing_colour;
    instance.id = record.id;
    instance.parameters = more.parameters;
    instance.data = more.data;
    instance.fade = vec2u(survivor >> SLOT_BITS, record.id * 0x9e3779b9u + frame.noise);
    if LAYERED && part_is(PART_FADES) {
        instance.fade.x = undithered(instance.fade.x, more.parameters.fade);
    }
#if SKIN
    instance.palette = palettes.x;
    if !has_palette(instance) {
        instance.cue = cue_for(instance, more.playback);
    }
#endif
    if BILLBOARD {
        instance.basis = face_camera(instance.basis, instance.position);
    }
    return instance;
}

// A two-dimensional golden-ratio sequence: any threshold gives an even spread of pixels.
fn dither(pixel: vec2u, seed: u32) -> u32 {
    return pixel.x * 0xc13fa9a9u + pixel.y * 0x91e10da5u + seed;
}

fn fade_covers(fade: vec2u, pixel: vec2u) -> bool {
    let value = dither(pixel, fade.y) >> 27u;
    return value >= (fade.x & 31u) && value <= (fade.x >> 5u);
}

fn face_camera(basis: mat3x3f, position: vec3f) -> mat3x3f {
    var axes = mat3x3f(moment().right, moment().up, moment().back);
    if part_is(PART_UPRIGHT) {
        let level = select(-position, moment().back, moment().orthographic != 0u) * vec3f(1.0, 0.0, 1.0);
        let front = select(vec3f(0.0, 0.0, 1.0), normalize(level), dot(level, level) > 1e-20);
        axes = mat3x3f(vec3f(front.z, 0.0, -front.x), vec3f(0.0, 1.0, 0.0), front);
    }
    // Culling has already turned a mirrored instance's triangles round.
    return mat3x3f(axes[0] * (length(basis[0]) * sign(determinant(basis))), axes[1] * length(basis[1]), axes[2] * length(basis[2]));
}

// How far the top of the model has moved: never more than the wind's strength.
fn sway_at_top(phase: f32) -> vec3f {
    let swing = 0.45 + 0.35 * sin(moment().sway_phase + phase) + 0.2 * sin(moment().gust_phase + 2.0 * phase);
    return moment().wind * (part.sway * swing);
}

fn unpack_direction(word: u32) -> vec3f {
    return vec3f((vec3i(bitcast<i32>(word)) << vec3u(22u, 12u, 2u)) >> vec3u(22u)) / 511.0;
}

// A compact model's streams are its shape, its first UVs, and perhaps its colour and second UVs. `parcels.rs` packs them.
fn from_streams(shape: vec4u, uvs: vec4u, paint: vec4u, skin: vec4u) -> StoredVertex {
    if !COMPACT {
        return StoredVertex(shape, uvs, paint, skin);
    }
    const WHITE = 0x3c003c00u;
    let more = select(vec4u(WHITE, WHITE, uvs.xy), paint, part_is(PART_MORE));
    return StoredVertex(shape, vec4u(uvs.xy, more.zw), vec4u(more.xy, shape.w, 0u), vec4u());
}

// The normal and the tangent.
fn unpack_frame(word: u32) -> mat2x3f {
    let at = vec2f((vec2i(bitcast<i32>(word)) << vec2u(21u, 10u)) >> vec2u(21u));
    let height = 1023.0 - abs(at.x) - abs(at.y);
    let normal = normalize(vec3f(at + sign(at) * min(height, 0.0), height));
    let across = vec3f(1.0, 0.0, 0.0) - (normal + vec3f(0.0, 0.0, select(1.0, -1.0, height < 0.0))) * (normal.x / (1.0 + abs(normal.z)));
    let turn = f32((word >> 22u) & 511u) * (6.2831853 / 512.0);
    return mat2x3f(normal, across * cos(turn) + cross(normal, across) * sin(turn));
}

fn deform(stored: StoredVertex, instance: Instance) -> PlacedVertex {
    let uvs = bitcast<vec4f>(stored.uvs);
    var v = Vertex(
        bitcast<vec3f>(stored.shape.xyz),
        unpack_direction(stored.shape.w),
        vec4f(unpack2x16float(stored.paint.x), unpack2x16float(stored.paint.y)),
        uvs.xy,
        uvs.zw,
        instance.parameters,
        instance.id,
    );
    var tangent = unpack_direction(stored.paint.z);
    if COMPACT {
        let axes = unpack_frame(stored.shape.w);
        v.normal = axes[0];
        tangent = axes[1];
    }
#if SKIN
    pose_vertex(stored, instance, &v, &tangent);
#endif
    current_data = instance.data;
#if MOTION
    if is_recalling {
        v = throng_earlier_vertex(v);
    } else {
        v = vertex(v);
    }
#else
    v = vertex(v);
#endif
    var position = instance.basis * v.position + instance.position;
    if WIND {
        let height = saturate((v.position.y - part.root_height) * part.per_height);
        position += sway_at_top(instance.parameters.wind_phase) * (height * height);
        if CUTOUT && !TRANSPARENT {
            // At most a quarter of the wind's strength, which culling allows for.
            let ripple = sin(v.position.zxy * (23.0 * part.per_height) + moment().flutter_phase + 3.0 * instance.parameters.wind_phase);
            position += ripple * (0.14 * height * part.sway * length(moment().wind));
        }
    }
    // `normal_basis` times the normal, factored to take fewer steps for one vector.
    let basis = instance.basis;
    let side = cross(basis[0], basis[1]);
    let volume = dot(side, basis[2]);
    let normal = normalize((cross(basis[2], basis[0] * v.normal.y - basis[1] * v.normal.x) + side * v.normal.z) / volume);
    let handedness = select(1.0, -1.0, (stored.paint.z >> 31u == 1u) != (volume < 0.0));
    let colour = vec4f(instance.colour * tint_of(instance), 1.0) * select(v.colour, vec4f(1.0), part_is(PART_UNPAINTED));
    var placed = PlacedVertex(position, normal, vec4f(basis * tangent, handedness), colour, vec4f(v.uv, v.uv1));
#if WORLD
    placed = moved_in_world(placed, v.position, instance);
#endif
    return placed;
}

#if WORLD
fn moved_in_world(placed: PlacedVertex, in_model: vec3f, instance: Instance) -> PlacedVertex {
    let position = placed.position + camera_position();
    let origin = instance.position + camera_position();
    var v = WorldVertex(position, placed.position, placed.normal, placed.colour, placed.uvs.xy, placed.uvs.zw, in_model, origin, instance.parameters, instance.id);
#if MOTION
    if is_recalling {
        v = throng_earlier_world_vertex(v);
    } else {
        v = world_vertex(v);
    }
#else
    v = world_vertex(v);
#endif
    // Only the change is taken from the world position, which is coarse far from the origin.
    return PlacedVertex(v.from_camera + (v.position - position), normalize(v.normal), placed.tangent, v.colour, vec4f(v.uv, v.uv1));
}
#endif

fn tint_of(instance: Instance) -> vec3f {
    return mix(part.tint_low, part.tint_high, saturate(instance.parameters.tint));
}
