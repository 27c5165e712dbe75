// The hardware path: meshes and the sky, shaded as they are drawn. Also bakes impostors.

struct Corner {
#if IMPOSTOR
    @builtin(vertex_index) index: u32,
#else
    @location(0) shape: vec4u,
#endif
#if UV
    @location(1) uvs: vec4u,
#endif
#if VERTEX_COLOUR || NORMAL_MAP || MORPH
    @location(2) paint: vec4u,
#endif
#if SKIN
    @location(3) skin: vec4u,
#endif
#if STREAMED
    @location(4) row_x: vec4f,
    @location(5) row_y: vec4f,
    @location(6) row_z: vec4f,
    @location(7) words: vec4u,
    @location(8) parameters: vec4f,
    @location(9) playback: vec4u,
    @location(10) survivor: u32,
#else
    @builtin(instance_index) instance: u32,
#endif
}

fn instance_of(corner: Corner) -> Instance {
#if BAKE
    let unmoved = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
    // A clip that no model has leaves it at rest.
    let at_rest = vec4u(0xfffefffeu, 0u, 0u, 0u);
    return Instance(unmoved, -draw.sphere.xyz, vec3f(1.0), 0u, Parameters(0.0, 0.0, 1.0, 1.0), at_rest, vec2u());
#endif
#if STREAMED
    let p = corner.parameters;
    let record = Record(corner.row_x, corner.row_y, corner.row_z, corner.words);
    return make_instance(record, Parameters(p.x, p.y, p.z, p.w), corner.playback, corner.survivor);
#endif
#if !BAKE && !STREAMED
    // Indirect draws cannot all start at an instance, so the bin says where its survivors are.
    return load_instance(bins[draw.bin].first + corner.instance);
#endif
}

#if !DEPTH_ONLY || IMPOSTOR
struct Written {
#if BAKE
    @location(0) texel: vec4u,
#endif
#if !BAKE && !DEPTH_ONLY && !DEFERRED
    @location(0) colour: vec4f,
#endif
#if KEPT
    @location(1) kept: vec2u,
#endif
#if IDS && KEPT
    @location(2) identity: vec4u,
#endif
#if IDS && !KEPT
    @location(1) identity: vec4u,
#endif
#if IMPOSTOR && !RESOLVE
    @builtin(frag_depth) depth: f32,
#endif
}
#endif

#if !IMPOSTOR
struct Between {
    @builtin(position) @invariant clip: vec4f,
#if !DEPTH_ONLY || SURFACE_HOOK
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
#endif
#if VERTEX_COLOUR
    @location(2) colour: vec4f,
#endif
#if !VERTEX_COLOUR && !DEPTH_ONLY || !VERTEX_COLOUR && SURFACE_HOOK
    @location(2) @interpolate(flat) colour: vec3f,
#endif
#if UV_TRANSFORM
    @location(3) uvs: vec4f,
#endif
#if UV && !UV_TRANSFORM
    @location(3) uvs: vec2f,
#endif
#if NORMAL_MAP
    @location(4) tangent: vec4f,
#endif
#if FADE
    @location(5) @interpolate(flat) fade: vec2u,
#endif
#if IDS || SURFACE_HOOK || LIGHTING_HOOK
    @location(6) @interpolate(flat) id: u32,
    @location(7) @interpolate(flat) parameters: vec4f,
#endif
}

@vertex
fn place_corner(corner: Corner) -> Between {
    let instance = instance_of(corner);
    var stored = StoredVertex(corner.shape, vec4u(), vec4u(), vec4u());
#if UV
    stored.uvs = corner.uvs;
#endif
#if VERTEX_COLOUR || NORMAL_MAP || MORPH
    stored.paint = corner.paint;
#endif
#if SKIN
    stored.skin = corner.skin;
#endif
    let placed = deform(stored, instance);
    var out: Between;
#if BAKE
    // The model fits its sphere, so each instance stays inside its own view's square.
    let cell = vec2f(vec2u(corner.instance % draw.impostor_views, corner.instance / draw.impostor_views));
    let ball = placed.position * view_axes(cell) / draw.sphere.w;
    let uv = (cell + ball.xy * vec2f(0.5, -0.5) + 0.5) / f32(draw.impostor_views);
    out.clip = vec4f(uv * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0), ball.z * 0.25 + 0.5, 1.0);
