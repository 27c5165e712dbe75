//! Where parts, copies and tiles meet.

use std::sync::Arc;

use glam::{Quat, Vec3};
use throng_model::{LevelOptions, Material, Mesh, Model, Node, Part, Vertices};

use crate::shapes::*;

/// The boulder cut into six parts, each with its own colour, and its own node that undoes a turn of its vertices.
fn harlequin() -> Model {
    let (rock, mut builder) = (bare_boulder(), Model::builder());
    let side = |t: &[Vec3; 3]| {
        let middle = t[0] + t[1] + t[2];
        2 * middle.abs().max_position() + usize::from(middle[middle.abs().max_position()] > 0.0)
    };
    for index in 0..6 {
        let mut node = Node::new("", None, Vec3::splat(index as f32));
        node.rotation = Quat::from_rotation_y(index as f32);
        let local = |t: [Vec3; 3]| t.map(|corner| node.rotation.inverse() * (corner - node.translation));
        let mesh =
            soup(rock.rest_triangles().filter(|t| side(t) == index).map(local)).parts()[0].mesh.clone();
        let (slot, node) =
            (builder.material(Material::new([index as f32 / 5.0, 0.3, 0.3])), builder.node(node));
        builder.part(Part::new(mesh, slot).with_node(node));
    }
    builder.build().unwrap()
}

#[test]
fn the_parts_of_a_closed_model_stay_closed_and_still_shrink() {
    let model = with_levels(harlequin());
    assert!(model.levels().last().unwrap().triangles() < 60, "{model:?}");
    for level in model.levels() {
        assert_eq!((level.parts.len(), open_points(&model, level)), (6, Vec::new()), "{model:?}");
    }
}

#[test]
fn a_seam_that_only_rounding_has_opened_stays_shut() {
    let point = |i: u32| {
        let (down, round) =
            ((i / 33) as f32 * std::f32::consts::PI / 16.0, (i % 33) as f32 * std::f32::consts::TAU / 32.0);
        [down.sin() * round.cos(), down.cos(), down.sin() * round.sin()]
    };
    let points: Vec<[f32; 3]> = (0..17 * 33).map(point).collect();
    let cells = (0..16 * 33).filter(|i| i % 33 < 32).flat_map(|i| [i, i + 1, i + 33, i + 1, i + 34, i + 33]);
    let mesh = Mesh::new(Vertices::new(points.clone()).with_normals(points), cells.collect()).unwrap();
    let ball = with_levels(Model::new(mesh, Material::default()));
    assert!(ball.levels().last().unwrap().triangles() < 40, "{ball:?}");
    assert!(ball.levels().iter().all(|level| open_points(&ball, level).is_empty()));
}

fn tile() -> Model {
    let height = |x: f32, z: f32| 0.1 * ((x * std::f32::consts::PI).cos() + (z * std::f32::consts::PI).cos());
    Model::height_field(24, 24, [2.0; 2], height, Material::default()).unwrap()
}

#[test]
fn locked_borders_keep_every_vertex_and_there_is_no_impostor() {
    let (free, mut locked) = (with_levels(tile()), tile());
    locked.build_levels(LevelOptions::default().lock_borders(true));
    let rim = open_points(&locked, &locked.levels()[0]);
    assert!(rim.len() > 90 && locked.levels().len() > 3 && locked.impostor().is_none(), "{locked:?}");
    assert!(locked.levels().iter().all(|level| open_points(&locked, level) == rim));
    assert!(open_points(&free, free.levels().last().unwrap()).len() < rim.len() / 2);
}

#[test]
fn loaded_levels_are_rebuilt_for_locked_borders_only_if_they_have_moved_them() {
    let lock = LevelOptions::default().lock_borders(true);
    let mut locked = tile();
    locked.build_levels(lock.levels(1));
    for (built, levels) in [(locked, 2..=2), (with_levels(tile()), 4..=15)] {
        let mut loaded = tile();
        loaded.set_levels(built.levels()[1..].to_vec(), false).unwrap();
        loaded.build_levels(lock);
        let rim = open_points(&loaded, &loaded.levels()[0]);
        assert!(levels.contains(&loaded.levels().len()), "{loaded:?}");
        assert!(loaded.levels().iter().all(|level| open_points(&loaded, level) == rim));
    }
}

fn copies(of: &Model, places: impl IntoIterator<Item = (Vec3, f32)>) -> Model {
    let mut builder = Model::builder();
    let slots: Vec<usize> =
        of.materials().iter().map(|material| builder.material(material.clone())).collect();
    for (place, scale) in places {
        let mut node = Node::new("", None, place);
        node.scale = Vec3::splat(scale);
        let node = builder.node(node);
        of.parts().iter().for_each(|part| {
            builder.part(Part::new(part.mesh.clone(), slots[part.material]).with_node(node))
        });
    }
    with_levels(builder.build().unwrap())
}

#[test]
fn a_mesh_that_many_nodes_use_is_simplified_once_with_the_error_of_its_largest_copy() {
    for single in [Model::boulder(), Model::conifer()] {
        let many =
            copies(&single, (0..60).map(|i| (Vec3::X * 40.0 * i as f32, if i == 37 { 3.0 } else { 1.0 })));
        assert!(many.levels().len() > 2, "{many:?}");
        for level in many.levels() {
            let first = level.parts[..single.parts().len()].iter().cycle();
            assert!(level.parts.iter().zip(first).all(|(a, b)| Arc::ptr_eq(
                a.mesh.vertices(),
                b.mesh.vertices()
            ) && a.mesh.indices().as_ptr()
                == b.mesh.indices().as_ptr()));
        }
        let ratio = many.levels()[1].error / single.levels()[1].error;
        assert!((2.0..4.5).contains(&ratio), "{ratio}");
    }
}

#[test]
fn copies_of_a_tile_in_one_model_keep_the_edges_at_which_they_meet() {
    let floor = copies(&tile(), (0..36).map(|i| (Vec3::new((i % 6) as f32, 0.0, (i / 6) as f32) * 2.0, 1.0)));
    assert!(floor.levels().len() > 2, "{floor:?}");
    let on_rim = |point: &Vec3| (point.x - 5.0).abs().max((point.z - 5.0).abs()) > 5.999;
    assert!(floor.levels().iter().all(|level| open_points(&floor, level).iter().all(on_rim)));
}
