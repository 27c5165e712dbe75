//! An app that draws into an image.

use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

use bevy::asset::AssetPath;
use bevy::camera::RenderTarget;
use bevy::diagnostic::{DiagnosticPath, DiagnosticsStore};
use bevy::log::LogPlugin;
use bevy::log::tracing::field::Field;
use bevy::log::tracing::{Event, Level, Subscriber};
use bevy::log::tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use bevy::log::tracing_subscriber::registry;
use bevy::log::tracing_subscriber::util::SubscriberInitExt;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::{PollType, TextureFormat};
use bevy::render::renderer::RenderDevice;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_throng::prelude::*;

use crate::picture::Picture;

pub const SIZE: UVec2 = UVec2::new(256, 160);
/// Only so that a fault ends the test.
const PATIENCE: Duration = Duration::from_secs(300);

/// Every warning and error of every test.
static LOG: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Keeper;

impl<S: Subscriber> Layer<S> for Keeper {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if *event.metadata().level() <= Level::WARN {
            let mut line = String::new();
            event.record(&mut |_: &Field, value: &dyn std::fmt::Debug| line += &format!("{value:?} "));
            eprintln!("{line}");
            LOG.lock().unwrap().push(line);
        }
    }
}

/// How many lines of the log have all these words.
pub fn logged(words: &[&str]) -> usize {
    LOG.lock().unwrap().iter().filter(|line| words.iter().all(|word| line.contains(word))).count()
}

pub fn keep_log() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| registry().with(Keeper).init());
}

#[derive(Deref, DerefMut)]
pub struct Stage {
    #[deref]
    pub app: App,
    pub image: Handle<Image>,
    pub camera: Entity,
}

pub fn eye() -> Transform {
    Transform::from_xyz(0.0, 6.0, 11.0).looking_at(Vec3::ZERO, Vec3::Y)
}

pub fn plugins() -> bevy::app::PluginGroupBuilder {
    keep_log();
    DefaultPlugins
        .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .disable::<WinitPlugin>()
        .disable::<LogPlugin>()
        .disable::<bevy::app::TerminalCtrlCHandlerPlugin>()
        .disable::<PipelinedRenderingPlugin>()
}

impl Stage {
    /// With Bevy's default camera, and time standing still.
    pub fn new() -> Self {
        Self::with(|app| _ = app.add_plugins((plugins(), ThrongPlugin)))
    }

    pub fn with(build: impl FnOnce(&mut App)) -> Self {
        let mut app = App::new();
        build(&mut app);
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        while app.plugins_state() == bevy::app::PluginsState::Adding {
            std::thread::yield_now();
        }
        app.finish();
        app.cleanup();
        let mut stage = Self { app, image: default(), camera: Entity::PLACEHOLDER };
        stage.settings().renderer.wait_for_impostors = true;
        stage.image = stage.new_image(SIZE);
        let target = RenderTarget::from(stage.image.clone());
        stage.camera = stage.spawn((Camera3d::default(), target, eye()));
        stage
    }

    pub fn new_image(&mut self, size: UVec2) -> Handle<Image> {
        self.add(Image::new_target_texture(size.x, size.y, TextureFormat::Rgba8UnormSrgb, None))
    }

    pub fn add<A: Asset>(&mut self, asset: impl Into<A>) -> Handle<A> {
        self.world_mut().add_asset(asset)
    }

    pub fn load<'a>(&mut self, path: impl Into<AssetPath<'a>>) -> Handle<ThrongModel> {
        self.world().load_asset(path)
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    pub fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(entity)
    }

    pub fn camera(&mut self) -> EntityWorldMut<'_> {
        self.entity(self.camera)
    }

    pub fn settings(&mut self) -> Mut<'_, ThrongSettings> {
        self.world_mut().resource_mut()
    }

    pub fn model(&self, handle: &Handle<ThrongModel>) -> Option<&ThrongModel> {
        self.world().resource::<Assets<ThrongModel>>().get(handle)
    }

    pub fn diagnostic(&self, path: DiagnosticPath) -> f64 {
        self.world().resource::<DiagnosticsStore>().get(&path).unwrap().value().unwrap()
    }

    pub fn run(&mut self, frames: u32) {
        for _ in 0..frames {
            self.update();
            assert!(self.should_exit().is_none(), "Bevy gave up rendering");
            self.world().resource::<RenderDevice>().poll(PollType::wait_indefinitely()).unwrap();
        }
    }

    pub fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < PATIENCE, "it never happened");
            self.run(1);
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// The very next frame.
    pub fn next_picture(&mut self, image: Handle<Image>) -> Picture {
        let taken = Arc::new(Mutex::new(None));
        let slot = taken.clone();
        self.world_mut().spawn(Screenshot::image(image)).observe(move |shot: On<ScreenshotCaptured>| {
            let pixels = shot.image.data.as_ref().unwrap().as_chunks().0.to_vec();
            *slot.lock().unwrap() = Some(Picture { size: shot.image.size(), pixels });
        });
        self.run_until(|_| taken.lock().unwrap().is_some());
        taken.lock().unwrap().take().unwrap()
    }

    /// Once Bevy has caught up with what was spawned.
    pub fn picture(&mut self) -> Picture {
        self.run(4);
        self.next_picture(self.image.clone())
    }
}
