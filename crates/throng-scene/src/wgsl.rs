//! Just enough reading of WGSL to tell what it declares and mentions.

/// A word or a single other character, with its byte offset.
pub type Token<'a> = (usize, &'a str);

/// Comments and white space are left out.
pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut found, mut at, mut comment_depth) = (Vec::new(), 0, 0);
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        let length =
            if is_word(first) { rest.find(|c| !is_word(c)).unwrap_or(rest.len()) } else { first.len_utf8() };
        if rest.starts_with("/*") || (comment_depth > 0 && rest.starts_with("*/")) {
            comment_depth += if first == '/' { 1 } else { -1 };
            at += 2;
        } else if comment_depth == 0 && rest.starts_with("//") {
            at += rest.find('\n').unwrap_or(rest.len());
        } else {
            if comment_depth == 0 && !first.is_whitespace() {
                found.push((at, &rest[..length]));
            }
            at += length;
        }
    }
    found
}

/// The names declared outside any braces.
pub fn declarations<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut depth = 0;
    let mut declared = Vec::new();
    for (index, &(_, token)) in tokens.iter().enumerate() {
        depth += i32::from(token == "{") - i32::from(token == "}");
        if depth == 0 && ["fn", "struct", "const", "alias", "override", "var"].contains(&token) {
            let mut rest = tokens[index + 1..].iter();
            if tokens.get(index + 1).is_some_and(|next| next.1 == "<") {
                rest.find(|token| token.1 == ">");
            }
            declared.extend(rest.next());
        }
    }
    declared
}

/// Whether `world_vertex` is a hook, and not a function of the user's that happens to have that name.
pub fn has_world_hook(tokens: &[Token<'_>]) -> bool {
    let declares = |name| declarations(tokens).iter().any(|token| token.1 == name);
    tokens.iter().any(|token| token.1 == "WorldVertex")
        && declares("world_vertex")
        && !declares("WorldVertex")
}
