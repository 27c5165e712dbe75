//! `throng render`

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use serde_json::json;
use throng::io::{CameraPath, CameraPose};
use throng::{NoteKind, Picture, Report, Severity};

use crate::args::Render;
use crate::console::{Console, print_json};
use crate::failure::{Failure, Outcome};
use crate::outputs::{Outputs, Rows, spare_inputs};
use crate::report;
use crate::stage::Stage;

/// A GPU draws a frame several times faster than a core encodes it.
const MOST_ENCODERS: usize = 8;

pub fn run(args: &Render, console: &mut Console) -> Outcome {
    let outputs = Outputs {
        colour: args.output.clone(),
        depth: args.depth.clone(),
        ids: args.ids.clone(),
        normals: args.normals.clone(),
        motion: args.motion.clone(),
    };
    let poses = args.poses.as_deref().map(|path| read_poses(path, console)).transpose()?;
    let sequence = sequence(args, poses.as_deref())?;
    let outputs_of = |frame| if sequence.is_some() { outputs.numbered(frame) } else { outputs.clone() };
    let frames = sequence.clone().unwrap_or(0..=0);
    let (first, last) = (*frames.start(), *frames.end());
    outputs_of(first).check()?;

    let mut stage = Stage::open(&args.scene, &args.switches, args.way, console)?;
    let inputs: Vec<_> = stage.inputs().iter().chain(&args.poses).cloned().collect();
    spare_inputs(frames.clone().flat_map(|frame| outputs_of(frame).paths()), &inputs)?;
    stage.headless.set_samples(args.samples);
    stage.headless.set_depth_and_ids(args.depth.is_some() || args.ids.is_some());
    stage.headless.set_normals(args.normals.is_some());
    console.begin("Rendering", u64::from(last - first) + 1);
    let rows = if args.ids.is_some() { stage.rows() } else { Rows::new() };
    let pictures = frames.map(|frame| {
        let mut state = |frames_before: u32| {
            let mut scene =
                stage.scene_at(args.time + (f64::from(frame) - f64::from(frames_before)) / args.fps);
            if let Some(poses) = &poses {
                scene.camera = poses[frame.saturating_sub(frames_before) as usize].apply(scene.camera);
            }
            scene
        };
        let (earlier, scene) = (args.motion.is_some().then(|| state(1)), state(0));
        let picture = match &earlier {
            Some(earlier) => stage.headless.render_after(earlier, &scene)?,
            None => stage.headless.render(&scene)?,
        };
        console.notes(&picture.report.notes);
        console.step();
        Ok((outputs_of(frame), picture))
    });
    let report = write_while_rendering(pictures, &rows)?.expect("a range holds at least one frame");
    console.clear_progress();

    let counters = report.measured.as_ref().map(|frame| frame.counters.clone()).unwrap_or_default();
    if args.switches.json {
        let mut json = report::to_json(&stage.adapter, &report, &counters);
        json["files"] =
            (first..=last).map(|frame| json!(outputs_of(frame).colour.to_string_lossy())).collect();
        json["notes"] = console.take_notes();
        return print_json(&json);
    }
    let mut files = outputs_of(first).colour.display().to_string();
    if last > first {
        files += &format!(" to {}", outputs_of(last).colour.display());
    }
    let (drawn, device) = (report::drawn(&report, &counters), report::device(&stage.adapter, &report));
    console.status("wrote", format_args!("{files}: {drawn}, on {device}"));
    Ok(())
}

fn read_poses(path: &Path, console: &mut Console) -> Outcome<Vec<CameraPose>> {
    let table = CameraPath::open(path)?;
    for warning in &table.warnings {
        console.note(NoteKind::File, &path.display().to_string(), Severity::Warning, warning);
    }
    Ok(table.poses)
}

/// The frames of a numbered sequence; `None` for a single picture.
fn sequence(args: &Render, poses: Option<&[CameraPose]>) -> Outcome<Option<RangeInclusive<u32>>> {
    let Some(poses) = poses else { return Ok(args.frames.clone()) };
    let last = poses.len() as u32 - 1;
    match args.frames.clone().unwrap_or(0..=last) {
        frames if *frames.end() <= last => Ok(Some(frames)),
        frames => {
            Err(Failure::Usage(format!("--frames ends at {}, but the last pose is {last}", frames.end())))
        }
    }
}

/// Hands pictures to encoding threads in turn, so that only a few are held at once. Returns the last report.
fn write_while_rendering(
    pictures: impl Iterator<Item = Outcome<(Outputs, Picture)>>,
    rows: &Rows,
) -> Outcome<Option<Report>> {
    let encoders = thread::available_parallelism().map_or(1, usize::from).min(MOST_ENCODERS);
    thread::scope(|scope| {
        let spawn = |_| {
            let (sender, receiver) = mpsc::sync_channel::<(Outputs, Picture)>(0);
            (
                sender,
                scope.spawn(|| receiver.into_iter().try_for_each(|(to, picture)| to.write(&picture, rows))),
            )
        };
        let (senders, workers): (Vec<_>, Vec<_>) = (0..encoders).map(spawn).unzip();
        let mut last = None;
        for (frame, sender) in pictures.zip(senders.iter().cycle()) {
            let (outputs, picture) = frame?;
            last = Some(picture.report.clone());
            // A worker hangs up only when it has failed, which joining it reports.
            if sender.send((outputs, picture)).is_err() {
                break;
            }
        }
        drop(senders);
        workers.into_iter().try_for_each(|worker| worker.join().expect("encoding does not panic"))?;
        Ok(last)
    })
}
