//! The uniform structs of `bindings.wgsl` and `occlusion.wgsl`, where the fields are explained.

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Mat4, Vec2, Vec3, Vec4};
use throng_scene::Rig;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ViewValues {
    pub clip_from_position: Mat4,
    pub position_from_clip: Mat4,
    pub eye_tile: IVec3,
    pub show: u32,
    pub eye_offset: Vec3,
    pub time: f32,
    pub right: Vec3,
    pub exposure: f32,
    pub up: Vec3,
    pub tone_mapped: u32,
    pub back: Vec3,
    pub orthographic: u32,
    pub to_viewer: Vec3,
    pub first_pixel: u32,
    pub size: Vec2,
    pub noise: u32,
    pub cascade: u32,
    pub zenith: Vec3,
    pub fog_density: f32,
    pub horizon: Vec3,
    pub shadow_size: f32,
    pub ground: Vec3,
    pub sway_phase: f32,
    pub light_above: Vec3,
    pub gust_phase: f32,
    pub light_below: Vec3,
    pub flutter_phase: f32,
    pub wind: Vec3,
    pub far_depth: f32,
    pub sky_rays: [Vec4; 3],
    pub cascade_ends: Vec4,
    pub cascade_texels: Vec4,
    pub cascade_rows: [Vec4; 9],
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct DrawValues {
    pub colour: Vec3,
    pub group: u32,
    pub sphere: Vec4,
    pub reach: Vec3,
    pub upright: u32,
    pub playback: [u32; 4],
    pub sway: f32,
    pub root_height: f32,
    pub per_height: f32,
    pub held_pose: u32,
    pub bin: u32,
    pub level: u32,
    pub impostor_views: u32,
    pub owner: u32,
    pub last_view: f32,
    pub view_step: f32,
    pub view_size: f32,
    pub snug: u32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct MaterialValues {
    pub colour: Vec4,
    pub emissive: Vec3,
    pub cutoff: f32,
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub tint_low: Vec3,
    pub specular: f32,
    pub tint_high: Vec3,
    pub translucency: f32,
    pub map_rows: [Vec4; 12],
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct LampValues {
    pub position: Vec3,
    pub per_range_squared: f32,
    pub light: Vec3,
    pub cone_scale: f32,
    pub direction: Vec3,
    pub cone_offset: f32,
}

/// The start of `Lights`. Only the lamps in use are written after it.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SunValues {
    pub to_sun: Vec3,
    pub lamp_count: u32,
    pub sun_light: Vec3,
    pub unused: u32,
}

pub type LightsValues = (SunValues, [LampValues; Rig::MAX_LIGHTS]);

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Occluder {
    pub clip_from_position: Mat4,
    pub size: [u32; 2],
    pub first: u32,
    pub present: u32,
}

/// The dynamic offsets of group 0, in binding order.
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Offsets {
    pub view: u32,
    pub draw: u32,
    pub material: u32,
    pub lights: u32,
    pub user: u32,
    pub work: u32,
}

impl Offsets {
    pub fn as_slice(&self) -> &[u32] {
        bytemuck::cast_ref::<_, [u32; 6]>(self)
    }
}
