//! One invalid module for each kind of rule.

use super::{Invalid, device_module, thread_module, validate};
use crate::backend::Capabilities;
use crate::ir::{
    Access, Address, AtomicOp, Binary, Builder, Cell, Compare, Convert, Exit, Function, FunctionId,
    Inst, Label, Location, MemoryId, Module, Op, SiteId, Space, Type, Unary, Value,
};

const READ: MemoryId = MemoryId(0);
const OWN: MemoryId = MemoryId(1);
const RACY: MemoryId = MemoryId(2);
const SHARED: MemoryId = MemoryId(3);
const PRIVATE: MemoryId = MemoryId(4);
/// Takes an `I32` and returns it.
const IDENTITY: FunctionId = FunctionId(1);

/// The entry's parameters.
#[derive(Clone, Copy)]
struct Given {
    int: Value,
    float: Value,
}

type Body = fn(&mut Builder, Given);

fn module(body: Body) -> Module {
    let mut module = Module::new("test");
    module.files.push("user.rs".into());
    for (binding, access) in (0..).zip([Access::Read, Access::Own, Access::Racy]) {
        module.add_memory("global", Space::Global { binding, access });
    }
    module.add_memory("shared", Space::Shared { cell: Cell::I32, len: 8 });
    module.add_memory("private", Space::Private { cell: Cell::I32, len: 8 });
    let mut b = Builder::new("entry");
    let given = Given { int: b.param(Type::I32), float: b.param(Type::F32) };
    body(&mut b, given);
    module.add_function(b.finish_returning(Vec::new()));
    let mut b = Builder::new("identity");
    let param = b.param(Type::I32);
    module.add_function(b.finish_returning(vec![param]));
    module
}

#[track_caller]
fn assert_refused(verdict: Result<(), Invalid>, expected: &str) {
    let invalid = verdict.expect_err(expected);
    assert!(invalid.problems[0].message.contains(expected), "expected {expected:?}: {invalid}");
}

#[track_caller]
fn assert_all_refused(cases: &[(&str, Body)]) {
    cases.iter().for_each(|&(expected, body)| assert_refused(validate(&module(body)), expected));
}

fn word(memory: MemoryId, index: Value) -> Address {
    Address::element(memory, Cell::I32, index)
}

fn load_run(b: &mut Builder, address: Address, count: usize) {
    let results = b.new_values(&vec![address.cell.ty(); count]);
    b.push(Inst::Load { address, results });
}

fn leave_if_zero(b: &mut Builder, value: Value, exit: Exit) {
    let zero = b.compare_with(Compare::Eq, value, 0);
    b.if_then(zero, |_| exit);
}

#[test]
fn values_are_defined_once_and_used_where_visible() {
    assert_all_refused(&[
        ("v99 does not exist", |b, _| _ = b.op(Type::I32, Op::Unary(Unary::Not, Value(99)))),
        ("not visible", |b, _| {
            let later = b.function.new_value(Type::I32);
            b.push(Inst::Let(later, Op::Unary(Unary::Not, later)));
        }),
        ("not visible", |b, given| {
            let mut inner = given.int;
            b.scope(&[], |b, label| {
                inner = b.unary(Unary::Not, given.int);
                Exit::Break(label, Vec::new())
            });
            b.unary(Unary::Not, inner);
        }),
        ("not visible", |b, given| {
            let mut counter = given.int;
            b.repeat(vec![given.int], &[], |_, label, params| {
                counter = params[0];
                Exit::Break(label, Vec::new())
            });
            b.unary(Unary::Not, counter);
        }),
        ("defined twice", |b, g| b.push(Inst::Let(g.int, Op::Unary(Unary::Not, g.int)))),
        ("a constant is defined", |b, given| {
            let one = b.constant(Type::I32, 1);
            b.push(Inst::Let(one, Op::Unary(Unary::Not, given.int)));
        }),
    ]);
}

