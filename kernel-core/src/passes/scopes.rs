//! Replaces jumps by nesting where that copies no code.
//!
//! A `Scope` whose early exits can each take the rest of the body into the other arm of their `If`
//! becomes plain `If`s. The same gives a loop one `Continue`, so that threads meet again before they
//! go round.

use super::edit::{Substitution, each_body, sources_mut, take, translate, values_like};
use crate::analysis::shape::{each_block, has_exit, sources, yields};
use crate::ir::{Block, Exit, Function, Inst, Label, Module, Statement, Value};

/// Each early exit that goes nests the code one deeper, and targets limit the depth.
const MAX_EXITS: usize = 6;
const MAX_DEPTH: usize = 24;

pub(super) fn run(module: &mut Module) -> bool {
    each_body(module, |function, body| {
        let mut pass = Pass { function, joined: Substitution::default(), changed: false };
        pass.block(body, 0);
        pass.joined.apply(body);
        pass.changed
    })
}

/// The exits that are to become the end of a block.
#[derive(Clone, Copy)]
enum Target {
    Break(Label),
    Continue(Label),
}

impl Target {
    fn is(self, exit: &Exit) -> bool {
        match (self, exit) {
            (Target::Break(target), Exit::Break(label, _))
            | (Target::Continue(target), Exit::Continue(label, _)) => target == *label,
            _ => false,
        }
    }

    fn is_in(self, inst: &Inst) -> bool {
        has_exit(inst, &|exit| self.is(exit))
    }

    fn count(self, body: &Block) -> usize {
        let mut count = 0;
        each_block(body, &mut |block| count += usize::from(self.is(&block.exit)));
        count
    }

    /// Whether [`Pass::merge`] can do its work. If nothing runs between the block's `Yield` and
    /// another exit, `after` is that exit.
    fn can_merge(self, block: &Block, after: Option<&Exit>) -> bool {
        let end = if yields(block) { after } else { Some(&block.exit) };
        block.statements.iter().enumerate().all(|(i, Statement { inst, .. })| {
            let next = end.filter(|_| i + 1 == block.statements.len());
            match inst {
                _ if !self.is_in(inst) => true,
                Inst::If { then, otherwise, .. } => {
                    (next.is_some() || !yields(then) || !yields(otherwise))
                        && self.can_merge(then, next)
                        && self.can_merge(otherwise, next)
                }
                _ => {
                    let mut ends = false;
                    sources(inst, &mut |_| ends = true);
                    !ends || next.is_some_and(|exit| self.is(exit))
                }
            }
        })
    }
}

struct Pass<'a> {
    function: &'a mut Function,
    joined: Substitution,
    changed: bool,
}

impl Pass<'_> {
    fn block(&mut self, block: &mut Block, depth: usize) {
        let allowed = |exits: usize| exits <= 1 || exits <= MAX_EXITS && depth < MAX_DEPTH;
        for mut statement in std::mem::take(&mut block.statements) {
            statement.inst.blocks_mut(|inner| self.block(inner, depth + 1));
            match &mut statement.inst {
                Inst::Scope { label, body, results } => {
                    let target = Target::Break(*label);
                    if allowed(target.count(body)) && target.can_merge(body, None) {
                        self.merge(body, target, results);
                        block.statements.append(&mut body.statements);
                        match take(body).exit {
                            Exit::Yield(values) => self.joined.set_all(results, &values),
                            exit => return block.exit = exit,
                        }
                        continue;
                    }
                }
                Inst::Loop { label, params, body, .. } => {
                    let target = Target::Continue(*label);
                    let early = target.count(body) - usize::from(target.is(&body.exit));
                    if early > 0 && allowed(early + 1) && target.can_merge(body, None) {
                        self.merge(body, target, params);
                        if let Exit::Yield(values) = &mut body.exit {
                            body.exit = Exit::Continue(*label, std::mem::take(values));
                        }
                    }
                }
                _ => {}
            }
            block.statements.push(statement);
        }
        self.forward_last_scope(block);
    }

    /// A `Scope` that only an exit follows is needless: its breaks can take that exit themselves.
    fn forward_last_scope(&mut self, block: &mut Block) {
        let Some(Statement { inst: inst @ Inst::Scope { .. }, .. }) = block.statements.last_mut()
        else {
            return;
        };
        if matches!(block.exit, Exit::Yield(_)) {
            return;
        }
        self.forward(inst, &block.exit);
        if let Some(Statement { inst: Inst::Scope { mut body, .. }, .. }) = block.statements.pop() {
            block.statements.append(&mut body.statements);
            block.exit = body.exit;
        }
        self.changed = true;
    }

    /// Makes every way out of a statement take `exit`, which follows it.
    fn forward(&mut self, inst: &mut Inst, exit: &Exit) {
        let (results, mut exit) = (inst.results().to_vec(), exit.clone());
        exit.values_mut().iter_mut().for_each(|value| self.joined.resolve(value));
        sources_mut(inst, &mut |source| {
            let mut exit = exit.clone();
            translate(exit.values_mut(), &results, source.exit.values());
            source.exit = exit;
        });
    }

    /// Rearranges a block so that it yields where it took an exit to `target`, which carried values
    /// like `receivers`.
    fn merge(&mut self, block: &mut Block, target: Target, receivers: &[Value]) {
        self.changed = true;
        let Some(at) = block.statements.iter().position(|s| target.is_in(&s.inst)) else {
            if target.is(&block.exit) {
                block.exit = Exit::Yield(block.exit.values().to_vec());
            }
            return;
        };
        let merged = values_like(self.function, receivers);
        let mut rest = block.statements.split_off(at + 1);
        let exit = std::mem::replace(&mut block.exit, Exit::Yield(merged.clone()));
        let inst = &mut block.statements[at].inst;
        if rest.is_empty() {
            self.forward(inst, &exit);
        }
        match inst {
            Inst::If { then, otherwise, results, .. } => {
                for arm in [then, otherwise] {
                    if let Exit::Yield(values) = &arm.exit {
                        self.joined.set_all(results, values);
                        arm.statements.append(&mut rest);
                        arm.exit = exit.clone();
                    }
                    self.merge(arm, target, receivers);
                }
                *results = merged;
            }
            Inst::Loop { label, body, results, .. } | Inst::Scope { label, body, results } => {
                body.walk_blocks_mut(&mut |block| {
                    if target.is(&block.exit) {
                        block.exit = Exit::Break(*label, block.exit.values().to_vec());
                    }
                });
                *results = merged;
            }
            _ => unreachable!("only a compound statement holds an exit"),
        }
    }
}
