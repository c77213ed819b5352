//! The walk that most passes share: replace some instructions, each by a few others.

use crate::ir::{Block, Builder, Function, Inst, Module, Value};

type Replace<'a> = dyn FnMut(&mut Builder, &Inst) -> Option<Vec<Value>> + 'a;

/// Offers each instruction to `replace`, which either declines, or appends what stands in for it
/// and gives one value for each of its results. What is appended is not offered again.
pub(super) fn expand(
    module: &mut Module,
    mut replace: impl FnMut(&mut Builder, &Inst) -> Option<Vec<Value>>,
) {
    module.functions.iter_mut().for_each(|function| expand_function(function, &mut replace));
}

/// As [`expand`], in one function.
pub(super) fn expand_function(
    function: &mut Function,
    mut replace: impl FnMut(&mut Builder, &Inst) -> Option<Vec<Value>>,
) {
    expand_with(function, &mut replace);
}

fn expand_with(function: &mut Function, replace: &mut Replace<'_>) {
    let (mut builder, mut body) = reopen(function);
    let mut standins = (0..builder.function.value_count() as u32).map(Value).collect::<Vec<_>>();
    expand_block(&mut builder, &mut body, &mut standins, replace);
    *function = builder.function;
    function.body = body;
}

/// Takes a function apart into its body, and a builder that has all the rest.
pub(super) fn reopen(function: &mut Function) -> (Builder, Block) {
    let mut taken = std::mem::replace(function, Function::new(""));
    let body = std::mem::replace(&mut taken.body, function.body.clone());
    (Builder::rewriting(taken), body)
}

/// Whether any instruction of the module passes a test.
pub(super) fn any(module: &Module, mut test: impl FnMut(&Function, &Inst) -> bool) -> bool {
    let mut found = false;
    for function in &module.functions {
        function.body.walk(&mut |statement| found |= test(function, &statement.inst));
    }
    found
}

fn expand_block(
    b: &mut Builder,
    block: &mut Block,
    standins: &mut [Value],
    replace: &mut Replace<'_>,
) {
    b.open();
    for mut statement in std::mem::take(&mut block.statements) {
        statement.inst.operands_mut(|value| *value = standins[value.index()]);
        statement.inst.blocks_mut(|inner| expand_block(b, inner, standins, replace));
        b.at = statement.at;
        let Some(values) = replace(b, &statement.inst) else {
            b.push(statement.inst);
            continue;
        };
        for (&old, new) in statement.inst.results().iter().zip(values) {
            standins[old.index()] = new;
            if let Some(name) = b.function.names.remove(&old) {
                b.function.names.entry(new).or_insert(name);
            }
        }
    }
    for value in block.exit.values_mut() {
        *value = standins[value.index()];
    }
    *block = b.close(block.exit.clone());
}
