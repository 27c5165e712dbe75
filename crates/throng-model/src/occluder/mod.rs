//! A model as the sky meets it: its surfaces, points spread over them, and how open to the sky each place in it is.

mod clumping;
mod openness;
mod thickness;

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};

pub use self::clumping::Clumping;
pub use self::openness::Openness;
use crate::mips::{TO_LINEAR, to_linear};
use crate::{Level, Material, Model, Part};

/// The barycentric weights at which a triangle's paint is read.
const TAPS: [[f32; 3]; 6] = [
    [0.72, 0.14, 0.14],
    [0.14, 0.72, 0.14],
    [0.14, 0.14, 0.72],
    [0.43, 0.43, 0.14],
    [0.14, 0.43, 0.43],
    [0.43, 0.14, 0.43],
];
/// Each triangle of a cut-out is split until it is no more than this share of the model's area, so that its leaves are
/// where they are seen.
const LARGEST_CARD: f32 = 1.0 / 1024.0;

/// Of a plant with more triangles than this, only some are measured.
const MOST_MEASURED: usize = 1 << 19;
/// Model units of error that are lost in the finest voxels, if those units are metres.
const UNSEEN_ERROR: f32 = 0.03;

/// A triangle in model space, anticlockwise from outside.
#[derive(Clone, Copy)]
pub struct Facet {
    /// Its corners.
    pub corners: [Vec3; 3],
    /// Its mean base colour, in linear RGB.
    pub colour: Vec3,
    /// The share of it that stops light.
    pub coverage: f32,
    /// Whether it is of a cut-out, which stops light from either side, and has gaps at every scale.
    pub is_leaf: bool,
    /// Model units to the far side of the solid that it bounds. `None` for a leaf, or a sheet with no far side.
    pub thickness: Option<f32>,
}

/// A point that stands for an equal share of the area that stops light.
#[derive(Clone, Copy)]
pub struct Surfel {
    /// In model space.
    pub position: Vec3,
    /// The facet that it lies on.
    pub facet: u32,
    /// The share of its sky that the rest of the model leaves it.
    pub openness: f32,
}

/// What sky occlusion needs of a model with some materials.
pub struct Occluder {
    /// Neighbours in the list are near each other.
    pub facets: Vec<Facet>,
    /// How many of the model's triangles each facet stands for.
    pub thinning: u32,
    /// Any number of the first are spread evenly.
    pub surfels: Vec<Surfel>,
    /// Square model units that stop light, counting both sides of a leaf.
    pub area: f32,
    /// The share of that which is leaves.
    pub leafiness: f32,
    /// Model units by which the facets may stray from the full mesh.
    pub error: f32,
    /// The middle of the cube that `openness` fills, and half its side.
    pub cube: (Vec3, f32),
    /// What the model hides from itself.
    pub openness: Openness,
    /// How much its leaves count for, by how much they are blurred.
    pub clumping: Clumping,
}

impl Facet {
    /// Its area times its normal.
    fn area_vector(&self) -> Vec3 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a) / 2.0
    }

    /// Its unit normal.
    pub fn normal(&self) -> Vec3 {
        self.area_vector().normalize_or_zero()
    }

    fn stopping_area(&self) -> f32 {
        self.area_vector().length() * self.coverage * if self.is_leaf { 2.0 } else { 1.0 }
    }
}

/// The base colour at a point, and 1 if it stops light.
fn paint_at(part: &Part, material: &Material, face: [u32; 3], weights: Vec3) -> Vec4 {
    let (vertices, mut colour) = (part.mesh.vertices(), Vec4::from(material.colour));
    if material.vertex_colours && !vertices.colours.is_empty() {
        colour *=
            (0..3).map(|at| Vec4::from(vertices.colours[face[at] as usize]) * weights[at]).sum::<Vec4>();
    }
    if let Some(map) = &material.colour_map {
        let uv: Vec2 = (0..3).map(|at| map.uv(vertices, face[at]) * weights[at]).sum();
        colour *= to_linear(&TO_LINEAR, map.nearest_texel(uv));
    }
    let is_hole = material.cutoff.is_some_and(|cutoff| colour.w < cutoff);
    let solid = if material.transparent { colour.w.clamp(0.0, 1.0) } else { 1.0 };
    (colour.xyz() * Vec3::from(material.tint[0])).extend(if is_hole {
        0.0
    } else {
        solid * (1.0 - material.transmission)
    })
}

