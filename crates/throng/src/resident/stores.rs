//! The pools, and the caches of what is in them. What no thing has held for a while is let go.

use std::sync::Arc;

use wgpu::BufferUsages;

use super::geometry::{self, Geometries, Packed};
use super::images::{self, Images};
use super::impostors::Impostors;
use super::instances::Instances;
use super::occluders::{self, Occluders};
use super::upload::Upload;
use crate::gpu::Context;
use crate::gpu::cache::Cache;
use crate::gpu::medium::Medium;
use crate::gpu::pool::{PageSizes, Pool};
use crate::gpu::shelf::Shelf;
use crate::layout::work::PART_BITS;
use crate::shader::pipelines::{Checked, Pipelines};

/// What a renderer shares with the threads that warm it.
#[derive(Clone)]
pub struct Ahead {
    pub pipelines: Pipelines,
    pub geometries: Shelf<geometry::Key, Packed>,
    pub images: Shelf<images::Key, images::Mips>,
    pub occluders: Shelf<occluders::Key, Option<occluders::Packed>>,
}

impl Ahead {
    pub fn new(device: &wgpu::Device) -> Self {
        let (geometries, images, occluders) = Default::default();
        Self { pipelines: Pipelines::new(device), geometries, images, occluders }
    }
}

pub struct Stores {
    pub geometries: Geometries,
    pub images: Images,
    pub hooks: Cache<Arc<str>, Checked>,
    pub instances: Instances,
    pub impostors: Impostors,
    pub occluders: Occluders,
    /// Only its first page is ever bound.
    pub tables: Pool,
    pub pipelines: Pipelines,
}

impl Stores {
    /// A device without storage buffers binds each model by itself, so its pages need not be few, and are never copied.
    pub fn new(context: &Context, ahead: &Ahead, has_storage: bool) -> Self {
        let most = (context.largest_binding() / 16).min(1 << PART_BITS) as u32;
        let rows = Medium::Buffers(&[16], BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        Self {
            geometries: Geometries::new(context, has_storage, ahead.geometries.clone()),
            images: Images::new(context, has_storage, ahead.images.clone()),
            hooks: Cache::default(),
            instances: Instances::new(context),
            impostors: Impostors::new(context, has_storage),
            occluders: Occluders::new(context, has_storage, ahead.occluders.clone()),
            tables: Pool::new("throng tables", rows, PageSizes { least: 1 << 14, most, movable: true }),
            pipelines: ahead.pipelines.clone(),
        }
    }

    /// Those whose blocks the tables refer to.
    fn tabled_pools(&mut self) -> impl Iterator<Item = &mut Pool> {
        self.geometries
            .pools()
            .into_iter()
            .chain(self.images.arrays.values_mut())
            .chain([&mut self.impostors.atlas])
    }

    fn for_each_pool(&mut self, mut action: impl FnMut(&mut Pool)) {
        self.tabled_pools().for_each(&mut action);
        self.instances
            .pages
            .pools
            .iter_mut()
            .chain([&mut self.tables, &mut self.occluders.shapes])
            .for_each(action);
    }

    /// Whether anything that the tables refer to has moved since this was last asked.
    pub fn take_moved(&mut self) -> bool {
        self.tabled_pools().fold(false, |moved, pool| moved | std::mem::take(&mut pool.moved))
    }

    pub fn mark_held(&mut self, call: u64) {
        self.geometries.known.mark_held(call);
        self.images.known.mark_held(call);
        self.hooks.mark_held(call);
        self.occluders.known.mark_held(call);
        self.instances.batches.mark_held(call);
    }

    /// Lets go of what was last held before call `oldest`, and of what can never be drawn again.
    pub fn sweep(&mut self, upload: &Upload<'_>, oldest: u64) {
        self.geometries.known.sweep(oldest);
        self.images.known.sweep(oldest);
        self.instances.sweep(oldest);
        self.impostors.sweep(oldest);
        self.occluders.sweep(oldest);
        self.hooks.sweep(oldest).iter().for_each(|source| self.pipelines.forget_hooks(source));
        self.for_each_pool(|pool| pool.collect(upload.context.clock.call, upload.oldest_reader));
        self.images.arrays.retain(|_, pool| !pool.is_unused());
    }

    pub fn tidy(&mut self, upload: &mut Upload<'_>, urgent: bool) {
        self.geometries.shelf.sweep(|key| self.geometries.known.contains(key));
        self.images.shelf.sweep(|key| self.images.known.contains(key));
        self.occluders.shelf.sweep(|key| self.occluders.known.contains(key));
        self.for_each_pool(|pool| pool.tidy(upload.context, upload.encoder, urgent));
    }
}
