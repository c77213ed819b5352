//! Drops a load of what the thread has already loaded or stored, and a store that it overwrites.

use super::edit::{Substitution, take};
use crate::analysis::effects::{Writes, are_apart, is_read_only};
use crate::ir::{Address, Block, Cell, Function, Inst, Memory, Module, Value};
use rustc_hash::FxHashMap;

/// The most cells of writable memory that are remembered at once.
const MAX_CELLS: usize = 48;

pub(super) fn run(module: &mut Module) -> bool {
    let mut changed = false;
    for function in &mut module.functions {
        let mut body = take(&mut function.body);
        let (constants, undo, loaded) = Default::default();
        let mut pass = Pass { function, memories: &module.memories, constants, undo, loaded };
        pass.block(&mut body, Vec::new());
        changed |= !pass.loaded.is_empty();
        function.body = body;
    }
    changed
}

struct Pass<'a> {
    function: &'a Function,
    memories: &'a [Memory],
    /// What has been loaded from memory that nobody writes.
    constants: FxHashMap<Address, Value>,
    undo: Vec<Address>,
    loaded: Substitution,
}

/// Cells of writable memory, and what they hold.
type Contents = Vec<(Address, Value)>;

impl Pass<'_> {
    fn block(&mut self, block: &mut Block, mut contents: Contents) {
        let mark = self.undo.len();
        block.statements.retain_mut(|statement| self.statement(&mut statement.inst, &mut contents));
        block.exit.values_mut().iter_mut().for_each(|value| self.loaded.resolve(value));
        self.undo.drain(mark..).for_each(|address| _ = self.constants.remove(&address));
        self.drop_overwritten(block);
    }

    /// Whether the statement stays.
    fn statement(&mut self, inst: &mut Inst, contents: &mut Contents) -> bool {
        inst.operands_mut(|value| self.loaded.resolve(value));
        match &*inst {
            Inst::Let(..) | Inst::Check { .. } => {}
            Inst::Load { address, results } => {
                let &[result] = &results[..] else { return true };
                let earlier = contents.iter().find(|(known, _)| known == address);
                if let Some(&value) =
                    self.constants.get(address).or(earlier.map(|(_, value)| value))
                {
                    self.loaded.set(result, value);
                    return false;
                } else if is_read_only(&self.memories[address.memory.index()].space) {
                    self.constants.insert(*address, result);
                    self.undo.push(*address);
                } else {
                    remember(contents, *address, result);
                }
            }
            Inst::Store { address, values } if values.len() == 1 => {
                contents.retain(|(known, _)| {
                    known.memory != address.memory || are_apart(self.function, known, address)
                });
                if !matches!(address.cell, Cell::U8 | Cell::U16) {
                    remember(contents, *address, values[0]);
                }
            }
            _ => {
                let before = contents.clone();
                if !contents.is_empty() {
                    let writes = Writes::of(inst);
                    contents.retain(|(Address { memory, .. }, _)| {
                        !writes.may_change(*memory, &self.memories[memory.index()].space)
                    });
                }
                let inside = if matches!(inst, Inst::Loop { .. }) { &*contents } else { &before };
                inst.blocks_mut(|block| self.block(block, inside.clone()));
            }
        }
        true
    }

    /// A check between two stores does not matter: after a fault, what was written is unspecified.
    fn drop_overwritten(&self, block: &mut Block) {
        let mut later: Vec<Address> = Vec::new();
        let mut needed = Vec::new();
        for statement in block.statements.iter().rev() {
            needed.push(true);
            match &statement.inst {
                Inst::Let(..) | Inst::Check { .. } => {}
                Inst::Store { address, values } if values.len() == 1 => {
                    if later.contains(address) {
                        *needed.last_mut().expect("it was just pushed") = false;
                    } else if later.len() < MAX_CELLS {
                        later.push(*address);
                    }
                }
                Inst::Load { address, results } if results.len() == 1 => later.retain(|stored| {
                    stored.memory != address.memory || are_apart(self.function, stored, address)
                }),
                _ => later.clear(),
            }
        }
        block.statements.retain(|_| needed.pop() == Some(true));
    }
}

fn remember(contents: &mut Contents, address: Address, value: Value) {
    if contents.len() == MAX_CELLS {
        contents.remove(0);
    }
    contents.push((address, value));
}
