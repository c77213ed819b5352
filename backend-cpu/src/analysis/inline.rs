//! Inlines more than the core does. A call passes every lane through memory, and forgets which
//! values are uniform, so it is kept only where code would otherwise explode.

use super::size;
use anykern_core::ir::{Inst, Module};
use anykern_core::passes;

/// Inlines functions, callees first, while the module grows by at most `budget` statements.
pub(crate) fn inline_within(module: &mut Module, mut budget: usize) {
    let mut functions = module.callees_first();
    functions.pop();
    for callee in functions {
        let mut calls = 0usize;
        for caller in module.callees_first() {
            module.function(caller).body.walk(&mut |statement| {
                let inst = &statement.inst;
                calls +=
                    usize::from(matches!(inst, Inst::Call { function, .. } if *function == callee));
            });
        }
        let growth = calls.saturating_sub(1) * size(&module.function(callee).body);
        if growth < budget {
            budget -= growth;
            passes::inline_calls_of(module, callee);
        }
    }
}
