//! Two ways on, and one value where they meet.

use super::value::{Place, Value};
use super::{Lowered, Lowering, Stop, UNREACHABLE};
use crate::ir::{self, Block, Exit, Inst, Statement, Unary};
use std::rc::Rc;

impl Lowering {
    /// Runs `lower`, and gives the statements that it wrote in place of appending them.
    pub(super) fn capture<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (Vec<Statement>, T) {
        self.b.open();
        let result = lower(self);
        (self.b.close(Exit::Unreachable).statements, result)
    }

    /// A block that ends as `lower` says.
    pub(super) fn closed(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Lowered<Exit>,
    ) -> Lowered<Block> {
        match self.capture(lower) {
            (statements, Ok(exit) | Err(Stop::Exit(exit))) => Ok(Block { statements, exit }),
            (_, Err(rejection)) => Err(rejection),
        }
    }

    /// `if condition { then } else { otherwise }`.
    pub(super) fn branch(
        &mut self,
        condition: ir::Value,
        then: impl FnOnce(&mut Self) -> Lowered,
        otherwise: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        match self.b.function.as_constant(condition) {
            Some(0) => return otherwise(self),
            Some(_) => return then(self),
            None => {}
        }
        let first = self.capture(then);
        if let (_, Err(rejection @ Stop::Reject(..))) = first {
            return Err(rejection);
        }
        let second = self.capture(otherwise);
        self.meet(condition, first, second)
    }

    fn meet(
        &mut self,
        condition: ir::Value,
        first: (Vec<Statement>, Lowered),
        second: (Vec<Statement>, Lowered),
    ) -> Lowered {
        match (first, second) {
            ((_, Err(rejection @ Stop::Reject(..))), _)
            | (_, (_, Err(rejection @ Stop::Reject(..)))) => Err(rejection),
            ((then, Ok(a)), (otherwise, Ok(b))) => self.join(condition, [then, otherwise], [a, b]),
            ((statements, Err(Stop::Exit(exit))), (rest, result)) => {
                self.leave_if(condition, true, Block { statements, exit });
                self.b.extend(rest);
                result
            }
            ((rest, result), (statements, Err(Stop::Exit(exit)))) => {
                self.leave_if(condition, false, Block { statements, exit });
                self.b.extend(rest);
                result
            }
        }
    }

    /// Runs a block that does not come back, if the condition is `when`.
    fn leave_if(&mut self, condition: ir::Value, when: bool, mut block: Block) {
        if block.exit == Exit::Unreachable {
            // In trusted code, a panic is never reached.
            if self.options.trusted {
                return;
            }
            if let [Statement { inst: Inst::Check { condition: holds, .. }, .. }] =
                &mut block.statements[..]
                && self.b.function.as_constant(*holds) == Some(0)
            {
                *holds = if when { self.unary(Unary::Not, condition) } else { condition };
                return self.b.extend(block.statements);
            }
        }
        let stay = Block::new(Exit::Yield(Vec::new()));
        let (then, otherwise) = if when { (block, stay) } else { (stay, block) };
        self.b.push(Inst::If { condition, then, otherwise, results: Vec::new() });
    }

    /// `condition && rest`.
    pub(super) fn and_then(
        &mut self,
        condition: ir::Value,
        rest: impl FnOnce(&mut Self) -> Lowered<ir::Value>,
    ) -> Lowered<ir::Value> {
        let both = self.branch(
            condition,
            |this| rest(this).map(Value::bool),
            |this| Ok(Value::bool(this.truth(false))),
        )?;
        Ok(self.scalar(&both)?.ir)
    }

    /// `condition || rest`.
    pub(super) fn or_else(
        &mut self,
        condition: ir::Value,
        rest: impl FnOnce(&mut Self) -> Lowered<ir::Value>,
    ) -> Lowered<ir::Value> {
        let either = self.branch(
            condition,
            |this| Ok(Value::bool(this.truth(true))),
            |this| rest(this).map(Value::bool),
        )?;
        Ok(self.scalar(&either)?.ir)
    }

