//! How each of Bevy's cameras is served.

use bevy::camera::visibility::RenderLayers;
use bevy::camera::{MainPassResolutionOverride, Viewport};
use bevy::core_pipeline::Core3d;
use bevy::ecs::query::QueryData;
use bevy::ecs::schedule::ScheduleLabel;
use bevy::ecs::system::SystemParam;
use bevy::pbr::{ExtractedDirectionalLight, MeshPipelineKey, ViewKeyCache};
use bevy::prelude::*;
use bevy::render::camera::{ExtractedCamera, TemporalJitter};
use bevy::render::render_resource::PipelineCache;
use bevy::render::renderer::{RenderAdapterInfo, RenderDevice};
use bevy::render::view::ExtractedView;
use throng::{Scene, Sky, Sun, Target, ToneMapping, wgpu};

use super::host::Extracted;
use super::pipelines::{Pipelines, Shape, ViewPipelines};
use crate::convert;
use crate::log::Log;

/// Past this, four samples a pixel would take over half a gigabyte, and edges show less.
const MOST_MULTISAMPLED_PIXELS: u64 = 2560 * 1600;

/// On a view's entity, for one frame.
#[derive(Component)]
pub struct Plan {
    /// With the view's camera, and the lights for additive things.
    pub scene: Scene,
    pub target: Target,
    /// In pixels, as it is shown.
    pub size: [u32; 2],
    pub viewport: Option<Viewport>,
    pub is_supersampled: bool,
    pub has_atmosphere: bool,
    pub pipelines: ViewPipelines,
}

#[derive(QueryData)]
pub struct CameraView {
    entity: Entity,
    camera: &'static ExtractedCamera,
    view: &'static ExtractedView,
    layers: Option<&'static RenderLayers>,
    jitter: Option<&'static TemporalJitter>,
    resolution: Option<&'static MainPassResolutionOverride>,
    ambient: Option<&'static AmbientLight>,
}

#[derive(SystemParam)]
pub struct Lights<'w, 's> {
    suns: Query<'w, 's, (&'static ExtractedDirectionalLight, &'static RenderLayers)>,
    ambient: Res<'w, GlobalAmbientLight>,
}

impl Lights<'_, '_> {
    /// Throng lights additive things itself, so it is given the brightest sun and the ambient light.
    fn light(&self, scene: &mut Scene, view: &CameraViewItem) {
        let exposure = view.camera.exposure;
        let suns = self.suns.iter().filter(|sun| sun.1.intersects(view.layers.unwrap_or_default()));
        scene.sun = suns.map(|sun| sun.0).max_by(|a, b| a.illuminance.total_cmp(&b.illuminance)).map(|sun| {
            Sun::towards(sun.transform.forward().to_array())
                .colour(sun.color.to_f32_array_no_alpha())
                .intensity(sun.illuminance * exposure)
        });
        let (colour, brightness) = view
            .ambient
            .map_or((self.ambient.color, self.ambient.brightness), |own| (own.color, own.brightness));
        let ambient = convert::rgb(colour).map(|channel| channel * brightness * exposure);
        scene.sky = Sky::plain(ambient, ambient).with_occlusion(scene.sky.occlusion);
        scene.tone_mapping = if view.camera.hdr { ToneMapping::None } else { ToneMapping::Soft };
    }
}

#[derive(SystemParam)]
pub struct Gpu<'w> {
    device: Res<'w, RenderDevice>,
    adapter: Res<'w, RenderAdapterInfo>,
}

impl Gpu<'_> {
    /// Why a picture cannot be drawn at twice its width and height, if so.
    fn bar_to_supersampling(&self, size: UVec2) -> Option<&'static str> {
        if self.adapter.backend == wgpu::Backend::Gl {
            Some("OpenGL cannot choose a pixel's samples")
        } else if size.as_u64vec2().element_product() > MOST_MULTISAMPLED_PIXELS
            || 2 * size.max_element() > self.device.limits().max_texture_dimension_2d
        {
            Some("the view is too large")
        } else {
            None
        }
    }
}

pub fn plan(
    mut commands: Commands,
    (views, keys): (Query<CameraView, With<Camera3d>>, Res<ViewKeyCache>),
    (mut pipelines, cache): (ResMut<Pipelines>, Res<PipelineCache>),
    (extracted, log): (Res<Extracted>, Res<Log>),
    (lights, gpu): (Lights, Gpu),
    (mut frames, planned): (Local<u32>, Query<Entity, With<Plan>>),
) {
    *frames = frames.wrapping_add(1);
    planned.iter().for_each(|entity| _ = commands.entity(entity).try_remove::<Plan>());
    let has_things = !extracted.scene.placed().is_empty();
    for view in &views {
        let name = view.view.retained_view_entity;
        let warn = |message: &str| {
            if has_things {
                log.warn(&format!("camera {}", name.main_entity.id()), message);
            }
        };
        let Some(&key) = keys.get(&name).filter(|_| view.camera.schedule == Core3d.intern()) else {
            warn("Throng draws nothing for it, since it has a render graph other than `Core3d`");
            continue;
        };
        let size = view.resolution.map_or(view.view.viewport.zw(), |size| **size);
        let is_wanted = key.msaa_samples() > 1 && extracted.settings.multisample;
        let bar = gpu.bar_to_supersampling(size).filter(|_| is_wanted);
        bar.inspect(|bar| {
            warn(&format!(
                "Throng's things have one sample a pixel: {bar}; temporal anti-aliasing can smooth them"
            ))
        });
        let (is_supersampled, viewport) = (
            is_wanted && bar.is_none(),
            Viewport::from_viewport_and_override(view.camera.viewport.as_ref(), view.resolution),
        );
        let depths = viewport.as_ref().map_or([0.0, 1.0], |it| [it.depth.start, it.depth.end]);
        let shape =
            Shape { view: key, is_supersampled, depths: depths.map(f32::to_bits), traits: extracted.traits };
        let pipelines =
            has_things.then(|| pipelines.get(&cache, shape)).transpose().unwrap_or_else(|cause| {
                warn(&format!("Throng draws nothing for it: {cause}"));
                None
            });
        let (mut scene, scale) = (extracted.scene.clone(), 1 + u32::from(is_supersampled));
        scene.camera = convert::camera(&view.view.world_from_view, view.view.clip_from_view);
        lights.light(&mut scene, &view);
        let mut target = Target::surfaces((size * scale).to_array())
            .detail_size(view.view.viewport.zw().to_array())
            .share_motion(key.contains(MeshPipelineKey::MOTION_VECTOR_PREPASS))
            .render_layers(extracted.layers.mask(view.layers))
            .lit_pass(view.view.target_format)
            .samples(key.msaa_samples())
            .depth_range(depths[0], depths[1]);
        if let Some(jitter) = view.jitter {
            target = target.jitter((-jitter.offset * scale as f32).to_array()).frame_number(*frames);
        }
        let pipelines = pipelines.unwrap_or_default();
        commands.entity(view.entity).insert(Plan {
            scene,
            target,
            size: size.to_array(),
            viewport,
            is_supersampled,
            has_atmosphere: key.contains(MeshPipelineKey::ATMOSPHERE),
            pipelines,
        });
    }
}
