//! Tests of the CUDA backend. Every module is assembled by `ptxas`, which needs no GPU. It also
//! runs on each CUDA device that `ANYKERN_TEST_DEVICES` names.

/// Runs the same code with the assembler, and then with each GPU that was asked for.
macro_rules! on_each_backend {
    (|$backend:ident| $body:expr) => {{
        let $backend = &crate::assembler::Assembler::default();
        $body;
        for ordinal in anykern_core::testing::ordinals("cuda") {
            let $backend = &anykern_cuda::open(ordinal).unwrap();
            $body;
        }
    }};
}

mod arithmetic;
mod assembler;
mod limits;
mod stepping;

use anykern_core::{passes, testing};

#[test]
fn conforms() {
    on_each_backend!(|backend| testing::check_backend(backend));
}

#[test]
fn random_modules() {
    on_each_backend!(|backend| testing::check_random(backend, 0..40));
}

#[test]
fn threads_that_leave_a_loop_early_do_not_disturb_the_rest() {
    on_each_backend!(|backend| testing::check_random(backend, 30_000_347..30_000_348));
}

#[test]
fn one_branch_of_a_function_does_not_change_the_result_of_another() {
    on_each_backend!(|backend| testing::check_random(backend, 41_000_179..41_000_180));
}

#[test]
fn chains_of_operations() {
    on_each_backend!(|backend| testing::check_chains(backend, 0..1));
}

#[test]
fn optimised_random_modules() {
    on_each_backend!(|backend| testing::check_random_with(
        backend,
        1 << 32..(1 << 32) + 20,
        passes::finish
    ));
}

#[test]
fn fast_math_modules_assemble() {
    for seed in testing::seeds(0..10) {
        let mut case = testing::random_case(seed, &testing::Options::new(testing::Level::Device));
        case.module.fast_math = true;
        assembler::assemble(&case.module).unwrap();
    }
}
