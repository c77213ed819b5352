//! What differs between calls of one function that get different values for some parameters.

use crate::ir::{Access, Block, Exit, Function, Inst, Label, Module, Space, Value};

/// Which values and which control flow may differ between the calls.
pub(crate) struct Variation<'a> {
    module: &'a Module,
    values: Vec<bool>,
    /// For each `Loop` and `Scope`, whether the calls may go different ways in it.
    labels: Vec<bool>,
    /// The same, for the function as a whole.
    returns: bool,
    changed: bool,
}

/// A `Loop` or `Scope` around the statement that is being looked at.
struct Target<'a> {
    label: Label,
    params: &'a [Value],
    results: &'a [Value],
    /// Whether the calls had parted outside it.
    parted: bool,
}

impl<'a> Variation<'a> {
    /// `params` says which of the function's parameters differ.
    pub(crate) fn of(module: &'a Module, function: &Function, params: &[bool]) -> Self {
        let mut found = Variation {
            module,
            values: vec![false; function.value_count()],
            labels: vec![false; function.label_count()],
            returns: false,
            changed: true,
        };
        for (param, &varies) in function.params.iter().zip(params) {
            found.values[param.index()] = varies;
        }
        while std::mem::take(&mut found.changed) {
            found.block(&function.body, &[], &mut Vec::new(), false);
        }
        found
    }

    /// Whether the calls part ways for good, so that each must run the whole function.
    pub(crate) fn is_total(&self) -> bool {
        self.returns
    }

    pub(crate) fn varies(&self, value: Value) -> bool {
        self.values[value.index()]
    }

    /// Whether each call must run the whole instruction, with its blocks, for itself.
    pub(crate) fn is_apart(&self, inst: &Inst) -> bool {
        match inst {
            Inst::If { condition, .. } => self.varies(*condition),
            Inst::Loop { label, .. } | Inst::Scope { label, .. } => self.labels[label.index()],
            Inst::Let(..) => self.reads_varying(inst),
            Inst::Barrier => false,
            Inst::Load { address, .. } => match self.module.memory(address.memory).space {
                Space::Global { access: Access::Read, .. }
                | Space::Constant { .. }
                | Space::Shared { .. } => self.reads_varying(inst),
                _ => true,
            },
            _ => true,
        }
    }

    fn reads_varying(&self, inst: &Inst) -> bool {
        let mut found = false;
        inst.operands(|&value| found |= self.varies(value));
        found
    }

    fn mark(&mut self, value: Value) {
        self.changed |= !std::mem::replace(&mut self.values[value.index()], true);
    }

    fn pass(&mut self, from: &[Value], to: &[Value]) {
        for (&from, &to) in from.iter().zip(to) {
            if self.varies(from) {
                self.mark(to);
            }
        }
    }

    /// `parted` says whether the block is inside something that each call runs for itself.
    fn block<'f>(
        &mut self,
        block: &'f Block,
        yielded: &[Value],
        targets: &mut Vec<Target<'f>>,
        parted: bool,
    ) {
        for statement in &block.statements {
            let inst = &statement.inst;
            let (apart, results) = (self.is_apart(inst), inst.results());
            if apart {
                results.iter().for_each(|&result| self.mark(result));
            }
            let depth = targets.len();
            match inst {
                Inst::Check { .. } => self.returns = true,
                Inst::Barrier => self.returns |= parted,
                Inst::Loop { label, params, initial, .. } => {
                    self.pass(initial, params);
                    targets.push(Target { label: *label, params, results, parted });
                }
                Inst::Scope { label, .. } => {
                    targets.push(Target { label: *label, params: &[], results, parted });
                }
                _ => {}
            }
            inst.blocks(|inner| self.block(inner, results, targets, parted || apart));
            targets.truncate(depth);
        }
        match &block.exit {
            Exit::Yield(values) => self.pass(values, yielded),
            Exit::Break(label, values) | Exit::Continue(label, values) => {
                let target = targets.iter().rfind(|target| target.label == *label);
                let target = target.expect("an exit is inside its label");
                let breaks = matches!(block.exit, Exit::Break(..));
                self.pass(values, if breaks { target.results } else { target.params });
                if parted && !target.parted {
                    self.changed |= !std::mem::replace(&mut self.labels[label.index()], true);
                }
            }
            Exit::Return(_) => self.returns |= parted,
            Exit::Unreachable => self.returns = true,
        }
    }
}
