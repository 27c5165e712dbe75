//! Scenes and their pieces as bytes, for another process.

use serde::Serialize;
use serde::de::DeserializeOwned;
use throng_model::{Model, Pose, Texture, sharing};
use throng_scene::{Batch, Camera, Environment, Scene};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Error, SceneFile, images};

/// Raise it whenever a packed type gains, loses or reorders a field.
const VERSION: u32 = 2;
const MAGIC: &[u8] = b"Throng";

/// A value as bytes, from which another process gets one that draws exactly the same. Models keep their levels, and whatever
/// is shared is written once.
///
/// The bytes are for sending work, not for keeping: only the same version of Throng reads them. Damage is detected, but
/// forgery is not, so unpack only what you trust.
///
/// ```
/// # use {throng_io::Pack, throng_model::Model, throng_scene::*};
/// let mut scene = Scene::default();
/// scene.place("crate", &Model::cube(), Instance::default());
/// assert_eq!(Scene::unpack(&scene.pack()?)?, scene);
/// # Ok::<(), throng_io::Error>(())
/// ```
pub trait Pack: Sized {
    /// Fails if it holds a wgpu buffer or texture.
    fn pack(&self) -> Result<Vec<u8>, Error>;

    /// The value that was [packed](Self::pack).
    fn unpack(bytes: &[u8]) -> Result<Self, Error>;
}

macro_rules! packable {
    ($($type:ty),+) => {$(
        impl Pack for $type {
            fn pack(&self) -> Result<Vec<u8>, Error> {
                pack(self, stringify!($type))
            }

            fn unpack(bytes: &[u8]) -> Result<Self, Error> {
                unpack(bytes, stringify!($type))
            }
        }
    )+};
}

packable!(Batch, Camera, Environment, Model, Pose, Scene, Texture, (Scene, Option<SceneFile>));

fn stamp() -> String {
    format!("{}/{VERSION}", env!("CARGO_PKG_VERSION"))
}

/// It depends on the type too, so that one is never read as another.
fn checksum(bytes: &[u8], kind: &str) -> [u8; 8] {
    xxh3_64_with_seed(bytes, xxh3_64_with_seed(kind.as_bytes(), 0)).to_le_bytes()
}

fn pack(value: &impl Serialize, kind: &str) -> Result<Vec<u8>, Error> {
    let written = sharing::session(images::basis, || postcard::to_extend(&(stamp(), value), MAGIC.to_vec()));
    let refusal =
        "a wgpu buffer or texture, or a path that is not Unicode, cannot be sent to another process";
    let mut bytes = written.map_err(|_| Error::unsupported(refusal))?;
    bytes.extend(checksum(&bytes, kind));
    Ok(bytes)
}

fn unpack<T: DeserializeOwned>(bytes: &[u8], kind: &str) -> Result<T, Error> {
    let damaged = || Error::malformed(format!("these bytes are damaged, or are not a packed {kind}"));
    let (body, sum) = bytes.split_last_chunk().ok_or_else(damaged)?;
    let start = body.strip_prefix(MAGIC).and_then(|rest| postcard::take_from_bytes::<&str>(rest).ok());
    let (theirs, rest) = start.ok_or_else(damaged)?;
    if theirs != stamp() {
        let ours = stamp();
        return Err(Error::unsupported(format!(
            "it was packed by Throng {theirs}, and this is {ours}; use one version everywhere, and keep models as .glb"
        )));
    }
    if *sum != checksum(body, kind) {
        return Err(damaged());
    }
    sharing::session(images::basis, || postcard::from_bytes(rest)).map_err(|_| damaged())
}
