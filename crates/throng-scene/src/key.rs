//! The identity of a placed thing from frame to frame.

use std::fmt;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// Names a placed thing: an integer, such as an entity ID, or a name.
///
/// Names of up to 23 bytes are stored inline, so stating them allocates nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(Repr);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
enum Repr {
    Number(u64),
    Negative(i64),
    Name(SmolStr),
}

impl Key {
    /// The integer this key was made from, unless it is a name or negative.
    pub fn as_number(&self) -> Option<u64> {
        if let Repr::Number(number) = self.0 { Some(number) } else { None }
    }

    /// The name this key was made from, unless it is an integer.
    pub fn as_name(&self) -> Option<&str> {
        if let Repr::Name(name) = &self.0 { Some(name) } else { None }
    }
}

macro_rules! key_from {
    ($($source:ty),+ => |$value:ident| $repr:expr) => {$(
        impl From<$source> for Key {
            #[inline]
            fn from($value: $source) -> Self {
                Self($repr)
            }
        }
    )+};
}

key_from!(u32, u64, usize => |number| Repr::Number(number as u64));
key_from!(i32, i64 => |number| u64::try_from(number).map_or(Repr::Negative(number as i64), Repr::Number));
key_from!(&str, String, &String => |name| Repr::Name(SmolStr::new(name)));
key_from!(&Key => |key| key.0.clone());

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Number(number) => number.fmt(f),
            Repr::Negative(number) => number.fmt(f),
            Repr::Name(name) => name.fmt(f),
        }
    }
}
