//! Turns a group into an item: its model, materials and instances on the GPU, and its shader flags.

use std::sync::Arc;

use glam::Vec4;
use throng_model::{Impostor, Material, Revision};
use throng_scene::internal::{Group, PlaybackRecord, Source};
use throng_scene::{Billboard, Blend, Notes, Scene, Shader};

use super::{Item, Lighting};
use crate::assets::geometry::Geometry;
use crate::assets::materials::{Extras, Surface};
use crate::assets::{Assets, atlas_shape, impostor_allowance, motion};
use crate::gpu::memory::Refusal;
use crate::gpu::staging::Uniforms;
use crate::instances::{Instances, Upload};
use crate::shading::flags::Flags;
use crate::shading::hooks::Hooks;
use crate::shading::uniforms::{DrawValues, Offsets};
use crate::{Settings, Show, Tier};

/// Sway, and a quarter as much flutter.
const WIND_REACH: f32 = 1.25;

pub struct Gatherer<'a> {
    pub upload: Upload<'a>,
    pub assets: &'a mut Assets,
    pub instances: &'a mut Instances,
    pub uniforms: &'a mut Uniforms,
    pub notes: &'a mut Notes,
    pub scene: &'a Scene,
    pub settings: &'a Settings,
    pub tier: Tier,
    pub on_gpu: bool,
    pub lighting: Lighting,
    pub shadows: bool,
    pub held_poses: &'a mut Vec<Vec4>,
}

