//! What the keys of a scene file do.

use std::f64::consts::FRAC_PI_2;

use glam::{DVec3, Vec3};
use throng_io::{ModelFile, SceneFile, SceneOptions};
use throng_model::{Material, Model};
use throng_scene::{Billboard, Blend, Camera, Fog, Light, Placement, Playback, Scatter, Sun, Wind};

use crate::{assert_mentions, assert_near, instances, open};

/// Ground 100 m square that rises by 1 m in each 10 along X.
fn slope() -> Vec<u8> {
    Model::height_field(2, 2, [100.0; 2], |x, _| x / 10.0, Material::default()).unwrap().to_glb().unwrap()
}

const GROUND: &str = "[[object]]\nname = 'ground'\nmodel = 'slope.glb'\n";

/// Where a point falls in a 16:9 picture: −1 to 1 each way.
fn on_screen(camera: &Camera, point: DVec3) -> [f64; 2] {
    let clip = camera.projection(16.0 / 9.0, true).as_dmat4() * camera.view() * point.extend(1.0);
    assert!(clip.w > 0.0, "{point} is behind the camera");
    [clip.x / clip.w, clip.y / clip.w]
}

#[test]
fn light_air_and_detail_reach_the_scene() {
    let text = "version = 1
        camera = { position = [0, 1, 5], target = [0, 1, 0], fov = 30, exposure = 2 }
        sun = { direction = [0, -2, 0], shadow_distance = 150 }
        lod = { tolerance = 2, fade = 0, density_scale = 0.5 }
        wind = { direction = [0, 0, 1], strength = 0.25 }
        fog = { distance = 900 }
        sky = { colour = [0, 0, 1], zenith = [1, 0, 0] }
        light = [{ position = [0, 3, 0], intensity = 7, range = 20 }, { position = [1, 1, 1], direction = [0, -1, 0], angle = 45 }]";
    let scene = open(text, &[]).unwrap().scene_at(3.0);
    assert_eq!(scene.camera, Camera::look_at([0, 1, 5], [0, 1, 0]).fov(30f32.to_radians()));
    assert_eq!(scene.active_sun(), Some(Sun::towards([0.0, -1.0, 0.0]).shadows(150.0)));
    assert_eq!(
        (scene.detail.tolerance, scene.detail.fade, scene.detail.density_scale),
        (Some(2.0), 0.0, 0.5)
    );
    assert_eq!((scene.wind, scene.fog), (Some(Wind::new([0.0, 0.0, 1.0], 0.25)), Some(Fog::new(900.0))));
    assert_eq!((scene.sky.zenith, scene.sky.horizon), ([1.0, 0.0, 0.0], [0.0, 0.0, 1.0]));
    assert_eq!((scene.time, scene.exposure), (3.0, 2.0));
    let spot = Light::spot([1, 1, 1], [0.0, -1.0, 0.0], 45f32.to_radians());
    assert_eq!(scene.rig.unwrap().lights(), [Light::point([0, 3, 0]).intensity(7.0).range(20.0), spot]);
    assert_eq!(open("sun = false", &[]).unwrap().scene_at(0.0).active_sun(), None);
}

#[test]
fn an_object_turns_about_x_then_y_then_z_and_takes_its_look() {
    let text = "rig = [{ name = 'lamp', light = [{ direction = [1, 0, 0] }] }]
        [[object]]
        name = 'it'\nmodel = 'cube'\nposition = [1, 2, 3]\nrotation = [90, 90, 90]\nscale = [1, 2, 3]
        blend = 'additive'\nbillboard = true\nrange = 40\nlevel = 2\ncasts_shadows = false\nrig = 'lamp'
        shader = 'glow.wgsl'\nshader_uniforms = [1]\nmaterial = { slot = 0, roughness = 0.25 }";
    let scene = open(text, &[("glow.wgsl", b"\xEF\xBB\xBF// glow")]).unwrap().scene_at(0.0);
    // X takes Y to Z, Y takes Z to X, and Z takes X to Y.
    assert_near(instances(&scene, "it")[0].basis * Vec3::Y, [0.0, 2.0, 0.0]);
    assert_near(instances(&scene, "it")[0].basis * Vec3::X, [0.0, 0.0, -1.0]);
    let style = &scene.get("it").unwrap().style;
    assert_eq!((style.blend, style.billboard), (Blend::Additive, Some(Billboard::Facing)));
    assert_eq!((style.range, style.level, style.casts_shadows), (Some(40.0), Some(2), false));
    assert_eq!(style.rig().unwrap().lights(), [Light::directional([1.0, 0.0, 0.0])]);
    assert_eq!(&**style.shader().unwrap().source(), "// glow");
    assert_eq!(style.shader().unwrap().uniforms()[..4], 1f32.to_ne_bytes());
    assert_eq!(style.materials(), [(0, Model::cube().materials()[0].clone().with_roughness(0.25))]);
}

