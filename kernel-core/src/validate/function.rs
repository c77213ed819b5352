//! Visibility of values and labels, and the types that statements and exits carry.

use super::{Report, Verdict, memory, op, require};
use crate::ir::{
    AtomicOp, Block, Exit, Function, FunctionId, Inst, Label, Location, Module, Op, Space,
    Statement, Type, Value,
};
use rustc_hash::FxHashMap;

pub(super) fn check<'a>(module: &'a Module, id: FunctionId, report: &mut Report<'a>) {
    let function = module.function(id);
    let states = vec![State::Undefined; function.value_count()];
    let labels = FxHashMap::default();
    let mut checker = Checker { module, id, function, states, labels, report };
    let verdict = checker.define(&function.params);
    checker.report.in_function(id, Location::default(), verdict, |_| "parameters".into());
    checker.block(&function.body, None);
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Undefined,
    Visible,
    Ended,
}

/// What the exits to one label carry.
#[derive(Clone, Copy)]
struct Target<'a> {
    /// A `Scope` has none.
    params: Option<&'a [Value]>,
    results: &'a [Value],
}

struct Checker<'a, 'r> {
    module: &'a Module,
    id: FunctionId,
    function: &'a Function,
    states: Vec<State>,
    /// The labels met so far. Those whose bodies have ended have no target.
    labels: FxHashMap<Label, Option<Target<'a>>>,
    report: &'r mut Report<'a>,
}

