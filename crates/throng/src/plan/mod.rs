//! What one frame needs, as plain data: its route, its views, the cells that each sees, and the work that follows.

mod capacities;
mod casters;
mod cells;
mod drafts;
mod lens;
mod planner;
mod route;
mod setups;
mod shadows;
pub mod streams;
mod views;
pub mod work;

pub use self::capacities::Demand;
pub use self::cells::cell_bounds;
pub use self::planner::{Bake, Plan, Planner};
pub use self::route::{Abilities, LARGEST_TRIANGLE, Occlusion, Request, Route, pyramid_words, shadow_bytes};
pub use self::setups::Setup;
