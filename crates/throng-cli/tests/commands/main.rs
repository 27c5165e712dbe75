//! The binary, run as a user runs it.

mod drawing;
mod models;
mod outputs;
mod usage;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use image::RgbaImage;
use serde_json::Value;
use tempfile::TempDir;

/// A scratch folder to run commands in.
struct Folder(TempDir);

struct Run {
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| fs::write(folder.path(name), text).unwrap());
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    fn picture(&self, name: &str) -> RgbaImage {
        image::load_from_memory(&self.bytes(name)).unwrap().into_rgba8()
    }

    /// Runs `throng` with `arguments`, split at spaces, and checks its exit status.
    #[track_caller]
    fn run(&self, arguments: &str, status: i32) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
        command.args(arguments.split_whitespace()).current_dir(&self.0).env_remove("CLICOLOR_FORCE");
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "throng {arguments}\n{stderr}");
        Run { stdout, stderr }
    }

    #[track_caller]
    fn json(&self, arguments: &str, status: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"), status).stdout).unwrap()
    }
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
