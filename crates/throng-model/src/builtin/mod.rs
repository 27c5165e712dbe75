//! Models made from rules, so that there is something to draw without any file.

mod boulder;
mod figure;
mod meadow;
mod shapes;
mod sketch;
mod soldier;
mod sprigs;
mod trees;

use std::sync::OnceLock;

use crate::{LevelOptions, Material, Model};

/// Makes a built-in, with its levels, on first use.
fn cached(cell: &OnceLock<Model>, name: &str, make: fn() -> Model) -> Model {
    // Made outside the cell: a thread waiting on the parallel build may be handed a job that wants the same model.
    cell.get().cloned().unwrap_or_else(|| {
        let mut model = make();
        model.set_name(name);
        model.build_levels(LevelOptions::default());
        cell.get_or_init(|| model).clone()
    })
}

macro_rules! builtins {
    ($($(#[$doc:meta])* $function:ident, $name:literal, $make:path;)*) => {
        impl Model {
            /// The names that [`Model::builtin`] knows.
            pub const BUILTINS: &'static [&'static str] = &[$($name),*];

            /// The built-in model with this name.
            pub fn builtin(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$function()),)*
                    _ => None,
                }
            }

            $($(#[$doc])*
            pub fn $function() -> Self {
                static MODEL: OnceLock<Model> = OnceLock::new();
                cached(&MODEL, $name, $make)
            })*
        }
    };
}

builtins! {
    /// A cube with sides of 1 m, centred on the origin.
    cube, "cube", shapes::cube;
    /// A sphere 1 m across, centred on the origin.
    sphere, "sphere", shapes::sphere;
    /// A 1 m square in the XY plane, centred on the origin and facing +Z.
    quad, "quad", shapes::quad;
    /// A weathered rock about 2 m across, sunk a little below the origin.
    boulder, "boulder", boulder::boulder;
    /// A broadleaf tree about 12 m tall, standing on the origin.
    tree, "tree", trees::broadleaf;
    /// A spruce about 15 m tall, standing on the origin.
    conifer, "conifer", trees::conifer;
    /// A tuft of grass about 0.5 m tall.
    grass, "grass", meadow::grass;
    /// A clump of daisies about 0.5 m tall.
    flower, "flower", meadow::flower;
    /// A skinned person 1.8 m tall, facing +Z, with the clips "Walk", "Idle" and "Wave".
    figure, "figure", figure::figure;
    /// The figure with the parts "helmet" and "shield", a node "right hand" that holds things along its +Y, and the
    /// clips "March", "Guard", "Attack" and "Death".
    soldier, "soldier", soldier::soldier;
    /// A sword 0.9 m long, with its grip at the origin and its point along +Y.
    sword, "sword", soldier::sword;
}

impl Model {
    /// A magenta cube that stands in for a model that could not be had.
    #[doc(hidden)]
    pub fn missing(subject: String, reason: String) -> Self {
        let mut model = Self::cube();
        model.stand_in_for(subject, reason, Material::new([1.0, 0.0, 1.0]));
        model
    }
}
