//! The same boulders, for Bevy to draw or for Throng.

use bevy::asset::RenderAssetUsages;
use bevy::light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap, PointLightShadowMap};
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy_throng::prelude::*;

use crate::picture::Picture;
use crate::stage::Stage;

/// A mesh and its material, in both forms.
#[derive(Clone)]
pub struct Kind {
    pub mesh: Handle<Mesh>,
    pub material: Handle<StandardMaterial>,
    pub model: Handle<ThrongModel>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum By {
    Bevy,
    Throng,
    Nobody,
}

/// Marks what `twins` swaps.
#[derive(Component, Clone)]
pub struct Twin(pub Kind);

pub fn boulder() -> Mesh {
    let model = Model::boulder();
    let (mesh, usage) = (&model.parts()[0].mesh, RenderAssetUsages::default());
    Mesh::new(PrimitiveTopology::TriangleList, usage)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, mesh.vertices().positions.clone())
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, mesh.vertices().normals.clone())
        .with_inserted_indices(Indices::U32(mesh.indices().to_vec()))
}

pub fn paint(red: f32, green: f32, blue: f32) -> StandardMaterial {
    Color::srgb(red, green, blue).into()
}

/// Twelve places, turned and stretched.
pub fn places() -> impl Iterator<Item = Transform> {
    (0..12).map(|id| {
        let (number, size) = (id as f32, 0.7 + 0.06 * id as f32);
        Transform::from_xyz((id % 4) as f32 * 3.0 - 4.5, 0.3, (id / 4) as f32 * 3.0 - 4.0)
            .with_rotation(Quat::from_rotation_y(number * 1.7))
            .with_scale(Vec3::new(size, 1.6 - size, size))
    })
}

impl Stage {
    pub fn kind(&mut self, mesh: impl Into<Mesh>, material: StandardMaterial) -> Kind {
        let (mesh, material) = (self.add(mesh), self.add(material));
        let model = self.world_mut().resource_mut::<ThrongMeshes>().add(mesh.clone(), material.clone());
        self.run_until(|stage| stage.model(&model).is_some());
        Kind { mesh, material, model }
    }

    pub fn spawn_by(&mut self, by: By, kind: &Kind, rest: impl Bundle) -> Entity {
        let entity = self.spawn(rest);
        self.hand_to(by, entity, kind);
        entity
    }

    fn hand_to(&mut self, by: By, entity: Entity, kind: &Kind) {
        let mut entity = self.entity(entity);
        entity.remove::<(Mesh3d, MeshMaterial3d<StandardMaterial>, Throng3d)>();
        match by {
            By::Bevy => entity.insert((Mesh3d(kind.mesh.clone()), MeshMaterial3d(kind.material.clone()))),
            By::Throng => entity.insert(Throng3d(kind.model.clone())),
            By::Nobody => &mut entity,
        };
    }

    pub fn spawn_twin(&mut self, kind: &Kind, rest: impl Bundle) -> Entity {
        self.spawn((Twin(kind.clone()), rest))
    }

    pub fn hand_twins_to(&mut self, by: By) {
        let twins: Vec<_> = self
            .world_mut()
            .query::<(Entity, &Twin)>()
            .iter(self.world())
            .map(|it| (it.0, it.1.clone()))
            .collect();
        twins.into_iter().for_each(|(entity, twin)| self.hand_to(by, entity, &twin.0));
    }

    /// The picture with Bevy drawing the twins, and then with Throng.
    pub fn twins(&mut self) -> [Picture; 2] {
        [By::Bevy, By::Throng].map(|by| {
            self.hand_twins_to(by);
            self.picture()
        })
    }

    /// Returns Throng's picture.
    #[track_caller]
    pub fn assert_twins_alike(&mut self, per_mille: usize, name: &str) -> Picture {
        let [bevys, throngs] = self.twins();
        throngs.assert_like(&bevys, per_mille, name);
        throngs
    }

    pub fn sun(&mut self) -> Entity {
        self.insert_resource(DirectionalLightShadowMap { size: 512 })
            .insert_resource(PointLightShadowMap { size: 256 });
        self.spawn((
            DirectionalLight { shadow_maps_enabled: true, illuminance: 4000.0, ..default() },
            CascadeShadowConfigBuilder { num_cascades: 2, maximum_distance: 30.0, ..default() }.build(),
            Transform::default().looking_to(Vec3::new(-0.7, -0.6, 0.2), Vec3::Y),
        ))
    }

    pub fn ground(&mut self) -> Entity {
        let mesh = self.add::<Mesh>(Plane3d::new(Vec3::Y, Vec2::splat(9.0)));
        let material = self.add::<StandardMaterial>(paint(0.5, 0.6, 0.45));
        self.spawn((Mesh3d(mesh), MeshMaterial3d(material)))
    }

    /// Twin boulders on Bevy's ground, under a sun with shadows.
    pub fn rockery(&mut self) -> Kind {
        let kind = self.kind(boulder(), paint(0.7, 0.55, 0.45));
        places().for_each(|place| _ = self.spawn_twin(&kind, place));
        self.ground();
        self.sun();
        kind
    }
}
