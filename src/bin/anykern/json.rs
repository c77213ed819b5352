//! Writes JSON.

use std::fmt::{self, Display, Write};

pub(crate) enum Json {
    Null,
    Bool(bool),
    Number(u64),
    Text(String),
    List(Vec<Json>),
    Object(Vec<(&'static str, Json)>),
}

impl Json {
    pub(crate) fn text(text: impl Display) -> Json {
        Json::Text(text.to_string())
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, depth: usize) -> fmt::Result {
        let (brackets, items): (_, Vec<_>) = match self {
            Json::Null => return f.write_str("null"),
            Json::Bool(flag) => return flag.fmt(f),
            Json::Number(number) => return number.fmt(f),
            Json::Text(text) => return quote(f, text),
            Json::List(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
            Json::Object(fields) => {
                (['{', '}'], fields.iter().map(|(key, value)| (Some(key), value)).collect())
            }
        };
        f.write_char(brackets[0])?;
        for (position, (key, value)) in items.iter().enumerate() {
            write!(f, "{}\n{}", if position == 0 { "" } else { "," }, "  ".repeat(depth + 1))?;
            key.map_or(Ok(()), |key| write!(f, "\"{key}\": "))?;
            value.write(f, depth + 1)?;
        }
        if !items.is_empty() {
            write!(f, "\n{}", "  ".repeat(depth))?;
        }
        f.write_char(brackets[1])
    }
}

fn quote(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    f.write_char('"')?;
    text.chars().try_for_each(|c| match c {
        '"' | '\\' => write!(f, "\\{c}"),
        ..' ' => write!(f, "\\u{:04x}", c as u32),
        _ => f.write_char(c),
    })?;
    f.write_char('"')
}

impl Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}
