//! Numbers as spreadsheets write them.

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

pub(super) fn evidence(field: &str) -> Evidence {
    let Some((text, _)) = tidy(field) else { return Evidence::None };
    match (ungroup(&text, DecimalMark::Point), ungroup(&text, DecimalMark::Comma)) {
        (Some(_), None) => Evidence::Only(DecimalMark::Point),
        (None, Some(_)) => Evidence::Only(DecimalMark::Comma),
        (Some(_), Some(_)) if text.contains(',') => Evidence::AmbiguousComma,
        _ => Evidence::None,
    }
}

/// Reads a plain decimal, such as `-12.50`. `None` leaves it to [`parse_any`].
#[inline]
pub(super) fn parse_plain(field: &str, mark: DecimalMark) -> Option<f64> {
    let parsed = match mark {
        DecimalMark::Point => field.parse(),
        DecimalMark::Comma if field.contains('.') => return None,
        DecimalMark::Comma => field.replace(',', ".").parse::<f64>(),
    };
    parsed.ok().filter(|value| value.is_finite())
}

/// Reads a finite number in any spelling, and the unit that follows it, if any.
pub(super) fn parse_any(field: &str, mark: DecimalMark) -> Option<(f64, String)> {
    if let Some(value) = parse_plain(field, mark) {
        return Some((value, String::new()));
    }
    if let Some(angle) = field.contains(['°', 'º']).then(|| parse_sexagesimal(field)).flatten() {
        return Some(angle);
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

/// The ASCII twin of a blank, a minus or a full-width character.
pub(super) fn plain(c: char) -> char {
    match c {
        '−' | '–' => '-',
        c if c.is_whitespace() => ' ',
        c => narrow(c),
    }
}

/// Degrees, minutes and perhaps seconds, as in `48°12'1.3"N`. The unit is as [`parse_any`] gives it.
fn parse_sexagesimal(field: &str) -> Option<(f64, String)> {
    let text = field.chars().map(plain).collect::<String>().to_lowercase().replace(',', ".");
    let (degrees, rest) = text.split_once(['°', 'º'])?;
    let is_compass = |c| matches!(c, 'n' | 's' | 'e' | 'w');
    let compass: String = text.chars().filter(|&c| is_compass(c)).collect();
    let marks = [' ', '\'', '"', '′', '″', '’', '”'];
    let parts = rest.trim_end_matches(is_compass).split(marks).filter(|part| !part.is_empty());
    let parts = parts.map(|part| part.parse().ok().filter(|part| (0.0..=60.0).contains(part)));
    let fraction = match parts.collect::<Option<Vec<f64>>>()?[..] {
        [minutes] => minutes / 60.0,
        [minutes, seconds] => minutes / 60.0 + seconds / 3600.0,
        _ => return None,
    };
    let degrees = degrees.trim_start_matches(is_compass).trim();
    let value = f64::from(degrees.trim_start_matches('-').parse::<u16>().ok()?) + fraction;
    Some((if degrees.starts_with('-') { -value } else { value }, format!("°{compass}")))
}

/// Splits a field into a number with an ASCII sign in front and a space for each blank, and its unit.
fn tidy(field: &str) -> Option<(String, String)> {
    let ascii = |c| if matches!(narrow(c), '\'' | '’') { ' ' } else { plain(c) };
    let text: String = field.chars().filter(|c| !matches!(c, '\u{200B}' | '\u{FEFF}')).map(ascii).collect();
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
