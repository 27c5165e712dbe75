//! Chooses which of a lane's surfaces are shaded after the draws. See `deferred.wgsl`.

use throng_scene::cull::View;

use crate::culling::tables::Lane;
use crate::shading::flags::Flags;

/// Each deferred surface is a pass over the screen, which pays once its bounds cover the screen this often.
const DEFERRED_OVERDRAW: f32 = 3.0;
/// A pixel has ten bits for its owner, and 0 is none.
pub const MOST_OWNERS: u32 = 1023;

/// Two words have no room for what these need, or there is too little shading to save.
const SHADED_AS_DRAWN: Flags = Flags::METAL_MAP
    .union(Flags::OCCLUSION_MAP)
    .union(Flags::EMISSIVE_MAP)
    .union(Flags::LIGHTMAP)
    .union(Flags::SURFACE_HOOK)
    .union(Flags::LIGHTING_HOOK)
    .union(Flags::UNLIT)
    .union(Flags::ADDITIVE)
    .union(Flags::DIAGNOSTIC);

pub fn is_worth_deferring(lane: &Lane<'_>, slot: usize, view: &View) -> bool {
    let flags = lane.item.flags | lane.item.surfaces[slot].flags;
    flags.intersects(Flags::CUTOUT | Flags::IMPOSTOR)
        && !flags.intersects(SHADED_AS_DRAWN)
        && overdraw(lane, flags.contains(Flags::IMPOSTOR), view) >= DEFERRED_OVERDRAW
}

/// Roughly how often the squares round a lane's impostors, or else its meshes, would cover the screen.
fn overdraw(lane: &Lane<'_>, impostors: bool, view: &View) -> f32 {
    let (item, rule, screen) = (lane.item, &lane.seen.rule, view.size[0] as f32 * view.size[1] as f32);
    let counts =
        |step: usize| (usize::from(rule.levels[step]) == item.group.model.levels().len()) == impostors;
    let (mut screens, mut instances) = (0.0, 0);
    for (index, in_view) in
        lane.seen.cells.iter().filter(|(_, cell)| counts(cell.steps[usize::from(impostors)]))
    {
        let (cell, [least, greatest]) = (&item.cells[*index], item.cells[*index].bounds.scales);
        // The camera may be in the middle of a cell.
        let distance =
            if view.orthographic { 1.0 } else { in_view.centre.length().max(in_view.half.length() / 2.0) };
        let across = rule.sphere.radius * (least + greatest) * view.pixels_per_metre / distance;
        screens += cell.live as f32 * (across * across / screen).min(1.0);
        instances += cell.live;
    }
    // An item too large for one page has a lane in each.
    let own: f32 = lane.bins().filter(|bin| counts(bin.step)).map(|bin| bin.capacity as f32).sum();
    screens * (own / instances as f32).min(1.0)
}
