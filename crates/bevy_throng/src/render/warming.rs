//! Readies the renderer for new models, on another thread.

use bevy::pbr::ShadowView;
use bevy::prelude::*;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use throng::{Camera, Target};

use super::cameras::Plan;
use super::host::{Extracted, Host};
use crate::scene::WaitingRoom;

pub fn warm(
    room: Res<WaitingRoom>,
    (mut host, extracted): (ResMut<Host>, Res<Extracted>),
    (plans, maps): (Query<&Plan>, Query<(), With<ShadowView>>),
    mut task: Local<Option<Task<()>>>,
) {
    // What they need depends on the cameras.
    if plans.is_empty() || task.as_ref().is_some_and(|task| !task.is_finished()) {
        return;
    }
    let waiting = std::mem::take(&mut room.lock().waiting);
    if waiting.is_empty() {
        return;
    }
    let shadows = Target::shadow_map([1024; 2], Camera::default(), [1024; 2]);
    let of_lights = [shadows.clone().cascade(0.0, 1.0), shadows].into_iter().filter(|_| !maps.is_empty());
    let targets: Vec<_> = plans.iter().map(|plan| plan.target.clone()).chain(of_lights).collect();
    let (warmer, room) = (host.renderer(&extracted.settings).warmer(), room.clone());
    *task = Some(AsyncComputeTaskPool::get().spawn(async move {
        for (models, scene) in waiting {
            // Whatever is wrong is noted again when it is drawn.
            targets.iter().for_each(|target| _ = warmer.warm(&scene, target));
            room.lock().warmed.extend(models);
        }
    }));
}
