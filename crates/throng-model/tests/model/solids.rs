use std::collections::HashMap;
use std::f32::consts::FRAC_PI_2;

use glam::{Mat4, Quat, Vec3};
use throng_model::{Material, Mesh, Model, MorphTarget, Node, Palette, Part, Skin, Vertices};

use crate::coverage::{hits, level_alone};
use crate::shapes::*;

fn assert_halves(model: &Model, at_least: usize) {
    let counts = counts(model);
    assert!(counts.len() > at_least, "{counts:?}");
    assert!(
        counts.windows(2).take(at_least).all(|n| (0.4..0.6).contains(&(n[1] as f32 / n[0] as f32))),
        "{counts:?}"
    );
    assert!(counts.iter().all(|&count| count > 0));
}

/// Checks the stated errors of a one-part model against brute force, both ways.
fn assert_errors_hold(model: &Model, palette: &Palette) {
    let full = &model.parts()[0];
    let positions = model.posed_positions(full, palette);
    for level in &model.levels()[1..] {
        let (indices, own) = (level.parts[0].mesh.indices(), model.posed_positions(&level.parts[0], palette));
        let lost =
            positions.iter().step_by(1 + positions.len() / 500).map(|&point| distance(point, &own, indices));
        let middles =
            indices.chunks(3).take(60).map(|face| face.iter().map(|&i| own[i as usize]).sum::<Vec3>() / 3.0);
        let worst = lost
            .chain(middles.map(|point| distance(point, &positions, full.mesh.indices())))
            .fold(0.0, f32::max);
        assert!(
            worst <= level.error * 1.01 + 1e-5,
            "{} triangles: {worst} > {}",
            level.triangles(),
            level.error
        );
    }
}

#[test]
fn a_rock_halves_to_a_few_dozen_triangles() {
    let rock = Model::boulder();
    assert_halves(&rock, 7);
    assert_errors_hold(&rock, rock.rest_palette());
    assert!(rock.levels().is_sorted_by_key(|level| level.error));
    assert!(rock.levels()[6].error < rock.bounding_sphere().radius / 12.0, "the error is padded");
}

#[test]
fn an_unwelded_faceted_rock_halves_and_stays_closed() {
    let rock = with_levels(soup(Model::boulder().rest_triangles()));
    assert_halves(&rock, 6);
    for level in 1..rock.levels().len() {
        let mut edges = HashMap::new();
        for triangle in level_alone(&rock, level).rest_triangles() {
            let keys = triangle.map(|corner| corner.to_array().map(f32::to_bits));
            for (a, b) in (0..3).map(|k| (keys[k], keys[(k + 1) % 3])) {
                *edges.entry((a.min(b), a.max(b))).or_insert(0) += if a < b { 1 } else { -1 };
            }
        }
        assert!(edges.values().all(|&balance| balance == 0), "level {level} is open");
    }
}

#[test]
fn a_flat_frame_with_holes_gets_no_flipped_triangles() {
    let in_hole = |t: &[Vec3; 3]| {
        let middle = ((t[0] + t[1] + t[2]) / 3.0).abs();
        (0.2..0.8).contains(&middle.x) && (0.2..0.8).contains(&middle.z)
    };
    let frame = with_levels(soup(grid(40).rest_triangles().filter(|t| !in_hole(t))));
    assert_halves(&frame, 4);
    for level in 1..frame.levels().len() {
        assert!(level_alone(&frame, level).rest_triangles().all(|[a, b, c]| (b - a).cross(c - a).y > -1e-6));
    }
}

#[test]
fn tiny_separate_parts_do_not_block_simplification_and_count_when_lost() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut triangles: Vec<_> = Model::sphere().rest_triangles().collect();
    for _ in 0..400 {
        let place = random_point(&mut random).normalize() * 0.6;
        triangles.extend(Model::cube().rest_triangles().map(|t| t.map(|corner| place + corner * 0.004)));
    }
    let model = with_levels(soup(triangles));
    assert_halves(&model, 5);
    assert_errors_hold(&model, model.rest_palette());
}

#[test]
fn withering_struts_raise_the_error_by_the_coverage_they_lose() {
    let mut random = fastrand::Rng::with_seed(2);
    let ball: Vec<_> = level_alone(&Model::sphere(), 4).rest_triangles().collect();
    let strut = |_| {
        let (place, turn) =
            (random_point(&mut random) * 0.2, Quat::from_scaled_axis(random_point(&mut random) * 3.0));
        ball.iter().map(move |t| t.map(|corner| place + turn * (corner * Vec3::new(0.01, 1.0, 0.01))))
    };
    let model = with_levels(soup((0..30).flat_map(strut)));
    let covered = |level| hits(&model, level).concat().iter().sum::<f32>();
    let lost: Vec<f32> = (0..model.levels().len()).map(|level| 1.0 - covered(level) / covered(0)).collect();
    assert!(lost.iter().any(|&lost| lost > 0.2), "{lost:?}");
    for (level, lost) in model.levels().iter().zip(lost) {
        assert!(
            level.error >= (lost - 0.05) * model.bounding_sphere().radius / 4.0,
            "{lost} lost at {}",
            level.error
        );
    }
}

