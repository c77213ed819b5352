//! Estimates the registers that a function's hottest code needs. Wider gangs hide latency, until
//! their values spill.

use super::{Flow, Shape, Shapes};
use crate::machine::Width;
use anykern_core::ir::{Block, Function, Inst, Type, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pressure {
    /// The depth of the deepest loops, which are taken to be the hottest.
    depth: usize,
    /// The most vectors that are live at once there, in the smallest gang.
    peak: usize,
    /// How many more of the varying values there are wide than narrow.
    wide_excess: isize,
    /// Whether that code gathers or scatters, which takes longer than any latency.
    gathers: bool,
}

impl Pressure {
    pub(crate) fn of(function: &Function, flow: &Flow, shapes: &Shapes) -> Pressure {
        let mut hottest = Pressure::default();
        let mut regions = vec![(&function.body, &[][..], 0)];
        while let Some((body, params, depth)) = regions.pop() {
            let (spans, loops) = (FxHashMap::default(), Vec::new());
            let mut scan = Scan { flow, shapes, spans, loops, now: 0, gathers: false };
            params.iter().for_each(|&param| scan.define(param));
            scan.block(body);
            regions.extend(scan.loops.iter().map(|&(body, params)| (body, params, depth + 1)));
            let found = Pressure { depth, ..scan.sum_up(function) };
            if (found.depth, found.peak) > (hottest.depth, hottest.peak) {
                hottest = found;
            }
        }
        hottest
    }

    /// How many times wider than the smallest a gang should be.
    pub(crate) fn factor(self, registers: usize) -> u32 {
        if self.gathers && self.depth > 0 {
            return 1;
        }
        // Spills are cheap in straight code, but in a loop they lengthen what each turn waits for.
        let budget = if self.depth == 0 { 2 * registers } else { registers * 5 / 4 };
        // Two chains of operations gain more than their spills cost, until nearly everything spills.
        if 4 * self.peak <= budget {
            4
        } else if self.peak <= 4 * registers {
            2
        } else {
            1
        }
    }

    pub(crate) fn usual_width(self) -> Width {
        if self.wide_excess > 0 { Width::Wide } else { Width::Narrow }
    }
}

/// Reads one loop's body, without the loops inside it.
struct Scan<'a> {
    flow: &'a Flow,
    shapes: &'a Shapes,
    /// When each varying value is made, and last used.
    spans: FxHashMap<Value, (usize, usize)>,
    loops: Vec<(&'a Block, &'a [Value])>,
    now: usize,
    gathers: bool,
}

impl<'a> Scan<'a> {
    fn define(&mut self, value: Value) {
        if self.shapes.get(value) == Shape::Varying {
            self.spans.insert(value, (self.now, self.now));
        }
    }

    /// A value from outside is live throughout.
    fn read(&mut self, value: Value) {
        if self.shapes.get(value) == Shape::Varying {
            let span = self.spans.entry(value).or_insert((0, usize::MAX));
            span.1 = span.1.max(self.now);
        }
    }

    fn block(&mut self, block: &'a Block) {
        if self.flow.is_doomed_block(block) {
            return;
        }
        for inst in block.statements.iter().map(|statement| &statement.inst) {
            self.now += 1;
            inst.operands(|&value| self.read(value));
            self.gathers |=
                inst.address().is_some_and(|at| self.shapes.get(at.index) == Shape::Varying);
            match inst {
                Inst::Loop { body, params, .. } => self.loops.push((body, params)),
                _ => inst.blocks(|inner| self.block(inner)),
            }
            inst.results().iter().for_each(|&result| self.define(result));
        }
        self.now += 1;
        block.exit.values().iter().for_each(|&value| self.read(value));
    }

    fn sum_up(&self, function: &Function) -> Pressure {
        let mut changes = vec![0isize; self.now + 1];
        let mut pressure = Pressure { gathers: self.gathers, ..Pressure::default() };
        for (&value, &(start, end)) in &self.spans {
            let ty = function.ty(value);
            let vectors = Width::of(ty).choose(1, 2);
            changes[start] += vectors;
            changes[end.min(self.now)] -= vectors;
            pressure.wide_excess += if ty == Type::Bool { 0 } else { 2 * vectors - 3 };
        }
        let mut live = 0;
        for change in changes {
            live += change;
            pressure.peak = pressure.peak.max(live as usize);
        }
        pressure
    }
}
