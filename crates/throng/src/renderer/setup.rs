//! From groups to a frame's uniforms, tables and draw lists, all on the GPU and ready to record.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use glam::{Vec3, Vec4};
use throng_scene::internal::Group as SceneGroup;
use wgpu::{BufferUsages, CommandEncoder, TextureFormat, TextureUsages, TextureView};

use super::passes::Passes;
use super::{Renderer, Request};
use crate::assets::materials::{Extras, Surface};
use crate::assets::motion;
use crate::culling::dispatch::{CullBuffers, Schedule};
use crate::culling::pyramid::{self, Pyramids};
use crate::culling::streams::Streams;
use crate::culling::tables::{Occlusion, Tables};
use crate::forward::lists::{Lister, baking};
use crate::forward::{Bindings, Call};
use crate::frame::{Drawing, Lease};
use crate::gpu::binding::Bound;
use crate::gpu::memory::{Scratch, Shape, Texture};
use crate::gpu::staging::Uniforms;
use crate::instances::Upload;
use crate::instances::fill::Fills;
use crate::native::work::{Dispatches, LARGEST_TRIANGLE, TILE_BYTES, WorkValues};
use crate::plan::{CASCADES, Gatherer, Item, Lens, Lighting, Plan, sights};
use crate::post::{History, Recorder};
use crate::shading::flags::Flags;
use crate::shading::layouts::Group;
use crate::shading::uniforms::{DrawValues, LightsValues, MaterialValues, Occluder, Offsets, ViewValues};
use crate::{Camera, Counters, Cull, Material, Notes, Raster, Report, Scene, Shader, Show, Tier};

/// Each material shaded in compute is a pass over the whole screen, so past this many `auto` draws forward.
const MOST_COMPUTE_MATERIALS: usize = 96;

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
    pub history: History,
}

/// What is gathered before any view is considered.
struct Gathered<'a> {
    items: Vec<Item<'a>>,
    lighting: Lighting,
    /// The way to the sun, its shadows' reach, and a cascade's size.
    shadows: Option<(Vec3, f32, u32)>,
    held_poses: Vec<Vec4>,
    fills: Fills,
}

impl Renderer {
    fn culls_on_gpu(&self) -> bool {
        self.tier() > Tier::Downlevel && self.settings.cull != Cull::Cpu
    }

