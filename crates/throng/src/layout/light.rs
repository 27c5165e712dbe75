//! What shaders know of the air, the lamps and the sky's field. Positions are measured from the camera.

use glam::{IVec3, Vec2, Vec3, Vec4};
use throng_model::occluder::{Clumping, Occluder, Openness};
use throng_scene::Rig;

use super::describe::{constants, structs};

constants! { CONSTANTS:
    /// The last mips of a sky map, each for a rougher surface.
    BLURRED_MIPS = 5;
    /// Voxels along a side of one level of the sky's field, and the most levels that are lit.
    FIELD_SIDE = 64;
    FIELD_LEVELS = 12;
    OPENNESS_SIDE = Openness::SIDE;
    SURFELS = Occluder::SURFELS;
    /// The facets in one turn of the queue, and the threads that take it.
    SPLAT_FACETS = 256;
    SPLAT_THREADS = 64;
}

/// In metres.
pub const EARTH_RADIUS: f32 = 6_371_000.0;
/// The metres of height over which each part of the air thins by a factor of e.
pub const MOLECULE_HEIGHT: f32 = 8000.0;
pub const DUST_HEIGHT: f32 = 1200.0;
/// Nothing nearer to a lamp than this many metres casts its shadow.
pub const LAMP_NEAR: f32 = 0.05;
/// The voxels from its focus within which a level is read.
pub const FIELD_REACH: f32 = 25.0;

pub const FLOATS: &[(&str, f32)] = &[
    ("EARTH_RADIUS", EARTH_RADIUS),
    ("MOLECULE_HEIGHT", MOLECULE_HEIGHT),
    ("DUST_HEIGHT", DUST_HEIGHT),
    ("LAMP_NEAR", LAMP_NEAR),
    ("FIELD_REACH", FIELD_REACH),
    // Over the last so many of those, it gives way to the next.
    ("FIELD_FADE", 7.0),
];

structs! { STRUCTS:
    /// The sky, besides a plain one's colours, and air that is not the same everywhere.
    struct Air {
        /// What a sky map is multiplied by. For a plain sky: the shares of its background and of its light in a mirror.
        gain: f32,
        fill: f32,
        /// In turns about Y.
        turn: f32,
        background_mip: f32,
        /// The last mip that is not blurred, and the one that colours the air.
        mirror_mip: f32,
        haze_mip: f32,
        /// In radians: the disc's, and the width of its edge.
        sun_radius: f32,
        sun_edge: f32,
        sun_disc: Vec3,
        unused: f32,
        /// The light that a metre of pure air stops, at the height 0.
        molecules: Vec3,
        padding: f32,
        /// Each has the logarithm of its density at the camera, and what that falls by in a metre of height.
        fog: Vec2,
        dust: Vec2,
        molecule_profile: Vec2,
        spare: Vec2,
    }

    /// What one pass that makes a sky map is to do.
    struct Filtering {
        /// The size of a texel that it writes, out of the whole.
        texel: Vec2,
        samples: u32,
        alpha: f32,
        to_sun: Vec3,
        /// The light that a metre of each part of the air stops.
        dust: f32,
        molecules: Vec3,
        unused: f32,
        ozone: Vec3,
        padding: f32,
        colour: Vec3,
        spare: f32,
    }

    struct Lamp {
        position: Vec3,
        /// Negative for a directional light.
        per_range_squared: f32,
        light: Vec3,
        /// How much of the cone's inside is saturate(cosine × cone_scale + cone_offset).
        cone_scale: f32,
        direction: Vec3,
        cone_offset: f32,
    }

    struct Sunlight {
        to_sun: Vec3,
        lamp_count: u32,
        light: Vec3,
        /// The first so many lamps cast shadows.
        casting_count: u32,
    }

    /// Only the lamps in use are written.
    struct Lights {
        sun: Sunlight,
        lamps: [Lamp; Rig::MAX_LIGHTS],
    }

    /// The view, cut into tiles and slices, with the lamps that shine into each cell. It is in `frame_rows`.
    struct LampGrid {
        size: [u32; 3],
        /// The texel of its first word. Each cell has the word where its list starts, and that ends where the next one's does.
        first_row: u32,
        first_lamp: u32,
        lamps: u32,
        /// The first so many lamps have no range, and are in no list.
        everywhere: u32,
        unused: u32,
        /// A depth's slice is log2(1 + (depth - nearest) × per_metre) × slices_per_octave.
        nearest: f32,
        per_metre: f32,
        slices_per_octave: f32,
        padding: f32,
    }

    /// Where a lamp's shadow is in `lamp_maps`.
    struct LampMap {
        first_layer: u32,
        /// 1 if it has six faces, and not one along its cone.
        is_cube: u32,
        /// The tangent of half of a face's angle.
        spread: f32,
        texel_share: f32,
    }

    /// The least corner of a level of the sky's field.
    struct FieldPlace {
        tile: IVec3,
        unused: u32,
        offset: Vec3,
        padding: u32,
        /// The same, in the voxels of the next level.
        in_next: Vec3,
        spare: u32,
    }

    /// Cubes of voxels round one point, each twice as large as the last. One more than are lit holds what lies beyond them.
    struct Field {
        focus: Vec3,
        levels: u32,
        unused: Vec3,
        /// The light that is stored as 1.
        unit: f32,
        /// Each level's least corner, and its voxels in a metre.
        corners: [Vec4; 1 + FIELD_LEVELS as usize],
        places: [FieldPlace; 1 + FIELD_LEVELS as usize],
    }

    /// A thing, as it hides the sky. Its model lies in a cube, and lengths with no unit are in that cube's sides.
    struct Occluding {
        /// The cube's least corner and its side, in model units.
        corner: Vec3,
        side: f32,
        /// Half the sides of the model's box.
        halves: Vec3,
        area: f32,
        colour: Vec3,
        opacity: f32,
        /// Words of `occluders`.
        first_facet: u32,
        facets: u32,
        first_surfel: u32,
        /// The triangles that each facet stands for.
        thinning: f32,
        error: f32,
        /// In metres.
        range: f32,
        /// As a view's.
        kept_below: u32,
        is_faded: u32,
        unused: [u32; 3],
        /// If 0, its surfaces are not where its model has them, so it is only a cloud of about the right size.
        is_rigid: u32,
        clumping: [f32; Clumping::OCTAVES],
    }

    /// Instances for one workgroup to put into the field.
    struct SplatJob {
        first_slot: u32,
        count: u32,
        occluding: u32,
        /// The finest level that they may touch.
        first_level: u32,
        seed: u32,
    }

    /// One instance in one level.
    struct Splat {
        /// From its model's cube to the level's voxels.
        rows: [Vec4; 3],
        /// The level (4 bits), and which run of facets.
        place: u32,
        occluding: u32,
        colour: u32,
        weight: f32,
        unused: [u32; 3],
        /// 0 if its facets are used.
        surfels: u32,
    }
}
