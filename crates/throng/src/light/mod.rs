//! The light that is worked out before anything is drawn: the sky's map, and the field of what hides it.

pub mod field;
pub mod sky_map;
