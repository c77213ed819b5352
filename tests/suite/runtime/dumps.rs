//! What `ANYKERN_DUMP` writes, and what `perf` is told.

use super::child::{Child, is_child};
use crate::devices;
use anykern::prelude::*;
use std::path::Path;
use std::process::Command;

const LINE_OF_THE_PRODUCT: u32 = line!() + 3;
#[kernel]
fn mixed(factor: f32, x: &f32, y: &mut f64, table: &[u8], counts: &[Atomic<u32>]) {
    let scaled = factor * x;
    for turn in 0..scaled as usize {
        *y += f64::from(table[turn % table.len()]).sqrt();
        counts[turn % 2].fetch_add(1);
    }
}

fn launch(device: &Device) {
    mixed::on(device).run(2.0, &[1.0; 99], &mut [0.0; 99], &[4; 5], &mut [0; 2]).unwrap();
}

#[test]
fn dumps_have_the_users_names_and_lines() {
    if is_child(|_| devices().iter().for_each(launch)) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(Child::new("").env("ANYKERN_DUMP", folder.path()).run(), "");
    for device in devices() {
        let extension = match device.backend() {
            "cuda" => "ptx",
            "opencl" => "cl",
            "wgpu" => "wgsl",
            "cpu" => "s",
            _ => "device.ir",
        };
        let name = format!("mixed.{}.{extension}", device.backend());
        let text = std::fs::read_to_string(folder.path().join(name)).unwrap();
        let wanted = [&format!("dumps.rs:{LINE_OF_THE_PRODUCT}"), "scaled", "table"];
        assert!(wanted.iter().all(|word| text.contains(word)), "{text}");
    }
}

fn run(tool: &str, options: &str, folder: &Path) -> String {
    let output = Command::new(tool).args(options.split(' ')).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The instructions up to the end of the epilogue, without what depends on their lengths.
fn instructions(disassembly: &str) -> Vec<String> {
    let clean = |line: &str| {
        let text = line.split('#').next()?.split('\t').nth(1)?.trim().replace("+0x0]", "]");
        let mnemonic = text.split(' ').next()?;
        let jumps = (mnemonic.starts_with('j') || mnemonic == "call") && !text.contains('[');
        let pads = text.contains("nop") || text.ends_with(" ax,ax");
        let (before, after) = text.split_once("[rip").unwrap_or((&text, "]"));
        let whole = format!("{before}{}", after.split_once(']')?.1).replace("{evex} ", "");
        let whole = whole
            .replace("movabs", "mov")
            .replace(",0x1", ",1")
            .split_whitespace()
            .collect::<String>();
        (!pads).then(|| if jumps { mnemonic.into() } else { whole })
    };
    let mut all: Vec<String> = disassembly.lines().filter_map(clean).collect();
    all.truncate(all.iter().position(|text| text == "vzeroupper").unwrap());
    all
}

// The backend's own tests do the same for Arm.
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it reads the assembly of x86")]
#[test]
fn the_listing_assembles_to_the_code_that_the_perf_map_points_at() {
    if is_child(|folder| {
        launch(&Device::open("cpu").unwrap());
        let path = format!("/tmp/perf-{}.map", std::process::id());
        let map = std::fs::read_to_string(&path).unwrap();
        std::fs::remove_file(path).unwrap();
        let fields: Vec<_> = map.lines().last().unwrap().split(' ').collect();
        let [start, size] = [0, 1].map(|n| usize::from_str_radix(fields[n], 16).unwrap());
        assert_eq!(fields[2], "mixed");
        // SAFETY: compiled kernels stay in memory, unchanged, until the process ends.
        let code = unsafe { std::slice::from_raw_parts(start as *const u8, size) };
        std::fs::write(Path::new(folder).join("code"), code).unwrap();
    }) || !cfg!(target_os = "linux")
        || devices().iter().all(|device| device.backend() != "cpu")
    {
        return;
    }
    for isa in ["", "avx2"] {
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path();
        let child = Child::new(folder.to_str().unwrap()).env("ANYKERN_DUMP", folder);
        child.env("ANYKERN_PERF_MAP", "1").env("ANYKERN_CPU_ISA", isa).run();
        run("as", "mixed.cpu.s -o listed.o", folder);
        let [listed, running] = ["-d listed.o", "-D -b binary -m i386:x86-64 code"].map(|input| {
            instructions(&run("objdump", &format!("-M intel --no-show-raw-insn {input}"), folder))
        });
        let difference = listed.iter().zip(&running).find(|(listed, running)| listed != running);
        assert_eq!((difference, listed.len()), (None, running.len()), "{isa}");
    }
}
