//! Ground for the outdoor scenes.

use throng::glam::{Vec2, Vec3};
use throng::{Ground, Instance, Material, Mesh, Model, Scene, Vertices};

/// Squares along each side of the ground.
const GRID: u32 = 256;

/// Smooth noise from about −1 to 1, with features `size` metres across.
pub fn noise(at: Vec2, size: f32) -> f32 {
    let at = at / size;
    let (cell, within) = (at.floor(), at - at.floor());
    let slope = |corner: Vec2| {
        let [x, y] = (cell + corner).as_ivec2().to_array().map(i32::cast_unsigned);
        let hash = (x.wrapping_mul(0x8DA6_B343) ^ y.wrapping_mul(0xD816_3841) ^ size.to_bits())
            .wrapping_mul(0x2C1B_3C6D);
        let hash = (hash ^ hash >> 15).wrapping_mul(0x297A_2D39);
        (Vec2::new((hash >> 24) as f32, (hash >> 16 & 255) as f32) / 64.0 - 2.0).dot(within - corner)
    };
    let ease = within * within * within * (within * (within * 6.0 - 15.0) + 10.0);
    let row = |y: f32| slope(Vec2::new(0.0, y)) * (1.0 - ease.x) + slope(Vec2::new(1.0, y)) * ease.x;
    row(0.0) * (1.0 - ease.y) + row(1.0) * ease.y
}

/// Rises smoothly from 0 at `from` to 1 at `to`.
pub fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The surface of the object "ground".
pub struct Land(Ground);

impl Land {
    /// Places ground that reaches `reach` metres each way, with a mesh that is finest round the origin.
    pub fn place(
        scene: &mut Scene,
        reach: f32,
        height: impl Fn(Vec2) -> f32,
        colour: impl Fn(Vec3) -> [f32; 3],
    ) -> Self {
        let line = |index: u32| {
            let t = 2.0 * index as f32 / GRID as f32 - 1.0;
            reach * (0.06 * t + 0.94 * t.powi(3))
        };
        let (mut positions, mut normals, mut colours) = (Vec::new(), Vec::new(), Vec::new());
        for at in (0..=GRID).flat_map(|row| (0..=GRID).map(move |column| Vec2::new(line(column), line(row))))
        {
            let point = Vec3::new(at.x, height(at), at.y);
            let normal =
                Vec3::new(point.y - height(at + Vec2::X), 1.0, point.y - height(at + Vec2::Y)).normalize();
            positions.push(point.into());
            normals.push(normal.into());
            colours.push(Vec3::from(colour(point)).extend(1.0).into());
        }
        let corners = (0..GRID).flat_map(|row| (0..GRID).map(move |column| row * (GRID + 1) + column));
        let indices =
            corners.flat_map(|i| [i, i + GRID + 1, i + 1, i + 1, i + GRID + 1, i + GRID + 2]).collect();
        let vertices = Vertices::new(positions).with_normals(normals).with_colours(colours);
        let mesh = Mesh::new(vertices, indices).expect("a grid of finite heights");
        let model = Model::new(mesh, Material::new([1.0; 3]).with_roughness(1.0).with_specular(0.0));
        scene.place("ground", &model, Instance::default());
        Self::of(scene)
    }

    /// That which has been placed in `scene`.
    pub fn of(scene: &Scene) -> Self {
        Self(Ground::new(&scene.get("ground").expect("it has been placed").model, &Instance::default()))
    }

    /// The point of the mesh over `at`.
    pub fn point(&self, at: Vec2) -> Vec3 {
        Vec3::new(at.x, self.0.height_at(at.x.into(), at.y.into()).unwrap_or(0.0) as f32, at.y)
    }
}
