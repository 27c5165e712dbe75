//! GeoJSON features as rows: the geometry, and then a cell for each property.
//!
//! A collection is many times the size of its instances, so it is read a block at a time and never held whole.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt;
use std::io::Read;

use rustc_hash::FxHashMap;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::columns::{Heading, Quantity};
use super::header::Header;
use super::json_stream::{Stream, first};
use super::record::{Record, Records, SAMPLE_ROWS, excerpt};
use crate::Error;
use crate::geography::{Crs, epsg_code};

/// Features may each have properties of their own. Past this many, a new one is passed over.
const MOST_PROPERTIES: usize = 2000;

/// The members that make an object a geometry.
const SHAPES: [&str; 2] = ["coordinates", "geometries"];

#[derive(Deserialize)]
struct Feature<'a> {
    #[serde(borrow)]
    geometry: Option<&'a RawValue>,
    #[serde(borrow)]
    properties: Option<Properties<'a>>,
}

impl<'a> Feature<'a> {
    /// From an object that has neither: a bare geometry, or a record whose members are its properties.
    fn of_plain(bytes: &'a [u8]) -> serde_json::Result<Self> {
        let (mut members, _) = first::<Properties>(bytes)?;
        let has = |names: &[&str]| members.0.iter().any(|(Text(name), _)| names.contains(&&**name));
        if has(&["type"]) && has(&SHAPES) {
            return Ok(Self { geometry: Some(first(bytes)?.0), properties: None });
        }
        if has(&["geometry"]) && has(&["properties"]) {
            members.0.clear();
        }
        Ok(Self { geometry: None, properties: Some(members) })
    }
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// In the order written, and borrowed: a map of them would take most of the time.
#[derive(Default)]
struct Properties<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'de: 'a, 'a> Deserialize<'de> for Properties<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Properties<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of properties")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(property) = map.next_entry()? {
            self.0.push(property);
        }
        Ok(self)
    }

    /// PHP writes an empty object as a list.
    fn visit_seq<S: serde::de::SeqAccess<'de>>(self, items: S) -> Result<Self, S::Error> {
        IgnoredAny.visit_seq(items).map(|_| self)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Collection,
    List,
    /// One feature after another, or just one.
    Sequence,
    Ended,
}

pub(super) struct Features<R> {
    stream: Stream<R>,
    form: Form,
    /// The collection's `type` and `crs`.
    members: Value,
    count: u64,
    /// Each property's name, by its place: its column is one more.
    names: Vec<String>,
    places: FxHashMap<String, usize>,
    sample: VecDeque<Record>,
    /// How many of the properties have cells, once that is settled.
    settled: Option<usize>,
    /// Those that were asked for, and that no feature has had yet.
    unseen: Vec<usize>,
}

impl<R: Read> Features<R> {
    /// The header has the first features' properties, and any of the `wanted` ones that may come later.
    pub fn open(source: R, most_bytes: u64, wanted: &[&str]) -> Result<(Self, Header), Error> {
        let mut stream = Stream::new(source, most_bytes);
        let mut members = Value::Null;
        let form = if stream.take(b'[')? {
            Form::List
        } else if stream.take(b'{')? && stream.members(&mut members)? {
            Form::Collection
        } else if members["geometry"] == true || SHAPES.iter().any(|key| members[key] == true) {
            Form::Sequence
        } else {
            return Err(Error::malformed("this is JSON, but not GeoJSON: it has no `features`"));
        };
        if members["geometryType"] == true {
            return Err(Error::unsupported(
                "this is Esri JSON; export it as GeoJSON, or ask its server for f=geojson",
            ));
        }
        stream.settle(form == Form::Sequence);
        let (names, places, sample, unseen) = Default::default();
        let mut features =
            Self { stream, form, members, count: 0, names, places, sample, settled: None, unseen };
        let mut sample = Vec::new();
        features.read_block(&mut sample, SAMPLE_ROWS)?;
        for name in wanted.iter().filter(|_| sample.len() == SAMPLE_ROWS) {
            if Heading::find(&features.headings(), name).is_none() {
                features.unseen.push(features.names.len());
                features.add_name(name);
            }
        }
        (features.sample, features.settled) = (sample.into(), Some(features.names.len()));
        let header = Header::of_features(features.headings(), features.epsg());
        Ok((features, header))
    }

