//! Brings a scene's models, instances and impostors onto the GPU.

use glam::{Vec3, Vec4};
use throng_scene::internal::Group as SceneGroup;
use wgpu::{CommandEncoder, TextureView};

use super::{Renderer, Request};
use crate::assets::materials::{Extras, Surface};
use crate::forward::Call;
use crate::forward::lists::baking;
use crate::gpu::staging::Uniforms;
use crate::instances::Upload;
use crate::instances::fill::Fills;
use crate::plan::{Gatherer, Item, Lighting, Plan};
use crate::shading::flags::Flags;
use crate::{Material, Notes, Report, Scene, Show};

/// What is gathered before any view is considered.
pub struct Gathered<'a> {
    pub items: Vec<Item<'a>>,
    pub lighting: Lighting,
    /// The way to the sun, its shadows' reach, and a cascade's size.
    pub shadows: Option<(Vec3, f32, u32)>,
    pub held_poses: Vec<Vec4>,
    pub fills: Fills,
}

impl Renderer {
    pub(super) fn gather<'a>(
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
    pub(super) fn add_impostors(
        &mut self,
        plan: &mut Plan<'_>,
        uniforms: &mut Uniforms,
    ) -> Vec<(TextureView, Vec<Call>)> {
        let mut bakes = Vec::new();
        for seen in plan.sights.iter().flat_map(|sight| &sight.seen) {
            let item = &mut plan.items[seen.item];
            let model = &item.group.model;
            let reached = || seen.cells.iter().any(|(_, cell)| item.reaches_impostor(&seen.rule, cell));
            let Some(impostor) =
                model.rest_impostor().filter(|_| item.surfaces.len() == item.materials.len() && reached())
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
}
