// Impostors: a grid of views over the whole sphere, each a small unfiltered G-buffer.
//
// Filtering texels, or averaging neighbouring views, thins a canopy and flattens its normals, which
// changes its brightness. Here each pixel takes one texel from one of the four nearest views, chosen
// by dither with bilinear odds. That is a fair sample of the model, so coverage and colour are those
// of the mesh, and anti-aliasing blends the views.
//
// A texel lies up to half its width from the pixel's ray. On a flat thing seen at a slant, that is
// enough depth to sink it into the ground. So a snug impostor follows the ray itself: it keeps to the
// part inside the model's box, and meets the texel's own plane. `judge/impostor.rs` in `throng-model`
// finds the same texels on the CPU.

// Right, up and back, for a viewer in `direction`.
fn axes_towards(direction: vec3f) -> mat3x3f {
    let level = normalize(vec2f(direction.z + 1e-9, -direction.x));
    let right = vec3f(level.x, 0.0, level.y);
    return mat3x3f(right, cross(direction, right), direction);
}

fn view_axes(cell: vec2f) -> mat3x3f {
    return axes_towards(octahedral_direction(cell * part.view_step - 1.0));
}

const TEXEL_UNLIT = 0x40000000u;
const TEXEL_TINTED = 0x80000000u;

// `height` is towards the viewer, in radii. It is stored above zero, which marks an empty texel.
fn pack_texel(s: Surface, height: f32, flags: u32) -> vec4u {
    return vec4u(
        pack_bytes(vec4f(sqrt(s.colour), 0.0)) | (u32(saturate(s.specular) * 63.0 + 0.5) << 24u) | flags,
        pack_bytes(vec4f(octahedral_square(s.normal) * 0.5 + 0.5, 0.0, 0.0)) | (u32(32768.5 + 32767.0 * clamp(height, -1.0, 1.0)) << 16u),
        pack_bytes(vec4f(s.roughness, s.metallic, s.occlusion, s.translucency)),
        pack_colour(s.emissive),
    );
}

#if IMPOSTOR
// One instance's impostor as a viewer sees it. "Ball" space is model space, in radii from the centre.
struct Card {
    from_ball: mat3x3f,
    centre: vec3f,
    // To the viewer, in ball space.
    direction: vec3f,
    // That direction among the views, then one over the viewer's distance in radii.
    grid: vec3f,
}

struct CardHit {
    texel: vec4u,
    // In texels of its view.
    spot: vec2f,
    // The view's first texel in the atlas.
    corner: vec2u,
    ball: vec3f,
}

// Its basis, and its centre.
fn card_place(instance: Instance) -> mat4x3f {
    var basis = instance.basis;
    var origin = instance.position;
    if WIND {
        // A straight lean stands in for the mesh's curve.
        let lean = sway_at_top(instance.parameters.wind_phase) * (0.7 * part.per_height);
        basis[1] += lean;
        origin -= lean * part.root_height;
    }
    return mat4x3f(basis[0], basis[1], basis[2], basis * part.sphere.xyz + origin);
}

fn make_card(instance: Instance) -> Card {
    let place = card_place(instance);
    let basis = mat3x3f(place[0], place[1], place[2]);
    let centre = place[3];
    let from_a_point = all(way_to_viewer() == vec3f());
    let to_viewer = select(way_to_viewer(), viewer_position() - centre, from_a_point) * normal_basis(basis);
    let nearness = inverseSqrt(dot(to_viewer, to_viewer));
    let direction = to_viewer * nearness;
    // A flat thing shows next to nothing edge on, so it is looked up in views nearer its face.
    let towards_face = select(vec3f(0.002), vec3f(-0.002), direction < vec3f()) / max(part.reach, vec3f(0.001));
    let grid = (octahedral_square(direction + towards_face * f32(part_is(PART_SNUG))) * 0.5 + 0.5) * part.last_view;
    return Card(basis * part.sphere.w, centre, direction, vec3f(grid, select(0.0, nearness * part.sphere.w, from_a_point)));
}

