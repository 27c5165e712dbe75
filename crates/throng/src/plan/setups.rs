//! What each dispatch and draw binds: a bucket, a page of instances, and windows on the frame's uniforms.

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;
use throng_scene::{NoteKind, Notes, Rig};

use super::aside::Aside;
use crate::gpu::staging::Uniforms;
use crate::layout::light::Lamp;
use crate::layout::uniforms::{Call, Frame};
use crate::resident::buckets::{Buckets, UserTexture};
use crate::resident::lights::PackedLights;
use crate::shader::flags::Flags;
use crate::shader::groups::{Group, Offsets};

#[derive(Clone, Copy, Default)]
pub struct Setup {
    /// `None` for what draws no thing, such as the sky.
    pub bucket: Option<u32>,
    pub page: u32,
    pub flags: Flags,
    pub offsets: Offsets,
}

#[derive(Clone, Copy)]
struct Lighting {
    offset: u32,
    /// Those of `LAMPS`, `CLUSTERED` and `LAMP_SHADOWS` that it has.
    flags: Flags,
    to_sun: Option<Vec3>,
}

pub struct Setups<'a> {
    pub uniforms: Uniforms,
    pub buckets: &'a Buckets,
    eye: DVec3,
    scene_lights: &'a PackedLights,
    scene_lighting: Lighting,
    /// The textures that a stage may read.
    most_textures: u32,
    /// What some bucket has had to go without.
    dropped: Flags,
    /// The offset of the frame that new setups see, and the copies that have been made of it.
    pub frame: u32,
    pub asides: Vec<(u32, Aside)>,
    /// What the scene asks of every lit surface.
    scene_flags: Flags,
    /// For each bucket that has been set up: its lighting, and the offsets of its hooks' uniforms.
    pushed: Vec<Option<(Lighting, [u32; 2])>>,
    /// The buckets whose hooks had other uniforms in the view's last frame.
    pub earlier_uniforms: FxHashMap<u32, Vec<u8>>,
}

const OF_LAMPS: Flags = Flags::LAMPS.union(Flags::CLUSTERED).union(Flags::LAMP_SHADOWS);

/// `flags` are how the lamps are found and shadowed.
fn push_lights(uniforms: &mut Uniforms, lights: &PackedLights, flags: Flags) -> Lighting {
    let offset = uniforms.push(&lights.sun);
    match flags.contains(Flags::CLUSTERED) {
        true => uniforms.extend::<Lamp>(&lights.lamps[..lights.sun.casting_count as usize]),
        false => uniforms.extend(&lights.listed()),
    }
    Lighting {
        offset,
        flags: (flags & OF_LAMPS) | Flags::LAMPS.when(!lights.lamps.is_empty()),
        to_sun: lights.to_sun,
    }
}

impl<'a> Setups<'a> {
    /// The uniforms start with room for the `Frame`, which is known last.
    pub fn new(
        limits: &wgpu::Limits,
        buckets: &'a Buckets,
        eye: DVec3,
        lights: &'a PackedLights,
        scene_flags: Flags,
    ) -> Self {
        let mut uniforms = Uniforms::new(limits);
        uniforms.push(&Frame::default());
        let scene_lighting = push_lights(&mut uniforms, lights, scene_flags);
        Self {
            uniforms,
            buckets,
            eye,
            scene_lights: lights,
            scene_lighting,
            most_textures: limits.max_sampled_textures_per_shader_stage,
            dropped: Flags::empty(),
            frame: 0,
            asides: Vec::new(),
            scene_flags,
            pushed: vec![None; buckets.count()],
            earlier_uniforms: FxHashMap::default(),
        }
    }

    /// Makes room for a copy of the frame, and returns its offset.
    pub fn set_aside(&mut self, aside: Aside) -> u32 {
        self.asides.push_mut((self.uniforms.push(&Frame::default()), aside)).0
    }

    /// For what has no bucket.
    pub fn plain(&mut self, call: &Call, flags: Flags) -> Setup {
        let offsets = Offsets {
            frame: self.frame,
            call: self.uniforms.push(call),
            lights: self.scene_lighting.offset,
            ..Offsets::default()
        };
        Setup { bucket: None, page: call.page, flags, offsets }
    }

