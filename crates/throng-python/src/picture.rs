//! A picture as NumPy arrays, which take over its memory.

use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::prelude::*;
use rayon::prelude::*;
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
        picture.colour.pixels = without_alpha(&picture.colour.pixels);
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

fn without_alpha(rgba: &[u8]) -> Vec<u8> {
    // Four pixels at a time make whole words. Below this many of those, another thread is not worth waking.
    const GRAIN: usize = 1 << 15;
    let (fours, rest) = rgba.as_chunks::<16>();
    let squeeze = |four: &[u8; 16]| std::array::from_fn::<_, 12, _>(|at| four[at + at / 3]);
    let mut rgb = Vec::with_capacity(fours.len() + 1);
    rgb.par_extend(fours.par_iter().with_min_len(GRAIN).map(squeeze));
    let mut rgb = rgb.into_flattened();
    rgb.extend(rest.chunks(4).flat_map(|pixel| &pixel[..3]));
    rgb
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
