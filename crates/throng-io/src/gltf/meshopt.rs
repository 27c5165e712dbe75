//! Buffer views compressed with `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use bytes::Bytes;
use meshoptimizer_rs::{Limits, Workspace, codec};
use serde_json::Value;

use super::json::Properties;
use crate::Error;
use crate::limits::Budget;

/// The best that the format can do: two bits for a byte that is the same in 256 vertices.
const BEST_RATIO: usize = 1024;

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
    let decode = match (mode, stride) {
        ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => codec::decode_vertex_buffer,
        ("TRIANGLES", 2 | 4) if count % 3 == 0 => codec::decode_index_buffer,
        ("INDICES", 2 | 4) => codec::decode_index_sequence,
        _ => {
            return Err(Error::malformed(format!(
                "meshopt mode `{mode:.40}` does not go with {count} items of {stride} bytes"
            )));
        }
    };
    let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
    let mut bytes = decode(count, stride, packed, workspace).map_err(damaged)?;
    let filter = extension["filter"].as_str().filter(|_| mode == "ATTRIBUTES").unwrap_or("NONE");
    let unfilter = match (filter, stride) {
        ("NONE", _) => return Ok(bytes.into()),
        ("OCTAHEDRAL", 4 | 8) => codec::decode_filter_oct,
        ("QUATERNION", 8) => codec::decode_filter_quat,
        ("EXPONENTIAL", _) => codec::decode_filter_exp,
        ("COLOR", 4 | 8) => codec::decode_filter_color,
        _ => {
            let cause = format!("meshopt filter `{filter:.40}` does not go with items of {stride} bytes");
            return Err(Error::malformed(cause));
        }
    };
    unfilter(&mut bytes, count, stride, workspace).map_err(damaged)?;
    Ok(bytes.into())
}

fn damaged(_: meshoptimizer_rs::Error) -> Error {
    Error::malformed("the meshopt data is damaged")
}
