//! Checked access to the properties of a glTF object. An absent property and `null` are the same.

use serde_json::{Map, Value};

use crate::Error;

pub(crate) trait Properties {
    /// An index, count or offset.
    fn whole(&self, key: &str) -> Result<Option<usize>, Error>;
    fn required(&self, key: &str) -> Result<usize, Error>;
    fn wholes(&self, key: &str) -> Result<Vec<usize>, Error>;
    fn number(&self, key: &str) -> Result<Option<f32>, Error>;
    fn numbers(&self, key: &str) -> Result<Vec<f32>, Error>;
    fn vector<const N: usize>(&self, key: &str) -> Result<Option<[f32; N]>, Error>;
    /// As `vector`, in double precision.
    fn exact<const N: usize>(&self, key: &str) -> Result<Option<[f64; N]>, Error>;
    fn list(&self, key: &str) -> Result<&[Value], Error>;
    /// Item `index` of the list `key`.
    fn item(&self, key: &str, index: usize) -> Result<&Value, Error>;
    fn entries(&self, key: &str) -> impl Iterator<Item = (&String, &Value)>;
    fn extension(&self, name: &str) -> Option<&Value>;
    fn name(&self) -> &str;
}

fn wrong(key: &str, expected: &str) -> Error {
    Error::malformed(format!("`{key}` should be {expected}"))
}

/// Some exporters write every number with a decimal point.
pub(crate) fn as_whole(value: &Value) -> Option<usize> {
    let from_float = || value.as_f64().filter(|x| *x >= 0.0 && x.fract() == 0.0).map(|x| x as u64);
    value.as_u64().or_else(from_float).and_then(|whole| whole.try_into().ok())
}

fn as_number(value: &Value) -> Option<f32> {
    value.as_f64().map(|number| number as f32).filter(|number| number.is_finite())
}

fn optional<T>(value: &Value, read: impl FnOnce(&Value) -> Result<T, Error>) -> Result<Option<T>, Error> {
    if value.is_null() { Ok(None) } else { read(value).map(Some) }
}

impl Properties for Value {
    fn whole(&self, key: &str) -> Result<Option<usize>, Error> {
        optional(&self[key], |value| as_whole(value).ok_or_else(|| wrong(key, "a whole number, 0 or more")))
    }

    fn required(&self, key: &str) -> Result<usize, Error> {
        self.whole(key)?.ok_or_else(|| Error::malformed(format!("`{key}` is missing")))
    }

    fn wholes(&self, key: &str) -> Result<Vec<usize>, Error> {
        self.list(key)?
            .iter()
            .map(|value| as_whole(value).ok_or_else(|| wrong(key, "a list of indices")))
            .collect()
    }

    fn number(&self, key: &str) -> Result<Option<f32>, Error> {
        optional(&self[key], |value| as_number(value).ok_or_else(|| wrong(key, "a finite number")))
    }

    fn numbers(&self, key: &str) -> Result<Vec<f32>, Error> {
        self.list(key)?
            .iter()
            .map(|value| as_number(value).ok_or_else(|| wrong(key, "finite numbers")))
            .collect()
    }

    fn vector<const N: usize>(&self, key: &str) -> Result<Option<[f32; N]>, Error> {
        optional(&self[key], |_| {
            self.numbers(key)?.try_into().map_err(|_| wrong(key, &format!("{N} numbers")))
        })
    }

    fn exact<const N: usize>(&self, key: &str) -> Result<Option<[f64; N]>, Error> {
        let exact = |_| std::array::from_fn(|index| self[key][index].as_f64().unwrap_or_default());
        Ok(self.vector::<N>(key)?.map(exact))
    }

    fn list(&self, key: &str) -> Result<&[Value], Error> {
        match &self[key] {
            Value::Null => Ok(&[]),
            Value::Array(items) => Ok(items),
            _ => Err(wrong(key, "a list")),
        }
    }

    fn item(&self, key: &str, index: usize) -> Result<&Value, Error> {
        let items = self.list(key)?;
        items.get(index).ok_or_else(|| out_of_range(key, index, items.len()))
    }

    fn entries(&self, key: &str) -> impl Iterator<Item = (&String, &Value)> {
        self[key].as_object().into_iter().flatten()
    }

    fn extension(&self, name: &str) -> Option<&Value> {
        self["extensions"].get(name).filter(|extension| extension.is_object())
    }

    fn name(&self) -> &str {
        self["name"].as_str().unwrap_or_default()
    }
}

pub(crate) fn out_of_range(key: &str, index: usize, count: usize) -> Error {
    Error::malformed(format!("index {index} is out of range: `{key}` has {count}"))
}

/// `mesh 3`, or `mesh 3 "Trunk"`, for messages.
pub(crate) fn label(kind: &str, index: usize, object: &Value) -> String {
    match object.name() {
        "" => format!("{kind} {index}"),
        name => format!("{kind} {index} \"{name:.80}\""),
    }
}

/// The properties of `value`, which becomes an empty object if it is anything else.
pub(crate) fn object_mut(value: &mut Value) -> &mut Map<String, Value> {
    if !value.is_object() {
        *value = Map::new().into();
    }
    value.as_object_mut().expect("just made an object")
}

/// The object under `key`, made if need be.
pub(crate) fn child_mut<'a>(value: &'a mut Value, key: &str) -> &'a mut Value {
    let child = object_mut(value).entry(key).or_insert(Value::Null);
    object_mut(child);
    child
}

/// Appends to the list under `key`, made if need be, and returns the new item's index.
pub(crate) fn push(value: &mut Value, key: &str, item: impl Into<Value>) -> usize {
    match object_mut(value).entry(key).or_insert(Value::Null) {
        Value::Array(items) => {
            items.push(item.into());
            items.len() - 1
        }
        other => {
            *other = Value::Array(vec![item.into()]);
            0
        }
    }
}

/// The items of the list under `key`, if there is one.
pub(crate) fn items_mut<'a>(value: &'a mut Value, key: &str) -> &'a mut [Value] {
    value.get_mut(key).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

pub(crate) fn remove(value: &mut Value, key: &str) -> Option<Value> {
    value.as_object_mut()?.shift_remove(key)
}

pub(crate) fn remove_extension(value: &mut Value, name: &str) -> Option<Value> {
    remove(value.get_mut("extensions")?, name)
}
