//! Turns each source of instances into cells, and stores them where the culler needs them.

use std::sync::Arc;

use glam::DVec3;
use throng_model::{Model, Revision, Sphere};
use throng_scene::internal::{CellBounds, Cells, Group, Held, Record, Source};
use throng_scene::{Batch, GpuInstances, Instance, Layout, NoteKind, Notes, Scatter, Scene};

use super::geometry::Geometry;
use super::instances::rings::{Grown, Recipe};
use super::instances::{Cell, Demands, Holders, Instances, Stored};
use super::traits::{Traits, is_rich, only_bit};
use super::upload::Upload;
use crate::gpu::memory::Refusal;
use crate::layout::tables::{HELD_PAGE, RICH_PAGE};
use crate::shader::hooks::Hooks;

/// With no more instances than this, a thing has too few alike for sharing poses to pay.
const FEW: u64 = 256;
const UNHELD: &str = "what holds it is not drawn";

#[derive(Default)]
pub struct Copies {
    pub cells: Vec<Cell>,
    pub stored: Stored,
    pub traits: Traits,
    pub instances: u64,
    /// Of a batch, a buffer or a socket: one past the highest ID.
    pub slots: usize,
    pub notes: Notes,
    /// It changes whenever the instances of a cell may have.
    pub revision: Option<Revision>,
    /// The batch as it was cut. Other sources are stored afresh each frame.
    cut: Option<Arc<Cells>>,
}

/// Everything that storing a group's instances depends on, besides the group.
pub struct Storer<'a, 'b> {
    pub upload: &'a mut Upload<'b>,
    pub instances: &'a mut Instances,
    pub scene: &'a Scene,
    /// Where scatters are grown round.
    pub eye: DVec3,
    pub on_gpu: bool,
    pub sphere: Sphere,
    pub reads_parameters: bool,
    pub hooks: Option<&'a Hooks>,
    /// Whether a socket reads its instances.
    pub is_holder: bool,
    /// A socket's holders, their geometry, and the sphere that their cells are fitted to.
    pub holder: Option<(&'a Copies, &'a Geometry, Sphere)>,
}

impl Copies {
    pub fn is_batch(&self) -> bool {
        self.cut.is_some()
    }

    /// Lets go of where they are stored, so that it can be written over.
    pub fn release(&mut self) {
        (self.stored, self.cut) = (Stored::Nowhere, None);
    }

    pub fn are_of(&self, source: &Source) -> bool {
        // A note may name an object, whose key can change while its batch does not.
        match (source, &self.cut) {
            (Source::Objects(batch) | Source::Batch(batch), Some(cut)) => {
                self.notes.is_empty() && batch.is_cut_as(cut)
            }
            _ => false,
        }
    }
}

impl Storer<'_, '_> {
    pub fn store(&mut self, group: &Group) -> Result<Copies, Refusal> {
        let mut traits = Traits::of(group);
        // An agent that is hidden whole keeps its record if it holds something.
        traits.masked |=
            self.is_holder && matches!(&group.source, Source::Gpu(it) if it.layout() == Layout::Agent);
        let kind = RICH_PAGE * u32::from(self.is_holder || is_rich(&group.model, self.hooks, &traits));
        let mut copies = match &group.source {
            Source::Nothing => Copies::default(),
            Source::Objects(batch) | Source::Batch(batch) => self.batch(group, batch, &traits, kind)?,
            Source::Scatter(parts) => self.scatter(group, &parts.0, &parts.1, &parts.2, kind)?,
            Source::Gpu(source) => self.buffer(group, source, kind)?,
            Source::Socket(held, _) if self.on_gpu => {
                self.socket(held, if kind == 0 { 0 } else { kind | HELD_PAGE })?
            }
            Source::Socket(held, _) => {
                let batch = held.work_out().ok_or_else(|| Refusal::unusable(UNHELD))?;
                Copies { cut: None, ..self.batch(group, batch, &traits, kind)? }
            }
        };
        // A scatter's tile is told by its bounds.
        copies.revision = match (&group.source, &copies.cut) {
            (Source::Scatter(_), _) => copies.revision,
            (_, cut) => Some(cut.as_ref().map_or_else(Revision::fresh, |cut| cut.revision)),
        };
        copies.instances = copies.cells.iter().map(|cell| u64::from(cell.live)).sum::<u64>();
        copies.traits = Traits { is_crowd: copies.instances > FEW, range: copies.traits.range, ..traits };
        let (wanted, clips) = (usize::from(traits.played.clips), group.model.clips().len());
        if wanted > clips {
            let message =
                format!("clip {} is not played: clips count from 0, and its model has {clips}", wanted - 1);
            copies.notes.warn_of(NoteKind::MissingClip, &group.key, message);
        }
        Ok(copies)
    }

    fn scatter(
        &mut self,
        group: &Group,
        scatter: &Scatter,
        ground: &Model,
        placed: &Instance,
        kind: u32,
    ) -> Result<Copies, Refusal> {
        let wanted = group.style.range.unwrap_or(Scatter::DEFAULT_RANGE).max(0.0);
        let recipe = Recipe {
            scatter: scatter.clone(),
            ground: (ground.geometry_revision(), *placed),
            model: group.model.geometry_revision(),
            sphere: (self.sphere.centre, self.sphere.radius),
            range: wanted,
            kind: self.on_gpu.then_some(kind),
            budget: self.upload.context.memory.budget,
        };
        let Instances { rings, pages, fills, .. } = self.instances;
        let Grown { cells, stored, range, is_out_of_range, revision } =
            rings.grow(self.upload, pages, fills, recipe, [&group.model, ground], self.eye)?;
        let traits = Traits { range: Some(range), ..Traits::default() };
        let mut copies = Copies { cells, stored, traits, revision: Some(revision), ..Copies::default() };
        let digits = if range < 1.0 { 2 } else { 0 };
        if range < wanted.min(1e9) {
            let message = format!(
                "its range is shortened from {wanted} m to {range:.digits$} m to fit the memory budget of a scatter"
            );
            copies.notes.warn_of(NoteKind::Memory, &group.key, message);
        }
        if is_out_of_range && group.style.visible {
            let message = format!(
                "none of it is drawn: the camera is farther than its range, {range:.digits$} m, from its ground"
            );
            copies.notes.warn_of(NoteKind::OutOfRange, &group.key, message);
        }
        Ok(copies)
    }

