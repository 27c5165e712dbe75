//! Errors count colours, texels and shading, and not only distance. The renderer's tests look at the pictures.

use std::sync::Arc;

use glam::Vec3;
use throng_model::{LevelOptions, Material, Model, Texture};

use crate::shapes::*;

/// The triangles drawn when the model is this many pixels across.
fn triangles_at(model: &Model, pixels: f32) -> usize {
    let pixel = model.bounds().size().length() / pixels;
    model.levels().iter().rfind(|level| level.error <= pixel).unwrap().triangles()
}

fn rings([x, _, z]: [f32; 3]) -> f32 {
    f32::from((x.hypot(z) * 14.0).sin() > 0.0)
}

#[test]
fn a_flat_grid_costs_nothing_until_it_is_painted_or_its_normals_are_bent() {
    assert!(triangles_at(&with_levels(grid(48)), 4000.0) < 40);
    let (mut painted, mut bent) = (grid(48), grid(48));
    painted
        .edit_mesh(0, |v, _| v.colours = v.positions.iter().map(|&p| [rings(p), 0.1, 0.1, 1.0]).collect())
        .unwrap();
    let lean = |&p: &[f32; 3]| Vec3::new(rings(p) - 0.5, 0.7, 0.0).normalize().to_array();
    bent.edit_mesh(0, |v, _| v.normals = v.positions.iter().map(lean).collect()).unwrap();
    for model in [painted, bent].map(with_levels) {
        assert!(triangles_at(&model, 256.0) > 200, "{model:?}");
        assert!(triangles_at(&model, 32.0) < 600, "{model:?}");
    }
}

/// A flat grid whose UVs wander.
fn warped(texture: Texture) -> Model {
    let mut model = grid(40);
    let wander = |&[x, _, z]: &[f32; 3]| {
        [0.5 + 0.3 * x + 0.06 * (9.0 * z).sin(), 0.5 + 0.3 * z + 0.06 * (7.0 * x).sin()]
    };
    model.edit_mesh(0, |v, _| v.uv0 = v.positions.iter().map(wander).collect()).unwrap();
    model.set_material(0, Material::default().with_colour_map(texture));
    with_levels(model)
}

fn plain_texture() -> Texture {
    Texture::from_fn(64, 64, |_, _| [200, 90, 40, 255])
}

fn chequers() -> Texture {
    Texture::from_fn(64, 64, |x, y| if (x / 4 + y / 4) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] })
}

#[test]
fn uvs_matter_as_much_as_their_texture_varies() {
    assert!(triangles_at(&warped(plain_texture()), 512.0) < 40);
    assert!(triangles_at(&warped(chequers()), 512.0) > 300);
}

#[test]
fn asking_again_after_a_change_of_texture_fits_the_levels_to_it() {
    let mut model = warped(plain_texture());
    model.set_material(0, Material::default().with_colour_map(chequers()));
    assert_eq!(with_levels(model), warped(chequers()));
}

#[test]
fn a_smooth_surface_keeps_its_own_vertices_where_a_fit_would_gain_nothing() {
    let flat = with_levels(grid(32));
    assert!(flat.levels().len() > 4);
    assert!(
        flat.levels()
            .iter()
            .all(|level| Arc::ptr_eq(level.parts[0].mesh.vertices(), flat.parts()[0].mesh.vertices()))
    );
}

#[test]
fn refitting_makes_a_character_cheaper_and_can_be_declined() {
    let (fitted, mut plain) = (Model::figure(), Model::figure());
    plain.build_levels(LevelOptions::default().thin_leaves(false));
    assert!(triangles_at(&fitted, 16.0) < 150, "{fitted:?}");
    let cost = |model: &Model| {
        [6.0, 8.0, 12.0, 16.0, 24.0].map(|size| triangles_at(model, size)).iter().sum::<usize>()
    };
    assert!(cost(&fitted) * 5 < cost(&plain) * 4, "{} against {}", cost(&fitted), cost(&plain));
}

#[test]
fn a_dense_mesh_is_simplified_in_pieces_with_no_seam_between_them() {
    let height = |x: f32, z: f32| 0.1 * (x * 5.0).sin() * (z * 4.0).cos();
    let mut hills = Model::height_field(130, 130, [2.0; 2], height, Material::default()).unwrap();
    hills.build_levels(LevelOptions::default().levels(2).impostor(false));
    for (level, most) in hills.levels().iter().zip([33_800, 20_000, 10_000]) {
        assert!((most / 2..=most).contains(&level.triangles()), "{hills:?}");
        let on_rim = |point: &Vec3| point.x.abs().max(point.z.abs()) > 0.999;
        assert!(open_points(&hills, level).iter().all(on_rim));
    }
}
