//! A picture as NumPy arrays, which take over its memory.

use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::prelude::*;
use throng::{PendingPicture, Picture, Report};

use crate::cross::{Any, Dict, entries};
use crate::errors::Raise;
use crate::labels::Labels;
use crate::records::notes;

/// A picture with all its slow work done. Its colour is RGB.
pub struct Developed {
    picture: Picture,
    classes: Option<Vec<u32>>,
}

impl Developed {
    pub fn wait_for(pending: PendingPicture, wants_classes: bool) -> PyResult<Self> {
        let mut picture = pending.wait().map_err(Raise::raise)?;
        drop_alpha(&mut picture.colour.pixels);
        let classes = picture.ids.as_ref().filter(|_| wants_classes).map(|ids| ids.classes());
        Ok(Self { picture, classes })
    }

    pub fn give(self, py: Python<'_>) -> PyResult<Dict<'_>> {
        let Self { mut picture, classes } = self;
        let size = [picture.colour.height as usize, picture.colour.width as usize];
        let pixels = picture.ids.as_mut().map(|ids| std::mem::take(&mut ids.pixels));
        let all = pyo3::types::PyDict::new(py);
        all.set_item("report", report(py, &picture.report)?)?;
        all.set_item("color", array(py, Some(picture.colour.pixels), size, Some(3))?)?;
        all.set_item("depth", array(py, picture.depth, size, None)?)?;
        all.set_item("ids", array(py, pixels, size, None)?)?;
        all.set_item("classes", array(py, classes, size, None)?)?;
        all.set_item("normals", array(py, picture.normals.map(Vec::into_flattened), size, Some(3))?)?;
        all.set_item("motion", array(py, picture.motion.map(Vec::into_flattened), size, Some(2))?)?;
        all.set_item(
            "labels",
            picture.ids.map(|ids| Labels { ids, boxes: picture.boxes.unwrap_or_default() }),
        )?;
        Ok(all)
    }
}

/// In place, since touching fresh memory would take longer than the copying.
fn drop_alpha(bytes: &mut Vec<u8>) {
    let pixels = bytes.len() / 4;
    // Each copy takes a byte too many, which the next overwrites.
    (0..pixels).for_each(|pixel| bytes.copy_within(4 * pixel..4 * pixel + 4, 3 * pixel));
    bytes.truncate(3 * pixels);
}

fn array<T: numpy::Element>(
    py: Python<'_>,
    values: Option<Vec<T>>,
    size: [usize; 2],
    channels: Option<usize>,
) -> PyResult<Option<Any<'_>>> {
    let shape: Vec<usize> = size.into_iter().chain(channels).collect();
    values.map(|values| Ok(values.into_pyarray(py).reshape(shape)?.into_any())).transpose()
}

fn report<'py>(py: Python<'py>, report: &Report) -> PyResult<Dict<'py>> {
    let measured = report.measured.as_ref();
    let counters = measured.map(|it| it.counters.clone()).unwrap_or_default();
    let entries = entries!(py;
        "tier" => report.tier,
        "raster" => report.raster,
        "instances" => report.instances,
        "instances_drawn" => counters.instances_drawn,
        "instances_per_level" => counters.instances_per_level,
        "triangles_drawn" => counters.triangles_drawn,
        "draws" => report.draws,
        "dispatches" => report.dispatches,
        "bytes_uploaded" => report.bytes_uploaded,
        "gpu_bytes" => report.gpu_bytes,
        "cpu_ms" => report.cpu_ms,
        "gpu_ms" => measured.and_then(|it| it.gpu_ms),
        "notes" => notes(report.notes.iter()),
    );
    entries.set_item("passes", measured.map_or(Vec::new(), |it| it.passes.clone()))?;
    Ok(entries)
}