#[test]
fn operations_get_their_types() {
    assert_all_refused(&[
        ("cannot make I32 of [I32, F32]", |b, g| _ = b.binary(Binary::Add, g.int, g.float)),
        ("cannot make", |b, g| _ = b.binary(Binary::Div, g.int, g.int)),
        ("cannot make", |b, g| _ = b.binary(Binary::Shl, g.float, g.float)),
        ("cannot make", |b, g| _ = b.unary(Unary::Neg, g.int)),
        ("cannot make", |b, g| _ = b.compare(Compare::Lt, g.int, g.int)),
        ("cannot make", |b, g| _ = b.convert(Convert::Bitcast, g.float, Type::I64)),
        ("cannot make", |b, g| _ = b.convert(Convert::ZeroExtend, g.int, Type::I32)),
        ("cannot make", |b, g| _ = b.select(g.int, g.int, g.int)),
        ("cannot make", |b, g| _ = b.op(Type::I32, Op::Fma(g.int, g.int, g.int))),
        ("`fast_math`", |b, g| _ = b.unary(Unary::FastSin, g.float)),
        ("three axes", |b, _| _ = b.op(Type::I32, Op::LocalId(3))),
    ]);
}

#[test]
fn exits_reach_enclosing_labels_with_the_right_values() {
    assert_all_refused(&[
        ("does not enclose", |b, g| leave_if_zero(b, g.int, Exit::Break(Label(7), Vec::new()))),
        ("does not enclose", |b, given| {
            b.scope(&[], |_, label| Exit::Break(label, Vec::new()));
            leave_if_zero(b, given.int, Exit::Break(Label(0), Vec::new()));
        }),
        ("only a loop continues", |b, _| _ = b.scope(&[], |_, l| Exit::Continue(l, Vec::new()))),
        ("may yield", |b, _| _ = b.scope(&[], |_, _| Exit::Yield(Vec::new()))),
        ("expected [I32], found [F32]", |b, given| {
            b.repeat(vec![given.int], &[], |_, label, _| Exit::Continue(label, vec![given.float]));
        }),
        ("expected [], found [I32]", |b, g| leave_if_zero(b, g.int, Exit::Return(vec![g.int]))),
        ("expected [Bool]", |b, g| b.if_then(g.int, |_| Exit::Yield(Vec::new()))),
    ]);
}

#[test]
fn calls_fit_their_callees_and_form_no_cycle() {
    assert_all_refused(&[
        ("f9 does not exist", |b, _| _ = b.call(FunctionId(9), Vec::new(), &[])),
        ("the entry is called", |b, g| _ = b.call(FunctionId(0), vec![g.int, g.float], &[])),
        ("the callee returns [I32]", |b, g| _ = b.call(IDENTITY, vec![g.int], &[])),
        ("expected [I32]", |b, g| _ = b.call(IDENTITY, vec![g.float], &[Type::I32])),
    ]);
    let mut cyclic = module(|_, _| {});
    for callee in [3, 2] {
        let mut b = Builder::new("unreachable");
        b.call(FunctionId(callee), Vec::new(), &[]);
        cyclic.add_function(b.finish_returning(Vec::new()));
    }
    assert_refused(validate(&cyclic), "a cycle of calls");
}

#[test]
fn accesses_suit_their_memories() {
    assert_all_refused(&[
        ("m9 does not exist", |b, g| _ = b.load(word(MemoryId(9), g.int))),
        ("read-only", |b, g| b.store(word(READ, g.int), g.int)),
        ("the cell holds i32", |b, g| b.store(word(OWN, g.int), g.float)),
        ("no integer", |b, g| _ = b.load(word(READ, g.float))),
        ("stride is zero", |b, g| _ = b.load(Address { stride: 0, ..word(READ, g.int) })),
        ("misaligned", |b, g| _ = b.load(Address { offset: 2, ..word(READ, g.int) })),
        ("holds i32 cells", |b, g| _ = b.load(Address::element(SHARED, Cell::F32, g.int))),
        ("bool cells", |b, g| _ = b.load(Address::element(READ, Cell::Bool, g.int))),
        ("1, 2 or 4 cells", |b, g| load_run(b, word(READ, g.int), 3)),
        ("a run must be in", |b, g| load_run(b, word(PRIVATE, g.int), 2)),
        ("a run must have", |b, g| load_run(b, Address::element(READ, Cell::U8, g.int), 4)),
        ("an atomic must be in", |b, g| _ = b.atomic(AtomicOp::Add, word(OWN, g.int), g.int)),
        ("an atomic must have", |b, given| {
            b.atomic(AtomicOp::Add, Address::element(RACY, Cell::F32, given.int), given.float);
        }),
        ("only private memory is forgotten", |b, _| b.push(Inst::Forget(SHARED))),
    ]);
}

