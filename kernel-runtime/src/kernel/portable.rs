//! `ANYKERN_TEST_WGSL=dir` writes what Metal and Direct3D 12 would be given for each kernel that any
//! device compiles. `scripts/check-platforms` has naga translate those files.

use super::form::{check_atomics, check_limits};
use crate::{Error, Result};
use anykern_core::backend::Capabilities;
use anykern_core::ir::{Inst, Module};
use anykern_core::target::{Features, Language};
use anykern_core::{passes, validate};
use anykern_wgpu::EMITTER;
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::LazyLock;

static FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::var_os("ANYKERN_TEST_WGSL").map(PathBuf::from));

/// Writes a mapped module with 64-bit integers and without, or else the limit that refuses it.
pub(super) fn spell_for_tests(module: &Module) -> Result<()> {
    let Some(folder) = FOLDER.as_ref().filter(|_| !calls_host(module)) else { return Ok(()) };
    let name: String = module.name.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
    let hash = rustc_hash::FxBuildHasher.hash_one(module.encode());
    for &class in EMITTER.classes.iter().filter(|class| !class.has(Features::FLOAT64)) {
        let bits = if class.has(Features::INT64) { 64 } else { 32 };
        let path = |extension| folder.join(format!("{name}-{hash:016x}.int{bits}.{extension}"));
        let written = match spell(module.clone(), class) {
            Ok(wgsl) => std::fs::write(path("wgsl"), wgsl),
            Err(limit @ Error::Limit { .. }) => std::fs::write(path("refused"), limit.to_string()),
            Err(error) => return Err(error),
        };
        written.map_err(|why| Error::bug(format!("ANYKERN_TEST_WGSL: {why}")))?;
    }
    Ok(())
}

fn calls_host(module: &Module) -> bool {
    let mut found = false;
    for function in &module.functions {
        function.body.walk(&mut |statement| found |= matches!(statement.inst, Inst::Host { .. }));
    }
    found
}

fn spell(mut module: Module, class: Features) -> Result<Vec<u8>> {
    // What the backend makes of Metal's limits, which are the lower.
    let capabilities = Capabilities {
        max_group_threads: 1024,
        max_shared_bytes: 32 << 10,
        max_bindings: 26,
        ..(EMITTER.capabilities)(Language::Wgsl, class)
    };
    check_atomics(&module, &capabilities)?;
    passes::finish(&mut module, &capabilities);
    check_limits(&module, &capabilities)?;
    Error::check_limit("threads along one axis of a group", module.group[2].into(), 64)?;
    validate::device_module(&module, &capabilities).map_err(Error::bug)?;
    Ok((EMITTER.emit)(&module, Language::Wgsl, class).map_err(Error::from_driver)?.bytes)
}
