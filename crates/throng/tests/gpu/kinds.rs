//! Generated models, one of each kind whose look a level can spoil without moving its surface far.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use throng::glam::{Vec2, Vec3};
use throng::*;

/// Unwelded quads over the unit square. `uv` is given a quad's column and row, and a place in it from 0 to 1.
fn quads(
    cells: [u32; 2],
    point: impl Fn(Vec2) -> Vec3,
    uv: impl Fn([u32; 2], Vec2) -> Vec2,
) -> (Vertices, Vec<u32>) {
    let (mut vertices, mut indices) = (Vertices::default(), Vec::new());
    for cell in (0..cells[1]).flat_map(|row| (0..cells[0]).map(move |column| [column, row])) {
        indices.extend([0, 1, 2, 2, 1, 3].map(|i| i + vertices.len() as u32));
        for corner in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE] {
            let at = (Vec2::from(cell.map(|n| n as f32)) + corner) / Vec2::from(cells.map(|n| n as f32));
            let inside = at.clamp(Vec2::splat(2e-3), Vec2::splat(1.0 - 2e-3));
            let [across, up] =
                [Vec2::X, Vec2::Y].map(|way| point(inside + way * 1e-3) - point(inside - way * 1e-3));
            vertices.positions.push(point(at).into());
            vertices.normals.push(across.cross(up).normalize_or(Vec3::Y).into());
            vertices.uv0.push(uv(cell, corner).into());
        }
    }
    (vertices, indices)
}

pub fn sheet(cells: [u32; 2], point: impl Fn(Vec2) -> Vec3) -> Mesh {
    let whole = |cell: [u32; 2], corner| {
        (Vec2::from(cell.map(|n| n as f32)) + corner) / Vec2::from(cells.map(|n| n as f32))
    };
    mesh(quads(cells, point, whole))
}

fn mesh((vertices, indices): (Vertices, Vec<u32>)) -> Mesh {
    Mesh::new(vertices, indices).unwrap()
}

fn on_ball(at: Vec2) -> Vec3 {
    let ((ring, height), (x, z)) = ((at.y * PI).sin_cos(), (at.x * TAU).sin_cos());
    Vec3::new(x * ring, -height, z * ring)
}

pub fn assembled(parts: impl IntoIterator<Item = (Mesh, Material)>) -> Model {
    let mut builder = Model::builder();
    for (mesh, material) in parts {
        let slot = builder.material(material);
        builder.part(Part::new(mesh, slot));
    }
    let mut model = builder.build().unwrap();
    model.build_levels(LevelOptions::default());
    model
}

/// Four by four cells of loud colours.
fn palette() -> Texture {
    Texture::from_fn(64, 64, |x, y| {
        let mut rng = Rng::with_seed(u64::from(x / 16 + 4 * (y / 16)));
        [rng.u8(..), rng.u8(..), rng.u8(..), 255]
    })
}

pub fn painted_sign() -> Model {
    let (mut vertices, indices) = quads([48, 48], |at| at.extend(0.0), |_, _| Vec2::ZERO);
    let paint = |&[x, y, _]: &[f32; 3]| [f32::from((x - 0.4).hypot(y - 0.5) * 6.0 % 1.0 < 0.5), x, 0.1, 1.0];
    vertices.colours = vertices.positions.iter().map(paint).collect();
    assembled([(mesh((vertices, indices)), Material::default().with_double_sided(true))])
}

pub fn tile_map() -> Model {
    let uv = |[column, row]: [u32; 2], corner: Vec2| {
        let tile = if column % 7 == 3 { 3 } else { (column / 6 + row / 5) % 3 };
        (Vec2::new((tile % 2) as f32, (tile / 2) as f32) + corner) / 2.0
    };
    let floor = quads([20, 20], |at| Vec3::new(at.x, 0.0, -at.y), uv);
    let atlas = Texture::from_fn(64, 64, |x, y| {
        [40 + 160 * (x / 32) as u8, 70 + 100 * (y / 32) as u8, 30 + 4 * (x % 32) as u8, 255]
    });
    assembled([(mesh(floor), Material::default().with_colour_map(atlas))])
}

