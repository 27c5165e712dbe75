// Where a voxel of the sky's field is kept.

// Units in a voxel's face, and the faces of area past which a voxel sums no more, so that halves of words suffice.
const AREA_UNITS = 256.0;
const MOST_AREA = 120.0;

// The first four words are the queue's.
fn sums_at(voxel: vec3u, level: u32) -> u32 {
    return 4u + 4u * (((level * FIELD_SIDE + voxel.z) * FIELD_SIDE + voxel.y) * FIELD_SIDE + voxel.x);
}
