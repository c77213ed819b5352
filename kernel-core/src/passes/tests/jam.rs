//! Calls that run side by side do what they did in turn.

use crate::ir::{Builder, FunctionId, Inst, Module, Type};
use crate::passes::jam::jam;
use crate::passes::{may_overlap, optimise};
use crate::testing::{Case, Level, Options, Outcome, assert_same, random_case, seeds};

const THREADS: usize = 6;

/// A module that runs the case's first threads, so many in each call of `function`.
fn all_threads(case: &Case, mut module: Module, function: FunctionId, served: usize) -> Module {
    let (thread, mut b) = (case.module.function(case.module.entry), Builder::new("all"));
    let mut params: Vec<_> = thread.params.iter().map(|&param| b.param(thread.ty(param))).collect();
    let mut args = Vec::new();
    for index in 0..THREADS {
        params[0] = b.constant(Type::I64, index as u64);
        args.extend(&params);
    }
    let types = &module.function(function).results;
    let calls = args.chunks(params.len() * served).map(|args| b.call(function, args.into(), types));
    let results = calls.flatten().collect();
    module.entry = module.add_function(b.finish_returning(results));
    module
}

#[test]
fn jamming_twice_keeps_every_result() {
    let (seeds, mut compared) = (seeds(0..300), 0);
    for seed in seeds.clone() {
        let mut case = random_case(seed, &Options::new(Level::Thread));
        if case.interpret(&case.module).unwrap().iter().any(|it| matches!(it, Outcome::Faulted(_)))
        {
            continue;
        }
        for function in &mut case.module.functions {
            function.body.walk_blocks_mut(&mut |block| {
                block.statements.retain(|statement| !matches!(statement.inst, Inst::Check { .. }));
            });
        }
        optimise(&mut case.module);
        let (mut module, thread) = (case.module.clone(), case.module.entry);
        let arity = module.function(thread).params.len();
        let varying = |calls: usize| Vec::from_iter((0..arity * calls).map(|it| it % arity == 0));
        let pair = jam(&module, module.function(thread), &varying(1), 2);
        let Some(pair) = pair.filter(|_| may_overlap(&module)) else { continue };
        let six = module.add_function(jam(&module, &pair, &varying(2), 3).unwrap());

        let in_turn = all_threads(&case, case.module.clone(), thread, 1);
        let together = all_threads(&case, module, six, THREADS);
        assert_same(&Case { module: in_turn, groups: [1; 3], ..case }, &together);
        compared += 1;
    }
    assert!(compared >= seeds.count() / 10, "only {compared} modules could be jammed");
}
