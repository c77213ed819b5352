//! An editor shows, for a name, everything in an expansion that has its span. A witness would bury
//! the user's own item, and only rustc needs it, so rust-analyzer gets none.

use std::sync::LazyLock;

/// Whether rust-analyzer has loaded the macros. Its `cargo check` runs rustc, and sees everything.
pub(crate) fn is_asking() -> bool {
    static IS_ASKING: LazyLock<bool> = LazyLock::new(|| {
        let program = std::env::current_exe().unwrap_or_default();
        program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rust-analyzer"))
    });
    *IS_ASKING
}
