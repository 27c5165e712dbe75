//! A scene's height maps, and the tables that stand on them.

use std::collections::BTreeSet;
use std::path::Path;

use throng_scene::{NoteKind, Notes};

use super::SceneOptions;
use super::assets::ModelName;
use super::plan::Plan;
use crate::land::{self, Delivery, Land, Order};
use crate::{LandLoader, Placements};

fn is_tiff(path: &Path, options: &SceneOptions) -> bool {
    options.files.read_start(path, &options.limits).is_ok_and(|start| land::recognises(&start))
}

/// Those of the models that are height maps, in the order given. They are loaded together, so that tiles meet.
pub(super) fn load(plan: &Plan, options: &SceneOptions, notes: &mut Notes) -> Vec<(ModelName, Delivery)> {
    let (mut seen, mut orders) = (BTreeSet::new(), Vec::<(&ModelName, Order)>::new());
    let names = plan.things.iter().flat_map(|thing| thing.models().map(move |name| (name, thing)));
    for (name, thing) in names.filter(|&(name, _)| seen.insert(name)) {
        match name {
            ModelName::File(path) if is_tiff(path, options) => orders.push((name, (path, None, thing.epsg))),
            ModelName::Draped([path, drape]) => orders.push((name, (path, Some(drape), thing.epsg))),
            _ if thing.epsg.is_some() => notes.warn_of(
                NoteKind::SceneFile,
                &thing.name,
                "`crs` is for a height map; for a model at map coordinates, put it at the top of the file",
            ),
            _ => {}
        }
    }
    let loader = LandLoader::new().files(options.files.clone()).limits(options.limits).build_levels(false);
    let loader = plan
        .origin
        .into_iter()
        .fold(loader, |loader, [latitude, longitude]| loader.origin(latitude, longitude));
    let (names, orders): (Vec<_>, Vec<_>) = orders.into_iter().unzip();
    let lands = loader.deliver(&orders);
    for (land, _) in lands.iter().flatten() {
        let system = &land.site.system;
        if let Some(code) = plan
            .epsg
            .filter(|&code| system.is_in_degrees || system.code.is_some_and(|own| code != u32::from(own)))
        {
            let message = format!(
                "it is in {system} and the scene in EPSG:{code}, but a height map is not converted; gdalwarp can do that"
            );
            notes.warn_of(NoteKind::SceneFile, land.model.name(), message);
        }
    }
    names.into_iter().cloned().zip(lands).collect()
}

/// Says that no row of a map is over this land, and what each of the two is in.
pub(super) fn mismatch(table: &Placements, land: &Land) -> Option<String> {
    let ([east, north], name, site) = (table.bearings.middle?, land.model.name(), &land.site);
    let ours = match table.bearings.is_in_degrees {
        true => format!("the table is in degrees, near latitude {north:.4} and longitude {east:.4}"),
        false => format!("the table is not in degrees, and lies near {east:.0}, {north:.0}"),
    };
    let advice = match (table.bearings.is_anchored, site.system.code) {
        (true, Some(_)) => "are they of the same place?",
        (true, None) => "give the height map's [[object]] its EPSG code, as in crs = 25832",
        (false, _) => {
            "if the table is in another system, give its [[batch]] that EPSG code, as in crs = 25832"
        }
    };
    let (digits, [least, greatest]) = (if site.system.is_in_degrees { 4 } else { 0 }, site.extent);
    Some(format!(
        "none of its rows is over `{name}`: {ours}, and the height map is in {}, from {least:.digits$} to \
         {greatest:.digits$}; {advice}",
        site.system
    ))
}
