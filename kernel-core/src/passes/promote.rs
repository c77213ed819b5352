//! Turns private memory into values.
//!
//! A memory qualifies if all its indices are constants, and nothing passes through it from one
//! function to another. Each of its cells is then a *slot*, which an `If`, a `Loop` or a `Scope`
//! carries only if it changes the slot and a later load may see that.

use super::edit::{Substitution, carried, memory_mut, take};
use crate::ir::{
    Address, Block, Exit, Function, Inst, Label, Memory, MemoryId, Module, Space, Type, Value,
};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A longer array stays in memory: no device has the registers for it.
pub(super) const MAX_CELLS: u32 = 256;

pub(super) fn run(module: &mut Module) -> bool {
    let mut promotable: Vec<bool> = (module.memories.iter())
        .map(|memory| matches!(memory.space, Space::Private { len, .. } if len <= MAX_CELLS))
        .collect();
    if !promotable.contains(&true) {
        return false;
    }
    let order = module.callees_first();
    exclude_unsuitable(module, &mut promotable);
    let mut lives = Vec::new();
    for &id in &order {
        let life = Lifetimes::of(module.function(id), &module.memories, &promotable);
        if id != module.entry {
            life.inherited.iter().for_each(|memory| promotable[memory.index()] = false);
        }
        lives.push(life);
    }

    let mut changed = false;
    for (id, life) in order.into_iter().zip(lives) {
        if life.slots.iter().any(|slot| promotable[slot.memory.index()]) {
            let function = &mut module.functions[id.index()];
            Rewriter::rewrite(function, &module.memories, &promotable, life);
            changed = true;
        }
    }
    changed
}

/// Rules out memories that have a variable index, and those that a function shares with a callee.
fn exclude_unsuitable(module: &mut Module, promotable: &mut [bool]) {
    let mut used: Vec<Vec<MemoryId>> = vec![Vec::new(); module.functions.len()];
    for id in module.callees_first() {
        let function = &mut module.functions[id.index()];
        let mut body = take(&mut function.body);
        let (mut own, mut callees) = (Vec::new(), Vec::new());
        body.walk_blocks_mut(&mut |block| {
            for statement in &mut block.statements {
                let inst = &mut statement.inst;
                if let Inst::Call { function, .. } = inst {
                    callees.push(*function);
                }
                own.extend(memory_mut(inst).filter(|memory| promotable[memory.index()]).copied());
                if let Some(address) = inst.address()
                    && cell_of(function, &module.memories, address).is_none()
                {
                    promotable[address.memory.index()] = false;
                }
            }
        });
        function.body = body;
        own.sort_unstable();
        own.dedup();
        callees.sort_unstable();
        callees.dedup();
        let below: Vec<_> = callees.iter().flat_map(|id| &used[id.index()]).copied().collect();
        for memory in below.iter().filter(|memory| own.binary_search(memory).is_ok()) {
            promotable[memory.index()] = false;
        }
        own.extend(below);
        own.sort_unstable();
        own.dedup();
        used[id.index()] = own;
    }
}

/// The cell of a private memory that a constant address names. One past the end, which only code
/// that never runs can name, stands for the last.
fn cell_of(function: &Function, memories: &[Memory], address: &Address) -> Option<u32> {
    let Space::Private { cell, len } = memories[address.memory.index()].space else { return None };
    let index = function.as_constant(address.index)?;
    let byte = index.saturating_mul(address.stride.into()).saturating_add(address.offset.into());
    Some((byte / u64::from(cell.size())).min(u64::from(len - 1)) as u32)
}

struct Slot {
    memory: MemoryId,
    ty: Type,
    /// The last position at which a load may see what is there at the start of the function.
    first_life: u32,
}

/// When the contents of each slot matter. Positions count statements in the order of the text.
#[derive(Default)]
struct Lifetimes {
    slots: Vec<Slot>,
    /// The slots of each memory that the function uses.
    slots_of: FxHashMap<MemoryId, Range<usize>>,
    /// For the position of each compound statement, the position of the last one inside it.
    ends: Vec<u32>,
    /// The position and slot of each store.
    stores: Vec<(u32, usize)>,
    /// For a store or a `Forget` of a slot: the last position at which a load that it is the
    /// nearest to dominate may run.
    lives: FxHashMap<(u32, usize), u32>,
    /// The memories with a load that nothing in the function dominates.
    inherited: Vec<MemoryId>,
}

