//! Many instances of one model, copy-on-write by chunk.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use glam::DVec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use throng_model::Model;

use crate::Instance;
use crate::cells::Cells;
use crate::chunk::{CHUNK, Chunk, Packing, Snapshot};
use crate::record::{drawable, largest_scale};
use crate::threads::in_shares;

/// What a batch shares with its clones and edited descendants: their most recent cells.
#[derive(Clone)]
pub struct Lineage(Weak<Mutex<Option<Arc<Cells>>>>);

impl Lineage {
    /// Whether any batch of this lineage still exists, and so could be drawn again.
    pub fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }

    /// A number no other lineage has while this value exists.
    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }
}

/// Many instances of one model.
///
/// Cloning is free, and a clone keeps its contents when the original is edited. An instance's ID is
/// the index [`push`](Self::push) returned. It stays valid until that instance is removed, after
/// which a later `push` may reuse it.
///
/// ```
/// # use throng_scene::{Batch, Instance};
/// let mut row: Batch = (0..100).map(|x| Instance::at([x, 0, 0])).collect();
/// let id = row.push(Instance::at([0.0, 0.0, 5.0]).scale(2.0));
/// row.get_mut(id).unwrap().position.y = 1.0;
/// assert_eq!(row.len(), 101);
/// ```
#[derive(Clone, Serialize, Deserialize)]
pub struct Batch {
    pub(crate) contents: Snapshot,
    vacant: Arc<Vec<u32>>,
    pub(crate) packing: Packing,
    pub(crate) problem: Option<Arc<str>>,
    pub(crate) declared_bounds: Option<Arc<[DVec3; 2]>>,
    pub(crate) role: Role,
    #[serde(skip)]
    pub(crate) cells: Arc<Mutex<Option<Arc<Cells>>>>,
}

/// What a batch's instances are to the user.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[doc(hidden)]
pub enum Role {
    /// Copies of a model, at places that the user chose.
    Copies,
    /// Copies that a model file placed, so it is no mistake if their model is off its origin.
    FilesCopies,
    /// Single objects, or the parts of one. As an object, they are not thinned, and do not sway unless they are told to.
    Parts,
}

impl Default for Batch {
    fn default() -> Self {
        Self::new()
    }
}

impl Batch {
    /// An empty static batch: it is sorted into cells once, and small edits are cheap.
    pub fn new() -> Self {
        Self {
            contents: Snapshot::default(),
            vacant: Arc::default(),
            packing: Packing::Sorted,
            problem: None,
            declared_bounds: None,
            role: Role::Copies,
            cells: Arc::default(),
        }
    }

    /// An empty batch that is drawn as single objects are: it is never thinned or sorted, and sways only if it is told to.
    /// It suits a host that knows which of its objects have changed, since the rest then cost nothing.
    pub fn of_objects() -> Self {
        Self { packing: Packing::Ordered, role: Role::Parts, ..Self::new() }
    }

    /// A static batch of `count` instances, made in parallel from their IDs.
    pub fn from_fn(count: usize, instance: impl Fn(usize) -> Instance + Sync) -> Self {
        Self::packed_from_fn(Packing::Sorted, count, instance)
    }

    pub(crate) fn packed_from_fn(
        packing: Packing,
        count: usize,
        instance: impl Fn(usize) -> Instance + Sync,
    ) -> Self {
        let chunk = |c: usize| {
            let mut chunk = Chunk::new((c * CHUNK..count.min((c + 1) * CHUNK)).map(&instance).collect());
            if packing == Packing::Dynamic {
                chunk.fit();
            }
            Arc::new(chunk)
        };
        let chunks = (0..count.div_ceil(CHUNK)).into_par_iter().with_min_len(8).map(chunk).collect();
        Self { contents: Snapshot { chunks: Arc::new(chunks) }, packing, ..Self::new() }
    }

    /// Makes the batch dynamic: built to be rewritten every frame. This affects speed only.
    pub fn dynamic(self) -> Self {
        Self { packing: Packing::Dynamic, cells: Arc::default(), ..self }
    }

    /// Whether [`dynamic`](Self::dynamic) was asked for.
    pub fn is_dynamic(&self) -> bool {
        self.packing == Packing::Dynamic
    }

    /// How many instances there are.
    pub fn len(&self) -> usize {
        self.contents.slots() - self.vacant.len()
    }

    /// Whether there are no instances.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds an instance, or a transform, and returns its ID.
    pub fn push(&mut self, instance: impl Into<Instance>) -> usize {
        if !self.vacant.is_empty()
            && let Some(id) = Arc::make_mut(&mut self.vacant).pop()
        {
            let (id, index) = (id as usize, id as usize % CHUNK);
            let chunk = self.chunk_mut(id);
            chunk.instances[index] = instance.into();
            chunk.removed[index / 64] &= !(1 << (index % 64));
            return id;
        }
        let id = self.contents.slots();
        if id.is_multiple_of(CHUNK) {
            Arc::make_mut(&mut self.contents.chunks).push(Chunk::new(Vec::new()).into());
        }
        self.chunk_mut(id).instances.push(instance.into());
        id
    }

    /// The instance with this ID, if there is one.
    pub fn get(&self, id: usize) -> Option<&Instance> {
        self.contents.get(id)
    }

    /// The instance with this ID, to edit.
    pub fn get_mut(&mut self, id: usize) -> Option<&mut Instance> {
        self.get(id)?;
        Some(&mut self.chunk_mut(id).instances[id % CHUNK])
    }

