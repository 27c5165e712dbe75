//! The error of a group's simpler version.
//!
//! Drawing pictures of every group would take minutes. So its shade is compared point by point, and the size of pixel
//! that hides the difference follows from a rule that is fitted to the verdicts of the judge of whole levels.

use glam::{Vec2, Vec3, Vec3A, Vec4Swizzles};

use super::fit::Sample;
use super::sheet::Sheet;
use crate::Material;
use crate::levels::distance::{farthest_inside, farthest_point};
use crate::levels::judge::{MOST_WRONG, UNSEEN};
use crate::levels::nearest::Nearest;
use crate::levels::paint::{Paint, squared_difference, uv_density};
use crate::levels::topology::{area_vector, corners, mix};

/// A change of shade of twice `UNSEEN` is hidden by a pixel of this many edges; a greater one by more, up to `MOST_EDGES`.
const EDGES_TO_HIDE: f32 = 0.1;
const STEEPNESS: f32 = 1.4;
const MOST_EDGES: f32 = 4.0;
/// The change of shade as the square root of a vertex's colour changes by 1.
const SHADE_PER_TINT: f32 = 0.5;
/// The worst places of two levels seldom coincide, so this share of the distance so far is added to a new one.
const CARRIED_DISTANCE: f32 = 0.5;
/// Fitting averages away the rest of the changes of shade so far.
const CARRIED_SHADE: f32 = 0.6;
/// One point that changes by this many times what is unseen is a mark, and is missed until it is a pixel wide.
const MARK: f32 = 6.0;

/// How far a version is from the full model.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Drift {
    /// The most that its surface or its texels have moved, in model units.
    pub distance: f32,
    /// What its shade has changed by, at all but a few points.
    pub shade: f32,
    /// In model units.
    pub error: f32,
}

impl Drift {
    pub fn max(self, other: Self) -> Self {
        Self {
            distance: self.distance.max(other.distance),
            shade: self.shade.max(other.shade),
            error: self.error.max(other.error),
        }
    }
}

/// The change of shade as a normal's tip moves by 1. A highlight shows more.
pub(super) fn shade_per_tilt(material: &Material) -> f32 {
    let gloss = (0.6 - material.roughness).max(0.0) / 0.6 * material.specular.max(material.metallic).min(1.0);
    if material.unlit { 0.0 } else { 0.35 * (1.0 + 2.0 * gloss) }
}

/// The changes of shade at a group's points.
pub(super) struct Changes {
    /// What the version that it was made from had already.
    before: Drift,
    edges_to_hide: f32,
    shades: Vec<f32>,
    /// The size of pixel that hides each change that can be seen.
    pixels: Vec<f32>,
    widest_mark: f32,
}

impl Changes {
    /// Vertices that are not fitted keep their own normals, which turn a rough surface to blotches.
    pub fn after(mut before: Drift, is_fitted: bool) -> Self {
        before.shade *= if is_fitted { CARRIED_SHADE } else { 1.0 };
        let edges_to_hide = EDGES_TO_HIDE * if is_fitted { 1.0 } else { 2.0 };
        Self { before, edges_to_hide, shades: Vec::new(), pixels: Vec::new(), widest_mark: 0.0 }
    }

    /// `edges` are the lengths of those round the point, before and after.
    #[inline]
    pub fn add(&mut self, shade: f32, edges: impl FnOnce() -> [f32; 2]) {
        let excess = shade.hypot(self.before.shade) / UNSEEN - 1.0;
        self.shades.push(shade);
        if excess > 0.0 {
            let [before, after] = edges();
            self.pixels.push(after * (self.edges_to_hide * excess.powf(STEEPNESS)).min(MOST_EDGES));
            self.widest_mark = self.widest_mark.max(before * (shade / UNSEEN / MARK - 1.0).min(1.0));
        }
    }

    pub fn drift(mut self, distance: f32) -> Drift {
        let forgiven = (self.shades.len() as f32 * MOST_WRONG) as usize;
        let worst = |list: &mut [f32]| match forgiven < list.len() {
            true => *list.select_nth_unstable_by(forgiven, |a, b| b.total_cmp(a)).1,
            false => 0.0,
        };
        let distance = (CARRIED_DISTANCE * self.before.distance + distance).max(self.before.distance);
        Drift {
            distance,
            shade: worst(&mut self.shades).hypot(self.before.shade),
            error: self.before.error.max(distance).max(worst(&mut self.pixels)).max(self.widest_mark),
        }
    }
}

pub(super) fn edge_of(points: [Vec3; 3]) -> f32 {
    (2.0 * area_vector(points).length()).sqrt()
}

/// A group's simpler version.
pub(super) struct Simpler<'a> {
    /// Over the sheet's vertices, as are the other lists.
    pub faces: &'a [[u32; 3]],
    pub tree: &'a Nearest,
    pub normals: &'a [Vec3A],
    pub colours: &'a [Vec3A],
}

/// `paint_of` takes a part.
pub(super) fn measure<'p>(
    sheet: &Sheet,
    simpler: &Simpler,
    samples: &[Sample],
    paint_of: impl Fn(u32) -> &'p Paint,
    mut changes: Changes,
) -> Drift {
    let Sheet { faces, points, normals, uvs, colours, .. } = sheet;
    let (mut moved, mut creases) = (0.0_f32, Vec::new());
    for &Sample { from: (face, here), to, .. } in samples {
        let (own, paint) = (corners(points, face), paint_of(sheet.part_of(face[0])));
        creases.extend((here.max_element() < 1.0 || to.is_none()).then(|| own[here.max_position()]));
        let Some((other, there)) = to else {
            changes.add(1.0, || [edge_of(own); 2]);
            continue;
        };
        let theirs = corners(points, other);
        moved = moved.max(mix(own, here).distance(mix(theirs, there)));
        let tilt = mix(corners(normals, face), here).normalize_or_zero()
            - mix(corners(simpler.normals, other), there).normalize_or_zero();
        let mut shade = tilt.length() * shade_per_tilt(&paint.material);
        if !colours.is_empty() {
            let [from, to] = [mix(corners(colours, face), here), mix(corners(simpler.colours, other), there)];
            shade += (from.abs().sqrt() - to.abs().sqrt()).abs().max_element() * SHADE_PER_TINT;
        }
        changes.add(shade, || [edge_of(own), edge_of(theirs)]);
        if paint.textured && there.max_element() < 1.0 {
            let [from, to] = [mix(corners(uvs, face), here), mix(corners(uvs, other), there)];
            let density = uv_density(own, corners(uvs, face));
            let runs = Vec2::new((to - from).xy().length(), (to - from).zw().length());
            let slid = |set: usize| if paint.sets_read()[set] { runs[set] / density[set] } else { 0.0 };
            // Across a seam, UVs say nothing of distance.
            let slid = slid(0).max(slid(1)).min(edge_of(theirs));
            let look = |uvs| paint.finish(uvs, density * slid / 2.0).look();
            if slid > moved && squared_difference(look(from), look(to)) > UNSEEN * UNSEEN {
                moved = slid;
            }
        }
    }
    moved = farthest_point(simpler.tree, &creases, moved);
    changes.drift(farthest_inside(&Nearest::new(points, faces), points, simpler.faces, moved))
}
