//! Removes what no effect depends on: statements, the values that blocks and calls pass, and stores
//! to memories that nothing loads. A loop stays, since it might never end.

use super::edit::{carried, take};
use crate::ir::{Block, Exit, Function, Inst, Label, Module, Space, Value};
use rustc_hash::FxHashMap;

/// What the callers of a function need to know.
#[derive(Clone, Default)]
struct Summary {
    has_effects: bool,
    /// For each of the parameters that it had, whether it is still there.
    params_kept: Vec<bool>,
    /// For each result, whether a caller uses it.
    results_used: Vec<bool>,
}

/// Tells whether there may be more to remove.
pub(super) fn run(module: &mut Module) -> bool {
    let order = module.callees_first();
    let mut observed: Vec<bool> =
        module.memories.iter().map(|memory| matches!(memory.space, Space::Global { .. })).collect();
    for &id in &order {
        module.function(id).body.walk(&mut |statement| {
            if let Inst::Load { address, .. } | Inst::Atomic { address, .. } = &statement.inst {
                observed[address.memory.index()] = true;
            }
        });
    }
    let mut summaries = vec![Summary::default(); module.functions.len()];
    for &id in &order {
        let function = &mut module.functions[id.index()];
        let (live, has_effects) = Graph::liveness(function, &observed, &summaries);
        let mut body = take(&mut function.body);
        let (next_node, labels) = (function.value_count(), FxHashMap::default());
        Sweep { live: &live, observed: &observed, summaries: &mut summaries, next_node, labels }
            .block(&mut body, &[]);
        function.body = body;
        let is_entry = id == module.entry;
        let params_kept: Vec<_> =
            function.params.iter().map(|p| is_entry || live[p.index()]).collect();
        keep(&mut function.params, &params_kept);
        let results_used = vec![is_entry; function.results.len()];
        summaries[id.index()] = Summary { has_effects, params_kept, results_used };
    }
    drop_unreached(module);
    drop_unused_results(module, &summaries)
}

/// Empties the functions that the entry does not reach, whose calls have not been kept up to date.
fn drop_unreached(module: &mut Module) {
    let mut reached = vec![false; module.functions.len()];
    module.callees_first().iter().for_each(|id| reached[id.index()] = true);
    for (function, _) in module.functions.iter_mut().zip(reached).filter(|(_, reached)| !reached) {
        *function = Function::new("");
    }
}

fn drop_unused_results(module: &mut Module, summaries: &[Summary]) -> bool {
    let order = module.callees_first();
    if order.iter().all(|id| !summaries[id.index()].results_used.contains(&false)) {
        return false;
    }
    for id in order {
        let (function, used) =
            (&mut module.functions[id.index()], &summaries[id.index()].results_used);
        keep(&mut function.results, used);
        function.body.walk_blocks_mut(&mut |block| {
            for statement in &mut block.statements {
                if let Inst::Call { function, results, .. } = &mut statement.inst {
                    keep(results, &summaries[function.index()].results_used);
                }
            }
            if let Exit::Return(values) = &mut block.exit {
                keep(values, used);
            }
        });
    }
    true
}

fn keep<T>(items: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    items.retain(|_| kept.next() == Some(&true));
}

/// What needs what. A node is a value or, after those, a call or a compound statement, in the order
/// of the text. Node [`Graph::ROOT`] is the function's behaviour.
struct Graph<'a> {
    observed: &'a [bool],
    summaries: &'a [Summary],
    /// For each node, one past the position of its latest edge.
    heads: Vec<u32>,
    /// The node that is needed, and one past the position of the same user's previous edge.
    edges: Vec<(u32, u32)>,
    roots: Vec<u32>,
    labels: FxHashMap<Label, Target<'a>>,
    has_effects: bool,
}

#[derive(Clone, Copy)]
struct Target<'a> {
    node: u32,
    params: &'a [Value],
    results: &'a [Value],
}

impl<'a> Graph<'a> {
    const ROOT: u32 = u32::MAX;

    fn liveness(
        function: &'a Function,
        observed: &'a [bool],
        summaries: &'a [Summary],
    ) -> (Vec<bool>, bool) {
        let heads = vec![0; function.value_count()];
        let (edges, roots, labels) = Default::default();
        let mut graph =
            Graph { observed, summaries, heads, edges, roots, labels, has_effects: false };
        graph.block(&function.body, Graph::ROOT, &[]);
        let Graph { heads, edges, roots: mut pending, has_effects, .. } = graph;
        let mut live = vec![false; heads.len()];
        while let Some(node) = pending.pop() {
            if node != Graph::ROOT && !std::mem::replace(&mut live[node as usize], true) {
                let mut edge = heads[node as usize];
                while edge != 0 {
                    let (needed, previous) = edges[edge as usize - 1];
                    pending.push(needed);
                    edge = previous;
                }
            }
        }
        (live, has_effects)
    }

    fn needs(&mut self, user: u32, needed: u32) {
        if user == Graph::ROOT {
            return self.roots.push(needed);
        }
        self.edges.push((needed, self.heads[user as usize]));
        self.heads[user as usize] = self.edges.len() as u32;
    }

    fn receive(&mut self, receivers: &[Value], values: &[Value]) {
        receivers.iter().zip(values).for_each(|(receiver, value)| self.needs(receiver.0, value.0));
    }

    fn effect(&mut self, node: u32) {
        self.has_effects = true;
        self.needs(Graph::ROOT, node);
    }

