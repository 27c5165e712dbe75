use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glam::Vec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::{ModelError, finite, in_range, same_length};

/// Less work than this is not worth sharing out.
pub(crate) const GRAIN: usize = 1 << 18;

/// Vertex attributes, a list each. An empty list means that the attribute is absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Vertices {
    /// Positions, in the units of the part's node.
    pub positions: Vec<[f32; 3]>,
    /// Unit normals.
    pub normals: Vec<[f32; 3]>,
    /// Tangents, with the handedness in `w`.
    pub tangents: Vec<[f32; 4]>,
    /// The first UV set.
    pub uv0: Vec<[f32; 2]>,
    /// The second UV set, which lightmaps use.
    pub uv1: Vec<[f32; 2]>,
    /// Linear RGBA, multiplied into the base colour.
    pub colours: Vec<[f32; 4]>,
    /// Indices into the joints of the part's skin.
    pub joints: Vec<[u16; 4]>,
    /// The share of each joint.
    pub weights: Vec<[f32; 4]>,
    /// Morph targets.
    pub targets: Vec<MorphTarget>,
    /// Whether each three in turn are a triangle whose normal must follow it as it morphs.
    pub(crate) is_faceted: bool,
}

/// How far one morph target moves each vertex at weight 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MorphTarget {
    /// Position deltas.
    pub positions: Vec<[f32; 3]>,
    /// Normal deltas, or empty.
    pub normals: Vec<[f32; 3]>,
}

impl MorphTarget {
    /// A target that moves positions only.
    pub fn new(positions: Vec<[f32; 3]>) -> Self {
        Self { positions, normals: Vec::new() }
    }

    /// Sets the normal deltas.
    pub fn with_normals(self, normals: Vec<[f32; 3]>) -> Self {
        Self { normals, ..self }
    }
}

impl Vertices {
    /// Vertices with positions only.
    pub fn new(positions: Vec<[f32; 3]>) -> Self {
        Self { positions, ..Self::default() }
    }

    /// Sets [`Self::normals`].
    pub fn with_normals(self, normals: Vec<[f32; 3]>) -> Self {
        Self { normals, ..self }
    }

    /// Sets [`Self::tangents`].
    pub fn with_tangents(self, tangents: Vec<[f32; 4]>) -> Self {
        Self { tangents, ..self }
    }

    /// Sets [`Self::uv0`].
    pub fn with_uv0(self, uv0: Vec<[f32; 2]>) -> Self {
        Self { uv0, ..self }
    }

    /// Sets [`Self::uv1`].
    pub fn with_uv1(self, uv1: Vec<[f32; 2]>) -> Self {
        Self { uv1, ..self }
    }

    /// Sets [`Self::colours`].
    pub fn with_colours(self, colours: Vec<[f32; 4]>) -> Self {
        Self { colours, ..self }
    }

    /// Sets [`Self::joints`].
    pub fn with_joints(self, joints: Vec<[u16; 4]>) -> Self {
        Self { joints, ..self }
    }

    /// Sets [`Self::weights`].
    pub fn with_weights(self, weights: Vec<[f32; 4]>) -> Self {
        Self { weights, ..self }
    }

    /// Sets [`Self::targets`].
    pub fn with_targets(self, targets: Vec<MorphTarget>) -> Self {
        Self { targets, ..self }
    }

    /// The number of vertices.
    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    pub(crate) fn position(&self, index: u32) -> Vec3 {
        Vec3::from(self.positions[index as usize])
    }

    /// Copies of the chosen vertices, in the order given.
    #[doc(hidden)]
    pub fn gather(&self, chosen: &[u32]) -> Self {
        fn pick<T: Copy + Send + Sync>(list: &[T], chosen: &[u32]) -> Vec<T> {
            if list.is_empty() {
                Vec::new()
            } else {
                chosen.par_iter().with_min_len(GRAIN).map(|&i| list[i as usize]).collect()
            }
        }
        let target = |t: &MorphTarget| MorphTarget {
            positions: pick(&t.positions, chosen),
            normals: pick(&t.normals, chosen),
        };
        Self {
            positions: pick(&self.positions, chosen),
            normals: pick(&self.normals, chosen),
            tangents: pick(&self.tangents, chosen),
            uv0: pick(&self.uv0, chosen),
            uv1: pick(&self.uv1, chosen),
            colours: pick(&self.colours, chosen),
            joints: pick(&self.joints, chosen),
            weights: pick(&self.weights, chosen),

            targets: self.targets.iter().map(target).collect(),
            is_faceted: false,
        }
    }

