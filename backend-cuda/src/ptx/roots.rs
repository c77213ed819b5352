//! Division by a square root, which costs less as one operation than as two.

use super::function::FunctionEmitter;
use super::registers::storage;
use anykern_core::ir::{Binary, Block, Function, Inst, Op, Type, Unary, Value};
use std::collections::HashMap;

/// The roots that nothing reads but a division which can take their operand instead. The driver
/// would not remove all of an unused one.
pub(super) fn joined(function: &Function, fast_math: bool) -> HashMap<Value, Value> {
    let mut roots = HashMap::new();
    function.body.walk(&mut |statement| {
        if let Inst::Let(root, Op::Unary(Unary::Sqrt, square)) = statement.inst {
            roots.insert(root, square);
        }
    });
    let takes_root = |a| fast_math || (function.ty(a) == Type::F32 && is_one(function, a));
    forget_needed(&function.body, &takes_root, &mut roots);
    roots
}

fn forget_needed(
    block: &Block,
    takes_root: &dyn Fn(Value) -> bool,
    roots: &mut HashMap<Value, Value>,
) {
    for statement in &block.statements {
        match statement.inst {
            Inst::Let(_, Op::Binary(Binary::Div, a, _)) if takes_root(a) => _ = roots.remove(&a),
            ref inst => inst.operands(|value| _ = roots.remove(value)),
        }
        statement.inst.blocks(|inner| forget_needed(inner, takes_root, roots));
    }
    block.exit.values().iter().for_each(|value| _ = roots.remove(value));
}

pub(super) fn is_one(function: &Function, float: Value) -> bool {
    let one = if function.ty(float) == Type::F32 { 1f32.to_bits().into() } else { 1f64.to_bits() };
    function.as_constant(float) == Some(one)
}

impl FunctionEmitter<'_> {
    pub(super) fn divide_by_root(&mut self, ty: Type, to: &str, a: Value, square: Value) {
        if !self.layout.module.fast_math {
            return self.reciprocal_of_root(to, square);
        }
        let (t, flush) = (storage(ty), if ty == Type::F32 { ".ftz" } else { "" });
        let square = self.in_register(square);
        put!(self, "rsqrt.approx{flush}.{t} {to}, {square}");
        if !is_one(self.function, a) {
            let a = self.operand(a);
            put!(self, "mul.{t} {to}, {a}, {to}");
        }
    }

    /// `1 / sqrt(x)` of `f32`, with both roundings. `sqrt.rn` and `rcp.rn` each take one step of
    /// Newton's from an estimate, behind a test for extreme operands. Here one test serves both.
    fn reciprocal_of_root(&mut self, to: &str, x: Value) {
        const ORDINARY: std::ops::RangeInclusive<u32> = 0x0d00_0000..=f32::MAX.to_bits();
        let x = self.in_register(x);
        let mut float = |name: &str, from: &[&str]| self.compute(Type::F32, name, from);
        let estimate = float("rsqrt.approx.ftz.f32", &[&x]);
        let rough = float("mul.rn.f32", &[&x, &estimate]);
        let slope = float("mul.rn.f32", &[&estimate, "0f3F000000"]);
        let negated = float("neg.f32", &[&rough]);
        let residue = float("fma.rn.f32", &[&negated, &rough, &x]);
        let root = float("fma.rn.f32", &[&residue, &slope, &rough]);
        let estimate = float("rcp.approx.ftz.f32", &[&root]);
        let negated = float("neg.f32", &[&estimate]);
        let residue = float("fma.rn.f32", &[&negated, &root, "0f3F800000"]);
        put!(self, "fma.rn.f32 {to}, {estimate}, {residue}, {estimate}");

        let [least, span] = [*ORDINARY.start(), ORDINARY.end() - ORDINARY.start()];
        let bits = self.compute(Type::I32, "mov.b32", &[&x]);
        let above = self.compute(Type::I32, "sub.s32", &[&bits, &least.to_string()]);
        let ordinary = self.compute(Type::Bool, "setp.le.u32", &[&above, &span.to_string()]);
        let done = format!("$ordinary{}", self.branches);
        self.branches += 1;
        put!(self, "@{ordinary} bra {done}");
        put!(self, "sqrt.rn.f32 {to}, {x}");
        put!(self, "rcp.rn.f32 {to}, {to}");
        self.label(&done);
    }
}
