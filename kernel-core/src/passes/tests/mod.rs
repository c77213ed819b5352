//! Passes keep the meaning of random modules, and make of usual code what one would write by hand.

mod indexing;
mod jam;

use super::*;
use crate::interpret::{Program, evaluate};
use crate::ir::{Address, Binary, Builder, Cell, Compare, Exit, Space, Type};
use crate::testing::{
    Case, Level, Options, Rng, assert_same, check_pass, edge_values, random_case, seeds,
};
use crate::validate::validate;
use std::cell::RefCell;

/// Targets that differ in what the optimiser does, and need no legalising.
const TARGETS: [Capabilities; 2] =
    [Capabilities::ALL, Capabilities { lanes: true, ..Capabilities::ALL }];

thread_local! {
    /// If set, the inputs on which each single pass must keep the meaning.
    static SUSPECT: RefCell<Option<Case>> = const { RefCell::new(None) };
}

pub(super) fn blame(pass: &str, before: &Module, after: &Module) {
    let report = |what| panic!("before:\n{before}\nafter:\n{after}\nthe pass `{pass}` made {what}");
    validate(after).unwrap_or_else(|invalid| report(invalid.to_string()));
    if SUSPECT.with_borrow(|case| {
        case.as_ref().is_some_and(|c| c.interpret(before) != c.interpret(after))
    }) {
        report("a module with another meaning".into());
    }
}

/// Runs passes on a case's module. If they change its meaning, it runs them again to name one.
fn improved<T>(case: &Case, passes: impl Fn(&mut Module) -> T) -> (Module, T) {
    let mut after = case.module.clone();
    let result = passes(&mut after);
    if case.interpret(&after) != case.interpret(&case.module) {
        SUSPECT.set(Some(case.clone()));
        passes(&mut case.module.clone());
        assert_same(case, &after);
    }
    (after, result)
}

#[test]
fn optimising_keeps_the_meaning_of_thread_modules() {
    check_pass(Level::Thread, 0..100, optimise);
}

#[test]
fn finishing_keeps_the_meaning_of_device_modules() {
    check_pass(Level::Device, 0..20, |module| finish(module, &TARGETS[0]));
    check_pass(Level::Device, 1000..1020, |module| finish(module, &TARGETS[1]));
}

#[test]
fn fast_variants_keep_the_meaning_of_thread_modules() {
    for seed in seeds(0..100) {
        let case = random_case(seed, &Options::new(Level::Thread));
        let mut launch: Vec<_> = case.params.iter().map(|&bits| (bits, bits)).collect();
        launch[0] = (0, u64::from(case.groups[0]) - 1);
        let mut module = case.module.clone();
        optimise(&mut module);
        if let Some((fast, condition)) = fast_variant(&module, &launch, &TARGETS[seed as usize % 2])
        {
            assert!(condition.holds(&launch));
            assert_same(&case, &fast);
        }
    }
}

/// A variant is made for one launch, and then used for any other that meets its condition.
#[test]
fn a_fast_variant_is_right_wherever_its_condition_holds() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in seeds(0..60) {
        let (rng, target) = (&mut Rng::new(seed), &TARGETS[seed as usize % 2]);
        let (case, launch) = indexing::launch(&indexing::module(rng), rng);
        let (fast, condition) = improved(&case, |module| {
            optimise(module);
            let pinned = pinned_variant(module, &launch, target).filter(|_| seed % 3 == 0);
            let condition;
            (*module, condition) = pinned.or_else(|| fast_variant(module, &launch, target))?;
            finish(module, target);
            Some(condition)
        });
        let Some(condition) = condition else { continue };
        for _ in 0..8 {
            let (case, launch) = indexing::launch(&case.module, rng);
            if condition.holds(&launch) {
                assert_same(&case, &fast);
                accepted += 1;
            } else {
                refused += 1;
            }
        }
    }
    assert!(accepted * 10 >= refused, "{accepted} launches met a condition, and {refused} did not");
}

