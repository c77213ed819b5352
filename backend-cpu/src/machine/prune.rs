//! Tidies a function for the allocator. It lets the vectoriser make every form of a value that
//! might be wanted, and pay only for those that are.

use super::{BlockId, Exit, Freedom, Function, Inst, Operation, Source, Src};
use regalloc2::{RegClass, VReg};
use rustc_hash::FxHashMap;

/// The most instructions that cold code repeats to make one value.
const LONGEST_REPEAT: usize = 32;

/// For how many instructions a constant that was put in a register is used from there.
const CONSTANT_REACH: usize = 8;

pub(super) fn prune<O: Operation>(function: &mut Function<O>) {
    remove_unused(function);
    if function.blocks.iter().any(|block| block.is_cold()) {
        sink_into_cold_code(function);
    }
    place_constants(function);
}

impl<O> Exit<O> {
    fn srcs_mut(&mut self) -> &mut [Src] {
        match self {
            Exit::Jump(_, args) => args,
            Exit::Branch(test, _) => &mut test.srcs,
            Exit::Return | Exit::Abandon => &mut [],
        }
    }
}

/// Removes the operations and block parameters on which no effect depends.
fn remove_unused<O>(function: &mut Function<O>) {
    let mut needs = vec![Vec::new(); function.vregs];
    let mut work = Vec::new();
    for block in &function.blocks {
        for inst in &block.insts {
            match inst.def {
                Some(def) if inst.freedom != Freedom::Effect => {
                    needs[def.vreg()].extend(inst.uses());
                }
                def => work.extend(inst.uses().chain(def)),
            }
        }
        match &block.exit {
            Exit::Jump(target, args) => {
                for (param, arg) in function.blocks[*target].params.iter().zip(args) {
                    needs[param.vreg()].extend(arg.reg());
                }
            }
            Exit::Branch(test, _) => work.extend(test.uses()),
            Exit::Return | Exit::Abandon => {}
        }
    }
    let mut used = vec![false; function.vregs];
    while let Some(reg) = work.pop() {
        used[reg.vreg()] = true;
        work.append(&mut needs[reg.vreg()]);
    }
    let params: Vec<_> = function.blocks.iter().map(|block| block.params.clone()).collect();
    for block in &mut function.blocks {
        block.params.retain(|param| used[param.vreg()]);
        block.insts.retain(|inst| inst.def.is_none_or(|def| used[def.vreg()]));
        if let Exit::Jump(target, args) = &mut block.exit {
            let mut params = params[*target].iter();
            args.retain(|_| params.next().is_some_and(|param| used[param.vreg()]));
        }
    }
}

/// Moves the pure operations that only cold code uses to the start of each region that does.
fn sink_into_cold_code<O: Operation>(function: &mut Function<O>) {
    let sunk = only_cold_code_needs(function);
    let mut sinker = Sinker { sunk, copies: FxHashMap::default(), added: Vec::new() };
    for id in 0..function.blocks.len() {
        let block = &mut function.blocks[id];
        let Some(root) = block.cold_root else {
            block.insts.retain(|inst| inst.def.is_none_or(|def| sinker.sunk[def.vreg()].is_none()));
            continue;
        };
        let operands = block.insts.iter_mut().flat_map(|inst| &mut inst.srcs);
        for src in operands.chain(block.exit.srcs_mut()) {
            *src = sinker.copy(*src, root, &mut function.vregs);
        }
    }
    sinker.added.sort_by_key(|&(root, _)| root);
    for copies in sinker.added.chunk_by(|a, b| a.0 == b.0) {
        function.blocks[copies[0].0].insts.splice(..0, copies.iter().map(|copy| copy.1.clone()));
    }
}

