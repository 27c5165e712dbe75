//! `throng info`, and the description of a model file that `throng lod` shares.

use std::fmt::Write;
use std::path::Path;

use serde_json::{Value, json};
use throng::cull::{View, switch_distances};
use throng::glam::{Affine3A, DVec3};
use throng::io::{Loaded, ModelLoader};
use throng::{Batch, Camera, Instance, Model, NoteKind, Severity};
use throng_viewer::report::grouped;

use crate::args::Info;
use crate::console::{Console, print, print_json};
use crate::failure::Outcome;

/// The view that switch distances are quoted for, with the default 60° lens.
const REFERENCE_SIZE: [u32; 2] = [1920, 1080];

/// A town has hundreds of meshes.
const MOST_TABLES: usize = 12;

pub fn run(args: &Info, console: &mut Console) -> Outcome {
    let file = Contents::open(&args.model, args.asset_root.as_deref(), true)?;
    file.warn(console);
    if !args.json {
        let bare = matches!(file, Contents::File(_)) && !file.holds_levels();
        let advice = "  The file holds no levels. Loading builds them, and `throng lod` saves them.";
        return print(file.table(&args.model)? + if bare { advice } else { "" });
    }
    let mut json = file.to_json();
    json["notes"] = console.take_notes();
    print_json(&json)
}

/// A model file with the levels that it holds and no others, or a built-in model.
pub enum Contents {
    File(Loaded),
    Builtin(Model),
}

impl Contents {
    pub fn open(path: &Path, asset_root: Option<&Path>, keep_levels: bool) -> Outcome<Self> {
        if let Some(model) = path.to_str().filter(|_| !path.is_file()).and_then(Model::builtin) {
            return Ok(Self::Builtin(model));
        }
        let loader = ModelLoader::new().build_levels(false).instance_repeats(true).keep_levels(keep_levels);
        let loader = asset_root.into_iter().fold(loader, ModelLoader::asset_root);
        Ok(Self::File(loader.open(path)?))
    }

    fn main(&self) -> &Model {
        match self {
            Self::File(loaded) => &loaded.model,
            Self::Builtin(model) => model,
        }
    }

    fn batches(&self) -> &[(Model, Batch)] {
        if let Self::File(loaded) = self { &loaded.batches } else { &[] }
    }

    /// Each model that has triangles, and how many times it is drawn.
    fn models(&self) -> impl Iterator<Item = (&Model, usize)> {
        let instanced = self.batches().iter().map(|(model, batch)| (model, batch.len()));
        [(self.main(), 1)].into_iter().chain(instanced).filter(|(model, _)| model.triangles() > 0)
    }

    pub fn holds_levels(&self) -> bool {
        let has_levels = |(model, _): (&Model, _)| model.levels().len() > 1 || model.impostor().is_some();
        matches!(self, Self::File(_)) && self.models().any(has_levels)
    }

    pub fn warn(&self, console: &mut Console) {
        let model = self.main();
        model
            .warnings()
            .iter()
            .for_each(|warning| console.note(NoteKind::Model, model.name(), Severity::Warning, warning));
    }

    /// The least and greatest corner.
    fn bounds(&self) -> [DVec3; 2] {
        let placed = |model: &Model, instance: &Instance| {
            let own = model.about_own_origin().bounds().transformed(&Affine3A::from_mat3(instance.basis));
            [own.min, own.max].map(|corner| {
                DVec3::from(corner.to_array().map(short)) + instance.moved_to(model.origin()).position
            })
        };
        let instanced = self.batches().iter().filter(|(model, _)| model.triangles() > 0);
        let copies =
            instanced.flat_map(|(model, batch)| batch.iter().map(|(_, instance)| placed(model, instance)));
        let main = Some(placed(self.main(), &Instance::default())).filter(|_| self.main().triangles() > 0);
        copies.chain(main).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default()
    }

    /// The triangles and error of the whole file at each level. A model with fewer levels stays at its last.
    pub fn levels(&self) -> Vec<(u64, f32)> {
        let depth = self.models().map(|(model, _)| model.levels().len()).max().unwrap_or(1);
        let at = |index: usize| {
            self.models().fold((0, 0.0_f32), |(triangles, error), (model, copies)| {
                let level = &model.levels()[index.min(model.levels().len() - 1)];
                (triangles + level.triangles() as u64 * copies as u64, error.max(level.error))
            })
        };
        (0..depth).map(at).collect()
    }

