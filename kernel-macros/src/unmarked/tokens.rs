//! The words and signs of a source file. The compiler's own lexer would report errors in a file that
//! is no part of the build, and is slow to call for each token.

pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    /// Counted from 1.
    pub(super) line: usize,
}

pub(super) fn is_word(text: &str) -> bool {
    text.starts_with(is_letter)
}

/// A macro's variable is one word.
fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}

/// Leaves out comments, strings and characters. Any text has tokens.
pub(super) fn of(mut rest: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|letter| !is_letter(letter)).unwrap_or(rest.len());
        let (len, is_token) = match (&rest[..word], first) {
            ("r" | "br" | "cr", _) if let Some(len) = raw_string(&rest[word..]) => {
                (word + len, false)
            }
            ("r", _) if rest.starts_with("r#") => (2, false),
            ("", '"') => (quoted(rest), false),
            ("", '\'') if rest[1..].starts_with('\\') || rest.chars().nth(2) == Some('\'') => {
                (quoted(rest), false)
            }
            ("", '/') if rest.starts_with("//") => (rest.find('\n').unwrap_or(rest.len()), false),
            ("", '/') if rest.starts_with("/*") => (block_comment(rest), false),
            ("", '-') if rest.starts_with("->") => (2, true),
            ("", _) if first.is_whitespace() => (rest.len() - rest.trim_start().len(), false),
            ("", _) => (first.len_utf8(), first != '\u{feff}'),
            _ => (word, true),
        };
        let text;
        (text, rest) = rest.split_at(len);
        match is_token {
            true => tokens.push(Token { text, line }),
            false => line += text.matches('\n').count(),
        }
    }
    tokens
}

/// The length of the string or character that the text starts with, here and below.
fn quoted(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    bytes.len().min(at + 1)
}

fn raw_string(text: &str) -> Option<usize> {
    let hashes = text.len() - text.trim_start_matches('#').len();
    let (inside, end) = (text[hashes..].strip_prefix('"')?, format!("\"{}", &text[..hashes]));
    Some(inside.find(&end).map_or(text.len(), |len| len + 2 * end.len()))
}

fn block_comment(text: &str) -> usize {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 2, 1);
    while depth > 0 && at < bytes.len() {
        (at, depth) = match bytes[at..] {
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    at
}
