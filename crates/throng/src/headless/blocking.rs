//! The calls that wait, which a browser does not allow.

use std::time::{Duration, Instant};

use throng_scene::Scene;

use super::pending::MEASUREMENT_PATIENCE;
use super::readback::Copier;
use super::{Headless, Image, Picture, submit};
use crate::device::Gpu;
use crate::error::Error;
use crate::report::Measurement;

impl Headless {
    /// Opens the best adapter, for pictures of `size` pixels.
    pub fn new(size: [u32; 2]) -> Result<Self, Error> {
        Self::on(&Gpu::open(None, None)?, size)
    }

    /// Draws a scene and waits for the picture.
    pub fn render(&mut self, scene: &Scene) -> Result<Picture, Error> {
        self.picture(None, scene)
    }

    /// As [`render`](Self::render), with the [motion](Picture::motion) from `earlier` to `scene`. Things are matched by their
    /// keys, and instances by their IDs.
    pub fn render_after(&mut self, earlier: &Scene, scene: &Scene) -> Result<Picture, Error> {
        self.picture(Some(earlier), scene)
    }

    fn picture(&mut self, earlier: Option<&Scene>, scene: &Scene) -> Result<Picture, Error> {
        self.finish()?;
        let picture = self.start_picture(earlier, scene)?.wait()?;
        self.finish().and(Ok(picture))
    }

    /// Waits for every submitted frame, and returns their measurements.
    pub fn finish(&mut self) -> Result<Vec<Measurement>, Error> {
        self.in_flight.clear();
        self.gpu.wait(None)?;
        // On a shared device, another thread's poll may still be running this renderer's callbacks.
        let started = Instant::now();
        while self.renderer.awaits_measurements() && started.elapsed() < MEASUREMENT_PATIENCE {
            std::thread::sleep(Duration::from_micros(200));
            self.gpu.wait(None)?;
        }
        Ok(self.renderer.measurements())
    }

    /// Waits for the last frame drawn, and returns it.
    pub fn read_colour(&mut self) -> Result<Image, Error> {
        let colour = self.texture(self.last_drawn);
        let (device, spares) = (self.gpu.device(), &self.spares);
        let (readback, _) = submit(&self.gpu, |encoder| {
            Copier { device, encoder, spares, token: Default::default() }.texture(&colour)
        })?;
        self.gpu.wait(None)?;
        Image::read(readback, self.size)
    }
}
