//! Builds a function, sharing equal operations and hoisting invariant ones as they arrive.

use super::{
    Block, BlockId, Exit, Freedom, Function, Inst, Operation, Pool, Source, Src, Srcs, Width, prune,
};
use regalloc2::{RegClass, VReg};
use rustc_hash::FxHashMap;

/// A block's place in the dominator tree.
#[derive(Clone, Copy)]
struct Node {
    parent: BlockId,
    /// An ancestor at a skew-binary distance, by which any ancestor is found in logarithmic time.
    skip: BlockId,
    depth: usize,
}

/// Where a register is defined.
#[derive(Clone, Copy)]
struct Origin {
    loop_depth: usize,
    /// The block and position of its instruction, if that is pure.
    pure: Option<(BlockId, usize)>,
}

pub(crate) struct Graph<O> {
    /// Shared by all functions of a kernel.
    pub(crate) pool: Pool,
    /// The block that takes new instructions.
    pub(crate) current: BlockId,
    /// What new instructions are written for.
    pub(crate) source: Source,
    function: Function<O>,
    tree: Vec<Node>,
    /// The block before each open loop, outermost first.
    preheaders: Vec<BlockId>,
    origins: Vec<Origin>,
    known: FxHashMap<(O, Srcs), (VReg, BlockId)>,
}

impl<O: Operation> Graph<O> {
    pub(crate) fn new(pool: Pool) -> Self {
        let (params, insts) = (Vec::new(), Vec::new());
        let entry =
            Block { params, insts, exit: Exit::Return, cold_root: None, loop_header: false };
        Graph {
            pool,
            current: 0,
            source: Source::default(),
            function: Function { blocks: vec![entry], order: vec![0], vregs: 0 },
            tree: vec![Node { parent: 0, skip: 0, depth: 0 }],
            preheaders: Vec::new(),
            origins: Vec::new(),
            known: FxHashMap::default(),
        }
    }

    /// Takes the function, ready for the allocator, and starts another.
    pub(crate) fn finish_function(&mut self) -> Function<O> {
        let pool = std::mem::replace(&mut self.pool, Pool::new(0));
        let mut function = std::mem::replace(self, Graph::new(pool)).function;
        // A block that was entered twice keeps its last place.
        let mut seen = vec![false; function.blocks.len()];
        function.order.reverse();
        function.order.retain(|&block| !std::mem::replace(&mut seen[block], true));
        function.order.reverse();
        prune::prune(&mut function);
        function
    }

    fn new_block(&mut self, parent: BlockId, cold: bool) -> BlockId {
        let (id, above) = (self.tree.len(), self.tree[parent]);
        let skipped = self.tree[above.skip];
        let even = above.depth - skipped.depth == skipped.depth - self.tree[skipped.skip].depth;
        let skip = if even { skipped.skip } else { parent };
        self.tree.push(Node { parent, skip, depth: above.depth + 1 });
        let cold_root = self.function.blocks[parent].cold_root.or(cold.then_some(id));
        let (params, insts, exit) = (Vec::new(), Vec::new(), Exit::Return);
        self.function.blocks.push(Block { params, insts, exit, cold_root, loop_header: false });
        id
    }

    fn dominates(&self, above: BlockId, mut block: BlockId) -> bool {
        let depth = self.tree[above].depth;
        while self.tree[block].depth > depth {
            let Node { parent, skip, .. } = self.tree[block];
            block = if self.tree[skip].depth >= depth { skip } else { parent };
        }
        block == above
    }

    /// A block that these will jump to.
    pub(crate) fn join_block(&mut self, from: &[BlockId]) -> BlockId {
        let mut parent = from[0];
        for &block in from {
            while !self.dominates(parent, block) {
                let node = self.tree[parent];
                parent = if self.dominates(node.skip, block) { node.parent } else { node.skip };
            }
        }
        self.new_block(parent, from.iter().all(|&block| self.function.blocks[block].is_cold()))
    }

    /// Goes on in `block`. One that is still empty takes the next place in the layout, which keeps
    /// the ways out of a loop out of its body.
    pub(crate) fn enter(&mut self, block: BlockId) {
        if self.is_blank(block) {
            self.function.order.push(block);
        }
        self.current = block;
    }

    /// Whether code that is added to a block will follow all other code in the layout.
    pub(crate) fn can_extend(&self, block: BlockId) -> bool {
        self.function.order.last() == Some(&block) || self.is_blank(block)
    }

    fn is_blank(&self, block: BlockId) -> bool {
        let Block { params, insts, loop_header, .. } = &self.function.blocks[block];
        block != 0 && params.is_empty() && insts.is_empty() && !loop_header
    }

    pub(crate) fn is_cold(&self) -> bool {
        self.function.blocks[self.current].is_cold()
    }

    pub(crate) fn exit(&mut self, exit: Exit<O>) {
        self.function.blocks[self.current].exit = exit;
    }

