//! The part of a host's shadow map that casters may fall on.

use glam::{BVec3, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles};

use super::cells::Seen;
use crate::layout::uniforms::COVER_STRIPS;

const STRIPS: usize = COVER_STRIPS as usize;
const WHOLE: [Vec2; 2] = [Vec2::NEG_ONE, Vec2::ONE];

/// The least and greatest corner of a cell in clip space.
fn outline(Seen { place, .. }: &Seen, clip: Mat4) -> [Vec2; 2] {
    let middle = clip * place.centre.extend(1.0);
    let ends = if clip.row(3) == Vec4::W {
        let half = (clip.abs() * place.half.extend(0.0)).xy();
        [middle.xy() - half, middle.xy() + half]
    } else {
        let mut ends = [Vec2::MAX, Vec2::MIN];
        for bits in 0..8 {
            let signs = BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0);
            let corner = middle + clip * Vec3::select(signs, place.half, -place.half).extend(0.0);
            if corner.w <= 0.0 {
                return WHOLE;
            }
            ends = [ends[0].min(corner.xy() / corner.w), ends[1].max(corner.xy() / corner.w)];
        }
        ends
    };
    if ends.iter().all(|end| end.is_finite()) { ends } else { WHOLE }
}

/// `Frame::covered_rows`, for the cells that are seen and the planes that bound what is read; or for the whole map.
pub fn covered_rows(known: Option<(&[Seen], &[Vec4])>, clip: Mat4, size: [u32; 2]) -> [Vec4; STRIPS / 2] {
    let Some((seen, planes)) = known else { return [Vec4::new(-1.0, 1.0, -1.0, 1.0); _] };
    // An impostor's card may reach a little past its cell.
    let slack = 8.0 / Vec2::from(size.map(|side| side as f32));
    let strip_at = |y: f32| (((y + 1.0) / 2.0 * STRIPS as f32) as usize).min(STRIPS - 1);
    let mut spans = [[1f32, -1f32]; STRIPS];
    for [least, most] in seen.iter().map(|seen| outline(seen, clip)) {
        let [least, most] = [least - slack, most + slack];
        for span in &mut spans[strip_at(least.y)..=strip_at(most.y)] {
            *span = [span[0].min(least.x), span[1].max(most.x)];
        }
        if least.max_element() <= -1.0 && most.min_element() >= 1.0 {
            break;
        }
    }
    let to_clip = clip.as_dmat4().inverse().transpose();
    for plane in planes.iter().map(|plane| (to_clip * plane.as_dvec4()).as_vec4()) {
        for (strip, span) in spans.iter_mut().enumerate() {
            let [bottom, top] = [strip, strip + 1].map(|edge| edge as f32 * 2.0 / STRIPS as f32 - 1.0);
            let room = (plane.y * bottom).max(plane.y * top) + plane.z.max(0.0) + plane.w;
            match plane.x {
                0.0 => {}
                0.0.. => span[0] = span[0].max(-room / plane.x - slack.x),
                _ => span[1] = span[1].min(-room / plane.x + slack.x),
            }
        }
    }
    let spans =
        spans.map(|span| span.map(|x| x.clamp(-1.0, 1.0))).map(|[left, right]| [left, right.max(left)]);
    std::array::from_fn(|row| Vec4::from_slice(spans[2 * row..][..2].as_flattened()))
}
