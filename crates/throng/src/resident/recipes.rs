//! The shader flags that a thing calls for. They need no GPU, so pipelines can be made before the thing is uploaded.

use std::sync::Arc;

use rayon::prelude::*;
use throng_model::Material;
use throng_scene::Blend;
use throng_scene::cull::View;
use throng_scene::internal::{Group, Rule, Source};

use super::buckets::{Custom, OwnLights, Recipe};
use super::geometry::Packed;
use super::layers::{Fit, Fitting};
use super::look::{hooks_source, sources_of, user_flags};
use super::materials::{maps_of, materials_of};
use super::occluders::Wish;
use super::stores::Ahead;
use super::thing::{Choosing, Statement, is_coated};
use super::traits::{Traits, is_rich};
use super::vertices::slot_flags;
use super::{images, transparency};
use crate::shader::flags::Flags;
use crate::shader::hooks::Hooks;

impl Recipe {
    /// What all of a thing's materials have in common.
    pub(super) fn of_thing(sway: f32, fades_out: bool, cross_fades: bool, more: Flags) -> Self {
        let flags = more | Flags::FADE.when(fades_out || cross_fades) | Flags::WIND.when(sway != 0.0);
        Self { flags, fades_out, ..Self::default() }
    }

    /// `colour` is how the colour map lies in its array.
    pub(super) fn with_material(
        self,
        stated: &Statement,
        material: &Material,
        from_mesh: Flags,
        colour: Option<Fit>,
    ) -> Self {
        let (style, hooks) = (&stated.style, self.custom.as_ref().map(|custom| &custom.hooks));
        let has_vertex_alpha =
            from_mesh.contains(Flags::SURFACE_CUTS) || hooks.is_some_and(Hooks::moves_vertices);
        let varies = has_vertex_alpha || hooks.is_some_and(Hooks::changes_surface);
        let layers = transparency::material_flags(style, material, self.flags, varies);
        let (maps, is_cutout) = (maps_of(material), material.cutoff.is_some() || !layers.is_empty());
        let flags = (self.flags - Flags::SHEER)
            | layers
            | Flags::COATED.when(is_coated(material))
            | (from_mesh - Flags::SURFACE_CUTS)
            | Flags::COLOUR_MAP.when(maps[0].is_some())
            | Flags::MORE_MAPS.when(maps[1..].iter().any(Option::is_some))
            | Flags::CUTOUT.when(is_cutout)
            | Flags::FOLDED.when(is_cutout && colour.is_some_and(|fit| fit.is_padded()))
            | Flags::PHOTOGRAPH.when(
                !is_cutout
                    && (colour.is_some_and(|fit| fit.tiling.is_some())
                        || maps[0].is_some_and(|map| map.border.is_some())),
            )
            | Flags::SURFACE_CUTS
                .when((is_cutout && has_vertex_alpha) || hooks.is_some_and(Hooks::changes_surface))
            | Flags::HELD_POSE.when(style.pose().is_some() && stated.model.is_animated())
            | Flags::BILLBOARD.when(style.billboard.is_some())
            | Flags::ADDITIVE.when(style.blend == Blend::Additive);
        Self { flags, double_sided: material.double_sided || stated.turns_inside_out, ..self }
    }

    pub(super) fn impostor(&self, stated: &Statement) -> Self {
        let coated = Flags::COATED.when(stated.coat().is_some());
        Self { flags: self.flags | Flags::IMPOSTOR | coated, double_sided: true, ..self.clone() }
    }
}

/// A recipe that a thing may come to have, without its bindings.
pub struct Foreseen {
    pub recipe: Recipe,
    /// Whether it may be drawn into an impostor.
    pub is_baked: bool,
}

impl Ahead {
    /// Every recipe of a group, with its impostor and while it waits for that.
    pub fn foresee(
        &self,
        group: &Group,
        choosing: &Choosing,
        view: &View,
        is_windy: bool,
        device: &wgpu::Device,
        fitting: Fitting,
    ) -> Vec<Foreseen> {
        let traits = Traits::of(group);
        let (Group { model, style, .. }, stated) = (group, Statement::of(group));
        let hooks = style.shader().and_then(|shader| (*self.pipelines.hooks(shader.source())).clone().ok());
        let more = Flags::RICH.when(is_rich(model, hooks.as_ref(), &traits))
            | transparency::thing_flags(style, &traits)
            | style
                .shader()
                .filter(|_| hooks.is_some())
                .map_or(Flags::empty(), |shader| user_flags(shader, device));
        let is_barred = hooks.as_ref().is_some_and(|hooks| hooks.bars_impostor.is_some());
        let impostor = model.rest_impostor().filter(|_| stated.suits_impostor() && !is_barred);
        let custom =
            hooks.map(|hooks| Arc::new(Custom { hooks, uniforms: Vec::new(), textures: Default::default() }));
        let fades_out = style.range.is_some() || traits.faded || matches!(group.source, Source::Scatter(_));
        let (from_mesh, mut foreseen) = (slot_flags(model), Vec::new());
        for error in [None].into_iter().chain(impostor.map(|impostor| Some(impostor.error))) {
            let rule = Rule::new(model, style, &choosing.detail, view, choosing.forced, error);
            let common = Recipe {
                custom: custom.clone(),
                lights: OwnLights::of(style),
                ..Recipe::of_thing(stated.sway(is_windy), fades_out, rule.starts != rule.ends, more)
            };
            foreseen.extend(stated.materials().zip(&from_mesh).map(|(material, &from_mesh)| {
                let colour = sources_of(material)[0].map(|source| source.fit(fitting));
                Foreseen {
                    recipe: common.clone().with_material(&stated, material, from_mesh, colour),
                    is_baked: impostor.is_some(),
                }
            }));
            foreseen.extend(error.map(|_| Foreseen { recipe: common.impostor(&stated), is_baked: false }));
        }
        foreseen
    }

    /// Packs the groups' models and makes their images' mips, and their occluders if the sky `is_occluded`, on the current thread pool.
    pub fn stock(&self, groups: &[&Group], fitting: Fitting, is_occluded: bool) {
        groups.par_iter().for_each(|&group @ Group { model, style, .. }| {
            Packed::stock(&self.geometries, group);
            if is_occluded {
                Wish::new(model, style, group.source.is_many()).stock(&self.occluders);
            }
            let of_hooks = style.shader().into_iter().flat_map(|shader| shader.bound_textures().0);
            let sources =
                materials_of(model, style).flat_map(sources_of).chain(of_hooks.map(hooks_source)).flatten();
            sources.for_each(|source| images::stock(&self.images, &source, fitting));
        });
    }
}
