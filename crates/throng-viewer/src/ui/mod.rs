//! The viewer: a picture that can be steered, and a panel of dials and counters. Its host loads what it shows.

mod app;
mod canvas;
mod content;
mod costs;
mod dials;
mod keys;
mod legend;
mod navigation;
mod overlay;
mod panel;
mod rest;
mod selection;
mod showcase;
mod snapshot;
mod window;

use std::sync::Arc;

use eframe::egui_wgpu::WgpuSetupCreateNew;
use throng::wgpu;

pub use self::app::{Request, Start, Viewer};
pub use self::canvas::target;
pub use self::content::Content;

/// Asks for all that Throng can use of a device.
pub fn device_setup() -> WgpuSetupCreateNew {
    let mut setup = WgpuSetupCreateNew::without_display_handle();
    setup.device_descriptor = Arc::new(|adapter| wgpu::DeviceDescriptor {
        required_features: throng::wanted_features(adapter),
        required_limits: throng::wanted_limits(adapter),
        ..Default::default()
    });
    setup
}