#[test]
fn a_survey_is_sorted_by_species_and_sized_to_each_model() {
    let text = "[[batch]]\nname = 'stems'\nmodel = 'cube'\nplacements = 'stems.csv'\nmodel_by = 'species'
        models = { fagr = 'slope.glb', typo = 'cube' }\nheight = { column = 'dbh', times = 2, power = 0.5 }\nyaw = 'random'";
    let stems = b"x,y,species,dbh\n1,2,FAGR,100\n3,4,libe,4\n";
    let mut file = open(text, &[("stems.csv", stems), ("slope.glb", &slope())]).unwrap();
    let scene = file.scene_at(0.0);
    assert_near(instances(&scene, "stems/fagr")[0].basis.y_axis, [0.0, 2.0, 0.0]);
    assert_near(instances(&scene, "stems")[0].basis.y_axis, [0.0, 4.0, 0.0]);
    assert_mentions(file.notes(), &["`typo`"]);
}

#[test]
fn batches_drop_onto_an_object_and_scatters_take_their_rule() {
    let text = format!(
        "{GROUND}position = [0, 5, 0]\n[[batch]]\nmodel = 'cube'\nplacements = 'a.csv'\non = 'ground'
        [[batch]]\nmodel = 'cube'\nplacements = 'a.csv'
        [[scatter]]\nmodel = 'quad'\non = 'ground'\ndensity = 48\nheight = 0.5\nseed = 7\nslope = [0, 45]\nalign = true"
    );
    let mut file = open(text, &[("slope.glb", &slope()), ("a.csv", b"x,y,z\n20,99,0\n500,1,0\n")]).unwrap();
    let scene = file.scene_at(0.0);
    let heights = |key| [0, 1].map(|row| instances(&scene, key)[row].position.y as f32);
    assert_near(heights("batch 1"), [7.0, 1.0]);
    assert_near(heights("batch 2"), [99.0, 1.0]);
    assert_mentions(file.notes(), &["warning", "1 of 2 placements miss `ground`"]);
    let rule =
        Scatter::on("ground").density(48.0).height(0.5).seed(7).slope(0.0, 45f32.to_radians()).align(1.0);
    assert_eq!(scene.get("scatter 1").unwrap().placement, Placement::from(rule));
}

#[test]
fn tables_in_degrees_share_an_origin() {
    let text = "batch = [{ model = 'cube', placements = 'a.csv' }, { model = 'cube', placements = 'b.csv' }]";
    let scene =
        open(text, &[("a.csv", b"lat,lon\n45,7"), ("b.csv", b"lat,lon\n45.001,7")]).unwrap().scene_at(0.0);
    assert!((instances(&scene, "batch 2")[0].position.z + 111.132).abs() < 0.01);
}

#[test]
fn spin_is_rigid_about_each_own_vertical_and_depends_on_time_alone() {
    let text = "[[batch]]\nmodel = 'cube'\nplacements = 'a.csv'\nspin = 0.5";
    let rows = b"x,y,z,pitch,sx,sy,sz\n0,0,0,90,1,2,3\n0,0,0,0,-1,1,1\n";
    let mut file = open(text, &[("a.csv", rows)]).unwrap();
    let (start, turned) = (file.scene_at(0.0), file.scene_at(2.0 * FRAC_PI_2));
    let [tilted, mirrored] = instances(&turned, "batch 1")[..] else { panic!() };
    assert_near(tilted.basis.y_axis, [0.0, 0.0, 2.0]);
    assert_near(tilted.basis.z_axis, [3.0, 0.0, 0.0]);
    assert_near(mirrored.basis.z_axis, [1.0, 0.0, 0.0]);
    assert_near(instances(&start, "batch 1")[1].basis.z_axis, [0.0, 0.0, 1.0]);
    assert_eq!(file.scene_at(0.0), start);
}

