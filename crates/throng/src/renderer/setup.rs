//! From groups to a frame's uniforms, tables and draw lists, all on the GPU and ready to record.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use glam::Vec4;
use throng_scene::internal::Group as SceneGroup;
use wgpu::{BufferUsages, CommandEncoder, TextureFormat, TextureUsages, TextureView};

use super::gather::Gathered;
use super::passes::Passes;
use super::{Renderer, Request};
use crate::assets::materials::{Extras, Surface};
use crate::assets::motion;
use crate::culling::dispatch::{CullBuffers, Schedule};
use crate::culling::pyramid::Pyramids;
use crate::culling::streams::Streams;
use crate::culling::tables::{Occlusion, Tables};
use crate::forward::lists::Lister;
use crate::forward::{Bindings, MOST_OWNERS};
use crate::frame::{Drawing, Lease};
use crate::gpu::binding::Bound;
use crate::gpu::memory::{Scratch, Shape, Texture};
use crate::gpu::staging::Uniforms;
use crate::native::work::WorkValues;
use crate::plan::{CASCADES, Item, Lens, Plan, note_barred_impostors, sights};
use crate::post::{History, Recorder};
use crate::shading::flags::Flags;
use crate::shading::layouts::Group;
use crate::shading::uniforms::{DrawValues, LightsValues, MaterialValues, Offsets, ViewValues};
use crate::{Camera, Counters, Cull, Material, Raster, Report, Scene, Shader, Show};

/// What one view needs until it has been drawn.
#[derive(Default)]
pub struct Slot {
    pub lease: Weak<Lease>,
    pub last_used: u64,
    uniforms: Scratch,
    fills: Vec<Scratch>,
    streams: Vec<Scratch>,
    culling: CullBuffers,
    held_poses: Option<Texture>,
    shadows: Option<(Texture, u64)>,
}

/// What is kept for targets of one size.
#[derive(Default)]
pub struct Canvas {
    pub pyramids: Pyramids,
    pub depth: Option<Texture>,
    pub working: Option<Texture>,
    pub kept: Option<Texture>,
    pub history: History,
}

impl Renderer {
    /// Group 0, with the shadow maps and without, and the shadow maps.
    fn frame_groups(
        &mut self,
        encoder: &mut CommandEncoder,
        slot: &mut Slot,
        uniforms: &wgpu::Buffer,
        mut held_poses: Vec<Vec4>,
        shadow_size: Option<u32>,
    ) -> ([wgpu::BindGroup; 2], Option<TextureView>) {
        let (context, textures) = (&mut self.context, &self.assets.textures);
        let mut poses = textures.white.clone();
        if !held_poses.is_empty() {
            let [width, rows] = motion::square_off(&mut held_poses);
            let shape = Shape::new(
                [width, rows.next_power_of_two()],
                TextureFormat::Rgba32Float,
                TextureUsages::COPY_DST,
            );
            poses = context.memory.fit(&mut slot.held_poses, "throng poses", shape);
            context.staging.write_rows(
                encoder,
                poses.texture(),
                16 * width,
                bytemuck::cast_slice(&held_poses),
            );
        }
        let mut kept =
            slot.shadows.take().filter(|(_, used)| used + crate::gpu::KEEP_FRAMES > context.frame).unzip();
        let shadows = shadow_size.map(|size| {
            let shape = Shape {
                layers: CASCADES as u32,
                ..Shape::new([size; 2], TextureFormat::Depth32Float, TextureUsages::RENDER_ATTACHMENT)
            };
            kept.1 = Some(context.frame);
            context.memory.fit(&mut kept.0, "throng shadows", shape)
        });
        slot.shadows = kept.0.zip(kept.1);
        let groups = [shadows.as_ref().unwrap_or(&textures.no_shadows), &textures.no_shadows].map(|maps| {
            let windows = [
                Bound::window::<ViewValues>,
                Bound::window::<DrawValues>,
                Bound::window::<MaterialValues>,
                Bound::window::<LightsValues>,
                Bound::window::<[u8; Shader::MAX_UNIFORM_BYTES]>,
                Bound::window::<WorkValues>,
            ];
            let rest =
                [Bound::texture(maps), Bound::Sampler(textures.comparer.clone()), Bound::texture(&poses)];
            context
                .bind(Group::Frame, windows.map(|window| window(uniforms)).into_iter().chain(rest).collect())
        });
        (groups, shadows)
    }