#[test]
fn division_by_a_constant_is_exact() {
    let rng = &mut Rng::new(0);
    for ty in [Type::I32, Type::I64] {
        let mut numbers = edge_values(ty).to_vec();
        numbers.extend((0..40).map(|_| (rng.bits() & ty.mask()) >> rng.below(ty.bits())));
        numbers
            .extend([3, 7, 10, 641].iter().flat_map(|&n: &u64| [n, n.wrapping_neg() & ty.mask()]));
        for op in [Binary::DivU, Binary::DivS, Binary::RemU, Binary::RemS] {
            for &divisor in numbers.iter().filter(|&&divisor| divisor != 0) {
                let (mut module, mut b) = (Module::new("divide"), Builder::new("divide"));
                let x = b.param(ty);
                let result = b.binary_with(op, x, divisor);
                module.add_function(b.finish_returning(vec![result]));
                divide::run(&mut module, &Capabilities::ALL);
                let program = Program::new(&module);
                let last_multiple = ty.mask() / divisor * divisor;
                for &x in numbers.iter().chain(&[last_multiple, last_multiple - 1]) {
                    if let Some(expected) = evaluate::binary(op, ty, x, divisor) {
                        let found = program.call(&[x], &mut []);
                        assert_eq!(found, Ok(vec![expected]), "{op:?} of {x} and {divisor}");
                    }
                }
            }
        }
    }
}

#[test]
fn a_variable_set_by_the_last_statement_of_a_loop_reaches_the_next_turn() {
    let (mut module, mut b) = (Module::new("turns"), Builder::new("turns"));
    let memory = module.add_memory("sum", Space::Private { cell: Cell::I64, len: 1 });
    let (end, zero) = (b.param(Type::I64), b.constant(Type::I64, 0));
    let sum = Address::element(memory, Cell::I64, zero);
    b.store(sum, zero);
    let results = b.repeat(vec![zero], &[Type::I64], |b, label, params| {
        let (old, done) = (b.load(sum), b.compare(Compare::LeU, end, params[0]));
        b.if_then(done, |_| Exit::Break(label, vec![old]));
        let next = b.binary_with(Binary::Add, params[0], 1);
        let (new, wanted) =
            (b.binary(Binary::Add, old, next), b.compare_with(Compare::Ne, next, 2));
        b.if_then(wanted, |b| {
            b.store(sum, new);
            Exit::Yield(Vec::new())
        });
        Exit::Continue(label, vec![next])
    });
    module.add_function(b.finish_returning(results));
    optimise(&mut module);
    assert_eq!(Program::new(&module).call(&[4], &mut []), Ok(vec![1 + 3 + 4]));
}

#[test]
fn an_array_in_an_own_element_is_read_as_one_run() {
    use crate::ir::{Access, Address, Cell, Inst, Space};
    let (mut module, mut b) = (Module::new("sum"), Builder::new("sum"));
    let memory = module.add_memory("own", Space::Global { binding: 0, access: Access::Own });
    let index = b.param(Type::I64);
    let first = b.binary_with(Binary::Mul, index, 4);
    let cells = [0, 1, 2, 3].map(|n| {
        let at = b.binary_with(Binary::Add, first, n);
        b.load(Address::element(memory, Cell::I32, at))
    });
    module.add_function(b.finish_returning(cells.into()));
    let (params, bindings) = (vec![0], vec![(0..48).collect()]);
    let case =
        crate::testing::Case { module, level: Level::Thread, params, bindings, groups: [3, 1, 1] };
    let mut after = case.module.clone();
    finish(&mut after, &TARGETS[0]);
    assert_same(&case, &after);
    let mut strides = Vec::new();
    after.function(after.entry).body.walk(&mut |statement| {
        if let Inst::Load { address, results } = &statement.inst {
            strides.push((address.stride, results.len()));
        }
    });
    assert_eq!(strides, [(16, 4)]);
}

#[test]
fn a_narrow_index_joins_the_wide_ones_that_follow_it() {
    use crate::ir::{Access, Address, Cell, Convert, Inst, Space};
    let (mut module, mut b) = (Module::new("sum"), Builder::new("sum"));
    let memory = module.add_memory("array", Space::Global { binding: 0, access: Access::Read });
    let index = b.param(Type::I64);
    let index = b.convert(Convert::Truncate, index, Type::I32);
    let first = b.binary_with(Binary::Mul, index, 4);
    let mut cells = vec![b.load(Address::element(memory, Cell::I32, first))];
    let wide = b.convert(Convert::ZeroExtend, first, Type::I64);
    for n in 1..4 {
        let at = b.binary_with(Binary::Add, wide, n);
        cells.push(b.load(Address::element(memory, Cell::I32, at)));
    }
    module.add_function(b.finish_returning(cells));
    let (params, bindings) = (vec![0], vec![(0..48).collect()]);
    let case =
        crate::testing::Case { module, level: Level::Thread, params, bindings, groups: [3, 1, 1] };
    let mut after = case.module.clone();
    super::runs::run(&mut after, 16);
    assert_same(&case, &after);
    let mut lengths = Vec::new();
    after.function(after.entry).body.walk(&mut |statement| {
        if let Inst::Load { results, .. } = &statement.inst {
            lengths.push(results.len());
        }
    });
    assert_eq!(lengths, [4]);
}
