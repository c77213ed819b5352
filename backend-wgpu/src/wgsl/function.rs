//! One function: its signature, the names of its values, and its control flow.

use super::helpers::Helpers;
use super::nesting::Jumps;
use super::{Context, not_legal, type_name};
use crate::interface::TURN_PARAMS;
use anykern_core::backend::DriverError;
use anykern_core::emit::{Lines, Namer, Writer};
use anykern_core::ir::{Block, Exit, Function, FunctionId, Inst, Label, Type, Value};
use std::collections::{HashMap, HashSet};

/// WGSL allows 127 levels of braces. The function's own and those of an atomic count too.
const MAX_DEPTH: u64 = 124;

pub(super) struct FunctionWriter<'a> {
    pub context: &'a Context<'a>,
    pub function: &'a Function,
    pub helpers: &'a mut Helpers,
    pub out: &'a mut Writer,
    /// The operand of each square root so far.
    pub radicands: HashMap<Value, Value>,
    id: FunctionId,
    namer: Namer,
    names: HashMap<Value, String>,
    lines: Lines<'a>,
    temporaries: usize,
    depth: u64,
    deepest: u64,
}

/// Where the exits of a block lead.
#[derive(Clone, Copy, Default)]
struct Targets<'a> {
    /// The innermost `Loop` or `Scope`.
    label: Option<Label>,
    params: &'a [Value],
    results: &'a [Value],
    /// The results of the `If` that the block is an arm of.
    yields: &'a [Value],
    /// Whether the end of the block is the end of a loop's body.
    repeats: bool,
}

impl<'a> FunctionWriter<'a> {
    pub(super) fn new(
        context: &'a Context<'a>,
        id: FunctionId,
        helpers: &'a mut Helpers,
        out: &'a mut Writer,
    ) -> Self {
        FunctionWriter {
            context,
            function: context.module.function(id),
            helpers,
            out,
            radicands: HashMap::new(),
            id,
            namer: Namer::new(),
            names: HashMap::new(),
            lines: Lines::new(context.module),
            temporaries: 0,
            depth: 0,
            deepest: 0,
        }
    }

    pub(super) fn write(mut self) -> Result<(), DriverError> {
        if self.id == self.context.module.entry {
            self.open_entry();
        } else {
            self.open_function();
        }
        let body = &self.function.body;
        if self.context.hides_jumps && Jumps::before_exit(body).returns {
            // A hidden `return` needs somewhere to go on to, and WGSL wants one at the very end.
            self.repeat(body, Targets::default())?;
            let zero = |&ty: &Type| format!("{}()", type_name(ty));
            let zeros: Vec<_> = self.function.results.iter().map(zero).collect();
            self.out.line(self.return_statement(&zeros));
        } else {
            self.block(body, Targets::default())?;
        }
        self.out.close("}");
        if self.deepest > MAX_DEPTH {
            let what = "nested blocks in one function";
            return Err(DriverError::Limit { what, needed: self.deepest, limit: MAX_DEPTH });
        }
        Ok(())
    }

    fn open_entry(&mut self) {
        let (name, [x, y, z]) =
            (&self.context.functions[self.id.index()], self.context.module.group);
        self.out.line(format_args!("@compute @workgroup_size({x}, {y}, {z})"));
        let scratch = self.context.memories.scratch;
        let group = if scratch > 0 { "in_turn" } else { "group" };
        let local = "@builtin(local_invocation_id) local: vec3<u32>";
        self.out
            .open(format_args!("fn {name}(@builtin(workgroup_id) {group}: vec3<u32>, {local}) {{"));
        if scratch > 0 {
            let [first, width, height] = TURN_PARAMS.map(|name| format!("launch.{name}"));
            self.out.line(format_args!("let nth = {first} + in_turn.x;"));
            let axes = format!("nth % {width}, nth / {width} % {height}, nth / {width} / {height}");
            self.out.line(format_args!("let group = vec3({axes});"));
            let thread =
                format!("((in_turn.x * {z}u + local.z) * {y}u + local.y) * {x}u + local.x");
            self.out.line(format_args!("own_scratch = ({thread}) * {scratch}u;"));
        }
        for (&param, (member, _)) in self.function.params.iter().zip(&self.context.params) {
            self.define(param, format!("launch.{member}"));
        }
    }

