//! `throng bench`

use std::fmt::Write;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use throng::{Counters, Measurement, Report};
use throng_viewer::report::{self, grouped};

use crate::args::{Bench, FRAMES_PER_SECOND};
use crate::console::{Console, print, print_json};
use crate::failure::Outcome;
use crate::outputs;
use crate::stage::Stage;

/// An idle GPU runs at a fraction of its clock.
const WARM_UP: Duration = Duration::from_millis(500);

struct Timings {
    load_s: f64,
    frame_ms: f64,
    cpu_ms: f64,
    gpu_ms: Option<f64>,
    gpu_ms_p99: Option<f64>,
    passes: Vec<(&'static str, f64)>,
}

pub fn run(args: &Bench, console: &mut Console, started: Instant) -> Outcome {
    args.png.as_deref().map(outputs::check_writable).transpose()?;
    let mut stage = Stage::open(&args.scene, &args.switches, args.way, console)?;
    outputs::spare_inputs(args.png.clone(), stage.inputs())?;
    stage.headless.settings_mut().timing = true;

    console.begin("Warming up", 1);
    let (mut last, _) = frame(&mut stage, 0)?;
    stage.headless.finish()?;
    let load_s = started.elapsed().as_secs_f64();
    console.notes(&last.notes);
    let warming = Instant::now();
    while warming.elapsed() < WARM_UP {
        frame(&mut stage, 0)?;
    }
    stage.headless.finish()?;

    console.begin("Timing", args.frames.into());
    let (timing, mut cpu_ms) = (Instant::now(), 0.0);
    for number in 1..=args.frames {
        let (report, stating_ms) = frame(&mut stage, number)?;
        cpu_ms += stating_ms + report.cpu_ms;
        last = report;
        console.step();
    }
    let measurements = stage.headless.finish()?;
    let frames = f64::from(args.frames);
    let frame_ms = timing.elapsed().as_secs_f64() * 1e3 / frames;
    console.clear_progress();
    console.notes(&last.notes);
    if let Some(path) = &args.png {
        stage.headless.read_colour()?.save(path)?;
    }

    let mut gpu: Vec<f64> = measurements.iter().filter_map(|frame| frame.gpu_ms).collect();
    gpu.sort_by(f64::total_cmp);
    let timings = Timings {
        load_s,
        frame_ms,
        cpu_ms: cpu_ms / frames,
        gpu_ms: (!gpu.is_empty()).then(|| gpu.iter().sum::<f64>() / gpu.len() as f64),
        gpu_ms_p99: gpu.get((gpu.len() * 99).div_ceil(100).saturating_sub(1)).copied(),
        passes: mean_passes(&measurements),
    };
    let counters = measurements.last().map(|frame| frame.counters.clone()).unwrap_or_default();
    if !args.switches.json {
        return print(timings.table(&stage.adapter, &last, &counters)?);
    }
    let mut json = report::to_json(&stage.adapter, &last, &counters);
    timings.add_to(&mut json);
    json["notes"] = console.take_notes();
    print_json(&json)
}

/// Submits one frame. Also returns the milliseconds spent moving things and stating the scene.
fn frame(stage: &mut Stage, number: u32) -> Outcome<(Report, f64)> {
    let stating = Instant::now();
    let scene = stage.scene_at(f64::from(number) / FRAMES_PER_SECOND);
    let stating_ms = stating.elapsed().as_secs_f64() * 1e3;
    Ok((stage.headless.submit(&scene)?, stating_ms))
}

/// The mean milliseconds a frame of each pass, in the order that they first ran.
fn mean_passes(measurements: &[Measurement]) -> Vec<(&'static str, f64)> {
    let timed = measurements.iter().filter(|frame| !frame.passes.is_empty()).count() as f64;
    let mut means: Vec<(&str, f64)> = Vec::new();
    for &(name, ms) in measurements.iter().flat_map(|frame| &frame.passes) {
        match means.iter_mut().find(|(known, _)| *known == name) {
            Some((_, mean)) => *mean += ms / timed,
            None => means.push((name, ms / timed)),
        }
    }
    means
}

impl Timings {
    fn add_to(&self, json: &mut Value) {
        json["frame_ms"] = json!(self.frame_ms);
        json["cpu_ms"] = json!(self.cpu_ms);
        json["gpu_ms"] = json!(self.gpu_ms);
        json["gpu_ms_p99"] = json!(self.gpu_ms_p99);
        json["passes"] =
            Value::Object(self.passes.iter().map(|&(name, ms)| (name.into(), json!(ms))).collect());
        json["load_s"] = json!(self.load_s);
    }

    fn table(&self, adapter: &str, last: &Report, counters: &Counters) -> Outcome<String> {
        let mut table = format!("{}\n\n", report::device(adapter, last));
        writeln!(table, "{:<24}{:>10.3} ms", "Frame", self.frame_ms)?;
        writeln!(table, "{:<24}{:>10.3} ms", "CPU", self.cpu_ms)?;
        match self.gpu_ms.zip(self.gpu_ms_p99) {
            Some((mean, p99)) => writeln!(table, "{:<24}{mean:>10.3} ms (99th percentile {p99:.3})", "GPU")?,
            None => {
                writeln!(table, "{:<24}not timed: this device's timestamps are missing or unreliable", "GPU")?
            }
        }
        for (name, ms) in &self.passes {
            writeln!(table, "  {name:<22}{ms:>10.3} ms")?;
        }
        writeln!(table, "{:<24}{:>10.3} s\n", "Start to first frame", self.load_s)?;
        let levels: Vec<_> = counters.instances_per_level.iter().map(|&count| grouped(count)).collect();
        writeln!(table, "Drawn      {}", report::drawn(last, counters))?;
        writeln!(table, "By level   {}", levels.join(" / "))?;
        writeln!(
            table,
            "Cells      {} of {}",
            grouped(counters.cells_drawn),
            grouped(counters.cells_considered)
        )?;
        writeln!(table, "Uploaded   {} bytes of instances", grouped(last.bytes_uploaded))?;
        writeln!(table, "Memory     {:.1} MiB on the GPU", last.gpu_bytes as f64 / f64::from(1 << 20))?;
        Ok(table)
    }
}