/// Splits a triangle of barycentric weights into four, `times` over.
fn quartered([a, b, c]: [Vec3; 3], times: u32, each: &mut impl FnMut([Vec3; 3])) {
    if times == 0 {
        return each([a, b, c]);
    }
    let [ab, bc, ca] = [a.midpoint(b), b.midpoint(c), c.midpoint(a)];
    for quarter in [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]] {
        quartered(quarter, times - 1, each);
    }
}

fn is_leafy(material: &Material) -> bool {
    material.cutoff.is_some() || material.transparent || material.transmission > 0.0
}

/// The level to measure, and one in how many of its triangles.
fn source_of<'a>(
    model: &'a Model,
    materials: &[&Material],
    most_triangles: usize,
) -> Option<(&'a Level, usize)> {
    let (levels, full) = (model.levels(), model.levels().first()?);
    let leaves = full.parts.iter().filter(|part| is_leafy(materials[part.material]));
    // A level has fewer and larger leaves, which do not clump as the real ones do.
    if 8 * leaves.map(|part| part.mesh.faces().len()).sum::<usize>() > full.triangles() {
        return Some((full, full.triangles().div_ceil(MOST_MEASURED).max(1)));
    }
    let fitting = || levels.iter().filter(|level| level.triangles() <= most_triangles);
    let unseen = UNSEEN_ERROR.min(model.rest_envelope().1.radius / 200.0);
    let level = fitting().rfind(|level| level.error <= unseen).or(fitting().next()).or(levels.last())?;
    Some((level, level.triangles().div_ceil(most_triangles).max(1)))
}

fn facets_of(model: &Model, level: &Level, materials: &[&Material], thinning: usize) -> Vec<Facet> {
    let mut triangles = Vec::new();
    // What gives its own light, such as a dome with a sky painted on it, hides none.
    for part in level.parts.iter().filter(|part| !materials[part.material].unlit) {
        let positions = model.posed_positions(part, model.rest_palette());
        let is_mirrored = model.is_mirrored(part, model.rest_palette());
        triangles.extend(part.mesh.faces().iter().step_by(thinning).map(|&[a, b, c]| {
            let face = if is_mirrored { [a, c, b] } else { [a, b, c] };
            (part, face, glam::Mat3::from_cols_array_2d(&face.map(|at| positions[at as usize].into())))
        }));
    }
    let twice_area = |it: &glam::Mat3| (it.y_axis - it.x_axis).cross(it.z_axis - it.x_axis).length();
    let largest = LARGEST_CARD * triangles.iter().map(|it| twice_area(&it.2)).sum::<f32>();
    let mut facets = Vec::with_capacity(triangles.len());
    for (part, face, corners) in triangles {
        let material = materials[part.material];
        let is_leaf = is_leafy(material);
        let times = if is_leaf { ((twice_area(&corners) / largest).log2() / 2.0).ceil() as u32 } else { 0 };
        quartered(Vec3::AXES, times.min(5), &mut |[a, b, c]| {
            let tap = |&[x, y, z]: &[f32; 3]| paint_at(part, material, face, a * x + b * y + c * z);
            let sum: Vec4 = TAPS.iter().map(tap).map(|it| (it.xyz() * it.w).extend(it.w)).sum();
            facets.push(Facet {
                corners: [a, b, c].map(|weights| corners * weights),
                colour: (sum.xyz() / sum.w).max(Vec3::ZERO).min(Vec3::ONE),
                coverage: (sum.w / TAPS.len() as f32).min(1.0),
                is_leaf,
                thickness: None,
            });
        });
    }
    facets.retain(|facet| facet.stopping_area().is_normal() && facet.coverage > 0.0);
    facets
}

/// A place's number along a curve that fills the cube from 0 to 1.
fn along_curve(place: Vec3) -> u32 {
    let cell = (place * 1023.0).as_uvec3().min(glam::UVec3::splat(1023)).to_array();
    (0..30).map(|bit| (cell[bit % 3] >> (bit / 3) & 1) << bit).sum()
}

/// Spreads points over facets, by the area that stops light.
struct Spreader<'a> {
    facets: &'a [Facet],
    /// The area up to the end of each.
    ends: Vec<f64>,
}

