//! Keeps compiled kernels on disk, for the next process.
//!
//! The cache only ever saves time. Whatever goes wrong with it, the kernel is compiled afresh.

mod entry;
mod store;
#[cfg(test)]
mod tests;

use crate::Result;
use anykern_core::backend::{Backend, Code, DeviceInfo, DeviceKind, DriverError};
use anykern_core::ir::Module;
use entry::Entry;
use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};
use std::any::type_name;
use std::ffi::OsString;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::LazyLock;
use store::Key;
pub(crate) use store::Store;

const DEFAULT_MEBIBYTES: u64 = 128;
const TRIVIAL_STATEMENTS: usize = 64;

static STORE: LazyLock<Option<Store>> = LazyLock::new(|| {
    configure(std::env::var_os("ANYKERN_CACHE"), std::env::var("ANYKERN_CACHE_MIB").ok())
});

fn configure(folder: Option<OsString>, mebibytes: Option<String>) -> Option<Store> {
    let folder = folder.unwrap_or_default();
    let folder = match folder.to_string_lossy().trim().to_ascii_lowercase().as_str() {
        "off" | "0" | "false" | "no" | "none" => return None,
        "" | "on" | "1" | "true" | "yes" => {
            choose_native_strategy().ok()?.cache_dir().join("anykern")
        }
        _ => PathBuf::from(folder),
    };
    let mebibytes =
        mebibytes.and_then(|text| text.trim().parse().ok()).unwrap_or(DEFAULT_MEBIBYTES);
    // The application may change its directory later.
    Some(Store::new(std::path::absolute(folder).ok()?, mebibytes.saturating_mul(1 << 20)))
}

/// The place of one entry, which must depend on nothing but its key and the compiler.
struct Slot<'a>(&'a Store, Key);

impl<'a> Slot<'a> {
    /// None if the cache is off.
    fn of(store: Option<&'a Store>, kind: &str, key: impl Hash) -> Option<Self> {
        let (store, system) = (store?, (std::env::consts::OS, std::env::consts::ARCH));
        let compiler = (env!("CARGO_PKG_VERSION"), env!("ANYKERN_COMPILER_SOURCES"));
        Some(Slot(store, Key::of((compiler, system, kind, key))))
    }

    fn load(&self) -> Option<Vec<u8>> {
        self.0.load(self.1).ok()
    }

    fn save(&self, contents: &[u8]) {
        let _ = self.0.save(self.1, contents);
    }
}

/// Whether our own compiler is done with a module sooner than a disk would be.
pub(crate) fn is_trivial(module: &Module) -> bool {
    let mut statements = 0;
    module.functions.iter().for_each(|function| function.body.walk(&mut |_| statements += 1));
    statements <= TRIVIAL_STATEMENTS
}

/// What `make` gives, which must depend on nothing but the `key` and the compiler.
pub(crate) fn get_or_make<T: Entry>(key: impl Hash, make: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some(slot) = Slot::of(STORE.as_ref(), T::KIND, key) else { return make() };
    if let Some(found) = slot.load().and_then(|bytes| T::decode(&bytes)) {
        return Ok(found);
    }
    make().inspect(|made| slot.save(&made.encode()))
}

/// [`Backend::build`], from the driver's binary of an earlier build if there is one.
pub(crate) fn build<B: Backend>(backend: &B, code: &Code) -> Result<B::Program, DriverError> {
    build_in(STORE.as_ref(), backend, code)
}

pub(crate) fn build_in<B: Backend>(
    store: Option<&Store>,
    backend: &B,
    code: &Code,
) -> Result<B::Program, DriverError> {
    let DeviceInfo { name, driver, kind, .. } = backend.info();
    // A software driver compiles at the first launch, and would compile once more for a binary.
    let is_gpu = matches!(kind, DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu);
    let slot =
        is_gpu.then(|| Slot::of(store, "binary", (type_name::<B>(), name, driver, code.encode())));
    let Some(slot) = slot.flatten() else { return backend.build(code) };
    // SAFETY: this user saved it below for this backend and code, and its checksum holds.
    if let Some(Ok(program)) = slot.load().map(|binary| unsafe { backend.load(code, &binary) }) {
        return Ok(program);
    }
    let program = backend.build(code)?;
    backend.binary(&program).inspect(|binary| slot.save(binary));
    Ok(program)
}
