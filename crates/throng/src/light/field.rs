//! Keeps a view's field of sky and bounced light, and works out again those of its levels that have changed.

use std::hash::BuildHasher;

use glam::Vec3;
use rustc_hash::FxBuildHasher;
use throng_scene::{NoteKind, Notes, Scene};
use wgpu::{BufferUsages, CommandEncoder, TextureFormat, TextureUsages, TextureView};

use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::memory::{Refusal, Shape, Texture};
use crate::gpu::scratch::Scratch;
use crate::gpu::timer::Recorder;
use crate::layout::light::{FIELD_SIDE, Splat};
use crate::layout::uniforms::Call;
use crate::plan::{FieldPlan, Plan, Route, SkySource};
use crate::resident::Resident;
use crate::shader::flags::Flags;
use crate::shader::groups::{Group, Offsets};
use crate::shader::programs::Program;
use crate::shader::variant::{Key, Variant};
use crate::stage::{Binder, set_groups};

/// Past this many turns, an instance is put in roughly, by its own thread.
const QUEUED_SPLATS: u64 = 1 << 17;
const QUEUE_WORKGROUPS: u32 = 4096;
/// Voxels along the side of a workgroup.
const BRICK: u32 = 4;

struct Volumes {
    matter: Texture,
    glow: Texture,
    light: Texture,
    levels: u32,
}

/// A view's field, kept from frame to frame.
#[derive(Default)]
pub struct Field {
    volumes: Option<Volumes>,
    /// Of what each level was last filled with.
    signatures: Vec<u64>,
    last_used: u64,
}

/// What filling any view's field works in.
#[derive(Default)]
pub struct FieldBuffers {
    sums: Scratch,
    splats: Scratch,
    jobs: Scratch,
    occludings: Scratch,
}

/// The work of one frame that fills some levels.
pub struct Filling {
    /// How many of the finest, and how many of those are lit.
    levels: [u32; 2],
    volumes: [TextureView; 3],
    /// The sums, the queue, the jobs and the things.
    buffers: [wgpu::Buffer; 4],
    /// For each page of instances: its offsets, and its workgroups.
    pages: Vec<(u32, Offsets, [u32; 2])>,
    queue: (Offsets, u32),
}

/// In the order that they run. `sky` has the flag of a sky map.
pub fn kernels(sky: Flags) -> [Key; 5] {
    let splat = |entry| Variant::new(Program::Splat, Flags::empty()).compute(entry);
    let trace = |entry, flags| Variant::new(Program::Trace, flags | (sky & Flags::SKY_MAP)).compute(entry);
    [
        splat("splat_instances"),
        splat("splat_queue"),
        trace("find_matter", Flags::empty()),
        trace("find_glow", Flags::TRACES),
        trace("find_light", Flags::TRACES),
    ]
}

fn sums_bytes(levels: u32) -> u64 {
    16 + 16 * u64::from(levels * FIELD_SIDE.pow(3))
}

/// A number that stands for the sun and the sky, and about the most light that they give.
fn light_of(plan: &Plan) -> (u64, f32) {
    let (frame, sun) = (&plan.frame, &plan.sun);
    let (environment, sky) = match &plan.sky {
        Some(SkySource::Environment(it)) => {
            (Some(it.surroundings().1), [Vec3::new(frame.air.gain, frame.air.turn, 0.0), Vec3::ZERO])
        }
        Some(SkySource::Atmosphere(air)) => (None, [air.light, Vec3::splat(air.filtering().dust)]),
        None => (None, [frame.light_above, frame.light_below]),
    };
    let numbers = [sun.to_sun, sun.light, sky[0], sky[1]].map(|it| it.to_array().map(f32::to_bits));
    let of_sky = if plan.sky.is_some() { frame.air.gain } else { sky[0].max(sky[1]).max_element() };
    (FxBuildHasher.hash_one((environment, numbers)), sun.light.max_element().max(of_sky).max(1e-20))
}