// Half the card's width and height, as vectors in ball space.
fn card_sides(card: Card) -> mat2x3f {
    let axes = axes_towards(card.direction);
    // The margin covers a neighbouring view's slightly different outline.
    let half = min(vec2f(dot(abs(axes[0]), part.reach), dot(abs(axes[1]), part.reach)) + 0.08, vec2f(1.0));
    return mat2x3f(axes[0] * half.x, axes[1] * half.y);
}

// A corner of the card, in ball space. Its two triangles have corners 0, 1, 2 and 3, 4, 5.
fn card_corner(card: Card, corner: u32) -> vec3f {
    let sides = vec2f((vec2u(0x32u, 0x2cu) >> vec2u(corner)) & vec2u(1u)) * 2.0 - 1.0;
    return card_sides(card) * sides;
}

// Views are numbered along the grid's rows, and laid side by side in strips across the atlas.
fn view_corner(cell: vec2f) -> vec2u {
    let number = cell.y * (part.last_view + 1.0) + cell.x;
    let strip = floor((number + 0.5) / part.views_in_row);
    return vec2u(vec2f(number - strip * part.views_in_row, strip) * part.view_size) + vec2u(0u, part.first_row);
}

fn view_spot(at: vec2f) -> vec2f {
    return clamp((at * vec2f(0.5, -0.5) + 0.5) * part.view_size, vec2f(), vec2f(part.view_size - 0.5));
}

fn view_texel(corner: vec2u, at: vec2f) -> vec4u {
    return select(vec4u(), textureLoad(model_rows, corner + vec2u(view_spot(at)), 0), dot(at, at) < 1.0);
}

fn texel_height(texel: vec4u) -> f32 {
    return f32(texel.y >> 16u) / 32767.0 - 32768.0 / 32767.0;
}

fn texel_normal(texel: vec4u) -> vec3f {
    return octahedral_direction(unpack_bytes(texel.y).xy * 2.0 - 1.0);
}

// What the ray through `point`, on the card in ball space, meets. An empty texel's y is zero.
fn hit_card(card: Card, point: vec3f, pixel: vec2u, seed: u32) -> CardHit {
    let odds = vec2f(vec2u(dither(pixel.yx, seed), pixel.x * 0x6a09e667u + pixel.y * 0xbb67ae85u + 3u * seed) >> vec2u(16u)) / 65536.0;
    let cell = min(floor(card.grid.xy + odds), vec2f(part.last_view));
    let axes = view_axes(cell);
    let ray = card.direction - point * card.grid.z;
    if part_is(PART_SNUG) {
        return hit_snugly(cell, axes, point, ray);
    }
    let start = point * axes;
    var hit = hit_view(cell, start, (ray * axes).xy);
    hit.ball = point + ray * (texel_height(hit.texel) - start.z);
    return hit;
}

// `start` is a guess at the hit, and `slope` how far the ray moves across as it rises: both in the view's axes.
// The caller works out `ball`.
fn hit_view(cell: vec2f, start: vec3f, slope: vec2f) -> CardHit {
    var at = start.xy;
    let corner = view_corner(cell);
    var texel = view_texel(corner, at);
    if texel.y != 0u {
        // One step of parallax. It may not uncover a pixel, or canopies would thin.
        let shifted = at + slope * (texel_height(texel) - start.z);
        let nearer = view_texel(corner, shifted);
        if nearer.y != 0u {
            texel = nearer;
            at = shifted;
        }
    }
    return CardHit(texel, view_spot(at), corner, vec3f());
}

