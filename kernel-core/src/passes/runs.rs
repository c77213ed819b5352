//! Joins accesses of adjacent cells into runs of 8 or 16 bytes, where their alignment is known.
//!
//! Loads move up to the first of them, and stores down to the last.

use super::edit::take;
use crate::analysis::bounds::Bounds;
use crate::analysis::shape::{Definitions, holds, may_leave};
use crate::ir::{
    Address, Binary, Block, Cell, Convert, Function, Inst, Memory, MemoryId, Module, Op, Space,
    Statement, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most accesses to one memory that are searched for the rest of a run.
const WINDOW: usize = 64;

pub(super) fn run(module: &mut Module, widest: u32) {
    let bounds = Bounds::of(module);
    let ranges = bounds.graph.solve(&[]);
    for id in module.callees_first() {
        let (function, nodes) = (&mut module.functions[id.index()], &bounds.functions[id.index()]);
        let mut body = take(&mut function.body);
        let definitions = Definitions::of(&body);
        let zeros = &|value: Value| nodes.values.get(value.index())?.map(|node| ranges[node].zeros);
        let mut pass = Pass { function, memories: &module.memories, definitions, zeros, widest };
        body.walk_blocks_mut(&mut |block| {
            pass.join(block, false);
            pass.join(block, true);
        });
        function.body = body;
    }
}

struct Pass<'a> {
    function: &'a mut Function,
    memories: &'a [Memory],
    definitions: Definitions,
    /// How many of a value's low bits are zero.
    zeros: &'a dyn Fn(Value) -> Option<u32>,
    widest: u32,
}

/// What accesses share if their distance is known: a cell, a stride and an index less its constant.
/// The last part keeps an offset from hiding that an index has wrapped.
type Row = (Cell, u32, Base, u32);

/// An index less its constant.
#[derive(Clone, Copy, PartialEq)]
enum Base {
    Zero,
    Value(Value),
    /// An `I32` that is extended before the constant is added. With no constant, narrowing has
    /// dropped the extension.
    Extended(Value),
}

#[derive(Clone, Copy)]
struct Access {
    /// Its position in the block.
    at: usize,
    address: Address,
    row: Row,
    /// What its index adds to that of the row.
    ahead: u64,
    /// Its bytes, counted in the row.
    bytes: (i128, i128),
    stores: bool,
    /// Whether it is one cell, and no run has taken it.
    free: bool,
}

