//! Typed arrays in buffer views. Every offset and count is checked once, when an accessor is opened.

use bytemuck::Pod;
use bytes::Bytes;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::Document;
use super::json::{Properties, label, push};
use crate::Error;
use crate::limits::Budget;

/// The shapes that some glTF property can use, with their number of components.
const SHAPES: [(&str, usize); 5] = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];

/// Fewer elements than this are not worth sharing out.
const GRAIN: usize = 1 << 17;

/// How many zeros an accessor with no view may stand for, however small the file.
const FREE_ZEROS: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Component {
    I8 = 5120,
    U8 = 5121,
    I16 = 5122,
    U16 = 5123,
    U32 = 5125,
    F32 = 5126,
}

impl Component {
    fn of(object: &Value) -> Result<Self, Error> {
        let code = object.required("componentType")?;
        let all = [Self::I8, Self::U8, Self::I16, Self::U16, Self::U32, Self::F32];
        let found = all.into_iter().find(|component| *component as usize == code);
        found.ok_or_else(|| Error::malformed(format!("{code} is not a component type")))
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }
}

/// `count` elements of `width` components, all known to lie inside `data`.
#[derive(Clone, Debug)]
pub(crate) struct Accessor {
    pub count: usize,
    pub width: usize,
    pub component: Component,
    normalised: bool,
    stride: usize,
    data: Bytes,
}

impl Accessor {
    pub fn from_bytes(data: Bytes, component: Component, width: usize) -> Self {
        let stride = width * component.bytes();
        Self { count: data.len() / stride, width, component, normalised: false, stride, data }
    }

    /// Each item is one element.
    pub fn from_slice<T: Pod>(items: &[T], component: Component) -> Self {
        let data = Bytes::copy_from_slice(bytemuck::cast_slice(items));
        Self::from_bytes(data, component, size_of::<T>() / component.bytes())
    }

    pub fn from_floats<T: Pod>(items: &[T]) -> Self {
        Self::from_slice(items, Component::F32)
    }

    /// Whether integers stand for fractions of their range.
    pub fn normalised(self, normalised: bool) -> Self {
        Self { normalised: normalised && self.component.bytes() < 4, ..self }
    }

    /// Opens accessor `index`, and spends what it takes to hold it as floats.
    pub fn open(document: &Document, index: usize, budget: &Budget) -> Result<Self, Error> {
        let json = document.json.item("accessors", index)?;
        Self::open_json(document, json, budget).map_err(|error| error.within(label("accessor", index, json)))
    }

    fn open_json(document: &Document, json: &Value, budget: &Budget) -> Result<Self, Error> {
        let (count, component) = (json.required("count")?, Component::of(json)?);
        let Some(&(_, width)) = SHAPES.iter().find(|(name, _)| json["type"] == *name) else {
            return Err(Error::malformed("`type` should be SCALAR, VEC2, VEC3, VEC4 or MAT4"));
        };
        let stored = match json["bufferView"] {
            Value::Null if count > document.data_bytes.max(FREE_ZEROS) => {
                return Err(Error::malformed(format!("it claims {count} elements, but has no data")));
            }
            Value::Null => None,
            _ => Some(Self::in_view(document, json, count, component, width)?),
        };
        budget.spend(count, width * size_of::<f32>())?;
        let zeros = || Self::from_bytes(vec![0; count * width * component.bytes()].into(), component, width);
        let mut accessor = stored.unwrap_or_else(zeros);
        if json["sparse"].is_object() {
            accessor = accessor.patched(document, &json["sparse"]).map_err(|error| error.within("sparse"))?;
        }
        Ok(accessor.normalised(json["normalized"] == true))
    }

    fn in_view(
        document: &Document,
        at: &Value,
        count: usize,
        component: Component,
        width: usize,
    ) -> Result<Self, Error> {
        let index = at.required("bufferView")?;
        let view = document.view(index)?;
        let size = width * component.bytes();
        let stride = document.json["bufferViews"][index]
            .whole("byteStride")?
            .filter(|stride| *stride > 0)
            .unwrap_or(size);
        if stride < size {
            return Err(Error::malformed(format!(
                "its elements of {size} bytes overlap at a stride of {stride}"
            )));
        }
        let start = at.whole("byteOffset")?.unwrap_or(0);
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let end = start.saturating_add(length);
        if end > view.len() {
            let has = view.len();
            return Err(Error::malformed(format!(
                "its {count} elements do not fit the {has} bytes of buffer view {index}"
            )));
        }
        Ok(Self { count, width, component, normalised: false, stride, data: view.slice(start..end) })
    }

    fn patched(&self, document: &Document, sparse: &Value) -> Result<Self, Error> {
        let count = sparse.required("count")?;
        if count > self.count {
            return Err(Error::malformed(format!("it replaces {count} elements of {}", self.count)));
        }
        let places =
            Self::in_view(document, &sparse["indices"], count, Component::of(&sparse["indices"])?, 1)?;
        let values = Self::in_view(document, &sparse["values"], count, self.component, self.width)?;
        let size = self.element_bytes();
        let mut data = Vec::from(self.packed(size));
        for (place, value) in places.indices()?.into_iter().zip(values.elements()) {
            let element = data.chunks_exact_mut(size).nth(place as usize);
            let beyond = || {
                Error::malformed(format!("index {place} is out of range: there are {} elements", self.count))
            };
            element.ok_or_else(beyond)?.copy_from_slice(value);
        }
        Ok(Self::from_bytes(data.into(), self.component, self.width))
    }

