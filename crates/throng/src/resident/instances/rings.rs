//! The tiles of a scatter round the camera.
//!
//! Tile (x, z) always goes in place (x mod n, z mod n) of a fixed square, so memory never grows, and a
//! tile is grown again only after the camera has left it behind.

use std::sync::Arc;

use glam::{DVec3, IVec2, Vec3};
use throng_model::{Model, Revision};
use throng_scene::internal::{CellBounds, Field, PLANTS_PER_TILE, Spheres};
use throng_scene::{Batch, Ground, HeightMap, Instance, Scatter};

use super::cells::{Cell, GrownTile, Stored, Usage};
use super::fill::Fills;
use super::storage::{Pages, Storage};
use crate::gpu::Context;
use crate::gpu::memory::Refusal;
use crate::layout::tables::RICH_PAGE;
use crate::resident::host_texture::host_texture;
use crate::resident::upload::Upload;

/// A scatter takes at most this much, and at most half the memory budget.
const SCATTER_BYTES: u64 = 512 << 20;
/// A scatter is refused if its copies would cover each point of the ground more often than this, and are many.
const MOST_OVERLAP: f32 = 500.0;
const MANY_TILES: u64 = 64;
const TILE_SLOTS: usize = PLANTS_PER_TILE as usize;

#[derive(Clone, Default)]
struct Place {
    tile: Option<IVec2>,
    bounds: Option<CellBounds>,
    grown: Option<Arc<GrownTile>>,
}

/// Everything that a ring's contents depend on.
#[derive(Clone, PartialEq)]
pub struct Recipe {
    pub scatter: Scatter,
    pub ground: (Revision, Instance),
    pub model: Revision,
    /// The styled model's sphere, and metres of range.
    pub sphere: (Vec3, f32),
    pub range: f32,
    /// That of its pages, unless it is grown on the CPU.
    pub kind: Option<u32>,
    pub budget: Option<u64>,
}

struct Ring {
    recipe: Recipe,
    ground: Arc<Ground>,
    field: Field,
    range: f32,
    side: IVec2,
    heights: Option<wgpu::TextureView>,
    places: Vec<Place>,
    storage: Option<Arc<Storage>>,
    usage: Usage,
    eye: DVec3,
    revision: Revision,
}

pub struct Grown {
    pub cells: Vec<Cell>,
    pub stored: Stored,
    /// In metres, as it fitted in memory.
    pub range: f32,
    /// Whether all its ground is beyond that.
    pub is_out_of_range: bool,
    /// The same for as long as each tile would grow the same.
    pub revision: Revision,
}

#[derive(Default)]
pub struct Rings(Vec<Ring>);

impl Rings {
    /// The cells that are within range of `eye` as seen from above.
    pub fn grow(
        &mut self,
        upload: &mut Upload<'_>,
        pages: &mut Pages,
        fills: &mut Fills,
        recipe: Recipe,
        models: [&Model; 2],
        eye: DVec3,
    ) -> Result<Grown, Refusal> {
        let call = upload.context.clock.call;
        let usable =
            |ring: &Ring| ring.recipe == recipe && (ring.eye == eye || !ring.usage.is_pinned(upload.pending));
        let index = match self.0.iter().position(usable) {
            Some(index) => index,
            None => {
                let ground = self
                    .0
                    .iter()
                    .find(|ring| ring.recipe.ground == recipe.ground)
                    .map(|ring| ring.ground.clone());
                let ground = ground.unwrap_or_else(|| Arc::new(Ground::new(models[1], &recipe.ground.1)));
                // A rule being edited must not leave a ring behind for every frame: keep the last two.
                let stale = |ring: &Ring| {
                    ring.recipe.model == recipe.model && ring.usage.last < upload.context.clock.ago(2)
                };
                self.0.retain(|ring| !stale(ring));
                self.0.push(Ring::new(upload, pages, recipe, models[0], ground)?);
                self.0.len() - 1
            }
        };
        let ring = &mut self.0[index];
        ring.usage = Usage { since: if ring.eye == eye { ring.usage.since } else { call }, last: call };
        ring.eye = eye;
        let (mut cells, mut tiles) = (Vec::new(), Vec::new());
        for at in ring.field.tiles_near(eye, ring.range + reach(&ring.field, &ring.recipe)) {
            let place = at.rem_euclid(ring.side);
            let index = (place.y * ring.side.x + place.x) as usize;
            let slots = index * TILE_SLOTS..(index + 1) * TILE_SLOTS;
            if ring.places[index].tile != Some(at) {
                ring.places[index] = ring.grow_tile(upload.context, fills, at, slots.clone())?;
            }
            if let Some(bounds) = ring.places[index].bounds {
                cells.push(Cell { bounds, slots, live: PLANTS_PER_TILE });
                tiles.extend(ring.places[index].grown.clone());
            }
        }
        let is_far = |cell: &Cell| cell.bounds.seen_from(eye, 0.0).nearest >= ring.range;
        let is_out_of_range = ring.field.distance_from(eye)
            >= f64::from(ring.range + reach(&ring.field, &ring.recipe))
            || (!cells.is_empty() && cells.iter().all(is_far));
        let stored = ring.storage.clone().map_or(Stored::Tiles(tiles), Stored::Gpu);
        Ok(Grown { cells, stored, range: ring.range, is_out_of_range, revision: ring.revision })
    }

