//! A private X display, with real input and screenshots.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};
use tempfile::TempDir;

/// Only a guard against hanging: a software driver on a busy machine is very slow.
const PATIENCE: Duration = Duration::from_secs(180);

/// A process that ends with the test.
pub struct Process(pub Child);

impl Process {
    pub fn finish(&mut self) -> ExitStatus {
        eventually(|| self.0.try_wait().unwrap()).expect("the program did not exit")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(result) = attempt() {
            return Some(result);
        }
        std::thread::sleep(Duration::from_millis(150));
    }
    None
}

pub struct Display {
    name: String,
    _server: Process,
    folder: TempDir,
}

impl Display {
    pub fn new([width, height]: [u32; 2]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor", "-screen", "0"])
            .arg(format!("{width}x{height}x24"))
            .arg("-fbdir")
            .arg(folder.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map(Process)
            .expect("these tests need Xvfb");
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        assert!(!number.is_empty(), "Xvfb did not start");
        Self { name: format!(":{}", number.trim()), _server: server, folder }
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env("DISPLAY", &self.name).env("WINIT_X11_SCALE_FACTOR", "1");
        command.env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        command
    }

    /// Runs an `xdotool` command line.
    pub fn send(&self, line: &str) {
        let status =
            self.command("xdotool").args(line.split(' ')).status().expect("these tests need xdotool");
        assert!(status.success(), "xdotool {line}");
    }

    /// Reads the server's frame buffer: an XWD header and colour table, then BGRX pixels.
    fn screenshot(&self) -> RgbImage {
        let bytes = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let field = |index: usize| u32::from_be_bytes(bytes[index * 4..][..4].try_into().unwrap());
        let (start, stride) = (field(0) + field(19) * 12, field(12));
        RgbImage::from_fn(field(4), field(5), |x, y| {
            let pixel = &bytes[(start + y * stride + x * 4) as usize..];
            Rgb([pixel[2], pixel[1], pixel[0]])
        })
    }

    /// Waits until the screen shows `what`. The last screenshot is kept under `target/tmp/screenshots`.
    #[track_caller]
    pub fn expect(&self, program: &mut Process, what: &str, shows: impl Fn(&RgbImage) -> bool) -> RgbImage {
        let mut screen = RgbImage::default();
        let seen = eventually(|| {
            assert_eq!(program.0.try_wait().unwrap(), None, "the program ended before showing {what}");
            screen = self.screenshot();
            shows(&screen).then_some(())
        });
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots");
        let path = folder.join(what.replace(' ', "-")).with_extension("png");
        std::fs::create_dir_all(folder).unwrap();
        screen.save(&path).unwrap();
        assert!(seen.is_some(), "never saw {what}: see {}", path.display());
        screen
    }
}

/// How many pixels have a colour of this kind.
pub fn count(image: &RgbImage, is: impl Fn([i32; 3]) -> bool) -> usize {
    image.pixels().filter(|pixel| is(pixel.0.map(i32::from))).count()
}

pub fn red([r, g, b]: [i32; 3]) -> bool {
    r > g + 40 && r > b + 40
}

pub fn green([r, g, b]: [i32; 3]) -> bool {
    g > r + 15 && g > b + 15
}

pub fn blue([r, g, b]: [i32; 3]) -> bool {
    b > 2 * r + 40 && b > 2 * g
}
