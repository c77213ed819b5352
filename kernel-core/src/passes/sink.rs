//! Moves an operation into the arm that alone needs it, if that arm leaves: above all, the values
//! of a fault's message move off the way that threads take.

use super::edit::each_body;
use crate::analysis::shape::{each_use, yields};
use crate::ir::{Block, Inst, Module, Value};
use rustc_hash::FxHashMap;

pub(super) fn run(module: &mut Module) -> bool {
    each_body(module, |function, body| {
        let mut uses = vec![0u32; function.value_count()];
        each_use(body, &mut |value| uses[value.index()] += 1);
        body.walk_blocks_mut(&mut |block| sink(block, &uses));
        false
    })
}

fn sink(block: &mut Block, uses: &[u32]) {
    if !block.statements.iter().any(|statement| matches!(statement.inst, Inst::If { .. })) {
        return;
    }
    // For each value, the `If` in `kept` whose leaving arm uses it, and how often.
    let mut users: FxHashMap<Value, (usize, u32)> = FxHashMap::default();
    let mut kept = Vec::new();
    for mut statement in std::mem::take(&mut block.statements).into_iter().rev() {
        if let Inst::Let(result, op) = statement.inst
            && let Some(&(at, count)) = users.get(&result)
            && count == uses[result.index()]
        {
            op.operands(|&value| note(&mut users, value, at));
            let (_, moved): &mut (_, Vec<_>) = &mut kept[at];
            moved.push(statement);
            continue;
        }
        if let Some(arm) = leaving_arm(&mut statement.inst) {
            each_use(arm, &mut |value| note(&mut users, value, kept.len()));
        }
        kept.push((statement, Vec::new()));
    }
    for (mut statement, moved) in kept.into_iter().rev() {
        if let Some(arm) = leaving_arm(&mut statement.inst) {
            arm.statements.splice(0..0, moved.into_iter().rev());
        }
        block.statements.push(statement);
    }
}

fn note(users: &mut FxHashMap<Value, (usize, u32)>, value: Value, at: usize) {
    let (user, count) = users.entry(value).or_insert((at, 0));
    *count += u32::from(*user == at);
}

fn leaving_arm(inst: &mut Inst) -> Option<&mut Block> {
    let Inst::If { then, otherwise, .. } = inst else { return None };
    [then, otherwise].into_iter().find(|arm| !yields(arm))
}
