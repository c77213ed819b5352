//! Joins paths of the machine graph, with a parameter for each value in which they differ.

use super::value::{FALSE, TRUE};
use super::{Mask, Val, Vectoriser};
use crate::machine::{BlockId, Exit, Src, Target};

/// An unfinished block, and the values that it takes along.
pub(super) type Path = (BlockId, Vec<Val>);

impl<T: Target> Vectoriser<'_, T> {
    /// Goes on where all paths meet. There is at least one, and their values have the same forms.
    pub(super) fn join(&mut self, mut paths: Vec<Path>) -> Vec<Val> {
        if paths.len() == 1 && self.t.graph().can_extend(paths[0].0) {
            self.t.graph().enter(paths[0].0);
            return paths.remove(0).1;
        }
        let mut vals = paths[0].1.clone();
        let differing: Vec<usize> =
            (0..vals.len()).filter(|&n| paths.iter().any(|path| path.1[n] != vals[n])).collect();
        let blocks: Vec<BlockId> = paths.iter().map(|path| path.0).collect();
        let join = self.t.graph().join_block(&blocks);
        for (block, own) in &paths {
            self.t.graph().enter(*block);
            let args = self.arguments(differing.iter().map(|&n| &own[n]));
            self.t.graph().exit(Exit::Jump(join, args));
        }
        self.t.graph().enter(join);
        for n in differing {
            vals[n] = self.parameter(&vals[n]);
        }
        vals
    }

    /// What a jump passes to [parameters](Vectoriser::parameter) like these values.
    pub(super) fn arguments<'v>(&mut self, vals: impl IntoIterator<Item = &'v Val>) -> Vec<Src> {
        let srcs = vals.into_iter().flat_map(|val| match val {
            Val::Mask(mask) => self.parts_for(mask, self.gang.mask_width),
            _ => val.srcs().into(),
        });
        srcs.collect()
    }

    /// Adds parameters to the current block, for a value of the same form.
    pub(super) fn parameter(&mut self, like: &Val) -> Val {
        let (class, width) = (self.class_of(like), self.gang.mask_width);
        let mut params = |count| (0..count).map(|_| self.t.graph().param(class)).collect();
        match like {
            Val::Mask(_) => Val::Mask(Mask::new(width, params(self.gang.vectors(width)))),
            _ => like.with_srcs(params(like.srcs().len())),
        }
    }

    /// Ends the block. Gives the successors for when a scalar is true and false, unless they can
    /// never run.
    pub(super) fn branch(&mut self, condition: Src, cold: [bool; 2]) -> [Option<BlockId>; 2] {
        let here = Some(self.t.graph().current);
        match condition {
            TRUE => [here, None],
            FALSE => [None, here],
            _ => self.t.branch(condition, cold).map(Some),
        }
    }

    /// Fills the two successors of a branch with code in which no lane leaves, and joins them.
    pub(super) fn either(
        &mut self,
        [first, second]: [Option<BlockId>; 2],
        yes: impl FnOnce(&mut Self) -> Vec<Val>,
        no: impl FnOnce(&mut Self) -> Vec<Val>,
    ) -> Vec<Val> {
        let first = first.map(|block| self.path(block, yes));
        let second = second.map(|block| self.path(block, no));
        self.join(first.into_iter().chain(second).collect())
    }

    fn path(&mut self, block: BlockId, code: impl FnOnce(&mut Self) -> Vec<Val>) -> Path {
        self.t.graph().enter(block);
        let vals = code(self);
        (self.t.graph().current, vals)
    }

    /// Runs `usual` if the scalar is true, and else `rare`, which is cold.
    pub(super) fn usually(
        &mut self,
        condition: Src,
        usual: impl FnOnce(&mut Self) -> Vec<Val>,
        rare: impl FnOnce(&mut Self) -> Vec<Val>,
    ) -> Vec<Val> {
        let arms = self.branch(condition, [false, true]);
        self.either(arms, usual, rare)
    }
}
