//! Replaces calls by the bodies of their callees.
//!
//! A function is inlined everywhere or nowhere, by its size after its own callees have been. The
//! limit on that size is the highest under which the module stays within its budget, so small
//! kernels become one function, and large ones grow by a constant factor at most.

use super::edit::{Renamer, Substitution, scope, take};
use crate::analysis::shape::size;
use crate::ir::{Block, Exit, Function, FunctionId, Inst, Module, Statement};

/// The limits that are tried, in statements. The last is no more than a call itself costs.
const LIMITS: [usize; 5] = [usize::MAX, 600, 150, 40, 8];
/// The statements that any module may grow by.
const ALLOWANCE: usize = 4000;
/// The largest function that is merged into its only caller when the module is large. Drivers take
/// more than linear time over one function.
const LARGEST_MERGED: usize = 600;

pub(super) fn run(module: &mut Module) -> bool {
    let graph = CallGraph::of(module);
    let budget = ALLOWANCE + graph.sizes.iter().sum::<usize>() * 3 / 2;
    let mut choice = Vec::new();
    for limit in LIMITS {
        let (inlined, total) = graph.choose(limit);
        choice = inlined;
        if total <= if limit == usize::MAX { ALLOWANCE } else { budget } {
            break;
        }
    }
    expand(module, &choice)
}

/// Replaces every call of a function by its body, whatever its size.
pub fn inline_calls_of(module: &mut Module, function: FunctionId) {
    let chosen: Vec<bool> = (0..module.functions.len()).map(|id| id == function.index()).collect();
    expand(module, &chosen);
}

struct CallGraph {
    order: Vec<FunctionId>,
    sizes: Vec<usize>,
    /// For each function, the callee of each of its calls.
    callees: Vec<Vec<usize>>,
    calls_to: Vec<usize>,
    /// Whether it reaches a barrier, which only the entry may hold in the end.
    waits: Vec<bool>,
}

impl CallGraph {
    fn of(module: &Module) -> CallGraph {
        let count = module.functions.len();
        let mut graph = CallGraph {
            order: module.callees_first(),
            sizes: vec![0; count],
            callees: vec![Vec::new(); count],
            calls_to: vec![0; count],
            waits: vec![false; count],
        };
        for id in &graph.order {
            let (body, id) = (&module.function(*id).body, id.index());
            graph.sizes[id] = size(body);
            body.walk(&mut |statement| match statement.inst {
                Inst::Call { function, .. } => {
                    graph.callees[id].push(function.index());
                    graph.calls_to[function.index()] += 1;
                    graph.waits[id] |= graph.waits[function.index()];
                }
                Inst::Barrier => graph.waits[id] = true,
                _ => {}
            });
        }
        graph
    }

    /// The functions that are inlined under a limit, and the size of the module then.
    fn choose(&self, limit: usize) -> (Vec<bool>, usize) {
        let (mut sizes, mut inlined) = (self.sizes.clone(), vec![false; self.sizes.len()]);
        let mut total = 0usize;
        for id in self.order.iter().map(|id| id.index()) {
            for &callee in self.callees[id].iter().filter(|&&callee| inlined[callee]) {
                sizes[id] = sizes[id].saturating_add(sizes[callee]);
            }
            inlined[id] = match self.calls_to[id] {
                0 => false,
                1 => self.waits[id] || sizes[id] <= limit.max(LARGEST_MERGED),
                _ => self.waits[id] || sizes[id] <= limit,
            };
            total = total.saturating_add(if inlined[id] { 0 } else { sizes[id] });
        }
        (inlined, total)
    }
}

/// Inlines the chosen functions, and tells whether there was a call of one.
fn expand(module: &mut Module, chosen: &[bool]) -> bool {
    let mut changed = false;
    for id in module.callees_first().into_iter().filter(|id| !chosen[id.index()]) {
        let mut caller = std::mem::replace(&mut module.functions[id.index()], Function::new(""));
        let mut body = take(&mut caller.body);
        let (functions, returned) = (&module.functions[..], Substitution::default());
        let mut inliner = Inliner { functions, chosen, caller: &mut caller, returned, changed };
        inliner.block(&mut body);
        inliner.returned.apply(&mut body);
        changed = inliner.changed;
        caller.body = body;
        module.functions[id.index()] = caller;
    }
    changed
}

struct Inliner<'a> {
    functions: &'a [Function],
    chosen: &'a [bool],
    caller: &'a mut Function,
    returned: Substitution,
    changed: bool,
}

impl Inliner<'_> {
    fn block(&mut self, block: &mut Block) {
        let mut pending = std::mem::take(&mut block.statements);
        pending.reverse();
        while let Some(mut statement) = pending.pop() {
            match statement.inst {
                Inst::Call { function, .. } if self.chosen[function.index()] => {
                    pending.extend(self.body_for(statement).into_iter().rev());
                    self.changed = true;
                }
                _ => {
                    statement.inst.blocks_mut(|inner| self.block(inner));
                    block.statements.push(statement);
                }
            }
        }
    }

    /// The statements that replace a call.
    fn body_for(&mut self, call: Statement) -> Vec<Statement> {
        let Inst::Call { function, args, results } = call.inst else { return vec![call] };
        let callee = &self.functions[function.index()];
        let mut body = callee.body.clone();
        Renamer::between(callee, self.caller).binding(&callee.params, &args).block(&mut body);
        let (label, mut returns) = (self.caller.new_label(), 0);
        body.walk_blocks_mut(&mut |block| {
            if let Exit::Return(values) = &mut block.exit {
                block.exit = Exit::Break(label, std::mem::take(values));
                returns += 1;
            }
        });
        match &body.exit {
            Exit::Break(_, values) if returns == 1 => {
                self.returned.set_all(&results, values);
                body.statements
            }
            _ => vec![scope(label, body, results, call.at)],
        }
    }
}
