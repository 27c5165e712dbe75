//! Growing a scatter, tile by tile. The renderer's `grow.wgsl` is the twin of [`Field::plants`].
//!
//! Every square of a grid fixed to the ground holds one seed at a hashed spot, and a tile is 64 × 64
//! squares. The CPU hands the GPU only the triangles under a tile, relative to its corner, so plants
//! stand exactly on any mesh, however large or far away.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3, IVec2, Mat3, UVec2, Vec2, Vec3, Vec3Swizzles};
use throng_model::Model;

use super::ground::{Buckets, Ground};
use super::{Numbering, Scatter};
use crate::Instance;
use crate::cull::spheres::CellBounds;
use crate::record::{hash, split_position};

/// Squares along the side of a tile.
pub const SIDE: u32 = 64;
/// Seeds in a tile.
pub const PLANTS_PER_TILE: u32 = SIDE * SIDE;
/// Along the side of a tile, the squares that its triangles are sorted into.
pub const BUCKETS: u32 = 16;
/// Radians of wind phase a metre, so that gusts roll across a field.
const GUST: f64 = 0.3;

/// The numbers that grow one tile.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Sowing {
    /// The 1,024 m tile of its corner.
    pub world_tile: [i32; 3],
    /// The scatter's seed.
    pub seed: u32,
    /// Its corner, in metres from the middle of that tile.
    pub offset: [f32; 3],
    /// Metres along the side of a square.
    pub spacing: f32,
    /// Its first square in the ground's grid.
    pub first_square: [i32; 2],
    /// The least and greatest height of the ground, in metres from its corner.
    pub altitude: [f32; 2],
    /// The least and greatest height of the ground's normal.
    pub upness: [f32; 2],
    /// The mean scale.
    pub scale: f32,
    /// The share of that by which a plant may differ.
    pub size_variation: f32,
    /// Radians over which headings spread.
    pub turn_variation: f32,
    /// How far plants lean with the slope, 0 to 1.
    pub align: f32,
    /// Radians of wind phase at its corner.
    pub phase: f32,
    /// Radians of wind phase a metre.
    pub gust: f32,
    /// How far across a height map its corner is, from 0 to 1.
    pub map_corner: [f32; 2],
    /// How much further each metre takes it.
    pub map_step: [f32; 2],
    /// The map's values at the bottom and the top of its box.
    pub map_values: [f32; 2],
    /// The height of that box, in metres.
    pub map_height: f32,
    /// Padding.
    pub unused: f32,
    /// Where its first square is among the numbered ones.
    pub first_numbered: [u32; 2],
    /// The numbered squares across and down. Zero if plants are known by their hashes.
    pub numbered: [u32; 2],
}

/// One tile, ready to grow.
pub struct Tile {
    sowing: Sowing,
    corner: DVec3,
    triangles: Vec<[Vec3; 3]>,
    buckets: Buckets,
    /// A bit for each seed that the mask lets grow.
    allowed: Vec<u32>,
    /// Holds every plant's sphere.
    pub bounds: CellBounds,
}

impl Tile {
    /// Appends the sowing, the mask bits, the buckets and the triangles, as `grow.wgsl` reads them.
    pub fn write(&self, words: &mut Vec<u32>) {
        words.extend(bytemuck::cast_slice::<_, u32>(&[self.sowing]));
        words.extend(self.allowed.iter().chain(&self.buckets.starts).chain(&self.buckets.members));
        words.extend(bytemuck::cast_slice::<_, u32>(&self.triangles));
    }
}

/// A scatter of one model on one ground.
pub struct Field {
    scatter: Scatter,
    ground: Arc<Ground>,
    numbering: Option<Numbering>,
    spacing: f32,
    scale: f32,
    /// How far a plant of scale 1 reaches from its root.
    pub reach: f32,
}

/// The `draw`th random number of a seed, from 0 to 1.
fn random(id: u32, draw: u32) -> f32 {
    (hash(id ^ hash(draw)) >> 8) as f32 / 16_777_216.0
}

impl Field {
    /// The scatter must have no problem.
    pub fn new(scatter: &Scatter, model: &Model, ground: Arc<Ground>) -> Self {
        let (bounds, sphere) = (model.bounds(), model.bounding_sphere());
        let scale =
            scatter.height.map(|height| height / (bounds.max.y - bounds.min.y)).filter(|s| s.is_normal());
        let scatter = Scatter { size_variation: scatter.size_variation.clamp(0.0, 0.99), ..scatter.clone() };
        let (spacing, reach) = (scatter.spacing(), sphere.centre.length() + sphere.radius);
        let numbering = scatter.own_ids.then(|| Numbering::new(&scatter, &ground));
        Self { scatter, ground, numbering, spacing, scale: scale.unwrap_or(1.0), reach }
    }

