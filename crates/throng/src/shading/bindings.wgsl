// Groups 0 and 1 of every drawing shader. `uniforms.rs` mirrors the structs, `layouts.rs` the bindings.
// Positions called `position` are in world axes, measured from the camera.

struct View {
    clip_from_position: mat4x4f,
    position_from_clip: mat4x4f,
    eye_tile: vec3i,
    show: u32,
    eye_offset: vec3f,
    time: f32,
    // The camera's axes. Shadow views keep them, so billboards cast the shape that is seen.
    right: vec3f,
    exposure: f32,
    up: vec3f,
    tone_mapped: u32,
    back: vec3f,
    orthographic: u32,
    // The way to this view's viewer, if that is the same everywhere; else zero.
    to_viewer: vec3f,
    // Where this view starts in the compute rasteriser's depth buffer.
    first_pixel: u32,
    size: vec2f,
    noise: u32,
    // Which one, if this is a shadow view.
    cascade: u32,
    zenith: vec3f,
    fog_density: f32,
    horizon: vec3f,
    shadow_size: f32,
    ground: vec3f,
    sway_phase: f32,
    light_above: vec3f,
    gust_phase: f32,
    light_below: vec3f,
    flutter_phase: f32,
    wind: vec3f,
    far_depth: f32,
    // The sky's ray at a point of the screen is sky_rays × (ndc, 1).
    sky_rays: mat3x3f,
    cascade_ends: vec4f,
    cascade_texels: vec4f,
    // Three rows a cascade, from position to (u, v, depth).
    cascade_rows: array<vec4f, 9>,
}

struct Draw {
    colour: vec3f,
    group: u32,
    sphere: vec4f,
    // Half the model's extent round the sphere's centre, in radii.
    reach: vec3f,
    upright: u32,
    playback: vec4u,
    sway: f32,
    root_height: f32,
    per_height: f32,
    held_pose: u32,
    bin: u32,
    // Bit 8 marks a hand-made level.
    level: u32,
    impostor_views: u32,
    // Which deferred surface this is, from 1.
    owner: u32,
    // The last view's number along a side of the grid, the step between views, and a view's texels across.
    last_view: f32,
    view_step: f32,
    view_size: f32,
    // Whether rays through the impostor are fitted to the model's box and surface.
    snug: u32,
}

struct MaterialValues {
    colour: vec4f,
    emissive: vec3f,
    cutoff: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    tint_low: vec3f,
    specular: f32,
    tint_high: vec3f,
    translucency: f32,
    // Two rows a map: a 2 × 3 transform, and in the first row's w the UV set.
    map_rows: array<vec4f, 12>,
}

struct Lamp {
    position: vec3f,
    per_range_squared: f32,
    // How much of the cone's inside is saturate(cosine × cone_scale + cone_offset).
    light: vec3f,
    cone_scale: f32,
    direction: vec3f,
    cone_offset: f32,
}

struct Lights {
    to_sun: vec3f,
    lamp_count: u32,
    sun_light: vec3f,
    lamps: array<Lamp, 128>,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<uniform> draw: Draw;
@group(0) @binding(2) var<uniform> material: MaterialValues;
@group(0) @binding(3) var<uniform> lights: Lights;
#if USER_UNIFORMS
@group(0) @binding(4) var<uniform> uniforms: Uniforms;
#endif
@group(0) @binding(6) var shadow_maps: texture_depth_2d_array;
@group(0) @binding(7) var shadow_sampler: sampler_comparison;
@group(0) @binding(8) var held_poses: texture_2d<f32>;

@group(1) @binding(0) var colour_map: texture_2d<f32>;
@group(1) @binding(1) var colour_sampler: sampler;
@group(1) @binding(2) var metal_map: texture_2d<f32>;
@group(1) @binding(3) var metal_sampler: sampler;
@group(1) @binding(4) var normal_map: texture_2d<f32>;
@group(1) @binding(5) var normal_sampler: sampler;
@group(1) @binding(6) var occlusion_map: texture_2d<f32>;
@group(1) @binding(7) var occlusion_sampler: sampler;
@group(1) @binding(8) var emissive_map: texture_2d<f32>;
@group(1) @binding(9) var emissive_sampler: sampler;
@group(1) @binding(10) var light_map: texture_2d<f32>;
@group(1) @binding(11) var light_sampler: sampler;
@group(1) @binding(12) var user_texture_0: texture_2d<f32>;
@group(1) @binding(13) var user_texture_1: texture_2d<f32>;
@group(1) @binding(14) var user_texture_2: texture_2d<f32>;
@group(1) @binding(15) var user_texture_3: texture_2d<f32>;
@group(1) @binding(16) var user_sampler: sampler;
@group(1) @binding(17) var motion_table: texture_2d<f32>;
@group(1) @binding(18) var impostor_atlas: texture_2d<u32>;

const SHOW_LEVELS = 1u;
const SHOW_WIREFRAME = 2u;
const SHOW_MASK = 3u;