    /// Whether each three in turn are a triangle that was given its flat normal, and has morph targets.
    #[doc(hidden)]
    pub fn is_faceted(&self) -> bool {
        self.is_faceted
    }

    /// Gives each three in turn their triangle's normal, at rest and under each morph target alone.
    fn facet(&mut self) {
        let area = |t: [Vec3; 3]| (t[1] - t[0]).cross(t[2] - t[0]);
        let faces = || self.positions.as_chunks::<3>().0.iter().map(|t| t.map(Vec3::from));
        self.normals = faces().flat_map(|t| [face_normal(t).to_array(); 3]).collect();
        for target in &mut self.targets {
            let delta = |(rest, moves): ([Vec3; 3], &[[f32; 3]; 3])| {
                let moved = std::array::from_fn(|k| rest[k] + Vec3::from(moves[k]));
                let delta = (area(moved) - area(rest)) / area(rest).length();
                [if delta.is_finite() { delta } else { face_normal(moved) - face_normal(rest) }.to_array(); 3]
            };
            target.normals = faces().zip(target.positions.as_chunks().0).flat_map(delta).collect();
        }
        self.is_faceted = !self.targets.is_empty();
    }

    /// Whether it morphs, and has just the normals that `facet` gives: so it is after being saved and loaded.
    fn has_facets_normals(&self) -> bool {
        let (triples, rest) = self.normals.as_chunks();
        if self.targets.is_empty() || !rest.is_empty() || triples.iter().any(|[a, b, c]| a != b || a != c) {
            return false;
        }
        let mut flat = self.clone();
        flat.facet();
        flat.normals == self.normals && flat.targets == self.targets
    }

    fn check(&self) -> Result<(), ModelError> {
        fn attribute<const N: usize>(
            what: &'static str,
            list: &[[f32; N]],
            count: usize,
        ) -> Result<(), ModelError> {
            if !list.is_empty() {
                same_length(what, list.len(), count)?;
            }
            finite(what, list.as_flattened())
        }
        let count = self.len();
        attribute("the position list", &self.positions, count)?;
        attribute("the normal list", &self.normals, count)?;
        attribute("the tangent list", &self.tangents, count)?;
        attribute("the first UV set", &self.uv0, count)?;
        attribute("the second UV set", &self.uv1, count)?;
        attribute("the colour list", &self.colours, count)?;
        attribute("the joint weight list", &self.weights, count)?;
        same_length("the joint list", self.joints.len(), self.weights.len())?;
        for target in &self.targets {
            attribute("a morph target's position list", &target.positions, count)?;
            attribute("a morph target's normal list", &target.normals, count)?;
        }
        Ok(())
    }
}

/// Checked triangles, counter-clockwise from the front, over shared vertices that always have normals.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mesh {
    #[serde(with = "crate::sharing")]
    vertices: Arc<Vertices>,
    #[serde(with = "crate::sharing")]
    indices: Arc<Vec<u32>>,
}

impl PartialEq for Mesh {
    fn eq(&self, other: &Self) -> bool {
        self.indices == other.indices
            && (Arc::ptr_eq(&self.vertices, &other.vertices) || self.vertices == other.vertices)
    }
}

impl Mesh {
    /// Checks lengths, indices and finiteness. Missing normals are made flat, by unwelding; joint weights that do
    /// not add up to 1 are scaled until they do; a morph target with no positions gets zeros.
    pub fn new(vertices: impl Into<Arc<Vertices>>, mut indices: Vec<u32>) -> Result<Self, ModelError> {
        let mut vertices = vertices.into();
        vertices.check()?;
        check_indices(&indices, vertices.len())?;
        let count = vertices.len();
        if vertices.targets.iter().any(|t| t.positions.len() != count) {
            for target in &mut Arc::make_mut(&mut vertices).targets {
                target.positions.resize(count, [0.0; 3]);
            }
        }
        if vertices.normals.is_empty() {
            let mut flat = vertices.gather(&indices);
            flat.facet();
            indices = (0..indices.len() as u32).collect();
            vertices = Arc::new(flat);
        } else if vertices.is_faceted != vertices.has_facets_normals() {
            Arc::make_mut(&mut vertices).is_faceted ^= true;
        }
        let unbalanced =
            |w: &[f32; 4]| (w.iter().sum::<f32>() - 1.0).abs() > 1e-3 || w.iter().any(|&w| w < 0.0);
        if vertices.weights.iter().any(unbalanced) {
            for weights in Arc::make_mut(&mut vertices).weights.iter_mut().filter(|w| unbalanced(w)) {
                let positive = weights.map(|w| w.max(0.0));
                let sum: f32 = positive.iter().sum();
                *weights = if sum.is_normal() { positive.map(|w| w / sum) } else { [1.0, 0.0, 0.0, 0.0] };
            }
        }
        Ok(Self { vertices, indices: indices.into() })
    }

