//! Runs `cull.wgsl` over a frame's tables.

use bytemuck::{Pod, Zeroable};
use wgpu::BufferUsages;

use super::tables::{Row, Tables};
use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::memory::Scratch;
use crate::gpu::staging::Uniforms;
use crate::shading::compose::Program;
use crate::shading::flags::Flags;
use crate::shading::layouts::Group;
use crate::shading::pipelines::Variant;
use crate::shading::uniforms::Occluder;

const KERNELS: [&str; 4] = ["count", "scan", "compact", "command"];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Round {
    occluder: Occluder,
    first: u32,
    count: u32,
    width: u32,
    unused: u32,
}

struct Dispatch {
    kernel: usize,
    page: usize,
    offset: u32,
    workgroups: [u32; 2],
}

/// The buffers that culling writes, kept from frame to frame.
#[derive(Default)]
pub struct CullBuffers {
    tables: Scratch,
    bins: Scratch,
    commands: Scratch,
    /// Scratch and survivors for each page.
    pages: Vec<[Scratch; 2]>,
}

/// Each phase's dispatches, in order.
pub struct Schedule([Vec<Dispatch>; 2]);

impl Schedule {
    /// Moves the lists of jobs, bins and commands into the tables' rows.
    pub fn new(
        tables: &mut Tables<'_>,
        uniforms: &mut Uniforms,
        occluders: [Occluder; 2],
        limits: &wgpu::Limits,
    ) -> Self {
        let mut phases = [Vec::new(), Vec::new()];
        for (page, work) in tables.pages.iter().enumerate() {
            let mut append = |lists: &[Vec<Row>; 2]| {
                let first = tables.rows.len() as u32;
                tables.rows.extend(lists.iter().flatten());
                (first, lists.each_ref().map(|list| list.len() as u32))
            };
            let ((jobs, job_counts), (scans, scan_counts), (commands, rows)) =
                (append(&work.jobs), append(&work.scans), append(&work.commands));
            for (phase, dispatches) in (0..).zip(&mut phases) {
                let among = |[late, rest]: [u32; 2]| if phase == 0 { late + rest } else { late };
                let commands = (commands + phase * rows[0], rows[phase as usize] / 4);
                let lists = [
                    (jobs, among(job_counts)),
                    (scans, among(scan_counts)),
                    (jobs, among(job_counts)),
                    commands,
                ];
                for (kernel, (first, count)) in lists.into_iter().enumerate().filter(|(_, list)| list.1 > 0) {
                    let total = if KERNELS[kernel] == "command" { count.div_ceil(64) } else { count };
                    let rows = total.div_ceil(limits.max_compute_workgroups_per_dimension);
                    let width = total.div_ceil(rows);
                    let offset = uniforms.push(&Round {
                        occluder: occluders[phase as usize],
                        first,
                        count,
                        width,
                        unused: 0,
                    });
                    dispatches.push(Dispatch { kernel, page, offset, workgroups: [width, rows] });
                }
            }
        }
        phases.iter_mut().for_each(|dispatches| dispatches.sort_by_key(|dispatch| dispatch.kernel));
        Self(phases)
    }
}

/// A frame's culling, ready to record, and what the draws bind of its results.
pub struct Culling {
    schedule: Schedule,
    bind_groups: Vec<wgpu::BindGroup>,
    pub bins: wgpu::Buffer,
    pub commands: wgpu::Buffer,
    /// Group 2 for each page: without parameters, and with.
    pub pages: Vec<[wgpu::BindGroup; 2]>,
}

impl CullBuffers {
    pub fn bind(
        &mut self,
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        tables: &Tables<'_>,
        schedule: Schedule,
        [uniforms, pyramids]: [&wgpu::Buffer; 2],
    ) -> Culling {
        let storage = BufferUsages::STORAGE;
        let rows = self.tables.upload(context, encoder, bytemuck::cast_slice(&tables.rows), storage);
        let bins = self.bins.fit(
            context,
            "throng bins",
            12 * u64::from(tables.bins),
            storage | BufferUsages::COPY_SRC,
        );
        let commands = self.commands.fit(
            context,
            "throng commands",
            20 * u64::from(tables.commands),
            storage | BufferUsages::INDIRECT,
        );
        self.pages.resize_with(tables.pages.len().max(self.pages.len()), Default::default);
        for unused in self.pages[tables.pages.len()..].iter_mut().flatten() {
            unused.rest(context);
        }
        let (mut bind_groups, mut pages) = (Vec::new(), Vec::new());
        for (work, [scratch, survivors]) in tables.pages.iter().zip(&mut self.pages) {
            let scratch =
                scratch.fit(context, "throng verdicts", 4 * (work.verdicts() + work.counts), storage);
            let survivors = survivors.fit(context, "throng survivors", 4 * work.survivors, storage);
            let (records, parameters) = (&*work.page.records, &*work.page.parameters);
            let written = [records, parameters, &rows, pyramids, &scratch, &bins, &survivors, &commands]
                .map(Bound::all);
            bind_groups.push(
                context.bind(
                    Group::Cull,
                    [Bound::window::<Round>(uniforms)].into_iter().chain(written).collect(),
                ),
            );
            let read = [records, &survivors, &bins, parameters, &work.page.playbacks].map(Bound::all);
            pages.push([false, true].map(|parameters| {
                context.bind(Group::Page { parameters }, read[..if parameters { 5 } else { 3 }].to_vec())
            }));
        }
        Culling { schedule, bind_groups, bins, commands, pages }
    }
}

impl Culling {
    pub fn run(&self, context: &Context, pass: &mut wgpu::ComputePass<'_>, phase: usize) {
        for dispatches in self.schedule.0[phase].chunk_by(|a, b| a.kernel == b.kernel) {
            let variant = Variant::new(Program::Cull, Flags::LATE.when(phase == 1));
            pass.set_pipeline(&context.pipelines.compute(variant, KERNELS[dispatches[0].kernel]));
            for Dispatch { page, offset, workgroups, .. } in dispatches {
                pass.set_bind_group(0, &self.bind_groups[*page], &[*offset]);
                pass.dispatch_workgroups(workgroups[0], workgroups[1], 1);
            }
        }
    }
}
