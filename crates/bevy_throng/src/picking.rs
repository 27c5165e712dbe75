//! A backend for `bevy_picking`.

use bevy::camera::visibility::RenderLayers;
use bevy::picking::backend::prelude::*;
use bevy::prelude::*;
use throng::{Key, Ray};

use crate::convert;
use crate::scene::{Stated, Things};
use crate::settings::ThrongSettings;

/// Which copy a pointer is over. Read it from an event's hit, with `hit.extra_as::<ThrongHit>()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThrongHit {
    /// Its ID in the entity's batch, or in the batch that holds it. `None` for a single copy.
    pub instance: Option<usize>,
}

pub fn plugin(app: &mut App) {
    let is_wanted =
        |settings: Res<ThrongSettings>, rays: Option<Res<RayMap>>| settings.picking && rays.is_some();
    app.add_systems(PreUpdate, pick.run_if(is_wanted).in_set(PickingSystems::Backend));
}

fn pick(
    rays: Res<RayMap>,
    (stated, things): (Res<Stated>, Res<Things>),
    cameras: Query<(&Camera, &GlobalTransform, Option<&RenderLayers>), With<Camera3d>>,
    entities: Query<(Option<&Pickable>, Option<&RenderLayers>)>,
    mut hits: MessageWriter<PointerHits>,
) {
    for (id, ray) in rays.iter() {
        let Ok((camera, transform, shown)) = cameras.get(id.camera) else { continue };
        let mut scene = stated.scene.clone();
        scene.camera = convert::camera(transform, camera.clip_from_view());
        let ray = Ray::new(ray.origin.to_array(), ray.direction.to_array());
        let owner = |key: &Key, instance| things.owner(*stated.owners.get(key)?, instance);
        let mut picks: Vec<(Entity, HitData)> = Vec::new();
        loop {
            let is_candidate = |(entity, _)| {
                picks.iter().all(|pick| pick.0 != entity)
                    && entities.get(entity).is_ok_and(|(pickable, layers)| {
                        pickable.is_none_or(|it| it.is_hoverable || it.should_block_lower)
                            && shown.unwrap_or_default().intersects(layers.unwrap_or_default())
                    })
            };
            let hit = scene.pick_where(ray, |key, instance| owner(key, instance).is_some_and(is_candidate));
            let Some((hit, (entity, instance))) =
                hit.and_then(|hit| owner(&hit.key, hit.instance).map(|owner| (hit, owner)))
            else {
                break;
            };
            let [point, normal] = [hit.point.as_vec3(), hit.normal].map(|it| Some(Vec3::from(it.to_array())));
            let data = HitData::new_with_extra(
                id.camera,
                hit.distance as f32,
                point,
                normal,
                ThrongHit { instance },
            );
            picks.push((entity, data));
            if entities.get(entity).is_ok_and(|it| it.0.is_none_or(|pickable| pickable.should_block_lower)) {
                break;
            }
        }
        if !picks.is_empty() {
            hits.write(PointerHits::new(id.pointer, picks, camera.order as f32));
        }
    }
}
