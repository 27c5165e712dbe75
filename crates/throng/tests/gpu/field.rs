//! Models as they come from other tools: far away, flattened, mirrored at a seam, or with leaves made for a game.

use std::f32::consts::{FRAC_PI_2, PI};

use throng::glam::{DVec3, Quat, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    a_model_with_a_far_origin_draws_as_it_would_at_zero,
    a_model_that_is_off_its_origin_gets_a_warning_in_a_batch,
    tangents_are_made_for_each_side_of_a_seam_and_each_part,
    a_map_without_mips_does_not_bleed,
    flat_scales_are_lit,
    leaves_can_keep_their_normals_and_ignore_their_colours,
    an_alpha_map_cuts_holes,
    an_absurdly_dense_scatter_is_refused,
);

fn lit_from(towards: Vec3, model: &Model, placement: impl Into<Placement>) -> Scene {
    let mut scene = with(chart(), model, placement);
    scene.sun = Some(Sun::towards(towards).colour([1.0; 3]).intensity(PI / 2.0));
    scene
}

fn a_model_with_a_far_origin_draws_as_it_would_at_zero(path: Path) {
    let (near, turned) =
        (made_of(Model::sphere(), matte()), Instance::default().rotate(Quat::from_rotation_x(-FRAC_PI_2)));
    let (mut far, site) = (near.clone(), DVec3::new(512_345.3, 300.1, -5_412_345.2));
    far.set_origin(DVec3::new(site.x, -site.z, site.y));
    let mut canvas = Canvas::new(path);
    for placement in [Placement::from(turned), Batch::from_iter([turned]).into()] {
        let mut draw = |model: &Model, at: DVec3| {
            let mut scene = lit_from(Vec3::NEG_ONE, model, placement.clone());
            scene.camera = Camera::look_at(at + DVec3::Z * 2.0, at);
            let hit = scene.pick(Ray::new(at + DVec3::Z * 2.0, Vec3::NEG_Z)).unwrap();
            (canvas.draw_with_notes(&scene), hit.distance)
        };
        let (expected, found) = (draw(&near, DVec3::ZERO), draw(&far, site));
        assert!(expected.0.covered() > 300 && (found.1 - expected.1).abs() < 1e-4);
        assert_alike(&found.0, &expected.0, 0.002);
    }
    assert!((Ground::new(&far, &turned).height_at(site.x, site.z).unwrap() - site.y - 0.5).abs() < 0.01);
}

fn a_model_that_is_off_its_origin_gets_a_warning_in_a_batch(path: Path) {
    let (mut model, mut canvas) = (baked(card(), Default::default(), Vec3::X * 153.0), Canvas::new(path));
    let rows = Batch::from_iter([sized(20.0)]);
    assert_note(
        &canvas.draw_with_notes(&with(chart(), &model, &rows)),
        Severity::Warning,
        &["152.5 m", "foot"],
    );
    canvas.draw(&with(chart(), &model, sized(20.0)));
    model.put_foot_at_origin();
    let picture = canvas.draw(&with(chart(), &model, &rows));
    assert_eq!((picture.covered(), picture.rgb(0, 10), picture.rgb(0, -3)), (400, [255; 3], [0; 3]));
}

fn tangents_are_made_for_each_side_of_a_seam_and_each_part(path: Path) {
    // Two squares that share an edge, about which their UVs are mirrored. The map leans along U, and up.
    let points = [-1.0_f32, 0.0, 1.0].map(|x| [[x, -1.0, 0.0], [x, 1.0, 0.0]]).concat();
    let uvs = points.iter().map(|&[x, y, _]| [1.0 - x.abs(), 0.5 - y / 2.0]).collect();
    let vertices = Vertices::new(points).with_normals(vec![[0.0, 0.0, 1.0]; 6]).with_uv0(uvs);
    let whole = Mesh::new(vertices, vec![0, 2, 3, 0, 3, 1, 2, 4, 5, 2, 5, 3]).unwrap();
    let material = matte().with_normal_map(Texture::from_fn(1, 1, |_, _| [204, 166, 222, 255]));
    let mut halves = Model::builder();
    halves.material(material.clone());
    whole
        .indices()
        .chunks(6)
        .for_each(|half| halves.part(Part::new(whole.with_indices(half.into()).unwrap(), 0)));
    let mut overridden = lit_from(Vec3::NEG_ONE, &Model::new(whole.clone(), matte()), sized(20.0));
    it(&mut overridden).material(0, material.clone());
    let [welded, shared] = [Model::new(whole, material), halves.build().unwrap()]
        .map(|it| lit_from(Vec3::NEG_ONE, &it, sized(20.0)));
    let mut canvas = Canvas::new(path);
    for picture in [welded, shared, overridden].map(|scene| canvas.draw(&scene)) {
        for (x, y) in [(2, -15), (2, 15), (17, 0)] {
            let facing =
                |side: f32| Vec3::new(0.6 * side, 0.302, 0.741).normalize().dot(Vec3::ONE.normalize()) / 2.0;
            assert_colour(picture.rgb(-x, y), [facing(1.0); 3]);
            assert_colour(picture.rgb(x, y), [facing(-1.0); 3]);
        }
    }
}

