//! Pointers find entities, and instances.

use bevy::camera::NormalizedRenderTarget;
use bevy::camera::visibility::RenderLayers;
use bevy::picking::backend::HitData;
use bevy::picking::hover::HoverMap;
use bevy::picking::pointer::{Location, PointerId, PointerLocation};
use bevy::prelude::*;
use bevy::window::PrimaryWindow;
use bevy_throng::prelude::*;

use crate::stage::Stage;

/// What the mouse is over when it points at a place, nearest first.
fn hover(stage: &mut Stage, place: Vec3) -> Vec<(Entity, HitData)> {
    stage.run(2);
    let camera = stage.world().entity(stage.camera);
    let position = camera.get::<Camera>().unwrap().world_to_viewport(camera.get().unwrap(), place).unwrap();
    let location = Location { target: NormalizedRenderTarget::Image(stage.image.clone().into()), position };
    let mut pointers = stage.world_mut().query::<&mut PointerLocation>();
    pointers.single_mut(stage.world_mut()).unwrap().location = Some(location);
    stage.run(1);
    let mut hits: Vec<_> =
        stage.world().resource::<HoverMap>()[&PointerId::Mouse].clone().into_iter().collect();
    hits.sort_by(|a, b| a.1.depth.total_cmp(&b.1.depth));
    hits
}

fn found(stage: &mut Stage, place: Vec3) -> Vec<(Entity, Option<usize>)> {
    hover(stage, place)
        .iter()
        .map(|(entity, hit)| (*entity, hit.extra_as::<ThrongHit>().unwrap().instance))
        .collect()
}

#[test]
fn a_pointer_finds_the_entity_and_the_instance() {
    let mut stage = Stage::new();
    stage.camera().insert(Transform::from_xyz(0.0, 0.0, 10.0));
    // Bevy makes no rays without one, though it is never opened.
    stage.spawn((Window::default(), PrimaryWindow));
    let cube = stage.add(Model::cube());
    let row = Batch::from_fn(5, |id| Instance::at([2.0 * id as f32 - 4.0, 0.0, 0.0]));
    let batch = stage.spawn((Throng3d(cube.clone()), ThrongBatch(row), Transform::from_xyz(0.0, 0.0, -2.0)));
    let singles = [2.0, 0.0].map(|y| stage.spawn((Throng3d(cube.clone()), Transform::from_xyz(0.0, y, 1.0))));

    let face = Vec3::new(2.1, 0.2, -1.5);
    let (entity, hit) = &hover(&mut stage, face)[0];
    assert_eq!(
        (*entity, hit.extra_as::<ThrongHit>().unwrap().instance, hit.camera),
        (batch, Some(3), stage.camera)
    );
    assert!(
        hit.position.unwrap().abs_diff_eq(face, 1e-3) && hit.normal.unwrap().abs_diff_eq(Vec3::Z, 1e-3),
        "{hit:?}"
    );
    assert_eq!(found(&mut stage, Vec3::new(0.0, 2.0, 1.0)), [(singles[0], None)]);
    assert_eq!(found(&mut stage, Vec3::new(1.0, -2.0, 0.0)), []);

    let (front, behind) = ((singles[1], None), (batch, Some(2)));
    assert_eq!(found(&mut stage, Vec3::ZERO), [front]);
    stage.entity(front.0).insert(Pickable { should_block_lower: false, is_hoverable: true });
    assert_eq!(found(&mut stage, Vec3::ZERO), [front, behind]);
    stage.entity(front.0).insert(Pickable::IGNORE);
    assert_eq!(found(&mut stage, Vec3::ZERO), [behind]);
    stage.entity(front.0).insert((Pickable::default(), RenderLayers::layer(2)));
    assert_eq!(found(&mut stage, Vec3::ZERO), [behind]);
    stage.entity(batch).insert(Visibility::Hidden);
    assert_eq!(found(&mut stage, Vec3::ZERO), []);
    stage.settings().picking = false;
    assert_eq!(found(&mut stage, Vec3::new(0.0, 2.0, 1.0)), []);
}
