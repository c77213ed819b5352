//! Tells builds of the compiler apart, so that the cache never serves what another one compiled.
//!
//! A published version is known by its number. A checkout may differ from it, and from itself a
//! minute ago, so there the sources count too.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

const COMPILER: [&str; 5] =
    ["kernel-core", "backend-cpu", "backend-cuda", "backend-opencl", "backend-wgpu"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut hasher = DefaultHasher::new();
    for name in COMPILER {
        let sources = Path::new("..").join(name).join("src");
        if sources.is_dir() {
            println!("cargo::rerun-if-changed={}", sources.display());
            hash_all(&sources, &mut hasher)?;
        }
    }
    println!("cargo::rustc-env=ANYKERN_COMPILER_SOURCES={:016x}", hasher.finish());
    Ok(())
}

fn hash_all(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        // An editor's lock file may be a link to nowhere.
        fs::read(path).ok().hash(hasher);
        return Ok(());
    }
    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| hash_all(path, hasher))
}
