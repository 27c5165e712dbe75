use std::f32::consts::PI;

use throng::glam::{Affine2, Vec2, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    colours_multiply_in_linear_light,
    textures_are_upright_and_follow_their_transform,
    each_map_changes_what_it_names,
    only_double_sided_faces_show_from_behind,
    cut_outs_keep_their_coverage_and_hue_when_small,
    additive_things_add_in_any_order_and_write_no_depth,
    billboards_turn_to_the_camera,
    masks_and_wireframes_show_the_geometry,
);

fn square(material: Material) -> Scene {
    with(chart(), &made_of(Model::quad(), material), sized(40.0))
}

fn plain(texel: [u8; 4]) -> Texture {
    Texture::from_fn(1, 1, |_, _| texel)
}

fn colours_multiply_in_linear_light(path: Path) {
    let mut model = made_of(
        Model::quad(),
        unlit().with_colour([0.5, 1.0, 1.0, 1.0]).with_tint([[1.0; 3], [1.0, 1.0, 0.0]]),
    );
    model.edit_mesh(0, |vertices, _| vertices.colours = vec![[1.0, 0.5, 1.0, 1.0]; 4]).unwrap();
    let mut scene = with(chart(), &model, Batch::from_iter([sized(40.0).colour([0.5, 1.0, 1.0]).tint(0.25)]));
    it(&mut scene).colour([1.0, 0.8, 1.0]);
    assert_colour(draw(path, &scene).rgb(0, 0), [0.25, 0.4, 0.75]);
    (scene.exposure, scene.tone_mapping) = (0.5, ToneMapping::Soft);
    assert_colour(draw(path, &scene).rgb(0, 0), [0.125, 0.2, 0.375]);
    scene.exposure = 3.0;
    let [red, green, blue] = draw(path, &scene).rgb(0, 0);
    assert!(red < green && green < blue && blue < 255, "bright colours roll off");
}

fn textures_are_upright_and_follow_their_transform(path: Path) {
    let corners = Texture::from_fn(2, 2, |x, y| [255 * x as u8, 255 * y as u8, 188, 255]);
    for (wrap, shift, red) in [
        (Wrap::Repeat, 0.0, 0.0),
        (Wrap::Repeat, 1.0, 0.0),
        (Wrap::Clamp, 1.0, 1.0),
        (Wrap::Mirror, 1.5, 0.0),
    ] {
        let mut map = Map::from(corners.clone());
        (map.nearest, map.wrap, map.transform) =
            (true, [wrap; 2], Affine2::from_translation(Vec2::X * shift));
        let picture = draw(path, &square(unlit().with_colour_map(map)));
        assert_colour(picture.rgb(-3, 3), [red, 0.0, 0.5]);
        assert_colour(picture.rgb(-3, -3), [red, 1.0, 0.5]);
    }
}

fn each_map_changes_what_it_names(path: Path) {
    let lit = |material: Material, towards: Vec3, ambient: f32| {
        let mut scene = square(material);
        scene.sky = Sky::plain(BLACK, [ambient; 3]);
        scene.sun = Some(Sun::towards(towards).colour([1.0; 3]).intensity(PI / 2.0));
        draw(path, &scene).rgb(0, 0)
    };
    assert_colour(
        lit(matte().with_emissive([0.5; 3]).with_emissive_map(plain([255, 0, 0, 255])), Vec3::Z, 0.0),
        [0.5, 0.0, 0.0],
    );
    assert_colour(lit(matte().with_occlusion_map(plain([51, 0, 0, 255])), Vec3::Z, 1.0), [0.2; 3]);
    // Tilted 45° to the right, then 45° up, and lit from just that way.
    assert_colour(
        lit(matte().with_normal_map(plain([218, 128, 218, 255])), Vec3::new(-1.0, 0.0, -1.0), 0.0),
        [0.5; 3],
    );
    assert_colour(
        lit(matte().with_normal_map(plain([128, 218, 218, 255])), Vec3::new(0.0, -1.0, -1.0), 0.0),
        [0.5; 3],
    );
    let metal = |blue| {
        matte().with_metallic(1.0).with_roughness(1.0).with_metallic_roughness_map(plain([0, 40, blue, 255]))
    };
    assert!(
        lit(metal(255), Vec3::new(-1.0, 0.0, -1.0), 0.0)[0] < 30,
        "polished metal is dark off its highlight"
    );
    assert_colour(lit(metal(0), Vec3::new(-1.0, 0.0, -1.0), 0.0), [0.354; 3]);
    assert_colour(lit(matte().with_translucency(0.5), Vec3::Z, 0.0), [0.25; 3]);
}

