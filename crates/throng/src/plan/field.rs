//! Lays the levels of the sky's field round the camera, and finds what is in each. `docs/architecture.md` has the method.

use std::hash::{Hash, Hasher};

use glam::{DVec3, Vec3};
use rustc_hash::FxHasher;
use throng_scene::Scene;
use throng_scene::internal::{kept_below, split_position};

use super::cells::drawable;
use crate::layout::light::{FIELD_LEVELS, FIELD_REACH, FIELD_SIDE, Field, FieldPlace, Occluding, SplatJob};
use crate::layout::work::JOB_SLOTS;
use crate::resident::Resident;
use crate::resident::instances::{Cell, Stored};
use crate::resident::thing::Thing;

/// A level moves in steps of this many voxels, so most frames of a moving camera leave the coarse ones as they are.
const SNAP: f64 = 4.0;
/// Voxels from its middle within which a thing may add to a level.
const GATHERED: f64 = FIELD_SIDE as f64 / 2.0 + 3.0;
/// However large a scene is, what is near the camera gets voxels of this many octaves of a metre.
const NEAR_OCTAVE: i32 = -2;

#[derive(Clone, Copy)]
struct Level {
    middle: DVec3,
    /// In metres.
    voxel: f64,
}

/// A cell of a thing that hides the sky, and the finest level that it touches.
struct Member<'a> {
    thing: &'a Thing,
    cell: &'a Cell,
    first_level: usize,
}

pub struct FieldPlan<'a> {
    focus: DVec3,
    /// The last is not lit.
    levels: Vec<Level>,
    members: Vec<Member<'a>>,
    density_scale: f32,
}

/// What the GPU is to put into the field.
#[derive(Default)]
pub struct Splatting {
    pub occludings: Vec<Occluding>,
    /// Each with its page of instances, in order of those.
    pub jobs: Vec<(u32, SplatJob)>,
}

/// The point that the levels are laid round, and the metres from it within which nothing needs detail.
fn focus_of(scene: &Scene, [min, max]: [DVec3; 2]) -> (DVec3, f64) {
    let (camera, projection) = (&scene.camera, scene.camera.projection(1.0, true));
    if !camera.is_orthographic() {
        return (camera.position(), f64::from(projection.w_axis.z.abs() * FIELD_REACH));
    }
    // Parallel rays see as much detail far away as near, so it is where the middle one passes the scene.
    let (forward, to_middle) = (camera.forward().as_dvec3(), min.midpoint(max) - camera.position());
    let along = if forward.y.abs() > 0.2 { to_middle.y / forward.y } else { to_middle.dot(forward) };
    (
        (camera.position() + forward * along.max(0.0)).clamp(min, max),
        f64::from(0.5 / projection.y_axis.y.abs()),
    )
}

fn apart(point: DVec3, cell: &Cell) -> f64 {
    (cell.bounds.min - point).max(point - cell.bounds.max).max_element().max(0.0)
}

impl<'a> FieldPlan<'a> {
    /// `None` if nothing hides the sky.
    pub fn new(scene: &Scene, resident: &'a Resident, render_layers: u32) -> Option<Self> {
        let hides = |thing: &&Thing| {
            thing.occluder.as_ref().is_some_and(|it| it.shapes.is_some()) && thing.hides_sky()
        };
        let things = drawable(&resident.things, render_layers).map(|it| it.1).filter(hides);
        let cells: Vec<_> =
            things.flat_map(|thing| thing.copies.cells.iter().map(move |cell| (thing, cell))).collect();
        let corners = cells.iter().map(|(_, cell)| [cell.bounds.min, cell.bounds.max]);
        let [min, max] = corners.reduce(|all, own| [all[0].min(own[0]), all[1].max(own[1])])?;
        let (focus, least) = focus_of(scene, [min, max]);
        let octave = |metres: f64| (metres / f64::from(FIELD_REACH)).log2().ceil().clamp(-20.0, 24.0) as i32;
        let nearest =
            octave(cells.iter().map(|(_, cell)| apart(focus, cell)).fold(f64::MAX, f64::min).max(least));
        let whole = octave(1.4 * (max - focus).max(focus - min).max_element());
        let finest = nearest.max((whole + 1 - FIELD_LEVELS as i32).min(NEAR_OCTAVE));
        let level = |octave: i32| {
            let voxel = 2f64.powi(octave);
            Level { middle: (focus / (SNAP * voxel)).round() * (SNAP * voxel), voxel }
        };
        let levels: Vec<_> =
            (finest..=whole.clamp(finest, finest + FIELD_LEVELS as i32 - 1) + 1).map(level).collect();
        let member = |(thing, cell)| {
            let first_level =
                levels.iter().position(|level| apart(level.middle, cell) < GATHERED * level.voxel)?;
            Some(Member { thing, cell, first_level })
        };
        let members = cells.into_iter().filter_map(member).collect();
        Some(Self { focus, levels, members, density_scale: scene.detail.density_scale })
    }

