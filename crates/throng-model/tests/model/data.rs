use glam::{Vec2, Vec3};
use throng_model::*;

use crate::shapes::random_point;

#[test]
fn bad_meshes_and_hierarchies_are_refused() {
    let three = || Vertices::new(vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    assert_eq!(Mesh::new(three(), vec![0, 1, 2]).unwrap().vertices().normals, [[0.0, 0.0, 1.0]; 3]);
    assert!(matches!(Mesh::new(three(), vec![0, 1, 3]), Err(ModelError::OutOfRange { index: 3, .. })));
    assert!(matches!(Mesh::new(three().with_uv0(vec![[0.0; 2]]), vec![]), Err(ModelError::Length { .. })));
    assert!(matches!(Mesh::new(Vertices::new(vec![[f32::NAN; 3]]), vec![]), Err(ModelError::NotFinite(_))));
    let mut builder = Model::builder();
    for parent in [1, 2, 1] {
        builder.node(Node::new("", Some(parent), Vec3::ZERO));
    }
    assert_eq!(builder.build(), Err(ModelError::NodeCycle(1)));
}

#[test]
fn channels_interpolate_and_clamp() {
    let moved = |interpolation, xs: &[f32], seconds| {
        let mut builder = Model::builder();
        let (node, values) =
            (builder.node(Node::default()), xs.iter().flat_map(|&x| [x, 0.0, 0.0]).collect());
        builder.clip(Clip::new(
            "",
            vec![Channel::new(node, Property::Translation, interpolation, vec![1.0, 3.0], values)],
        ));
        builder.build().unwrap().pose_at(0, seconds).transform(node).unwrap().0.x
    };
    assert_eq!([0.0, 1.5, 9.0].map(|t| moved(Interpolation::Linear, &[2.0, 6.0], t)), [2.0, 3.0, 6.0]);
    assert_eq!([2.9, 3.0].map(|t| moved(Interpolation::Step, &[2.0, 6.0], t)), [2.0, 6.0]);
    assert_eq!(moved(Interpolation::CubicSpline, &[0.0, 2.0, 1.0, -3.0, 6.0, 0.0], 2.0), 5.0);
}

#[test]
fn bounds_hold_every_level_of_every_built_in_in_every_pose() {
    for name in Model::BUILTINS {
        let model = Model::builtin(name).unwrap();
        for step in 0..20 {
            let palette = model.palette(&model.pose_at(step % 3, step as f32 * 0.047));
            let boxes = [model.draw_bounds(), model.posed_bounds(&palette)];
            for point in model
                .levels()
                .iter()
                .flat_map(|level| &level.parts)
                .flat_map(|part| model.posed_positions(part, &palette))
            {
                assert!(
                    point.distance(model.bounding_sphere().centre) <= model.bounding_sphere().radius + 1e-4,
                    "{name}"
                );
                assert!(boxes.iter().all(|b| point.clamp(b.min, b.max).distance(point) < 1e-4), "{name}");
            }
        }
    }
}

#[test]
fn closed_built_ins_face_outwards() {
    for model in [Model::cube(), Model::sphere(), Model::boulder()] {
        assert!(
            model
                .rest_triangles()
                .all(|[a, b, c]| (b - a).cross(c - a).dot(a - model.bounding_sphere().centre) > 0.0),
            "{model:?}"
        );
    }
}

#[test]
fn rays_meet_the_nearest_surface_and_pass_through_holes() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let out = random_point(&mut random).normalize();
        let hit = Model::sphere().ray_cast(out * 2.5, out * -2.0, 9.0, None, None).unwrap();
        assert!((hit.t - 1.0).abs() < 0.003 && hit.normal.dot(out) > 0.99);
        assert!(Model::sphere().ray_cast(out * 2.5, out * -2.0, 0.9, None, None).is_none());
    }
    let right_half = Texture::from_fn(8, 8, |x, _| [255, 255, 255, if x < 4 { 0 } else { 255 }]);
    let cutout = [Material::default().with_colour_map(right_half).with_cutoff(0.5)];
    let hit =
        |x| Model::quad().ray_cast(Vec3::new(x, 0.0, -1.0), Vec3::Z, 9.0, None, Some(&cutout)).is_some();
    assert!(hit(0.25) && !hit(-0.25));

    let figure = Model::figure();
    let waving = figure.palette(&figure.pose_at(figure.clip_index("Wave").unwrap(), 0.0));
    let hit =
        |palette| figure.ray_cast(Vec3::new(-0.35, 1.47, 2.0), Vec3::NEG_Z, 9.0, palette, None).is_some();
    assert!(hit(Some(&waving)) && !hit(None));
}

#[test]
fn cut_out_mips_keep_their_coverage_and_hue() {
    let mut random = fastrand::Rng::with_seed(6);
    let spots: Vec<Vec2> = (0..150).map(|_| Vec2::new(random.f32() * 256.0, random.f32() * 200.0)).collect();
    let leaves = Texture::from_fn(256, 200, |x, y| {
        if spots.iter().any(|spot| spot.distance(Vec2::new(x as f32, y as f32)) < 5.0) {
            [40, 160, 20, 255]
        } else {
            [0; 4]
        }
    });
    for cutoff in [0.2, 0.5, 0.8] {
        let mips = leaves.mips(MipKind::Cutout { cutoff });
        let mut coverage = |mip: &Mip| {
            let alpha = |x: f32, y: f32| {
                f32::from(
                    mip.pixels[4
                        * ((y as u32).min(mip.height - 1) * mip.width + (x as u32).min(mip.width - 1))
                            as usize
                        + 3],
                )
            };
            let solid = |_: &i32| {
                let at = Vec2::new(random.f32() * mip.width as f32, random.f32() * mip.height as f32) - 0.5;
                let (corner, t) = (at.floor(), at - at.floor());
                let row = |y| alpha(corner.x, y) * (1.0 - t.x) + alpha(corner.x + 1.0, y) * t.x;
                row(corner.y) * (1.0 - t.y) + row(corner.y + 1.0) * t.y >= cutoff * 255.0
            };
            (0..60_000).filter(solid).count() as f32
        };
        let full = coverage(&mips[0]);
        assert_eq!(mips.iter().map(|mip| mip.width).collect::<Vec<_>>(), [256, 128, 64, 32, 16, 8]);
        for mip in &mips {
            let ratio = coverage(mip) / full;
            assert!((ratio - 1.0).abs() < 0.05, "{ratio} at {} texels, cutoff {cutoff}", mip.width);
            assert!(mip.pixels.chunks(4).all(|texel| texel[..3] == [40, 160, 20]));
        }
    }
}

#[test]
fn colour_mips_average_light_and_data_mips_average_numbers() {
    let checks = Texture::from_fn(4, 2, |x, y| [255 * ((x + y) % 2) as u8; 4]);
    assert_eq!(checks.mips(MipKind::Colour)[2].pixels, [188, 188, 188, 128]);
    assert_eq!(checks.mips(MipKind::Data)[2].pixels, [128; 4]);
}
