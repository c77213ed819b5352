//! Blocks, conditions, `match`, and the ways out of them.

use super::expr::Use;
use super::pattern;
use super::place::Form;
use super::storage::NodeId;
use super::value::Value;
use super::{Lowered, Lowering, Stop, UNREACHABLE};
use crate::front::Site;
use crate::ir::{self, Exit, Inst, Label};
use anykern_syntax::{Arm, Block, Expr, ExprKind, LabelId, Pattern, SiteId, Statement};

/// A `match` with more arms is a list of tests, since drivers limit how deep blocks nest.
const MAX_NESTED_ARMS: usize = 12;

/// What leads to a [`Target`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    /// With the name of the return type.
    Return(Option<&'static str>),
    Break(LabelId),
    Continue(LabelId),
    /// Nothing that the user can write.
    Internal,
}

/// The end of something that can be left early.
pub(super) struct Target {
    way: Way,
    pub(super) label: Label,
    /// Whether anything leaves this way.
    pub(super) used: bool,
    /// Holds what it is left with, unless that is `()`.
    pub(super) result: Option<NodeId>,
}

fn has_let(condition: &Expr) -> bool {
    match &condition.kind {
        ExprKind::And { left, right } => has_let(left) || has_let(right),
        kind => matches!(kind, ExprKind::Let { .. }),
    }
}

/// An arm, or one of the alternatives that its pattern has been split into.
type Case<'a> = (Pattern, &'a Arm);

impl Lowering {
    pub(super) fn control(&mut self, expr: &Expr) -> Lowered {
        match &expr.kind {
            ExprKind::Block { label: None, block } => self.block(block),
            ExprKind::Block { label: Some(label), block } => {
                self.leavable(Way::Break(*label), |this, _| this.block(block))
            }
            ExprKind::And { left, right } => {
                let left = self.test(left)?;
                self.and_then(left, |this| this.test(right)).map(Value::bool)
            }
            ExprKind::Or { left, right } => {
                let left = self.test(left)?;
                self.or_else(left, |this| this.test(right)).map(Value::bool)
            }
            ExprKind::If { condition, then, otherwise } => {
                self.if_else(condition, then, otherwise.as_deref())
            }
            ExprKind::Match { scrutinee, arms } => self.match_arms(scrutinee, arms),
            ExprKind::Loop { label, body } => self.endless_loop(*label, body),
            ExprKind::While { label, condition, body } => self.while_loop(*label, condition, body),
            ExprKind::For { label, pattern, iterable, body } => {
                self.for_loop(*label, pattern, iterable, body)
            }
            ExprKind::Break { label, value } => self.jump(Way::Break(*label), value.as_deref()),
            ExprKind::Continue { label } => self.jump(Way::Continue(*label), None),
            ExprKind::Return { value } => self.jump(self.frame.targets[0].way, value.as_deref()),
            ExprKind::Try { operand, convert } => self.try_operator(operand, *convert),
            _ => self.reject("kernels cannot contain this expression here"),
        }
    }

    pub(super) fn test(&mut self, condition: &Expr) -> Lowered<ir::Value> {
        let value = self.expr(condition)?;
        Ok(self.scalar(&value)?.ir)
    }

    pub(super) fn block(&mut self, block: &Block) -> Lowered {
        block.statements.iter().try_for_each(|statement| self.statement(statement))?;
        block.tail.as_ref().map_or(Ok(Value::unit()), |tail| self.expr(tail))
    }

    fn statement(&mut self, statement: &Statement) -> Lowered<()> {
        if let Statement::Let { target, init: Some(init), .. } = statement
            && self.declare_shared(&target.pattern, init)?
        {
            return Ok(());
        }
        match statement {
            Statement::Expr { expr } => self.expr(expr).map(drop),
            Statement::Let { target, init: None, .. } => {
                self.declare_unset(&target.pattern);
                Ok(())
            }
            Statement::Let { target, init: Some(init), .. } if target.ty.is_some() => {
                let value = self.expr(init)?;
                self.bind_typed(target, value)
            }
            Statement::Let { target, init: Some(init), otherwise } => {
                let place = self.place(init, pattern::use_of(&target.pattern))?;
                if let Some(otherwise) = otherwise {
                    let matches = self.matches(&target.pattern, &place)?;
                    self.branch(
                        matches,
                        |_| Ok(Value::unit()),
                        |this| this.expr(otherwise).and(Err(UNREACHABLE)),
                    )?;
                }
                self.on_line(init.at, |this| this.bind(&target.pattern, &place))
            }
        }
    }

