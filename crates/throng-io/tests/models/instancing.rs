use glam::{Affine3A, Quat, Vec3};
use serde_json::{Value, json};
use throng_io::{ModelFile, ModelLoader};
use throng_model::Model;

use crate::build::*;
use crate::common::{assert_same_levels, loader, save_and_load, validated_path};

fn instance(gltf: &mut Gltf, attributes: Value) {
    gltf.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"] = json!({ "attributes": attributes });
    gltf.json["extensionsUsed"] = json!(["EXT_mesh_gpu_instancing"]);
}

#[test]
fn n_instances_draw_n_whatever_their_encoding() {
    let translations = [[1.0_f32, 2.0, 3.0, f32::NAN], [-4.0, 0.0, 0.5, f32::NAN]];
    let rotations = [Quat::from_rotation_y(1.0), Quat::from_rotation_x(-2.0)];
    let scales = [[1.0_f32, 2.0, 3.0], [-1.0, 1.0, 1.0]];
    let node = Affine3A::from_scale_rotation_translation(Vec3::new(1.0, 5.0, 1.0), Quat::IDENTITY, Vec3::Z);
    for (component, margin) in [(F32, 1e-4), (I16, 2e-3), (I8, 0.2)] {
        for missing in ["", "TRANSLATION", "ROTATION", "SCALE"] {
            let mut gltf = Gltf::triangle();
            (gltf.json["nodes"][0]["scale"], gltf.json["nodes"][0]["translation"]) =
                (json!([1, 5, 1]), json!([0, 0, 1]));
            let strided = gltf.add_accessor(&translations, F32);
            (gltf.json["accessors"][strided]["type"], gltf.json["bufferViews"][strided]["byteStride"]) =
                ("VEC3".into(), 16.into());
            let quantised = |full: f32| rotations.map(|q| q.to_array().map(|x| (x * full).round()));
            let rotation = match component {
                I8 => gltf.add_normalised(&quantised(127.0).map(|q| q.map(|x| x as i8)), I8),
                I16 => gltf.add_normalised(&quantised(32_767.0).map(|q| q.map(|x| x as i16)), I16),
                _ => gltf.add_accessor(&rotations.map(|q| q.to_array()), F32),
            };
            let mut attributes = json!({ "TRANSLATION": strided, "ROTATION": rotation, "SCALE": gltf.add_accessor(&scales, F32) });
            attributes.as_object_mut().unwrap().remove(missing);
            instance(&mut gltf, attributes);

            let (loaded, merged) = (gltf.read().unwrap(), Model::from_bytes(&gltf.glb()).unwrap());
            let [(model, batch)] = &loaded.batches[..] else { panic!("one batch") };
            assert_eq!(
                (loaded.model.triangles(), model.triangles(), batch.len(), merged.triangles()),
                (0, 1, 2, 2)
            );
            for ((index, instance), drawn) in batch.iter().zip(merged.rest_triangles()) {
                let expected = node
                    * Affine3A::from_scale_rotation_translation(
                        if missing == "SCALE" { Vec3::ONE } else { scales[index].into() },
                        if missing == "ROTATION" { Quat::IDENTITY } else { rotations[index] },
                        if missing == "TRANSLATION" {
                            Vec3::ZERO
                        } else {
                            Vec3::from_slice(&translations[index])
                        },
                    );
                let order = if expected.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
                for (corner, drawn) in order.map(|corner| Vec3::from(TRIANGLE[corner])).into_iter().zip(drawn)
                {
                    let in_batch = instance.transform().transform_point3(corner.as_dvec3()).as_vec3();
                    let wanted = expected.transform_point3(corner);
                    assert!(
                        in_batch.distance(wanted) < margin && drawn.distance(wanted) < margin,
                        "{component} {missing}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_mirrored_instance_keeps_its_normals_on_its_front() {
    let mut gltf = Gltf::triangle();
    let scales = gltf.add_accessor(&[[-1.0_f32, 1.0, 1.0], [1.0, 1.0, -2.0]], F32);
    instance(&mut gltf, json!({ "SCALE": scales }));
    let merged = Model::from_bytes(&gltf.glb()).unwrap();
    let fronts: Vec<_> = merged.rest_triangles().map(|[a, b, c]| (b - a).cross(c - a).normalize()).collect();
    let normals = &merged.parts()[0].mesh.vertices().normals;
    assert_eq!(fronts, [Vec3::Z, Vec3::NEG_Z]);
    assert_eq!(fronts, [normals[0], normals[3]].map(Vec3::from));
}

#[test]
fn instancing_without_a_mesh_gives_a_note() {
    let mut gltf = Gltf::triangle();
    instance(&mut gltf, json!({ "TRANSLATION": 0 }));
    gltf.json["nodes"][0]["mesh"].take();
    gltf.json["nodes"][0]["children"] = json!([gltf.push("nodes", json!({ "mesh": 0 }))]);
    let loaded = gltf.read().unwrap();
    assert_warns(&loaded.model, "no mesh");
    assert_eq!((loaded.model.triangles(), loaded.batches.len()), (1, 0));
}

#[test]
fn attributes_of_different_counts_are_an_error() {
    let mut gltf = Gltf::triangle();
    let scales = gltf.add_accessor(&[[1.0_f32; 3]; 2], F32);
    instance(&mut gltf, json!({ "TRANSLATION": 0, "SCALE": scales }));
    assert!(gltf.read().unwrap_err().to_string().contains("different counts"));
}

#[test]
fn instanced_models_save_with_their_levels_as_batches_or_merged() {
    let mut gltf = Gltf::hill();
    let (translations, scales) =
        (gltf.add_accessor(&TRIANGLE, F32), gltf.add_accessor(&[[2.0_f32; 3]; 3], F32));
    instance(&mut gltf, json!({ "TRANSLATION": translations, "SCALE": scales }));
    let (loaded, path) = (ModelLoader::new().read(&gltf.glb()).unwrap(), validated_path("batches"));
    let hill = &loaded.batches[0].0;
    assert!(hill.levels().len() > 2);
    loaded.save(&path).unwrap();
    let again = loader().open(&path).unwrap();
    assert_same_levels(&again.batches[0].0, hill);
    assert_eq!(again.batches[0].1, loaded.batches[0].1);

    let merged = loader().merge_instances(true).open(&path).unwrap().model;
    let levels = |model: &Model, copies, scale| -> Vec<(usize, f32)> {
        model.levels().iter().map(|level| (level.triangles() * copies, level.error * scale)).collect()
    };
    assert_eq!(levels(&merged, 1, 1.0), levels(hill, 3, 2.0));
    assert_same_levels(&save_and_load(&merged, "merged"), &merged);
}
