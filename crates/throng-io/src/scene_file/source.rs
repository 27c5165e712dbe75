//! The text of a scene file, and errors that point into it.

use std::ops::Range;

use toml::Spanned;
use toml::de::DeTable;

use crate::{Error, text};

/// A mistake at a place in the text.
#[derive(Debug)]
pub(super) struct Mistake {
    pub span: Range<usize>,
    pub message: String,
    pub hint: Option<String>,
}

impl Mistake {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), hint: None }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Suggests the nearest of `known`, and lists them all when it is not near.
    pub fn suggest<'a>(self, found: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<_> = known.into_iter().collect();
        let list = known.iter().take(40).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
        match nearest(found, known) {
            Some((name, 0.5..)) => self.hint(format!("did you mean `{name}`?")),
            Some((name, _)) => self.hint(format!("the nearest is `{name}`; the choices are {list}")),
            None => self,
        }
    }
}

/// The one of `known` that is most like `found`, and how alike they are: 0 for not at all, 1 or more for very.
pub(super) fn nearest<'a>(found: &str, known: impl IntoIterator<Item = &'a str>) -> Option<(&'a str, f64)> {
    let shortened = |text: &str| text.chars().take(64).collect::<String>().to_lowercase();
    let found = shortened(found).replace("color", "colour");
    let likeness = |name: &str| {
        let name = shortened(name);
        let contained = found.len().min(name.len()) > 2 && (name.contains(&found) || found.contains(&name));
        strsim::normalized_damerau_levenshtein(&found, &name) + if contained { 0.25 } else { 0.0 }
    };
    known
        .into_iter()
        .map(|name| (name, likeness(name)))
        .reduce(|best, next| if next.1 > best.1 { next } else { best })
}

pub(super) struct Source {
    /// As the user sees it.
    shown: String,
    /// The same, byte for byte, except that Windows paths have forward slashes.
    parsed: String,
}

impl Source {
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        let shown = text::lines(bytes);
        if shown.bytes().take(256).filter(|&byte| byte < 9).count() > 2 {
            return Err(Error::malformed(
                "this is neither a scene file (TOML text) nor a glTF, GLB, OBJ, PLY or STL model",
            ));
        }
        let parsed = shown.split('"').map(with_forward_slashes).collect::<Vec<_>>().join("\"");
        Ok(Self { shown, parsed })
    }

    pub fn parse(&self) -> Result<Spanned<DeTable<'_>>, Mistake> {
        DeTable::parse(&self.parsed).map_err(|error| {
            let mistake = Mistake::new(error.span().unwrap_or(0..0), error.message());
            let line = &self.shown[self.line_at(mistake.span.start)];
            let value = line.split_once('=').map(|(_, value)| value.split('#').next().unwrap_or("").trim());
            let number = |text: &str| text.trim().parse::<f64>().is_ok();
            mistake.hint(match value {
                _ if line.contains(['“', '”', '‘', '’']) => "use straight quotes",
                _ if line.contains('\u{A0}') => "this line has a no-break space; retype its spaces",
                _ if error.message().contains("duplicate") && line.starts_with('[') => {
                    "a table appears once; things that repeat take double brackets, as in [[object]]"
                }
                _ if error.message().contains("duplicate") => "remove one of the two",
                None => "a line is `key = value`, a `[table]` or a `# comment`",
                Some(value) if value.split(',').count() == 2 && value.split(',').all(number) => {
                    "numbers take a decimal point, as in 1.5"
                }
                Some(value) if value.starts_with('(') || value.split([',', ' ']).filter(|v| number(v)).count() > 1 => {
                    "a list is written [1, 2, 3]"
                }
                Some(_) => "text goes in \"quotes\", lists are [1, 2, 3], numbers are 0.5, and switches true or false",
            })
        })
    }

    fn line_at(&self, offset: usize) -> Range<usize> {
        let offset = self.shown.floor_char_boundary(offset);
        let start = self.shown[..offset].rfind('\n').map_or(0, |end| end + 1);
        start..self.shown[offset..].find('\n').map_or(self.shown.len(), |length| offset + length)
    }

    /// The message, then the line with a caret under the place, then the hint.
    pub fn report(&self, mistake: Mistake) -> Error {
        const CONTEXT: usize = 80;
        let start = self.shown.floor_char_boundary(mistake.span.start.min(self.shown.trim_end().len()));
        let line = self.line_at(start);
        let number = self.shown[..start].matches('\n').count() + 1;
        let end = self.shown.floor_char_boundary(mistake.span.end.clamp(start, line.end));
        let from = self.shown.floor_char_boundary(start.saturating_sub(CONTEXT).max(line.start));
        let text = self.shown[from..line.end].chars().take(2 * CONTEXT);
        let text: String = text.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let indent = " ".repeat(self.shown[from..start].chars().count());
        let carets = "^".repeat(self.shown[start..end].chars().count().clamp(1, CONTEXT));
        let margin = " ".repeat(number.to_string().len());
        let hint = mistake.hint.map_or_else(String::new, |hint| format!("\n {margin} = {hint}"));
        let cause = format!("{}\n {number} | {text}\n {margin} | {indent}{carets}{hint}", mistake.message);
        Error::malformed(cause).at_line(number as u64)
    }
}

/// In TOML, `"models\tree.glb"` holds a tab and `"models\oak.glb"` is an error, and nobody means either.
/// So in quoted text that ends like a file name, every backslash but a Unicode escape is a separator.
fn with_forward_slashes(text: &str) -> String {
    let extension = text.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_path = (2..=5).contains(&extension.len()) && extension.bytes().all(|b| b.is_ascii_alphanumeric());
    if !is_path || text.contains('\n') {
        return text.to_owned();
    }
    let is_escape = |rest: &[u8]| {
        let digits = match rest.first() {
            Some(b'u') => 4,
            Some(b'U') => 8,
            _ => return false,
        };
        rest.get(1..=digits).is_some_and(|code| code.iter().all(u8::is_ascii_hexdigit))
    };
    let separates = |at: usize| text[..at].ends_with('\\') || !is_escape(&text.as_bytes()[at + 1..]);
    text.char_indices().map(|(at, c)| if c == '\\' && separates(at) { '/' } else { c }).collect()
}
