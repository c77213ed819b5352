//! Which memories code may change.

use crate::ir::{Access, Address, Function, Inst, MemoryId, Space};
use rustc_hash::FxHashSet;

/// What a statement, with all that is inside it, may do to memory.
#[derive(Default)]
pub(crate) struct Writes {
    memories: FxHashSet<MemoryId>,
    /// Whether it has a barrier or an atomic, after which it may see what other threads wrote.
    pub(crate) meets_others: bool,
    pub(crate) calls: bool,
}

impl Writes {
    pub(crate) fn of(inst: &Inst) -> Writes {
        let mut writes = Writes::default();
        writes.add(inst);
        inst.blocks(|block| block.walk(&mut |statement| writes.add(&statement.inst)));
        writes
    }

    fn add(&mut self, inst: &Inst) {
        match inst {
            Inst::Store { address: Address { memory, .. }, .. } | Inst::Forget(memory) => {
                self.memories.insert(*memory);
            }
            Inst::Atomic { .. } | Inst::Barrier => self.meets_others = true,
            Inst::Call { .. } => self.calls = true,
            _ => {}
        }
    }

    pub(crate) fn may_change(&self, memory: MemoryId, space: &Space) -> bool {
        !is_read_only(space)
            && (self.calls
                || self.memories.contains(&memory)
                || self.meets_others && is_shared(space))
    }
}

pub(crate) fn is_read_only(space: &Space) -> bool {
    matches!(space, Space::Global { access: Access::Read, .. } | Space::Constant { .. })
}

/// Whether other threads may write it.
pub(crate) fn is_shared(space: &Space) -> bool {
    matches!(space, Space::Global { access: Access::Racy, .. } | Space::Shared { .. })
}

/// Whether two accesses of one cell each, to one memory, surely have no byte in common.
pub(crate) fn are_apart(function: &Function, a: &Address, b: &Address) -> bool {
    let start = |address: &Address| {
        let index = match function.as_constant(address.index) {
            None if (a.index, a.stride) == (b.index, b.stride) => 0,
            index => index?,
        };
        Some(u128::from(index) * u128::from(address.stride) + u128::from(address.offset))
    };
    let within_element = |address: &Address| address.offset + address.cell.size() <= address.stride;
    let (x, y) = match (start(a), start(b)) {
        (Some(x), Some(y)) => (x, y),
        // Different fields, of whichever elements.
        _ if a.stride == b.stride && within_element(a) && within_element(b) => {
            (a.offset.into(), b.offset.into())
        }
        _ => return false,
    };
    x + u128::from(a.cell.size()) <= y || y + u128::from(b.cell.size()) <= x
}
