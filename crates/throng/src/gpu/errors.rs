//! Turns failures that would panic into values.

/// Runs `work`, and returns the first error that it caused instead of letting wgpu panic.
pub fn catching<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> (T, Option<String>) {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    let scopes = [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter));
    let value = work();
    let errors: Vec<_> = scopes.into_iter().rev().filter_map(error_in).collect();
    (value, errors.into_iter().next())
}

/// A scope's error. Native back ends answer at once; a browser's later answer is not waited for.
fn error_in(scope: wgpu::ErrorScopeGuard) -> Option<String> {
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    match std::pin::pin!(scope.pop()).poll(&mut context) {
        std::task::Poll::Ready(error) => error.map(|error| error.to_string()),
        std::task::Poll::Pending => None,
    }
}

/// Locks a mutex whose contents stay valid even if a holder panicked.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