    /// Opens a target, and gives its position.
    pub(super) fn open_target(&mut self, way: Way) -> usize {
        self.frame.targets.push(Target {
            way,
            label: self.b.function.new_label(),
            used: false,
            result: None,
        });
        self.frame.targets.len() - 1
    }

    /// Runs `body`, which gets the position of a target just after itself.
    pub(super) fn leavable(
        &mut self,
        way: Way,
        body: impl FnOnce(&mut Self, usize) -> Lowered,
    ) -> Lowered {
        let position = self.open_target(way);
        let (statements, result) = self.capture(|this| match body(this, position) {
            Ok(value) if this.frame.targets[position].used => this.leave(position, value),
            other => other,
        });
        let target = self.frame.targets.pop().expect("opened above");
        match result {
            Err(Stop::Exit(exit)) if target.used => {
                let body = ir::Block { statements, exit };
                self.finish_target(
                    &target,
                    Inst::Scope { label: target.label, body, results: Vec::new() },
                )
            }
            other => {
                self.b.extend(statements);
                other
            }
        }
    }

    /// Appends the scope or the loop of a target, and gives what it was left with.
    pub(super) fn finish_target(&mut self, target: &Target, inst: Inst) -> Lowered {
        target.result.into_iter().for_each(|node| self.forget(node));
        self.b.push(inst);
        target.result.map_or(Ok(Value::unit()), |node| self.freeze(node))
    }

    /// Goes to a target with a value. It never gives one.
    pub(super) fn leave(&mut self, position: usize, mut value: Value) -> Lowered {
        if let Way::Return(Some(ty)) = self.frame.targets[position].way {
            value = self.coerce(value, ty)?;
        }
        if value != Value::unit() {
            let node = *self.frame.targets[position]
                .result
                .get_or_insert_with(|| self.nodes.variable("result"));
            let place = self.whole(node);
            self.store(&place, &value)?;
        }
        let target = &mut self.frame.targets[position];
        target.used = true;
        Err(Stop::Exit(Exit::Break(target.label, Vec::new())))
    }

    /// Goes to a target, unless the condition holds.
    pub(super) fn require(&mut self, condition: ir::Value, position: usize) -> Lowered<()> {
        self.branch(condition, |_| Ok(Value::unit()), |this| this.leave(position, Value::unit()))
            .map(drop)
    }

    fn jump(&mut self, way: Way, value: Option<&Expr>) -> Lowered {
        let value = value.map_or(Ok(Value::unit()), |value| self.expr(value))?;
        match self.frame.targets.iter().rposition(|target| target.way == way) {
            Some(position) => self.leave(position, value),
            None => self.reject("kernels cannot leave a loop from here"),
        }
    }

    fn try_operator(&mut self, operand: &Expr, convert: Option<SiteId>) -> Lowered {
        let convert = convert.filter(|&site| matches!(self.site(site), Site::Operator(_)));
        let place = self.place(operand, Use::Read)?;
        let Form::Enum(adt) = self.form(&place)? else {
            return self.mismatch("an `Option` or a `Result`");
        };
        let success = usize::from(adt.variants[0].name == "None");
        let (failure, succeeded) = (1 - success, self.is_variant(&place, success)?);
        let field = |this: &mut Self, variant| {
            this.field(&place, variant, 0).and_then(|field| this.load(&field))
        };
        self.branch(
            succeeded,
            |this| field(this, success),
            |this| {
                let fields = adt.variants[failure]
                    .fields
                    .iter()
                    .map(|_| match field(this, failure)? {
                        error if convert.is_none() => Ok(error),
                        error => this.invoke(&this.function("from", convert), vec![error]),
                    })
                    .collect::<Lowered<_>>()?;
                let value = this.variant(adt, failure, fields);
                this.leave(0, value)
            },
        )
    }

