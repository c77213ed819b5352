//! The places in a body. One that starts outside it is a use of a capture.

use super::capture::{Capture, Effect, Subscript, Use};
use super::header::bare;
use super::scope;
use super::survey::Survey;
use crate::names;
use proc_macro2::Span;
use syn::{Error, Expr, Ident, UnOp};

impl Survey<'_> {
    /// The variable and the label, if this is a variable from outside with any fields.
    pub(super) fn outer_path(&self, expr: &Expr, is_indexed: bool) -> Option<(Ident, String)> {
        match bare(expr) {
            Expr::Path(path) if path.qself.is_none() => {
                let name = path.path.get_ident().filter(|name| self.scope.find(name).is_none())?;
                // A capital marks a constant, but for a matrix such as `A`.
                let is_variable =
                    !names::is_capitalised(name) || is_indexed && names::text(name).len() == 1;
                is_variable.then(|| (name.clone(), names::text(name)))
            }
            Expr::Field(field) => {
                let (root, label) = self.outer_path(&field.base, false)?;
                Some((root, format!("{label}.{}", names::member(&field.member))))
            }
            _ => None,
        }
    }

    pub(super) fn place(&mut self, expr: &mut Expr, effect: Effect) {
        self.place_under(expr, effect, Vec::new());
    }

    fn place_under(&mut self, expr: &mut Expr, effect: Effect, mut subscripts: Vec<Subscript>) {
        if let Some((root, label)) = self.outer_path(expr, !subscripts.is_empty()) {
            subscripts.reverse();
            return self.capture(expr, label, Use { at: root.span(), effect, subscripts }, root);
        }
        match expr {
            Expr::Path(_) => {}
            Expr::Index(access) => {
                subscripts.push(self.scope.subscript(&access.index));
                self.place_under(&mut access.expr, effect, subscripts);
                self.expr(&mut access.index, false);
            }
            Expr::Field(syn::ExprField { base: inner, .. })
            | Expr::Paren(syn::ExprParen { expr: inner, .. })
            | Expr::Group(syn::ExprGroup { expr: inner, .. })
            | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr: inner, .. }) => {
                self.place_under(inner, effect, subscripts)
            }
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. })
                if effect == Effect::Assigns && subscripts.is_empty() =>
            {
                elems.iter_mut().for_each(|part| self.place(part, effect))
            }
            _ => self.expr(expr, false),
        }
    }

    fn capture(&mut self, expr: &mut Expr, label: String, used: Use, root: Ident) {
        if matches!(used.effect, Effect::Assigns | Effect::Updates) && used.subscripts.is_empty() {
            let message = format!(
                "a parallel loop cannot assign to `{label}`, which all iterations share; write to \
                 an array's element, or combine values with `parallel!(sum for ..)`, `min` or `max`"
            );
            self.errors.push(Error::new_spanned(&expr, message));
        }
        let is_it =
            |known: &Capture| known.label == label && scope::same_variable(&known.root, &root);
        let position = self.captures.iter().position(is_it).unwrap_or_else(|| {
            let parameter = self.parameter(&root, &label);
            let path = bare(expr).clone();
            self.captures.push(Capture { path, root, label, parameter, uses: Vec::new() });
            self.captures.len() - 1
        });
        let mut name = self.captures[position].parameter.clone();
        name.set_span(name.span().located_at(used.at));
        *expr = syn::parse_quote_spanned!(names::generated(used.at)=> (*#name));
        self.captures[position].uses.push(used);
    }

    /// A plain variable keeps its name, which errors show and format strings use.
    fn parameter(&self, root: &Ident, label: &str) -> Ident {
        if !label.contains('.') && root != "self" {
            return root.clone();
        }
        let mut name = if label == "self" { "this".into() } else { label.replace('.', "_") };
        while self.captures.iter().any(|capture| capture.parameter == name) {
            name.push('_');
        }
        Ident::new(&name, Span::mixed_site())
    }
}
