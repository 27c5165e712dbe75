// Two armies, in files that face each other across x = 0. The first of each file fights until he falls, and the rest
// step up. The fallen lie a while, and then join the rear. All follows from the time, so any moment can be shown.

struct Orders {
    now: vec2u,
    count: u32,
    // Soldiers in a file, the fallen included.
    depth: u32,
    march: u32,
    guard: u32,
    attack: u32,
    death: u32,
    helmet: u32,
    shield: u32,
}

@group(0) @binding(0) var<uniform> orders: Orders;
@group(0) @binding(1) var<storage, read_write> soldiers: array<ThrongPackedAgent>;

const SPACING = 1.3;
// Seconds between two deaths in a file, and how many lie there at once.
const BOUT = 8u;
const FALLEN = 2u;
// Seconds.
const STRIDE = 1.1;
const FADE = 0.2;

fn chance(seed: u32, draw: u32) -> f32 {
    var x = seed * 0x9e3779b9u + draw * 0x85ebca6bu;
    x = (x ^ (x >> 15u)) * 0x2c1b3c6du;
    x = (x ^ (x >> 12u)) * 0x297a2d39u;
    return f32((x ^ (x >> 15u)) >> 8u) / 16777216.0;
}

// As `height` in `army.rs`.
fn height(at: vec2f) -> f32 {
    return 0.1 * (length(vec2f(at.x, 50.0)) - 50.0) + 0.00005 * at.y * at.y;
}

@compute @workgroup_size(256)
fn steer(@builtin(global_invocation_id) thread: vec3u) {
    let id = thread.x;
    if id >= orders.count {
        return;
    }
    let file = id / orders.depth;
    let side = f32(file % 2u) * 2.0 - 1.0;
    // A whole number of laps keeps the count of bouts right before time 0.
    let lap = BOUT * orders.depth;
    let own_time = throng_later(orders.now, f32(BOUT) * chance(file, 0u)) + vec2u(0x40000000u / lap * lap, 0u);
    let since = f32(own_time.x % BOUT) + f32(own_time.y) / 4294967296.0;
    let bout_began = throng_later(orders.now, -since);
    let place = (id % orders.depth + orders.depth - own_time.x / BOUT % orders.depth) % orders.depth;

    var standing = throng_loop(orders.guard, vec2u());
    var fighting = throng_loop(orders.attack, vec2u());
    standing.time = 4.0 * chance(id, 1u);
    fighting.time = standing.time;
    var rank = 0.0;
    var playback = fighting;
    var fade = 1.0;
    if place < FALLEN {
        let struck = bout_began - vec2u(BOUT * (FALLEN - 1u - place), 0u);
        playback = throng_fade_to(fighting, throng_once(orders.death, struck), FADE);
        fade = select(1.0, saturate(f32(BOUT) - since), place == 0u);
    } else {
        let steps_at = 1.0 + 0.12 * f32(min(place - FALLEN, 40u));
        let stepping = throng_loop(orders.march, throng_later(bout_began, steps_at));
        rank = f32(place - FALLEN) + 1.0 - saturate((since - steps_at) / STRIDE);
        playback = throng_fade_to(standing, stepping, FADE);
        if since >= steps_at + STRIDE {
            // The clip keeps the clock that it has in the next bout, so that it does not jump. Both loop evenly in 12 s.
            var next = standing;
            if place == FALLEN {
                next = fighting;
            }
            let began = throng_later(bout_began, steps_at + STRIDE);
            playback = throng_fade_to(stepping, throng_loop(throng_clip(next), began), FADE);
            playback.next_time = next.time + f32(began.x % 12u) + f32(began.y) / 4294967296.0;
        }
        fade = select(1.0, saturate(since), place == orders.depth - 1u);
    }

    let line = f32(file / 2u + file / 2u / 24u * 3u) * SPACING;
    let front = 2.5 * sin(line / 17.0) + 9.0 * sin(line / 71.0);
    let jostle = (vec2f(chance(id, 2u), chance(id, 3u)) - 0.5) * 0.4;
    let at = vec2f(front + side * (0.8 + SPACING * rank), -line) + jostle;
    var soldier = throng_agent(vec3f(at.x, height(at), at.y));
    let falls_aside = select(0.0, saturate(throng_clip_time(playback, orders.now)), place < FALLEN) * (chance(id, 4u) - 0.5) * 2.6;
    soldier.rotation = throng_yaw(-side * 1.5708 + 0.4 * (chance(id, 5u) - 0.5) + falls_aside);
    soldier.scale = 0.92 + 0.14 * chance(id, 6u);
    soldier.data = vec4f(select(vec3f(0.05, 0.16, 0.75), vec3f(0.8, 0.06, 0.04), side < 0.0) * (0.7 + 0.5 * chance(id, 7u)), 0.0);
    soldier.hidden = select(0u, orders.helmet, chance(id, 8u) < 0.2) | select(0u, orders.shield, chance(id, 9u) < 0.3);
    soldier.fade = fade;
    soldier.playback = playback;
    soldiers[id] = throng_packed(soldier);
}
