//! The macros that kernels know. Each is rewritten as plain code, and then walked.

use super::Walker;
use crate::names;
use anykern_syntax::ExprKind;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Ident, Lit, Macro, Pat, Token};

pub(super) const NO_ALLOCATION: &str =
    "kernels cannot allocate; use an array `[T; N]`, or take a slice `&mut [T]` as a parameter";

fn arguments(call: &Macro) -> syn::Result<Vec<Expr>> {
    Ok(call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?.into_iter().collect())
}

/// Text, to stand for itself in a format string.
fn escaped(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// The source text of an expression, as `assert!` shows it.
fn source(expr: &dyn quote::ToTokens) -> String {
    expr.to_token_stream().to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Walker<'_> {
    pub(super) fn macro_call(&mut self, expr: &mut Expr) -> ExprKind {
        let Expr::Macro(syn::ExprMacro { mac, .. }) = expr else { unreachable!() };
        let call = mac.clone();
        self.known_macro(&call, expr).unwrap_or_else(|error| {
            self.errors.push(error);
            super::unit()
        })
    }

    fn known_macro(&mut self, call: &Macro, expr: &mut Expr) -> syn::Result<ExprKind> {
        let (name, at) = (names::text(names::last(&call.path)), call.bang_token.span);
        let rewritten = match name.as_str() {
            "panic" => return self.panic(None, arguments(call)?, expr),
            "unreachable" => {
                return self.panic(
                    Some("internal error: entered unreachable code"),
                    arguments(call)?,
                    expr,
                );
            }
            "todo" => return self.panic(Some("not yet implemented"), arguments(call)?, expr),
            "unimplemented" => return self.panic(Some("not implemented"), arguments(call)?, expr),
            "assert" => assert(&arguments(call)?, call)?,
            "assert_eq" => assert_compared(quote_spanned!(at=> ==), &arguments(call)?, call)?,
            "assert_ne" => assert_compared(quote_spanned!(at=> !=), &arguments(call)?, call)?,
            // A kernel means what a release build does.
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => quote!(()),
            "matches" => matches.parse2(call.tokens.clone())?,
            "cfg" => quote_spanned!(at=> const { #call }),
            "vec" | "format" => return Err(Error::new_spanned(&call.path, NO_ALLOCATION)),
            _ => {
                let message = format!(
                    "kernels cannot use `{name}!`; they have the `assert!` and `panic!` families and `matches!`, \
                     and a `#[device]` function can replace a macro of your own"
                );
                return Err(Error::new_spanned(&call.path, message));
            }
        };
        *expr = syn::parse2(quote!((#rewritten)))?;
        Ok(self.expr(expr).kind)
    }

    /// A panic whose message is `prefix`, then the format string and values in `arguments`.
    fn panic(
        &mut self,
        prefix: Option<&str>,
        arguments: Vec<Expr>,
        expr: &mut Expr,
    ) -> syn::Result<ExprKind> {
        let mut arguments = arguments.into_iter();
        let (format, at) = match arguments.next().as_ref().map(names::ungrouped) {
            Some(Expr::Lit(syn::ExprLit { lit: Lit::Str(format), .. })) => (
                prefix.map(|prefix| format!("{prefix}: ")).unwrap_or_default() + &format.value(),
                format.span(),
            ),
            Some(other) => {
                return Err(Error::new_spanned(
                    other,
                    "in a kernel, the message must be a string literal",
                ));
            }
            None => (prefix.unwrap_or("explicit panic").to_owned(), Span::call_site()),
        };
        let (mut labels, mut values): (Vec<Option<String>>, Vec<Expr>) = arguments
            .map(|argument| match argument {
                Expr::Assign(syn::ExprAssign { left, right, .. }) => (Some(source(&left)), *right),
                value => (None, value),
            })
            .unzip();

        let (text, holes) = split_format(&format);
        let (mut shown, mut next) = (Vec::new(), 0..);
        for hole in holes {
            let named = || labels.iter().position(|label| label.as_ref() == Some(&hole));
            let position =
                if hole.is_empty() { next.next() } else { hole.parse().ok().or_else(named) };
            let position = match position {
                Some(position) if position < values.len() => position,
                Some(_) => return Err(Error::new(at, "this format string needs more arguments")),
                None => {
                    let mut name: Ident = syn::parse_str(&hole)
                        .map_err(|_| Error::new(at, "invalid format string"))?;
                    name.set_span(at);
                    values.push(syn::parse_quote!(#name));
                    labels.push(Some(hole));
                    values.len() - 1
                }
            };
            shown.push(position as u32);
        }
        let walked = self.list(&mut values);
        *expr = Expr::Verbatim(quote!(({ #(let _ = &(#values);)* loop {} })));
        Ok(ExprKind::Panic { text, shown, values: walked })
    }
}

/// The text around the holes of a format string, and the argument that each hole names.
fn split_format(format: &str) -> (Vec<String>, Vec<String>) {
    let (mut text, mut holes, mut piece) = (Vec::new(), Vec::new(), String::new());
    let mut letters = format.chars().peekable();
    while let Some(letter) = letters.next() {
        if matches!(letter, '{' | '}') && letters.next_if_eq(&letter).is_none() {
            let hole: String = letters.by_ref().take_while(|&letter| letter != '}').collect();
            holes.push(hole.split(':').next().unwrap_or_default().trim().to_owned());
            text.push(std::mem::take(&mut piece));
        } else {
            piece.push(letter);
        }
    }
    text.push(piece);
    (text, holes)
}

fn assert(arguments: &[Expr], call: &Macro) -> syn::Result<TokenStream> {
    let [condition, message @ ..] = arguments else {
        return Err(Error::new_spanned(call, "expected a condition"));
    };
    let default =
        escaped(&format!("assertion failed: {}", source(&call.tokens).trim_end_matches(',')));
    let message = if message.is_empty() { quote!(#default) } else { quote!(#(#message),*) };
    Ok(quote_spanned!(call.bang_token.span=> if (#condition) {} else { panic!(#message) }))
}

fn assert_compared(op: TokenStream, arguments: &[Expr], call: &Macro) -> syn::Result<TokenStream> {
    let [a, b, message @ ..] = arguments else {
        return Err(Error::new_spanned(call, "expected two values"));
    };
    let at = call.bang_token.span;
    let (left, right) = (names::hidden("__left", at), names::hidden("__right", at));
    let (custom, span, values) = match message {
        [Expr::Lit(syn::ExprLit { lit: Lit::Str(format), .. }), values @ ..] => {
            (format!(": {}", format.value()), format.span(), values)
        }
        [other, ..] => {
            return Err(Error::new_spanned(
                other,
                "in a kernel, the message must be a string literal",
            ));
        }
        [] => (String::new(), at, message),
    };
    let format = format!(
        "assertion `left {op} right` failed{custom} (left: {{__left}}, right: {{__right}})"
    );
    let format = syn::LitStr::new(&format, span);
    Ok(quote_spanned!(at=> match (&(#a), &(#b)) {
        (#left, #right) => if *#left #op *#right {} else {
            panic!(#format, #(#values,)* __left = #left, __right = #right)
        }
    }))
}

fn matches(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let scrutinee: Expr = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input
        .parse::<Option<Token![if]>>()?
        .map(|_| input.parse::<Expr>())
        .transpose()?
        .into_iter();
    input.parse::<Option<Token![,]>>()?;
    Ok(quote!(match (#scrutinee) { #pattern #(if #guard)* => true, _ => false }))
}
