//! Control flow, groups, races, and all that the interpreter refuses. `testing` checks operations.

use super::{Fault, Grid, Interpreter, Program, Stop, TouchKind};
use crate::backend::{Backend, DriverError, Span};
use crate::ir::{
    Access, Address, AtomicOp, Binary, Builder, Cell, Compare, Exit, Inst, Location, MemoryId,
    Module, Op, SiteId, Space, Type, Value,
};
use crate::testing::{Rng, seeds};
use crate::validate::validate;

const GLOBAL: MemoryId = MemoryId(0);
const SHARED: MemoryId = MemoryId(1);
const PRIVATE: MemoryId = MemoryId(2);

/// A module whose entry takes one `I32`, in groups of four.
fn module(body: impl FnOnce(&mut Builder, Value) -> Vec<Value>) -> Module {
    let mut module = Module { group: [4, 1, 1], ..Module::new("test") };
    module.files.push("user.rs".into());
    module.add_memory("global", Space::Global { binding: 0, access: Access::Racy });
    module.add_memory("shared", Space::Shared { cell: Cell::I32, len: 4 });
    module.add_memory("private", Space::Private { cell: Cell::I32, len: 4 });
    let mut b = Builder::new("entry");
    let param = b.param(Type::I32);
    let results = body(&mut b, param);
    module.add_function(b.finish_returning(results));
    validate(&module).unwrap();
    module
}

fn call(module: &Module, param: u64) -> Result<Vec<u64>, Stop> {
    Program::new(module).with_iteration_limit(1000).call(&[param], &mut [vec![0; 16]])
}

fn word(memory: MemoryId, index: Value) -> Address {
    Address::element(memory, Cell::I32, index)
}

fn when_equal(b: &mut Builder, value: Value, bits: u64, then: impl FnOnce(&mut Builder)) {
    let equal = b.compare_with(Compare::Eq, value, bits);
    b.if_then(equal, |b| (then(b), Exit::Yield(Vec::new())).1);
}

#[track_caller]
fn assert_undefined<T: std::fmt::Debug>(result: Result<T, Stop>, expected: &str) {
    assert!(matches!(&result, Err(Stop::Undefined(what)) if what.contains(expected)), "{result:?}");
}

#[test]
fn the_parameters_of_a_loop_change_at_once() {
    let fibonacci = module(|b, n| {
        let initial = vec![b.constant(Type::I32, 1), b.constant(Type::I32, 0), n];
        b.repeat(initial, &[Type::I32], |b, label, params| {
            let &[next, current, left] = params else { unreachable!() };
            let done = b.compare_with(Compare::Eq, left, 0);
            b.if_then(done, |_| Exit::Break(label, vec![current]));
            let sum = b.binary(Binary::Add, current, next);
            Exit::Continue(label, vec![sum, next, b.binary_with(Binary::Sub, left, 1)])
        })
    });
    assert_eq!(call(&fibonacci, 20), Ok(vec![6765]));
    assert_eq!(call(&fibonacci, 1001), Err(Stop::IterationLimit));
}

#[test]
fn a_failed_check_gives_its_site_and_values() {
    let checked = module(|b, n| {
        let condition = b.compare_with(Compare::LtU, n, 4);
        b.push(Inst::Check { condition, site: SiteId(3), values: vec![n] });
        vec![n]
    });
    assert_eq!(call(&checked, 3), Ok(vec![3]));
    assert_eq!(call(&checked, 4), Err(Stop::Fault(Fault { site: SiteId(3), values: vec![4] })));
}

