//! Makes one function of several calls of another, which run side by side.
//!
//! Where the calls take the same way, they share one loop or branch, and what they all compute or
//! read is done once. So four rows of a matrix product read the other matrix once. Elsewhere they
//! take turns. Each call's own operations stay as they were, and so do its results.

mod variation;

pub(crate) use variation::Variation;

use super::edit::{self, Renamer, Substitution};
use crate::ir::{Block, Exit, Function, Inst, Label, Module, Space, Statement, Value};
use rustc_hash::FxHashMap;

/// Whether calls of a module's entry may overlap in time, as kernel threads do. They may not if
/// they would use one private array.
pub(crate) fn may_overlap(module: &Module) -> bool {
    let used = &module.memories_used()[module.entry.index()];
    !used.iter().any(|&id| matches!(module.memory(id).space, Space::Private { .. }))
}

/// The function that does so many calls, which [may overlap](may_overlap), and whose arguments are
/// equal unless `varying` says otherwise. It takes the arguments of each call in turn, and gives
/// their results in turn. There is none if the calls could only run one after another.
pub(crate) fn jam(
    module: &Module,
    function: &Function,
    varying: &[bool],
    calls: usize,
) -> Option<Function> {
    let variation = Variation::of(module, function, varying);
    if variation.is_total() {
        return None;
    }
    let mut jammed = function.clone();
    let mut bodies = vec![edit::take(&mut jammed.body)];
    for _ in 1..calls {
        let (mut body, own) = (bodies[0].clone(), edit::values_like(&mut jammed, &function.params));
        let choices = function.params.iter().zip(&own).zip(varying);
        let used: Vec<_> =
            choices.map(|((&first, &own), &varies)| if varies { own } else { first }).collect();
        Renamer::within(&mut jammed).binding(&function.params, &used).block(&mut body);
        jammed.params.extend(own);
        bodies.push(body);
    }
    jammed.results = function.results.repeat(calls);
    let (shared, targets) = Default::default();
    let mut zipper = Zipper { variation, shared, targets };
    jammed.body = zipper.block(bodies, &[]);
    zipper.shared.apply(&mut jammed.body);
    Some(jammed)
}

/// Walks the calls' copies of the code in step. The first copy is the original.
struct Zipper<'a> {
    variation: Variation<'a>,
    /// The first call's values, in place of the equal ones of the others.
    shared: Substitution,
    /// For each shared `Loop` and `Scope`: which of its parameters vary, and which of its results.
    targets: FxHashMap<Label, [Vec<bool>; 2]>,
}

impl Zipper<'_> {
    /// `yielded` says which results of the enclosing `If` vary.
    fn block(&mut self, copies: Vec<Block>, yielded: &[bool]) -> Block {
        let (mut rests, mut exits): (Vec<_>, Vec<_>) =
            copies.into_iter().map(|copy| (copy.statements.into_iter(), copy.exit)).unzip();
        let mut statements = Vec::new();
        while let Some(row) = rests.iter_mut().map(Iterator::next).collect::<Option<Vec<_>>>() {
            if self.variation.is_apart(&row[0].inst) {
                statements.extend(row);
            } else {
                let at = row[0].at;
                let inst = self.inst(row.into_iter().map(|statement| statement.inst).collect());
                statements.push(Statement { inst, at });
            }
        }

        let mut exit = exits.remove(0);
        let all = vec![true; exit.values().len()];
        let varying = match &exit {
            Exit::Yield(_) => yielded,
            Exit::Continue(label, _) => &self.targets[label][0],
            Exit::Break(label, _) => &self.targets[label][1],
            Exit::Return(_) | Exit::Unreachable => &all,
        };
        if let Some(values) = edit::carried(&mut exit) {
            exits.iter().for_each(|other| values.extend(those(other.values(), varying)));
        }
        Block { statements, exit }
    }

    /// One instruction that serves all calls.
    fn inst(&mut self, mut copies: Vec<Inst>) -> Inst {
        let varying_results = self.varying(copies[0].results());
        let mut varying_params = Vec::new();
        if let Inst::Loop { params, .. } = &copies[0] {
            varying_params = self.varying(params);
        }
        if let Inst::Loop { label, .. } | Inst::Scope { label, .. } = copies[0] {
            self.targets.insert(label, [varying_params.clone(), varying_results.clone()]);
        }

        let mut arms = [Vec::new(), Vec::new()];
        for copy in &mut copies {
            let mut arms = arms.iter_mut();
            copy.blocks_mut(|block| arms.next().expect("at most two").push(edit::take(block)));
        }
        let (mut first, mut arms) = (copies.remove(0), arms.into_iter());
        first.blocks_mut(|block| {
            *block = self.block(arms.next().expect("at most two"), &varying_results)
        });

        for other in &copies {
            self.share(first.results(), other.results(), &varying_results);
            if let Inst::If { results, .. }
            | Inst::Loop { results, .. }
            | Inst::Scope { results, .. } = &mut first
            {
                results.extend(those(other.results(), &varying_results));
            }
            if let Inst::Loop { params, initial, .. } = &mut first
                && let Inst::Loop { params: its_params, initial: its_initial, .. } = other
            {
                self.share(params, its_params, &varying_params);
                params.extend(those(its_params, &varying_params));
                initial.extend(those(its_initial, &varying_params));
            }
        }
        first
    }

    fn varying(&self, values: &[Value]) -> Vec<bool> {
        values.iter().map(|&value| self.variation.varies(value)).collect()
    }

    fn share(&mut self, first: &[Value], other: &[Value], varying: &[bool]) {
        for ((&first, &other), _) in first.iter().zip(other).zip(varying).filter(|it| !it.1) {
            self.shared.set(other, first);
        }
    }
}

fn those<'a>(values: &'a [Value], wanted: &'a [bool]) -> impl Iterator<Item = Value> + 'a {
    values.iter().zip(wanted).filter(|it| *it.1).map(|it| *it.0)
}