/// The state of the walk that finds [`Lifetimes`].
struct Survey<'a> {
    function: &'a Function,
    memories: &'a [Memory],
    promotable: &'a [bool],
    life: Lifetimes,
    /// For each slot, the position of the nearest store or `Forget` that dominates, or zero.
    killed: Vec<u32>,
    undo: Vec<(usize, u32)>,
    /// The positions of the enclosing loops.
    loops: Vec<u32>,
    /// A load's slot, the position that dominates it, and the statement whose end it lives to.
    loads: Vec<(usize, u32, u32)>,
}

impl Lifetimes {
    fn of(function: &Function, memories: &[Memory], promotable: &[bool]) -> Lifetimes {
        let life = Lifetimes { ends: vec![0], ..Lifetimes::default() };
        let (killed, undo, loops, loads) = Default::default();
        let mut survey =
            Survey { function, memories, promotable, life, killed, undo, loops, loads };
        survey.block(&function.body);
        let Survey { mut life, loads, .. } = survey;
        for (slot, kill, last) in loads {
            // What a loop reads again on its next turn outlives its last statement.
            let end = life.ends[last as usize] + u32::from(life.ends[last as usize] > last);
            let until = match kill {
                0 => {
                    life.inherited.push(life.slots[slot].memory);
                    &mut life.slots[slot].first_life
                }
                _ => life.lives.entry((kill, slot)).or_default(),
            };
            *until = end.max(*until);
        }
        life
    }
}

impl Survey<'_> {
    fn block(&mut self, block: &Block) {
        let mark = self.undo.len();
        for statement in &block.statements {
            let position = self.life.ends.len() as u32;
            self.life.ends.push(position);
            self.statement(&statement.inst, position);
        }
        for (slot, before) in self.undo.drain(mark..).rev() {
            self.killed[slot] = before;
        }
    }

    fn statement(&mut self, inst: &Inst, position: u32) {
        match inst {
            Inst::Load { address, .. } if self.promotable[address.memory.index()] => {
                let slot = self.slot(address);
                let kill = self.killed[slot];
                let repeating = self.loops.get(self.loops.partition_point(|&start| start < kill));
                self.loads.push((slot, kill, repeating.copied().unwrap_or(position)));
            }
            Inst::Store { address, .. } if self.promotable[address.memory.index()] => {
                let slot = self.slot(address);
                self.life.stores.push((position, slot));
                self.kill(slot, position);
            }
            Inst::Forget(memory) if self.promotable[memory.index()] => {
                self.slots(*memory).for_each(|slot| self.kill(slot, position));
            }
            Inst::If { .. } | Inst::Loop { .. } | Inst::Scope { .. } => {
                let outer_loops = self.loops.len();
                self.loops.extend(matches!(inst, Inst::Loop { .. }).then_some(position));
                inst.blocks(|block| self.block(block));
                self.loops.truncate(outer_loops);
                self.life.ends[position as usize] = self.life.ends.len() as u32 - 1;
            }
            _ => {}
        }
    }

    fn kill(&mut self, slot: usize, position: u32) {
        self.undo.push((slot, std::mem::replace(&mut self.killed[slot], position)));
    }

    fn slot(&mut self, address: &Address) -> usize {
        let cell = cell_of(self.function, self.memories, address).expect("the index is constant");
        self.slots(address.memory).start + cell as usize
    }

    fn slots(&mut self, memory: MemoryId) -> Range<usize> {
        let Lifetimes { slots, slots_of, .. } = &mut self.life;
        let range = slots_of.entry(memory).or_insert_with(|| {
            let start = slots.len();
            if let Space::Private { cell, len } = self.memories[memory.index()].space {
                slots.extend((0..len).map(|_| Slot { memory, ty: cell.ty(), first_life: 0 }));
            }
            self.killed.resize(slots.len(), 0);
            start..slots.len()
        });
        range.clone()
    }
}

/// The slots that the exits to one label carry.
#[derive(Default)]
struct Carried {
    params: Vec<usize>,
    results: Vec<usize>,
}

struct Rewriter<'a> {
    function: &'a mut Function,
    memories: &'a [Memory],
    promotable: &'a [bool],
    life: Lifetimes,
    position: u32,
    /// What each slot holds, unless that is unspecified.
    contents: Vec<Option<Value>>,
    undo: Vec<(usize, Option<Value>)>,
    /// For each slot, the latest end of a life that has begun.
    live_until: Vec<u32>,
    labels: FxHashMap<Label, Carried>,
    loaded: Substitution,
}

impl<'a> Rewriter<'a> {
    fn rewrite(
        function: &'a mut Function,
        memories: &'a [Memory],
        promotable: &'a [bool],
        life: Lifetimes,
    ) {
        let mut body = take(&mut function.body);
        let mut rewriter = Rewriter {
            function,
            memories,
            promotable,
            position: 0,
            contents: vec![None; life.slots.len()],
            undo: Vec::new(),
            live_until: life.slots.iter().map(|slot| slot.first_life).collect(),
            labels: FxHashMap::default(),
            loaded: Substitution::default(),
            life,
        };
        rewriter.block(&mut body, &[]);
        rewriter.function.body = body;
    }