    /// A tile's side, in metres.
    pub fn tile_size(&self) -> f64 {
        f64::from(self.spacing) * f64::from(SIDE)
    }

    /// The least and greatest scale of a plant.
    pub fn scales(&self) -> [f32; 2] {
        [-1.0, 1.0].map(|sign| self.scale * (1.0 + sign * self.scatter.size_variation))
    }

    fn tile_at(&self, from_origin: DVec2) -> IVec2 {
        (from_origin / self.tile_size()).floor().clamp(DVec2::splat(-3e7), DVec2::splat(3e7)).as_ivec2()
    }

    /// Metres from `point` to the box round the ground.
    pub fn distance_from(&self, point: DVec3) -> f64 {
        let (ground, relief) =
            (&self.ground, self.scatter.heights.as_ref().map_or(0.0, |map| map.max.y - map.min.y));
        let point = point - ground.origin;
        (ground.min.as_dvec3() - point)
            .max(point - ground.max.as_dvec3() - DVec3::Y * relief)
            .max(DVec3::ZERO)
            .length()
    }

    /// How many tiles the ground spans along X and Z.
    pub fn extent(&self) -> IVec2 {
        self.tile_at(self.ground.max.xz().as_dvec2()) - self.tile_at(self.ground.min.xz().as_dvec2()) + 1
    }

    /// The tiles over the ground that come within `radius` metres of `centre`, seen from above.
    pub fn tiles_near(&self, centre: DVec3, radius: f32) -> impl Iterator<Item = IVec2> + use<> {
        let (centre, radius, size) =
            ((centre - self.ground.origin).xz(), f64::from(radius), self.tile_size());
        let low = self.tile_at((centre - radius).max(self.ground.min.xz().as_dvec2()));
        let high = self.tile_at((centre + radius).min(self.ground.max.xz().as_dvec2()));
        (low.y..=high.y).flat_map(move |z| (low.x..=high.x).map(move |x| IVec2::new(x, z))).filter(
            move |at| {
                let corner = at.as_dvec2() * size;
                centre.clamp(corner, corner + size).distance(centre) <= radius
            },
        )
    }

