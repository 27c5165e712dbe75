//! What shaders read as uniforms. Anything called a position is in world axes, measured from the camera.

use glam::{IVec3, Mat4, Vec2, Vec3, Vec4};
use throng_scene::Rig;
use throng_scene::internal::{MAX_PLANES, PlaybackRecord};

use super::describe::{constants, structs};
use super::light::{Air, Field, LampGrid, LampMap};

constants! { CONSTANTS:
    CASCADES = 3;
    HOST_CASCADES = 4;
    /// Strips that a host's shadow map is handed over in.
    COVER_STRIPS = 32;
    SHOW_LEVELS = 1;
    SHOW_WIREFRAME = 2;
    SHOW_MASK = 3;
    /// Pixels along the side of the square that one workgroup reduces to a pyramid.
    PYRAMID_TILE = 64;
    /// A pyramid's levels have blocks of 4, 8, 16, 32 and 64 pixels.
    PYRAMID_LEVELS = 5;
}

structs! { STRUCTS:
    /// The camera, or a shadow cascade.
    struct View {
        clip_from_position: Mat4,
        /// The way to its viewer, if that is the same everywhere; else zero.
        to_viewer: Vec3,
        /// Metres across a cascade's texel.
        texel: f32,
        /// Where it is culled from, which may not be where it is drawn from.
        eye_tile: IVec3,
        pixels_per_metre: f32,
        eye_offset: Vec3,
        /// The density scale, out of 2²⁴.
        kept_below: u32,
        /// Distances are clamped to this range before a level is chosen.
        distances: Vec2,
        size: Vec2,
        /// With no earlier pyramid, an instance is drawn early if its radius is this many pixels.
        looming: f32,
        plane_count: u32,
        /// 1 if it shows the world's mirror image.
        mirrored: u32,
        unused: u32,
        /// Where its viewer is, if at a point, and the way that it faces away from.
        viewer: Vec4,
        back: Vec4,
        planes: [Vec4; MAX_PLANES],
    }

    /// A depth pyramid, and the view it was built from.
    struct Occluder {
        clip_from_position: Mat4,
        size: [u32; 2],
        /// Its first word in `pyramids`.
        first: u32,
        /// 0 if there is no pyramid.
        present: u32,
    }

    /// Where the frame's lists start, in words, and how much they hold.
    struct Lists {
        /// Entries that `list` holds. Later ones are worked out wherever they are read.
        capacity: u32,
        /// In `work`, which starts with the sections.
        tasks: u32,
        /// In `counts`.
        marks: u32,
        screen_tiles: u32,
        block_counts: u32,
        sieve_bits: u32,
        triangles: u32,
        triangle_capacity: u32,
        tile_capacity: u32,
        /// The low bits of a visibility word's upper half that belong to the entry, not to the depth.
        entry_mask: u32,
        /// In `work`: two words for each entry, with the rows of `list` where its palettes start; and one for each joint.
        palettes: u32,
        joint_orders: u32,
        joint_capacity: u32,
        /// In `counts`, and one less than how many they are.
        pose_slots: u32,
        pose_mask: u32,
        /// In the board: its pixels. Before them is a copy of the start of `counts`.
        board: u32,
    }

    /// Whatever moves things, or the camera, from frame to frame.
    struct Moment {
        /// Without jitter.
        clip_from_position: Mat4,
        eye_tile: IVec3,
        time: f32,
        eye_offset: Vec3,
        sway_phase: f32,
        /// The camera's axes. Shadows keep them, so billboards cast the shape that is seen.
        right: Vec3,
        gust_phase: f32,
        up: Vec3,
        flutter_phase: f32,
        back: Vec3,
        orthographic: u32,
        wind: Vec3,
        unused: u32,
        /// The time again, in fixed point.
        clock: [u32; 2],
        padding: [u32; 2],
    }

    /// One layer of a host's shadow map.
    struct HostCascade {
        clip_from_position: Mat4,
        /// Metres across a texel, where w is 1.
        texel: f32,
        /// 1 if its depth grows away from the sun.
        standard_depth: u32,
        /// The side of a texel, out of the whole map's.
        texel_share: Vec2,
    }

    /// The cascades, as a host's shaders read them.
    struct ThrongCascades {
        /// Three rows a cascade, from position to (u, v, depth).
        rows: [Vec4; 3 * CASCADES as usize],
        /// Metres from the eye at which each ends.
        ends: Vec3,
        /// Texels along a side.
        size: f32,
        /// Metres across each one's texels.
        texels: Vec3,
        orthographic: u32,
        eye: Vec4,
        back: Vec4,
        to_sun: Vec4,
    }

    /// Metres along the view are a clip position times the first of these, over the same times the second.
    struct ThrongView {
        along: Vec4,
        scale: Vec4,
    }

    struct Frame {
        position_from_clip: Mat4,
        now: Moment,
        /// The view's last frame, if motion is wanted; else `now`.
        before: Moment,
        /// From the eye of `before` to this frame's.
        eye_moved: Vec3,
        show: u32,
        zenith: Vec3,
        fog_density: f32,
        horizon: Vec3,
        noise: u32,
        ground: Vec3,
        exposure: f32,
        light_above: Vec3,
        tone_mapped: u32,
        light_below: Vec3,
        /// The share of a temporally blended pixel that may be history.
        history_share: f32,
        cascade_ends: Vec3,
        /// Metres that wind may move a vertex, for a sway of 1.
        wind_reach: f32,
        /// The scale and offset that take a depth to the host's.
        to_hosts_depth: Vec2,
        /// The jitter in clip space, if additive things are drawn after the filter that resolves it.
        resolved_jitter: Vec2,
        /// The host's depth where nothing is drawn, and its samples in a pixel.
        far_depth: f32,
        samples: f32,
        /// The texel of `frame_rows` where the things that have changed since `before` are listed, and how many they are.
        first_changed: u32,
        changed: u32,
        /// The least and most depth of the host's viewport.
        depth_range: Vec2,
        unused: Vec2,
        /// The columns that take (ndc, 1) to the sky's ray there.
        sky_rays: [Vec4; 3],
        /// Three rows a cascade, from position to (u, v, depth).
        cascade_rows: [Vec4; 3 * CASCADES as usize],
        /// For a host's shadow map: the least and greatest x in clip space that each strip may have casters at, two
        /// strips to a row, from the bottom.
        covered_rows: [Vec4; COVER_STRIPS as usize / 2],
        lists: Lists,
        air: Air,
        lamp_grid: LampGrid,
        lamp_maps: [LampMap; Rig::MAX_SHADOWS],
        field: Field,
        /// Those that are not in use are zero.
        host_cascades: [HostCascade; HOST_CASCADES as usize],
        /// The last frame's pyramid, this frame's, and that of the host's depth.
        occluders: [Occluder; 3],
        views: [View; 1 + CASCADES as usize],
    }

    /// What one dispatch or draw is to do.
    struct Call {
        /// The layer of each of a hook's textures, or `NONE` if it is the host's.
        user_layers: [u32; 4],
        /// The word of its round or section in `work`; or the bucket it shades; or, when baking, the row it fills.
        subject: u32,
        /// Its page of instances and of vertices.
        page: u32,
        vertex_page: u32,
        /// Its view; or the layer that it shades; or the levels of the sky's field that it fills.
        view: u32,
        /// Its first job; or its `Queue` in `counts`; or the first view that it bakes.
        first: u32,
        /// Its jobs; or the workgroups that pose it; or, when classifying, the buckets that will shade.
        count: u32,
        /// Workgroups in a row of the dispatch, and in the one that fills its tiles.
        workgroups: u32,
        tile_workgroups: u32,
        /// 1 when it draws on the board for the second time, to name what won each pixel.
        is_naming: u32,
        unused: u32,
        padding: [u32; 2],
    }

    struct Reduction {
        size: [u32; 2],
        /// The scale and offset that take a texture's depth to a reversed one.
        to_reversed: Vec2,
        first: u32,
        unused: u32,
    }

    /// Instances for the GPU to write.
    struct Fill {
        /// The slots that it may write, and the ID that the first of them is for.
        page: u32,
        first_slot: u32,
        slots: u32,
        first_id: u32,
        /// The instances that it reads.
        count: u32,
        /// The first word of a scatter's tile, the first instance of a user's buffer, or the first holder's slot.
        first: u32,
        /// Floats in a user's instance, which tell the layout.
        floats: u32,
        /// The first of the user's floats that is read, within the part that is bound; or the tile's first seed.
        skipped: u32,
        /// The word that counts the user's instances, or `NONE`.
        counter: u32,
        /// How many IDs there are, if instances go to the slots of theirs; else 0.
        ids: u32,
        /// An agent or a holder whose mask has any of these bits gives nothing.
        hidden_with: u32,
        /// The holders' motion table, and the link of the joint in it.
        motion_row: u32,
        link: u32,
        unused: u32,
        clock: [u32; 2],
        /// The rows of the held model's place on the joint.
        offset: [Vec4; 3],
        /// That of the holders' placed thing.
        playback: PlaybackRecord,
    }
}
