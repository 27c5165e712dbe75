//! A user's wgpu object, which this crate carries without knowing its type.

use std::any::Any;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

/// Two are equal if what they hold is, so a scene that is stated afresh is seen not to have changed.
#[derive(Clone)]
pub struct HostObject {
    object: Arc<dyn Any + Send + Sync>,
    equals: fn(&dyn Any, &dyn Any) -> bool,
}

impl HostObject {
    pub(crate) fn new<T: Any + PartialEq + Send + Sync>(object: T) -> Self {
        Self { object: Arc::new(object), equals: |a, b| a.downcast_ref::<T>() == b.downcast_ref() }
    }

    /// The object, if it is a `T`.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.object.downcast_ref()
    }
}

// `Shader` and `Scatter` hold one and promise both traits. The handle is only ever read, so a
// panic cannot leave it half changed.
impl UnwindSafe for HostObject {}
impl RefUnwindSafe for HostObject {}

impl PartialEq for HostObject {
    fn eq(&self, other: &Self) -> bool {
        (self.equals)(&*self.object, &*other.object)
    }
}

impl fmt::Debug for HostObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostObject").finish_non_exhaustive()
    }
}

const STAYS: &str = "a wgpu object cannot leave its process";

/// Always fails, so that what holds one is never sent without it.
pub(crate) fn refuse<T, S: Serializer>(_: &T, _: S) -> Result<S::Ok, S::Error> {
    Err(ser::Error::custom(STAYS))
}

pub(crate) fn never<'a, T, D: Deserializer<'a>>(_: D) -> Result<T, D::Error> {
    Err(de::Error::custom(STAYS))
}

impl Serialize for HostObject {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        refuse(self, to)
    }
}

impl<'a> Deserialize<'a> for HostObject {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        never(from)
    }
}
