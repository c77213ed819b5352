//! Statements, and structured control flow as branches.

use super::function::FunctionEmitter;
use super::registers::storage;
use anykern_core::backend::DriverError;
use anykern_core::ir::{Block, Exit, Inst, Label, Value};
use std::collections::HashSet;

type Emitted = Result<(), DriverError>;

impl<'a> FunctionEmitter<'a> {
    /// Spells a block. A `Yield` sets `yielded` and falls out of the bottom, and so does a `Break`
    /// to `ending`, the construct whose end comes next.
    pub(super) fn block(
        &mut self,
        block: &'a Block,
        yielded: &[Value],
        ending: Option<Label>,
    ) -> Emitted {
        for statement in &block.statements {
            self.source_line(statement.at);
            self.inst(&statement.inst)?;
        }
        match &block.exit {
            Exit::Yield(values) => self.assign(yielded, values),
            Exit::Break(label, values) => {
                self.assign(self.break_results[label.index()], values);
                if ending != Some(*label) {
                    put!(self, "bra $end{}", label.0);
                }
            }
            Exit::Continue(label, values) => {
                self.assign(self.loops.params(*label), values);
                self.step_addresses(*label);
                put!(self, "bra $loop{}", label.0);
            }
            Exit::Return(values) => self.leave(values),
            Exit::Unreachable => return Err(not_lowered("an unreachable exit")),
        }
        Ok(())
    }

    fn inst(&mut self, inst: &'a Inst) -> Emitted {
        match inst {
            Inst::Let(result, op) => self.operation(*result, *op),
            Inst::Load { address, results } => self.load(address, results),
            Inst::Store { address, values } => self.store(address, values),
            Inst::Atomic { op, address, operand, result } => {
                self.atomic(*op, address, *operand, *result);
            }
            Inst::Forget(_) => {}
            // From `bar.sync`, ptxas infers that the warp has already come together. Threads that
            // leave a loop with a volatile load early then overwrite registers that the rest share.
            Inst::Barrier => put!(self, "barrier.sync 0"),
            Inst::Check { .. } => return Err(not_lowered("a check")),
            Inst::Host { .. } => return Err(not_lowered("a call of the host")),
            Inst::Call { function, args, results } => self.call(*function, args, results),
            Inst::If { condition, then, otherwise, results } => {
                self.branch(*condition, then, otherwise, results)?;
            }
            Inst::Loop { label, params, initial, body, results } => {
                self.assign(params, initial);
                self.enter_loop(*label);
                self.label(&format!("$loop{}", label.0));
                self.labelled(*label, body, results)?;
                self.leave_loop();
            }
            Inst::Scope { label, body, results } => self.labelled(*label, body, results)?,
        }
        Ok(())
    }

    fn labelled(&mut self, label: Label, body: &'a Block, results: &'a [Value]) -> Emitted {
        self.break_results[label.index()] = results;
        self.block(body, &[], Some(label))?;
        self.label(&format!("$end{}", label.0));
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
        let (skip_if, first, second) =
            if does_nothing(then) { ("", otherwise, then) } else { ("!", then, otherwise) };
        let (number, condition) = (self.branches, self.operand(condition));
        self.branches += 1;

        put!(self, "@{skip_if}{condition} bra $else{number}");
        self.block(first, results, None)?;
        let jumps_over = matches!(first.exit, Exit::Yield(_)) && !does_nothing(second);
        if jumps_over {
            put!(self, "bra $endif{number}");
        }
        self.label(&format!("$else{number}"));
        self.block(second, results, None)?;
        if jumps_over {
            self.label(&format!("$endif{number}"));
        }
        Ok(())
    }

    /// Sets all the targets at once: a source that is also a target is saved first.
    fn assign(&mut self, targets: &[Value], sources: &[Value]) {
        let changes = targets.iter().zip(sources).filter(|(target, source)| target != source);
        let overwritten: HashSet<_> = changes.clone().map(|(target, _)| target).collect();
        let mut moves = Vec::new();
        for (&target, source) in changes {
            let (ty, mut from) = (self.function.ty(target), self.operand(*source));
            if overwritten.contains(source) {
                from = self.compute(ty, format_args!("mov.{}", storage(ty)), &[&from]);
            }
            moves.push((storage(ty), self.operand(target), from));
        }
        for (ty, to, from) in moves {
            put!(self, "mov.{ty} {to}, {from}");
        }
    }
}

fn not_lowered(what: &str) -> DriverError {
    DriverError::Bug(format!("{what} reached the PTX emitter"))
}
