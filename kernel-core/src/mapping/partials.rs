//! The partial results of a reduction: their layout, and the tree that combines them.

use super::operator::{Operator, Reduction, extend};
use crate::ir::{
    Access, Address, Binary, Builder, Cell, Compare, Exit, MemoryId, Module, Space, Type, Value,
};
use crate::kernel::{Input, Kernel, Parameter, Passing, Signature};
use crate::types::{CellAt, DataType};

/// An array of partial results. Each has one slot for each cell, with slots of one type adjacent.
#[derive(Clone, Debug, PartialEq)]
pub struct Partials {
    reduction: Reduction,
    /// Each cell of the result, and its slot.
    cells: Vec<(CellAt, u32)>,
    slot_size: u32,
}

impl Partials {
    /// The partial results that one thread of [`folding_kernel`](Partials::folding_kernel) combines.
    /// Its loads are far from its neighbours', so many threads with few each are quickest.
    pub const FAN_IN: u64 = 16;

    /// The layout for a result that holds only numbers.
    pub fn new(result: &DataType, reduction: Reduction) -> Partials {
        let mut cells: Vec<(CellAt, u32)> = result.cells().into_iter().map(|at| (at, 0)).collect();
        let mut by_type: Vec<_> = cells.iter_mut().collect();
        by_type.sort_by_key(|(at, _)| at.primitive.ty());
        (0..).zip(by_type).for_each(|(position, (_, slot))| *slot = position);
        let slot_size = if cells.iter().any(|(at, _)| at.primitive.bits() == 64) { 8 } else { 4 };
        Partials { reduction, cells, slot_size }
    }

    /// The bytes of one partial result.
    pub fn size(&self) -> usize {
        self.cells.len() * self.slot_size as usize
    }

    /// Combines one or more partial results on the host, and writes the whole as a device would.
    pub fn finish(&self, partials: &[u8], result: &mut [u8]) {
        for &(CellAt { offset, primitive }, slot) in &self.cells {
            let operator = Operator::new(self.reduction, primitive);
            let start = (slot * self.slot_size) as usize;
            let values: Vec<u64> = (partials.chunks_exact(self.size()))
                .map(|partial| Cell::of(operator.ty).read(&partial[start..]))
                .collect();
            let total = operator.tree_on_host(values);
            let size = primitive.cell().size() as usize;
            result[offset..][..size].copy_from_slice(&total.to_le_bytes()[..size]);
        }
    }

    /// A kernel whose thread `i` combines the `i`th [`FAN_IN`](Partials::FAN_IN) partial results of
    /// its first argument, whose length counts them, into the `i`th of its second.
    pub fn folding_kernel(&self) -> Kernel {
        let mut module = Module::new("fold");
        let from = module.add_memory("from", Space::Global { binding: 0, access: Access::Read });
        let to = module.add_memory("to", Space::Global { binding: 1, access: Access::Own });
        let mut b = Builder::new("fold");
        let (index, len) = (b.param(Type::I64), b.param(Type::I64));
        let first = b.binary_with(Binary::Mul, index, Partials::FAN_IN);
        let last = b.binary_with(Binary::Sub, len, 1);

        let mut in_order: Vec<usize> = (0..self.cells.len()).collect();
        in_order.sort_by_key(|&cell| self.cells[cell].1);
        let ty = |cell: &usize| self.cells[*cell].0.primitive.ty();
        // One loop for each type keeps the code small, however many cells there are.
        for run in in_order.chunk_by(|a, b| ty(a) == ty(b)) {
            let start = b.constant(Type::I64, self.cells[run[0]].1.into());
            let end = b.binary_with(Binary::Add, start, run.len() as u64);
            b.repeat(vec![start], &[], |b, label, params| {
                let slot_of = |b: &mut Builder, memory, partial| {
                    let slots = b.binary_with(Binary::Mul, partial, self.cells.len() as u64);
                    let index = b.binary(Binary::Add, slots, params[0]);
                    let cell = Cell::of(ty(&run[0]));
                    Address { memory, cell, index, stride: self.slot_size, offset: 0 }
                };
                let identity = self.operator(run[0]).identity(b);
                let values = (0..Partials::FAN_IN).map(|nth| {
                    let partial = b.binary_with(Binary::Add, first, nth);
                    let exists = b.compare(Compare::LtU, partial, len);
                    let nearest = b.select(exists, partial, last);
                    let address = slot_of(b, from, nearest);
                    let value = b.load(address);
                    b.select(exists, value, identity)
                });
                let values = values.collect();
                let total = self.operator(run[0]).tree(b, values);
                let address = slot_of(b, to, index);
                b.store(address, total);
                let next = b.binary_with(Binary::Add, params[0], 1);
                let done = b.compare(Compare::Eq, next, end);
                b.if_then(done, |_| Exit::Break(label, Vec::new()));
                Exit::Continue(label, vec![next])
            });
        }
        module.add_function(b.finish_returning(Vec::new()));
        folding(module)
    }