/// By register, the cheap pure instructions of hot blocks that no hot code depends on.
fn only_cold_code_needs<O: Operation>(function: &mut Function<O>) -> Vec<Option<Inst<O>>> {
    let mut candidates = vec![None; function.vregs];
    let mut hot = Vec::new();
    for block in function.blocks.iter_mut().filter(|block| !block.is_cold()) {
        for inst in &block.insts {
            match inst.def {
                Some(def) if inst.freedom == Freedom::Pure => {
                    candidates[def.vreg()] = Some(inst.clone());
                }
                _ => hot.extend(inst.uses()),
            }
        }
        hot.extend(block.exit.srcs_mut().iter().filter_map(|src| src.reg()));
    }
    let keep = |mut work: Vec<VReg>, candidates: &mut [Option<Inst<O>>]| {
        while let Some(reg) = work.pop() {
            if let Some(inst) = candidates[reg.vreg()].take() {
                work.extend(inst.uses());
            }
        }
    };
    keep(hot, &mut candidates);
    // An instruction's operands have lower numbers than its result.
    let mut length = vec![0; candidates.len()];
    let mut too_long = Vec::new();
    for inst in candidates.iter().flatten() {
        let total = 1 + inst.uses().map(|reg| length[reg.vreg()]).sum::<usize>();
        match inst.def {
            Some(def) if total <= LONGEST_REPEAT => length[def.vreg()] = total,
            def => too_long.extend(def),
        }
    }
    keep(too_long, &mut candidates);
    candidates
}

struct Sinker<O> {
    sunk: Vec<Option<Inst<O>>>,
    copies: FxHashMap<(VReg, BlockId), VReg>,
    added: Vec<(BlockId, Inst<O>)>,
}

impl<O: Operation> Sinker<O> {
    /// What stands for `src` in the cold region that starts at `root`.
    fn copy(&mut self, src: Src, root: BlockId, vregs: &mut usize) -> Src {
        let Some(reg) = src.reg() else { return src };
        if let Some(&copy) = self.copies.get(&(reg, root)) {
            return Src::Reg(copy);
        }
        let Some(mut inst) = self.sunk[reg.vreg()].clone() else { return src };
        for operand in &mut inst.srcs {
            *operand = self.copy(*operand, root, vregs);
        }
        let copy = VReg::new(*vregs, reg.class());
        *vregs += 1;
        inst.def = Some(copy);
        self.added.push((root, inst));
        self.copies.insert((reg, root), copy);
        Src::Reg(copy)
    }
}

/// Puts each constant that its instruction cannot encode in a register, just before it.
fn place_constants<O: Operation>(function: &mut Function<O>) {
    for id in 0..function.blocks.len() {
        let old = std::mem::take(&mut function.blocks[id].insts);
        let mut exit = std::mem::replace(&mut function.blocks[id].exit, Exit::Return);
        let mut placer = Placer { insts: Vec::with_capacity(old.len()), function };
        for mut inst in old {
            placer.operands_of(&mut inst);
            placer.insts.push(inst);
        }
        match &mut exit {
            Exit::Jump(target, args) => {
                for (position, arg) in args.iter_mut().enumerate().filter(|a| a.1.reg().is_none()) {
                    let class = placer.function.blocks[*target].params[position].class();
                    *arg = placer.load(*arg, class);
                }
            }
            Exit::Branch(test, _) => placer.operands_of(test),
            Exit::Return | Exit::Abandon => {}
        }
        let insts = placer.insts;
        (function.blocks[id].insts, function.blocks[id].exit) = (insts, exit);
    }
}

struct Placer<'f, O> {
    function: &'f mut Function<O>,
    insts: Vec<Inst<O>>,
}

impl<O: Operation> Placer<'_, O> {
    fn operands_of(&mut self, inst: &mut Inst<O>) {
        for (position, src) in inst.srcs.iter_mut().enumerate().filter(|s| s.1.reg().is_none()) {
            let Some(class) = inst.op.needs_register(position, *src) else { continue };
            let mut recent = self.insts.iter().rev().take(CONSTANT_REACH);
            let earlier = recent.find(|i| i.srcs[..] == [*src] && i.op == O::constant(class));
            *src = earlier.and_then(|i| i.def).map_or_else(|| self.load(*src, class), Src::Reg);
        }
    }

    fn load(&mut self, constant: Src, class: RegClass) -> Src {
        let (op, def) = (O::constant(class), self.function.new_vreg(class));
        let (srcs, source) = ([constant][..].into(), Source::default());
        self.insts.push(Inst { op, def: Some(def), srcs, freedom: Freedom::Pure, source });
        Src::Reg(def)
    }
}
