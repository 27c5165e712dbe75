//! The keys that objects, batches and scatters share: how a thing is drawn.

use std::path::PathBuf;

use throng_model::{Map, Material, Model};
use throng_scene::{Billboard, Blend, Light, NoteKind, Notes, Placed, Playback, Rig, Shader, Style};

use super::assets::Assets;
use super::clips::Clips;
use super::context::Context;
use super::lighting::{self, CarriedLights};
use super::selector::Selector;
use super::table::Allowed::{Any, NotNegative, Positive};
use super::table::{Parsed, SHARE, Table, Value};

const MOST_UNIFORMS: usize = Shader::MAX_UNIFORM_BYTES / 4;

#[derive(Default)]
pub(super) struct Look<'a> {
    colour: Option<[f32; 3]>,
    opacity: Option<f32>,
    category: Option<&'a str>,
    pub lights: Option<CarriedLights>,
    style: Style,
    light: Option<Light>,
    rig: Option<Rig>,
    pub clips: Clips<'a>,
    hidden: Vec<&'a str>,
    materials: Vec<MaterialEdit<'a>>,
    shader: Option<ShaderPlan>,
}

struct ShaderPlan {
    path: PathBuf,
    padding: f32,
    world_padding: f32,
    detail: Option<f32>,
    uniforms: Vec<f32>,
    textures: Vec<PathBuf>,
}

type Edit = Box<dyn Fn(&mut Material) + Send + Sync>;
type MapSlot = fn(&mut Material) -> &mut Option<Map>;

/// Changes to one of a model's materials, or to all of them.
struct MaterialEdit<'a> {
    slot: Option<Selector<'a>>,
    edits: Vec<Edit>,
    maps: Vec<(PathBuf, MapSlot, u8)>,
    alpha_map: Option<PathBuf>,
    /// Whether levels must be built with it in mind, so that it is made to the model itself.
    shapes_levels: bool,
}

impl<'a> Look<'a> {
    pub fn playing(clip: Option<&'a str>) -> Self {
        Self { clips: Clips::playing(clip), ..Self::default() }
    }

    pub fn read(table: &mut Table<'a>, context: &Context) -> Parsed<Self> {
        let rig = table.read("rig", |value| {
            let name = value.text()?;
            let rig = context.rigs.iter().find(|rig| rig.0 == name).map(|rig| rig.1.clone());
            let mistake = value.mistake(&format!("names `{name}`, but no [[rig]] has that name"));
            let mistake = mistake.hint(format!("add a [[rig]] with name = \"{name}\""));
            rig.ok_or_else(|| mistake.suggest(name, context.rigs.iter().map(|rig| rig.0)))
        })?;
        Ok(Self {
            colour: table.read("colour", Value::colour)?,
            opacity: table.number("opacity", SHARE)?,
            category: table.read("category", Value::text)?,
            lights: table.read("lights", CarriedLights::read)?.flatten(),
            style: style(table)?,
            light: table.table("light", lighting::light)?,
            rig,
            clips: Clips::read(table)?,
            hidden: table.read("hide", Value::texts)?.unwrap_or_default(),
            materials: table.tables("material", |table| MaterialEdit::read(table, context))?,
            shader: ShaderPlan::read(table, context)?,
        })
    }

    pub fn images(&self) -> impl Iterator<Item = &PathBuf> {
        let maps = self
            .materials
            .iter()
            .flat_map(|material| material.maps.iter().map(|map| &map.0).chain(&material.alpha_map));
        maps.chain(self.shader.iter().flat_map(|shader| &shader.textures))
    }

    pub fn shader_path(&self) -> Option<&PathBuf> {
        self.shader.as_ref().map(|shader| &shader.path)
    }

    pub fn names_parts(&self) -> bool {
        !self.hidden.is_empty()
    }

    /// Whether it moves vertices by where they are in the model, so that pieces of one would come apart.
    pub fn bends_model(&self) -> bool {
        self.shader.is_some()
            || self.style.billboard.is_some()
            || self.style.sway.is_some_and(|sway| sway > 0.0)
    }

