// Throng's `Layout::Agent`. A time is a `vec2u` from `Agent::time`: whole seconds, and 2⁻³² of a second.

// Set it with the functions below.
struct ThrongPlayback {
    clips: u32,
    time: f32,
    speed: f32,
    blend: f32,
    start: vec2u,
    next_start: vec2u,
    next_time: f32,
    next_speed: f32,
    unused: vec2u,
}

struct ThrongAgent {
    position: vec3f,
    scale: f32,
    rotation: vec4f,
    colour: vec3f,
    hidden: u32,
    data: vec4f,
    tint: f32,
    wind_phase: f32,
    fade: f32,
    id: u32,
    playback: ThrongPlayback,
}

// The same bytes. Drivers store a `ThrongAgent` field by field, and this in half the time.
alias ThrongPackedAgent = array<vec4u, 8>;

fn throng_packed(agent: ThrongAgent) -> ThrongPackedAgent {
    let playback = agent.playback;
    return array(
        bitcast<vec4u>(vec4f(agent.position, agent.scale)),
        bitcast<vec4u>(agent.rotation),
        vec4u(bitcast<vec3u>(agent.colour), agent.hidden),
        bitcast<vec4u>(agent.data),
        vec4u(bitcast<vec3u>(vec3f(agent.tint, agent.wind_phase, agent.fade)), agent.id),
        vec4u(playback.clips, bitcast<vec3u>(vec3f(playback.time, playback.speed, playback.blend))),
        vec4u(playback.start, playback.next_start),
        vec4u(bitcast<vec2u>(vec2f(playback.next_time, playback.next_speed)), playback.unused),
    );
}

// Unturned, white and whole. It plays what its placed thing does, and its ID is its index.
fn throng_agent(position: vec3f) -> ThrongAgent {
    let playback = throng_loop(0x7fffu, vec2u());
    return ThrongAgent(position, 1.0, throng_yaw(0.0), vec3f(1.0), 0u, vec4f(), 0.0, 0.0, 1.0, 0xffffffffu, playback);
}

// A turn about the vertical, anticlockwise seen from above.
fn throng_yaw(radians: f32) -> vec4f {
    return vec4f(0.0, sin(radians / 2.0), 0.0, cos(radians / 2.0));
}

fn throng_later(time: vec2u, seconds: f32) -> vec2u {
    let fraction = time.y + u32(min(fract(seconds), 0.99999994) * 4294967296.0);
    return vec2u(time.x + bitcast<u32>(i32(floor(seconds))) + u32(fraction < time.y), fraction);
}

fn throng_seconds_since(start: vec2u, now: vec2u) -> f32 {
    return f32(bitcast<i32>(now.x - start.x - u32(now.y < start.y))) + f32(now.y - start.y) / 4294967296.0;
}

// Afterwards `time` and `speed` may be set, as on a `Playback`.
fn throng_loop(clip: u32, start: vec2u) -> ThrongPlayback {
    return ThrongPlayback(clip | (clip << 16u), 0.0, 1.0, 0.0, start, vec2u(), 0.0, 1.0, vec2u());
}

fn throng_once(clip: u32, start: vec2u) -> ThrongPlayback {
    return throng_loop(clip | 0x8000u, start);
}

// The clip that it plays alone, or fades to.
fn throng_latest(playback: ThrongPlayback) -> ThrongPlayback {
    var alone = playback;
    if playback.blend < 0.0 {
        alone = throng_loop(playback.clips >> 16u, playback.next_start);
        alone.time = playback.next_time;
        alone.speed = playback.next_speed;
    }
    return alone;
}

fn throng_blend(playback: ThrongPlayback, clip: u32, weight: f32) -> ThrongPlayback {
    var mixed = throng_latest(playback);
    mixed.clips = (mixed.clips & 0xffffu) | ((clip | (mixed.clips & 0x8000u)) << 16u);
    mixed.blend = saturate(weight);
    return mixed;
}

fn throng_clip(playback: ThrongPlayback) -> u32 {
    return throng_latest(playback).clips & 0x7fffu;
}

// Seconds into the latest clip, not wrapped. One that plays once has ended when this reaches its duration.
fn throng_clip_time(playback: ThrongPlayback, now: vec2u) -> f32 {
    let alone = throng_latest(playback);
    return alone.time + alone.speed * throng_seconds_since(alone.start, now);
}

// As `Playback::fade_to`. The fade begins at the start of `next`.
fn throng_fade_to(playback: ThrongPlayback, next: ThrongPlayback, seconds: f32) -> ThrongPlayback {
    var fade = playback;
    if playback.blend > 0.5 {
        fade.clips >>= 16u;
    } else if playback.blend < 0.0 && throng_seconds_since(playback.next_start, next.start) > -0.5 * playback.blend {
        fade = throng_latest(playback);
    }
    let clips = (fade.clips & 0xffffu) | (next.clips << 16u);
    return ThrongPlayback(clips, fade.time, fade.speed, -max(seconds, 1e-30), fade.start, next.start, next.time, next.speed, vec2u());
}
