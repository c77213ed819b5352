//! Passes keep the meaning of random modules, and make of usual code what one would write by hand.

mod indexing;

use super::*;
use crate::interpret::evaluate;
use crate::ir::{Binary, Builder, Type};
use crate::testing::{
    Level, Options, Rng, assert_same, check_pass, edge_values, random_case, seeds,
};

/// Targets that differ in what the optimiser does, and need no legalising.
const TARGETS: [Capabilities; 2] =
    [Capabilities::ALL, Capabilities { lanes: true, ..Capabilities::ALL }];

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
        let mut module = case.module.clone();
        optimise(&mut module);
        assert_same(&case, &module);
        let Some((mut fast, condition)) = fast_variant(&module, &launch, target) else { continue };
        finish(&mut fast, target);
        assert_same(&case, &fast);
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
                let program = crate::interpret::Program::new(&module);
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
