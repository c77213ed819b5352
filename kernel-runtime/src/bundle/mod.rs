//! Bundles: kernels that are compiled ahead of time, and run without their source.
//!
//! A [`Source`] goes through `writer`, which derives all that its launches need, and `compiler`, which
//! makes programs for the launches of `examples`. `file` frames the core's encoding of the result. A
//! loaded kernel takes the same course through a launch as any other, with its code already chosen.

mod arguments;
mod builder;
mod compiler;
mod examples;
mod file;
mod launcher;
mod listing;
mod source;
mod target;
mod writer;

pub use arguments::Arguments;
pub use builder::BundleBuilder;
pub use launcher::BundledKernel;
pub use source::Source;
pub use target::Target;

use crate::{Error, Result, lock};
use anykern_core::bundle::Contents;
use launcher::Loaded;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::fmt;
use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::sync::{Arc, Mutex};

/// Kernels that were compiled ahead of time, from one file.
///
/// Every later release of anykern runs the bundles of this one. A kernel that has been asked for stays
/// in memory until the process ends, and loading the same bytes again takes no more.
///
/// `Display` lists its kernels, their parameters and their targets.
#[derive(Clone)]
pub struct Bundle {
    contents: Arc<Contents>,
    /// Of its bytes.
    digest: u64,
}

impl Bundle {
    /// Starts a bundle for these targets.
    pub fn builder(targets: impl IntoIterator<Item = Target>) -> BundleBuilder {
        BundleBuilder::new(targets)
    }

    /// Loads a bundle from memory, such as that of `include_bytes!`. It needs no alignment.
    ///
    /// # Errors
    /// [`Error::Bundle`] if the bytes are truncated, damaged, too many, or of a newer format.
    ///
    /// # Safety
    /// A bundle is code that runs with no check of what it does, as a shared library is. It must come
    /// from [`BundleBuilder::build`]. Its checksum finds accidents, and is no defence against a forger.
    pub unsafe fn from_bytes(bytes: &[u8]) -> Result<Bundle> {
        Bundle::decode(bytes, "the bundle")
    }

    /// Loads a bundle from a file.
    ///
    /// # Errors
    /// As [`from_bytes`](Bundle::from_bytes), and if the file cannot be read.
    ///
    /// # Safety
    /// As [`from_bytes`](Bundle::from_bytes): nobody whom you do not trust may have written the file.
    pub unsafe fn open(path: impl AsRef<Path>) -> Result<Bundle> {
        Bundle::read(path.as_ref())
    }

    /// Checks a file as [`open`](Bundle::open) does, and lists what it holds. Nothing in it runs, so
    /// it need not be trusted.
    pub fn describe(path: impl AsRef<Path>) -> Result<String> {
        Bundle::read(path.as_ref()).map(|bundle| bundle.to_string())
    }

    /// The names of its kernels, in the order in which they were added.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.contents.kernels.iter().map(|entry| &*entry.name)
    }

    /// The kernel with this name.
    ///
    /// # Errors
    /// If there is none, the error lists those that there are.
    pub fn kernel(&self, name: &str) -> Result<BundledKernel> {
        static LOADED: Mutex<FxHashMap<u64, &[Loaded]>> =
            Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

        let position = self.names().position(|known| known == name).ok_or_else(|| {
            let names = listing::list(self.names().map(|name| format!("`{name}`")));
            refusal(format!("the bundle has no kernel {name:?}; it has {names}"))
        })?;
        let kernels: &'static [Loaded] = lock(&LOADED).entry(self.digest).or_insert_with(|| {
            let contents = &**Box::leak(Box::new(self.contents.clone()));
            Vec::leak((0..contents.kernels.len()).map(|nth| Loaded::new(contents, nth)).collect())
        });
        Ok(kernels[position].launcher())
    }

    fn read(path: &Path) -> Result<Bundle> {
        let what = format!("the file {path:?}");
        Bundle::decode(&file::read(path, &what)?, &what)
    }

    fn decode(bytes: &[u8], what: &str) -> Result<Bundle> {
        let (contents, mut hasher) = (file::decode(bytes, what)?, DefaultHasher::new());
        hasher.write(bytes);
        Ok(Bundle { contents: Arc::new(contents), digest: hasher.finish() })
    }
}

impl fmt::Display for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        listing::write(&self.contents, f)
    }
}

impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Bundle").field(&self.names().collect::<Vec<_>>()).finish()
    }
}

pub(crate) fn refusal(message: impl Into<String>) -> Error {
    Error::Bundle { message: message.into() }
}
