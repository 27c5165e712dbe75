//! Models and scenes that several topics share.

use fastrand::Rng;
use throng::glam::{Mat3, Quat, Vec3};
use throng::*;

pub const RED: [f32; 3] = [1.0, 0.0, 0.0];
pub const GREEN: [f32; 3] = [0.0, 1.0, 0.0];
pub const BLUE: [f32; 3] = [0.0, 0.0, 1.0];
pub const BLACK: [f32; 3] = [0.0; 3];

/// A dark scene seen along −Z from 100 m, at a metre a pixel, with no tone mapping.
pub fn chart() -> Scene {
    let mut scene = Scene::new(Camera::look_at([0, 0, 100], [0, 0, 0]).orthographic(64.0));
    (scene.sky, scene.sun, scene.tone_mapping) = (Sky::plain(BLACK, BLACK), None, ToneMapping::None);
    scene
}

/// `scene` with one more thing in it, under the key "it".
pub fn with(mut scene: Scene, model: &Model, placement: impl Into<Placement>) -> Scene {
    scene.place("it", model, placement);
    scene
}

pub fn it(scene: &mut Scene) -> &mut Placed {
    scene.get_mut("it").unwrap()
}

pub fn sized(metres: f32) -> Instance {
    Instance::default().scale(metres)
}

pub fn unlit() -> Material {
    Material::new([1.0; 3]).with_unlit(true)
}

/// Reflects all light evenly.
pub fn matte() -> Material {
    Material::new([1.0; 3]).with_specular(0.0)
}

pub fn made_of(mut model: Model, material: Material) -> Model {
    model.set_material(0, material);
    model
}

/// An unlit white square facing +Z.
pub fn card() -> Model {
    made_of(Model::quad(), unlit())
}

/// Opaque on the left, and a hole on the right.
pub fn half_cut_out(material: Material) -> Material {
    let texture = Texture::from_fn(64, 64, |x, _| [255, 255, 255, if x < 32 { 255 } else { 0 }]);
    material.with_colour_map(texture).with_cutoff(0.5).with_double_sided(true)
}

/// `model` with copies of its own parts as levels, at these errors.
pub fn with_errors(mut model: Model, errors: &[f32]) -> Model {
    let levels = errors.iter().map(|&error| Level::new(model.parts().to_vec(), error)).collect();
    model.set_levels(levels, false).unwrap();
    model
}

/// A one-part `model` with a transform baked into its mesh.
pub fn baked(mut model: Model, basis: Mat3, offset: Vec3) -> Model {
    model.clear_levels();
    let bake = |vertices: &mut Vertices, indices: &mut Vec<u32>| {
        vertices.positions.iter_mut().for_each(|p| *p = (basis * Vec3::from(*p) + offset).into());
        let turn = basis.inverse().transpose();
        vertices.normals.iter_mut().for_each(|n| *n = (turn * Vec3::from(*n)).normalize().into());
        if basis.determinant() < 0.0 {
            indices.chunks_mut(3).for_each(|triangle| triangle.swap(1, 2));
        }
    };
    model.edit_mesh(0, bake).unwrap();
    model
}

pub fn within(rng: &mut Rng, reach: f32) -> Vec3 {
    (Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0) * reach
}

/// Coloured, turned, stretched and sometimes mirrored.
pub fn random_instance(rng: &mut Rng, reach: f32) -> Instance {
    let mirror = Vec3::new(if rng.bool() { 1.0 } else { -1.0 }, 1.0, 1.0);
    let shaped = Instance::at(within(rng, reach)).stretch((within(rng, 0.6) + 1.0) * mirror);
    shaped.rotate(Quat::from_scaled_axis(within(rng, 3.0))).colour((within(rng, 0.5) + 0.5).into())
}

pub fn cloud(seed: u64, count: usize, reach: f32) -> Batch {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| random_instance(&mut rng, reach)).collect()
}

/// Instances standing at random on a level square that reaches `reach` metres from the origin.
pub fn stand(seed: u64, count: usize, reach: f32) -> Batch {
    let mut rng = Rng::with_seed(seed);
    let plant = |_| {
        let upright = Instance::at(within(&mut rng, reach).with_y(0.0)).yaw(rng.f32() * 6.3);
        upright.scale(0.7 + 0.6 * rng.f32()).tint(rng.f32()).wind_phase(rng.f32() * 6.3)
    };
    (0..count).map(plant).collect()
}

pub fn level_ground(side: f32) -> Model {
    Model::height_field(4, 4, [side; 2], |_, _| 0.0, Material::new([0.4, 0.35, 0.2])).unwrap()
}

/// A little of everything: levels, impostors, cut-outs, wind, skins, a scatter, sparks, shadows and fog.
pub fn landscape() -> Scene {
    let mut scene = Scene::new(Camera::look_at([0, 5, 30], [0, 3, 0]));
    (scene.sun, scene.time) = (Some(Sun::default().shadows(60.0)), 1.3);
    (scene.wind, scene.fog) = (Some(Wind::new(Vec3::X, 0.3)), Some(Fog::new(900.0)));
    scene.place("ground", &level_ground(400.0), Instance::default());
    scene.place("trees", &Model::tree(), stand(1, 80, 120.0));
    scene.place("boulders", &Model::boulder(), stand(2, 30, 25.0));
    scene.place("walkers", &Model::figure(), stand(3, 12, 22.0)).play(Playback::of(0));
    scene.place("grass", &Model::grass(), Scatter::on("ground").density(0.5)).range(20.0);
    let sparks = scene.place("sparks", &card(), cloud(4, 10, 12.0));
    sparks.blend(Blend::Additive).billboard(Billboard::Facing).colour([0.4; 3]);
    scene
}

/// The landscape with every kind of light that must be asked for, and with things to see through.
pub fn landscape_in_every_light() -> Scene {
    let mut scene = landscape();
    (scene.sky, scene.fog) = (Sky::physical().with_occlusion(true), Some(Fog::new(300.0).thinning(0.0, 4.0)));
    let lamp = |(_, at): (usize, &Instance)| Light::point(at.position.with_y(2.0)).intensity(9.0).range(7.0);
    let lamps: Rig = stand(5, 30, 25.0).iter().map(lamp).collect();
    scene.rig = Some(lamps.with_sun(Sun::default().shadows(60.0)).with_shadows(1));
    let glass =
        Material::new([0.6, 0.9, 0.8]).with_transmission(1.0).with_roughness(0.1).with_clearcoat(1.0, 0.0);
    scene.place("glass", &made_of(Model::cube(), glass), cloud(6, 30, 14.0));
    scene
}
