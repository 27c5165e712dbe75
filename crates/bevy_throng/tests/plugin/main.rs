//! The plugin in whole Bevy apps, with no window.

mod assets;
mod cameras;
mod effects;
mod entities;
mod feedback;
mod lighting;
mod picking;
mod picture;
mod rocks;
mod setups;
mod stage;