    /// Ends the block. The first successor is for when the test holds.
    pub(crate) fn branch(&mut self, op: O, srcs: &[Src], cold: [bool; 2]) -> [BlockId; 2] {
        let targets = cold.map(|cold| self.new_block(self.current, cold));
        let test = Inst {
            op,
            def: None,
            srcs: srcs.into(),
            freedom: Freedom::Effect,
            source: self.source,
        };
        self.exit(Exit::Branch(test, targets));
        targets
    }

    /// Jumps to the header of a new loop, and goes on there.
    pub(crate) fn open_loop(&mut self, args: Vec<Src>) -> BlockId {
        let header = self.new_block(self.current, false);
        self.exit(Exit::Jump(header, args));
        self.preheaders.push(self.current);
        self.enter(header);
        self.function.blocks[header].loop_header = true;
        header
    }

    pub(crate) fn close_loop(&mut self) {
        self.preheaders.pop();
    }

    /// Adds a parameter to the current block.
    pub(crate) fn param(&mut self, class: RegClass) -> Src {
        let reg = self.new_vreg(class, Origin { loop_depth: self.preheaders.len(), pure: None });
        self.function.blocks[self.current].params.push(reg);
        Src::Reg(reg)
    }

    fn new_vreg(&mut self, class: RegClass, origin: Origin) -> VReg {
        self.origins.push(origin);
        self.function.new_vreg(class)
    }

    /// The vector with these bits in every lane.
    pub(crate) fn splat(&mut self, width: Width, bits: u64) -> Src {
        self.pool.vector(width, |_| bits)
    }

    /// The pure operation that made a value.
    pub(crate) fn definition(&self, src: Src) -> Option<(O, Srcs)> {
        let (block, position) = self.origins[src.reg()?.vreg()].pure?;
        let inst = &self.function.blocks[block].insts[position];
        Some((inst.op, inst.srcs.clone()))
    }

    /// How often a value is made anew: zero for a constant, and more in each deeper loop.
    pub(crate) fn transience(&self, src: Src) -> usize {
        src.reg().map_or(0, |reg| 1 + self.origins[reg.vreg()].loop_depth)
    }

    /// Two operands, the longer-lived second. There an instruction may take a constant, or memory.
    pub(crate) fn ordered(&self, a: Src, b: Src) -> (Src, Src) {
        if self.transience(a) < self.transience(b) { (b, a) } else { (a, b) }
    }

    /// Whether a value is made by a pure operation of the current block.
    pub(crate) fn is_local(&self, src: Src) -> bool {
        let origin = src.reg().and_then(|reg| self.origins[reg.vreg()].pure);
        origin.is_some_and(|(block, _)| block == self.current)
    }

    /// Adds an operation that has no effect and cannot fault.
    pub(crate) fn pure(&mut self, op: O, class: RegClass, srcs: &[Src]) -> Src {
        let blocks = &self.function.blocks;
        let deepest = srcs.iter().map(|&src| self.transience(src).saturating_sub(1)).max();
        // Cold code computes what it needs itself, so that it holds no register in hot code.
        let cold = blocks[self.current].is_cold();
        let loop_depth = (deepest.unwrap_or(0)..self.preheaders.len())
            .find(|&depth| !cold || blocks[self.preheaders[depth]].is_cold())
            .unwrap_or(self.preheaders.len());
        let block = self.preheaders.get(loop_depth).copied().unwrap_or(self.current);
        let key = (op, Srcs::from(srcs));
        if let Some(&(reg, _)) = self.known.get(&key).filter(|at| self.dominates(at.1, block)) {
            return Src::Reg(reg);
        }
        let pure = Some((block, blocks[block].insts.len()));
        let reg = self.new_vreg(class, Origin { loop_depth, pure });
        let inst = Inst {
            op,
            def: Some(reg),
            srcs: srcs.into(),
            freedom: Freedom::Pure,
            source: self.source,
        };
        self.function.blocks[block].insts.push(inst);
        self.known.insert(key, (reg, block));
        Src::Reg(reg)
    }

    /// Adds an operation that must stay where it is.
    pub(crate) fn pinned(&mut self, op: O, class: RegClass, srcs: &[Src], freedom: Freedom) -> Src {
        let reg = self.new_vreg(class, Origin { loop_depth: self.preheaders.len(), pure: None });
        let inst = Inst { op, def: Some(reg), srcs: srcs.into(), freedom, source: self.source };
        self.function.blocks[self.current].insts.push(inst);
        Src::Reg(reg)
    }

    /// Adds an operation that has an effect and no result.
    pub(crate) fn effect(&mut self, op: O, srcs: &[Src]) {
        let inst = Inst {
            op,
            def: None,
            srcs: srcs.into(),
            freedom: Freedom::Effect,
            source: self.source,
        };
        self.function.blocks[self.current].insts.push(inst);
    }
}
