//! Typed access to TOML tables that remembers which keys were asked for, so that the rest can be refused.

use std::ops::Range;
use std::path::{Path, PathBuf};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::source::Mistake;
use crate::geography::{Crs, epsg_code};

pub(super) type Parsed<T> = Result<T, Mistake>;

/// The numbers that a key allows.
#[derive(Clone, Copy)]
pub(super) enum Allowed {
    Any,
    Positive,
    NotNegative,
    Between(f64, f64),
}

pub(super) const SHARE: Allowed = Allowed::Between(0.0, 1.0);

pub(super) struct Table<'a> {
    entries: &'a DeTable<'a>,
    /// As messages call it, such as `[[batch]]`.
    name: String,
    span: Range<usize>,
    known: Vec<&'static str>,
}

impl<'a> Table<'a> {
    pub fn root(document: &'a Spanned<DeTable<'a>>) -> Self {
        Self { entries: document.get_ref(), name: "the scene file".to_owned(), span: 0..0, known: Vec::new() }
    }

    /// The value of `key`, or of its American spelling.
    pub fn get(&mut self, key: &'static str) -> Option<Value<'a>> {
        self.known.push(key);
        let found =
            self.entries.get(key).or_else(|| self.entries.get(key.replace("colour", "color").as_str()));
        found.map(|value| Value { key, value })
    }

    /// Converts the value of `key`, if it is there.
    pub fn read<T>(
        &mut self,
        key: &'static str,
        convert: impl FnOnce(Value<'a>) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.get(key).map(convert).transpose()
    }

    pub fn number(&mut self, key: &'static str, allowed: Allowed) -> Parsed<Option<f32>> {
        self.read(key, |value| Ok(value.number(allowed)? as f32))
    }

    /// Reads the table under `key` with `convert`, and refuses any key that it does not ask for.
    pub fn table<T>(
        &mut self,
        key: &'static str,
        convert: impl FnOnce(&mut Table<'a>) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.read(key, |value| value.table(convert))
    }

    /// The same for each of an array of tables.
    pub fn tables<T>(
        &mut self,
        key: &'static str,
        mut convert: impl FnMut(&mut Table<'a>) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let Some(value) = self.get(key) else { return Ok(Vec::new()) };
        let items = value.items().unwrap_or_else(|| vec![value]);
        items.into_iter().map(|item| item.named_table(format!("[[{key}]]"), &mut convert)).collect()
    }

    /// Refuses the first key that nobody has asked for.
    pub fn finish(&self) -> Parsed<()> {
        let is_known = |key: &str| self.known.contains(&key.replace("color", "colour").as_str());
        let twice =
            |key: &str| key.contains("color") && self.entries.contains_key(&*key.replace("color", "colour"));
        let strangers = self.entries.keys().filter(|key| !is_known(key.get_ref()) || twice(key.get_ref()));
        let Some(key) = strangers.min_by_key(|key| key.span().start) else { return Ok(()) };
        let name = key.get_ref();
        Err(match is_known(name) {
            true => {
                Mistake::new(key.span(), format!("`{name}` is given in both spellings")).hint("remove one")
            }
            false => Mistake::new(key.span(), format!("unknown key `{name}` in {}", self.name))
                .suggest(name, self.known.iter().copied()),
        })
    }

    /// Insists on a value. Call it once every key has been asked for: a misspelt key is the likelier mistake.
    pub fn require<T>(&self, value: Option<T>, example: &str) -> Parsed<T> {
        self.finish()?;
        let key = example.split(' ').next().unwrap_or(example);
        let mistake = || Mistake::new(self.span.clone(), format!("{} needs `{key}`", self.name));
        value.ok_or_else(|| mistake().hint(format!("add a line such as {example}")))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Value<'a> {
    /// A mistake in this value. `complaint` follows the key's name.
    pub fn mistake(self, complaint: &str) -> Mistake {
        Mistake::new(self.value.span(), format!("`{}` {complaint}", self.key))
    }

    pub fn expected(self, what: &str, example: &str) -> Mistake {
        let found = match self.value.get_ref() {
            DeValue::Array(items) => format!("a list of {}", items.len()),
            DeValue::String(_) => "text".to_owned(),
            DeValue::Integer(number) => number.as_str().to_owned(),
            DeValue::Float(number) => number.as_str().to_owned(),
            other => format!("a {}", other.type_str()),
        };
        self.mistake(&format!("must be {what}, not {found}"))
            .hint(format!("for example, {} = {example}", self.key))
    }

    pub fn is_text(self) -> bool {
        self.value.get_ref().is_str()
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn items(self) -> Option<Vec<Self>> {
        Some(self.value.get_ref().as_array()?.iter().map(|value| Self { value, ..self }).collect())
    }

    /// The entries of a table whose keys are the user's own, in the order written.
    pub fn entries(self, example: &str) -> Parsed<Vec<(&'a str, Self)>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.expected("a table", example))?;
        let mut entries: Vec<_> =
            table.iter().map(|(key, value)| Self { key: key.get_ref(), value }).collect();
        entries.sort_by_key(|entry| entry.value.span().start);
        Ok(entries.into_iter().map(|entry| (entry.key, entry)).collect())
    }

    pub fn table<T>(self, convert: impl FnOnce(&mut Table<'a>) -> Parsed<T>) -> Parsed<T> {
        self.named_table(format!("[{}]", self.key), convert)
    }

    fn named_table<T>(self, name: String, convert: impl FnOnce(&mut Table<'a>) -> Parsed<T>) -> Parsed<T> {
        let entries =
            self.value.get_ref().as_table().ok_or_else(|| self.expected("one table", "{ key = value }"))?;
        let mut table = Table { entries, name, span: self.value.span(), known: Vec::new() };
        let converted = convert(&mut table)?;
        table.finish()?;
        Ok(converted)
    }

    pub fn number(self, allowed: Allowed) -> Parsed<f64> {
        let number = match self.value.get_ref() {
            DeValue::Integer(n) => i128::from_str_radix(n.as_str(), n.radix()).ok().map(|n| n as f64),
            DeValue::Float(n) => n.as_str().parse().ok(),
            _ => None,
        };
        // Most numbers end up as f32, so they must still be allowed after rounding.
        let allows = |&number: &f64| match allowed {
            _ if !(number as f32).is_finite() => false,
            Allowed::Any => true,
            Allowed::Positive => number as f32 > 0.0,
            Allowed::NotNegative => number >= 0.0,
            Allowed::Between(low, high) => (low..=high).contains(&number),
        };
        number.filter(allows).ok_or_else(|| match allowed {
            Allowed::Any => self.expected("a finite number", "1.5"),
            Allowed::Positive => self.expected("a number above 0", "1.5"),
            Allowed::NotNegative => self.expected("a number, 0 or more", "1.5"),
            Allowed::Between(low, high) => self
                .expected(&format!("a number from {low} to {high}"), &format!("{:.1}", low.midpoint(high))),
        })
    }

    pub fn whole(self) -> Parsed<u32> {
        let number = self.number(Allowed::Between(0.0, u32::MAX.into())).ok().filter(|n| n.fract() == 0.0);
        number.map(|n| n as u32).ok_or_else(|| self.expected("a whole number from 0 to 4294967295", "1"))
    }

    pub fn numbers<const N: usize>(self, allowed: Allowed) -> Parsed<[f64; N]> {
        let example = || format!("[{}]", ["1"; N].join(", "));
        let items = self.items().filter(|items| items.len() == N);
        let items = items.ok_or_else(|| self.expected(&format!("a list of {N} numbers"), &example()))?;
        let mut numbers = [0.0; N];
        for (number, item) in numbers.iter_mut().zip(items) {
            let in_list =
                |mistake: Mistake| mistake.hint(format!("for example, {} = {}", self.key, example()));
            *number = item.number(allowed).map_err(in_list)?;
        }
        Ok(numbers)
    }

    pub fn point(self) -> Parsed<[f64; 3]> {
        self.numbers(Allowed::Any)
    }

    pub fn direction(self) -> Parsed<[f32; 3]> {
        let direction = throng_scene::internal::unit(glam::DVec3::from(self.point()?).as_vec3());
        let mistake = || self.mistake("has no length").hint("give a direction, such as [0, -1, 0]");
        Ok(direction.ok_or_else(mistake)?.into())
    }

    pub fn colour(self) -> Parsed<[f32; 3]> {
        Ok(self.numbers(Allowed::NotNegative)?.map(|channel| channel as f32))
    }

    /// `[least, most]`.
    pub fn interval(self, allowed: Allowed) -> Parsed<[f64; 2]> {
        match self.numbers(allowed)? {
            [least, most] if least > most => {
                Err(self.mistake("runs backwards").hint("put the smaller number first"))
            }
            interval => Ok(interval),
        }
    }

    /// An EPSG code, as a number or as `"EPSG:25832"`.
    pub fn crs(self) -> Parsed<Crs> {
        let code = self.text().map_or_else(|_| self.whole().ok(), epsg_code);
        let code = code.ok_or_else(|| self.expected("an EPSG code", "25832"))?;
        Crs::new(code).map_err(|error| self.mistake(&format!("cannot be used: {error}")))
    }

    /// One text, or a list of them.
    pub fn texts(self) -> Parsed<Vec<&'a str>> {
        self.items().unwrap_or_else(|| vec![self]).into_iter().map(Self::text).collect()
    }

    pub fn switch(self) -> Parsed<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.expected("true or false", "true"))
    }

    /// A path, relative to the scene file's folder, with separators of either kind.
    pub fn path(self, folder: &Path) -> Parsed<PathBuf> {
        let text = self.text().map_err(|_| self.expected("a file's name in quotes", "\"folder/file\""))?;
        if text.trim().is_empty() {
            return Err(self.mistake("is empty").hint("give a file's name"));
        }
        Ok(folder.join(text.replace('\\', "/")).components().collect())
    }

    pub fn text(self) -> Parsed<&'a str> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected("text in quotes", "\"name\""))
    }

    /// One of a few words, in any letter case.
    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Parsed<T> {
        let example = || self.expected("a word in quotes", &format!("\"{}\"", choices[0].0));
        let word = self.text().map_err(|_| example())?;
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim()));
        let mistake =
            || self.mistake(&format!("cannot be `{word}`")).suggest(word, choices.iter().map(|c| c.0));
        chosen.map(|(_, value)| *value).ok_or_else(mistake)
    }
}
