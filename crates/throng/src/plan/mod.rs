//! What one frame needs, as plain data: its route, its views, the cells that each sees, and the work that follows.

mod air;
mod aside;
mod bakes;
mod capacities;
mod casters;
mod cells;
mod culled;
mod cut;
mod drafts;
mod field;
mod frame;
mod lamp_grid;
mod lamp_shadows;
mod lens;
mod outline;
mod palettes;
mod planner;
pub mod rounds;
mod route;
mod setups;
mod shadows;
mod sighting;
pub mod streams;
mod uniforms;
mod views;
pub mod work;
mod writer;

pub use self::air::{Atmosphere, SkySource};
pub use self::bakes::{Bake, baking};
pub use self::capacities::Demand;
pub use self::cells::cell_bounds;
pub use self::field::FieldPlan;
pub use self::frame::Plan;
pub use self::lens::Lens;
pub use self::outline::Outline;
pub use self::planner::Planner;
pub use self::route::{
    Abilities, LARGEST_TRIANGLE, Occlusion, Route, layer_bytes, pyramid_words, shadow_bytes,
};
pub use self::setups::Setup;
