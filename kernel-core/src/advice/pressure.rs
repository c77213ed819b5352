//! Finds the line at which a thread holds the most values.

use super::Launched;
use crate::ir::{Block, Function, Inst, Location, Value};

/// The user's line at which the most bits are live, in any one function.
pub(super) fn peak(launch: &Launched<'_>) -> Option<Location> {
    let mut peak = None;
    for id in launch.module.callees_first() {
        let function = launch.module.function(id);
        let mut lives = Lives { lines: Vec::new(), spans: vec![None; function.value_count()] };
        lives.block(&function.body);
        let mut live = 0;
        for (&at, change) in lives.lines.iter().zip(lives.changes(function)) {
            live += change;
            if launch.is_users(at) && peak.is_none_or(|(most, _)| live > most) {
                peak = Some((live, at));
            }
        }
    }
    peak.map(|(_, at)| at)
}

/// Statements are numbered in the order of the text.
struct Lives {
    lines: Vec<Location>,
    /// For each value that a statement defines, from where to where it is needed.
    spans: Vec<Option<(usize, usize)>>,
}

impl Lives {
    fn block(&mut self, block: &Block) {
        for statement in &block.statements {
            statement.inst.operands(|&value| self.read(value));
            self.lines.push(statement.at);
            if let Inst::Loop { params, .. } = &statement.inst {
                self.define(params);
            }
            statement.inst.blocks(|inner| self.block(inner));
            self.define(statement.inst.results());
        }
        block.exit.values().iter().for_each(|&value| self.read(value));
    }

    fn define(&mut self, values: &[Value]) {
        let now = self.lines.len();
        values.iter().for_each(|value| self.spans[value.index()] = Some((now, now)));
    }

    fn read(&mut self, value: Value) {
        if let Some((_, end)) = &mut self.spans[value.index()] {
            *end = self.lines.len() + 1;
        }
    }

    /// How many more bits are live at each statement than at the one before.
    fn changes(&self, function: &Function) -> Vec<i64> {
        let mut changes = vec![0; self.lines.len() + 2];
        for (value, span) in (0..).map(Value).zip(&self.spans) {
            if let Some((start, end)) = *span {
                let bits = i64::from(function.ty(value).bits());
                changes[start] += bits;
                changes[end] -= bits;
            }
        }
        changes
    }
}