    pub fn sweep(&mut self, oldest: u64) {
        self.0.retain(|ring| ring.usage.last >= oldest);
    }
}

/// How far the largest plant reaches from its root, in metres.
fn reach(field: &Field, recipe: &Recipe) -> f32 {
    (recipe.sphere.0.length() + recipe.sphere.1) * field.scales()[1]
}

fn view_of(upload: &Upload<'_>, map: &HeightMap, recipe: &Recipe) -> Result<wgpu::TextureView, Refusal> {
    let cause = match host_texture(map.texture(), &upload.context.device) {
        _ if recipe.kind.is_none() => {
            "needs culling on the GPU, which `downlevel` and `Cull::Cpu` lack".into()
        }
        Ok((texture, reading)) if reading.is_plain => {
            let usage = Some(wgpu::TextureUsages::TEXTURE_BINDING);
            return Ok(texture.create_view(&wgpu::TextureViewDescriptor { usage, ..Default::default() }));
        }
        Ok(_) => "must have one layer".into(),
        Err(cause) => cause,
    };
    Err(Refusal::unusable(format!("its height map {cause}")))
}

impl Ring {
    fn new(
        upload: &mut Upload<'_>,
        pages: &mut Pages,
        recipe: Recipe,
        model: &Model,
        ground: Arc<Ground>,
    ) -> Result<Self, Refusal> {
        if ground.is_empty() {
            return Err(Refusal::unusable(format!(
                "its ground, `{}`, has no area when seen from above",
                recipe.scatter.on
            )));
        }
        let heights = recipe.scatter.heights.as_ref().map(|map| view_of(upload, map, &recipe)).transpose()?;
        let field = Field::new(&recipe.scatter, model, ground.clone());
        let slot_bytes = if recipe.kind == Some(RICH_PAGE) { 144 } else { 96 };
        let allowed = recipe.budget.map_or(SCATTER_BYTES, |budget| SCATTER_BYTES.min(budget / 2))
            / (slot_bytes * TILE_SLOTS as u64);
        let side_for = |range: f32| {
            let across =
                (2.0 * f64::from(range + reach(&field, &recipe)) / field.tile_size()).min(1e6) as i32 + 2;
            field.extent().min(IVec2::splat(across))
        };
        let mut range = recipe.range.min(1e9);
        let size = model.bounds().size() * field.scales()[0].midpoint(field.scales()[1]);
        let (density, overlap) = (recipe.scatter.density, recipe.scatter.density * size.x * size.z);
        if overlap > MOST_OVERLAP && side_for(range).as_u64vec2().element_product() > MANY_TILES {
            return Err(Refusal::unusable(format!(
                "at {density} a square metre, {overlap:.0} copies would stand over every point, and the limit is \
                 {MOST_OVERLAP}: lower its density or its height"
            )));
        }
        while side_for(range).as_u64vec2().element_product() > allowed {
            range *= 0.97;
            if range < 1e-3 {
                return Err("not even its nearest plants fit in the GPU memory that a scatter may use".into());
            }
        }
        let side = side_for(range);
        let places = vec![Place::default(); side.element_product() as usize];
        let storage =
            recipe.kind.map(|kind| pages.allocate(upload, places.len() * TILE_SLOTS, kind)).transpose()?;
        let usage = Usage::starting(upload.context.clock.call);
        Ok(Self {
            recipe,
            ground,
            field,
            range,
            side,
            heights,
            places,
            storage,
            usage,
            revision: Revision::fresh(),
            eye: DVec3::NAN,
        })
    }

    fn grow_tile(
        &self,
        context: &Context,
        fills: &mut Fills,
        at: IVec2,
        slots: std::ops::Range<usize>,
    ) -> Result<Place, Refusal> {
        let mut place = Place { tile: Some(at), ..Place::default() };
        let Some(tile) = self.field.tile(at) else { return Ok(place) };
        let extra =
            f64::from(reach(&self.field, &self.recipe) - self.field.reach * self.field.scales()[1]).max(0.0);
        place.bounds =
            Some(CellBounds { min: tile.bounds.min - extra, max: tile.bounds.max + extra, ..tile.bounds });
        if let Some(storage) = &self.storage {
            let mut words = Vec::new();
            tile.write(&mut words);
            if !fills.grow(context, &words, self.heights.clone(), storage, slots) {
                return Err("its ground has more triangles under one tile than this device can bind".into());
            }
        } else {
            let (identities, plants): (Vec<u32>, Vec<Instance>) =
                self.field.plants(&tile).into_iter().unzip();
            let batch = Batch::from_iter(plants).dynamic();
            place.grown = Some(Arc::new(GrownTile {
                spheres: Spheres::new(&batch, self.recipe.sphere.0),
                batch,
                identities,
            }));
        }
        Ok(place)
    }
}
