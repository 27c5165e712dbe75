//! A picture that the GPU may still be drawing.

use std::sync::Weak;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::Duration;

use super::id_table::IdTable;
use super::ids::Ids;
use super::labelling::{Labelling, Labels};
use super::picture::{Image, Picture};
use super::readback::Readback;
use crate::device::Gpu;
use crate::error::Error;
use crate::gpu::late_error;
use crate::report::{Measurement, Report};

/// A measurement whose buffer cannot be mapped never arrives.
pub(super) const MEASUREMENT_PATIENCE: Duration = Duration::from_secs(30);

/// A picture from [`Headless::start`](crate::Headless::start). Any thread may wait for it, while later ones are drawn.
#[must_use]
pub struct PendingPicture {
    pub(super) gpu: Gpu,
    #[cfg(not(target_family = "wasm"))]
    pub(super) submission: wgpu::SubmissionIndex,
    /// It is alive while a copy is on its way.
    pub(super) copies: Weak<()>,
    pub(super) size: [u32; 2],
    pub(super) report: Report,
    pub(super) measurement: Receiver<Measurement>,
    pub(super) colour: Readback,
    pub(super) labels: Option<(Labelling, IdTable)>,
    pub(super) normals: Option<Readback>,
    pub(super) motion: Option<Readback>,
}

impl PendingPicture {
    /// The picture's report, but for its measurement.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Waits for the GPU, and reads the picture back.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<Picture, Error> {
        self.gpu.wait(Some(self.submission.clone()))?;
        let measured = self.measurement.recv_timeout(MEASUREMENT_PATIENCE).ok();
        self.read(measured)
    }

    /// As `wait`, without blocking. It needs no particular executor.
    pub async fn wait_async(mut self) -> Result<Picture, Error> {
        let (gpu, copies, measurement, mut measured) = (&self.gpu, &self.copies, &mut self.measurement, None);
        gpu.until(|| copies.strong_count() == 0).await?;
        let (arrived, slot) = (web_time::Instant::now(), &mut measured);
        let is_measured = move || {
            // A receiver is `Send` only if it is borrowed mutably.
            let measurement = &mut *measurement;
            measurement.try_recv().map(|it| *slot = Some(it)) != Err(TryRecvError::Empty)
                || arrived.elapsed() > MEASUREMENT_PATIENCE
        };
        gpu.until(is_measured).await?;
        late_error(gpu.device()).map_or_else(|| self.read(measured), |error| Err(Error::Device(error)))
    }

    fn read(self, measured: Option<Measurement>) -> Result<Picture, Error> {
        let (mut depth, mut ids, mut boxes) = (None, None, None);
        if let Some((labelling, table)) = self.labels {
            let labels: Labels = labelling.finish(self.size[0])?;
            (depth, ids, boxes) = (Some(labels.depth), Some(Ids::new(labels.ids, table)), labels.boxes);
        }
        Ok(Picture {
            colour: Image::read(self.colour, self.size)?,
            depth,
            ids,
            boxes,
            normals: self.normals.map(|it| it.texels(|[x, y, z, _]: [f32; 4]| [x, y, z])).transpose()?,
            motion: self.motion.map(|it| it.texels(|moved: [f32; 2]| moved)).transpose()?,
            report: Report { measured, ..self.report },
        })
    }
}

impl std::fmt::Debug for PendingPicture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PendingPicture").field("report", &self.report).finish_non_exhaustive()
    }
}
