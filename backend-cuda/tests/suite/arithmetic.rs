//! Operations that are not spelt as their one obvious instruction.

use crate::assembler::assemble;
use anykern_core::ir::{
    Access, Address, AtomicOp, Binary, Builder, Cell, Compare, Convert, Exit, Module, Op, Space,
    Type, Unary,
};
use anykern_core::testing::{self, Case};

/// Counts the floats whose `1 / sqrt(x)` changes when the root has a second use, which keeps the
/// two operations apart. Each group of 256 takes one value of the upper 24 bits.
fn reciprocal_roots(groups: u32) -> Case {
    let mut module = Module { group: [256, 1, 1], ..Module::new("roots") };
    let wrong = module.add_memory("wrong", Space::Global { binding: 0, access: Access::Racy });
    let mut b = Builder::new("roots");
    let [group, local] = [Op::GroupId(0), Op::LocalId(0)].map(|id| b.op(Type::I32, id));
    let upper = b.binary_with(Binary::Shl, group, 8);
    let bits = b.binary(Binary::Or, upper, local);
    let x = b.convert(Convert::Bitcast, bits, Type::F32);
    let one = b.constant(Type::F32, 1f32.to_bits().into());
    let roots = [(); 2].map(|()| b.unary(Unary::Sqrt, x));
    let [joined, apart] = roots.map(|root| b.binary(Binary::Div, one, root));
    let numbers = [joined, roots[1]].map(|value| b.compare(Compare::Eq, value, value));
    let [joined, apart] = [joined, apart].map(|it| b.convert(Convert::Bitcast, it, Type::I32));
    let differ = b.compare(Compare::Ne, joined, apart);
    let either_is_a_number = b.binary(Binary::Or, numbers[0], numbers[1]);
    let counts = b.binary(Binary::And, differ, either_is_a_number);
    b.if_then(counts, |b| {
        let [zero, one] = [0, 1].map(|bits| b.constant(Type::I32, bits));
        b.atomic(AtomicOp::Add, Address::element(wrong, Cell::I32, zero), one);
        Exit::Yield(Vec::new())
    });
    module.add_function(b.finish(Exit::Return(Vec::new())));
    Case::device(module, &[], vec![vec![0; 4]], [groups, 1, 1])
}

#[test]
fn the_reciprocal_of_every_root_rounds_twice() {
    let case = reciprocal_roots(1 << 24);
    let ptx = assemble(&case.module).unwrap();
    assert_eq!(["rsqrt.approx", "sqrt.rn"].map(|name| ptx.matches(name).count()), [1, 2]);
    for ordinal in testing::ordinals("cuda") {
        // SAFETY: the one access is to the one word.
        assert_eq!(unsafe { case.run_on(&anykern_cuda::open(ordinal).unwrap()) }[0], [0; 4]);
    }
}
