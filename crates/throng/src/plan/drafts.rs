//! Sorts the cells that some views see into spans, lots and sections, before it is known where those will go.

use glam::Vec3;
use throng_scene::internal::PLANTS_PER_TILE;

use super::cells::Seen;
use super::views::Views;
use crate::layout::tables::{SLOT_BITS, TILE_SQUARES};
use crate::layout::work::{BLOCK, JOB_SLOTS, Span};
use crate::resident::buckets::Buckets;
use crate::resident::instances::Stored;
use crate::resident::thing::{Share, Tabled, Thing};
use crate::shader::flags::Flags;

/// How much a section or a round may hold.
#[derive(Clone, Copy, Default)]
pub struct Load {
    /// Upper bounds.
    pub entries: u64,
    pub triangles: u64,
    /// The entries if every instance of its cells were drawn at the coarsest level that it might be.
    pub likely_entries: u64,
    /// The instances that play clips, and the joints of their palettes.
    pub figures: u64,
    pub joints: u64,
}

impl std::iter::Sum for Load {
    fn sum<I: Iterator<Item = Self>>(loads: I) -> Self {
        loads.fold(Self::default(), |a, b| Self {
            entries: a.entries.saturating_add(b.entries),
            triangles: a.triangles.saturating_add(b.triangles),
            likely_entries: a.likely_entries.saturating_add(b.likely_entries),
            figures: a.figures + b.figures,
            joints: a.joints + b.joints,
        })
    }
}

#[derive(Clone, Copy)]
pub struct DraftSection {
    pub bucket: u32,
    pub page: u32,
    pub view: u32,
    pub jobs: u32,
    pub instances: u64,
    pub load: Load,
    /// No triangle is more than this many pixels across.
    pub pixels: f32,
}

/// What a span gives to a section: the section, and the row of its shares.
pub type DraftLot = (u32, u32);

/// How entries are sorted into sections.
#[derive(Clone, Copy)]
pub struct Sorting {
    /// Whether they are shaded as they are drawn, so that all of a bucket's bindings matter.
    pub is_lit: bool,
    pub splits_views: bool,
    pub is_occludable: bool,
}

pub struct Draft {
    pub sorting: Sorting,
    /// Until they are placed, `first_lot` counts in `lots`, and `kinds` is the thing's number.
    pub spans: Vec<Span>,
    pub lots: Vec<DraftLot>,
    pub sections: Vec<DraftSection>,
    /// The buckets that will shade it, each with a page.
    pub shading: Vec<[u32; 2]>,
    /// Whether some model is too large to bind.
    pub is_unbindable: bool,
    /// For each bucket: the pages and views that it has been met in, each with its section.
    met: Vec<Vec<[u32; 3]>>,
}

/// The bits to flip in a slot's place in its cell to go from near to far, so that the depth test rejects
/// more. Only a scatter's tile has such an order: its slots are rows along X, in order of Z.
fn near_to_far(to_viewer: Vec3) -> u32 {
    (TILE_SQUARES - 1) * (u32::from(to_viewer.x > 0.0) + TILE_SQUARES * u32::from(to_viewer.z > 0.0))
}

impl Draft {
    /// It has room for about this many `cells`.
    pub fn new(sorting: Sorting, buckets: &Buckets, cells: usize) -> Self {
        let (spans, lots) = (Vec::with_capacity(cells), Vec::with_capacity(3 * cells));
        let (sections, shading) = Default::default();
        Self {
            sorting,
            spans,
            lots,
            sections,
            shading,
            is_unbindable: false,
            met: vec![Vec::new(); buckets.count()],
        }
    }

    pub fn load(&self) -> Load {
        let padded = |section: &DraftSection| Load {
            entries: section.load.entries + u64::from(BLOCK),
            ..section.load
        };
        self.sections.iter().map(padded).sum()
    }

