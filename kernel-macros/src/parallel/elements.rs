//! A loop through arrays, such as `for (y, x) in y.iter_mut().zip(&x)`, as a loop through an index.

use super::header::{Axis, bare};
use crate::names;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, Pat, Stmt, UnOp, parse_quote};

/// An iterator whose items can be found by their position.
struct Elements {
    /// For the host.
    len: TokenStream,
    /// For the body.
    item: TokenStream,
}

/// The index and the statements that bind the pattern, if this is such a loop.
pub(super) fn indexed(pattern: &Pat, source: &Expr) -> syn::Result<Option<(Axis, Vec<Stmt>)>> {
    let index = names::hidden("__position", source.span());
    // A count with a name of its own is known to be the index, so `y[i]` stays an own element.
    let (counter, pattern, source) = match (pattern, bare(source)) {
        (Pat::Tuple(pair), Expr::MethodCall(call))
            if call.method == "enumerate"
                && pair.elems.len() == 2
                && !pair.elems.iter().any(|part| matches!(part, Pat::Rest(_))) =>
        {
            (Some(&pair.elems[0]), &pair.elems[1], &*call.receiver)
        }
        _ => (None, pattern, source),
    };
    let Some(Elements { len, item }) = Elements::of(source, &index)? else { return Ok(None) };
    let axis = Axis { pattern: parse_quote!(#index), range: parse_quote!(0..#len), step: None };
    let mut bindings = vec![parse_quote!(let #pattern = #item;)];
    bindings.extend(counter.map(|counter| parse_quote!(let #counter = #index;)));
    Ok(Some((axis, bindings)))
}

impl Elements {
    fn of(source: &Expr, index: &Ident) -> syn::Result<Option<Self>> {
        let call = match bare(source) {
            Expr::Reference(borrow) => {
                return Self::each(&borrow.expr, borrow.mutability.is_some(), index).map(Some);
            }
            Expr::MethodCall(call) => call,
            _ => return Ok(None),
        };
        let (method, array) = (call.method.to_string(), &*call.receiver);
        let (at, is_mut) = (names::generated(call.method.span()), method.ends_with("_mut"));
        let arguments: Vec<_> = call.args.iter().collect();
        Ok(match (method.trim_end_matches("_mut"), &arguments[..]) {
            ("iter", []) => Some(Self::each(array, is_mut, index)?),
            (name @ ("chunks" | "chunks_exact"), [size]) => {
                Some(Self::chunks(array, size, name == "chunks_exact", is_mut, index)?)
            }
            ("enumerate", []) => Self::of(array, index)?
                .map(|Elements { len, item }| Elements { len, item: quote!((#index, #item)) }),
            ("copied" | "cloned", []) => Self::of(array, index)?
                .map(|Elements { len, item }| Elements { len, item: quote_spanned!(at=> *#item) }),
            ("zip", [other]) => {
                let Some(Elements { len, item }) = Self::of(array, index)? else { return Ok(None) };
                let Elements { len: other_len, item: other_item } = match Self::of(other, index)? {
                    Some(elements) => elements,
                    None => Self::each(other, false, index)?,
                };
                Some(Elements {
                    len: quote!(::core::cmp::min(#len, #other_len)),
                    item: quote!((#item, #other_item)),
                })
            }
            _ => None,
        })
    }

    fn each(array: &Expr, is_mut: bool, index: &Ident) -> syn::Result<Self> {
        let (at, borrow, array) = borrowed(array, is_mut)?;
        let len = quote_spanned!(at=> #array.len());
        Ok(Elements { len, item: quote_spanned!(at=> #borrow #array[#index]) })
    }

    /// A size of zero is a fault in the body, and no panic of the host.
    fn chunks(
        array: &Expr,
        size: &Expr,
        is_exact: bool,
        is_mut: bool,
        index: &Ident,
    ) -> syn::Result<Self> {
        let (at, borrow, array) = borrowed(array, is_mut)?;
        let [width, start, end] = ["__width", "__start", "__end"].map(|it| names::hidden(it, at));
        let divisor = quote!(::core::cmp::max::<::core::primitive::usize>(#size, 1));
        let (len, taken) = match is_exact {
            true => (quote_spanned!(at=> (#array.len() / #divisor)), quote!(#width)),
            false => (
                quote_spanned!(at=> #array.len().div_ceil(#divisor)),
                quote_spanned!(at=> #width.min(#array.len() - #start)),
            ),
        };
        let item = quote_spanned!(at=> {
            let #width: usize = #size;
            assert!(#width != 0, "chunk size must be non-zero");
            let #start = #index * #width;
            let #end = #start + #taken;
            #borrow #array[#start..#end]
        });
        Ok(Elements { len, item })
    }
}

/// A span, `&` or `&mut`, and the array. The host and the body both name it, so it must be a place.
fn borrowed(array: &Expr, is_mut: bool) -> syn::Result<(Span, TokenStream, TokenStream)> {
    if !is_place(array) {
        let message =
            "a parallel loop goes through variables and their fields; name this with `let`";
        return Err(Error::new_spanned(array, message));
    }
    let at = names::generated(array.span());
    let borrow = if is_mut { quote_spanned!(at=> &mut) } else { quote_spanned!(at=> &) };
    Ok((at, borrow, quote_spanned!(at=> (#array))))
}

fn is_place(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Path(_) => true,
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Index(syn::ExprIndex { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr: inner, .. }) => is_place(inner),
        _ => false,
    }
}
