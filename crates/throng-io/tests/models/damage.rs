//! Broken and greedy files.

use serde_json::{Value, json};
use throng_io::{ErrorKind, Limits, ModelFile};
use throng_model::Model;

use crate::build::*;
use crate::common::loader;

#[track_caller]
fn assert_refused(bytes: &[u8], words: &str) {
    let error = loader().read(bytes).unwrap_err().to_string();
    assert!(error.contains(words), "no `{words}` in: {error}");
}

#[test]
fn every_truncation_is_an_error_that_says_so() {
    let gltf = Gltf::triangle();
    for whole in [gltf.glb(), gltf.text(&data_uri(&gltf.data)).into_bytes()] {
        (4..whole.len()).for_each(|length| assert_refused(&whole[..length], "cut short"));
    }
    assert_refused(gltf.text(&data_uri(&gltf.data[..20])).as_bytes(), "cut short");
}

#[test]
fn other_kinds_of_file_are_named() {
    assert_refused(b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull");
    assert_refused(b"", "empty");
    assert_refused(b"\n<!DOCTYPE html><html>", "web page");
    assert_refused(b"Kaydara FBX Binary  \0", "FBX");
    assert_refused(b"\x89PNG\r\n\x1a\n", "not a glTF, GLB, OBJ");
    assert_refused(b"{\"name\": 1}", "not glTF");
    assert_refused(b"{\"asset\": {\"version\": \"1.0\"}}", "version \"1.0\"");
    assert_refused(format!("{{\"a\":{}", "[".repeat(100_000)).as_bytes(), "JSON is not valid");
}

#[test]
fn bad_references_and_absurd_counts_are_named() {
    let cases: &[(&str, &str, Value, &str)] = &[
        ("/nodes/0", "children", json!([0]), "cycle"),
        ("/nodes/0", "children", json!([7]), "index 7 is out of range"),
        ("/nodes/0", "mesh", json!(3), "`meshes` has 1"),
        ("/nodes/0", "scale", json!([1, 1e300, 1]), "`scale` should be finite"),
        ("/scenes/0", "nodes", json!([4]), "index 4 is out of range"),
        ("", "scene", json!(2), "`scenes` has 1"),
        ("/meshes/0/primitives/0", "material", json!(0), "`materials` has 0"),
        ("/meshes/0/primitives/0", "mode", json!(9), "primitive mode"),
        ("/meshes/0/primitives/0/attributes", "POSITION", json!(8), "`accessors` has 1"),
        ("/accessors/0", "count", json!(4), "do not fit"),
        ("/accessors/0", "count", json!(90_000_000), "do not fit"),
        ("/accessors/0", "count", json!(u64::MAX), "limit"),
        ("/accessors/0", "count", json!(-3), "whole number"),
        ("/accessors/0", "byteOffset", json!(u64::MAX), "do not fit"),
        ("/accessors/0", "componentType", json!(5124), "component type"),
        ("/accessors/0", "type", json!("VEC2"), "3 components"),
        ("/accessors/0", "sparse", json!({ "count": 1_000_000_000 }), "sparse"),
        (
            "",
            "accessors",
            json!([{ "count": 90_000_000, "type": "VEC3", "componentType": F32 }]),
            "has no data",
        ),
        ("/bufferViews/0", "byteLength", json!(u64::MAX), "cut short"),
        ("/bufferViews/0", "byteStride", json!(4), "overlap"),
    ];
    for (at, key, value, words) in cases {
        let mut gltf = Gltf::triangle();
        gltf.json.pointer_mut(at).unwrap()[key] = value.clone();
        assert_refused(&gltf.glb(), words);
    }
}

#[test]
fn a_cycle_closed_by_a_second_parent_is_an_error() {
    let mut gltf = Gltf::triangle();
    gltf.json["nodes"] = json!([{ "children": [1] }, { "mesh": 0, "children": [2] }, { "children": [1] }]);
    assert_refused(&gltf.glb(), "cycle");
}

#[test]
fn shallow_second_parents_do_not_hide_a_deep_chain() {
    const DEPTH: usize = 2_000;
    let chain = (1..DEPTH).map(|next| json!({ "children": [next] })).chain([json!({ "mesh": 0 })]);
    let second_parents = (0..DEPTH).rev().map(|link| json!({ "children": [link] }));
    let mut gltf = Gltf::triangle();
    gltf.json["nodes"] = chain.chain(second_parents).collect();
    assert_refused(&gltf.glb(), "nested");
}

#[test]
fn bad_data_is_refused_but_a_bad_uv_is_forgiven() {
    let mut gltf = Gltf::triangle();
    gltf.set_attribute("TEXCOORD_0", &[[f32::NAN, 0.0]; 3], F32);
    assert_warns(&gltf.model(), "not numbers");
    gltf.primitive()["indices"] = gltf.add_accessor(&[0_u8, 1, 3], U8).into();
    assert_refused(&gltf.glb(), "index 3 is out of range");
    assert_refused(&Gltf::of(&[[f32::NAN; 3]; 3]).glb(), "NaN");
}

#[test]
fn meshopt_claims_are_checked_before_decoding() {
    for (mode, count, stride, words) in [
        ("ATTRIBUTES", 4_000_000_000_u64, 12, "the limit is"),
        ("ATTRIBUTES", 400_000_000, 12, "cannot hold"),
        ("ATTRIBUTES", 3, 6, "does not go with"),
        ("ATTRIBUTES", 3, 260, "does not go with"),
        ("TRIANGLES", 4, 2, "does not go with"),
        ("ATTRIBUTES", 3, 12, "damaged"),
    ] {
        let mut gltf = Gltf::triangle();
        let extension =
            json!({ "buffer": 0, "byteLength": 36, "mode": mode, "count": count, "byteStride": stride });
        gltf.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"] = extension;
        assert_refused(&gltf.glb(), words);
    }
}

#[test]
fn each_limit_is_enforced() {
    let mut gltf = Gltf::triangle();
    gltf.set_texture(json!({ "uri": data_uri(&png(&[[9; 4]; 2])) }));
    gltf.json["nodes"] = json!([
        { "mesh": 0, "children": [1, 2] },
        { "mesh": 0 },
        { "mesh": 0, "extensions": { "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } } },
    ]);
    assert!(gltf.read().is_ok());
    type Lower = fn(&mut Limits);
    let cases: [(Lower, &str); 8] = [
        (|limits| limits.file_bytes = 100, "bytes in the file"),
        (|limits| limits.decoded_bytes = 100, "unpacked"),
        (|limits| limits.vertices = 2, "vertices"),
        (|limits| limits.triangles = 1, "triangles"),
        (|limits| limits.objects = 2, "nodes"),
        (|limits| limits.texture_side = 1, "pixels across"),
        (|limits| limits.nesting = 1, "nested"),
        (|limits| limits.instances = 2, "instances"),
    ];
    for (lower, words) in cases {
        let mut limits = Limits::default();
        lower(&mut limits);
        let error = loader().limits(limits).read(&gltf.glb()).unwrap_err();
        assert!(error.kind() == ErrorKind::TooLarge && error.cause().contains(words), "{words}: {error}");
    }
}

#[test]
fn an_image_header_cannot_claim_a_huge_texture() {
    let mut ktx2 = b"\xabKTX 20\xbb\r\n\x1a\n".to_vec();
    ktx2.extend(bytemuck::cast_slice(&[0_u32, 1, 1 << 20, 1 << 20]));
    ktx2.resize(128, 0);
    let mut gltf = Gltf::triangle();
    gltf.set_texture(json!({ "uri": data_uri(&ktx2) }));
    assert_eq!(gltf.read().unwrap_err().kind(), ErrorKind::TooLarge);
}

#[test]
fn a_missing_file_is_named_and_has_a_placeholder() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("absent.glb");
    let error = Model::load(&path).unwrap_err();
    assert_eq!((error.kind(), error.path()), (ErrorKind::NotFound, Some(path.as_path())));
    assert_eq!(Model::load_or_placeholder(&path).failure(), Some((path.to_str().unwrap(), error.cause())));
    assert!(Model::load(folder.path()).unwrap_err().cause().contains("a folder"));
}
