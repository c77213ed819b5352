//! Statements and control flow.
//!
//! An exit that C's `break` or `continue` cannot make is a `goto`. The flow stays reducible, which
//! is all that OpenCL asks.

use super::function::{FunctionEmitter, Target};
use super::type_name;
use anykern_core::backend::DriverError;
use anykern_core::ir::{Block, Exit, Inst, Label, Value};
use std::collections::HashSet;

/// Clang refuses more than 256 open brackets, so constructs below this depth use labels instead.
const MAX_BRACES: u32 = 64;

type Emitted = Result<(), DriverError>;

impl<'a> FunctionEmitter<'a> {
    /// Spells a block. A `Yield` sets `yielded`. It needs no jump, and nor does an exit to the same
    /// place as `natural`, which is where the bottom of the block leads.
    pub(super) fn block(
        &mut self,
        block: &'a Block,
        yielded: &[Value],
        natural: Option<&Exit>,
    ) -> Emitted {
        for statement in &block.statements {
            self.source_line(statement.at);
            self.inst(&statement.inst)?;
        }
        match &block.exit {
            Exit::Yield(values) => self.assign(yielded, values),
            Exit::Break(label, values) => {
                self.assign(self.targets[label.index()].results, values);
                if self.innermost_loop == Some(*label) {
                    self.out.line("break;");
                } else if !matches!(natural, Some(Exit::Break(to, _)) if to == label) {
                    self.targets[label.index()].jumped_to_end = true;
                    self.out.line(format_args!("goto end{};", label.0));
                }
            }
            Exit::Continue(label, values) => {
                self.assign(self.targets[label.index()].params, values);
                if matches!(natural, Some(Exit::Continue(to, _)) if to == label) {
                } else if self.innermost_loop == Some(*label) {
                    self.out.line("continue;");
                } else {
                    self.targets[label.index()].jumped_to_next = true;
                    self.out.line(format_args!("goto next{};", label.0));
                }
            }
            Exit::Return(_) if natural == Some(&block.exit) => {}
            Exit::Return(values) => self.leave(values),
            Exit::Unreachable => return Err(not_lowered("an unreachable exit")),
        }
        Ok(())
    }

    fn inst(&mut self, inst: &'a Inst) -> Emitted {
        match inst {
            Inst::Let(result, op) => {
                let expression = self.operation(self.function.ty(*result), *op);
                self.define(*result, expression);
            }
            Inst::Load { address, results } => self.load(address, results),
            Inst::Store { address, values } => self.store(address, values),
            Inst::Atomic { op, address, operand, result } => {
                self.atomic(*op, address, *operand, *result);
            }
            Inst::Forget(_) => {}
            Inst::Barrier => self.out.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"),
            Inst::Check { .. } => return Err(not_lowered("a check")),
            Inst::Host { .. } => return Err(not_lowered("a call of the host")),
            Inst::Call { function, args, results } => self.call(*function, args, results),
            Inst::If { condition, then, otherwise, results } => {
                self.declare(results);
                self.branch(*condition, then, otherwise, results)?;
            }
            Inst::Loop { label, params, initial, body, results } => {
                self.declare(results);
                for (&param, &value) in params.iter().zip(initial) {
                    let value = self.operand(value);
                    self.define(param, value);
                }
                self.targets[label.index()] = Target { params, results, ..Target::default() };
                self.repeat(*label, body)?;
                self.end(*label);
            }
            Inst::Scope { label, body, results } => {
                self.declare(results);
                self.targets[label.index()] = Target { results, ..Target::default() };
                self.block(body, &[], Some(&Exit::Break(*label, Vec::new())))?;
                self.end(*label);
            }
        }
        Ok(())
    }

    fn end(&mut self, label: Label) {
        if self.targets[label.index()].jumped_to_end {
            self.out.line(format_args!("end{}:;", label.0));
        }
    }

    fn repeat(&mut self, label: Label, body: &'a Block) -> Emitted {
        if self.depth == MAX_BRACES {
            self.out.line(format_args!("next{}:;", label.0));
            return self.block(body, &[], None);
        }
        self.out.open("for (;;) {");
        self.depth += 1;
        let outer = self.innermost_loop.replace(label);
        self.block(body, &[], Some(&Exit::Continue(label, Vec::new())))?;
        if self.targets[label.index()].jumped_to_next {
            self.out.line(format_args!("next{}:;", label.0));
        }
        self.innermost_loop = outer;
        self.depth -= 1;
        self.out.close("}");
        Ok(())
    }

    fn branch(
        &mut self,
        condition: Value,
        then: &'a Block,
        otherwise: &'a Block,
        results: &[Value],
    ) -> Emitted {
        let does_nothing =
            |arm: &Block| arm.statements.is_empty() && arm.exit == Exit::Yield(vec![]);
        let yields = |arm: &Block| matches!(arm.exit, Exit::Yield(_));
        // An arm that leaves goes first, so that the other needs no braces.
        let swapped = does_nothing(then) || (yields(then) && !yields(otherwise));
        let (first, second) = if swapped { (otherwise, then) } else { (then, otherwise) };
        let (enter, skip) = if swapped { ("!", "") } else { ("", "!") };
        let condition = self.operand(condition);

        if self.depth == MAX_BRACES {
            let (middle, end) = (self.fresh("else"), self.fresh("endif"));
            self.out.line(format_args!("if ({skip}{condition}) goto {middle};"));
            self.block(first, results, None)?;
            self.out.line(format_args!("goto {end};"));
            self.out.line(format_args!("{middle}:;"));
            self.block(second, results, None)?;
            self.out.line(format_args!("{end}:;"));
            return Ok(());
        }
        self.out.open(format_args!("if ({enter}{condition}) {{"));
        self.depth += 1;
        self.block(first, results, None)?;
        let has_else = yields(first) && !does_nothing(second);
        if has_else {
            self.out.reopen("} else {");
            self.block(second, results, None)?;
        }
        self.depth -= 1;
        self.out.close("}");
        if has_else { Ok(()) } else { self.block(second, results, None) }
    }

    /// Sets all the targets at once: a source that is also a target is saved first.
    fn assign(&mut self, targets: &[Value], sources: &[Value]) {
        let changes = targets.iter().zip(sources).filter(|(target, source)| target != source);
        let overwritten: HashSet<_> = changes.clone().map(|(target, _)| target).collect();
        let mut moves = Vec::new();
        for (&target, source) in changes {
            let mut from = self.operand(*source);
            if overwritten.contains(source) {
                let (ty, saved) = (type_name(self.function.ty(target)), self.fresh("saved"));
                self.out.line(format_args!("{ty} {saved} = {from};"));
                from = saved;
            }
            moves.push(format!("{} = {from};", self.operand(target)));
        }
        moves.iter().for_each(|line| self.out.line(line));
    }
}

fn not_lowered(what: &str) -> DriverError {
    DriverError::Bug(format!("{what} reached the OpenCL emitter"))
}