impl Volumes {
    fn new(context: &Context, levels: u32) -> Result<Self, Refusal> {
        let limits = &context.limits;
        if levels * FIELD_SIDE > limits.max_texture_dimension_3d
            || sums_bytes(levels) > context.largest_binding()
        {
            return Err("it is too large for this device's limits".into());
        }
        let shape = |across, levels| {
            Shape::volume(
                [across, 1, levels].map(|it| it * FIELD_SIDE),
                TextureFormat::Rgba16Float,
                TextureUsages::STORAGE_BINDING,
            )
        };
        let shapes = [shape(1, levels), shape(1, levels), shape(3, levels - 1)];
        let bytes = shapes.iter().map(Shape::bytes).sum::<u64>() + sums_bytes(levels);
        let make = |memory: &crate::gpu::memory::Memory| {
            shapes.map(|shape| memory.texture("throng sky field", shape))
        };
        let [matter, glow, light] = context.memory.within_budget(bytes, make)?;
        Ok(Self { matter, glow, light, levels })
    }
}

/// What a frame's field is made from, and in.
pub struct Makings<'a> {
    pub context: &'a mut Context,
    pub encoder: &'a mut CommandEncoder,
    pub buffers: &'a mut FieldBuffers,
    pub scene: &'a Scene,
    pub resident: &'a Resident,
}

impl Field {
    /// Returns the field's light, if the frame has one, and the work that brings it up to date. The frame is told how to read it.
    pub fn begin(
        &mut self,
        makings: Makings<'_>,
        plan: &mut Plan,
        notes: &mut Notes,
    ) -> (Option<TextureView>, Option<Filling>) {
        let mut leave_out = |cause: &str| {
            let message =
                format!("each model shades itself, but things hide no sky from each other: {cause}");
            notes.warn_of(NoteKind::SkyOcclusion, "sky", message);
            (None, None)
        };
        if plan.route == Route::Streamed {
            return leave_out("that needs instances to be culled on the GPU");
        }
        let Some(wanted) = FieldPlan::new(makings.scene, makings.resident, plan.lens.render_layers) else {
            return (None, None);
        };
        let (light, unit) = light_of(plan);
        let signatures = wanted.signatures(light);
        let levels = signatures.len() as u32;
        self.last_used = makings.context.clock.call;
        if self.volumes.as_ref().is_none_or(|it| it.levels < levels) {
            // The old ones go first, so that they do not count against the budget.
            self.volumes = None;
            self.signatures.clear();
            match Volumes::new(makings.context, levels) {
                Ok(volumes) => self.volumes = Some(volumes),
                Err(refusal) => return leave_out(&format!("there is no field, since {}", refusal.cause)),
            }
        }
        let Some(Volumes { matter, glow, light, .. }) = &self.volumes else { return (None, None) };
        plan.frame.field = wanted.uniform(plan.eye, unit);
        // Each level is lit through the coarser ones.
        let stale =
            (0..signatures.len()).rposition(|level| self.signatures.get(level) != Some(&signatures[level]));
        self.signatures = signatures;
        let volumes = [matter, glow, light].map(|it| TextureView::clone(it));
        let filling =
            stale.map(|last| Filling::new(makings, plan, &wanted, [last as u32 + 1, levels], volumes));
        (Some(TextureView::clone(light)), filling)
    }

    /// Says that its levels may not have been filled.
    pub fn doubt(&mut self) {
        self.signatures.clear();
    }

    pub fn rest(&mut self, context: &Context) {
        self.volumes.take_if(|_| self.last_used < context.clock.oldest_kept());
    }
}

impl FieldBuffers {
    pub fn rest(&mut self, context: &Context) {
        [&mut self.sums, &mut self.splats, &mut self.jobs, &mut self.occludings]
            .into_iter()
            .for_each(|it| it.rest(context));
    }
}