    pub fn element_bytes(&self) -> usize {
        self.width * self.component.bytes()
    }

    fn elements(&self) -> impl Iterator<Item = &[u8]> {
        let size = self.element_bytes();
        self.data.chunks(self.stride).map(move |element| &element[..size])
    }

    /// Its first element, if it is a point in floats.
    pub fn first_point(&self) -> Option<[f32; 3]> {
        let floats = self
            .elements()
            .next()
            .filter(|_| (self.component, self.width) == (Component::F32, 3))?
            .as_chunks()
            .0;
        Some(std::array::from_fn(|axis| f32::from_le_bytes(floats[axis])))
    }

    /// The elements at these indices, each of which is in range.
    pub fn gathered(&self, indices: &[u32]) -> Self {
        let (size, data) = (self.element_bytes(), &self.data);
        let chosen = indices.iter().flat_map(|&index| &data[index as usize * self.stride..][..size]);
        Self { count: indices.len(), stride: size, data: chosen.copied().collect(), ..*self }
    }

    /// The elements at a new stride, padded with zeros.
    pub fn packed(&self, stride: usize) -> Bytes {
        let size = self.element_bytes();
        if self.stride == size && stride == size {
            return self.data.clone();
        }
        let mut data = vec![0; self.count * stride];
        data.chunks_exact_mut(stride)
            .zip(self.elements())
            .for_each(|(to, from)| to[..size].copy_from_slice(from));
        data.into()
    }

    /// Adds it to `document`, with a view of its own, and returns its index.
    pub fn add_to(&self, document: &mut Document) -> usize {
        let mut json = self.describe();
        json["bufferView"] = document.add_view(self.packed(self.element_bytes())).into();
        push(&mut document.json, "accessors", json)
    }

    /// The JSON of this accessor, less where it is stored.
    pub fn describe(&self) -> Value {
        let shape = SHAPES.iter().find(|(_, width)| *width == self.width).map(|(name, _)| *name);
        let mut json = json!({ "componentType": self.component as u32, "count": self.count, "type": shape });
        if self.normalised {
            json["normalized"] = true.into();
        }
        json
    }

    fn convert<T: Send, const SIZE: usize>(&self, from: impl Fn([u8; SIZE]) -> T + Sync) -> Vec<T> {
        if self.stride == self.element_bytes() {
            return self
                .data
                .as_chunks()
                .0
                .par_iter()
                .with_min_len(GRAIN)
                .map(|bytes| from(*bytes))
                .collect();
        }
        let mut values = Vec::with_capacity(self.count * self.width);
        for element in self.elements() {
            values.extend(element.as_chunks().0.iter().map(|bytes| from(*bytes)));
        }
        values
    }

    /// Every component of every element.
    pub fn floats(&self) -> Vec<f32> {
        let scale = |value: f32, full: f32| if self.normalised { (value / full).max(-1.0) } else { value };
        match self.component {
            Component::I8 => self.convert(|bytes| scale(i8::from_le_bytes(bytes).into(), 127.0)),
            Component::U8 => self.convert(|bytes| scale(u8::from_le_bytes(bytes).into(), 255.0)),
            Component::I16 => self.convert(|bytes| scale(i16::from_le_bytes(bytes).into(), 32_767.0)),
            Component::U16 => self.convert(|bytes| scale(u16::from_le_bytes(bytes).into(), 65_535.0)),
            Component::U32 => self.convert(|bytes| u32::from_le_bytes(bytes) as f32),
            Component::F32 => self.convert(f32::from_le_bytes),
        }
    }

    pub fn vectors<const N: usize>(&self) -> Result<Vec<[f32; N]>, Error> {
        self.expect_width(N)?;
        if self.component == Component::F32 {
            let vector =
                |element: &[u8]| std::array::from_fn(|at| f32::from_le_bytes(element.as_chunks().0[at]));
            return Ok(self.data.par_chunks(self.stride).with_min_len(GRAIN).map(vector).collect());
        }
        Ok(self.floats().as_chunks().0.to_vec())
    }

    /// Elements of four components; those of three get a last one of 1.
    pub fn vectors_of_four(&self) -> Result<Vec<[f32; 4]>, Error> {
        match self.width {
            3 => Ok(self.vectors()?.into_iter().map(|[x, y, z]| [x, y, z, 1.0]).collect()),
            _ => self.vectors(),
        }
    }

    pub fn indices(&self) -> Result<Vec<u32>, Error> {
        self.expect_width(1)?;
        match self.component {
            Component::U8 => Ok(self.convert(|bytes| u8::from_le_bytes(bytes).into())),
            Component::U16 => Ok(self.convert(|bytes| u16::from_le_bytes(bytes).into())),
            Component::U32 => Ok(self.convert(u32::from_le_bytes)),
            _ => Err(Error::malformed("indices should be unsigned integers")),
        }
    }

    pub fn expect_width(&self, width: usize) -> Result<(), Error> {
        if self.width == width {
            return Ok(());
        }
        Err(Error::malformed(format!("its elements should have {width} components, not {}", self.width)))
    }
}
