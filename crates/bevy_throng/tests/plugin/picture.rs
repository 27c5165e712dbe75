//! Pictures, and how they are compared.

use std::path::Path;
use std::process::Command;

use bevy::prelude::*;

#[derive(Clone, PartialEq)]
pub struct Picture {
    pub size: UVec2,
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    pub fn at(&self, pixel: UVec2) -> Vec3 {
        Vec4::from(self.pixels[(pixel.y * self.size.x + pixel.x) as usize].map(f32::from)).truncate()
    }

    pub fn crop(&self, start: UVec2, size: UVec2) -> Self {
        let row = |y| &self.pixels[((start.y + y) * self.size.x + start.x) as usize..][..size.x as usize];
        Self { size, pixels: (0..size.y).flat_map(row).copied().collect() }
    }

    /// How many pixels differ by more than `steps` in some channel.
    pub fn differing(&self, other: &Self, steps: u8) -> usize {
        assert_eq!(self.size, other.size);
        let differs = |(a, b): &(&[u8; 4], &[u8; 4])| (0..3).any(|at| a[at].abs_diff(b[at]) > steps);
        self.pixels.iter().zip(&other.pixels).filter(differs).count()
    }

    fn save(&self, path: &Path) {
        let pixels = self.pixels.as_flattened().to_vec();
        let image = image::RgbaImage::from_raw(self.size.x, self.size.y, pixels).unwrap();
        image::DynamicImage::from(image).into_rgb8().save(path).unwrap();
    }

    fn keep(&self, other: &Self, name: &str) {
        if let Some(folder) = std::env::var_os("THRONG_TEST_PICTURES") {
            std::fs::create_dir_all(&folder).unwrap();
            self.save(&Path::new(&folder).join(format!("{name}.png")));
            other.save(&Path::new(&folder).join(format!("{name}, expected.png")));
        }
    }

    /// At most `per_mille` of the pixels may differ by more than 8 steps. Edges and the rims of shadows round differently.
    #[track_caller]
    pub fn assert_like(&self, expected: &Self, per_mille: usize, name: &str) {
        self.keep(expected, name);
        let (differing, most) = (self.differing(expected, 8), self.pixels.len() * per_mille / 1000);
        assert!(differing <= most, "{name}: {differing} pixels differ, and {most} may");
    }

    #[track_caller]
    pub fn assert_unlike(&self, other: &Self, per_mille: usize, name: &str) {
        let (differing, least) = (self.differing(other, 8), self.pixels.len() * per_mille / 1000);
        assert!(differing > least, "{name}: only {differing} pixels differ, and {least} should");
    }

    /// What `bench/compare.py` says of the two, and whether they pass.
    pub fn compare(&self, reference: &Self, name: &str) -> (String, bool) {
        self.keep(reference, name);
        let folder = tempfile::tempdir().unwrap();
        let paths = ["reference.png", "candidate.png"].map(|name| folder.path().join(name));
        reference.save(&paths[0]);
        self.save(&paths[1]);
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../bench/compare.py");
        let output = Command::new("python3").arg(script).args(paths).output().unwrap();
        assert!(output.stdout.starts_with(b"mean"), "{}", String::from_utf8_lossy(&output.stderr));
        (String::from_utf8(output.stdout).unwrap(), output.status.success())
    }
}