    /// If `placed` is a piece of a `whole`, slots and clips are that one's.
    pub fn apply(&self, placed: &mut Placed, whole: Option<&Model>, assets: &Assets, notes: &mut Notes) {
        let model = placed.hide(&self.hidden).model.clone();
        placed.style = self.style.clone();
        placed.colour = self.colour.unwrap_or(placed.colour);
        if let Some(opacity) = self.opacity {
            placed.opacity(opacity);
        }
        if let Some(category) = self.category {
            placed.category(category);
        }
        if let Some(light) = self.light {
            placed.light(light);
        }
        if let Some(rig) = &self.rig {
            placed.rig(rig.clone());
        }
        if let Some(shader) = self.shader.as_ref().and_then(|plan| plan.build(assets)) {
            placed.shader(&shader);
        }
        let named = whole.unwrap_or(&model);
        match self.clips.playback(named) {
            Ok(playback) => placed.playback = playback.filter(|_| whole.is_none()).unwrap_or(Playback::NONE),
            Err(message) => notes.error_of(NoteKind::MissingClip, &placed.key, message),
        }
        for edit in &self.materials {
            let names: Vec<_> = named.materials().iter().map(|material| material.name.as_str()).collect();
            let chosen = match edit.slot.map(|slot| slot.find("material", names, named)).transpose() {
                Ok(chosen) => chosen,
                Err(message) => {
                    notes.warn_of(NoteKind::MissingSlot, &placed.key, message);
                    continue;
                }
            };
            let is_meant = |&slot: &usize| match (chosen, whole) {
                (Some(chosen), Some(whole)) => model.materials()[slot] == whole.materials()[chosen],
                _ => chosen.is_none_or(|chosen| chosen == slot),
            };
            for slot in (0..model.materials().len()).filter(is_meant) {
                let material = placed.style.material(&placed.model, slot).cloned().unwrap_or_default();
                let material = edit.apply(material, assets);
                if edit.shapes_levels {
                    placed.model.set_material(slot, material.clone());
                }
                placed.material(slot, material);
            }
        }
    }
}

fn style(table: &mut Table) -> Parsed<Style> {
    let mut style = Style::default();
    for (key, flag) in [
        ("visible", &mut style.visible),
        ("casts_shadows", &mut style.casts_shadows),
        ("receives_shadows", &mut style.receives_shadows),
        ("hides_sky", &mut style.hides_sky),
    ] {
        *flag = table.read(key, Value::switch)?.unwrap_or(*flag);
    }
    style.range = table.number("range", Positive)?;
    style.tolerance = table.number("tolerance", NotNegative)?;
    style.fade = table.number("fade", NotNegative)?;
    style.sway = table.number("sway", NotNegative)?;
    style.level = table.read("level", Value::whole)?.map(|level| level.min(u8::MAX.into()) as u8);
    let blends =
        [("additive", Blend::Additive), ("opaque", Blend::Opaque), ("transparent", Blend::Transparent)];
    style.blend = table.read("blend", |value| value.choice(&blends))?.unwrap_or_default();
    let billboards = [("facing", Billboard::Facing), ("upright", Billboard::Upright)];
    let billboard = table.read("billboard", |value| match value.is_text() {
        true => value.choice(&billboards).map(Some),
        false => Ok(value.switch()?.then_some(Billboard::Facing)),
    })?;
    style.billboard = billboard.flatten();
    Ok(style)
}

impl ShaderPlan {
    fn read(table: &mut Table, context: &Context) -> Parsed<Option<Self>> {
        let source = table.read("shader", |value| value.path(context.folder))?;
        let padding = table.number("shader_padding", NotNegative)?.unwrap_or(0.0);
        let world_padding = table.number("shader_world_padding", NotNegative)?.unwrap_or(0.0);
        let detail = table.read("shader_detail", |value| match value.is_text() {
            true => value
                .choice(&[("none", f32::INFINITY)])
                .map_err(|_| value.expected("a number or \"none\"", "0.5")),
            false => Ok(value.number(Positive)? as f32),
        })?;
        let uniforms = table.read("shader_uniforms", |value| {
            let items = value.items().filter(|items| items.len() <= MOST_UNIFORMS);
            let items =
                items.ok_or_else(|| value.expected("a list of up to 256 numbers", "[1, 0.5, 0, 1]"))?;
            items.into_iter().map(|item| Ok(item.number(Any)? as f32)).collect()
        })?;
        let textures = table.read("shader_textures", |value| {
            value
                .items()
                .unwrap_or_else(|| vec![value])
                .into_iter()
                .map(|item| item.path(context.folder))
                .collect()
        })?;
        let (uniforms, textures) = (uniforms.unwrap_or_default(), textures.unwrap_or_default());
        Ok(source.map(|path| Self { path, padding, world_padding, detail, uniforms, textures }))
    }