    /// For finding what covers each pixel. `pass` has the flags of the pass.
    pub fn unlit(&mut self, bucket: u32, mut call: Call, pass: Flags) -> Setup {
        let (recipe, (lighting, user)) = (&self.buckets.get(bucket).recipe, self.push(bucket));
        if let Some(custom) = &recipe.custom {
            call.user_layers =
                custom.textures.each_ref().map(|texture| texture.as_ref().map_or(0, UserTexture::layer));
        }
        // Shadows change level at once.
        let flags =
            (recipe.flags | pass) - Flags::FADE.when(pass.contains(Flags::CASTERS) && !recipe.fades_out);
        let offsets = Offsets {
            frame: self.frame,
            call: self.uniforms.push(&call),
            lights: lighting.offset,
            user,
            ..Offsets::default()
        };
        Setup { bucket: Some(bucket), page: call.page, flags, offsets }
    }

    pub fn lit(&mut self, bucket: u32, call: Call, pass: Flags) -> Setup {
        let (mut setup, (lighting, _)) = (self.unlit(bucket, call, pass), self.push(bucket));
        let is_shadowed =
            lighting.to_sun == self.scene_lighting.to_sun && !setup.flags.contains(Flags::ADDITIVE);
        setup.flags |= (self.scene_flags - OF_LAMPS - (Flags::SHADOWS | Flags::HOST_MAP).when(!is_shadowed))
            | lighting.flags;
        // A hook's textures may leave no room for all the rest, beside the two of the pass's own.
        let is_crowded = |flags: Flags| {
            flags.intersects(Flags::USER_TEXTURES)
                && Group::frame(flags).textures() + Group::maps(flags).textures() + 2 > self.most_textures
        };
        for optional in [Flags::LAMP_SHADOWS, Flags::OCCLUDED, Flags::SKY_MAP] {
            if setup.flags.contains(optional) && is_crowded(setup.flags) {
                setup.flags -= optional;
                self.dropped |= optional;
            }
        }
        setup
    }

    /// Says what some things in view have gone without.
    pub fn note_losses(&self, notes: &mut Notes) {
        const CROWDED: &str = "its shader's textures leave this device no room to bind more";
        for (flag, kind, loss, cause) in [
            (Flags::LAMP_SHADOWS, NoteKind::Lights, "has no shadows from lamps", CROWDED),
            (Flags::OCCLUDED, NoteKind::SkyOcclusion, "has no sky occlusion", CROWDED),
            (Flags::SKY_MAP, NoteKind::Sky, "is lit by the sky's plain colours", CROWDED),
            (
                Flags::CLUSTERED,
                NoteKind::Lights,
                "is lit by only the 128 brightest lamps",
                "its shader moves or makes a `Surface`",
            ),
        ] {
            if self.dropped.contains(flag) {
                notes.warn_of(kind, "shader", format!("a thing in view {loss}: {cause}"));
            }
        }
    }

    fn push(&mut self, bucket: u32) -> (Lighting, [u32; 2]) {
        let recipe = &self.buckets.get(bucket).recipe;
        *self.pushed[bucket as usize].get_or_insert_with(|| {
            let own = recipe
                .lights
                .as_ref()
                .map(|own| PackedLights::new(own.0.0, &own.0.1, self.eye, Rig::MAX_LIGHTS));
            // The grid has only the lamps that shine into the view, and such a hook may ask about anywhere.
            let roams = recipe.custom.as_ref().is_some_and(|custom| custom.hooks.roams);
            let lighting = match own {
                Some(own) => push_lights(&mut self.uniforms, &own, Flags::empty()),
                None if roams && self.scene_flags.contains(Flags::CLUSTERED) => {
                    self.dropped |= Flags::CLUSTERED.when(self.scene_lights.lamps.len() > Rig::MAX_LIGHTS);
                    push_lights(&mut self.uniforms, self.scene_lights, self.scene_flags - Flags::CLUSTERED)
                }
                None => self.scene_lighting,
            };
            let now = recipe.custom.as_ref().map_or(0, |custom| self.uniforms.push_bytes(&custom.uniforms));
            (
                lighting,
                [
                    now,
                    self.earlier_uniforms.get(&bucket).map_or(now, |bytes| self.uniforms.push_bytes(bytes)),
                ],
            )
        })
    }
}