    fn headings(&self) -> Vec<Heading> {
        let mut geometry = Heading::new("geometry");
        geometry.quantity = Some(Quantity::Point);
        [geometry].into_iter().chain(self.names.iter().map(|name| Heading::new(name))).collect()
    }

    /// The code that the collection names, as the 2008 specification let it. WGS 84 goes without saying.
    fn epsg(&self) -> Option<u32> {
        let properties = &self.members["crs"]["properties"];
        let code = properties["name"]
            .as_str()
            .and_then(epsg_code)
            .or_else(|| properties["code"].as_u64()?.try_into().ok());
        code.filter(|&code| code != Crs::WGS_84)
    }

    fn add_name(&mut self, name: &str) -> usize {
        self.places.insert(name.to_owned(), self.names.len());
        self.names.push(name.to_owned());
        self.names.len() - 1
    }

    /// Once all is read: what came too late to be used. `is_placed` says that the caller named the system.
    pub fn finish(&self, header: &Header, is_placed: bool) -> Result<Vec<String>, Error> {
        if let Some(&place) = self.unseen.first() {
            return Err(Error::malformed(format!(
                "no feature has the property {}",
                excerpt(&self.names[place])
            )));
        }
        if let Some(code) = self.epsg().filter(|_| header.epsg.is_none() && !is_placed) {
            return Err(Error::unsupported(format!(
                "its `crs` comes after its features, which is too late to read them by; set crs = {code}"
            )));
        }
        let late =
            self.names[self.settled.unwrap_or(0)..].iter().filter(|it| Heading::new(it).quantity.is_some());
        let warning = |name: &String| {
            format!(
                "{} is not used, since the first {SAMPLE_ROWS} features lack it; name it in `columns`",
                excerpt(name)
            )
        };
        Ok(late.take(10).map(warning).collect())
    }

    fn read_feature(&mut self, record: &mut Record) -> Result<(), Error> {
        let Self { stream, names, places, settled, unseen, .. } = self;
        stream.value(|bytes| {
            let (feature, length) = first(bytes)?;
            let Feature { geometry, properties } = match feature {
                Feature { geometry: None, properties: None } => Feature::of_plain(bytes)?,
                feature => feature,
            };
            let mut cells: Vec<Option<&RawValue>> = vec![None; settled.unwrap_or(MOST_PROPERTIES)];
            for (Text(name), value) in properties.unwrap_or_default().0 {
                let place = places.get(&*name).copied().or_else(|| {
                    let is_it =
                        |&place: &usize| Heading::find(&[Heading::new(&name)], &names[place]).is_some();
                    let place = unseen.iter().copied().find(is_it).unwrap_or(names.len());
                    (places.len() < MOST_PROPERTIES).then(|| places.insert(name.to_string(), place))?;
                    names.extend((place == names.len()).then(|| name.to_string()));
                    Some(place)
                });
                unseen.retain(|&other| Some(other) != place);
                place.and_then(|place| cells.get_mut(place)).into_iter().for_each(|cell| *cell = Some(value));
            }
            record.cells.clear();
            record.cells.push_field(geometry.map_or("", RawValue::get));
            for cell in cells.into_iter().take(names.len()) {
                match cell.map_or("null", RawValue::get) {
                    "null" => record.cells.push_field(""),
                    text if text.starts_with('"') => {
                        record.cells.push_field(&serde_json::from_str::<Text>(text)?.0)
                    }
                    other => record.cells.push_field(other),
                }
            }
            Ok(((), length))
        })
    }
}

impl<R: Read> Records for Features<R> {
    fn read(&mut self, record: &mut Record) -> Result<bool, Error> {
        if let Some(known) = self.sample.pop_front() {
            *record = known;
            return Ok(true);
        }
        let has_ended = match self.form {
            Form::Collection | Form::List => self.stream.take(b']')?,
            Form::Sequence => self.stream.peek()?.is_none(),
            Form::Ended => true,
        };
        if has_ended {
            let is_collection = std::mem::replace(&mut self.form, Form::Ended) == Form::Collection;
            if (is_collection && self.stream.members(&mut self.members)?) || self.stream.peek()?.is_some() {
                return Err(Error::malformed("the GeoJSON is not valid: there is more after its features"));
            }
            return Ok(false);
        }
        self.count += 1;
        record.number = self.count;
        self.read_feature(record).map_err(|error| error.within(format_args!("feature {}", self.count)))?;
        Ok(true)
    }
}
