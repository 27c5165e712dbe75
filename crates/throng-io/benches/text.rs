//! Reading placements, and stating a scene file's frames. `cargo bench -p throng-io --bench text [ROWS]`

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use throng_io::{PlacementsReader, SceneFile, SceneOptions};

fn write_rows(path: &Path, rows: usize) -> std::io::Result<()> {
    let (mut file, mut random) = (BufWriter::new(File::create(path)?), fastrand::Rng::with_seed(1));
    writeln!(file, "x,y,z,yaw,scale")?;
    for _ in 0..rows {
        let [x, y, z, yaw, scale] = [1e4, 100.0, -1e4, 360.0, 1.0].map(|most| random.f32() * most);
        writeln!(file, "{x:.2},{y:.2},{z:.2},{yaw:.0},{:.3}", scale + 0.5)?;
    }
    file.flush()
}

fn fastest_ms<T>(runs: u32, mut work: impl FnMut(u32) -> T) -> f64 {
    let time = |run| {
        let start = Instant::now();
        let _result = black_box(work(run));
        start.elapsed().as_secs_f64() * 1e3
    };
    (0..runs).map(time).fold(f64::INFINITY, f64::min)
}

/// The most memory that the process has held, on Linux.
fn peak_bytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let rows = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(1_000_000);
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("rows.csv");
    write_rows(&path, rows)?;
    let ms = fastest_ms(3, |_| assert_eq!(PlacementsReader::new().open(&path).unwrap().batch.len(), rows));
    println!("read {rows} rows: {ms:.0} ms");
    if let Some(bytes) = peak_bytes() {
        println!("peak memory: {:.0} bytes a row", bytes / rows as f64);
    }

    write_rows(&path, 200_000)?;
    for (name, spin) in [("still", 0), ("spinning", 1)] {
        let text = format!("[[batch]]\nmodel = 'cube'\nplacements = 'rows.csv'\nspin = {spin}");
        let mut file = SceneFile::read(text.as_bytes(), folder.path(), &SceneOptions::default())?;
        println!(
            "a frame of 200,000 {name} instances: {:.4} ms",
            fastest_ms(100, |frame| file.scene_at(frame.into()))
        );
    }
    Ok(())
}