fn hit_snugly(cell: vec2f, axes: mat3x3f, point: vec3f, ray: vec3f) -> CardHit {
    let per_ray = 1.0 / select(ray, vec3f(1e-9), abs(ray) < vec3f(1e-9));
    let halves = (part.reach + 1e-4) * abs(per_ray);
    let lows = -point * per_ray - halves;
    let highs = halves - point * per_ray;
    let far = max(lows.x, max(lows.y, lows.z));
    let near = min(highs.x, min(highs.y, highs.z));
    if far > near {
        return CardHit();
    }
    // A round thing's outline is in the plane of the view, and a box's is where the ray grazes it.
    let seen = ray * axes;
    let per_height = 1.0 / max(seen.z, 0.25);
    let guess = clamp(-dot(point, axes[2]) * per_height, mix(far, near, 0.25), mix(far, near, 0.75));
    var hit = hit_view(cell, (point + ray * guess) * axes, seen.xy * per_height);
    let middle = ((floor(hit.spot) + 0.5) / part.view_size - 0.5) * vec2f(2.0, -2.0);
    let to_texel = axes * vec3f(middle, texel_height(hit.texel)) - point;
    let beside = dot(to_texel, ray) / dot(ray, ray);
    let normal = texel_normal(hit.texel);
    let along = beside + dot(to_texel - ray * beside, normal) / max(dot(ray, normal), 0.1);
    hit.ball = point + ray * clamp(along, far, near);
    return hit;
}

// From ball space to the z and w of clip space.
fn depth_rows(card: Card) -> mat2x4f {
    let ball = card.from_ball;
    let rows = transpose(clip_from_position() * mat4x4f(vec4f(ball[0], 0.0), vec4f(ball[1], 0.0), vec4f(ball[2], 0.0), vec4f(card.centre, 1.0)));
    return mat2x4f(rows[2], rows[3]);
}

fn card_depth(rows: mat2x4f, hit: CardHit) -> f32 {
    let clip = vec4f(hit.ball, 1.0) * rows;
    return clip.x / clip.y;
}

// No part of the card is nearer than this depth.
fn card_front(card: Card) -> f32 {
    let towards = select(way_to_viewer(), frame.views[0].back.xyz, all(way_to_viewer() == vec3f()));
    let front = to_clip(card.centre + largest_scale(card.from_ball) * 1.001 * towards);
    return select(1.0, saturate(front.z / front.w), front.w > 0.0);
}

fn card_position(card: Card, hit: CardHit) -> vec3f {
    return card.from_ball * hit.ball + card.centre;
}

// Where a position on a card was, if its place was `earlier`.
fn carried_back(card: Card, position: vec3f, earlier: mat4x3f) -> vec3f {
    return earlier * vec4f((position - card.centre) * normal_basis(card.from_ball) * part.sphere.w, 1.0);
}

fn card_surface(card: Card, texel: vec4u, position: vec3f, instance: Instance) -> Surface {
    var s: Surface;
    let root = unpack_bytes(texel.x).rgb;
    let finish = unpack_bytes(texel.z);
    s.colour = root * root * instance.colour * select(vec3f(1.0), tint_of(instance), (texel.x & TEXEL_TINTED) != 0u);
    s.alpha = 1.0;
    s.specular = f32((texel.x >> 24u) & 63u) / 63.0;
    s.normal = normalize(normal_basis(card.from_ball) * texel_normal(texel));
    s.roughness = finish.x;
    s.metallic = finish.y;
    s.occlusion = finish.z;
    s.translucency = finish.w;
    s.emissive = unpack_colour(texel.w);
    body = mat4x3f(card.from_ball[0], card.from_ball[1], card.from_ball[2], card.centre);
    coat_normal = s.normal;
    s.ambient = ambient_on(position, s.normal, s.colour);
    s.position = position;
    s.to_eye = eye_direction(s.position);
    s.parameters = instance.parameters;
    s.id = instance.id;
    current_data = instance.data;
    return surface(s);
}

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
    let x = clip_from_position() * vec4f(card.from_ball * sides[0], 0.0);
    let y = clip_from_position() * vec4f(card.from_ball * sides[1], 0.0);
    let scale = view_size() * vec2f(0.5, -0.5) / clip.w;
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
