//! Spells a device module as PTX. This works without a driver.
//!
//! - A value is a virtual register, and a constant an immediate. Results of `If`, `Loop` and
//!   `Scope` are registers that each exit assigns before it branches.
//! - The kernel's parameters are the addresses of [`Code::bindings`], then the IR's parameters.
//! - Shared memories and tables are variables of the module. Private memories are parts of one
//!   frame that the entry function declares. Other functions get the addresses that they need as
//!   extra arguments.
//! - Float arithmetic says `.rn`, which keeps the driver from fusing it, unless the module is
//!   `fast_math`.

/// Appends a line of PTX to the body of a function.
macro_rules! put {
    ($emitter:expr, $($format:tt)*) => {
        $emitter.instruction(format_args!($($format)*))
    };
}

mod access;
mod arithmetic;
mod control;
mod function;
mod registers;
mod roots;
mod stepping;

use anykern_core::backend::{BindingUse, Capabilities, Code, DriverError};
use anykern_core::emit::Namer;
use anykern_core::ir::{Access, FunctionId, MemoryId, Module, Space};
use function::FunctionEmitter;
use std::fmt::Write;

/// What every CUDA device offers.
pub const CAPABILITIES: Capabilities = Capabilities {
    max_groups: [i32::MAX as u32, 65_535, 65_535],
    max_shared_bytes: 48 * 1024,
    // Their addresses take at most half of the room for parameters.
    max_bindings: MAX_PARAM_BYTES as u32 / 16,
    ..Capabilities::ALL
};

pub(crate) const MAX_PARAM_BYTES: usize = 4096;
const MAX_FRAME_BYTES: u64 = 512 * 1024;
const MAX_BLOCK_DEPTH: u32 = 64;

/// The oldest hardware that the PTX runs on. The driver translates it for anything newer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Compute capability 5.0.
    Maxwell,
    /// Compute capability 7.0, where the threads of a warp are scheduled independently.
    Volta,
}

/// Spells a device module that keeps to [`CAPABILITIES`].
pub fn emit(module: &Module, target: Target) -> Result<Code, DriverError> {
    let layout = Layout::of(module);
    let entry = module.function(module.entry);
    let params: Vec<_> = entry.params.iter().map(|&param| entry.ty(param)).collect();
    let bindings: Vec<_> = layout
        .used_by(module.entry)
        .filter_map(|id| match module.memory(id).space {
            Space::Global { binding, access } => {
                Some(BindingUse { binding, written: access != Access::Read })
            }
            _ => None,
        })
        .collect();

    let param_bytes = params.iter().fold(8 * bindings.len() as u64, |end, ty| {
        let size = u64::from(ty.bits() / 8).max(4);
        end.next_multiple_of(size) + size
    });
    DriverError::within("bytes of kernel parameters", param_bytes, MAX_PARAM_BYTES as u64)?;
    DriverError::within(
        "bytes of private arrays in one thread",
        layout.frame_bytes,
        MAX_FRAME_BYTES,
    )?;

    let mut text = header(module, target);
    for id in layout.used_by(module.entry) {
        declare_memory(&mut text, &layout, id);
    }
    for id in module.callees_first() {
        text.push('\n');
        text += &FunctionEmitter::emit(&layout, id)?;
    }
    Ok(Code {
        bytes: text.into_bytes(),
        entry: layout.function_name(module.entry).to_owned(),
        group: layout.block,
        params,
        bindings,
        scratch: 0,
    })
}

fn header(module: &Module, target: Target) -> String {
    let architecture = match target {
        Target::Maxwell => "sm_50",
        Target::Volta => "sm_70",
    };
    let mut text = format!(".version 6.0\n.target {architecture}\n.address_size 64\n\n");
    for (index, path) in module.files.iter().enumerate() {
        // PTX is ASCII, and its strings have no escapes.
        let path: String = path
            .chars()
            .map(|c| match c {
                '\\' => '/',
                ' '..='~' if c != '"' => c,
                _ => '?',
            })
            .collect();
        _ = writeln!(text, ".file {} \"{path}\"", index + 1);
    }
    text
}

fn declare_memory(text: &mut String, layout: &Layout<'_>, id: MemoryId) {
    let name = layout.memory_name(id);
    match &layout.module.memory(id).space {
        Space::Constant { cell, values } => {
            // Not `.const`, which serves a warp one address at a time and holds only 64 KiB.
            let (bits, len) = (cell.size() * 8, values.len());
            _ = write!(text, ".global .align 16 .b{bits} {name}[{len}] = {{");
            for (position, value) in values.iter().enumerate() {
                let comma = if position == 0 { "" } else { "," };
                let gap = if position % 8 == 0 { "\n\t" } else { " " };
                _ = write!(text, "{comma}{gap}{:#x}", value & cell.ty().mask());
            }
            text.push_str("\n};\n");
        }
        Space::Shared { cell, len } => {
            _ = writeln!(text, ".shared .align 16 .b{} {name}[{len}];", cell.size() * 8);
        }
        Space::Global { .. } | Space::Private { .. } => {}
    }
}

/// What all functions of a module must agree on.
struct Layout<'a> {
    module: &'a Module,
    used: Vec<Vec<MemoryId>>,
    function_names: Vec<String>,
    memory_names: Vec<String>,
    /// Where each private memory starts in the frame.
    frame_offsets: Vec<u64>,
    frame_bytes: u64,
    /// The shape of the hardware's block: the group's, or one row if the group is too deep.
    block: [u32; 3],
}

impl<'a> Layout<'a> {
    fn of(module: &'a Module) -> Self {
        let used = module.memories_used();
        let mut frame_offsets = vec![0; module.memories.len()];
        let mut frame_bytes = 0;
        for id in &used[module.entry.index()] {
            if let Space::Private { cell, len } = module.memory(*id).space {
                frame_offsets[id.index()] = frame_bytes;
                frame_bytes += (u64::from(cell.size()) * u64::from(len)).next_multiple_of(16);
            }
        }
        let mut namer = Namer::new();
        let function_names = module.functions.iter().map(|each| namer.name(&each.name)).collect();
        // The `$` keeps the register that holds a memory's address apart from those of values.
        let mut namer = Namer::new();
        let memory_names =
            module.memories.iter().map(|each| namer.name(&each.name) + "$base").collect();
        let [x, y, z] = module.group;
        let block = if z > MAX_BLOCK_DEPTH { [x * y * z, 1, 1] } else { module.group };
        Layout { module, used, function_names, memory_names, frame_offsets, frame_bytes, block }
    }

    fn function_name(&self, id: FunctionId) -> &str {
        &self.function_names[id.index()]
    }

    fn memory_name(&self, id: MemoryId) -> &str {
        &self.memory_names[id.index()]
    }

    /// The memories that a function or its callees access.
    fn used_by(&self, id: FunctionId) -> impl Iterator<Item = MemoryId> {
        self.used[id.index()].iter().copied()
    }

    /// The addresses that a function receives before its own parameters, without their `%`.
    fn addresses_passed_to(&self, id: FunctionId) -> Vec<&str> {
        let space = |memory| &self.module.memory(memory).space;
        let globals = self.used_by(id).filter(|&m| matches!(space(m), Space::Global { .. }));
        let has_private = self.used_by(id).any(|m| matches!(space(m), Space::Private { .. }));
        let frame = (has_private && id != self.module.entry).then_some("frame");
        globals.map(|memory| self.memory_name(memory)).chain(frame).collect()
    }
}
