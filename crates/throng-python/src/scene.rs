//! Scenes: what Python may ask of one, and do to it.

use std::path::PathBuf;
use std::sync::Mutex;

use numpy::{IntoPyArray, PyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use throng::io::{SceneFile, SceneOptions};
use throng::{Key, Placement, Playback, Scatter, Socket};

use crate::batch::Batch;
use crate::camera::Camera;
use crate::cross::{Any, Cross, Dict, Fields};
use crate::errors::{Raise, invalid};
use crate::handles::{packed, unpacked};
use crate::look::Look;
use crate::model::Model;
use crate::records::notes;
use crate::snapshot::Snapshot;
use crate::stage::{Link, Stage};
use crate::work::{briefly, interruptibly, lock};

/// No Python code may run while it is locked, since that could let in a thread that wants it.
#[pyclass(frozen, module = "throng._native")]
pub struct Scene(Mutex<Stage>);

impl From<Stage> for Scene {
    fn from(stage: Stage) -> Self {
        Self(Mutex::new(stage))
    }
}

impl Scene {
    /// For work that may be long, or wait for a batch that is being edited.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Stage) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        briefly(py, || work(&mut lock(&self.0)))
    }

    /// The scene with nothing placed.
    fn surroundings(&self) -> throng::Scene {
        let (mut empty, stage) = (throng::Scene::default(), lock(&self.0));
        copy_surroundings(&stage.scene, &mut empty);
        empty
    }
}

fn copy_surroundings(from: &throng::Scene, to: &mut throng::Scene) {
    (to.sun, to.sky, to.fog, to.wind, to.detail) = (from.sun, from.sky, from.fog, from.wind, from.detail);
    (to.rig, to.environment) = (from.rig.clone(), from.environment.clone());
    (to.exposure, to.tone_mapping) = (from.exposure, from.tone_mapping);
}

fn placement_of(kind: &str, value: &Any<'_>) -> PyResult<(Placement, Option<Link>)> {
    Ok(match kind {
        "one" => (value.cast::<Batch>()?.get().first().into(), None),
        "scatter" => (Scatter::take(value)?.into(), None),
        "socket" => (Socket::take(value)?.into(), None),
        _ => {
            let handle = value.cast::<Batch>()?;
            let own = lock(&handle.get().0);
            (own.batch.clone().into(), Some(Link { handle: handle.clone().unbind(), edits: own.edits }))
        }
    })
}

