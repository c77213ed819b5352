//! Writes loads, stores, atomics and barriers.

use super::memories::{Array, Memories, Records};
use super::{Generator, TYPES};
use crate::ir::{
    Address, AtomicOp, Binary, Cell, Compare, Convert, Exit, Inst, MemoryId, Type, Value,
};

impl Generator<'_, '_> {
    /// Writes every cell of private and shared memory, so that any may be read from then on.
    pub(super) fn initialise_memories(&mut self) {
        for array in self.world.memories.private.clone() {
            self.initialise_private(array);
        }
        for Array { memory, cell, .. } in self.world.memories.shared.clone() {
            let own = Address {
                stride: cell.size() * Memories::SHARED_CELLS,
                ..Address::element(memory, cell, self.place.local)
            };
            let value = self.operand(cell.ty());
            for i in 0..Memories::SHARED_CELLS {
                self.b.store(Address { offset: i * cell.size(), ..own }, value);
            }
        }
        if let Some(tally) = self.world.memories.tally {
            let first = self.b.compare_with(Compare::Eq, self.place.local, 0);
            self.b.open();
            let value = self.constant(tally.cell.ty());
            self.fill_array(tally, value);
            let then = self.b.close(Exit::Yield(vec![]));
            let otherwise = self.b.block(|_| Exit::Yield(vec![]));
            self.b.push(Inst::If { condition: first, then, otherwise, results: vec![] });
            self.b.push(Inst::Barrier);
        }
    }

    fn initialise_private(&mut self, array: Array) {
        self.b.push(Inst::Forget(array.memory));
        if array.len > 5 {
            let value = self.operand(array.cell.ty());
            return self.fill_array(array, value);
        }
        for i in 0..array.len {
            let (index, value) =
                (self.b.constant(Type::I32, i.into()), self.operand(array.cell.ty()));
            self.b.store(Address::element(array.memory, array.cell, index), value);
        }
    }

    fn fill_array(&mut self, array: Array, value: Value) {
        self.cost += self.repeats * array.len;
        let zero = self.b.constant(Type::I32, 0);
        self.b.repeat(vec![zero], &[], |b, label, params| {
            let done = b.compare_with(Compare::Eq, params[0], array.len.into());
            b.if_then(done, |_| Exit::Break(label, vec![]));
            b.store(Address::element(array.memory, array.cell, params[0]), value);
            Exit::Continue(label, vec![b.binary_with(Binary::Add, params[0], 1)])
        });
    }

    /// Writes an access that no other thread can disturb, or an atomic that commutes.
    pub(super) fn access(&mut self) {
        let ty = self.rng().pick(&TYPES[1..]);
        let memories = &self.world.memories;
        let (constants, private) = (memories.constants.clone(), memories.private.clone());
        match self.rng().below(100) {
            0..25 => _ = self.input(ty),
            25..40 => {
                let count = self.run_length(Cell::of(ty));
                let values = self.operands(&vec![ty; count as usize]);
                self.store(values);
            }
            40..52 => {
                let (cell, count) = self.shape(ty);
                let address = self.own_place(cell, count, 90);
                self.load(address, count, false);
            }
            52..57 => {
                let array = self.rng().pick(&constants);
                let address = self.anywhere(array, 0, 1);
                self.load(address, 1, false);
            }
            57..82 if !private.is_empty() => {
                let array = self.rng().pick(&private);
                if self.rng().percent(6) && self.repeats < 8 {
                    return self.initialise_private(array);
                }
                let address = self.anywhere(array, 0, 1);
                self.load_or_store(address, 1);
            }
            82..88 if !self.world.memories.shared.is_empty() => {
                let (records, cell) = self.shared_records();
                let count = self.run_length(cell);
                let address = self.field(records, self.place.local, cell, count);
                self.load_or_store(address, count);
            }
            82..94 => self.own_atomic(),
            94.. => self.commuting_atomic(),
            _ => _ = self.input(ty),
        }
    }

    fn run_length(&mut self, cell: Cell) -> u32 {
        self.rng().pick(match cell.size() {
            4 => &[1, 1, 1, 2, 4],
            8 => &[1, 1, 1, 2],
            _ => &[1],
        })
    }

    fn cell(&mut self, ty: Type) -> Cell {
        let narrow = ty == Type::I32 && self.rng().percent(20);
        if narrow { self.rng().pick(&[Cell::U8, Cell::U16]) } else { Cell::of(ty) }
    }

    fn shape(&mut self, ty: Type) -> (Cell, u32) {
        let cell = self.cell(ty);
        (cell, self.run_length(cell))
    }

    /// Loads adjacent cells, as a run or one by one, and gives the first.
    fn load(&mut self, address: Address, count: u32, uniform: bool) -> Value {
        let results = self.b.new_values(&vec![address.cell.ty(); count as usize]);
        for (address, results) in self.split(address, &results) {
            self.b.push(Inst::Load { address, results });
        }
        let values: Vec<Value> = results.into_iter().map(|value| self.moderate(value)).collect();
        values.iter().for_each(|&value| self.learn(value, uniform));
        values[0]
    }

