//! Turns a group into an item: its model, materials and instances on the GPU, and its shader flags.

use std::sync::Arc;

use glam::{DVec3, Vec3, Vec4};
use throng_model::{Material, Revision, Sphere};
use throng_scene::internal::{CellBounds, Group, PlaybackRecord, Source};
use throng_scene::{Batch, Billboard, Blend, Notes, Scatter, Scene, Shader, Style};

use super::Lighting;
use crate::assets::geometry::Geometry;
use crate::assets::materials::{Extras, Surface};
use crate::assets::{Assets, atlas_shape, impostor_allowance, motion};
use crate::gpu::memory::Refusal;
use crate::gpu::staging::Uniforms;
use crate::instances::rings::Recipe;
use crate::instances::{Cell, Instances, Stored, Upload};
use crate::shading::flags::Flags;
use crate::shading::hooks::Hooks;
use crate::shading::uniforms::{DrawValues, Offsets};
use crate::{Settings, Show, Tier};

/// Sway, and a quarter as much flutter.
const WIND_REACH: f32 = 1.25;

pub struct Item<'a> {
    pub group: &'a Group,
    /// The group's, with a scatter's range as it fitted.
    pub style: Style,
    pub materials: Vec<&'a Material>,
    pub geometry: Arc<Geometry>,
    /// One for each material slot, then the impostor's once a view needs it.
    pub surfaces: Vec<Surface>,
    pub flags: Flags,
    pub hooks: Option<Hooks>,
    pub draw: DrawValues,
    pub offsets: Offsets,
    pub cells: Vec<Cell>,
    pub stored: Stored,
    /// Metres that wind may move a vertex.
    pub padding: f32,
    /// Whether some instance's own `fade` is under 1.
    pub faded: bool,
    pub may_use_impostor: bool,
}

impl Item<'_> {
    pub fn instances(&self) -> u64 {
        self.cells.iter().map(|cell| u64::from(cell.live)).sum()
    }

    /// Whether vertices stay where the model has them, wind aside.
    pub fn is_rigid(&self) -> bool {
        !self.flags.contains(Flags::VERTEX_HOOK) && !self.group.model.is_animated()
    }

    /// The centre and half size of a box round the model. A billboard has minus its radius instead.
    pub fn bounding_box(&self, sphere: Sphere) -> (Vec3, Vec3) {
        let bounds = self.group.model.draw_bounds();
        if self.style.billboard.is_some() {
            (Vec3::ZERO, Vec3::splat(-sphere.radius))
        } else if self.style.pose().is_some() || self.hooks.is_some() {
            (sphere.centre, Vec3::splat(sphere.radius))
        } else {
            (bounds.min.midpoint(bounds.max), (bounds.max - bounds.min) * 0.5001)
        }
    }

    pub fn level_word(&self, level: u8) -> u32 {
        let hand_made =
            self.group.model.levels().get(usize::from(level)).is_some_and(|level| level.hand_made);
        u32::from(level) | u32::from(hand_made) << 8
    }

    /// The material whose tint colours an impostor takes: the first cut-out one, or else the first.
    pub fn leading_material(&self) -> Option<&Material> {
        self.materials.iter().find(|material| material.cutoff.is_some()).or(self.materials.first()).copied()
    }
}

/// What a source's instances have among them.
#[derive(Default)]
struct Traits {
    faded: bool,
    tinted: bool,
    clips: usize,
}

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
            match model.impostor().and_then(|impostor| left.checked_sub(atlas_shape(impostor).bytes())) {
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
            (0..model.materials().len()).filter_map(|slot| style_material(group, slot)).collect();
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
            surfaces.push(Surface { flags: surface.flags | from_mesh, ..surface });
        }
        let Some((cells, stored, traits)) = self.store(group, sphere, &mut style)? else { return Ok(None) };
        let wanted_clips = [group.playback.clip(), group.playback.blended().map(|second| second.0)]
            .into_iter()
            .flatten()
            .map(|clip| clip + 1);
        if let Some(wanted) =
            wanted_clips.chain([traits.clips]).max().filter(|&wanted| wanted > model.clips().len())
        {
            self.notes.warn(
                &group.key,
                format!("clip {} is not played: its model has {} clips", wanted - 1, model.clips().len()),
            );
        }

        let many = !matches!(group.source, Source::Objects(_));
        let sway = style
            .sway
            .unwrap_or(f32::from(many && materials.iter().any(|material| material.cutoff.is_some())));
        let padding = (super::sights::wind_of(self.scene).length() * sway.abs() * WIND_REACH).max(0.0);
        let own_lighting =
            Lighting::of_style(&style, self.scene.camera.position(), self.uniforms, (&group.key, self.notes));
        let lighting = own_lighting.unwrap_or(self.lighting);
        let additive = style.blend == Blend::Additive;
        let held_pose = style.pose().filter(|_| model.is_animated());
        let mut flags =
            hooks.as_ref().map_or(Flags::empty(), |hooks| hooks.flags | Flags::UV | Flags::UV_TRANSFORM)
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
                | Flags::PARAMETERS
                    .when(traits.tinted || padding > 0.0 || hooks.is_some() || model.is_animated());
        flags |= (Flags::VERTEX_COLOUR | Flags::VERTEX_ALPHA).when(flags.contains(Flags::VERTEX_HOOK));
        let (bounds, rest) = (model.draw_bounds(), model.bounds());
        let draw = DrawValues {
            colour: group.colour.into(),
            group: index as u32,
            sphere: sphere.centre.extend(sphere.radius),
            reach: (bounds.max - sphere.centre).max(sphere.centre - bounds.min) / sphere.radius,
            upright: (style.billboard == Some(Billboard::Upright)).into(),
            playback: bytemuck::cast(PlaybackRecord::from(group.playback)),
            sway,
            root_height: rest.min.y,
            per_height: (rest.max.y - rest.min.y).max(sphere.radius * 1e-3).recip(),
            held_pose: self.held_poses.len() as u32,
            impostor_views: model.impostor().map_or(0, |impostor| impostor.views),
            impostor_size: model.impostor().map_or(0, |impostor| impostor.view_size),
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
        // An impostor is a still picture of the built-in look.
        let may_use_impostor = model.impostor().is_some()
            && !model.is_animated()
            && !flags.intersects(Flags::HOOKS | Flags::BILLBOARD | Flags::ADDITIVE)
            && materials.iter().all(|material| material.lightmap.is_none());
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

    fn store(
        &mut self,
        group: &Group,
        sphere: Sphere,
        style: &mut Style,
    ) -> Result<Option<(Vec<Cell>, Stored, Traits)>, Refusal> {
        let Group { model, key, .. } = group;
        match &group.source {
            Source::Nothing => Ok(None),
            Source::Objects(batch) | Source::Batch(batch) => self.store_batch(group, batch, sphere).map(Some),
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
    ) -> Result<(Vec<Cell>, Stored, Traits), Refusal> {
        let (cut, batches) = (batch.cells(), &mut self.instances.batches);
        let stored = match self.on_gpu {
            true => Stored::Gpu(batches.store(
                &mut self.upload,
                &mut self.instances.pool,
                batch,
                &cut,
                group.model.is_animated(),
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
        const INVALID: &str = "the transform is NaN, infinite, singular or too far away";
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

fn style_material(group: &Group, slot: usize) -> Option<&Material> {
    group.style.material(&group.model, slot)
}
