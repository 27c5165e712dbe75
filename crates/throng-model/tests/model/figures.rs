//! Parts that are hidden by name, and the room that blends of clips take.

use fastrand::Rng;
use glam::Vec3;
use throng_model::{Material, Model, Node, Part, Switch};

fn triangles(model: &Model) -> Vec<usize> {
    model.levels().iter().map(|level| level.triangles()).collect()
}

/// A copy of `shape`'s mesh on each of these nodes.
fn rack(shape: &Model, names: impl IntoIterator<Item = String>) -> Model {
    let mut builder = Model::builder();
    let (slot, root) =
        (builder.material(Material::default()), builder.node(Node::new("rack", None, Vec3::ZERO)));
    for (index, name) in names.into_iter().enumerate() {
        let node = builder.node(Node::new(&name, Some(root), Vec3::X * index as f32));
        builder.part(Part::new(shape.parts()[0].mesh.clone(), slot).with_node(node));
    }
    builder.build().unwrap()
}

#[test]
fn a_part_is_left_out_of_every_level_once() {
    let soldier = Model::soldier();
    let bare = soldier.without(["shield"]);
    assert!(triangles(&bare).iter().zip(triangles(&soldier)).take(3).all(|(fewer, all)| *fewer < all));
    assert!(
        bare.warnings().is_empty()
            && bare.part_mask(["helmet"]).unwrap() == soldier.part_mask(["helmet"]).unwrap()
    );
    for again in [soldier.without(["shield"]), bare.without(["shield"])] {
        assert_eq!(again.revision(), bare.revision());
    }
    let mistyped = soldier.without(["sheild"]);
    assert_eq!(triangles(&mistyped), triangles(&soldier));
    assert!(mistyped.warnings()[0].contains("`sheild`") && mistyped.warnings()[0].contains("`shield`"));
    assert_eq!(mistyped.without(["sheild"]).revision(), mistyped.revision());
}

#[test]
fn a_node_takes_its_descendants_and_bits_can_be_chosen() {
    let mut model = rack(&Model::cube(), (0..40).map(|index| format!("box {index}")));
    assert_eq!(model.without(["rack"]).triangles(), 0);
    assert_eq!(model.part_mask(["box 1", "box 3"]).unwrap(), 0b1010);
    assert!(model.part_mask(["box 39"]).unwrap_err().to_string().contains("set_maskable"));
    model.set_maskable(["box 39", "box 1"]).unwrap();
    assert_eq!(["box 39", "box 1"].map(|name| model.part_mask([name]).unwrap()), [1, 2]);
    assert!(model.part_mask(["box 0"]).is_err() && model.set_maskable(["crate"]).is_err());
}

#[test]
fn a_level_made_by_hand_hides_the_same_part_whatever_it_calls_it() {
    for names in [["hat_LOD1", "body_LOD1"], ["low.001", "low.002"]] {
        let mut model = rack(&Model::sphere(), ["hat", "body"].map(String::from));
        model.add_level(&rack(&Model::cube(), names.map(String::from)), Switch::Error(0.1)).unwrap();
        assert_eq!(triangles(&model.without(["hat"]))[1], 12, "{names:?}");
        assert_eq!(model.mask_bits()[1], [1, 2]);
    }
}

#[test]
fn a_blend_keeps_its_bones_and_stays_in_its_bounds() {
    let (soldier, mut rng) = (Model::soldier(), Rng::with_seed(1));
    let (sphere, hand) = (soldier.blend_sphere(), soldier.node_index("right hand").unwrap());
    let elbow = soldier.nodes()[hand].parent.unwrap();
    for _ in 0..100 {
        let clips = [(); 2].map(|()| rng.usize(..soldier.clips().len()));
        let [a, b] = clips.map(|clip| soldier.pose_at(clip, rng.f32() * soldier.clips()[clip].duration()));
        let pose = a.blend(&b, rng.f32());
        let [from, to] = [elbow, hand].map(|node| soldier.node_transform(&pose, node).unwrap().translation);
        assert!((from.distance(to) - soldier.nodes()[hand].translation.length()).abs() < 1e-4);
        let bounds = soldier.bounds_playing(|clip| clip.is_some_and(|clip| clips.contains(&clip)), true);
        let palette = soldier.palette(&pose);
        for point in soldier.parts().iter().flat_map(|part| soldier.posed_positions(part, &palette)) {
            assert!(point.distance(sphere.centre) <= sphere.radius, "{clips:?}");
            assert!(point.cmpge(bounds.min).all() && point.cmple(bounds.max).all(), "{clips:?}");
        }
    }
}
