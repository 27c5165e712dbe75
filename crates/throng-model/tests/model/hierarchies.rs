//! Cluster hierarchies: every cut is one surface, and errors are honest.

use std::collections::HashMap;
use std::f32::consts::{PI, TAU};

use glam::Vec3;
use throng_model::hierarchy::Group;
use throng_model::{LevelOptions, Material, Mesh, Model, Node, Part, Progress, Switch, Texture, Vertices};

use crate::shapes::*;

fn ripples(at: Vec3) -> f32 {
    let octave = |n: i32| {
        let at = at * 2.0_f32.powi(n) + n as f32;
        (at.x * 1.3 + at.y).sin() * (at.z * 1.7 - at.y * 0.6).sin() * 0.5_f32.powi(n)
    };
    (0..5).map(octave).sum()
}

fn hills(cells: u32) -> Model {
    Model::height_field(
        cells,
        cells,
        [8.0; 2],
        |x, z| 0.4 * ripples(Vec3::new(x, 0.0, z)),
        Material::default(),
    )
    .unwrap()
}

/// A closed rock with a seam in its UVs, as two parts of which one is mirrored by its node.
fn rock() -> Model {
    let (rows, columns, mut builder) = (90, 180, Model::builder());
    let ball = |row: u32, column: u32| {
        let (down, round) =
            (row as f32 / rows as f32 * PI, (column % columns) as f32 / columns as f32 * -TAU);
        let across = if row.is_multiple_of(rows) { 0.0 } else { down.sin() };
        Vec3::new(across * round.cos(), down.cos(), across * round.sin())
    };
    for (half, flip) in [(0, Vec3::ONE), (1, Vec3::new(-1.0, 1.0, 1.0))] {
        let places = || {
            (0..=rows / 2).flat_map(|row| (0..=columns).map(move |column| (row + half * rows / 2, column)))
        };
        let points = || places().map(|(row, column)| ball(row, column));
        let vertices =
            Vertices::new(points().map(|at| (at * (1.0 + 0.2 * ripples(at)) * flip).into()).collect())
                .with_normals(points().map(|at| (at * flip).into()).collect())
                .with_uv0(places().map(|(row, column)| [column as f32 / 60.0, row as f32 / 60.0]).collect());
        let corners =
            (0..rows / 2).flat_map(|row| (0..columns).map(move |column| row * (columns + 1) + column));
        let faces =
            corners.flat_map(|a| [[a, a + columns + 1, a + 1], [a + 1, a + columns + 1, a + columns + 2]]);
        let indices = faces.flat_map(|[a, b, c]| if half == 0 { [a, b, c] } else { [a, c, b] }).collect();
        let checks = Texture::from_fn(8, 8, |x, y| [255 * ((x + y + half) % 2) as u8, 90, 90, 255]);
        let (material, mut node) =
            (builder.material(Material::default().with_colour_map(checks)), Node::new("", None, Vec3::ZERO));
        node.scale = flip;
        let part = Part::new(Mesh::new(vertices, indices).unwrap(), material).with_node(builder.node(node));
        builder.part(part.with_name(["top", "bottom"][half as usize]));
    }
    builder.build().unwrap()
}

fn with_hierarchy(mut model: Model, options: LevelOptions) -> Model {
    model.build_levels(options.hierarchy(true));
    assert!(model.hierarchy().unwrap().top() >= 2, "{model:?}");
    model
}

type Edge = [[u32; 3]; 2];

/// The open edges of what is drawn from `eye`, its triangles, and how many levels they are of.
fn cut(model: &Model, eye: Vec3, sharpness: f32) -> (HashMap<Edge, i32>, usize, usize) {
    let hierarchy = model.hierarchy().unwrap();
    let is_open = |group: u32| {
        let opens =
            |it: &Group| (it.centre.distance(eye) - it.slack_at(sharpness)).max(0.0) / sharpness < it.error;
        hierarchy.groups.get(group as usize).is_some_and(opens)
    };
    let (mut balances, mut triangles, mut levels) = (HashMap::new(), 0, 0_u32);
    for patch in hierarchy.patches.iter().filter(|patch| is_open(patch.group) && !is_open(patch.source)) {
        let level = hierarchy.groups[patch.group as usize].level as usize;
        let part = &model.levels()[level].parts[patch.part as usize];
        let placement = model.placement(part);
        let key = |index: u32| {
            placement
                .transform_point3(part.mesh.vertices().positions[index as usize].into())
                .to_array()
                .map(|it| (it + 0.0).to_bits())
        };
        for [a, b, c] in hierarchy.faces(model.levels(), patch).map(|face| face.map(key)) {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *balances.entry([from.min(to), from.max(to)]).or_default() +=
                    from.cmp(&to) as i32 * placement.matrix3.determinant().signum() as i32;
            }
        }
        (triangles, levels) = (triangles + patch.triangles.len(), levels | 1 << level);
    }
    balances.retain(|_, balance| *balance != 0);
    (balances, triangles, levels.count_ones() as usize)
}

#[track_caller]
fn assert_every_cut_has_the_full_rim(model: &Model, cuts: usize) {
    let (mut random, (rim, triangles, _)) = (fastrand::Rng::with_seed(1), cut(model, Vec3::ZERO, 1e9));
    let mut most_levels = 0;
    assert!(triangles > model.triangles() / 2);
    for _ in 0..cuts {
        let eye = random_point(&mut random) * model.bounds().size() * 1.5;
        let sharpness = 40.0 * 60.0_f32.powf(random.f32());
        let (open, _, levels) = cut(model, eye, sharpness);
        assert!(open == rim, "{} open edges, not {}, from {eye} at {sharpness}", open.len(), rim.len());
        most_levels = most_levels.max(levels);
    }
    assert!(most_levels > 1, "no cut mixed two levels");
}

