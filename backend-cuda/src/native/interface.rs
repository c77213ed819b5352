//! Reads the parameters of an entry point from PTX. The driver tells them only from CUDA 12.4 on.

use anykern_core::native::{Parameter, Refusal, Takes};

/// For text that the driver has accepted.
pub(super) fn parameters(source: &str, entry: &str) -> Result<Vec<Parameter>, Refusal> {
    let (mut tokens, mut others) = (tokens(source), Vec::new());
    while let Some(name) = tokens.find(|&token| token == ".entry").and_then(|_| tokens.next()) {
        if name != entry {
            others.push(name);
            continue;
        }
        let list: Vec<_> = match tokens.next() {
            Some("(") => tokens.take_while(|&token| token != ")").collect(),
            _ => Vec::new(),
        };
        let declarations = list.split(|&token| token == ",").filter(|words| !words.is_empty());
        return Ok(declarations.map(parameter).collect());
    }
    Err(Refusal::no_entry(others))
}

/// From the tokens of `.param .u64 .ptr .align 4 x` or `.param .align 8 .b8 pair[16]`.
fn parameter(words: &[&str]) -> Parameter {
    let (scalar, count) = match words {
        [scalar @ .., "[", count, "]"] => (scalar, Some(count.parse::<usize>().ok())),
        _ => (words, None),
    };
    let ty = scalar.iter().find_map(|word| {
        let (class, bits) = word.strip_prefix('.')?.split_at_checked(1)?;
        matches!(class, "b" | "u" | "s" | "f").then_some((class, bits.parse::<usize>().ok()? / 8))
    });
    let takes = match (ty, count) {
        (Some((class, 8)), None) if class != "f" => Takes::Either,
        (Some((class, size)), None) => {
            Takes::Value { size: Some(size), float: (class != "b").then_some(class == "f") }
        }
        (Some((_, size)), Some(Some(count))) => {
            Takes::Value { size: size.checked_mul(count), float: None }
        }
        _ => Takes::Value { size: None, float: None },
    };
    Parameter { name: scalar.last().copied().unwrap_or_default().into(), takes }
}

/// Words, directives and single marks, without comments and strings.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '%');
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            let pairs = [("//", "\n"), ("/*", "*/"), ("\"", "\"")];
            let mut inside =
                pairs.iter().filter_map(|(open, close)| Some((rest.strip_prefix(open)?, close)));
            let Some((inside, close)) = inside.next() else { break };
            rest = inside.split_once(close)?.1;
        }
        let first = rest.chars().next()?;
        let end = match first == '.' || in_word(first) {
            true => rest[1..].find(|c| !in_word(c)).map_or(rest.len(), |at| at + 1),
            false => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(end);
        Some(token)
    })
}
