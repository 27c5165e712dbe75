//! A scene's height maps, and the tables that stand on them.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use super::SceneOptions;
use super::assets::ModelName;
use crate::land::{self, Delivery, Land, Order};
use crate::{LandLoader, Placements};

fn is_tiff(path: &Path) -> bool {
    let mut start = [0; 4];
    let read = |start: &mut [u8]| std::fs::File::open(path)?.read_exact(start);
    path.is_file() && read(&mut start).is_ok() && land::recognises(&start)
}

/// Those of the models that are height maps, in the order given. They are loaded together, so that tiles meet.
pub(super) fn load<'a>(
    names: impl Iterator<Item = &'a ModelName>,
    origin: Option<[f64; 2]>,
    options: &SceneOptions,
) -> Vec<(ModelName, Delivery)> {
    let (mut seen, mut orders) = (BTreeSet::new(), Vec::<(&ModelName, Order)>::new());
    for name in names.filter(|&name| seen.insert(name)) {
        match name {
            ModelName::File(path) if is_tiff(path) => orders.push((name, (path, None))),
            ModelName::Draped([path, drape]) => orders.push((name, (path, Some(drape)))),
            _ => {}
        }
    }
    let loader = LandLoader::new().limits(options.limits).build_levels(false);
    let loader =
        origin.into_iter().fold(loader, |loader, [latitude, longitude]| loader.origin(latitude, longitude));
    let (names, orders): (Vec<_>, Vec<_>) = orders.into_iter().unzip();
    names.into_iter().cloned().zip(loader.deliver(&orders)).collect()
}

/// Says that no row of a map is over this land, and what each of the two is in.
pub(super) fn mismatch(table: &Placements, land: &Land) -> Option<String> {
    let ([east, north], name, site) = (table.bearings.middle?, land.model.name(), &land.site);
    let ours = match table.origin {
        Some(_) => format!("the table is in degrees, near latitude {north:.4} and longitude {east:.4}"),
        None => format!("the table is not in degrees, and lies near {east:.0}, {north:.0}"),
    };
    let (digits, [least, greatest]) = (if site.system.is_in_degrees { 4 } else { 0 }, site.extent);
    Some(format!(
        "none of its rows is over `{name}`: {ours}, and the height map is in {}, from {least:.digits$} to \
         {greatest:.digits$}; both must be in one system",
        site.system
    ))
}
