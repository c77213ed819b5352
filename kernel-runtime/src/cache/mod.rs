//! Keeps compiled kernels on disk, for the next process.
//!
//! The cache only ever saves time. Whatever goes wrong with it, the kernel is compiled afresh.

mod entry;
mod store;
#[cfg(test)]
mod tests;

use crate::Result;
use entry::Entry;
use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};
use std::ffi::OsString;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::LazyLock;
use store::{Key, Store};

const DEFAULT_MEBIBYTES: u64 = 128;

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

/// What `make` gives, which must depend on nothing but the `key` and the compiler.
pub(crate) fn get_or_make<T: Entry>(key: impl Hash, make: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some(store) = &*STORE else { return make() };
    let compiler = (env!("CARGO_PKG_VERSION"), env!("ANYKERN_COMPILER_SOURCES"));
    let key = Key::of((compiler, std::env::consts::OS, std::env::consts::ARCH, T::KIND, key));
    if let Some(found) = store.load(key).ok().and_then(|bytes| T::decode(&bytes)) {
        return Ok(found);
    }
    let made = make()?;
    let _ = store.save(key, &made.encode());
    Ok(made)
}
