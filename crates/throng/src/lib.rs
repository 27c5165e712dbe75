//! Throng draws millions of copies of real meshes on any wgpu device, with no engine attached.
//!
//! State a [`Scene`] each frame. Throng sends only what changed, culls each instance on the GPU,
//! picks a level of detail by pixels of error, fades between levels, and says in [`Notes`] what it
//! could not do.
//!
//! | To draw | Use |
//! |---|---|
//! | With no window | [`Headless`] |
//! | Into a texture | [`Renderer::render`] |
//! | Inside your own render pass | [`Renderer::prepare`], then [`Frame::draw`] |

#[cfg(target_family = "wasm")]
extern crate throng_serial as rayon;

mod adapters;
mod api;
#[cfg(feature = "io")]
mod coco;
mod culling;
mod device;
mod error;
mod gpu;
mod headless;
mod layout;
mod light;
#[cfg(doctest)]
mod manual;
mod measure;
mod plan;
mod posing;
mod post;
mod raster;
mod recall;
mod record;
mod report;
mod resident;
mod screen_pass;
mod settings;
mod shade;
mod shader;
mod stage;
mod target;
mod tier;

#[cfg(feature = "io")]
pub use throng_io as io;
pub use throng_model::{
    Binding, Bounds, Channel, Clip, Impostor, Interpolation, Level, LevelOptions, Map, Material, Mesh, Mip,
    MipKind, Mipmaps, Model, ModelBuilder, ModelError, MorphTarget, Node, Palette, Part, Pose, Progress,
    Property, RayHit, Revision, Skeleton, Skin, Sphere, Switch, Texture, Vertices, Wrap, linear_from_srgb,
};
#[doc(hidden)]
pub use throng_scene::internal;
pub use throng_scene::{
    Agent, Batch, Billboard, Blend, Calibration, CalibrationError, Camera, Counters, Detail, Environment,
    Fog, Found, GpuInstances, Ground, HeightMap, Hit, Instance, InstanceParameters, IntoPoint, Key, Layout,
    Light, Note, NoteKind, Notes, Placed, Placement, Playback, Population, Ray, Region, Rig, Scatter, Scene,
    Severity, Shader, Sky, Socket, Style, Sun, ToneMapping, Wind, cull,
};
pub use {glam, wgpu};

pub use crate::api::{Cascades, Frame, Identity, Renderer, Surfaces, TransparentSurfaces, Warmer};
#[cfg(feature = "io")]
pub use crate::coco::CocoFrame;
pub use crate::device::Gpu;
pub use crate::error::Error;
pub use crate::headless::{Headless, IdRange, Ids, Image, InstanceBox, PendingPicture, Picture};
pub use crate::plan::cell_bounds;
pub use crate::report::{Measurement, Report};
pub use crate::settings::{Cull, Lod, Raster, Settings, Show};
pub use crate::target::{Attachment, HostShadows, Outputs, Target, ViewHandle};
pub use crate::tier::{Tier, wanted_features, wanted_limits};

/// The everyday names, with the `wgpu` and `glam` that Throng uses.
pub mod prelude {
    #[cfg(feature = "io")]
    pub use crate::io::{EnvironmentFile, ModelFile};
    pub use crate::{
        Batch, Billboard, Blend, Camera, Environment, Fog, Frame, GpuInstances, Headless, Instance,
        InstanceParameters, Layout, Light, Material, Model, Playback, Population, Ray, Renderer, Rig,
        Scatter, Scene, Shader, Sky, Sun, Target, Wind, glam, wgpu,
    };
}
