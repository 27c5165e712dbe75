//! Turns each source of instances into cells, and stores them where the culler needs them.

use std::sync::Arc;

use glam::DVec3;
use throng_model::{Model, Sphere};
use throng_scene::internal::{CellBounds, Cells, Group, Record, Source};
use throng_scene::{Batch, GpuInstances, Instance, NoteKind, Notes, Scatter, Scene};

use super::instances::rings::Recipe;
use super::instances::{Cell, Demands, Instances, Stored};
use super::upload::Upload;
use crate::gpu::memory::Refusal;

/// What a source's instances have among them.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Traits {
    pub faded: bool,
    pub tinted: bool,
    /// One past the highest clip that any plays.
    pub clips: usize,
    /// A scatter's range in metres, as it fitted.
    pub range: Option<f32>,
}

#[derive(Default)]
pub struct Copies {
    pub cells: Vec<Cell>,
    pub stored: Stored,
    pub traits: Traits,
    pub instances: u64,
    pub notes: Notes,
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
        let mut copies = match &group.source {
            Source::Nothing => Copies::default(),
            Source::Objects(batch) | Source::Batch(batch) => self.batch(group, batch)?,
            Source::Scatter(parts) => self.scatter(group, &parts.0, &parts.1, &parts.2)?,
            Source::Gpu(source) => self.buffer(group, source)?,
        };
        copies.instances = copies.cells.iter().map(|cell| u64::from(cell.live)).sum();
        let played = [group.playback.clip(), group.playback.blended().map(|second| second.0)];
        copies.traits.clips =
            played.into_iter().flatten().map(|clip| clip + 1).fold(copies.traits.clips, usize::max);
        let (wanted, clips) = (copies.traits.clips, group.model.clips().len());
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
    ) -> Result<Copies, Refusal> {
        let wanted = group.style.range.unwrap_or(Scatter::DEFAULT_RANGE).max(0.0);
        let recipe = Recipe {
            scatter: scatter.clone(),
            ground: (ground.geometry_revision(), *placed),
            model: group.model.geometry_revision(),
            sphere: (self.sphere.centre, self.sphere.radius),
            range: wanted,
            on_gpu: self.on_gpu,
            budget: self.upload.context.memory.budget,
        };
        let Instances { rings, pages, fills, .. } = self.instances;
        let (cells, stored, range) =
            rings.grow(self.upload, pages, fills, recipe, [&group.model, ground], self.eye)?;
        let traits = Traits { tinted: true, range: Some(range), ..Traits::default() };
        let mut copies = Copies { cells, stored, traits, ..Copies::default() };
        if range < wanted.min(1e9) {
            let message = format!(
                "its range is shortened from {wanted} m to {range:.0} m to fit the memory budget of a scatter"
            );
            copies.notes.warn_of(NoteKind::Memory, &group.key, message);
        }
        Ok(copies)
    }

    fn buffer(&mut self, group: &Group, source: &GpuInstances) -> Result<Copies, Refusal> {
        if !self.on_gpu {
            return Err(Refusal::unusable(
                "instances in a GPU buffer need culling on the GPU, which `downlevel` lacks",
            ));
        }
        if source.count() == 0 {
            return Ok(Copies::default());
        }
        let stored = Stored::Gpu(self.instances.expand(self.upload, source, group.model.is_animated())?);
        let [min, max] = source.declared_bounds().unwrap_or([DVec3::splat(-1e10), DVec3::splat(1e10)]);
        let bounds = CellBounds { min, max, scales: [1e-12, 1e12] };
        let cells = vec![Cell { bounds, slots: 0..source.count() as usize, live: source.count() }];
        Ok(Copies { cells, stored, ..Copies::default() })
    }

    fn batch(&mut self, group: &Group, batch: &Batch) -> Result<Copies, Refusal> {
        let (cut, mut copies, mut faults) = (batch.cells(), Copies::default(), [0; 2]);
        for (index, cell) in cut.cells.iter().enumerate() {
            let traits = &mut copies.traits;
            (traits.faded, traits.tinted) = (traits.faded | cell.faded, traits.tinted | cell.tinted);
            traits.clips = traits.clips.max(cell.clips.into());
            faults = [faults[0] + cell.faults.invalid, faults[1] + cell.faults.zeroed];
            let whole = |bounds| Cell { bounds, slots: cut.slots_of(index), live: cell.live };
            copies.cells.extend(CellBounds::new(cell, self.sphere, batch).map(whole));
        }
        let parameters = self.reads_parameters || copies.traits.tinted || copies.traits.faded;
        let demands = Demands { animated: group.model.is_animated(), parameters };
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
        Ok(Copies { cut: Some(cut), ..copies })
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
