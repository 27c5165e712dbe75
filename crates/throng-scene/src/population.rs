//! Instances given as flat floats, in memory or in the user's own GPU buffer.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use glam::{DVec3, Mat4, Quat};

use crate::chunk::Packing;
use crate::host_object::HostObject;
use crate::{Agent, Batch, Instance, IntoPoint};

/// How one instance's floats are arranged. There is no padding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// 16 floats: an affine matrix, column by column.
    #[default]
    Matrix,
    /// 3 floats: x, y, z.
    Position,
    /// 4 floats: x, y, z, scale.
    PositionScale,
    /// 5 floats: x, y, z, scale, and a heading about Y in radians.
    PositionScaleHeading,
    /// 8 floats: x, y, z, scale, and a quaternion's x, y, z, w.
    PositionScaleQuaternion,
    /// 32 words: an [`Agent`], which also has a colour, a playback, a part mask and data.
    Agent,
}

impl Layout {
    /// Floats for each instance.
    pub fn floats(self) -> usize {
        match self {
            Self::Matrix => 16,
            Self::Position => 3,
            Self::PositionScale => 4,
            Self::PositionScaleHeading => 5,
            Self::PositionScaleQuaternion => 8,
            Self::Agent => size_of::<Agent>() / 4,
        }
    }

    fn instance(self, floats: &[f32]) -> Instance {
        let at = Instance::at([floats[0], floats[1], floats[2]]);
        match self {
            Self::Matrix => Mat4::from_cols_slice(floats).into(),
            Self::Agent => bytemuck::cast_slice::<_, Agent>(&floats[..self.floats()])[0].into(),
            Self::Position => at,
            Self::PositionScale => at.scale(floats[3]),
            Self::PositionScaleHeading => at.scale(floats[3]).yaw(floats[4]),
            Self::PositionScaleQuaternion => at.scale(floats[3]).rotate(Quat::from_slice(&floats[4..])),
        }
    }
}

/// Flat floats to place directly, or to turn into a dynamic [`Batch`].
///
/// A wrong length gives an empty batch that raises an error note when placed.
#[derive(Clone, Copy, Debug)]
pub struct Population<'a> {
    layout: Layout,
    transforms: &'a [f32],
    colours: Option<&'a [f32]>,
    bounds: Option<[DVec3; 2]>,
}

impl<'a> Population<'a> {
    /// One instance for every [`Layout::floats`] of `transforms`.
    pub fn new(layout: Layout, transforms: &'a [f32]) -> Self {
        Self { layout, transforms, colours: None, bounds: None }
    }

    /// Linear RGB, three floats an instance.
    pub fn colours(self, colours: &'a [f32]) -> Self {
        Self { colours: Some(colours), ..self }
    }

    /// A box, in metres, promised to hold every instance's position.
    /// Nothing is drawn while it is out of view.
    pub fn bounds(self, min: impl IntoPoint, max: impl IntoPoint) -> Self {
        Self { bounds: Some([min.into_point(), max.into_point()]), ..self }
    }

    fn problem(&self) -> Option<String> {
        let (length, floats) = (self.transforms.len(), self.layout.floats());
        if !length.is_multiple_of(floats) {
            return Some(format!("{length} floats is not a whole number of transforms of {floats} floats"));
        }
        let (given, count) = (self.colours?.len(), length / floats);
        (given != 3 * count)
            .then(|| format!("{count} transforms need {} colour floats, not {given}", 3 * count))
    }
}

impl From<Population<'_>> for Batch {
    fn from(population: Population<'_>) -> Self {
        if let Some(problem) = population.problem() {
            let mut batch = Self::new();
            batch.problem = Some(problem.into());
            return batch;
        }
        let Population { layout, transforms, colours, bounds } = population;
        let mut batch = Self::packed_from_fn(Packing::Dynamic, transforms.len() / layout.floats(), |id| {
            let instance = layout.instance(&transforms[id * layout.floats()..]);
            colours.map_or(instance, |rgb| instance.colour([rgb[3 * id], rgb[3 * id + 1], rgb[3 * id + 2]]))
        });
        batch.declared_bounds = bounds.map(Arc::new);
        batch
    }
}

/// Instances in a `wgpu::Buffer` that your own compute shader writes.
///
/// They are read every frame, then culled and given levels without touching the CPU. The buffer
/// needs `STORAGE` usage. They cannot be picked or replayed, and need a tier with compute shaders.
#[derive(Clone)]
pub struct GpuInstances {
    buffer: Arc<dyn Any + Send + Sync>,
    layout: Layout,
    count: u32,
    counter: Option<Box<(HostObject, u64)>>,
    bounds: Option<[DVec3; 2]>,
}

impl GpuInstances {
    /// The first `count` instances of `buffer`, a clone of your `wgpu::Buffer`.
    pub fn new(buffer: impl Any + Send + Sync, layout: Layout, count: u32) -> Self {
        Self { buffer: Arc::new(buffer), layout, count, counter: None, bounds: None }
    }

    /// Draws only as many as the `u32` at byte `offset` of a buffer says, so that agents are born and die with no
    /// read-back. [`count`](Self::count) is then the most. The buffer needs `STORAGE` usage, and may be the same one.
    pub fn counted_by(self, buffer: impl Any + PartialEq + Send + Sync, offset: u64) -> Self {
        Self { counter: Some(Box::new((HostObject::new(buffer), offset))), ..self }
    }

    #[doc(hidden)]
    pub fn counter(&self) -> Option<&(HostObject, u64)> {
        self.counter.as_deref()
    }

    /// A box, in metres, promised to hold every instance whole, with whatever it holds in sockets. Nothing is drawn while it is out of view, but the
    /// buffer is still read every frame.
    pub fn bounds(self, min: impl IntoPoint, max: impl IntoPoint) -> Self {
        Self { bounds: Some([min.into_point(), max.into_point()]), ..self }
    }

    /// The buffer, if it is a `T`.
    pub fn buffer<T: Any>(&self) -> Option<&T> {
        self.buffer.downcast_ref()
    }

    /// How each instance is arranged.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// How many instances are read.
    pub fn count(&self) -> u32 {
        self.count
    }

    /// The corners given to [`bounds`](Self::bounds).
    pub fn declared_bounds(&self) -> Option<[DVec3; 2]> {
        self.bounds
    }
}

impl PartialEq for GpuInstances {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.buffer, &other.buffer)
            && self.counter == other.counter
            && (self.layout, self.count, self.bounds) == (other.layout, other.count, other.bounds)
    }
}

impl fmt::Debug for GpuInstances {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("GpuInstances");
        fields.field("layout", &self.layout).field("count", &self.count).finish_non_exhaustive()
    }
}
