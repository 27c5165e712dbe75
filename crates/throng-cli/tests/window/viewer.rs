//! `throng view`, driven by real key and mouse events.

use std::fs;
use std::process::{Command, Stdio};

use image::RgbImage;
use image::imageops::crop_imm;
use serde_json::Value;
use tempfile::TempDir;

use crate::display::{Display, Process, blue, count, green, red};

const THRONG: &str = env!("CARGO_BIN_EXE_throng");
/// The picture, which is the window less its panel.
const PICTURE: [u32; 2] = [310, 300];

/// A red ball in the middle, and blue ones from a table.
const SCENE: &str = r#"
[camera]
position = [0, 0, 6]
target = [0, 0, 0]

[[object]]
name = "ball"
model = "sphere"
scale = 2
colour = [1, 0, 0]

[[batch]]
model = "sphere"
placements = "balls.csv"
colour = [0, 0, 1]
"#;

struct Window {
    viewer: Process,
    display: Display,
    folder: TempDir,
}

impl Window {
    fn open(args: &[&str]) -> Self {
        let (display, folder) = (Display::new([560, 300]), tempfile::tempdir().unwrap());
        fs::write(folder.path().join("scene.toml"), SCENE).unwrap();
        fs::write(folder.path().join("balls.csv"), "x,y,z\n2,0,0\n0,0,9\n").unwrap();
        let mut command = display.command(THRONG);
        command.args(["view", "--size", "560x300", "--json"]).args(args).current_dir(folder.path());
        Self { viewer: Process(command.stdout(Stdio::piped()).spawn().unwrap()), display, folder }
    }

    /// Opens [`SCENE`], and returns how many pixels the red ball covers.
    fn of_balls() -> (Self, usize) {
        let mut window = Self::open(&["scene.toml"]);
        let picture =
            window.expect("two balls", |picture| count(picture, red) > 5000 && count(picture, blue) > 500);
        window.focus();
        (window, count(&picture, red))
    }

    /// With no window manager, nothing else gives the window the keyboard.
    fn focus(&self) {
        self.send("search --name Throng windowfocus --sync mousemove 155 150");
    }

