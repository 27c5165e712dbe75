//! A renderer on two threads of its own: one draws, while the other reads earlier pictures back.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use throng::{Gpu, Headless, PendingPicture, Progress, Settings, Tier};

use crate::cross::{Any, Cross, Dict, attribute, entries};
use crate::errors::{DeviceError, Raise};
use crate::picture::Developed;
use crate::snapshot::Snapshot;
use crate::work::{in_pool, lock, receive, spawn};

/// The process that started a graphics driver, or 0.
static DRIVER_PROCESS: AtomicU32 = AtomicU32::new(0);

#[pyfunction]
pub fn is_forked_from_driver() -> bool {
    ![0, std::process::id()].contains(&DRIVER_PROCESS.load(Relaxed))
}

/// A driver's threads and locks do not survive `fork`, so using it in the child would hang or crash.
fn claim_driver() -> PyResult<()> {
    if is_forked_from_driver() {
        return Err(DeviceError::new_err(
            "this process was forked from one that had started the graphics driver, which does not survive fork. \
             Use multiprocessing's \"spawn\" start method, or make no Renderer until after the fork",
        ));
    }
    DRIVER_PROCESS.store(std::process::id(), Relaxed);
    Ok(())
}

#[pyfunction]
pub fn adapters(py: Python<'_>) -> PyResult<Vec<Dict<'_>>> {
    claim_driver()?;
    let describe = |(index, info): (usize, throng::wgpu::AdapterInfo)| {
        Ok(entries!(py;
            "index" => index,
            "name" => info.name,
            "backend" => info.backend.to_str().to_owned(),
            "type" => format!("{:?}", info.device_type),
            "driver" => format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            "pci_bus_id" => info.device_pci_bus_id,
        ))
    };
    py.detach(Gpu::adapters).into_iter().enumerate().map(describe).collect()
}

#[derive(FromPyObject)]
struct Wishes {
    samples: u32,
    labelled: bool,
    boxes: bool,
    classes: bool,
    normals: bool,
}

struct Job {
    scene: throng::Scene,
    earlier: Option<throng::Scene>,
    wishes: Wishes,
    settings: Settings,
    is_repeatable: bool,
    reply: Reply,
}

struct Reply {
    progress: Progress,
    sender: Sender<PyResult<Developed>>,
}

/// A picture, whether it needs classes, and where it goes.
type Drawn = (PendingPicture, bool, Reply);

fn draw(mut headless: Headless, jobs: Receiver<Job>, drawn: SyncSender<Drawn>, in_hand: &Mutex<Progress>) {
    for Job { scene, earlier, wishes, settings, is_repeatable, reply } in jobs {
        *lock(in_hand) = reply.progress.clone();
        *headless.settings_mut() = settings;
        headless.set_progress(reply.progress.clone());
        headless.set_repeatable(is_repeatable);
        headless.set_samples(wishes.samples);
        headless.set_depth_and_ids(wishes.labelled);
        headless.set_boxes(wishes.boxes);
        headless.set_normals(wishes.normals);
        let started = in_pool(|| match &earlier {
            Some(earlier) => headless.start_after(earlier, &scene).map_err(Raise::raise),
            None => headless.start(&scene).map_err(Raise::raise),
        });
        match started {
            Ok(pending) => _ = drawn.send((pending, wishes.classes, reply)),
            Err(error) => _ = reply.sender.send(Err(error)),
        }
    }
}

fn read_back(drawn: Receiver<Drawn>) {
    for (pending, wants_classes, reply) in drawn.into_iter().filter(|it| !it.2.progress.is_cancelled()) {
        _ = reply.sender.send(in_pool(|| Developed::wait_for(pending, wants_classes)));
    }
}

/// Dropping it waits for the frame in hand, so that the process never exits under a driver at work.
struct Threads {
    jobs: Option<Sender<Job>>,
    handles: Vec<JoinHandle<()>>,
    in_hand: Arc<Mutex<Progress>>,
}

impl Drop for Threads {
    fn drop(&mut self) {
        if is_forked_from_driver() {
            // They are the parent's, and so is any lock that they held.
            return std::mem::forget((self.jobs.take(), std::mem::take(&mut self.handles)));
        }
        self.jobs = None;
        lock(&self.in_hand).cancel();
        self.handles.drain(..).for_each(|handle| _ = handle.join());
    }
}

#[pyclass(frozen, module = "throng._native")]
pub struct Renderer {
    threads: Mutex<Option<Threads>>,
    #[pyo3(get)]
    adapter: String,
}

#[pymethods]
impl Renderer {
    #[new]
    fn new(py: Python<'_>, size: [u32; 2], adapter: Option<String>, tier: &Any<'_>) -> PyResult<Self> {
        let tier: Option<Tier> = Cross::take(tier)?;
        claim_driver()?;
        let ((jobs, taken), (drawn, unread), (opened, name)) = (channel(), sync_channel(1), channel());
        let mut threads = Threads { jobs: Some(jobs), handles: Vec::new(), in_hand: Arc::default() };
        let in_hand = threads.in_hand.clone();
        threads.handles.push(spawn("throng draw", move || {
            let open = Gpu::open(adapter.as_deref(), tier)
                .and_then(|gpu| Ok((gpu.name(), Headless::on(&gpu, size)?)));
            match open {
                Ok((name, headless)) => {
                    _ = opened.send(Ok(name));
                    draw(headless, taken, drawn, &in_hand);
                }
                Err(error) => _ = opened.send(Err(error.raise())),
            }
        })?);
        threads.handles.push(spawn("throng read", move || read_back(unread))?);
        Ok(Self { adapter: receive(py, &Mutex::new(name))?, threads: Mutex::new(Some(threads)) })
    }

    fn start(
        &self,
        scene: &Snapshot,
        earlier: Option<&Snapshot>,
        wishes: Wishes,
        settings: &Any<'_>,
    ) -> PyResult<Ticket> {
        claim_driver()?;
        let ((sender, answer), progress) = (channel(), Progress::new());
        let job = Job {
            scene: scene.0.clone(),
            earlier: earlier.map(|it| it.0.clone()),
            wishes,
            settings: Settings::take(settings)?,
            is_repeatable: attribute(settings, "repeatable")?,
            reply: Reply { progress: progress.clone(), sender },
        };
        let jobs = lock(&self.threads).as_ref().and_then(|threads| threads.jobs.clone());
        match jobs.map(|jobs| jobs.send(job).is_ok()) {
            Some(true) => Ok(Ticket { answer: Some(Mutex::new(answer)), progress }),
            Some(false) => Err(DeviceError::new_err("this renderer has failed; make another")),
            None => Err(PyRuntimeError::new_err("this renderer is closed; make another")),
        }
    }

    fn close(&self, py: Python<'_>) {
        let threads = lock(&self.threads).take();
        py.detach(|| drop(threads));
    }
}

/// A picture that has been asked for.
#[pyclass(frozen, module = "throng._native")]
pub struct Ticket {
    /// `None` only while it is dropped.
    answer: Option<Mutex<Receiver<PyResult<Developed>>>>,
    progress: Progress,
}

#[pymethods]
impl Ticket {
    fn wait<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        claim_driver()?;
        receive(py, self.answer.as_ref().expect("it is not being dropped"))
            .inspect_err(|_| self.cancel())?
            .give(py)
    }

    fn cancel(&self) {
        self.progress.cancel();
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.cancel();
        if is_forked_from_driver() {
            std::mem::forget(self.answer.take());
        }
    }
}
