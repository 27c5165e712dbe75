//! The scene, stated again whenever something in it has changed.

use bevy::ecs::entity::EntityHashSet;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng::{Blend, Key, Placed, Placement, Scene, Socket};

use super::arrivals::{Arrivals, Models, WaitingRoom};
use super::grounds::{Grounds, Shape};
use super::layers::LayerBits;
use super::look::Look;
use super::things::{Copies, Many, Owner, Things};
use crate::convert;
use crate::log::Log;
use crate::model::ThrongModel;
use crate::settings::ThrongSettings;

/// What Bevy's lighting must be ready for. Each makes it slower, so it is left out of scenes that lack it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Traits {
    pub is_translucent: bool,
    pub is_coated: bool,
    pub is_transparent: bool,
    /// Whether something colours what is behind it.
    pub has_glass: bool,
}

impl Traits {
    fn with(mut self, placed: &Placed) -> Self {
        // A hook may set any surface's translucency.
        self.is_translucent |= placed.style.shader().is_some();
        self.is_transparent |= placed.style.blend == Blend::Transparent;
        for material in placed.model.materials() {
            self.is_translucent |= material.translucency > 0.0;
            self.is_coated |= material.clearcoat > 0.0;
            self.is_transparent |= material.transparent || material.transmission > 0.0;
            self.has_glass |= material.transmission > 0.0;
        }
        self
    }
}

#[derive(Resource, Default)]
pub struct Stated {
    /// Its list is shared, so a clone costs nothing. It has no camera or lights.
    pub scene: Scene,
    pub owners: HashMap<Key, Owner>,
    models: Models,
    pub layers: LayerBits,
    pub traits: Traits,
}

fn ground_key(entity: Entity) -> Key {
    format!("ground {entity}").into()
}

/// `None` while what it is on is not in the scene.
fn placement(
    many: &Many,
    things: &Things,
    is_placed: impl Fn(Entity) -> bool,
    log: &Log,
) -> Option<Placement> {
    match &many.copies {
        Copies::Batch(batch) => Some(batch.into()),
        Copies::Scatter(scatter) => {
            (scatter.rule.heights.is_some() || is_placed(scatter.ground)).then(|| {
                let mut rule = scatter.rule.clone();
                rule.on = ground_key(scatter.ground);
                rule.into()
            })
        }
        Copies::Socket(held) => {
            let (socket, offset) = &**held;
            let Some(holder) = things.holder_of(many).filter(|it| matches!(it.copies, Copies::Batch(_)))
            else {
                log.warn(
                    &many.key.to_string(),
                    "it is not drawn: a socket's holder must have a `ThrongBatch`",
                );
                return None;
            };
            Some(Socket::on(&holder.key, &socket.joint).offset(*offset).into())
        }
    }
}

impl Stated {
    /// Of the things whose models have loaded, and are admitted.
    fn of(
        (things, grounds, models): (&Things, &Grounds, &Assets<ThrongModel>),
        is_admitted: impl Fn(AssetId<ThrongModel>) -> bool,
        log: &Log,
    ) -> Self {
        let model_of = |look: &Look| models.get(look.model).filter(|_| is_admitted(look.model));
        let (mut scene, mut owners, mut placed_grounds) =
            (Scene::default(), HashMap::new(), EntityHashSet::new());
        let mut placed = Models::new();
        for (&entity, ground) in &grounds.0 {
            let model = match &ground.shape {
                Shape::Model(id) => models.get(*id).map(|it| &it.model),
                Shape::Mesh(_, model) => model.as_ref(),
            };
            if let Some(model) = model {
                scene.place(ground_key(entity), model, convert::instance(&ground.transform)).visible(false);
                placed_grounds.insert(entity);
            }
        }
        for (&entity, many) in &things.many {
            if things.holder_of(many).is_none_or(|holder| model_of(&holder.look).is_some())
                && let Some(model) = model_of(&many.look)
                && let Some(placement) =
                    placement(many, things, |ground| placed_grounds.contains(&ground), log)
            {
                many.look.place(&mut scene, model, &many.key, placement).visible(many.is_visible);
                owners.insert(many.key.clone(), Owner::Many(entity));
                placed.insert(many.look.model);
            }
        }
        for (&number, group) in &things.singles.groups {
            if let Some(model) = model_of(&group.look) {
                group.look.place(&mut scene, model, &group.key, &group.batch);
                owners.insert(group.key.clone(), Owner::Singles(number));
                placed.insert(group.look.model);
            }
        }
        let traits = scene.placed().iter().fold(Traits::default(), Traits::with);
        Self { scene: scene.share(), owners, models: placed, layers: things.layers.clone(), traits }
    }
}

pub fn state(
    mut stated: ResMut<Stated>,
    (things, grounds): (Res<Things>, Res<Grounds>),
    (models, mut events): (Res<Assets<ThrongModel>>, MessageReader<AssetEvent<ThrongModel>>),
    (settings, time, log): (Res<ThrongSettings>, Option<Res<Time>>, Res<Log>),
    (room, mut arrivals): (Option<Res<WaitingRoom>>, Local<Arrivals>),
) {
    let in_the_air = |scene: &mut Scene| {
        scene.time = time.as_ref().map_or(0.0, |time| time.elapsed_secs_f64());
        (scene.detail, scene.wind, scene.sky.occlusion) =
            (settings.detail, settings.wind, settings.sky_occlusion);
    };
    let has_arrivals = room.as_ref().is_some_and(|room| arrivals.collect(room));
    if events.read().count() > 0 || has_arrivals || things.is_changed() || grounds.is_changed() {
        let all = (&*things, &*grounds, &*models);
        if let Some(room) = &room {
            arrivals.send(room, &models, things.looks().map(|look| look.model), |new| {
                let held = things.many.values().filter(|many| new.contains(&many.look.model));
                let holders: Models =
                    held.filter_map(|many| Some(things.holder_of(many)?.look.model)).collect();
                let mut alone =
                    Stated::of(all, |model| new.contains(&model) || holders.contains(&model), &log);
                in_the_air(&mut alone.scene);
                (alone.models, alone.scene)
            });
        }
        *stated = Stated::of(all, |model| room.is_none() || arrivals.is_ready(model), &log);
    }
    in_the_air(&mut stated.scene);
}
