//! The way of a reduction's last few bytes to the host.
//!
//! A copy in the queue takes as long as a small kernel. So where a device can write the host's
//! memory, the last kernel does that, and the host only waits for it.

use super::{Device, Lease, Memory, Span};
use crate::{Result, lock};

/// The size of an inbox. Combining so many partial results costs the host about one more launch.
pub(crate) const INBOX_BYTES: u64 = 8 << 10;

/// Room for results that only kernels write, and that the host may then [`fetch`](Results::fetch).
pub(crate) struct Results {
    device: Device,
    size: u64,
    /// It is taken only by `drop`.
    home: Option<Home>,
}

enum Home {
    Inbox(Memory),
    Device(Lease),
}

impl Device {
    /// `for_host` says whether the host reads them next, and not another kernel.
    pub(crate) fn results(&self, size: u64, for_host: bool) -> Result<Results> {
        let inbox = match for_host && (1..=INBOX_BYTES).contains(&size) {
            true => self.inbox()?,
            false => None,
        };
        let home = match inbox {
            Some(memory) => Home::Inbox(memory),
            None => Home::Device(self.lease(size)?),
        };
        Ok(Results { device: self.clone(), size, home: Some(home) })
    }

    fn inbox(&self) -> Result<Option<Memory>> {
        let idle = lock(&self.0.idle_inboxes).pop();
        idle.map_or_else(|| self.driver().allocate_inbox(INBOX_BYTES), |idle| Ok(Some(idle)))
    }
}

impl Results {
    pub(crate) fn span(&self) -> Span<'_> {
        match self.home.as_ref().expect("only `drop` takes it") {
            Home::Inbox(memory) => Span { memory, offset: 0, size: self.size },
            Home::Device(lease) => lease.span(),
        }
    }

    /// Waits for the kernels, and reads all the bytes.
    pub(crate) fn fetch(&self, bytes: &mut [u8]) -> Result<()> {
        let (driver, span) = (self.device.driver(), self.span());
        let Some(Home::Inbox(_)) = self.home else { return driver.read(span.memory, 0, bytes) };
        let start = driver.map(span, false)?;
        // SAFETY: the mapping has the span's bytes, and ends here. Only this value can have them written.
        unsafe {
            bytes.copy_from_slice(std::slice::from_raw_parts(start, self.size as usize));
            driver.unmap(span, start, false)
        }
    }
}

impl Drop for Results {
    fn drop(&mut self) {
        if let Some(Home::Inbox(memory)) = self.home.take() {
            lock(&self.device.0.idle_inboxes).push(memory);
        }
    }
}
