//! Format strings. rustc checks them in the function itself, so only what is valid matters here.

use crate::names;
use anykern_syntax::{Align, Count, Format, Hole, Style};
use proc_macro2::Span;
use quote::ToTokens;
use syn::{Error, Expr, Ident, Lit, LitStr};

/// A format string with its arguments.
pub(super) struct Template {
    /// One piece more than there are holes.
    pub(super) text: Vec<String>,
    pub(super) holes: Vec<Hole>,
    /// Those that were passed, and then those that only the string names.
    pub(super) values: Vec<Expr>,
    labels: Vec<Option<String>>,
    /// The position of the value that the next `{}` takes.
    next: u32,
    at: Span,
}

pub(super) fn string_literal(expr: &Expr) -> syn::Result<&LitStr> {
    match names::ungrouped(expr) {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Ok(text),
        other => {
            Err(Error::new_spanned(other, "in a kernel, the message must be a string literal"))
        }
    }
}

/// The variables that the format string among a macro's arguments names by itself.
pub(crate) fn inline_names<'a>(arguments: impl Iterator<Item = &'a Expr>) -> Vec<Expr> {
    let arguments: Vec<_> =
        arguments.skip_while(|it| string_literal(it).is_err()).cloned().collect();
    let passed = arguments.len().saturating_sub(1);
    Template::parse(arguments).map_or(Vec::new(), |mut it| it.values.split_off(passed))
}

impl Template {
    /// With no arguments it is empty.
    pub(super) fn parse(arguments: Vec<Expr>) -> syn::Result<Template> {
        let mut arguments = arguments.into_iter();
        let string = arguments.next().map(|it| string_literal(&it).cloned()).transpose()?;
        let (string, at) =
            string.map_or((String::new(), Span::call_site()), |it| (it.value(), it.span()));
        let (labels, values) = arguments
            .map(|argument| match argument {
                Expr::Assign(named) => {
                    (Some(named.left.to_token_stream().to_string()), *named.right)
                }
                value => (None, value),
            })
            .unzip();
        let mut template =
            Template { text: Vec::new(), holes: Vec::new(), values, labels, next: 0, at };
        let (mut rest, mut piece) = (string.as_str(), String::new());
        while let Some(letter) = take_letter(&mut rest) {
            if matches!(letter, '{' | '}') && !take(&mut rest, letter) {
                let hole = template.hole(&mut rest);
                template.holes.push(hole.ok_or_else(|| Error::new(at, "invalid format string"))?);
                template.text.push(std::mem::take(&mut piece));
            } else {
                piece.push(letter);
            }
        }
        template.text.push(piece);
        Ok(template)
    }

    /// Reads from after a `{` to after its `}`.
    fn hole(&mut self, rest: &mut &str) -> Option<Hole> {
        let (name, mut format) = (take_word(rest), Format::DISPLAY);
        *rest = rest.trim_start();
        if take(rest, ':') {
            let align = |letter| match letter {
                Some('<') => Some(Align::Left),
                Some('^') => Some(Align::Centre),
                Some('>') => Some(Align::Right),
                _ => None,
            };
            if align(rest.chars().nth(1)).is_some() {
                format.fill = take_letter(rest)?.into();
            }
            format.align = align(rest.chars().next());
            *rest = &rest[usize::from(format.align.is_some())..];
            format.plus = take(rest, '+');
            take(rest, '-');
            format.alternate = take(rest, '#');
            format.zero = !rest.starts_with("0$") && take(rest, '0');
            format.width = self.count(rest);
            if take(rest, '.') {
                format.precision = match take(rest, '*') {
                    true => Some(Count::Given { value: self.position("")? }),
                    false => self.count(rest),
                };
            }
            format.style = match (take_word(rest), take(rest, '?')) {
                ("", false) => Style::Display,
                ("", true) => Style::Debug,
                ("x", false) => Style::LowerHex,
                ("X", false) => Style::UpperHex,
                ("x", true) => Style::DebugLowerHex,
                ("X", true) => Style::DebugUpperHex,
                ("o", false) => Style::Octal,
                ("b", false) => Style::Binary,
                ("e", false) => Style::LowerExp,
                ("E", false) => Style::UpperExp,
                _ => return None,
            };
        }
        *rest = rest.trim_start().strip_prefix('}')?;
        Some(Hole { value: self.position(name)?, format })
    }

    /// Reads a width or a precision, if one comes next.
    fn count(&mut self, rest: &mut &str) -> Option<Count> {
        let mut after = *rest;
        let name = take_word(&mut after);
        if take(&mut after, '$') {
            *rest = after;
            return Some(Count::Given { value: self.position(name)? });
        }
        let digits = rest.len() - rest.trim_start_matches(|it: char| it.is_ascii_digit()).len();
        let count = rest[..digits].parse().ok()?;
        *rest = &rest[digits..];
        Some(Count::Fixed { count })
    }

    /// The position of the value that a number, a name or nothing stands for.
    fn position(&mut self, name: &str) -> Option<u32> {
        let named = || self.labels.iter().position(|label| label.as_deref() == Some(name));
        let position = if name.is_empty() {
            self.next += 1;
            self.next as usize - 1
        } else if let Some(position) = name.parse().ok().or_else(named) {
            position
        } else {
            let variable =
                syn::parse::Parser::parse_str(<Ident as syn::ext::IdentExt>::parse_any, name);
            let mut variable = variable.ok()?;
            variable.set_span(self.at);
            self.values.push(syn::parse_quote!(#variable));
            self.labels.push(Some(name.to_owned()));
            self.values.len() - 1
        };
        (position < self.values.len()).then_some(position as u32)
    }

    /// Whether this value is a width or a precision.
    pub(super) fn is_count(&self, position: usize) -> bool {
        let given = Some(Count::Given { value: position as u32 });
        self.holes.iter().any(|hole| [hole.format.width, hole.format.precision].contains(&given))
    }
}

fn take(rest: &mut &str, letter: char) -> bool {
    rest.strip_prefix(letter).map(|after| *rest = after).is_some()
}

fn take_letter(rest: &mut &str) -> Option<char> {
    rest.chars().next().inspect(|letter| *rest = &rest[letter.len_utf8()..])
}

fn take_word<'a>(rest: &mut &'a str) -> &'a str {
    let end = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
    let word;
    (word, *rest) = rest.split_at(end);
    word
}
