//! Writes the profile as the process ends.

use super::setting::{Outputs, warn};
use super::{LEDGER, lane};
use crate::lock;
use std::ffi::c_int;
use std::io::{self, BufWriter, Write};
use std::sync::Mutex;
use std::{process, thread};

unsafe extern "C" {
    safe fn atexit(function: extern "C" fn()) -> c_int;
}

/// With the process that asked for them: a forked child inherits these, and no working driver.
static PENDING: Mutex<Option<(Outputs, u32)>> = Mutex::new(None);

pub(super) fn write_at_exit(outputs: Outputs) {
    *lock(&PENDING) = (!outputs.is_empty()).then(|| (outputs, process::id()));
    go_first();
}

/// Exit runs the latest function first, so this puts ours ahead of the drivers that have started.
pub(super) fn go_first() {
    if lock(&PENDING).is_some() {
        atexit(finish);
    }
}

extern "C" fn finish() {
    let pending = lock(&PENDING).take();
    if let Some((outputs, _)) = pending.filter(|&(_, id)| id == process::id()) {
        // Drivers use thread-locals, and this thread's are gone.
        match thread::Builder::new().spawn(|| write(outputs)) {
            Ok(writer) => drop(writer.join()),
            Err(error) => warn(format_args!("cannot write the profile: {error}")),
        }
    }
}

fn write(Outputs { summary, trace }: Outputs) {
    super::stop();
    if let Err(error) = lane::settle_all() {
        warn(format_args!("the last launches are missing: {error}"));
    }
    let ledger = lock(&LEDGER);
    if summary {
        _ = io::stderr().write_all(ledger.report().to_string().as_bytes());
    }
    let Some((path, file)) = trace else { return };
    // A pipe has no length.
    _ = file.set_len(0);
    if let Err(error) = ledger.trace.write(&mut BufWriter::new(file)) {
        warn(format_args!("cannot write {}: {error}", path.display()));
    } else if let Some(note) = ledger.trace.note_of_cut() {
        warn(format_args!("{note}"));
    }
}
