//! The frame: its stages, in order.

use wgpu::TextureView;

use super::drawing::Drawing;
use super::passes::OwnPasses;
use super::sheets::Canvas;
use crate::culling::cull;
use crate::culling::pyramid::Pyramid;
use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::timer::{Recorder, Start};
use crate::light::field::{FieldBuffers, Filling};
use crate::light::sky_map::{self, Filter};
use crate::plan::rounds::Round;
use crate::plan::{Plan, Route};
use crate::posing::pose;
use crate::post::composite::Composite;
use crate::post::temporal::Blend;
use crate::raster::bake::{Oven, bake};
use crate::raster::compute::{ComputeBuffers, Rasteriser};
use crate::raster::forward::{Draws, Layer};
use crate::raster::{Output, hardware};
use crate::shade::Shader;
use crate::shader::flags::Flags;
use crate::stage::{Binder, Drawn};
use crate::target::Attachment;

/// What the stages keep for every view alike.
#[derive(Default)]
pub struct Workshop {
    compute: ComputeBuffers,
    oven: Oven,
    pub field: FieldBuffers,
}

impl Workshop {
    pub fn rest(&mut self, context: &Context) {
        self.compute.rest(context);
        self.field.rest(context);
        self.oven.iter_mut().for_each(|texture| texture.rest(context));
    }
}

pub struct Stages<'a, 'b, 'c> {
    pub binder: &'a mut Binder<'b>,
    pub recorder: &'a mut Recorder<'c>,
    pub plan: &'a Plan,
    pub passes: &'a OwnPasses,
    pub canvas: &'a Canvas,
    pub workshop: &'a mut Workshop,
    /// `None` on the streamed route.
    pub pyramid: Option<Pyramid>,
    /// The host's depth, if things are culled by it.
    pub occluder: Option<TextureView>,
    /// `None` unless frames are blended over time.
    pub blend: Option<Blend>,
    /// The passes that make the sky's map, and the work on its field, where those have changed.
    pub filters: Vec<Filter>,
    pub filling: Option<Filling>,
}

/// Where a rasteriser leaves what covers each pixel.
enum Visibility<'a> {
    Compute(Box<Rasteriser>),
    Hardware { seen: &'a TextureView, depth: &'a TextureView },
}

impl<'a> Stages<'a, '_, '_> {
    /// Records all that comes before the pass that the frame is drawn in.
    pub fn prepare(&mut self) -> Drawing {
        sky_map::record(self.binder, self.recorder, &self.filters);
        self.filling
            .iter()
            .for_each(|filling| filling.record(self.binder, self.recorder, self.plan.scene_flags));
        bake(self.binder, self.recorder, &mut self.workshop.oven, &self.plan.bakes);
        if let Some((pyramid, depth)) = self.pyramid.as_ref().zip(self.occluder.as_ref()) {
            pyramid.build(self.binder, self.recorder.compute("cull"), Bound::texture(depth), true);
        }
        let draws = match self.visibility() {
            Some(visibility) => self.draw_then_shade(&visibility),
            None => self.shade_forward(),
        };
        let canvas = self.canvas;
        if let (Some(layers), Some(under), Some(blended)) =
            (&canvas.layers, &canvas.under_layers, canvas.blended())
        {
            let solid = canvas.depth.as_ref().filter(|_| !self.plan.route.is_computed());
            layers.blend(self.binder, self.recorder, self.plan.route.shades_once(), [under, blended], solid);
        }
        if let (Some(blend), Some(unfiltered), Some(motions), Some(picture)) =
            (&self.blend, &canvas.unfiltered, &canvas.motions, &canvas.picture)
        {
            blend.record(
                self.binder,
                self.recorder,
                self.plan.route.shades_once(),
                [unfiltered, motions, picture],
            );
        }
        let is_handed_over =
            self.plan.lens.is_hosted || self.passes.blended.adds_light || !self.passes.copies.is_empty();
        let depths = canvas.visibility.clone().or(canvas.depth.as_ref().map(Bound::texture));
        let composite = depths.filter(|_| is_handed_over).map(|depths| {
            // The user's own textures may not be readable.
            let [picture, identities] = [0, 1].map(|at| {
                [&canvas.picture, &canvas.identities][at].as_ref().filter(|_| !self.passes.is_direct[at])
            });
            Composite::new(
                self.binder,
                self.plan,
                depths,
                [picture, identities, canvas.surfaces.as_ref(), canvas.motions.as_ref()],
            )
        });
        let layers = canvas.layers.as_ref().filter(|_| self.plan.lens.is_hosted && !self.plan.lens.is_shared);
        let layers = layers.map(|layers| layers.for_host(self.binder, self.plan.has_tints));
        Drawing { pipelines: self.binder.pipelines.clone(), composite, draws, layers }
    }

