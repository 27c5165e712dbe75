//! What drawing needs of each of a thing's materials, and of its impostor: a `Part`, and the recipe of its bucket.

use std::sync::Arc;

use glam::{UVec2, Vec3, Vec4};
use throng_model::{Impostor, Material, Wrap};
use throng_scene::{Billboard, Blend};

use super::buckets::{Custom, Recipe};
use super::geometry::Shard;
use super::images::{Image, Sampling};
use super::impostor_size::Size;
use super::materials::{maps_of, maps_transmission};
use super::thing::{Choosing, Thing};
use super::transparency;
use crate::gpu::pool::Block;
use crate::layout::tables::{self, Map, NONE, Part};
use crate::shader::flags::Flags;

/// What all of a thing's parts have in common.
pub struct Common<'a> {
    thing: &'a Thing,
    part: Part,
    recipe: Recipe,
}

fn bits(flags: &[(u32, bool)]) -> u32 {
    flags.iter().filter(|flag| flag.1).map(|flag| flag.0).sum()
}

fn custom_of(thing: &Thing) -> Option<Arc<Custom>> {
    let (hooks, shader) = (thing.look.hooks()?.clone(), thing.stated.style.shader()?);
    let uniforms =
        shader.uniforms().iter().copied().chain(std::iter::repeat(0)).take(hooks.uniform_bytes).collect();
    let textures = std::array::from_fn(|index| thing.look.user_texture(index));
    Some(Arc::new(Custom { hooks, uniforms, textures }))
}

/// The material whose tint colours an impostor takes: the first cut-out one, or else the first.
fn leading_tint(thing: &Thing) -> [[f32; 3]; 2] {
    let leading = thing.stated.materials().find(|material| material.cutoff.is_some());
    leading.or(thing.stated.materials().next()).map_or([[1.0; 3]; 2], |leading| leading.tint)
}

fn with_views(part: Part, size: Size) -> Part {
    let last_view = size.views as f32 - 1.0;
    Part {
        last_view,
        view_step: 2.0 / last_view,
        view_size: size.view_size as f32,
        views_in_row: size.views_in_row() as f32,
        ..part
    }
}

fn with_coat(part: Part, material: &Material) -> Part {
    let Material { sheen, sheen_roughness, clearcoat, clearcoat_roughness, .. } = *material;
    Part { sheen: sheen.into(), sheen_roughness, clearcoat, clearcoat_roughness, ..part }
}

/// One of a thing's parts, as it is drawn into its impostor.
pub fn for_baking(thing: &Thing, part: &Part, size: Size) -> Part {
    let is_tinted = [part.tint_low, part.tint_high] == leading_tint(thing).map(Vec3::from);
    let tint_low = if is_tinted { Vec3::ONE } else { part.tint_low };
    Part {
        tint_low,
        flags: part.flags | bits(&[(tables::PART_TINTED, is_tinted)]),
        ..with_views(*part, size)
    }
}

fn laid(map: &throng_model::Map, image: &Image, is_lightmap: bool) -> Map {
    let row = |row: usize| map.transform.matrix2.row(row).extend(map.transform.translation[row]);
    let wrap = map.wrap.map(|wrap| match wrap {
        Wrap::Repeat => tables::WRAP_REPEAT,
        Wrap::Clamp => tables::WRAP_CLAMP,
        Wrap::Mirror => tables::WRAP_MIRROR,
    });
    let second_uvs = (map.uv_set == 1 || is_lightmap).into();
    Map { across: row(0), second_uvs, down: row(1), layer: image.layers.start(), scale: image.scale(), wrap }
}

impl<'a> Common<'a> {
    pub fn of(thing: &'a Thing, choosing: &Choosing, cross_fades: bool) -> Self {
        let (stated, geometry) = (&thing.stated, &thing.look.geometry);
        let (rest, sphere) = stated.model.rest_envelope();
        let reach = (rest.max - sphere.centre).max(sphere.centre - rest.min) / sphere.radius;
        let blends_fade = stated.style.blend == Blend::Transparent && thing.copies.traits.faded;
        let occluder = thing.occluder.as_ref().filter(|_| thing.keeps_its_shape() && thing.hides_sky());
        let part = Part {
            openness_block: occluder.and_then(|it| it.block).unwrap_or(NONE),
            clump_shade: occluder.map_or(0.0, |it| it.foliage.clump_shade),
            leafiness: occluder.map_or(0.0, |it| it.foliage.leafiness),
            flags: bits(&[
                (tables::PART_SHADOWED, stated.style.receives_shadows && !thing.is_additive()),
                (tables::PART_UPRIGHT, stated.style.billboard == Some(Billboard::Upright)),
                (tables::PART_SNUG, Impostor::is_snug(reach, stated.materials())),
                (
                    tables::PART_PARAMETERS,
                    thing.copies.traits.tinted || thing.reads_parameters() || blends_fade,
                ),
                (tables::PART_CLOUDY, !thing.keeps_its_shape()),
            ]),
            sway: thing.sway,
            root_height: rest.min.y,
            per_height: (rest.max.y - rest.min.y).max(sphere.radius * 1e-3).recip(),
            held_pose: thing.held_pose_at,
            playback: stated.playback.into(),
            pose_grain: thing.pose_grain(choosing),
            palette_length: geometry.palette.length(),
            thing_colour: stated.colour.into(),
            thing: thing.id,
            sphere: sphere.centre.extend(sphere.radius),
            reach,
            maps: [Map { layer: NONE, ..Map::default() }; 6],
            ..Part::default()
        };
        let fades_out = thing.copies.traits.faded || thing.range().is_some();
        let recipe = Recipe {
            vertex_page: geometry.shards[0].vertices.page,
            triangle_page: geometry.shards[0].triangles.page,
            custom: custom_of(thing),
            lights: thing.look.lights.clone(),
            ..Recipe::of_thing(
                thing.sway,
                fades_out,
                cross_fades,
                thing.look.user_flags
                    | Flags::RICH.when(thing.is_rich())
                    | transparency::thing_flags(&stated.style, &thing.copies.traits),
            )
        };
        Self { thing, part, recipe }
    }

