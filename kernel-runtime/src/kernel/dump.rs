//! `ANYKERN_DUMP=dir` writes each stage of every kernel's compilation to a file.

use crate::{Device, Result, lock};
use anykern_core::backend::Code;
use anykern_core::ir::Module;
use rustc_hash::FxHashMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, Once};

/// The start of the paths of some files, if dumping is on.
pub(super) struct Dump(Option<PathBuf>);

impl Dump {
    /// For a kernel.
    pub(super) fn new(kernel: &str) -> Dump {
        let clean = |c: char| if c.is_alphanumeric() { c } else { '_' };
        let name = || kernel.chars().map(clean).take(100).collect::<String>();
        Dump(folder().map(|folder| unique(folder.join(name()))))
    }

    /// For one of its variants.
    pub(super) fn variant(&self, backend: &str) -> Dump {
        Dump(self.0.as_ref().map(|stem| unique(stem.with_added_extension(backend))))
    }

    pub(super) fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub(super) fn text(&self, extension: &str, text: impl Display) {
        if self.is_on() {
            self.bytes(extension, text.to_string().as_bytes());
        }
    }

    /// What a device was given for a module.
    pub(super) fn code(&self, device: &Device, module: &Module, code: &Code) -> Result<()> {
        match device.backend() {
            _ if !self.is_on() => {}
            "cuda" => self.bytes("ptx", &code.bytes),
            "opencl" => self.bytes("cl", &code.bytes),
            "wgpu" => self.bytes("wgsl", &code.bytes),
            // The interpreter runs the IR itself, and has no listing.
            _ => device.driver().listing(module)?.iter().for_each(|text| self.text("s", text)),
        }
        Ok(())
    }

    /// A launch goes on if its dump fails, but says so.
    pub(super) fn bytes(&self, extension: &str, bytes: &[u8]) {
        static WARNING: Once = Once::new();
        let Some(stem) = &self.0 else { return };
        let path = stem.with_added_extension(extension);
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        if let Err(error) = folder.and_then(|()| std::fs::write(&path, bytes)) {
            WARNING
                .call_once(|| eprintln!("ANYKERN_DUMP: cannot write {}: {error}", path.display()));
        }
    }
}

fn folder() -> Option<PathBuf> {
    let setting = std::env::var_os("ANYKERN_DUMP")?;
    match setting.to_str().map(str::trim) {
        Some(text) if ["", "0", "off"].iter().any(|off| text.eq_ignore_ascii_case(off)) => None,
        Some(text) => Some(text.into()),
        None => Some(setting.into()),
    }
}

/// Numbers all but the first use of a stem, since generic kernels and variants share their names.
fn unique(stem: PathBuf) -> PathBuf {
    static USES: LazyLock<Mutex<FxHashMap<PathBuf, u32>>> = LazyLock::new(Mutex::default);
    match *lock(&USES).entry(stem.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
        1 => stem,
        nth => stem.with_added_extension(nth.to_string()),
    }
}
