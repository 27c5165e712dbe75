//! The panel's text. The page carries no font, so eframe has the browser draw each letter.

use eframe::egui::{ColorImage, Context, GlyphBitmap, GlyphRasterizer, RasterizedGlyph, Vec2};

/// Of the height of the type.
const SPACE_WIDTH: f32 = 0.28;
/// Systems' fonts are wider than the one that the panel was laid out for.
const SHRINK: f32 = 0.92;

/// Adds the spaces, which eframe leaves out.
pub fn set_up(context: &Context) {
    context.add_glyph_rasterizer(GlyphRasterizer::new("spaces", |request| {
        let image = ColorImage::from_rgba_unmultiplied([1, 1], &[0; 4]);
        let bitmap = GlyphBitmap { image, offset_px: Vec2::ZERO, is_color: false };
        (request.cluster == " ")
            .then_some(RasterizedGlyph { bitmap, advance_px: SPACE_WIDTH * request.font_size_px })
    }));
    context.all_styles_mut(|style| style.text_styles.values_mut().for_each(|font| font.size *= SHRINK));
}
