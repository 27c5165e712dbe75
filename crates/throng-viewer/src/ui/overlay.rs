//! Lines and labels painted over the picture.

use eframe::egui::{Align2, Color32, FontId, Painter, Pos2, Rect, vec2};
use throng::Camera;
use throng::glam::{BVec3, DMat4, DVec3, DVec4};

/// More boxes than this are a solid smear, and slow to paint.
const MOST_CELLS: usize = 2000;

/// A box's corners. Bits 0, 1 and 2 of the index choose the greater x, y and z.
pub fn corners([min, max]: [DVec3; 2]) -> [DVec3; 8] {
    std::array::from_fn(|i| DVec3::select(BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), max, min))
}

pub struct Overlay {
    painter: Painter,
    rect: Rect,
    eye: DVec3,
    to_clip: DMat4,
}

impl Overlay {
    pub fn new(painter: Painter, rect: Rect, camera: &Camera) -> Self {
        let to_clip = camera.projection(rect.aspect_ratio(), true).as_dmat4() * camera.view();
        Self { painter, rect, eye: camera.position(), to_clip }
    }

    fn on_screen(&self, clip: DVec4) -> Pos2 {
        self.rect.center()
            + vec2((clip.x / clip.w) as f32, (-clip.y / clip.w) as f32) * self.rect.size() / 2.0
    }

    /// The ends of the part of a line that is in view.
    fn visible_part(&self, from: DVec3, to: DVec3) -> Option<[Pos2; 2]> {
        let [a, b] = [from, to].map(|point| self.to_clip * point.extend(1.0));
        let margins = |p: DVec4| [p.w - p.x, p.w + p.x, p.w - p.y, p.w + p.y, p.w - p.z];
        let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
        for (start, end) in margins(a).into_iter().zip(margins(b)) {
            match (start < 0.0, end < 0.0) {
                (true, true) => return None,
                (true, false) => enters = enters.max(start / (start - end)),
                (false, true) => leaves = leaves.min(start / (start - end)),
                (false, false) => {}
            }
        }
        let ends = [enters, leaves].map(|share| self.on_screen(a.lerp(b, share)));
        (enters <= leaves && ends.iter().all(|end| end.is_finite())).then_some(ends)
    }

    /// Draws the twelve edges between eight [`corners`], and says whether any is in view.
    pub fn cage(&self, corners: [DVec3; 8], width: f32, colour: Color32) -> bool {
        let edges = (0..8).flat_map(|from| [1, 2, 4].map(|axis| (from, from | axis))).filter(|(a, b)| a != b);
        let mut seen = false;
        for ends in edges.filter_map(|(from, to)| self.visible_part(corners[from], corners[to])) {
            self.painter.line_segment(ends, (width, colour));
            seen = true;
        }
        seen
    }

    /// Draws the nearest cells in view.
    pub fn cells(&self, mut cells: Vec<[DVec3; 2]>) {
        let distance = |[min, max]: &[DVec3; 2]| self.eye.distance_squared(min.midpoint(*max));
        cells.sort_unstable_by(|a, b| distance(a).total_cmp(&distance(b)));
        let mut drawn = 0;
        for cell in cells {
            drawn += usize::from(self.cage(corners(cell), 1.0, Color32::CYAN));
            if drawn == MOST_CELLS {
                break;
            }
        }
    }

    /// Draws the first `depth` metres of what `camera` sees.
    pub fn frustum(&self, camera: &Camera, size: [u32; 2], depth: f64) {
        let far = size.map(f64::from);
        let corners = corners([DVec3::ZERO, DVec3::new(far[0], far[1], depth)]).map(|corner| {
            let ray = camera.ray([corner.x as f32, corner.y as f32], size);
            ray.origin + ray.direction * corner.z
        });
        self.cage(corners, 1.5, Color32::MAGENTA);
    }

    /// Hangs `text` under a point of the world, in type small enough for a few words to fit in `room` metres.
    pub fn label(&self, point: DVec3, room: f64, text: String) {
        let Some([at, _]) = self.visible_part(point, point) else { return };
        let scale = self.to_clip.row(0).truncate().length() / (self.to_clip * point.extend(1.0)).w;
        let points = (room * scale) as f32 * self.rect.width() / 2.0;
        let font = FontId::proportional((points / 8.5).floor().clamp(7.0, 13.0));
        let text = self.painter.layout_no_wrap(text, font, Color32::WHITE);
        let rect = Align2::CENTER_TOP.anchor_size(at + vec2(0.0, 6.0), text.size());
        self.painter.rect_filled(rect.expand(2.0), 3.0, Color32::from_black_alpha(150));
        self.painter.galley(rect.min, text, Color32::WHITE);
    }
}