    pub(super) fn set_up_and_record(
        &mut self,
        encoder: &mut CommandEncoder,
        scene: &Scene,
        groups: &[SceneGroup],
        request: &Request<'_>,
        report: &mut Report,
    ) -> Option<Drawing> {
        if let Some(problem) = scene.camera.problem() {
            report.notes.error("camera", problem);
            let mut sky_alone = Scene::new(Camera::default());
            sky_alone.sky = scene.sky;
            return self.set_up_and_record(encoder, &sky_alone, &[], request, report);
        }
        if self.settings.cull == Cull::Gpu && !self.culls_on_gpu() {
            report
                .notes
                .warn("cull", "instances are culled on the CPU: the downlevel tier has no compute shaders");
        }
        let (target, frame, mut uniforms) =
            (request.target, self.context.frame, Uniforms::new(&self.context.limits));
        let Gathered { items, lighting, shadows, held_poses, fills } =
            self.gather(encoder, (scene, groups), request, &mut uniforms, report);
        let lens = Lens {
            size: target.size,
            reversed: target.reversed,
            shares_depth: request.outputs.is_empty(),
            casters_only: target.colour.is_none(),
            sample: request.sample,
        };
        let mut plan = Plan { sights: sights(&items, scene, &self.settings, &lens, shadows), items };
        plan.sights.iter_mut().for_each(|sight| sight.offset = uniforms.push(&sight.values));
        note_barred_impostors(&plan.items, &plan.sights[0], scene, &self.settings, &mut report.notes);
        let bakes = self.add_impostors(&mut plan, &mut uniforms);
        report.instances = plan.items.iter().map(Item::instances).sum();
        let mut counters = cell_counters(&plan);

        let occlusion = self.occlusion(request, &mut report.notes);
        let mut canvas = std::mem::take(self.canvases.get(target.size, frame, |_| Canvas::default()));
        let pyramid = self.culls_on_gpu().then(|| match occlusion {
            Occlusion::Off => canvas.pyramids.none(&self.context),
            _ => canvas.pyramids.begin(
                &self.context,
                &mut uniforms,
                &plan.sights[0],
                (occlusion == Occlusion::Host).then_some(target.reversed),
            ),
        });
        let occluders = pyramid.as_ref().map(|pyramid| pyramid.occluders).unwrap_or_default();
        let mut tables = Tables::new(&plan, occlusion, self.context.largest_binding());
        let dispatches =
            self.dispatches((&plan, &tables), request, occluders, &mut uniforms, &mut report.notes);
        report.raster = if dispatches.is_some() { Raster::Compute } else { Raster::Hardware };
        let mut streams = Streams::new(&self.context.limits);
        let owners_left = if self.may_defer(request) { MOST_OWNERS } else { 0 };
        let mut lister = Lister {
            context: &mut self.context,
            encoder,
            uniforms: &mut uniforms,
            wireframe: self.settings.show == Show::Wireframe,
            owners_left,
        };
        let lists = match pyramid {
            Some(_) => lister.indirect(&plan, &mut tables, |lane| {
                dispatches.is_none() || lane.item.flags.contains(Flags::ADDITIVE)
            }),
            None => lister.streamed(&plan, &mut streams, &mut counters),
        };
        let schedule = Schedule::new(&mut tables, &mut uniforms, occluders, &self.context.limits);
        let plain = Surface::new(
            &mut self.context,
            &mut self.assets.textures,
            &mut uniforms,
            &Material::default(),
            Extras::default(),
        )
        .ok()?;

        let free = self.slots.iter().rposition(|slot| slot.lease.strong_count() == 0);
        let mut slot = free.map(|index| self.slots.remove(index)).unwrap_or_default();
        let lease = Arc::new(Lease { frame, drawn: AtomicBool::new(false) });
        (slot.lease, slot.last_used) = (Arc::downgrade(&lease), frame);
        let uniforms =
            slot.uniforms.upload(&mut self.context, encoder, uniforms.finish(), BufferUsages::UNIFORM);
        let culling = pyramid.as_ref().map(|pyramid| {
            slot.culling.bind(&mut self.context, encoder, &tables, schedule, [&uniforms, &pyramid.buffer])
        });
        slot.streams.resize_with(streams.buffers.len().max(1), Scratch::default);
        let streams = streams.buffers.iter().zip(&mut slot.streams).map(|(survivors, scratch)| {
            report.bytes_uploaded += size_of_val(survivors.as_slice()) as u64;
            scratch.upload(&mut self.context, encoder, bytemuck::cast_slice(survivors), BufferUsages::VERTEX)
        });
        let streams = streams.collect();
        let shadow_size = shadows.map(|shadows| shadows.2);
        let (frame_groups, shadow_maps) = self.frame_groups(
            encoder,
            &mut slot,
            &uniforms,
            held_poses,
            shadow_size.filter(|_| dispatches.is_none()),
        );
        let (pages, commands) =
            culling.as_ref().map(|culling| (culling.pages.clone(), culling.commands.clone())).unzip();
        let bindings = Bindings {
            pipelines: self.context.pipelines.clone(),
            frame: frame_groups,
            pages: pages.unwrap_or_default(),
            commands,
            streams,
        };
        let sky = (
            Offsets { view: plan.sights[0].offset, lights: lighting.offset, ..Offsets::default() },
            Flags::DIAGNOSTIC.when(self.settings.show != Show::Colour),
        );

        let mut timer = self.measurer.timer(&self.context, self.settings.timing);
        fills.run(&mut self.context, encoder, &mut timer, &mut slot.fills);
        let mut passes = Passes {
            on: Recorder { context: &mut self.context, encoder, timer: &mut timer },
            post: &mut self.post,
            canvas: &mut canvas,
            bindings: &bindings,
            lists: &lists,
            uniforms: &uniforms,
            culling: culling.as_ref().zip(pyramid.as_ref()),
            occlusion,
            request,
            sky,
            working_format: self.working_format,
            temporal: self
                .settings
                .temporal
                .then(|| (lens.jitter().inverse() * plan.sights[0].reversed_clip, scene.camera.position())),
        };
        passes.prepare(&bakes, shadow_maps.as_ref());
        let output = passes.output(target.colour);
        match (&dispatches, &pyramid) {
            (Some(dispatches), Some(pyramid)) => {
                let sizes = (target.size, shadow_size.unwrap_or(0));
                let rasteriser = self.native.begin(
                    passes.on.context,
                    passes.on.encoder,
                    dispatches,
                    sizes,
                    (&tables.lanes, &bindings, &pyramid.buffer),
                );
                passes.compute(&rasteriser, dispatches, sizes.1, &plain.bind_group);
            }
            _ if request.outputs.is_empty() => bindings.compile(&lists.views[0], &output),
            _ => passes.forward(),
        }
        let camera_lanes = tables.lanes.iter().filter(|lane| lane.sight == 0);
        let tallies = camera_lanes
            .flat_map(|lane| lane.bins().map(|bin| lane.item.tally(bin.level, bin.bins)))
            .collect();
        self.measurer.collect(
            &self.context,
            encoder,
            timer,
            counters,
            culling.as_ref().map(|culling| (&culling.bins, tallies)),
        );
        self.slots.push(slot);
        *self.canvases.get(target.size, frame, |_| Canvas::default()) = canvas;
        Some(Drawing { bindings, calls: lists.views.into_iter().next()?, output, sky, lease })
    }
}

/// The counters that the first stage of culling settles.
fn cell_counters(plan: &Plan<'_>) -> Counters {
    let mut counters = Counters::default();
    let levels = |item: &Item<'_>| {
        item.group.model.levels().len()
            + usize::from(item.may_use_impostor || item.group.model.impostor().is_some())
    };
    counters.instances_per_level = vec![0; plan.items.iter().map(levels).max().unwrap_or(0)];
    counters.cells_considered = plan.items.iter().map(|item| item.cells.len() as u64).sum();
    for seen in &plan.sights[0].seen {
        counters.cells_drawn += seen.cells.len() as u64;
        counters.instances_considered += seen
            .cells
            .iter()
            .map(|(cell, _)| u64::from(plan.items[seen.item].cells[*cell].live))
            .sum::<u64>();
    }
    counters
}
