//! Compares passes and backends with the interpreter, on random modules.

use super::case::prepared;
use super::{Case, Level, Options, Outcome, flushes_subnormals, random_case};
use crate::backend::{Backend, Capabilities};
use crate::ir::{Binary, Builder, Compare, Function, Inst, Module, Op, SiteId, Type, Unary, Value};
use crate::{legalise, validate};
use std::ops::Range;

/// Checks that a pass leaves random modules valid, and keeps their meaning.
pub fn check_pass(level: Level, seeds: Range<u64>, pass: impl Fn(&mut Module)) {
    for_each_seed(seeds, |seed| {
        let case = random_case(seed, &Options::new(level));
        let mut after = case.module.clone();
        pass(&mut after);
        assert_same(&case, &after);
    });
}

/// Checks that `after` is a valid module of the case's level, and does what the case's own does.
pub fn assert_same(case: &Case, after: &Module) {
    let report = |what: String| panic!("{}\nafter:\n{after}\n{what}", describe(case));
    let valid = match case.level {
        Level::Thread => validate::thread_module(after),
        Level::Device => validate::device_module(after, &Capabilities::ALL),
    };
    valid.unwrap_or_else(|invalid| report(invalid.to_string()));
    let found = match case.interpret(after) {
        Ok(found) => found,
        Err(stop) => return report(stop.to_string()),
    };
    for (run, (found, expected)) in found.iter().zip(expected(case)).enumerate() {
        if let Some(difference) = found.difference(&expected) {
            report(format!("in run {run}, {difference}"));
        }
    }
}

/// Checks that a backend runs random device modules, once legalised, as the interpreter does.
pub fn check_random(backend: &impl Backend, seeds: Range<u64>) {
    check_random_with(backend, seeds, legalise::legalise);
}

/// As [`check_random`], with other passes to make each module fit for the backend.
pub fn check_random_with(
    backend: &impl Backend,
    seeds: Range<u64>,
    prepare: impl Fn(&mut Module, &Capabilities),
) {
    let capabilities = backend.capabilities();
    let subnormals = !flushes_subnormals(backend);
    let options = Options { subnormals, atomic64: capabilities.atomic64, level: Level::Device };
    let (mut compared, mut discarded) = (0, 0);
    for_each_seed(seeds, |seed| {
        let case = random_case(seed, &options);
        if !subnormals && makes_subnormals(&case) {
            return discarded += 1;
        }
        let expected = expected(&case).remove(0);
        let module = prepared(&case.module, capabilities, &prepare);
        // SAFETY: the interpreter has just found every access to be in bounds and aligned.
        let difference = match unsafe { case.launch(backend, &module) } {
            Ok(bindings) => Outcome::Finished { results: vec![], bindings }.difference(&expected),
            Err(error) => Some(error.to_string()),
        };
        if let Some(difference) = difference {
            let (before, device) = (describe(&case), &backend.info().name);
            let changed = module.encode() != case.module.encode();
            let after = if changed { format!("as it ran:\n{module}") } else { String::new() };
            panic!("{before}\n{after}\non {device}, {difference}");
        }
        compared += 1;
    });
    println!("{}: compared {compared} modules, discarded {discarded}", backend.info().name);
    assert!(discarded <= compared + 8, "most modules made subnormals, and were not compared");
}

/// Names the seed, whatever it is that panics.
fn for_each_seed(seeds: Range<u64>, mut check: impl FnMut(u64)) {
    struct Running(u64);
    impl Drop for Running {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("ANYKERN_TEST_SEED={} repeats this failure", self.0);
            }
        }
    }
    for seed in super::seeds(seeds) {
        let _running = Running(seed);
        check(seed);
    }
}

fn describe(Case { module, params, groups, .. }: &Case) -> String {
    format!("{module}parameters {params:x?}, groups {groups:?}\n")
}

fn expected(case: &Case) -> Vec<Outcome> {
    case.interpret(&case.module).unwrap_or_else(|stop| panic!("{}\n{stop}", describe(case)))
}

/// Whether any f32 arithmetic underflows, so that a driver which flushes may differ.
pub(super) fn makes_subnormals(case: &Case) -> bool {
    let mut watched = case.module.clone();
    for function in &mut watched.functions {
        let mut body = function.body.clone();
        let mut b = Builder::rewriting(std::mem::replace(function, Function::new("")));
        body.walk_blocks_mut(&mut |block| {
            b.open();
            for statement in block.statements.drain(..) {
                let computed = match statement.inst {
                    Inst::Let(result, Op::Binary(..) | Op::Fma(..)) => Some(result),
                    _ => None,
                };
                b.push(statement.inst);
                if let Some(result) = computed.filter(|&result| b.ty(result) == Type::F32) {
                    check_normal(&mut b, result);
                }
            }
            *block = b.close(block.exit.clone());
        });
        *function = b.function;
        function.body = body;
    }
    !matches!(case.interpret(&watched).as_deref(), Ok([Outcome::Finished { .. }]))
}

/// The least normal value fails too: it may have been rounded up from below.
fn check_normal(b: &mut Builder, x: Value) {
    let size = b.unary(Unary::Abs, x);
    let tiny = b.compare_with(Compare::Le, size, f32::MIN_POSITIVE.to_bits().into());
    let zero = b.compare_with(Compare::Eq, size, 0);
    let subnormal = b.binary(Binary::Xor, tiny, zero);
    let condition = b.unary(Unary::Not, subnormal);
    b.push(Inst::Check { condition, site: SiteId(0), values: Vec::new() });
}