    /// A node for a statement inside `parent`, which its results need.
    fn node(&mut self, parent: u32, results: &[Value]) -> u32 {
        let node = self.heads.len() as u32;
        self.heads.push(0);
        self.needs(node, parent);
        results.iter().for_each(|result| self.needs(result.0, node));
        node
    }

    fn block(&mut self, block: &'a Block, parent: u32, yielded: &[Value]) {
        for statement in &block.statements {
            self.statement(&statement.inst, parent);
        }
        match &block.exit {
            Exit::Yield(values) => self.receive(yielded, values),
            Exit::Break(label, values) | Exit::Continue(label, values) => {
                let Target { node, params, results } = self.labels[label];
                self.needs(node, parent);
                self.receive(
                    if matches!(block.exit, Exit::Break(..)) { results } else { params },
                    values,
                );
            }
            Exit::Return(_) | Exit::Unreachable => {
                self.needs(Graph::ROOT, parent);
                block.exit.values().iter().for_each(|value| self.needs(Graph::ROOT, value.0));
            }
        }
    }

    fn statement(&mut self, inst: &'a Inst, parent: u32) {
        match inst {
            Inst::Let(result, op) => op.operands(|value| self.needs(result.0, value.0)),
            Inst::Load { address, results } => {
                results.iter().for_each(|result| self.needs(result.0, address.index.0));
            }
            Inst::Forget(_) => {}
            Inst::Store { address, .. } if !self.observed[address.memory.index()] => {}
            Inst::Store { .. }
            | Inst::Atomic { .. }
            | Inst::Barrier
            | Inst::Check { .. }
            | Inst::Host { .. } => {
                self.effect(parent);
                inst.operands(|value| self.needs(Graph::ROOT, value.0));
            }
            Inst::Call { function, args, results } => {
                let (node, summary) =
                    (self.node(parent, results), &self.summaries[function.index()]);
                for (arg, _) in args.iter().zip(&summary.params_kept).filter(|(_, kept)| **kept) {
                    self.needs(node, arg.0);
                }
                if summary.has_effects {
                    self.effect(node);
                }
            }
            Inst::If { condition, results, .. } => {
                let node = self.node(parent, results);
                self.needs(node, condition.0);
                inst.blocks(|arm| self.block(arm, node, results));
            }
            Inst::Scope { label, body, results } => {
                let node = self.node(parent, results);
                self.labels.insert(*label, Target { node, params: &[], results });
                self.block(body, node, &[]);
            }
            Inst::Loop { label, params, initial, body, results } => {
                let node = self.node(parent, results);
                self.effect(node);
                self.receive(params, initial);
                self.labels.insert(*label, Target { node, params, results });
                self.block(body, node, &[]);
            }
        }
    }
}

struct Sweep<'a> {
    live: &'a [bool],
    observed: &'a [bool],
    summaries: &'a mut [Summary],
    next_node: usize,
    /// Which of its parameters and results each label keeps.
    labels: FxHashMap<Label, [Vec<bool>; 2]>,
}

impl Sweep<'_> {
    fn block(&mut self, block: &mut Block, yielded: &[bool]) {
        block.statements.retain_mut(|statement| self.statement(&mut statement.inst));
        let kept = match &block.exit {
            Exit::Yield(_) => yielded,
            Exit::Continue(label, _) => &self.labels[label][0],
            Exit::Break(label, _) => &self.labels[label][1],
            Exit::Return(_) | Exit::Unreachable => return,
        };
        keep(carried(&mut block.exit).expect("the exit has a target"), kept);
    }

    /// Whether the statement stays.
    fn statement(&mut self, inst: &mut Inst) -> bool {
        match inst {
            Inst::Let(result, _) => return self.live[result.index()],
            Inst::Load { results, .. } => return results.iter().any(|v| self.live[v.index()]),
            Inst::Forget(memory) => return self.observed[memory.index()],
            Inst::Store { address, .. } => return self.observed[address.memory.index()],
            Inst::Atomic { .. } | Inst::Barrier | Inst::Check { .. } | Inst::Host { .. } => {
                return true;
            }
            Inst::Call { .. } | Inst::If { .. } | Inst::Loop { .. } | Inst::Scope { .. } => {}
        }
        let stays = self.live[self.next_node];
        self.next_node += 1;
        match inst {
            Inst::Call { function, args, results } if stays => {
                let summary = &mut self.summaries[function.index()];
                keep(args, &summary.params_kept);
                for (used, result) in summary.results_used.iter_mut().zip(results) {
                    *used |= self.live[result.index()];
                }
            }
            Inst::If { then, otherwise, results, .. } => {
                let kept = self.thin(results);
                self.block(then, &kept);
                self.block(otherwise, &kept);
            }
            Inst::Scope { label, body, results } => {
                self.labels.insert(*label, [Vec::new(), self.thin(results)]);
                self.block(body, &[]);
            }
            Inst::Loop { label, params, initial, body, results } => {
                let kept = [self.thin(params), self.thin(results)];
                keep(initial, &kept[0]);
                self.labels.insert(*label, kept);
                self.block(body, &[]);
            }
            _ => {}
        }
        stays
    }

    /// Drops the dead among some values, and tells which were kept.
    fn thin(&self, values: &mut Vec<Value>) -> Vec<bool> {
        let kept: Vec<bool> = values.iter().map(|value| self.live[value.index()]).collect();
        keep(values, &kept);
        kept
    }
}
