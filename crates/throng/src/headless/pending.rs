//! A picture that the GPU may still be drawing.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use super::id_table::IdTable;
use super::ids::Ids;
use super::labelling::{Labelling, Labels};
use super::picture::{Image, Picture};
use super::readback::Readback;
use crate::device::Gpu;
use crate::error::Error;
use crate::report::{Measurement, Report};

/// A measurement whose buffer cannot be mapped never arrives.
pub(super) const MEASUREMENT_PATIENCE: Duration = Duration::from_secs(30);

/// A picture from [`Headless::start`](crate::Headless::start). Any thread may wait for it, while later ones are drawn.
#[must_use]
pub struct PendingPicture {
    pub(super) gpu: Gpu,
    pub(super) submission: wgpu::SubmissionIndex,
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
    pub fn wait(self) -> Result<Picture, Error> {
        self.gpu.wait(Some(self.submission))?;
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
            report: Report {
                measured: self.measurement.recv_timeout(MEASUREMENT_PATIENCE).ok(),
                ..self.report
            },
        })
    }
}

impl std::fmt::Debug for PendingPicture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PendingPicture").field("report", &self.report).finish_non_exhaustive()
    }
}
