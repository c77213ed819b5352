//! Runs a baseline's compiler, and keeps what it makes in `baselines/` beside the executable. A
//! machine that lacks the compiler can use that folder from one that has it.

use crate::Result;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The file that `build` makes from a source file, given both their paths.
pub(crate) fn cached(
    (source, extension): (&str, &str),
    options: &[&str],
    build: impl FnOnce(&Path, &Path) -> Result<()>,
) -> Result<PathBuf> {
    let folder = std::env::current_exe()?.with_file_name("baselines");
    let key = BuildHasherDefault::<DefaultHasher>::new().hash_one((source, options));
    let built = folder.join(format!("{extension}-{key:016x}.bin"));
    if !built.exists() {
        let work = folder.join(std::process::id().to_string());
        std::fs::create_dir_all(&work)?;
        let (input, output) = (work.join(format!("kernels.{extension}")), work.join("kernels.bin"));
        std::fs::write(&input, source)?;
        let result = build(&input, &output).and_then(|()| Ok(std::fs::rename(output, &built)?));
        std::fs::remove_dir_all(work)?;
        result?;
    }
    Ok(built)
}

pub(crate) fn run(program: &str, options: &[&str], input: &Path, output: &Path) -> Result<()> {
    let ran = Command::new(program).args(options).arg(input).arg("-o").arg(output).output();
    let ran = ran.map_err(|error| {
        format!("cannot run `{program}`: {error}. Install it, or pass `--against none`")
    })?;
    if ran.status.success() {
        return Ok(());
    }
    Err(format!("`{program}` failed:\n{}", String::from_utf8_lossy(&ran.stderr)).into())
}
