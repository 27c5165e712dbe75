//! Things that are seen through, held to the arithmetic of sorted blending.

use throng::glam::{Quat, Vec3};
use throng::wgpu::TextureFormat as Format;
use throng::*;

use crate::{canvas::*, fixtures::*, host::*, pictures::*};

test_on_every_path!(
    four_layers_blend_exactly_in_any_order_even_where_they_cross,
    many_layers_hide_what_they_should_and_nothing_behind_a_solid_counts,
    what_is_solid_of_a_transparent_thing_has_depth_ids_and_a_shadow,
    glass_tints_what_is_behind_it_in_any_pass,
    layers_are_hidden_one_by_one_by_the_hosts_depth,
    an_instances_fade_blends_and_levels_are_chosen_as_usual,
    transparent_things_are_shadowed_fogged_and_filtered,
);

const BEHIND: [f32; 3] = [0.1, 0.2, 0.3];

fn backdrop() -> Scene {
    let mut scene = chart();
    scene.place("wall", &card(), Instance::at([0, 0, -50]).scale(200.0)).colour(BEHIND);
    scene
}

/// Colours with their alphas, farthest first.
fn over(layers: impl IntoIterator<Item = ([f32; 3], f32)>) -> [f32; 3] {
    layers
        .into_iter()
        .fold(Vec3::from(BEHIND), |under, (colour, alpha)| under.lerp(colour.into(), alpha))
        .into()
}

fn pane(depth: i32) -> Instance {
    Instance::at([0, 0, depth]).scale(40.0)
}

fn four_layers_blend_exactly_in_any_order_even_where_they_cross(path: Path) {
    let mut layers = [(RED, 0.7), (GREEN, 0.3), (BLUE, 0.5), ([1.0, 1.0, 0.0], 0.2)];
    let places = [pane(-30), pane(-20), pane(0).rotate(Quat::from_rotation_y(0.5)), pane(0)];
    let mut random = fastrand::Rng::with_seed(2);
    // Triangles are filled by their own threads, in tiles, and by the hardware.
    for largest in [64, 1536, 8] {
        let (mut scene, mut order) = (backdrop(), [0, 1, 2, 3]);
        random.shuffle(&mut order);
        for index in order {
            scene
                .place(format!("{index}"), &card(), places[index])
                .colour(layers[index].0)
                .opacity(layers[index].1);
        }
        let picture =
            Canvas::new(path).set(|settings| settings.compute_triangle_size = Some(largest)).draw(&scene);
        assert_colour(picture.rgb(10, 0), over(layers));
        layers.swap(2, 3);
        assert_colour(picture.rgb(-10, 0), over(layers));
        layers.swap(2, 3);
        assert_colour(picture.rgb(30, 0), BEHIND);
        assert_eq!((picture.covered_by("wall"), picture.counters().instances_drawn), (96 * 64, 5));
    }
}

fn many_layers_hide_what_they_should_and_nothing_behind_a_solid_counts(path: Path) {
    let mut scene = with(backdrop(), &card(), Batch::from_fn(40, |index| pane(index as i32 * 17 % 40 - 20)));
    it(&mut scene).colour(RED).opacity(0.04);
    scene.place("solid", &card(), Instance::at([20.0, 0.0, 9.5]).scale(40.0)).colour(BEHIND);
    let picture = draw(path, &scene);
    assert_colour(picture.rgb(-10, 0), over([(RED, 0.04); 40]));
    assert_colour(picture.rgb(10, 0), over([(RED, 0.04); 10]));
}

fn what_is_solid_of_a_transparent_thing_has_depth_ids_and_a_shadow(path: Path) {
    let thirds = Texture::from_fn(48, 4, |x, _| [255, 0, 0, [255, 128, 0][x as usize / 16]]);
    let mut scene = chart();
    scene
        .place("wall", &made_of(Model::quad(), matte()), Instance::at([0, 0, -15]).scale(200.0))
        .colour(BEHIND);
    let material = unlit().with_colour_map(thirds).with_transparent(true);
    scene.place(
        "it",
        &made_of(Model::quad(), material),
        Instance::at([0, 15, 0]).stretch(Vec3::new(60.0, 10.0, 1.0)),
    );
    scene.sun = Some(
        Sun::towards([0.0, -1.0, -1.0])
            .colour([1.0; 3])
            .intensity(std::f32::consts::PI * 2.0_f32.sqrt())
            .shadows(200.0),
    );
    let picture = draw(path, &scene);
    for (x, alpha, owner, shadow) in
        [(-20, 1.0, "it", BLACK), (0, 0.5, "wall", BEHIND), (20, 0.0, "wall", BEHIND)]
    {
        assert_colour(picture.rgb(x, 15), over([(RED, alpha)]));
        assert_colour(picture.rgb(x, 0), shadow);
        assert_eq!(picture.owners()[picture.index(x, 15)], Some((owner.into(), 0)));
        assert!(
            (picture.depths()[picture.index(x, 15)] - if owner == "it" { 100.0 } else { 115.0 }).abs() < 0.01
        );
    }
    assert_eq!(picture.counters().instances_drawn, 2);
}