    fn join(
        &mut self,
        condition: ir::Value,
        arms: [Vec<Statement>; 2],
        [a, b]: [Value; 2],
    ) -> Lowered {
        let (shape, a_parts) = self.widen(&a, &b).split();
        let (b_shape, b_parts) = self.widen(&b, &a).split();
        if shape != b_shape {
            return self.join_in_memory(condition, arms, [a, b]);
        }
        let (mut parts, mut results, mut yields) =
            (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
        for (a, b) in a_parts.into_iter().zip(b_parts) {
            let constants = [a, b].map(|part| self.b.function.as_constant(part));
            if a == b {
                parts.push(a);
            } else if self.b.ty(a) == ir::Type::Bool && constants == [Some(1), Some(0)] {
                parts.push(condition);
            } else {
                results.push(self.b.function.new_value(self.b.ty(a)));
                parts.extend(results.last());
                yields[0].push(a);
                yields[1].push(b);
            }
        }
        self.push_if(condition, arms, yields, results);
        Ok(shape.filled(&parts))
    }

    fn push_if(
        &mut self,
        condition: ir::Value,
        [then, otherwise]: [Vec<Statement>; 2],
        [a, b]: [Vec<ir::Value>; 2],
        results: Vec<ir::Value>,
    ) {
        if !then.is_empty() || !otherwise.is_empty() || !results.is_empty() {
            let then = Block { statements: then, exit: Exit::Yield(a) };
            let otherwise = Block { statements: otherwise, exit: Exit::Yield(b) };
            self.b.push(Inst::If { condition, then, otherwise, results });
        }
    }

    /// For references to different places, and for different arrays.
    fn join_in_memory(
        &mut self,
        condition: ir::Value,
        mut arms: [Vec<Statement>; 2],
        values: [Value; 2],
    ) -> Lowered {
        let node = self.nodes.variable("chosen");
        let place = self.whole(node);
        for (arm, value) in arms.iter_mut().zip(&values) {
            let (stores, result) = self.capture(|this| this.store(&place, value));
            arm.extend(stores);
            match result {
                Err(Stop::Exit(_)) => return Err(UNREACHABLE),
                other => other?,
            }
        }
        self.forget(node);
        self.push_if(condition, arms, Default::default(), Vec::new());
        self.freeze(node)
    }

    /// `value`, with zeros for the variants that only `other` may be.
    fn widen(&mut self, value: &Value, other: &Value) -> Value {
        let all = |this: &mut Self, own: &[Value], others: &[Value]| -> Rc<[Value]> {
            own.iter().zip(others).map(|(own, other)| this.widen(own, other)).collect()
        };
        match (value, other) {
            (Value::Record(kind, own), Value::Record(_, others)) if own.len() == others.len() => {
                Value::Record(kind.clone(), all(self, own, others))
            }
            (Value::Enum(adt, tag, own), Value::Enum(_, _, others))
                if own.len() == others.len() =>
            {
                let variants = own.iter().zip(&others[..]).map(|pair| match pair {
                    (Some(own), Some(others)) => Some(all(self, own, others)),
                    (None, Some(others)) if !others.iter().any(reads_argument) => Some(
                        others
                            .iter()
                            .map(|other| other.map(&mut |part| self.b.constant(self.b.ty(part), 0)))
                            .collect(),
                    ),
                    (own, _) => own.clone(),
                });
                Value::Enum(adt, *tag, variants.collect())
            }
            _ => value.clone(),
        }
    }
}

/// Whether a copy of the value would load from an argument, where index 0 may not exist.
fn reads_argument(value: &Value) -> bool {
    match value {
        Value::Array(first, _) => match &**first {
            Place::Value(element) => reads_argument(element),
            first => matches!(first, Place::Global(_)),
        },
        _ => value.fields().any(reads_argument),
    }
}
