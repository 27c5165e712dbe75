//! A small deferred renderer, with hills, a shadow map and temporal anti-aliasing of its own, that has Throng draw its trees
//! and a walker. Its hills shade the trees, and the trees shade its hills. It needs no window.
//!
//! `cargo run --example deferred_host -- [OUT.png] [FRAMES] [OPTION]`
//!
//! An option takes one thing away, to show what it does: `no-hill-shadows`, `no-tree-shadows`, `no-motion` or `no-walking`.

mod host;

use throng::glam::camera::rh::{proj::directx, view};
use throng::glam::{Vec2, Vec3};
use throng::prelude::*;
use throng::{Attachment, ToneMapping, ViewHandle};

use self::host::{G_BUFFER, Host, LIGHT, SIZE, Uniforms};

const TO_SUN: Vec3 = Vec3::new(-0.8, 0.45, 0.4);

/// Metres. A ridge stands between the sun and the left of the wood.
fn height(x: f32, z: f32) -> f32 {
    let swell = 1.5 * (x * 0.06).sin() * (z * 0.05).cos() + 14.0 * (-((z + 130.0) / 45.0).powi(2)).exp();
    swell + 30.0 * (-((x + 48.0) / 15.0).powi(2)).exp()
}

fn world(seconds: f32, wood: &Batch, [tree, figure]: &[Model; 2], camera: Camera) -> Scene {
    let mut scene = Scene::new(camera);
    (scene.time, scene.tone_mapping) = (seconds.into(), ToneMapping::None);
    (scene.sun, scene.wind) = (Some(Sun::towards(-TO_SUN).shadows(150.0)), Some(Wind::new(Vec3::X, 0.2)));
    scene.place("wood", tree, wood);
    let x = 13.0 + 1.5 * seconds;
    let walker = Instance::at([x, height(x, 21.0), 21.0]).yaw(std::f32::consts::FRAC_PI_2);
    scene.place("walker", figure, walker).play(Playback::of(0)).colour([2.0, 0.1, 0.1]);
    scene
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let path = args.next().unwrap_or("deferred.png".into());
    let frames: u32 = args.next().map_or(Ok(60), |frames| frames.parse())?;
    let option = args.next().unwrap_or_default();

    let gpu = throng::Gpu::open(None, None)?;
    let mut renderer = Renderer::new(gpu.adapter(), gpu.device(), gpu.queue());
    renderer.settings_mut().shadow_size = 1024;
    let (mut host, handle) = (Host::new(&gpu, height), ViewHandle::new());
    let models = [Model::tree(), Model::figure()];
    let wood = Batch::from_fn(60, |id| {
        let spot = Vec2::from_angle(id as f32 * 2.4) * (id as f32).sqrt() * 6.5 + Vec2::new(5.0, -38.0);
        Instance::at([spot.x, height(spot.x, spot.y), spot.y])
            .yaw(id as f32)
            .tint((id as f32 * 0.618).fract())
    });

    let view = view::look_at_mat4(Vec3::new(14.0, 4.0, 30.0), Vec3::new(8.0, 3.0, -10.0), Vec3::Y);
    let projection = directx::perspective(0.9, SIZE[0] as f32 / SIZE[1] as f32, 1000.0, 0.3);
    let sun = directx::orthographic(-200.0, 200.0, -120.0, 120.0, 600.0, 1.0)
        * view::look_at_mat4(TO_SUN * 300.0, Vec3::ZERO, Vec3::Y);
    let attachments = [Attachment::BaseColour, Attachment::Normal, Attachment::Material, Attachment::Motion];
    let attachments: Vec<_> = attachments.into_iter().zip(G_BUFFER).collect();

    for number in 0..frames {
        // The last frame is at time 0, so that every run ends in the same place.
        let seconds =
            if option == "no-walking" { 0.0 } else { (number + 1) as f32 / 30.0 - frames as f32 / 30.0 };
        let jitter = (Vec2::new(0.754_877_7, 0.569_840_3) * number as f32).fract() - 0.5;
        let scene = world(seconds, &wood, &models, Camera::from_matrices(view, projection));
        let target = Target::with_attachments(SIZE, &attachments)
            .lit_pass(LIGHT)
            .view(&handle)
            .jitter(jitter.into())
            .frame_number(number)
            .share_cascades(true);

        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let frame = renderer.prepare(&mut encoder, &scene, &target);
        eprint!("{}", frame.report().notes);
        let kept = ["no-hill-shadows", "no-tree-shadows", "no-motion"].map(|without| option != without);
        host.begin(&Uniforms::new(projection * view, sun, TO_SUN, jitter, number, kept));
        host.draw_shadow_map(&mut encoder);
        // The sky has motion too.
        frame.draw_with_sky(&mut host.draw_hills(&mut encoder));
        host.light(&mut encoder, frame.cascades().ok_or("the frame has no cascades")?);
        let mut pass = host.lit_pass(&mut encoder);
        frame.draw_sky(&mut pass);
        frame.draw_additive(&mut pass);
        drop(pass);
        host.anti_alias(&mut encoder);
        gpu.queue().submit([encoder.finish()]);
        gpu.device().poll(wgpu::PollType::wait_indefinitely())?;
    }
    Ok(throng::io::save_png(path, SIZE, &host.read_picture()?)?)
}
