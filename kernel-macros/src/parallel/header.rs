//! What stands before the body: the options, the verb, and the indices with their ranges.

use super::elements;
use crate::names;
use crate::options::Options;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Block, Error, Expr, Ident, Label, Lifetime, Pat, Path, Stmt, Token, parse_quote};

const USAGE: &str = "expected `for i in range { .. }`, after any of `device = &device,` \
    `fast_math,` `crate = path,` and then one of `sum`, `min` and `max`";

/// The widest edge that a stencil is likely to leave alone.
const MAX_HALO: u64 = 8;

pub(super) struct Header {
    pub(super) options: Options,
    pub(super) device: Option<Expr>,
    /// `sum`, `min` or `max`.
    pub(super) reduction: Option<Ident>,
    /// The outermost first. Each of the others is all that the one before has in its body.
    pub(super) levels: Vec<Level>,
}

/// One `for`.
pub(super) struct Level {
    pub(super) at: Span,
    pub(super) label: Option<Lifetime>,
    pub(super) axes: Vec<Axis>,
    pub(super) body: Block,
}

/// One index.
pub(super) struct Axis {
    /// A name or `_`.
    pub(super) pattern: Pat,
    pub(super) range: Expr,
    pub(super) step: Option<Expr>,
}

impl Parse for Header {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (mut options, mut device, mut reduction) = (TokenStream::new(), None, None);
        while !input.peek(Token![for]) && !input.peek(Lifetime) {
            if input.parse::<Option<Token![crate]>>()?.is_some() {
                let (equals, path) = (input.parse::<Token![=]>()?, input.parse::<Path>()?);
                options.extend(quote!(crate #equals #path,));
            } else {
                let word: Ident = input.parse().map_err(|_| input.error(USAGE))?;
                match word.to_string().as_str() {
                    "fast_math" => options.extend(quote!(#word,)),
                    "device" => {
                        input.parse::<Token![=]>()?;
                        device = Some(input.parse()?);
                    }
                    "sum" | "min" | "max" if reduction.is_none() => {
                        reduction = Some(word);
                        continue;
                    }
                    _ => return Err(Error::new(word.span(), USAGE)),
                }
            }
            input.parse::<Token![,]>()?;
        }

        let label = input.parse::<Option<Label>>()?.map(|label| label.name);
        let (at, mut axes) = (input.parse::<Token![for]>()?.span, Vec::new());
        let bindings = loop {
            let pattern = Pat::parse_single(input)?;
            input.parse::<Token![in]>()?;
            let source = Expr::parse_without_eager_brace(input)?;
            let is_last = input.parse::<Option<Token![,]>>()?.is_none();
            if let Some((axis, bindings)) = elements::indexed(&pattern, &source)? {
                if !(axes.is_empty() && is_last) {
                    return Err(Error::new_spanned(source, "several indices must all be ranges"));
                }
                axes.push(axis);
                break bindings;
            }
            axes.extend(Axis::all(&pattern, &source)?);
            if is_last {
                break Vec::new();
            }
        };
        let mut body: Block = input.parse()?;
        body.stmts.splice(..0, bindings);
        let mut levels = vec![Level { at, label, axes, body }];
        input.parse::<Option<Token![;]>>()?;
        while let Some(inner) = levels.last().and_then(Level::inner) {
            levels.push(inner);
        }
        Ok(Header { options: Options::parse(options, true)?, device, reduction, levels })
    }
}

impl Level {
    /// The `for` that is all of the body.
    fn inner(&self) -> Option<Level> {
        let [Stmt::Expr(only, _)] = &self.body.stmts[..] else { return None };
        let Expr::ForLoop(inner) = bare(only) else { return None };
        Some(Level {
            at: inner.for_token.span,
            label: inner.label.as_ref().map(|label| label.name.clone()),
            axes: Axis::all(&inner.pat, &inner.expr).ok()?,
            body: inner.body.clone(),
        })
    }
}

impl Axis {
    /// Those of `i in a..b`, of `(i, j) in (a..b, c..d)`, or of `[i, j] in shape`.
    fn all(pattern: &Pat, ranges: &Expr) -> syn::Result<Vec<Axis>> {
        let patterns = match pattern {
            Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. })
                if !elems.is_empty() =>
            {
                elems
            }
            _ => return Ok(vec![Axis::new(pattern, ranges)?]),
        };
        let count = patterns.len();
        let ranges: Vec<Expr> = match bare(ranges) {
            Expr::Tuple(tuple) => tuple.elems.iter().cloned().collect(),
            Expr::Array(array) if array.elems.iter().any(|it| matches!(it, Expr::Range(_))) => {
                array.elems.iter().cloned().collect()
            }
            Expr::Array(shape) => shape.elems.iter().map(|len| parse_quote!(0..(#len))).collect(),
            shape if matches!(pattern, Pat::Slice(_)) => (0..count)
                .map(|axis| parse_quote!(0..::core::convert::identity::<[usize; #count]>(#shape)[#axis]))
                .collect(),
            _ => Vec::new(),
        };
        if ranges.len() != count {
            let message = "expected one range for each index, as in `for (i, j) in (0..h, 0..w)`";
            return Err(Error::new_spanned(pattern, message));
        }
        patterns.iter().zip(&ranges).map(|(pattern, range)| Axis::new(pattern, range)).collect()
    }

    fn new(pattern: &Pat, range: &Expr) -> syn::Result<Axis> {
        let is_name =
            matches!(pattern, Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none());
        if !is_name && !matches!(pattern, Pat::Wild(_)) {
            return Err(Error::new_spanned(pattern, "expected a name for the index"));
        }
        let (range, step) = match bare(range) {
            Expr::MethodCall(call) if call.method == "step_by" && call.args.len() == 1 => {
                (bare(&call.receiver), Some(call.args[0].clone()))
            }
            range => (range, None),
        };
        Ok(Axis { pattern: pattern.clone(), range: range.clone(), step })
    }

    pub(super) fn name(&self) -> Option<&Ident> {
        if let Pat::Ident(binding) = &self.pattern { Some(&binding.ident) } else { None }
    }

    /// The start and the end, and whether the end is included, if the range is written out.
    pub(super) fn bounds(&self) -> Option<(&Expr, &Expr, bool)> {
        let Expr::Range(range) = &self.range else { return None };
        let is_inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
        Some((range.start.as_deref()?, range.end.as_deref()?, is_inclusive))
    }

    /// The same axis from zero on, and what ends the added iterations, if those are few.
    pub(super) fn extended_to_zero(&self) -> Option<(Axis, Stmt)> {
        self.literal_start().filter(|start| (1..=MAX_HALO).contains(start))?;
        let (Expr::Range(range), index) = (&self.range, self.name()?) else { return None };
        let Expr::Lit(start) = bare(range.start.as_deref()?) else { return None };
        let zero = syn::LitInt::new(&format!("0{}", start.lit.suffix()), start.lit.span());
        let range =
            Expr::Range(syn::ExprRange { start: Some(parse_quote!(#zero)), ..range.clone() });
        let axis = Axis { pattern: self.pattern.clone(), range, step: None };
        Some((axis, Stmt::Expr(parse_quote!(if #index < #start { return; }), None)))
    }

    /// The first index, if it is a literal and the others follow one by one.
    pub(super) fn literal_start(&self) -> Option<u64> {
        match bare(self.bounds().filter(|_| self.step.is_none())?.0) {
            Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(start), .. }) => start.base10_parse().ok(),
            _ => None,
        }
    }
}

/// An expression without any parentheses around it.
pub(super) fn bare(expr: &Expr) -> &Expr {
    match names::ungrouped(expr) {
        Expr::Paren(paren) => bare(&paren.expr),
        expr => expr,
    }
}
