//! Parts of allocations with their element type erased, and copies between any two arrays.

use super::sharing::Sharing;
use super::wrapped::Owner;
use crate::array::Place;
use crate::device::{Lease, Span, Taint};
use crate::host::{ElementType, HostSlice};
use crate::recording::{Action, Use, tape};
use crate::{Device, Error, Result, lock, shape};
use std::iter;
use std::sync::{Arc, Mutex, OnceLock};

/// The memory of one buffer, and what may be wrong with its contents. Recordings share it.
pub(crate) struct Allocation {
    pub(crate) lease: Lease,
    pub(crate) taint: Mutex<Taint>,
    /// If the memory is the program's own, what keeps it alive.
    pub(super) owner: Mutex<Option<Owner>>,
    /// Only that of a unified buffer has it.
    pub(crate) sharing: OnceLock<Box<Sharing>>,
}

impl Allocation {
    /// Its contents are unspecified.
    pub(super) fn new(
        device: &Device,
        shape: &[usize],
        element: &ElementType,
    ) -> Result<Arc<Self>> {
        let Some(size) = (shape::count(shape)? as u64).checked_mul(element.layout.size as u64)
        else {
            let name = (element.name)();
            let message = format!("the size of {shape:?} elements of `{name}` overflows");
            return Err(Error::Shape { message });
        };
        tape::allocate(device, size)
    }

    pub(crate) fn of(lease: Lease) -> Arc<Self> {
        let (taint, owner, sharing) = Default::default();
        Arc::new(Allocation { lease, taint, owner, sharing })
    }

    /// The host's elements as they are now, for the replays of a recording.
    pub(crate) fn snapshot(device: &Device, slice: &HostSlice<'_>) -> Result<Arc<Self>> {
        let lease = device.lease(slice.device_size())?;
        device.write(slice, lease.span()).map(|()| Allocation::of(lease))
    }
}

/// A dense array inside an allocation.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    pub(crate) allocation: &'a Arc<Allocation>,
    /// In bytes.
    pub(crate) offset: u64,
    pub(crate) shape: &'a [usize],
    pub(crate) element: &'static ElementType,
}

impl<'a> Region<'a> {
    pub(crate) fn device(self) -> &'a Device {
        self.allocation.lease.device()
    }

    pub(crate) fn span(self) -> Span<'a> {
        let len: usize = self.shape.iter().product();
        let size = len as u64 * self.element.layout.size as u64;
        Span { offset: self.offset, size, ..self.allocation.lease.span() }
    }

    /// The error that the contents carry.
    pub(super) fn verify(self) -> Result<()> {
        let taint = lock(&self.allocation.taint).clone();
        self.device().verify(taint)
    }

    fn interrupted(self, error: &Error) {
        *lock(&self.allocation.taint) = Taint::interrupted(error);
    }

    /// Queues a fill of a whole allocation with copies of one element's bytes.
    pub(super) fn fill(self, element: &[u8]) -> Result<()> {
        let (device, span) = (self.device(), self.span());
        device.fill(span, element)?;
        if span.size == 0 || !tape::is_on() {
            return Ok(());
        }
        if element.iter().all(|&byte| byte == 0) {
            tape::push(Action::Zero, [self.as_target()]);
        } else {
            let pattern = Allocation::of(device.pattern(element, span.size)?);
            tape::push(Action::Copy, [Use::whole(&pattern), self.as_target()]);
        }
        Ok(())
    }

    fn is_whole(self) -> bool {
        self.span().size == self.allocation.lease.span().size
    }

    /// As a step of a recording reads it.
    pub(crate) fn as_source(self) -> Use<&'a Arc<Allocation>> {
        let Span { offset, size, .. } = self.span();
        Use { offset, size, ..Use::whole(self.allocation) }
    }

    /// As a step of a recording overwrites it.
    fn as_target(self) -> Use<&'a Arc<Allocation>> {
        Use { inherited: !self.is_whole(), written: true, ..self.as_source() }
    }

    /// Notes that the region now holds data with the taint of `source`, or else clean data.
    fn overwritten(self, source: Option<&Allocation>) {
        let rest = iter::once(&**self.allocation).filter(|_| !self.is_whole());
        let taint = self.device().inherit(rest.chain(source).map(|allocation| &allocation.taint));
        *lock(&self.allocation.taint) = taint;
    }
}

/// Copies between arrays of one element type, of which at least one is on a device.
pub(super) fn copy(from: Place<'_>, to: Place<'_>) -> Result<()> {
    if !shape::compatible(from.shape(), to.shape()) {
        let (from, to) = (from.shape(), to.shape());
        let message = format!("cannot copy an array of shape {from:?} to one of shape {to:?}");
        return Err(Error::Shape { message });
    }
    match (from, to) {
        (Place::Host(from), Place::Device(to)) if tape::is_on() => {
            tape::admit(to.device())?;
            let allocation = &Allocation::snapshot(to.device(), &from)?;
            copy(Place::Device(Region { allocation, offset: 0, ..to }), Place::Device(to))?;
        }
        (Place::Host(from), Place::Device(to)) => {
            to.device().write(&from, to.span()).inspect_err(|error| to.interrupted(error))?;
            to.overwritten(None);
        }
        (Place::Device(from), Place::Host(mut to)) => {
            tape::refuse(format_args!("a copy to the host"))?;
            from.verify()?;
            from.device().read(from.span(), &mut to)?;
        }
        (Place::Device(from), Place::Device(to)) => {
            [from, to].iter().try_for_each(|region| tape::admit(region.device()))?;
            let queued = from.device() == to.device();
            if !queued {
                // One device cannot wait for another's outcome, so the host passes it on.
                from.verify().inspect_err(|error| to.interrupted(error))?;
            }
            let copied = to.device().copy_from(from.device(), from.span(), to.span());
            copied.inspect_err(|error| to.interrupted(error))?;
            to.overwritten(queued.then_some(from.allocation));
            tape::push(Action::Copy, [from.as_source(), to.as_target()]);
        }
        (Place::Host(_), Place::Host(_)) => unreachable!("every copy is a method of a buffer"),
    }
    Ok(())
}
