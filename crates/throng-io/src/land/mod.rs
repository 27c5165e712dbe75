//! Land from GeoTIFF files: heights at their own map coordinates, with a photograph laid over them.

mod georeference;
mod heights;
mod lzw;
mod mosaic;
mod photograph;
mod raster;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use glam::{DVec2, DVec3};
use rayon::prelude::*;
use throng_model::{LevelOptions, Material, Model, Progress};
use throng_scene::{Ground, Instance};

use self::georeference::{System, extent};
use self::heights::Heights;
use self::mosaic::Mosaic;
use self::photograph::{Photograph, bare_colour};
pub(crate) use self::raster::recognises;
use crate::limits::Budget;
use crate::{Error, Files, Limits};

/// A height map, as a model and the place where it stands.
///
/// ```no_run
/// # use throng_io::{LandLoader, PlacementsReader};
/// # let (mut scene, tree) = (throng_scene::Scene::default(), throng_model::Model::cube());
/// let land = LandLoader::new().drape("ortho.tif").open("dem.tif")?;
/// let (ground, mut trees) = (land.ground(), PlacementsReader::new().on(&land).open("trees.csv")?.batch);
/// trees.update(|_, tree| tree.position.y = ground.height_at(tree.position.x, tree.position.z).unwrap_or(0.0));
/// scene.place("land", &land.model, land.instance());
/// scene.place("trees", &tree, trees);
/// # Ok::<(), throng_io::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Land {
    /// In metres, with its caveats among its warnings.
    pub model: Model,
    /// Where the model's origin is, in metres: east is +X and north is −Z, as for a map's placements.
    pub position: DVec3,
    /// The latitude and longitude that became the world's origin, if the file is in degrees.
    pub origin: Option<[f64; 2]>,
    pub(crate) site: Site,
    /// The tiles that it is joined to, and itself, by their places among those that were asked for.
    pub(crate) company: Vec<usize>,
}

/// What a table must know of the land that it stands on.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Site {
    pub system: System,
    /// The least and greatest easting and northing, in the system's own units.
    pub extent: [DVec2; 2],
    /// Metres in the unit of its heights.
    pub height_unit: f64,
}

impl Land {
    /// The model at its place on the map.
    pub fn instance(&self) -> Instance {
        Instance::at(self.position)
    }

    /// Its full surface, for dropping things onto.
    pub fn ground(&self) -> Ground {
        Ground::new(&self.model, &self.instance())
    }

    /// Tiles that meet keep their borders whole.
    pub(crate) fn is_joined(&self) -> bool {
        self.company.len() > 1
    }
}

/// Loads GeoTIFF files of heights.
#[derive(Clone, Debug)]
#[must_use]
pub struct LandLoader {
    drapes: Vec<PathBuf>,
    origin: Option<[f64; 2]>,
    epsg: Option<u32>,
    build_levels: bool,
    files: Files,
    limits: Limits,
    progress: Progress,
}

impl Default for LandLoader {
    fn default() -> Self {
        Self {
            drapes: Vec::new(),
            origin: None,
            epsg: None,
            build_levels: true,
            files: Files::DISK,
            limits: Limits::default(),
            progress: Progress::new(),
        }
    }
}

/// One tile that is asked for: its heights, its photograph, and the EPSG code that it is said to be in.
pub(crate) type Order<'a> = (&'a Path, Option<&'a Path>, Option<u32>);
/// The land, and why it is bare if it should not be.
pub(crate) type Delivery = Result<(Land, Option<Error>), Error>;

impl LandLoader {
    /// A loader that builds levels, and leaves the land bare.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lays a georeferenced photograph over the land. For several tiles, give one for them all, or one for each in turn.
    pub fn drape(mut self, photograph: impl Into<PathBuf>) -> Self {
        self.drapes.push(photograph.into());
        self
    }

    /// Puts the world's origin at this latitude and longitude, in degrees, instead of amid the first tile that is in degrees.
    pub fn origin(self, latitude: f64, longitude: f64) -> Self {
        Self { origin: Some([latitude, longitude]), ..self }
    }

    /// Names the height maps' system by its EPSG code, for files that name none or the wrong one.
    pub fn epsg(self, code: u32) -> Self {
        Self { epsg: Some(code), ..self }
    }

    /// Whether to build levels. On by default.
    pub fn build_levels(self, build_levels: bool) -> Self {
        Self { build_levels, ..self }
    }

    /// Reads from `files`, and never from the disk.
    pub fn files(self, files: Files) -> Self {
        Self { files, ..self }
    }

