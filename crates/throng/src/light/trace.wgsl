// Lights the sky's field, in three passes: what is in each voxel, the light that leaves it, and the light that comes to it.
//
// Levels lie one behind another in each texture. A voxel's matter is the sum of its normals by area, and the density of
// the rest. What faces one way is solid, and nearby stops only light that meets its front, so no surface shades itself and
// nothing need be lifted off the ground. The rest is a cloud.

// A surface that falls between two levels' steps is counted a little short.
const SOLIDITY = 1.15;
const CONE_LENGTH = 8.0;
const PROBE_DIRECTIONS = 32u;
const GLOW_DIRECTIONS = 10u;

struct Voxel {
    level: u32,
    centre: vec3f,
}

fn voxel_of(texel: vec3u) -> Voxel {
    return Voxel(texel.z / FIELD_SIDE, vec3f(texel % FIELD_SIDE) + 0.5);
}

fn halves_of(word: u32) -> vec2f {
    let low = bitcast<i32>(word << 16u) >> 16u;
    return vec2f(vec2i(low, (bitcast<i32>(word) - low) >> 16u));
}

struct Sums {
    area: f32,
    facing: vec3f,
    colour: vec3f,
}

fn sums_of(texel: vec3u) -> Sums {
    let first = sums_at(texel % FIELD_SIDE, texel.z / FIELD_SIDE);
    if summed[first] == 0u {
        return Sums();
    }
    let area = min(f32(summed[first]) / AREA_UNITS, MOST_AREA);
    let middle = halves_of(summed[first + 2u]);
    let colour = vec3f(middle.y, halves_of(summed[first + 3u])) / (area * AREA_UNITS);
    return Sums(area, vec3f(halves_of(summed[first + 1u]), middle.x) / AREA_UNITS, saturate(colour));
}

fn matter_of(sums: Sums) -> vec4f {
    return vec4f(sums.facing, max(sums.area - length(sums.facing), 0.0) / 4.0);
}

// The area that light meets, averaged over its directions, times four.
fn area_in(matter: vec4f) -> f32 {
    return length(matter.xyz) + 4.0 * matter.w;
}

#if !TRACES
@compute @workgroup_size(4, 4, 4)
fn find_matter(@builtin(global_invocation_id) texel: vec3u) {
    textureStore(written_voxels, texel, matter_of(sums_of(texel)));
}
#else
// A voxel's centre, in the voxels of the next level.
fn in_next_level(at: vec3f, level: u32) -> vec3f {
    return at * 0.5 + frame.field.places[level].in_next;
}

fn place_of(at: vec3f, level: u32) -> vec3f {
    let within = clamp(at, vec3f(0.5), vec3f(f32(FIELD_SIDE) - 0.5));
    return (within + vec3f(0.0, 0.0, f32(level * FIELD_SIDE))) / vec3f(textureDimensions(field_matter));
}

fn matter_at(at: vec3f, level: u32) -> vec4f {
    return textureSampleLevel(field_matter, sky_sampler, place_of(at, level), 0.0);
}

// Pairs of opposite directions, spread evenly.
fn direction_for(number: u32, count: u32) -> vec3f {
    let pair = f32(number / 2u);
    let height = (pair + 0.5) / f32(count / 2u);
    let level = vec2f(cos(pair * 2.399963), sin(pair * 2.399963)) * sqrt(1.0 - height * height);
    return vec3f(level.x, height, level.y) * select(1.0, -1.0, number % 2u == 1u);
}

struct Cone {
    // The share of the sky that is seen along it, and the light from all that hides the rest.
    open: f32,
    light: vec3f,
}

// It steps a voxel at a time, and goes on in the next level once it is `CONE_LENGTH` from its start, so it widens as it goes. Its
// own level ends sooner, since that may have no more room. `solid` is the share that is hidden before it starts.
fn trace(voxel: Voxel, direction: vec3f, solid: f32, gathers: bool) -> Cone {
    var cone = Cone(1.0 - solid, vec3f());
    // The shares of it that have gone into solids, and come out.
    var crossed = vec2f();
    var through_cloud = 1.0;
    var start = voxel.centre;
    var level = voxel.level;
    var along = 0.5;
    while level <= frame.field.levels && cone.open > 0.01 {
        let at = start + direction * along;
        let matter = matter_at(at, level);
        let outwards = dot(matter.xyz, direction);
        // A change of level may step over a solid's near side. Its far side counts too, unless it is the surface that the cone left.
        let is_another = saturate(along * outwards / max(length(matter.xyz), 1e-6) - 2.0);
        crossed += SOLIDITY * vec2f(max(-outwards, 0.0), outwards * is_another);
        through_cloud *= exp(-matter.w);
        let open = max(1.0 - solid - max(crossed.x, crossed.y), 0.0) * through_cloud;
        if gathers && open < cone.open {
            let glow = textureSampleLevel(field_glow, sky_sampler, place_of(at, level), 0.0);
            cone.light += glow.rgb * ((cone.open - open) / max(glow.a, 1e-4));
        }
        cone.open = open;
        along += 1.0;
        if along > select(CONE_LENGTH, 4.0, level == voxel.level) {
            start = in_next_level(start, level);
            level++;
            along = 0.5 * along + 0.25;
        }
    }
    return cone;
}

