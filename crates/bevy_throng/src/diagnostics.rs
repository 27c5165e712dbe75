//! Throng's counters, as Bevy's diagnostics.

use std::sync::{Arc, Mutex, PoisonError};

use bevy::diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic};
use bevy::prelude::*;

/// The paths of Throng's diagnostics. Each is for a whole frame, and those that the GPU counts are a few frames late.
#[derive(Clone, Copy, Debug)]
pub struct ThrongDiagnostics;

impl ThrongDiagnostics {
    /// Instances on the layers of the camera that has most. For a scatter, its seeds round the camera.
    pub const INSTANCES: DiagnosticPath = DiagnosticPath::const_new("throng/instances");
    /// Instances that the cameras drew.
    pub const INSTANCES_DRAWN: DiagnosticPath = DiagnosticPath::const_new("throng/instances_drawn");
    /// Triangles that the cameras drew.
    pub const TRIANGLES_DRAWN: DiagnosticPath = DiagnosticPath::const_new("throng/triangles_drawn");
    /// Draw calls and dispatches, shadow maps included.
    pub const CALLS: DiagnosticPath = DiagnosticPath::const_new("throng/calls");
    /// Pipelines of Throng's that the frame had to wait for.
    pub const PIPELINES_COMPILED: DiagnosticPath = DiagnosticPath::const_new("throng/pipelines_compiled");
    /// Bytes of instances sent to the GPU.
    pub const BYTES_UPLOADED: DiagnosticPath = DiagnosticPath::const_new("throng/bytes_uploaded");
    /// Bytes of GPU memory that Throng holds.
    pub const GPU_BYTES: DiagnosticPath = DiagnosticPath::const_new("throng/gpu_bytes");
    /// Milliseconds of the render thread's time.
    pub const CPU_MS: DiagnosticPath = DiagnosticPath::const_new("throng/cpu_ms");
    /// Milliseconds of the GPU's time, Bevy's lighting aside. It needs `timing` in the renderer's settings.
    pub const GPU_MS: DiagnosticPath = DiagnosticPath::const_new("throng/gpu_ms");
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub instances: u64,
    pub instances_drawn: u64,
    pub triangles_drawn: u64,
    pub calls: u64,
    pub pipelines_compiled: u64,
    pub bytes_uploaded: u64,
    pub gpu_bytes: u64,
    pub cpu_ms: f64,
    pub gpu_ms: Option<f64>,
}

impl Totals {
    fn values(self) -> [(DiagnosticPath, Option<f64>); 9] {
        let count = |count: u64| Some(count as f64);
        [
            (ThrongDiagnostics::INSTANCES, count(self.instances)),
            (ThrongDiagnostics::INSTANCES_DRAWN, count(self.instances_drawn)),
            (ThrongDiagnostics::TRIANGLES_DRAWN, count(self.triangles_drawn)),
            (ThrongDiagnostics::CALLS, count(self.calls)),
            (ThrongDiagnostics::PIPELINES_COMPILED, count(self.pipelines_compiled)),
            (ThrongDiagnostics::BYTES_UPLOADED, count(self.bytes_uploaded)),
            (ThrongDiagnostics::GPU_BYTES, count(self.gpu_bytes)),
            (ThrongDiagnostics::CPU_MS, Some(self.cpu_ms)),
            (ThrongDiagnostics::GPU_MS, self.gpu_ms),
        ]
    }
}

/// Where the render world leaves its last frame's totals.
#[derive(Resource, Clone, Default)]
pub struct Letterbox(Arc<Mutex<Option<Totals>>>);

impl Letterbox {
    pub fn replace(&self, totals: Option<Totals>) -> Option<Totals> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), totals)
    }
}

pub fn plugin(app: &mut App) {
    for (path, _) in Totals::default().values() {
        app.register_diagnostic(Diagnostic::new(path));
    }
    app.init_resource::<Letterbox>().add_systems(PreUpdate, publish);
}

fn publish(letterbox: Res<Letterbox>, mut diagnostics: Diagnostics) {
    for (path, value) in letterbox.replace(None).into_iter().flat_map(Totals::values) {
        value.into_iter().for_each(|value| diagnostics.add_measurement(&path, || value));
    }
}
