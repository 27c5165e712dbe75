//! The renderer, on whatever adapter there is. A software one is enough.
//!
//! There are no stored pictures: each is held to the same thing drawn another way, or to arithmetic.

/// Runs each named `fn(Path)` as a test on all three paths.
macro_rules! test_on_every_path {
    ($($name:ident),+ $(,)?) => {$(
        test_on_paths!($name: compute Compute, portable Portable, downlevel Downlevel);
    )+};
}

/// Runs each named `fn(Path)` as a test on the paths that cull in compute shaders.
macro_rules! test_with_gpu_culling {
    ($($name:ident),+ $(,)?) => {$(
        test_on_paths!($name: compute Compute, portable Portable);
    )+};
}

macro_rules! test_on_paths {
    ($name:ident: $($test:ident $path:ident),+) => {
        mod $name {$(
            #[test]
            fn $test() {
                super::$name(crate::canvas::Path::$path);
            }
        )+}
    };
}

mod canvas;
mod field;
mod fixtures;
mod host;
mod kinds;
mod pictures;

mod agents;
mod animation;
mod attachments;
mod culling;
mod devices;
mod guest;
mod hierarchies;
mod hook_inputs;
mod hooked_levels;
mod hooks;
mod host_shadows;
mod images;
mod impostors;
mod instances;
mod labels;
mod lamps;
mod levels;
mod lights;
mod materials;
mod motion;
mod narrow;
mod notes;
mod occlusion;
mod posing;
mod raster;
mod reflection;
mod retained;
mod scatter;
mod shadows;
mod skies;
mod sky_occlusion;
mod state;
mod surfaces;
mod targets;
mod temporal;
mod textures;
mod transparency;
mod unseen;
mod views;
mod warming;
