//! Copies of any bytes, over wgpu's copies of whole words.

use crate::device::Wgpu;
use crate::driver::{Mapping, failed};
use crate::program::Program;
use crate::queue::{Queue, Range};
use crate::staging::{PIECE, Staging};
use anykern_core::backend::{Backend, DriverError};
use anykern_core::ir::{
    Access, Address, Binary, Builder, Cell, Compare, Exit, Module, Op, Space, Type,
};
use anykern_core::legalise::{legalise, parameters};
use std::sync::{MutexGuard, PoisonError};
use wgpu::BufferUsages;

/// The most buffers that are kept for later reads.
const MAX_SPARE: usize = 16;

const COPIER_GROUP: u32 = 256;

/// The most bytes that one launch of the copier moves.
const COPIER_PIECE: u64 = 8 << 20;

impl Wgpu {
    pub(crate) fn upload(
        &self,
        to: &wgpu::Buffer,
        offset: u64,
        bytes: &[u8],
    ) -> Result<(), DriverError> {
        let (head, rest) = bytes.split_at(bytes.len().min(offset.wrapping_neg() as usize % 4));
        let (words, tail) = rest.split_at(rest.len() / 4 * 4);
        let start = offset + head.len() as u64;
        self.queue().write(&self.driver, to, start, words)?;
        for (edge, offset) in [(head, offset), (tail, start + words.len() as u64)] {
            if edge.is_empty() {
                continue;
            }
            let (scratch, mut word, size) = (self.allocate(16)?.0, [0; 4], edge.len() as u64);
            word[..edge.len()].copy_from_slice(edge);
            let mut queue = self.queue();
            queue.write(&self.driver, &scratch, 0, &word)?;
            self.copy_range(&mut queue, Range { buffer: &scratch, offset: 0, size }, to, offset)?;
        }
        Ok(())
    }

    /// Uploads whole words, and holds the queue only to submit them.
    pub(crate) fn upload_aside(
        &self,
        to: &wgpu::Buffer,
        offset: u64,
        bytes: &[u8],
    ) -> Result<(), DriverError> {
        let idle = || self.idle_staging.lock().unwrap_or_else(PoisonError::into_inner);
        let mut staging = idle().pop().unwrap_or_else(|| Staging::new(2));
        for (at, piece) in (offset..).step_by(PIECE).zip(bytes.chunks(PIECE)) {
            let Range { buffer, offset: start, size } = staging.stage(&self.driver, piece)?;
            let from = buffer.clone();
            staging.send(&self.driver, || {
                let mut queue = self.queue();
                queue.record(&self.driver, |encoder| {
                    encoder.copy_buffer_to_buffer(&from, start, to, at, size);
                })?;
                Ok(queue.fence(&self.driver)?.0)
            })?;
        }
        idle().push(staging);
        Ok(())
    }

    pub(crate) fn download(
        &self,
        from: &wgpu::Buffer,
        offset: u64,
        bytes: &mut [u8],
    ) -> Result<(), DriverError> {
        let mut previous = None;
        for (n, piece) in bytes.chunks_mut(PIECE).enumerate() {
            // The device sends one piece while the host takes the one before, if memory allows.
            let buffer = match (self.read_buffer(), previous.take()) {
                (Err(DriverError::OutOfMemory), Some(download)) => {
                    self.finish_download(download)?
                }
                (buffer, unfinished) => {
                    previous = unfinished;
                    buffer?
                }
            };
            let started = self.start_download(from, offset + (n * PIECE) as u64, buffer, piece)?;
            if let Some(download) = previous.replace(started) {
                self.keep_for_reads(self.finish_download(download)?);
            }
        }
        if let Some(download) = previous {
            self.keep_for_reads(self.finish_download(download)?);
        }
        Ok(())
    }

    fn spare_buffers(&self) -> MutexGuard<'_, Vec<wgpu::Buffer>> {
        self.read_buffers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A buffer for a piece that starts anywhere in a word.
    fn read_buffer(&self) -> Result<wgpu::Buffer, DriverError> {
        let spare = self.spare_buffers().pop();
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        spare.map_or_else(|| self.driver.buffer(PIECE as u64 + 4, usage), Ok)
    }

    fn keep_for_reads(&self, buffer: wgpu::Buffer) {
        let mut spare = self.spare_buffers();
        spare.push(buffer);
        spare.truncate(MAX_SPARE);
    }

