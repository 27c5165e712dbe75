//! What is settled about a frame before anything in it is looked at. Warming goes by this too.

use throng_scene::cull::View;
use throng_scene::{NoteKind, Notes, Placed, Rig, Scene};

use super::air::{Atmosphere, SkySource, air_flags};
use super::lamp_shadows::LampShadows;
use super::lens::Lens;
use super::route::{Abilities, Route};
use super::setups::Setups;
use super::shadows::Sunlit;
use super::views::Views;
use crate::resident::buckets::Buckets;
use crate::resident::lights::PackedLights;
use crate::resident::materials::materials_of;
use crate::resident::thing::Choosing;
use crate::resident::transparency::may_be_seen_through;
use crate::settings::{Lod, Settings, Show};
use crate::shader::flags::Flags;
use crate::target::{HostShadows, Target};

/// With no more lamps than this, trying each costs less than finding those that are near.
const FEW_LAMPS: usize = 12;
/// Their rows fill a quarter of the smallest texture that a device may have.
const MOST_LAMPS: usize = 1 << 17;

pub struct Outline {
    pub views: Views,
    pub route: Route,
    pub choosing: Choosing,
    pub lights: PackedLights,
    pub host_shadows: Option<HostShadows>,
    pub sky: Option<SkySource>,
    /// Whether there is colour for transparent things to be blended into, or a host to light them.
    pub draws_layers: bool,
    /// What the scene asks of every lit surface.
    pub scene_flags: Flags,
}

fn is_transparent(placed: &Placed) -> bool {
    let mut materials = materials_of(&placed.model, &placed.style);
    placed.style.visible && materials.any(|material| may_be_seen_through(&placed.style, material))
}

/// What the scene's lamps ask of shaders, from wherever they are seen.
fn lamp_flags(scene: &Scene, lights: &PackedLights, notes: &mut Notes) -> Flags {
    let wanted = scene.rig.as_ref().map_or(0, Rig::shadows);
    if wanted > Rig::MAX_SHADOWS {
        notes.warn_of(
            NoteKind::Lights,
            "lights",
            format!("only {} lamps cast shadows, not {wanted}", Rig::MAX_SHADOWS),
        );
    }
    let endless = lights.lamps.iter().filter(|lamp| lamp.per_range_squared <= 0.0).count();
    if endless > Rig::MAX_LIGHTS {
        let message = format!(
            "{endless} lights have no range, so each is shaded at every pixel; one with a range costs only where it shines"
        );
        notes.warn_of(NoteKind::Lights, "lights", message);
    }
    Flags::CLUSTERED.when(lights.lamps.len() > FEW_LAMPS)
        | Flags::LAMP_SHADOWS
            .when(wanted > 0 && lights.lamps.iter().any(|lamp| lamp.per_range_squared >= 0.0))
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
        let sun = scene.active_sun().map(|sun| Atmosphere::of(scene).map_or(sun, |air| air.dim(sun)));
        let mut lights = PackedLights::new(sun, lamps, scene.camera.position(), MOST_LAMPS);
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
        let has_layers = || scene.placed().iter().any(is_transparent);
        let route =
            abilities.route(settings, target, sunlit.map_or(0, |sunlit| sunlit.size), has_layers, notes);
        let has_colour = target.lit_format().is_some() && !lens.casters_only;
        let (has_light, draws_layers) = (is_lit && has_colour, has_colour || lens.is_shared);
        let sky = has_light.then(|| SkySource::of(scene, abilities.features, notes)).flatten();
        let scene_flags = match is_lit {
            true => {
                Flags::SHADOWS.when(sunlit.is_some())
                    | of_host
                    | air_flags(scene)
                    | Flags::SKY_MAP.when(sky.is_some())
                    | Flags::OCCLUDED
                        .when(scene.sky.occlusion && (has_light || lens.sheets.contains(Flags::SURFACES)))
                    | lamp_flags(scene, &lights, notes).when(has_light)
            }
            false => Flags::DIAGNOSTIC,
        } | Flags::SHARED.when(lens.is_shared);
        let casting =
            scene.rig.as_ref().filter(|_| scene_flags.contains(Flags::LAMP_SHADOWS)).map_or(0, Rig::shadows);
        let faces = |camera: &View| LampShadows::choose(&mut lights, casting, camera, (size / 4).max(64));
        let views = Views::aim(scene, settings, lens, sunlit, faces);
        Self {
            views,
            route,
            choosing: Choosing { detail, forced },
            lights,
            host_shadows,
            sky,
            draws_layers,
            scene_flags,
        }
    }

    pub fn setups<'a>(&'a self, limits: &wgpu::Limits, buckets: &'a Buckets) -> Setups<'a> {
        Setups::new(limits, buckets, self.views.viewer.position(), &self.lights, self.scene_flags)
    }
}
