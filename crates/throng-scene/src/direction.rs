//! Directions, which may be stated at any length.

use glam::Vec3;

/// A unit vector along `direction`. One that is already that long is left as it is, so that a light is drawn to the same bytes
/// whether or not a scene file has made it so first.
pub fn unit(direction: Vec3) -> Option<Vec3> {
    let precise = direction.as_dvec3();
    if (precise.length_squared() - 1.0).abs() < 1e-6 {
        Some(direction)
    } else {
        Some(precise.try_normalize()?.as_vec3())
    }
}
