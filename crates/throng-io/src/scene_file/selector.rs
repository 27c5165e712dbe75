//! A name or a number in a scene file.

use throng_model::Model;

use super::table::{Parsed, Value};

/// Picks one of a model's clips or materials.
#[derive(Clone, Copy)]
pub(super) enum Selector<'a> {
    Index(usize),
    Name(&'a str),
}

impl<'a> Selector<'a> {
    pub fn read(value: Value<'a>) -> Parsed<Self> {
        let index = || value.whole().map_err(|_| value.expected("a name in quotes or an index", "0"));
        value.text().map(Self::Name).or_else(|_| Ok(Self::Index(index()? as usize)))
    }

    /// The index among `names`, or else a message that lists them.
    pub fn find(self, what: &str, names: Vec<&str>, model: &Model) -> Result<usize, String> {
        let (found, wanted) = match self {
            Self::Index(index) => ((index < names.len()).then_some(index), index.to_string()),
            Self::Name(name) => {
                let loosely = || names.iter().position(|other| other.eq_ignore_ascii_case(name));
                let numbered = || name.parse().ok().filter(|&index| index < names.len());
                (
                    names.iter().position(|&other| other == name).or_else(loosely).or_else(numbered),
                    format!("`{name}`"),
                )
            }
        };
        found.ok_or_else(|| {
            let list: Vec<_> =
                names.iter().enumerate().take(100).map(|(i, name)| format!("{i} `{name}`")).collect();
            let list = if list.is_empty() { "none".to_owned() } else { list.join(", ") };
            format!("{} has no {what} {wanted}; it has {list}", model.name())
        })
    }
}
