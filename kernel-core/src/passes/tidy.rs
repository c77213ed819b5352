//! Leaves a module as others expect to find it: small tables, and no `Unreachable`.

use super::edit::{Renamer, memory_mut, take};
use crate::ir::{Exit, Function, FunctionId, Inst, MemoryId, Module, Space};

/// Drops unused functions, values, labels and memories, and numbers the rest in the order of the
/// text. Global memories stay, since they describe the launch.
pub(super) fn renumber(module: &mut Module) -> bool {
    let order = module.callees_first();
    let mut function_ids = vec![FunctionId(0); module.functions.len()];
    (0..).zip(&order).for_each(|(new, old)| function_ids[old.index()] = FunctionId(new));
    let mut used: Vec<bool> =
        module.memories.iter().map(|memory| matches!(memory.space, Space::Global { .. })).collect();

    let mut functions = Vec::new();
    for id in order {
        let old = &mut module.functions[id.index()];
        let (mut body, mut params) = (take(&mut old.body), old.params.clone());
        let mut new = Function::new(old.name.clone());
        let mut renamer = Renamer::between(old, &mut new);
        renamer.define(&mut params);
        renamer.block(&mut body);
        body.walk_blocks_mut(&mut |block| {
            for statement in &mut block.statements {
                if let Inst::Call { function, .. } = &mut statement.inst {
                    *function = function_ids[function.index()];
                } else if let Some(memory) = memory_mut(&mut statement.inst) {
                    used[memory.index()] = true;
                }
            }
        });
        (new.params, new.results, new.body) = (params, old.results.clone(), body);
        functions.push(new);
    }
    (module.functions, module.entry) = (functions, function_ids[module.entry.index()]);
    if used.contains(&false) {
        drop_memories(module, &used);
    }
    false
}

fn drop_memories(module: &mut Module, used: &[bool]) {
    let mut ids = Vec::new();
    for (memory, &used) in std::mem::take(&mut module.memories).into_iter().zip(used) {
        ids.push(MemoryId(module.memories.len() as u32));
        module.memories.extend(used.then_some(memory));
    }
    for function in &mut module.functions {
        function.body.walk_blocks_mut(&mut |block| {
            for memory in block.statements.iter_mut().filter_map(|s| memory_mut(&mut s.inst)) {
                *memory = ids[memory.index()];
            }
        });
    }
}

/// Makes each block that no thread gets to the end of return zeros, as a device module must.
pub(super) fn close_dead_ends(module: &mut Module) -> bool {
    super::edit::each_body(module, |function, body| {
        body.walk_blocks_mut(&mut |block| {
            if block.exit == Exit::Unreachable {
                let types = function.results.clone();
                block.exit =
                    Exit::Return(types.iter().map(|&ty| function.constant(ty, 0)).collect());
            }
        });
        false
    })
}