impl<'a> Checker<'a, '_> {
    /// Checks a block. If it is an arm of an `If`, `yields` has that statement's results.
    fn block(&mut self, block: &'a Block, yields: Option<&[Value]>) {
        for statement in &block.statements {
            self.statement(statement);
        }
        let verdict = self.exit(&block.exit, yields);
        let at = block.statements.last().map(|last| last.at).unwrap_or_default();
        self.report.in_function(self.id, at, verdict, |function| function.show_exit(&block.exit));
        for statement in &block.statements {
            self.end(statement.inst.results());
        }
    }

    fn statement(&mut self, statement: &'a Statement) {
        let verdict = self.inst(statement);
        self.note(statement, verdict);
        match &statement.inst {
            Inst::If { then, otherwise, results, .. } => {
                self.block(then, Some(results));
                self.block(otherwise, Some(results));
            }
            Inst::Loop { label, params, body, results, .. } => {
                let verdict = self.define(params);
                self.note(statement, verdict);
                self.labelled(statement, *label, Target { params: Some(params), results }, body);
                self.end(params);
            }
            Inst::Scope { label, body, results } => {
                self.labelled(statement, *label, Target { params: None, results }, body);
            }
            _ => {}
        }
        let verdict = self.define(statement.inst.results());
        self.note(statement, verdict);
    }

    fn labelled(&mut self, owner: &Statement, label: Label, target: Target<'a>, body: &'a Block) {
        let repeated = self.labels.insert(label, Some(target)).is_some();
        if repeated || label.index() >= self.function.label_count() {
            self.note(owner, Err(format!("l{} is defined twice, or does not exist", label.0)));
        }
        self.block(body, None);
        self.labels.insert(label, None);
    }

    fn note(&mut self, Statement { inst, at }: &Statement, verdict: Verdict) {
        self.report.in_function(self.id, *at, verdict, |function| function.show_inst(inst));
    }

    /// Checks a statement without the blocks inside it.
    fn inst(&self, Statement { inst, at }: &Statement) -> Verdict {
        let (module, function) = (self.module, self.function);
        require!(at.line == 0 || (at.file as usize) < module.files.len(), "no such source file");
        let mut visible = Ok(());
        inst.operands(|&value| visible = visible.clone().and(self.visible(value)));
        visible?;
        let results = self.types(inst.results())?;
        match inst {
            Inst::Let(_, op) => {
                let places = matches!(op, Op::GroupId(_) | Op::LocalId(_));
                require!(!places || self.id == module.entry, "only the entry knows its place");
                op::check(module, function, *op, results[0])
            }
            Inst::Load { address, results: values } | Inst::Store { address, values } => {
                memory::access(module, function, inst, address, values)
            }
            Inst::Atomic { op, address, operand, result } => {
                if let AtomicOp::CompareExchange(expected) = op {
                    self.carry(&[*expected], &results)?;
                }
                self.carry(&[*operand], &results)?;
                memory::access(module, function, inst, address, &[*result])
            }
            Inst::Forget(id) => {
                let private = matches!(memory::space(module, *id)?, Space::Private { .. });
                require!(private, "only private memory is forgotten");
                Ok(())
            }
            Inst::Check { condition, .. } | Inst::If { condition, .. } => {
                self.carry(&[*condition], &[Type::Bool])
            }
            Inst::Call { function: id, args, .. } => {
                require!(id.index() < module.functions.len(), "f{} does not exist", id.0);
                require!(*id != module.entry, "the entry is called");
                let callee = module.function(*id);
                require!(results == callee.results, "the callee returns {:?}", callee.results);
                self.carry(args, &types(callee, &callee.params)?)
            }
            Inst::Host { function: id, args, .. } => {
                let called = crate::host::function(*id);
                let called = called.ok_or_else(|| format!("h{} does not exist", id.0))?;
                let words = called.result.places.len() + 1;
                require!(results == vec![Type::I32; words], "the host gives {words} words");
                self.carry(args, &vec![Type::I32; called.arguments.places.len()])
            }
            Inst::Loop { params, initial, .. } => self.carry(initial, &self.types(params)?),
            Inst::Barrier | Inst::Scope { .. } => Ok(()),
        }
    }

    fn exit(&self, exit: &Exit, yields: Option<&[Value]>) -> Verdict {
        exit.values().iter().try_for_each(|&value| self.visible(value))?;
        let target = |label: &Label| {
            let target = self.labels.get(label).copied().flatten();
            target.ok_or_else(|| format!("l{} does not enclose this", label.0))
        };
        let receivers = match exit {
            Exit::Yield(_) => yields.ok_or("only an arm of an `If` may yield")?,
            Exit::Break(label, _) => target(label)?.results,
            Exit::Continue(label, _) => target(label)?.params.ok_or("only a loop continues")?,
            Exit::Return(values) => return self.carry(values, &self.function.results),
            Exit::Unreachable => &[],
        };
        self.carry(exit.values(), &self.types(receivers)?)
    }

    fn carry(&self, values: &[Value], expected: &[Type]) -> Verdict {
        let found = self.types(values)?;
        require!(found == expected, "expected {expected:?}, found {found:?}");
        Ok(())
    }

    fn types(&self, values: &[Value]) -> Verdict<Vec<Type>> {
        types(self.function, values)
    }

    fn visible(&self, value: Value) -> Verdict {
        exists(self.function, value)?;
        let constant = self.function.as_constant(value).is_some();
        let defined = self.states[value.index()] == State::Visible;
        require!(constant || defined, "v{} is not visible here", value.0);
        Ok(())
    }

    fn define(&mut self, values: &[Value]) -> Verdict {
        for &value in values {
            exists(self.function, value)?;
            require!(self.function.as_constant(value).is_none(), "a constant is defined");
            let before = std::mem::replace(&mut self.states[value.index()], State::Visible);
            require!(before == State::Undefined, "v{} is defined twice", value.0);
        }
        Ok(())
    }

    fn end(&mut self, values: &[Value]) {
        for value in values {
            if let Some(state) = self.states.get_mut(value.index()) {
                *state = State::Ended;
            }
        }
    }
}

fn exists(function: &Function, value: Value) -> Verdict {
    require!(value.index() < function.value_count(), "v{} does not exist", value.0);
    Ok(())
}

fn types(function: &Function, values: &[Value]) -> Verdict<Vec<Type>> {
    values.iter().map(|&value| exists(function, value).map(|()| function.ty(value))).collect()
}
