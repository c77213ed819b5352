//! Follows one thread through a module without its arrays, to see where it would access them.
//!
//! What comes from memory is unknown, so both arms of a test of it are taken. A loop runs once.

use crate::interpret::evaluate;
use crate::ir::{Block, Exit, Function, Inst, Label, Module, Statement, Value};

/// Calls within calls can make a path far longer than its module.
const MAX_STEPS: usize = 20_000;

/// The bits of a value, if they are known.
type Bits = Option<u64>;

/// The loads and stores whose index is known, each with that index.
pub(super) fn accesses(module: &Module, inputs: Vec<Bits>) -> Vec<(&Statement, u64)> {
    let mut walker = Walker { module, accesses: Vec::new(), steps: 0, doubts: 0 };
    walker.call(module.function(module.entry), inputs);
    walker.accesses
}

struct Walker<'a> {
    module: &'a Module,
    accesses: Vec<(&'a Statement, u64)>,
    steps: usize,
    /// How many arms so far may have left their blocks, and were taken not to.
    doubts: usize,
}

/// How a block was left.
enum Left {
    Yield(Vec<Bits>),
    Break(Label, Vec<Bits>),
    Continue(Label),
    Return(Vec<Bits>),
}

struct Frame<'a> {
    function: &'a Function,
    values: Vec<Bits>,
}

impl Frame<'_> {
    fn get(&self, value: Value) -> Bits {
        self.function.as_constant(value).or(self.values[value.index()])
    }

    fn get_all(&self, values: &[Value]) -> Vec<Bits> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn set_all(&mut self, values: &[Value], bits: Vec<Bits>) {
        for (&value, bits) in values.iter().zip(bits) {
            self.values[value.index()] = bits.map(|bits| bits & self.function.ty(value).mask());
        }
    }
}

impl<'a> Walker<'a> {
    /// An empty list stands for results that are all unknown, here and below.
    fn call(&mut self, function: &'a Function, args: Vec<Bits>) -> Vec<Bits> {
        let mut frame = Frame { function, values: vec![None; function.value_count()] };
        frame.set_all(&function.params, args);
        let doubts = self.doubts;
        match self.block(&mut frame, &function.body) {
            Left::Return(results) if self.doubts == doubts => results,
            _ => Vec::new(),
        }
    }

    fn block(&mut self, frame: &mut Frame<'a>, block: &'a Block) -> Left {
        for statement in &block.statements {
            self.steps += 1;
            if self.steps > MAX_STEPS {
                return Left::Return(Vec::new());
            }
            match self.statement(frame, statement) {
                Left::Yield(results) => frame.set_all(statement.inst.results(), results),
                left => return left,
            }
        }
        let values = frame.get_all(block.exit.values());
        match block.exit {
            Exit::Yield(_) => Left::Yield(values),
            Exit::Break(label, _) => Left::Break(label, values),
            Exit::Continue(label, _) => Left::Continue(label),
            Exit::Return(_) | Exit::Unreachable => Left::Return(values),
        }
    }

    fn statement(&mut self, frame: &mut Frame<'a>, statement: &'a Statement) -> Left {
        let (function, unknown) = (frame.function, Left::Yield(Vec::new()));
        match &statement.inst {
            &Inst::Let(result, op) => {
                let mut known = true;
                op.operands(|&operand| known &= frame.get(operand).is_some());
                let operand = |value| (function.ty(value), frame.get(value).unwrap_or(0));
                Left::Yield(vec![evaluate(op, function.ty(result), operand).filter(|_| known)])
            }
            Inst::Load { address, .. } | Inst::Store { address, .. } => {
                self.accesses.extend(frame.get(address.index).map(|index| (statement, index)));
                unknown
            }
            Inst::Call { function, args, .. } => {
                Left::Yield(self.call(self.module.function(*function), frame.get_all(args)))
            }
            Inst::If { condition, then, otherwise, .. } => match frame.get(*condition) {
                Some(holds) => self.block(frame, if holds != 0 { then } else { otherwise }),
                None => match [then, otherwise].map(|arm| self.block(frame, arm)) {
                    [Left::Yield(_), Left::Yield(_)] => unknown,
                    [goes_on @ Left::Yield(_), _] | [_, goes_on] => {
                        self.doubts += 1;
                        goes_on
                    }
                },
            },
            Inst::Loop { label, params, initial, body, .. } => {
                frame.set_all(params, frame.get_all(initial));
                self.labelled(frame, *label, body)
            }
            Inst::Scope { label, body, .. } => self.labelled(frame, *label, body),
            Inst::Atomic { .. }
            | Inst::Forget(_)
            | Inst::Barrier
            | Inst::Check { .. }
            | Inst::Host { .. } => unknown,
        }
    }

    fn labelled(&mut self, frame: &mut Frame<'a>, label: Label, body: &'a Block) -> Left {
        let doubts = self.doubts;
        match self.block(frame, body) {
            _ if self.doubts != doubts => Left::Yield(Vec::new()),
            Left::Break(target, results) if target == label => Left::Yield(results),
            Left::Continue(target) if target == label => {
                // A later turn may leave for anywhere.
                self.doubts += 1;
                Left::Yield(Vec::new())
            }
            left => left,
        }
    }
}
