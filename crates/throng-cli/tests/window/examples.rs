//! Each example runs, small, and draws what it says it does.

use std::path::{Path, PathBuf};
use std::process::Command;

use image::RgbImage;

use crate::display::{Display, Process, blue, count, green, red};

fn example(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_BIN_EXE_throng")).with_file_name("examples").join(name);
    assert!(
        path.exists(),
        "build the examples first: a plain `cargo test` does, `cargo test --test` does not"
    );
    path
}

/// The picture that an example writes, and what it prints.
fn run(name: &str, args: &[&str]) -> (RgbImage, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.png");
    let output = Command::new(example(name)).arg(&path).args(args).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && !errors.contains("error: ") && !errors.contains("warning: "),
        "{errors}"
    );
    (image::open(path).unwrap().into_rgb8(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn headless_draws_a_wood_and_names_what_is_in_the_centre() {
    let (picture, printed) = run("headless", &["20"]);
    assert!(count(&picture, green) > 50_000);
    assert!(printed.starts_with("the centre shows wood"), "{printed}");
}

#[test]
fn the_custom_shader_paints_red_stripes_on_white_balls() {
    assert!(count(&run("custom_shader", &[]).0, red) > 3000);
}

#[test]
fn gpu_agents_are_drawn_and_move() {
    let [early, late] = ["1", "4"].map(|frames| run("gpu_agents", &["2000", frames]).0);
    assert!(count(&early, red) > 3000 && count(&late, red) > 3000);
    assert!(early != late);
}

#[test]
fn the_battle_has_two_armies_that_move() {
    let [early, late] = ["0.5", "2"].map(|seconds| run("battle", &["600", seconds]).0);
    let lower = |picture: &RgbImage| image::imageops::crop_imm(picture, 0, 200, 960, 340).to_image();
    assert!([red, blue].iter().all(|&team| count(&lower(&late), team) > 500));
    assert!(early != late);
}

#[test]
fn the_deferred_hosts_hills_and_trees_shade_each_other() {
    let [both, no_hills, no_trees] =
        ["", "no-hill-shadows", "no-tree-shadows"].map(|option| run("deferred_host", &["1", option]).0);
    let darkened = |without: &RgbImage, is_wanted: fn([i32; 3], u32) -> bool| {
        let pairs = both.enumerate_pixels().zip(without.pixels());
        pairs
            .filter(|((_, y, with), without)| {
                is_wanted(without.0.map(i32::from), *y) && without[1] > with[1].saturating_add(15)
            })
            .count()
    };
    // Above the horizon only leaves are green, and below it only the host's ground is near.
    assert!(darkened(&no_hills, |[r, g, b], y| y < 150 && g > r + 15 && g > b + 15) > 500);
    assert!(darkened(&no_trees, |_, y| y > 200) > 500);
}

#[test]
fn the_deferred_hosts_walker_leaves_no_trail() {
    let [walking, smeared, standing] =
        ["", "no-motion", "no-walking"].map(|option| run("deferred_host", &["8", option]).0);
    // The walker, and the ground that it has just crossed. Its shadow lies lower.
    let near = || (300..350).flat_map(|x| (236..303).map(move |y| (x, y)));
    let error = |picture: &RgbImage, at: (u32, u32)| {
        (0..3).map(|channel| u32::from(picture[at][channel].abs_diff(standing[at][channel]))).max().unwrap()
    };
    let body: Vec<_> = near().filter(|&at| standing[at][0] > standing[at][1].saturating_add(8)).collect();
    let is_apart = |&(x, y): &(u32, u32)| body.iter().all(|it| it.0.abs_diff(x).max(it.1.abs_diff(y)) > 2);
    let trail = near().filter(is_apart).filter(|&at| error(&walking, at) > 24).count();
    let [with, without] = [&walking, &smeared].map(|it| near().map(|at| error(it, at).pow(2)).sum::<u32>());
    assert!(
        body.len() > 300 && trail == 0 && 2 * with < without,
        "{trail} behind it; {with} and {without} on it"
    );
}

/// Looks at an example's window, then checks that it can also end by itself.
fn windowed(name: &str, shows: impl Fn(&RgbImage) -> bool) {
    let display = Display::new([640, 360]);
    display.expect(&mut Process(display.command(example(name)).spawn().unwrap()), name, shows);
    assert!(Process(display.command(example(name)).arg("3").spawn().unwrap()).finish().success());
}

#[test]
fn the_winit_host_shares_its_depth_buffer() {
    // The pool is drawn last, so only Throng's depth can keep it off the ball in the middle. The lower half
    // of that ball is under water.
    windowed("winit_host", |screen| {
        let at = |y| screen.get_pixel(320, y).0.map(i32::from);
        red(at(176)) && blue(at(192)) && count(screen, blue) > 20_000
    });
}

#[test]
fn the_eframe_callback_draws_cubes_under_a_sky() {
    windowed("eframe_callback", |screen| {
        count(screen, red) > 20_000 && count(screen, |[r, _, b]| b > r + 5) > 20_000
    });
}