#else
    out.clip = view.clip_from_position * vec4f(placed.position, 1.0);
#endif
#if !DEPTH_ONLY || SURFACE_HOOK
    out.position = placed.position;
    out.normal = placed.normal;
#if !VERTEX_COLOUR
    out.colour = placed.colour.rgb;
#endif
#endif
#if VERTEX_COLOUR
    out.colour = placed.colour;
#endif
#if UV_TRANSFORM
    out.uvs = placed.uvs;
#endif
#if UV && !UV_TRANSFORM
    out.uvs = placed.uvs.xy;
#endif
#if NORMAL_MAP
    out.tangent = placed.tangent;
#endif
#if FADE
    out.fade = instance.fade;
#endif
#if IDS || SURFACE_HOOK || LIGHTING_HOOK
    let p = instance.parameters;
    out.id = instance.id;
    out.parameters = vec4f(p.tint, p.wind_phase, p.scale, p.fade);
#endif
    return out;
}

fn fragment_of(in: Between, front: bool) -> Fragment {
    var f: Fragment;
    f.front = front;
    f.level = draw.level;
    f.at.colour = vec4f(1.0);
#if !DEPTH_ONLY || SURFACE_HOOK
    f.at.position = in.position;
    f.at.normal = in.normal;
#if !VERTEX_COLOUR
    f.at.colour = vec4f(in.colour, 1.0);
#endif
#endif
#if VERTEX_COLOUR
    f.at.colour = in.colour;
#endif
#if UV_TRANSFORM
    f.at.uvs = in.uvs;
#endif
#if UV && !UV_TRANSFORM
    f.at.uvs = vec4f(in.uvs, 0.0, 0.0);
#endif
#if NORMAL_MAP
    f.at.tangent = in.tangent;
#endif
#if IDS || SURFACE_HOOK || LIGHTING_HOOK
    f.id = in.id;
    f.parameters = Parameters(in.parameters.x, in.parameters.y, in.parameters.z, in.parameters.w);
    f.uvs_across = dpdx(f.at.uvs);
    f.uvs_down = dpdy(f.at.uvs);
#endif
    return f;
}

@fragment
#if DEPTH_ONLY
fn fill_pixel(in: Between, @builtin(front_facing) front: bool) {
#else
fn fill_pixel(in: Between, @builtin(front_facing) front: bool) -> Written {
#endif
    var s = material_surface(fragment_of(in, front));
    var coverage = 1.0;
#if COVERAGE
    coverage = saturate((s.alpha - material.cutoff) / max(fwidth(s.alpha), 1e-4) + 0.5);
    if coverage <= 0.0 {
        discard;
    }
#endif
#if CUTOUT && !COVERAGE && !ADDITIVE || SURFACE_HOOK && !COVERAGE && !ADDITIVE
    if s.alpha < material.cutoff {
        discard;
    }
#endif
#if FADE && ADDITIVE
    s.alpha *= f32((in.fade.x >> 5u) + 1u - (in.fade.x & 31u)) / f32(FADE_STEPS);
#endif
#if FADE && !ADDITIVE
    if !fade_covers(in.fade, vec2u(in.clip.xy)) {
        discard;
    }
#endif
#if !DEPTH_ONLY
    var out: Written;
#if BAKE
    out.texel = pack_texel(s, in.clip.z * 4.0 - 2.0, select(0u, TEXEL_UNLIT, IS_UNLIT) | (draw.bin * TEXEL_TINTED));
#endif
#if DEFERRED
    out.kept = keep_leaf(s);
#endif
#if !BAKE && !DEFERRED
    out.colour = vec4f(shade(s, IS_UNLIT, draw.level, vec2u(in.clip.xy)), coverage);
#endif
#if IDS
    out.identity = identity_of(s);
#endif
    return out;
#endif
}
#endif

#if SKY || RESOLVE
@vertex
fn cover_screen(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, view.far_depth, 1.0);
}
#endif

#if SKY
@fragment
fn fill_sky(@builtin(position) pixel: vec4f) -> Written {
    var out: Written;
    out.colour = background(pixel.xy);
    return out;
}
#endif
