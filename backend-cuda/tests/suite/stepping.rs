//! Addresses that are stepped through loops are those that would have been computed.

use crate::assembler::assemble;
use anykern_core::interpret::Interpreter;
use anykern_core::ir::{
    Access, Address, Binary, Builder, Cell, Compare, Exit, Label, Module, Space, Type, Value,
};
use anykern_core::testing::Case;

const SIDE: u64 = 12;

/// A loop's label and counter, its running hash, and the side of the square that it reads.
#[derive(Clone, Copy)]
struct Turn {
    label: Label,
    counter: Value,
    hash: Value,
    side: Value,
}

/// Hashes the element at an index into the running hash, so that order matters.
type Visit<'a> = &'a dyn Fn(&mut Builder, Value, Value) -> Value;

/// One thread that loops while its counter, which starts at `first`, is below the side.
fn case(first: u64, body: impl Fn(&mut Builder, Turn, Visit<'_>) -> Exit) -> Case {
    let mut module = Module::new("walk");
    let square = module.add_memory("square", Space::Global { binding: 0, access: Access::Read });
    let output = module.add_memory("output", Space::Global { binding: 1, access: Access::Own });
    let mut b = Builder::new("walk");
    let side = b.param(Type::I64);
    let visit = |b: &mut Builder, hash, index| {
        let element = b.load(Address::element(square, Cell::I32, index));
        let scaled = b.binary_with(Binary::Mul, hash, 31);
        b.binary(Binary::Add, scaled, element)
    };
    let (first, zero) = (b.constant(Type::I64, first), b.constant(Type::I32, 0));
    let hash = b.repeat(vec![first, zero], &[Type::I32], |b, label, params| {
        let (counter, hash) = (params[0], params[1]);
        let done = b.compare(Compare::LeU, side, counter);
        b.if_then(done, |_| Exit::Break(label, vec![hash]));
        body(b, Turn { label, counter, hash, side }, &visit)
    });
    b.store(Address::element(output, Cell::I32, zero), hash[0]);
    module.add_function(b.finish(Exit::Return(Vec::new())));
    let elements = (1..=(SIDE * SIDE) as u32).flat_map(u32::to_le_bytes).collect();
    Case::device(module, &[SIDE], vec![elements, vec![0; 4]], [1; 3])
}

fn next(b: &mut Builder, turn: Turn, op: Binary, amount: u64, hash: Value) -> Exit {
    Exit::Continue(turn.label, vec![b.binary_with(op, turn.counter, amount), hash])
}

/// Runs a case everywhere, and says whether its PTX steps an address.
fn is_stepped(case: &Case) -> bool {
    // SAFETY: the interpreter checks each access, and goes first.
    let expected = unsafe { case.run_on(&Interpreter::new()) };
    // SAFETY: as above.
    on_each_backend!(|backend| assert_eq!(unsafe { case.run_on(backend) }, expected));
    assemble(&case.module).unwrap().contains("add.s64 %k_square_at")
}

#[test]
fn down_a_column() {
    assert!(is_stepped(&case(0, |b, turn, visit| {
        let row = b.binary(Binary::Mul, turn.counter, turn.side);
        let index = b.binary_with(Binary::Add, row, 5);
        let hash = visit(b, turn.hash, index);
        next(b, turn, Binary::Add, 1, hash)
    })));
}

#[test]
fn backwards_and_shifted() {
    assert!(is_stepped(&case(SIDE - 1, |b, turn, visit| {
        let scaled = b.binary_with(Binary::Shl, turn.counter, 3);
        let index = b.binary(Binary::Sub, scaled, turn.counter);
        let hash = visit(b, turn.hash, index);
        next(b, turn, Binary::Sub, 2, hash)
    })));
}

#[test]
fn a_first_index_that_wraps_is_never_used() {
    assert!(is_stepped(&case(0, |b, turn, visit| {
        let row = b.binary(Binary::Mul, turn.counter, turn.side);
        let above = b.binary(Binary::Sub, row, turn.side);
        let top = b.compare_with(Compare::Eq, turn.counter, 0);
        b.if_then(top, |b| next(b, turn, Binary::Add, 1, turn.hash));
        let hash = visit(b, turn.hash, above);
        next(b, turn, Binary::Add, 1, hash)
    })));
}

#[test]
fn continued_from_an_inner_loop() {
    assert!(is_stepped(&case(0, |b, turn, visit| {
        let row = b.binary(Binary::Mul, turn.counter, turn.side);
        let hash = visit(b, turn.hash, row);
        let zero = b.constant(Type::I64, 0);
        b.repeat(vec![zero, hash], &[], |b, label, params| {
            let inner = Turn { label, counter: params[0], hash: params[1], ..turn };
            let past_diagonal = b.compare(Compare::LtU, turn.counter, inner.counter);
            b.if_then(past_diagonal, |b| next(b, turn, Binary::Add, 1, inner.hash));
            let index = b.binary(Binary::Add, row, inner.counter);
            let hash = visit(b, inner.hash, index);
            next(b, inner, Binary::Add, 1, hash)
        });
        Exit::Break(turn.label, vec![hash])
    })));
}

#[test]
fn uneven_steps_are_left_alone() {
    assert!(!is_stepped(&case(0, |b, turn, visit| {
        let hash = visit(b, turn.hash, turn.counter);
        let early = b.compare_with(Compare::LtU, turn.counter, 4);
        b.if_then(early, |b| next(b, turn, Binary::Add, 1, hash));
        next(b, turn, Binary::Add, 3, hash)
    })));
}

#[test]
fn squares_are_left_alone() {
    assert!(!is_stepped(&case(0, |b, turn, visit| {
        let index = b.binary(Binary::Mul, turn.counter, turn.counter);
        let hash = visit(b, turn.hash, index);
        next(b, turn, Binary::Add, 1, hash)
    })));
}
