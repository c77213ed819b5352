//! The runtime's own kernels for a loop that a device runs by itself.

use anykern_core::ir::{
    Access, Address, Binary, Builder, Cell, Compare, Exit, MemoryId, Module, Space, Type, Value,
};
use anykern_core::kernel::{Input, Kernel, KernelSource, Parameter, Passing, Rejection, Signature};
use anykern_core::mapping::FaultRecord;
use anykern_core::types::{DataType, DeviceType};
use std::marker::PhantomData;

/// The `u32`s of a loop's state, in their order.
#[derive(Clone, Copy)]
pub(super) enum State {
    /// Whether another step is to run. It is the gate of every launch.
    Again,
    Steps,
    MostSteps,
    /// 1 if the flag says stop by being zero, and 0 if by being anything else.
    StopsAtZero,
    Stopped,
    Faulted,
}

impl State {
    pub(super) const WORDS: usize = State::Faulted as usize + 1;
}

/// One thread that ends a step. It takes the flag, the step's fault records, and the state.
pub(super) struct Decide;

// SAFETY: the flag has one word, the state has all of its own, and the length counts the records.
unsafe impl KernelSource for Decide {
    fn lower() -> Result<Kernel, Rejection> {
        let mut k = Draft::new("decide");
        let [flag, records, state] = [("flag", false), ("records", false), ("state", true)]
            .map(|(name, written)| k.argument::<u32>(name, Passing::Slice { written }));
        let (len, b) = (k.input(Input::Len(1)), &mut k.b);
        let [zero, one] = [0, 1].map(|n| b.constant(Type::I32, n));
        let at = |word: State| Address {
            offset: 4 * word as u32,
            ..Address::element(state, Cell::I32, zero)
        };

        let again = b.load(at(State::Again));
        let is_over = b.compare(Compare::Eq, again, zero);
        b.if_then(is_over, |_| Exit::Return(Vec::new()));
        let first = b.constant(Type::I64, 0);
        let faulted = b.repeat(vec![first, zero], &[Type::I32], |b, label, turn| {
            let is_done = b.compare(Compare::LeU, len, turn[0]);
            b.if_then(is_done, |_| Exit::Break(label, vec![turn[1]]));
            let word = Address::element(records, Cell::I32, turn[0]);
            let site = b.load(Address { stride: FaultRecord::SIZE as u32, ..word });
            let next = b.binary_with(Binary::Add, turn[0], 1);
            Exit::Continue(label, vec![next, b.binary(Binary::Or, turn[1], site)])
        })[0];

        let word_of = |b: &mut Builder, op, left, right| {
            let holds = b.compare(op, left, right);
            b.select(holds, one, zero)
        };
        let flag = b.load(Address::element(flag, Cell::I32, zero));
        let [steps, most, stops_at_zero] =
            [State::Steps, State::MostSteps, State::StopsAtZero].map(|word| b.load(at(word)));
        let steps = b.binary(Binary::Add, steps, one);
        let is_zero = word_of(b, Compare::Eq, flag, zero);
        let stopped = word_of(b, Compare::Eq, is_zero, stops_at_zero);
        let spent = word_of(b, Compare::LeU, most, steps);
        let ends = [faulted, spent].into_iter().fold(stopped, |a, c| b.binary(Binary::Or, a, c));
        let again = word_of(b, Compare::Eq, ends, zero);
        b.store(at(State::Again), again);
        b.store(at(State::Steps), steps);
        b.store(at(State::Stopped), stopped);
        b.store(at(State::Faulted), faulted);
        Ok(k.finish())
    }
}

/// A driver's own copy can have no gate. This one has a thread for each `T`, a `u8` or a `u32`.
pub(super) struct CopyOf<T>(PhantomData<T>);

// SAFETY: each thread uses its own elements.
unsafe impl<T: DeviceType> KernelSource for CopyOf<T> {
    fn lower() -> Result<Kernel, Rejection> {
        let (mut k, cell) = (Draft::new("copy"), DataType::of::<T>().cells()[0].primitive.cell());
        let from = k.argument::<T>("from", Passing::Element { written: false });
        let to = k.argument::<T>("to", Passing::Element { written: true });
        let value = k.b.load(Address::element(from, cell, k.index));
        k.b.store(Address::element(to, cell, k.index), value);
        Ok(k.finish())
    }
}

/// The same for a fill with zeros, with a thread for each `u32`.
pub(super) struct Zero;

// SAFETY: each thread uses its own element.
unsafe impl KernelSource for Zero {
    fn lower() -> Result<Kernel, Rejection> {
        let mut k = Draft::new("zero");
        let to = k.argument::<u32>("to", Passing::Element { written: true });
        let zero = k.b.constant(Type::I32, 0);
        k.b.store(Address::element(to, Cell::I32, k.index), zero);
        Ok(k.finish())
    }
}

/// A kernel that is being written.
struct Draft {
    b: Builder,
    index: Value,
    module: Module,
    signature: Signature,
}

impl Draft {
    fn new(name: &str) -> Draft {
        let mut b = Builder::new(name);
        let (index, inputs, result) =
            (b.param(Type::I64), vec![Input::Index], DataType::of::<()>());
        let signature = Signature { arguments: Vec::new(), inputs, result, grid_rank: None };
        Draft { b, index, module: Module::new(name), signature }
    }

    fn argument<T: DeviceType>(&mut self, name: &str, passing: Passing) -> MemoryId {
        let access = match passing {
            Passing::Element { written: true } | Passing::Slice { written: true } => Access::Own,
            _ => Access::Read,
        };
        let binding = self.signature.arguments.len() as u32;
        let ty = DataType::of::<T>();
        self.signature.arguments.push(Parameter { name: name.into(), ty, passing });
        self.module.add_memory(name, Space::Global { binding, access })
    }

    fn input(&mut self, input: Input) -> Value {
        self.signature.inputs.push(input);
        self.b.param(Type::I64)
    }

    fn finish(self) -> Kernel {
        let Draft { b, mut module, signature, .. } = self;
        module.add_function(b.finish_returning(Vec::new()));
        Kernel { module, signature, sites: Vec::new(), collectives: Vec::new() }
    }
}
