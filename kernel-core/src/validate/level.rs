//! The rules of thread modules and of device modules. They bind only what the entry reaches.

use super::{Invalid, Report, Verdict, op, require, validate};
use crate::backend::Capabilities;
use crate::ir::{
    AtomicOp, Binary, Block, Cell, Exit, Function, FunctionId, Inst, Label, Module, Op, Space, Type,
};

/// Checks that a module is valid, and is one kernel thread.
pub fn thread_module(module: &Module) -> Result<(), Invalid> {
    validate(module)?;
    let mut report = Report::new(module);
    if module.group != [1; 3] {
        report.in_module(Err("the group of a thread module is all ones".into()));
    }
    module.function(module.entry).body.walk(&mut |statement| {
        if let inst @ Inst::Let(_, Op::GroupId(_) | Op::LocalId(_)) = &statement.inst {
            let verdict = Err("a thread module gets its place through parameters".into());
            report.in_function(module.entry, statement.at, verdict, |f| f.show_inst(inst));
        }
    });
    report.finish()
}

/// Checks that a module is valid, and fit for a backend with these capabilities.
///
/// `Div` and `Sqrt` of `F32` pass even where they are not exact, since the code that makes them
/// exact starts from the approximations.
pub fn device_module(module: &Module, capabilities: &Capabilities) -> Result<(), Invalid> {
    validate(module)?;
    let mut device = Device { module, can: capabilities, report: Report::new(module) };
    device.report.in_module(device.entry());
    device.report.in_module(device.limits());
    for id in module.callees_first() {
        device.block(id, &module.function(id).body, None);
    }
    device.report.finish()
}

struct Device<'a> {
    module: &'a Module,
    can: &'a Capabilities,
    report: Report<'a>,
}

impl Device<'_> {
    fn entry(&self) -> Verdict {
        let entry = self.module.function(self.module.entry);
        require!(entry.results.is_empty(), "the entry of a device module has no results");
        for &param in &entry.params {
            require!(entry.ty(param) != Type::Bool, "the entry takes a bool");
            self.ty(entry.ty(param))?;
        }
        Ok(())
    }

    fn limits(&self) -> Verdict {
        let (mut bindings, mut shared) = (0, 0);
        for &id in &self.module.memories_used()[self.module.entry.index()] {
            match self.module.memory(id).space {
                Space::Global { .. } => bindings += 1,
                Space::Shared { cell, len } => shared += u128::from(cell.size()) * u128::from(len),
                Space::Constant { .. } | Space::Private { .. } => {}
            }
        }
        let threads = self.module.group.iter().map(|&n| u128::from(n)).product();
        for (what, needed, limit) in [
            ("threads in a group", threads, self.can.max_group_threads),
            ("bytes of shared memory", shared, self.can.max_shared_bytes),
            ("bindings", bindings, self.can.max_bindings),
        ] {
            require!(needed <= limit.into(), "{needed} {what}, where the target has {limit}");
        }
        Ok(())
    }

    /// Checks a block, whose nearest enclosing `Loop` or `Scope` is `innermost`.
    fn block(&mut self, id: FunctionId, block: &Block, innermost: Option<Label>) {
        let function = self.module.function(id);
        for statement in &block.statements {
            let inst = &statement.inst;
            let verdict = self.inst(id, function, inst);
            self.report.in_function(id, statement.at, verdict, |f| f.show_inst(inst));
            match inst {
                Inst::Loop { label, body, .. } | Inst::Scope { label, body, .. } => {
                    self.block(id, body, Some(*label));
                }
                _ => inst.blocks(|arm| self.block(id, arm, innermost)),
            }
        }
        let verdict = self.exit(function, &block.exit, innermost);
        let at = block.statements.last().map(|last| last.at).unwrap_or_default();
        self.report.in_function(id, at, verdict, |f| f.show_exit(&block.exit));
    }

    fn exit(&self, function: &Function, exit: &Exit, innermost: Option<Label>) -> Verdict {
        require!(*exit != Exit::Unreachable, "a device module has no `Unreachable`");
        if let Exit::Break(label, _) | Exit::Continue(label, _) = exit {
            has(self.can.far_exits || innermost == Some(*label), "far_exits")?;
        }
        exit.values().iter().try_for_each(|&value| self.ty(function.ty(value)))
    }

    fn inst(&self, id: FunctionId, function: &Function, inst: &Inst) -> Verdict {
        let can = self.can;
        let mut values = inst.results().to_vec();
        inst.operands(|&value| values.push(value));
        values.iter().try_for_each(|&value| self.ty(function.ty(value)))?;
        match inst {
            Inst::Let(_, Op::Unary(op, _)) if op::is_fast(*op) => {
                has(can.fast_functions, "fast_functions")
            }
            Inst::Let(_, Op::Binary(Binary::MulHighU | Binary::MulHighS, ..)) => {
                has(can.mul_high, "mul_high")
            }
            Inst::Let(result, Op::Fma(..)) => match function.ty(*result) {
                Type::F32 => has(can.fma32, "fma32"),
                _ => has(can.fma64, "fma64"),
            },
            Inst::Load { address, results: values } | Inst::Store { address, values } => {
                let bytes = values.len() as u32 * address.cell.size();
                require!(values.len() == 1 || bytes <= can.widest_run, "the run is too wide");
                has(can.narrow_cells || address.cell.size() >= 4, "narrow_cells")
            }
            Inst::Atomic { op: AtomicOp::AddFloat, .. } if !can.float_atomics => {
                has(false, "float_atomics")
            }
            Inst::Atomic { address, .. } if address.cell == Cell::I64 => {
                has(can.atomic64, "atomic64")
            }
            Inst::Check { .. } => Err("a device module has no checks".into()),
            Inst::Barrier if id != self.module.entry => Err("only the entry has barriers".into()),
            _ => Ok(()),
        }
    }

    fn ty(&self, ty: Type) -> Verdict {
        has(self.can.int64 || ty != Type::I64, "int64")?;
        has(self.can.float64 || ty != Type::F64, "float64")
    }
}

fn has(present: bool, capability: &str) -> Verdict {
    require!(present, "the target lacks `{capability}`");
    Ok(())
}