impl Filling {
    fn new(
        Makings { context, encoder, buffers, .. }: Makings<'_>,
        plan: &mut Plan,
        wanted: &FieldPlan<'_>,
        [stale, levels]: [u32; 2],
        volumes: [TextureView; 3],
    ) -> Self {
        let (splatting, storage) = (wanted.splatting(stale as usize), BufferUsages::STORAGE);
        let jobs: Vec<_> = splatting.jobs.iter().map(|job| job.1).collect();
        let sums = buffers.sums.fit(context, "throng field sums", sums_bytes(levels), storage);
        encoder.clear_buffer(&sums, 0, Some(sums_bytes(stale)));
        let queue_bytes = (QUEUED_SPLATS * size_of::<Splat>() as u64).min(context.largest_binding());
        let buffers = [
            sums,
            buffers.splats.fit(context, "throng field queue", queue_bytes, storage),
            buffers.jobs.upload(context, encoder, bytemuck::cast_slice(&jobs), storage),
            buffers.occludings.upload(context, encoder, bytemuck::cast_slice(&splatting.occludings), storage),
        ];
        let (most, mut first) = (context.limits.max_compute_workgroups_per_dimension, 0);
        let mut offsets = |call: Call| Offsets { call: plan.uniforms.push(&call), ..plan.screen.offsets };
        let page = |jobs: &[(u32, _)]| {
            let (page, count) = (jobs[0].0, jobs.len() as u32);
            let (rows, workgroups) = (count.div_ceil(most), count.min(most));
            first += count;
            (
                page,
                offsets(Call {
                    page,
                    view: stale,
                    first: first - count,
                    count,
                    workgroups,
                    ..Call::default()
                }),
                [workgroups, rows],
            )
        };
        let pages = splatting.jobs.chunk_by(|a, b| a.0 == b.0).map(page).collect();
        let workgroups = QUEUE_WORKGROUPS.min(most);
        let queue = (offsets(Call { workgroups, ..Call::default() }), workgroups);
        Self { levels: [stale, stale.min(levels - 1)], volumes, buffers, pages, queue }
    }

    /// `sky` has the flag of a sky map.
    pub fn record(&self, binder: &mut Binder<'_>, recorder: &mut Recorder<'_>, sky: Flags) {
        let [instances, queue, find_matter, find_glow, find_light] = kernels(sky);
        let pass = recorder.compute("sky field");
        let shapes = binder.resident.stores.occluders.shapes.store(0).map(|store| &*store.buffers[0]);
        let any_page = self.pages.first().map(|page| (page.0, self.queue.0, [self.queue.1, 1]));
        let splats =
            self.pages.iter().map(|page| (&instances, *page)).chain(any_page.map(|page| (&queue, page)));
        for (key, (page, offsets, workgroups)) in splats {
            let [records, extras, ..] = binder.pages(page, u32::MAX);
            let bound = [records, extras, binder.or_stand_in(shapes)]
                .into_iter()
                .chain(self.buffers.iter().map(Bound::all));
            set_groups!(
                pass,
                [binder.frame_group(Flags::empty()), binder.bind(Group::Splat, bound)],
                offsets
            );
            binder.dispatch(pass, key.clone(), workgroups);
        }
        let ([matter, glow, light], none) = (&self.volumes, TextureView::clone(&binder.fixtures.volume));
        let pass = recorder.compute("sky light");
        for (key, written, read, levels) in [
            (find_matter, matter, [&none, &none], self.levels[0]),
            (find_glow, glow, [matter, &none], self.levels[0]),
            (find_light, light, [matter, glow], self.levels[1]),
        ] {
            let bound = [Bound::all(&self.buffers[0])]
                .into_iter()
                .chain([written, read[0], read[1]].map(Bound::texture));
            set_groups!(
                pass,
                [binder.frame_group(sky & Flags::SKY_MAP), binder.bind(Group::Trace, bound)],
                self.queue.0
            );
            binder.dispatch_volume(pass, key, [1, 1, levels].map(|it| it * FIELD_SIDE / BRICK));
        }
    }
}