fn a_map_without_mips_does_not_bleed(path: Path) {
    let mut map = Map::from(Texture::from_fn(256, 256, |x, _| {
        if (126..130).contains(&x) { [0, 255, 0, 255] } else { [255, 0, 0, 255] }
    }));
    map.transform = glam::Affine2::from_scale_angle_translation([0.01, 1.0].into(), 0.0, [0.495, 0.0].into());
    let mut canvas = Canvas::new(path);
    let mut colour = |map: &Map| {
        canvas
            .draw(&with(chart(), &made_of(Model::quad(), unlit().with_colour_map(map.clone())), sized(4.0)))
            .rgb(0, 0)
    };
    assert!(colour(&map)[0] > 200);
    map.mipmaps = Mipmaps::Off;
    assert_eq!(colour(&map), [0, 255, 0]);
}

fn flat_scales_are_lit(path: Path) {
    let (quad, mut builder) = (made_of(Model::quad(), matte()), Model::builder());
    let mut node = Node::default();
    node.scale = Vec3::new(1.0, 1.0, 0.0);
    let (slot, node) = (builder.material(matte()), builder.node(node));
    builder.part(Part::new(quad.parts()[0].mesh.clone(), slot).with_node(node));
    let mut canvas = Canvas::new(path);
    let expected = canvas.draw(&lit_from(Vec3::NEG_Z, &quad, sized(20.0)));
    assert_colour(expected.rgb(0, 0), [0.5; 3]);
    let flat = sized(20.0).stretch([1.0, 1.0, 0.0]);
    let cube = made_of(Model::cube(), matte());
    for (model, placement) in [
        (&builder.build().unwrap(), Placement::from(sized(20.0))),
        (&quad, flat.into()),
        (&cube, Batch::from_iter([flat]).into()),
    ] {
        assert_eq!(canvas.draw(&lit_from(Vec3::NEG_Z, model, placement)).colour, expected.colour);
    }
}

fn leaves_can_keep_their_normals_and_ignore_their_colours(path: Path) {
    let mut leaf = Model::quad();
    leaf.edit_mesh(0, |vertices, _| vertices.colours = vec![[1.0, 0.0, 0.0, 0.2]; 4]).unwrap();
    let (plain, mut canvas) = (matte().with_double_sided(true), Canvas::new(path));
    // Seen from behind, and lit from the front.
    let mut colour = |material: Material| {
        canvas.draw(&lit_from(Vec3::Z, &made_of(leaf.clone(), material), sized(20.0).yaw(PI))).rgb(0, 0)
    };
    assert_colour(colour(plain.clone()), BLACK);
    let kept = plain.with_keep_normals(true);
    assert_colour(colour(kept.clone()), [0.5, 0.0, 0.0]);
    assert_colour(colour(kept.clone().with_cutoff(0.5)), BLACK);
    assert_colour(colour(kept.with_cutoff(0.5).with_vertex_colours(false)), [0.5; 3]);
}

fn an_alpha_map_cuts_holes(path: Path) {
    let mask = Texture::from_fn(64, 64, |x, _| if x < 32 { [255; 4] } else { [0, 0, 0, 255] });
    let material =
        unlit().with_colour_map(Texture::from_fn(1, 1, |_, _| [0, 255, 0, 255])).with_alpha_map(&mask);
    let picture = draw(path, &with(chart(), &made_of(Model::quad(), material), sized(40.0)));
    assert_eq!((picture.covered(), picture.rgb(-9, 0)), (800, [0, 255, 0]));
}

fn an_absurdly_dense_scatter_is_refused(path: Path) {
    let mut scene = with(chart(), &level_ground(400.0), Instance::default());
    scene.place("heap", &Model::cube(), Scatter::on("it").density(1e5));
    assert_note(
        &Canvas::new(path).draw_with_notes(&scene),
        Severity::Error,
        &["100000 a square metre", "the limit is 500"],
    );
}
