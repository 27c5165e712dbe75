//! Devices and renderers, shared between tests because compiling pipelines is most of their time.

use std::sync::{Mutex, OnceLock};

use throng::*;

pub const SIZE: [u32; 2] = [96, 64];

/// A tier with its real limits, and its rasteriser.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Path {
    /// The best the adapter has. Without 64-bit atomics, that is the narrow path again.
    Compute,
    Portable,
    Downlevel,
    /// The portable tier's compute rasteriser. Only `narrow.rs` takes it, and holds it to the pictures of `Compute`.
    Narrow,
}

impl Path {
    pub fn tier(self) -> Option<Tier> {
        [None, Some(Tier::Portable), Some(Tier::Downlevel), Some(Tier::Portable)][self as usize]
    }

    pub fn gpu(self) -> &'static Gpu {
        static GPUS: [OnceLock<Gpu>; 4] = [const { OnceLock::new() }; 4];
        GPUS[self as usize]
            .get_or_init(|| Gpu::open(None, self.tier()).expect("scripts/test.sh installs a driver"))
    }

    pub fn settings(self) -> Settings {
        let mut settings = Settings::default();
        settings.tier = self.tier();
        settings.raster =
            if matches!(self, Self::Compute | Self::Narrow) { Raster::Compute } else { Raster::Hardware };
        settings.shadow_size = 256;
        // Timing the two rasterisers, amid other tests, could give two renderers different answers.
        settings.compute_triangle_size = Some(64);
        settings
    }

    /// A device of its own, on this path's adapter, with limits the test may lower.
    pub fn private_gpu(self, lower: impl FnOnce(&mut wgpu::Limits)) -> Gpu {
        let mut limits = self.gpu().device().limits();
        lower(&mut limits);
        open(self.gpu().adapter().clone(), self.gpu().device().features(), limits)
    }
}

pub fn open(adapter: wgpu::Adapter, required_features: wgpu::Features, required_limits: wgpu::Limits) -> Gpu {
    let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Gpu::with_device(adapter, device, queue)
}

#[cfg(target_os = "linux")]
pub fn gl_adapter() -> wgpu::Adapter {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::GL;
    let adapter = pollster::block_on(wgpu::Instance::new(descriptor).request_adapter(&Default::default()));
    adapter.expect("scripts/test.sh installs Mesa's EGL")
}

type Kind = (Path, [u32; 2]);

static IDLE: Mutex<Vec<(Kind, Headless)>> = Mutex::new(Vec::new());

/// A renderer that gives depth and IDs, with no anti-aliasing.
pub struct Canvas {
    headless: Option<Headless>,
    shared_as: Option<Kind>,
}

impl Canvas {
    pub fn new(path: Path) -> Self {
        Self::sized(path, SIZE)
    }

    /// One that other tests may have used.
    pub fn sized(path: Path, size: [u32; 2]) -> Self {
        let idle = IDLE.lock().unwrap().extract_if(.., |idle| idle.0 == (path, size)).next();
        let headless = idle.map_or_else(|| Headless::on(path.gpu(), size).unwrap(), |idle| idle.1);
        Self::set_up(headless, path, Some((path, size)))
    }

    /// One that has drawn nothing.
    pub fn fresh(path: Path) -> Self {
        Self::on(path.gpu(), path, SIZE)
    }

    pub fn on(gpu: &Gpu, path: Path, size: [u32; 2]) -> Self {
        Self::set_up(Headless::on(gpu, size).unwrap(), path, None)
    }

    fn set_up(mut headless: Headless, path: Path, shared_as: Option<Kind>) -> Self {
        *headless.settings_mut() = path.settings();
        headless.set_samples(1);
        headless.set_hosted(false);
        headless.set_normals(false);
        headless.set_depth_and_ids(true);
        Self { headless: Some(headless), shared_as }
    }

    pub fn headless(&mut self) -> &mut Headless {
        self.headless.as_mut().unwrap()
    }

    pub fn set(&mut self, change: impl FnOnce(&mut Settings)) -> &mut Self {
        change(self.headless().settings_mut());
        self
    }

    /// Draws a scene that must raise no note.
    #[track_caller]
    pub fn draw(&mut self, scene: &Scene) -> Picture {
        let picture = self.draw_with_notes(scene);
        assert!(picture.report.notes.is_empty(), "{}", picture.report.notes);
        picture
    }

    #[track_caller]
    pub fn draw_with_notes(&mut self, scene: &Scene) -> Picture {
        self.headless().render(scene).unwrap()
    }
}

impl Drop for Canvas {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            IDLE.lock().unwrap().extend(self.shared_as.zip(self.headless.take()));
        }
    }
}

#[track_caller]
pub fn draw(path: Path, scene: &Scene) -> Picture {
    Canvas::new(path).draw(scene)
}
