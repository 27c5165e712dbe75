//! Work that is done without the GIL, that Ctrl-C can stop, and that goes on working after `fork`.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use throng::Progress;

const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(40);
/// As a main thread has, since shader compilers recurse.
const STACK_BYTES: usize = 8 << 20;
/// A renderer's two threads spend their time in the pool waiting.
const SPARE_THREADS: usize = 2;

static FIRST_PROCESS: AtomicU32 = AtomicU32::new(0);

pub fn note_first_process() {
    FIRST_PROCESS.store(std::process::id(), Relaxed);
}

/// Nothing that is locked here is left half changed by a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Everything that may use rayon goes through here. A forked child has none of its parent's threads, so it would wait for
/// ever on the global pool, and gets one of its own.
pub fn in_pool<T: Send>(work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let process = std::process::id();
    if process == FIRST_PROCESS.load(Relaxed) {
        return work();
    }
    let mut known = lock(&POOL);
    let pool = match *known {
        Some((owner, pool)) if owner == process => pool,
        _ => {
            let threads = std::thread::available_parallelism().map_or(1, usize::from) + SPARE_THREADS;
            let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
            let pool =
                pool.map_err(|error| PyRuntimeError::new_err(format!("threads cannot be started: {error}")))?;
            known.insert((process, Box::leak(Box::new(pool)))).1
        }
    };
    drop(known);
    pool.install(work)
}

/// For work that is too short to be worth interrupting.
pub fn briefly<T: Send>(py: Python<'_>, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    py.detach(|| in_pool(work))
}

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> PyResult<JoinHandle<()>> {
    Ok(std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(work)?)
}

/// Waits for another thread's answer, unless a signal's handler raises first.
pub fn receive<T: Send>(py: Python<'_>, answer: &Mutex<Receiver<PyResult<T>>>) -> PyResult<T> {
    loop {
        match py.detach(|| lock(answer).recv_timeout(BETWEEN_SIGNAL_CHECKS)) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err(
                    "one of Throng's threads failed, which is a bug; its message is on standard error",
                ));
            }
        }
    }
}

/// Does `work` on another thread. Ctrl-C raises at once, and cancels the progress that `work` was given.
pub fn interruptibly<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&Progress) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let ((sender, answer), progress) = (channel(), Progress::new());
    let watched = progress.clone();
    spawn("throng load", move || _ = sender.send(in_pool(|| work(&watched))))?;
    receive(py, &Mutex::new(answer)).inspect_err(|_| progress.cancel())
}