    /// Goes to a target unless a condition holds, and binds its patterns.
    pub(super) fn require_all(&mut self, condition: &Expr, failure: usize) -> Lowered<()> {
        match &condition.kind {
            ExprKind::And { left, right } if has_let(condition) => {
                self.require_all(left, failure)?;
                self.require_all(right, failure)
            }
            ExprKind::Let { pattern, scrutinee } => {
                let place = self.place(scrutinee, pattern::use_of(pattern))?;
                let matches = self.matches(pattern, &place)?;
                self.require(matches, failure)?;
                self.bind(pattern, &place)
            }
            _ => {
                let holds = self.test(condition)?;
                self.require(holds, failure)
            }
        }
    }

    fn if_else(&mut self, condition: &Expr, then: &Block, otherwise: Option<&Expr>) -> Lowered {
        let otherwise =
            |this: &mut Self| otherwise.map_or(Ok(Value::unit()), |otherwise| this.expr(otherwise));
        if let ExprKind::Let { pattern, scrutinee } = &condition.kind {
            let place = self.place(scrutinee, pattern::use_of(pattern))?;
            let matches = self.matches(pattern, &place)?;
            return self.branch(
                matches,
                |this| this.bind(pattern, &place).and_then(|()| this.block(then)),
                otherwise,
            );
        }
        if !has_let(condition) {
            let holds = self.test(condition)?;
            return self.branch(holds, |this| this.block(then), otherwise);
        }
        self.leavable(Way::Internal, |this, done| {
            this.leavable(Way::Internal, |this, failure| {
                this.require_all(condition, failure)?;
                this.block(then).and_then(|value| this.leave(done, value))
            })?;
            otherwise(this)
        })
    }

    fn match_arms(&mut self, scrutinee: &Expr, arms: &[Arm]) -> Lowered {
        let writes = arms.iter().any(|arm| pattern::use_of(&arm.pattern) == Use::Write);
        let place = &self.place(scrutinee, Use::writing_if(writes))?;
        // A guard is tried again for each alternative that binds differently.
        let split = |arm: &Arm| {
            if arm.guard.is_some() {
                pattern::alternatives(&arm.pattern)
            } else {
                vec![arm.pattern.clone()]
            }
        };
        let cases: Vec<Case<'_>> = arms
            .iter()
            .flat_map(|arm| split(arm).into_iter().map(move |pattern| (pattern, arm)))
            .collect();
        if cases.len() <= MAX_NESTED_ARMS && !arms.iter().flat_map(|arm| &arm.guard).any(has_let) {
            return self.nested_cases(&cases, place);
        }
        self.leavable(Way::Internal, |this, done| {
            let (last, others) = cases.split_last().ok_or(UNREACHABLE)?;
            for (pattern, arm) in others {
                this.leavable(Way::Internal, |this, failure| {
                    let matches = this.matches(pattern, place)?;
                    this.require(matches, failure)?;
                    this.bind(pattern, place)?;
                    arm.guard.iter().try_for_each(|guard| this.require_all(guard, failure))?;
                    this.expr(&arm.body).and_then(|value| this.leave(done, value))
                })?;
            }
            this.nested_cases(std::slice::from_ref(last), place)
        })
    }

    fn nested_cases(&mut self, cases: &[Case<'_>], place: &super::Place) -> Lowered {
        let Some(((pattern, arm), rest)) = cases.split_first() else {
            return self.changed_while_matched();
        };
        let taken = |this: &mut Self| this.bind(pattern, place).and_then(|()| this.expr(&arm.body));
        // The arms are exhaustive. Yet under a race they can all fail, and a length must be tested.
        if rest.is_empty() && arm.guard.is_none() && !pattern::has_slice(pattern) {
            return taken(self);
        }
        let mut matches = self.matches(pattern, place)?;
        if let Some(guard) = &arm.guard {
            matches = self.and_then(matches, |this| {
                this.bind(pattern, place).and_then(|()| this.test(guard))
            })?;
        }
        self.branch(matches, taken, |this| this.nested_cases(rest, place))
    }
}
