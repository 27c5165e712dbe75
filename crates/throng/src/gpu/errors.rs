//! Turns failures that would panic into values.

use std::cell::RefCell;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};

type Answer = Pin<Box<dyn Future<Output = Option<wgpu::Error>>>>;

thread_local! {
    /// WebGPU answers later. Other back ends answer at once.
    static AWAITED: RefCell<Vec<(wgpu::Device, Answer)>> = const { RefCell::new(Vec::new()) };
}

fn ask(answer: &mut Answer) -> Poll<Option<String>> {
    answer.as_mut().poll(&mut Context::from_waker(Waker::noop())).map(|error| error.map(|it| it.to_string()))
}

/// Runs `work`, and returns the first error that it caused instead of letting wgpu panic.
pub fn catching<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> (T, Option<String>) {
    let scopes = [Validation, Internal, OutOfMemory].map(|filter| (filter, device.push_error_scope(filter)));
    let (value, mut first) = (work(), None);
    for (filter, scope) in scopes.into_iter().rev() {
        let mut answer: Answer = Box::pin(scope.pop());
        match ask(&mut answer) {
            Poll::Ready(error) => first = first.or(error),
            // wgpu panics when it is told of WebGPU's internal error.
            Poll::Pending if filter == Internal => {}
            Poll::Pending => AWAITED.with_borrow_mut(|awaited| awaited.push((device.clone(), answer))),
        }
    }
    (value, first)
}

/// The first of the errors that `catching` could not wait for, and that have come since the last call.
pub fn late_error(device: &wgpu::Device) -> Option<String> {
    let mut first = None;
    let is_awaited = |(asked, answer): &mut (wgpu::Device, Answer)| {
        asked != device || ask(answer).map(|error| first = first.take().or(error)).is_pending()
    };
    AWAITED.with_borrow_mut(|awaited| awaited.retain_mut(is_awaited));
    first
}

/// Locks a mutex whose contents stay valid even if a holder panicked.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
