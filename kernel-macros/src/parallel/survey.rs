//! One walk over a body, which finds its captures and makes it the body of a function of them.
//!
//! Types are not known here, so whether a capture is written follows from syntax alone. A write
//! that this misses is no danger: the capture is then behind `&`, and rustc refuses it.

use super::capture::{Axes, Capture, Effect, Space};
use super::header::{Level, bare};
use super::scope::{self, Scope};
use crate::body::{format, macros};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Error, Expr, Ident, Lifetime, Pat, Stmt, Token};

const MEASURES: &str = "len is_empty shape";
const WRITE_SLICES: &str = "swap fill copy_from_slice reverse rotate_left rotate_right";
const WRITE_OPTIONS: &str = "take replace insert get_or_insert";
/// A name that is their last argument is a function, and no capture.
const TAKE_FUNCTIONS: &str = "map filter filter_map flat_map fold reduce for_each any all find \
    find_map position and_then max_by min_by max_by_key min_by_key take_while skip_while map_or";

fn listed(list: &str, name: &Ident) -> bool {
    list.split_whitespace().any(|listed| name == listed)
}

pub(super) struct Survey<'a> {
    levels: &'a [Level],
    /// What `continue` returns, in a reduction.
    skipped: Option<&'a Ident>,
    pub(super) scope: Scope,
    /// The body's own loops and labelled blocks, each with whether it is a loop.
    targets: Vec<(Option<Lifetime>, bool)>,
    in_closure: bool,
    pub(super) space: Space,
    pub(super) captures: Vec<Capture>,
    /// The axes of which a test may pick a single index.
    pub(super) pinned: Axes,
    pub(super) errors: Vec<Error>,
}

