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

fn write_features(path: &Path, count: usize) -> std::io::Result<()> {
    let (mut file, mut random) = (BufWriter::new(File::create(path)?), fastrand::Rng::with_seed(1));
    writeln!(file, r#"{{"type": "FeatureCollection", "features": ["#)?;
    for id in 1..=count {
        let [east, north] = [11.5, 48.2].map(|degrees| degrees + random.f64() / 10.0);
        let properties = format!(
            r#"{{"id": {id}, "species": "Tilia cordata", "height": {:.1}, "dbh": null}}"#,
            3.0 + 20.0 * random.f32()
        );
        let (point, end) = (
            format!(r#"{{"type": "Point", "coordinates": [{east:.7}, {north:.7}]}}"#),
            if id < count { "," } else { "]}" },
        );
        writeln!(file, r#"{{"type": "Feature", "properties": {properties}, "geometry": {point}}}{end}"#)?;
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
    // GeoJSON is first, since it takes less memory and the peak only rises.
    for (name, write) in [("GeoJSON", write_features as fn(&Path, usize) -> _), ("CSV", write_rows)] {
        write(&path, rows)?;
        let ms =
            fastest_ms(3, |_| assert_eq!(PlacementsReader::new().open(&path).unwrap().batch.len(), rows));
        println!("read {rows} rows of {name}: {ms:.0} ms");
        if let Some(bytes) = peak_bytes() {
            println!("peak memory: {:.0} bytes a row", bytes / rows as f64);
        }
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
