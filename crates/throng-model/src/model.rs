use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::caster::Caster;
use crate::error::{ModelError, in_range};
use crate::freedom::Travel;
use crate::hierarchy::Hierarchy;
use crate::level::Origin;
use crate::memo::Memo;
use crate::reach::Reach;
use crate::squares::Squares;
use crate::{
    Bounds, Clip, Level, Material, Mesh, Node, Palette, Part, Revision, Skeleton, Skin, Sphere, Vertices,
};

const LEVELS_DROPPED: &str =
    "levels dropped by an edit: the model draws at full detail until they are built again";

/// Something to draw: parts, materials, a hierarchy, clips and levels of detail.
///
/// Clones share their data, and an edit copies only what it must.
#[derive(Clone, Serialize, Deserialize)]
pub struct Model(#[serde(with = "crate::sharing")] Arc<Data>);

#[derive(Clone, Serialize, Deserialize)]
struct Data {
    #[serde(skip, default = "Revision::fresh")]
    revision: Revision,
    #[serde(with = "crate::sharing")]
    geometry: Arc<Geometry>,
    materials: Vec<Material>,
    tolerance: f32,
    name: String,
    warnings: Vec<String>,
    failure: Option<(String, String)>,
    #[serde(skip)]
    source: Option<Arc<dyn Any + Send + Sync>>,
    /// By the names that are left out.
    #[serde(skip)]
    reductions: Memo<Vec<String>, Option<Model>>,
    /// About its own origin, if it has one.
    #[serde(skip)]
    nearby: OnceLock<Model>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Geometry {
    #[serde(skip, default = "Revision::fresh")]
    pub revision: Revision,
    /// Never empty: the first is the full model.
    pub levels: Vec<Level>,
    pub origin: Origin,
    /// See [`Model::origin`].
    pub offset: DVec3,
    /// The impostor's measured error, or 0 if it has not been measured.
    pub impostor: Option<f32>,
    pub hierarchy: Option<Arc<Hierarchy>>,
    /// If its one part is a grid of heights, as that was made.
    pub squares: Option<Arc<Squares>>,
    pub nodes: Vec<Node>,
    pub skins: Vec<Skin>,
    pub clips: Vec<Clip>,
    /// The bit of a mask that hides each full part, if the user has chosen them.
    pub chosen_bits: Option<Vec<u32>>,
    #[serde(skip)]
    pub cache: Cache,
}

#[derive(Clone, Default)]
pub(crate) struct Cache {
    pub skeleton: OnceLock<Skeleton>,
    pub rest_palette: OnceLock<Palette>,
    pub envelope: OnceLock<(Bounds, Sphere)>,
    pub rest_envelope: OnceLock<(Bounds, Sphere)>,
    pub reach: OnceLock<Vec<Reach>>,
    pub caster: OnceLock<Arc<Caster>>,
    pub longest_new_edges: OnceLock<Vec<f32>>,
    pub travels: OnceLock<Vec<Travel>>,
    pub blend_radius: OnceLock<f32>,
    pub mask_bits: OnceLock<Vec<Vec<u32>>>,
    /// By which of the full parts are left out.
    pub reductions: Memo<Vec<bool>, Arc<Geometry>>,
    /// With no offset.
    pub nearby: OnceLock<Arc<Geometry>>,
}

impl Geometry {
    pub fn new(parts: Vec<Part>, nodes: Vec<Node>, skins: Vec<Skin>, clips: Vec<Clip>) -> Self {
        let levels = vec![Level::new(parts, 0.0)];
        Self {
            revision: Revision::fresh(),
            levels,
            origin: Origin::None,
            offset: DVec3::ZERO,
            impostor: None,
            hierarchy: None,
            squares: None,
            nodes,
            skins,
            clips,
            chosen_bits: None,
            cache: Cache::default(),
        }
    }

    pub fn check_part(&self, part: &Part, materials: usize) -> Result<(), ModelError> {
        in_range("material slot", part.material, materials)?;
        part.node.map_or(Ok(()), |node| in_range("node", node, self.nodes.len()))?;
        let Some(skin) = part.skin else { return Ok(()) };
        in_range("skin", skin, self.skins.len())?;
        let vertices = part.mesh.vertices();
        let pulls = vertices.joints.as_flattened().iter().zip(vertices.weights.as_flattened());
        let highest = pulls.filter(|&(_, &weight)| weight > 0.0).map(|(&joint, _)| joint).max();
        highest.map_or(Ok(()), |joint| in_range("joint", joint.into(), self.skins[skin].joints.len()))
    }
}

impl Model {
    /// A model of one part, with no levels yet.
    pub fn new(mesh: Mesh, material: Material) -> Self {
        Self::assemble(
            Geometry::new(vec![Part::new(mesh, 0)], Vec::new(), Vec::new(), Vec::new()),
            vec![material],
        )
    }

    pub(crate) fn assemble(geometry: Geometry, materials: Vec<Material>) -> Self {
        Self(Arc::new(Data {
            revision: Revision::fresh(),
            geometry: Arc::new(geometry),
            materials,
            tolerance: 1.0,
            name: String::new(),
            warnings: Vec::new(),
            failure: None,
            source: None,
            reductions: Memo::default(),
            nearby: OnceLock::new(),
        }))
    }

    fn edit(&mut self) -> &mut Data {
        let data = Arc::make_mut(&mut self.0);
        (data.revision, data.reductions, data.nearby) = (Revision::fresh(), Memo::default(), OnceLock::new());
        data
    }

    pub(crate) fn geometry(&self) -> &Geometry {
        &self.0.geometry
    }

    pub(crate) fn set_geometry(&mut self, geometry: Arc<Geometry>) {
        let data = self.edit();
        (data.geometry, data.source) = (geometry, None);
    }

    pub(crate) fn reductions(&self) -> &Memo<Vec<String>, Option<Self>> {
        &self.0.reductions
    }

    pub(crate) fn nearby(&self) -> &OnceLock<Self> {
        &self.0.nearby
    }

    pub(crate) fn forget_source(&mut self) {
        self.edit().source = None;
    }

    pub(crate) fn edit_geometry(&mut self) -> &mut Geometry {
        let data = self.edit();
        data.warnings.retain(|warning| warning != LEVELS_DROPPED);
        let geometry = Arc::make_mut(&mut data.geometry);
        geometry.revision = Revision::fresh();
        geometry.cache = Cache::default();
        geometry
    }

    /// For an edit that leaves the full model as it is, and so what is known of that.
    pub(crate) fn edit_levels(&mut self) -> &mut Geometry {
        let Cache { rest_envelope, caster, .. } = &self.geometry().cache;
        let kept = Cache { rest_envelope: rest_envelope.clone(), caster: caster.clone(), ..Cache::default() };
        let geometry = self.edit_geometry();
        geometry.cache = kept;
        geometry
    }

    /// The slot of an equal material, added if there is none.
    pub(crate) fn slot_for(&mut self, material: &Material) -> usize {
        self.materials().iter().position(|known| known == material).unwrap_or_else(|| {
            self.edit().materials.push(material.clone());
            self.materials().len() - 1
        })
    }

    /// Makes it a placeholder for `subject`, drawn in `material`.
    pub(crate) fn stand_in_for(&mut self, subject: String, reason: String, material: Material) {
        let data = self.edit();
        data.materials = vec![material];
        data.name = subject.clone();
        data.failure = Some((subject, reason));
    }

    /// For a placeholder: what was asked for, and why it could not be had.
    pub fn failure(&self) -> Option<(&str, &str)> {
        self.0.failure.as_ref().map(|(subject, reason)| (subject.as_str(), reason.as_str()))
    }

    /// Changes with any edit.
    #[doc(hidden)]
    pub fn revision(&self) -> Revision {
        self.0.revision
    }

    /// Whether it has `other`'s revision. Clones that share their data need not read it to tell.
    #[doc(hidden)]
    #[inline]
    pub fn is_unchanged_from(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.revision() == other.revision()
    }

    /// Lives for as long as this model, or a clone of it that has not been edited.
    #[doc(hidden)]
    pub fn life(&self) -> std::sync::Weak<dyn Send + Sync> {
        Arc::downgrade(&self.0) as _
    }

    /// Changes with parts, nodes, levels and clips, but not with materials or tolerance.
    #[doc(hidden)]
    pub fn geometry_revision(&self) -> Revision {
        self.geometry().revision
    }

    /// What notes call it: a file path or a built-in name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Sets what notes call it.
    pub fn set_name(&mut self, name: impl Into<String>) {
        self.edit().name = name.into();
    }

    /// Caveats from loading or editing, which a renderer passes on as notes.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// Adds a caveat, unless it is there already.
    pub fn add_warning(&mut self, warning: String) {
        if !self.0.warnings.contains(&warning) {
            self.edit().warnings.push(warning);
        }
    }

    /// The parts of the full model.
    pub fn parts(&self) -> &[Part] {
        &self.levels()[0].parts
    }

    /// The mesh levels, the full model first: at most 15.
    pub fn levels(&self) -> &[Level] {
        &self.geometry().levels
    }

    /// Whether it has a cluster hierarchy, so that each place on an instance takes the level that its own distance allows.
    pub fn has_hierarchy(&self) -> bool {
        self.hierarchy().is_some()
    }

    /// Its cluster hierarchy.
    #[doc(hidden)]
    pub fn hierarchy(&self) -> Option<&Hierarchy> {
        self.geometry().hierarchy.as_deref()
    }

    /// The materials, by slot. All levels share them.
    pub fn materials(&self) -> &[Material] {
        &self.0.materials
    }

    /// The hierarchy.
    pub fn nodes(&self) -> &[Node] {
        &self.geometry().nodes
    }

    /// The skins.
    pub fn skins(&self) -> &[Skin] {
        &self.geometry().skins
    }

    /// The animations.
    pub fn clips(&self) -> &[Clip] {
        &self.geometry().clips
    }

    /// The index of the first clip with this name.
    pub fn clip_index(&self, name: &str) -> Option<usize> {
        self.clips().iter().position(|clip| clip.name == name)
    }

    /// The index of the first node with this name.
    pub fn node_index(&self, name: &str) -> Option<usize> {
        self.nodes().iter().position(|node| node.name == name)
    }

    /// A node, and then its ancestors.
    pub(crate) fn line(&self, node: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(node, |&node| self.nodes()[node].parent)
    }

    /// The number of triangles at full detail.
    pub fn triangles(&self) -> usize {
        self.levels()[0].triangles()
    }

    /// Replaces a material at every level. A slot that does not exist leaves a warning on the model.
    pub fn set_material(&mut self, slot: usize, material: Material) {
        match in_range("material slot", slot, self.materials().len()) {
            Ok(()) => self.material_mut(slot).into_iter().for_each(|old| old.clone_from(&material)),
            Err(error) => self.add_warning(error.to_string()),
        }
    }

    /// A material to change in place, for every level.
    pub fn material_mut(&mut self, slot: usize) -> Option<&mut Material> {
        self.materials().get(slot)?;
        let data = self.edit();
        data.source = None;
        data.materials.get_mut(slot)
    }

    /// Changes a part's vertices and indices. This drops the levels, with a warning, until they are asked for again.
    /// After an error the model is as it was.
    pub fn edit_mesh(
        &mut self,
        part: usize,
        edit: impl FnOnce(&mut Vertices, &mut Vec<u32>),
    ) -> Result<(), ModelError> {
        in_range("part", part, self.parts().len())?;
        let old = &self.parts()[part];
        let (mut vertices, mut indices) = (Vertices::clone(old.mesh.vertices()), old.mesh.indices().to_vec());
        edit(&mut vertices, &mut indices);
        let edited = old.with_mesh(Mesh::new(vertices, indices)?);
        self.geometry().check_part(&edited, self.materials().len())?;
        let dropped = self.levels().len() > 1
            || self.geometry().impostor.is_some()
            || self.warnings().iter().any(|w| w == LEVELS_DROPPED);
        self.clear_levels();
        let geometry = self.edit_geometry();
        (geometry.levels[0].parts[part], geometry.squares) = (edited, None);
        self.forget_source();
        if dropped {
            self.add_warning(LEVELS_DROPPED.into());
        }
        Ok(())
    }

    /// Leaves only the full model.
    pub fn clear_levels(&mut self) {
        if self.geometry().origin != Origin::None {
            self.install(Vec::new(), None, Origin::None);
        }
    }

    /// Replaces the levels after the full one, keeping their errors in order.
    pub(crate) fn install(&mut self, levels: Vec<Level>, impostor: Option<f32>, origin: Origin) {
        let geometry = self.edit_levels();
        geometry.levels.truncate(1);
        let mut floor = 0.0_f32;
        for level in levels {
            floor = floor.max(level.error);
            geometry.levels.push(Level { error: floor, ..level });
        }
        (geometry.impostor, geometry.origin, geometry.hierarchy) = (impostor, origin, None);
    }

    /// The error, in pixels, at which a level may take over: 1 by default.
    pub fn tolerance(&self) -> f32 {
        self.0.tolerance
    }

    /// Sets the tolerance, in pixels. A value that is negative or not finite leaves a warning instead.
    pub fn set_tolerance(&mut self, pixels: f32) {
        if !(pixels.is_finite() && pixels >= 0.0) {
            self.add_warning(format!(
                "a tolerance of {pixels} pixels was ignored: it must be finite and not negative"
            ));
        } else if pixels != self.tolerance() {
            self.edit().tolerance = pixels;
        }
    }

    /// What the loader kept for saving the model again. Edits to meshes and materials drop it.
    #[doc(hidden)]
    pub fn source(&self) -> Option<&Arc<dyn Any + Send + Sync>> {
        self.0.source.as_ref()
    }

    /// Attaches a loader's own record of the model.
    #[doc(hidden)]
    pub fn set_source(&mut self, source: Arc<dyn Any + Send + Sync>) {
        self.edit().source = Some(source);
    }
}

impl PartialEq for Geometry {
    fn eq(&self, other: &Self) -> bool {
        self.revision == other.revision
            || (
                self.offset,
                &self.levels,
                self.impostor,
                &self.nodes,
                &self.skins,
                &self.clips,
                &self.chosen_bits,
            ) == (
                other.offset,
                &other.levels,
                other.impostor,
                &other.nodes,
                &other.skins,
                &other.clips,
                &other.chosen_bits,
            )
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (&*self.0, &*other.0);
        a.revision == b.revision
            || (a.tolerance, &a.failure, &a.materials, &a.geometry)
                == (b.tolerance, &b.failure, &b.materials, &b.geometry)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let triangles: Vec<usize> = self.levels().iter().map(Level::triangles).collect();
        f.debug_struct("Model")
            .field("name", &self.name())
            .field("triangles", &triangles)
            .finish_non_exhaustive()
    }
}
