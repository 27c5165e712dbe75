//! Throng draws millions of copies of real meshes on any wgpu device, with no engine attached.
//!
//! State a [`Scene`] each frame. Throng sends only what changed, culls each instance on the GPU,
//! picks a level of detail by pixels of error, fades between levels, and says in [`Notes`] what it
//! could not do.
//!
//! | To draw | Use |
//! |---|---|
//! | With no window | [`Headless`] |
//! | Into a texture, by the fastest path | [`Renderer::render`] |
//! | Inside your own render pass | [`Renderer::prepare`], then [`Frame::draw`] |

mod assets;
mod culling;
mod device;
mod error;
mod forward;
mod frame;
mod gpu;
mod headless;
mod instances;
#[cfg(doctest)]
mod manual;
mod native;
mod plan;
mod post;
mod renderer;
mod report;
mod settings;
mod shading;
mod target;

#[cfg(feature = "io")]
pub use throng_io as io;
pub use throng_model::*;
pub use throng_scene::*;
pub use {glam, wgpu};

pub use crate::device::{Gpu, Tier, wanted_features, wanted_limits};
pub use crate::error::Error;
pub use crate::frame::Frame;
pub use crate::headless::{Headless, IdRange, Ids, Image, Picture};
pub use crate::plan::cell_bounds;
pub use crate::renderer::Renderer;
pub use crate::report::{Measurement, Report};
pub use crate::settings::{Cull, Lod, Raster, Settings, Show};
pub use crate::target::Target;

/// The everyday names, with the `wgpu` and `glam` that Throng uses.
pub mod prelude {
    #[cfg(feature = "io")]
    pub use crate::io::ModelFile;
    pub use crate::{
        Batch, Billboard, Blend, Camera, Fog, Frame, GpuInstances, Headless, Instance, InstanceParameters,
        Layout, Light, Material, Model, Playback, Population, Ray, Renderer, Rig, Scatter, Scene, Shader,
        Sky, Sun, Target, Wind, glam, wgpu,
    };
}
