// How much of the sky a surface sees, and what it sees in place of the rest.
//
// An openness is four numbers: a surface that faces a way sees the share `w` plus `xyz` dotted with that way. The field
// round the camera has one for everything together, blurred to its voxels. A model's own grid puts back what that blur lost.

const OPEN = vec4f(0.0, 0.0, 0.0, 1.0);

// Of the instance being shaded: from radii about its model's centre, to a position.
var<private> body: mat4x3f;
var<private> openness: vec4f = OPEN;
// The light from wherever the sky is hidden: above, and below.
var<private> bounced: mat2x3f;

fn body_of(instance: Instance) -> mat4x3f {
    let basis = instance.basis * part.sphere.w;
    return mat4x3f(basis[0], basis[1], basis[2], instance.basis * part.sphere.xyz + instance.position);
}

fn share_seen(open: vec4f, facing: vec3f) -> f32 {
    return saturate(dot(open, vec4f(facing, 1.0)));
}

// The same for a narrow cone, which is as sharp as four numbers allow.
fn share_along(open: vec4f, direction: vec3f) -> f32 {
    return saturate(open.w + 2.0 * dot(open.xyz, direction));
}

// What is reflected from a direction, given the sky there.
fn past_what_is_near(sky: vec3f, normal: vec3f, direction: vec3f, roughness: f32) -> vec3f {
    if !OCCLUDED {
        return sky;
    }
    // A solid hides what is behind its own surface, but nothing is reflected from there.
    let solidness = saturate(dot(openness.xyz, normal) / max(openness.w, 0.01));
    let seen = saturate(share_seen(openness, direction) / mix(1.0, max(0.5 + 0.5 * dot(normal, direction), 0.5), solidness));
    // A mirror shows an open sky whole, down to a horizon.
    return mix(bounced * saturate(0.5 + vec2f(1.0, -1.0) * (direction.y - 0.3)), sky, mix(smoothstep(0.35, 0.6, seen), seen, saturate(1.5 * roughness)));
}

#if OCCLUDED
struct Surroundings {
    openness: vec4f,
    // What level ground sees beyond that, since four numbers cannot tell a gap overhead from one at the horizon.
    overhead: f32,
    // The mean light from all that is not sky, on a surface that faces up and on one that faces down.
    bounced: mat2x3f,
    // How much of the instance's shading of itself is in these.
    resolved: f32,
    // 1 if its model's own grid is about as fine as they are, or finer.
    coarseness: f32,
}

// Finer levels give way to coarser ones towards their edges, and wherever they were not lit.
fn surroundings_of(position: vec3f, normal: vec3f) -> Surroundings {
    let size = body_size(mat3x3f(body[0], body[1], body[2]), part.reach);
    let from_focus = abs(position - frame.field.focus);
    let farthest = max(from_focus.x, max(from_focus.y, from_focus.z));
    let texels = vec3f(textureDimensions(field_light));
    var found = Surroundings();
    var left = 1.0;
    let first = u32(max(ceil(log2(max(farthest * frame.field.corners[0].w, 1.0) / FIELD_REACH)), 0.0));
    for (var level = first; level < frame.field.levels && left > 0.004; level++) {
        let corner = frame.field.corners[level];
        let resolved = share_resolved(size * corner.w);
        // The blur has spread a small thing out, so each part of it is looked up where it has been spread to.
        let spread = (position - body[3]) * (corner.w * (inverseSqrt(resolved) - 1.0));
        // A figure is only a cloud in the field, which its surface is inside.
        let lift = normal * select(0.0, resolved, part_is(PART_CLOUDY));
        let moved = (position - corner.xyz) * corner.w + spread * (1.5 / max(length(spread), 1.5)) + lift;
        let at = clamp(moved, vec3f(0.5), vec3f(f32(FIELD_SIDE) - 0.5));
        let place = at + vec3f(0.0, 0.0, f32(level * FIELD_SIDE));
        let light = textureSampleLevel(field_light, sky_sampler, (place + vec3f(f32(FIELD_SIDE), 0.0, 0.0)) / texels, 0.0);
        let weight = left * saturate((FIELD_REACH - farthest * corner.w) / FIELD_FADE);
        found.openness += weight * textureSampleLevel(field_light, sky_sampler, place / texels, 0.0);
        let below = textureSampleLevel(field_light, sky_sampler, (place + vec3f(f32(2u * FIELD_SIDE), 0.0, 0.0)) / texels, 0.0);
        found.bounced += weight * mat2x3f(light.rgb, below.rgb);
        found.overhead += weight * below.a;
        found.resolved += weight * light.a * resolved;
        found.coarseness += weight * light.a * (1.0 - smoothstep(1.5, 4.0, size * corner.w / f32(OPENNESS_SIDE)));
        left -= weight * light.a;
    }
    found.openness += left * OPEN;
    return found;
}

