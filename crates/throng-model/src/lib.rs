//! Meshes, materials, clips and levels of detail for Throng, as plain data.
