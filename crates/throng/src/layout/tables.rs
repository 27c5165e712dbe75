//! What stays on the GPU from frame to frame: instances, clusters, and each thing's rows.
//!
//! A thing's rows in `tables` are its `Thing`, a `Step` for each step of its chain, a `Share` for each of its buckets
//! at each step, its `Part`s, its `Piece`s and its `Outfit`s. They refer to each other from the thing's first row, so they can move.

use glam::{Vec2, Vec3, Vec4};
use throng_model::hierarchy::Group;
use throng_scene::InstanceParameters;
use throng_scene::internal::{self, Extras, PlaybackRecord, Record, Sowing};

use super::describe::{Shared, Type, constants, describe, structs};

constants! { CONSTANTS:
    NONE = u32::MAX;
    /// A survivor is a slot, then the first dither value that it covers (5 bits) and the last (5 bits).
    SLOT_BITS = 22;
    SLOT_MASK = (1 << SLOT_BITS) - 1;
    FADE_STEPS = internal::FADE_STEPS;
    /// Texels in a row of the textures that hold clips, impostors and a frame's rows.
    ROW_TEXELS = 1024;
    /// Set beside a level's number if it was made by hand.
    HAND_MADE = 16;
    /// The hardware rasteriser has this many bits for a layer of an array texture.
    LAYER_BITS = 13;
    /// Set in the number of a page whose slots have all their `Extras`, and not only their parameters.
    RICH_PAGE = 1;
    /// Set beside that for sockets' copies, which are written while their holders' rich page is read.
    HELD_PAGE = 2;
    RICH_ROWS = Extras::ROWS;
    NO_CLIP = internal::NO_CLIP as u32;
    PLAYS_ONCE = internal::PLAYS_ONCE as u32;
    /// A track has this many bits for its last key, and its interpolation above them.
    TRACK_KEY_BITS = 28;
    TRACK_STEP = 0;
    TRACK_LINEAR = 1;
    TRACK_CUBIC = 2;
    /// A vertex has this many bits for its block of morph targets, and above them the number of the bit that hides it.
    MORPH_BITS = 24;
    /// Set beside a vertex's normal.
    MIRRORED_AT_REST = 1 << 30;
    TILE_SQUARES = internal::TILE_SQUARES;
    TILE_BUCKETS = internal::TILE_BUCKETS;

    /// Some instance's own `fade` is under 1.
    THING_FADED = 1;
    /// The density scale applies.
    THING_THINNED = 2;
    /// Its vertices stay where the model has them, wind aside.
    THING_RIGID = 4;

    PART_DOUBLE_SIDED = 1;
    PART_UNLIT = 2;
    PART_SHADOWED = 4;
    /// A billboard that turns about Y alone.
    PART_UPRIGHT = 8;
    /// Rays through the impostor are fitted to the model's box and surface.
    PART_SNUG = 16;
    /// Its instances' parameters are on the GPU.
    PART_PARAMETERS = 32;
    /// When baking: the impostor will tint this material itself.
    PART_TINTED = 64;
    /// Nothing cuts or tears its closed shells, so their back faces need not be drawn from outside.
    PART_SEALED = 128;
    /// Its model is compact, and has a stream of colours and second UVs.
    PART_MORE = 256;
    /// Its back faces keep their normals.
    PART_KEEPS_NORMALS = 512;
    /// Its vertex colours are not colours.
    PART_UNPAINTED = 1024;
    /// In a layer, its alpha blends; and so does its instances' fade.
    PART_BLENDS = 2048;
    PART_FADES = 4096;
    /// Its last map is not of light, but of transmission.
    PART_MAPS_TRANSMISSION = 8192;
    /// It is in the sky's field only as a cloud.
    PART_CLOUDY = 16384;

    WRAP_REPEAT = 0;
    WRAP_CLAMP = 1;
    WRAP_MIRROR = 2;
}

pub const FLOATS: &[(&str, f32)] = &[
    ("TILE_METRES", internal::TILE_METRES as f32),
    ("RANGE_FADE", internal::RANGE_FADE),
    ("ALWAYS_OPEN", Group::ALWAYS),
    ("SHARP", Group::SHARP),
];

describe!(Record as Record { rows, tile, colour, id });
describe!(InstanceParameters as Parameters { tint, wind_phase, scale, fade });
describe!(PlaybackRecord as Playback {
    clips, time, speed, blend, start, next_start, next_time, next_speed, hidden, unused
});
describe!(Extras as Extras { parameters, data, playback });
describe!(Sowing as Sowing {
    world_tile, seed, offset, spacing, first_square, altitude, upness, scale, size_variation, turn_variation, align,
    phase, gust, map_corner, map_step, map_values, map_height, unused, first_numbered, numbered
});

pub const INSTANCES: &[Type] = &[Record::TYPE, InstanceParameters::TYPE, PlaybackRecord::TYPE, Extras::TYPE];
pub const SCATTER: &[Type] = &[Sowing::TYPE];

structs! { GEOMETRY:
    struct Cluster {
        sphere: Vec4,
        /// The axis of its normals, and the sine of their spread; 1 if they face all ways.
        cone: Vec4,
        /// Within its piece; in a compact model, its shard.
        first_triangle: u32,
        triangles: u32,
        /// The bit of a part mask that hides it.
        hidden_by: u32,
        /// 1 if all its triangles are of closed shells.
        is_closed: u32,
        /// In a compact model: what its indices count from, and a node of the group that it is a simpler version of.
        first_vertex: u32,
        source: u32,
        unused: [u32; 2],
    }
}

