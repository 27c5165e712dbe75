//! The key to the colours of levels.

use eframe::egui::{Color32, FontId, Painter, Rect, Rgba, vec2};
use throng::Show;

use crate::report::grouped;

const ROW: f32 = 18.0;
const MARGIN: f32 = 8.0;

/// Paints a row for each of the `levels`, with its instances, in the picture's lower left corner.
pub fn legend(painter: &Painter, levels: impl Iterator<Item = (usize, u64)>) {
    let text = |(level, count)| {
        let words = format!("Level {level}: {}", grouped(count));
        (level, painter.layout_no_wrap(words, FontId::proportional(13.0), Color32::WHITE))
    };
    let rows: Vec<_> = levels.map(text).collect();
    let Some(width) = rows.iter().map(|row| row.1.size().x).reduce(f32::max) else { return };
    let size = vec2(ROW + width, ROW * rows.len() as f32);
    let mut at = painter.clip_rect().left_bottom() + vec2(2.0 * MARGIN, -2.0 * MARGIN - size.y);
    painter.rect_filled(Rect::from_min_size(at, size).expand(MARGIN), 4.0, Color32::from_black_alpha(190));
    for (level, words) in rows {
        let [red, green, blue] = Show::level_colour(level);
        let swatch = Rect::from_min_size(at + vec2(0.0, 2.0), vec2(12.0, 12.0));
        painter.rect_filled(swatch, 2.0, Rgba::from_rgb(red, green, blue));
        painter.galley(at + vec2(ROW, 0.0), words, Color32::WHITE);
        at.y += ROW;
    }
}
