//! `parallel!`: a loop in host code, as a kernel whose parameters are what its body captures.
//!
//! The types of the captures cannot be named, and may be generic. So the companion is a closure,
//! which holds a `Kind` for each: a value of no size, whose type rustc infers. The closure's own
//! type then stands for the kernel. It has the body twice: for the borrow checker, and as a witness.

mod capture;
mod elements;
mod header;
mod place;
mod polynomial;
mod scope;
mod survey;

use crate::{body, names};
use capture::{Capture, Effect, Own, Spelling};
use header::{Axis, Header, Level};
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use survey::Survey;
use syn::{Block, Error, Ident, Stmt, parse_quote};

/// The most indices that run in parallel.
const MAX_AXES: usize = 8;

pub(crate) fn expand(input: TokenStream) -> TokenStream {
    let header: Header = match syn::parse2(input) {
        Ok(header) => header,
        Err(error) => return error.into_compile_error(),
    };
    let (ak, skipped) = (&header.options.private(), variable("__skipped", 0));
    match parallel_levels(&header, header.reduction.as_ref().map(|_| &skipped)) {
        Ok((depth, survey, body)) => {
            let axes = header.levels[..depth].iter().flat_map(|level| &level.axes).collect();
            let mut nest = Loop { ak, header: &header, axes, survey, body };
            let aligned = nest.aligned_row();
            if let Some((row, guard)) = &aligned {
                nest.axes.pop();
                nest.axes.push(row);
                nest.body.stmts.insert(0, guard.clone());
            }
            nest.launch(&skipped)
        }
        Err(error) => error.into_compile_error(),
    }
}

fn variable(name: &str, number: usize) -> Ident {
    names::hidden(&format!("{name}{number}"), Span::call_site())
}

/// How many of the nested loops run in parallel: all in a reduction, and else as many as is sound.
fn parallel_levels<'a>(
    header: &'a Header,
    skipped: Option<&'a Ident>,
) -> syn::Result<(usize, Survey<'a>, Block)> {
    let least = if header.reduction.is_some() { header.levels.len() } else { 1 };
    for depth in (least..=header.levels.len()).rev() {
        let levels = &header.levels[..depth];
        let surveyed = check_ranges(levels).and_then(|()| {
            let (mut survey, body) = Survey::of(levels, skipped);
            let first_error = survey.errors.drain(..).next();
            first_error.map_or(Ok((survey, body)), Err)
        });
        match surveyed {
            Ok((survey, body)) if depth == least || may_collapse(levels, &survey) => {
                return Ok((depth, survey, body));
            }
            Err(error) if depth == least => return Err(error),
            _ => {}
        }
    }
    unreachable!("the last round returns")
}

fn check_ranges(levels: &[Level]) -> syn::Result<()> {
    let axes: Vec<_> = levels.iter().flat_map(|level| &level.axes).collect();
    if let Some(Axis { pattern, .. }) = axes.get(MAX_AXES) {
        let message = format!("a parallel loop has at most {MAX_AXES} indices");
        return Err(Error::new_spanned(pattern, message));
    }
    for (number, Axis { range, step, .. }) in axes.iter().enumerate() {
        let mut outer = None;
        scope::each_name(quote!(#range #step), &mut |name, _| {
            let mut indices = axes[..number].iter().filter_map(|axis| axis.name());
            if indices.any(|index| scope::same_variable(index, name)) {
                outer = Some(name.clone());
            }
        });
        if let Some(outer) = outer {
            let message = format!(
                "the range of a parallel index cannot depend on `{outer}`; go through it inside \
                 the body, with a plain `for` or with `(..).map(..).sum()`"
            );
            return Err(Error::new(outer.span(), message));
        }
    }
    Ok(())
}

/// Whether running the inner levels in parallel gives what running them in turn does.
fn may_collapse(levels: &[Level], survey: &Survey<'_>) -> bool {
    let written = survey.captures.iter().filter(|it| it.effect() >= Effect::LendsToStatement);
    let is_written = |name: &Ident| {
        written.clone().any(|capture| capture.label.rsplit('.').next() == Some(&names::text(name)))
    };
    let is_settled = |axis: &Axis| {
        let (Axis { range, step, .. }, mut is_settled) = (axis, axis.bounds().is_some());
        scope::each_name(quote!(#range #step), &mut |name, next| {
            let is_indexed =
                matches!(next, Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Bracket);
            is_settled &= !(is_indexed && is_written(name));
        });
        is_settled
    };
    levels[1..].iter().flat_map(|level| &level.axes).all(is_settled)
        && written.clone().all(|it| it.effect() == Effect::Atomic || it.is_disjoint(&survey.space))
}