    fn open_function(&mut self) {
        let (function, name) = (self.function, &self.context.functions[self.id.index()]);
        let result = match function.results[..] {
            [] => String::new(),
            [ty] => format!(" -> {}", type_name(ty)),
            ref types => {
                let member = |(n, &ty)| format!("r{n}: {}", type_name(ty));
                let members: Vec<_> = types.iter().enumerate().map(member).collect();
                self.out.line(format_args!("struct results_{name} {{ {} }}", members.join(", ")));
                format!(" -> results_{name}")
            }
        };
        let declare = |&param| format!("{}: {}", self.name(param), type_name(function.ty(param)));
        let params: Vec<_> = function.params.iter().map(declare).collect();
        self.out.open(format_args!("fn {name}({}){result} {{", params.join(", ")));
    }

    /// The identifier of a value that is not a constant.
    pub(super) fn name(&mut self, value: Value) -> String {
        match self.function.names.get(&value) {
            Some(wanted) => {
                self.names.entry(value).or_insert_with(|| self.namer.name(wanted)).clone()
            }
            None => format!("v{}", value.0),
        }
    }

    pub(super) fn define(&mut self, value: Value, expression: String) {
        let name = self.name(value);
        self.out.line(format_args!("let {name} = {expression};"));
    }

    /// Names an expression.
    pub(super) fn temporary(&mut self, expression: String) -> String {
        self.bind("let", expression)
    }

    /// Declares a variable that starts as an expression.
    pub(super) fn temporary_variable(&mut self, expression: String) -> String {
        self.bind("var", expression)
    }

    fn bind(&mut self, keyword: &str, expression: String) -> String {
        self.temporaries += 1;
        let name = format!("t{}", self.temporaries);
        self.out.line(format_args!("{keyword} {name} = {expression};"));
        name
    }

