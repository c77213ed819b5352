//! The generator keeps its promises, and the checks notice faults.

use super::differential::makes_subnormals;
use super::{Level, Options, Outcome, check_backend, check_pass, check_random, random_case, seeds};
use crate::interpret::Interpreter;
use crate::ir::{Binary, Inst, Module, Op};

#[test]
fn the_interpreter_agrees_with_rust() {
    check_backend(&Interpreter::new());
}

#[test]
fn the_interpreter_is_a_backend_for_random_modules() {
    check_random(&Interpreter::new(), 0..40);
}

#[test]
fn random_modules_are_valid_and_survive_encoding() {
    let reencode = |module: &mut Module| {
        let decoded = Module::decode(&module.encode()).unwrap();
        assert_eq!(decoded.to_string(), module.to_string());
        *module = decoded;
    };
    check_pass(Level::Thread, 0..150, reencode);
    check_pass(Level::Device, 100..140, reencode);
}

#[test]
fn most_threads_finish_and_some_fault() {
    let cases = (0..100).map(|seed| random_case(seed, &Options::new(Level::Thread)));
    let outcomes: Vec<Outcome> =
        cases.flat_map(|case| case.interpret(&case.module).unwrap()).collect();
    let faults = outcomes.iter().filter(|outcome| matches!(outcome, Outcome::Faulted(_))).count();
    assert!((outcomes.len() / 20..outcomes.len() / 2).contains(&faults), "{faults} faults");
}

#[test]
fn moderate_modules_seldom_make_subnormals() {
    let options = Options { subnormals: false, ..Options::new(Level::Device) };
    let count = (0..50).filter(|&seed| makes_subnormals(&random_case(seed, &options))).count();
    assert!(count <= 5, "{count} of 50");
}

#[test]
fn a_wrong_operation_changes_many_outcomes() {
    let differs = |&seed: &u64| {
        let case = random_case(seed, &Options::new(Level::Thread));
        let mut wrong = case.module.clone();
        for function in &mut wrong.functions {
            function.body.walk_blocks_mut(&mut |block| {
                for statement in &mut block.statements {
                    if let Inst::Let(_, Op::Binary(op @ Binary::Xor, ..)) = &mut statement.inst {
                        *op = Binary::Or;
                    }
                }
            });
        }
        case.interpret(&wrong) != case.interpret(&case.module)
    };
    let count = (0..100).filter(differs).count();
    assert!(count >= 10, "{count} of 100");
}

#[test]
fn damaged_encodings_are_refused_or_validated() {
    for seed in seeds(0..20) {
        let bytes = random_case(seed, &Options::new(Level::Device)).module.encode();
        let mut rng = super::Rng::new(seed);
        assert!(Module::decode(&bytes[..rng.below(bytes.len() as u32) as usize]).is_none());
        for _ in 0..20 {
            let mut damaged = bytes.clone();
            damaged[rng.below(bytes.len() as u32) as usize] = rng.bits() as u8;
            if let Some(module) = Module::decode(&damaged)
                && let Err(invalid) = crate::validate::validate(&module)
            {
                assert!(invalid.to_string().contains('\n') && !module.to_string().is_empty());
            }
        }
    }
}
