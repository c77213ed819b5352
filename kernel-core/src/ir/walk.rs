//! Uniform access to the parts of operations, instructions and blocks.
//!
//! Each caller gets its own copy of these, so they use no iterator adapters, which are slow to build.

use super::{Address, AtomicOp, Block, Exit, Inst, Op, Statement, Value};

/// Writes an accessor twice, for `&self` and for `&mut self`, from one body.
macro_rules! shared_and_mut {
    ($(#[$doc:meta])* fn $name:ident, $name_mut:ident($this:ident, $f:ident: $item:ty) $body:block) => {
        $(#[$doc])*
        pub fn $name<'a>(&'a self, mut $f: impl FnMut(&'a $item)) {
            let $this = self;
            $body
        }

        $(#[$doc])*
        pub fn $name_mut<'a>(&'a mut self, mut $f: impl FnMut(&'a mut $item)) {
            let $this = self;
            $body
        }
    };
}

impl Op {
    shared_and_mut! {
        /// Visits the operands in order.
        fn operands, operands_mut(op, f: Value) {
            match op {
                Op::Unary(_, a) | Op::Convert(_, a) => f(a),
                Op::Binary(_, a, b) | Op::Compare(_, a, b) => _ = (f(a), f(b)),
                Op::Fma(a, b, c) | Op::Select(a, b, c) => _ = (f(a), f(b), f(c)),
                Op::GroupId(_) | Op::LocalId(_) => {}
            }
        }
    }
}

impl Inst {
    shared_and_mut! {
        /// Visits the values that this instruction reads, but not those that its blocks read.
        fn operands, operands_mut(inst, f: Value) {
            match inst {
                Inst::Let(_, Op::Unary(_, a) | Op::Convert(_, a)) => f(a),
                Inst::Let(_, Op::Binary(_, a, b) | Op::Compare(_, a, b)) => _ = (f(a), f(b)),
                Inst::Let(_, Op::Fma(a, b, c) | Op::Select(a, b, c)) => _ = (f(a), f(b), f(c)),
                Inst::Load { address: Address { index, .. }, .. } => f(index),
                Inst::Store { address: Address { index: first, .. }, values }
                | Inst::Check { condition: first, values, .. } => {
                    f(first);
                    for value in values {
                        f(value);
                    }
                }
                Inst::Atomic { op, address: Address { index, .. }, operand, .. } => {
                    f(index);
                    f(operand);
                    if let AtomicOp::CompareExchange(expected) = op {
                        f(expected);
                    }
                }
                Inst::Call { args: values, .. }
                | Inst::Host { args: values, .. }
                | Inst::Loop { initial: values, .. } => {
                    for value in values {
                        f(value);
                    }
                }
                Inst::If { condition, .. } => f(condition),
                Inst::Let(_, Op::GroupId(_) | Op::LocalId(_))
                | Inst::Forget(_)
                | Inst::Barrier
                | Inst::Scope { .. } => {}
            }
        }
    }

    shared_and_mut! {
        /// Visits the blocks directly inside this instruction.
        fn blocks, blocks_mut(inst, f: Block) {
            match inst {
                Inst::If { then, otherwise, .. } => _ = (f(then), f(otherwise)),
                Inst::Loop { body, .. } | Inst::Scope { body, .. } => f(body),
                _ => {}
            }
        }
    }

    /// The values that later statements of the block can use.
    pub fn results(&self) -> &[Value] {
        match self {
            Inst::Let(result, _) | Inst::Atomic { result, .. } => std::slice::from_ref(result),
            Inst::Load { results, .. }
            | Inst::Call { results, .. }
            | Inst::Host { results, .. }
            | Inst::If { results, .. }
            | Inst::Loop { results, .. }
            | Inst::Scope { results, .. } => results,
            Inst::Store { .. } | Inst::Forget(_) | Inst::Barrier | Inst::Check { .. } => &[],
        }
    }

    /// The place that a load, a store or an atomic accesses.
    pub fn address(&self) -> Option<&Address> {
        match self {
            Inst::Load { address, .. }
            | Inst::Store { address, .. }
            | Inst::Atomic { address, .. } => Some(address),
            _ => None,
        }
    }
}

impl Exit {
    /// The values that leave the block.
    pub fn values(&self) -> &[Value] {
        match self {
            Exit::Yield(v) | Exit::Break(_, v) | Exit::Continue(_, v) | Exit::Return(v) => v,
            Exit::Unreachable => &[],
        }
    }

    /// The values that leave the block.
    pub fn values_mut(&mut self) -> &mut [Value] {
        match self {
            Exit::Yield(v) | Exit::Break(_, v) | Exit::Continue(_, v) | Exit::Return(v) => v,
            Exit::Unreachable => &mut [],
        }
    }
}

impl Block {
    /// Visits every statement at any depth, each before those inside it.
    pub fn walk<'a>(&'a self, f: &mut impl FnMut(&'a Statement)) {
        for statement in &self.statements {
            f(statement);
            statement.inst.blocks(|block| block.walk(f));
        }
    }

    /// Visits this block and every block inside it, each after those inside it.
    pub fn walk_blocks_mut(&mut self, f: &mut impl FnMut(&mut Block)) {
        for statement in &mut self.statements {
            statement.inst.blocks_mut(|block| block.walk_blocks_mut(f));
        }
        f(self);
    }
}
