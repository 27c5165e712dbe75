//! Reading and comparing pictures.

use throng::*;

pub trait Inspect {
    fn counters(&self) -> &Counters;
    /// The key and instance at each pixel.
    fn owners(&self) -> Vec<Option<(Key, usize)>>;
    fn depths(&self) -> &[f32];
    /// The index of the pixel up and to the right of a point, in pixels from the middle.
    fn index(&self, x: i32, y: i32) -> usize;
    fn rgb(&self, x: i32, y: i32) -> [u8; 3];

    /// In linear light.
    fn light(&self, x: i32, y: i32) -> glam::Vec3 {
        self.rgb(x, y).map(|byte| linear_from_srgb(f32::from(byte) / 255.0)).into()
    }

    fn covered(&self) -> usize {
        self.depths().iter().filter(|depth| depth.is_finite()).count()
    }

    fn covered_by(&self, key: impl Into<Key>) -> usize {
        let key = key.into();
        self.owners().iter().flatten().filter(|owner| owner.0 == key).count()
    }
}

impl Inspect for Picture {
    fn counters(&self) -> &Counters {
        &self.report.measured.as_ref().expect("a picture has its own frame's counters").counters
    }

    fn owners(&self) -> Vec<Option<(Key, usize)>> {
        let ids = self.ids.as_ref().unwrap();
        ids.pixels.iter().map(|&id| ids.lookup(id).map(|(key, instance)| (key.clone(), instance))).collect()
    }

    fn depths(&self) -> &[f32] {
        self.depth.as_ref().unwrap()
    }

    fn index(&self, x: i32, y: i32) -> usize {
        let (width, height) = (self.colour.width as i32, self.colour.height as i32);
        ((height / 2 - 1 - y) * width + width / 2 + x) as usize
    }

    fn rgb(&self, x: i32, y: i32) -> [u8; 3] {
        std::array::from_fn(|channel| self.colour.pixels[4 * self.index(x, y) + channel])
    }
}

pub fn srgb(linear: f32) -> u8 {
    let encoded = if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
    (encoded * 255.0).round() as u8
}

#[track_caller]
pub fn assert_colour(found: [u8; 3], linear: [f32; 3]) {
    let expected = linear.map(srgb);
    assert!((0..3).all(|c| found[c].abs_diff(expected[c]) <= 2), "{found:?} is not {expected:?}");
}

/// The share of RGBA pixels in which some colour differs by more than `by`.
pub fn share_differing(a: &[u8], b: &[u8], by: u8) -> f32 {
    assert_eq!(a.len(), b.len());
    let differs = |(a, b): &(&[u8], &[u8])| (0..3).any(|c| a[c].abs_diff(b[c]) > by);
    a.chunks(4).zip(b.chunks(4)).filter(differs).count() as f32 / (a.len() / 4) as f32
}

pub fn difference(a: &Picture, b: &Picture) -> f32 {
    share_differing(&a.colour.pixels, &b.colour.pixels, 6)
}

#[track_caller]
pub fn check(passed: bool, a: &Picture, b: &Picture, complaint: String) {
    if !passed && let Some(folder) = std::env::var_os("THRONG_TEST_PICTURES") {
        let test = std::thread::current().name().unwrap_or("test").replace("::", "-");
        for (picture, side) in [(a, "a"), (b, "b")] {
            picture.colour.save(std::path::Path::new(&folder).join(format!("{test}-{side}.png"))).unwrap();
        }
    }
    assert!(passed, "{complaint}");
}

/// Every colour, depth and owner is identical.
#[track_caller]
pub fn assert_same(a: &Picture, b: &Picture) {
    let share = share_differing(&a.colour.pixels, &b.colour.pixels, 0);
    check(share == 0.0, a, b, format!("{share} of the colours differ"));
    check(a.depth == b.depth, a, b, "the depths differ".into());
    check(a.owners() == b.owners(), a, b, "the owners differ".into());
}

/// At most this share of the pixels differ visibly, as edges do when arithmetic is reordered.
#[track_caller]
pub fn assert_alike(a: &Picture, b: &Picture, most: f32) {
    check(a.covered() > 50, a, b, "there is too little in the picture to compare".into());
    let share = difference(a, b);
    check(share <= most, a, b, format!("{share} of the pixels differ, and {most} may"));
}

/// The check of `bench/compare.py`: blocks of 16 × 16 pixels differ by a mean of 2 and a 99th percentile of 12.
#[track_caller]
pub fn assert_alike_in_blocks(a: &Picture, b: &Picture) {
    let (width, height) = (a.colour.width as usize, a.colour.height as usize);
    let mut sums = vec![[0.0f32; 3]; (width / 16) * (height / 16)];
    for (pixel, (a, b)) in a.colour.pixels.chunks(4).zip(b.colour.pixels.chunks(4)).enumerate() {
        let block = &mut sums[pixel / width / 16 * (width / 16) + pixel % width / 16];
        (0..3).for_each(|c| block[c] += f32::from(a[c]) - f32::from(b[c]));
    }
    let mut blocks: Vec<f32> = sums.iter().map(|sum| sum.map(f32::abs).iter().sum::<f32>() / 768.0).collect();
    blocks.sort_by(f32::total_cmp);
    let (mean, p99) =
        (blocks.iter().sum::<f32>() / blocks.len() as f32, blocks[(blocks.len() - 1) * 99 / 100]);
    check(mean <= 2.0 && p99 <= 12.0, a, b, format!("blocks differ by a mean of {mean} and a p99 of {p99}"));
}

#[track_caller]
pub fn assert_note(picture: &Picture, severity: Severity, words: &[&str]) {
    let notes = &picture.report.notes;
    let says = |note: &Note| words.iter().all(|word| note.to_string().contains(word));
    assert!(
        notes.iter().any(|note| note.severity == severity && says(note)),
        "no {severity} has {words:?}:\n{notes}"
    );
}

#[track_caller]
pub fn assert_note_of(picture: &Picture, kind: NoteKind) {
    let notes = &picture.report.notes;
    assert!(notes.iter().any(|note| note.kind == kind), "no note is of the kind {kind:?}:\n{notes}");
}
