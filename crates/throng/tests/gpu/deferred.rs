//! Piled-up impostors and leaves are shaded after the draws, unless they are culled on the CPU.

use throng::glam::DVec3;
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

/// Impostors, leaves and lamp-lit impostors, each piled up many times over, among other things.
fn thicket() -> Scene {
    let mut scene = landscape();
    let moved = |mut batch: Batch, by: [f64; 3], scale: f32| {
        batch.update(|_, it| {
            *it = Instance::at(it.position + DVec3::from(by)).scale(scale).tint(it.parameters.tint)
        });
        batch
    };
    scene.place("impostors", &Model::tree(), stand(5, 300, 5.0)).level(99);
    scene.place("leaves", &Model::tree(), moved(stand(7, 40, 3.0), [-12.0, 0.0, 10.0], 1.0)).level(2);
    let lit = scene.place("lit", &Model::sphere(), moved(stand(6, 1500, 7.0), [16.0, 5.0, 0.0], 5.0));
    lit.level(99).light(Light::point([8, 9, 20]).intensity(300.0));
    scene
}

#[test]
fn deferring_changes_no_shape_and_hardly_a_colour() {
    let mut scene = thicket();
    let mut canvases = [Cull::Gpu, Cull::Cpu].map(|cull| {
        let mut canvas = Canvas::new(Path::Portable);
        canvas.set(|settings| settings.cull = cull);
        canvas
    });
    // The first frame is mostly drawn late, and the second early.
    for camera in [scene.camera, scene.camera, scene.camera.orthographic(30.0)] {
        scene.camera = camera;
        let [deferred, direct] = canvases.each_mut().map(|canvas| canvas.draw(&scene));
        for key in ["impostors", "leaves", "lit", "ground"] {
            assert!(deferred.covered_by(key) > 50, "too little of {key} shows");
            assert!(deferred.covered_by(key).abs_diff(direct.covered_by(key)) <= 2, "{key}");
        }
        assert!(share_differing(&deferred.colour.pixels, &direct.colour.pixels, 3) < 0.003);
        assert!(
            deferred.colour.pixels != direct.colour.pixels,
            "nothing was deferred, or it would be rounded"
        );
    }
}

#[test]
fn deferred_surfaces_look_the_same_without_ids_or_occlusion() {
    let (scene, mut canvas) = (thicket(), Canvas::new(Path::Portable));
    let first = canvas.draw(&scene);
    assert_same(&first, &canvas.set(|settings| settings.occlusion = false).draw(&scene));
    canvas.headless().set_depth_and_ids(false);
    assert!(canvas.draw(&scene).colour.pixels == first.colour.pixels);
}
