//! Scenes as bytes for another process.

use throng_io::{ErrorKind, Pack, SceneFile};
use throng_model::{LevelOptions, Material, Model};
use throng_scene::{Batch, Camera, GpuInstances, Instance, Layout, Scene, Shader};

use crate::open;

#[test]
fn a_scene_file_goes_on_moving() {
    let text = "[camera]\nvelocity = [1, 0, 0]\nabove = 'a'\n[[object]]\nname = 'a'\nmodel = 'cube'\nspin = 2\n\
        [[batch]]\nmodel = 'sphere'\nplacements = 'b.csv'";
    let mut ours = open(text, &[("b.csv", b"x,z\n1,2\nbad,row\n3,4")]).unwrap();
    let bytes = (Scene::default(), Some(ours.clone())).pack().unwrap();
    let mut theirs = <(Scene, Option<SceneFile>)>::unpack(&bytes).unwrap().1.unwrap();
    let wide = ours.camera_at(2.0);
    for file in [&mut ours, &mut theirs] {
        file.set_picture_size([100, 400]);
    }
    assert_ne!(ours.camera_at(2.0), wide);
    assert_eq!(theirs.scene_at(2.0), ours.scene_at(2.0));
    assert_eq!(theirs.notes(), ours.notes());
    assert_eq!(theirs.rows("batch 1").unwrap().collect::<Vec<_>>(), [0, 2]);
}

#[test]
fn a_model_keeps_its_hierarchy_and_a_batch_its_holes() {
    let hills = |x: f32, z: f32| (x / 3.0).sin() * (z / 4.0).cos();
    let mut land = Model::height_field(90, 90, [60.0; 2], hills, Material::default()).unwrap();
    land.build_levels(LevelOptions::default().hierarchy(true));
    let unpacked = Model::unpack(&land.pack().unwrap()).unwrap();
    assert!(unpacked == land && unpacked.hierarchy_bytes().unwrap() == land.hierarchy_bytes().unwrap());

    let mut batch = Batch::from_fn(700, |id| Instance::at([id as f64, 0.0, 1e7]));
    batch.remove(600);
    let mut unpacked = Batch::unpack(&batch.pack().unwrap()).unwrap();
    assert_eq!(unpacked, batch);
    assert_eq!(unpacked.push(Instance::default()), 600);
}

#[test]
fn damage_another_type_and_another_version_are_refused() {
    let bytes = Camera::default().pack().unwrap();
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1;
        assert!(Camera::unpack(&flipped).is_err() && Camera::unpack(&bytes[..at]).is_err());
    }
    assert_eq!(Scene::unpack(&bytes).unwrap_err().kind(), ErrorKind::Malformed);
    let mut later = bytes.clone();
    later[bytes.iter().position(|&byte| byte == b'/').unwrap() + 1] = b'9';
    assert!(Camera::unpack(&later).unwrap_err().to_string().contains("one version everywhere"));
}

#[test]
fn a_hosts_object_is_never_left_behind_in_silence() {
    let [mut buffered, mut textured] = [Scene::default(), Scene::default()];
    buffered.place(0, &Model::cube(), GpuInstances::new((), Layout::Position, 1));
    textured.place(0, &Model::cube(), Instance::default()).shader(&Shader::new("").with_gpu_texture(()));
    for scene in [buffered, textured] {
        assert_eq!(scene.pack().unwrap_err().kind(), ErrorKind::Unsupported);
    }
}