impl Pass<'_> {
    fn join(&mut self, block: &mut Block, stores: bool) {
        let mut lists: FxHashMap<_, Vec<Access>> = FxHashMap::default();
        let addresses = block.statements.iter().filter_map(|statement| statement.inst.address());
        let extended = addresses.filter_map(|address| match self.split(address.index) {
            (Base::Extended(narrow), _) => Some((address.memory, narrow)),
            _ => None,
        });
        let (extended, mut stretch) = (extended.collect(), 0);
        for (at, Statement { inst, .. }) in block.statements.iter().enumerate() {
            if let Inst::Load { address, results: cells } | Inst::Store { address, values: cells } =
                inst
            {
                let stores = matches!(inst, Inst::Store { .. });
                let access = self.access(at, *address, cells.len(), stores, &extended);
                lists.entry((stretch, address.memory)).or_default().push(access);
            } else if may_leave(inst) || holds(inst, &has_effect) {
                stretch += 1;
            }
        }
        let mut runs: Vec<(usize, Vec<Access>)> = Vec::new();
        for ((_, memory), mut list) in lists {
            if matches!(
                self.memories[memory.index()].space,
                Space::Global { .. } | Space::Shared { .. }
            ) {
                if stores {
                    list.reverse();
                }
                for first in 0..list.len() {
                    let (at, wanted) = (list[first].at, list[first].stores == stores);
                    runs.extend(
                        wanted
                            .then(|| self.find_run(&mut list[first..]))
                            .flatten()
                            .map(|run| (at, run)),
                    );
                }
            }
        }
        if !runs.is_empty() {
            runs.sort_unstable_by_key(|&(at, _)| at);
            self.rewrite(block, runs);
        }
    }

    fn split(&self, index: Value) -> (Base, u64) {
        let (base, ahead) = match (self.function.as_constant(index), self.definitions.get(index)) {
            (Some(bits), _) => return (Base::Zero, bits),
            (_, Some(Op::Binary(Binary::Add, base, b)))
                if let Some(bits) = self.function.as_constant(b) =>
            {
                (base, bits)
            }
            _ => (index, 0),
        };
        match self.definitions.get(base) {
            Some(Op::Convert(Convert::ZeroExtend, narrow))
                if self.function.ty(narrow) == Type::I32 =>
            {
                (Base::Extended(narrow), ahead)
            }
            _ => (Base::Value(base), ahead),
        }
    }

    fn access(
        &self,
        at: usize,
        address: Address,
        cells: usize,
        stores: bool,
        extended: &FxHashSet<(MemoryId, Value)>,
    ) -> Access {
        let Address { memory, cell, index, stride, offset } = address;
        let (base, ahead) = match extended.contains(&(memory, index)) {
            true => (Base::Extended(index), 0),
            false => self.split(index),
        };
        let start = i128::from(ahead) * i128::from(stride) + i128::from(offset);
        let bytes = (start, start + i128::from(cell.size()) * cells as i128);
        let row = (cell, stride, base, if base != Base::Zero { offset / stride } else { 0 });
        let free = cells == 1 && cell.size() >= 4 && row.3 == 0;
        Access { at, address, row, ahead, bytes, stores, free }
    }

    /// The longest run that others can join the first of these accesses in, by ascending address.
    fn find_run(&self, list: &mut [Access]) -> Option<Vec<Access>> {
        let first = Some(list[0]).filter(|first| first.free)?;
        let (cell, stride, base, _) = first.row;
        let zeros = stride.trailing_zeros()
            + match base {
                Base::Zero => 64,
                Base::Value(value) | Base::Extended(value) => (self.zeros)(value)?,
            };
        let sizes = [16u32, 8].into_iter();
        for size in
            sizes.filter(|&size| size <= self.widest && size > cell.size() && size.ilog2() <= zeros)
        {
            let start = first.bytes.0 - first.bytes.0 % i128::from(size);
            let member = |nth: u32| {
                let byte = start + i128::from(nth * cell.size());
                for (position, other) in list.iter().enumerate().take(WINDOW) {
                    let overlaps =
                        other.row != first.row || other.bytes.0 <= byte && byte < other.bytes.1;
                    if overlaps
                        && other.row == first.row
                        && other.free
                        && other.stores == first.stores
                    {
                        return Some(position);
                    } else if overlaps && (other.stores || first.stores) {
                        break;
                    }
                }
                None
            };
            if let Some(members) = (0..size / cell.size()).map(member).collect::<Option<Vec<_>>>() {
                members.iter().for_each(|&position| list[position].free = false);
                return Some(members.into_iter().map(|position| list[position]).collect());
            }
        }
        None
    }

    /// Puts each run at its position, in place of its members.
    fn rewrite(&mut self, block: &mut Block, runs: Vec<(usize, Vec<Access>)>) {
        let old = std::mem::take(&mut block.statements);
        let mut slots: Vec<Vec<Statement>> =
            old.into_iter().map(|statement| vec![statement]).collect();
        for (position, members) in runs {
            let at = slots[position][0].at;
            let cells = members.iter().map(|member| match slots[member.at].remove(0).inst {
                Inst::Store { values: cells, .. } | Inst::Load { results: cells, .. } => cells[0],
                _ => unreachable!("the members of a run are loads or stores"),
            });
            let cells: Vec<Value> = cells.collect();
            let Access { mut address, row: (_, _, base, _), ahead, stores, .. } = members[0];
            let mut define = |function: &mut Function, ty: Type, op: Op| {
                let value = function.new_value(ty);
                self.definitions.set(value, op);
                slots[position].push(Statement { inst: Inst::Let(value, op), at });
                value
            };
            if let Base::Value(mut value) | Base::Extended(mut value) = base
                && value != address.index
            {
                if base == Base::Extended(value) {
                    value =
                        define(self.function, Type::I64, Op::Convert(Convert::ZeroExtend, value));
                }
                let ty = self.function.ty(value);
                let sum = Op::Binary(Binary::Add, value, self.function.constant(ty, ahead));
                address.index = define(self.function, ty, sum);
            }
            let inst = match stores {
                true => Inst::Store { address, values: cells },
                false => Inst::Load { address, results: cells },
            };
            slots[position].push(Statement { inst, at });
        }
        block.statements = slots.into_iter().flatten().collect();
    }
}

fn has_effect(inst: &Inst) -> bool {
    !matches!(inst, Inst::Let(..) | Inst::Forget(_) | Inst::If { .. } | Inst::Scope { .. })
}
