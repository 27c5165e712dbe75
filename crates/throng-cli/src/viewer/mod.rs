//! `throng view`: a window on a scene, a model or the gallery.

mod app;
mod canvas;
mod content;
mod costs;
mod dials;
mod loader;
mod navigation;
mod overlay;
mod panel;
mod selection;
mod showcase;
mod window;

use std::sync::Arc;

use eframe::egui::{Theme, ViewportBuilder};
use eframe::egui_wgpu::{WgpuSetup, WgpuSetupCreateNew};
use throng::{Gpu, wgpu};

use self::app::{Ending, Viewer};
use crate::args::View;
use crate::console::{Console, print_json};
use crate::failure::{Failure, Outcome};
use crate::gallery;
use crate::stage::Subject;

pub fn run(args: &View, console: &mut Console) -> Outcome {
    // A mistyped name is better answered here than in a window.
    if !args.scene.exists() && gallery::find(&args.scene).is_none() && !content::is_built_in(&args.scene) {
        Subject::open(&args.scene, &args.switches, throng::Progress::new())?;
    }
    let [width, height] = args.switches.size.map(|side| side.min(8192) as f32);
    let viewport = ViewportBuilder::default().with_inner_size([width, height]).with_app_id("throng");
    let mut options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    options.wgpu_options.wgpu_setup = device_setup(args.switches.adapter.as_deref())?;

    let mut ending = Ending::default();
    let create: eframe::AppCreator = Box::new(|window| {
        // A second layout pass would render the scene twice.
        window.egui_ctx.options_mut(|options| options.max_passes = std::num::NonZeroUsize::MIN);
        window.egui_ctx.set_theme(Theme::Dark);
        let gpu = window.wgpu_render_state.clone().ok_or("the window has no graphics device")?;
        Ok(Box::new(Viewer::new(gpu, args.scene.clone(), args.switches.clone(), &mut ending)))
    });
    eframe::run_native("Throng", options, create).map_err(|error| {
        let cause = match error {
            eframe::Error::WinitEventLoop(_) => "there is no display to open a window on".to_owned(),
            other => format!("no window could be opened ({other})"),
        };
        let scene = args.scene.display();
        Failure::Other(format!(
            "{cause}; to draw a picture without one: throng render {scene} -o picture.png"
        ))
    })?;

    console.notes(&ending.notes);
    if !args.switches.json {
        return Ok(());
    }
    let mut report = ending.report.unwrap_or_default();
    report["notes"] = console.take_notes();
    print_json(&report)
}

/// Asks for all that Throng can use, on the adapter that `--adapter` names.
fn device_setup(adapter: Option<&str>) -> Outcome<WgpuSetup> {
    let mut setup = WgpuSetupCreateNew::without_display_handle();
    setup.device_descriptor = Arc::new(|adapter| wgpu::DeviceDescriptor {
        required_features: throng::wanted_features(adapter),
        required_limits: throng::wanted_limits(adapter),
        ..Default::default()
    });
    if adapter.is_some() {
        // The window has its own list of adapters, whose order may differ.
        let wanted = Gpu::open(adapter, None)?.adapter().get_info();
        setup.native_adapter_selector = Some(Arc::new(move |adapters, surface| {
            let fits = |adapter: &&wgpu::Adapter| {
                let info = adapter.get_info();
                (&info.name, info.backend) == (&wanted.name, wanted.backend)
                    && surface.is_none_or(|surface| adapter.is_surface_supported(surface))
            };
            adapters
                .iter()
                .find(fits)
                .cloned()
                .ok_or_else(|| format!("{} cannot draw to this display", wanted.name))
        }));
    }
    Ok(WgpuSetup::CreateNew(setup))
}