// The light from wherever others hide the sky, for a surface that faces this far `up`.
fn bounced_by_others(around: Surroundings, up: f32) -> vec3f {
    let shares = 0.5 + vec2f(0.5, -0.5) * up;
    return around.bounced * shares * (frame.field.unit / max(1.0 - around.openness.w - around.openness.y * up, 0.004));
}

// What the model leaves to a place in itself, in world axes.
fn own_openness(position: vec3f, normal: vec3f) -> vec4f {
    if part.openness_block == NONE {
        return OPEN;
    }
    let basis = mat3x3f(body[0], body[1], body[2]);
    let side = f32(OPENNESS_SIDE);
    let half = max(part.reach.x, max(part.reach.y, part.reach.z));
    let in_cells = (position - body[3]) * normal_basis(basis) * ((side - 2.0) / (2.0 * half)) + 0.5 * side;
    // A thin solid would be shaded by its own other side.
    let at = clamp(in_cells + normalize(normal * basis) * (1.0 - part.leafiness), vec3f(0.5), vec3f(side - 0.5));
    let block = (vec3u(part.openness_block) >> vec3u(0u, 4u, 8u)) & vec3u(15u);
    let texel = textureSampleLevel(own_openness_atlas, sky_sampler, (vec3f(block) * side + at) / vec3f(textureDimensions(own_openness_atlas)), 0.0);
    let lean = (texel.xyz * 255.0 - 128.0) / 200.0;
    let turned = normal_basis(basis) * lean;
    return vec4f(turned * (length(lean) / max(length(turned), 1e-20)), texel.w);
}
#endif

// Sets `openness` and `bounced`, and returns the mean of the light on a surface.
fn ambient_on(position: vec3f, normal: vec3f, colour: vec3f) -> vec3f {
#if OCCLUDED
    let around = surroundings_of(position, normal);
    let whole = own_openness(position, normal);
    let hidden = max(1.0 - whole.w, 1e-3);
    let own = mix(OPEN, whole, saturate((1.0 - pow(max(whole.w, 1e-3), 1.0 - around.resolved)) / hidden));
    let others = around.openness + vec4f(0.0, 0.0, 0.0, around.overhead * (1.5 * normal.y * normal.y - 0.5));
    // What both hide is hidden only once.
    let mean = clamp(own.w * others.w + dot(own.xyz, others.xyz), 0.0, saturate(min(own.w, others.w)));
    openness = vec4f(own.xyz * others.w + others.xyz * own.w, mean);
    let sky = ambient_from(normalize(normal + openness.xyz * (0.99 / max(length(openness.xyz), max(mean, 0.01)))));
    // Light leaks through what is thin in the field, but a model cannot see more than it leaves itself.
    let most = min((share_seen(whole, normal) + 0.01) / (share_seen(openness, normal) + 0.01), 1.0);
    openness *= mix(1.0, most, around.coarseness) * (1.0 - part.clump_shade);
    let seen = share_seen(openness, normal);
    // The model's hidden parts are taken to be of this colour, and lit as this place is.
    let albedo = saturate(colour);
    let arriving = mix(bounced_by_others(around, 0.0), sky, others.w) + lights.sun.light * (share_along(others, lights.sun.to_sun) * 0.25 / PI);
    let from_itself = albedo * whole.w * arriving / (1.0001 - albedo * (1.0 - whole.w));
    let by_others = 1.0 - share_seen(others, normal);
    let by_itself = max(1.0 - seen - by_others, 0.0);
    let own_share = (by_itself + 1e-3 * others.w) / (by_itself + by_others + 1e-3);
    bounced = mat2x3f(mix(bounced_by_others(around, 0.8), from_itself, own_share), mix(bounced_by_others(around, -0.8), from_itself, own_share));
    return mix(mix(bounced_by_others(around, normal.y), from_itself, own_share), sky, seen);
#else
    return ambient_from(normal);
#endif
}
