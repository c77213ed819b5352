//! Compares listings with the code that runs, through the GNU assembler and disassembler.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use crate::compile::{self, Tuning};
use crate::x86::{Isa, X86};
use anykern_core::testing::{self, Level, Options};
use std::path::Path;
use std::process::Command;

fn run(tool: &str, options: &str, folder: &Path) -> String {
    let output = Command::new(tool).args(options.split(' ')).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The instructions up to the last `ret`, without what depends on their lengths.
fn instructions(disassembly: &str) -> Vec<String> {
    let clean = |line: &str| {
        let text = line.split('#').next()?.split('\t').nth(1)?.trim().replace("+0x0]", "]");
        let mnemonic = text.split(' ').next()?;
        let jumps = (mnemonic.starts_with('j') || mnemonic == "call") && !text.contains('[');
        let pads = text.contains("nop") || text.ends_with(" ax,ax");
        let (before, after) = text.split_once("[rip").unwrap_or((&text, "]"));
        let whole = format!("{before}{}", after.split_once(']')?.1).replace("{evex} ", "");
        let whole = whole.replace("movabs", "mov").split_whitespace().collect::<String>();
        (!pads).then(|| if jumps { mnemonic.into() } else { whole })
    };
    let mut all: Vec<String> = disassembly.lines().filter_map(clean).collect();
    all.truncate(all.iter().rposition(|text| text == "ret").unwrap() + 1);
    all
}

#[test]
fn a_listing_assembles_to_the_instructions_that_run() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, tuning) = (folder.path(), Tuning { inline_budget: 0, ..Tuning::default() });
    for seed in testing::seeds(0..8) {
        let module = testing::random_case(seed, &Options::new(Level::Device)).module;
        let isa = Isa::ALL[seed as usize % 2];
        let code = compile::compile(X86::new(isa), &module, tuning).unwrap();
        let listing = compile::list(X86::new(isa), &module, tuning).unwrap();
        let (start, roles) = compile::describe(&code).unwrap();
        let bytes = &code.bytes[start..code.bytes.len() - roles.len()];
        std::fs::write(folder.join("run"), bytes).unwrap();
        std::fs::write(folder.join("listed.s"), listing.replace(".Limage:", ".data\n.Limage:"))
            .unwrap();
        run("as", "listed.s -o listed.o", folder);
        let [listed, run] = ["-d listed.o", "-D -b binary -m i386:x86-64 run"].map(|input| {
            instructions(&run("objdump", &format!("-M intel --no-show-raw-insn {input}"), folder))
        });
        let difference = listed.iter().zip(&run).find(|(listed, run)| listed != run);
        assert_eq!((difference, listed.len()), (None, run.len()), "seed {seed}");
    }
}
