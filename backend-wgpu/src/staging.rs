//! Buffers through which bytes go to the device.
//!
//! wgpu's own `write_buffer` allocates at each call, and gives the device up for lost if that
//! fails. These buffers are reused, so a write needs no memory once the first of them exists.

use crate::driver::{Driver, Mapping, failed};
use crate::queue::Range;
use anykern_core::backend::DriverError;
use std::collections::VecDeque;
use wgpu::{BufferUsages, MapMode};

/// The bytes in one buffer.
pub(crate) const PIECE: usize = 4 << 20;

pub(crate) struct Staging {
    /// With this many on their way, the host waits for the first to come back.
    max_sent: usize,
    /// Mapped, and filled up to this byte by the batch at hand.
    open: Option<(wgpu::Buffer, usize)>,
    /// Each is mapped again once its batch has run. The oldest is first.
    sent: VecDeque<(wgpu::Buffer, Mapping)>,
}

impl Staging {
    pub(crate) fn new(max_sent: usize) -> Staging {
        Staging { max_sent, open: None, sent: VecDeque::new() }
    }

    /// How many more bytes the batch at hand can take.
    pub(crate) fn room(&self) -> usize {
        PIECE - self.open.as_ref().map_or(0, |(_, used)| *used)
    }

    /// Takes whole words for which there is room, and says where they are.
    pub(crate) fn stage(
        &mut self,
        driver: &Driver,
        bytes: &[u8],
    ) -> Result<Range<'_>, DriverError> {
        let open = match self.open.take() {
            Some(open) => open,
            None => (self.mapped_buffer(driver)?, 0),
        };
        let (buffer, used) = self.open.insert(open);
        let (offset, size) = (*used as u64, bytes.len() as u64);
        let view = buffer.get_mapped_range_mut(offset..offset + size);
        view.map_err(|why| failed("get_mapped_range_mut", why))?.copy_from_slice(bytes);
        *used = (*used + bytes.len()).next_multiple_of(wgpu::MAP_ALIGNMENT as usize);
        Ok(Range { buffer, offset, size })
    }

    /// Lends what has been staged to the device, for the submission that `submit` makes.
    pub(crate) fn send(
        &mut self,
        driver: &Driver,
        submit: impl FnOnce() -> Result<u64, DriverError>,
    ) -> Result<u64, DriverError> {
        let Some((buffer, _)) = self.open.take() else { return submit() };
        driver.checked("unmap", || buffer.unmap())?;
        let submission = submit()?;
        let mapping = driver.map(&buffer, MapMode::Write, PIECE as u64, submission)?;
        self.sent.push_back((buffer, mapping));
        Ok(submission)
    }

    fn mapped_buffer(&mut self, driver: &Driver) -> Result<wgpu::Buffer, DriverError> {
        let reuse = match self.sent.front() {
            Some((_, oldest)) => self.sent.len() >= self.max_sent || oldest.is_due(driver)?,
            None => false,
        };
        if !reuse {
            match driver.buffer(PIECE as u64, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC) {
                Err(DriverError::OutOfMemory) => {}
                made => return made,
            }
        }
        let (buffer, mapping) = self.sent.pop_front().ok_or(DriverError::OutOfMemory)?;
        mapping.wait(driver)?;
        Ok(buffer)
    }
}