#[test]
fn what_the_ir_forbids_is_reported_with_its_line() {
    let load = module(|b, n| {
        b.at = Location { file: 0, line: 7 };
        vec![b.load(word(GLOBAL, n))]
    });
    assert_eq!(call(&load, 3), Ok(vec![0]));
    assert_undefined(call(&load, 4), "4 bytes at 16 are outside its 16 (user.rs:7)");
    assert_undefined(Program::new(&load).call(&[0], &mut []), "binding 0 is missing");
    assert_undefined(Program::new(&load).call(&[], &mut [vec![]]), "0 parameters");

    let run = module(|b, n| {
        let results = b.new_values(&[Type::I32; 2]);
        b.push(Inst::Load { address: word(GLOBAL, n), results: results.clone() });
        results
    });
    assert_eq!(call(&run, 2), Ok(vec![0, 0]));
    assert_undefined(call(&run, 1), "misaligned");

    let divide = module(|b, n| {
        let least = b.constant(Type::I32, 1 << 31);
        vec![b.binary(Binary::DivS, least, n)]
    });
    assert_undefined(call(&divide, 0), "division");
    assert_undefined(call(&divide, u32::MAX.into()), "division");
}

#[test]
fn unspecified_memory_holds_junk() {
    let forgetful = module(|b, n| {
        let fresh = [SHARED, PRIVATE].map(|memory| b.load(word(memory, n)));
        b.store(word(PRIVATE, n), n);
        let kept = b.load(word(PRIVATE, n));
        b.push(Inst::Forget(PRIVATE));
        vec![fresh[0], fresh[1], kept, b.load(word(PRIVATE, n))]
    });
    assert_eq!(call(&forgetful, 2), Ok(vec![0xa5a5_a5a5, 0xa5a5_a5a5, 2, 0xa5a5_a5a5]));
}

#[test]
fn threads_meet_at_barriers_and_keep_their_private_memory() {
    let reverse = module(|b, zero| {
        let (group, local) = (b.op(Type::I32, Op::GroupId(0)), b.op(Type::I32, Op::LocalId(0)));
        let first = b.binary_with(Binary::Mul, group, 4);
        let index = b.binary(Binary::Add, first, local);
        b.store(word(SHARED, local), index);
        b.store(word(PRIVATE, zero), index);
        b.push(Inst::Barrier);
        let mirror = b.binary_with(Binary::Xor, local, 3);
        let (value, index) = (b.load(word(SHARED, mirror)), b.load(word(PRIVATE, zero)));
        b.store(Address::element(GLOBAL, Cell::U8, index), value);
        Vec::new()
    });
    let mut bindings = [vec![0; 8]];
    Program::new(&reverse).dispatch(&[0], &mut bindings, [2, 1, 1]).unwrap();
    assert_eq!(bindings[0], [3, 2, 1, 0, 7, 6, 5, 4]);
}

#[test]
fn a_barrier_that_a_thread_misses_is_reported() {
    for waiting in [0, 3] {
        let uneven = module(|b, _| {
            let local = b.op(Type::I32, Op::LocalId(0));
            when_equal(b, local, waiting, |b| b.push(Inst::Barrier));
            Vec::new()
        });
        assert_undefined(Program::new(&uneven).dispatch(&[0], &mut [], [1; 3]), "miss a barrier");
    }
}

/// One access of a random program. Its line is its position in the program, plus one.
#[derive(Clone, Copy)]
struct Planned {
    kind: TouchKind,
    memory: MemoryId,
    cell: Cell,
    index: u32,
    thread: u64,
    phase: u32,
}

impl Planned {
    fn random(rng: &mut Rng, phase: u32) -> Planned {
        let kind = rng.pick(&[TouchKind::Read, TouchKind::Write, TouchKind::Atomic]);
        let memory = rng.pick(&[GLOBAL, SHARED]);
        let free = memory == GLOBAL && kind != TouchKind::Atomic;
        let cell = if free { rng.pick(&[Cell::U8, Cell::I32, Cell::I64]) } else { Cell::I32 };
        let (index, thread) = (rng.below(8 / cell.size()), rng.below(6).into());
        Planned { kind, memory, cell, index, thread, phase }
    }

