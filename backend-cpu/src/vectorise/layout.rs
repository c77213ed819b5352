//! A worker's scratch memory: the [task](crate::task), the shared memories, and the frames.
//!
//! Each gang that is under way has a frame. Its spill slots lie above the frame pointer. Below are
//! the header, the slots for serial work, the private memories, a request to the host, and each
//! function's mailbox.

use super::serial::MAX_OPERANDS;
use crate::analysis::{Gang, Role};
use crate::host::Request;
use crate::machine::{Frames, Place, Src, Target, frame_header};
use crate::task;
use anykern_core::backend::{BindingUse, DriverError};
use anykern_core::ir::{Access, FunctionId, Inst, MemoryId, Module, Space};

/// The most bytes of scratch memory, so that every offset fits an instruction.
const MAX_SCRATCH: u64 = 1 << 30;
const ALIGNMENT: u64 = 64;

pub(crate) struct Layout {
    pub(crate) bindings: Vec<(BindingUse, Role)>,
    /// By memory.
    pub(super) roles: Vec<Role>,
    /// By memory: the offset in the scratch memory of a global one's address or a shared one's
    /// cells, or how far a private one is below the frame pointer.
    memories: Vec<u64>,
    /// By function, how far its mailbox is below the frame pointer.
    mailboxes: Vec<u64>,
    /// How far the request to the host is below the frame pointer.
    host_request: u64,
    /// The bytes of one varying value of the widest type.
    slot: u64,
    frames_start: u64,
    below_pointer: u64,
}

impl Layout {
    pub(crate) fn new(module: &Module, gang: &Gang) -> Result<Layout, DriverError> {
        let used = module.memories_used().swap_remove(module.entry.index());
        let slot = 8 * u64::from(gang.lanes);
        let mut layout = Layout {
            bindings: Vec::new(),
            roles: Role::of_memories(module),
            memories: vec![0; module.memories.len()],
            mailboxes: vec![0; module.functions.len()],
            host_request: 0,
            slot,
            frames_start: 0,
            below_pointer: frame_header::BYTES as u64 + (MAX_OPERANDS as u64 + 1) * slot,
        };
        let mut words = task::PARAMS + module.function(module.entry).params.len();
        for &id in &used {
            if let Space::Global { binding, access } = module.memory(id).space {
                let usage = BindingUse { binding, written: access != Access::Read };
                layout.bindings.push((usage, layout.roles[id.index()]));
                layout.memories[id.index()] = 8 * words as u64;
                words += task::PER_BINDING;
            }
        }
        layout.frames_start = (8 * words as u64).next_multiple_of(ALIGNMENT);
        for &id in &used {
            match module.memory(id).space {
                Space::Shared { cell, len } => {
                    layout.memories[id.index()] = layout.frames_start;
                    layout.frames_start +=
                        (u64::from(len) * u64::from(cell.size())).next_multiple_of(ALIGNMENT);
                }
                Space::Private { cell, len } => {
                    let bytes = u64::from(len) * u64::from(cell.size() * gang.lanes);
                    layout.below_pointer += bytes.next_multiple_of(ALIGNMENT);
                    layout.memories[id.index()] = layout.below_pointer;
                }
                Space::Global { .. } | Space::Constant { .. } => {}
            }
        }
        let request = host_request_bytes(module, gang).next_multiple_of(ALIGNMENT);
        layout.below_pointer = layout.below_pointer.next_multiple_of(ALIGNMENT) + request;
        layout.host_request = layout.below_pointer;
        for id in module.callees_first().into_iter().filter(|&id| id != module.entry) {
            let function = module.function(id);
            layout.below_pointer +=
                (1 + function.params.len().max(function.results.len())) as u64 * slot;
            layout.mailboxes[id.index()] = layout.below_pointer;
        }
        layout.frames(1, 0).map(|_| layout)
    }

    /// Where the frames are, and the size of the whole scratch memory.
    pub(crate) fn frames(
        &self,
        count: u32,
        spill_bytes: usize,
    ) -> Result<(Frames, u64), DriverError> {
        // An odd number of cache lines keeps the same slot of all frames out of one set.
        let stride =
            (self.below_pointer + spill_bytes as u64).next_multiple_of(ALIGNMENT) | ALIGNMENT;
        let needed = self.frames_start + stride * u64::from(count);
        if needed > MAX_SCRATCH {
            let what = "bytes of local and shared arrays on one core";
            return Err(DriverError::Limit { what, needed, limit: MAX_SCRATCH });
        }
        let first = (self.frames_start + self.below_pointer) as i32;
        Ok((Frames { first, stride: stride as i32, count: count as i32 }, needed))
    }

    fn in_scratch(t: &mut impl Target, offset: u64) -> Place {
        Place::at(t.load_fixed(Place::at(Src::Frame, frame_header::SCRATCH)), offset as i32)
    }

    /// Reads a word of the task.
    pub(super) fn task_word(t: &mut impl Target, word: usize) -> Src {
        let place = Layout::in_scratch(t, 8 * word as u64);
        t.load_fixed(place)
    }

    /// Whether the launch lets a global memory be written in [the faster way](task::PER_BINDING).
    pub(super) fn mode(&self, t: &mut impl Target, id: MemoryId) -> Src {
        Layout::task_word(t, self.memories[id.index()] as usize / 8 + 1)
    }

    /// The start of a memory.
    pub(super) fn memory(&self, t: &mut impl Target, module: &Module, id: MemoryId) -> Place {
        let offset = self.memories[id.index()];
        match &module.memory(id).space {
            Space::Global { .. } => Place::at(Layout::task_word(t, offset as usize / 8), 0),
            Space::Shared { .. } => Layout::in_scratch(t, offset),
            Space::Private { .. } => Place::at(Src::Frame, -(offset as i32)),
            Space::Constant { cell, values } => {
                let bytes = values
                    .iter()
                    .flat_map(|bits| bits.to_le_bytes().into_iter().take(cell.size() as usize));
                let table = t.graph().pool.table(bytes.collect());
                Place::at(t.table_address(table), 0)
            }
        }
    }

    pub(super) fn serial_slot(&self, slot: usize) -> Place {
        Place::at(
            Src::Frame,
            -((frame_header::BYTES as u64 + (slot as u64 + 1) * self.slot) as i32),
        )
    }

    pub(super) fn host_request(&self) -> Place {
        Place::at(Src::Frame, -(self.host_request as i32))
    }

    /// Where a function's callers leave the mask and then the arguments, and find the results.
    pub(super) fn mailbox(&self, function: FunctionId, slot: usize) -> Place {
        Place::at(
            Src::Frame,
            (slot as u64 * self.slot) as i32 - self.mailboxes[function.index()] as i32,
        )
    }
}

/// The size of the largest [`Request`] with its rows, or zero.
fn host_request_bytes(module: &Module, gang: &Gang) -> u64 {
    let mut most = 0;
    for id in module.callees_first() {
        module.function(id).body.walk(&mut |statement| {
            if let Inst::Host { args, results, .. } = &statement.inst {
                let rows = args.len().max(results.len());
                most = most.max(size_of::<Request>() + rows * 4 * gang.lanes as usize);
            }
        });
    }
    most as u64
}
