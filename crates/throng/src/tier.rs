//! What a device can do.

use std::fmt;

use wgpu::{Adapter, DownlevelFlags, Features, Limits};

/// A set of GPU abilities, and the path that uses them. Any lower tier can be forced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Tier {
    /// WebGL2's limits: culling on the CPU, forward shading.
    Downlevel,
    /// WebGPU's default limits: culling on the GPU, either rasteriser, each pixel shaded once.
    Portable,
    /// 64-bit atomics: the compute rasteriser draws once, not twice.
    Native,
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Downlevel => "downlevel",
            Self::Portable => "portable",
            Self::Native => "native",
        })
    }
}

const WIDE_ATOMICS: Features = Features::SHADER_INT64.union(Features::SHADER_INT64_ATOMIC_MIN_MAX);
pub(crate) const COMPRESSION: Features = Features::TEXTURE_COMPRESSION_BC
    .union(Features::TEXTURE_COMPRESSION_ASTC)
    .union(Features::TEXTURE_COMPRESSION_ETC2);

impl Tier {
    pub(crate) fn best(adapter: &Adapter, features: Features, limits: &Limits) -> Self {
        let flags = adapter.get_downlevel_capabilities().flags;
        let needed = DownlevelFlags::COMPUTE_SHADERS
            | DownlevelFlags::INDIRECT_EXECUTION
            | DownlevelFlags::VERTEX_STORAGE;
        let portable = flags.contains(needed)
            && limits.max_storage_buffers_per_shader_stage >= 8
            && limits.max_storage_textures_per_shader_stage >= 4
            && limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x) >= 256
            && limits.max_compute_workgroups_per_dimension >= 16
            && limits.max_storage_buffer_binding_size >= 1 << 14;
        let native = features.contains(WIDE_ATOMICS)
            && flags.contains(DownlevelFlags::FRAGMENT_WRITABLE_STORAGE)
            && limits.max_storage_buffers_per_shader_stage >= 13
            && limits.max_compute_workgroups_per_dimension >= 65_535;
        match (portable, native) {
            (true, true) => Self::Native,
            (true, false) => Self::Portable,
            _ => Self::Downlevel,
        }
    }
}

/// The features of `adapter` worth requesting for Throng. None is required.
pub fn wanted_features(adapter: &Adapter) -> Features {
    let timing = Features::TIMESTAMP_QUERY | Features::TIMESTAMP_QUERY_INSIDE_PASSES;
    adapter.features()
        & (WIDE_ATOMICS
            | Features::SHADER_INT64_ATOMIC_ALL_OPS
            | timing
            | COMPRESSION
            | Features::PIPELINE_CACHE)
}

/// The limits worth requesting for Throng: the adapter's own. Lower ones work, on a lower [`Tier`].
pub fn wanted_limits(adapter: &Adapter) -> Limits {
    adapter.limits()
}
