// From a playback and a time to the clips that show. `playback.rs` in throng-scene has the same rules.

#if SKIN
// Equal cues give equal poses. The clip after a model's last is its rest pose.
struct Cue {
    clips: vec2u,
    seconds: vec2f,
    // The second clip's share.
    weight: f32,
}

fn playback_within(own: Playback, outer: Playback) -> Playback {
    if (own.clips & NO_CLIP) != NO_CLIP {
        return own;
    }
    var both = outer;
    both.next_start = clock_sum(own.start, outer.next_start);
    both.next_time += select(own.time, 0.0, ((outer.clips >> 16u) & PLAYS_ONCE) != 0u);
    both.next_speed *= own.speed;
    both.start = clock_sum(own.start, outer.start);
    both.time = own.time + outer.time;
    both.speed = own.speed * outer.speed;
    if own.blend < 0.0 {
        // It fades from whichever of its thing's clips weighs more by then.
        let has_faded = outer.blend < 0.0 && clock_seconds(clock_since(both.next_start, own.next_start)) > -0.5 * outer.blend;
        var fade = own;
        fade.clips = select(outer.clips & 0xffffu, outer.clips >> 16u, has_faded || outer.blend > 0.5) | (own.clips & 0xffff0000u);
        fade.start = select(both.start, both.next_start, has_faded);
        fade.time = select(both.time, both.next_time, has_faded);
        fade.speed = select(both.speed, both.next_speed, has_faded);
        return fade;
    }
    return both;
}

// To a multiple of the greatest power of two up to `grain`, so that near and far figures land on the same values.
fn rounded_to(value: f32, grain: f32) -> f32 {
    let unit = bitcast<f32>(bitcast<u32>(max(grain, 1e-9)) & 0x7f800000u);
    return select(value, round(value / unit) * unit, grain > 1e-6);
}

// Where a clip stands, `span` after its start. Rounding it moves no vertex more than half of `grain` model units.
fn clip_seconds(clip: u32, is_once: bool, time: f32, speed: f32, span: vec2u, grain: f32) -> f32 {
    let facts = bitcast<vec4f>(motion_texel(1u + 2u * clip));
    let duration = facts.x;
    var played = speed * clock_seconds(span);
    if !is_once && abs(played) > 64.0 {
        let exact = clock_product(clock_magnitude(span), as_clock(min(abs(speed), 1e9)));
        let loops = f32(clock_product(exact, motion_texel(2u + 2u * clip).xy).y) * TICK + f32(exact.x) * facts.w;
        played = sign(played) * loops * duration;
    }
    var seconds = time + played;
    if !is_once {
        seconds -= floor(seconds / max(duration, 1e-9)) * duration;
        // A quotient that is rounded down would leave a whole loop.
        seconds = select(seconds, 0.0, seconds >= duration);
    }
    let rounded = rounded_to(seconds, min(grain / max(facts.y, 1e-9), duration));
    return select(clamp(rounded, 0.0, duration), duration, seconds >= duration);
}

// `grain` is in model units, and in shares of the second clip. Zeros give the exact pose.
fn cue_of(playback: Playback, now: vec2u, grain: vec2f) -> Cue {
    let rest = motion_texel(0u).x;
    let words = vec2u(playback.clips, playback.clips >> 16u);
    let clips = min(words & vec2u(NO_CLIP), vec2u(rest));
    let once = (words & vec2u(PLAYS_ONCE)) != vec2u();
    let fades = playback.blend < 0.0;
    let spans = array(clock_since(playback.start, now), clock_since(select(playback.start, playback.next_start, fades), now));
    var weight = select(0.0, saturate(playback.blend), all(clips < vec2u(rest)));
    if fades {
        let since = clock_seconds(spans[1]);
        weight = select(saturate(since / -playback.blend), 1.0, since + 1e-20 >= -playback.blend);
    }
    weight = rounded_to(weight, min(grain.y, 0.5));
    var seconds = vec2f();
    if weight < 1.0 {
        seconds.x = clip_seconds(clips.x, once.x, playback.time, playback.speed, spans[0], grain.x / (1.0 - weight));
    }
    if weight > 0.0 {
        let timing = select(vec2f(playback.time, playback.speed), vec2f(playback.next_time, playback.next_speed), fades);
        seconds.y = clip_seconds(clips.y, once.y, timing.x, timing.y, spans[1], grain.x / weight);
    }
    if weight > 0.0 && weight < 1.0 {
        return Cue(clips, seconds, weight);
    }
    return Cue(select(clips.xx, clips.yy, weight > 0.0), vec2f(seconds.x + seconds.y, 0.0), 0.0);
}
#endif