/// Thin boxes, with hard edges.
pub fn panels() -> Model {
    let sides = (0..18).map(|i| {
        let (axis, sign, place) =
            (i % 3, if i % 6 < 3 { 1.0 } else { -1.0 }, Vec3::new(1.2, 0.1, 0.2) * (i / 6) as f32);
        let [out, across, up] = [0, 1, 2].map(|k| Vec3::AXES[(axis + k) % 3]);
        let point = move |at: Vec2| {
            place
                + (out * sign / 2.0 + across * (at.x - 0.5) * sign + up * (at.y - 0.5))
                    * Vec3::new(1.0, 1.6, 0.04)
        };
        (sheet([6, 6], point), Material::new([0.8, 0.7, 0.2 * (i / 6) as f32]))
    });
    assembled(sides)
}

/// Labels that lie a hair's breadth off a curved wall.
pub fn labelled_tank() -> Model {
    let wall = |at: Vec2, radius: f32| {
        Vec3::new((at.x * TAU).sin() * radius, at.y * 2.0, (at.x * TAU).cos() * radius)
    };
    let label = |i: u32| {
        let point = move |at: Vec2| {
            wall(
                (Vec2::new(i as f32 * 16.0, 2.0 + i as f32 * 2.0) + at * Vec2::new(8.0, 4.0))
                    / Vec2::new(64.0, 16.0),
                1.002,
            )
        };
        (sheet([8, 2], point), Material::new([0.9, 0.05, 0.05]))
    };
    assembled((0..4).map(label).chain([(sheet([64, 16], |at| wall(at, 1.0)), Material::new([0.8; 3]))]))
}

/// A ball whose patches each take one colour from a palette.
pub fn palette_toy() -> Model {
    let uv = |[column, row]: [u32; 2], _| {
        Vec2::new((column / 6 % 4) as f32 + 0.5, (row / 5 % 4) as f32 + 0.5) / 4.0
    };
    assembled([(mesh(quads([48, 24], on_ball, uv)), Material::default().with_colour_map(palette()))])
}

/// A rough stone whose texture is cut into many charts and shuffled.
pub fn scan() -> Model {
    let point = |at: Vec2| {
        let p = on_ball(at);
        p * (1.0
            + 0.15 * (3.0 * p.x + 1.0).sin() * (2.0 * p.z).cos()
            + 0.012 * (31.0 * p.x).sin() * (27.0 * p.y).sin() * (23.0 * p.z).cos())
    };
    let uv = |[column, row]: [u32; 2], corner: Vec2| {
        let chart = (column / 12 + 8 * (row / 12)) * 11 % 64;
        (Vec2::new((chart % 8) as f32, (chart / 8) as f32)
            + (Vec2::new((column % 12) as f32, (row % 12) as f32) + corner + 1.0) / 14.0)
            / 8.0
    };
    let lichen = Texture::from_fn(256, 256, |x, y| {
        let shade =
            130.0 + 45.0 * (x as f32 * 0.21).sin() * (y as f32 * 0.17).cos() + 30.0 * (x as f32 * 0.03).sin();
        [shade as u8, 120, (shade * 0.6) as u8, 255]
    });
    assembled([(mesh(quads([96, 48], point, uv)), Material::default().with_colour_map(lichen))])
}

/// Glossy, with a normal map, and in two materials that meet.
pub fn upholstery() -> Model {
    let point = |at: Vec2| on_ball(at).map(|v| v.signum() * v.abs().powf(0.6)) * Vec3::new(1.5, 0.5, 0.8);
    let tilt = |at: u32| (128.0 + 70.0 * (at as f32 * TAU / 16.0).sin()) as u8;
    let cloth = Material::new([0.5, 0.05, 0.1]).with_roughness(0.45).with_normal_map(Texture::from_fn(
        128,
        128,
        |x, y| [tilt(x), tilt(y), 230, 255],
    ));
    let brass = Material::new([0.9, 0.7, 0.3]).with_metallic(1.0).with_roughness(0.3);
    let half = |from: f32| sheet([48, 14], move |at| point(Vec2::new(at.x, from + at.y / 2.0)));
    assembled([(half(0.0), brass), (half(0.5), cloth)])
}
