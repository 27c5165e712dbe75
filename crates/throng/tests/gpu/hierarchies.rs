//! Models with a cluster hierarchy, held to the same model drawn whole.

use std::collections::HashSet;
use std::sync::LazyLock;

use throng::glam::{Mat3, Quat, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    a_low_flight_finds_no_sky_through_the_land,
    a_cut_looks_like_the_full_land_with_far_fewer_triangles,
    its_smaller_vertices_draw_as_any_others_do,
    a_far_copy_reaches_its_impostor,
);
test_with_gpu_culling!(
    hiding_what_is_behind_hills_changes_nothing,
    land_larger_than_a_binding_draws_the_same,
    the_cpu_takes_the_same_cut,
    too_many_near_copies_are_drawn_whole_with_a_note,
);

const VIEW: [u32; 2] = [192, 128];

fn height(x: f32, z: f32) -> f32 {
    let octave = |n: i32| {
        let [x, z] = [x, z].map(|at| at * 0.03 * 2.0_f32.powi(n) + n as f32);
        (1.3 * x + 0.4 * z).sin() * (1.7 * z - 0.5 * x).sin() * 0.42_f32.powi(n)
    };
    8.0 * (0..5).map(octave).sum::<f32>()
}

fn hills(cells: u32) -> Model {
    Model::height_field(cells, cells, [400.0; 2], height, Material::new([0.4, 0.35, 0.2])).unwrap()
}

fn with_hierarchy(mut model: Model) -> Model {
    model.build_levels(LevelOptions::default().hierarchy(true));
    assert!(model.has_hierarchy());
    model
}

/// Large enough for the CPU to cut it too.
static LAND: LazyLock<Model> = LazyLock::new(|| with_hierarchy(hills(256)));

/// A level view from `above` metres over the land.
fn over_land(model: &Model, [x, z]: [f32; 2], above: f32, heading: f32) -> Scene {
    let eye = Vec3::new(x, height(x, z) + above, z);
    let scene = Scene::new(Camera::look_at(eye, eye + Vec3::new(heading.cos(), 0.0, heading.sin())));
    with(scene, model, Instance::default())
}

/// In a level view, nothing that is below a pixel of land is sky.
fn holes(picture: &Picture) -> usize {
    let (width, depths) = (picture.colour.width as usize, picture.depths());
    depths
        .iter()
        .zip(&depths[width..])
        .filter(|(upper, lower)| upper.is_finite() && !lower.is_finite())
        .count()
}

fn a_low_flight_finds_no_sky_through_the_land(path: Path) {
    let (mut canvas, mut counts) = (Canvas::sized(path, VIEW), HashSet::new());
    canvas.set(|settings| settings.show = Show::Levels);
    for step in 0..24 {
        let along = step as f32 * 9.0 - 100.0;
        let mut scene = over_land(&LAND, [along, 0.4 * along], 2.5, step as f32 * 0.7);
        // A crack is as wide as the error, so a great tolerance makes it plain.
        it(&mut scene).tolerance([0.3, 1.0, 3.0, 8.0][step % 4]);
        let picture = canvas.draw(&scene);
        check(holes(&picture) == 0 && picture.covered() > 8000, &picture, &picture, format!("step {step}"));
        counts.insert(picture.counters().triangles_drawn);
    }
    assert!(counts.len() > 12);

    let mut torn = hills(64);
    torn.edit_mesh(0, |_, indices| *indices = indices.chunks(6).flat_map(|it| &it[..3]).copied().collect())
        .unwrap();
    assert!(holes(&canvas.draw(&over_land(&torn, [0.0; 2], 2.5, 0.0))) > 0);
}

fn a_cut_looks_like_the_full_land_with_far_fewer_triangles(path: Path) {
    let (mut canvas, mut scene) = (Canvas::sized(path, VIEW), over_land(&LAND, [-190.0, 0.0], 14.0, 0.0));
    scene.sun = Some(Sun::default().shadows(120.0));
    scene.place("mirrored", &LAND, Instance::at([0, 0, 330]).stretch([1.0, 2.0, -1.0]));
    let cut = canvas.draw(&scene);
    let full = canvas.set(|settings| settings.lod = Lod::Off).draw(&scene);
    assert_alike_in_blocks(&cut, &full);
    assert!(cut.covered().abs_diff(full.covered()) < 100 && cut.covered_by("mirrored") > 50);
    let [cut, full] = [cut, full].map(|picture| picture.counters().triangles_drawn);
    assert!(cut * if path == Path::Downlevel { 2 } else { 3 } < full, "{cut} of {full}");
}

