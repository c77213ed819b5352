//! A function's signature and prologue, and calls between functions.

use super::routines::Routines;
use super::{Layout, cell_name, literal, type_name};
use anykern_core::backend::DriverError;
use anykern_core::emit::{Lines, Writer};
use anykern_core::ir::{
    Access, Exit, Function, FunctionId, Inst, Label, Location, MemoryId, Op, Space, Value,
};
use std::fmt::Display;

/// The state of spelling one function.
pub(super) struct FunctionEmitter<'a> {
    pub(super) layout: &'a Layout<'a>,
    pub(super) function: &'a Function,
    pub(super) out: &'a mut Writer,
    pub(super) routines: &'a mut Routines,
    /// For each label, what its exits set and how they get there.
    pub(super) targets: Vec<Target<'a>>,
    /// The loop that C's `break` and `continue` would act on.
    pub(super) innermost_loop: Option<Label>,
    /// The number of open braces.
    pub(super) depth: u32,
    /// For each value that an operation defines, that operation.
    definitions: Vec<Option<Op>>,
    names: Vec<Option<String>>,
    serial: u32,
    lines: Lines<'a>,
}

/// A `Loop` or a `Scope`, as its exits see it.
#[derive(Clone, Copy, Default)]
pub(super) struct Target<'a> {
    pub(super) params: &'a [Value],
    pub(super) results: &'a [Value],
    pub(super) jumped_to_next: bool,
    pub(super) jumped_to_end: bool,
}

impl<'a> FunctionEmitter<'a> {
    /// Appends a whole function.
    pub(super) fn emit(
        layout: &'a Layout<'a>,
        id: FunctionId,
        out: &'a mut Writer,
        routines: &'a mut Routines,
    ) -> Result<(), DriverError> {
        let function = layout.module.function(id);
        let mut definitions = vec![None; function.value_count()];
        function.body.walk(&mut |statement| {
            if let Inst::Let(value, op) = statement.inst {
                definitions[value.index()] = Some(op);
            }
        });
        let mut emitter = FunctionEmitter {
            layout,
            function,
            out,
            routines,
            targets: vec![Target::default(); function.label_count()],
            innermost_loop: None,
            depth: 0,
            definitions,
            names: vec![None; function.value_count()],
            serial: 0,
            lines: Lines::new(layout.module),
        };
        if id == layout.module.entry {
            emitter.start_kernel();
        } else {
            emitter.start(id);
        }
        emitter.block(&function.body, &[], Some(&Exit::Return(Vec::new())))?;
        emitter.out.close("}");
        Ok(())
    }

    /// A value as a primary expression.
    pub(super) fn operand(&mut self, value: Value) -> String {
        if let Some(bits) = self.function.as_constant(value) {
            return literal(self.function.ty(value), bits);
        }
        match self.function.names.get(&value) {
            Some(name) => self.names[value.index()]
                .get_or_insert_with(|| self.layout.namer.borrow_mut().name(name))
                .clone(),
            None => format!("v{}", value.0),
        }
    }

    /// A value with its type in front.
    pub(super) fn declarator(&mut self, value: Value) -> String {
        format!("{} {}", type_name(self.function.ty(value)), self.operand(value))
    }

    pub(super) fn define(&mut self, value: Value, expression: impl Display) {
        let declarator = self.declarator(value);
        self.out.line(format_args!("{declarator} = {expression};"));
    }

    /// Declares values that are assigned later.
    pub(super) fn declare(&mut self, values: &[Value]) {
        for &value in values {
            let declarator = self.declarator(value);
            self.out.line(format_args!("{declarator};"));
        }
    }

    /// A name for a variable or a label of the emitter's own.
    pub(super) fn fresh(&mut self, stem: &str) -> String {
        self.serial += 1;
        format!("{stem}{}", self.serial)
    }

    pub(super) fn definition(&self, value: Value) -> Option<Op> {
        self.definitions[value.index()]
    }

    /// Says which line the next statements come from.
    pub(super) fn source_line(&mut self, at: Location) {
        if let Some(place) = self.lines.advance(at) {
            self.out.line(format_args!("// {place}"));
        }
    }

