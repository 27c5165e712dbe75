//! Chooses a frame's culler, rasteriser and occlusion from the settings, the device and the target, and says why
//! whenever that is slower than the device allows.

use throng_scene::{NoteKind, Notes};

use super::needs::{Needs, mark_words, screen_tile_words};
use crate::gpu::Context;
use crate::layout::uniforms::PYRAMID_TILE;
use crate::layout::work::{SCREEN_TILE_HEIGHT, VISIBILITY_ROW};
use crate::settings::{Cull, Raster, Settings, Show};
use crate::shader::flags::Flags;
use crate::target::{Target, is_readable_depth};
use crate::tier::Tier;

/// The largest triangle whose edge functions fit in 32 bits, in pixels.
pub const LARGEST_TRIANGLE: u32 = 1536;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// The compute rasteriser fills a visibility buffer, and each pixel is shaded once.
    Compute(Atomics),
    /// The same, with the hardware rasteriser.
    Hardware,
    /// The hardware draws the list, and shades as it goes.
    Forward,
    /// The same, of instances that the CPU has culled.
    Streamed,
}

/// Those that the compute rasteriser uses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Atomics {
    Wide,
    /// Of 32 bits. It draws twice, on a board.
    Narrow,
}

impl Route {
    pub const NARROW: Self = Self::Compute(Atomics::Narrow);

    pub fn shades_once(self) -> bool {
        matches!(self, Self::Compute(_) | Self::Hardware)
    }

    pub fn is_computed(self) -> bool {
        matches!(self, Self::Compute(_))
    }

    /// Its own of `Flags::ROUTE`.
    pub fn flags(self) -> Flags {
        Flags::COMPUTE.when(self.is_computed()) | Flags::NARROW.when(self == Self::NARROW)
    }
}

/// What things are tested against, to find those that are hidden.
#[derive(Clone, Copy, Default)]
pub struct Occlusion {
    /// The view's own depth, in two rounds.
    pub is_own: bool,
    pub is_hosts: bool,
}

#[derive(Clone, Copy)]
pub struct Abilities {
    /// The tier in use.
    pub tier: Tier,
    pub is_software: bool,
    /// Whether fragment shaders can write to buffers.
    pub fragments_write: bool,
    /// Whether the hardware was timed to be faster than compute with 32-bit atomics.
    pub hardware_is_ahead: bool,
    pub largest_binding: u64,
    pub most_workgroups: u32,
    pub longest_side: u32,
    /// Whether only its shader compiler may keep it from the native tier.
    pub lacks_dxc: bool,
    pub is_gl: bool,
    pub features: wgpu::Features,
}

pub fn pyramid_words(size: [u32; 2]) -> u32 {
    const BLOCKS_IN_TILE: u32 = 256 + 64 + 16 + 4 + 1;
    size[0].div_ceil(PYRAMID_TILE) * size[1].div_ceil(PYRAMID_TILE) * BLOCKS_IN_TILE
}

impl Abilities {
    pub fn new(context: &Context, tier: Tier) -> Self {
        Self {
            tier,
            is_software: context.is_software,
            fragments_write: context.fragments_write,
            hardware_is_ahead: false,
            largest_binding: context.largest_binding(),
            most_workgroups: context.limits.max_compute_workgroups_per_dimension,
            longest_side: context.limits.max_texture_dimension_2d,
            lacks_dxc: context.lacks_dxc,
            is_gl: context.is_gl,
            features: context.device.features(),
        }
    }

    /// Whether the compute rasteriser is what the settings call for.
    pub fn prefers_compute(&self, settings: &Settings) -> bool {
        let is_fastest = !self.is_software
            && (self.tier == Tier::Native || (self.can_compute() && !self.hardware_is_ahead));
        settings.raster == Raster::Compute || (settings.raster == Raster::Auto && is_fastest)
    }

    pub fn can_compute(&self) -> bool {
        self.tier > Tier::Downlevel && self.fragments_write
    }