    /// Takes an instance out. Every other ID stays valid.
    pub fn remove(&mut self, id: usize) -> Option<Instance> {
        let instance = *self.get(id)?;
        self.chunk_mut(id).removed[id % CHUNK / 64] |= 1 << (id % 64);
        Arc::make_mut(&mut self.vacant).push(id as u32);
        Some(instance)
    }

    /// Removes every instance. IDs start again from 0.
    pub fn clear(&mut self) {
        *self = Self { packing: self.packing, cells: self.cells.clone(), ..Self::new() };
    }

    /// Each instance with its ID, in order of ID.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Instance)> {
        (0..self.contents.slots()).filter_map(|id| Some((id, self.get(id)?)))
    }

    /// Each instance with its ID, to edit.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut Instance)> {
        self.chunks_mut().iter_mut().enumerate().flat_map(|(c, chunk)| Chunk::edit(chunk).iter_mut(c * CHUNK))
    }

    /// Edits every instance, on all cores. The fastest way to rewrite a large batch.
    pub fn update(&mut self, edit: impl Fn(usize, &mut Instance) + Sync) {
        let dynamic = self.is_dynamic();
        in_shares(self.chunks_mut(), 4, |c, chunk| {
            let chunk = Chunk::edit(chunk);
            chunk.iter_mut(c * CHUNK).for_each(|(id, instance)| edit(id, instance));
            if dynamic {
                chunk.fit();
            }
        });
    }

    /// A batch of its own, with the same IDs, whose instances are these taken to be in `parent`'s space. Only `parent`'s
    /// transform counts. Every instance is rewritten.
    pub fn carried_by(&self, parent: &Instance) -> Self {
        let (mut carried, outer) = (Self { cells: Arc::default(), ..self.clone() }, parent.transform());
        let basis = outer.matrix3.as_mat3();
        carried.update(|_, it| {
            (it.position, it.basis) = (outer.transform_point3(it.position), basis * it.basis)
        });
        carried
    }

    /// The centre and radius, in metres, of a sphere that holds every instance of `model`, however
    /// each is turned. `None` if nothing can be drawn.
    pub fn bounding_sphere(&self, model: &Model) -> Option<(DVec3, f64)> {
        if model.origin() != DVec3::ZERO {
            return self.moved_to(model.origin()).bounding_sphere(model.about_own_origin());
        }
        let sphere = model.bounding_sphere();
        let reach = sphere.centre.length() + sphere.radius;
        let balls = || {
            self.iter()
                .filter_map(|(_, i)| Some((i.position, f64::from(reach * largest_scale(&drawable(i)?.0)))))
        };
        let (min, max) = balls().map(|(p, r)| (p - r, p + r)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let centre = (min + max) / 2.0;
        Some((centre, balls().map(|(p, r)| p.distance(centre) + r).fold(0.0, f64::max)))
    }

    fn chunks_mut(&mut self) -> &mut Vec<Arc<Chunk>> {
        // Declared bounds spoke of the old contents.
        self.declared_bounds = None;
        Arc::make_mut(&mut self.contents.chunks)
    }

    fn chunk_mut(&mut self, id: usize) -> &mut Chunk {
        Chunk::edit(&mut self.chunks_mut()[id / CHUNK])
    }

    #[doc(hidden)]
    pub fn role(&self) -> Role {
        self.role
    }

    #[doc(hidden)]
    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    #[doc(hidden)]
    pub fn snapshot(&self) -> &Snapshot {
        &self.contents
    }

    #[doc(hidden)]
    pub fn lineage(&self) -> Lineage {
        Lineage(Arc::downgrade(&self.cells))
    }

    /// Whether `cells` are this batch's as it is now.
    #[doc(hidden)]
    #[inline]
    pub fn is_cut_as(&self, cells: &Cells) -> bool {
        self.declared_bounds.is_none() && cells.describes(&self.contents)
    }

    /// The batch's cells, derived from its lineage's last ones where little has changed.
    #[doc(hidden)]
    pub fn cells(&self) -> Arc<Cells> {
        // The lock is not held while building: that uses the thread pool, which may re-enter here.
        let lock = || self.cells.lock().unwrap_or_else(PoisonError::into_inner);
        let last = lock().clone();
        if let Some(last) = &last
            && last.describes(&self.contents)
        {
            return last.clone();
        }
        let cells = Arc::new(Cells::new(&self.contents, self.packing, last.as_deref()));
        *lock() = Some(cells.clone());
        cells
    }
}

impl<T: Into<Instance>> Extend<T> for Batch {
    fn extend<I: IntoIterator<Item = T>>(&mut self, instances: I) {
        let mut instances = instances.into_iter().map(Into::into).fuse();
        while !self.vacant.is_empty() || !self.contents.slots().is_multiple_of(CHUNK) {
            let Some(instance) = instances.next() else { return };
            self.push(instance);
        }
        loop {
            let chunk: Vec<Instance> = instances.by_ref().take(CHUNK).collect();
            if chunk.is_empty() {
                return;
            }
            self.chunks_mut().push(Chunk::new(chunk).into());
        }
    }
}

impl<T: Into<Instance>> FromIterator<T> for Batch {
    fn from_iter<I: IntoIterator<Item = T>>(instances: I) -> Self {
        let mut batch = Self::new();
        batch.extend(instances);
        batch
    }
}

impl PartialEq for Batch {
    fn eq(&self, other: &Self) -> bool {
        self.problem == other.problem
            && self.role == other.role
            && self.declared_bounds == other.declared_bounds
            && (Arc::ptr_eq(&self.contents.chunks, &other.contents.chunks) || self.iter().eq(other.iter()))
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("len", &self.len())
            .field("packing", &self.packing)
            .finish_non_exhaustive()
    }
}
