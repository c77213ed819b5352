//! `ANYKERN_DUMP=dir` writes each stage of every kernel's compilation to a file.

use crate::lock;
use rustc_hash::FxHashMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, Once};

/// The start of the paths of some files, if dumping is on.
pub(super) struct Dump(Option<PathBuf>);

impl Dump {
    /// For a kernel.
    pub(super) fn new(kernel: &str) -> Dump {
        let folder = std::env::var_os("ANYKERN_DUMP").filter(|folder| !folder.is_empty());
        let clean = |c: char| if c.is_alphanumeric() { c } else { '_' };
        let name = || kernel.chars().map(clean).take(100).collect::<String>();
        Dump(folder.map(|folder| unique(PathBuf::from(folder).join(name()))))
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

/// Numbers all but the first use of a stem, since generic kernels and variants share their names.
fn unique(stem: PathBuf) -> PathBuf {
    static USES: LazyLock<Mutex<FxHashMap<PathBuf, u32>>> = LazyLock::new(Mutex::default);
    match *lock(&USES).entry(stem.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
        1 => stem,
        nth => stem.with_added_extension(nth.to_string()),
    }
}