fn its_smaller_vertices_draw_as_any_others_do(path: Path) {
    let bumps = Texture::from_fn(8, 8, |x, y| [70 + 16 * x as u8, 70 + 16 * y as u8, 230, 255]);
    let checks = Texture::from_fn(8, 8, |x, y| [255, 120 + 130 * ((x + y) % 2) as u8, 255, 255]);
    let mut builder = Model::builder();
    for (name, x, material) in [
        ("mapped", -200.0, matte().with_colour_map(checks).with_normal_map(bumps)),
        ("painted", 200.0, Material::new([0.8; 3]).with_roughness(0.4)),
    ] {
        let mut half = baked(hills(48), Mat3::IDENTITY, Vec3::X * x);
        let paint = |vertices: &mut Vertices, _: &mut Vec<u32>| {
            vertices.colours =
                vertices.positions.iter().map(|at| [0.5 + at[1] / 30.0, 0.4, 0.3, 1.0]).collect();
        };
        if name == "painted" {
            half.edit_mesh(0, paint).unwrap();
        }
        let material = builder.material(material);
        builder.part(Part::new(half.parts()[0].mesh.clone(), material).with_name(name));
    }
    let (plain, mut canvas) = (builder.build().unwrap(), Canvas::sized(path, VIEW));
    let (compact, mask) = (with_hierarchy(plain.clone()), plain.part_mask(["painted"]).unwrap());
    for (show, mask) in [(Show::Colour, 0), (Show::Colour, mask), (Show::Wireframe, 0)] {
        let [a, b] = [&compact, &plain].map(|model| {
            let scene = Scene::new(Camera::look_at([0, 260, 330], [0; 3]));
            let mut scene = with(scene, model, Batch::from_iter([Instance::default().hide(mask)]));
            it(&mut scene).tolerance(0.001);
            let raster = if show == Show::Colour { path.settings().raster } else { Raster::Hardware };
            canvas.set(|settings| (settings.show, settings.raster) = (show, raster)).draw(&scene)
        });
        assert_alike(&a, &b, 0.01);
    }
}

fn a_far_copy_reaches_its_impostor(path: Path) {
    let (mut canvas, mut scene) =
        (Canvas::new(path), with(chart(), &LAND, sized(0.02).rotate(Quat::from_rotation_x(1.2))));
    scene.sun = Some(Sun::default());
    it(&mut scene).tolerance(4.0);
    let far = canvas.draw(&scene);
    let full = canvas.set(|settings| settings.lod = Lod::Off).draw(&scene);
    assert_eq!(far.counters().triangles_drawn, 2);
    assert!(far.covered().abs_diff(full.covered()) <= full.covered() / 4 && full.covered() > 40);
}

fn hiding_what_is_behind_hills_changes_nothing(path: Path) {
    let (mut hiding, mut plain) = (Canvas::sized(path, VIEW), Canvas::sized(path, VIEW));
    plain.set(|settings| settings.occlusion = false);
    let mut saved = false;
    for step in [0.0, 0.0, 1.0, 1.1, 9.0] {
        let mut scene = over_land(&LAND, [-150.0 + 10.0 * step, 20.0], 1.5, 0.3 * step);
        scene.sun = Some(Sun::default().shadows(80.0));
        let (a, b) = (hiding.draw(&scene), plain.draw(&scene));
        assert_same(&a, &b);
        saved |= a.counters().triangles_drawn < b.counters().triangles_drawn;
    }
    assert!(saved);
}

fn land_larger_than_a_binding_draws_the_same(path: Path) {
    let gpu = path.private_gpu(|limits| limits.max_storage_buffer_binding_size = 1 << 20);
    let scene = over_land(&LAND, [-100.0, 20.0], 6.0, 0.0);
    assert_same(&Canvas::on(&gpu, path, VIEW).draw(&scene), &Canvas::sized(path, VIEW).draw(&scene));
}

fn the_cpu_takes_the_same_cut(path: Path) {
    let (mut canvas, scene) = (Canvas::sized(path, VIEW), over_land(&LAND, [-100.0, 20.0], 6.0, 0.0));
    let on_gpu = canvas.draw(&scene);
    let on_cpu = canvas.set(|it| (it.cull, it.raster) = (Cull::Cpu, Raster::Hardware)).draw(&scene);
    assert_alike(&on_gpu, &on_cpu, 0.005);
}

fn too_many_near_copies_are_drawn_whole_with_a_note(path: Path) {
    let gpu = path.private_gpu(|limits| limits.max_storage_buffer_binding_size = 1 << 20);
    // Their cells span the view, so all may be near, though none is drawn.
    let spot = |i: usize| Instance::at([if i.is_multiple_of(2) { -90 } else { 90 }, 0, 0]).scale(0.05);
    let mut scene = with(chart(), &LAND, Batch::from_fn(900, spot));
    it(&mut scene).tolerance(1e-4);
    scene.place("seen", &LAND, Instance::at([0, 0, 0]).rotate(Quat::from_rotation_x(1.5)).scale(0.1));
    let picture = Canvas::on(&gpu, path, SIZE).draw_with_notes(&scene);
    assert_note_of(&picture, NoteKind::WholeLevels);
    assert!(picture.covered_by("seen") > 1500);
}