    fn store_at(&mut self, address: Address, values: &[Value]) {
        for (address, values) in self.split(address, values) {
            self.b.push(Inst::Store { address, values });
        }
    }

    fn split(&mut self, first: Address, values: &[Value]) -> Vec<(Address, Vec<Value>)> {
        if self.rng().percent(60) {
            return vec![(first, values.to_vec())];
        }
        let at = |i: u32| Address { offset: first.offset + i * first.cell.size(), ..first };
        (0..).zip(values).map(|(i, &value)| (at(i), vec![value])).collect()
    }

    /// Only for memory that is always read as the cell that was written, where a NaN stays one.
    fn load_or_store(&mut self, address: Address, count: u32) {
        if self.rng().percent(50) {
            self.load(address, count, false);
        } else {
            let values = self.operands(&vec![address.cell.ty(); count as usize]);
            self.store_at(address, &values);
        }
    }

    /// Loads from the input, and gives a value of this type, which is not `Bool`.
    pub(super) fn input(&mut self, ty: Type) -> Value {
        let (cell, count) = self.shape(ty);
        let table = Array { memory: self.world.memories.input, cell, len: Memories::TABLE_LEN };
        let address = self.anywhere(table, Memories::table(ty), count);
        let uniform = self.b.function.as_constant(address.index).is_some();
        self.load(address, count, uniform)
    }

    /// Loads from the input behind a bounds check.
    pub(super) fn checked_input(&mut self) {
        let mut index = self.index(Type::I64, 200);
        if self.rng().percent(10) {
            index = self.b.binary_with(Binary::Sub, index, 1);
        }
        let inside = self.b.compare(Compare::LtU, index, self.place.len);
        self.require(inside, vec![index, self.place.len]);
        let cell = self.rng().pick(&Memories::INPUT_CELLS);
        let address = Address::element(self.world.memories.input, cell, index);
        self.load(Address { offset: Memories::table(cell.ty()), ..address }, 1, false);
    }

    /// Stores values of one type where the result of the run shows them.
    pub(super) fn store(&mut self, mut values: Vec<Value>) {
        for value in &mut values {
            *value = match self.b.ty(*value) {
                Type::Bool => self.b.convert(Convert::ZeroExtend, *value, Type::I32),
                _ => self.without_nan(*value),
            };
        }
        let ty = self.b.ty(values[0]);
        let cell = if values.len() == 1 { self.cell(ty) } else { Cell::of(ty) };
        let address = self.own_place(cell, values.len() as u32, 12);
        if self.repeats > 1 && ty.is_integer() && self.rng().percent(50) {
            // So every iteration leaves a trace.
            let before = self.b.load(address);
            values[0] = self.b.binary(Binary::Add, before, values[0]);
        }
        self.store_at(address, &values);
    }

    /// An index of at most `max`: a constant, a sum of multiples of counters and ids, or data.
    fn index(&mut self, ty: Type, max: u32) -> Value {
        let kind = self.rng().below(10);
        if kind >= 7 {
            return self.small(ty, max, false);
        }
        let (mut sum, mut room) = (None, max);
        for _ in 0..kind.div_ceil(3) {
            let factor = self.rng().pick(&[1, 1, 1, 2, 3, 8]);
            let Some(term) =
                self.choose(|known, _| known.max.is_some_and(|max| max * factor <= room))
            else {
                break;
            };
            let most = term.max.unwrap_or(0);
            room -= most * factor;
            let mut value = self.resize(term.value, ty);
            if self.rng().percent(10) {
                let most = self.b.constant(ty, most.into());
                value = self.b.binary(Binary::Sub, most, value);
            }
            if factor > 1 {
                value = self.b.binary_with(Binary::Mul, value, factor.into());
            }
            sum = Some(sum.map_or(value, |sum| self.b.binary(Binary::Add, sum, value)));
        }
        let shift = self.rng().below(room.min(9) + 1).into();
        match sum {
            Some(sum) if self.rng().percent(50) => sum,
            Some(sum) => self.b.binary_with(Binary::Add, sum, shift),
            None => self.b.constant(ty, shift),
        }
    }

    /// Some run of `count` cells in an array that starts at byte `start`.
    fn anywhere(&mut self, Array { memory, cell, len }: Array, start: u32, count: u32) -> Address {
        let (size, runs) = (cell.size() * count, len / count);
        let step = self.rng().pick(&[1, 1, 1, 2, 3]).min(runs);
        let (ty, field) = (self.integer_type(), self.rng().below(step));
        let index = self.index(ty, runs / step - 1);
        Address { memory, cell, index, stride: size * step, offset: start + size * field }
    }

    /// A place in global memory that is this thread's own. It has been used before in about
    /// `reuse` cases of a hundred, perhaps as other cells.
    fn own_place(&mut self, cell: Cell, count: u32, reuse: u32) -> Address {
        let memories = &self.world.memories;
        let (output, racy) = (memories.output, memories.racy);
        let memory = if self.rng().percent(85) { output } else { racy };
        let records = self.records(memory, cell.size() * count, reuse);
        let thread = self.world.rng.pick(&self.place.thread);
        self.field(records, thread, cell, count)
    }

