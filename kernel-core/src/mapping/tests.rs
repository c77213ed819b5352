//! Random kernels with barriers, checks and early exits, on the interpreter.
//!
//! The interpreter reports a barrier that not all threads reach. So whatever [`check_barriers`]
//! accepts must run to its end, also when some of its threads fault.

use super::{ExtraBinding, FaultRecord, GroupShape, Plan, Source};
use super::{check_barriers, map, reciprocal, specialise};
use crate::interpret::Program;
use crate::ir::{
    Access, Address, Binary, Builder, Cell, Compare, Convert, Exit, Inst, Label, MemoryId, Module,
    SiteId, Space, Type, Value,
};
use crate::kernel::{Input, Kernel, Parameter, Passing, Signature};
use crate::testing::{Rng, seeds};
use crate::types::DataType;
use crate::{passes, validate};

const THREADS: usize = 6;

struct Generator {
    b: Builder,
    rng: Rng,
    /// Whether a failed check only marks the second word of the thread's element, and goes on.
    marks: bool,
    element: Address,
    shared: MemoryId,
    local: Value,
    values: Vec<Value>,
    /// The enclosing scopes, and loops with their next counter.
    targets: Vec<(Label, Option<Value>)>,
}

impl Generator {
    fn below(&mut self, n: usize) -> usize {
        self.rng.below(n as _) as usize
    }

    fn value(&mut self) -> Value {
        let position = self.below(self.values.len());
        self.values[position]
    }

    /// True about once in so many times.
    fn condition(&mut self, times: u64) -> Value {
        let (value, rest) = (self.value(), self.below(times as usize));
        let remainder = self.b.binary_with(Binary::RemU, value, times);
        self.b.compare_with(Compare::Eq, remainder, rest as u64)
    }

    fn block(&mut self, depth: u32, exit: impl FnOnce(&mut Self) -> Exit) -> crate::ir::Block {
        let known = self.values.len();
        self.b.open();
        (0..1 + self.below(4)).for_each(|_| self.statement(depth));
        let exit = exit(self);
        self.values.truncate(known);
        self.b.close(exit)
    }

    fn leave(&mut self) -> Exit {
        let (value, position) = (self.value(), self.below(2 * self.targets.len() + 1));
        match self.targets.get(position / 2) {
            None => Exit::Return(Vec::new()),
            Some(&(label, Some(next))) if position % 2 == 0 => Exit::Continue(label, vec![next]),
            Some(&(label, _)) => Exit::Break(label, vec![value]),
        }
    }

    fn statement(&mut self, depth: u32) {
        let (value, result) = (self.value(), self.b.function.new_value(Type::I32));
        let results = vec![result];
        match self.below(if depth == 0 { 4 } else { 7 }) {
            0 => {
                let (other, constant) = (self.value(), self.below(1000) as u64);
                let scaled = self.b.binary_with(Binary::Mul, value, constant);
                self.values.push(self.b.binary(Binary::Add, scaled, other));
                return;
            }
            1 => {
                let old = self.b.load(self.element);
                let scaled = self.b.binary_with(Binary::Mul, old, 31);
                let new = self.b.binary(Binary::Add, scaled, value);
                return self.b.store(self.element, new);
            }
            2 => return self.check(value),
            3 => return self.exchange(value),
            4 => {
                let condition = self.condition(3);
                let [then, otherwise] = [3, 8].map(|odds| {
                    self.block(depth - 1, |g| match g.below(odds) {
                        0 => g.leave(),
                        _ => Exit::Yield(vec![g.value()]),
                    })
                });
                self.b.push(Inst::If { condition, then, otherwise, results });
            }
            5 => {
                let label = self.b.function.new_label();
                self.targets.push((label, None));
                let body = self.block(depth - 1, |g| Exit::Break(label, vec![g.value()]));
                self.targets.pop();
                self.b.push(Inst::Scope { label, body, results });
            }
            _ => self.repeat(depth, value, results),
        }
        self.values.push(result);
    }

    fn repeat(&mut self, depth: u32, value: Value, results: Vec<Value>) {
        let (label, counter) = (self.b.function.new_label(), self.b.function.new_value(Type::I32));
        let initial = vec![self.b.binary_with(Binary::And, value, 3)];
        self.b.open();
        let done = self.b.compare_with(Compare::Eq, counter, 4);
        self.b.if_then(done, |_| Exit::Break(label, vec![counter]));
        let next = self.b.binary_with(Binary::Add, counter, 1);
        let head = self.b.close(Exit::Unreachable).statements;
        self.targets.push((label, Some(next)));
        self.values.push(counter);
        let mut body = self.block(depth - 1, |_| Exit::Continue(label, vec![next]));
        self.values.pop();
        self.targets.pop();
        body.statements.splice(..0, head);
        self.b.push(Inst::Loop { label, params: vec![counter], initial, body, results });
    }

    /// A check, and a division that is undefined without it.
    fn check(&mut self, value: Value) {
        let mixed = self.b.binary_with(Binary::Add, value, self.rng.below(19) as u64);
        let mut divisor = self.b.binary_with(Binary::RemU, mixed, 19);
        let (zero, one) = (self.b.constant(Type::I32, 0), self.b.constant(Type::I32, 1));
        if self.marks {
            let failed = self.b.compare(Compare::Eq, divisor, zero);
            self.b.if_then(failed, |b| {
                b.store(Address { offset: 4, ..self.element }, one);
                Exit::Yield(Vec::new())
            });
            divisor = self.b.binary(Binary::MaxU, divisor, one);
        } else {
            let condition = self.b.compare(Compare::Ne, divisor, zero);
            self.b.push(Inst::Check { condition, site: SiteId(0), values: vec![divisor] });
        }
        self.values.push(self.b.binary(Binary::DivU, value, divisor));
    }