#[test]
fn a_cylinder_bent_at_a_joint_stays_within_its_error() {
    let sheet = grid(32).parts()[0].mesh.clone();
    let round = |x: f32| ((x + 1.0) % 2.0 * std::f32::consts::PI).sin_cos();
    let flat = &sheet.vertices().positions;
    let lower = |y: f32| (0.5 - y * 3.0).clamp(0.0, 1.0);
    let vertices =
        Vertices::new(flat.iter().map(|p| [round(p[0]).0 * 0.15, p[2], round(p[0]).1 * 0.15]).collect())
            .with_normals(flat.iter().map(|p| [round(p[0]).0, 0.0, round(p[0]).1]).collect())
            .with_joints(vec![[0, 1, 0, 0]; flat.len()])
            .with_weights(flat.iter().map(|p| [lower(p[2]), 1.0 - lower(p[2]), 0.0, 0.0]).collect());
    let mut builder = Model::builder();
    let root = builder.node(Node::default());
    let elbow = builder.node(Node::new("elbow", Some(root), Vec3::ZERO));
    let skin = builder.skin(Skin::new(vec![root, elbow], vec![Mat4::IDENTITY; 2]));
    let slot = builder.material(Material::default());
    builder.part(Part::new(Mesh::new(vertices, sheet.indices().to_vec()).unwrap(), slot).with_skin(skin));
    let arm = with_levels(builder.build().unwrap());
    assert_halves(&arm, 4);
    assert_errors_hold(
        &arm,
        &arm.palette(arm.rest_pose().set_rotation(elbow, Quat::from_rotation_z(FRAC_PI_2))),
    );
    // The band where the bones meet is a fifth of the cylinder's length.
    let mesh = &arm.levels()[3].parts[0].mesh;
    let in_band = |&&i: &&u32| mesh.vertices().positions[i as usize][1].abs() < 0.2;
    let share = mesh.indices().iter().filter(in_band).count() as f32 / mesh.indices().len() as f32;
    assert!(share > 0.4, "only {share} of the corners are at the joint");
    assert!(arm.impostor().is_none());
}

#[test]
fn a_flat_grid_with_a_bump_morph_stays_within_its_error() {
    let mut model = grid(32);
    let bump = |p: &[f32; 3]| [0.0, 0.5 * (-20.0 * (p[0] * p[0] + p[2] * p[2])).exp(), 0.0];
    model
        .edit_mesh(0, |v, _| v.targets.push(MorphTarget::new(v.positions.iter().map(bump).collect())))
        .unwrap();
    let model = with_levels(model);
    assert_halves(&model, 4);
    assert_errors_hold(&model, &model.palette(model.rest_pose().set_all_weights(&[1.0])));
    assert!(model.levels()[3].error < 0.02, "the bump lost its triangles: {}", model.levels()[3].error);
}

#[test]
fn a_small_part_draws_at_every_level_and_errors_are_in_model_units() {
    let rock = Model::boulder();
    let mut builder = Model::builder();
    let mut node = Node::default();
    node.scale = Vec3::splat(0.25);
    let node = builder.node(node);
    for model in [&rock, &Model::quad()] {
        let slot = builder.material(Material::default());
        builder.part(Part::new(model.parts()[0].mesh.clone(), slot).with_node(node));
    }
    let model = with_levels(builder.build().unwrap());
    assert!(
        model
            .levels()
            .iter()
            .all(|level| level.parts[1].mesh.triangles() == 2 && level.parts[1].material == 1)
    );
    assert!((model.levels()[2].error / rock.levels()[2].error - 0.25).abs() < 0.05);
}

#[test]
fn degenerate_and_tangled_meshes_do_no_harm() {
    let mut random = fastrand::Rng::with_seed(3);
    for scale in [0.0, 1e-30, 1e-6, 1.0, 1e15, 1e30] {
        let points: Vec<Vec3> = (0..40).map(|_| random_point(&mut random) * scale).collect();
        let model = with_levels(soup((0..400).map(|_| [(); 3].map(|()| points[random.usize(..40)]))));
        assert!(
            model.levels().iter().all(|level| level.triangles() > 0 && level.error.is_finite()),
            "{scale}"
        );
    }
}
