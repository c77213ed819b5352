//! A kernel's machine code as assembly, with the user's lines and names.

use crate::machine::{Line, Source, Syntax};
use crate::vectorise::Kernel;
use anykern_core::emit::{Lines, Namer};
use anykern_core::ir::{Function, Module};
use std::fmt::Write;

/// `data` is the part of the image before the code.
pub(crate) fn write(kernel: &Kernel<'_>, data: &[u8], code: &[Line], syntax: Syntax) -> String {
    let Syntax { comment, preamble } = syntax;
    let (module, mut namer) = (kernel.module, Namer::new());
    let (name, threads) = (namer.name(&module.name), kernel.gang.lanes);
    let mut text = format!(
        "{comment} {threads} threads run together, one in each lane. After each instruction stand its offset in\n\
         {comment} the function, and what it computes or accesses.\n\
         {preamble}{name}:\n"
    );
    let (mut function, mut lines) = (module.function(module.entry), Lines::new(module));
    for line in code {
        _ = match *line {
            Line::Label(ref label) => writeln!(text, "{label}:"),
            Line::Function(0) => Ok(()),
            Line::Function(position) => {
                function = module.function(kernel.functions[position]);
                writeln!(text, "\n{}:", namer.name(&function.name))
            }
            Line::Instruction { offset, text: ref instruction, source } => {
                if let Some(place) = lines.advance(source.at) {
                    _ = writeln!(text, "{comment} {place}");
                }
                let (offset, subject) = (offset - data.len(), subject(module, function, source));
                writeln!(text, "\t{instruction:<60}{comment} {offset:x}{subject}")
            }
        };
    }
    text.push_str("\n\t.balign 64\n.Limage:\n");
    for (offset, row) in (0..).step_by(32).zip(data.chunks(32)) {
        let word = |&bytes| format!("{:#010x}", u32::from_le_bytes(bytes));
        let words: Vec<_> = row.as_chunks().0.iter().map(word).collect();
        _ = writeln!(text, "\t.long {} {comment} {offset}", words.join(", "));
    }
    text
}

/// ` sum`, ` x[]` or ` a = x[]`.
fn subject(module: &Module, function: &Function, source: Source) -> String {
    let value = source.value.and_then(|value| function.names.get(&value));
    let memory = source.memory.map(|id| &module.memory(id).name).filter(|name| !name.is_empty());
    let names = value.cloned().into_iter().chain(memory.map(|name| format!("{name}[]")));
    let names = names.collect::<Vec<_>>().join(" = ");
    if names.is_empty() { names } else { format!(" {}", names.escape_debug()) }
}
