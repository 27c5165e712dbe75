//! Draws millions of copies of real meshes on any wgpu device.
