//! Counts the bytes that a launch has to move.

use crate::ir::{Block, Inst, Module, Space};

/// For each argument, the most bytes that one thread reads of it, and the most that it writes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traffic(Vec<[u64; 2]>);

impl Traffic {
    /// Of a thread module with so many arguments.
    pub fn of(module: &Module, arguments: usize) -> Traffic {
        let mut functions = vec![Traffic::default(); module.functions.len()];
        for id in module.callees_first() {
            let mut traffic = Traffic(vec![[0; 2]; arguments]);
            traffic.count(module, &functions, &module.function(id).body, 1);
            functions[id.index()] = traffic;
        }
        functions.swap_remove(module.entry.index())
    }

    /// The bytes that so many threads move, given the size of each argument. An element counts
    /// once if it is read and once if it is written, however many threads do that.
    pub fn bytes(&self, threads: u64, sizes: impl Iterator<Item = u64>) -> u64 {
        let moved = |(each, size): (&[u64; 2], u64)| {
            each.iter().map(|bytes| bytes.saturating_mul(threads).min(size)).sum::<u64>()
        };
        self.0.iter().zip(sizes).map(moved).sum()
    }

    /// Adds a block that runs at most so many `times`.
    fn count(&mut self, module: &Module, functions: &[Traffic], block: &Block, times: u64) {
        for inst in block.statements.iter().map(|statement| &statement.inst) {
            if let Some(address) = inst.address()
                && let Space::Global { binding, .. } = module.memory(address.memory).space
            {
                let size = u64::from(address.cell.size());
                let reads = !matches!(inst, Inst::Store { .. });
                let writes = !matches!(inst, Inst::Load { .. });
                self.add(binding as usize, [reads, writes].map(|it| size * u64::from(it)), times);
            }
            if let Inst::Call { function, .. } = inst {
                for (argument, &bytes) in functions[function.index()].0.iter().enumerate() {
                    self.add(argument, bytes, times);
                }
            }
            let times = if matches!(inst, Inst::Loop { .. }) { u64::MAX } else { times };
            inst.blocks(|inner| self.count(module, functions, inner, times));
        }
    }

    fn add(&mut self, argument: usize, bytes: [u64; 2], times: u64) {
        for (total, bytes) in self.0.get_mut(argument).into_iter().flatten().zip(bytes) {
            *total = total.saturating_add(bytes.saturating_mul(times));
        }
    }
}
