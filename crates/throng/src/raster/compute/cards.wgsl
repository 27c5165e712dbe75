// Impostors in the compute rasteriser.

// A thread fills at most this many pixels itself, since its neighbours wait for it.
const SMALL_CARD = 32u;

fn card_box(screen: ScreenCard) -> Box {
    return box_round(screen.centre - screen.half, screen.centre + screen.half);
}

// Visits every `stride`th pixel of `box`, from `start`.
fn fill_card(screen: ScreenCard, fade: vec2u, index: u32, box: Box, start: vec2u, stride: vec2u) {
    let nearest_depth = card_front(screen.card);
    if !box_matters(box, nearest_depth) {
        return;
    }
    let rows = depth_rows(screen.card);
    var at = start;
    while at.y < box.size.y && start.x < box.size.x {
        let pixel = box.first + at;
        if fade_covers(fade, pixel) && may_win(pixel, nearest_depth) {
            let hit = hit_pixel(screen, pixel, fade.y);
            let depth = card_depth(rows, hit);
            if hit.texel.y != 0u && depth > 0.0 && depth <= 1.0 {
                write_pixel(pixel, depth, index, 0u);
            }
        }
        at.x += stride.x;
        if at.x >= box.size.x {
            at = vec2u(start.x, at.y + stride.y);
        }
    }
}

fn draw_picked(section: Section, picked: Picked) {
    let instance = enter(picked.entry, picked.index);
    let screen = screen_card(instance);
    let box = card_box(screen);
    var card: Triangle;
    card.entry = picked.index;
    if box_area(box) <= SMALL_CARD || !queue_tiles(section, card, box) {
        fill_card(screen, instance.fade, picked.index, box, vec2u(), vec2u(1u));
    }
}

fn fill_tile(card: Triangle, start: vec2u) {
    let instance = enter(entry_at(card.entry), card.entry);
    let screen = screen_card(instance);
    fill_card(screen, instance.fade, card.entry, tile_of(card_box(screen), card.place), start, vec2u(8u, 4u));
}
