//! The optimiser.

mod batch;
mod convert;
mod counters;
mod dead;
mod decide;
mod divide;
mod edit;
mod fields;
mod fix;
mod forward;
mod hoist;
mod inline;
mod jam;
mod narrow;
mod nests;
mod overlap;
mod pin;
mod promote;
mod runs;
mod scopes;
mod select;
mod simplify;
mod sink;
mod spread;
#[cfg(test)]
mod tests;
mod thread;
mod tidy;
mod unroll;

pub use crate::analysis::proof::Condition;
pub use fix::fix_params;
pub use inline::inline_calls_of;
pub(crate) use jam::{Variation, jam, may_overlap};

use crate::backend::Capabilities;
use crate::ir::Module;
use Step::{All, Pass, Settle, While};

/// A part of a pipeline. Each tells whether it has made work for others.
enum Step {
    /// One pass, with its name.
    Pass(&'static str, fn(&mut Module) -> bool),
    /// Repeats steps until they make no more work, or [`MAX_ROUNDS`] times.
    Settle(&'static [Step]),
    /// Runs steps after a pass, and the pass again, for as long as it makes work for them.
    While(&'static str, fn(&mut Module) -> bool, &'static [Step]),
    /// Runs steps once.
    All(&'static [Step]),
}

const MAX_ROUNDS: usize = 12;

const SIMPLIFY: Step = Pass("simplify", simplify::run);
const DEAD: Step = Pass("dead", dead::run);
const SCOPES: Step = Pass("scopes", scopes::run);

const RENUMBER: Step = Pass("renumber", tidy::renumber);

/// What undoes the lowering's variables, tags and jumps.
const MELT: Step =
    Settle(&[Pass("promote", promote::run), SCOPES, SIMPLIFY, DEAD, Pass("thread", thread::run)]);

/// Selection comes after melting, since it hides the jumps that threading follows.
const FLATTEN: Step = Settle(&[Pass("select", select::run), SCOPES, SIMPLIFY, DEAD]);

const FORWARD: Step = While("forward", forward::run, &[SIMPLIFY]);
const UNROLL: Step = While("unroll", unroll::run, &[MELT, FLATTEN]);

/// What improves code that has its final shape. It runs again when checks have gone.
const POLISH: &[Step] = &[FORWARD, While("hoist", hoist::run, &[MELT, FORWARD]), FLATTEN];

const TIDY: &[Step] = &[Pass("close dead ends", tidy::close_dead_ends), RENUMBER];

const OPTIMISE: &[Step] = &[
    MELT,
    Pass("inline", inline::run),
    RENUMBER,
    MELT,
    While("nests", nests::run, &[MELT]),
    FLATTEN,
    UNROLL,
    Pass("fields", fields::run),
    All(POLISH),
    While("counters", counters::run, &[SIMPLIFY, DEAD]),
    RENUMBER,
    Pass("decide", decide::run),
    FLATTEN,
    All(TIDY),
];

fn run(module: &mut Module, steps: &[Step]) -> bool {
    let mut changed = false;
    for step in steps {
        changed |= match *step {
            Pass(name, pass) => checked(name, module, pass),
            Settle(steps) => (0..MAX_ROUNDS).take_while(|_| run(module, steps)).count() > 0,
            While(name, pass, steps) => {
                let rounds = (0..MAX_ROUNDS).take_while(|_| {
                    let changed = checked(name, module, pass);
                    changed && (run(module, steps) | true)
                });
                rounds.count() > 0
            }
            All(steps) => run(module, steps),
        };
    }
    changed
}

/// Runs a pass. In this crate's tests, it is named if it breaks the module.
fn checked<T>(_name: &str, module: &mut Module, pass: impl FnOnce(&mut Module) -> T) -> T {
    #[cfg(test)]
    let before = module.clone();
    let result = pass(module);
    #[cfg(test)]
    tests::blame(_name, &before, module);
    result
}

/// Improves a thread module or a device module, and keeps its entry's parameters and results.
pub fn optimise(module: &mut Module) {
    run(module, OPTIMISE);
}

/// A variant of an optimised thread module for launches like the one given, and the condition
/// under which it behaves as the original does. The condition holds for `launch`.
pub fn fast_variant(
    module: &Module,
    launch: &[(u64, u64)],
    target: &Capabilities,
) -> Option<(Module, Condition)> {
    specialised(module.clone(), Condition::default(), launch, target)
}

/// Like [`fast_variant`], but for some of the launch's very integers. There is none unless knowing
/// them helps.
pub fn pinned_variant(
    module: &Module,
    launch: &[(u64, u64)],
    target: &Capabilities,
) -> Option<(Module, Condition)> {
    let (mut pinned, mut condition) = (module.clone(), Condition::default());
    if !checked("pin", &mut pinned, |module| pin::run(module, launch, &mut condition)) {
        return None;
    }
    optimise(&mut pinned);
    specialised(pinned, condition, launch, target)
}

fn specialised(
    mut fast: Module,
    mut condition: Condition,
    launch: &[(u64, u64)],
    target: &Capabilities,
) -> Option<(Module, Condition)> {
    let module = &mut fast;
    if checked("decide", module, |module| decide::for_launch(module, Some(launch), &mut condition))
    {
        run(module, &[MELT, FLATTEN, All(POLISH)]);
    }
    if target.widest_run >= 16 {
        checked("align", module, |module| batch::align(module, launch, &mut condition));
    }
    checked("narrow", module, |module| narrow::run(module, target, Some(launch), &mut condition));
    if condition.is_trivial() {
        return None;
    }
    run(module, &[SIMPLIFY, DEAD]);
    if !target.lanes {
        run(module, &[Pass("overlap", overlap::run), SIMPLIFY, DEAD]);
    }
    run(module, TIDY);
    Some((fast, condition))
}

/// Makes a device module ready for a backend.
pub fn finish(module: &mut Module, target: &Capabilities) {
    optimise(module);
    checked("narrow", module, |module| {
        narrow::run(module, target, None, &mut Condition::default())
    });
    if checked("spread", module, |module| spread::run(module, target)) {
        run(module, &[MELT]);
    }
    checked("divide", module, |module| divide::run(module, target));
    checked("convert", module, |module| convert::run(module, target));
    run(module, &[SIMPLIFY, DEAD, All(POLISH)]);
    if target.widest_run >= 16 && checked("batch", module, batch::run) {
        run(module, &[SIMPLIFY, DEAD, All(POLISH)]);
    }
    if target.widest_run > 0 {
        checked("runs", module, |module| runs::run(module, target.widest_run));
    }
    run(module, &[DEAD, Pass("sink", sink::run), All(TIDY)]);
    crate::legalise::legalise(module, target);
}
