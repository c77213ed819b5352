//! Sends each way out of a statement straight to the arm of the next `If` that it will take.
//!
//! This is what melts `Option`, iterators and patterns: one statement sets a tag to a constant, and
//! the next one tests it. The arms move behind two new scopes, which [`scopes`](super::scopes) then
//! removes, and only the few operations between the two statements are copied.

use super::edit::{Renamer, each_body, scope, sources_mut, translate, values_like};
use crate::analysis::shape::sources;
use crate::interpret::evaluate;
use crate::ir::{Block, Exit, Function, Inst, Label, Module, Statement, Value};

/// The most operations between the two statements.
const MAX_BETWEEN: usize = 16;
/// The most tests that one statement is threaded through in one run. Each nests it deeper.
const MAX_CHAIN: usize = 4;

pub(super) fn run(module: &mut Module) -> bool {
    each_body(module, |function, body| {
        let mut changed = false;
        body.walk_blocks_mut(&mut |block| changed |= thread_block(function, block));
        changed
    })
}

fn thread_block(function: &mut Function, block: &mut Block) -> bool {
    if !block.statements.iter().skip(1).any(|statement| matches!(statement.inst, Inst::If { .. })) {
        return false;
    }
    let (mut changed, mut chain) = (false, 0);
    for statement in std::mem::take(&mut block.statements) {
        let done = &mut block.statements;
        if let Inst::If { condition, .. } = statement.inst {
            let mut recent = done.iter().enumerate().rev().take(MAX_BETWEEN + 1);
            if let Some((at, producer)) = recent.find(|(_, s)| !matches!(s.inst, Inst::Let(..)))
                && chain < MAX_CHAIN
                && let test = Test::new(&producer.inst, &done[at + 1..], condition)
                && test.is_decided(function, &producer.inst, &test.inputs)
            {
                let between = done.split_off(at + 1);
                let producer = done.pop().expect("it was just found");
                done.push(thread(function, producer, &between, statement));
                done.extend(between);
                (changed, chain) = (true, chain + 1);
                continue;
            }
            chain = 0;
        }
        done.push(statement);
    }
    changed
}

/// A condition as a function of what a statement leaves behind.
struct Test<'a> {
    /// The statement's results and, if it is an `If`, its condition.
    inputs: Vec<Value>,
    between: &'a [Statement],
    condition: Value,
}

impl<'a> Test<'a> {
    fn new(producer: &Inst, between: &'a [Statement], condition: Value) -> Self {
        let mut inputs = producer.results().to_vec();
        if let Inst::If { condition, .. } = producer {
            inputs.push(*condition);
        }
        Test { inputs, between, condition }
    }

    /// The condition's value when the inputs are these.
    fn outcome(&self, function: &Function, inputs: &[Value]) -> Option<bool> {
        let given = self.inputs.iter().zip(inputs);
        let mut known: Vec<(Value, u64)> =
            given.filter_map(|(&input, &v)| Some((input, function.as_constant(v)?))).collect();
        let bits = |known: &[(Value, u64)], value: Value| {
            let found = known.iter().find(|(known, _)| *known == value);
            found.map(|&(_, bits)| bits).or(function.as_constant(value))
        };
        for statement in self.between {
            let Inst::Let(result, op) = statement.inst else { continue };
            let mut complete = true;
            op.operands(|&value| complete &= bits(&known, value).is_some());
            if complete {
                let operand = |value| (function.ty(value), bits(&known, value).unwrap_or(0));
                known.extend(evaluate(op, function.ty(result), operand).map(|bits| (result, bits)));
            }
        }
        bits(&known, self.condition).map(|bits| bits != 0)
    }

    /// Whether every way out of `inst` decides the condition. `inputs` are in terms of its results.
    fn is_decided(&self, function: &mut Function, inst: &Inst, inputs: &[Value]) -> bool {
        let mut decided = matches!(inst, Inst::If { .. } | Inst::Loop { .. } | Inst::Scope { .. });
        sources(inst, &mut |source| {
            if !decided {
                return;
            }
            let arm = match inst {
                Inst::If { condition, then, .. } => Some((*condition, std::ptr::eq(then, source))),
                _ => None,
            };
            let inputs = leaving(function, inputs, inst.results(), arm, source);
            decided = self.outcome(function, &inputs).is_some()
                || source
                    .statements
                    .last()
                    .is_some_and(|last| self.is_decided(function, &last.inst, &inputs));
        });
        decided
    }

    /// Makes every way out of `inst` break to the label of its outcome, with the inputs.
    fn redirect(&self, function: &mut Function, inst: &mut Inst, inputs: &[Value], to: [Label; 2]) {
        let results = inst.results().to_vec();
        let mut redirect = |source: &mut Block, arm| {
            let inputs = leaving(function, inputs, &results, arm, source);
            source.exit = match (self.outcome(function, &inputs), source.statements.last_mut()) {
                (Some(outcome), _) => Exit::Break(to[usize::from(outcome)], inputs),
                (None, last) => {
                    self.redirect(function, &mut last.expect("it decides").inst, &inputs, to);
                    Exit::Unreachable
                }
            };
        };
        match inst {
            Inst::If { condition, then, otherwise, .. } => {
                for (arm, taken) in [(then, true), (otherwise, false)] {
                    if matches!(arm.exit, Exit::Yield(_)) {
                        redirect(arm, Some((*condition, taken)));
                    }
                }
            }
            _ => sources_mut(inst, &mut |source| redirect(source, None)),
        }
    }
}

/// What `inputs` are when `source` sets `results`. An arm also knows its condition.
fn leaving(
    function: &mut Function,
    inputs: &[Value],
    results: &[Value],
    arm: Option<(Value, bool)>,
    source: &Block,
) -> Vec<Value> {
    let mut inputs = inputs.to_vec();
    translate(&mut inputs, results, source.exit.values());
    if let Some((condition, taken)) = arm {
        let taken = function.constant(function.ty(condition), taken.into());
        translate(&mut inputs, &[condition], &[taken]);
    }
    inputs
}

/// One statement that does what `producer` and `consumer` did, and has the results of both.
fn thread(
    function: &mut Function,
    mut producer: Statement,
    between: &[Statement],
    consumer: Statement,
) -> Statement {
    let Inst::If { condition, then, otherwise, results } = consumer.inst else { return consumer };
    let test = Test::new(&producer.inst, between, condition);
    let produced = producer.inst.results().to_vec();
    let [if_false, if_true, join] = [(); 3].map(|()| function.new_label());
    test.redirect(function, &mut producer.inst, &test.inputs, [if_false, if_true]);
    if let Inst::If { results, .. } | Inst::Loop { results, .. } | Inst::Scope { results, .. } =
        &mut producer.inst
    {
        results.clear();
    }

    let mut body = Block { statements: vec![producer], exit: Exit::Unreachable };
    for (label, mut arm) in [(if_true, then), (if_false, otherwise)] {
        if let Exit::Yield(values) = &arm.exit {
            arm.exit = Exit::Break(join, [&values[..], &produced].concat());
        }
        arm.statements.splice(0..0, between.iter().cloned());
        let inputs = values_like(function, &test.inputs);
        Renamer::within(function).binding(&test.inputs, &inputs).block(&mut arm);
        arm.statements.insert(0, scope(label, body, inputs, consumer.at));
        body = arm;
    }
    scope(join, body, [results, produced].concat(), consumer.at)
}
