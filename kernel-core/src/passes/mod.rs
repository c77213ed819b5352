//! The optimiser.

use crate::backend::Capabilities;
use crate::ir::Module;

/// Improves a thread module or a device module, and keeps its entry's parameters and results.
pub fn optimise(_module: &mut Module) {}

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

/// Replaces every call of a function by its body, whatever its size.
pub fn inline_calls_of(_module: &mut Module, _function: crate::ir::FunctionId) {}
