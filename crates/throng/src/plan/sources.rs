//! Turns each source of instances into cells, and stores them where the culler needs them.

use glam::DVec3;
use throng_model::Sphere;
use throng_scene::internal::{CellBounds, Group, Source};
use throng_scene::{Batch, Scatter, Style};

use super::Gatherer;
use crate::gpu::memory::Refusal;
use crate::instances::rings::Recipe;
use crate::instances::{Cell, Stored};

/// What a source's instances have among them.
#[derive(Default)]
pub struct Traits {
    pub faded: bool,
    pub tinted: bool,
    pub clips: usize,
}

impl Gatherer<'_> {
    pub(super) fn store(
        &mut self,
        group: &Group,
        sphere: Sphere,
        style: &mut Style,
        reads_parameters: bool,
    ) -> Result<Option<(Vec<Cell>, Stored, Traits)>, Refusal> {
        let Group { model, key, .. } = group;
        match &group.source {
            Source::Nothing => Ok(None),
            Source::Objects(batch) | Source::Batch(batch) => {
                self.store_batch(group, batch, sphere, reads_parameters).map(Some)
            }
            Source::Scatter(parts) => {
                let (scatter, ground, placed) = &**parts;
                let recipe = Recipe {
                    scatter: scatter.clone(),
                    ground: (ground.geometry_revision(), *placed),
                    model: model.geometry_revision(),
                    sphere: (sphere.centre, sphere.radius),
                    range: style.range.unwrap_or(Scatter::DEFAULT_RANGE).max(0.0),
                    on_gpu: self.on_gpu,
                    budget: self.settings.memory_budget,
                };
                let (wanted, eye) =
                    (recipe.range, self.settings.culling_camera.unwrap_or(self.scene.camera).position());
                let (cells, stored, range) = self.instances.rings.grow(
                    &mut self.upload,
                    &mut self.instances.pool,
                    recipe,
                    [model, ground],
                    eye,
                )?;
                if range < wanted.min(1e9) {
                    self.notes.warn(key, format!("its range is shortened from {wanted} m to {range:.0} m to fit the memory budget of a scatter"));
                }
                style.range = Some(range);
                Ok(Some((cells, stored, Traits { tinted: true, ..Traits::default() })))
            }
            Source::Gpu(_) if !self.on_gpu => {
                Err("instances in a GPU buffer need culling on the GPU, which `downlevel` lacks".into())
            }
            Source::Gpu(source) if source.count() == 0 => Ok(None),
            Source::Gpu(source) => {
                let storage = self.instances.expand(&mut self.upload, source, model.is_animated())?;
                let [min, max] =
                    source.declared_bounds().unwrap_or([DVec3::splat(-1e10), DVec3::splat(1e10)]);
                let bounds = CellBounds { min, max, scales: [1e-12, 1e12] };
                let cell = Cell {
                    bounds,
                    slots: 0..source.count() as usize,
                    live: source.count(),
                    handed: [true; 2],
                };
                Ok(Some((vec![cell], Stored::Gpu(storage), Traits::default())))
            }
        }
    }

    fn store_batch(
        &mut self,
        group: &Group,
        batch: &Batch,
        sphere: Sphere,
        reads_parameters: bool,
    ) -> Result<(Vec<Cell>, Stored, Traits), Refusal> {
        let (cut, batches) = (batch.cells(), &mut self.instances.batches);
        let stored = match self.on_gpu {
            true => Stored::Gpu(batches.store(
                &mut self.upload,
                &mut self.instances.pool,
                batch,
                &cut,
                (
                    group.model.is_animated(),
                    reads_parameters || cut.cells.iter().any(|cell| cell.tinted || cell.faded),
                ),
            )?),
            false => Stored::CpuBatch(
                batch.clone(),
                batches.spheres(self.upload.context.frame, batch, sphere.centre),
            ),
        };
        let (mut cells, mut traits, mut faults) =
            (Vec::with_capacity(cut.cells.len()), Traits::default(), [0; 2]);
        for (index, cell) in cut.cells.iter().enumerate() {
            traits = Traits {
                faded: traits.faded | cell.faded,
                tinted: traits.tinted | cell.tinted,
                clips: traits.clips.max(cell.clips.into()),
            };
            faults = [faults[0] + cell.faults.invalid, faults[1] + cell.faults.zeroed];
            let whole =
                |bounds| Cell { bounds, slots: cut.slots_of(index), live: cell.live, handed: cell.handed };
            cells.extend(CellBounds::new(cell, sphere, batch).map(whole));
        }
        if faults != [0; 2] {
            self.note_faults(group, batch, faults);
        }
        Ok((cells, stored, traits))
    }

    fn note_faults(&mut self, group: &Group, batch: &Batch, [invalid, zeroed]: [u32; 2]) {
        const INVALID: &str = "the transform has a scale of 0, or is NaN, infinite or too far away";
        const ZEROED: &str = "the parameters are `InstanceParameters::default()`, whose scale and fade are 0; start from `NEUTRAL`";
        if matches!(group.source, Source::Objects(_)) {
            for (id, instance) in batch
                .iter()
                .filter(|(_, instance)| throng_scene::internal::Record::new(Some(instance), 1).id == 0)
            {
                let cause = if instance.parameters == Default::default() { ZEROED } else { INVALID };
                self.notes.warn(
                    &self.scene.placed()[group.entries[id] as usize].key,
                    format!("it is not drawn: {cause}"),
                );
            }
            return;
        }
        for (count, cause) in [(invalid, INVALID), (zeroed, ZEROED)].into_iter().filter(|fault| fault.0 > 0) {
            self.notes.warn(&group.key, format!("{count} of its instances are not drawn: {cause}"));
        }
    }
}