    /// The atomics for a picture, or what keeps the compute rasteriser from it.
    fn atomics(&self, needs: Needs) -> Result<Atomics, &'static str> {
        let has_all = self.features.contains(wgpu::Features::SHADER_INT64_ATOMIC_ALL_OPS);
        let is_wide = self.tier == Tier::Native && (has_all || !needs.has_layers);
        let fits = |needs: Needs| match is_wide {
            true => needs.pixel_bytes() <= self.largest_binding,
            // A board also has the marks, the screen's tiles and the sections' queues.
            false => {
                let start = 4 * (mark_words(needs.shadow_size) + screen_tile_words(needs.size))
                    + self.largest_binding / 64;
                start + needs.pixel_bytes() <= self.largest_binding
                    && needs.rows().max(VISIBILITY_ROW.into()) <= self.longest_side.into()
            }
        };
        if !self.fragments_write {
            Err("this device's fragment shaders cannot write to buffers")
        } else if !fits(needs.solid()) {
            Err("the picture or its shadows are too large for one of this device's bindings")
        } else if !fits(needs) {
            Err("the layers of transparent things are too large for one of this device's bindings")
        } else {
            Ok(if is_wide { Atomics::Wide } else { Atomics::Narrow })
        }
    }

    /// `has_layers` says whether anything in the scene is transparent. It is asked only if that matters.
    pub fn route(
        &self,
        settings: &Settings,
        target: &Target,
        shadow_size: u32,
        has_layers: impl FnOnce() -> bool,
        notes: &mut Notes,
    ) -> Route {
        let [width, height] = target.size;
        let (route, obstacle) = if self.tier == Tier::Downlevel {
            if settings.cull == Cull::Gpu {
                let message = "instances are culled on the CPU: the downlevel tier has no compute shaders";
                notes.warn_of(NoteKind::CpuCulling, "cull", message);
            }
            (Route::Streamed, "it needs compute shaders")
        } else if settings.cull == Cull::Cpu {
            (Route::Streamed, "it needs culling on the GPU")
        } else if target.is_multisampled() {
            (Route::Forward, "it needs a target with one sample")
        } else if settings.show == Show::Wireframe {
            (Route::Forward, "it needs filled triangles")
        } else if width.max(height).div_ceil(SCREEN_TILE_HEIGHT) > self.most_workgroups {
            (Route::Forward, "the picture needs more workgroups than this device allows")
        } else if !self.prefers_compute(settings) {
            self.note_missing_dxc(settings, notes);
            return Route::Hardware;
        } else {
            let [solid, layered] = [false, true]
                .map(|has_layers| self.atomics(Needs { size: target.size, shadow_size, has_layers }));
            self.note_missing_dxc(settings, notes);
            match if solid != layered && has_layers() { layered } else { solid } {
                Ok(atomics) => return Route::Compute(atomics),
                Err(obstacle) => (Route::Hardware, obstacle),
            }
        };
        let is_chosen = settings.cull == Cull::Cpu || settings.show == Show::Wireframe;
        if route == Route::Forward
            && target.is_multisampled()
            && !self.is_software
            && settings.raster == Raster::Auto
            && !is_chosen
        {
            let message = "a multisampled target is drawn by the hardware, with every fragment shaded and nothing hidden by \
                Throng's own depth; one sample with temporal anti-aliasing is faster";
            notes.warn_of(NoteKind::HardwareRaster, "raster", message);
        } else if settings.raster == Raster::Compute || (self.prefers_compute(settings) && !is_chosen) {
            let message = format!("the hardware rasteriser is used instead of the compute one: {obstacle}");
            notes.warn_of(NoteKind::HardwareRaster, "raster", message);
        }
        route
    }

    fn note_missing_dxc(&self, settings: &Settings, notes: &mut Notes) {
        if self.lacks_dxc
            && settings.raster != Raster::Hardware
            && settings.tier.is_none_or(|tier| tier == Tier::Native)
        {
            let message = "the fastest rasteriser needs 64-bit atomics, which Direct3D 12 has only with the DXC compiler: \
                ship dxcompiler.dll, or turn on wgpu's `static-dxc`";
            notes.warn_of(NoteKind::HardwareRaster, "raster", message);
        }
    }

    pub fn occlusion(
        &self,
        settings: &Settings,
        target: &Target,
        route: Route,
        notes: &mut Notes,
    ) -> Occlusion {
        // As with Throng's own shadows, a second round would cost a light's map more than it saves.
        let is_wanted = settings.occlusion
            && !target.is_of_light()
            && settings.cull != Cull::Off
            && settings.show != Show::Wireframe
            && settings.culling_camera.is_none();
        let is_usable = |depth: &wgpu::Texture| {
            [depth.width(), depth.height()] == target.size && is_readable_depth(depth)
        };
        let fits = 12 * u64::from(pyramid_words(target.size)) <= self.largest_binding
            && target.size.iter().all(|side| side.div_ceil(PYRAMID_TILE) <= self.most_workgroups);
        if !is_wanted || route == Route::Streamed || (!route.shades_once() && target.occluder.is_none()) {
            return Occlusion::default();
        }
        if !fits {
            notes.warn_of(
                NoteKind::NoOcclusion,
                "occlusion",
                "it is off: the picture is too large for this device's limits",
            );
            return Occlusion::default();
        }
        let is_hosts = target.occluder.as_ref().is_some_and(|depth| is_usable(depth.texture()));
        if target.occluder.is_some() && !is_hosts {
            let message = "its occluder is not used: it must be a depth texture of the target's size, with one sample and `TEXTURE_BINDING` usage";
            notes.warn_of(NoteKind::Target, "target", message);
        }
        Occlusion { is_own: route.shades_once(), is_hosts }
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
            fragments_write: true,
            hardware_is_ahead: false,
            largest_binding: 1 << 27,
            most_workgroups: 65_535,
            longest_side: 8192,
            lacks_dxc: false,
            is_gl: false,
            features: wgpu::Features::empty(),
        };
        let in_host = |abilities: &Abilities, samples, change: fn(&mut Settings)| {
            let (mut notes, mut settings) = (Notes::default(), Settings::default());
            change(&mut settings);
            let target = Target::new([1920, 1080], wgpu::TextureFormat::Rgba8Unorm).samples(samples);
            (abilities.route(&settings, &target, 2048, || false, &mut notes), notes.to_string())
        };
        let portable = Abilities { tier: Tier::Portable, ..card };
        let with_fxc = Abilities { lacks_dxc: true, ..portable };
        for ((route, notes), expected, cause) in [
            (in_host(&card, 1, |_| ()), Route::Compute(Atomics::Wide), ""),
            (in_host(&card, 4, |_| ()), Route::Forward, "multisampled"),
            (in_host(&card, 4, |it| it.raster = Raster::Hardware), Route::Forward, ""),
            (in_host(&card, 1, |it| it.cull = Cull::Cpu), Route::Streamed, ""),
            (in_host(&portable, 1, |_| ()), Route::NARROW, ""),
            (in_host(&Abilities { hardware_is_ahead: true, ..portable }, 1, |_| ()), Route::Hardware, ""),
            (
                in_host(&Abilities { hardware_is_ahead: true, ..portable }, 1, |it| {
                    it.raster = Raster::Compute
                }),
                Route::NARROW,
                "",
            ),
            (in_host(&Abilities { is_software: true, ..portable }, 1, |_| ()), Route::Hardware, ""),
            (
                in_host(&Abilities { largest_binding: 1 << 25, ..portable }, 1, |_| ()),
                Route::Hardware,
                "too large",
            ),
            (
                in_host(&Abilities { fragments_write: false, ..portable }, 1, |it| {
                    it.raster = Raster::Compute
                }),
                Route::Hardware,
                "fragment",
            ),
            (in_host(&Abilities { longest_side: 2000, ..portable }, 1, |_| ()), Route::Hardware, "too large"),
            (in_host(&portable, 4, |_| ()), Route::Forward, "multisampled"),
            (in_host(&with_fxc, 1, |_| ()), Route::NARROW, "DXC"),
            (in_host(&with_fxc, 1, |it| it.tier = Some(Tier::Portable)), Route::NARROW, ""),
        ] {
            assert_eq!((route, notes.is_empty()), (expected, cause.is_empty()), "{notes}");
            assert!(notes.contains(cause), "{notes}");
        }
    }
}
