//! The kernel of a `parallel!` loop: from the launch's arguments to the body's captures and indices.

use super::coercion::references;
use super::entry::on_large_stack;
use super::value::{Kind, Place, Scalar, Value};
use super::{Lowered, Lowering, Options};
use crate::front::{Datum, KernelDefinition};
use crate::ir::{Access, Binary, Inst, Module, Space, Type};
use crate::kernel::{Input, Kernel, Passing, Rejection};
use crate::types::Primitive;

/// How the parameters of a loop's body come about. They are the captures, the indices, and in a
/// reduction what `continue` gives.
pub struct Nest {
    /// For each of the launch's first arguments, how the body sees it.
    pub captures: Vec<Capture>,
    /// One for each axis of the grid.
    pub counters: Vec<Counter>,
    /// The result of an iteration that is skipped.
    pub skipped: Option<Datum>,
}

/// One capture.
pub struct Capture {
    /// The name of the parameter's type, which is a reference.
    pub seen_as: &'static str,
    /// Whether the body only indexes it, and gets the thread's own element whatever the index.
    pub is_element: bool,
    /// Whether no two threads use one of its elements.
    pub is_disjoint: bool,
}

/// One index.
pub struct Counter {
    /// An integer.
    pub ty: Primitive,
    /// With none, the launch's next argument is a tuple of the start and the step.
    pub start: Option<u64>,
}

/// Lowers a loop. An array that it could write, but does not, becomes one that it only reads.
pub fn nest(
    describe: fn() -> (KernelDefinition, Nest),
    options: Options,
) -> Result<Kernel, Rejection> {
    on_large_stack(move || {
        let (definition, nest) = describe();
        let mut kernel = Lowering::new(Module::new(""), options).kernel(definition, Some(&nest))?;
        settle_access(&mut kernel, &nest);
        Ok(kernel)
    })
}

fn settle_access(Kernel { module, signature, .. }: &mut Kernel, nest: &Nest) {
    let mut stored = vec![false; module.memories.len()];
    for function in &module.functions {
        function.body.walk(&mut |statement| {
            if let Inst::Store { address, .. } | Inst::Atomic { address, .. } = &statement.inst {
                stored[address.memory.index()] = true;
            }
        });
    }
    for (memory, is_stored) in module.memories.iter_mut().zip(stored) {
        if let Space::Global { binding, access } = &mut memory.space
            && let Some(capture) = nest.captures.get(*binding as usize)
            && let Passing::Element { written }
            | Passing::Slice { written }
            | Passing::View { written, .. } = &mut signature.arguments[*binding as usize].passing
        {
            *written &= is_stored;
            *access = match (*written, capture.is_disjoint) {
                (false, _) => Access::Read,
                (true, true) => Access::Own,
                (true, false) => Access::Racy,
            };
        }
    }
}

impl Lowering {
    pub(super) fn nest_arguments(&mut self, nest: &Nest, given: Vec<Value>) -> Lowered<Vec<Value>> {
        let mut given = given.into_iter();
        let captures = nest.captures.iter().zip(&mut given);
        let mut args: Vec<_> = captures.map(|(capture, value)| capture.seen(value)).collect();
        let rank = nest.counters.len();
        self.grid_rank = (rank > 1).then_some(rank);
        for (axis, &Counter { ty, start }) in nest.counters.iter().enumerate() {
            let input = if rank == 1 { Input::Index } else { Input::Coordinate(axis) };
            let mut passed = self.input(input, Type::I64);
            let start = match start {
                Some(start) => self.number(ty, start),
                None => {
                    let range = given.next().expect("the macro passes it");
                    let range: Vec<_> = range.fields().collect();
                    let step = self.scalar(range[1])?;
                    passed = self.binary(Binary::Mul, passed, step.ir);
                    self.scalar(range[0])?
                }
            };
            let passed = self.cast(Scalar { ty: Primitive::U64, ir: passed }, ty);
            let index = self.binary(Binary::Add, passed.ir, start.ir);
            args.push(Value::Scalar(self.wrapped(ty, index)));
        }
        args.extend(nest.skipped.as_ref().map(|skipped| self.datum(skipped)).transpose()?);
        Ok(args)
    }
}

impl Capture {
    /// The argument, behind as many references as the body expects.
    fn seen(&self, mut value: Value) -> Value {
        if self.is_element {
            value = Value::Record(Kind::library("OwnElement", &["element"]), [value].into());
        }
        let present = usize::from(matches!(value, Value::Ref(_)));
        (present..references(self.seen_as).0)
            .fold(value, |it, _| Value::reference(Place::Value(it)))
    }
}
