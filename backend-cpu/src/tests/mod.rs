//! Runs the shared checks with every instruction set that this processor has.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod conventions;
mod idioms;
mod indices;
mod launches;
mod transposing;

use crate::Cpu;
use crate::compile::Tuning;
use crate::isa::Isa;
use anykern_core::passes;
use anykern_core::testing::{self, Case, Outcome};

/// A device for each instruction set. `ANYKERN_CPU_ISA` names one that must be among them.
fn devices(tuning: Tuning) -> Vec<Cpu> {
    if testing::ordinals("cpu").is_empty() {
        return Vec::new();
    }
    crate::open(0).expect("the CPU backend was asked for");
    let available = Isa::ALL.into_iter().filter(|isa| isa.is_available());
    available.inspect(|isa| println!("testing {isa}")).map(|isa| Cpu::new(isa, tuning)).collect()
}

fn assert_as_interpreted(devices: &[Cpu], case: &Case, seed: u64) {
    let expected = case.interpret(&case.module).expect("the case is defined").remove(0);
    for cpu in devices {
        // SAFETY: the interpreter has just found every access to be in bounds.
        let bindings = unsafe { case.run_on(cpu) };
        let difference = Outcome::Finished { results: Vec::new(), bindings }.difference(&expected);
        assert_eq!(
            difference, None,
            "seed {seed} on {cpu:?}:\n{}\n{:x?}",
            case.module, case.params
        );
    }
}

#[test]
fn conforms() {
    devices(Tuning::default()).iter().for_each(testing::check_backend);
}

#[test]
fn runs_random_modules_with_calls_in_gangs_of_every_width() {
    for (first, vectors) in [(0, 1), (1000, 2), (2000, 4)] {
        for cpu in devices(Tuning { vectors: Some(vectors), inline_budget: 0, uncached_bytes: 0 }) {
            testing::check_random(&cpu, first..first + 20);
        }
    }
}

#[test]
fn runs_optimised_random_modules() {
    for cpu in devices(Tuning::default()) {
        testing::check_random_with(&cpu, 3000..3040, passes::finish);
    }
}

#[test]
fn runs_chains_of_operations() {
    devices(Tuning::default()).iter().for_each(|cpu| testing::check_chains(cpu, 0..4));
}
