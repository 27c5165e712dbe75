// Point, spot and directional lights besides the sun. A few are listed with it; many are found by where they shine.

#if LAMP_SHADOWS
// `plan/lamp_shadows.rs` aims the same faces.
fn lamp_shadow(s: Surface, lamp: Lamp, number: u32) -> f32 {
    let map = frame.lamp_maps[number];
    let towards = lamp.position - s.position;
    let distance = length(towards);
    let facing = dot(s.normal, towards) / distance;
    let texel = 2.0 * map.spread * distance * map.texel_share;
    let lift = s.normal * (sign(facing) * (0.5 + 2.0 * sqrt(saturate(1.0 - facing * facing)))) + towards / distance;
    let offset = lift * texel - towards;
    var forward = lamp.direction;
    var layer = map.first_layer;
    if map.is_cube != 0u {
        let sizes = abs(offset);
        let axis = select(select(2u, 1u, sizes.y >= sizes.z), 0u, sizes.x >= max(sizes.y, sizes.z));
        forward = select(vec3f(), sign(offset), vec3u(0u, 1u, 2u) == vec3u(axis));
        layer += 2u * axis + u32(dot(forward, vec3f(1.0)) < 0.0);
    }
    let right = normalize(cross(forward, select(vec3f(0.0, 1.0, 0.0), vec3f(1.0, 0.0, 0.0), abs(forward.y) > 0.9)));
    let along = max(dot(offset, forward), LAMP_NEAR);
    let uv = vec2f(dot(offset, right), -dot(offset, cross(right, forward))) / (2.0 * along * map.spread) + 0.5;
    let aside = vec2f(0.5, -0.5) * map.texel_share;
    let depth = LAMP_NEAR / along;
    return 0.25 * (textureSampleCompareLevel(lamp_maps, shadow_sampler, uv + aside.xx, layer, depth)
        + textureSampleCompareLevel(lamp_maps, shadow_sampler, uv + aside.xy, layer, depth)
        + textureSampleCompareLevel(lamp_maps, shadow_sampler, uv + aside.yx, layer, depth)
        + textureSampleCompareLevel(lamp_maps, shadow_sampler, uv + aside.yy, layer, depth));
}
#endif

// `number` is its place in `lights`, where those that cast shadows come first.
fn lamp_light(s: Surface, lobes: Lobes, lamp: Lamp, number: u32) -> vec3f {
    var to_light = -lamp.direction;
    var share = 1.0;
    // A negative range marks a directional light.
    if lamp.per_range_squared >= 0.0 {
        let offset = lamp.position - s.position;
        let distance_squared = max(dot(offset, offset), 1e-4);
        let reach = distance_squared * lamp.per_range_squared;
        if reach >= 1.0 {
            return vec3f();
        }
        to_light = offset * inverseSqrt(distance_squared);
        let cone = saturate(dot(-to_light, lamp.direction) * lamp.cone_scale + lamp.cone_offset);
        share = (1.0 - reach * reach) * cone * cone / distance_squared;
    }
#if LAMP_SHADOWS
    if number < lights.sun.casting_count && share > 0.0 && part_is(PART_SHADOWED) {
        share *= lamp_shadow(s, lamp, number);
    }
#endif
    return reflected(s, lobes, to_light) * lamp.light * share;
}

fn lamp_grid_word(at: u32) -> u32 {
    return frame_row(frame.lamp_grid.first_row + at / 4u)[at % 4u];
}

// The words that list the lamps of a position's cell. `plan/lamp_grid.rs` fills the same cells.
fn lamps_near(position: vec3f) -> vec2u {
    let grid = frame.lamp_grid;
    let clip = frame.now.clip_from_position * vec4f(position, 1.0);
    let beyond = (-dot(position, frame.now.back) - grid.nearest) * grid.per_metre;
    let slice = log2(1.0 + max(beyond, 0.0)) * grid.slices_per_octave;
    let tile = (clip.xy / clip.w * 0.5 + 0.5) * vec2f(grid.size.xy);
    let cell = vec3u(clamp(vec3f(tile, slice), vec3f(), vec3f(grid.size - 1u)));
    let at = (cell.z * grid.size.y + cell.y) * grid.size.x + cell.x;
    return vec2u(lamp_grid_word(at), lamp_grid_word(at + 1u));
}

fn from_lamps(s: Surface, lobes: Lobes) -> vec3f {
    var light = vec3f();
    let listed = select(lights.sun.lamp_count, lights.sun.casting_count, CLUSTERED);
    for (var i = 0u; (!CLUSTERED || LAMP_SHADOWS) && i < listed; i++) {
        light += lamp_light(s, lobes, lights.lamps[i], i);
    }
    if CLUSTERED {
        let near = lamps_near(s.position);
        let everywhere = frame.lamp_grid.everywhere;
        for (var i = 0u; i < everywhere + min(near.y - near.x, frame.lamp_grid.lamps); i++) {
            var number = i;
            if i >= everywhere {
                number = lamp_grid_word(near.x + i - everywhere);
            }
            light += lamp_light(s, lobes, load_lamp(frame.lamp_grid.first_lamp + number * LAMP_ROWS), NONE);
        }
    }
    return light;
}