structs! { ROWS:
    /// What culling knows of a thing.
    struct Thing {
        sphere: Vec4,
        box_centre: Vec3,
        sway: f32,
        /// A billboard has minus its radius instead.
        box_half: Vec3,
        range: f32,
        steps: u32,
        flags: u32,
        /// Metres that a hook may move a vertex that has been placed.
        padding: f32,
        /// The first steps, which are cut from its hierarchy instead where a span says so.
        cut_steps: u32,
        /// The row of `tables` where its model's nodes start, and the row of its first `Outfit`.
        nodes: u32,
        outfits: u32,
        /// In pixels; and the model units that a hook may move a vertex.
        tolerance: f32,
        reach: f32,
    }

    /// Some clusters of one group of a hierarchy. The first two rows are the group's.
    struct Node {
        sphere: Vec4,
        slack: Vec2,
        error: f32,
        level: u32,
        /// The number of its `Outfit`, and its clusters among its shard's.
        part: u32,
        first_cluster: u32,
        clusters: u32,
        unused: u32,
    }

    /// What a thing draws a node with.
    struct Outfit {
        part: u32,
        /// The first `Share` of its bucket.
        shares: u32,
        /// The row of `vertices` where its shard's clusters start.
        first_cluster: u32,
        unused: u32,
    }

    struct Step {
        /// The distances, over scale and pixels a metre, between which it fades in.
        start: f32,
        end: f32,
        level: u32,
        /// 1 if it has enough clusters for each to be tested for occlusion.
        piecemeal: u32,
        triangles: u32,
        pieces: u32,
        unused: [u32; 2],
    }

    /// What one bucket draws of one step.
    struct Share {
        first_piece: u32,
        clusters: u32,
        unused: [u32; 2],
    }

    /// One material of one level.
    struct Piece {
        /// A row of `vertices`; `NONE` for an impostor.
        first_cluster: u32,
        clusters: u32,
        /// `NONE` in a compact model.
        first_triangle: u32,
        part: u32,
    }

    /// Where one of a material's textures is, and how it is laid on.
    struct Map {
        /// The rows of a 2 × 3 transform.
        across: Vec3,
        second_uvs: u32,
        down: Vec3,
        /// `NONE` if the material has no such map.
        layer: u32,
        /// The share of the layer that the image fills, and what lies beyond it.
        scale: Vec2,
        wrap: [u32; 2],
    }

    /// What drawing knows of one material of a thing, or of its impostor.
    struct Part {
        /// The row of `vertices` where the first of its streams starts, and the length of each.
        first_vertex: u32,
        vertex_count: u32,
        flags: u32,
        /// The bucket that shades it.
        shading: u32,
        sway: f32,
        root_height: f32,
        per_height: f32,
        /// A texel of `frame_rows`.
        held_pose: u32,
        playback: PlaybackRecord,
        /// Pixels that its fastest vertex may move between two poses that figures share; 0 if poses are exact.
        pose_grain: f32,
        /// In joints.
        palette_length: u32,
        /// In a compact model: where its shard's triangles start, and for a streamed draw, the mask bit that hides it.
        first_triangle: u32,
        hidden_by: u32,
        thing_colour: Vec3,
        thing: u32,
        colour: Vec4,
        emissive: Vec3,
        cutoff: f32,
        metallic: f32,
        roughness: f32,
        normal_scale: f32,
        occlusion_strength: f32,
        tint_low: Vec3,
        specular: f32,
        tint_high: Vec3,
        translucency: f32,
        sphere: Vec4,
        /// Half the model's extent round the sphere's centre, in radii.
        reach: Vec3,
        /// The row at which its motion table or its impostor starts.
        first_row: u32,
        /// The impostor's last view along a side of the grid, and the step between views.
        last_view: f32,
        view_step: f32,
        /// Texels across a view, and the views side by side in the atlas.
        view_size: f32,
        views_in_row: f32,
        /// The tiles across and down the colour map, or 0 if it is whole; and the share of a layer that each fills.
        tiles: Vec2,
        tile_share: Vec2,
        /// The colour beyond it, and 1 if it has one.
        border: Vec4,
        sheen: Vec3,
        sheen_roughness: f32,
        clearcoat: f32,
        clearcoat_roughness: f32,
        /// Its model's block of `own_openness_atlas`, or `NONE`; and the share of the model that is leaves.
        openness_block: u32,
        leafiness: f32,
        unused: [u32; 3],
        /// The share of the sky that a leaf loses to its own clump, which no grid is fine enough to show.
        clump_shade: f32,
        /// For layers: under this alpha is a hole, and the rest is multiplied by the opacity.
        least_alpha: f32,
        opacity: f32,
        transmission: f32,
        /// About the share of what is behind it that it lets through, at an alpha of 1.
        clearness: f32,
        /// Colour, metal and roughness, normals, occlusion, emission and light.
        maps: [Map; 6],
    }
}

structs! { CHANGES:
    /// How a thing was in a view's last frame. Its places are texels of `frame_rows`.
    struct Changed {
        thing: u32,
        /// The records of its instances that have changed, in order of ID.
        records: u32,
        count: u32,
        /// 1 if every ID has a record, in its own place.
        is_dense: u32,
        /// The first `stride` rows of each record's `Extras`. The stride is 0 if they are not known.
        extras: u32,
        stride: u32,
        held_pose: u32,
        unused: u32,
        playback: PlaybackRecord,
    }
}
