//! The macros that kernels know. Each is rewritten as plain code, and then walked.

use super::Walker;
use super::format::{Template, string_literal};
use crate::names;
use anykern_syntax as tree;
use anykern_syntax::{ExprKind, Message};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, Lit, Macro, Pat, Token};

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

/// What a macro means, if plain code with `panic!` and `eprintln!` can say it.
pub(crate) fn as_plain_code(call: &Macro) -> syn::Result<Option<Expr>> {
    let at = call.bang_token.span;
    let code = match names::text(names::last(&call.path)).as_str() {
        "assert" => assert(&arguments(call)?, call)?,
        "assert_eq" => assert_compared(quote_spanned!(at=> ==), &arguments(call)?, call)?,
        "assert_ne" => assert_compared(quote_spanned!(at=> !=), &arguments(call)?, call)?,
        "matches" => matches.parse2(call.tokens.clone())?,
        "dbg" => dbg(&arguments(call)?, call),
        _ => return Ok(None),
    };
    syn::parse2(quote!((#code))).map(Some)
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
        self.refuse_namesake(call)?;
        *expr = match name.as_str() {
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                return self.panic(&name, arguments(call)?, expr);
            }
            "print" | "println" | "eprint" | "eprintln" => {
                let mut template = Template::parse(arguments(call)?)?;
                template.text.last_mut().into_iter().for_each(|end| end.extend(name.ends_with("ln").then_some('\n')));
                let (message, witness) = self.message(template);
                *expr = Expr::Verbatim(quote!(({ #witness })));
                return Ok(ExprKind::Print { to_stderr: name.starts_with('e'), message });
            }
            // A kernel means what a release build does.
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => syn::parse_quote!((())),
            "cfg" => syn::parse_quote_spanned!(at=> (const { #call })),
            "vec" | "format" => return Err(Error::new_spanned(&call.path, NO_ALLOCATION)),
            _ => as_plain_code(call)?.ok_or_else(|| {
                let message = format!(
                    "kernels cannot use `{name}!`; they have the `assert!`, `panic!` and `println!` families, \
                     `dbg!` and `matches!`, and a `#[device]` function can replace a macro of your own"
                );
                Error::new_spanned(&call.path, message)
            })?,
        };
        Ok(self.expr(expr).kind)
    }

    /// Makes it an error if the macro has the name of one of std's, and is another.
    fn refuse_namesake(&mut self, call: &Macro) -> syn::Result<()> {
        let (first, name) = (&call.path.segments[0].ident, names::last(&call.path));
        let example = match names::text(name).as_str() {
            "assert" | "debug_assert" => quote!(true),
            "assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne" => quote!((), ()),
            "matches" => quote!((), _),
            "dbg" | "panic" | "unreachable" | "todo" | "unimplemented" | "print" | "println"
            | "eprint" | "eprintln" => quote!(""),
            _ => return Ok(()),
        };
        if call.path.segments.len() > 1 && !names::is_from_std(&call.path) {
            return Err(Error::new_spanned(
                &call.path,
                format!("kernels have only std's `{name}!`"),
            ));
        }
        // A `macro_rules!` in scope makes the imported name ambiguous.
        if let Some(ak) = self.ak.filter(|_| first == name && !self.macros.contains(name)) {
            self.macros.push(name.clone());
            self.assertions.extend(quote!({ use #ak::std::#name; #name!(#example); }));
        }
        Ok(())
    }

    fn panic(
        &mut self,
        name: &str,
        arguments: Vec<Expr>,
        expr: &mut Expr,
    ) -> syn::Result<ExprKind> {
        let opening = match name {
            "unreachable" => "internal error: entered unreachable code",
            "todo" => "not yet implemented",
            "unimplemented" => "not implemented",
            _ if arguments.is_empty() => "explicit panic",
            _ => "",
        };
        let colon = if opening.is_empty() || arguments.is_empty() { "" } else { ": " };
        let mut template = Template::parse(arguments)?;
        template.text[0].insert_str(0, &format!("{opening}{colon}"));
        let (message, witness) = self.message(template);
        *expr = Expr::Verbatim(quote!(({ #witness loop {} })));
        Ok(ExprKind::Panic { message })
    }

    /// Gives the statements of the witness too.
    fn message(&mut self, mut template: Template) -> (Message, TokenStream) {
        let (mut values, mut witness) = (Vec::new(), TokenStream::new());
        for (position, mut value) in std::mem::take(&mut template.values).into_iter().enumerate() {
            let text = match names::ungrouped(&value) {
                Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
                _ => None,
            };
            values.push(match text {
                Some(text) => tree::Expr { at: Default::default(), kind: ExprKind::Text { text } },
                None => self.expr(&mut value),
            });
            let ty = template.is_count(position).then(|| quote!(: &usize));
            witness.extend(quote!(let _ #ty = &(#value);));
        }
        (Message { text: template.text, holes: template.holes, values }, witness)
    }
}

fn dbg(values: &[Expr], call: &Macro) -> TokenStream {
    let (at, start) = (call.bang_token.span, call.path.span().unwrap());
    let place = escaped(&format!("[{}:{}:{}]", start.file(), start.line(), start.column()));
    // Only the macro's own tokens keep their spacing, so their text is cut at the commas.
    let all = source(&call.tokens);
    let (mut pieces, value) = (all.split(','), names::hidden("__value", at));
    let shown = values.iter().map(|expr| {
        let mut text = pieces.next().unwrap_or_default().to_owned();
        let is_whole = |text: &str| is_balanced(text) && syn::parse_str::<Expr>(text).is_ok();
        while !is_whole(&text)
            && let Some(more) = pieces.next()
        {
            text = format!("{text},{more}");
        }
        let format = format!("{place} {} = {{:#?}}", escaped(text.trim()));
        quote_spanned!(at=> match (#expr) { #value => { eprintln!(#format, &#value); #value } })
    });
    match values {
        [] => quote_spanned!(at=> eprintln!(#place)),
        _ => quote!((#(#shown),*)),
    }
}

/// rustc reports text with an open bracket as an error of its own, if it is asked to parse that.
fn is_balanced(text: &str) -> bool {
    text.matches(['(', '[', '{']).count() == text.matches([')', ']', '}']).count()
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
        [format, values @ ..] => {
            let format = string_literal(format)?;
            (format!(": {}", format.value()), format.span(), values)
        }
        [] => (String::new(), at, message),
    };
    let format = format!(
        "assertion `left {op} right` failed{custom} (left: {{__left:?}}, right: {{__right:?}})"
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