    /// Gathers what one tile needs. `None` if nothing can grow there.
    pub fn tile(&self, at: IVec2) -> Option<Tile> {
        let (Self { scatter, ground, .. }, size) = (self, self.tile_size() as f32);
        let from_origin = at.as_dvec2() * self.tile_size();
        let near = ground.near(from_origin.as_vec2(), from_origin.as_vec2() + size);
        let shift = DVec3::new(from_origin.x, 0.0, from_origin.y);
        let overlaps = |[a, b, c]: &[Vec3; 3]| {
            a.max(*b).max(*c).xz().min_element() >= 0.0 && a.min(*b).min(*c).xz().max_element() <= size
        };
        let local = near.map(|corners| corners.map(|p| (p.as_dvec3() - shift).as_vec3()));
        let triangles: Vec<_> = local.filter(overlaps).collect();
        let altitude = scatter.altitude.map(|y| (y - ground.origin.y).clamp(-1e30, 1e30) as f32);
        let (low, high) =
            triangles.iter().flatten().map(|p| (p.y, p.y)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let (map_size, map_values) = scatter
            .heights
            .as_ref()
            .map_or((DVec3::X + DVec3::Z, [0.0, 1.0]), |map| (map.max - map.min, map.values));
        let (low, high) = (low.max(altitude[0]), (high + map_size.y as f32).min(altitude[1]));
        if low > high {
            return None;
        }
        let corner = ground.origin + shift;
        let (world_tile, offset) = split_position(corner);
        let sowing = Sowing {
            world_tile: world_tile.into(),
            seed: scatter.seed,
            offset: offset.into(),
            spacing: self.spacing,
            first_square: (at * SIDE as i32).into(),
            altitude,
            upness: [
                scatter.slope[1].clamp(0.0, PI).cos() - 1e-6,
                scatter.slope[0].clamp(0.0, PI).cos() + 1e-6,
            ],
            scale: self.scale,
            size_variation: scatter.size_variation,
            turn_variation: scatter.turn_variation,
            align: scatter.align.clamp(0.0, 1.0),
            phase: (from_origin.element_sum() * GUST).rem_euclid(TAU.into()) as f32,
            gust: GUST as f32,
            map_corner: (from_origin / map_size.xz() + 0.5).as_vec2().into(),
            map_step: map_size.xz().recip().as_vec2().into(),
            map_values,
            map_height: map_size.y as f32,
            unused: 0.0,
            first_numbered: self.numbering.map_or([0; 2], |it| it.place_of(at * SIDE as i32).into()),
            numbered: self.numbering.map_or([0; 2], |it| it.sides.into()),
        };
        let reach = f64::from(self.reach * self.scales()[1]) * 1.001;
        let bounds = CellBounds {
            min: corner + DVec3::Y * f64::from(low) - reach,
            max: corner + Vec3::new(size, high, size).as_dvec3() + reach,
            scales: self.scales(),
        };
        let buckets = Buckets::new(&triangles, Vec2::ZERO, Vec2::splat(size), BUCKETS);
        Some(Tile {
            allowed: self.allowed(&sowing, from_origin.as_vec2()),
            sowing,
            corner,
            triangles,
            buckets,
            bounds,
        })
    }

    fn allowed(&self, sowing: &Sowing, from_origin: Vec2) -> Vec<u32> {
        let mut bits = vec![u32::MAX; PLANTS_PER_TILE as usize / 32];
        let Some(mask) = &self.scatter.mask else { return bits };
        let size = Vec2::new(mask.width() as f32, mask.height() as f32);
        for index in 0..PLANTS_PER_TILE {
            let (id, spot) = sowing.seed_at(index);
            let share =
                (from_origin + spot - self.ground.min.xz()) / (self.ground.max - self.ground.min).xz();
            let texel = (share * size).min(size - 1.0).as_uvec2();
            let red = mask.pixels()[4 * (texel.y as usize * mask.width() as usize + texel.x as usize)];
            if random(id, 7) * 255.0 >= f32::from(red) {
                bits[index as usize / 32] &= !(1 << (index % 32));
            }
        }
        bits
    }

    /// The plants of one tile, each with the identity that the density scale hashes.
    pub fn plants(&self, tile: &Tile) -> Vec<(u32, Instance)> {
        let sowing = &tile.sowing;
        let grow = |index: u32| {
            let (id, spot) = sowing.seed_at(index);
            let (height, normal) = tile.buckets.top(&tile.triangles, spot)?;
            let between = |value: f32, limits: [f32; 2]| value >= limits[0] && value <= limits[1];
            if !between(height, sowing.altitude) || !between(normal.y, sowing.upness) {
                return None;
            }
            let scale = sowing.scale * (1.0 + sowing.size_variation * (2.0 * random(id, 3) - 1.0));
            let (sin, cos) = (sowing.turn_variation * (random(id, 4) - 0.5)).sin_cos();
            let up = Vec3::Y.lerp(normal, sowing.align).normalize();
            let front = Vec3::new(cos, 0.0, -sin).cross(up).normalize();
            let mut plant = Instance::at(tile.corner + Vec3::new(spot.x, height, spot.y).as_dvec3())
                .tint(random(id, 5))
                .wind_phase(1.5 * random(id, 6) - sowing.phase - sowing.gust * (spot.x + spot.y));
            plant.basis = Mat3::from_cols(up.cross(front), up, front) * scale;
            Some((sowing.number_at(index).unwrap_or(id), plant))
        };
        (0..PLANTS_PER_TILE)
            .filter(|i| tile.allowed[*i as usize / 32] >> (i % 32) & 1 == 1)
            .filter_map(grow)
            .collect()
    }
}

impl Sowing {
    fn number_at(&self, index: u32) -> Option<u32> {
        let sides = Some(UVec2::from(self.numbered)).filter(|sides| sides.x > 0)?;
        let place = (UVec2::from(self.first_numbered) + UVec2::new(index % SIDE, index / SIDE)) % sides;
        Some(place.y * sides.x + place.x)
    }

    /// A seed's identity, and its spot in metres from the tile's corner.
    fn seed_at(&self, index: u32) -> (u32, Vec2) {
        let square = IVec2::new((index % SIDE) as i32, (index / SIDE) as i32);
        let global = (IVec2::from(self.first_square) + square).as_uvec2();
        let id = hash(global.x ^ hash(global.y ^ hash(self.seed)));
        (id, (square.as_vec2() + Vec2::new(random(id, 1), random(id, 2))) * self.spacing)
    }
}