    fn send(&self, line: &str) {
        self.display.send(line);
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    #[track_caller]
    fn expect(&mut self, what: &str, shows: impl Fn(&RgbImage) -> bool) -> RgbImage {
        let picture = |screen: &RgbImage| crop_imm(screen, 0, 0, PICTURE[0], PICTURE[1]).to_image();
        picture(&self.display.expect(&mut self.viewer, what, |screen| shows(&picture(screen))))
    }

    /// Hides and shows the panel, twice. That takes enough frames for input to land and counters to arrive.
    fn settle(&mut self) {
        for open in [false, true, false, true] {
            self.send("key h");
            let has_panel = |screen: &RgbImage| screen.get_pixel(500, 1).0 == [27; 3];
            self.display.expect(&mut self.viewer, "the panel switched", |screen| has_panel(screen) == open);
        }
    }

    /// Quits, and returns the exit status and the last frame's report.
    fn quit(mut self) -> (Option<i32>, Value) {
        self.settle();
        self.send("key ctrl+q");
        (self.viewer.finish().code(), serde_json::from_reader(self.viewer.0.stdout.take().unwrap()).unwrap())
    }
}

fn is_near(pixel: [i32; 3], colour: [i32; 3]) -> bool {
    (0..3).all(|channel| (pixel[channel] - colour[channel]).abs() < 25)
}

fn exactly(picture: &RgbImage, colour: [i32; 3]) -> usize {
    count(picture, |pixel| is_near(pixel, colour))
}

fn about(measured: usize, expected: usize) -> bool {
    measured.abs_diff(expected) < expected / 20
}

fn red_at(picture: &RgbImage, x: u32, y: u32) -> bool {
    red(picture.get_pixel(x, y).0.map(i32::from))
}

#[test]
fn the_mouse_and_keys_steer_the_camera() {
    let (mut window, ball) = Window::of_balls();
    let home = |window: &mut Window| {
        window.send("key r mousemove 155 150");
        window.expect("the first view again", |picture| {
            about(count(picture, red), ball) && red_at(picture, 155, 150) && blue_on_the_right(picture)
        });
    };
    fn blue_on_the_right(picture: &RgbImage) -> bool {
        blue(picture.get_pixel(242, 150).0.map(i32::from))
    }

    window.send("click --repeat 3 4");
    window.expect("a nearer ball", |picture| count(picture, red) > ball * 3 / 2);
    window.settle();
    home(&mut window);

    window.send("mousedown 1 sleep 0.5 mousemove 165 150 sleep 0.5 mousemove 305 150");
    window.expect("an orbit", |picture| red_at(picture, 155, 150) && !blue_on_the_right(picture));
    window.send("mouseup 1");
    home(&mut window);

    window.send("mousedown 3 sleep 0.5 mousemove 155 160 sleep 0.5 mousemove 155 250");
    window.expect("a pan", |picture| !red_at(picture, 155, 150) && red_at(picture, 155, 245));
    window.send("mouseup 3");
    home(&mut window);

    window.send("key c mousedown 1 sleep 0.5 mousemove 165 150 sleep 0.5 mousemove 215 150");
    window.expect("a look to the right", |picture| !red_at(picture, 155, 150) && red_at(picture, 80, 150));
    window.send("mouseup 1");
    home(&mut window);

    window.send("keydown s");
    window.expect("a flight backwards", |picture| (1..ball / 2).contains(&count(picture, red)));
    window.send("keyup s");
    assert_eq!(window.quit().0, Some(0));
}

#[test]
fn a_click_selects_and_keys_change_the_view() {
    let (mut window, ball) = Window::of_balls();
    window.send("mousemove 242 150 click 1");
    window.expect("a selection", |picture| exactly(picture, [255, 255, 0]) > 100);
    window.send("key f");
    window.expect("the selection framed", |picture| count(picture, blue) > 10_000);
    window.send("key Escape key r");
    window.expect("no selection", |picture| {
        exactly(picture, [255, 255, 0]) == 0 && about(count(picture, red), ball)
    });

    for (key, what) in [("space", "a wireframe"), ("l", "colours by level")] {
        window.send(&format!("key {key}"));
        window.expect(what, |picture| count(picture, red) < ball * 9 / 10 || count(picture, blue) < 300);
        window.send(&format!("key {key}"));
        window.expect("plain colours", |picture| {
            about(count(picture, red), ball) && count(picture, blue) > 500
        });
    }
    window.send("key b");
    window.expect("cell bounds", |picture| count(picture, |[r, g, b]| g > r + 80 && b > r + 80) > 100);

    // The third ball is behind the scene's camera. Framing everything shows it, unless culling is frozen.
    window.send("key b key x");
    window.expect("no cell bounds", |picture| count(picture, |[r, g, b]| g > r + 80 && b > r + 80) < 20);
    window.send("key f");
    window.expect("a frozen frustum", |picture| count(picture, |[r, g, b]| r > g + 100 && b > g + 100) > 100);
    let (status, report) = window.quit();
    assert_eq!((status, &report["instances"], &report["instances_drawn"]), (Some(0), &3.into(), &2.into()));
}

#[test]
fn colours_by_level_have_a_legend_which_a_saved_picture_lacks() {
    let (mut window, _) = Window::of_balls();
    let has_legend = |picture: &RgbImage| picture.get_pixel(10, 288).0.iter().all(|&channel| channel < 70);
    window.expect("no legend", |picture| !has_legend(picture));
    window.send("key l");
    let shown = window.expect("a legend", has_legend);
    window.write("throng-1.png", "taken");
    window.send("key ctrl+s");
    let [taken, saved] = ["throng-1.png", "throng-2.png"].map(|name| window.folder.path().join(name));
    window.expect("a saved picture", |_| saved.exists());
    let saved = image::open(saved).unwrap().into_rgb8();
    assert_eq!((<[u32; 2]>::from(saved.dimensions()), fs::read(taken).unwrap()), (PICTURE, b"taken".into()));
    let middle = |picture: &RgbImage| picture.get_pixel(155, 150).0.map(i32::from);
    assert!(is_near(middle(&saved), middle(&shown)) && !has_legend(&saved));
}

#[test]
fn brackets_halve_and_double_the_tolerance() {
    let (mut window, _) = Window::of_balls();
    window.send("key l");
    window.settle();
    let centre = |picture: &RgbImage| picture.get_pixel(155, 150).0.map(i32::from);
    let level = centre(&window.expect("the level at one pixel", |picture| !red_at(picture, 155, 150)));
    let is_that_level = |picture: &RgbImage| is_near(centre(picture), level);
    for (there, back) in [("bracketleft", "bracketright"), ("bracketright", "bracketleft")] {
        window.send(&format!("key --repeat 4 {there}"));
        window.expect("another level", |picture| !is_that_level(picture));
        window.send(&format!("key --repeat 4 {back}"));
        window.expect("the first level again", is_that_level);
    }
}

#[test]
fn edits_are_reloaded_and_mistakes_keep_the_last_good_scene() {
    let (mut window, _) = Window::of_balls();
    let has_banner = |picture: &RgbImage| picture.get_pixel(8, 12).0 == [128, 0, 32];
    let has_balls = |picture: &RgbImage| count(picture, green) > 5000 && count(picture, blue) > 500;
    let green_scene = SCENE.replace("[1, 0, 0]", "[0, 1, 0]");
    window.write("scene.toml", &green_scene);
    window.expect("a green ball", has_balls);
    window.write("scene.toml", &SCENE.replace("position", "positon"));
    window.expect("a mistake over the old scene", |picture| has_banner(picture) && has_balls(picture));
    window.write("scene.toml", &green_scene);
    window.expect("the mistake mended", |picture| !has_banner(picture) && has_balls(picture));

    fs::remove_file(window.folder.path().join("balls.csv")).unwrap();
    window.expect("a lost table over the old scene", |picture| has_banner(picture) && has_balls(picture));
    window.write("balls.csv", "x,y,z\n2,0,0\n-2,0,0\n0,2,0\n0,-2,0\n");
    window.expect("four balls from the table", |picture| !has_banner(picture) && count(picture, blue) > 4000);
    let (status, report) = window.quit();
    assert_eq!((status, &report["instances"]), (Some(0), &5.into()));
}

#[test]
fn a_model_opens_with_its_levels_side_by_side() {
    let mut window = Window::open(&["boulder"]);
    // The sky is the first thing to be brighter than the empty window.
    window.expect("levels side by side", |picture| count(picture, |[_, _, b]| b > 100) > 30_000);
    window.focus();
    let levels = throng::Model::boulder().levels().len();
    let drawn = window.quit().1["instances_per_level"].as_array().unwrap()[..levels].to_vec();
    assert!(levels > 2 && drawn.iter().all(|count| count == 1), "{drawn:?}");
}

#[test]
fn a_gallery_scene_takes_a_count_on_the_compute_rasteriser() {
    let mut window = Window::open(&["cubes", "--count", "300", "--raster", "compute"]);
    window.expect("the gallery's cubes", |picture| count(picture, |[r, g, b]| r.max(g).max(b) > 100) > 500);
    window.focus();
    let report = window.quit().1;
    assert_eq!((&report["instances"], &report["raster"]), (&300.into(), &"compute".into()));
}

#[test]
fn the_count_dial_turns_a_model_into_a_field_of_copies() {
    let mut window = Window::open(&["cube"]);
    window.expect("one cube", |picture| count(picture, |[_, _, b]| b > 100) > 30_000);
    window.focus();
    // Folding the costs away brings the dial up to the top of the panel.
    window.settle();
    window.send("mousemove 380 41 click 1");
    let is_folded = |screen: &RgbImage| (340..380).all(|x| screen.get_pixel(x, 88).0 == [60; 3]);
    window.display.expect(&mut window.viewer, "the count dial", is_folded);
    window.send("mousemove 350 88 mousedown 1");
    window.display.expect(&mut window.viewer, "the count dial held", |screen| !is_folded(screen));
    window.send("mouseup 1");
    let report = window.quit().1;
    assert!((20..5000).contains(&report["instances_drawn"].as_u64().unwrap()), "{report}");
    assert_eq!(report["kinds_drawn"], 1);
}

#[test]
fn without_a_display_or_a_file_it_says_so() {
    for (scene, advice) in [("cubes", "throng render cubes"), ("nothing.toml", "nothing.toml")] {
        let mut command = Command::new(THRONG);
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        let output = command.args(["view", scene]).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1));
        assert!(errors.contains(advice) && errors.contains("no display") == (scene == "cubes"), "{errors}");
    }
}