fn only_double_sided_faces_show_from_behind(path: Path) {
    for (double_sided, light) in [(false, 0.0), (true, 0.5)] {
        let mut scene = square(matte().with_double_sided(double_sided));
        it(&mut scene).placement = sized(40.0).yaw(PI).into();
        scene.sun = Some(Sun::towards(Vec3::NEG_Z).colour([1.0; 3]).intensity(PI / 2.0));
        assert_colour(draw(path, &scene).rgb(0, 0), [light; 3]);
    }
}

fn cut_outs_keep_their_coverage_and_hue_when_small(path: Path) {
    assert_eq!(draw(path, &square(half_cut_out(unlit()))).covered(), 800);
    let mut rng = fastrand::Rng::with_seed(1);
    let leaves: Vec<bool> = (0..64 * 64).map(|_| rng.f32() < 0.3).collect();
    let texel =
        |x: u32, y: u32| if leaves[(y / 4 * 64 + x / 4) as usize] { [0, 255, 0, 255] } else { [0; 4] };
    let model =
        made_of(Model::quad(), unlit().with_colour_map(Texture::from_fn(256, 256, texel)).with_cutoff(0.5));
    for size in [50.0, 20.0, 9.0] {
        let count = (60.0 / size) as usize;
        let spot = |i: usize| [i % count, i / count].map(|n| (n as f32 + 0.5) * (size + 0.37) - 31.0);
        let cards =
            Batch::from_fn(count * count, |i| Instance::at([spot(i)[0], spot(i)[1], 0.0]).scale(size));
        let picture = draw(path, &with(chart(), &model, cards));
        let coverage = picture.covered() as f32 / (count as f32 * size).powi(2);
        assert!((coverage - 0.3).abs() < 0.05, "{coverage} at {size} pixels");
        assert!(picture.colour.pixels.chunks(4).all(|pixel| pixel[1] == 0 || pixel[1] > 245));
    }
}

fn additive_things_add_in_any_order_and_write_no_depth(path: Path) {
    let mut sparks = [(0, [0.25, 0.0, 0.0]), (5, [0.25, 0.2, 0.0])]
        .map(|(z, c)| Instance::at([0, 0, z]).scale(40.0).colour(c));
    for _ in 0..2 {
        sparks.reverse();
        let mut scene = with(chart(), &card(), Batch::from_iter(sparks));
        scene.sky = Sky::plain([0.0, 0.0, 0.1], BLACK);
        it(&mut scene).blend(Blend::Additive);
        scene.place("between", &card(), Instance::at([10, 0, 2]).scale(8.0)).colour(BLUE);
        let picture = draw(path, &scene);
        assert_colour(picture.rgb(-10, 0), [0.5, 0.2, 0.1]);
        assert_colour(picture.rgb(10, 0), [0.25, 0.2, 1.0]);
        assert_eq!(picture.covered(), 64);
    }
}

fn billboards_turn_to_the_camera(path: Path) {
    let mut scene = with(chart(), &card(), sized(20.0).yaw(2.0));
    scene.camera = Camera::look_at([-30.0, 50.0 * 3f64.sqrt(), -40.0], [0; 3]).orthographic(64.0);
    for (billboard, pixels) in [(Billboard::Facing, 400), (Billboard::Upright, 200)] {
        it(&mut scene).billboard(billboard);
        assert_eq!(draw(path, &scene).covered(), pixels);
    }
}

fn masks_and_wireframes_show_the_geometry(path: Path) {
    let mut scene = with(chart(), &Model::quad(), Instance::at([0.5, 0.0, 0.0]).scale(40.0));
    scene.sky = Sky::default();
    let mut canvas = Canvas::new(path);
    let wires = canvas.set(|settings| settings.show = Show::Wireframe).draw_with_notes(&scene);
    let colours: std::collections::HashSet<_> = (-15..15).map(|x| wires.rgb(x, 0)).collect();
    assert!(colours.len() > 1, "the diagonal must show");
    canvas.headless().set_samples(16);
    let mask = canvas.set(|settings| settings.show = Show::Mask).draw(&scene);
    assert_eq!([mask.rgb(0, 0), mask.rgb(30, 0)], [[255; 3], [0; 3]]);
    assert!(mask.rgb(20, 0)[0].abs_diff(128) <= 17, "a half-covered pixel is {:?}", mask.rgb(20, 0));
}