#[test]
fn clips_start_at_the_phase_or_a_hash() {
    let text = "[[batch]]\nmodel = 'figure'\nplacements = 'a.csv'\nclip = 'wave'\nspeed = 2
        [[batch]]\nmodel = 'figure'\nplacements = 'b.csv'\nclip = 0";
    let files = [("a.csv", &b"x,y,phase\n0,0,3.14159265"[..]), ("b.csv", b"x,y\n0,0\n0,0")];
    let scene = open(text, &files).unwrap().scene_at(0.0);
    let wave = Model::figure().clip_index("Wave").unwrap();
    assert_eq!(scene.get("batch 1").unwrap().playback, Playback::of(wave).speed(2.0));
    assert_near(
        [instances(&scene, "batch 1")[0].playback.time],
        [Model::figure().clips()[wave].duration() / 2.0],
    );
    let hashed = instances(&scene, "batch 2");
    assert_ne!(hashed[0].playback.time, hashed[1].playback.time);
}

#[test]
fn a_moving_camera_keeps_its_height_over_the_ground_and_past_its_edge() {
    let text = format!(
        "camera = {{ position = [0, 2, 0], target = [0, 2, -1], velocity = [10, 0, 0], above = 'ground' }}\n{GROUND}"
    );
    let mut file = open(text, &[("slope.glb", &slope())]).unwrap();
    assert_near(file.scene_at(3.0).camera.position().as_vec3(), [30.0, 5.0, 0.0]);
    assert!((file.scene_at(9.0).camera.position().y - 7.0).abs() < 0.01);
    assert_near(file.scene_at(3.0).camera.forward(), [0.0, 0.0, -1.0]);
}

#[test]
fn with_no_camera_everything_but_far_outliers_fills_the_picture() {
    let rows: String =
        (0..100).map(|i| format!("{},{}\n", 747_000 + i % 10 * 20, 4_308_000 + i / 10 * 20)).collect();
    let rows = format!("x,y\n0,0\n{rows}");
    let scene = open("[[batch]]\nmodel = 'cube'\nplacements = 'a.csv'", &[("a.csv", rows.as_bytes())])
        .unwrap()
        .scene_at(0.0);
    let shown =
        instances(&scene, "batch 1").into_iter().skip(1).flat_map(|i| on_screen(&scene.camera, i.position));
    let widest = shown.map(f64::abs).fold(0.0, f64::max);
    assert!((0.8..1.0).contains(&widest), "{widest}");
    assert!(scene.camera.forward().cmplt(Vec3::ZERO).all());

    let pair = "object = [{ model = 'cube' }, { model = 'cube', position = [500, 0, 0] }]";
    let camera = open(pair, &[]).unwrap().scene_at(0.0).camera;
    assert!([0.0, 500.0].iter().all(|&x| on_screen(&camera, DVec3::X * x)[0].abs() < 1.0));
}

#[test]
fn a_model_file_is_a_scene_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("Slope.GLB");
    std::fs::write(&path, slope()).unwrap();
    let scene = SceneFile::open(&path, &SceneOptions::default()).unwrap().scene_at(0.0);
    let corners = scene.get("Slope.GLB").unwrap().model.bounds().corners();
    assert!(corners.iter().flat_map(|c| on_screen(&scene.camera, c.as_dvec3())).all(|at| at.abs() < 1.0));
    std::fs::write(&path, &slope()[..100]).unwrap();
    assert_eq!(SceneFile::open(&path, &SceneOptions::default()).unwrap_err().path(), Some(&*path));
}

#[test]
fn instances_lead_back_to_their_rows() {
    let scene = "[[batch]]\nname = 'wood'\nplacements = 't.csv'\nmodel = 'cube'\nmodel_by = 'kind'\nmodels = { b = 'quad' }";
    let table = b"x,y,z,kind\n0,0,0,a\n1,0,0,b\n\n2,oops,0,a\n3,0,0,a\n4,0,0,a\n5,0,0,b\n";
    let mut file = open(scene, &[("t.csv", table)]).unwrap();
    for (key, expected) in [("wood", &[0, 3, 4][..]), ("wood/b", &[1, 5])] {
        let along: Vec<_> =
            instances(&file.scene_at(0.0), key).iter().map(|i| i.position.x as usize).collect();
        assert_eq!(file.rows(key).unwrap().collect::<Vec<_>>(), expected);
        assert_eq!(along, expected);
    }
    assert!(file.rows("other").is_none());
}

#[test]
fn a_colour_in_bytes_is_doubted_and_a_glow_is_not() {
    let notes = |colour: &str| {
        open(format!("[[object]]\nmodel = 'cube'\n{colour}"), &[]).unwrap().notes().to_string()
    };
    for key in ["color", "material.colour"] {
        assert_mentions(notes(&format!("{key} = [255, 128, 0]")), &["sRGB bytes", "[1.000, 0.216, 0.000]"]);
    }
    assert_eq!(notes("colour = [20, 8, 1]\nposition = [255, 128, 0]"), "");
}
