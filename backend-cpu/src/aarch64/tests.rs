//! What can be checked without running the code. `scripts/test-arm` runs it.

use super::Isa;
use super::form::Immediate;
use crate::CAPABILITIES;
use crate::compile::{self, Tuning};
use crate::machine::Width;
use anykern_core::ir::Module;
use anykern_core::legalise::legalise;
use anykern_core::testing::{self, Level, Options, Rng};
use std::collections::HashMap;

const WITH_CALLS: Tuning = Tuning { vectors: Some(2), inline_budget: 0, uncached_bytes: 0 };

fn random_module(seed: u64) -> Module {
    let mut module = testing::random_case(seed, &Options::new(Level::Device)).module;
    legalise(&mut module, &CAPABILITIES);
    module
}

#[test]
fn logical_constants_are_just_the_repeated_runs_of_ones() {
    let mut fields = HashMap::new();
    for size in [2, 4, 8, 16, 32, 64] {
        for (ones, rotation) in (1..size).flat_map(|ones| (0..size).map(move |by| (ones, by))) {
            let set = (0..64).filter(|bit| (bit + rotation) % size < ones);
            let length = !(2 * size - 1) & 0x3f | (ones - 1);
            let field: u32 = u32::from(size == 64) << 22 | rotation << 16 | length << 10;
            fields.insert(set.map(|bit| 1u64 << bit).sum::<u64>(), field);
        }
    }
    assert_eq!(fields.len(), 5334);
    let mut rng = Rng::new(0);
    let near = fields.keys().flat_map(|&bits| [bits, bits ^ 1 << rng.below(64)]);
    for bits in near.chain([0, u64::MAX]) {
        let encoded = |width, bits| Immediate::Pattern.encode(width, bits as i64);
        assert_eq!(encoded(Width::Wide, bits), fields.get(&bits).copied(), "{bits:#x}");
        let low = bits & 0xffff_ffff;
        assert_eq!(
            encoded(Width::Narrow, low),
            fields.get(&(low << 32 | low)).copied(),
            "{low:#x}"
        );
    }
}

#[test]
fn code_leaves_the_systems_registers_alone() {
    for seed in testing::seeds(0..3) {
        let listing = compile::list(Isa::Neon.target(), &random_module(seed), WITH_CALLS).unwrap();
        let instructions = listing.lines().filter_map(|line| line.split_once("//"));
        for instruction in instructions.map(|(text, _)| text.trim()) {
            let mut words = instruction.split(|c: char| !c.is_ascii_alphanumeric());
            let reserved =
                words.any(|word| matches!(word.strip_prefix(['w', 'x']), Some("18" | "29" | "30")));
            let frame_record =
                ["stp x29, x30, [sp, #-16]!", "mov x29, sp", "ldp x29, x30, [sp], #16"];
            assert!(!reserved || frame_record.contains(&instruction), "seed {seed}: {instruction}");
        }
    }
}

/// Compares the table with GNU's assembler, whose name `ANYKERN_TEST_BINUTILS` may give a prefix.
#[cfg(all(target_arch = "aarch64", target_os = "linux"))]
#[test]
fn listings_assemble_to_the_same_code() {
    use std::{env, fs, process};
    let folder = tempfile::tempdir().unwrap();
    let run = |tool: &str, arguments: &[&str]| {
        let tool = env::var("ANYKERN_TEST_BINUTILS").unwrap_or_default() + tool;
        let status = process::Command::new(&tool).args(arguments).current_dir(&folder).status();
        assert!(status.expect(&tool).success(), "{tool} failed");
    };
    for (seed, isa) in testing::seeds(0..30).zip(Isa::ALL.into_iter().cycle()) {
        let module = random_module(seed);
        let listing = compile::list(isa.target(), &module, WITH_CALLS).unwrap();
        fs::write(folder.path().join("code.s"), &listing).unwrap();
        run("as", &["code.s", "-o", "code.o"]);
        run("objcopy", &["-O", "binary", "code.o", "code"]);
        let assembled = fs::read(folder.path().join("code")).unwrap();

        let code = compile::compile(isa.target(), &module, WITH_CALLS).unwrap();
        let (entry, roles) = compile::describe(&code).unwrap();
        let ours = code.bytes[entry..code.bytes.len() - roles.len()].chunks(4);
        let lines =
            listing.lines().filter(|line| line.starts_with('\t') && !line.starts_with("\t."));
        assert_eq!(lines.clone().count(), ours.len(), "seed {seed}");
        for ((ours, theirs), line) in ours.zip(assembled.chunks(4)).zip(lines) {
            assert_eq!(ours, theirs, "seed {seed}: {line}");
        }
    }
}
