//! The log of a launch whose kernel prints.

use crate::device::{Lease, Span};
use crate::kernel::Prepared;
use crate::{Device, Result};
use anykern_core::printing::{self, Stream};

/// Text goes out in pieces of about this size, since standard output makes a call for each.
const PIECE: usize = 1 << 16;

/// Its drop waits for the launch and prints, so that the output comes before any error.
pub(super) struct Log {
    kernel: &'static Prepared,
    lease: Lease,
}

impl Log {
    /// None for a kernel that does not print.
    pub(super) fn new(
        kernel: &'static Prepared,
        device: &Device,
        threads: usize,
    ) -> Result<Option<Log>> {
        if !kernel.prints || threads == 0 {
            return Ok(None);
        }
        let lease = device.lease(printing::log_size(threads as u64))?;
        device.driver().zero(Span { size: printing::COUNTER_BYTES, ..lease.span() })?;
        Ok(Some(Log { kernel, lease }))
    }

    pub(super) fn span(&self) -> Span<'_> {
        self.lease.span()
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        let (name, driver) = (self.kernel.name(), self.lease.device().driver());
        let (mut stream, mut piece) = (Stream::Out, String::new());
        let read = |offset, bytes: &mut [u8]| driver.read(self.span().memory, offset, bytes);
        let outcome = printing::replay(name, self.kernel.sites(), read, |next, text| {
            if next != stream || piece.len() >= PIECE {
                write(std::mem::replace(&mut stream, next), &std::mem::take(&mut piece));
            }
            piece.push_str(text);
        });
        write(stream, &piece);
        if let Err(error) = outcome {
            eprintln!("anykern: the output of kernel `{name}` is lost: {error}");
        }
    }
}

/// Through std's macros, whose output a test harness captures.
fn write(stream: Stream, text: &str) {
    match stream {
        Stream::Out => print!("{text}"),
        Stream::Err => eprint!("{text}"),
    }
}
