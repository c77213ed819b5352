//! Random chains of the operations that the target joins into one instruction.

use super::{assert_as_interpreted, devices};
use crate::compile::Tuning;
use anykern_core::ir::{
    Access, Address, Binary, Builder, Cell, Compare, Convert, Exit, Module, Op, Space, Type, Unary,
    Value,
};
use anykern_core::testing::{self, Case, Rng};

const THREADS: u32 = 64;
const INPUTS: u32 = 4;

/// The next link of a chain, which may fall back on the one before the last.
fn link(b: &mut Builder, rng: &mut Rng, inputs: &[Value], [older, last]: [Value; 2]) -> Value {
    let ty = b.ty(last);
    let less = if ty.is_float() { Compare::Lt } else { Compare::LtS };
    let mut condition = b.compare(less, rng.pick(inputs), rng.pick(inputs));
    if rng.percent(30) {
        condition = b.unary(Unary::Not, condition);
    }
    let (op, other) = (rng.pick(&[Binary::Add, Binary::Sub, Binary::Mul]), rng.pick(inputs));
    match rng.below(7) {
        5 => {
            let smaller = b.compare(less, last, other);
            let (yes, no) = rng.pick(&[(last, other), (other, last)]);
            b.select(smaller, yes, no)
        }
        6 => {
            let changed = match ty.is_float() && rng.percent(50) {
                true => b.op(ty, Op::Fma(other, older, last)),
                false => b.binary(op, last, other),
            };
            let also = b.compare(less, older, other);
            let inner = b.select(also, changed, last);
            b.select(condition, inner, last)
        }
        0 => b.binary(op, last, other),
        1 => b.select(condition, last, older),
        2 => {
            let (left, right) = rng.pick(&[(last, other), (other, last)]);
            let changed = b.binary(op, left, right);
            b.select(condition, changed, last)
        }
        _ if ty.is_float() => {
            let operands = [last, other, older];
            let [x, y, z] =
                operands.map(|x| if rng.percent(50) { b.unary(Unary::Neg, x) } else { x });
            b.op(ty, Op::Fma(x, y, z))
        }
        _ => {
            let one = b.convert(Convert::ZeroExtend, condition, ty);
            b.binary(Binary::Add, last, one)
        }
    }
}

fn case(seed: u64) -> Case {
    let mut rng = Rng::new(seed);
    let cell = rng.pick(&[Cell::I32, Cell::I64, Cell::F32, Cell::F64]);
    let mut module = Module { group: [THREADS, 1, 1], ..Module::new("idioms") };
    let memory = module.add_memory("data", Space::Global { binding: 0, access: Access::Own });
    let mut b = Builder::new("idioms");
    let index = b.op(Type::I32, Op::LocalId(0));
    let field =
        |n| Address { memory, cell, index, stride: INPUTS * cell.size(), offset: n * cell.size() };
    let inputs: Vec<Value> = (0..INPUTS).map(|n| b.load(field(n))).collect();
    for n in 0..rng.pick(&[INPUTS - 1, INPUTS]) {
        let mut ends = [inputs[0], inputs[1]];
        (0..6).for_each(|_| ends = [ends[1], link(&mut b, &mut rng, &inputs, ends)]);
        let cells = b.binary_with(Binary::Mul, index, INPUTS.into());
        let position = b.binary_with(Binary::Add, cells, n.into());
        b.store(rng.pick(&[field(n), Address::element(memory, cell, position)]), ends[1]);
    }
    module.add_function(b.finish(Exit::Return(Vec::new())));

    let bytes = (0..THREADS * INPUTS).flat_map(|_| {
        let number = f64::from(rng.below(400)) / 100.0 - 2.0;
        let bits = match cell {
            Cell::F32 => (number as f32).to_bits().into(),
            Cell::F64 => number.to_bits(),
            _ => rng.bits(),
        };
        bits.to_le_bytes().into_iter().take(cell.size() as usize)
    });
    Case::device(module, &[], vec![bytes.collect()], [1; 3])
}

#[test]
fn joined_operations_keep_their_meaning() {
    let devices = devices(Tuning { vectors: Some(1), ..Tuning::default() });
    testing::seeds(0..60).for_each(|seed| assert_as_interpreted(&devices, &case(seed), seed));
}
