//! A model's own origin, which keeps one at survey coordinates as precise as one at zero.
//!
//! Nodes and vertices are measured from it. What the model says of itself (bounds, palettes, ray casts) is in model space,
//! with the origin added in single precision. Whatever needs more takes the model about its own origin, and adds it in
//! double precision.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use crate::model::Cache;
use crate::{Model, Node, Revision};

impl Model {
    /// The point of model space that its nodes and vertices are measured from: zero, unless its file lies far from there.
    pub fn origin(&self) -> DVec3 {
        self.geometry().offset
    }

    /// The same model, moved so that its [`origin`](Self::origin) is at zero.
    #[inline]
    pub fn about_own_origin(&self) -> &Self {
        if self.origin() == DVec3::ZERO { self } else { self.nearby().get_or_init(|| self.moved_to_zero()) }
    }

    #[cold]
    fn moved_to_zero(&self) -> Self {
        let geometry = self.geometry().cache.nearby.get_or_init(|| {
            let mut geometry = self.geometry().clone();
            (geometry.revision, geometry.offset, geometry.cache) =
                (Revision::fresh(), DVec3::ZERO, Cache::default());
            Arc::new(geometry)
        });
        let mut model = self.clone();
        model.set_geometry(geometry.clone());
        model
    }

    /// Moves the model, by saying where its nodes and vertices are measured from. That keeps a mesh at survey coordinates
    /// precise: give it vertices about their own middle, and the middle here. A point that is not finite is ignored.
    pub fn set_origin(&mut self, origin: DVec3) {
        if origin != self.origin() && origin.is_finite() {
            self.edit_geometry().offset = origin;
        }
    }

    /// Makes an edit that measures the model, where its numbers are small.
    pub(crate) fn edit_nearby<T>(&mut self, edit: impl FnOnce(&mut Self) -> T) -> T {
        let origin = self.origin();
        self.set_origin(DVec3::ZERO);
        let outcome = edit(self);
        self.set_origin(origin);
        outcome
    }

    /// Moves the model so that the middle of the bottom of its bounds is at zero, where an instance's position puts it.
    pub fn put_foot_at_origin(&mut self) {
        let bounds = self.about_own_origin().bounds();
        let foot = bounds.centre().with_y(bounds.min.y);
        if foot != Vec3::ZERO || self.origin() != DVec3::ZERO {
            self.set_origin(DVec3::ZERO);
            self.shift(-foot);
        }
    }

    /// Hangs everything on one more node.
    pub(crate) fn shift(&mut self, by: Vec3) {
        let hierarchy = self.hierarchy_bytes();
        self.forget_source();
        let geometry = self.edit_geometry();
        let root = Some(geometry.nodes.len());
        geometry.nodes.iter_mut().for_each(|node| node.parent = node.parent.or(root));
        geometry.nodes.push(Node::new("", None, by));
        for part in geometry.levels.iter_mut().flat_map(|level| &mut level.parts) {
            part.node = part.node.or(root);
        }
        (geometry.hierarchy, geometry.squares) = (None, None);
        // Its bounds are worked out again. If that fails, the levels serve whole.
        hierarchy.inspect(|bytes| _ = self.restore_hierarchy(bytes));
    }
}
