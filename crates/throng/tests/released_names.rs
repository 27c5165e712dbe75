//! Every name that 0.1.0 exported from the root of `throng`. If this stops compiling, so does a user's code.
//!
//! `scripts/check-api.sh` compares the items themselves, but cannot follow a re-export into another crate.

#[expect(unused_imports)]
mod from_throng_model {
    use throng::{
        Binding, Bounds, Channel, Clip, Impostor, Interpolation, Level, LevelOptions, Map, Material, Mesh,
        Mip, MipKind, Model, ModelBuilder, ModelError, MorphTarget, Node, Palette, Part, Pose, Property,
        RayHit, Revision, Skeleton, Skin, Sphere, Switch, Texture, Vertices, Wrap, linear_from_srgb,
    };
}

#[expect(unused_imports)]
mod from_throng_scene {
    use throng::{
        Batch, Billboard, Blend, Camera, Counters, Detail, Fog, GpuInstances, Ground, Hit, Instance,
        InstanceParameters, IntoPoint, Key, Layout, Light, Note, Notes, Placed, Placement, Playback,
        Population, Ray, Rig, Scatter, Scene, Severity, Shader, Sky, Style, Sun, ToneMapping, Wind, cull,
        internal,
    };
}

#[cfg(feature = "io")]
#[expect(unused_imports)]
mod from_throng_io {
    use throng::io::{
        CameraPath, CameraPose, DecimalMark, Error, ErrorKind, Limits, Loaded, ModelFile, ModelLoader,
        Placements, PlacementsReader, SceneFile, SceneOptions, Up, save_png, write_atomically,
    };
    use throng::prelude::ModelFile as _;
}

#[expect(unused_imports)]
mod from_throng {
    use throng::{
        Cull, Error, Frame, Gpu, Headless, IdRange, Ids, Image, Lod, Measurement, Picture, Raster, Renderer,
        Report, Settings, Show, Target, Tier, cell_bounds, glam, prelude, wanted_features, wanted_limits,
        wgpu,
    };
}

#[expect(unused_imports)]
mod from_the_prelude {
    use throng::prelude::{
        Batch, Billboard, Blend, Camera, Fog, Frame, GpuInstances, Headless, Instance, InstanceParameters,
        Layout, Light, Material, Model, Playback, Population, Ray, Renderer, Rig, Scatter, Scene, Shader,
        Sky, Sun, Target, Wind, glam, wgpu,
    };
}

#[test]
fn the_names_are_those_of_the_crates_behind_them() {
    let cube: throng_model::Model = throng::Model::cube();
    let mut scene: throng_scene::Scene = throng::Scene::new(throng::Camera::look_at([0, 0, 5], [0, 0, 0]));
    scene.place("cube", &cube, throng::Instance::at(throng::glam::DVec3::ZERO));
    assert_eq!(scene.get("cube").unwrap().model.triangles(), 12);

    let row: throng::Batch = [-5, 15].into_iter().map(|z| throng::Instance::at([0, 0, z])).collect();
    let view = throng::cull::View::new(&scene.camera, [64, 64]);
    let culled = throng::cull::cull(&[throng::cull::Cullable::new(&cube, &row)], &view);
    let counters: throng::Counters = culled.counters;
    assert_eq!(counters.instances_drawn, 1);
}
