//! The interpreter as a backend.

use super::{Bytes, Program};
use crate::backend::{
    Backend, BindingUse, Capabilities, Code, DeviceInfo, DeviceKind, DriverError, Span,
};
use crate::ir::{Access, Module, Space};
use crate::validate;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A device that interprets the IR, and checks what other backends take on trust. All work is
/// done by the time that it is queued.
#[derive(Debug)]
pub struct Interpreter {
    info: DeviceInfo,
    capabilities: Capabilities,
}

/// Memory of the [`Interpreter`].
#[derive(Debug)]
pub struct Allocation(Mutex<Vec<u8>>);

impl Allocation {
    fn lock(&self) -> MutexGuard<'_, Vec<u8>> {
        // Any bytes are valid, so a panic cannot have left them in a bad state.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T>(
        &self,
        offset: u64,
        size: u64,
        f: impl FnOnce(&mut [u8]) -> T,
    ) -> Result<T, DriverError> {
        let mut bytes = self.lock();
        let range = range(offset, size, bytes.len())?;
        Ok(f(&mut bytes[range]))
    }
}

fn range(offset: u64, size: u64, len: usize) -> Result<Range<usize>, DriverError> {
    match offset.checked_add(size) {
        Some(end) if end <= len as u64 => Ok(offset as usize..end as usize),
        _ => Err(bug(format_args!("{size} bytes at {offset} are outside an allocation of {len}"))),
    }
}

fn bug(what: impl std::fmt::Display) -> DriverError {
    DriverError::Bug(what.to_string())
}

impl Interpreter {
    /// An interpreter of everything in the IR.
    pub fn new() -> Self {
        Interpreter::with_capabilities(Capabilities::ALL)
    }

    /// An interpreter that refuses what a lesser device lacks, to test the passes that remove it.
    pub fn with_capabilities(capabilities: Capabilities) -> Self {
        let info = DeviceInfo {
            name: "checking interpreter".into(),
            driver: concat!("anykern ", env!("CARGO_PKG_VERSION")).into(),
            kind: DeviceKind::Software,
            memory: None,
        };
        Interpreter { info, capabilities }
    }
}

impl Default for Interpreter {
    fn default() -> Self {
        Interpreter::new()
    }
}

impl Backend for Interpreter {
    type Memory = Allocation;
    type Program = (Program, Vec<BindingUse>);
    type Fence = ();

    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn emit(&self, module: &Module) -> Result<Code, DriverError> {
        validate::device_module(module, &self.capabilities).map_err(bug)?;
        let entry = module.function(module.entry);
        let used = module.memories_used().swap_remove(module.entry.index());
        let bindings = used.iter().filter_map(|&id| match module.memory(id).space {
            Space::Global { binding, access } => {
                Some(BindingUse { binding, written: access != Access::Read })
            }
            _ => None,
        });
        Ok(Code {
            bytes: module.encode(),
            entry: module.name.clone(),
            group: module.group,
            params: entry.params.iter().map(|&param| entry.ty(param)).collect(),
            bindings: bindings.collect(),
            scratch: 0,
        })
    }

    fn build(&self, code: &Code) -> Result<Self::Program, DriverError> {
        let module = Module::decode(&code.bytes).ok_or_else(|| bug("the encoded IR is damaged"))?;
        validate::device_module(&module, &self.capabilities).map_err(bug)?;
        Ok((Program::new(&module), code.bindings.clone()))
    }

