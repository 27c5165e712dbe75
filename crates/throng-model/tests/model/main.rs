//! Models, their poses and textures, and their levels of detail.

mod coverage;
mod data;
mod figures;
mod foliage;
mod hierarchies;
mod joins;
mod managing;
mod occluders;
mod shapes;
mod solids;
mod surfaces;
