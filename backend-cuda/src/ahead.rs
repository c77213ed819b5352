//! Compiles for GPUs that are not there: PTX, and cubins by NVIDIA's assembler.

use crate::ptx::{self, Target};
use anykern_core::backend::{Capabilities, DriverError};
use anykern_core::target::{Emitter, Features, Language, Offer};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

/// For [`Language::Ptx`] and [`Language::Cubin`].
pub const EMITTER: Emitter = Emitter {
    classes: &[Features::ARITHMETIC],
    capabilities: |language, _| Capabilities {
        float_atomics: target(language) == Target::Volta,
        ..ptx::CAPABILITIES
    },
    emit: |module, language, _| ptx::emit(module, target(language)),
    translate: |text, language| match language {
        Language::Cubin(capability) => assemble(text, capability),
        _ => Ok(text.to_vec()),
    },
};

fn target(language: Language) -> Target {
    if let Language::Cubin(..70) = language { Target::Maxwell } else { Target::Volta }
}

/// A GPU runs the cubins of its own generation, up to its own compute capability.
pub(crate) fn offer([major, minor]: [u32; 2]) -> Offer {
    let cubins = (0..=minor.min(9)).rev().map(|minor| Language::Cubin(10 * major + minor));
    let languages = cubins.chain((major >= 7).then_some(Language::Ptx)).collect();
    Offer { languages, ..Offer::default() }
}

fn assemble(ptx: &[u8], capability: u32) -> Result<Vec<u8>, DriverError> {
    let failed = |code: String, log: String| DriverError::Call { call: "ptxas", code, log };
    let no_files = |error| failed(format!("no room for its temporary files: {error}"), "".into());
    let folder = Folder::new().map_err(no_files)?;
    fs::write(folder.path().join("in.ptx"), ptx).map_err(no_files)?;
    // It gets no path, so that none can end up in the cubin.
    let mut ptxas = Command::new("ptxas");
    ptxas.arg(format!("--gpu-name=sm_{capability}")).args(["--output-file", "out.cubin", "in.ptx"]);
    let output = ptxas.current_dir(folder.path()).output().map_err(|error| {
        DriverError::Unavailable(format!(
            "a cubin needs `ptxas` on the PATH, from the CUDA toolkit or the PyPI package \
             nvidia-cuda-nvcc-cu12: {error}"
        ))
    })?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr).trim().into();
        return Err(failed(output.status.to_string(), log));
    }
    fs::read(folder.path().join("out.cubin")).map_err(no_files)
}

/// A new temporary folder, which is removed when it is dropped.
struct Folder(PathBuf);

impl Folder {
    fn new() -> io::Result<Folder> {
        #[cfg_attr(not(unix), expect(unused_mut))]
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let mut number = 0u64;
        loop {
            let name = format!("anykern-{}-{number}", std::process::id());
            let path = std::env::temp_dir().join(name);
            match builder.create(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                created => return created.map(|()| Folder(path)),
            }
        }
    }

    fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

#[test]
fn a_gpu_takes_the_cubins_of_its_generation_before_ptx() {
    use Language::{Cubin, Ptx};
    assert_eq!(offer([9, 0]).languages, [Cubin(90), Ptx]);
    assert_eq!(offer([12, 1]).languages, [Cubin(121), Cubin(120), Ptx]);
    assert_eq!(offer([6, 1]).languages, [Cubin(61), Cubin(60)]);
}
