// The host's own shaders. `Cascades::wgsl` is joined to them, and gives `throng_sun_shadow`.

struct Uniforms {
    clip_from_world: mat4x4f,
    world_from_clip: mat4x4f,
    sun_from_world: mat4x4f,
    to_sun: vec4f,
    history_share: f32,
    hill_shadows: f32,
    tree_shadows: f32,
    motion: f32,
}

@group(0) @binding(0) var<uniform> host: Uniforms;
@group(1) @binding(0) var depths: texture_2d<f32>;
@group(1) @binding(1) var motions: texture_2d<f32>;
// The base colour when lighting, and the lit picture when filtering.
@group(1) @binding(2) var colours: texture_2d<f32>;
@group(1) @binding(3) var normals: texture_2d<f32>;
@group(1) @binding(4) var materials: texture_2d<f32>;
// The shadow map when lighting, and the history when filtering.
@group(1) @binding(5) var kept: texture_2d<f32>;

@vertex
fn cast_hills(@location(0) position: vec3f) -> @builtin(position) vec4f {
    return host.sun_from_world * vec4f(position, 1.0);
}

struct Hill {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
}

@vertex
fn place_hills(@location(0) position: vec3f, @location(1) normal: vec3f) -> Hill {
    return Hill(host.clip_from_world * vec4f(position, 1.0), position, normal);
}

struct GBuffer {
    @location(0) colour: vec4f,
    @location(1) normal: vec4f,
    @location(2) material: vec4f,
    @location(3) motion: vec2f,
}

@fragment
fn paint_hills(in: Hill) -> GBuffer {
    let patches = 0.5 + 0.5 * sin(in.position.x * 0.4 + 2.0 * sin(in.position.z * 0.3)) * sin(in.position.z * 0.5);
    let grass = mix(vec3f(0.2, 0.27, 0.07), vec3f(0.28, 0.3, 0.1), patches);
    let colour = mix(vec3f(0.3, 0.27, 0.22), grass, smoothstep(0.55, 0.85, in.normal.y));
    // Neither the hills nor the camera move.
    return GBuffer(vec4f(colour, 1.0), vec4f(normalize(in.normal), 1.0), vec4f(1.0, 1.0, 0.0, 0.0), vec2f());
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

// The four texels round a point, and its place between them.
fn bilinear(spot: vec2f, values: array<vec4f, 4>) -> vec4f {
    let between = fract(spot - 0.5);
    return mix(mix(values[0], values[1], between.x), mix(values[2], values[3], between.x), between.y);
}

fn round_about(spot: vec2f) -> array<vec4f, 4> {
    var values: array<vec4f, 4>;
    for (var i = 0; i < 4; i++) {
        let texel = vec2i(floor(spot - 0.5)) + vec2i(i & 1, i >> 1u);
        values[i] = textureLoad(kept, clamp(texel, vec2i(), vec2i(textureDimensions(kept)) - 1), 0);
    }
    return values;
}

fn hill_shadow(position: vec3f) -> f32 {
    let at = host.sun_from_world * vec4f(position + 1.5 * host.to_sun.xyz, 1.0);
    let spot = (at.xy * vec2f(0.5, -0.5) + 0.5) * vec2f(textureDimensions(kept));
    var lit = round_about(spot);
    for (var i = 0; i < 4; i++) {
        lit[i] = step(lit[i], at.zzzz);
    }
    return bilinear(spot, lit).x;
}

@fragment
fn light(@builtin(position) clip: vec4f) -> @location(0) vec4f {
    let pixel = vec2u(clip.xy);
    let ndc = (clip.xy / vec2f(textureDimensions(depths)) - 0.5) * vec2f(2.0, -2.0);
    let world = host.world_from_clip * vec4f(ndc, textureLoad(depths, pixel, 0).x, 1.0);
    let position = world.xyz / world.w;
    let normal = textureLoad(normals, pixel, 0).xyz;
    // Occlusion, roughness, metallic and translucency.
    let material = textureLoad(materials, pixel, 0);
    let facing = dot(normal, host.to_sun.xyz);
    let past_hills = mix(1.0, hill_shadow(position), host.hill_shadows);
    let past_trees = mix(1.0, throng_sun_shadow(position, normal), host.tree_shadows);
    let sun = vec3f(1.5, 1.35, 1.1) * (saturate(facing) + material.w * saturate(-facing)) * past_hills * past_trees;
    let sky = mix(vec3f(0.12, 0.12, 0.1), vec3f(0.25, 0.32, 0.45), normal.y * 0.5 + 0.5) * material.x;
    return vec4f(textureLoad(colours, pixel, 0).rgb * (sun + sky), 1.0);
}

struct Filtered {
    @location(0) history: vec4f,
    @location(1) picture: vec4f,
}

@fragment
fn anti_alias(@builtin(position) clip: vec4f) -> Filtered {
    let now = textureLoad(colours, vec2u(clip.xy), 0);
    var low = now;
    var high = now;
    var nearest = vec3f();
    for (var i = 0; i < 9; i++) {
        let at = clamp(vec2i(clip.xy) + vec2i(i % 3 - 1, i / 3 - 1), vec2i(), vec2i(textureDimensions(depths)) - 1);
        low = min(low, textureLoad(colours, at, 0));
        high = max(high, textureLoad(colours, at, 0));
        let depth = textureLoad(depths, at, 0).x;
        nearest = select(nearest, vec3f(textureLoad(motions, at, 0).xy, depth), depth > nearest.z);
    }
    let motion = nearest.xy * host.motion;
    let before = bilinear(clip.xy - motion, round_about(clip.xy - motion));
    // The history's alpha is a speed. If that has jumped, the history is of some other surface.
    let share = host.history_share * saturate(1.5 - abs(before.a - length(motion)));
    let blended = mix(now, clamp(before, low, high), share).rgb;
    return Filtered(vec4f(blended, length(motion)), vec4f(blended, 1.0));
}
