//! The line syntax that OBJ, MTL and STL share.

use std::str::FromStr;

use crate::Error;

/// A line that is not blank or a comment.
pub(crate) struct Statement<'a> {
    /// Counted from 1.
    pub line: u64,
    pub keyword: &'a str,
    /// What follows the keyword. It may hold a comment, since a name may hold a `#`.
    pub rest: &'a str,
}

pub(crate) fn statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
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
            // DOS programs end a file with Ctrl-Z.
            let statement = rest[..length].trim_matches(|c: char| c.is_whitespace() || c == '\x1a');
            rest = &rest[length..];
            if !statement.is_empty() && !statement.starts_with('#') {
                let (keyword, rest) = statement.split_once(char::is_whitespace).unwrap_or((statement, ""));
                return Some(Statement { line, keyword, rest: rest.trim_start() });
            }
        }
        None
    })
}

impl<'a> Statement<'a> {
    /// The words after the keyword, up to any comment.
    pub fn words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let words = self.rest.split_whitespace().take_while(|word| !word.starts_with('#'));
        words.map(|word| word.trim_end_matches('\\')).filter(|word| !word.is_empty())
    }

    /// Up to `N` numbers, the rest zero, and how many there were.
    pub fn numbers<T: FromStr + Copy + Default, const N: usize>(&self) -> Result<([T; N], usize), Error> {
        let (mut numbers, mut count) = ([T::default(); N], 0);
        for (number, word) in numbers.iter_mut().zip(self.words()) {
            // Some exporters follow the system's locale, and write decimal commas.
            let parsed = word.parse().or_else(|_| word.replace(',', ".").parse());
            *number = parsed.map_err(|_| Error::malformed(format!("`{word:.40}` is not a number")))?;
            count += 1;
        }
        Ok((numbers, count))
    }
}
