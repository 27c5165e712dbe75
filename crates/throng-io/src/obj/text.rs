//! The line syntax that OBJ and MTL share.

use std::borrow::Cow;

use crate::Error;

/// A line that is not blank or a comment.
pub(super) struct Statement<'a> {
    /// Counted from 1.
    pub line: u64,
    pub keyword: &'a str,
    /// What follows the keyword. It may hold a comment, since a name may hold a `#`.
    pub rest: &'a str,
}

pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes))
}

pub(super) fn statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    let (mut rest, mut lines) = (text, 0);
    std::iter::from_fn(move || {
        while !rest.is_empty() {
            let line = lines + 1;
            let mut length = 0;
            // A backslash at the end carries a statement on to the next line.
            for piece in rest.split_inclusive(ending) {
                (length, lines) = (length + piece.len(), lines + 1);
                if !piece.trim_ascii_end().ends_with('\\') || piece.starts_with('#') {
                    break;
                }
            }
            let statement = rest[..length].trim_ascii();
            rest = &rest[length..];
            if !statement.is_empty() && !statement.starts_with('#') {
                let (keyword, rest) = statement.split_once([' ', '\t']).unwrap_or((statement, ""));
                return Some(Statement { line, keyword, rest: rest.trim_ascii() });
            }
        }
        None
    })
}

impl<'a> Statement<'a> {
    /// The words after the keyword, up to any comment.
    pub fn words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let words = self.rest.split_ascii_whitespace().take_while(|word| !word.starts_with('#'));
        words.map(|word| word.trim_end_matches('\\')).filter(|word| !word.is_empty())
    }

    /// Up to `N` numbers, the rest zero, and how many there were.
    pub fn numbers<const N: usize>(&self) -> Result<([f32; N], usize), Error> {
        let (mut numbers, mut count) = ([0.0; N], 0);
        for (number, word) in numbers.iter_mut().zip(self.words()) {
            // Some exporters follow the system's locale, and write decimal commas.
            let parsed = word.parse().or_else(|_| word.replace(',', ".").parse());
            *number = parsed.map_err(|_| Error::malformed(format!("`{word:.40}` is not a number")))?;
            count += 1;
        }
        Ok((numbers, count))
    }
}
