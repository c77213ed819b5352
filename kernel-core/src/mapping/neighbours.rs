//! How kernel threads that are neighbours along one axis of the grid relate to each other.

use crate::ir::{Binary, Block, Function, Inst, Module, Op, Space};
use crate::kernel::{Input, Signature};
use crate::passes::{self, Variation};

/// What threads that differ in one coordinate alone have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Neighbours {
    /// Whether they go round a loop together, in which they read the same element of an array.
    pub share_loads: bool,
    /// Whether they may leave a loop at different times.
    pub diverge: bool,
    /// Whether the coordinate is multiplied by a length, so that they are rows apart in some array.
    pub stride: bool,
}

impl Neighbours {
    /// Along the grid's last axis if `axis` is 0, and along the one before it if 1.
    pub(super) fn along(module: &Module, signature: &Signature, axis: usize) -> Neighbours {
        let coordinate = signature.grid_rank.and_then(|rank| rank.checked_sub(1 + axis));
        let varies = |&input| match input {
            Input::Coordinate(along) | Input::LocalCoordinate(along) => Some(along) == coordinate,
            _ => matches!(input, Input::Index | Input::LocalIndex),
        };
        let varying: Vec<_> = signature.inputs.iter().map(varies).collect();
        let entry = module.function(module.entry);
        let variation = Variation::of(module, entry, &varying);
        let mut survey = Survey { module, entry, variation, found: Neighbours::default() };
        survey.block(&entry.body, Company::Together { looping: false });
        survey.found.share_loads &= !survey.variation.is_total() && passes::may_overlap(module);
        survey.found
    }
}

/// Whether one hardware thread can run any threads of one group, which must meet at each barrier.
pub(super) fn can_keep_in_step(module: &Module, signature: &Signature) -> bool {
    let varies = |input: &Input| {
        use Input::{Coordinate, Index, LocalCoordinate, LocalIndex};
        matches!(input, Index | Coordinate(_) | LocalIndex | LocalCoordinate(_))
    };
    let varying: Vec<_> = signature.inputs.iter().map(varies).collect();
    passes::may_overlap(module)
        && !Variation::of(module, module.function(module.entry), &varying).is_total()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Company {
    Together { looping: bool },
    Apart,
}

struct Survey<'a> {
    module: &'a Module,
    entry: &'a Function,
    variation: Variation<'a>,
    found: Neighbours,
}

impl Survey<'_> {
    fn block(&mut self, block: &Block, company: Company) {
        for statement in &block.statements {
            let inst = &statement.inst;
            let apart = self.variation.is_apart(inst);
            let mut inner = if apart { Company::Apart } else { company };
            match *inst {
                Inst::Load { address, .. } => {
                    let space = &self.module.memory(address.memory).space;
                    self.found.share_loads |=
                        matches!(space, Space::Global { .. } | Space::Shared { .. })
                            && inner == Company::Together { looping: true };
                }
                Inst::Let(product, Op::Binary(Binary::Mul, a, b)) => {
                    self.found.stride |= self.entry.ty(product).is_integer()
                        && self.variation.varies(a) != self.variation.varies(b)
                        && [a, b].iter().all(|&it| self.entry.as_constant(it).is_none());
                }
                Inst::Loop { .. } if inner == Company::Apart => self.found.diverge |= apart,
                Inst::Loop { .. } => inner = Company::Together { looping: true },
                _ => {}
            }
            inst.blocks(|block| self.block(block, inner));
        }
    }
}
