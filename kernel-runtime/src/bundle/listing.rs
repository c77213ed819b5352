//! What a bundle holds, for people to read.

use super::file;
use super::source::distinct;
use anykern_core::bundle::{Contents, Entry, Output};
use anykern_core::target::{Features, Language};
use std::fmt;

pub(super) fn write(contents: &Contents, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let (producer, version) = (contents.producer.escape_debug(), file::VERSION);
    let stripped = if contents.stripped { "stripped" } else { "not stripped" };
    write!(f, "format version {version}, written by {producer}, {stripped}")?;
    contents.kernels.iter().try_for_each(|entry| kernel(contents, entry, f))
}

fn kernel(contents: &Contents, entry: &Entry, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let Entry { name, outputs, part } = entry;
    let parameters = part.signature.arguments.iter().map(|parameter| match &*parameter.name {
        "" => parameter.to_string(),
        name => format!("{}: {parameter}", name.escape_debug()),
    });
    write!(f, "\n\n{name}({})", list(parameters))?;
    if outputs != &[Output::Nothing] {
        write!(f, " -> {}", part.signature.result)?;
    }
    let mut row = |title: &str, text: String| write!(f, "\n  {title:8} {text}");
    row("launch", list(outputs.iter().map(|output| output.verb())))?;
    if let Some(rank) = part.signature.grid_rank {
        row("grid", counted(rank, "axis", "axes"))?;
    }
    if part.groups().next().is_some() {
        row("groups", list(part.groups().map(|shape| format!("{shape:?}"))))?;
    }

    let family = part.family();
    let mut programs: Vec<_> = family.iter().flat_map(|part| &part.programs).collect();
    programs.sort_by_cached_key(|program| (program.language.to_string(), program.code));
    for programs in programs.chunk_by(|a, b| a.language == b.language) {
        let pieces = programs.chunk_by(|a, b| a.code == b.code);
        let bytes: usize = pieces.map(|same| contents.code[same[0].code].len()).sum();
        let common = programs.iter().fold(u32::MAX, |common, program| common & program.needs.0);
        let wide = programs.iter().any(|program| program.needs.has(Features::ATOMIC64));
        let needs = Features(common).with(Features::chosen(&[(Features::ATOMIC64, wide)]));
        // Every GPU of CUDA has them all.
        let is_cuda = matches!(programs[0].language, Language::Ptx | Language::Cubin(_));
        let needs = needs.members().filter(|_| !is_cuda).map(|(_, name)| format!(", needs {name}"));
        let count = counted(programs.len(), "program", "programs");
        let text = format!("{count}, {bytes} bytes{}", needs.collect::<String>());
        row(&programs[0].language.to_string(), text)?;
    }
    match family.iter().filter_map(|part| part.ir.as_ref()).map(Vec::len).sum::<usize>() {
        0 => Ok(()),
        bytes => row("cpu", format!("IR, {bytes} bytes")),
    }
}

/// The targets that a kernel has code for.
pub(super) fn targets(entry: &Entry) -> String {
    let family = entry.part.family();
    let languages = family.iter().flat_map(|part| &part.programs).map(|program| program.language);
    let cpu = family.iter().any(|part| part.ir.is_some()).then(|| "cpu".to_owned());
    list(distinct(languages).iter().map(ToString::to_string).chain(cpu))
}

pub(super) fn list(items: impl Iterator<Item = impl fmt::Display>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
