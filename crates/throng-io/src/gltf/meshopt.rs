//! Buffer views compressed with `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use bytes::Bytes;
use serde_json::Value;

use super::json::Properties;
use crate::Error;
use crate::limits::Budget;

/// The best that the format can do: two bits for a byte that is the same in 256 vertices.
const BEST_RATIO: usize = 1024;

/// The library asserts on strides and counts that it does not expect, so all of them are checked here.
pub(super) fn decode(extension: &Value, packed: &[u8], budget: &Budget) -> Result<Bytes, Error> {
    let (count, stride) = (extension.required("count")?, extension.required("byteStride")?);
    if count.saturating_mul(stride) > packed.len().saturating_mul(BEST_RATIO) {
        let size = packed.len();
        return Err(Error::malformed(format!(
            "{size} compressed bytes cannot hold {count} items of {stride} bytes"
        )));
    }
    budget.spend(count, stride)?;
    let mode = extension["mode"].as_str().unwrap_or_default();
    let bytes = match (mode, stride) {
        ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => {
            let mut words = decode_words(packed, count, stride / 4).map_err(damaged)?;
            unfilter(&mut words, extension["filter"].as_str().unwrap_or("NONE"), stride)?;
            Ok(to_bytes(words))
        }
        ("TRIANGLES", 2) if count % 3 == 0 => {
            meshopt::decode_index_buffer::<u16>(packed, count).map(to_bytes)
        }
        ("TRIANGLES", 4) if count % 3 == 0 => {
            meshopt::decode_index_buffer::<u32>(packed, count).map(to_bytes)
        }
        ("INDICES", 2) => meshopt::decode_index_sequence::<u16>(packed, count).map(to_bytes),
        ("INDICES", 4) => meshopt::decode_index_sequence::<u32>(packed, count).map(to_bytes),
        _ => {
            return Err(Error::malformed(format!(
                "meshopt mode `{mode:.40}` does not go with {count} items of {stride} bytes"
            )));
        }
    };
    bytes.map_err(damaged)
}

fn damaged(_: meshopt::Error) -> Error {
    Error::malformed("the meshopt data is damaged")
}

fn to_bytes<T: Pod>(items: Vec<T>) -> Bytes {
    Bytes::copy_from_slice(cast_slice(&items))
}

/// The safe decoder takes the stride from a type, so there is a type for each stride.
fn decode_words(packed: &[u8], count: usize, words: usize) -> meshopt::Result<Vec<u32>> {
    #[derive(Clone)]
    #[repr(transparent)]
    struct Vertex<const WORDS: usize>([u32; WORDS]);

    impl<const WORDS: usize> Default for Vertex<WORDS> {
        fn default() -> Self {
            Self([0; WORDS])
        }
    }

    fn decode<const WORDS: usize>(packed: &[u8], count: usize) -> meshopt::Result<Vec<u32>> {
        let vertices = meshopt::decode_vertex_buffer::<Vertex<WORDS>>(packed, count)?;
        Ok(vertices.into_iter().map(|vertex| vertex.0).collect::<Vec<_>>().into_flattened())
    }

    macro_rules! decoders {
        ($($words:literal)*) => { [$(decode::<$words>),*] };
    }
    let decoders = decoders!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    );
    decoders[words - 1](packed, count)
}

fn unfilter(words: &mut [u32], filter: &str, stride: usize) -> Result<(), Error> {
    match (filter, stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(words)),
        ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(words)),
        _ => {
            let cause = format!("meshopt filter `{filter:.40}` does not go with items of {stride} bytes");
            return Err(Error::malformed(cause));
        }
    }
    Ok(())
}