    fn list(&mut self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn declare(&mut self, values: &[Value]) {
        for &value in values {
            let (name, ty) = (self.name(value), type_name(self.function.ty(value)));
            self.out.line(format_args!("var {name}: {ty};"));
        }
    }

    /// Sets variables, all at once.
    fn assign(&mut self, variables: &[Value], values: &[Value]) {
        let (mut changed, mut lines) = (HashSet::new(), Vec::new());
        for (&variable, &value) in variables.iter().zip(values).filter(|(a, b)| a != b) {
            let mut source = self.value(value);
            if changed.contains(&value) {
                source = self.temporary(source);
            }
            changed.insert(variable);
            lines.push(format!("{} = {source};", self.name(variable)));
        }
        lines.iter().for_each(|line| self.out.line(line));
    }

    fn block(&mut self, block: &'a Block, targets: Targets<'a>) -> Result<(), DriverError> {
        for statement in &block.statements {
            if let Some(place) = self.lines.advance(statement.at) {
                self.out.line(format_args!("// {place}"));
            }
            self.inst(&statement.inst, targets)?;
        }
        match &block.exit {
            Exit::Yield(values) => self.assign(targets.yields, values),
            Exit::Break(label, values) if targets.label == Some(*label) => {
                self.assign(targets.results, values);
                self.leave(block, "break;");
            }
            Exit::Continue(label, values) if targets.label == Some(*label) => {
                self.assign(targets.params, values);
                if !targets.repeats {
                    self.out.line("continue;");
                }
            }
            Exit::Return(values) if values.is_empty() && self.depth == 0 => {}
            Exit::Return(values) => {
                let values: Vec<_> = values.iter().map(|&value| self.value(value)).collect();
                self.leave(block, &self.return_statement(&values));
            }
            exit => return Err(not_legal(exit)),
        }
        Ok(())
    }

    fn return_statement(&self, values: &[String]) -> String {
        let name = &self.context.functions[self.id.index()];
        match values {
            [] => "return;".into(),
            [value] => format!("return {value};"),
            _ => format!("return results_{name}({});", values.join(", ")),
        }
    }

    /// Ends a block with a jump.
    fn leave(&mut self, block: &Block, jump: &str) {
        let guards = self.context.hides_jumps.then(|| Jumps::before_exit(block));
        match guards {
            Some(guards) if guards.breaks || guards.returns => {
                self.out.line(format_args!("if launch.zero == 0u {{ {jump} }}"));
            }
            _ => self.out.line(jump),
        }
    }

    /// Writes a block between braces that the caller writes.
    fn nested(&mut self, block: &'a Block, targets: Targets<'a>) -> Result<(), DriverError> {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        self.block(block, targets)?;
        self.depth -= 1;
        Ok(())
    }

    fn inst(&mut self, inst: &'a Inst, targets: Targets<'a>) -> Result<(), DriverError> {
        match inst {
            &Inst::Let(result, op) => self.operation(result, op)?,
            _ if inst.address().is_some_and(|address| address.cell.size() < 4) => {
                return Err(not_legal(inst));
            }
            Inst::Load { address, results } => self.load(address, results),
            Inst::Store { address, values } => self.store(address, values),
            Inst::Atomic { op, address, operand, result } => {
                self.atomic(*op, address, *operand, *result)
            }
            Inst::Forget(_) => {}
            Inst::Barrier => {
                if self.context.memories.share_storage {
                    self.out.line("storageBarrier();");
                }
                self.out.line("workgroupBarrier();");
            }
            Inst::Check { .. } | Inst::Host { .. } => return Err(not_legal(inst)),
            Inst::Call { function, args, results } => self.call(*function, args, results),
            Inst::If { condition, then, otherwise, results } => {
                let targets = Targets { yields: results, repeats: false, ..targets };
                self.branch(*condition, then, otherwise, targets)?;
            }
            Inst::Loop { label, params, initial, body, results } => {
                for (&param, &value) in params.iter().zip(initial) {
                    let (name, value) = (self.name(param), self.value(value));
                    self.out.line(format_args!("var {name} = {value};"));
                }
                let label = Some(*label);
                self.repeat(body, Targets { label, params, results, yields: &[], repeats: true })?;
            }
            Inst::Scope { label, body, results } => {
                self.repeat(body, Targets { label: Some(*label), results, ..Targets::default() })?;
            }
        }
        Ok(())
    }

    fn call(&mut self, function: FunctionId, args: &[Value], results: &[Value]) {
        let call = format!("{}({})", self.context.functions[function.index()], self.list(args));
        match *results {
            [] => self.out.line(format_args!("{call};")),
            [result] => self.define(result, call),
            _ => {
                let all = self.temporary(call);
                for (n, &result) in results.iter().enumerate() {
                    self.define(result, format!("{all}.r{n}"));
                }
            }
        }
    }

    fn branch(
        &mut self,
        condition: Value,
        then: &'a Block,
        otherwise: &'a Block,
        targets: Targets<'a>,
    ) -> Result<(), DriverError> {
        let yields = |arm: &Block| matches!(arm.exit, Exit::Yield(_));
        let is_empty =
            |arm: &Block| arm.statements.is_empty() && arm.exit == Exit::Yield(Vec::new());
        let swap = yields(then) && (is_empty(then) || !yields(otherwise));
        let (not, first, second) =
            if swap { ("!", otherwise, then) } else { ("", then, otherwise) };
        self.declare(targets.yields);
        let condition = self.value(condition);
        self.out.open(format_args!("if {not}{condition} {{"));
        self.nested(first, targets)?;
        if yields(second) && (is_empty(second) || !yields(first)) {
            // With no `else`, a run of guards does not nest.
            self.out.close("}");
            return self.block(second, targets);
        }
        self.out.reopen("} else {");
        self.nested(second, targets)?;
        self.out.close("}");
        Ok(())
    }

    fn repeat(&mut self, body: &'a Block, targets: Targets<'a>) -> Result<(), DriverError> {
        self.declare(targets.results);
        self.out.open("loop {");
        self.nested(body, targets)?;
        self.out.close("}");
        Ok(())
    }
}
