//! `throng._native`, which the Python package in `python/throng` wraps. It uses the library's public API only.
//!
//! Python checks arguments and holds the documentation. This holds the data, and does whatever is slow without the GIL.

mod batch;
mod camera;
mod columns;
mod cross;
mod errors;
mod files;
mod handles;
mod labels;
mod look;
mod model;
mod picture;
mod records;
mod renderer;
mod scene;
mod snapshot;
mod stage;
mod work;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::batch::Batch;
    #[pymodule_export]
    use crate::camera::Camera;
    #[pymodule_export]
    use crate::errors::{DeviceError, NoAdapterError};
    #[pymodule_export]
    use crate::files::{read_shader, save_image, write_atomically};
    #[pymodule_export]
    use crate::handles::{Panorama, Pose, Texture};
    #[pymodule_export]
    use crate::labels::{CocoFrame, Labels, join_coco, save_coco};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::renderer::{Renderer, Ticket, adapters, is_forked_from_driver};
    #[pymodule_export]
    use crate::scene::Scene;
    #[pymodule_export]
    use crate::snapshot::Snapshot;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::work::note_first_process();
        module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
        module.add("BUILTINS", throng::Model::BUILTINS.to_vec())?;
        module.add("MOST_INSTANCES", throng::io::Limits::default().instances)
    }
}