fn glass_tints_what_is_behind_it_in_any_pass(path: Path) {
    let halves = Texture::from_fn(32, 2, |x, _| [255 * u8::from(x < 16); 4]);
    let glass = Material::new([1.0, 0.5, 0.25])
        .with_transmission(1.0)
        .with_transmission_map(halves)
        .with_roughness(0.0);
    let scene = with(backdrop(), &made_of(Model::quad(), glass), pane(0));
    let (picture, mut host) = (draw(path, &scene), Host::new(path));
    assert_colour(picture.rgb(-10, 0), [0.096, 0.096, 0.072]);
    assert_colour(picture.rgb(10, 0), BLACK);
    for format in [SRGB, Format::Rgba8Unorm, Format::Rgba16Float] {
        assert_shows(&host.render(&scene, format).0, &picture, format);
        let frame = host.prepare(&scene, &Target::new(SIZE, format));
        assert_shows(
            &host.draw(&frame, format, &host.texture(Format::Depth32Float, 1), Some(0.0)),
            &picture,
            format,
        );
    }
}

fn layers_are_hidden_one_by_one_by_the_hosts_depth(path: Path) {
    let mut scene = chart();
    scene.camera = Camera::look_at([0, 0, 60], [0; 3]);
    for (depth, colour) in [(10, RED), (-10, GREEN), (5, BLUE)] {
        scene.place(format!("{depth}"), &card(), pane(depth)).colour(colour).opacity(0.5);
    }
    let mut host = Host::new(path);
    for (reversed, samples) in [(true, 1), (false, 1), (true, 4)] {
        let frame = host.prepare(&scene, &Target::new(SIZE, SRGB).reversed_depth(reversed).samples(samples));
        // As though the host had drawn a black wall through the origin.
        let wall = scene.camera.projection(1.5, reversed).project_point3(Vec3::NEG_Z * 60.0).z;
        let pixels = host.draw(&frame, SRGB, &host.texture(Format::Depth32Float, samples), Some(wall));
        assert_colour(std::array::from_fn(|channel| pixels[4 * (32 * 96 + 48) + channel]), [0.5, 0.0, 0.25]);
    }
}

fn an_instances_fade_blends_and_levels_are_chosen_as_usual(path: Path) {
    let faded = |(x, fade)| {
        let mut instance = Instance::at([x, 0, 0]).scale(20.0).colour(RED);
        instance.parameters.fade = fade;
        instance
    };
    let fades = [(-30, 0.11), (0, 0.5), (30, 1.0)];
    let mut scene = with(backdrop(), &card(), fades.map(faded).into_iter().collect::<Batch>());
    it(&mut scene).blend(Blend::Transparent);
    let picture = draw(path, &scene);
    for ((x, fade), y) in fades.into_iter().flat_map(|it| (-8..8).map(move |y| (it, y))) {
        assert_colour(picture.rgb(x + y / 2, y), over([(RED, fade)]));
    }

    let mut scene = with(
        chart(),
        &made_of(Model::sphere(), unlit()),
        Batch::from_fn(60, |at| Instance::at([at as f64 - 9.0, 0.0, -(at.pow(2) as f64)])),
    );
    scene.camera = Camera::look_at([0, 0, 3], [0; 3]);
    it(&mut scene).opacity(0.5);
    let picture = draw(path, &scene);
    let levels = &picture.counters().instances_per_level;
    assert!(
        levels.iter().filter(|&&count| count > 0).count() > 1 && picture.counters().instances_drawn < 60,
        "{levels:?}"
    );
    // Where two levels fade into each other, each pixel has one of them.
    assert!(picture.colour.pixels.chunks(4).all(|pixel| pixel[0] == 0 || pixel[0] >= srgb(0.49)));
}

fn transparent_things_are_shadowed_fogged_and_filtered(path: Path) {
    let mut scene = with(backdrop(), &made_of(Model::quad(), matte()), pane(0));
    it(&mut scene).opacity(0.5);
    scene.get_mut("wall").unwrap().receives_shadows(false);
    scene.place("caster", &Model::cube(), Instance::at([10, 0, 20]).scale(12.0)).casts_only(true);
    scene.sun =
        Some(Sun::towards(Vec3::NEG_Z).colour([1.0; 3]).intensity(std::f32::consts::PI).shadows(200.0));
    let mut canvas = Canvas::fresh(path);
    for (is_temporal, is_hosted) in [(false, false), (true, false), (true, true)] {
        canvas.set(|settings| settings.temporal = is_temporal).headless().set_hosted(is_hosted);
        for picture in [(); 2].map(|()| canvas.draw(&scene)) {
            assert_colour(picture.rgb(-10, 0), over([([1.0; 3], 0.5)]));
            assert_colour(picture.rgb(10, 0), over([(BLACK, 0.5)]));
        }
    }
    scene.fog = Some(Fog::new(600.0));
    let [near, far] = [-0.5_f32, -0.75].map(f32::exp);
    assert_colour(draw(path, &scene).rgb(-10, 0), BEHIND.map(|it| 0.5 * (it * far + near)));
}

#[test]
fn a_device_with_only_some_64_bit_atomics_keeps_layers_with_32_bit_ones() {
    let (adapter, device) = (Path::Compute.gpu().adapter(), Path::Compute.gpu().device());
    let gpu = open(
        adapter.clone(),
        device.features() - wgpu::Features::SHADER_INT64_ATOMIC_ALL_OPS,
        device.limits(),
    );
    let mut scene = with(backdrop(), &card(), pane(0));
    it(&mut scene).colour(RED).opacity(0.5);
    let picture = Canvas::on(&gpu, Path::Compute, SIZE).draw(&scene);
    assert_colour(picture.rgb(0, 0), over([(RED, 0.5)]));
    assert_eq!(picture.report.raster, Raster::Compute);
}