    /// For each level, a number that changes if what it holds does. `light` stands for the sun and the sky.
    pub fn signatures(&self, light: u64) -> Vec<u64> {
        let mut hashers = vec![FxHasher::default(); self.levels.len()];
        for Member { thing, cell, first_level } in &self.members {
            let bounds = [cell.bounds.min, cell.bounds.max].map(|corner| corner.to_array().map(f64::to_bits));
            (thing.id, thing.copies.revision, bounds).hash(&mut hashers[*first_level]);
        }
        let mut so_far = FxHasher::default();
        (light, self.density_scale.to_bits(), self.levels.len()).hash(&mut so_far);
        let sign = |(level, own): (&Level, FxHasher)| {
            own.finish().hash(&mut so_far);
            let mut whole = so_far.clone();
            (level.middle.to_array().map(f64::to_bits), level.voxel.to_bits()).hash(&mut whole);
            whole.finish()
        };
        self.levels.iter().zip(hashers).map(sign).collect()
    }

    /// As shaders read it from `eye`.
    pub fn uniform(&self, eye: DVec3, unit: f32) -> Field {
        let (focus, levels) = ((self.focus - eye).as_vec3(), self.levels.len() as u32 - 1);
        let mut field = Field { focus, levels, unit, ..Field::default() };
        let corner = |level: &Level| level.middle - level.voxel * f64::from(FIELD_SIDE / 2);
        for (number, level) in self.levels.iter().enumerate() {
            let (tile, offset) = split_position(corner(level));
            let in_next = self
                .levels
                .get(number + 1)
                .map_or(DVec3::ZERO, |next| (corner(level) - corner(next)) / next.voxel);
            field.corners[number] = (corner(level) - eye).as_vec3().extend(level.voxel.recip() as f32);
            field.places[number] =
                FieldPlace { tile, offset, in_next: in_next.as_vec3(), ..FieldPlace::default() };
        }
        field
    }

    /// All that touches the finest `levels`.
    pub fn splatting(&self, levels: usize) -> Splatting {
        let mut splatting = Splatting::default();
        for members in self.members.chunk_by(|a, b| a.thing.id == b.thing.id) {
            let thing = members[0].thing;
            let (Stored::Gpu(storage), Some(described)) = (&thing.copies.stored, self.occluding(thing))
            else {
                continue;
            };
            let occluding = splatting.occludings.len() as u32;
            splatting.occludings.push(described);
            for Member { cell, first_level, .. } in members.iter().filter(|it| it.first_level < levels) {
                for stretch in storage.stretches(cell.slots.clone()) {
                    let count = stretch.slots.len() as u32;
                    splatting.jobs.extend((0..count).step_by(JOB_SLOTS as usize).map(|start| {
                        let (first_slot, count) =
                            (stretch.first_in_page + start, (count - start).min(JOB_SLOTS));
                        let (first_level, seed) = (*first_level as u32, described.area.to_bits());
                        (stretch.page, SplatJob { first_slot, count, occluding, first_level, seed })
                    }));
                }
            }
        }
        splatting.jobs.sort_by_key(|job| job.0);
        splatting
    }

    fn occluding(&self, thing: &Thing) -> Option<Occluding> {
        let (occluder, stated) = (thing.occluder.as_ref()?, &thing.stated);
        let start = 4 * occluder.shapes.as_ref()?.start();
        let Occluding { first_facet, first_surfel, .. } = occluder.described;
        Some(Occluding {
            first_facet: start + first_facet,
            first_surfel: start + first_surfel,
            colour: Vec3::from(stated.colour),
            opacity: stated.style.opacity(),
            range: thing.range().unwrap_or(f32::MAX).min(1e30),
            kept_below: kept_below(if stated.is_many { self.density_scale } else { 1.0 }),
            is_faded: thing.copies.traits.faded.into(),
            is_rigid: thing.keeps_its_shape().into(),
            ..occluder.described
        })
    }
}