    pub fn material(&self, shard: &Shard, slot: usize, material: &Material) -> (Part, Recipe) {
        let (Self { thing, part, recipe }, look) = (self, &self.thing.look);
        // A bent limb may turn a sliver of its shell over, so only a crowd, whose levels allow as much, goes without.
        let is_sealed = part.pose_grain > 0.0
            && !transparency::may_be_seen_through(&thing.stated.style, material)
            && !(thing.is_additive() || thing.stated.turns_inside_out)
            && look.hooks().is_none_or(|hooks| !hooks.moves_vertices() && !hooks.changes_surface());
        let mut part = Part {
            first_vertex: shard.vertices.start(),
            vertex_count: shard.vertex_count,
            first_triangle: 2 * shard.triangles.start(),
            flags: part.flags
                | bits(&[
                    (tables::PART_MORE, look.geometry.has_more),
                    (tables::PART_DOUBLE_SIDED, material.double_sided || thing.stated.turns_inside_out),
                    (tables::PART_UNLIT, material.unlit),
                    (tables::PART_KEEPS_NORMALS, material.keep_normals),
                    (tables::PART_UNPAINTED, !material.vertex_colours),
                    (tables::PART_MAPS_TRANSMISSION, maps_transmission(material)),
                    (tables::PART_SEALED, is_sealed && material.double_sided && material.cutoff.is_none()),
                ]),
            colour: material.colour.into(),
            emissive: material.emissive.into(),
            cutoff: material.cutoff.unwrap_or(0.5),
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            tint_low: material.tint[0].into(),
            specular: material.specular,
            tint_high: material.tint[1].into(),
            translucency: material.translucency,
            first_row: look.geometry.motion.as_ref().map_or(0, |rows| rows.start()),
            ..with_coat(*part, material)
        };
        let (mut recipe, is_cutout) = (recipe.clone(), material.cutoff.is_some());
        for (index, (map, image)) in maps_of(material).into_iter().zip(&look.images[slot]).enumerate() {
            let Some((map, image)) = map.zip(image.as_ref()) else { continue };
            part.maps[index] = laid(map, image, index == 5 && !maps_transmission(material));
            let wrap =
                [0, 1].map(|axis| if image.scale()[axis] < 1.0 { Wrap::Repeat } else { map.wrap[axis] });
            // Cut-out mips keep their coverage under plain filtering.
            recipe.maps[index] = Some((image.array(), Sampling::of(map, wrap, !is_cutout)));
        }
        let colour = look.images[slot][0].as_ref().map(|image| image.fit);
        if let Some(map) = &material.colour_map {
            part.border = map.border.map_or(Vec4::ZERO, |border| Vec3::from(border).extend(1.0));
            if let Some(tiling) = colour.and_then(|fit| fit.tiling) {
                let [size, inner, layer] =
                    [[map.texture.width(), map.texture.height()], tiling.inner, tiling.layer()]
                        .map(|it| UVec2::from(it).as_vec2());
                (part.tiles, part.tile_share) = (size / inner, inner / layer);
            }
        }
        (recipe.vertex_page, recipe.triangle_page) = (shard.vertices.page, shard.triangles.page);
        recipe.rows_page = look.geometry.motion.as_ref().map(|rows| rows.page);
        let recipe = recipe.with_material(&thing.stated, material, look.geometry.slot_flags[slot], colour);
        match recipe.flags.contains(Flags::TRANSPARENT) {
            true => (transparency::with_layers(part, &thing.stated.style, material), recipe),
            false => (part, recipe),
        }
    }

    pub fn impostor(&self, size: Size, rows: &Block) -> (Part, Recipe) {
        let [tint_low, tint_high] = leading_tint(self.thing).map(Vec3::from);
        let part = Part { tint_low, tint_high, first_row: rows.start(), ..with_views(self.part, size) };
        let stated = &self.thing.stated;
        (
            stated.coat().into_iter().fold(part, with_coat),
            Recipe { rows_page: Some(rows.page), ..self.recipe.impostor(stated) },
        )
    }
}