    /// The definition of a race, for groups of three.
    fn races_with(&self, other: &Planned) -> bool {
        let bytes = |a: &Planned| (a.index * a.cell.size(), (a.index + 1) * a.cell.size());
        let overlap = bytes(self).0 < bytes(other).1 && bytes(other).0 < bytes(self).1;
        let unordered = match self.thread / 3 == other.thread / 3 {
            true => self.thread != other.thread && self.phase == other.phase,
            false => self.memory == GLOBAL,
        };
        let harmless = self.kind == other.kind && self.kind != TouchKind::Write;
        self.memory == other.memory && overlap && unordered && !harmless
    }

    fn append(&self, b: &mut Builder) {
        let (index, zero) =
            (b.constant(Type::I32, self.index.into()), b.constant(self.cell.ty(), 0));
        let address = Address::element(self.memory, self.cell, index);
        match self.kind {
            TouchKind::Read => _ = b.load(address),
            TouchKind::Write => b.store(address, zero),
            TouchKind::Atomic => _ = b.atomic(AtomicOp::Add, address, zero),
        }
    }
}

#[test]
fn a_race_is_found_if_and_only_if_there_is_one() {
    for seed in seeds(0..3000) {
        let (mut rng, mut phase) = (Rng::new(seed), 0);
        let plan = (0..2 + rng.below(8)).map(|_| {
            phase += u32::from(rng.percent(30));
            Planned::random(&mut rng, phase)
        });
        let plan: Vec<Planned> = plan.collect();
        let program = Program::new(&module(|b, thread| {
            for (i, access) in plan.iter().enumerate() {
                if i > 0 && plan[i - 1].phase != access.phase {
                    b.push(Inst::Barrier);
                }
                b.at = Location { file: 0, line: i as u32 + 1 };
                when_equal(b, thread, access.thread, |b| access.append(b));
            }
            Vec::new()
        }));
        let grid = Grid { groups: 2, group_size: 3, find_races: true };
        match program.run_grid(grid, &mut [vec![0; 8]], |thread, params| params[0] = thread) {
            Ok(()) => {
                assert!(!plan.iter().any(|a| plan.iter().any(|b| a.races_with(b))), "seed {seed}");
            }
            Err((_, Stop::Race(race))) => {
                let [a, b] = race.accesses.map(|touch| plan[touch.at.line as usize - 1]);
                assert!(a.races_with(&b), "seed {seed}");
                let reported = race.accesses.map(|touch| (touch.kind, touch.thread));
                assert_eq!(reported, [(a.kind, a.thread), (b.kind, b.thread)], "seed {seed}");
            }
            Err((_, stop)) => panic!("seed {seed}: {stop}"),
        }
    }
}

#[test]
fn the_backend_refuses_what_its_contract_forbids() {
    let backend = Interpreter::new();
    let refused = |result: Result<(), DriverError>| matches!(result, Err(DriverError::Bug(_)));
    let memory = backend.allocate(32).unwrap();
    let span = |offset, size| Span { memory: &memory, offset, size };
    assert!(refused(backend.allocate(20).map(drop)));
    assert!(refused(backend.write(&memory, 30, &[0; 3])));
    assert!(refused(backend.zero(span(2, 4))));
    assert!(refused(backend.copy(span(0, 4), span(4, 4))));

    let mut copy = module(|_, _| Vec::new());
    let source = copy.add_memory("source", Space::Global { binding: 1, access: Access::Read });
    let mut b = Builder::new("copy");
    let zero = b.constant(Type::I32, 0);
    let value = b.load(word(source, zero));
    b.store(word(GLOBAL, zero), value);
    copy.entry = copy.add_function(b.finish_returning(Vec::new()));
    let program = backend.build(&backend.emit(&copy).unwrap()).unwrap();
    // SAFETY: the interpreter checks all that other backends take on trust.
    let launch = |spans: &[_], groups| unsafe { backend.launch(&program, spans, &[], groups) };
    launch(&[span(0, 16), span(16, 16)], [1; 3]).unwrap();
    assert!(refused(launch(&[span(0, 20), span(16, 16)], [1; 3])));
    assert!(refused(launch(&[span(0, 16), span(18, 8)], [1; 3])));
    assert!(refused(launch(&[span(0, 16), span(16, 16)], [1, 0, 1])));
}
