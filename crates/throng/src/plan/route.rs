//! Chooses a frame's culler, rasteriser and occlusion from the settings, the device and the target, and says why
//! whenever that is slower than the device allows.

use throng_scene::{NoteKind, Notes};
use wgpu::TextureUsages;

use crate::gpu::Context;
use crate::layout::uniforms::{CASCADES, PYRAMID_TILE};
use crate::layout::work::SCREEN_TILE_HEIGHT;
use crate::settings::{Cull, Raster, Settings, Show};
use crate::target::{Outputs, Target};
use crate::tier::Tier;

/// The largest triangle whose edge functions fit in 32 bits, in pixels.
pub const LARGEST_TRIANGLE: u32 = 1536;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// The compute rasteriser fills a visibility buffer, and each pixel is shaded once.
    Compute,
    /// The same, with the hardware rasteriser.
    Hardware,
    /// The hardware draws the list, and shades as it goes.
    Forward,
    /// The same, of instances that the CPU has culled.
    Streamed,
}

impl Route {
    pub fn shades_once(self) -> bool {
        matches!(self, Self::Compute | Self::Hardware)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Occlusion {
    Off,
    /// Against the host's depth, once.
    Host,
    TwoPhase,
}

/// What one call is to draw into.
pub struct Request<'a> {
    pub target: &'a Target,
    /// `None` for the host's pass.
    pub outputs: Option<Outputs<'a>>,
}

pub struct Abilities {
    /// The tier in use.
    pub tier: Tier,
    pub is_software: bool,
    pub largest_binding: u64,
    pub most_workgroups: u32,
    pub longest_side: u32,
}

pub fn pyramid_words(size: [u32; 2]) -> u32 {
    const BLOCKS_IN_TILE: u32 = 256 + 64 + 16 + 4 + 1;
    size[0].div_ceil(PYRAMID_TILE) * size[1].div_ceil(PYRAMID_TILE) * BLOCKS_IN_TILE
}

/// Of the compute rasteriser's cascades.
pub fn shadow_bytes(size: u32) -> u64 {
    4 * u64::from(CASCADES) * u64::from(size).pow(2)
}

impl Abilities {
    pub fn new(context: &Context, tier: Tier) -> Self {
        Self {
            tier,
            is_software: context.is_software,
            largest_binding: context.largest_binding(),
            most_workgroups: context.limits.max_compute_workgroups_per_dimension,
            longest_side: context.limits.max_texture_dimension_2d,
        }
    }

    /// Whether the compute rasteriser is what the settings call for.
    pub fn prefers_compute(&self, settings: &Settings) -> bool {
        let is_fastest = self.tier == Tier::Native && !self.is_software;
        settings.raster == Raster::Compute || (settings.raster == Raster::Auto && is_fastest)
    }

    pub fn route(
        &self,
        settings: &Settings,
        request: &Request<'_>,
        shadow_size: u32,
        notes: &mut Notes,
    ) -> Route {
        let [width, height] = request.target.size;
        let (route, obstacle) = if self.tier == Tier::Downlevel {
            if settings.cull == Cull::Gpu {
                let message = "instances are culled on the CPU: the downlevel tier has no compute shaders";
                notes.warn_of(NoteKind::CpuCulling, "cull", message);
            }
            (Route::Streamed, "it needs the native tier")
        } else if settings.cull == Cull::Cpu {
            (Route::Streamed, "it needs culling on the GPU")
        } else if request.outputs.is_none() {
            (Route::Forward, "it needs `render`, and cannot draw in a host's pass")
        } else if settings.show == Show::Wireframe {
            (Route::Forward, "it needs filled triangles")
        } else if width.max(height).div_ceil(SCREEN_TILE_HEIGHT) > self.most_workgroups {
            (Route::Forward, "the picture needs more workgroups than this device allows")
        } else if self.tier < Tier::Native {
            (Route::Hardware, "it needs the native tier")
        } else if (8 * u64::from(width) * u64::from(height)).max(shadow_bytes(shadow_size))
            > self.largest_binding
        {
            (Route::Hardware, "the picture or its shadows are too large for one of this device's bindings")
        } else {
            return if self.prefers_compute(settings) { Route::Compute } else { Route::Hardware };
        };
        let is_chosen = settings.cull == Cull::Cpu || settings.show == Show::Wireframe;
        if settings.raster == Raster::Compute || (self.prefers_compute(settings) && !is_chosen) {
            let message = format!("the hardware rasteriser is used instead of the compute one: {obstacle}");
            notes.warn_of(NoteKind::HardwareRaster, "raster", message);
        }
        route
    }

    pub fn occlusion(
        &self,
        settings: &Settings,
        target: &Target,
        route: Route,
        notes: &mut Notes,
    ) -> Occlusion {
        let is_wanted = settings.occlusion
            && settings.cull != Cull::Off
            && settings.show != Show::Wireframe
            && settings.culling_camera.is_none();
        let is_usable = |depth: &wgpu::Texture| {
            [depth.width(), depth.height(), depth.sample_count()] == [target.size[0], target.size[1], 1]
                && depth.format().has_depth_aspect()
                && depth.usage().contains(TextureUsages::TEXTURE_BINDING)
        };
        let fits = 8 * u64::from(pyramid_words(target.size)) <= self.largest_binding
            && target.size.iter().all(|side| side.div_ceil(PYRAMID_TILE) <= self.most_workgroups);
        match &target.occluder {
            _ if !is_wanted || route == Route::Streamed => Occlusion::Off,
            None if !route.shades_once() => Occlusion::Off,
            _ if !fits => {
                notes.warn_of(
                    NoteKind::NoOcclusion,
                    "occlusion",
                    "it is off: the picture is too large for this device's limits",
                );
                Occlusion::Off
            }
            None => Occlusion::TwoPhase,
            Some(depth) if is_usable(depth.texture()) => Occlusion::Host,
            Some(_) => {
                let message = "its occluder is not used: it must be a depth texture of the target's size, with one sample and `TEXTURE_BINDING` usage";
                notes.warn_of(NoteKind::Target, "target", message);
                Occlusion::Off
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_slower_than_the_device_allows_has_a_note_unless_it_was_asked_for() {
        let card = Abilities {
            tier: Tier::Native,
            is_software: false,
            largest_binding: 1 << 27,
            most_workgroups: 65_535,
            longest_side: 8192,
        };
        let target = Target::new([1920, 1080], wgpu::TextureFormat::Rgba8Unorm);
        let in_host = |abilities: &Abilities, settings: Settings| {
            let mut notes = Notes::default();
            let route =
                abilities.route(&settings, &Request { target: &target, outputs: None }, 2048, &mut notes);
            (route, notes.iter().map(|note| note.kind).collect::<Vec<_>>())
        };
        assert_eq!(in_host(&card, Settings::default()), (Route::Forward, vec![NoteKind::HardwareRaster]));
        assert_eq!(
            in_host(&card, Settings { raster: Raster::Hardware, ..Settings::default() }),
            (Route::Forward, vec![])
        );
        assert_eq!(
            in_host(&card, Settings { cull: Cull::Cpu, ..Settings::default() }),
            (Route::Streamed, vec![])
        );
        assert_eq!(
            in_host(&Abilities { tier: Tier::Portable, ..card }, Settings::default()),
            (Route::Forward, vec![])
        );
    }
}