impl<'a> Spreader<'a> {
    fn new(facets: &'a [Facet]) -> Self {
        let add = |sum: &mut f64, facet: &Facet| {
            *sum += f64::from(facet.stopping_area());
            Some(*sum)
        };
        Self { facets, ends: facets.iter().scan(0.0, add).collect() }
    }

    fn area(&self) -> f64 {
        self.ends.last().copied().unwrap_or(0.0)
    }

    /// The point that is a `share` of the way through the area, and its facet. `number` spreads points across a facet.
    fn point(&self, share: f64, number: u32) -> (Vec3, usize) {
        let area = share * self.area();
        let index = self.ends.partition_point(|&end| end < area).min(self.ends.len() - 1);
        let start = index.checked_sub(1).map_or(0.0, |before| self.ends[before]);
        let outwards = ((area - start) / (self.ends[index] - start).max(f64::MIN_POSITIVE))
            .clamp(0.0, 1.0)
            .sqrt() as f32;
        let across = number.wrapping_mul(0x9e37_79b9) as f32 / u32::MAX as f32;
        let [a, b, c] = self.facets[index].corners;
        (a.lerp(b.lerp(c, across), outwards), index)
    }
}

impl Occluder {
    /// The length of `surfels`.
    pub const SURFELS: u32 = 2048;

    /// The share of the sky that a leaf loses to the clump that it is in. One that is seen is at the outside of its clump,
    /// with half of its sky clear, and the other half as shaded as a leaf is on average.
    pub fn clump_shade(&self) -> f32 {
        self.leafiness * (1.0 - self.clumping.at(Openness::BLUR)) / 2.0
    }

    /// `materials` has one for each slot. Its facets stand for at most `most_triangles`. `None` if nothing stops light.
    pub fn new(model: &Model, materials: &[&Material], most_triangles: usize) -> Option<Self> {
        let (bounds, sphere) = model.rest_envelope();
        let (level, measured_one_in) = source_of(model, materials, most_triangles)?;
        let cube = (sphere.centre, bounds.size().max_element() / 2.0 * Openness::ROOM);
        let in_cube = |point: Vec3| (point - cube.0) / (2.0 * cube.1) + 0.5;
        let mut facets = facets_of(model, level, materials, measured_one_in);
        facets.sort_by_cached_key(|facet| along_curve(in_cube(facet.corners.iter().sum::<Vec3>() / 3.0)));
        if facets.is_empty() || !cube.1.is_normal() {
            return None;
        }
        thickness::measure(&mut facets);
        let clumping = Clumping::of(&facets, in_cube);
        let kept_one_in = (level.triangles() / measured_one_in).div_ceil(most_triangles).max(1);
        let facets: Vec<_> = facets.into_iter().step_by(kept_one_in).collect();
        let thinning = measured_one_in * kept_one_in;
        let spreader = Spreader::new(&facets);
        let area = spreader.area() as f32 * thinning as f32;
        let of_leaves: f32 = facets.iter().filter(|it| it.is_leaf).map(Facet::stopping_area).sum();
        let leafiness = (of_leaves / spreader.area() as f32).min(1.0);
        let of_leaf = Vec4::W * clumping.at(Openness::BLUR);
        let points = (0..Openness::POINTS).map(|number| {
            let (point, facet) =
                spreader.point((f64::from(number) + 0.5) / f64::from(Openness::POINTS), number);
            (in_cube(point), if facets[facet].is_leaf { of_leaf } else { facets[facet].normal().extend(1.0) })
        });
        let openness = Openness::new(points, area / (2.0 * cube.1).powi(2));
        let surfel = |number: u32| {
            let share = f64::from(number.reverse_bits()) / 2f64.powi(32) + 0.5 / f64::from(Self::SURFELS);
            // Not from the very start, which is a corner of the model.
            let (position, facet) = spreader.point((share + 0.382).fract(), number);
            let normal = if facets[facet].is_leaf { Vec3::ZERO } else { facets[facet].normal() };
            Surfel { position, facet: facet as u32, openness: openness.at(in_cube(position), normal) }
        };
        let surfels = (0..Self::SURFELS).map(surfel).collect();
        let (thinning, error) = (thinning as u32, level.error);
        Some(Self { facets, thinning, surfels, area, leafiness, error, cube, openness, clumping })
    }
}
