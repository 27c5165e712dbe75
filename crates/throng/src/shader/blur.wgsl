// What the sky's field does to a thing that is small beside its voxels. Filling it and reading it both allow for that.

// The mean width of a box, given half its sides along `axes`.
fn body_size(axes: mat3x3f, halves: vec3f) -> f32 {
    return dot(vec3f(length(axes[0]), length(axes[1]), length(axes[2])), halves) * (2.0 / 3.0);
}

// A thing of this many voxels is spread over more area, and its depth in the way of light falls to this share.
fn share_resolved(voxels: f32) -> f32 {
    // A voxel's box and two trilinear filters have the variance of a slab this wide.
    const BLUR = 2.2;
    let squared = clamp(voxels * voxels, 1e-12, 1e12);
    return squared / (squared + BLUR * BLUR);
}
