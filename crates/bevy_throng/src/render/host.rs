//! The renderer, and what it has been told and has said.

use std::collections::VecDeque;

use bevy::camera::ShadowLodOrigin;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::render_resource::CommandEncoder;
use bevy::render::renderer::{RenderAdapter, RenderDevice, RenderQueue};
use bevy::render::view::RetainedViewEntity;
use throng::{Frame, Measurement, Renderer, Scene, Target, ViewHandle};

use crate::diagnostics::{Letterbox, Totals};
use crate::log::Log;
use crate::scene::{LayerBits, Stated, Traits};
use crate::settings::ThrongSettings;

/// The renderer frees what it has not used for 120 frames, and its pools then take a few more to shrink.
const IDLE_FRAMES: u32 = 150;

/// The main world's part.
#[derive(Resource, Default)]
pub struct Extracted {
    pub scene: Scene,
    pub layers: LayerBits,
    pub traits: Traits,
    pub settings: ThrongSettings,
    /// The camera that the user has chosen for lamps' shadows to take their detail from.
    pub shadow_viewer: Option<Entity>,
}

pub fn extract(
    mut extracted: ResMut<Extracted>,
    stated: Extract<Res<Stated>>,
    settings: Extract<Res<ThrongSettings>>,
    viewers: Extract<Query<Entity, With<ShadowLodOrigin>>>,
) {
    *extracted = Extracted {
        scene: stated.scene.clone(),
        layers: stated.layers.clone(),
        traits: stated.traits,
        settings: settings.clone(),
        shadow_viewer: viewers.iter().next(),
    };
}

#[derive(Default)]
struct View {
    handle: ViewHandle,
    is_used: bool,
    is_camera: bool,
    measured: Option<Measurement>,
}

#[derive(Resource)]
pub struct Host {
    renderer: Renderer,
    views: HashMap<RetainedViewEntity, View>,
    /// The calls whose measurements are still to come.
    awaited: VecDeque<(u64, RetainedViewEntity)>,
    totals: Totals,
    idle_frames_left: u32,
    /// How many entries the scene had when it was last idle.
    idle_entries: usize,
    log: Log,
    /// That of the camera that is being drawn.
    pub frame: Option<Frame>,
}

/// It runs again if Bevy opens another device.
pub fn start(
    mut commands: Commands,
    adapter: Res<RenderAdapter>,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
    log: Res<Log>,
) {
    let (renderer, (views, awaited, totals)) =
        (Renderer::new(&adapter, device.wgpu_device(), &queue), default());
    commands.insert_resource(Host {
        renderer,
        views,
        awaited,
        totals,
        idle_frames_left: 0,
        idle_entries: 0,
        log: log.clone(),
        frame: None,
    });
}

impl Host {
    pub fn renderer(&mut self, settings: &ThrongSettings) -> &mut Renderer {
        let own = self.renderer.settings_mut();
        own.clone_from(&settings.renderer);
        // Bevy submits once, at the end of its frame.
        (own.temporal, own.submit_large_uploads) = (false, false);
        &mut self.renderer
    }

    pub fn prepare(
        &mut self,
        encoder: &mut CommandEncoder,
        (scene, settings): (&Scene, &ThrongSettings),
        (name, is_camera): (RetainedViewEntity, bool),
        target: Target,
    ) -> Frame {
        let view = self.views.entry(name).or_default();
        (view.is_used, view.is_camera) = (true, is_camera);
        let target = target.view(&view.handle);
        let frame = self.renderer(settings).prepare(encoder, scene, &target);
        self.idle_frames_left = IDLE_FRAMES;
        let (report, totals) = (frame.report(), &mut self.totals);
        self.log.notes(&report.notes);
        self.awaited.push_back((report.frame, name));
        totals.instances = totals.instances.max(report.instances * u64::from(is_camera));
        totals.calls += report.draws + report.dispatches;
        totals.bytes_uploaded += report.bytes_uploaded;
        totals.pipelines_compiled += report.pipelines_compiled;
        totals.cpu_ms += report.cpu_ms;
        totals.gpu_bytes = report.gpu_bytes;
        frame
    }

    /// With no things or no cameras it is given no views, but still needs frames in which to free its memory.
    fn idle(&mut self, scene: &Scene, device: &RenderDevice, queue: &RenderQueue) {
        if std::mem::replace(&mut self.idle_entries, scene.placed().len()) != scene.placed().len() {
            self.idle_frames_left = IDLE_FRAMES;
        }
        let Some(left) = self.idle_frames_left.checked_sub(1) else { return };
        let mut encoder = device.create_command_encoder(&default());
        let frame = self.renderer.prepare(&mut encoder, scene, &Target::prepass([1, 1]).render_layers(0));
        (self.idle_frames_left, self.totals.gpu_bytes) = (left, frame.report().gpu_bytes);
        queue.submit([encoder.finish()]);
    }

    fn take_measurements(&mut self) {
        /// A call that could not be drawn is never measured.
        const MOST_AWAITED: usize = 4096;
        for measured in self.renderer.measurements() {
            let found = self.awaited.iter().position(|call| call.0 == measured.frame);
            if let Some(view) = found.and_then(|at| self.views.get_mut(&self.awaited.remove(at)?.1)) {
                view.measured = Some(measured);
            }
        }
        self.awaited.drain(..self.awaited.len().saturating_sub(MOST_AWAITED));
    }
}

pub fn end_frame(
    mut host: ResMut<Host>,
    mut extracted: ResMut<Extracted>,
    letterbox: Res<Letterbox>,
    (device, queue): (Res<RenderDevice>, Res<RenderQueue>),
) {
    host.frame = None;
    host.views.retain(|_, view| std::mem::take(&mut view.is_used));
    if host.views.is_empty() {
        host.idle(&extracted.scene, &device, &queue);
    }
    // While a scene holds a batch, editing that copies it.
    extracted.scene = default();
    host.take_measurements();
    let next = Totals { gpu_bytes: host.totals.gpu_bytes, ..default() };
    let mut totals = std::mem::replace(&mut host.totals, next);
    for (view, measured) in host.views.values().filter_map(|view| Some((view, view.measured.as_ref()?))) {
        if view.is_camera {
            totals.instances_drawn += measured.counters.instances_drawn;
            totals.triangles_drawn += measured.counters.triangles_drawn;
        }
        measured.gpu_ms.into_iter().for_each(|ms| *totals.gpu_ms.get_or_insert_default() += ms);
    }
    letterbox.replace(Some(totals));
}
