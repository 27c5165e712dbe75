//! The switches that choose a shader variant. The WGSL tests them by name, in `#if` lines.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u64 {
        // From the material and the mesh.
        const UV = 1 << 0;
        /// Some map has a transform or uses the second UV set.
        const UV_TRANSFORM = 1 << 1;
        const COLOUR_MAP = 1 << 2;
        const METAL_MAP = 1 << 3;
        const NORMAL_MAP = 1 << 4;
        const OCCLUSION_MAP = 1 << 5;
        const EMISSIVE_MAP = 1 << 6;
        const LIGHTMAP = 1 << 7;
        const CUTOUT = 1 << 8;
        const UNLIT = 1 << 9;
        const VERTEX_COLOUR = 1 << 10;
        const VERTEX_ALPHA = 1 << 11;
        const SKIN = 1 << 12;
        const MORPH = 1 << 13;
        const IMPOSTOR = 1 << 14;

        // From the placed thing and the scene.
        const HELD_POSE = 1 << 16;
        const FADE = 1 << 17;
        const WIND = 1 << 18;
        const BILLBOARD = 1 << 19;
        const ADDITIVE = 1 << 20;
        /// The parameters buffer is bound.
        const PARAMETERS = 1 << 21;
        const SHADOWS = 1 << 22;
        const LAMPS = 1 << 23;
        const FOG = 1 << 24;
        const DIAGNOSTIC = 1 << 25;
        const VERTEX_HOOK = 1 << 26;
        const SURFACE_HOOK = 1 << 27;
        const LIGHTING_HOOK = 1 << 28;
        const USER_UNIFORMS = 1 << 29;

        // From the pass.
        /// Instances come from a vertex buffer that the CPU culler filled.
        const STREAMED = 1 << 32;
        const DEPTH_ONLY = 1 << 33;
        const BAKE = 1 << 34;
        const SKY = 1 << 35;
        const IDS = 1 << 36;
        /// Alpha-to-coverage.
        const COVERAGE = 1 << 37;
        const ENCODE_SRGB = 1 << 38;
        /// Part of the compute path.
        const COMPUTE = 1 << 39;
        const HALF_FLOAT = 1 << 40;
        /// 64-bit atomics can be loaded, as well as raised.
        const WIDE_LOADS = 1 << 41;
        /// Marks where shadows are read or, with `DEPTH_ONLY`, draws only the casters that the marks need.
        const RECEIVERS = 1 << 42;
        /// Culling's second phase.
        const LATE = 1 << 43;
        /// The pass has the attachment that deferred surfaces are kept in.
        const KEPT = 1 << 44;
        /// The surface is kept there instead of being shaded.
        const DEFERRED = 1 << 45;
        /// Shades what was kept.
        const RESOLVE = 1 << 46;

        const HOOKS = Self::VERTEX_HOOK.bits() | Self::SURFACE_HOOK.bits() | Self::LIGHTING_HOOK.bits();
    }
}

impl Flags {
    /// These flags if `condition` holds, else none.
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }

    /// Only what is needed to light a deferred surface.
    pub fn lighting_only(self) -> Self {
        let card = (Self::IMPOSTOR | Self::WIND | Self::PARAMETERS).when(self.contains(Self::IMPOSTOR));
        self & (Self::SHADOWS | Self::LAMPS | Self::FOG | card)
    }

    /// Without what only affects colour.
    pub fn shape_only(self) -> Self {
        let mut kept = self
            - (Self::SHADOWS
                | Self::LAMPS
                | Self::FOG
                | Self::DIAGNOSTIC
                | Self::UNLIT
                | Self::LIGHTING_HOOK);
        if self.contains(Self::SURFACE_HOOK) {
            return kept;
        }
        kept -=
            Self::METAL_MAP | Self::NORMAL_MAP | Self::OCCLUSION_MAP | Self::EMISSIVE_MAP | Self::LIGHTMAP;
        if !self.contains(Self::VERTEX_HOOK) {
            kept -= (Self::UV | Self::UV_TRANSFORM | Self::COLOUR_MAP | Self::VERTEX_ALPHA)
                .when(!self.contains(Self::CUTOUT));
            kept -= Self::VERTEX_COLOUR.when(!kept.contains(Self::VERTEX_ALPHA));
            // Scale is in the transform and fade in the survivor, so rigid things need no parameters.
            kept -= Self::PARAMETERS.when(!self.intersects(Self::WIND | Self::SKIN));
        }
        kept
    }
}
