//! Finds a function that calls itself by name. The lowering finds all other recursion.

use syn::visit_mut::{self, VisitMut};
use syn::{Block, Error, Expr, Ident, Item, PatIdent, Signature};

pub(super) fn find(signature: &Signature, block: &Block, is_method: bool) -> Option<Error> {
    let mut finder = Finder { name: &signature.ident, is_method, call: None, shadowed: false };
    finder.visit_signature_mut(&mut signature.clone());
    finder.visit_block_mut(&mut block.clone());
    let message = "kernels cannot use recursion; write a loop, with an array for a stack";
    finder
        .call
        .filter(|_| is_method || !finder.shadowed)
        .map(|call| Error::new_spanned(call, message))
}

struct Finder<'a> {
    name: &'a Ident,
    is_method: bool,
    call: Option<Ident>,
    /// Whether the bare name may mean something else.
    shadowed: bool,
}

impl VisitMut for Finder<'_> {
    fn visit_item_mut(&mut self, item: &mut Item) {
        self.shadowed |= matches!(item, Item::Fn(_) | Item::Use(_));
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.shadowed |= binding.ident == *self.name;
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let called = match &*expr {
            Expr::Call(call) if let Expr::Path(path) = &*call.func => {
                match path.path.segments.iter().collect::<Vec<_>>()[..] {
                    [only] if !self.is_method && path.qself.is_none() => Some(&only.ident),
                    [owner, last] if self.is_method && owner.ident == "Self" => Some(&last.ident),
                    _ => None,
                }
            }
            Expr::MethodCall(call) if let Expr::Path(path) = &*call.receiver => {
                path.path.is_ident("self").then_some(&call.method)
            }
            _ => None,
        };
        if self.call.is_none() {
            self.call = called.filter(|called| *called == self.name).cloned();
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}
