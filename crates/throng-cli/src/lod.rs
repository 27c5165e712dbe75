//! `throng lod`

use std::path::{Path, PathBuf, is_separator};
use std::time::Instant;

use rayon::prelude::*;
use serde_json::{Value, json};
use throng::io::Loaded;
use throng::{LevelOptions, Model, NoteKind, Severity};
use throng_viewer::report::grouped;

use crate::args::BuildLevels;
use crate::console::{Console, print, print_json};
use crate::describe::Contents;
use crate::failure::{Failure, Outcome};
use crate::outputs::{check_writable, has_extension, spare_inputs};

pub fn run(args: &BuildLevels, console: &mut Console) -> Outcome {
    let jobs: Vec<_> = args.models.iter().zip(outputs(args)?).collect();
    if let [(input, output)] = &jobs[..] {
        let report = convert(input, output, args, console)?;
        return if args.json { print_json(&report) } else { Ok(()) };
    }
    // One bad file does not stop the others.
    let mut reports = Vec::new();
    for (input, output) in &jobs {
        reports.push(convert(input, output, args, console).unwrap_or_else(|failure| {
            let (subject, message) = (input.display().to_string(), failure.to_string());
            let cause = message.strip_prefix(&format!("{subject}: ")).unwrap_or(&message);
            console.note(NoteKind::File, &subject, Severity::Error, cause);
            json!({ "input": subject, "output": null, "notes": console.take_notes() })
        }));
    }
    if args.json { print_json(&reports.into()) } else { Ok(()) }
}

/// Where each model goes, or what its levels are named after. A folder is made if need be.
fn outputs(args: &BuildLevels) -> Outcome<Vec<PathBuf>> {
    let (output, shown) = (&args.output, args.output.display());
    let is_folder = output.is_dir() || output.to_string_lossy().ends_with(is_separator);
    if args.models.len() == 1 && !is_folder && !args.split {
        if has_extension(output, &["gltf", "obj", "fbx", "ply", "stl"]) {
            return Err(Failure::Usage(format!("{shown}: the file written is binary glTF; name it .glb")));
        }
        check_writable(output)?;
        return Ok(vec![output.clone()]);
    }
    if !is_folder && has_extension(output, &["glb"]) {
        let what = if args.split { "levels" } else { "models" };
        return Err(Failure::Usage(format!("{shown}: several {what} need a folder to go in")));
    }
    let within = |model: &PathBuf| output.join(model.with_extension("glb").file_name().unwrap_or_default());
    let paths: Vec<_> = args.models.iter().map(within).collect();
    if let Some((_, path)) = paths.iter().enumerate().find(|(index, path)| paths[..*index].contains(path)) {
        return Err(Failure::Usage(format!("two models would both become {}", path.display())));
    }
    paths.iter().try_for_each(|path| check_writable(path))?;
    Ok(paths)
}