    fn gather<'a>(
        &mut self,
        encoder: &mut CommandEncoder,
        (scene, groups): (&Scene, &'a [SceneGroup]),
        request: &Request<'_>,
        uniforms: &mut Uniforms,
        report: &mut Report,
    ) -> Gathered<'a> {
        let lighting = Lighting::of_scene(scene, uniforms, &mut report.notes);
        let distance =
            scene.active_sun().and_then(|sun| sun.shadow_distance).filter(|&distance| distance > 1e-6);
        let size =
            self.settings.shadow_size.clamp(64, self.context.limits.max_texture_dimension_2d.min(8192));
        let lit = request.target.colour.is_some() && self.settings.show == Show::Colour;
        let shadows = lighting
            .to_sun
            .zip(distance)
            .filter(|_| lit)
            .map(|(to_sun, distance)| (to_sun, distance.min(1e6), size));
        let (mut fills, mut held_poses) = (Fills::default(), Vec::new());
        let (pending, tier, on_gpu) = (self.pending(), self.best_tier, self.culls_on_gpu());
        self.instances.batches.sweep(0, &pending);
        loop {
            let mut notes = Notes::default();
            let upload = Upload {
                context: &mut self.context,
                encoder,
                fills: &mut fills,
                pending: &pending,
                bytes: &mut report.bytes_uploaded,
            };
            let (assets, instances, settings) = (&mut self.assets, &mut self.instances, &self.settings);
            let mut gatherer = Gatherer {
                upload,
                assets,
                instances,
                uniforms,
                notes: &mut notes,
                scene,
                settings,
                tier,
                on_gpu,
                lighting,
                shadows: shadows.is_some(),
                held_poses: &mut held_poses,
            };
            let (items, refused) = gatherer.gather(groups);
            // What earlier scenes left behind gives way to this one.
            let used = self.context.memory.used();
            if refused {
                self.assets.sweep(&self.context, self.context.frame);
                self.instances.sweep(self.context.frame, self.context.frame, &pending);
                self.instances.pool.sweep(self.context.frame, u64::MAX);
            }
            if self.context.memory.used() == used {
                report.notes.merge(&notes);
                return Gathered { items, lighting, shadows, held_poses, fills };
            }
        }
    }

    /// Gives a surface to each item whose impostor some view may draw, and lists those still to bake.
    fn add_impostors(
        &mut self,
        plan: &mut Plan<'_>,
        uniforms: &mut Uniforms,
    ) -> Vec<(TextureView, Vec<Call>)> {
        let mut bakes = Vec::new();
        for seen in plan.sights.iter().flat_map(|sight| &sight.seen) {
            let item = &mut plan.items[seen.item];
            let model = &item.group.model;
            let reached = || {
                seen.cells
                    .iter()
                    .any(|(_, cell)| usize::from(seen.rule.levels[cell.steps[1]]) == model.levels().len())
            };
            let Some(impostor) =
                model.impostor().filter(|_| item.surfaces.len() == item.materials.len() && reached())
            else {
                continue;
            };
            let (atlas, is_new) =
                self.assets.atlas(&self.context, model.geometry_revision(), &item.materials, impostor);
            let material = Material::default()
                .with_double_sided(true)
                .with_tint(item.leading_material().map_or([[1.0; 3]; 2], |leading| leading.tint));
            let extras = Extras { atlas: Some(&atlas), ..Extras::default() };
            // A material with no maps asks for no memory, so it is never refused.
            let surface =
                Surface::new(&mut self.context, &mut self.assets.textures, uniforms, &material, extras);
            item.surfaces.extend(surface.map(|surface| Surface { flags: Flags::IMPOSTOR, ..surface }));
            bakes.extend(is_new.then(|| (atlas, baking(item, uniforms))));
        }
        bakes
    }

    fn occlusion(&self, request: &Request<'_>, notes: &mut Notes) -> Occlusion {
        let (settings, size) = (&self.settings, request.target.size);
        let wanted = settings.occlusion
            && settings.cull != Cull::Off
            && settings.show != Show::Wireframe
            && settings.culling_camera.is_none();
        let usable = |depth: &wgpu::Texture| {
            [depth.width(), depth.height(), depth.sample_count()] == [size[0], size[1], 1]
                && depth.format().has_depth_aspect()
                && depth.usage().contains(TextureUsages::TEXTURE_BINDING)
        };
        match &request.target.occluder {
            _ if !wanted
                || !self.culls_on_gpu()
                || 8 * u64::from(pyramid::words(size)) > self.context.largest_binding() =>
            {
                Occlusion::Off
            }
            Some(depth) if usable(depth.texture()) => Occlusion::Host,
            Some(_) => {
                notes.warn("target", "its occluder is not used: it must be a depth texture of the target's size, with one sample and `TEXTURE_BINDING` usage");
                Occlusion::Off
            }
            None if request.outputs.is_empty() => Occlusion::Off,
            None => Occlusion::TwoPhase,
        }
    }

    /// The compute rasteriser's work, if it is to draw this frame.
    fn dispatches(
        &self,
        (plan, tables): (&Plan<'_>, &Tables<'_>),
        request: &Request<'_>,
        occluders: [Occluder; 2],
        uniforms: &mut Uniforms,
        notes: &mut Notes,
    ) -> Option<Dispatches> {
        let (settings, largest) = (&self.settings, self.context.largest_binding());
        let asked = settings.raster == Raster::Compute;
        if !asked && (settings.raster == Raster::Hardware || self.context.is_software) {
            return None;
        }
        let pixels = plan.sights.iter().map(|sight| sight.values.size.as_u64vec2().element_product());
        let (picture, shadows): (u64, u64) = (pixels.clone().take(1).sum(), pixels.skip(1).sum());
        let geometry =
            plan.items.iter().map(|item| item.geometry.vertices.size().max(item.geometry.indices.size()));
        let obstacle = if self.tier() < Tier::Native {
            "it needs the native tier"
        } else if request.outputs.is_empty() || !self.culls_on_gpu() || settings.show == Show::Wireframe {
            "it needs `render`, culling on the GPU, and filled triangles"
        } else if geometry.chain([8 * picture, 4 * shadows]).any(|bytes| bytes > largest) {
            "the picture or a model is too large for one of this device's bindings"
        } else {
            let size =
                settings.compute_triangle_size.unwrap_or(self.triangle_size).clamp(1, LARGEST_TRIANGLE);
            let entries = (picture.max(shadows / 4) / 2).clamp(1 << 12, 1 << 20).min(largest / TILE_BYTES);
            match Dispatches::new(
                plan,
                tables,
                uniforms,
                occluders,
                size,
                entries,
                settings.culling_camera.is_some(),
            ) {
                Some(dispatches) => {
                    return Some(dispatches).filter(|all| asked || all.early.len() <= MOST_COMPUTE_MATERIALS);
                }
                None => "this view may hold more than 4 billion triangles",
            }
        };
        if asked {
            notes.warn(
                "raster",
                format!("the hardware rasteriser is used instead of the compute one: {obstacle}"),
            );
        }
        None
    }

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
        let mut lister = Lister {
            context: &mut self.context,
            encoder,
            uniforms: &mut uniforms,
            wireframe: self.settings.show == Show::Wireframe,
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
        item.group.model.levels().len() + usize::from(item.group.model.impostor().is_some())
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
