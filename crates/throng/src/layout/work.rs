//! One frame's lists. `docs/architecture.md` shows how they fit together.

use glam::{IVec3, Vec3, Vec4};

use super::describe::{constants, structs};

constants! { CONSTANTS:
    /// Instances that one workgroup judges.
    JOB_SLOTS = 256;
    /// Entries in a block, triangles in a task, and threads in the workgroups that handle them.
    BLOCK = 128;
    /// Pixels across and down the tiles that shading is binned by.
    SCREEN_TILE_WIDTH = 16;
    SCREEN_TILE_HEIGHT = 8;
    /// A shading workgroup visits this many tiles, across and down.
    SHADED_TILES = 2;
    /// Pixels along the side of a queued tile of a triangle.
    QUEUED_TILE = 64;
    /// Receivers of shadows are marked in blocks of 8, 32 and 128 texels.
    MARK_LEVELS = 3;

    /// The transparent surfaces that are kept at a pixel, and the units of the sum of their optical depths.
    LAYERS = 4;
    DEPTH_UNITS = 4096;

    /// Texels in a row of the texture that the board's pixels are copied to.
    VISIBILITY_ROW = 2048;

    /// An entry has this many bits for its part's row.
    PART_BITS = 23;

    /// Its instances can be hidden.
    SPAN_OCCLUDABLE = 4;
    /// They may hide parts.
    SPAN_MASKED = 8;
    /// Another span has their nodes, and draws their first steps.
    SPAN_CUT = 16;
    /// Another span counts them.
    SPAN_REPEATED = 32;
    SPAN_BITS = 6;

    /// The round draws what the early phase put off.
    ROUND_LATE = 1;
    /// The hardware draws it, from a list of triangles.
    ROUND_SIEVED = 2;
    /// Triangles that miss every pixel's centre may still show.
    ROUND_KEEPS_SMALL = 4;
    /// So may those that face away.
    ROUND_KEEPS_BACKS = 8;
}

structs! { WORK:
    /// One pass of culling, and the stretch of the list that it fills.
    struct Round {
        flags: u32,
        first_section: u32,
        sections: u32,
        first_tally: u32,
        tallies: u32,
        /// Words from a lot's tallies and offsets to this round's own.
        shift: u32,
    }

    /// The entries of a round that one pipeline draws.
    struct Section {
        /// The GPU writes these two.
        first_entry: u32,
        entries: u32,
        first_tally: u32,
        tallies: u32,
        /// Its round's.
        flags: u32,
        shift: u32,
        /// Its `Queue` in `counts`.
        queue: u32,
        page: u32,
        vertex_page: u32,
        /// The most triangles in an entry, and the vertices that the hardware runs for each.
        stride: u32,
        corners: u32,
        /// Triangles wider or taller than this many pixels leave the compute rasteriser for the hardware.
        largest: u32,
        /// 1 if a dispatch will fill the tiles that it queues.
        queues_tiles: u32,
    }

    /// One cell's instances in one page, seen from one view.
    struct Span {
        centre: Vec3,
        /// The first of the words that name it, one for each of its jobs.
        first_job: u32,
        half: Vec3,
        /// Its first slot, and above `SLOT_BITS` its page.
        first_slot: u32,
        /// Its places.
        count: u32,
        /// Its thing's row in `tables`.
        thing: u32,
        /// Its view (2 bits), `SPAN_…`, and above them the bits to flip in a slot's place to go from near to far.
        manner: u32,
        first_verdict: u32,
        first_lot: u32,
        lots: u32,
        /// The word of `counts` with a bit for each step and handedness of its thing that has been drawn.
        kinds: u32,
        /// Unless this is 0, each instance has so many places: one for each of the first nodes of its hierarchy.
        nodes: u32,
    }

    /// What a span gives to one bucket.
    struct Lot {
        span: u32,
        /// The bucket's first `Share` in `tables`.
        shares: u32,
        /// It has a tally for each job, and for each instance the entries that come before it in its job.
        first_tally: u32,
        first_offset: u32,
    }

    struct Tally {
        /// The entries of one job of a lot; once scanned, those of the round that come before it.
        entries: u32,
        lot: u32,
    }

    /// Up to `BLOCK` consecutive triangles of a block's visible entries.
    struct Task {
        first_entry: u32,
        /// Its number in the block (7 bits), how many more entries it reaches (7), and its triangles.
        extent: u32,
    }
}

structs! { COUNTS:
    /// The start of `counts`, which is read back.
    struct Totals {
        instances_per_level: [u32; 16],
        triangles_low: u32,
        triangles_high: u32,
        kinds: u32,
        entries: u32,
        /// The most triangles that passed the sieve in one round.
        sieved: u32,
        /// Triangles handed to the hardware.
        handed: u32,
        /// Those that palettes were wanted for.
        joints: u32,
        /// The same, of entries that found no slot in the table of poses.
        unslotted_joints: u32,
    }

    /// A slot of the table of poses.
    struct Pose {
        /// The complement of its cue's clips, seconds and weight.
        key: [u32; 4],
        thing: u32,
        /// Its place among the frame's joints, or `NONE` if there was no room.
        first_joint: u32,
        /// One of its thing's.
        part: u32,
        unused: u32,
    }

    /// What a section has queued.
    struct Queue {
        tasks: u32,
        tiles: u32,
        /// Its triangles in the sieved or the handed list. The first is `NONE` if the handed list had no room.
        first_triangle: u32,
        triangles: u32,
        /// The first of its entries whose triangles are not in the sieved list.
        first_unsieved: u32,
        /// An indirect draw.
        vertex_count: u32,
        instance_count: u32,
        first_vertex: u32,
        first_instance: u32,
        /// 1 if some of its figures have no palette; and the same draw again if so, for them.
        has_unposed: u32,
        unposed_vertex_count: u32,
        unposed_instance_count: u32,
        unposed_firsts: [u32; 2],
    }
}

structs! { ELEMENTS:
    /// A cluster of an instance: one element of the list.
    struct Entry {
        survivor: u32,
        /// Its part's row in `tables` (23 bits), and its page of instances.
        part: u32,
        /// In a compact model, its cluster's row of `vertices` instead.
        first_triangle: u32,
        /// The visible triangles before it in its block (14 bits), its own (8), its level (5), its view (2),
        /// whether it is mirrored, and whether its back faces are known to be hidden.
        packed: u32,
    }
}

structs! { QUEUED:
    /// A triangle on the screen, wound so that its area is positive. An impostor has no corners.
    struct Triangle {
        x: IVec3,
        entry: u32,
        y: IVec3,
        /// Its number in its entry (7 bits), its view (2), and the queued tile across (8) and down.
        place: u32,
        depth: Vec3,
        fade: u32,
        per_w: Vec3,
        seed: u32,
        u: Vec3,
        part: u32,
        v: Vec3,
        /// Its instance's own fade, if it is transparent.
        presence: f32,
    }

    /// A triangle handed to the hardware, with the corners that compute worked out, so that the two cannot round a
    /// shared edge differently.
    struct Handed {
        clip: [Vec4; 3],
        entry: u32,
        triangle: u32,
        unused: [u32; 2],
    }
}
