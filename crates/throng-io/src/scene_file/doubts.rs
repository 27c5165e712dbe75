//! Values that are allowed, but are probably not what was meant.

use throng_model::linear_from_srgb;
use throng_scene::{NoteKind, Notes};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const COLOUR_KEYS: [&str; 6] = ["colour", "color", "zenith", "horizon", "ground", "ambient"];

/// Warns of the first colour that looks like sRGB bytes, since as linear light it would draw white.
pub(super) fn note_byte_colours(document: &DeTable, notes: &mut Notes) {
    let Some((key, bytes)) = byte_colour(document) else { return };
    let linear = bytes.map(|byte| linear_from_srgb(f32::from(byte) / 255.0));
    let message = format!(
        "`{key} = {bytes:?}` looks like sRGB bytes, but colours are linear, with white at 1; \
         that colour is {linear:.3?}"
    );
    notes.warn_of(NoteKind::SceneFile, "scene", message);
}

fn byte_colour<'a>(table: &'a DeTable) -> Option<(&'a str, [u8; 3])> {
    table.iter().find_map(|(key, value)| match value.get_ref() {
        DeValue::Table(inner) => byte_colour(inner),
        DeValue::Array(items) if COLOUR_KEYS.contains(&key.get_ref().as_ref()) => {
            Some((key.get_ref().as_ref(), as_bytes(items)?))
        }
        DeValue::Array(items) => items.iter().find_map(|item| byte_colour(item.get_ref().as_table()?)),
        _ => None,
    })
}

/// Glowing things pass 1 too, but seldom by this much in whole numbers.
fn as_bytes(items: &[Spanned<DeValue>]) -> Option<[u8; 3]> {
    let byte = |item: &Spanned<DeValue>| {
        let integer = item.get_ref().as_integer()?;
        u8::from_str_radix(integer.as_str(), integer.radix()).ok()
    };
    let [r, g, b] = items else { return None };
    Some([byte(r)?, byte(g)?, byte(b)?]).filter(|bytes| bytes.iter().any(|&byte| byte > 32))
}
