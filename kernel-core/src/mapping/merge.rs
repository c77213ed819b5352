//! Reductions with the user's function.
//!
//! The order is that of a sum. Each lane of a block merges its rows in order, in the kernel's own
//! pass. The identity goes after the totals of all lanes, and a tree of adjacent pairs merges those.

use super::partials::{addresses, folding};
use super::reduce::{BLOCK, LANES};
use crate::ir::{
    Access, Binary, Builder, Compare, Exit, FunctionId, Inst, Module, Space, Type, Value,
};
use crate::kernel::{FaultSite, Input, Kernel, Passing};
use crate::passes;

/// A function that makes one result of two.
#[derive(Clone, Copy, Debug)]
pub struct Merge<'a>(&'a Kernel);

impl<'a> Merge<'a> {
    /// The totals that one thread of [`folding_kernel`](Merge::folding_kernel) merges. Any power of
    /// two gives the same tree. Its code grows with this times their size, and drivers take minutes
    /// to compile thousands of loads.
    pub fn fan_in(self) -> u64 {
        match self.0.module.function(self.0.module.entry).results.len() {
            0..=8 => 16,
            9..=32 => 4,
            _ => 2,
        }
    }

    /// Takes a kernel that has two arguments by value, of the type that it returns, and no others.
    pub fn new(function: &'a Kernel) -> Option<Self> {
        let signature = &function.signature;
        let mut arguments = signature.arguments.iter();
        let fits = arguments.len() == 2
            && arguments.all(|a| a.passing == Passing::Value && a.ty == signature.result)
            && signature.inputs.iter().all(|i| matches!(i, Input::Index | Input::Cell { .. }))
            && !super::uses_group(function)
            && !crate::printing::prints(function);
        fits.then_some(Merge(function))
    }

    /// The number of totals that a grid of so many threads leaves.
    pub fn totals(threads: u64) -> u64 {
        let (block, lanes) = (u64::from(BLOCK), u64::from(LANES));
        threads / block * lanes + (threads % block).min(lanes)
    }

    /// A kernel that runs `kernel`, and returns its result merged into its lane's running total.
    pub fn after(self, kernel: &Kernel) -> Kernel {
        let Kernel { mut module, mut signature, mut sites, collectives } = kernel.clone();
        let merge = self.link(&mut module, &mut sites);
        let thread = module.entry;
        let function = module.function(thread);
        let types = function.results.clone();

        let mut b = Builder::new(function.name.clone());
        let args: Vec<Value> = function.params.iter().map(|&p| b.param(function.ty(p))).collect();
        let index = signature.inputs.iter().position(|&input| input == Input::Index);
        let index = args[index.expect("every kernel takes its index")];
        let total: Vec<Value> = types.iter().map(|&ty| b.param(ty)).collect();
        signature.inputs.extend((0..types.len()).map(Input::Total));
        let result = b.call(thread, args, &types);
        let row = b.binary_with(Binary::And, index, (BLOCK - LANES).into());
        let is_first = b.compare_with(Compare::Eq, row, 0);
        let merged = b.if_else(
            is_first,
            &types,
            |_| Exit::Yield(result.clone()),
            |b| Exit::Yield(self.call(b, merge, index, [&total, &result])),
        );
        module.entry = module.add_function(b.finish_returning(merged));
        passes::inline_calls_of(&mut module, thread);
        Kernel { module, signature, sites, collectives }
    }

    /// A kernel whose thread `i` merges the `i`th [`fan_in`](Merge::fan_in) totals of its first
    /// argument, whose length counts them, into the `i`th of its second.
    pub fn folding_kernel(self) -> Kernel {
        let (mut module, mut sites) = (Module::new(self.0.module.name.clone()), Vec::new());
        let merge = self.link(&mut module, &mut sites);
        let from = module.add_memory("from", Space::Global { binding: 0, access: Access::Read });
        let to = module.add_memory("to", Space::Global { binding: 1, access: Access::Own });
        let result = &self.0.signature.result;

        let mut b = Builder::new("fold");
        let (index, len) = (b.param(Type::I64), b.param(Type::I64));
        let first = b.binary_with(Binary::Mul, index, self.fan_in());
        let load = |b: &mut Builder, at| addresses(result, from, at).map(|a| b.load(a)).collect();
        let call = |b: &mut Builder, pair: [&[Value]; 2]| self.call(b, merge, index, pair);
        let total = tree(&mut b, [first, len], self.fan_in(), &load, &call);
        addresses(result, to, index)
            .zip(total)
            .for_each(|(address, value)| b.store(address, value));
        module.entry = module.add_function(b.finish_returning(Vec::new()));
        Kernel { sites, ..folding(module) }
    }

    fn call(
        self,
        b: &mut Builder,
        id: FunctionId,
        index: Value,
        pair: [&[Value]; 2],
    ) -> Vec<Value> {
        let args = self.0.signature.inputs.iter().map(|input| match *input {
            Input::Cell { argument, cell } => pair[argument][cell],
            _ => index,
        });
        b.call(id, args.collect(), &self.0.module.function(self.0.module.entry).results)
    }

    /// Copies the function, and all that it refers to, into another kernel.
    fn link(self, module: &mut Module, sites: &mut Vec<FaultSite>) -> FunctionId {
        let Module { mut functions, entry, memories, files, .. } = self.0.module.clone();
        let [first_function, first_memory, first_file, first_site] =
            [module.functions.len(), module.memories.len(), module.files.len(), sites.len()]
                .map(|len| len as u32);
        for function in &mut functions {
            function.body.walk_blocks_mut(&mut |block| {
                for statement in &mut block.statements {
                    statement.at.file += first_file;
                    match &mut statement.inst {
                        Inst::Load { address, .. }
                        | Inst::Store { address, .. }
                        | Inst::Atomic { address, .. } => address.memory.0 += first_memory,
                        Inst::Forget(memory) => memory.0 += first_memory,
                        Inst::Call { function, .. } => function.0 += first_function,
                        Inst::Check { site, .. } => site.0 += first_site,
                        _ => {}
                    }
                }
            });
        }
        module.functions.extend(functions);
        module.memories.extend(memories);
        module.files.extend(files);
        sites.extend_from_slice(&self.0.sites);
        FunctionId(entry.0 + first_function)
    }
}

/// Merges the totals from `first` on, of which there are at most `count`, and at least one below `len`.
fn tree(
    b: &mut Builder,
    [first, len]: [Value; 2],
    count: u64,
    load: &impl Fn(&mut Builder, Value) -> Vec<Value>,
    merge: &impl Fn(&mut Builder, [&[Value]; 2]) -> Vec<Value>,
) -> Vec<Value> {
    if count == 1 {
        return load(b, first);
    }
    let left = tree(b, [first, len], count / 2, load, merge);
    let types: Vec<Type> = left.iter().map(|&value| b.ty(value)).collect();
    let middle = b.binary_with(Binary::Add, first, count / 2);
    let has_right = b.compare(Compare::LtU, middle, len);
    let both = |b: &mut Builder| {
        let right = tree(b, [middle, len], count / 2, load, merge);
        Exit::Yield(merge(b, [&left, &right]))
    };
    b.if_else(has_right, &types, both, |_| Exit::Yield(left.clone()))
}