impl<'a> Survey<'a> {
    /// Takes all these levels as parallel. Gives the innermost body, rewritten.
    pub(super) fn of(levels: &'a [Level], skipped: Option<&'a Ident>) -> (Self, Block) {
        let axes: Vec<_> = levels.iter().flat_map(|level| &level.axes).collect();
        let (scope, space) = Scope::of_loop(&axes);
        let (targets, captures, errors) = Default::default();
        let mut survey = Survey {
            levels,
            skipped,
            scope,
            targets,
            in_closure: false,
            space,
            captures,
            pinned: 0,
            errors,
        };
        let mut body = levels[levels.len() - 1].body.clone();
        survey.block(&mut body, skipped.is_none());
        (survey, body)
    }

    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let mark = self.scope.locals.len();
        walk(self);
        self.scope.locals.truncate(mark);
    }

    fn leavable(
        &mut self,
        label: &Option<syn::Label>,
        is_loop: bool,
        walk: impl FnOnce(&mut Self),
    ) {
        self.targets.push((label.as_ref().map(|label| label.name.clone()), is_loop));
        self.scoped(walk);
        self.targets.pop();
    }

    /// `unused` says that nothing takes the value, here and below.
    fn block(&mut self, block: &mut Block, unused: bool) {
        let count = block.stmts.len();
        self.scoped(|this| {
            for (position, stmt) in block.stmts.iter_mut().enumerate() {
                let is_last = position + 1 == count;
                if let Stmt::Macro(call) = stmt {
                    let semicolon = call.semi_token.or((!is_last).then(Default::default));
                    let call = syn::ExprMacro { attrs: call.attrs.clone(), mac: call.mac.clone() };
                    *stmt = Stmt::Expr(Expr::Macro(call), semicolon);
                }
                match stmt {
                    Stmt::Local(local) => this.local(local),
                    Stmt::Expr(expr, end) => this.expr(expr, unused || end.is_some() || !is_last),
                    Stmt::Item(_) | Stmt::Macro(_) => {}
                }
            }
        });
    }

    fn local(&mut self, local: &mut syn::Local) {
        let Some(init) = &mut local.init else {
            return self.scope.declare(&local.pat, None, Axes::MAX);
        };
        let (value, varies) = (self.scope.integer(&init.expr), self.scope.varies(&init.expr));
        self.matched(&mut init.expr, [&local.pat]);
        init.diverge.iter_mut().for_each(|(_, otherwise)| self.expr(otherwise, true));
        self.scope.declare(&local.pat, value, varies);
    }

    pub(super) fn expr(&mut self, expr: &mut Expr, unused: bool) {
        match expr {
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) => self.place(expr, Effect::Reads),
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.expr(expr, unused)
            }
            Expr::Assign(assign) => {
                self.place(&mut assign.left, Effect::Assigns);
                self.expr(&mut assign.right, false);
            }
            Expr::Binary(binary) => self.binary(binary),
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                self.place(&mut borrow.expr, Effect::Borrows)
            }
            Expr::Call(call) => {
                if !matches!(bare(&call.func), Expr::Path(_)) {
                    self.expr(&mut call.func, false);
                }
                call.args.iter_mut().for_each(|argument| self.passed(argument, unused));
            }
            Expr::MethodCall(call) => self.method_call(call, unused),
            Expr::Struct(literal) => {
                for field in &mut literal.fields {
                    field.colon_token.get_or_insert_default();
                    self.passed(&mut field.expr, false);
                }
                literal.rest.iter_mut().for_each(|rest| self.expr(rest, false));
            }
            Expr::Repeat(repeat) => self.expr(&mut repeat.expr, false),
            Expr::Const(_) => {}
            Expr::Macro(_) => self.macro_call(expr),
            _ => self.control(expr, unused),
        }
    }

    fn control(&mut self, expr: &mut Expr, unused: bool) {
        match expr {
            Expr::Block(syn::ExprBlock { label, block, .. }) => {
                self.leavable(label, false, |this| this.block(block, unused))
            }
            Expr::If(branch) => {
                self.scoped(|this| {
                    this.expr(&mut branch.cond, false);
                    this.block(&mut branch.then_branch, unused);
                });
                branch.else_branch.iter_mut().for_each(|(_, other)| self.expr(other, unused));
            }
            Expr::Let(binding) => {
                let varies = self.scope.varies(&binding.expr);
                self.matched(&mut binding.expr, [&*binding.pat]);
                self.scope.declare(&binding.pat, None, varies);
            }
            Expr::Match(branch) => {
                let varies = self.scope.varies(&branch.expr);
                self.pin(&branch.expr);
                self.matched(&mut branch.expr, branch.arms.iter().map(|arm| &arm.pat));
                for arm in &mut branch.arms {
                    arm.comma.get_or_insert_default();
                    self.scoped(|this| {
                        this.scope.declare(&arm.pat, None, varies);
                        if let Pat::Guard(guarded) = &mut arm.pat {
                            this.expr(&mut guarded.guard, false);
                        }
                        this.expr(&mut arm.body, unused);
                    });
                }
            }
            Expr::Loop(syn::ExprLoop { label, body, .. }) => {
                self.leavable(label, true, |this| this.block(body, true))
            }
            Expr::While(syn::ExprWhile { label, cond, body, .. }) => {
                self.leavable(label, true, |this| {
                    this.expr(cond, false);
                    this.block(body, true);
                })
            }
            Expr::ForLoop(syn::ExprForLoop { label, pat, expr, body, .. }) => {
                let varies = self.scope.varies(expr);
                self.passed(expr, false);
                self.leavable(label, true, |this| {
                    this.scope.declare(pat, None, varies);
                    this.block(body, true);
                });
            }
            Expr::Closure(closure) => self.scoped(|this| {
                closure.inputs.iter().for_each(|it| this.scope.declare(it, None, Axes::MAX));
                let outer = std::mem::replace(&mut this.in_closure, true);
                this.expr(&mut closure.body, false);
                this.in_closure = outer;
            }),
            _ => self.exit(expr),
        }
    }

    /// Anything else, of which some may leave the body.
    fn exit(&mut self, expr: &mut Expr) {
        let leaves = |label: &Option<Lifetime>| {
            let is_it = |(name, is_loop): &(Option<Lifetime>, bool)| match label {
                Some(_) => name == label,
                None => *is_loop,
            };
            !self.targets.iter().any(is_it)
        };
        let innermost = &self.levels[self.levels.len() - 1].label;
        let (at, what) = match expr {
            _ if self.in_closure => return visit_mut::visit_expr_mut(self, expr),
            Expr::Continue(exit) if leaves(&exit.label) => {
                let (at, skipped) = (exit.continue_token.span, self.skipped);
                if exit.label.is_none() || exit.label == *innermost {
                    *expr = syn::parse_quote_spanned!(at=> return #skipped);
                    return;
                }
                (at, "a `continue` of an outer loop")
            }
            Expr::Break(exit) if leaves(&exit.label) => (exit.break_token.span, "`break`"),
            Expr::Return(exit) => (exit.return_token.span, "`return`"),
            Expr::Try(attempt) => (attempt.question_token.span, "`?`"),
            _ => return visit_mut::visit_expr_mut(self, expr),
        };
        let message = format!(
            "{what} cannot leave a parallel loop, whose iterations all run at once; \
             `continue` ends just this one"
        );
        self.errors.push(Error::new(at, message));
    }

    fn binary(&mut self, binary: &mut syn::ExprBinary) {
        use BinOp::{Eq, Ge, Le, Ne};
        if let Eq(_) | Ne(_) = binary.op {
            self.pin(&binary.left);
            self.pin(&binary.right);
        }
        let assigns = !matches!(binary.op, Eq(_) | Ne(_) | Le(_) | Ge(_))
            && binary.op.to_token_stream().to_string().ends_with('=');
        self.place(&mut binary.left, if assigns { Effect::Updates } else { Effect::Reads });
        self.expr(&mut binary.right, false);
    }

    fn pin(&mut self, tested: &Expr) {
        if let Expr::Tuple(syn::ExprTuple { elems, .. })
        | Expr::Array(syn::ExprArray { elems, .. }) = bare(tested)
        {
            elems.iter().for_each(|part| self.pin(part));
        } else if let Some(number) = self.scope.integer(tested) {
            number.value.axes().for_each(|axis| self.pinned |= 1 << axis);
        }
    }

    fn method_call(&mut self, call: &mut syn::ExprMethodCall, unused: bool) {
        let (name, is_whole) = (&call.method, self.outer_path(&call.receiver, false).is_some());
        let fills_argument =
            |argument: &Expr| matches!(argument, Expr::Reference(it) if it.mutability.is_some());
        let effect = match is_whole {
            true if listed(MEASURES, name) => Effect::Measures,
            _ if name.to_string().ends_with("_mut") || name == "as_mut_slice" => Effect::Borrows,
            true if unused && listed(WRITE_SLICES, name) => Effect::Borrows,
            true => Effect::Reads,
            false if scope::is_atomic(name) => Effect::Atomic,
            false if listed(WRITE_OPTIONS, name) => Effect::Borrows,
            false if !unused => Effect::Lends,
            false if call.args.iter().any(fills_argument) => Effect::LendsToStatement,
            false => Effect::Borrows,
        };
        let function = call.args.len().checked_sub(1).filter(|_| listed(TAKE_FUNCTIONS, name));
        self.place(&mut call.receiver, effect);
        for (position, argument) in call.args.iter_mut().enumerate() {
            if function != Some(position) || !matches!(argument, Expr::Path(_)) {
                self.passed(argument, unused);
            }
        }
    }

    /// What goes somewhere by value, so that a `&mut` is lent on.
    fn passed(&mut self, expr: &mut Expr, to_statement: bool) {
        let effect = match self.outer_path(expr, false) {
            Some(_) if to_statement => Effect::LendsToStatement,
            Some(_) => Effect::Lends,
            None => Effect::Reads,
        };
        self.place(expr, effect);
    }

    fn matched<'p>(&mut self, expr: &mut Expr, patterns: impl IntoIterator<Item = &'p Pat>) {
        let mut bindings = patterns.into_iter().flat_map(scope::bindings);
        match bindings.any(|binding| binding.by_ref.is_some() && binding.mutability.is_some()) {
            true => self.place(expr, Effect::Borrows),
            false => self.passed(expr, false),
        }
    }

    fn macro_call(&mut self, expr: &mut Expr) {
        let Expr::Macro(syn::ExprMacro { mac: call, .. }) = expr else { unreachable!() };
        // Messages quote their source, so they are made before it changes.
        if let Ok(Some(plain)) = macros::as_plain_code(call) {
            *expr = plain;
            return self.expr(expr, false);
        }
        let parsed = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        let (Ok(mut arguments), false) = (parsed, call.path.is_ident("cfg")) else { return };
        for mut name in format::inline_names(arguments.iter()) {
            self.place(&mut name, Effect::Reads);
        }
        for argument in &mut arguments {
            match argument {
                Expr::Assign(named) => self.expr(&mut named.right, false),
                _ => self.expr(argument, false),
            }
        }
        call.tokens = arguments.into_token_stream();
    }
}

/// The parts of the expressions that need nothing special.
impl VisitMut for Survey<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.expr(expr, false);
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
