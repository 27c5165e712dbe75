//! `throng render`

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use serde_json::json;
use throng::io::{CameraPath, CameraPose};
use throng::{NoteKind, PendingPicture, Report, Severity};
use throng_viewer::report;

use crate::args::Render;
use crate::console::{Console, print_json};
use crate::failure::{Failure, Outcome};
use crate::lists::{Entry, Lists};
use crate::outputs::{Outputs, Rows, spare_inputs};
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
        classes: args.classes.clone(),
    };
    let lists = Lists { cameras: args.cameras.clone(), coco: args.coco.clone() };
    let poses = args.poses.as_deref().map(|path| read_poses(path, console)).transpose()?;
    let sequence = sequence(args, poses.as_deref())?;
    let outputs_of = |frame| if sequence.is_some() { outputs.numbered(frame) } else { outputs.clone() };
    let frames = sequence.clone().unwrap_or(0..=0);
    let (first, last) = (*frames.start(), *frames.end());
    if lists.paths().is_empty() {
        outputs_of(first).check(&[])?;
    } else {
        // A list could have the name of any frame's table.
        frames.clone().try_for_each(|frame| outputs_of(frame).check(&lists.paths()))?;
    }

    let mut stage = Stage::open(&args.scene, &args.switches, args.way, console)?;
    let inputs: Vec<_> = stage.inputs().iter().chain(&args.poses).cloned().collect();
    spare_inputs(frames.clone().flat_map(|frame| outputs_of(frame).paths()).chain(lists.paths()), &inputs)?;
    stage.headless.set_repeatable(true);
    stage.headless.set_samples(args.samples);
    stage.headless.set_depth_and_ids(args.depth.is_some() || args.ids.is_some() || args.classes.is_some());
    stage.headless.set_boxes(args.coco.is_some());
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
        let outputs = outputs_of(frame);
        let entry = lists.begin_entry(frame, &outputs.colour, &scene.camera, args.switches.size)?;
        let picture = match &earlier {
            Some(earlier) => stage.headless.start_after(earlier, &scene)?,
            None => stage.headless.start(&scene)?,
        };
        console.notes(&picture.report().notes);
        console.step();
        Ok((outputs, entry, picture))
    });
    let (entries, report) = write_while_rendering(pictures, &rows, &lists)?;
    lists.write(entries)?;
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

type Frame = (Outputs, Entry, PendingPicture);

/// Hands frames in turn to threads that read them back and encode them, so that only a few are held at once. Returns what
/// `lists` are to say of them, and the last report.
fn write_while_rendering(
    frames: impl Iterator<Item = Outcome<Frame>>,
    rows: &Rows,
    lists: &Lists,
) -> Outcome<(Vec<Entry>, Report)> {
    let encoders = thread::available_parallelism().map_or(1, usize::from).min(MOST_ENCODERS);
    let encode = |frames: mpsc::Receiver<Frame>| {
        let (mut entries, mut last) = (Vec::new(), None);
        for (outputs, entry, pending) in frames {
            let picture = pending.wait()?;
            outputs.write(&picture, rows)?;
            entries.push(lists.finish_entry(entry, &outputs.colour, &picture));
            last = Some(picture.report);
        }
        Outcome::Ok((entries, last))
    };
    thread::scope(|scope| {
        let spawn = |_| {
            let (sender, receiver) = mpsc::sync_channel(0);
            (sender, scope.spawn(|| encode(receiver)))
        };
        let (senders, workers): (Vec<_>, Vec<_>) = (0..encoders).map(spawn).unzip();
        for (frame, sender) in frames.zip(senders.iter().cycle()) {
            // A worker hangs up only when it has failed, which joining it reports.
            if sender.send(frame?).is_err() {
                break;
            }
        }
        drop(senders);
        let written = workers.into_iter().map(|worker| worker.join().expect("encoding does not panic"));
        let (entries, reports): (Vec<_>, Vec<_>) = written.collect::<Outcome<_>>()?;
        let last = reports.into_iter().flatten().max_by_key(|report| report.frame);
        Ok((entries.into_iter().flatten().collect(), last.expect("a range holds at least one frame")))
    })
}
