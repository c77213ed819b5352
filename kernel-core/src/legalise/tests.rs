//! Each pass, on an interpreter that refuses what the pass must remove.

use super::{calls, legalise, without};
use crate::backend::Capabilities;
use crate::interpret::{Interpreter, Program};
use crate::ir::{Binary, Block, Builder, Compare, Exit, Inst, Module, Op, Type, Unary, Value};
use crate::passes;
use crate::testing::{
    Level, check_backend, check_pass, check_random, check_random_with, edge_values,
};

/// As an Apple GPU, through WGSL.
const MOST: &str = "int64,exact_division32,mul_high,narrow_cells,far_exits";

fn lacking(names: &str) -> Interpreter {
    Interpreter::with_capabilities(without(&Capabilities::ALL, names))
}

#[test]
fn each_pass_alone_keeps_the_meaning() {
    let names = "int64 float64 fma32 fma64 exact_division32 exact_division64 mul_high \
                 narrow_cells far_exits widest_run";
    for (n, name) in (0..).zip(names.split(' ')) {
        check_random(&lacking(name), 100 * n..100 * n + 6);
    }
}

#[test]
fn the_passes_together_keep_the_meaning() {
    check_random(&lacking(&format!("{MOST},fma32,widest_run")), 0..10);
    check_random_with(&lacking(MOST), 10..20, passes::finish);
}

#[test]
fn calls_become_segments_of_one_loop() {
    check_pass(Level::Device, 0..60, |module| {
        calls::remove(module, true);
        assert!(
            module.callees_first().len() == 1 || count(module, |inst| *inst == Inst::Barrier) > 0
        );
    });
    check_random_with(&lacking("far_exits"), 60..80, |module, target| {
        calls::remove(module, false);
        legalise(module, target);
    });
}

#[test]
fn every_operation_is_right_with_32_bit_integers_alone() {
    check_backend(&lacking(&format!("{MOST},fma32")));
}

#[test]
fn every_operation_is_right_without_fused_instructions() {
    check_backend(&lacking("fma32,fma64,mul_high"));
}

/// A module of one function, as it is written and as it is legalised.
fn before_and_after(
    names: &str,
    fast_math: bool,
    ty: Type,
    body: impl FnOnce(&mut Builder, Value) -> Vec<Value>,
) -> [Module; 2] {
    let (mut module, mut b) = (Module { fast_math, ..Module::new("test") }, Builder::new("test"));
    let x = b.param(ty);
    let results = body(&mut b, x);
    module.add_function(b.finish_returning(results));
    let mut after = module.clone();
    legalise(&mut after, &without(&Capabilities::ALL, names));
    [module, after]
}

fn call(module: &Module, x: u64) -> Vec<u64> {
    Program::new(module).call(&[x], &mut []).unwrap()
}

fn count(module: &Module, test: impl Fn(&Inst) -> bool) -> usize {
    let mut count = 0;
    module
        .function(module.entry)
        .body
        .walk(&mut |statement| count += usize::from(test(&statement.inst)));
    count
}

#[test]
fn an_inverse_root_is_one_routine_unless_the_root_is_used() {
    for (root_is_used, calls) in [(false, 1), (true, 2)] {
        let [before, after] = before_and_after("exact_division32", false, Type::F32, |b, x| {
            let one = b.constant(Type::F32, 1f32.to_bits().into());
            let root = b.unary(Unary::Sqrt, x);
            vec![b.binary(Binary::Div, one, root), if root_is_used { root } else { x }]
        });
        assert_eq!(count(&after, |inst| matches!(inst, Inst::Call { .. })), calls);
        let floats = |module, x| {
            let show = |bits: u64| format!("{:?}", f32::from_bits(bits as u32));
            call(module, x).into_iter().map(show).collect::<Vec<_>>()
        };
        for &x in edge_values(Type::F32) {
            assert_eq!(floats(&after, x), floats(&before, x), "{x:x}");
        }
    }
}

#[test]
fn fast_functions_become_routines_and_fast_divisions_stay() {
    let [_, after] =
        before_and_after("fast_functions,exact_division32", true, Type::F32, |b, x| {
            let ops =
                [Unary::FastExp2, Unary::FastLog2, Unary::FastSin, Unary::FastCos, Unary::Sqrt];
            ops.map(|op| b.unary(op, x)).into()
        });
    assert_eq!(count(&after, |inst| matches!(inst, Inst::Let(_, Op::Unary(..)))), 1);
    let x = 1.25f32;
    let expected = [x.exp2(), x.log2(), x.sin(), x.cos(), x.sqrt()];
    for (found, expected) in call(&after, x.to_bits().into()).into_iter().zip(expected) {
        assert!((f32::from_bits(found as u32) - expected).abs() < 1e-5, "{expected}");
    }
}

#[test]
fn a_long_chain_of_branches_becomes_flat() {
    /// Goes on in the first arm and in the second by turns.
    fn chain(b: &mut Builder, x: Value, link: u64) -> Value {
        if link == 30 {
            return x;
        }
        let taken = |b: &mut Builder| Exit::Yield(vec![b.binary_with(Binary::Mul, x, link)]);
        let onward = |b: &mut Builder| Exit::Yield(vec![chain(b, x, link + 1)]);
        let op = if link.is_multiple_of(2) { Compare::Eq } else { Compare::Ne };
        let condition = b.compare_with(op, x, link);
        match op {
            Compare::Eq => b.if_else(condition, &[Type::I32], taken, onward)[0],
            _ => b.if_else(condition, &[Type::I32], onward, taken)[0],
        }
    }
    fn depth(block: &Block) -> usize {
        let mut deepest = 0;
        for statement in &block.statements {
            statement.inst.blocks(|inner| deepest = deepest.max(1 + depth(inner)));
        }
        deepest
    }
    let [before, after] =
        before_and_after("far_exits", false, Type::I32, |b, x| vec![chain(b, x, 0)]);
    assert_eq!([&before, &after].map(|module| depth(&module.functions[0].body)), [30, 2]);
    (0..32).for_each(|x| assert_eq!(call(&after, x), call(&before, x)));
}
