//! Models. Each is a value: an edit gives another.

use std::path::PathBuf;

use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use throng::glam::{DVec3, Quat};
use throng::io::{ModelFile, ModelLoader};
use throng::{LevelOptions, Material, Mesh, Progress, Vertices};

use crate::cross::{Any, Cross, Dict, entries};
use crate::errors::{Raise, invalid};
use crate::handles::{Pose, Reduced, reduced, unpacked};
use crate::work::{briefly, interruptibly};

#[pyclass(frozen, eq, module = "throng._native")]
#[derive(PartialEq)]
pub struct Model(pub throng::Model);

/// A file's bytes, or its path.
#[derive(FromPyObject)]
enum Source {
    Bytes(pyo3::pybacked::PyBackedBytes),
    Path(PathBuf),
}

/// A node, and whichever of its translation, rotation, scale and morph weights are to be set.
type NodePose = (usize, Option<[f32; 3]>, Option<[f32; 4]>, Option<[f32; 3]>, Option<Vec<f32>>);

fn rows<const N: usize>(arrays: &Dict<'_>, name: &str) -> PyResult<Vec<[f32; N]>> {
    let Some(array) = arrays.get_item(name)? else { return Ok(Vec::new()) };
    Ok(array.extract::<PyReadonlyArray2<f32>>()?.as_slice()?.as_chunks().0.to_vec())
}

impl Model {
    fn edited(
        &self,
        py: Python<'_>,
        edit: impl FnOnce(&mut throng::Model, &Progress) + Send + 'static,
    ) -> PyResult<Self> {
        let mut model = self.0.clone();
        interruptibly(py, move |progress| {
            edit(&mut model, progress);
            Ok(Self(model))
        })
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python<'_>, packed: &[u8]) -> PyResult<Self> {
        unpacked(py, packed).map(Self)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduced(this, &this.get().0)
    }

    /// With the file's lights.
    #[staticmethod]
    fn load(
        py: Python<'_>,
        source: Source,
        levels: bool,
        asset_root: Option<PathBuf>,
    ) -> PyResult<(Self, Any<'_>)> {
        let loaded = interruptibly(py, move |progress| {
            let loader =
                ModelLoader::new().merge_instances(true).build_levels(levels).progress(progress.clone());
            let loader = asset_root.into_iter().fold(loader, ModelLoader::asset_root);
            match source {
                Source::Bytes(bytes) => loader.read(&bytes).map_err(Raise::raise),
                Source::Path(path) => loader.open(path).map_err(Raise::raise),
            }
        })?;
        Ok((Self(loaded.model), loaded.lights.give(py)?))
    }

    #[staticmethod]
    fn builtin(py: Python<'_>, name: String) -> PyResult<Option<Self>> {
        interruptibly(py, move |_| Ok(throng::Model::builtin(&name).map(Self)))
    }

    #[staticmethod]
    fn of_mesh(
        arrays: &Dict<'_>,
        faces: PyReadonlyArray2<'_, u32>,
        material: &Any<'_>,
        origin: [f64; 3],
        name: String,
    ) -> PyResult<Self> {
        let vertices = Vertices::new(rows(arrays, "vertices")?)
            .with_normals(rows(arrays, "normals")?)
            .with_uv0(rows(arrays, "uv")?)
            .with_colours(rows(arrays, "color")?);
        let (indices, material) = (faces.as_slice()?.to_vec(), Material::take(material)?);
        briefly(arrays.py(), || {
            let mut model = throng::Model::new(Mesh::new(vertices, indices).map_err(invalid)?, material);
            model.set_origin(origin.into());
            model.set_name(name);
            Ok(Self(model))
        })
    }

    #[staticmethod]
    fn of_heights(
        heights: PyReadonlyArray2<'_, f32>,
        spacing: [f32; 2],
        material: &Any<'_>,
    ) -> PyResult<Self> {
        let (columns, all, own) =
            (heights.shape()[1], heights.as_slice()?.to_vec(), Material::take(material)?);
        interruptibly(material.py(), move |_| {
            throng::Model::from_heights(&all, columns, spacing, own).map(Self).map_err(invalid)
        })
    }

    fn with_levels(
        &self,
        py: Python<'_>,
        most: usize,
        tolerance: Option<f32>,
        keep_leaves: bool,
        lock_borders: bool,
    ) -> PyResult<Self> {
        let options =
            LevelOptions::default().levels(most).thin_leaves(!keep_leaves).lock_borders(lock_borders);
        let options = tolerance.into_iter().fold(options, LevelOptions::tolerance);
        self.edited(py, move |model, progress| _ = model.build_levels_reporting(options, progress))
    }

    fn with_material(&self, slot: usize, material: &Any<'_>) -> PyResult<Self> {
        let mut model = self.0.clone();
        model.set_material(slot, Material::take(material)?);
        Ok(Self(model))
    }

    fn with_foot_at_origin(&self, py: Python<'_>) -> PyResult<Self> {
        self.edited(py, |model, _| model.put_foot_at_origin())
    }

    fn without(&self, py: Python<'_>, names: Vec<String>) -> PyResult<Self> {
        briefly(py, || Ok(Self(self.0.without(names))))
    }

    fn part_mask(&self, py: Python<'_>, names: Vec<String>) -> PyResult<u32> {
        briefly(py, || self.0.part_mask(names).map_err(invalid))
    }

    fn pose(
        &self,
        py: Python<'_>,
        clip: Option<usize>,
        seconds: f32,
        nodes: Vec<NodePose>,
    ) -> PyResult<Pose> {
        let mut pose =
            briefly(
                py,
                || Ok(clip.map_or_else(|| self.0.rest_pose(), |clip| self.0.pose_at(clip, seconds))),
            )?;
        for (node, translation, rotation, scale, weights) in nodes {
            translation.inspect(|&by| _ = pose.set_translation(node, by.into()));
            rotation.inspect(|&by| _ = pose.set_rotation(node, Quat::from_array(by).normalize()));
            scale.inspect(|&by| _ = pose.set_scale(node, by.into()));
            weights.inspect(|weights| _ = pose.set_weights(node, weights));
        }
        Ok(Pose(pose))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        briefly(py, || self.0.save(path).map_err(Raise::raise))
    }

    fn bounds(&self, py: Python<'_>) -> PyResult<[[f64; 3]; 2]> {
        let bounds = briefly(py, || Ok(self.0.about_own_origin().bounds()))?;
        Ok([bounds.min, bounds.max].map(|corner| (DVec3::from(corner) + self.0.origin()).into()))
    }

    fn materials<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        crate::cross::tuple(py, self.0.materials())
    }

    fn facts<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        let model = &self.0;
        Ok(entries!(py;
            "name" => model.name().to_owned(),
            "levels" => model.levels().iter().map(|level| level.triangles()).collect::<Vec<_>>(),
            "clips" => model.clips().iter().map(|clip| clip.name.clone()).collect::<Vec<_>>(),
            "durations" => model.clips().iter().map(|clip| clip.duration()).collect::<Vec<_>>(),
            "nodes" => model.nodes().iter().map(|node| node.name.clone()).collect::<Vec<_>>(),
            "slots" => model.materials().iter().map(|material| material.name.clone()).collect::<Vec<_>>(),
            "warnings" => model.warnings().to_vec(),
        ))
    }
}