fn convert(input: &Path, output: &Path, args: &BuildLevels, console: &mut Console) -> Outcome<Value> {
    let progress = console.begin_building("Building levels");
    let mut contents = Contents::open(input, args.asset_root.as_deref(), !args.rebuild)?;
    contents.warn(console);
    let options = LevelOptions::default()
        .levels(args.levels)
        .thin_leaves(!args.keep_leaves)
        .lock_borders(args.lock_borders);
    let options = args.tolerance.map_or(options, |pixels| options.tolerance(pixels));
    let mut keeps_own = args.levels == 0 && !args.rebuild && contents.holds_levels();
    let models: Vec<&mut Model> = match &mut contents {
        Contents::File(file) => {
            file.batches.iter_mut().map(|batch| &mut batch.0).chain([&mut file.model]).collect()
        }
        Contents::Builtin(model) => vec![model],
    };
    let building = Instant::now();
    let build = |model: &mut Model| {
        if args.rebuild {
            model.clear_levels();
        }
        let own = model.clone();
        let simplified = model.build_levels_reporting(options, &progress);
        let is_kept =
            own.levels().len() == 1 || own.levels() == model.levels() && own.impostor() == model.impostor();
        (model.clone(), simplified, is_kept)
    };
    let built: Vec<_> = models.into_par_iter().with_max_len(1).map(build).collect();
    let meshes_simplified: usize = built.iter().map(|it| it.1).sum();
    keeps_own &= built.iter().all(|it| it.2);
    let mut warn = |message: &str| {
        console.note(NoteKind::Model, &input.display().to_string(), Severity::Warning, message)
    };
    for (model, ..) in &built {
        shortfall(model).iter().for_each(|message| warn(message));
        if args.lock_borders && model.levels().iter().any(|level| level.hand_made) {
            warn("its hand-made levels are kept, whatever their borders; --rebuild replaces them");
        }
    }
    if keeps_own && args.keep_leaves {
        warn("the levels it holds are kept, leaves and all; to rebuild them, give --levels or --rebuild too");
    }
    let build_ms = building.elapsed().as_secs_f64() * 1e3;
    // A model may replace itself, but not what it is made from, nor another.
    let mut others: Vec<PathBuf> =
        args.models.iter().filter(|it| *it != input || args.split).cloned().collect();
    if let Contents::File(file) = &contents {
        others.extend_from_slice(file.side_files());
    }
    let files = save(&contents, output, args.split, &others)?;
    let output = if args.split { &args.output } else { output };
    console.clear_progress();

    if !args.json {
        let table = contents.table(output)?;
        match keeps_own {
            true => print(format_args!(
                "{table}  The file's own levels are kept; --rebuild or --levels N rebuilds them."
            ))?,
            false => {
                print(format_args!("{table}  Meshes simplified: {meshes_simplified}, in {build_ms:.0} ms."))?
            }
        }
    }
    let mut report = contents.to_json();
    report["meshes_simplified"] = json!(meshes_simplified);
    report["build_ms"] = json!(build_ms);
    report["input"] = json!(input.to_string_lossy());
    report["output"] = json!(output.to_string_lossy());
    report["files"] = files.iter().map(|file| file.to_string_lossy()).collect();
    report["notes"] = console.take_notes();
    Ok(report)
}

/// Returns the files written.
fn save(contents: &Contents, output: &Path, split: bool, inputs: &[PathBuf]) -> Outcome<Vec<PathBuf>> {
    let loaded = match contents {
        Contents::File(file) => file,
        Contents::Builtin(model) => &Loaded::from(model.clone()),
    };
    if !split {
        spare_inputs([output.to_owned()], inputs)?;
        loaded.save(output)?;
        return Ok(vec![output.to_owned()]);
    }
    let path_of = |level: usize| {
        let mut name = output.file_stem().unwrap_or_default().to_owned();
        name.push(format!("_LOD{level}.glb"));
        output.with_file_name(name)
    };
    let paths: Vec<_> = (0..contents.levels().len()).map(path_of).collect();
    spare_inputs(paths.clone(), inputs)?;
    paths.iter().enumerate().try_for_each(|(level, path)| loaded.save_level(level, path))?;
    Ok(paths)
}

/// Says which of a model's meshes kept all their triangles.
fn shortfall(model: &Model) -> Option<String> {
    let last = model.levels().last().filter(|level| !level.hand_made)?;
    if model.levels().len() == 1 {
        let triangles = Some(model.triangles() as u64).filter(|&count| count > 0)?;
        let (fewest, shown) = (LevelOptions::FEWEST_TRIANGLES, grouped(triangles));
        return Some(match model.triangles() < fewest {
            true => {
                format!("could not be reduced: it has {shown} triangles, and under {fewest} are left alone")
            }
            false => format!("could not be reduced: its {shown} triangles are kept as they are"),
        });
    }
    let whole = model
        .parts()
        .iter()
        .zip(&last.parts)
        .filter(|(full, least)| least.mesh.triangles() >= full.mesh.triangles());
    let (meshes, triangles) =
        whole.fold((0, 0), |(n, sum), (part, _)| (n + 1, sum + part.mesh.triangles() as u64));
    (meshes > 0).then(|| {
        let (all, triangles) = (model.parts().len(), grouped(triangles));
        format!("{meshes} of {all} meshes ({triangles} triangles) could not be reduced, and are whole at every level")
    })
}