    fn start_download<'a>(
        &self,
        from: &wgpu::Buffer,
        offset: u64,
        buffer: wgpu::Buffer,
        bytes: &'a mut [u8],
    ) -> Result<Download<'a>, DriverError> {
        let skipped = offset % 4;
        let size = (skipped + bytes.len() as u64).next_multiple_of(4);
        let mut queue = self.queue();
        queue.record(&self.driver, |encoder| {
            encoder.copy_buffer_to_buffer(from, offset - skipped, &buffer, 0, size)
        })?;
        let fence = queue.fence(&self.driver)?;
        queue.note_wait(fence);
        let mapping = self.driver.map(&buffer, wgpu::MapMode::Read, size, fence.0)?;
        Ok(Download { buffer, size, skipped: skipped as usize, mapping, bytes })
    }

    /// Gives back the buffer that the piece came through.
    fn finish_download(&self, download: Download<'_>) -> Result<wgpu::Buffer, DriverError> {
        let Download { buffer, size, skipped, mapping, bytes } = download;
        mapping.wait(&self.driver)?;
        let view =
            buffer.get_mapped_range(..size).map_err(|why| failed("get_mapped_range", why))?;
        bytes.copy_from_slice(&view[skipped..][..bytes.len()]);
        drop(view);
        self.driver.checked("unmap", || buffer.unmap())?;
        Ok(buffer)
    }

    /// Queues a copy to another buffer.
    pub(crate) fn copy_range(
        &self,
        queue: &mut Queue,
        from: Range<'_>,
        to: &wgpu::Buffer,
        offset: u64,
    ) -> Result<(), DriverError> {
        let head = if from.offset % 4 == offset % 4 {
            from.size.min(offset.wrapping_neg() % 4)
        } else {
            from.size
        };
        let words = (from.size - head) / 4 * 4;
        if words > 0 {
            queue.record(&self.driver, |encoder| {
                encoder.copy_buffer_to_buffer(
                    from.buffer,
                    from.offset + head,
                    to,
                    offset + head,
                    words,
                );
            })?;
        }
        for rest in [0..head, head + words..from.size] {
            for done in rest.clone().step_by(COPIER_PIECE as usize) {
                let size = COPIER_PIECE.min(rest.end - done);
                let starts = [(from.buffer, from.offset + done), (to, offset + done)];
                let ranges = starts.map(|(buffer, at)| Range {
                    buffer,
                    offset: at - at % 4,
                    size: size + at % 4,
                });
                let params = [starts[0].1 % 4, starts[1].1 % 4, size];
                let groups = [size.div_ceil(COPIER_GROUP.into()) as u32, 1, 1];
                queue.dispatch(
                    &self.driver,
                    self.copier()?,
                    &ranges,
                    &parameters(self.capabilities(), &params),
                    groups,
                )?;
            }
        }
        Ok(())
    }

    fn copier(&self) -> Result<&Program, DriverError> {
        if let Some(program) = self.copier.get() {
            return Ok(program);
        }
        let mut module = copier();
        legalise(&mut module, self.capabilities());
        let program = self.own_program(&module)?;
        Ok(self.copier.get_or_init(|| program))
    }
}

/// A piece on its way to the host.
struct Download<'a> {
    buffer: wgpu::Buffer,
    size: u64,
    /// The bytes at the start of `buffer` that were not asked for.
    skipped: usize,
    mapping: Mapping,
    bytes: &'a mut [u8],
}

/// A kernel that copies one byte a thread. It takes where each side starts, and the size.
fn copier() -> Module {
    let mut module = Module::new("copy_bytes");
    module.group = [COPIER_GROUP, 1, 1];
    let from = module.add_memory("from", Space::Global { binding: 0, access: Access::Read });
    let to = module.add_memory("to", Space::Global { binding: 1, access: Access::Own });
    let mut b = Builder::new("copy_bytes");
    let [from_start, to_start, size] = [(); 3].map(|()| b.param(Type::I32));
    let (group, local) = (b.op(Type::I32, Op::GroupId(0)), b.op(Type::I32, Op::LocalId(0)));
    let first = b.binary_with(Binary::Mul, group, COPIER_GROUP.into());
    let index = b.binary(Binary::Add, first, local);
    let inside = b.compare(Compare::LtU, index, size);
    b.if_then(inside, |b| {
        let [source, target] =
            [from_start, to_start].map(|start| b.binary(Binary::Add, start, index));
        let byte = b.load(Address::element(from, Cell::U8, source));
        b.store(Address::element(to, Cell::U8, target), byte);
        Exit::Yield(Vec::new())
    });
    module.add_function(b.finish(Exit::Return(Vec::new())));
    module
}