    fn block(&mut self, block: &mut Block, yielded: &[usize]) {
        let mark = self.undo.len();
        block.statements.retain_mut(|statement| self.statement(&mut statement.inst));
        let slots = match &block.exit {
            Exit::Yield(_) => yielded.to_vec(),
            Exit::Break(label, _) => self.labels[label].results.clone(),
            Exit::Continue(label, _) => self.labels[label].params.clone(),
            Exit::Return(_) | Exit::Unreachable => Vec::new(),
        };
        if let Some(values) = carried(&mut block.exit) {
            values.iter_mut().for_each(|value| self.loaded.resolve(value));
            values.extend(slots.into_iter().map(|slot| self.read(slot)));
        }
        for (slot, before) in self.undo.drain(mark..).rev() {
            self.contents[slot] = before;
        }
    }

    /// Whether the statement stays.
    fn statement(&mut self, inst: &mut Inst) -> bool {
        self.position += 1;
        inst.operands_mut(|value| self.loaded.resolve(value));
        let (start, end) = (self.position, self.life.ends[self.position as usize]);
        match inst {
            Inst::Load { address, results } if self.promotable[address.memory.index()] => {
                let value = self.read(self.slot(address));
                self.loaded.set(results[0], value);
                return false;
            }
            Inst::Store { address, values } if self.promotable[address.memory.index()] => {
                self.begin_life(self.slot(address), Some(values[0]));
                return false;
            }
            Inst::Forget(memory) if self.promotable[memory.index()] => {
                self.life.slots_of[memory].clone().for_each(|slot| self.begin_life(slot, None));
                return false;
            }
            Inst::If { then, otherwise, results, .. } => {
                let slots = self.changed_and_live(start, end, end);
                self.block(then, &slots);
                self.block(otherwise, &slots);
                self.define(&slots, results);
            }
            Inst::Scope { label, body, results } => {
                let slots = self.changed_and_live(start, end, end);
                self.labels.insert(*label, Carried { params: Vec::new(), results: slots.clone() });
                self.block(body, &[]);
                self.define(&slots, results);
            }
            Inst::Loop { label, params, initial, body, results } => {
                let around = self.changed_and_live(start, end, start);
                let after = self.changed_and_live(start, end, end);
                initial.extend(around.iter().map(|&slot| self.read(slot)));
                self.define(&around, params);
                self.labels
                    .insert(*label, Carried { params: around.clone(), results: after.clone() });
                self.block(body, &[]);
                around.iter().for_each(|&slot| self.write(slot, None));
                self.define(&after, results);
            }
            _ => {}
        }
        true
    }

    /// The slots that a compound statement stores to, and that live beyond a point.
    fn changed_and_live(&self, start: u32, end: u32, beyond: u32) -> Vec<usize> {
        let stores = &self.life.stores;
        let inside = stores[stores.partition_point(|&(at, _)| at < start)..].iter();
        let mut slots: Vec<usize> = (inside.take_while(|&&(at, _)| at <= end))
            .map(|&(_, slot)| slot)
            .filter(|&slot| self.live_until[slot] > beyond)
            .filter(|&slot| self.promotable[self.life.slots[slot].memory.index()])
            .collect();
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    /// Adds a new value to `values` for each slot, which then holds it.
    fn define(&mut self, slots: &[usize], values: &mut Vec<Value>) {
        for &slot in slots {
            let Slot { memory, ty, .. } = self.life.slots[slot];
            let value = self.function.new_value(ty);
            let name = &self.memories[memory.index()].name;
            if !name.is_empty() {
                self.function.names.insert(value, name.clone());
            }
            self.write(slot, Some(value));
            values.push(value);
        }
    }

    fn begin_life(&mut self, slot: usize, value: Option<Value>) {
        if let Some(&until) = self.life.lives.get(&(self.position, slot)) {
            self.live_until[slot] = self.live_until[slot].max(until);
        }
        self.write(slot, value);
    }

    fn write(&mut self, slot: usize, value: Option<Value>) {
        self.undo.push((slot, std::mem::replace(&mut self.contents[slot], value)));
    }

    fn read(&mut self, slot: usize) -> Value {
        self.contents[slot].unwrap_or_else(|| self.function.constant(self.life.slots[slot].ty, 0))
    }

    fn slot(&self, address: &Address) -> usize {
        let cell = cell_of(self.function, self.memories, address).expect("the index is constant");
        self.life.slots_of[&address.memory].start + cell as usize
    }
}
