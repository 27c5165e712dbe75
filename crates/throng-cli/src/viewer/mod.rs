//! `throng view`: a window on a scene, a model or the gallery.

mod desktop;
mod loader;

use std::sync::Arc;

use eframe::egui::ViewportBuilder;
use eframe::egui_wgpu::WgpuSetup;
use throng::{Gpu, Model, wgpu};
use throng_viewer::gallery;

use self::desktop::{Desktop, Ending};
use crate::args::View;
use crate::console::{Console, print_json};
use crate::failure::{Failure, Outcome};
use crate::stage::open_subject;

pub fn run(args: &View, console: &mut Console) -> Outcome {
    let is_built_in = args.scene.to_str().is_some_and(|name| Model::BUILTINS.contains(&name));
    // A mistyped name is better answered here than in a window.
    if !args.scene.exists() && gallery::find(&args.scene).is_none() && !is_built_in {
        open_subject(&args.scene, &args.switches, throng::Progress::new())?;
    }
    let [width, height] = args.switches.size.map(|side| side.min(8192) as f32);
    let viewport = ViewportBuilder::default().with_inner_size([width, height]).with_app_id("throng");
    let mut options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    options.wgpu_options.wgpu_setup = device_setup(args.switches.adapter.as_deref())?;

    let mut ending = Ending::default();
    let create: eframe::AppCreator = Box::new(|window| {
        Ok(Box::new(Desktop::new(window, args.scene.clone(), args.switches.clone(), &mut ending)?))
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

/// On the adapter that `--adapter` names.
fn device_setup(adapter: Option<&str>) -> Outcome<WgpuSetup> {
    let mut setup = throng_viewer::ui::device_setup();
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