    fn build(&self, assets: &Assets) -> Option<Shader> {
        let shader = assets
            .shader(&self.path)?
            .clone()
            .with_padding(self.padding)
            .with_world_padding(self.world_padding);
        let mut shader = self.detail.into_iter().fold(shader, Shader::with_detail);
        if !self.uniforms.is_empty() {
            let uniforms: [f32; MOST_UNIFORMS] =
                std::array::from_fn(|i| self.uniforms.get(i).copied().unwrap_or(0.0));
            shader = shader.with_uniforms(&uniforms);
        }
        self.textures
            .iter()
            .try_fold(shader, |shader, path| Some(shader.with_texture(assets.image(path)?.clone())))
    }
}

impl<'a> MaterialEdit<'a> {
    fn read(table: &mut Table<'a>, context: &Context) -> Parsed<Self> {
        fn edit<T: Copy + Send + Sync + 'static>(
            value: Option<T>,
            set: fn(&mut Material, T),
        ) -> Option<Edit> {
            value.map(|value| Box::new(move |material: &mut Material| set(material, value)) as Edit)
        }
        let tint = table.read("tint", |value| match value.items().as_deref() {
            Some(&[first, second]) => Ok([first.colour()?, second.colour()?]),
            _ => Err(value.expected("two colours", "[[1, 1, 1], [1, 0.8, 0.4]]")),
        })?;
        let keep_normals = table.read("keep_normals", Value::switch)?;
        let vertex_colours = table.read("vertex_colours", Value::switch)?;
        let alpha_map = table.read("alpha_map", |value| value.path(context.folder))?;
        let edits = [
            edit(keep_normals, |m, keep| m.keep_normals = keep),
            edit(vertex_colours, |m, shown| m.vertex_colours = shown),
            edit(table.read("colour", Value::colour)?, |m, colour| m.colour[..3].copy_from_slice(&colour)),
            edit(table.read("emissive", Value::colour)?, |m, colour| m.emissive = colour),
            edit(table.number("metallic", SHARE)?, |m, share| m.metallic = share),
            edit(table.number("roughness", SHARE)?, |m, share| m.roughness = share),
            edit(table.number("specular", SHARE)?, |m, share| m.specular = share),
            edit(table.number("translucency", SHARE)?, |m, share| m.translucency = share),
            edit(table.number("cutoff", SHARE)?, |m, share| m.cutoff = (share > 0.0).then_some(share)),
            edit(table.read("unlit", Value::switch)?, |m, unlit| m.unlit = unlit),
            edit(table.read("double_sided", Value::switch)?, |m, both| m.double_sided = both),
            edit(table.number("alpha", SHARE)?, |m, share| (m.colour[3], m.transparent) = (share, true)),
            edit(table.read("transparent", Value::switch)?, |m, blends| m.transparent = blends),
            edit(table.number("transmission", SHARE)?, |m, share| m.transmission = share),
            edit(table.number("clearcoat", SHARE)?, |m, share| m.clearcoat = share),
            edit(table.number("clearcoat_roughness", SHARE)?, |m, share| m.clearcoat_roughness = share),
            edit(table.read("sheen", Value::colour)?, |m, colour| m.sheen = colour),
            edit(table.number("sheen_roughness", SHARE)?, |m, share| m.sheen_roughness = share),
            edit(tint, |m, colours| m.tint = colours),
        ];
        let slots: [(_, MapSlot, _); 4] = [
            ("colour_map", |m| &mut m.colour_map, 0),
            ("normal_map", |m| &mut m.normal_map, 0),
            ("emissive_map", |m| &mut m.emissive_map, 0),
            ("lightmap", |m| &mut m.lightmap, 1),
        ];
        let mut maps = Vec::new();
        for (key, slot, uv_set) in slots {
            maps.extend(table.read(key, |value| Ok((value.path(context.folder)?, slot, uv_set)))?);
        }
        Ok(Self {
            slot: table.read("slot", Selector::read)?,
            edits: edits.into_iter().flatten().collect(),
            maps,
            shapes_levels: keep_normals.is_some() || vertex_colours.is_some() || alpha_map.is_some(),
            alpha_map,
        })
    }

    fn apply(&self, mut material: Material, assets: &Assets) -> Material {
        self.edits.iter().for_each(|edit| edit(&mut material));
        for (path, slot, uv_set) in &self.maps {
            if let Some(texture) = assets.image(path) {
                slot(&mut material).insert(texture.clone().into()).uv_set = *uv_set;
            }
        }
        self.alpha_map.iter().filter_map(|path| assets.image(path)).fold(material, Material::with_alpha_map)
    }
}