    /// Its copies are in order of ID, so they make one cell.
    fn socket(&mut self, held: &Held, kind: u32) -> Result<Copies, Refusal> {
        let (theirs, geometry, fitted) = self.holder.ok_or_else(|| Refusal::unusable(UNHELD))?;
        let (Stored::Gpu(storage), Some(first)) = (&theirs.stored, theirs.cells.first()) else {
            return Ok(Copies::default());
        };
        let mut bounds = theirs.cells.iter().map(|cell| cell.bounds).fold(first.bounds, |a, b| CellBounds {
            min: a.min.min(b.min),
            max: a.max.max(b.max),
            scales: [a.scales[0].min(b.scales[0]), a.scales[1].max(b.scales[1])],
        });
        // The box that is promised for a buffer holds its sockets too.
        if held.holders.is_some() {
            let (swept, [least, most]) = held.sweep(self.sphere);
            let beyond = (swept.centre.distance(fitted.centre) + swept.radius - fitted.radius).max(0.0);
            let margin = f64::from(beyond * bounds.scales[1]);
            let scales = [(bounds.scales[0] * least).max(1e-12), bounds.scales[1] * most];
            bounds = CellBounds { min: bounds.min - margin, max: bounds.max + margin, scales };
        }
        let (slots, live) = (theirs.slots, theirs.instances as u32);
        let storage = self.instances.hold(
            self.upload,
            held,
            &Holders { storage, slots, geometry },
            self.scene.time,
            kind,
        )?;
        let cells = vec![Cell { bounds, slots: 0..slots, live }];
        Ok(Copies { cells, stored: Stored::Gpu(storage), slots, ..Copies::default() })
    }

    fn buffer(&mut self, group: &Group, source: &GpuInstances, kind: u32) -> Result<Copies, Refusal> {
        if !self.on_gpu {
            return Err(Refusal::unusable(
                "instances in a GPU buffer need culling on the GPU, which `downlevel` and `Cull::Cpu` lack",
            ));
        }
        if source.count() == 0 {
            return Ok(Copies::default());
        }
        let slots = source.count() as usize;
        let hides_all = only_bit(&group.model).filter(|_| !self.is_holder).unwrap_or(0);
        let stored = Stored::Gpu(self.instances.expand(self.upload, source, kind, hides_all)?);
        let [min, max] = source.declared_bounds().unwrap_or([DVec3::splat(-1e10), DVec3::splat(1e10)]);
        let bounds = CellBounds { min, max, scales: [1e-12, 1e12] };
        let cells = vec![Cell { bounds, slots: 0..slots, live: source.count() }];
        Ok(Copies { cells, stored, slots, ..Copies::default() })
    }

    fn batch(&mut self, group: &Group, batch: &Batch, traits: &Traits, kind: u32) -> Result<Copies, Refusal> {
        let (cut, mut copies, mut faults) = (batch.cells(), Copies::default(), [0; 2]);
        for (index, cell) in cut.cells.iter().enumerate() {
            faults = [faults[0] + cell.faults.invalid, faults[1] + cell.faults.zeroed];
            let whole = |bounds| Cell { bounds, slots: cut.slots_of(index), live: cell.live };
            copies.cells.extend(CellBounds::new(cell, self.sphere, batch).map(whole));
        }
        let demands = Demands { kind, parameters: self.reads_parameters || traits.tinted || traits.faded };
        let Instances { batches, pages, .. } = self.instances;
        copies.stored = match self.on_gpu {
            true => Stored::Gpu(batches.store(self.upload, pages, batch, &cut, demands)?),
            false => {
                Stored::Spheres(batches.spheres(self.upload.context.clock.call, batch, self.sphere.centre))
            }
        };
        if faults != [0; 2] {
            self.note_faults(group, batch, faults, &mut copies.notes);
        }
        Ok(Copies { slots: cut.slots, cut: Some(cut), ..copies })
    }

    fn note_faults(&self, group: &Group, batch: &Batch, [invalid, zeroed]: [u32; 2], notes: &mut Notes) {
        const INVALID: &str = "the transform has a scale of 0, or is NaN, infinite or too far away";
        const ZEROED: &str = "the parameters are `InstanceParameters::default()`, whose scale and fade are 0; start from `NEUTRAL`";
        let mut warn = |key, message: String| notes.warn_of(NoteKind::InvalidInstances, key, message);
        if matches!(group.source, Source::Objects(_)) {
            for (id, instance) in batch.iter().filter(|(_, instance)| Record::new(Some(instance), 1).id == 0)
            {
                let cause = if instance.parameters == Default::default() { ZEROED } else { INVALID };
                warn(
                    &self.scene.placed()[group.entries[id] as usize].key,
                    format!("it is not drawn: {cause}"),
                );
            }
            return;
        }
        for (count, cause) in [(invalid, INVALID), (zeroed, ZEROED)].into_iter().filter(|fault| fault.0 > 0) {
            warn(&group.key, format!("{count} of its instances are not drawn: {cause}"));
        }
    }
}