    /// Where a cell of partial result `index` is.
    pub(super) fn address(&self, memory: MemoryId, index: Value, cell: usize) -> Address {
        let (at, slot) = self.cells[cell];
        let (stride, offset) = (self.size() as u32, slot * self.slot_size);
        Address { memory, cell: Cell::of(at.primitive.ty()), index, stride, offset }
    }

    /// What combines values of one cell.
    pub(super) fn operator(&self, cell: usize) -> Operator {
        Operator::new(self.reduction, self.cells[cell].0.primitive)
    }

    /// Combines running totals with what a thread returned.
    pub(super) fn accumulate(
        &self,
        b: &mut Builder,
        totals: &[Value],
        new: &[Value],
    ) -> Vec<Value> {
        let cells = self.cells.iter().zip(totals).zip(new);
        let combined = cells.map(|((&(CellAt { primitive, .. }, _), &total), &value)| {
            let value = if primitive.is_signed() { extend(b, value, primitive) } else { value };
            Operator::new(self.reduction, primitive).apply(b, total, value)
        });
        combined.collect()
    }
}

/// A kernel that returns its own element: the second pass over results that were collected.
pub fn loading_kernel(result: &DataType) -> Kernel {
    let mut module = Module::new("reduce");
    let memory = module.add_memory("results", Space::Global { binding: 0, access: Access::Read });
    let mut b = Builder::new("load");
    let index = b.param(Type::I64);
    let values = addresses(result, memory, index).map(|address| b.load(address)).collect();
    module.add_function(b.finish_returning(values));
    let passing = Passing::Element { written: false };
    let argument = Parameter { name: "results".into(), ty: result.clone(), passing };
    kernel(module, vec![argument], vec![Input::Index], result.clone())
}

/// Where each cell of an element of an array is.
pub(super) fn addresses(
    element: &DataType,
    memory: MemoryId,
    index: Value,
) -> impl Iterator<Item = Address> + use<> {
    let stride = element.layout.size as u32;
    element.cells().into_iter().map(move |at| Address {
        memory,
        cell: at.primitive.cell(),
        index,
        stride,
        offset: at.offset as u32,
    })
}

/// The kernel of a module whose entry takes its index and a count, and folds binding 0 into 1.
pub(super) fn folding(module: Module) -> Kernel {
    let arguments = [("from", false), ("to", true)].map(|(name, written)| Parameter {
        name: name.into(),
        ty: DataType::of::<u8>(),
        passing: Passing::Slice { written },
    });
    kernel(module, arguments.into(), vec![Input::Index, Input::Len(0)], DataType::of::<()>())
}

fn kernel(
    module: Module,
    arguments: Vec<Parameter>,
    inputs: Vec<Input>,
    result: DataType,
) -> Kernel {
    let signature = Signature { arguments, inputs, result, grid_rank: None };
    Kernel { module, signature, sites: Vec::new(), collectives: Vec::new() }
}
