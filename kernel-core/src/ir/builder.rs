//! Writes a function statement by statement.

use super::{
    Address, AtomicOp, Binary, Block, Compare, Convert, Exit, Function, FunctionId, Inst, Label,
    Location, Op, Statement, Type, Unary, Value,
};

/// Appends to the innermost of a stack of open blocks. It folds nothing.
#[derive(Debug)]
pub struct Builder {
    /// The function so far. Its body is set by [`finish`](Builder::finish).
    pub function: Function,
    /// The line that new statements are given.
    pub at: Location,
    open: Vec<Vec<Statement>>,
}

impl Builder {
    /// Starts an empty function.
    pub fn new(name: impl Into<String>) -> Self {
        Builder::rewriting(Function::new(name))
    }

    /// Starts a new body for a function, which keeps its parameters, values and labels.
    pub fn rewriting(function: Function) -> Self {
        Builder { function, at: Location::default(), open: vec![Vec::new()] }
    }

    /// Ends the body.
    pub fn finish(mut self, exit: Exit) -> Function {
        self.function.body = self.close(exit);
        self.function
    }

    /// Ends the body by returning these values, whose types become the function's results.
    pub fn finish_returning(mut self, values: Vec<Value>) -> Function {
        self.function.results = values.iter().map(|&value| self.ty(value)).collect();
        self.finish(Exit::Return(values))
    }

    /// Adds a parameter.
    pub fn param(&mut self, ty: Type) -> Value {
        let value = self.function.new_value(ty);
        self.function.params.push(value);
        value
    }

    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// The constant with the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    /// Opens a block, which takes all statements until it is closed.
    pub fn open(&mut self) {
        self.open.push(Vec::new());
    }

    /// Closes the innermost block.
    pub fn close(&mut self, exit: Exit) -> Block {
        Block { statements: self.open.pop().expect("a block is open"), exit }
    }

    /// Builds a block.
    pub fn block(&mut self, body: impl FnOnce(&mut Self) -> Exit) -> Block {
        self.open();
        let exit = body(self);
        self.close(exit)
    }

    /// The number of open blocks.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Appends an instruction.
    pub fn push(&mut self, inst: Inst) {
        self.push_at_depth(self.depth(), inst);
    }

    /// Appends to the block that was innermost at this depth, ahead of all blocks open inside it.
    pub fn push_at_depth(&mut self, depth: usize, inst: Inst) {
        self.open[depth - 1].push(Statement { inst, at: self.at });
    }

    /// Appends statements that already have their lines.
    pub fn extend(&mut self, statements: Vec<Statement>) {
        self.open.last_mut().expect("a block is open").extend(statements);
    }

    /// Appends an operation whose result has this type.
    pub fn op(&mut self, ty: Type, op: Op) -> Value {
        let result = self.function.new_value(ty);
        self.push(Inst::Let(result, op));
        result
    }

    /// Appends an [`Op::Unary`].
    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.op(self.ty(a), Op::Unary(op, a))
    }

    /// Appends an [`Op::Binary`].
    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.op(self.ty(a), Op::Binary(op, a, b))
    }

    /// Appends an [`Op::Binary`] whose right operand is the constant with these bits.
    pub fn binary_with(&mut self, op: Binary, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    /// Appends an [`Op::Compare`].
    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.op(Type::Bool, Op::Compare(op, a, b))
    }

    /// Appends an [`Op::Compare`] whose right operand is the constant with these bits.
    pub fn compare_with(&mut self, op: Compare, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.compare(op, a, b)
    }

    /// Appends an [`Op::Convert`].
    pub fn convert(&mut self, op: Convert, a: Value, to: Type) -> Value {
        self.op(to, Op::Convert(op, a))
    }

    /// Appends an [`Op::Select`].
    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.op(self.ty(then), Op::Select(condition, then, otherwise))
    }

    /// Loads one cell.
    pub fn load(&mut self, address: Address) -> Value {
        let result = self.function.new_value(address.cell.ty());
        self.push(Inst::Load { address, results: vec![result] });
        result
    }

    /// Stores one cell.
    pub fn store(&mut self, address: Address, value: Value) {
        self.push(Inst::Store { address, values: vec![value] });
    }

    /// Appends an atomic operation, and gives what the cell held before.
    pub fn atomic(&mut self, op: AtomicOp, address: Address, operand: Value) -> Value {
        let result = self.function.new_value(address.cell.ty());
        self.push(Inst::Atomic { op, address, operand, result });
        result
    }

    /// Calls a function whose results have these types.
    pub fn call(&mut self, function: FunctionId, args: Vec<Value>, types: &[Type]) -> Vec<Value> {
        let results = self.new_values(types);
        self.push(Inst::Call { function, args, results: results.clone() });
        results
    }

    /// Appends an `If` whose results have these types.
    pub fn if_else(
        &mut self,
        condition: Value,
        types: &[Type],
        then: impl FnOnce(&mut Self) -> Exit,
        otherwise: impl FnOnce(&mut Self) -> Exit,
    ) -> Vec<Value> {
        let (then, otherwise) = (self.block(then), self.block(otherwise));
        let results = self.new_values(types);
        self.push(Inst::If { condition, then, otherwise, results: results.clone() });
        results
    }

    /// Appends an `If` with no results and nothing in its second arm.
    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self) -> Exit) {
        self.if_else(condition, &[], then, |_| Exit::Yield(Vec::new()));
    }

    /// Appends a `Loop` whose results have these types. The body gets its label and parameters.
    pub fn repeat(
        &mut self,
        initial: Vec<Value>,
        types: &[Type],
        body: impl FnOnce(&mut Self, Label, &[Value]) -> Exit,
    ) -> Vec<Value> {
        let label = self.function.new_label();
        let params = self.new_values(&initial.iter().map(|&v| self.ty(v)).collect::<Vec<_>>());
        let body = self.block(|b| body(b, label, &params));
        let results = self.new_values(types);
        self.push(Inst::Loop { label, params, initial, body, results: results.clone() });
        results
    }

    /// Appends a `Scope` whose results have these types. The body gets its label.
    pub fn scope(
        &mut self,
        types: &[Type],
        body: impl FnOnce(&mut Self, Label) -> Exit,
    ) -> Vec<Value> {
        let label = self.function.new_label();
        let body = self.block(|b| body(b, label));
        let results = self.new_values(types);
        self.push(Inst::Scope { label, body, results: results.clone() });
        results
    }

    /// Values that the caller has yet to define.
    pub fn new_values(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.function.new_value(ty)).collect()
    }
}
