use std::sync::Arc;

use glam::Vec3;
use throng_model::{LevelOptions, Material, Mesh, Model, Vertices};

use crate::coverage::assert_coverage_holds;
use crate::shapes::*;

/// A ball of square leaves, a quarter of them red, each with a reverse-wound twin.
fn canopy(material: Material) -> Model {
    let mut random = fastrand::Rng::with_seed(4);
    let (mut vertices, mut indices) = (Vertices::default(), Vec::new());
    for leaf in 0..1200 {
        let (centre, normal) =
            (random_point(&mut random).clamp_length_max(1.0), random_point(&mut random).normalize());
        let (u, v) = normal.any_orthonormal_pair();
        indices.extend([0, 1, 2, 0, 2, 3, 0, 2, 1, 0, 3, 2].map(|i| i + 4 * leaf));
        vertices.positions.extend([u, v, -u, -v].map(|corner| (centre + corner * 0.08).to_array()));
        vertices.normals.extend([normal.to_array(); 4]);
        vertices.colours.extend([if leaf % 4 == 0 { [1.0, 0.0, 0.0, 1.0] } else { [0.0, 1.0, 0.0, 1.0] }; 4]);
    }
    with_levels(Model::new(Mesh::new(vertices, indices).unwrap(), material))
}

fn red_share(mesh: &Mesh) -> f32 {
    let (mut red, mut all) = (0.0, 0.0);
    for face in mesh.indices().chunks(3) {
        let [a, b, c] = [0, 1, 2].map(|k| Vec3::from(mesh.vertices().positions[face[k] as usize]));
        let area = (b - a).cross(c - a).length();
        (red, all) = (red + area * mesh.vertices().colours[face[0] as usize][0], all + area);
    }
    red / all
}

#[test]
fn twins_go_first_and_a_canopy_keeps_its_coverage_and_colour() {
    for material in [Material::default().with_cutoff(0.5), Material::default()] {
        let model = canopy(material.with_double_sided(true));
        assert_eq!((model.levels()[1].triangles(), model.levels()[1].error), (2400, 0.0));
        assert!(model.levels().len() >= 3, "{model:?}");
        assert_coverage_holds(&model);
        for level in model.levels() {
            assert!((red_share(&level.parts[0].mesh) - 0.25).abs() < 0.03);
        }
    }
}

#[test]
fn single_sided_leaves_keep_their_twins() {
    let model = canopy(Material::default().with_cutoff(0.5));
    assert!(model.levels().len() >= 2);
    for level in model.levels() {
        let mesh = &level.parts[0].mesh;
        assert_eq!(mesh.triangles(), mesh.vertices().len());
    }
}

#[test]
fn the_built_in_trees_keep_their_coverage_and_share_of_bark() {
    for tree in [Model::tree(), Model::conifer()] {
        assert!(tree.levels().len() >= 3 && tree.impostor().is_some(), "{tree:?}");
        assert_coverage_holds(&tree);
    }
}

#[test]
fn with_thinning_off_no_vertex_moves() {
    let mut tree = Model::tree();
    tree.build_levels(LevelOptions::default().thin_leaves(false).levels(2));
    assert_eq!(tree.levels().len(), 3);
    for level in tree.levels() {
        assert!(
            level
                .parts
                .iter()
                .zip(tree.parts())
                .all(|(a, b)| Arc::ptr_eq(a.mesh.vertices(), b.mesh.vertices()))
        );
    }
}

#[test]
fn levels_are_the_same_every_time() {
    let mut tree = Model::conifer();
    tree.clear_levels();
    assert_eq!(with_levels(tree), Model::conifer());
}

/// The mean area of a level's triangles.
fn leaf_size(model: &Model, level: usize) -> f32 {
    let alone = crate::coverage::level_alone(model, level);
    alone.rest_triangles().map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum::<f32>()
        / alone.triangles() as f32
}

#[test]
fn panels_in_a_few_planes_are_not_thinned_as_leaves_are() {
    let panel = |i: usize| {
        let (place, turn) =
            (Vec3::new((i % 10) as f32, (i / 10 % 10) as f32, (i / 100) as f32), i.is_multiple_of(2));
        let corners = grid(1).rest_triangles().collect::<Vec<_>>();
        corners
            .into_iter()
            .map(move |t| t.map(|p| place + 0.4 * if turn { Vec3::new(p.x, p.z, p.y) } else { p }))
    };
    let mut rack = soup((0..300).flat_map(panel));
    rack.set_material(0, Material::default().with_double_sided(true));
    let rack = with_levels(rack);
    assert!(
        (1..rack.levels().len()).all(|level| leaf_size(&rack, level) < 1.01 * leaf_size(&rack, 0)),
        "{rack:?}"
    );
}

#[test]
fn either_twin_is_as_likely_to_stay() {
    let model = canopy(Material::default().with_cutoff(0.5).with_double_sided(true));
    // The twins share their normals, so one of each pair is wound against them.
    for level in &model.levels()[1..3] {
        let mesh = &level.parts[0].mesh;
        let is_first = |face: &&[u32]| {
            let [a, b, c] = [0, 1, 2].map(|k| Vec3::from(mesh.vertices().positions[face[k] as usize]));
            (b - a).cross(c - a).dot(mesh.vertices().normals[face[0] as usize].into()) > 0.0
        };
        let share = mesh.indices().chunks(3).filter(is_first).count() as f32 / mesh.triangles() as f32;
        assert!((share - 0.5).abs() < 0.06, "{share}");
    }
}
