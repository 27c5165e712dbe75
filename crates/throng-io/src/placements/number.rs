//! Numbers as spreadsheets write them.

use super::text::decode;

/// The character between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl DecimalMark {
    fn byte(self) -> u8 {
        match self {
            Self::Point => b'.',
            Self::Comma => b',',
        }
    }
}

/// What one field says about the decimal mark of its file.
pub(super) enum Evidence {
    None,
    /// It can be read only with this mark.
    Only(DecimalMark),
    /// `1,234`: a fraction or a thousand.
    AmbiguousComma,
}

pub(super) fn evidence(field: &[u8]) -> Evidence {
    let Some((text, _)) = tidy(field) else { return Evidence::None };
    match (ungroup(&text, DecimalMark::Point), ungroup(&text, DecimalMark::Comma)) {
        (Some(_), None) => Evidence::Only(DecimalMark::Point),
        (None, Some(_)) => Evidence::Only(DecimalMark::Comma),
        (Some(_), Some(_)) if text.contains(',') => Evidence::AmbiguousComma,
        _ => Evidence::None,
    }
}

/// Reads a plain decimal, such as `-12.50`, to the nearest `f64`. `None` leaves it to [`parse_any`].
#[inline]
pub(super) fn parse_plain(field: &[u8], mark: DecimalMark) -> Option<f64> {
    const TENS: [f64; 16] =
        [1., 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let (sign, digits) = match field {
        [b'-', digits @ ..] => (-1.0, digits),
        _ => (1.0, field),
    };
    // Up to 15 digits and their power of ten are both exact, so one division rounds correctly.
    if digits.len() > 15 || !digits.last()?.is_ascii_digit() {
        return None;
    }
    let (mut whole, mut decimals) = (0u64, 0);
    for (index, &byte) in digits.iter().enumerate() {
        if byte.is_ascii_digit() {
            whole = whole.wrapping_mul(10).wrapping_add(u64::from(byte & 15));
        } else if byte == mark.byte() && decimals == 0 {
            decimals = digits.len() - 1 - index;
        } else {
            return None;
        }
    }
    Some(sign * whole as f64 / TENS[decimals])
}

/// Reads a finite number in any spelling, and the unit that follows it, if any.
pub(super) fn parse_any(field: &[u8], mark: DecimalMark) -> Option<(f64, String)> {
    if mark == DecimalMark::Point
        && let Some(value) = std::str::from_utf8(field).ok().and_then(|text| text.parse::<f64>().ok())
    {
        return value.is_finite().then(|| (value, String::new()));
    }
    let (text, unit) = tidy(field)?;
    // A value that can be read only with the other mark is not ambiguous.
    let value = [mark, DecimalMark::Point, DecimalMark::Comma].into_iter().find_map(|m| ungroup(&text, m))?;
    value.is_finite().then_some((value, unit))
}

/// The ASCII twin of a full-width character.
pub(super) fn narrow(c: char) -> char {
    match c {
        '！'..='～' => char::from((c as u32 - 0xFEE0) as u8),
        _ => c,
    }
}

/// Splits a field into a number with an ASCII sign in front and a space for each blank, and its unit.
fn tidy(field: &[u8]) -> Option<(String, String)> {
    let ascii = |c| match narrow(c) {
        '−' | '–' => '-',
        '\'' | '’' => ' ',
        c if c.is_whitespace() => ' ',
        c => c,
    };
    let text: String =
        decode(field).chars().filter(|c| !matches!(c, '\u{200B}' | '\u{FEFF}')).map(ascii).collect();
    let text = text.trim();
    let number = text.trim_end_matches(|c: char| c.is_alphabetic() || matches!(c, '°' | '%'));
    let unit = text[number.len()..].to_lowercase();
    let number = number.trim_end();
    // Accounting formats write (5) and 5- for minus five.
    let negated = number.strip_prefix('(').and_then(|n| n.strip_suffix(')')).or(number.strip_suffix('-'));
    let number = negated.map_or_else(|| number.to_owned(), |n| format!("-{n}"));
    number.contains(|c: char| c.is_ascii_digit()).then_some((number, unit))
}

/// Reads `text` with this decimal mark, provided that any other separators mark true thousands.
fn ungroup(text: &str, mark: DecimalMark) -> Option<f64> {
    let end = text.find([char::from(mark.byte()), 'e', 'E']).unwrap_or(text.len());
    let (whole, rest) = text.split_at(end);
    let digits = whole.trim_start_matches(['-', '+']);
    let groups: Vec<&str> = digits.split([',', '.', ' ']).collect();
    if let [first, others @ ..] = &groups[..]
        && !others.is_empty()
        && !((1..=3).contains(&first.len()) && !first.starts_with('0') && others.iter().all(|g| g.len() == 3))
    {
        return None;
    }
    let rest =
        rest.strip_prefix(char::from(mark.byte())).map_or_else(|| rest.to_owned(), |r| format!(".{r}"));
    format!("{}{}{rest}", &whole[..whole.len() - digits.len()], groups.concat()).parse().ok()
}