    /// Swaps a value with a neighbour, or only waits.
    fn exchange(&mut self, value: Value) {
        if self.below(2) == 0 {
            self.b.store(Address::element(self.shared, Cell::I32, self.local), value);
            self.b.push(Inst::Barrier);
            let neighbour = self.b.binary_with(Binary::Xor, self.local, 1);
            self.values.push(self.b.load(Address::element(self.shared, Cell::I32, neighbour)));
        }
        self.b.push(Inst::Barrier);
    }
}

fn random_kernel(seed: u64, marks: bool) -> Kernel {
    let (mut module, mut b) = (Module::new("random"), Builder::new("random"));
    let memory = module.add_memory("out", Space::Global { binding: 0, access: Access::Own });
    let shared = module.add_memory("tile", Space::Shared { cell: Cell::I32, len: THREADS as u32 });
    let (index, len) = (b.param(Type::I64), b.param(Type::I64));
    let [local, len] = [index, len].map(|value| b.convert(Convert::Truncate, value, Type::I32));
    let element = Address { memory, cell: Cell::I32, index, stride: 8, offset: 0 };
    let values = vec![len, len, len, local];
    let (rng, targets) = (Rng::new(seed), Vec::new());
    let mut g = Generator { b, rng, marks, element, shared, local, values, targets };
    let body = g.block(3, |g| {
        (0..2).for_each(|_| g.statement(2));
        Exit::Return(Vec::new())
    });
    let mut function = g.b.finish(body.exit);
    function.body.statements.extend(body.statements);
    module.add_function(function);
    let passing = Passing::Element { written: true };
    let signature = Signature {
        arguments: vec![Parameter { name: "out".into(), ty: DataType::of::<[u32; 2]>(), passing }],
        inputs: vec![Input::Index, Input::Len(0)],
        result: DataType::of::<()>(),
        grid_rank: None,
    };
    let kernel = Kernel { module, signature, sites: Vec::new(), collectives: Vec::new() };
    specialise(&kernel, GroupShape::new(&[THREADS]))
}

/// The elements that one group leaves, and its fault.
fn run(Kernel { module, signature, .. }: &Kernel, seed: u64) -> (Vec<u8>, Option<FaultRecord>) {
    let plan = Plan::Grouped {
        shape: GroupShape::new(&[THREADS]),
        per_thread: 1,
        huge: false,
        collect: false,
    };
    let mapped = map(module, signature, plan);
    let fail = |why: &dyn std::fmt::Display| -> ! {
        panic!("seed {seed}: {why}\n{module}\n{}", mapped.module)
    };
    validate::validate(&mapped.module).unwrap_or_else(|why| fail(&why));
    let param = |source: &Source| if let Source::Input(_) = source { seed } else { 0 };
    let params: Vec<u64> = mapped.params.iter().map(param).collect();
    let mut bindings = [vec![0; 8 * THREADS], Vec::new(), vec![0; FaultRecord::SIZE]];
    let program = Program::new(&mapped.module).with_iteration_limit(10_000);
    program.dispatch(&params, &mut bindings, [1; 3]).unwrap_or_else(|why| fail(&why));
    let record = &bindings[ExtraBinding::Faults.number(signature) as usize];
    (bindings[0].clone(), FaultRecord::decode(record[..].try_into().unwrap()))
}

#[test]
fn a_fault_ends_its_group_and_a_vote_changes_no_result() {
    let [mut refused, mut failed, mut passed] = [0; 3];
    let seeds = seeds(0..1500);
    for seed in seeds.clone() {
        let mut kernel = random_kernel(seed, false);
        if check_barriers(&kernel.module, &kernel.signature).is_err() {
            refused += 1;
            continue;
        }
        let (expected, _) = run(&random_kernel(seed, true), seed);
        let marked = |thread: usize| expected[8 * thread + 4] != 0;
        for optimised in [false, true] {
            if optimised {
                passes::optimise(&mut kernel.module);
                let accepted = check_barriers(&kernel.module, &kernel.signature);
                assert_eq!(accepted, Ok(()), "seed {seed}, once optimised\n{}", kernel.module);
            }
            match run(&kernel, seed) {
                (_, Some(fault)) => {
                    assert!(marked(fault.thread as usize) && fault.values[0] == 0, "seed {seed}");
                    failed += 1;
                }
                (elements, None) => {
                    assert_eq!(elements, expected, "seed {seed}");
                    passed += 1;
                }
            }
        }
    }
    let least = seeds.count() / 20;
    assert!(refused >= least && failed >= least && passed >= least, "{refused} {failed} {passed}");
}

#[test]
fn a_reciprocal_divides_exactly() {
    let edges = [1, 2, 3, 7, 641, 65_535, 65_537, (1 << 30) + 1, (1 << 31) - 1, 1 << 31];
    for divisor in edges {
        let (multiplier, shift) = reciprocal(divisor);
        let last_multiple = ((1 << 31) - 1) / divisor * divisor;
        for n in [0, divisor - 1, last_multiple.max(1) - 1, last_multiple, (1 << 31) - 1] {
            assert!(multiplier <= u32::MAX.into());
            assert_eq!((2 * n * multiplier) >> 32 >> shift, n / divisor, "{n} / {divisor}");
        }
    }
}
