//! Puts an allocated function's blocks in a row, with as few jumps as that leaves.

use super::allocate::Step;
use super::{Allocated, BlockId, Exit, Function, Inst, Source};
use regalloc2::Allocation;

/// What an encoder writes next.
pub(crate) enum Item<'a, O> {
    Label {
        block: BlockId,
        heads_hot_loop: bool,
    },
    Move {
        from: Allocation,
        to: Allocation,
    },
    Inst(&'a Inst<O>, &'a [Allocation]),
    /// Jumps if the outcome of the test is `when`.
    Branch {
        test: &'a Inst<O>,
        places: &'a [Allocation],
        when: bool,
        to: BlockId,
    },
    Jump(BlockId),
    Return,
    Abandon,
}

impl<O> Item<'_, O> {
    pub(crate) fn source(&self) -> Source {
        match self {
            Item::Inst(inst, _) => inst.source,
            Item::Branch { test, .. } => Source { at: test.source.at, ..Source::default() },
            _ => Source::default(),
        }
    }
}

impl<O> Allocated<O> {
    pub(crate) fn for_each_item(&self, mut write: impl FnMut(Item<'_, O>)) {
        let (blocks, (layout, resolved)) = (&self.function.blocks, self.layout());
        for (position, &id) in layout.iter().enumerate() {
            let heads_hot_loop = blocks[id].loop_header && !blocks[id].is_cold();
            write(Item::Label { block: id, heads_hot_loop });
            let mut places: &[Allocation] = &[];
            for step in self.steps(id) {
                match step {
                    Step::Move { from, to } => write(Item::Move { from, to }),
                    Step::Inst(inst, places) => write(Item::Inst(inst, places)),
                    Step::Exit(own) => places = own,
                }
            }
            let next = layout.get(position + 1).copied();
            let last = match &blocks[id].exit {
                Exit::Jump(target, _) => Item::Jump(resolved[*target]),
                Exit::Branch(test, targets) => {
                    let [yes, no] = targets.map(|id| resolved[id]);
                    let favours_yes =
                        Some(yes) == next || (Some(no) != next && blocks[targets[1]].is_cold());
                    let (to, otherwise) = if favours_yes { (no, yes) } else { (yes, no) };
                    write(Item::Branch { test, places, when: !favours_yes, to });
                    Item::Jump(otherwise)
                }
                Exit::Return => Item::Return,
                Exit::Abandon => Item::Abandon,
            };
            if !matches!(last, Item::Jump(to) if Some(to) == next) {
                write(last);
            }
        }
    }

    /// The blocks to write, the hot ones first, and for each block the one that a jump to it goes to.
    fn layout(&self) -> (Vec<BlockId>, Vec<BlockId>) {
        let Function { blocks, order, .. } = &self.function;
        // Most blocks on edges receive no moves, and are jumped past. Only a loop's header is
        // reached by a jump backwards, so one pass in reverse follows all chains.
        let mut resolved: Vec<BlockId> = (0..blocks.len()).collect();
        for &id in order[1..].iter().rev().filter(|&&id| !blocks[id].loop_header) {
            if let (Exit::Jump(target, _), None) = (&blocks[id].exit, self.steps(id).nth(1)) {
                resolved[id] = resolved[*target];
            }
        }
        let mut layout: Vec<_> = order.iter().copied().filter(|&id| resolved[id] == id).collect();
        layout.sort_by_key(|&id| blocks[id].is_cold());
        (layout, resolved)
    }
}
