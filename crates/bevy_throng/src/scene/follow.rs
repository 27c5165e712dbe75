//! Brings `Things` up to date with the entities that have changed.

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::light::{NotShadowCaster, NotShadowReceiver};
use bevy::prelude::*;
use throng::Batch;

use super::look::{Look, name_of};
use super::things::{Copies, Many, Things, looks};
use crate::components::{Throng3d, ThrongBatch, ThrongScatter, ThrongSocket, ThrongStyle};
use crate::convert;
use crate::log::Log;

#[derive(QueryData)]
pub struct Drawn {
    entity: Entity,
    model: &'static Throng3d,
    local: &'static Transform,
    transform: Ref<'static, GlobalTransform>,
    visibility: &'static InheritedVisibility,
    layers: Option<&'static RenderLayers>,
    style: Option<&'static ThrongStyle>,
    batch: Option<Ref<'static, ThrongBatch>>,
    scatter: Option<&'static ThrongScatter>,
    socket: Option<&'static ThrongSocket>,
    casts_none: Has<NotShadowCaster>,
    receives_none: Has<NotShadowReceiver>,
}

type IsChanged = Or<(
    Changed<Throng3d>,
    Changed<GlobalTransform>,
    Changed<InheritedVisibility>,
    Changed<RenderLayers>,
    Changed<ThrongStyle>,
    Changed<ThrongBatch>,
    Changed<ThrongScatter>,
    Changed<ThrongSocket>,
    Added<NotShadowCaster>,
    Added<NotShadowReceiver>,
)>;

/// The changes that leave no mark on what an entity still has.
#[derive(SystemParam)]
pub struct Losses<'w, 's> {
    models: RemovedComponents<'w, 's, Throng3d>,
    layers: RemovedComponents<'w, 's, RenderLayers>,
    styles: RemovedComponents<'w, 's, ThrongStyle>,
    batches: RemovedComponents<'w, 's, ThrongBatch>,
    scatters: RemovedComponents<'w, 's, ThrongScatter>,
    sockets: RemovedComponents<'w, 's, ThrongSocket>,
    casters: RemovedComponents<'w, 's, NotShadowCaster>,
    receivers: RemovedComponents<'w, 's, NotShadowReceiver>,
    enabled: RemovedComponents<'w, 's, Disabled>,
    disabled: Query<'w, 's, Entity, (With<Throng3d>, Added<Disabled>)>,
}

impl Losses<'_, '_> {
    fn read(&mut self) -> impl Iterator<Item = Entity> {
        (self.models.read().chain(self.layers.read()).chain(self.styles.read()))
            .chain(self.batches.read().chain(self.scatters.read()).chain(self.sockets.read()))
            .chain(self.casters.read().chain(self.receivers.read()))
            .chain(self.enabled.read().chain(&self.disabled))
    }
}

fn in_world(batch: &Batch, transform: &GlobalTransform) -> Batch {
    if *transform == GlobalTransform::IDENTITY {
        batch.clone()
    } else {
        batch.carried_by(&convert::instance(transform))
    }
}

impl Things {
    fn set(&mut self, drawn: &DrawnItem, log: &Log) {
        let (entity, is_visible) = (drawn.entity, drawn.visibility.get());
        let name = || format!("{} on entity {entity}", name_of(drawn.model));
        let Self { singles, many, layers } = self;
        let in_use = || looks(singles, many).fold(0, |bits, look| bits | look.render_layers);
        if !layers.admit(drawn.layers.unwrap_or_default(), in_use) {
            log.warn(
                "render layers",
                "Throng's things may be on 32 at a time, and are not drawn on any more",
            );
        }
        let look = Look {
            model: drawn.model.id(),
            style: drawn.style.cloned().unwrap_or_default(),
            render_layers: self.layers.mask(drawn.layers),
            casts_shadows: !drawn.casts_none,
            receives_shadows: !drawn.receives_none,
        };
        let earlier =
            self.many.remove(&entity).map(|it| ((it.look.model == look.model).then_some(it.key), it.copies));
        let (key, earlier) = earlier.unzip();
        let kinds = [drawn.batch.is_some(), drawn.scatter.is_some(), drawn.socket.is_some()];
        if kinds.into_iter().map(u8::from).sum::<u8>() > 1 {
            log.warn(
                &name(),
                "it has more than one of a batch, a scatter and a socket, and only the first is drawn",
            );
        }
        let copies = match (&drawn.batch, drawn.scatter, drawn.socket) {
            (Some(batch), ..) => match earlier {
                Some(kept @ Copies::Batch(_)) if !batch.is_changed() && !drawn.transform.is_changed() => kept,
                _ => Copies::Batch(in_world(batch, &drawn.transform)),
            },
            (_, Some(scatter), _) => Copies::Scatter(scatter.clone().into()),
            (.., Some(socket)) => {
                Copies::Socket((socket.clone(), convert::instance(&(*drawn.local).into())).into())
            }
            _ if is_visible => return self.singles.set(entity, drawn.model, look, &drawn.transform),
            _ => {
                self.singles.remove(entity);
                return;
            }
        };
        self.singles.remove(entity);
        self.many.insert(
            entity,
            Many { key: key.flatten().unwrap_or_else(|| name().into()), look, is_visible, copies },
        );
    }
}

/// It marks `Things` as changed only if they are.
pub fn follow(
    mut things: ResMut<Things>,
    changed: Query<Drawn, IsChanged>,
    all: Query<Drawn>,
    mut losses: Losses,
    log: Res<Log>,
) {
    for entity in losses.read() {
        if let Ok(drawn) = all.get(entity) {
            things.set(&drawn, &log);
            continue;
        }
        let known = things.bypass_change_detection();
        if known.singles.remove(entity) || known.many.remove(&entity).is_some() {
            things.set_changed();
        }
    }
    changed.iter().for_each(|drawn| things.set(&drawn, &log));
    things.bypass_change_detection().singles.settle();
}
