//! The strips of impostors that a frame bakes.

use super::setups::{Setup, Setups};
use crate::layout::tables::ROW_TEXELS;
use crate::layout::uniforms::Call;
use crate::resident::impostors::Strip;
use crate::resident::shards::Piece;
use crate::resident::{Resident, parts};
use crate::shader::flags::Flags;

/// One strip of an impostor, and how each piece of its model is drawn into it.
pub struct Bake {
    pub strip: Strip,
    /// Its first row in the texture that it is baked in. One that is not below the last starts a new pass.
    pub row: u32,
    pub views: u32,
    pub pieces: Vec<Setup>,
}

/// For drawing a bucket at rest, into an impostor.
pub fn baking(setups: &mut Setups<'_>, bucket: u32, call: Call) -> Setup {
    let setup = setups.unlit(bucket, call, Flags::STREAMED);
    Setup { flags: setup.flags - (Flags::WIND | Flags::FADE | Flags::FOLDED | Flags::SURFACE_CUTS), ..setup }
}

pub fn bakes(strips: Vec<Strip>, resident: &Resident, setups: &mut Setups<'_>) -> Vec<Bake> {
    let mut next_row = 0;
    let bake = |strip: Strip| {
        let thing = resident.things[strip.thing].as_ref()?;
        let (tabled, size) = (thing.tabled.as_ref()?, strip.size);
        // Rounding depends on the row, so one that takes several frames keeps to its own.
        let row = if size.rows() > ROW_TEXELS / 4 {
            strip.number * size.view_size
        } else if next_row + size.view_size > ROW_TEXELS {
            0
        } else {
            next_row
        };
        next_row = row + size.view_size;
        let call = Call { subject: row, first: strip.number * size.views_in_row(), ..Call::default() };
        let geometry = &thing.look.geometry;
        let piece = |piece: &Piece| {
            let number = geometry.part_number(piece.shard, piece.slot);
            let mut setup = baking(setups, tabled.buckets[number], call);
            setup.offsets.part = setups.uniforms.push(&parts::for_baking(thing, &tabled.parts[number], size));
            setup
        };
        let pieces = geometry.levels[thing.baked_level()].iter().map(piece).collect();
        Some(Bake { strip, row, views: size.views_in_row().min(size.views.pow(2) - call.first), pieces })
    };
    strips.into_iter().filter_map(bake).collect()
}
