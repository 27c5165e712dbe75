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
