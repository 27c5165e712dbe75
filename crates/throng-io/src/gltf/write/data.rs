//! The accessors, buffer views and binary data of the file being made.

use std::collections::HashMap;

use bytes::Bytes;
use serde_json::{Value, json};

use crate::gltf::json::Properties;
use crate::gltf::{Accessor, Component, Document};
use crate::limits::Budget;
use crate::{Error, Limits};

/// What an accessor is for, which decides how it is laid out and whether it states its range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Usage {
    Positions,
    Attribute,
    Indices,
    Times,
    Other,
}

const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

pub(super) struct Data<'a> {
    document: &'a Document,
    /// For reading what loading had no need to.
    pub budget: Budget,
    pub accessors: Vec<Value>,
    pub views: Vec<Value>,
    pub contents: Vec<Bytes>,
    pub length: usize,
    /// Whether integers were copied into a mesh, which may take `KHR_mesh_quantization`.
    pub quantised: bool,
    /// Equal accessors are written once.
    written: HashMap<(Usage, String, Bytes), usize>,
}

impl<'a> Data<'a> {
    pub fn new(document: &'a Document) -> Self {
        let (accessors, views, contents, written) = Default::default();
        let budget = Budget::new(Limits::default());
        Self { document, budget, accessors, views, contents, length: 0, quantised: false, written }
    }

    pub fn add_view(&mut self, bytes: Bytes) -> usize {
        self.views.push(json!({ "buffer": 0, "byteOffset": self.length, "byteLength": bytes.len() }));
        self.length += bytes.len().next_multiple_of(4);
        self.contents.push(bytes);
        self.views.len() - 1
    }

    pub fn add(&mut self, accessor: &Accessor, usage: Usage) -> usize {
        let is_attribute = matches!(usage, Usage::Positions | Usage::Attribute);
        let stride = accessor.element_bytes().next_multiple_of(if is_attribute { 4 } else { 1 });
        let mut json = accessor.describe();
        let key = (usage, json.to_string(), accessor.packed(stride));
        if let Some(&known) = self.written.get(&key) {
            return known;
        }
        let view = self.add_view(key.2.clone());
        json["bufferView"] = view.into();
        if is_attribute {
            (self.views[view]["target"], self.views[view]["byteStride"]) =
                (ARRAY_BUFFER.into(), stride.into());
        } else if usage == Usage::Indices {
            self.views[view]["target"] = ELEMENT_ARRAY_BUFFER.into();
        }
        if matches!(usage, Usage::Positions | Usage::Times) {
            let values = accessor.clone().normalised(false).floats();
            let extreme = |pick: fn(f32, f32) -> f32| {
                let component =
                    |first| values.iter().copied().skip(first).step_by(accessor.width).reduce(pick);
                json!((0..accessor.width).map(component).collect::<Vec<_>>())
            };
            (json["min"], json["max"]) = (extreme(f32::min), extreme(f32::max));
        }
        self.accessors.push(json);
        self.written.insert(key, self.accessors.len() - 1);
        self.accessors.len() - 1
    }

    pub fn add_indices(&mut self, indices: &[u32]) -> usize {
        // The largest value of a type means "restart", so it cannot be an index.
        let accessor = match indices.iter().all(|&index| index < u16::MAX.into()) {
            true => Accessor::from_slice(
                &indices.iter().map(|&index| index as u16).collect::<Vec<_>>(),
                Component::U16,
            ),
            false => Accessor::from_slice(indices, Component::U32),
        };
        self.add(&accessor, Usage::Indices)
    }

    /// Copies the original's accessor that `holder[key]` names.
    pub fn copy(&mut self, holder: &Value, key: &str, usage: Usage) -> Result<usize, Error> {
        let accessor = Accessor::open(self.document, holder.required(key)?, &self.budget)?;
        self.quantised |=
            matches!(usage, Usage::Positions | Usage::Attribute) && accessor.component != Component::F32;
        let copy = self.add(&accessor, usage);
        self.inherit(copy, &holder[key]);
        Ok(copy)
    }

    /// As [`Self::copy`], but only these elements.
    pub fn copy_some(
        &mut self,
        holder: &Value,
        key: &str,
        usage: Usage,
        chosen: &[u32],
    ) -> Result<usize, Error> {
        let accessor = Accessor::open(self.document, holder.required(key)?, &self.budget)?;
        match chosen.iter().max().filter(|&&last| last as usize >= accessor.count) {
            Some(_) => Err(Error::malformed(format!("`{key}` has fewer elements than there are vertices"))),
            None => Ok(self.add(&accessor.gathered(chosen), usage)),
        }
    }

    /// Gives an accessor the name and extras of the original's accessor `old`, if that is an index.
    pub fn inherit(&mut self, accessor: usize, old: &Value) {
        let Some(old) = old.as_u64().map(|old| &self.document.json["accessors"][old as usize]) else {
            return;
        };
        for key in ["name", "extras"].into_iter().filter(|key| !old[key].is_null()) {
            self.accessors[accessor][key] = old[key].clone();
        }
    }
}