impl Gatherer<'_> {
    /// The visible items, and whether any was refused.
    pub fn gather<'g>(&mut self, groups: &'g [Group]) -> (Vec<Item<'g>>, bool) {
        let (mut items, mut refused) = (Vec::with_capacity(groups.len()), false);
        for (index, group) in groups.iter().enumerate() {
            // A hidden thing is made ready all the same, which keeps its memory.
            match self.item(index, group) {
                Ok(item) => items.extend(item.filter(|item| item.style.visible && !item.cells.is_empty())),
                Err(refusal) => {
                    refused = true;
                    self.notes.error(&group.key, format!("it is not drawn: {refusal}"));
                }
            }
        }
        self.share_out_impostors(&mut items);
        (items, refused)
    }

    /// The largest items get impostors first; the rest end their chains with meshes.
    fn share_out_impostors(&self, items: &mut [Item<'_>]) {
        let mut wanting: Vec<_> = items.iter_mut().filter(|item| item.may_use_impostor).collect();
        wanting.sort_by_cached_key(|item| std::cmp::Reverse(item.instances()));
        let (mut left, mut granted) =
            (impostor_allowance(self.upload.context), Vec::<(Revision, Vec<&Material>)>::new());
        for item in wanting {
            let model = &item.group.model;
            if granted.iter().any(|atlas| atlas.0 == model.geometry_revision() && atlas.1 == item.materials) {
                continue;
            }
            match model.rest_impostor().and_then(|impostor| left.checked_sub(atlas_shape(impostor).bytes())) {
                Some(rest) => {
                    left = rest;
                    granted.push((model.geometry_revision(), item.materials.clone()));
                }
                None => item.may_use_impostor = false,
            }
        }
    }

    fn item<'g>(&mut self, index: usize, group: &'g Group) -> Result<Option<Item<'g>>, Refusal> {
        let (model, mut style) = (&group.model, group.style.clone());
        self.note_model(group);
        if model.triangles() == 0 {
            return Ok(None);
        }
        let sphere = style.sphere(model);
        let (frame, Upload { context, encoder, .. }) = (self.upload.context.frame, &mut self.upload);
        let make = |_: &Revision| Geometry::new(context, encoder, model, self.tier).map(Arc::new);
        let geometry = self.assets.geometries.try_get(model.geometry_revision(), frame, make)?.clone();
        let materials: Vec<_> =
            (0..model.materials().len()).filter_map(|slot| group.style.material(model, slot)).collect();
        let hooks = group.style.shader().and_then(|shader| self.hooks(group, shader));
        let user = group.style.shader().filter(|_| hooks.is_some());
        let extras = Extras {
            user: user.map_or(&[], Shader::textures),
            motion: geometry.motion.as_deref(),
            atlas: None,
        };
        let mut surfaces = Vec::with_capacity(materials.len() + 1);
        for (material, &from_mesh) in materials.iter().zip(&geometry.slot_flags) {
            let surface = Surface::new(
                self.upload.context,
                &mut self.assets.textures,
                self.uniforms,
                material,
                extras,
            )?;
            let for_hooks = (Flags::UV | Flags::UV_TRANSFORM).when(hooks.is_some());
            surfaces.push(Surface { flags: surface.flags | from_mesh | for_hooks, ..surface });
        }
        let many = !matches!(group.source, Source::Objects(_));
        let sway = style
            .sway
            .unwrap_or(f32::from(many && materials.iter().any(|material| material.cutoff.is_some())));
        let padding = (super::sights::wind_of(self.scene).length() * sway.abs() * WIND_REACH).max(0.0);
        let reads_parameters = padding > 0.0 || hooks.is_some() || model.is_animated();
        let Some((cells, stored, traits)) = self.store(group, sphere, &mut style, reads_parameters)? else {
            return Ok(None);
        };
        let wanted_clips = [group.playback.clip(), group.playback.blended().map(|second| second.0)]
            .into_iter()
            .flatten()
            .map(|clip| clip + 1);
        let wanted = wanted_clips.fold(traits.clips, usize::max);
        if wanted > model.clips().len() {
            self.notes.warn(
                &group.key,
                format!(
                    "clip {} is not played: clips count from 0, and its model has {}",
                    wanted - 1,
                    model.clips().len()
                ),
            );
        }

        let own_lighting =
            Lighting::of_style(&style, self.scene.camera.position(), self.uniforms, (&group.key, self.notes));
        let lighting = own_lighting.unwrap_or(self.lighting);
        let additive = style.blend == Blend::Additive;
        let held_pose = style.pose().filter(|_| model.is_animated());
        let mut flags = hooks.as_ref().map_or(Flags::empty(), |hooks| hooks.flags)
            | Flags::HELD_POSE.when(held_pose.is_some())
            | Flags::WIND.when(padding > 0.0)
            | Flags::BILLBOARD.when(style.billboard.is_some())
            | Flags::ADDITIVE.when(additive)
            | Flags::SHADOWS.when(
                self.shadows
                    && style.receives_shadows
                    && !additive
                    && lighting.to_sun == self.lighting.to_sun,
            )
            | Flags::LAMPS.when(lighting.has_lamps)
            | Flags::FOG.when(self.scene.fog.is_some())
            | Flags::DIAGNOSTIC.when(self.settings.show != Show::Colour)
            | Flags::PARAMETERS.when(traits.tinted || reads_parameters);
        flags |= (Flags::VERTEX_COLOUR | Flags::VERTEX_ALPHA).when(flags.contains(Flags::VERTEX_HOOK));
        // An impostor is a still picture of the rest pose.
        let is_still = !model.is_animated() || (wanted == 0 && held_pose.is_none());
        let suits_impostor = model.rest_impostor().is_some()
            && is_still
            && !flags.intersects(Flags::BILLBOARD | Flags::ADDITIVE)
            && materials.iter().all(|material| material.lightmap.is_none());
        let impostor_barred = hooks.as_ref().and_then(|hooks| hooks.bars_impostor).filter(|_| suits_impostor);
        let may_use_impostor = suits_impostor && impostor_barred.is_none();
        let (bounds, sphere) =
            if may_use_impostor { model.rest_envelope() } else { (model.draw_bounds(), sphere) };
        let rest = model.bounds();
        let (views, view_size) =
            model.rest_impostor().map_or((0, 0), |impostor| (impostor.views, impostor.view_size));
        let reach = (bounds.max - sphere.centre).max(sphere.centre - bounds.min) / sphere.radius;
        let draw = DrawValues {
            colour: group.colour.into(),
            group: index as u32,
            sphere: sphere.centre.extend(sphere.radius),
            reach,
            upright: (style.billboard == Some(Billboard::Upright)).into(),
            playback: bytemuck::cast(PlaybackRecord::from(group.playback)),
            sway,
            root_height: rest.min.y,
            per_height: (rest.max.y - rest.min.y).max(sphere.radius * 1e-3).recip(),
            held_pose: self.held_poses.len() as u32,
            impostor_views: views,
            last_view: views as f32 - 1.0,
            view_step: 2.0 / (views as f32 - 1.0),
            view_size: view_size as f32,
            snug: Impostor::is_snug(reach, materials.iter().copied()).into(),
            ..DrawValues::default()
        };
        if let Some(pose) = held_pose {
            motion::push_frame(self.held_poses, Vec4::ZERO, &model.palette(pose));
        }
        let user = user.zip(hooks.as_ref()).map_or(0, |(shader, hooks)| {
            let bytes =
                shader.uniforms().iter().copied().chain(std::iter::repeat(0)).take(hooks.uniform_bytes);
            self.uniforms.push_bytes(&bytes.collect::<Vec<_>>())
        });
        let (offsets, faded) =
            (Offsets { lights: lighting.offset, user, ..Offsets::default() }, traits.faded);
        Ok(Some(Item {
            group,
            style,
            materials,
            geometry,
            surfaces,
            flags,
            hooks,
            draw,
            offsets,
            cells,
            stored,
            padding,
            faded,
            may_use_impostor,
            impostor_barred,
        }))
    }

    fn note_model(&mut self, Group { key, model, style, .. }: &Group) {
        if let Some((subject, reason)) = model.failure() {
            self.notes.error(subject, format!("{reason}; a placeholder cube is drawn"));
        }
        for warning in model.warnings() {
            self.notes.warn(
                if model.name().is_empty() { key.to_string() } else { model.name().to_owned() },
                warning,
            );
        }
        let slots = model.materials().len();
        for (slot, _) in style.materials().iter().filter(|entry| entry.0 >= slots) {
            self.notes
                .warn(key, format!("material slot {slot} is not overridden: its model has {slots} slots"));
        }
    }

    fn hooks(&mut self, group: &Group, shader: &Shader) -> Option<Hooks> {
        let compiled = self
            .assets
            .hooks
            .get(shader.source().clone(), self.upload.context.frame, |source| Hooks::compile(source));
        let name = shader.name().map_or("its shader".to_owned(), |name| format!("its shader `{name}`"));
        match compiled {
            Err(error) => self
                .notes
                .error(&group.key, format!("{name} does not compile, so it has the built-in look: {error}")),
            Ok(hooks) if shader.uniforms().len() < hooks.uniform_bytes => {
                let (given, needed) = (shader.uniforms().len(), hooks.uniform_bytes);
                self.notes.warn(
                    &group.key,
                    format!(
                        "{name} has {needed} bytes of `Uniforms`, and {given} were given; the rest are zero"
                    ),
                );
            }
            Ok(_) if shader.textures().len() > Shader::MAX_TEXTURES => {
                self.notes.warn(
                    &group.key,
                    format!("{name} can read only its first {} textures", Shader::MAX_TEXTURES),
                );
            }
            Ok(_) => {}
        }
        compiled.as_ref().ok().cloned()
    }
}
