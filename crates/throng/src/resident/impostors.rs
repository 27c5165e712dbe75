//! The impostors' atlas: which model has which rows, and how far their baking has come.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use throng_model::{Material, Revision};

use super::impostor_size::{Need, ROW_BYTES, Size, share_out};
use super::upload::Upload;
use crate::gpu::Context;
use crate::gpu::medium::Medium;
use crate::gpu::memory::Refusal;
use crate::gpu::pool::{Block, PageSizes, Pool};
use crate::layout::tables::ROW_TEXELS;

pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;

/// What a thing asks for.
pub struct Claim<'a> {
    pub geometry: Revision,
    pub materials: Vec<&'a Material>,
    pub need: Need,
    pub instances: u64,
}

/// What it gets.
#[derive(Clone, Copy, PartialEq)]
pub struct Grant {
    /// Things with one model and materials share a number, and an impostor.
    pub number: u32,
    pub size: Size,
    /// In model units.
    pub error: f32,
}

/// One model's impostor, with one set of materials.
struct Portrait {
    geometry: Revision,
    materials: Vec<Material>,
    size: Option<Size>,
    rows: Option<Arc<Block>>,
    strips_baked: u32,
    /// The frame since which nothing has claimed it.
    unclaimed_since: Option<u64>,
}

/// A row of views to bake.
pub struct Strip {
    pub thing: usize,
    pub size: Size,
    pub number: u32,
    pub rows: Arc<Block>,
}

pub struct Impostors {
    pub atlas: Pool,
    portraits: FxHashMap<u32, Portrait>,
    by_geometry: FxHashMap<Revision, Vec<u32>>,
    next_number: u32,
    budget_rows: u32,
}

impl Impostors {
    pub fn new(context: &Context, can_grow: bool) -> Self {
        let sizes = PageSizes {
            least: 64,
            most: context.limits.max_texture_dimension_2d.min(1 << 14),
            movable: can_grow,
        };
        let atlas = Pool::new("throng impostors", Medium::Rows(ROW_TEXELS, FORMAT), sizes);
        Self {
            atlas,
            portraits: FxHashMap::default(),
            by_geometry: FxHashMap::default(),
            next_number: 0,
            budget_rows: 0,
        }
    }

    fn number_for(&mut self, claim: &Claim<'_>) -> u32 {
        let numbers = self.by_geometry.entry(claim.geometry).or_default();
        let is_same =
            |number: &u32| self.portraits[number].materials.iter().eq(claim.materials.iter().copied());
        numbers.iter().copied().find(is_same).unwrap_or_else(|| {
            self.next_number = self.next_number.wrapping_add(1);
            let (geometry, materials) = (claim.geometry, claim.materials.iter().copied().cloned().collect());
            let portrait = Portrait {
                geometry,
                materials,
                size: None,
                rows: None,
                strips_baked: 0,
                unclaimed_since: None,
            };
            self.portraits.insert(self.next_number, portrait);
            *numbers.push_mut(self.next_number)
        })
    }

    /// Answers every claim of a scene. The answers depend on the claims and the budget alone.
    pub fn grant(&mut self, call: u64, claims: &[Claim<'_>], budget: u64) -> Vec<Option<Grant>> {
        self.budget_rows = (budget / ROW_BYTES).try_into().unwrap_or(u32::MAX);
        self.portraits.values_mut().for_each(|portrait| _ = portrait.unclaimed_since.get_or_insert(call));
        let numbers: Vec<u32> = claims.iter().map(|claim| self.number_for(claim)).collect();
        let (mut merged, mut places) = (Vec::<(u32, Need, u64)>::new(), FxHashMap::default());
        for (&number, claim) in numbers.iter().zip(claims) {
            let place = *places.entry(number).or_insert(merged.len());
            merged.extend((place == merged.len()).then_some((number, claim.need, 0)));
            merged[place].1.is_forced |= claim.need.is_forced;
            merged[place].2 += claim.instances;
        }
        // By powers of two, so that a few instances more or fewer do not change who is first.
        merged.sort_by_key(|&(_, _, instances)| Reverse(instances.checked_ilog2()));
        let needs: Vec<_> = merged.iter().map(|entry| entry.1).collect();
        for ((number, ..), size) in merged.iter().zip(share_out(&needs, self.budget_rows)) {
            let portrait = self.portraits.get_mut(number).expect("it has just been claimed");
            if portrait.size != size {
                (portrait.size, portrait.rows, portrait.strips_baked) = (size, None, 0);
            }
            portrait.unclaimed_since = None;
        }
        let grant = |(&number, claim): (&u32, &Claim<'_>)| {
            self.portraits[&number].size.map(|size| Grant { number, size, error: claim.need.error(size) })
        };
        numbers.iter().zip(claims).map(grant).collect()
    }

    /// Its rows, once all are baked.
    pub fn baked(&self, grant: Grant) -> Option<&Block> {
        self.portraits
            .get(&grant.number)
            .filter(|portrait| portrait.strips_baked == grant.size.strips())?
            .rows
            .as_deref()
    }

    /// Whether its next strip can be taken with no wait for a larger atlas.
    pub fn is_ready_for(&mut self, upload: &Upload<'_>, grant: Grant) -> bool {
        self.portraits[&grant.number].rows.is_some() || {
            self.make_room(upload, grant.size.rows());
            self.atlas.is_ready_for(upload.context, grant.size.rows())
        }
    }

    /// Sets rows aside for an impostor if it has none, and takes its next strip to be baked, if there is one.
    pub fn next_strip(
        &mut self,
        upload: &mut Upload<'_>,
        thing: usize,
        grant: Grant,
    ) -> Result<Option<Strip>, Refusal> {
        if self.portraits[&grant.number].rows.is_none() {
            self.make_room(upload, grant.size.rows());
        }
        let portrait = self.portraits.get_mut(&grant.number).expect("a grant's portrait is claimed");
        let rows = match &portrait.rows {
            Some(rows) => rows.clone(),
            None => portrait
                .rows
                .insert(self.atlas.allocate(upload.context, upload.encoder, grant.size.rows())?)
                .clone(),
        };
        let number = portrait.strips_baked;
        portrait.strips_baked = (number + 1).min(grant.size.strips());
        Ok((number < grant.size.strips()).then_some(Strip { thing, size: grant.size, number, rows }))
    }

    /// The scene's own impostors are within the budget, so those of earlier scenes give way.
    fn make_room(&mut self, upload: &Upload<'_>, rows: u32) {
        let held: u32 =
            self.portraits.values().filter_map(|portrait| Some(portrait.rows.as_ref()?.units)).sum();
        if held + rows > self.budget_rows {
            self.sweep(u64::MAX);
            let expected = self.atlas.expected;
            self.atlas.collect(upload.context.clock.call, upload.oldest_reader);
            self.atlas.expected = expected;
        }
    }

    /// Forgets those that nothing has claimed since before call `oldest`.
    pub fn sweep(&mut self, oldest: u64) {
        let is_stale =
            |_: &u32, portrait: &mut Portrait| portrait.unclaimed_since.is_some_and(|since| since < oldest);
        for (number, portrait) in self.portraits.extract_if(is_stale) {
            let siblings = self.by_geometry.entry(portrait.geometry).or_default();
            siblings.retain(|&sibling| sibling != number);
            if siblings.is_empty() {
                self.by_geometry.remove(&portrait.geometry);
            }
        }
    }
}