    /// For vertices and indices derived from a checked mesh.
    pub(crate) fn trusted(vertices: Arc<Vertices>, indices: Vec<u32>) -> Self {
        Self { vertices, indices: indices.into() }
    }

    /// The vertices, which levels of detail may share.
    pub fn vertices(&self) -> &Arc<Vertices> {
        &self.vertices
    }

    /// Three indices for each triangle.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// The number of triangles.
    pub fn triangles(&self) -> usize {
        self.indices.len() / 3
    }

    /// Other triangles over the same vertices, which are shared and not copied.
    pub fn with_indices(&self, indices: Vec<u32>) -> Result<Self, ModelError> {
        check_indices(&indices, self.vertices.len())?;
        Ok(Self::trusted(self.vertices.clone(), indices))
    }

    /// A key that a mesh shares with its clones alone, for as long as it lives.
    #[doc(hidden)]
    pub fn identity(&self) -> [usize; 2] {
        [Arc::as_ptr(&self.vertices).addr(), Arc::as_ptr(&self.indices).addr()]
    }

    /// Other faces over the same vertices, for faces derived from this mesh's own.
    pub(crate) fn with_faces(&self, faces: Vec<[u32; 3]>) -> Self {
        if faces == self.faces() {
            self.clone()
        } else {
            Self::trusted(self.vertices.clone(), faces.into_flattened())
        }
    }

    pub(crate) fn faces(&self) -> &[[u32; 3]] {
        self.indices.as_chunks().0
    }

    /// The vertices that some triangle uses, in order.
    pub(crate) fn used_vertices(&self) -> Vec<u32> {
        let all = || (0..self.vertices.len() as u32).into_par_iter().with_min_len(GRAIN);
        let used: Vec<AtomicBool> = all().map(|_| AtomicBool::new(false)).collect();
        self.indices
            .par_iter()
            .with_min_len(GRAIN)
            .for_each(|&index| used[index as usize].store(true, Relaxed));
        match used.par_iter().with_min_len(GRAIN).all(|used| used.load(Relaxed)) {
            true => all().collect(),
            false => all().filter(|&index| used[index as usize].load(Relaxed)).collect(),
        }
    }
}

pub(crate) fn face_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a).normalize_or(Vec3::Y)
}

fn check_indices(indices: &[u32], vertices: usize) -> Result<(), ModelError> {
    if !indices.len().is_multiple_of(3) {
        return Err(ModelError::Invalid(format!("{} indices do not make whole triangles", indices.len())));
    }
    indices
        .par_chunks(GRAIN)
        .filter_map(|some| some.iter().copied().max())
        .max()
        .map_or(Ok(()), |highest| in_range("vertex index", highest as usize, vertices))
}

/// A mesh with one material, placed by a node or deformed by a skin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// The triangles.
    pub mesh: Mesh,
    /// The material's slot in the model.
    pub material: usize,
    /// The node that places it (unless it is skinned) and holds its morph weights.
    pub node: Option<usize>,
    /// The skin that deforms it.
    pub skin: Option<usize>,
    /// The name of its mesh, by which it can be [hidden](crate::Model::without).
    pub name: Arc<str>,
}

impl Part {
    /// A part at the model's origin.
    pub fn new(mesh: Mesh, material: usize) -> Self {
        Self { mesh, material, node: None, skin: None, name: Arc::default() }
    }

    /// Sets [`Self::name`].
    pub fn with_name(self, name: impl Into<Arc<str>>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Attaches it to a node.
    pub fn with_node(self, node: usize) -> Self {
        Self { node: Some(node), ..self }
    }

    /// Deforms it with a skin.
    pub fn with_skin(self, skin: usize) -> Self {
        Self { skin: Some(skin), ..self }
    }

    pub(crate) fn with_mesh(&self, mesh: Mesh) -> Self {
        Self { mesh, name: self.name.clone(), ..*self }
    }
}
