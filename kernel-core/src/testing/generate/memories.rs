//! The memories of a random module, and who may use which of their bytes.

use super::TYPES;
use crate::ir::{Access, AtomicOp, Cell, MemoryId, Module, Space, Type};
use crate::testing::Rng;

/// An array of one cell.
#[derive(Clone, Copy)]
pub(super) struct Array {
    pub(super) memory: MemoryId,
    pub(super) cell: Cell,
    pub(super) len: u32,
}

/// Part of a memory, with a record of `stride` bytes for each thread.
#[derive(Clone, Copy)]
pub(super) struct Records {
    pub(super) memory: MemoryId,
    pub(super) offset: u32,
    pub(super) stride: u32,
}

pub(super) struct Memories {
    /// Read-only. It has a table for each of [`Memories::INPUT_CELLS`].
    pub(super) input: MemoryId,
    /// Records that only their own threads use.
    pub(super) output: MemoryId,
    /// Counters, then records. Its atomics have 32 bits.
    pub(super) racy: MemoryId,
    /// The same with `I64` cells alone.
    pub(super) wide: MemoryId,
    pub(super) constants: Vec<Array>,
    pub(super) private: Vec<Array>,
    /// Each has [`Memories::SHARED_CELLS`] for each thread of a group.
    pub(super) shared: Vec<Array>,
    /// Counters that a group shares.
    pub(super) tally: Option<Array>,
    pub(super) records: Vec<Records>,
    /// The bytes in use of the four global memories, which are the module's first.
    sizes: [u32; 4],
    threads: u32,
}

impl Memories {
    pub(super) const TABLE_LEN: u32 = 512;
    pub(super) const INPUT_CELLS: [Cell; 4] = [Cell::I32, Cell::I64, Cell::F32, Cell::F64];
    pub(super) const SHARED_CELLS: u32 = 4;

    /// The atomics whose order does not matter. Each has [`Memories::BINS`] counters of its own.
    pub(super) const COMMUTING: [AtomicOp; 8] = {
        use AtomicOp::*;
        [Add, And, Or, Xor, MinU, MinS, MaxU, MaxS]
    };
    pub(super) const BINS: u32 = 4;
    const COUNTERS: u32 = Memories::COMMUTING.len() as u32 * Memories::BINS;

    /// They are out of order, and one is skipped.
    const BINDINGS: [u32; 4] = [1, 0, 4, 3];

    pub(super) fn declare(
        module: &mut Module,
        rng: &mut Rng,
        threads: u32,
        cooperative: bool,
    ) -> Self {
        let globals = [
            ("input", Access::Read),
            ("output", Access::Own),
            ("racy", Access::Racy),
            ("wide", Access::Racy),
        ];
        let [input, output, racy, wide] = std::array::from_fn(|i| {
            let ((name, access), binding) = (globals[i], Memories::BINDINGS[i]);
            module.add_memory(name, Space::Global { binding, access })
        });
        let group_size = module.group.iter().product::<u32>();
        let mut array =
            |name, cell, len, space| Array { memory: module.add_memory(name, space), cell, len };
        let (mut constants, mut private, mut shared, mut tally) = (vec![], vec![], vec![], None);
        for _ in 0..2 {
            let (cell, len) = (rng.pick(&Memories::INPUT_CELLS), rng.pick(&[1, 3, 8, 40]));
            let values = (0..len).map(|_| rng.value(cell.ty())).collect();
            constants.push(array("constant", cell, len, Space::Constant { cell, values }));
        }
        for _ in 0..rng.below(3) {
            let (cell, len) = (Cell::of(rng.pick(&TYPES)), rng.pick(&[1, 2, 3, 4, 5, 10, 37]));
            private.push(array("private", cell, len, Space::Private { cell, len }));
        }
        if cooperative {
            for _ in 0..2 {
                let (cell, len) =
                    (rng.pick(&Memories::INPUT_CELLS), group_size * Memories::SHARED_CELLS);
                shared.push(array("shared", cell, len, Space::Shared { cell, len }));
            }
            let (cell, len) = (Cell::I32, Memories::COUNTERS);
            tally = rng.percent(50).then(|| array("tally", cell, len, Space::Shared { cell, len }));
        }
        let sizes = [0, 16, Memories::COUNTERS * 4, Memories::COUNTERS * 8];
        Memories {
            input,
            output,
            racy,
            wide,
            constants,
            private,
            shared,
            tally,
            records: vec![],
            sizes,
            threads,
        }
    }

    /// Where the input's table of a type starts, in bytes.
    pub(super) fn table(ty: Type) -> u32 {
        let earlier = Memories::INPUT_CELLS.iter().take_while(|cell| cell.ty() != ty);
        earlier.map(|cell| cell.size() * Memories::TABLE_LEN).sum()
    }

    /// Sets aside records that nothing has used yet.
    pub(super) fn new_records(&mut self, memory: MemoryId, stride: u32) -> Records {
        let size = &mut self.sizes[memory.index()];
        let records = Records { memory, offset: *size, stride };
        *size = (*size + stride * self.threads).next_multiple_of(16);
        self.records.push(records);
        records
    }

    /// What the bindings hold at first.
    pub(super) fn contents(&self, rng: &mut Rng) -> Vec<Vec<u8>> {
        let mut bindings = vec![Vec::new(); 5];
        for (binding, size) in Memories::BINDINGS.into_iter().zip(self.sizes) {
            bindings[binding as usize] = rng.bytes(size as usize);
        }
        let input = &mut bindings[Memories::BINDINGS[self.input.index()] as usize];
        for cell in Memories::INPUT_CELLS {
            for _ in 0..Memories::TABLE_LEN {
                input
                    .extend_from_slice(&rng.value(cell.ty()).to_le_bytes()[..cell.size() as usize]);
            }
        }
        bindings
    }
}
