//! The optimiser.

mod dead;
mod edit;
mod inline;
mod promote;
mod scopes;
mod select;
mod simplify;
#[cfg(test)]
mod tests;
mod thread;
mod tidy;

pub use inline::inline_calls_of;

use crate::backend::Capabilities;
use crate::ir::Module;
use Step::{Pass, Settle};

/// A part of a pipeline. Each tells whether it has made work for others.
enum Step {
    /// One pass, with its name.
    Pass(&'static str, fn(&mut Module) -> bool),
    /// Repeats steps until they make no more work, or [`MAX_ROUNDS`] times.
    Settle(&'static [Step]),
}

const MAX_ROUNDS: usize = 12;

const SIMPLIFY: Step = Pass("simplify", simplify::run);
const DEAD: Step = Pass("dead", dead::run);
const SCOPES: Step = Pass("scopes", scopes::run);

/// What undoes the lowering's variables, tags and jumps.
const MELT: Step =
    Settle(&[Pass("promote", promote::run), SCOPES, SIMPLIFY, DEAD, Pass("thread", thread::run)]);

const OPTIMISE: &[Step] = &[
    Pass("renumber", tidy::renumber),
    MELT,
    Pass("inline", inline::run),
    Pass("renumber", tidy::renumber),
    MELT,
    Settle(&[Pass("select", select::run), SCOPES, SIMPLIFY, DEAD]),
    Pass("close dead ends", tidy::close_dead_ends),
    Pass("renumber", tidy::renumber),
];

fn run(module: &mut Module, steps: &[Step]) -> bool {
    let mut changed = false;
    for step in steps {
        changed |= match *step {
            Pass(name, pass) => checked(name, module, pass),
            Settle(steps) => (0..MAX_ROUNDS).take_while(|_| run(module, steps)).count() > 0,
        };
    }
    changed
}

/// Runs a pass. In this crate's tests, it is named if it breaks the module.
fn checked<T>(name: &str, module: &mut Module, pass: impl FnOnce(&mut Module) -> T) -> T {
    let before = cfg!(test).then(|| module.clone());
    let result = pass(module);
    if let Some(before) = before
        && let Err(invalid) = crate::validate::validate(module)
    {
        panic!("before:\n{before}\nafter:\n{module}\nthe pass `{name}` made {invalid}");
    }
    result
}

/// Improves a thread module or a device module, and keeps its entry's parameters and results.
pub fn optimise(module: &mut Module) {
    run(module, OPTIMISE);
}

/// A variant of an optimised thread module for launches like the one given, and the condition
/// under which it behaves as the original does. The condition holds for `launch`.
pub fn fast_variant(
    _module: &Module,
    _launch: &[(u64, u64)],
    _capabilities: &Capabilities,
) -> Option<(Module, Condition)> {
    None
}

/// Makes a device module ready for a backend.
pub fn finish(module: &mut Module, capabilities: &Capabilities) {
    optimise(module);
    crate::legalise::legalise(module, capabilities);
}

/// What a launch must satisfy to use a fast variant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition(());

impl Condition {
    /// Takes the least and the greatest bits of each parameter of the entry function.
    pub fn holds(&self, _params: &[(u64, u64)]) -> bool {
        false
    }
}
