//! Spells a device module as OpenCL C 1.2. This works without a driver.
//!
//! - Every integer is unsigned, since signed overflow is undefined, and is reinterpreted where an
//!   operation needs a sign.
//! - The kernel takes a buffer and an offset in bytes for each of [`Code::bindings`], then the IR's
//!   parameters. Sub-buffers would not do, since they must be aligned to as much as 4 KiB.
//! - Tables are variables of the program. The kernel declares all shared and private memories, and
//!   other functions get pointers to those that they need as extra arguments.
//! - A function returns its first result, and writes any others through pointers.
//! - No build option loosens the arithmetic, since one that assumes finite numbers could remove a
//!   bounds check. A `fast_math` module names the fused and approximate operations instead.

mod access;
mod arithmetic;
mod control;
mod function;
mod routines;

use anykern_core::backend::{BindingUse, Code, DriverError};
use anykern_core::emit::{Namer, Writer};
use anykern_core::ir::{Access, Cell, Inst, MemoryId, Module, Space, Type};
use function::FunctionEmitter;
use routines::Routines;

/// What the text must allow for in one device and its compiler.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// Whether the compiler has `ulong`, which then holds the offsets of bindings.
    pub wide_offsets: bool,
    /// Whether the compiler fuses products into sums although it is told not to. Products then
    /// pass through a `volatile` variable.
    pub fuses_regardless: bool,
    /// Whether a `volatile` load is atomic, as it is on GPUs. OpenCL 1.2 has no atomic load, and
    /// the alternative, an atomic OR with zero, makes the threads take turns.
    pub volatile_is_atomic: bool,
    /// Whether the built-in ways to round can be trusted with any operand. PoCL's `floor` and its
    /// siblings are undefined for a NaN or a large number that the compiler can see, and Oclgrind
    /// rounds twice on the way from `long` to `float`.
    pub rounds_reliably: bool,
    /// The most threads along each axis of a group. A group beyond them becomes one row.
    pub max_group: [u32; 3],
    /// The most bytes of parameters.
    pub max_param_bytes: u64,
    /// The most bytes of private arrays in all threads of a group together.
    pub max_private_bytes: u64,
}

impl Dialect {
    /// A device that keeps to the standard, and has no limits.
    pub const STANDARD: Dialect = Dialect {
        wide_offsets: true,
        fuses_regardless: false,
        volatile_is_atomic: false,
        rounds_reliably: true,
        max_group: [u32::MAX; 3],
        max_param_bytes: u64::MAX,
        max_private_bytes: u64::MAX,
    };

    pub(crate) fn offset_type(&self) -> Type {
        if self.wide_offsets { Type::I64 } else { Type::I32 }
    }
}

/// Spells a device module.
pub fn emit(module: &Module, dialect: &Dialect) -> Result<Code, DriverError> {
    let layout = Layout::of(module, dialect);
    let entry = module.function(module.entry);
    let params: Vec<_> = entry.params.iter().map(|&param| entry.ty(param)).collect();
    let (mut bindings, mut private_bytes) = (Vec::new(), 0);
    let mut tables = Writer::new();
    for &id in &layout.used[module.entry.index()] {
        match &module.memory(id).space {
            &Space::Global { binding, access } => {
                bindings.push(BindingUse { binding, written: access != Access::Read });
            }
            Space::Private { cell, len } => {
                private_bytes += u64::from(cell.size()) * u64::from(*len)
            }
            Space::Constant { cell, values } => {
                // Floats are given as bits, since a NaN with a payload has no literal.
                let ty = if cell.size() == 8 { Type::I64 } else { Type::I32 };
                tables.open(format_args!("constant {} {}[] = {{", type_name(ty), layout.name(id)));
                for row in values.chunks(8) {
                    let row: Vec<_> =
                        row.iter().map(|&bits| literal(ty, bits & ty.mask())).collect();
                    tables.line(format_args!("{},", row.join(", ")));
                }
                tables.close("};");
            }
            Space::Shared { .. } => {}
        }
    }

    let param_bytes = params.iter().fold(16 * bindings.len() as u64, |end, ty| {
        let size = u64::from(ty.bits() / 8).max(4);
        end.next_multiple_of(size) + size
    });
    DriverError::within("bytes of kernel parameters", param_bytes, dialect.max_param_bytes)?;
    let threads = u64::from(module.group.iter().product::<u32>());
    let what = "bytes of private arrays in one group";
    DriverError::within(what, private_bytes.saturating_mul(threads), dialect.max_private_bytes)?;

    let (mut functions, mut routines) = (Writer::new(), Routines::default());
    for id in module.callees_first() {
        functions.blank();
        FunctionEmitter::emit(&layout, id, &mut functions, &mut routines)?;
    }
    let text = [layout.pragmas(), routines.finish(), tables.finish(), functions.finish()].concat();
    Ok(Code {
        bytes: text.into_bytes(),
        entry: layout.function_names[module.entry.index()].clone(),
        group: layout.group,
        params,
        bindings,
        scratch: 0,
    })
}

fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "bool",
        Type::I32 => "uint",
        Type::I64 => "ulong",
        Type::F32 => "float",
        Type::F64 => "double",
    }
}

fn cell_name(cell: Cell) -> &'static str {
    match cell {
        Cell::U8 => "uchar",
        Cell::U16 => "ushort",
        _ => type_name(cell.ty()),
    }
}

/// A constant, as a primary expression.
fn literal(ty: Type, bits: u64) -> String {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    let signed = |text: String| if text.starts_with('-') { format!("({text})") } else { text };
    match ty {
        Type::Bool => (bits != 0).to_string(),
        Type::I32 if bits < 1 << 20 => format!("{bits}u"),
        Type::I32 => format!("{bits:#x}u"),
        Type::I64 if bits < 1 << 20 => format!("{bits}ul"),
        Type::I64 => format!("{bits:#x}ul"),
        // Rust prints the shortest digits that read back as the same number.
        Type::F32 if single.is_normal() || single == 0.0 => signed(format!("{single:?}f")),
        Type::F32 => format!("as_float({bits:#x}u)"),
        Type::F64 if double.is_normal() || double == 0.0 => signed(format!("{double:?}")),
        Type::F64 => format!("as_double({bits:#x}ul)"),
    }
}

/// What all functions of a module must agree on.
struct Layout<'a> {
    module: &'a Module,
    dialect: &'a Dialect,
    /// For each function, the memories that it or its callees access.
    used: Vec<Vec<MemoryId>>,
    function_names: Vec<String>,
    memory_names: Vec<String>,
    /// Has handed out the names above.
    namer: std::cell::RefCell<Namer>,
    /// For each memory, whether it is accessed as more than one kind of cell.
    mixed: Vec<bool>,
    has_wide_atomics: bool,
    /// The shape of the driver's work-group.
    group: [u32; 3],
}

impl<'a> Layout<'a> {
    fn of(module: &'a Module, dialect: &'a Dialect) -> Self {
        let mut namer = Namer::new();
        let function_names = module.functions.iter().map(|each| namer.name(&each.name)).collect();
        let memory_names = module.memories.iter().map(|each| namer.name(&each.name)).collect();

        let mut first_cells = vec![None; module.memories.len()];
        let (mut mixed, mut has_wide_atomics) = (vec![false; module.memories.len()], false);
        for id in module.callees_first() {
            module.function(id).body.walk(&mut |statement| {
                let Some(address) = statement.inst.address() else { return };
                let memory = address.memory.index();
                mixed[memory] |= *first_cells[memory].get_or_insert(address.cell) != address.cell;
                has_wide_atomics |=
                    address.cell == Cell::I64 && matches!(statement.inst, Inst::Atomic { .. });
            });
        }

        let fits = module.group.iter().zip(dialect.max_group).all(|(&size, most)| size <= most);
        Layout {
            module,
            dialect,
            used: module.memories_used(),
            function_names,
            memory_names,
            namer: namer.into(),
            mixed,
            has_wide_atomics,
            group: if fits { module.group } else { [module.group.iter().product(), 1, 1] },
        }
    }

    fn name(&self, id: MemoryId) -> &str {
        &self.memory_names[id.index()]
    }

    fn pragmas(&self) -> String {
        let mut text = Writer::new();
        let contraction = if self.module.fast_math { "ON" } else { "OFF" };
        text.line(format_args!("#pragma OPENCL FP_CONTRACT {contraction}"));
        text.line("#ifdef cl_khr_fp64");
        text.line("#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
        text.line("#endif");
        if self.has_wide_atomics {
            text.line("#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable");
            text.line("#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable");
        }
        text.finish()
    }
}
