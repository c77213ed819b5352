//! Prepares a kernel that uses its group for one shape of group.

use super::uniformity::Uniformity;
use super::{GroupShape, collectives};
use crate::ir::{
    Address, Binary, Block, Builder, Compare, Convert, Exit, Function, Inst, MemoryId, Module, Op,
    Space, Type, Value,
};
use crate::kernel::{Input, Kernel, Rejection, Signature};
use crate::passes;
use std::mem;

/// Whether a kernel's results may depend on the shape of its group. Its module is as it was lowered.
pub fn uses_group(Kernel { module, signature, collectives, .. }: &Kernel) -> bool {
    let asks = signature.inputs.iter().any(|input| {
        matches!(
            input,
            Input::LocalIndex
                | Input::LocalCoordinate(_)
                | Input::GroupIndex
                | Input::GroupCoordinate(_)
                | Input::GroupSize
                | Input::GroupExtent(_)
        )
    });
    asks || !collectives.is_empty()
        || !shared_memories(module).is_empty()
        || module.callees_first().iter().any(|&id| has_barrier(&module.function(id).body))
}

/// The kernel with the group's size as constants, its shared memory zeroed, its collectives defined,
/// and all barriers in its entry. It takes [`Input::LocalIndex`].
pub fn specialise(kernel: &Kernel, shape: GroupShape) -> Kernel {
    let Kernel { mut module, mut signature, sites, collectives } = kernel.clone();
    let shared = shared_memories(&module);
    collectives::define(&mut module, &collectives, shape.size());

    let entry = module.entry.index();
    let mut function = mem::replace(&mut module.functions[entry], Function::new(""));
    let body = mem::replace(&mut function.body, Block::new(Exit::Unreachable));
    let mut b = Builder::rewriting(function);
    fix_sizes(&mut b, &signature, shape);
    let local = match signature.inputs.iter().position(|&input| input == Input::LocalIndex) {
        Some(position) => b.function.params[position],
        None => {
            signature.inputs.push(Input::LocalIndex);
            b.param(Type::I64)
        }
    };
    if !shared.is_empty() {
        let local = b.convert(Convert::Truncate, local, Type::I32);
        shared.iter().for_each(|&memory| zero(&mut b, &module, memory, local, shape.size()));
        b.push(Inst::Barrier);
    }
    let mut function = b.finish(body.exit);
    function.body.statements.extend(body.statements);
    module.functions[entry] = function;

    for id in module.callees_first() {
        if id != module.entry && has_barrier(&module.function(id).body) {
            passes::inline_calls_of(&mut module, id);
        }
    }
    Kernel { module, signature, sites, collectives: Vec::new() }
}

/// Refuses a [specialised](specialise) and optimised module if some threads could skip a barrier.
pub fn check_barriers(module: &Module, signature: &Signature) -> Result<(), Rejection> {
    let Some((barrier, condition)) = Uniformity::of(module, signature).skippable_barrier else {
        return Ok(());
    };
    let file = |file: u32| module.files.get(file as usize).cloned().unwrap_or_default();
    let place = match barrier.line {
        0 => String::new(),
        line => format!(" at {}:{line}", file(barrier.file)),
    };
    let at = if condition.line == 0 { barrier } else { condition };
    Err(Rejection {
        kernel: module.name.clone(),
        file: file(at.file),
        line: at.line,
        message: format!(
            "this condition may differ between the threads of a group, so some of them could skip \
             the barrier or collective{place}; move that out of the condition, or make the \
             condition the same for all with `t.any(..)` or `t.broadcast(..)`"
        ),
    })
}

pub(super) fn has_barrier(block: &Block) -> bool {
    let mut found = false;
    block.walk(&mut |statement| found |= statement.inst == Inst::Barrier);
    found
}

fn shared_memories(module: &Module) -> Vec<MemoryId> {
    let mut used = module.memories_used().swap_remove(module.entry.index());
    used.retain(|&id| matches!(module.memory(id).space, Space::Shared { .. }));
    used
}

/// Defines the parameters that give the group's size as constants, and puts unused ones in their place.
fn fix_sizes(b: &mut Builder, signature: &Signature, shape: GroupShape) {
    for (position, input) in signature.inputs.iter().enumerate() {
        let size = match *input {
            Input::GroupSize => shape.size(),
            Input::GroupExtent(axis) => shape.extent(axis),
            _ => continue,
        };
        let unused = b.function.new_value(Type::I64);
        let param = mem::replace(&mut b.function.params[position], unused);
        let size = b.constant(Type::I32, size.into());
        b.push(Inst::Let(param, Op::Convert(Convert::ZeroExtend, size)));
    }
}

/// Shares the zeroing of a memory among the `threads` of a group.
fn zero(b: &mut Builder, module: &Module, memory: MemoryId, local: Value, threads: u32) {
    let Space::Shared { cell, len } = module.memory(memory).space else { return };
    let store = |b: &mut Builder, first: Value| {
        let (index, zero) = (b.binary(Binary::Add, first, local), b.constant(cell.ty(), 0));
        b.store(Address::element(memory, cell, index), zero);
    };
    let (start, rest) = (b.constant(Type::I32, 0), len % threads);
    let end = b.constant(Type::I32, (len - rest).into());
    if len / threads == 1 {
        store(b, start);
    } else if len > threads {
        b.repeat(vec![start], &[], |b, label, first| {
            store(b, first[0]);
            let next = b.binary_with(Binary::Add, first[0], threads.into());
            let done = b.compare(Compare::LeU, end, next);
            b.if_then(done, |_| Exit::Break(label, Vec::new()));
            Exit::Continue(label, vec![next])
        });
    }
    if rest != 0 {
        let inside = b.compare_with(Compare::LtU, local, rest.into());
        b.if_then(inside, |b| {
            store(b, end);
            Exit::Yield(Vec::new())
        });
    }
}
