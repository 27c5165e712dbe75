//! The switches that choose a shader variant. Each is a `bool` constant in the WGSL, and can be tested by `#if`.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u128 {
        // From the material and the mesh.
        const COLOUR_MAP = 1 << 0;
        /// The material has a map other than its colour.
        const MORE_MAPS = 1 << 1;
        const CUTOUT = 1 << 2;
        /// A cut-out's image does not fill its layer.
        const FOLDED = 1 << 3;
        /// Finding a pixel's alpha takes the whole surface: there is a hook, or vertices have alpha.
        const SURFACE_CUTS = 1 << 4;
        const SKIN = 1 << 5;
        const MORPH = 1 << 6;
        const IMPOSTOR = 1 << 7;
        /// The model has a hierarchy, so its vertices and indices are small.
        const COMPACT = 1 << 48;
        /// The colour map is in tiles, or has a border.
        const PHOTOGRAPH = 1 << 49;
        /// It has a clearcoat or a sheen.
        const COATED = 1 << 40;
        /// Some of it is drawn in layers. It is a cut-out too, of what is solid; and if it is sheer, nothing is.
        const TRANSPARENT = 1 << 41;
        const SHEER = 1 << 42;

        // From the placed thing.
        const HELD_POSE = 1 << 8;
        const FADE = 1 << 9;
        const WIND = 1 << 10;
        const BILLBOARD = 1 << 11;
        const ADDITIVE = 1 << 12;

        // From the scene.
        const SHADOWS = 1 << 13;
        const LAMPS = 1 << 14;
        const FOG = 1 << 15;
        const DIAGNOSTIC = 1 << 16;
        /// The sky is a texture: an environment, or an atmosphere.
        const SKY_MAP = 1 << 43;
        /// The fog is not the same at every height, or in every colour.
        const HAZE = 1 << 44;
        /// Things hide the sky.
        const OCCLUDED = 1 << 45;
        /// Lamps are found in a grid.
        const CLUSTERED = 1 << 46;
        const LAMP_SHADOWS = 1 << 47;

        // From the pass.
        /// The view is a shadow cascade.
        const CASTERS = 1 << 17;
        /// Receivers of shadows are marked, and casters that shade none of them are skipped.
        const MARKS = 1 << 18;
        /// Depths and shadows are in the compute rasteriser's buffers, not in textures.
        const COMPUTE = 1 << 19;
        /// 64-bit atomics can be loaded, as well as raised.
        const WIDE_LOADS = 1 << 20;
        /// There are only 32-bit atomics, and few bindings: the compute rasteriser draws twice, on a board.
        const NARROW = 1 << 53;
        /// Instances come from a vertex buffer that the CPU culler filled.
        const STREAMED = 1 << 21;
        /// Cut-outs cover a share of a pixel's samples: by `SAMPLE_MASK`, or else by alpha-to-coverage.
        const COVERAGE = 1 << 22;
        const LINES = 1 << 23;
        const SAMPLE_MASK = 1 << 24;
        const ENCODE_SRGB = 1 << 25;
        /// It is the host's, and so is its range of depth.
        const HOSTED = 1 << 26;
        /// What is behind the host's depth is culled.
        const OCCLUDER = 1 << 27;
        /// Its fragment shader sets the depth.
        const SETS_DEPTH = 1 << 28;
        /// The host has a shadow map, and it has layers.
        const HOST_SHADOWS = 1 << 29;
        const HOST_LAYERS = 1 << 30;
        /// It keeps the nearest few transparent surfaces at each pixel.
        const LAYERED = 1 << 50;
        /// A sky map is made from a cube.
        const CUBE = 1 << 51;
        /// It traces cones through the sky's field.
        const TRACES = 1 << 52;

        // What is worked out for each pixel.
        const COLOUR = 1 << 31;
        const IDS = 1 << 32;
        const SURFACES = 1 << 33;
        const MOTION = 1 << 34;
        /// Colour is stored in 32 bits a channel.
        const WIDE_COLOUR = 1 << 35;
        /// The host lights the surfaces, the transparent ones too.
        const SHARED = 1 << 54;

        // From the source of instances.
        /// Their data, playbacks and part masks are read.
        const RICH = 1 << 36;
        /// A scatter grows on a height map.
        const HEIGHTS = 1 << 37;

        /// Every figure has a palette. The code that poses a vertex without one costs a fifth of the speed, even unused.
        const STORED_POSES = 1 << 39;

        // From the hooks.
        /// There is a `world_vertex`.
        const WORLD = 1 << 38;
        /// Three bits for each texture, which `Reading` gives.
        const USER_TEXTURES = 0xfff << 64;
    }
}

impl Flags {
    pub const SHEETS: Self = Self::COLOUR.union(Self::IDS).union(Self::SURFACES).union(Self::MOTION);
    /// These say where depths and entries are.
    pub const ROUTE: Self = Self::COMPUTE.union(Self::NARROW);
    pub const HOST_MAP: Self = Self::HOST_SHADOWS.union(Self::HOST_LAYERS);
    /// These choose the layout of `Group::Frame`.
    pub const FRAME_TEXTURES: Self =
        Self::HOST_MAP.union(Self::SKY_MAP).union(Self::OCCLUDED).union(Self::LAMP_SHADOWS);
    /// Those that the background depends on.
    pub const BACKGROUND: Self = Self::SKY_MAP.union(Self::HAZE);

    /// These flags if `condition` holds, else none.
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }

    /// Without what only affects colour. A `surface` hook may cut holes by any map.
    pub fn shape_only(self, has_surface_hook: bool) -> Self {
        let maps = Self::MORE_MAPS | Self::PHOTOGRAPH | Self::COLOUR_MAP.when(!self.contains(Self::CUTOUT));
        let light = Self::SHADOWS | Self::LAMPS | Self::CLUSTERED | Self::FOG | Self::HAZE | Self::COATED;
        self - (light | Self::DIAGNOSTIC) - maps.when(!has_surface_hook)
    }

    /// Only what decides where vertices land. Wind flutters cut-outs.
    pub fn placing_only(self) -> Self {
        let moving =
            Self::SKIN | Self::MORPH | Self::HELD_POSE | Self::WIND | Self::BILLBOARD | Self::IMPOSTOR;
        let bound = Self::COMPACT | Self::RICH | Self::USER_TEXTURES;
        self & (moving
            | bound
            | Self::CASTERS
            | Self::MARKS
            | (Self::CUTOUT | Self::TRANSPARENT).when(self.contains(Self::WIND)))
    }

    /// Without what only decides which pixels are covered.
    pub fn shading_only(self) -> Self {
        self - (Self::FADE | Self::FOLDED | Self::SURFACE_CUTS)
    }

    /// Whether it is drawn among the layers of transparent things; or, if not `layers`, among the solid ones.
    pub fn is_drawn_in(self, layers: bool) -> bool {
        if layers { self.contains(Self::TRANSPARENT) } else { !self.contains(Self::SHEER) }
    }

    /// Whether palettes must be worked out for it.
    pub fn plays_clips(self) -> bool {
        self.contains(Self::SKIN) && !self.contains(Self::HELD_POSE)
    }

    /// For drawing only the figures that have palettes, if there are any.
    pub fn with_stored_poses(self) -> Self {
        self | Self::STORED_POSES.when(self.plays_clips())
    }

    /// Vertices that the hardware runs for a triangle, or for an impostor's card.
    pub fn corners(self) -> u32 {
        3 << (u32::from(self.contains(Self::IMPOSTOR)) + u32::from(self.contains(Self::LINES)))
    }
}
