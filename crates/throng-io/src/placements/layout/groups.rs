//! Which group a row is in, by the text of one of its cells.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::placements::record::Record;

#[derive(Default)]
pub(in crate::placements) struct Groups {
    pub column: Option<usize>,
    /// The number of values, and so the group of a row that matches none.
    pub other: usize,
    /// As `folded` gives them.
    whole: FxHashMap<String, usize>,
    /// The longest first.
    starts: Vec<(String, usize)>,
}

impl Groups {
    pub fn new(column: usize, values: &[String]) -> Self {
        let values = || values.iter().map(|value| folded(value).into_owned()).zip(0..);
        let mut starts: Vec<_> = values()
            .filter_map(|(value, group)| Some((value.strip_suffix('*')?.to_owned(), group)))
            .collect();
        starts.sort_by_key(|(start, _)| std::cmp::Reverse(start.len()));
        Self { column: Some(column), other: values().count(), whole: values().collect(), starts }
    }

    pub fn of(&self, row: &Record) -> usize {
        let Some(column) = self.column else { return self.other };
        let text = folded(row.get(column));
        let started = || self.starts.iter().find(|(start, _)| text.starts_with(start)).map(|it| &it.1);
        self.whole.get(&*text).or_else(started).copied().unwrap_or(self.other)
    }
}

/// One spelling for all that look alike: lower case, with accents composed and plain spaces.
fn folded(text: &str) -> Cow<'_, str> {
    let text = text.trim();
    match text.is_ascii() {
        true if !text.bytes().any(|byte| byte.is_ascii_uppercase()) => text.into(),
        true => text.to_ascii_lowercase().into(),
        false => text.nfkc().collect::<String>().to_lowercase().into(),
    }
}