#[test]
fn a_cancelled_build_leaves_a_model_that_can_be_built_again() {
    let (mut model, progress) = (hills(40), Progress::new());
    progress.cancel();
    assert_eq!(model.build_levels_reporting(LevelOptions::default(), &progress), 0);
    assert_eq!(model.build_levels(LevelOptions::default()), 1);
}

#[test]
fn a_closed_rock_of_two_parts_stays_closed_in_every_cut() {
    for options in [LevelOptions::default(), LevelOptions::default().thin_leaves(false)] {
        let rock = with_hierarchy(rock(), options);
        assert!(cut(&rock, Vec3::ZERO, 1e9).0.is_empty());
        assert_every_cut_has_the_full_rim(&rock, 20);
    }
}

#[test]
fn locked_land_keeps_its_rim_in_every_cut_even_if_it_is_unwelded() {
    for land in [hills(150), soup(hills(110).rest_triangles())] {
        assert_every_cut_has_the_full_rim(
            &with_hierarchy(land, LevelOptions::default().lock_borders(true)),
            20,
        );
    }
}

#[test]
fn no_level_strays_further_than_its_error_and_the_chain_goes_on_to_an_impostor() {
    for bare in [rock(), hills(150)] {
        let model = with_hierarchy(bare.clone(), LevelOptions::default());
        for level in &model.levels()[1..=model.hierarchy().unwrap().top()] {
            let mut alone = Model::builder();
            model.materials().iter().for_each(|material| _ = alone.material(material.clone()));
            model.nodes().iter().for_each(|node| _ = alone.node(node.clone()));
            level.parts.iter().for_each(|part| alone.part(part.clone()));
            let mut pair = bare.clone();
            pair.add_level(&alone.build().unwrap(), Switch::Measured).unwrap();
            assert!(
                pair.levels()[1].error <= 1.1 * level.error,
                "{} for {}",
                level.error,
                pair.levels()[1].error
            );
        }
        assert!(
            counts(&model).is_sorted_by(|a, b| a > b) && *counts(&model).last().unwrap() < 200,
            "{model:?}"
        );
        assert!(model.impostor().is_some() && model.parts() == bare.parts());
    }
}

#[test]
fn only_a_large_still_solid_gets_one_by_itself() {
    let (mut large, progress) = (hills(450), Progress::new());
    assert_eq!(progress.share(), None);
    large.build_levels_reporting(LevelOptions::default(), &progress);
    assert!(large.has_hierarchy() && !with_levels(hills(60)).has_hierarchy());
    assert_eq!(progress.share(), Some(1.0));
    large.edit_mesh(0, |_, indices| indices.truncate(300)).unwrap();
    assert!(!large.has_hierarchy());

    let mut random = fastrand::Rng::with_seed(2);
    let leaf = |_| {
        let stalk = random_point(&mut random);
        [stalk, stalk + random_point(&mut random) * 0.02, stalk + random_point(&mut random) * 0.02]
    };
    let mut litter = soup((0..7000).map(leaf));
    litter.build_levels(LevelOptions::default().hierarchy(true).levels(1));
    assert!(!litter.has_hierarchy());
}

#[test]
fn it_is_the_same_on_any_number_of_threads() {
    let on = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| with_hierarchy(rock(), LevelOptions::default().levels(3)))
    };
    let (one, many) = (on(1), on(5));
    assert!(one == many && one.hierarchy() == many.hierarchy() && one.levels().len() == 4);
}

#[test]
fn a_hidden_part_leaves_every_cut() {
    let whole = with_hierarchy(rock(), LevelOptions::default().levels(3));
    let bottom = whole.without(["top"]);
    assert_eq!(cut(&bottom, Vec3::ZERO, 1e9).1, whole.parts()[1].mesh.triangles());
}

#[test]
fn heights_stand_in_rows_about_the_origin_and_rays_meet_the_full_surface() {
    let (columns, rows) = (900, 620);
    let height = |column: usize, row: usize| 9.0 * ripples(Vec3::new(column as f32, 0.0, row as f32) / 50.0);
    let mut heights: Vec<f32> = (0..columns * rows).map(|at| height(at % columns, at / columns)).collect();
    heights[300 * columns + 400] = f32::NAN;
    let land = Model::from_heights(&heights, columns, [2.0, 3.0], Material::default()).unwrap();
    assert!(land.has_hierarchy() && land.triangles() == 2 * (899 * 619 - 4));
    let mut random = fastrand::Rng::with_seed(3);
    for (column, row) in (0..200).map(|_| (random.usize(..columns), random.usize(..rows))).chain([(400, 300)])
    {
        let above = Vec3::new((column as f32 - 449.5) * 2.0, 50.0, (row as f32 - 309.5) * 3.0);
        let found = land.ray_cast(above, Vec3::NEG_Y, 100.0, None, None).map(|hit| 50.0 - hit.t);
        match (column, row) {
            (400, 300) => assert_eq!(found, None),
            _ => assert!((found.unwrap() - height(column, row)).abs() < 1e-3, "{found:?} at {column}, {row}"),
        }
    }
}

#[test]
fn heights_that_make_no_land_are_refused() {
    let refusal = |heights: &[f32], columns, spacing| {
        Model::from_heights(heights, columns, spacing, Material::default()).unwrap_err().to_string()
    };
    for (count, columns) in [(0, 0), (4, 0), (4, 1), (3, 3), (7, 3)] {
        assert!(refusal(&vec![0.0; count], columns, [1.0; 2]).contains("do not make rows"));
    }
    assert!(refusal(&[f32::NAN; 4], 2, [1.0; 2]).contains("no land"));
    assert!(refusal(&[0.0; 4], 2, [1.0, f32::NAN]).contains("positive distance"));
}
