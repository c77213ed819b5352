//! Finds the global memories for which a launch can choose a faster way of writing.

use anykern_core::ir::{Access, AtomicOp, Block, Cell, Inst, Module, Space};

/// What a kernel does with a memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Ordinary,
    /// Threads only store to their own elements. If it is too large to stay in the caches, the
    /// stores can go round them, and no line is read just to be overwritten.
    Overwritten,
    /// Threads only add to numbers of this cell, and never look at a total. So each core can add up
    /// a copy of its own, with no lock.
    Summed(Cell),
}

impl Role {
    const ALL: [Role; 6] = [
        Role::Ordinary,
        Role::Overwritten,
        Role::Summed(Cell::I32),
        Role::Summed(Cell::I64),
        Role::Summed(Cell::F32),
        Role::Summed(Cell::F64),
    ];

    pub(crate) fn to_byte(self) -> u8 {
        Role::ALL.iter().position(|&role| role == self).unwrap_or(0) as u8
    }

    pub(crate) fn from_byte(byte: u8) -> Option<Role> {
        Role::ALL.get(usize::from(byte)).copied()
    }

    /// The role of each memory.
    pub(crate) fn of_memories(module: &Module) -> Vec<Role> {
        let mut roles: Vec<Option<Role>> = vec![None; module.memories.len()];
        for function in module.callees_first().into_iter().map(|id| module.function(id)) {
            let mut read = vec![false; function.value_count()];
            mark_read(&function.body, &mut read);
            function.body.walk(&mut |statement| {
                let Some(address) = statement.inst.address() else { return };
                let Space::Global { access, .. } = module.memory(address.memory).space else {
                    return;
                };
                let role = match statement.inst {
                    Inst::Store { .. } if access == Access::Own => Role::Overwritten,
                    Inst::Atomic { op, result, .. } if !read[result.index()] => {
                        match (op, address.cell) {
                            (AtomicOp::Add, cell) => Role::Summed(cell),
                            (AtomicOp::AddFloat, Cell::I32) => Role::Summed(Cell::F32),
                            (AtomicOp::AddFloat, _) => Role::Summed(Cell::F64),
                            _ => Role::Ordinary,
                        }
                    }
                    _ => Role::Ordinary,
                };
                let known = &mut roles[address.memory.index()];
                *known = Some(if known.is_none_or(|known| known == role) {
                    role
                } else {
                    Role::Ordinary
                });
            });
        }
        roles.into_iter().map(|role| role.unwrap_or(Role::Ordinary)).collect()
    }
}

fn mark_read(block: &Block, read: &mut [bool]) {
    for statement in &block.statements {
        statement.inst.operands(|value| read[value.index()] = true);
        statement.inst.blocks(|inner| mark_read(inner, read));
    }
    block.exit.values().iter().for_each(|value| read[value.index()] = true);
}
