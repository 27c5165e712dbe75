//! The sky and the air: which sky a scene has, what it does to the sun, and the uniforms that follow.

use glam::{Vec2, Vec3};
use throng_scene::internal::Surroundings;
use throng_scene::{Environment, Fog, NoteKind, Notes, Scene, Sky, Sun};

use crate::layout::light::{Air, DUST_HEIGHT, EARTH_RADIUS, Filtering, MOLECULE_HEIGHT};
use crate::resident::host_texture::host_cube;
use crate::resident::lights::sunlight_of;
use crate::shader::flags::Flags;

/// The light that a metre of each stops at sea level. Ozone lies higher, and is counted here as if it lay among the molecules.
const MOLECULES: Vec3 = Vec3::new(5.8e-6, 13.5e-6, 33.1e-6);
const OZONE: Vec3 = Vec3::new(2.4e-6, 2.4e-6, 0.1e-6);
/// On a clear day, when hills can be seen at about 60 km.
const DUST: f32 = 5e-5;
/// The sun's disc: its radius in radians, and its light over the sun's. The true 15,000 would overflow half floats.
const SUN_RADIUS: f32 = 0.004_65;
const DISC_BRIGHTNESS: f32 = 60.0;
/// The logarithm of no density at all.
const CLEAR: Vec2 = Vec2::new(-80.0, 0.0);

/// The air of a physical sky, and the sun that lights it.
#[derive(Clone, Copy, PartialEq)]
pub struct Atmosphere {
    pub to_sun: Vec3,
    /// The sun's, straight overhead.
    pub light: Vec3,
    dust: f32,
}

/// What a sky map is made from.
#[derive(Clone)]
pub enum SkySource {
    Environment(Environment),
    Atmosphere(Atmosphere),
}

impl Atmosphere {
    /// `None` unless the sky is physical. With no sun it is night.
    pub fn of(scene: &Scene) -> Option<Self> {
        let (to_sun, light) = scene.active_sun().and_then(sunlight_of).unwrap_or((Vec3::Y, Vec3::ZERO));
        let haze = if scene.sky.haze.is_nan() { 1.0 } else { scene.sky.haze.clamp(0.0, 100.0) };
        scene.sky.physical.then_some(Self { to_sun, light: light.max(Vec3::ZERO), dust: DUST * haze })
    }

    /// The share of the sun's light that gets to the ground, beside what would from overhead. `atmosphere.wgsl` has the same.
    fn transmittance(&self) -> Vec3 {
        let more_air = |height: f32| {
            let level = (std::f32::consts::FRAC_PI_2 * EARTH_RADIUS / height).sqrt();
            height * (level / ((level - 1.0) * self.to_sun.y.max(0.0) + 1.0) - 1.0)
        };
        let above_horizon = (0.5 + self.to_sun.y / (4.0 * SUN_RADIUS)).clamp(0.0, 1.0);
        (-(MOLECULES + OZONE) * more_air(MOLECULE_HEIGHT) - self.dust * more_air(DUST_HEIGHT)).exp()
            * above_horizon
    }

    pub fn dim(&self, sun: Sun) -> Sun {
        sun.colour((Vec3::from(sun.colour) * self.transmittance()).into())
    }

    /// For a map that is to be multiplied by the brightest of the sun's channels.
    pub fn filtering(&self) -> Filtering {
        let colour = self.light / self.light.max_element().max(f32::MIN_POSITIVE);
        Filtering {
            to_sun: self.to_sun,
            dust: self.dust,
            molecules: MOLECULES,
            ozone: OZONE,
            colour,
            ..Filtering::default()
        }
    }
}

