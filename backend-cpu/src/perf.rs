//! Tells Linux's `perf` the names of kernels, through the map that it reads for code made at run time.

use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::LazyLock;

static MAP: LazyLock<Option<File>> = LazyLock::new(|| {
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let warn = |error: &io::Error| eprintln!("ANYKERN_PERF_MAP: cannot write {path}: {error}");
    is_wanted().then(|| open(&path).inspect_err(warn).ok())?
});

fn is_wanted() -> bool {
    let setting = std::env::var("ANYKERN_PERF_MAP").unwrap_or_default();
    cfg!(target_os = "linux")
        && match setting.trim().to_ascii_lowercase().as_str() {
            // `perf` sets this for the program that it starts.
            "" => std::env::var_os("PERF_BUILDID_DIR").is_some(),
            "0" | "off" | "false" | "no" => false,
            _ => true,
        }
}

/// Another compiler in this process may have begun the map. Anybody may have left a link there.
fn open(path: &str) -> io::Result<File> {
    let exists = fs::symlink_metadata(path).is_ok_and(|found| found.is_file());
    File::options().append(true).create_new(!exists).open(path)
}

/// Names the code of a kernel, where it will run.
pub(crate) fn announce(name: &str, code: &[u8]) {
    if let Some(mut map) = MAP.as_ref() {
        let line = format!("{:x} {:x} {}\n", code.as_ptr().addr(), code.len(), name.escape_debug());
        _ = map.write_all(line.as_bytes());
    }
}
