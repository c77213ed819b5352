//! Presents a function to `regalloc2`, and reads its answer.

use super::{BlockId, Exit, Function, Inst, Operation, Registers, VECTOR};
use anykern_core::backend::DriverError;
use regalloc2::{
    Allocation, Block, Edit, InstOrEdit, InstRange, MachineEnv, Operand, Output, PRegSet, RegClass,
    RegallocOptions, VReg,
};
use std::ops::Range;

/// The unit in which spill slots are numbered.
pub(crate) const SLOT_BYTES: usize = 8;

/// A function with a place for each of its values.
pub(crate) struct Allocated<O> {
    pub(crate) function: Function<O>,
    problem: Problem,
    output: Output,
}

/// What an allocated block does next. Allocations come in the order of [`Operation::constrain`].
pub(super) enum Step<'a, O> {
    Move { from: Allocation, to: Allocation },
    Inst(&'a Inst<O>, &'a [Allocation]),
    Exit(&'a [Allocation]),
}

impl<O> Allocated<O> {
    pub(crate) fn spill_bytes(&self) -> usize {
        self.output.num_spillslots * SLOT_BYTES
    }

    /// The moves and instructions of a block, and last its [`Step::Exit`].
    pub(super) fn steps(&self, block: BlockId) -> impl Iterator<Item = Step<'_, O>> {
        let mut insts = self.function.blocks[block].insts.iter();
        let steps = self.output.block_insts_and_edits(&self.problem, self.problem.number[block]);
        steps.map(move |step| match step {
            InstOrEdit::Edit(&Edit::Move { from, to }) => Step::Move { from, to },
            InstOrEdit::Inst(index) => {
                let places = self.output.inst_allocs(index);
                insts.next().map_or(Step::Exit(places), |inst| Step::Inst(inst, places))
            }
        })
    }
}

pub(crate) fn allocate<O: Operation>(
    function: Function<O>,
    registers: &Registers,
) -> Result<Allocated<O>, DriverError> {
    // An instruction adds at most one temporary.
    let needed =
        function.vregs + function.blocks.iter().map(|block| block.insts.len()).sum::<usize>();
    if needed > VReg::MAX {
        let what = "machine instructions in one function";
        return Err(DriverError::Limit { what, needed: needed as u64, limit: VReg::MAX as u64 });
    }
    let machine = MachineEnv {
        preferred_regs_by_class: registers.by_class,
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let problem = Problem::new(&function, registers);
    let options = RegallocOptions { validate_ssa: cfg!(test), ..Default::default() };
    let output = regalloc2::run(&problem, &machine, &options)
        .map_err(|error| DriverError::Bug(format!("cannot allocate registers: {error}")))?;
    Ok(Allocated { function, problem, output })
}

struct Problem {
    /// The allocator's name for each block: its place in the layout.
    number: Vec<Block>,
    blocks: Vec<BlockInfo>,
    insts: Vec<InstInfo>,
    operands: Vec<Operand>,
    vregs: usize,
    vector_slots: usize,
}

#[derive(Clone, Default)]
struct BlockInfo {
    insts: Range<usize>,
    successors: Vec<Block>,
    predecessors: Vec<Block>,
    params: Vec<VReg>,
    args: Vec<VReg>,
    cold: bool,
}

struct InstInfo {
    operands: Range<usize>,
    clobbers: PRegSet,
    branches: bool,
    returns: bool,
}

impl Problem {
    fn new<O: Operation>(function: &Function<O>, registers: &Registers) -> Self {
        let mut problem = Problem {
            number: vec![Block::invalid(); function.blocks.len()],
            blocks: vec![BlockInfo::default(); function.order.len()],
            insts: Vec::new(),
            operands: Vec::new(),
            vregs: function.vregs,
            vector_slots: registers.vector_bytes / SLOT_BYTES,
        };
        for (place, &id) in function.order.iter().enumerate() {
            problem.number[id] = Block::new(place);
        }
        for (place, block) in function.order.iter().map(|&id| &function.blocks[id]).enumerate() {
            let start = problem.insts.len();
            for inst in &block.insts {
                problem.push(Some(inst), registers);
            }
            let (test, successors, args) = match &block.exit {
                Exit::Jump(target, args) => (None, std::slice::from_ref(target), &args[..]),
                Exit::Branch(test, targets) => (Some(test), &targets[..], &[][..]),
                Exit::Return | Exit::Abandon => (None, &[][..], &[][..]),
            };
            let last = problem.push(test, registers);
            (last.branches, last.returns) = (!successors.is_empty(), successors.is_empty());
            for successor in successors.iter().map(|&id| problem.number[id]) {
                problem.blocks[place].successors.push(successor);
                problem.blocks[successor.index()].predecessors.push(Block::new(place));
            }
            let info = &mut problem.blocks[place];
            info.insts = start..problem.insts.len();
            info.params.clone_from(&block.params);
            info.args = args.iter().filter_map(|arg| arg.reg()).collect();
            info.cold = block.is_cold();
        }
        problem
    }

    fn push<O: Operation>(&mut self, inst: Option<&Inst<O>>, all: &Registers) -> &mut InstInfo {
        let start = self.operands.len();
        let mut temporary = |class| {
            self.vregs += 1;
            VReg::new(self.vregs - 1, class)
        };
        let mut clobbers = PRegSet::empty();
        if let Some(inst) = inst {
            O::constrain(inst, &mut temporary, &mut self.operands);
            clobbers = inst.op.clobbers(all);
        }
        let operands = start..self.operands.len();
        self.insts.push_mut(InstInfo { operands, clobbers, branches: false, returns: false })
    }
}

impl regalloc2::Function for Problem {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst::new(insts.start), regalloc2::Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index()].returns
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index()].branches
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        &self.operands[self.insts[inst.index()].operands.clone()]
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        self.insts[inst.index()].clobbers
    }

    fn num_vregs(&self) -> usize {
        self.vregs
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == VECTOR { self.vector_slots } else { 1 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }
}