    /// Draws a prepared frame in passes of Throng's own, into whichever of the user's textures it is not in yet.
    pub fn present(&mut self, drawing: &Drawing, textures: &[(Attachment, TextureView)]) {
        let calls = &mut self.binder.calls;
        if let (true, Some(picture), Some(depth)) =
            (self.passes.blended.adds_light, &self.canvas.picture, &self.canvas.depth)
        {
            if self.plan.route.is_computed() {
                drawing.opaque(
                    &mut self.recorder.render("depth", &[], Some(depth), Start::Cleared),
                    &Output::own([]),
                    false,
                    &mut calls.pipelines,
                );
                calls.draws += 1;
            }
            drawing.additive(
                &mut self.recorder.render("additive", &[picture], Some(depth), Start::Loaded),
                &self.passes.additive(),
                &mut calls.pipelines,
            );
        }
        for output in &self.passes.copies {
            let views: Vec<_> = textures
                .iter()
                .filter(|it| output.writes.iter().any(|write| write.is(it.0)))
                .map(|it| &it.1)
                .collect();
            drawing.opaque(
                &mut self.recorder.render("copy", &views, None, Start::Cleared),
                output,
                true,
                &mut calls.pipelines,
            );
            calls.draws += 1;
        }
    }

    /// `None` on the routes that shade forward.
    fn visibility(&mut self) -> Option<Visibility<'a>> {
        let Some(pixels) = &self.canvas.visibility else {
            return Some(Visibility::Hardware {
                seen: self.canvas.seen.as_ref()?,
                depth: self.canvas.depth.as_ref()?,
            });
        };
        Some(Visibility::Compute(
            self.workshop
                .compute
                .begin(
                    self.binder.context,
                    self.recorder.encoder(),
                    self.plan,
                    pixels,
                    self.passes.blended.has_layers,
                )
                .into(),
        ))
    }

    /// Returns the additive things' draws.
    fn draw_then_shade(&mut self, visibility: &Visibility<'_>) -> Draws {
        let plan = self.plan;
        self.draw_camera(visibility);
        let counts = &self.binder.lists().counts;
        let drawn = match visibility {
            Visibility::Compute(rasteriser) => rasteriser.drawn(counts, false),
            Visibility::Hardware { seen, depth } => {
                Some(Drawn { pixels: [*seen, *depth].map(Bound::texture).into(), counted: counts.clone() })
            }
        };
        let shader = drawn
            .filter(|_| !plan.lens.sheets.is_empty())
            .map(|drawn| Shader::new(self.binder, plan, &drawn, self.canvas.shaded()));
        if let Some(shader) = &shader {
            shader.classify(
                self.binder,
                self.recorder.compute(if plan.shadow_size.is_some() { "shadow receivers" } else { "shade" }),
            );
        }
        let rasteriser =
            if let Visibility::Compute(rasteriser) = visibility { Some(&**rasteriser) } else { None };
        let of_layers = rasteriser.map_or(Vec::new(), |rasteriser| self.rasterise_layers(rasteriser));
        self.draw_shadows(rasteriser);
        if let Some(shader) = &shader {
            shader.shade(self.binder, self.recorder.compute("shade"));
        }
        if !of_layers.is_empty() {
            let pass = self.recorder.compute("shade transparent");
            of_layers.iter().for_each(|shader| shader.shade(self.binder, pass));
        }
        self.peel_layers(None, self.canvas.depth.as_ref());
        let Some(round) = plan.additive_round().filter(|_| self.passes.blended.adds_light) else {
            return Draws::sky_alone(self.binder, plan);
        };
        self.cull("cull", round, None, true);
        Draws::of_round(self.binder, plan, Some(round))
    }

    /// Returns all the view's draws, having filled the sheets with the opaque ones if there are sheets.
    fn shade_forward(&mut self) -> Draws {
        // Shadows and layers go first, since the camera's sieved triangles must last until they are drawn.
        self.draw_shadows(None);
        let draws = if self.plan.route == Route::Streamed {
            Draws::of_streams(self.binder, self.recorder.encoder(), self.plan, 0)
        } else {
            self.peel_layers(None, None);
            let round = self.plan.camera_rounds().first();
            round.inspect(|round| self.cull("cull", round, None, true));
            Draws::of_round(self.binder, self.plan, round)
        };
        let Binder { pipelines, calls, .. } = self.binder;
        for output in &self.passes.forward {
            let sheets = Flags::SHEETS
                .iter()
                .zip(self.canvas.shaded())
                .filter(|(flag, _)| output.sheets().contains(*flag));
            let views: Vec<_> = sheets.filter_map(|it| it.1).collect();
            let mut pass = self.recorder.render("draw", &views, self.canvas.depth.as_ref(), Start::Cleared);
            draws.draw(&mut pass, Layer::Opaque, output, pipelines, &mut calls.pipelines);
            if !output.writes.is_empty() {
                draws.draw_sky(&mut pass, output, pipelines, &mut calls.pipelines);
                calls.draws += 1;
            }
        }
        if self.plan.route == Route::Streamed {
            self.peel_layers(Some(&draws), self.canvas.depth.as_ref());
        }
        draws
    }

    /// Builds a pyramid from `depth` if it is given, fills the list, poses it, and sieves it if the hardware is to draw it.
    pub(super) fn cull(&mut self, name: &'static str, round: &Round, depth: Option<Bound>, is_sieved: bool) {
        let Some(pyramid) = &self.pyramid else { return };
        let mut pass = self.recorder.compute(name);
        depth.into_iter().for_each(|depth| pyramid.build(self.binder, pass, depth, false));
        cull(self.binder, pass, round, &pyramid.buffer);
        if round.sections.iter().any(|section| section.pose_workgroups > 0) {
            pass = self.recorder.compute("pose");
            pose(self.binder, pass, round, self.plan.lens.sheets);
            if is_sieved {
                pass = self.recorder.compute(name);
            }
        }
        if is_sieved {
            hardware::sieve(self.binder, pass, round);
        }
    }

    fn draw_camera(&mut self, visibility: &Visibility<'_>) {
        let rounds = self.plan.camera_rounds();
        for (index, round) in [rounds.first(), rounds.get(1)].into_iter().enumerate() {
            let (name, is_late) = (["cull", "occlusion"][index], index == 1);
            match visibility {
                Visibility::Compute(rasteriser) => {
                    let Some(round) = round else { break };
                    self.cull(name, round, is_late.then(|| rasteriser.depths()), false);
                    let names = [["raster", "raster, large"], ["raster late", "raster late, large"]][index];
                    rasteriser.draw(self.binder, self.recorder, round, names);
                }
                // The first pass clears, even if it has nothing to draw.
                Visibility::Hardware { seen, depth } if !is_late || round.is_some() => {
                    round.inspect(|round| {
                        self.cull(name, round, is_late.then(|| Bound::texture(depth)), true)
                    });
                    let (name, start) = [("draw", Start::Cleared), ("draw late", Start::Loaded)][index];
                    let mut pass = self.recorder.render(name, &[seen], Some(depth), start);
                    round.inspect(|round| hardware::draw(self.binder, &mut pass, round, 0));
                }
                Visibility::Hardware { .. } => {}
            }
        }
        if let Visibility::Compute(rasteriser) = visibility {
            rasteriser.end_solids(self.binder, self.recorder, rounds);
        }
    }
}