struct Loop<'a> {
    ak: &'a TokenStream,
    header: &'a Header,
    axes: Vec<&'a Axis>,
    survey: Survey<'a>,
    body: Block,
}

impl Loop<'_> {
    /// What errors and profiles call the kernel, such as `parallel_main_12`.
    fn name(&self) -> String {
        let at = self.header.levels[0].at.unwrap();
        let file = at.file();
        let stem = std::path::Path::new(&file).file_stem().unwrap_or_default().to_string_lossy();
        format!("parallel_{}_{}", stem.replace(|it: char| !it.is_alphanumeric(), "_"), at.line())
    }

    /// The last of several axes from zero on, and the test that skips what that adds. A GPU is a
    /// fifth slower over the interior of an array if its warps straddle the lines of the cache.
    /// A sum must keep its order.
    fn aligned_row(&self) -> Option<(Axis, Stmt)> {
        let last = self.axes.len() - 1;
        let may_grow = last > 0 && self.header.reduction.is_none() && self.race(last).is_none();
        self.axes[last].extended_to_zero().filter(|_| may_grow)
    }

    fn launch(&self, skipped: &Ident) -> TokenStream {
        let Loop { ak, header, .. } = self;
        let numbered = |name, count| (0..count).map(|n| variable(name, n)).collect::<Vec<_>>();
        let [axes, indices] = ["__axis", "__index"].map(|name| numbered(name, self.axes.len()));
        let [kinds, arguments] =
            ["__kind", "__argument"].map(|name| numbered(name, self.survey.captures.len()));
        let [launch, result] = ["__launch", "__result"].map(|name| variable(name, 0));

        let device = match &header.device {
            Some(device) => quote!(on(&(#device))),
            None => quote!(new()),
        };
        let ranges = (0..axes.len()).map(|number| self.range(number, &axes[..number]));
        let captured = self.survey.captures.iter().map(|capture| self.borrow(capture));
        let varying = self.axes.iter().zip(&axes).filter(|(it, _)| it.literal_start().is_none());
        let varying = varying.map(|(_, name)| name);
        let owns = self.survey.captures.iter().map(|capture| self.own(capture));
        let verb = match &header.reduction {
            Some(verb) => {
                let name = verb.to_string();
                format_ident!("{}{}", name[..1].to_uppercase(), &name[1..], span = verb.span())
            }
            None => format_ident!("Run"),
        };
        let companion = self.companion(&indices, &kinds, &result, skipped);
        let allow = names::allow_lints();
        quote!({
            #allow
            use #ak::parallel::{Changed as _, LendMut as _, LendShared as _};
            let #launch = #ak::Launch::#device;
            #(let (#axes, #indices) = (#ranges).with_kind();)*
            #(let (#kinds, #arguments) = #captured;)*
            let #result = #ak::parallel::#verb::kind();
            #ak::parallel::launch(
                #launch,
                [#(#axes.extent()),*],
                [#((#arguments, #owns),)* #((#varying.argument(), #ak::parallel::Own::No)),*],
                #result,
                move || #companion,
            )
        })
    }

    /// Like a plain inner loop, it leaves its range alone if an `outer` one is empty.
    fn range(&self, number: usize, outer: &[Ident]) -> TokenStream {
        let (ak, Axis { range, step, .. }) = (self.ak, self.axes[number]);
        let (step, race) = (step.iter(), self.race(number).into_iter());
        let axis = quote!(#ak::parallel::Axis::new(#range) #(.step_by(#step))* #(.#race)*);
        match outer {
            [] => axis,
            _ => quote!(if #(#outer.is_empty())||* { #ak::parallel::Axis::empty() } else { #axis }),
        }
    }

    /// Marks an axis whose iterations all accumulate into one element.
    fn race(&self, number: usize) -> Option<TokenStream> {
        let mut captures = self.survey.captures.iter();
        let (label, at) = captures.find_map(|it| Some((&it.label, it.accumulation(number)?)))?;
        let (index, at) = (self.axes[number].pattern.to_token_stream(), at.unwrap());
        let (kernel, file, line) = (self.name(), at.file(), at.line());
        let message = format!(
            "`{label}` at {file}:{line}: the iterations of `{index}` run at once, and all change \
             one element; loop over `{index}` inside the body, or use `fetch_add` or `sum`"
        );
        (self.survey.pinned >> number & 1 == 0).then(|| quote!(racing(#kernel, #message)))
    }

    fn own(&self, capture: &Capture) -> TokenStream {
        let ak = self.ak;
        let is_dense = self.axes.iter().all(|axis| axis.step.is_none());
        let own = match capture.own(&self.survey.space) {
            None => quote!(No),
            Some(_) if capture.is_measured() || !is_dense => quote!(InWhole),
            Some(Own::Flat) => quote!(Flat),
            Some(Own::Shaped) => quote!(Shaped),
        };
        quote!(#ak::parallel::Own::#own)
    }

    /// Gives the kind of a capture, and the argument.
    fn borrow(&self, capture: &Capture) -> TokenStream {
        let (ak, path, at) = (self.ak, &capture.path, names::generated(capture.root.span()));
        let spelling = match capture.spelling() {
            Spelling::Unknown => quote!(ByType),
            Spelling::Flat => quote!(Flat),
            Spelling::Axes(rank) => quote!(Axes::<#rank>),
        };
        // Inner loops were made parallel on the guess that a call does not write. rustc checks it.
        let is_collapsed = self.axes.len() > self.header.levels[0].axes.len();
        let must_read = is_collapsed && !capture.is_disjoint(&self.survey.space);
        let changed = quote_spanned!(at=> (#path).changed_by_a_parallel_loop());
        let (probe, borrow) = match capture.effect() {
            Effect::Measures | Effect::Reads => (quote!(any), quote_spanned!(at=> &#path)),
            Effect::Lends if must_read => (quote!(any), quote_spanned!(at=> &#path)),
            Effect::Lends | Effect::LendsToStatement => {
                (quote!(any), quote_spanned!(at=> (#path).__lend()))
            }
            Effect::Atomic => (quote!(array), quote!(#ak::parallel::Atomically(#changed))),
            Effect::Borrows | Effect::Assigns | Effect::Updates => (quote!(array), changed),
        };
        quote_spanned!(at=> #ak::parallel::#probe(&#path, #ak::parallel::#spelling).form().capture(#borrow))
    }

    /// The body of the closure that describes the kernel.
    fn companion(
        &self,
        indices: &[Ident],
        kinds: &[Ident],
        result: &Ident,
        skipped: &Ident,
    ) -> TokenStream {
        let Loop { ak, header, body, survey: Survey { captures, .. }, .. } = self;
        let captured = captures.iter().map(|capture| capture.parameter.to_token_stream());
        let counted = self.axes.iter().enumerate().map(|(number, axis)| match axis.name() {
            Some(_) => axis.pattern.to_token_stream(),
            None => variable("__unnamed", number).into_token_stream(),
        });
        let skipped = header.reduction.iter().map(|_| quote!(#skipped));
        let patterns: Vec<_> = captured.chain(counted).chain(skipped).collect();
        let all_kinds = || kinds.iter().chain(indices).chain([result]);
        let values = all_kinds().map(|kind| quote!(#kind.value()));
        // A pattern is a name, after any `mut`.
        let bound = patterns.iter().map(|pattern| pattern.clone().into_iter().last());
        let links = bound.zip(all_kinds()).map(|(name, kind)| quote!(#kind.is_of(&#name);));
        let prologue = quote!(#(#links)* return #result.value(););
        let name = Ident::new("parallel", header.levels[0].at);
        let signature = parse_quote!(fn #name(#(#patterns: _),*) -> _);
        let definition =
            body::definition_after(ak, &self.name(), &signature, body, None, &prologue);

        let labels = captures.iter().map(|capture| &capture.label);
        let owns = captures.iter().map(|capture| self.own(capture));
        let starts = self.axes.iter().map(|axis| match axis.literal_start() {
            Some(start) => quote!(::core::option::Option::Some(#start)),
            None => quote!(::core::option::Option::None),
        });
        let (fast_math, allow) = (header.options.fast_math, names::allow_lints());
        let [callee, value] = ["__callee", "__value"].map(|name| variable(name, 0));
        quote!({
            #[allow(unused_parens, unused_braces, unreachable_code, clippy::all, clippy::pedantic)]
            let _ = || {
                #(let #patterns = #values;)*
                if #ak::never() { return #result.value(); }
                #body
            };
            #allow
            let #callee = #definition;
            #allow
            let #value = #ak::parallel::Body {
                callee: #callee,
                captures: [#(#kinds.describe(#labels, #owns)),*].into(),
                counters: [#(#indices.describe(#starts)),*].into(),
                fast_math: #fast_math,
            };
            #value
        })
    }
}
