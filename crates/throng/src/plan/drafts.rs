//! Sorts the cells that some views see into spans, lots and sections, before it is known where those will go.

use glam::Vec3;
use throng_scene::internal::PLANTS_PER_TILE;

use super::cells::Seen;
use super::cut::nodes_within;
use super::views::Views;
use crate::layout::tables::{SLOT_BITS, TILE_SQUARES};
use crate::layout::work::{
    BLOCK, JOB_SLOTS, SPAN_BITS, SPAN_CUT, SPAN_MASKED, SPAN_OCCLUDABLE, SPAN_REPEATED, Span,
};
use crate::resident::buckets::Buckets;
use crate::resident::instances::Stored;
use crate::resident::thing::{Cutting, Share, Tabled, Thing};
use crate::shader::flags::Flags;

/// Judging more nodes than fit in this takes longer than most cuts save.
const MOST_NODE_WORDS: u64 = 1 << 23;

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
    /// Whether it takes what is drawn in layers, and not what is solid.
    pub is_layered: bool,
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
    /// Words of `work` that are left for judging nodes, and the first thing for which they ran out.
    node_words: u64,
    pub uncut: Option<u32>,
    /// For each bucket: the pages and views that it has been met in, each with its section.
    met: Vec<Vec<[u32; 3]>>,
}

/// The bits to flip in a slot's place in its cell to go from near to far, so that the depth test rejects
/// more. Only a scatter's tile has such an order: its slots are rows along X, in order of Z.
fn near_to_far(to_viewer: Vec3) -> u32 {
    (TILE_SQUARES - 1) * (u32::from(to_viewer.x > 0.0) + TILE_SQUARES * u32::from(to_viewer.z > 0.0))
}

impl Draft {
    /// It has room for about this many `cells`. `binding` is the most bytes that the device can bind.
    pub fn new(sorting: Sorting, buckets: &Buckets, cells: usize, binding: u64) -> Self {
        let (spans, lots) = (Vec::with_capacity(cells), Vec::with_capacity(3 * cells));
        let (sections, shading) = Default::default();
        Self {
            sorting,
            spans,
            lots,
            sections,
            shading,
            is_unbindable: false,
            node_words: (binding / 4 / 8).min(MOST_NODE_WORDS),
            uncut: None,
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
        let (view, geometry) = (usize::from(seen.view), &thing.look.geometry);
        self.is_unbindable |= !geometry.fits_binding;
        let ([finest, coarsest], pixels) =
            (seen.steps.map(usize::from), views.pixels_across(view, seen, thing, tabled));
        let levels_at_once = 1 + u64::from(view == 0 && finest != coarsest);
        // An impostor's card may stand a little outside its sphere.
        let margin =
            if thing.grant.is_some() { 0.2 * thing.sphere.radius * seen.place.scales[1] } else { 0.0 };
        let (number, is_layered) = (views.place_of(view).1, self.sorting.is_layered);
        let own_view = if self.sorting.splits_views { number } else { 0 };
        let is_taken = |share: &&Share| {
            !tabled.has_layers || buckets.get(share.bucket).recipe.flags.is_drawn_in(is_layered)
        };
        for stretch in storage.stretches(thing.copies.cells[seen.cell as usize].slots.clone()) {
            let (count, page) = (stretch.slots.len() as u32, stretch.page);
            let is_tile = count == PLANTS_PER_TILE && thing.copies.traits.range.is_some();
            let flips = if is_tile {
                near_to_far(views.way_to_viewer(view).unwrap_or(-seen.place.centre))
            } else {
                0
            };
            let mut span = Span {
                centre: seen.place.centre,
                half: seen.place.half + margin,
                first_slot: stretch.first_in_page | page << SLOT_BITS,
                count,
                thing: rows.start(),
                manner: number
                    | (SPAN_REPEATED * u32::from(is_layered && tabled.has_solids))
                    | (SPAN_OCCLUDABLE * u32::from(self.sorting.is_occludable && !thing.is_additive()))
                    | (SPAN_MASKED * u32::from(thing.copies.traits.masked))
                    | flips << SPAN_BITS,
                kinds: seen.thing,
                ..Span::default()
            };
            let (instances, mut finest) = (u64::from(count), finest);
            if let Some((cutting, nodes)) = self.nodes_for(seen, thing, tabled, count) {
                span.manner |= SPAN_CUT;
                let [entries, triangles] = geometry.nodes[nodes - 1].so_far.map(|each| instances * each);
                let shares = tabled
                    .shares
                    .iter()
                    .filter(is_taken)
                    .filter(|share| share.first_node.is_some_and(|first| first < nodes));
                let lots = shares.map(|share| (share, Load { entries, triangles, ..Load::default() }));
                let of_nodes = Span { count: count * nodes as u32, nodes: nodes as u32, ..span };
                self.push(buckets, of_nodes, (own_view, pixels), lots);
                finest = cutting.steps;
            }
            let is_drawn = |share: &&Share| (share.steps & ((2 << coarsest) - 1)) >> finest != 0;
            let lots = tabled.shares.iter().filter(is_drawn).filter(is_taken).map(|share| {
                let [entries, triangles] =
                    share.most[finest].map(|most| instances * levels_at_once * u64::from(most));
                let figures = instances * u64::from(buckets.get(share.bucket).recipe.flags.plays_clips());
                let likely_entries = instances * u64::from(share.clusters[coarsest]);
                let joints = figures * u64::from(geometry.palette.length());
                (share, Load { entries, triangles, likely_entries, figures, joints })
            });
            self.push(buckets, span, (own_view, pixels), lots);
        }
    }

    /// How many nodes to try for each of `count` instances, if a cut may serve some and there is room to judge them.
    fn nodes_for(
        &mut self,
        seen: &Seen,
        thing: &Thing,
        tabled: &Tabled,
        count: u32,
    ) -> Option<(Cutting, usize)> {
        let cutting = tabled.cutting.filter(|cutting| usize::from(seen.steps[0]) < cutting.steps)?;
        let nodes = nodes_within(&thing.look.geometry.nodes, seen.measures[0], &cutting);
        // A verdict, and for each bucket an offset in each of two rounds.
        let words = u64::from(count) * nodes as u64 * (1 + 2 * tabled.shares.len() as u64);
        let left = self.node_words.checked_sub(words);
        self.uncut = self.uncut.or(left.is_none().then_some(seen.thing));
        self.node_words = left?;
        (nodes > 0).then_some((cutting, nodes))
    }

    /// `pixels` is the most that a triangle may be across.
    #[inline]
    fn push<'a>(
        &mut self,
        buckets: &Buckets,
        span: Span,
        (view, pixels): (u32, f32),
        lots: impl Iterator<Item = (&'a Share, Load)>,
    ) {
        let (page, first_lot) = (span.first_slot >> SLOT_BITS, self.lots.len());
        for (share, load) in lots {
            let met =
                self.met[share.bucket as usize].iter().find(|met| met[..2] == [page, view]).map(|met| met[2]);
            let number = met.unwrap_or_else(|| self.meet(buckets, share.bucket, page, view));
            let section = &mut self.sections[number as usize];
            section.jobs += span.count.div_ceil(JOB_SLOTS);
            section.instances += u64::from(span.count);
            section.load = [section.load, load].into_iter().sum();
            section.pixels = section.pixels.max(pixels);
            self.lots.push((number, span.thing + share.row));
        }
        self.spans.push(Span {
            first_lot: first_lot as u32,
            lots: (self.lots.len() - first_lot) as u32,
            ..span
        });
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
