//! From a document to models.

pub(super) mod animation;
mod blending;
mod geometry;
mod hierarchy;
mod instancing;
mod layout;
mod lights;
pub(super) mod material;
mod mesh;
mod named_levels;
mod origin;
mod repeats;
mod shape;
mod switching;

use std::sync::Arc;

use throng_model::{Level, Material, Model, Part};
use throng_scene::Light;

use self::geometry::Geometry;
use self::hierarchy::Hierarchy;
pub(crate) use self::shape::Copies;
use self::shape::{InstancedShape, Shape};
use super::json::as_whole;
use super::source::{Original, Source};
use super::{Document, far};
use crate::Error;
use crate::foreign::POINT_CLOUD;
use crate::limits::Budget;
use crate::warnings::Warnings;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    /// Whether the model holds the file's instances too, leaving no batches.
    pub merges: bool,
    /// Whether nodes that repeat a mesh become a batch.
    pub finds_repeats: bool,
    pub keeps_levels: bool,
}

pub(crate) struct Contents {
    pub model: Model,
    pub batches: Vec<(Model, Copies)>,
    pub lights: Vec<Light>,
}

pub(crate) fn read(
    mut document: Document,
    options: Options,
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<Contents, Error> {
    far::rebase_vertices(&mut document, budget)?;
    let hierarchy = Hierarchy::read(&mut document.json, &budget.limits, warnings)?;
    let mut material_warnings = Warnings::default();
    let (geometry, materials) = rayon::join(
        || geometry::read(&document, &hierarchy, options, budget, warnings),
        || material::read_all(&document, budget, &mut material_warnings),
    );
    let (Geometry { shape, origin, batches, origins, lights }, materials) = (geometry?, materials?);
    material_warnings.into_vec().into_iter().for_each(|warning| warnings.add(warning));
    if shape.levels[0].is_empty() && batches.iter().all(|batch| batch.shape.levels[0].is_empty()) {
        let mut primitives = document.json["meshes"]
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(|mesh| mesh["primitives"].as_array())
            .flatten();
        warnings.add(match primitives.any(|primitive| primitive["mode"] == 0) {
            true => format!("the model has no triangles to draw: {POINT_CLOUD}"),
            false => "the model has no triangles to draw".to_owned(),
        });
    }
    let original =
        Arc::new(Original { document, meshes: origins.meshes, level_nodes: hierarchy.level_nodes });

    let mut source = Source::new(original.clone());
    source.materials = (0..materials.len()).map(Some).collect();
    if shape.levels.iter().flatten().any(|part| part.material == materials.len()) {
        source.materials.push(None);
    }
    (source.nodes, source.skins, source.clips) = (origins.nodes, origins.skins, shape.clips.len());
    (source.holders, source.emptied_nodes) = (origins.holders, origins.emptied_nodes);
    (source.translations, source.origin) = (origins.translations, origin);
    let model = assemble(shape, &materials, source, !origins.has_pivots, warnings)?;

    let batch = |InstancedShape { file_nodes, mut shape, copies }| {
        let (mut source, file_node) = (Source::new(original.clone()), file_nodes[0]);
        source.repeats = if copies.are_nodes { file_nodes } else { Vec::new() };
        (source.nodes, source.batch_node) = (vec![file_node], Some(file_node));
        source.holders.insert((Some(0), None, "".into()), file_node);
        // A batch's model gets only the materials that it uses.
        for part in shape.levels.iter_mut().flatten() {
            let material = (part.material < materials.len()).then_some(part.material);
            part.material =
                source.materials.iter().position(|known| *known == material).unwrap_or_else(|| {
                    source.materials.push(material);
                    source.materials.len() - 1
                });
        }
        Ok((assemble(shape, &materials, source, true, warnings)?, copies))
    };
    let drawn = batches.into_iter().filter(|batch| !batch.shape.levels[0].is_empty());
    Ok(Contents { model, batches: drawn.map(batch).collect::<Result<_, Error>>()?, lights })
}

fn assemble(
    shape: Shape,
    materials: &[Material],
    mut source: Source,
    fits_source: bool,
    warnings: &mut Warnings,
) -> Result<Model, Error> {
    // Saving replaces the nodes of simpler levels, which would strand the file's skins and clips that use them.
    let joints = shape.skins.iter().flat_map(|skin| skin.joints.iter().copied());
    let moved = shape.clips.iter().flat_map(|clip| &clip.channels).map(|channel| channel.node);
    let can_save_over_source = fits_source && joints.chain(moved).all(|node| node < source.nodes.len());

    let mut builder = Model::builder();
    for material in &source.materials {
        builder.material(material.map_or_else(Material::default, |index| materials[index].clone()));
    }
    shape.nodes.into_iter().for_each(|node| _ = builder.node(node));
    shape.skins.into_iter().for_each(|skin| _ = builder.skin(skin));
    shape.clips.into_iter().for_each(|clip| builder.clip(clip));
    let mut parts = shape.levels.into_iter();
    parts.next().into_iter().flatten().for_each(|part| builder.part(part));
    let mut model = builder.build()?;

    let mut levels = shape.table.levels;
    levels.iter_mut().zip(parts).for_each(|(level, parts)| level.parts = parts);
    let count = levels.len();
    levels.retain(|level| !level.parts.is_empty());
    if levels.len() < count {
        warnings.add("a level with no triangles is left out");
    }
    for (number, level) in (1..).zip(&mut levels) {
        if !shape.table.has_errors && model.triangles() > 0 {
            level.error = switching::measure(&model, &level.parts)?;
            if level.screen_coverage.is_none() && level.error > model.bounds().size().length() / 2.0 {
                warnings
                    .add(format!("level {number} lies away from the full model, so it will hardly be used"));
            }
        }
        restore_empty_parts(model.parts(), level);
    }
    model.set_levels(levels, shape.table.impostor)?;
    shape.table.impostor_error.into_iter().for_each(|error| model.set_impostor_error(error));
    if !shape.table.hierarchy.is_null() {
        let view = as_whole(&shape.table.hierarchy).and_then(|view| source.original.document.views.get(view));
        if let Err(cause) = model.restore_hierarchy(view.map_or(&[], |bytes| bytes)) {
            warnings.add(format!(
                "its cluster hierarchy cannot be used, and is built again with its levels: {cause}"
            ));
        }
    }
    model.set_tolerance(shape.table.tolerance);
    model.set_origin(source.origin);
    source.levels = Some((model.geometry_revision(), shape.table.version));
    if can_save_over_source {
        model.set_source(Arc::new(source));
    }
    Ok(model)
}

/// An automatic level has all the full model's parts, but glTF cannot hold those with no triangles.
fn restore_empty_parts(full: &[Part], level: &mut Level) {
    let mut stored = level.parts.iter().peekable();
    let restore = |full: &Part| {
        let same =
            |part: &&Part| (part.node, part.skin, part.material) == (full.node, full.skin, full.material);
        stored.next_if(same).cloned().or_else(|| {
            let mut empty = full.clone();
            empty.mesh = full.mesh.with_indices(Vec::new()).ok()?;
            Some(empty)
        })
    };
    let parts: Vec<Part> = full.iter().filter_map(restore).collect();
    if !level.hand_made && stored.next().is_none() {
        level.parts = parts;
    }
}
