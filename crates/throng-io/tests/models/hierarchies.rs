//! Cluster hierarchies in files.

use std::sync::LazyLock;

use glam::Vec3;
use throng_io::ModelFile;
use throng_model::{LevelOptions, Material, Model, Node, Part};

use crate::build::assert_warns;
use crate::common::{assert_same_levels, json_of, loader, save_and_load};

/// Three hills, whose parts a file must hold in another order.
static HILLS: LazyLock<Model> = LazyLock::new(|| {
    let mut builder = Model::builder();
    let nodes = [-9.0, 9.0].map(|x| builder.node(Node::new(format!("at {x}"), None, Vec3::X * x)));
    for (node, lift) in [(1, 0.0), (0, 3.0), (1, 6.0)] {
        let height = |x: f32, z: f32| lift + (x * (2.0 + lift)).sin() * (z * 3.0).cos() * 0.2;
        let hill = Model::height_field(70, 70, [8.0; 2], height, Material::default()).unwrap();
        let material = builder.material(Material::default());
        builder.part(Part::new(hill.parts()[0].mesh.clone(), material).with_node(nodes[node]));
    }
    let mut model = builder.build().unwrap();
    model.build_levels(LevelOptions::default().hierarchy(true));
    model
});

fn outline(model: &Model) -> Vec<(u32, f32, Vec3, usize)> {
    let hierarchy = model.hierarchy().expect("it has a hierarchy");
    let patch = |patch: &throng_model::hierarchy::Patch| {
        let group = hierarchy.groups[patch.group as usize];
        (patch.source, group.error, group.centre, patch.triangles.len())
    };
    hierarchy.patches.iter().map(patch).collect()
}

#[test]
fn a_hierarchy_loads_as_it_was_saved_and_is_not_built_again() {
    let mut loaded = save_and_load(&HILLS, "hierarchy");
    assert_eq!((outline(&loaded), loaded.warnings()), (outline(&HILLS), &[][..]));
    let revision = loaded.geometry_revision();
    loaded.build_levels(LevelOptions::default());
    assert_eq!(loaded.geometry_revision(), revision);
    let again = save_and_load(&loaded, "hierarchy again");
    assert_same_levels(&again, &loaded);
    assert_eq!(outline(&again), outline(&HILLS));

    let fewer = save_and_load(&HILLS.without(["at -9"]), "hierarchy of fewer parts");
    assert!(fewer.has_hierarchy() && fewer.triangles() == 2 * HILLS.triangles() / 3);
}

#[test]
fn other_viewers_find_the_full_meshes_and_need_no_extension() {
    let json = json_of(&HILLS.to_glb().unwrap());
    let index = |value: &serde_json::Value| value.as_u64().unwrap() as usize;
    let (mut pending, mut corners): (Vec<usize>, _) =
        (json["scenes"][0]["nodes"].as_array().unwrap().iter().map(index).collect(), 0);
    while let Some(node) = pending.pop().map(|node| &json["nodes"][node]) {
        pending.extend(node["children"].as_array().into_iter().flatten().map(index));
        let primitives =
            node["mesh"].as_u64().and_then(|mesh| json["meshes"][mesh as usize]["primitives"].as_array());
        corners += primitives
            .into_iter()
            .flatten()
            .map(|it| index(&json["accessors"][index(&it["indices"])]["count"]))
            .sum::<usize>();
    }
    assert_eq!(corners, 3 * HILLS.triangles());
    assert!(json["extensionsRequired"].is_null());
}

#[test]
fn a_damaged_hierarchy_or_mesh_gets_a_warning_and_new_levels() {
    let glb = HILLS.to_glb().unwrap();
    let json = json_of(&glb);
    let data = glb.len() - json["buffers"][0]["byteLength"].as_u64().unwrap() as usize;
    let start = |view: &serde_json::Value| {
        data + json["bufferViews"][view.as_u64().unwrap() as usize]["byteOffset"].as_u64().unwrap() as usize
    };
    let ours = start(&json["extras"]["throng"]["hierarchy"]);
    let indices = start(
        &json["accessors"][json["meshes"][0]["primitives"][0]["indices"].as_u64().unwrap() as usize]["bufferView"],
    );
    for (at, cause) in
        [(ours, "version"), (ours + 9, "checksum"), (ours + 4000, "checksum"), (indices, "have changed")]
    {
        let mut damaged = glb.clone();
        damaged[at] ^= 2;
        let mut model = loader().read(&damaged).unwrap().model;
        assert_warns(&model, cause);
        assert!(!model.has_hierarchy() && model.levels().len() == HILLS.levels().len());
        let revision = model.geometry_revision();
        if cause == "version" {
            model.build_levels(LevelOptions::default());
            assert_ne!(model.geometry_revision(), revision);
        }
    }
}