// Light is summed with a weight, and stored over the sun's and the sky's, which may be too bright for half floats.
@compute @workgroup_size(4, 4, 4)
fn find_glow(@builtin(global_invocation_id) texel: vec3u) {
    let sums = sums_of(texel);
    var glow = vec4f();
    if sums.area > 0.0 {
        let voxel = voxel_of(texel);
        let matter = matter_of(sums);
        // The sky's light, how much of it is open, and the weights' sum.
        var sky = vec3f();
        var shares = vec2f(0.0, 1e-9);
        for (var i = 0u; i < GLOW_DIRECTIONS; i++) {
            let direction = direction_for(i, GLOW_DIRECTIONS);
            let weight = max(dot(matter.xyz, direction), 0.0) + matter.w;
            if weight > 0.0 {
                let open = trace(voxel, direction, 0.0, false).open;
                sky += ambient_from(normalize(direction + 2.0 * matter.xyz / sums.area)) * (weight * open);
                shares += vec2f(open, 1.0) * weight;
            }
        }
        let facing = (max(dot(matter.xyz, lights.sun.to_sun), 0.0) + matter.w) / sums.area;
        let sun = lights.sun.light * (facing / PI * trace(voxel, lights.sun.to_sun, 0.0, false).open);
        // What hides the sky from it is taken to be as bright as the sky makes it.
        let kept = min(sums.colour * (1.0 - shares.x / shares.y), vec3f(0.98));
        let weight = min(sums.area, 1.0);
        glow = vec4f(sums.colour * (sun + sky / (shares.y * (1.0 - kept))) / frame.field.unit, 1.0) * weight;
    }
    textureStore(written_voxels, texel, glow);
}

// A probe just behind a surface stands in for one just in front, so it must not see out through the back.
fn burial(voxel: Voxel, outwards: vec3f) -> f32 {
    var depth = 0.0;
    for (var i = 0u; i < 3u; i++) {
        depth += max(dot(matter_at(voxel.centre + outwards * (f32(i) + 0.5), voxel.level).xyz, outwards), 0.0);
    }
    return min(depth * SOLIDITY, 1.0);
}

// Only voxels near something are lit. The others are left as zeros, which weigh nothing when they are read.
@compute @workgroup_size(4, 4, 4)
fn find_light(@builtin(global_invocation_id) texel: vec3u) {
    let voxel = voxel_of(texel);
    let coarser = in_next_level(voxel.centre, voxel.level);
    let near = matter_at(coarser, voxel.level + 1u);
    var openness = vec4f();
    // From above and from below.
    var light = mat2x4f();
    if area_in(near) > 0.0 && all(abs(voxel.centre - 0.5 * f32(FIELD_SIDE)) < vec3f(0.5 * f32(FIELD_SIDE) - 3.0)) {
        let outwards = near.xyz / max(length(near.xyz), 1e-6);
        // One inside a thin wall serves both of its sides.
        let sureness = saturate(4.0 * length(near.xyz));
        let buried = sureness * burial(voxel, outwards) * (1.0 - burial(voxel, -outwards) * (1.0 - outwards.y * outwards.y));
        let behind = textureSampleLevel(field_glow, sky_sampler, place_of(coarser, voxel.level + 1u), 0.0);
        let closeness = sureness * length(near.xyz) / area_in(near) * (1.0 - outwards.y * outwards.y);
        var overhead = 0.0;
        for (var i = 0u; i < PROBE_DIRECTIONS; i++) {
            let direction = direction_for(i, PROBE_DIRECTIONS);
            let inwards = saturate(-8.0 * dot(direction, outwards));
            let cone = trace(voxel, direction, buried * inwards, true);
            openness += vec4f(2.0 * direction, 1.0) * (cone.open / f32(PROBE_DIRECTIONS));
            overhead += (2.0 * abs(direction.y) - 1.0) * (cone.open / f32(PROBE_DIRECTIONS));
            // One on a wall is most likely read by that wall, which gets no light from itself.
            let weight = (1.0 - 0.9 * inwards * closeness) * (0.25 + abs(direction.y));
            let gathered = weight * vec4f(cone.light + behind.rgb * (buried * inwards / max(behind.a, 1e-4)), 1.0 - cone.open);
            light += mat2x4f(gathered * f32(direction.y > 0.0), gathered * f32(direction.y < 0.0));
        }
        // Each is stored times the share that is hidden, so that open places do not dilute it.
        let hidden = saturate(1.0 - openness.w + vec2f(-openness.y, openness.y));
        light = mat2x4f(vec4f(light[0].rgb * (hidden.x / max(light[0].a, 1e-4)), 1.0), vec4f(light[1].rgb * (hidden.y / max(light[1].a, 1e-4)), overhead));
    }
    textureStore(written_voxels, texel, openness);
    textureStore(written_voxels, texel + vec3u(FIELD_SIDE, 0u, 0u), light[0]);
    textureStore(written_voxels, texel + vec3u(2u * FIELD_SIDE, 0u, 0u), light[1]);
}
#endif