#[pymethods]
impl Scene {
    #[new]
    #[pyo3(signature = (packed = None, spinning = None))]
    fn new(py: Python<'_>, packed: Option<&[u8]>, spinning: Option<&Any<'_>>) -> PyResult<Self> {
        let (scene, file) = packed.map(|bytes| unpacked(py, bytes)).transpose()?.unwrap_or_default();
        Ok(Stage::new(scene, file, spinning.map(Cross::take).transpose()?.unwrap_or_default()).into())
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Any<'py>, (Bound<'py, PyBytes>, Any<'py>))> {
        let py = this.py();
        let (both, spinning) =
            this.get().with(py, |it| Ok(((it.current(), it.file.clone()), it.spinning.clone())))?;
        Ok((this.get_type().into_any(), (packed(py, &both)?, spinning.give(py)?)))
    }

    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        self.with(py, |it| Ok(Stage::new(it.current(), it.file.clone(), it.spinning.clone()).into()))
    }

    /// With `text`, `path` is the folder that it names files in.
    #[staticmethod]
    fn load(
        py: Python<'_>,
        path: PathBuf,
        text: Option<String>,
        levels: bool,
        asset_root: Option<PathBuf>,
        clip: Option<String>,
    ) -> PyResult<Self> {
        interruptibly(py, move |progress| {
            let options = SceneOptions::default().build_levels(levels).progress(progress.clone());
            let options = asset_root.into_iter().fold(options, SceneOptions::asset_root);
            let options = clip.into_iter().fold(options, SceneOptions::clip);
            let mut file = match text {
                Some(text) => SceneFile::read(text.as_bytes(), path, &options).map_err(Raise::raise)?,
                None => SceneFile::open(path, &options).map_err(Raise::raise)?,
            };
            let (scene, spinning) = (file.scene_at(0.0), file.spinning().cloned().collect());
            Ok(Stage::new(scene, Some(file), spinning).into())
        })
    }

    fn notes(&self) -> Vec<[String; 4]> {
        notes(lock(&self.0).file.iter().flat_map(|file| file.notes().iter()))
    }

    /// The file's, framed for `size` if that is given, or else for the last size that was.
    fn camera(&self, py: Python<'_>, size: Option<[u32; 2]>, seconds: f64) -> PyResult<Camera> {
        self.with(py, |stage| {
            let Some(file) = &mut stage.file else { return Ok(Camera(stage.scene.camera)) };
            size.into_iter().for_each(|size| file.set_picture_size(size));
            Ok(Camera(file.camera_at(seconds)))
        })
    }

    fn time(&self) -> f64 {
        lock(&self.0).scene.time
    }

    fn set_time(&self, py: Python<'_>, seconds: f64) -> PyResult<()> {
        self.with(py, |stage| {
            stage.set_time(seconds);
            Ok(())
        })
    }

    fn setting<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Option<Any<'py>>> {
        let mut own = self.surroundings();
        // A rig may hold many thousands of lights.
        own.rig.take_if(|_| name != "rig");
        own.detail
            .entries(py)?
            .get_item(name)?
            .map_or_else(|| own.entries(py)?.get_item(name), |it| Ok(Some(it)))
    }

    fn configure(&self, changes: &Dict<'_>) -> PyResult<()> {
        let mut own = self.surroundings();
        own.absorb(changes)?;
        own.detail.absorb(changes)?;
        copy_surroundings(&own, &mut lock(&self.0).scene);
        Ok(())
    }

    fn __len__(&self) -> usize {
        lock(&self.0).scene.placed().len()
    }

    fn holds(&self, key: &Any<'_>) -> PyResult<bool> {
        let key = Key::take(key)?;
        Ok(lock(&self.0).holds(&key))
    }

    fn keys<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        let keys: Vec<Key> = lock(&self.0).scene.placed().iter().map(|placed| placed.key.clone()).collect();
        keys.give(py)
    }

    /// With no `placement`, it edits a thing that is there. `clip` is a batch whose one instance plays it.
    fn state(
        &self,
        key: &Any<'_>,
        model: &Model,
        placement: Option<(String, Any<'_>)>,
        changes: &Dict<'_>,
        clip: Option<&Batch>,
        afresh: bool,
    ) -> PyResult<()> {
        let (key, playback) = (Key::take(key)?, clip.map(|batch| batch.first().playback));
        let placement = placement.map(|(kind, value)| placement_of(&kind, &value)).transpose()?;
        let mut look = if afresh { Look::default() } else { Look::of(lock(&self.0).get(&key)?) };
        look.absorb(changes)?;
        let mut stage = lock(&self.0);
        let placed = stage.get_or_add(&key, &model.0);
        placed.model = model.0.clone();
        placed.playback = playback.unwrap_or(if afresh { Playback::NONE } else { placed.playback });
        look.apply(placed);
        if let Some((placement, link)) = placement {
            placed.placement = placement;
            stage.release(&key);
            link.into_iter().for_each(|link| stage.link(&key, link));
        }
        Ok(())
    }

    fn remove(&self, key: &Any<'_>) -> PyResult<()> {
        let key = Key::take(key)?;
        lock(&self.0).remove(&key)
    }

    fn clear(&self) {
        let mut stage = lock(&self.0);
        stage.scene.clear();
        *stage = Stage::new(stage.scene.clone(), stage.file.take(), Vec::new());
    }

    fn look<'py>(&self, key: &Any<'py>) -> PyResult<Dict<'py>> {
        let own = Key::take(key)?;
        let placed = lock(&self.0).get(&own)?.clone();
        let entries = Look::of(&placed).entries(key.py())?;
        entries.set_item("clip", placed.playback.latest().clip())?;
        Ok(entries)
    }

    fn model(&self, key: &Any<'_>) -> PyResult<Model> {
        let key = Key::take(key)?;
        Ok(Model(lock(&self.0).get(&key)?.model.clone()))
    }

    /// As `state` takes it. The thing follows a batch that is given out.
    fn placement<'py>(&self, key: &Any<'py>) -> PyResult<(&'static str, Any<'py>)> {
        let (py, key) = (key.py(), Key::take(key)?);
        let (placement, linked) = {
            let stage = lock(&self.0);
            (stage.get(&key)?.placement.clone(), stage.linked(&key).map(|handle| handle.bind(py).clone()))
        };
        Ok(match (placement, linked) {
            (_, Some(handle)) => ("batch", handle.into_any()),
            (Placement::Batch(batch), None) => {
                let handle = Bound::new(py, Batch::from(batch))?;
                let mut stage = lock(&self.0);
                if stage.holds(&key) {
                    stage.link(&key, Link { handle: handle.clone().unbind(), edits: 0 });
                }
                ("batch", handle.into_any())
            }
            (Placement::One(instance), _) => {
                ("one", Batch::from(throng::Batch::from_iter([instance])).into_bound_py_any(py)?)
            }
            (Placement::Scatter(scatter), _) => ("scatter", scatter.give(py)?),
            (Placement::Socket(socket), _) => ("socket", socket.give(py)?),
            _ => return Err(invalid(format!("`{key}` is placed in a way that Python cannot show"))),
        })
    }

    fn table_rows<'py>(&self, key: &Any<'py>) -> PyResult<Option<Bound<'py, PyArray1<i64>>>> {
        let own = Key::take(key)?;
        let rows = |file: &SceneFile| Some(file.rows(&own)?.map(|row| row as i64).collect::<Vec<_>>());
        let rows = lock(&self.0).file.as_ref().and_then(rows);
        Ok(rows.map(|rows| rows.into_pyarray(key.py())))
    }

    fn snapshot(&self, py: Python<'_>, camera: &Camera, seconds: f64) -> PyResult<Snapshot> {
        let mut scene = self.with(py, |stage| Ok(stage.at(seconds)))?;
        scene.camera = camera.0;
        Ok(Snapshot(scene))
    }
}
