//! Parts of allocations with their element type erased, and copies between any two arrays.

use crate::array::Place;
use crate::device::{Lease, Span, Taint};
use crate::host::ElementType;
use crate::{Device, Error, Result, lock, shape};
use std::iter;
use std::sync::Mutex;

/// The memory of one buffer, and what may be wrong with its contents.
pub(crate) struct Allocation {
    pub(super) lease: Lease,
    pub(crate) taint: Mutex<Taint>,
}

impl Allocation {
    /// Its contents are unspecified.
    pub(super) fn new(device: &Device, shape: &[usize], element: &ElementType) -> Result<Self> {
        let Some(size) = (shape::count(shape)? as u64).checked_mul(element.layout.size as u64)
        else {
            let name = (element.name)();
            let message = format!("the size of {shape:?} elements of `{name}` overflows");
            return Err(Error::Shape { message });
        };
        Ok(Allocation { lease: device.lease(size)?, taint: Mutex::default() })
    }
}

/// A dense array inside an allocation.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    pub(crate) allocation: &'a Allocation,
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

    /// Notes that the region now holds data with the taint of `source`, or else clean data.
    fn overwritten(self, source: Option<&Allocation>) {
        let whole = self.span().size == self.allocation.lease.span().size;
        let rest = iter::once(self.allocation).filter(|_| !whole);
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
        (Place::Host(from), Place::Device(to)) => {
            to.device().write(&from, to.span()).inspect_err(|error| to.interrupted(error))?;
            to.overwritten(None);
        }
        (Place::Device(from), Place::Host(mut to)) => {
            from.verify()?;
            from.device().read(from.span(), &mut to)?;
        }
        (Place::Device(from), Place::Device(to)) => {
            let queued = from.device() == to.device();
            if !queued {
                from.verify()?;
            }
            let copied = to.device().copy_from(from.device(), from.span(), to.span());
            copied.inspect_err(|error| to.interrupted(error))?;
            to.overwritten(queued.then_some(from.allocation));
        }
        (Place::Host(_), Place::Host(_)) => unreachable!("every copy is a method of a buffer"),
    }
    Ok(())
}
