//! Bounds every integer of a module, in terms of the entry's parameters.
//!
//! One walk turns the code into a [`Graph`], which knows nothing of any launch. Solved for unknown
//! parameters, it tells what always holds. Solved for those of a launch, it tells much more.

mod facts;
mod graph;

pub(crate) use graph::{Graph, Node, Rule, Solution};

use super::shape::{Definitions, each_flow};
use crate::ir::{Address, Binary, Block, Cell, Exit, Inst, Label, Module, Op, Space, Value};
use facts::{Facts, Rules};
use rustc_hash::FxHashMap;

pub(crate) struct Bounds {
    pub(crate) graph: Graph,
    /// For each function. Those that the entry does not reach have empty ones.
    pub(crate) functions: Vec<Nodes>,
}

/// The nodes of one function. Floats have none.
#[derive(Default)]
pub(crate) struct Nodes {
    /// For each value, where it is defined.
    pub(crate) values: Vec<Option<Node>>,
    /// For each statement in the order of the text, its operands as they are there.
    pub(crate) operands: Vec<Operands>,
}

/// The first two operands of a statement and, if it is a `RemU`, their quotient.
pub(crate) type Operands = [Option<Node>; 3];

impl Bounds {
    pub(crate) fn of(module: &Module) -> Bounds {
        let mut rules = Rules::default();
        let mut functions: Vec<Nodes> = module.functions.iter().map(|_| Nodes::default()).collect();
        let mut calls: Vec<Vec<Arrival>> = vec![Vec::new(); module.functions.len()];
        for id in module.callees_first().into_iter().rev() {
            let function = module.function(id);
            let definitions = Definitions::of(&function.body);
            let mut flows = Flows::default();
            each_flow(&function.body, &mut |receiver, value| {
                flows.entry(receiver).or_default().push(value)
            });
            let mut facts = Facts::new(module, function, &definitions, &mut rules);
            if id == module.entry {
                for (position, &param) in function.params.iter().enumerate() {
                    facts.define_by(param, Rule::Param(position));
                }
            } else {
                facts.define_as_any_of(&function.params, &calls[id.index()]);
            }
            let (operands, breaks, continues) = Default::default();
            let mut survey = Survey {
                module,
                facts,
                flows: &flows,
                calls: &mut calls,
                operands,
                breaks,
                continues,
            };
            survey.block(&function.body, None, &mut Vec::new());
            functions[id.index()] =
                Nodes { values: survey.facts.defined, operands: survey.operands };
        }
        Bounds { graph: rules.graph, functions }
    }
}

/// The values of one exit or call.
type Arrival = Vec<Option<Node>>;

/// What each result of a compound statement may be set to. A loop's parameter has its first value first.
type Flows = FxHashMap<Value, Vec<Value>>;

struct Survey<'a> {
    module: &'a Module,
    facts: Facts<'a>,
    flows: &'a Flows,
    calls: &'a mut [Vec<Arrival>],
    operands: Vec<Operands>,
    breaks: FxHashMap<Label, Vec<Arrival>>,
    continues: FxHashMap<Label, Vec<Arrival>>,
}

impl Survey<'_> {
    fn block(&mut self, block: &Block, known: Option<(Value, bool)>, yields: &mut Vec<Arrival>) {
        let mark = self.facts.mark();
        if let Some((condition, holds)) = known {
            self.facts.assume(condition, holds, true);
        }
        block.statements.iter().for_each(|statement| self.statement(&statement.inst));
        let arrival = self.arrival(block.exit.values());
        match block.exit {
            Exit::Yield(_) => yields.push(arrival),
            Exit::Break(label, _) => self.breaks.entry(label).or_default().push(arrival),
            Exit::Continue(label, _) => self.continues.entry(label).or_default().push(arrival),
            Exit::Return(_) | Exit::Unreachable => {}
        }
        self.facts.forget_since(mark);
    }

    fn arrival(&mut self, values: &[Value]) -> Arrival {
        values.iter().map(|&value| self.facts.roughly(value)).collect()
    }

    fn statement(&mut self, inst: &Inst) {
        use Binary::{DivS, DivU, RemS, RemU};
        let [a, b] = match *inst {
            Inst::Let(_, Op::Compare(_, a, b) | Op::Binary(DivU | DivS | RemU | RemS, a, b)) => {
                [self.facts.closely(a), self.facts.closely(b)]
            }
            Inst::Let(_, Op::Binary(_, a, b)) => [self.facts.known(a), self.facts.known(b)],
            Inst::Let(_, Op::Unary(_, a) | Op::Convert(_, a)) => [self.facts.known(a), None],
            Inst::Check { condition, .. } => [self.facts.closely(condition), None],
            Inst::If { condition, .. } => [self.facts.known(condition), None],
            _ => [inst.address().and_then(|address| self.facts.closely(address.index)), None],
        };
        let quotient = match *inst {
            Inst::Let(result, Op::Binary(RemU, ..)) => self.facts.quotient(result, a, b),
            _ => None,
        };
        self.operands.push([a, b, quotient]);

        match inst {
            Inst::Let(result, op) => self.facts.define_as(*result, *op),
            Inst::Load { address, results } => {
                let rule = self.loaded(address);
                results.iter().for_each(|&result| self.facts.define_by(result, rule));
            }
            Inst::Check { condition, .. } => self.facts.assume(*condition, true, false),
            Inst::If { condition, then, otherwise, results } => {
                let mut yields = Vec::new();
                self.block(then, Some((*condition, true)), &mut yields);
                self.block(otherwise, Some((*condition, false)), &mut yields);
                if yields.len() == 1 {
                    self.facts.assume(*condition, matches!(then.exit, Exit::Yield(_)), true);
                }
                self.facts.define_as_any_of(results, &yields);
            }
            Inst::Loop { label, params, initial, body, results } => {
                let first = self.arrival(initial);
                self.facts.open_loop(params, &first);
                self.block(body, None, &mut Vec::new());
                let rounds = self.continues.remove(label).unwrap_or_default();
                self.facts.close_loop(params, &first, &rounds, self.flows);
                self.facts
                    .define_as_any_of(results, &self.breaks.remove(label).unwrap_or_default());
            }
            Inst::Scope { label, body, results } => {
                self.block(body, None, &mut Vec::new());
                self.facts
                    .define_as_any_of(results, &self.breaks.remove(label).unwrap_or_default());
            }
            _ => {
                if let Inst::Call { function, args, .. } = inst {
                    let arrival = self.arrival(args);
                    self.calls[function.index()].push(arrival);
                }
                inst.results().iter().for_each(|&result| self.facts.define_as_anything(result));
            }
        }
    }

    fn loaded(&self, address: &Address) -> Rule {
        /// A longer table is not worth a search at each of its loads.
        const MAX_TABLE: usize = 256;

        match (&self.module.memory(address.memory).space, address.cell) {
            (Space::Constant { values, .. }, Cell::I32 | Cell::I64)
                if values.len() <= MAX_TABLE =>
            {
                let bounds =
                    |(least, greatest): (u64, u64), &bits| (least.min(bits), greatest.max(bits));
                let (least, greatest) = values.iter().fold((u64::MAX, 0), bounds);
                Rule::Between(least, greatest)
            }
            (_, Cell::Bool) => Rule::Between(0, 1),
            (_, cell) => Rule::Between(0, u64::MAX >> (64 - 8 * cell.size())),
        }
    }
}
