use glam::camera::rh::{proj::directx, view};
use glam::{DVec3, Mat4, Vec3};
use throng_scene::Camera;

fn cameras() -> [Camera; 5] {
    let eye = Vec3::new(3.0, 4.0, 5.0);
    let (own, view) = (Camera::look_at(eye, Vec3::ZERO), view::look_at_mat4(eye, Vec3::ZERO, Vec3::Y));
    [
        own,
        own.orthographic(10.0),
        Camera::from_matrices(view, directx::perspective(1.0, 2.0, 0.1, 100.0)),
        Camera::from_matrices(view, directx::perspective(1.0, 2.0, 100.0, 0.1)),
        Camera::from_matrices(view, directx::orthographic(-4.0, 4.0, -2.0, 2.0, 0.1, 100.0)),
    ]
}

#[test]
fn a_ray_projects_back_to_its_pixel() {
    for camera in cameras() {
        assert_eq!(camera.problem(), None);
        let ray = camera.ray([150.0, 25.0], [200, 100]);
        assert!(ray.direction.as_vec3().dot(camera.forward()) > 0.5);
        let clip_from_world = camera.projection(2.0, true).as_dmat4() * camera.view();
        let point = clip_from_world.project_point3(ray.origin + ray.direction * 20.0);
        assert!(point.truncate().abs_diff_eq([0.5, 0.5].into(), 1e-4), "{camera:?}: {point}");
    }
}

#[test]
fn depth_runs_the_way_it_is_asked_to() {
    for camera in cameras() {
        for reversed in [false, true] {
            let depth = |metres: f32| camera.projection(2.0, reversed).project_point3(Vec3::NEG_Z * metres).z;
            assert_eq!(depth(1.0) > depth(50.0), reversed, "{camera:?}");
            assert!((0.0..=1.0).contains(&depth(1.0)) && (0.0..=1.0).contains(&depth(50.0)));
        }
    }
}

#[test]
fn looking_straight_down_has_minus_z_up() {
    let camera = Camera::look_at([0, 9, 0], [0, 0, 0]);
    assert!(camera.view().transform_vector3(DVec3::NEG_Z).abs_diff_eq(DVec3::Y, 1e-6));
}

#[test]
fn a_camera_that_shows_nothing_says_why() {
    let sound = Camera::default();
    for camera in [
        Camera::look_at([1, 1, 1], [1, 1, 1]),
        sound.moved_to([f64::NAN; 3]),
        sound.fov(0.0),
        sound.fov(4.0),
        sound.near(0.0),
        sound.orthographic(-1.0),
        Camera::from_matrices(Mat4::IDENTITY, Mat4::ZERO),
        Camera::from_matrices(Mat4::ZERO, Mat4::IDENTITY),
    ] {
        assert!(camera.problem().is_some(), "{camera:?}");
    }
}
