//! What is settled about a frame before anything in it is looked at. Warming goes by this too.

use throng_scene::{NoteKind, Notes, Rig, Scene};

use super::lens::Lens;
use super::route::{Abilities, Route};
use super::setups::Setups;
use super::shadows::Sunlit;
use super::views::Views;
use crate::gpu::staging::Uniforms;
use crate::resident::buckets::Buckets;
use crate::resident::lights::PackedLights;
use crate::resident::thing::Choosing;
use crate::settings::{Lod, Settings, Show};
use crate::shader::flags::Flags;
use crate::target::{HostShadows, Target};

pub struct Outline {
    pub views: Views,
    pub route: Route,
    pub choosing: Choosing,
    pub lights: PackedLights,
    pub host_shadows: Option<HostShadows>,
    /// What the scene asks of every lit surface.
    scene_flags: Flags,
}

impl Outline {
    pub fn new(
        scene: &Scene,
        settings: &Settings,
        target: &Target,
        lens: Lens,
        abilities: &Abilities,
        notes: &mut Notes,
    ) -> Self {
        let lamps = scene.rig.as_ref().map_or(&[][..], Rig::lights);
        let lights = PackedLights::new(scene.active_sun(), lamps, scene.camera.position());
        lights.note_losses("lights", notes);
        let (is_lit, mut size) =
            (settings.show == Show::Colour, settings.shadow_size.clamp(64, abilities.longest_side.min(8192)));
        if target.shares_cascades {
            // They are copied in rows of 256 bytes.
            size -= size % 64;
        }
        let sunlit = Sunlit::new(scene, lights.to_sun, size)
            .filter(|_| is_lit && (target.has_colour() || target.shares_cascades));
        let host_shadows = target.host_shadows.clone().filter(|shadows| {
            let problem =
                shadows.problem().or(lights.to_sun.is_none().then(|| "the scene has no sun".into()));
            problem
                .inspect(|problem| {
                    notes.warn_of(
                        NoteKind::Target,
                        "target",
                        format!("its shadow map is not used: {problem}"),
                    )
                })
                .is_none()
        });
        let of_host = host_shadows
            .as_ref()
            .map_or(Flags::empty(), |it| Flags::HOST_SHADOWS | Flags::HOST_LAYERS.when(it.is_layered()));
        let mut detail = scene.detail;
        detail.density_scale = 1.0;
        let forced = match settings.lod {
            Lod::Auto => None,
            Lod::Off => Some(0),
            Lod::Level(level) => Some(level),
        };
        Self {
            views: Views::aim(scene, settings, lens, sunlit),
            route: abilities.route(settings, target, sunlit.map_or(0, |sunlit| sunlit.size), notes),
            choosing: Choosing { detail, forced },
            lights,
            host_shadows,
            scene_flags: match is_lit {
                true => {
                    Flags::SHADOWS.when(sunlit.is_some()) | of_host | Flags::FOG.when(scene.fog.is_some())
                }
                false => Flags::DIAGNOSTIC,
            },
        }
    }

    pub fn setups<'a>(&self, limits: &wgpu::Limits, buckets: &'a Buckets) -> Setups<'a> {
        Setups::new(
            Uniforms::new(limits),
            buckets,
            self.views.viewer.position(),
            &self.lights,
            self.scene_flags,
        )
    }
}
