//! A sorted batch's positions, by slot. A cell's instances lie far apart in memory, and reading each would miss the cache.

use std::sync::Arc;

use glam::DVec3;

use crate::Instance;
use crate::record::drawable;

/// Slots that an edit copies.
const PAGE: usize = 1024;

/// A slot with nothing to draw holds NaN, which is in no region.
#[derive(Clone)]
pub(crate) struct Positions(Vec<Arc<[DVec3; PAGE]>>);

impl Positions {
    pub fn new<'a>(slots: usize, instances: impl Iterator<Item = (usize, &'a Instance)>) -> Self {
        let mut pages: Vec<_> = (0..slots.div_ceil(PAGE)).map(|_| empty_page()).collect();
        let mut open: Vec<_> = pages.iter_mut().map(Arc::make_mut).collect();
        instances.for_each(|(slot, instance)| open[slot / PAGE][slot % PAGE] = position_of(instance));
        Self(pages)
    }

    #[inline]
    pub fn at(&self, slot: usize) -> DVec3 {
        self.0.get(slot / PAGE).map_or(DVec3::NAN, |page| page[slot % PAGE])
    }

    pub fn set(&mut self, slot: usize, instance: Option<&Instance>) {
        let position = instance.map_or(DVec3::NAN, position_of);
        if self.at(slot) != position {
            self.0.resize_with(self.0.len().max(slot / PAGE + 1), empty_page);
            Arc::make_mut(&mut self.0[slot / PAGE])[slot % PAGE] = position;
        }
    }
}

fn empty_page() -> Arc<[DVec3; PAGE]> {
    Arc::new([DVec3::NAN; PAGE])
}

#[inline]
fn position_of(instance: &Instance) -> DVec3 {
    drawable(instance).map_or(DVec3::NAN, |_| instance.position)
}
