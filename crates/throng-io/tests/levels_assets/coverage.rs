//! Coverage by ray casting, which shares nothing with the rasteriser that levels are fitted with.

use glam::Vec3;
use throng_model::Model;

/// One level as a model of its own.
pub fn level_alone(model: &Model, level: usize) -> Model {
    let mut builder = Model::builder();
    model.materials().iter().for_each(|material| _ = builder.material(material.clone()));
    model.nodes().iter().for_each(|node| _ = builder.node(node.clone()));
    model.skins().iter().for_each(|skin| _ = builder.skin(skin.clone()));
    model.levels()[level].parts.iter().for_each(|part| builder.part(part.clone()));
    builder.build().unwrap()
}

/// For each of several sides, how many of a grid of rays hit each part.
pub fn hits(model: &Model, level: usize) -> Vec<Vec<f32>> {
    const RAYS: usize = 160;
    let (alone, sphere) = (level_alone(model, level), model.bounding_sphere());
    let view = |eye: [f32; 3]| {
        let eye = Vec3::from(eye).normalize();
        let (right, up) = eye.any_orthonormal_pair();
        let mut hits = vec![0.0; alone.parts().len()];
        for i in 0..RAYS * RAYS {
            let [x, y] = [i % RAYS, i / RAYS].map(|n| (2 * n + 1) as f32 / RAYS as f32 - 1.0);
            let origin = sphere.centre + (eye + right * x + up * y) * sphere.radius;
            if let Some(hit) = alone.ray_cast(origin, -eye, f32::INFINITY, None, None) {
                hits[hit.part] += 1.0;
            }
        }
        hits
    };
    [[1.0, 0.05, 0.1], [-0.3, 0.4, 1.0], [-1.0, 1.0, -0.7], [0.1, 1.0, 0.1]].map(view).to_vec()
}

/// Checks each level's coverage from each side, and each part's share of it, to within 5%.
pub fn assert_coverage_holds(model: &Model) {
    let full = hits(model, 0);
    for level in 1..model.levels().len() {
        for (side, (full, simple)) in full.iter().zip(hits(model, level)).enumerate() {
            let (before, after): (f32, f32) = (full.iter().sum(), simple.iter().sum());
            let context = format!("{}, level {level}, side {side}: {full:?} became {simple:?}", model.name());
            assert!((after / before - 1.0).abs() < 0.05, "{context}");
            assert!(
                full.iter().zip(&simple).all(|(a, b)| (a / before - b / after).abs() < 0.05),
                "{context}"
            );
        }
    }
}
