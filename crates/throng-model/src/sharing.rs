//! Serde for what is shared, so that each mesh, texture and batch is written once and is shared again when it is read.
//!
//! It works only inside [`session`]. Nothing checks what is read, so the bytes must be known to be Throng's own.

use std::any::Any;
use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::compressed::Compressed;

/// Makes a [`Compressed`] from its bytes.
pub type Reviver = fn(Vec<u8>) -> Box<dyn Compressed>;

struct Session {
    /// In the order in which they were finished. Holding them keeps their addresses apart.
    met: Vec<Arc<dyn Any + Send + Sync>>,
    numbers: FxHashMap<usize, usize>,
    reviver: Reviver,
}

thread_local! {
    static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) };
}

#[derive(Serialize, Deserialize)]
enum Mention<T> {
    First(T),
    Again(usize),
}

/// Runs `work`, which writes or reads one value on this thread.
pub fn session<T>(reviver: Reviver, work: impl FnOnce() -> T) -> T {
    SESSION.set(Some(Session { met: Vec::new(), numbers: FxHashMap::default(), reviver }));
    let outcome = work();
    SESSION.take();
    outcome
}

fn in_session<T>(work: impl FnOnce(&mut Session) -> T) -> Result<T, &'static str> {
    SESSION
        .with_borrow_mut(|session| session.as_mut().map(work))
        .ok_or("use `throng::io::Pack` for this type")
}

/// For `#[serde(with)]`.
pub fn serialize<T: Serialize + Any + Send + Sync, S: Serializer>(
    shared: &Arc<T>,
    to: S,
) -> Result<S::Ok, S::Error> {
    let address = Arc::as_ptr(shared).addr();
    if let Some(number) = in_session(|it| it.numbers.get(&address).copied()).map_err(ser::Error::custom)? {
        return Mention::<&T>::Again(number).serialize(to);
    }
    let written = Mention::First(&**shared).serialize(to)?;
    let meet = |session: &mut Session| {
        session.numbers.insert(address, session.met.len());
        session.met.push(shared.clone());
    };
    in_session(meet).map(|()| written).map_err(ser::Error::custom)
}

/// For `#[serde(with)]`.
pub fn deserialize<'a, T: Deserialize<'a> + Any + Send + Sync, D: Deserializer<'a>>(
    from: D,
) -> Result<Arc<T>, D::Error> {
    let mention = Mention::<T>::deserialize(from)?;
    let meet = |session: &mut Session| match mention {
        Mention::First(value) => Some(Arc::new(value)).inspect(|shared| session.met.push(shared.clone())),
        Mention::Again(number) => session.met.get(number)?.clone().downcast().ok(),
    };
    in_session(meet).and_then(|met| met.ok_or("it mentions what it does not hold")).map_err(de::Error::custom)
}

/// For `#[serde(with)]`, on a texture's compressed form.
pub(crate) mod compressed {
    use super::{Compressed, Deserialize, Deserializer, Serialize, Serializer, de, in_session};

    type Form = Option<Box<dyn Compressed>>;

    pub fn serialize<S: Serializer>(form: &Form, to: S) -> Result<S::Ok, S::Error> {
        form.as_deref().map(Compressed::bytes).serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Form, D::Error> {
        let bytes = Option::<Vec<u8>>::deserialize(from)?;
        in_session(|session| bytes.map(session.reviver)).map_err(de::Error::custom)
    }
}
