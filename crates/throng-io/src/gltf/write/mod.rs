//! From a model to one GLB.
//!
//! The model's original JSON is the starting point, so names, extras, cameras, other scenes and unknown extensions
//! survive, and images are copied as they were. Binary data is laid out afresh from what was loaded, which undoes
//! compression and mends the faults that loading forgave. Then whatever the model has and the file lacks is
//! appended: its levels, and for a model made in memory, everything.

mod animation;
mod data;
mod finish;
mod levels;
mod material;
mod mesh;
mod nodes;

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use throng_model::{Model, Revision, Vertices};

use self::data::Data;
use super::Document;
use super::glb::Glb;
use super::json::remove;
use super::source::{Original, Source};
use crate::Error;

/// The identity of a part's mesh, and its material in the file.
type PartKey = ([usize; 2], Option<usize>);

/// The file being made.
struct Writer<'a> {
    original: &'a Original,
    json: Value,
    data: Data<'a>,
    /// A primitive's `attributes` and `targets`, for each set of vertices written.
    vertex_sets: HashMap<*const Vertices, Value>,
    /// The original's primitive, for each set of vertices that has attributes which a model does not hold.
    with_unheld_attributes: HashMap<*const Vertices, Value>,
    /// The meshes added, by their parts' name, triangles and materials.
    meshes: HashMap<(Arc<str>, Vec<PartKey>), usize>,
    images: HashMap<Revision, usize>,
    /// How many of the original's nodes hold each of its meshes.
    users: HashMap<usize, usize>,
    /// Whether each node is moved by a clip; morph weights do not count.
    moving: Vec<bool>,
    /// The other nodes that take each node's morph weights.
    followers: HashMap<usize, Vec<usize>>,
}

/// Which of a model's levels a file gets.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Levels {
    All,
    /// One, as the model. A model with fewer gives its last.
    Only(usize),
}

/// `batches` are the models of the batches that were loaded with `model`.
pub(crate) fn write(model: &Model, batches: &[&Model], levels: Levels) -> Result<Glb, Error> {
    if let Some((subject, _)) = model.failure() {
        return Err(Error::unsupported(format!("this is only a placeholder for {subject}")));
    }
    let mut source =
        source_of(model).filter(|source| source.batch_node.is_none()).cloned().unwrap_or_else(|| {
            Source::new(Arc::new(Original {
                document: Document::empty(),
                meshes: HashMap::new(),
                level_nodes: Vec::new(),
            }))
        });
    let original = source.original.clone();
    let mut writer = Writer {
        original: &original,
        json: original.document.json.clone(),
        data: Data::new(&original.document),
        vertex_sets: HashMap::new(),
        with_unheld_attributes: HashMap::new(),
        meshes: HashMap::new(),
        images: HashMap::new(),
        users: HashMap::new(),
        moving: Vec::new(),
        followers: HashMap::new(),
    };
    writer.remove_old_levels(&source.emptied_nodes);
    if matches!(levels, Levels::Only(1..)) {
        let sources = batches.iter().filter_map(|batch| source_of(batch));
        let ours = sources.filter(|own| Arc::ptr_eq(&own.original, &original)).chain([&source]);
        for &holder in ours.flat_map(|source| source.holders.values().chain(&source.repeats)) {
            remove(&mut writer.json["nodes"][holder], "mesh");
        }
    }
    writer.carry_nodes()?;
    writer.carry_images()?;
    writer.carry_materials()?;
    writer.carry_meshes()?;
    writer.carry_skins()?;

    writer.add(model, &mut source, levels)?;
    for batch in batches {
        let own = source_of(batch).filter(|own| Arc::ptr_eq(&own.original, &original));
        let edited = || {
            Error::unsupported("a file with instances can be saved only if its levels are all that changed")
        };
        writer.add(batch, &mut own.ok_or_else(edited)?.clone(), levels)?;
    }
    writer.carry_animations()?;
    for clip in model.clips().iter().skip(source.clips) {
        writer.add_clip(clip, &source);
    }
    if model.origin() != source.origin {
        writer.add_origin(model.origin() - source.origin);
    }
    writer.finish()
}

fn source_of(model: &Model) -> Option<&Source> {
    model.source()?.downcast_ref()
}

impl Writer<'_> {
    /// Adds what `source` does not cover, and records it there.
    fn add(&mut self, model: &Model, source: &mut Source, levels: Levels) -> Result<(), Error> {
        for material in model.materials().iter().skip(source.materials.len()) {
            source.materials.push(Some(self.add_material(material)?));
        }
        self.add_nodes(model, source);
        self.add_skins(model, source);
        let written = match levels {
            Levels::All => model.levels(),
            Levels::Only(level) => &model.levels()[level.min(model.levels().len() - 1)..][..1],
        };
        written.iter().try_for_each(|level| self.lend_unheld_attributes(model.parts(), level))?;
        self.add_meshes(&written[0].parts, model, source);
        self.share_mesh(&source.repeats);
        if levels == Levels::All {
            self.add_levels(model, source);
        }
        Ok(())
    }
}
