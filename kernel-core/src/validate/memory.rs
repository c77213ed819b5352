//! The rules of memories and of accesses to them.

use super::{Report, Verdict, require};
use crate::ir::{Access, Address, Cell, Function, Inst, MemoryId, Module, Space, Value};
use rustc_hash::FxHashSet;

pub(super) fn declarations(module: &Module, report: &mut Report<'_>) {
    let mut bindings = FxHashSet::default();
    for (i, memory) in module.memories.iter().enumerate() {
        report.add(declaration(&memory.space, &mut bindings), || format!("m{i} {:?}", memory.name));
    }
}

fn declaration(space: &Space, bindings: &mut FxHashSet<u32>) -> Verdict {
    let (cell, len) = match space {
        Space::Global { binding, .. } => {
            require!(bindings.insert(*binding), "binding {binding} is repeated");
            return Ok(());
        }
        Space::Constant { cell, values } => {
            let fits = |&bits: &u64| bits <= cell.ty().mask();
            require!(values.iter().all(fits), "a value is wider than its cell");
            (*cell, values.len())
        }
        Space::Shared { cell, len } | Space::Private { cell, len } => (*cell, *len as usize),
    };
    require!(len > 0, "it is empty");
    require!(cell.size() >= 4, "only global memory has {cell} cells");
    let private = matches!(space, Space::Private { .. });
    require!(cell != Cell::Bool || private, "only private memory has bool cells");
    Ok(())
}

pub(super) fn space(module: &Module, memory: MemoryId) -> Verdict<&Space> {
    let found = module.memories.get(memory.index());
    found.map(|memory| &memory.space).ok_or_else(|| format!("m{} does not exist", memory.0))
}

/// Checks a load, a store or an atomic, which moves `values` to or from `address`.
pub(super) fn access(
    module: &Module,
    function: &Function,
    inst: &Inst,
    &Address { memory, cell, index, stride, offset }: &Address,
    values: &[Value],
) -> Verdict {
    let space = space(module, memory)?;
    match space {
        Space::Global { .. } => {
            require!(cell != Cell::Bool, "only private memory has bool cells");
        }
        Space::Constant { cell: own, .. }
        | Space::Shared { cell: own, .. }
        | Space::Private { cell: own, .. } => {
            require!(cell == *own, "the memory holds {own} cells");
        }
    }
    require!(function.ty(index).is_integer(), "the index is no integer");
    require!(stride != 0, "the stride is zero");
    require!((stride | offset).is_multiple_of(cell.size()), "the stride or offset is misaligned");
    let ty = cell.ty();
    require!(values.iter().all(|&value| function.ty(value) == ty), "the cell holds {ty}");

    require!(matches!(values.len(), 1 | 2 | 4), "an access moves 1, 2 or 4 cells");
    if values.len() > 1 {
        let in_place = matches!(space, Space::Global { .. } | Space::Shared { .. });
        require!(in_place, "a run must be in global or shared memory");
        require!(cell.size() >= 4, "a run must have 32- or 64-bit cells");
    }
    if !matches!(inst, Inst::Load { .. }) {
        let fixed =
            matches!(space, Space::Global { access: Access::Read, .. } | Space::Constant { .. });
        require!(!fixed, "the memory is read-only");
    }
    if matches!(inst, Inst::Atomic { .. }) {
        let racy =
            matches!(space, Space::Global { access: Access::Racy, .. } | Space::Shared { .. });
        require!(racy, "an atomic must be in racy global or in shared memory");
        require!(matches!(cell, Cell::I32 | Cell::I64), "an atomic must have an i32 or i64 cell");
    }
    Ok(())
}
