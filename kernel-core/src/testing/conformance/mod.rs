//! What every backend must do, checked against plain Rust.

mod chains;
mod launches;
mod memory;
mod operations;
mod reference;

pub use chains::check_chains;

use super::Case;
use crate::backend::Backend;
use crate::ir::{
    Access, Address, Binary, Builder, Cell, Exit, MemoryId, Module, Op, Space, Type, Value,
};

/// Checks a backend's memory primitives, fences and launches, and each operation on its edge values.
pub fn check_backend(backend: &impl Backend) {
    memory::check(backend);
    launches::check(backend);
    operations::check(backend);
}

/// Whether the driver takes f32 subnormals for zero, as operands or as results.
pub fn flushes_subnormals(backend: &impl Backend) -> bool {
    let mut kernel = Sketch::new("subnormals", [2, 1, 1]);
    let (data, index) = (kernel.global(Access::Own), kernel.index());
    let first = Address { stride: 8, ..Address::element(data, Cell::F32, index) };
    let [x, y] = [0, 4].map(|offset| kernel.b.load(Address { offset, ..first }));
    let product = kernel.b.binary(Binary::Mul, x, y);
    kernel.b.store(first, product);

    let normal = f32::MIN_POSITIVE;
    let words = |floats: [f32; 4]| to_bytes(Cell::F32, floats.map(|x| x.to_bits().into()));
    let case =
        Case::device(kernel.finish(), &[], vec![words([normal, 0.5, normal / 2.0, 2.0])], [1; 3]);
    run(backend, &case)[0] != words([normal / 2.0, 0.5, normal, 2.0])
}

/// Runs one of the cases that are written out in this module.
fn run(backend: &impl Backend, case: &Case) -> Vec<Vec<u8>> {
    // SAFETY: their accesses depend on no result, and the tests run them all on the interpreter.
    unsafe { case.run_on(backend) }
}

/// A device module of one function, while it is written.
struct Sketch {
    module: Module,
    b: Builder,
}

impl Sketch {
    fn new(name: &str, group: [u32; 3]) -> Sketch {
        Sketch { module: Module { group, ..Module::new(name) }, b: Builder::new(name) }
    }

    /// Adds a global memory, whose binding is its position among all memories.
    fn global(&mut self, access: Access) -> MemoryId {
        let binding = self.module.memories.len() as u32;
        self.module.add_memory("data", Space::Global { binding, access })
    }

    /// The thread's position along axis 0 of the whole dispatch.
    fn index(&mut self) -> Value {
        let group = self.b.op(Type::I32, Op::GroupId(0));
        if self.module.group[0] == 1 {
            return group;
        }
        let first = self.b.binary_with(Binary::Mul, group, self.module.group[0].into());
        let local = self.b.op(Type::I32, Op::LocalId(0));
        self.b.binary(Binary::Add, first, local)
    }

    fn finish(mut self) -> Module {
        self.module.add_function(self.b.finish(Exit::Return(Vec::new())));
        self.module
    }
}

fn to_bytes(cell: Cell, values: impl IntoIterator<Item = u64>) -> Vec<u8> {
    values
        .into_iter()
        .flat_map(|bits| bits.to_le_bytes().into_iter().take(cell.size() as usize))
        .collect()
}

fn from_bytes(cell: Cell, bytes: &[u8]) -> Vec<u64> {
    let value = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    bytes.chunks(cell.size() as usize).map(value).collect()
}

/// As `assert_eq!`, but shows only the first difference.
#[track_caller]
fn assert_all_equal<T: PartialEq + std::fmt::Debug>(found: &[T], expected: &[T], what: &str) {
    assert_eq!(found.len(), expected.len(), "{what}: the length");
    if let Some(i) = found.iter().zip(expected).position(|(found, expected)| found != expected) {
        panic!("{what}: element {i} is {:#x?}, not {:#x?}", found[i], expected[i]);
    }
}
