//! What scatters grow on.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use throng::Model;

use crate::components::{Throng3d, ThrongBatch, ThrongScatter};
use crate::log::Log;
use crate::model::{ThrongModel, mesh_of, modified};

pub enum Shape {
    Model(AssetId<ThrongModel>),
    /// With what it was converted to, unless it is still to load or cannot be.
    Mesh(AssetId<Mesh>, Option<Model>),
}

pub struct Ground {
    pub shape: Shape,
    pub transform: GlobalTransform,
}

#[derive(Resource, Default)]
pub struct Grounds(pub EntityHashMap<Ground>);

type Candidate = (&'static GlobalTransform, AnyOf<(&'static Throng3d, &'static Mesh3d)>);

/// It marks `Grounds` as changed only if they are.
pub fn follow(
    mut grounds: ResMut<Grounds>,
    scatters: Query<(Entity, &ThrongScatter)>,
    candidates: Query<Candidate, (Without<ThrongBatch>, Without<ThrongScatter>)>,
    (meshes, mut events): (Res<Assets<Mesh>>, MessageReader<AssetEvent<Mesh>>),
    log: Res<Log>,
) {
    let fresh = modified(&mut events);
    let mut earlier = std::mem::take(&mut grounds.bypass_change_detection().0);
    let (mut found, mut is_changed) = (EntityHashMap::default(), false);
    for (entity, &ThrongScatter { ground, .. }) in scatters.iter().filter(|it| it.1.rule.heights.is_none()) {
        let warn = |cause: &str| {
            log.warn(&format!("the scatter on entity {entity}"), &format!("it is not drawn: {cause}"))
        };
        if found.contains_key(&ground) {
            continue;
        }
        let Ok((&transform, (model, mesh))) = candidates.get(ground) else {
            warn("its ground must be an entity with a `Mesh3d`, or with a single `Throng3d`");
            continue;
        };
        let (model, mesh) = (model.map(|it| it.id()), mesh.map(|it| it.id()).unwrap_or_default());
        let known = earlier.remove(&ground).filter(|known| match known.shape {
            Shape::Model(id) => model == Some(id),
            Shape::Mesh(id, _) => model.is_none() && id == mesh && !fresh.contains(&id.untyped()),
        });
        is_changed |= known.as_ref().is_none_or(|known| known.transform != transform);
        let convert = || {
            let converted =
                mesh_of(meshes.get(mesh)?, false).map_err(|cause| warn(&format!("for its ground, {cause}")));
            Some(Model::new(converted.ok()?, default()))
        };
        let shape = known.map(|known| known.shape).or(model.map(Shape::Model));
        found.insert(
            ground,
            Ground { shape: shape.unwrap_or_else(|| Shape::Mesh(mesh, convert())), transform },
        );
    }
    grounds.bypass_change_detection().0 = found;
    if is_changed || !earlier.is_empty() {
        grounds.set_changed();
    }
}
