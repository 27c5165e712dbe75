//! Changes a glTF file so that its JSON still parses. Changes to single bytes rarely get past the parser.

use fastrand::Rng;
use serde_json::{Value, json};

const GLB_JSON_START: usize = 20;

/// `None` if `file` has no JSON to change.
pub fn mutate(file: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let is_glb = file.starts_with(b"glTF");
    let (text, rest) = match is_glb {
        true => {
            let length = u32::from_le_bytes(*file.get(12..)?.first_chunk()?);
            file.get(GLB_JSON_START..)?.split_at_checked(length as usize)?
        }
        false => (file, &[][..]),
    };
    let mut root: Value = serde_json::from_slice(text).ok()?;
    for _ in 0..rng.usize(1..4) {
        let donor = somewhere(&mut root, rng).clone();
        change(somewhere(&mut root, rng), donor, rng);
    }
    let mut text = root.to_string().into_bytes();
    if !is_glb {
        return Some(text);
    }
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |value: usize| (value as u32).to_le_bytes();
    let header =
        [*b"glTF", word(2), word(GLB_JSON_START + text.len() + rest.len()), word(text.len()), *b"JSON"];
    Some([header.as_flattened(), &text, rest].concat())
}

fn somewhere<'a>(value: &'a mut Value, rng: &mut Rng) -> &'a mut Value {
    let children =
        value.as_array().map(Vec::len).or(value.as_object().map(|object| object.len())).unwrap_or(0);
    if children == 0 || rng.u8(..8) == 0 {
        return value;
    }
    let pick = rng.usize(..children);
    let child = match value {
        Value::Array(items) => items.get_mut(pick),
        other => other.as_object_mut().and_then(|object| object.values_mut().nth(pick)),
    };
    somewhere(child.expect("the pick is in range"), rng)
}

fn change(value: &mut Value, donor: Value, rng: &mut Rng) {
    const KEYS: &str = "mesh skin children matrix weights scale rotation sparse targets mode indices material source \
        sampler byteStride byteOffset normalized bufferView uri extras extensions scene nodes POSITION NORMAL TANGENT \
        COLOR_0 JOINTS_0 WEIGHTS_0 JOINTS_1 WEIGHTS_1 TEXCOORD_1 texCoord holder MSFT_lod EXT_mesh_gpu_instancing";
    const WORDS: &str = "SCALAR VEC2 VEC3 VEC4 MAT4 weights rotation scale CUBICSPLINE STEP MASK BLEND ATTRIBUTES \
        TRIANGLES INDICES OCTAHEDRAL QUATERNION EXPONENTIAL COLOR";
    let word = |words: &'static str, rng: &mut Rng| rng.choice(words.split_whitespace().collect::<Vec<_>>());
    let small = json!(rng.u8(..8));
    let any = match rng.u8(..12) {
        0 => Value::Null,
        1 => json!(rng.choice([u64::MAX, u32::MAX.into(), 1 << 31, 65_536, 65_535, 256])),
        2 => json!(rng.choice([-1.0, 0.5, 1e-40, 3e38, -3e38, 1e300])),
        3 => json!(rng.u16(5120..5127)),
        4 => json!([small]),
        5 => json!({ "ids": [small] }),
        6 => json!(rng.bool()),
        7 | 8 => donor,
        _ => small,
    };
    match value {
        Value::Object(object) if rng.u8(..4) > 0 => {
            _ = object.insert(word(KEYS, rng).unwrap_or_default().into(), any)
        }
        Value::Array(items) if rng.bool() => items.push(rng.choice(&*items).cloned().unwrap_or(any)),
        Value::Array(items) if rng.bool() => _ = items.pop(),
        Value::String(_) if rng.bool() => *value = json!(word(WORDS, rng)),
        Value::Number(number) if rng.u8(..3) == 0 => {
            *value = json!(number.as_i64().unwrap_or(0).wrapping_add(rng.i64(-4..5)))
        }
        _ => *value = any,
    }
}
