//! Chooses a frame's culler, occlusion and rasteriser from the settings, the device and the target.

use wgpu::{DownlevelFlags, TextureUsages};

use super::{Renderer, Request};
use crate::culling::pyramid::{self};
use crate::culling::tables::{Occlusion, Tables};
use crate::gpu::staging::Uniforms;
use crate::native::passes::shadow_bytes;
use crate::native::work::{Dispatches, LARGEST_TRIANGLE, TILE_BYTES};
use crate::plan::Plan;
use crate::shading::uniforms::Occluder;
use crate::{Cull, Notes, Raster, Show, Tier};

/// Each material shaded in compute is a pass over the whole screen, so past this many `auto` draws forward.
const MOST_COMPUTE_MATERIALS: usize = 96;

impl Renderer {
    pub(super) fn culls_on_gpu(&self) -> bool {
        self.tier() > Tier::Downlevel && self.settings.cull != Cull::Cpu
    }

    pub(super) fn occlusion(&self, request: &Request<'_>, notes: &mut Notes) -> Occlusion {
        let (settings, size) = (&self.settings, request.target.size);
        let wanted = settings.occlusion
            && settings.cull != Cull::Off
            && settings.show != Show::Wireframe
            && settings.culling_camera.is_none();
        let usable = |depth: &wgpu::Texture| {
            [depth.width(), depth.height(), depth.sample_count()] == [size[0], size[1], 1]
                && depth.format().has_depth_aspect()
                && depth.usage().contains(TextureUsages::TEXTURE_BINDING)
        };
        match &request.target.occluder {
            _ if !wanted
                || !self.culls_on_gpu()
                || 8 * u64::from(pyramid::words(size)) > self.context.largest_binding() =>
            {
                Occlusion::Off
            }
            Some(depth) if usable(depth.texture()) => Occlusion::Host,
            Some(_) => {
                notes.warn("target", "its occluder is not used: it must be a depth texture of the target's size, with one sample and `TEXTURE_BINDING` usage");
                Occlusion::Off
            }
            None if request.outputs.is_empty() => Occlusion::Off,
            None => Occlusion::TwoPhase,
        }
    }

    /// Whether the hardware path may shade some surfaces in a pass of their own.
    pub(super) fn may_defer(&self, request: &Request<'_>) -> bool {
        let needed = DownlevelFlags::INDEPENDENT_BLEND | DownlevelFlags::READ_ONLY_DEPTH_STENCIL;
        !request.outputs.is_empty() && self.context.downlevel.contains(needed)
    }

    /// The compute rasteriser's work, if it is to draw this frame.
    pub(super) fn dispatches(
        &self,
        (plan, tables): (&Plan<'_>, &Tables<'_>),
        request: &Request<'_>,
        occluders: [Occluder; 2],
        uniforms: &mut Uniforms,
        notes: &mut Notes,
    ) -> Option<Dispatches> {
        let (settings, largest) = (&self.settings, self.context.largest_binding());
        let asked = settings.raster == Raster::Compute;
        if !asked && (settings.raster == Raster::Hardware || self.context.is_software) {
            return None;
        }
        let picture = plan.sights[0].values.size.as_u64vec2().element_product();
        let shadows = shadow_bytes(plan.sights[0].values.shadow_size as u32);
        let geometry =
            plan.items.iter().map(|item| item.geometry.vertices.size().max(item.geometry.indices.size()));
        let obstacle = if self.tier() < Tier::Native {
            "it needs the native tier"
        } else if request.outputs.is_empty() || !self.culls_on_gpu() || settings.show == Show::Wireframe {
            "it needs `render`, culling on the GPU, and filled triangles"
        } else if geometry.chain([8 * picture, shadows]).any(|bytes| bytes > largest) {
            "the picture or a model is too large for one of this device's bindings"
        } else {
            let size =
                settings.compute_triangle_size.unwrap_or(self.triangle_size).clamp(1, LARGEST_TRIANGLE);
            let entries = (picture.max(shadows / 16) / 2).clamp(1 << 12, 1 << 20).min(largest / TILE_BYTES);
            match Dispatches::new(
                plan,
                tables,
                uniforms,
                occluders,
                size,
                entries,
                settings.culling_camera.is_some(),
            ) {
                Some(dispatches) => {
                    return Some(dispatches).filter(|all| asked || all.early.len() <= MOST_COMPUTE_MATERIALS);
                }
                None => "this view may hold more than 4 billion triangles",
            }
        };
        if asked {
            notes.warn(
                "raster",
                format!("the hardware rasteriser is used instead of the compute one: {obstacle}"),
            );
        }
        None
    }
}