    pub(super) fn space(&self, memory: MemoryId) -> &'a Space {
        &self.layout.module.memory(memory).space
    }

    fn start_kernel(&mut self) {
        let (layout, entry) = (self.layout, self.layout.module.entry);
        let (mut params, mut prologue) = (Vec::new(), Vec::new());
        for &memory in &layout.used[entry.index()] {
            let name = layout.name(memory);
            match self.space(memory) {
                Space::Global { access, .. } => {
                    // With `restrict`, a compiler may move accesses across a barrier.
                    let restrict = if *access == Access::Racy { "" } else { "restrict " };
                    let (pointer, offset) =
                        (self.pointer_type(memory), layout.dialect.offset_type());
                    params.push(format!(
                        "{pointer}{restrict}{name}, {} offset_{name}",
                        type_name(offset)
                    ));
                    prologue.push(format!("{name} += offset_{name};"));
                }
                Space::Shared { cell, len } => prologue.push(format!(
                    "local {} {name}[{len}] __attribute__((aligned(16)));",
                    cell_name(*cell)
                )),
                Space::Private { cell, len } => {
                    prologue.push(format!("{} {name}[{len}];", cell_name(*cell)));
                }
                Space::Constant { .. } => {}
            }
        }
        params.extend(self.function.params.iter().map(|&param| self.declarator(param)));
        let [x, y, z] = layout.group;
        self.out.line(format_args!("__attribute__((reqd_work_group_size({x}, {y}, {z})))"));
        self.open_function("kernel void", entry, &params);
        prologue.iter().for_each(|line| self.out.line(line));
    }

    fn start(&mut self, id: FunctionId) {
        let mut params: Vec<_> = (self.passed_to(id))
            .map(|memory| format!("{}{}", self.pointer_type(memory), self.layout.name(memory)))
            .collect();
        params.extend(self.function.params.iter().map(|&param| self.declarator(param)));
        let mut results = self.function.results.iter().map(|&ty| type_name(ty));
        let returned = results.next().unwrap_or("void");
        params.extend((1..).zip(results).map(|(position, ty)| format!("{ty} *result{position}")));
        self.open_function(returned, id, &params);
    }

    fn open_function(&mut self, returned: &str, id: FunctionId, params: &[String]) {
        let name = &self.layout.function_names[id.index()];
        match params {
            [] => self.out.open(format_args!("{returned} {name}(void) {{")),
            _ => self
                .out
                .open(format_args!("{returned} {name}(\n    {}\n) {{", params.join(",\n    "))),
        }
    }

    /// The memories that a function receives before its own parameters.
    fn passed_to(&self, id: FunctionId) -> impl Iterator<Item = MemoryId> + use<'a> {
        let module = self.layout.module;
        let used = self.layout.used[id.index()].iter().copied();
        used.filter(|&memory| !matches!(module.memory(memory).space, Space::Constant { .. }))
    }

    /// The type by which a function holds a memory: a global one as bytes, others as cells.
    fn pointer_type(&self, memory: MemoryId) -> String {
        let pointee = match self.space(memory) {
            Space::Global { .. } => "uchar",
            Space::Constant { cell, .. }
            | Space::Shared { cell, .. }
            | Space::Private { cell, .. } => cell_name(*cell),
        };
        format!("{} {pointee} *", self.qualifiers(memory))
    }

    pub(super) fn qualifiers(&self, memory: MemoryId) -> &'static str {
        match self.space(memory) {
            Space::Global { access: Access::Read, .. } => "global const",
            Space::Global { .. } => "global",
            Space::Constant { .. } => "constant",
            Space::Shared { .. } => "local",
            Space::Private { .. } => "private",
        }
    }

    pub(super) fn call(&mut self, callee: FunctionId, args: &[Value], results: &[Value]) {
        let others = results.get(1..).unwrap_or_default();
        self.declare(others);
        let mut list: Vec<_> =
            self.passed_to(callee).map(|memory| self.layout.name(memory).to_owned()).collect();
        list.extend(args.iter().map(|&arg| self.operand(arg)));
        list.extend(others.iter().map(|&result| format!("&{}", self.operand(result))));
        let call = format!("{}({})", self.layout.function_names[callee.index()], list.join(", "));
        match results.first() {
            Some(&first) => self.define(first, call),
            None => self.out.line(format_args!("{call};")),
        }
    }

    pub(super) fn leave(&mut self, results: &[Value]) {
        let results: Vec<_> = results.iter().map(|&result| self.operand(result)).collect();
        for (position, result) in results.iter().enumerate().skip(1) {
            self.out.line(format_args!("*result{position} = {result};"));
        }
        match results.first() {
            Some(first) => self.out.line(format_args!("return {first};")),
            None => self.out.line("return;"),
        }
    }
}