    /// Records in a memory whose stride is a multiple of `size`.
    fn records(&mut self, memory: MemoryId, size: u32, reuse: u32) -> Records {
        let fits =
            |records: &&Records| records.memory == memory && records.stride.is_multiple_of(size);
        let recent: Vec<Records> =
            self.world.memories.records.iter().rev().filter(fits).take(3).copied().collect();
        if !recent.is_empty() && self.rng().percent(reuse) {
            return self.rng().pick(&recent);
        }
        let stride = size * self.rng().pick(&[1, 1, 1, 1, 2, 3, 4]);
        self.world.memories.new_records(memory, stride)
    }

    /// Some run of `count` cells in the record with this number.
    fn field(&mut self, records: Records, number: Value, cell: Cell, count: u32) -> Address {
        let Records { memory, offset, stride } = records;
        let size = cell.size() * count;
        let fields = stride / size;
        if fields == 1 || self.rng().percent(60) {
            let offset = offset + size * self.rng().below(fields);
            return Address { memory, cell, index: number, stride, offset };
        }
        let first = self.b.binary_with(Binary::Mul, number, fields.into());
        let within = self.index(self.b.ty(number), fields - 1);
        Address {
            memory,
            cell,
            index: self.b.binary(Binary::Add, first, within),
            stride: size,
            offset,
        }
    }

    fn shared_records(&mut self) -> (Records, Cell) {
        let Array { memory, cell, .. } = self.world.rng.pick(&self.world.memories.shared);
        (Records { memory, offset: 0, stride: cell.size() * Memories::SHARED_CELLS }, cell)
    }

    /// A global memory that takes atomics, and their cell.
    fn atomic_memory(&mut self) -> (MemoryId, Cell) {
        let wide = self.world.options.atomic64 && self.rng().percent(35);
        let memories = &self.world.memories;
        if wide { (memories.wide, Cell::I64) } else { (memories.racy, Cell::I32) }
    }

    /// Any atomic, on a cell that no other thread uses, so that its result is certain.
    fn own_atomic(&mut self) {
        let atomic64 = self.world.options.atomic64;
        let shared = (!self.world.memories.shared.is_empty()).then(|| self.shared_records());
        let address =
            match shared.filter(|&(_, cell)| cell == Cell::I32 || cell == Cell::I64 && atomic64) {
                Some((records, cell)) => self.field(records, self.place.local, cell, 1),
                None => {
                    let (memory, cell) = self.atomic_memory();
                    let records = self.records(memory, cell.size(), 50);
                    let thread = self.world.rng.pick(&self.place.thread);
                    self.field(records, thread, cell, 1)
                }
            };
        let operand = self.operand(address.cell.ty());
        let op = match self.rng().below(12) {
            0 => AtomicOp::Load,
            1 => AtomicOp::Swap,
            2 | 3 => {
                let (held, condition) =
                    (self.b.atomic(AtomicOp::Load, address, operand), self.condition(false));
                AtomicOp::CompareExchange(self.b.select(condition, held, operand))
            }
            _ => self.rng().pick(&Memories::COMMUTING),
        };
        let result = self.b.atomic(op, address, operand);
        self.learn(result, false);
    }

    fn commuting_atomic(&mut self) {
        let tally = self.world.memories.tally;
        let (memory, cell) = match tally {
            Some(tally) if self.rng().percent(70) => (tally.memory, tally.cell),
            _ => self.atomic_memory(),
        };
        let which = self.rng().below(Memories::COMMUTING.len() as u32);
        let bins = Array { memory, cell, len: Memories::BINS };
        let address = self.anywhere(bins, which * Memories::BINS * cell.size(), 1);
        let operand = self.operand(cell.ty());
        self.b.atomic(Memories::COMMUTING[which as usize], address, operand);
    }

    /// Reads what another thread of the group wrote, between two barriers.
    pub(super) fn exchange(&mut self) {
        let other = self.index(Type::I32, self.world.group_size - 1);
        let (address, count) = match (self.rng().below(4), self.world.memories.tally) {
            (0, Some(tally)) => (self.anywhere(tally, 0, 1), 1),
            (1, _) => {
                let ty = self.rng().pick(&TYPES[1..]);
                let cell = self.cell(ty);
                let records = self.records(self.world.memories.racy, cell.size(), 0);
                let (own, value) =
                    (self.field(records, self.place.thread[0], cell, 1), self.operand(ty));
                let value = self.without_nan(value);
                self.b.store(own, value);
                let first = self.b.binary(Binary::Sub, self.place.thread[0], self.place.local);
                let other = self.b.binary(Binary::Add, first, other);
                (self.field(records, other, cell, 1), 1)
            }
            _ => {
                let (records, cell) = self.shared_records();
                let count = self.run_length(cell);
                let own = self.field(records, self.place.local, cell, count);
                let values = self.operands(&vec![cell.ty(); count as usize]);
                self.store_at(own, &values);
                (self.field(records, other, cell, count), count)
            }
        };
        self.b.push(Inst::Barrier);
        self.load(address, count, false);
        self.b.push(Inst::Barrier);
    }
}
