use throng::glam::{Mat3, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_with_gpu_culling!(
    a_wall_hides_most_instances_and_changes_no_pixel,
    occlusion_changes_no_pixel_at_awkward_sizes,
    things_show_through_one_pixel_gaps_and_cut_outs,
    a_long_skewed_box_shows_in_the_corner_of_a_wide_view,
    cuts_removed_walls_and_level_switches_lose_nothing,
    no_shadow_that_is_seen_loses_its_caster,
);

/// Draws the scenes in order with occlusion on and then off, and returns the last counters of each run.
#[track_caller]
fn compare(canvas: &mut Canvas, scenes: &[Scene]) -> [Counters; 2] {
    let [on, off] = [true, false].map(|occlusion| {
        canvas.set(|settings| settings.occlusion = occlusion);
        scenes.iter().map(|scene| canvas.draw(scene)).collect::<Vec<_>>()
    });
    on.iter().zip(&off).for_each(|(on, off)| assert_same(on, off));
    [on, off].map(|run| run.last().unwrap().counters().clone())
}

/// Three thousand cubes behind a wall that hides most of them.
pub fn walled() -> Scene {
    let mut scene =
        with(Scene::new(Camera::look_at([0, 0, 70], [0; 3])), &Model::cube(), cloud(1, 3000, 20.0));
    scene.place("wall", &Model::cube(), Instance::at([-8, 0, 40]).stretch([36.0, 40.0, 1.0]));
    scene
}

fn a_wall_hides_most_instances_and_changes_no_pixel(path: Path) {
    let [on, off] = compare(&mut Canvas::new(path), &vec![walled(); 2]);
    assert!(
        on.instances_drawn * 4 <= off.instances_drawn,
        "{} of {}",
        on.instances_drawn,
        off.instances_drawn
    );
}

fn occlusion_changes_no_pixel_at_awkward_sizes(path: Path) {
    for size in [[1920, 1080], [1023, 577], [3, 1]] {
        compare(&mut Canvas::on(path.gpu(), path, size), &vec![walled(); 2]);
    }
}

fn things_show_through_one_pixel_gaps_and_cut_outs(path: Path) {
    let (card, mut canvas) = (card(), Canvas::new(path));
    let specks = Batch::from_fn(96 * 64, |i| {
        Instance::at([(i % 96) as f64 - 47.5, (i / 96) as f64 - 31.5, -9.0]).colour(RED)
    });
    for gap in [-48.0, -17.0, 0.0, 31.0, 47.0] {
        let mut scene = with(chart(), &card, &specks);
        scene.place("left", &card, Instance::at([gap - 50.0, 0.0, 0.0]).scale(100.0));
        scene.place("right", &card, Instance::at([gap + 51.0, 0.0, 0.0]).scale(100.0));
        compare(&mut canvas, &vec![scene.clone(); 2]);
        assert_eq!(canvas.set(|settings| settings.occlusion = true).draw(&scene).covered_by("it"), 64);
    }
    let mut scene = with(chart(), &card, &specks);
    scene.place("screen", &made_of(Model::quad(), half_cut_out(unlit())), sized(100.0));
    compare(&mut canvas, &vec![scene; 2]);
}

fn a_long_skewed_box_shows_in_the_corner_of_a_wide_view(path: Path) {
    let mut canvas = Canvas::new(path);
    let mut beam = Instance::at([30.0, 19.0, -14.0]).colour(RED);
    beam.basis =
        Mat3::from_cols(Vec3::new(22.0, 14.0, 3.0), Vec3::new(1.0, 3.0, 0.0), Vec3::new(1.0, 0.0, 3.0));
    let mut scene = with(
        Scene::new(Camera::look_at([0, 0, 0], [0, 0, -1]).fov(2.3)),
        &Model::cube(),
        Batch::from_iter([beam]),
    );
    scene.place("wall", &Model::quad(), Instance::at([-3.0, 0.0, -2.0]).scale(16.0));
    compare(&mut canvas, &vec![scene.clone(); 3]);
    assert!(canvas.draw(&scene).covered_by("it") > 5);
}

fn cuts_removed_walls_and_level_switches_lose_nothing(path: Path) {
    let mut first = walled();
    // The wall's coarse level is smaller, so switching to it uncovers things.
    let narrow = baked(Model::cube(), Mat3::from_diagonal(Vec3::new(0.3, 1.0, 1.0)), Vec3::ZERO);
    let wall = first.get_mut("wall").unwrap();
    wall.model.set_levels(vec![Level::new(narrow.parts().to_vec(), 0.01)], false).unwrap();
    wall.tolerance(0.1).fade(1.0);
    let changed = |change: &dyn Fn(&mut Scene)| {
        let mut scene = first.clone();
        change(&mut scene);
        [first.clone(), first.clone(), scene]
    };
    let scenes = [
        changed(&|scene| scene.camera = Camera::look_at([5, 9, -60], [0; 3])),
        changed(&|scene| _ = scene.remove("wall")),
        changed(&|scene| _ = scene.get_mut("wall").unwrap().level(1)),
        changed(&|scene| _ = scene.get_mut("wall").unwrap().tolerance(7.0)),
        changed(&|scene| it(scene).placement = cloud(2, 2000, 45.0).into()),
    ];
    compare(&mut Canvas::new(path), scenes.as_flattened());
}

fn no_shadow_that_is_seen_loses_its_caster(path: Path) {
    let mut scene = landscape();
    scene.get_mut("grass").unwrap().range(42.0);
    let views =
        [([0, 5, 30], [1.0, -0.3, 0.2]), ([3, 1, 28], [-0.2, -1.0, 0.4]), ([0, 40, 45], [0.1, -0.5, 1.0])];
    let scenes = views.map(|(eye, light)| {
        (scene.camera, scene.sun) =
            (Camera::look_at(eye, [0, 1, 0]), Some(Sun::towards(light).shadows(90.0)));
        scene.clone()
    });
    // Not a multiple of any block of marks.
    let mut canvas = Canvas::new(path);
    compare(canvas.set(|settings| settings.shadow_size = 500), &scenes);

    // A hook may ask about the shadow far from its own surface.
    let elsewhere = Shader::new(
        "fn lighting(s: Surface) -> vec3f {
            var moved = s;
            moved.position += vec3f(6.0, -1.0, -9.0);
            return vec3f(sun_shadow(moved));
        }",
    );
    scene.place("probe", &Model::cube(), Instance::at([-2, 2, 22]).scale(3.0)).shader(&elsewhere);
    let on = canvas.set(|settings| settings.occlusion = true).draw_with_notes(&scene);
    assert_note_of(&on, NoteKind::AllCasters);
    assert_same(&on, &canvas.set(|settings| settings.occlusion = false).draw(&scene));
}
