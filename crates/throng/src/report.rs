//! What the renderer says back.

use throng_scene::{Counters, Notes};

use crate::settings::Raster;
use crate::tier::Tier;

/// What is known of a frame as soon as it is recorded.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The frame's number, counting this renderer's calls from 1.
    pub frame: u64,
    /// The tier that drew it.
    pub tier: Tier,
    /// The rasteriser that drew it; never `Auto`.
    pub raster: Raster,
    /// Instances in the scene's visible things. For a scatter, the seeds in its ring.
    pub instances: u64,
    /// Draw calls, in every pass and view. For a [`Frame`](crate::Frame), they include one call of its `draw`.
    pub draws: u64,
    /// Compute dispatches, in every pass and view.
    pub dispatches: u64,
    /// Pipelines that the call had to wait for. A [`Warmer`](crate::Warmer) makes them beforehand.
    pub pipelines_compiled: u64,
    /// Bytes of instance data sent to the GPU.
    pub bytes_uploaded: u64,
    /// Bytes of buffers and textures that the renderer holds on the GPU, staging aside.
    pub gpu_bytes: u64,
    /// Milliseconds of CPU time that the call took.
    pub cpu_ms: f64,
    /// What could not be given. A note lasts as long as its cause.
    pub notes: Notes,
    /// The latest measurement to arrive, usually of a frame or two ago.
    pub measured: Option<Measurement>,
}

impl Report {
    pub(crate) fn empty(frame: u64, tier: Tier) -> Self {
        Self {
            frame,
            tier,
            raster: Raster::Hardware,
            instances: 0,
            draws: 0,
            dispatches: 0,
            pipelines_compiled: 0,
            bytes_uploaded: 0,
            gpu_bytes: 0,
            cpu_ms: 0.0,
            notes: Notes::default(),
            measured: None,
        }
    }
}

/// What the GPU says of a frame, once it has drawn it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// The [`Report::frame`] it belongs to.
    pub frame: u64,
    /// What the camera's view drew.
    pub counters: Counters,
    /// Milliseconds from the first pass's start to the last one's end. `None` unless
    /// [`Settings::timing`](crate::Settings::timing) is on and the device's timestamps can be trusted.
    pub gpu_ms: Option<f64>,
    /// Milliseconds for each pass, in order. Empty when `gpu_ms` is `None`.
    pub passes: Vec<(&'static str, f64)>,
}
