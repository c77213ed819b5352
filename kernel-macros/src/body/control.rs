//! Blocks, statements, branches, loops and closures.

use super::Walker;
use super::known::{self, Known};
use crate::names;
use anykern_syntax as tree;
use anykern_syntax::{ExprKind, SiteId, Statement};
use quote::{quote, quote_spanned};
use std::rc::Rc;
use syn::{Block, Expr, Pat, Stmt};

impl Walker<'_> {
    pub(super) fn control(&mut self, expr: &mut Expr, cast: Option<SiteId>) -> ExprKind {
        match expr {
            Expr::Block(block) if block.label.is_none() => {
                ExprKind::Block { label: None, block: self.block(&mut block.block, cast) }
            }
            Expr::Block(syn::ExprBlock { label, block, .. }) => {
                let (label, block) = self.labelled(label.as_ref(), false, |w| w.block(block, cast));
                ExprKind::Block { label: Some(label), block }
            }
            Expr::If(branch) => {
                let (condition, then) = self.scoped(|w| {
                    (w.boxed(&mut branch.cond), w.block(&mut branch.then_branch, None))
                });
                let otherwise =
                    branch.else_branch.as_mut().map(|(_, otherwise)| self.boxed(otherwise));
                ExprKind::If { condition, then, otherwise }
            }
            Expr::Let(binding) => {
                let scrutinee = self.boxed(&mut binding.expr);
                self.name_variants(&binding.pat, &mut binding.expr);
                ExprKind::Let { pattern: self.refutable(&binding.pat), scrutinee }
            }
            Expr::Match(branch) => {
                let scrutinee = self.boxed(&mut branch.expr);
                branch.arms.iter().for_each(|arm| self.name_variants(&arm.pat, &mut branch.expr));
                let arms = branch.arms.iter_mut().map(|arm| self.scoped(|w| w.arm(arm))).collect();
                ExprKind::Match { scrutinee, arms }
            }
            Expr::Loop(syn::ExprLoop { label, body, .. }) => {
                let (label, body) = self.labelled(label.as_ref(), true, |w| w.block(body, None));
                ExprKind::Loop { label, body }
            }
            Expr::While(syn::ExprWhile { label, cond, body, .. }) => {
                let (label, (condition, body)) =
                    self.labelled(label.as_ref(), true, |w| (w.boxed(cond), w.block(body, None)));
                ExprKind::While { label, condition, body }
            }
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(exit) => ExprKind::Break {
                label: self.target(exit.label.as_ref()),
                value: self.optional(&mut exit.expr),
            },
            Expr::Continue(exit) => ExprKind::Continue { label: self.target(exit.label.as_ref()) },
            Expr::Return(exit) => ExprKind::Return { value: self.optional(&mut exit.expr) },
            Expr::Try(attempt) => {
                let (at, operand) = (attempt.question_token.span, self.boxed(&mut attempt.expr));
                let (ak, inner, value) =
                    (self.private(at), &attempt.expr, names::hidden("__value", at));
                let (from, to) = (self.slot(at), self.slot(at));
                let read = quote_spanned!(names::generated(at)=> probe::errors(#from, #to).__conversion_site());
                let convert = self.site(at, read);
                *expr = Expr::Verbatim(quote!((match #ak::tried(#inner, #from, #to) {
                    ::core::result::Result::Ok(#value) => #value,
                    ::core::result::Result::Err(#value) => return #value,
                })));
                ExprKind::Try { operand, convert }
            }
            Expr::Closure(closure) if closure.asyncness.is_none() => self.closure(closure),
            _ => self.reject(expr, "kernels cannot contain this kind of expression"),
        }
    }

    pub(super) fn block(&mut self, block: &mut Block, cast: Option<SiteId>) -> tree::Block {
        let (has_items, mut batches) = (self.enter_items(block), self.start_batches());
        let walked = self.scoped(|walker| {
            let mut walked = tree::Block { statements: Vec::new(), tail: None };
            let count = block.stmts.len();
            for (position, stmt) in block.stmts.iter_mut().enumerate() {
                if let Stmt::Macro(call) = stmt {
                    let expr =
                        Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac: call.mac.clone() });
                    let semicolon =
                        call.semi_token.or((position + 1 < count).then(Default::default));
                    *stmt = Stmt::Expr(expr, semicolon);
                }
                match stmt {
                    Stmt::Local(local) => walked.statements.push(walker.local(local)),
                    Stmt::Expr(tail, None) if position + 1 == count => {
                        walked.tail = Some(Box::new(walker.hinted(tail, cast)));
                    }
                    Stmt::Expr(expr, _) => {
                        walked.statements.push(Statement::Expr { expr: walker.expr(expr) })
                    }
                    Stmt::Item(_) | Stmt::Macro(_) => {}
                }
                walker.batch_after(position, &mut batches);
            }
            walked
        });
        batches.declare_in(block);
        if has_items {
            self.inner_items.pop();
        }
        walked
    }

    fn local(&mut self, local: &mut syn::Local) -> Statement {
        let known = local.init.as_ref().map_or(Known::Nothing, |init| self.known(&init.expr));
        let init = local.init.as_mut().map(|init| self.boxed(&mut init.expr));
        let otherwise = local
            .init
            .as_mut()
            .and_then(|init| init.diverge.as_mut())
            .map(|(_, block)| self.boxed(block));
        let target = if let Some(init) = local.init.as_mut().filter(|_| otherwise.is_some()) {
            self.name_variants(&local.pat, &mut init.expr);
            tree::Typed { pattern: self.refutable(&local.pat), ty: None }
        } else {
            self.typed(&local.pat, known)
        };
        Statement::Let { target, init, otherwise }
    }

    /// An irrefutable pattern that may state its type.
    fn typed(&mut self, pattern: &Pat, known: Known) -> tree::Typed {
        let Pat::Type(typed) = pattern else {
            return tree::Typed { pattern: self.irrefutable(pattern, known), ty: None };
        };
        let is_reference = matches!(names::bare_type(&typed.ty), syn::Type::Reference(_));
        let ty = if is_reference { self.type_site(&typed.ty) } else { None };
        tree::Typed { pattern: self.irrefutable(&typed.pat, known::of_type(&typed.ty)), ty }
    }

    fn arm(&mut self, arm: &mut syn::Arm) -> tree::Arm {
        let (pattern, guard) = match &mut arm.pat {
            Pat::Guard(guarded) => {
                (self.refutable(&guarded.pat), Some(self.expr(&mut guarded.guard)))
            }
            pattern => (self.refutable(pattern), None),
        };
        arm.comma.get_or_insert_default();
        tree::Arm { pattern, guard, body: self.expr(&mut arm.body) }
    }

    fn for_loop(&mut self, repeat: &mut syn::ExprForLoop) -> ExprKind {
        let counts = matches!(&*repeat.expr, Expr::Range(syn::ExprRange { start: Some(start), .. })
            if self.known(start) == Known::Primitive);
        let known = if counts { Known::Primitive } else { Known::Nothing };
        let iterable = self.boxed(&mut repeat.expr);
        let (label, (pattern, body)) = self.labelled(repeat.label.as_ref(), true, |w| {
            (w.irrefutable(&repeat.pat, known), w.block(&mut repeat.body, None))
        });
        ExprKind::For { label, pattern, iterable, body }
    }

    fn closure(&mut self, closure: &mut syn::ExprClosure) -> ExprKind {
        let earlier = self.scope.replaced.len();
        let ((params, body), captures) = self.capturing(|walker| {
            let params =
                closure.inputs.iter().map(|param| walker.typed(param, Known::Nothing)).collect();
            (params, walker.expr(&mut closure.body))
        });
        // A closure is borrow-checked by itself, so its body too must be unreachable.
        let witness = &closure.body;
        *closure.body = syn::parse_quote!({ loop {}; #witness });
        let by_move = closure.capture.is_some();
        let replaced = self.scope.replaced[earlier..].to_vec();
        ExprKind::Closure {
            closure: Rc::new(tree::Closure { by_move, captures, replaced, params, body }),
        }
    }
}