    #[cold]
    fn meet(&mut self, buckets: &Buckets, bucket: u32, page: u32, view: u32) -> u32 {
        let whole = buckets.get(bucket);
        let key = (if self.sorting.is_lit { bucket } else { whole.shape }, page, view);
        let known = self.sections.iter().position(|it| (it.bucket, it.page, it.view) == key);
        let section = known.unwrap_or(self.sections.len()) as u32;
        if known.is_none() {
            self.sections.push(DraftSection {
                bucket: key.0,
                page,
                view,
                jobs: 0,
                instances: 0,
                load: Load::default(),
                pixels: 0.0,
            });
        }
        if !self.shading.contains(&[whole.shading, page]) {
            self.shading.push([whole.shading, page]);
        }
        self.met[bucket as usize].push([page, view, section]);
        section
    }

    pub fn add(&mut self, buckets: &Buckets, views: &Views, seen: &Seen, thing: &Thing, tabled: &Tabled) {
        let (Stored::Gpu(storage), Some(rows)) = (&thing.copies.stored, &tabled.rows) else { return };
        let view = usize::from(seen.view);
        self.is_unbindable |= !thing.look.geometry.fits_binding;
        let ([finest, coarsest], pixels) =
            (seen.steps.map(usize::from), views.pixels_across(view, seen, thing, tabled));
        let levels_at_once = 1 + u64::from(view == 0 && finest != coarsest);
        let is_drawn = |share: &&Share| (share.steps & ((2 << coarsest) - 1)) >> finest != 0;
        // An impostor's card may stand a little outside its sphere.
        let margin =
            if thing.grant.is_some() { 0.2 * thing.sphere.radius * seen.place.scales[1] } else { 0.0 };
        let own_view = if self.sorting.splits_views { view as u32 } else { 0 };
        for stretch in storage.stretches(thing.copies.cells[seen.cell as usize].slots.clone()) {
            let (count, page, first_lot) = (stretch.slots.len() as u32, stretch.page, self.lots.len());
            for share in tabled.shares.iter().filter(is_drawn) {
                let met = self.met[share.bucket as usize]
                    .iter()
                    .find(|met| met[..2] == [page, own_view])
                    .map(|met| met[2]);
                let number = met.unwrap_or_else(|| self.meet(buckets, share.bucket, page, own_view));
                let (section, most) =
                    (&mut self.sections[number as usize], share.most[finest].map(u64::from));
                section.jobs += count.div_ceil(JOB_SLOTS);
                section.instances += u64::from(count);
                section.load.entries += u64::from(count) * levels_at_once * most[0];
                section.load.triangles += u64::from(count) * levels_at_once * most[1];
                section.load.likely_entries += u64::from(count) * u64::from(share.clusters[coarsest]);
                if buckets.get(share.bucket).recipe.flags.plays_clips() {
                    section.load.figures += u64::from(count);
                    section.load.joints += u64::from(count) * u64::from(thing.look.geometry.palette.length());
                }
                section.pixels = section.pixels.max(pixels);
                self.lots.push((number, rows.start() + share.row));
            }
            let is_tile = count == PLANTS_PER_TILE && thing.copies.traits.range.is_some();
            let flips = if is_tile {
                near_to_far(views.way_to_viewer(view).unwrap_or(-seen.place.centre))
            } else {
                0
            };
            self.spans.push(Span {
                centre: seen.place.centre,
                half: seen.place.half + margin,
                first_slot: stretch.first_in_page | page << SLOT_BITS,
                count,
                thing: rows.start(),
                manner: view as u32
                    | u32::from(self.sorting.is_occludable && !thing.is_additive()) << 2
                    | flips << 3,
                first_lot: first_lot as u32,
                lots: (self.lots.len() - first_lot) as u32,
                kinds: seen.thing,
                masks: if thing.copies.traits.masked { u32::MAX } else { 0 },
                ..Span::default()
            });
        }
    }

    /// Its sections in the order that they are drawn: solid things first, to hide what costs more a pixel.
    pub fn order(&self, buckets: &Buckets) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.sections.len()).collect();
        order.sort_by_key(|&index| {
            let flags = buckets.get(self.sections[index].bucket).recipe.flags;
            [Flags::ADDITIVE, Flags::IMPOSTOR, Flags::CUTOUT | Flags::SURFACE_CUTS]
                .map(|costly| flags.intersects(costly))
        });
        order
    }
}
