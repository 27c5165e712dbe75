//! What each dispatch and draw binds: a bucket, a page of instances, and windows on the frame's uniforms.

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::gpu::staging::Uniforms;
use crate::layout::uniforms::{Call, Frame};
use crate::resident::buckets::{Buckets, UserTexture};
use crate::resident::lights::PackedLights;
use crate::shader::flags::Flags;
use crate::shader::groups::Offsets;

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
    has_lamps: bool,
    to_sun: Option<Vec3>,
}

pub struct Setups<'a> {
    pub uniforms: Uniforms,
    pub buckets: &'a Buckets,
    eye: DVec3,
    scene_lighting: Lighting,
    /// What the scene asks of every lit surface.
    scene_flags: Flags,
    /// For each bucket that has been set up: its lighting, and the offsets of its hooks' uniforms.
    pushed: Vec<Option<(Lighting, [u32; 2])>>,
    /// The buckets whose hooks had other uniforms in the view's last frame.
    pub earlier_uniforms: FxHashMap<u32, Vec<u8>>,
}

fn push_lights(uniforms: &mut Uniforms, lights: &PackedLights) -> Lighting {
    let offset = uniforms.push(&lights.sun);
    uniforms.extend(&lights.lamps);
    Lighting { offset, has_lamps: !lights.lamps.is_empty(), to_sun: lights.to_sun }
}

impl<'a> Setups<'a> {
    /// The uniforms start with room for the `Frame`, which is known last.
    pub fn new(
        mut uniforms: Uniforms,
        buckets: &'a Buckets,
        eye: DVec3,
        lights: &PackedLights,
        scene_flags: Flags,
    ) -> Self {
        uniforms.push(&Frame::default());
        let scene_lighting = push_lights(&mut uniforms, lights);
        Self {
            uniforms,
            buckets,
            eye,
            scene_lighting,
            scene_flags,
            pushed: vec![None; buckets.count()],
            earlier_uniforms: FxHashMap::default(),
        }
    }

    /// For what has no bucket.
    pub fn plain(&mut self, call: &Call, flags: Flags) -> Setup {
        let offsets = Offsets {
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
        let offsets =
            Offsets { call: self.uniforms.push(&call), lights: lighting.offset, user, ..Offsets::default() };
        Setup { bucket: Some(bucket), page: call.page, flags, offsets }
    }

    pub fn lit(&mut self, bucket: u32, call: Call, pass: Flags) -> Setup {
        let (mut setup, (lighting, _)) = (self.unlit(bucket, call, pass), self.push(bucket));
        let is_shadowed =
            lighting.to_sun == self.scene_lighting.to_sun && !setup.flags.contains(Flags::ADDITIVE);
        setup.flags |= (self.scene_flags - (Flags::SHADOWS | Flags::HOST_MAP).when(!is_shadowed))
            | Flags::LAMPS.when(lighting.has_lamps);
        setup
    }

    fn push(&mut self, bucket: u32) -> (Lighting, [u32; 2]) {
        let recipe = &self.buckets.get(bucket).recipe;
        *self.pushed[bucket as usize].get_or_insert_with(|| {
            let own = recipe.lights.as_ref().map(|own| PackedLights::new(own.0.0, &own.0.1, self.eye));
            let lighting = own.map_or(self.scene_lighting, |own| push_lights(&mut self.uniforms, &own));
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