    /// Sets the most that each file may ask for. A height counts as a vertex.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Keeps `progress` up to date while levels are built.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Loads one height map.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Land, Error> {
        self.open_tiles(&[path]).map(|mut tiles| tiles.remove(0))
    }

    /// Loads several, so that those that lie side by side meet with no cracks.
    pub fn open_tiles(&self, paths: &[impl AsRef<Path>]) -> Result<Vec<Land>, Error> {
        if self.drapes.len() > 1 && self.drapes.len() != paths.len() {
            let (drapes, tiles) = (self.drapes.len(), paths.len());
            return Err(Error::unsupported(format!(
                "{drapes} photographs cannot be shared out among {tiles} height maps"
            )));
        }
        let drape = |tile: usize| self.drapes.get(tile).or(self.drapes.first()).map(PathBuf::as_path);
        let orders: Vec<Order> =
            paths.iter().enumerate().map(|(tile, path)| (path.as_ref(), drape(tile), self.epsg)).collect();
        self.deliver(&orders)
            .into_iter()
            .map(|land| land.and_then(|(land, fault)| fault.map_or(Ok(land), Err)))
            .collect()
    }

    /// The model of a file in memory, about its own middle and with no levels.
    pub(crate) fn model_of(bytes: &[u8], name: &str, budget: &Budget) -> Result<Model, Error> {
        let tiles = [Heights::read(bytes, None, budget)?];
        Ok(build(
            &Mosaic::new(&tiles, middle_in_degrees(&tiles).unwrap_or_default()),
            0,
            &tiles[0],
            name,
            None,
        )?
        .0)
    }

    /// One that fails does not stop the others.
    pub(crate) fn deliver(&self, orders: &[Order]) -> Vec<Delivery> {
        let read = |&(path, _, epsg): &Order| {
            Heights::read(&self.files.read(path, &self.limits)?, epsg, &Budget::new(self.limits))
                .map_err(|error| error.in_file(path))
        };
        let drapes: BTreeSet<&Path> = orders.iter().filter_map(|order| order.1).collect();
        let (read, photographs): (Vec<_>, BTreeMap<_, _>) = rayon::join(
            || orders.par_iter().map(read).collect(),
            || {
                drapes
                    .into_par_iter()
                    .map(|path| (path, Photograph::open(&self.files, path, &self.limits)))
                    .collect()
            },
        );
        let (mut tiles, mut numbers) = (Vec::new(), Vec::new());
        let keep = |(number, heights): (usize, Result<Heights, Error>)| {
            tiles.push(heights?);
            numbers.push(number);
            Ok(tiles.len() - 1)
        };
        let places: Vec<Result<usize, Error>> = read.into_iter().enumerate().map(keep).collect();
        let origin = self.origin.or_else(|| middle_in_degrees(&tiles));
        let mosaic = Mosaic::new(&tiles, origin.unwrap_or_default());
        let land = |(tile, &(path, drape, _)): (Result<usize, Error>, &Order)| {
            let (tile, name) = (tile?, path.display().to_string());
            let (heights @ Heights { place, size, unit, .. }, photograph) =
                (&tiles[tile], drape.map(|path| &photographs[path]));
            let (model, fault) =
                build(&mosaic, tile, heights, &name, photograph).map_err(|error| error.in_file(path))?;
            let mut land = Land {
                model,
                position: mosaic.position(tile),
                origin: origin.filter(|_| place.system.is_in_degrees),
                site: Site {
                    system: place.system.clone(),
                    extent: extent(place.to_map, *size),
                    height_unit: *unit,
                },
                company: mosaic.company(tile).into_iter().map(|tile| numbers[tile]).collect(),
            };
            if self.build_levels {
                land.model.build_levels_reporting(
                    LevelOptions::default().lock_borders(land.is_joined()),
                    &self.progress,
                );
            }
            Ok((land, fault))
        };
        places.into_par_iter().zip(orders).map(land).collect()
    }
}

/// The latitude and longitude amid the first tile that is in degrees.
fn middle_in_degrees(tiles: &[Heights]) -> Option<[f64; 2]> {
    let first = tiles.iter().find(|tile| tile.place.system.is_in_degrees)?;
    let [least, greatest] = extent(first.place.to_map, first.size);
    Some([least.y.midpoint(greatest.y), least.x.midpoint(greatest.x)])
}

/// Also returns why the photograph could not be used.
fn build(
    mosaic: &Mosaic,
    tile: usize,
    heights: &Heights,
    name: &str,
    photograph: Option<&Result<Photograph, Error>>,
) -> Result<(Model, Option<Error>), Error> {
    let (mut material, mut warnings) = (Material::default(), heights.warnings.clone());
    let drape = photograph
        .map(|it| it.as_ref().map_err(Error::clone)?.over(heights, name, &mut warnings))
        .transpose();
    (material.name, material.roughness, material.specular) = ("land".into(), 1.0, 0.0);
    material.colour_map = drape.clone().unwrap_or_default();
    if material.colour_map.is_none() {
        material.colour[..3].copy_from_slice(&bare_colour());
    }
    let mut model = Model::from_lattice(mosaic.lattice(tile), material)?;
    model.set_name(name);
    warnings.into_iter().for_each(|warning| model.add_warning(warning));
    Ok((model, drape.err()))
}