    fn allocate(&self, size: u64) -> Result<Allocation, DriverError> {
        if size == 0 || !size.is_multiple_of(16) {
            return Err(bug(format_args!("an allocation has {size} bytes")));
        }
        let size = usize::try_from(size).map_err(|_| DriverError::OutOfMemory)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).map_err(|_| DriverError::OutOfMemory)?;
        bytes.resize(size, Bytes::JUNK);
        Ok(Allocation(Mutex::new(bytes)))
    }

    fn write(&self, to: &Allocation, offset: u64, bytes: &[u8]) -> Result<(), DriverError> {
        to.with(offset, bytes.len() as u64, |to| to.copy_from_slice(bytes))
    }

    fn read(&self, from: &Allocation, offset: u64, bytes: &mut [u8]) -> Result<(), DriverError> {
        from.with(offset, bytes.len() as u64, |from| bytes.copy_from_slice(from))
    }

    fn copy(
        &self,
        from: Span<'_, Allocation>,
        to: Span<'_, Allocation>,
    ) -> Result<(), DriverError> {
        if from.size != to.size || std::ptr::eq(from.memory, to.memory) {
            return Err(bug("a copy needs spans of one size, in two allocations"));
        }
        with_spans(&[from, to], |spans| {
            spans[1].cells.iter().zip(spans[0].cells).for_each(|(to, from)| to.set(from.get()));
        })
    }

    fn zero(&self, span: Span<'_, Allocation>) -> Result<(), DriverError> {
        if !(span.offset | span.size).is_multiple_of(4) {
            return Err(bug("a fill with zeros is misaligned"));
        }
        span.memory.with(span.offset, span.size, |bytes| bytes.fill(0))
    }

    unsafe fn launch(
        &self,
        (program, uses): &Self::Program,
        bindings: &[Span<'_, Allocation>],
        params: &[u64],
        groups: [u32; 3],
    ) -> Result<(), DriverError> {
        if groups.iter().zip(self.capabilities.max_groups).any(|(&n, max)| n == 0 || n > max) {
            return Err(bug(format_args!("a launch has {groups:?} groups")));
        }
        check_overlaps(uses, bindings)?;
        if !program.calls_host {
            let run = |bindings: &[Bytes<'_>]| program.dispatch_on(params, bindings, groups);
            return with_spans(bindings, run)?.map_err(bug);
        }
        // A function of the host may use this device too, so nothing is locked while it runs.
        let copy = |span: &Span<'_, Allocation>| {
            span.memory.with(span.offset, span.size, |bytes| bytes.to_vec())
        };
        let mut copies = bindings.iter().map(copy).collect::<Result<Vec<_>, _>>()?;
        program.dispatch(params, &mut copies, groups).map_err(bug)?;
        let mut written = uses.iter().filter(|it| it.written).map(|it| it.binding as usize);
        written.try_for_each(|at| self.write(bindings[at].memory, bindings[at].offset, &copies[at]))
    }

    fn fence(&self) -> Result<(), DriverError> {
        Ok(())
    }

    fn reached(&self, _: &()) -> Result<bool, DriverError> {
        Ok(true)
    }

    fn wait(&self, _: &()) -> Result<(), DriverError> {
        Ok(())
    }
}

fn check_overlaps(uses: &[BindingUse], spans: &[Span<'_, Allocation>]) -> Result<(), DriverError> {
    let bound =
        || uses.iter().filter_map(|usage| Some((usage, spans.get(usage.binding as usize)?)));
    for (written, a) in bound().filter(|(usage, _)| usage.written) {
        for (other, b) in bound().filter(|(usage, _)| usage.binding != written.binding) {
            let end = a.offset.saturating_add(a.size).min(b.offset.saturating_add(b.size));
            if std::ptr::eq(a.memory, b.memory) && a.offset.max(b.offset) < end {
                let (a, b) = (written.binding, other.binding);
                return Err(bug(format_args!("binding {a} is written, and overlaps binding {b}")));
            }
        }
    }
    Ok(())
}

/// Lends the bytes of spans. Each allocation is locked once, and in the order of their addresses,
/// so that two host threads cannot wait for each other.
fn with_spans<T>(
    spans: &[Span<'_, Allocation>],
    f: impl FnOnce(&[Bytes<'_>]) -> T,
) -> Result<T, DriverError> {
    let address = |allocation: &Allocation| std::ptr::from_ref(allocation);
    let mut allocations: Vec<&Allocation> = spans.iter().map(|span| span.memory).collect();
    allocations.sort_by_key(|allocation| address(allocation));
    allocations.dedup_by_key(|allocation| address(allocation));
    let mut guards: Vec<_> = allocations.iter().map(|allocation| allocation.lock()).collect();
    let wholes: Vec<Bytes<'_>> = guards.iter_mut().map(|guard| Bytes::new(guard)).collect();
    let parts = spans.iter().map(|span| {
        let whole = wholes[allocations.partition_point(|a| address(a) < address(span.memory))];
        let range = range(span.offset, span.size, whole.cells.len())?;
        Ok(Bytes { offset: range.start, cells: &whole.cells[range] })
    });
    Ok(f(&parts.collect::<Result<Vec<_>, DriverError>>()?))
}
