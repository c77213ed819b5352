//! Turns the code of one thread into that of a gang, for any [`Target`].

mod atomic;
mod control;
mod divide;
mod entry;
mod fast_math;
mod goals;
mod guess;
mod host;
mod layout;
mod mask;
mod memory;
mod merge;
mod operation;
mod private;
mod runs;
mod serial;
mod value;

pub(crate) use layout::Layout;

use crate::analysis::{Bundles, Flow, Gang, Shapes, size};
use crate::machine::{self, BlockId, Src, Srcs, Target};
use anykern_core::ir::{Function, FunctionId, MemoryId, Module, Op, Type, Value};
use goals::Open;
use mask::Mask;
use rustc_hash::FxHashMap;
use value::Val;

/// What is decided for a kernel as a whole.
pub(crate) struct Kernel<'a> {
    pub(crate) module: &'a Module,
    /// The functions that run, the entry first.
    pub(crate) functions: &'a [FunctionId],
    pub(crate) gang: Gang,
    pub(crate) layout: &'a Layout,
    /// Whether several gangs meet at barriers.
    pub(crate) takes_turns: bool,
    /// Where threads report faults, if the launch ends once one has.
    pub(crate) fault_records: Option<MemoryId>,
}

struct Vectoriser<'a, T> {
    t: &'a mut T,
    module: &'a Module,
    functions: &'a [FunctionId],
    gang: Gang,
    layout: &'a Layout,
    takes_turns: bool,
    fault_records: Option<MemoryId>,

    function: &'a Function,
    flow: &'a Flow,
    shapes: &'a Shapes,
    bundles: &'a Bundles,
    values: Vec<Option<Val>>,
    /// With `fast_math`, the operations that made varying floats.
    definitions: FxHashMap<Value, Op>,
    /// The copies of scalars that each block has made since the last barrier.
    copies: FxHashMap<(BlockId, Src), Src>,
    ids: Ids,
    /// The active lanes.
    mask: Mask,
    /// The innermost is last.
    opened: Vec<Open>,
    /// How many more statements may be written twice.
    copy_budget: usize,
}

/// Where the gang is.
struct Ids {
    group: [Src; 3],
    local: [Val; 3],
}

/// The most statements that are written twice in one function.
const MAX_COPIES: usize = 3000;

pub(crate) fn vectorise<T: Target>(
    t: &mut T,
    kernel: &Kernel<'_>,
    id: FunctionId,
) -> machine::Function<T::Op> {
    let &Kernel { module, functions, gang, layout, takes_turns, fault_records } = kernel;
    let function = module.function(id);
    let flow = Flow::of(function);
    let shapes = Shapes::of(module, function, &flow, &gang);
    let all_lanes = Srcs::from_elem(Src::ALL_LANES, gang.vectors(gang.mask_width));
    let mut vectoriser = Vectoriser {
        t,
        module,
        functions,
        gang,
        layout,
        takes_turns,
        fault_records,
        function,
        flow: &flow,
        shapes: &shapes,
        bundles: &Bundles::of(module, function, &shapes),
        values: vec![None; function.value_count()],
        definitions: FxHashMap::default(),
        copies: FxHashMap::default(),
        ids: Ids { group: [Src::Imm(0); 3], local: [0; 3].map(|id| Val::integer(Type::I32, id)) },
        mask: Mask::new(gang.mask_width, all_lanes),
        opened: Vec::new(),
        copy_budget: MAX_COPIES.min(3 * size(&function.body)),
    };
    if id == module.entry {
        vectoriser.entry()
    } else {
        vectoriser.callee(id)
    }
    t.graph().finish_function()
}