#[test]
fn memories_are_well_formed() {
    for (expected, space) in [
        ("binding 1 is repeated", Space::Global { binding: 1, access: Access::Read }),
        ("empty", Space::Private { cell: Cell::I32, len: 0 }),
        ("only global memory has u8", Space::Shared { cell: Cell::U8, len: 4 }),
        ("bool cells", Space::Shared { cell: Cell::Bool, len: 4 }),
        ("wider than its cell", Space::Constant { cell: Cell::I32, values: [1 << 32].into() }),
    ] {
        let mut module = module(|_, _| {});
        module.add_memory("wrong", space);
        assert_refused(validate(&module), expected);
    }
    assert_refused(validate(&Module::new("empty")), "the entry does not exist");
}

#[test]
fn each_level_has_rules_of_its_own() {
    let device = |module: &Module| device_module(module, &Capabilities::ALL);
    let placed = module(|b, _| _ = b.op(Type::I32, Op::GroupId(0)));
    device(&placed).unwrap();
    assert_refused(thread_module(&placed), "through parameters");
    assert_refused(thread_module(&Module { group: [2, 1, 1], ..module(|_, _| {}) }), "all ones");

    let checked = module(|b, given| {
        let condition = b.compare_with(Compare::Ne, given.int, 0);
        b.push(Inst::Check { condition, site: SiteId(0), values: Vec::new() });
    });
    let unreachable = module(|b, given| leave_if_zero(b, given.int, Exit::Unreachable));
    let takes_bool = module(|b, _| _ = b.param(Type::Bool));
    let returns = Module { entry: IDENTITY, ..module(|_, _| {}) };
    let mut waits_in_helper = module(|b, _| _ = b.call(FunctionId(2), Vec::new(), &[]));
    let mut b = Builder::rewriting(Function::new("waits"));
    b.push(Inst::Barrier);
    waits_in_helper.add_function(b.finish_returning(Vec::new()));
    for (expected, module) in [
        ("no checks", checked),
        ("no `Unreachable`", unreachable),
        ("takes a bool", takes_bool),
        ("no results", returns),
        ("only the entry has barriers", waits_in_helper),
    ] {
        thread_module(&module).unwrap();
        assert_refused(device(&module), expected);
    }
}

#[test]
fn a_device_module_keeps_to_its_capabilities() {
    type Reduce = fn(&mut Capabilities);
    let cases: [(&str, Reduce, Body); 10] = [
        ("int64", |c| c.int64 = false, |b, g| _ = b.convert(Convert::SignExtend, g.int, Type::I64)),
        (
            "float64",
            |c| c.float64 = false,
            |b, g| _ = b.convert(Convert::Float, g.float, Type::F64),
        ),
        ("mul_high", |c| c.mul_high = false, |b, g| _ = b.binary(Binary::MulHighU, g.int, g.int)),
        (
            "fma32",
            |c| c.fma32 = false,
            |b, g| _ = b.op(Type::F32, Op::Fma(g.float, g.float, g.float)),
        ),
        (
            "narrow_cells",
            |c| c.narrow_cells = false,
            |b, g| _ = b.load(Address::element(READ, Cell::U16, g.int)),
        ),
        ("too wide", |c| c.widest_run = 0, |b, g| load_run(b, word(READ, g.int), 2)),
        ("32 bytes of shared", |c| c.max_shared_bytes = 31, |b, g| _ = b.load(word(SHARED, g.int))),
        ("1 bindings", |c| c.max_bindings = 0, |b, g| _ = b.load(word(READ, g.int))),
        (
            "atomic64",
            |c| c.atomic64 = false,
            |b, given| {
                let one = b.constant(Type::I64, 1);
                b.atomic(AtomicOp::Add, Address::element(RACY, Cell::I64, given.int), one);
            },
        ),
        (
            "far_exits",
            |c| c.far_exits = false,
            |b, _| {
                b.scope(&[], |b, outer| {
                    b.scope(&[], |_, _| Exit::Break(outer, Vec::new()));
                    Exit::Break(outer, Vec::new())
                });
            },
        ),
    ];
    for (expected, reduce, body) in cases {
        let mut capabilities = Capabilities::ALL;
        device_module(&module(body), &capabilities).unwrap();
        reduce(&mut capabilities);
        assert_refused(device_module(&module(body), &capabilities), expected);
    }
}

#[test]
fn a_problem_names_its_statement_and_line() {
    let wrong = module(|b, given| {
        b.at = Location { file: 0, line: 12 };
        b.binary(Binary::Add, given.int, given.float);
    });
    let place = &validate(&wrong).unwrap_err().problems[0].place;
    assert!(["\"entry\"", "add", "user.rs:12"].iter().all(|part| place.contains(part)), "{place}");
}
