//! The locals of a body, and what is known of the integers in it.

use super::capture::{Axes, Integer, Space, Spelling, Subscript};
use super::header::{Axis, bare};
use super::polynomial::{Polynomial, Symbol};
use crate::names;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, Ident, Lit, Pat, PatIdent};

#[derive(Default)]
pub(super) struct Scope {
    pub(super) locals: Vec<Local>,
}

pub(super) struct Local {
    name: Ident,
    value: Option<Integer>,
    varies: Axes,
}

/// Whether two names are one variable's. Inside `macro_rules!`, equal names need not be.
pub(super) fn same_variable(a: &Ident, b: &Ident) -> bool {
    names::text(a) == names::text(b) && names::hygiene(a) == names::hygiene(b)
}

/// Calls `visit` with each name among some tokens, and the token after it.
pub(super) fn each_name(tokens: TokenStream, visit: &mut impl FnMut(&Ident, Option<&TokenTree>)) {
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Ident(name) => visit(&name, tokens.peek()),
            TokenTree::Group(group) => each_name(group.stream(), visit),
            _ => {}
        }
    }
}

/// The names that a pattern binds.
pub(super) fn bindings(pattern: &Pat) -> Vec<PatIdent> {
    struct Bindings(Vec<PatIdent>);

    impl VisitMut for Bindings {
        fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
            self.0.push(binding.clone());
            visit_mut::visit_pat_ident_mut(self, binding);
        }

        fn visit_expr_mut(&mut self, _: &mut Expr) {}
    }

    let mut found = Bindings(Vec::new());
    found.visit_pat_mut(&mut pattern.clone());
    found.0
}

impl Scope {
    /// The scope at the start of a body, and the ranges of its indices.
    pub(super) fn of_loop(axes: &[&Axis]) -> (Scope, Space) {
        let mut scope = Scope::default();
        let span = |axis: &&Axis| {
            let (start, end, is_inclusive) = axis.bounds()?;
            let span = scope.integer(end)?.value.minus(&scope.integer(start)?.value)?;
            span.plus(&Polynomial::constant(is_inclusive.into()))
        };
        let spans: Vec<_> = axes.iter().map(span).collect();
        let index = |axis| Polynomial::symbol(Symbol::Index(axis));
        let is_plain = |axis: &&Axis| {
            axis.literal_start() == Some(0)
                && axis.bounds().and_then(|it| scope.integer(it.1)).is_some_and(|it| !it.is_cast)
        };
        let position = (1..axes.len()).try_fold(index(0), |before, axis| {
            before
                .times(spans[axis].as_ref().filter(|_| is_plain(&axes[axis]))?)?
                .plus(&index(axis))
        });
        let position = position.filter(|_| axes.len() == 1 || axes[0].literal_start() == Some(0));
        for (number, axis) in axes.iter().enumerate() {
            let value = Integer { value: index(number), is_cast: false };
            scope.declare(&axis.pattern, Some(value), 1 << number);
        }
        (scope, Space { spans, position })
    }

    /// `value` and `varies` describe what the whole pattern matches.
    pub(super) fn declare(&mut self, pattern: &Pat, value: Option<Integer>, varies: Axes) {
        let whole = if let Pat::Type(typed) = pattern { &typed.pat } else { pattern };
        let value = value.filter(|_| matches!(whole, Pat::Ident(it) if it.by_ref.is_none()));
        for PatIdent { ident, mutability, .. } in bindings(pattern) {
            self.locals.push(match mutability {
                None => Local { name: ident, value: value.clone(), varies },
                Some(_) => Local { name: ident, value: None, varies: Axes::MAX },
            });
        }
    }

    pub(super) fn find(&self, name: &Ident) -> Option<&Local> {
        self.locals.iter().rfind(|local| same_variable(&local.name, name))
    }

    /// The axes along which an expression may vary.
    pub(super) fn varies(&self, expr: &Expr) -> Axes {
        let mut axes = 0;
        each_name(expr.to_token_stream(), &mut |name, _| {
            axes |= match self.find(name) {
                Some(local) => local.varies,
                None if is_atomic(name) || name == "swap" => Axes::MAX,
                None => 0,
            }
        });
        axes
    }

    /// The text of a variable from outside or of a constant, with any fields.
    fn fixed(&self, expr: &Expr) -> Option<String> {
        match bare(expr) {
            Expr::Path(path) => match path.path.get_ident() {
                Some(name) if self.find(name).is_some() => None,
                Some(name) => Some(format!("{name}{:?}", names::hygiene(name))),
                None => Some(path.to_token_stream().to_string()),
            },
            Expr::Field(field) => {
                Some(format!("{}.{}", self.fixed(&field.base)?, names::member(&field.member)))
            }
            _ => None,
        }
    }

    pub(super) fn integer(&self, expr: &Expr) -> Option<Integer> {
        let exactly = |value| Some(Integer { value, is_cast: false });
        match bare(expr) {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => {
                exactly(Polynomial::constant(number.base10_parse().ok()?))
            }
            Expr::Path(path)
                if let Some(local) = path.path.get_ident().and_then(|it| self.find(it)) =>
            {
                local.value.clone()
            }
            Expr::Binary(binary) => {
                let (a, b) = (self.integer(&binary.left)?, self.integer(&binary.right)?);
                let value = match binary.op {
                    BinOp::Add(_) => a.value.plus(&b.value),
                    BinOp::Sub(_) => a.value.minus(&b.value),
                    BinOp::Mul(_) => a.value.times(&b.value),
                    _ => None,
                };
                Some(Integer { value: value?, is_cast: a.is_cast || b.is_cast })
            }
            Expr::Cast(cast) if cast.ty.to_token_stream().to_string().ends_with("size") => {
                Some(Integer { is_cast: true, ..self.integer(&cast.expr)? })
            }
            other => exactly(Polynomial::symbol(Symbol::Fixed(self.fixed(other)?))),
        }
    }

    pub(super) fn subscript(&self, index: &Expr) -> Subscript {
        let (spelling, parts) = match bare(index) {
            Expr::Array(list) => {
                let parts = list.elems.iter().map(|part| self.integer(part));
                (Spelling::Axes(list.elems.len()), parts.collect())
            }
            Expr::Lit(_) | Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) => {
                (Spelling::Flat, vec![self.integer(index)])
            }
            _ => match self.integer(index).filter(|it| it.value.axes().next().is_some()) {
                Some(number) => (Spelling::Flat, vec![Some(number)]),
                None => (Spelling::Unknown, vec![None]),
            },
        };
        Subscript { spelling, parts, varies: self.varies(index) }
    }
}

/// Whether only an `Atomic` has a method of this name.
pub(super) fn is_atomic(method: &Ident) -> bool {
    let name = method.to_string();
    let change = name.strip_prefix("fetch_").unwrap_or_default();
    ["add", "sub", "min", "max", "and", "or", "xor", "update"].contains(&change)
        || name == "compare_exchange"
}
