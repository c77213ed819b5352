//! Lets a worker give up once one of its threads has reported a fault.
//!
//! Otherwise the other lanes would have to go on, and all code after a check would need a mask.
//! From here on, [`Exit::Unreachable`] means that the worker abandons the launch.

use anykern_core::ir::{Block, Exit, Inst, Label, MemoryId, Module, Space, Statement};

/// Ends each fault handler as soon as it has filled in its record. Gives the memory of the
/// records, if there are handlers and all of them could be found.
pub(crate) fn end_after_faults(module: &mut Module) -> Option<MemoryId> {
    let wanted = module.fault_binding?;
    let position = module.memories.iter().position(
        |memory| matches!(memory.space, Space::Global { binding, .. } if binding == wanted),
    )?;
    let records = MemoryId(position as u32);
    if module.functions.iter().any(|function| has_stray_access(&function.body, records)) {
        return None;
    }
    for function in &mut module.functions {
        function.body.walk_blocks_mut(&mut |block| {
            let Some(claim) = claim(block, records) else { return };
            let last = block.statements.iter().rposition(|s| touches(s, records)).unwrap_or(claim);
            block.statements.truncate(last + 1);
            block.exit = Exit::Unreachable;
            for statement in &mut block.statements[claim..] {
                confine(&mut statement.inst, &mut Vec::new());
            }
        });
    }
    Some(records)
}

/// The position of the atomic operation with which a handler starts.
fn claim(block: &Block, records: MemoryId) -> Option<usize> {
    block
        .statements
        .iter()
        .position(|s| matches!(s.inst, Inst::Atomic { address, .. } if address.memory == records))
}

fn touches(statement: &Statement, records: MemoryId) -> bool {
    let mut found = statement.inst.address().is_some_and(|address| address.memory == records);
    statement.inst.blocks(|block| found |= block.statements.iter().any(|s| touches(s, records)));
    found
}

/// Whether the records are accessed anywhere but after a claim, in the block of that claim.
fn has_stray_access(block: &Block, records: MemoryId) -> bool {
    let before = &block.statements[..claim(block, records).unwrap_or(block.statements.len())];
    before.iter().any(|Statement { inst, .. }| {
        let mut found = inst.address().is_some_and(|address| address.memory == records);
        inst.blocks(|inner| found |= has_stray_access(inner, records));
        found
    })
}

/// Ends the launch at each exit that leaves an instruction.
fn confine(inst: &mut Inst, inner: &mut Vec<Label>) {
    if let Inst::Loop { label, .. } | Inst::Scope { label, .. } = inst {
        inner.push(*label);
    }
    inst.blocks_mut(|block| {
        block.statements.iter_mut().for_each(|statement| confine(&mut statement.inst, inner));
        match block.exit {
            Exit::Yield(_) => {}
            Exit::Break(label, _) | Exit::Continue(label, _) if inner.contains(&label) => {}
            _ => block.exit = Exit::Unreachable,
        }
    });
}