    pub fn to_json(&self) -> Value {
        let (bounds, levels, model) = (self.bounds(), self.levels(), self.main());
        let level =
            |&(triangles, error): &(u64, f32)| json!({ "triangles": triangles, "error": short(error) });
        let clip = |clip: &throng::Clip| json!({ "name": clip.name, "duration": short(clip.duration()) });
        json!({
            "triangles": levels[0].0,
            "bounds": { "min": bounds[0].to_array(), "max": bounds[1].to_array() },
            "instances": self.models().map(|(_, copies)| copies).sum::<usize>(),
            "levels": levels.iter().map(level).collect::<Value>(),
            "impostor": self.models().any(|(model, _)| model.impostor().is_some()),
            "hierarchy": self.models().any(|(model, _)| model.has_hierarchy()),
            "tolerance": short(self.models().next().map_or(model, |(model, _)| model).tolerance()),
            "clips": model.clips().iter().map(clip).collect::<Value>(),
            "materials": model.materials().iter().map(|material| material.name.as_str()).collect::<Value>(),
        })
    }

    pub fn table(&self, path: &Path) -> Outcome<String> {
        let ([min, max], model) = (self.bounds(), self.main());
        let size = max - min;
        let mut text = format!("{}\n", path.display());
        writeln!(text, "  Triangles  {}", grouped(self.levels()[0].0))?;
        writeln!(
            text,
            "  Size       {:.3} × {:.3} × {:.3}, from {min:.3} to {max:.3}",
            size.x, size.y, size.z
        )?;
        let materials = model.materials().iter().map(|material| quoted(&material.name));
        writeln!(text, "  Materials  {}", numbered_list(materials))?;
        let clips =
            model.clips().iter().map(|clip| format!("{} ({:.2} s)", quoted(&clip.name), clip.duration()));
        writeln!(text, "  Clips      {}", numbered_list(clips))?;
        for (model, copies) in self.models().take(MOST_TABLES) {
            if !self.batches().is_empty() {
                write!(text, "\n  {} of:", grouped(copies as u64))?;
            }
            text += &level_table(model)?;
        }
        if let more @ 1.. = self.models().count().saturating_sub(MOST_TABLES) {
            writeln!(text, "\n  And {more} more meshes.")?;
        }
        Ok(text)
    }
}

fn level_table(model: &Model) -> Outcome<String> {
    let distances = switch_distances(model, &View::new(&Camera::default(), REFERENCE_SIZE), 1.0);
    let mut text =
        format!("\n  {:<9}{:>12}{:>9}{:>12}{:>14}\n", "Level", "Triangles", "Share", "Error", "Used from");
    let mut row = |name: &str, triangles: usize, error: f32, distance: f32, remark: &str| {
        let (share, triangles) =
            (100.0 * triangles as f64 / model.triangles() as f64, grouped(triangles as u64));
        writeln!(text, "  {name:<9}{triangles:>12}{share:>8.1}%{error:>12.5}{distance:>12.1} m{remark}")
    };
    for ((index, level), &distance) in model.levels().iter().enumerate().zip(&distances) {
        let next = distances[..model.levels().len()].get(index + 1);
        let remark = match model.impostor().and(distances.last()) {
            _ if index == 0 => "",
            _ if next.is_some_and(|&next| next <= distance) => "  skipped: the next is as close",
            Some(&impostor) if impostor <= distance => "  only if the impostor cannot be",
            _ => "",
        };
        row(&index.to_string(), level.triangles(), level.error, distance, remark)?;
    }
    if let Some((impostor, &distance)) = model.impostor().zip(distances.last()) {
        row("impostor", 2, impostor.error, distance, "")?;
    }
    if model.has_hierarchy() {
        writeln!(text, "  It has a cluster hierarchy, so each place on a near copy takes its own level.")?;
    }
    if distances.len() > 1 {
        let (tolerance, [_, height]) = (model.tolerance(), REFERENCE_SIZE);
        writeln!(
            text,
            "  Distances are for a tolerance of {tolerance} px, a 60° lens and {height} rows of pixels."
        )?;
    }
    Ok(text)
}

fn quoted(name: &str) -> String {
    if name.is_empty() { "unnamed".to_owned() } else { format!("{name:?}") }
}

fn numbered_list(items: impl Iterator<Item = String>) -> String {
    let items: Vec<_> = items.enumerate().map(|(index, item)| format!("{index}: {item}")).collect();
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}

/// Widens by way of decimal, so that 0.1 prints as 0.1 and not as 0.10000000149.
fn short(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}