impl SkySource {
    /// `None` for a plain sky. `features` are the device's.
    pub fn of(scene: &Scene, features: wgpu::Features, notes: &mut Notes) -> Option<Self> {
        let is_usable = |environment: &&Environment| {
            let problem = match environment.surroundings().0 {
                _ if !(environment.intensity.is_finite() && environment.rotation.is_finite()) => {
                    Some("its intensity or rotation is not a number".into())
                }
                Surroundings::Cube(object) => host_cube(object, features).err(),
                Surroundings::Panorama(..) => None,
            };
            problem
                .inspect(|cause| {
                    notes.error_of(NoteKind::Sky, "environment", format!("it is not used: {cause}"))
                })
                .is_none()
        };
        if let Some(environment) = scene.environment.as_ref().filter(is_usable) {
            return Some(Self::Environment(environment.clone()));
        }
        if scene.sky.physical && scene.active_sun().is_none() {
            notes.warn_of(
                NoteKind::Sky,
                "sky",
                "it is black: a physical sky is lit by the sun, and there is none",
            );
        }
        Atmosphere::of(scene).map(Self::Atmosphere)
    }
}

/// What the air asks of shaders.
pub fn air_flags(scene: &Scene) -> Flags {
    let is_uneven = scene.sky.physical || scene.fog.is_some_and(|fog| thinning(fog.half_height) > 0.0);
    Flags::FOG.when(scene.fog.is_some() || is_uneven) | Flags::HAZE.when(is_uneven)
}

/// The light that a metre of it stops, at its base. 95% is lost by its distance.
pub fn fog_density(fog: Fog) -> f32 {
    3.0 / fog.distance.max(1e-6)
}

/// What the logarithm of a density falls by in a metre.
fn thinning(half_height: f32) -> f32 {
    if half_height > 0.0 { std::f32::consts::LN_2 / half_height.max(1e-3) } else { 0.0 }
}

/// The shares of a plain sky's background and of its ambient light in a mirror. The background is shown as it is unless
/// it is far from the light: a backdrop lights nothing by being bright, nor blackens metal by being dark.
fn in_a_mirror(sky: &Sky) -> (f32, f32) {
    let mean = |colours: &[[f32; 3]]| colours.as_flattened().iter().sum::<f32>() / colours.len() as f32;
    let background = mean(&[sky.zenith, sky.zenith, sky.horizon, sky.ground, sky.ground]).max(1e-9);
    let ambient = mean(&[sky.light_above, sky.light_below]).max(1e-18);
    ((4.0 * ambient / background).min(1.0), (1.0 - 4.0 * background / ambient).max(0.0))
}

/// All but what depends on the sky map. A pixel in the middle of the view is `pixel_angle` radians across.
pub fn air_of(scene: &Scene, source: Option<&SkySource>, pixel_angle: f32) -> Air {
    let profile = |density: f32, base: f64, per_metre: f32| {
        let above = (scene.camera.position().y - if base.is_finite() { base } else { 0.0 }) as f32;
        if density > 0.0 { Vec2::new(density.ln() - per_metre * above, per_metre) } else { CLEAR }
    };
    let (atmosphere, (gain, fill)) = (Atmosphere::of(scene), in_a_mirror(&scene.sky));
    let sun_disc = match source {
        Some(SkySource::Atmosphere(air)) => air.light * air.transmittance() * DISC_BRIGHTNESS,
        _ => Vec3::ZERO,
    };
    // Air is no thicker below sea level, where a scene may lie for no reason of altitude.
    let of_land = |density, height: f32| {
        let eye = scene.camera.position().y;
        profile(density, eye.min(0.0), height.recip())
    };
    Air {
        gain,
        fill,
        sun_radius: SUN_RADIUS.max(pixel_angle),
        sun_edge: pixel_angle.max(1e-6),
        sun_disc,
        molecules: if atmosphere.is_some() { MOLECULES } else { Vec3::ZERO },
        fog: scene.fog.map_or(CLEAR, |fog| profile(fog_density(fog), fog.base, thinning(fog.half_height))),
        dust: of_land(atmosphere.map_or(0.0, |air| air.dust), DUST_HEIGHT),
        molecule_profile: of_land(1.0, MOLECULE_HEIGHT),
        ..Air::default()
    }
}
