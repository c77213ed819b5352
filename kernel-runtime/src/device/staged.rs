//! Room on a device for a host array: the array itself, if kernels can use it where it is.

use super::{Device, Lease, Span};
use crate::Result;
use crate::host::HostSlice;

/// A host slice as a device sees it. It must not outlive the borrow of the slice, and kernels may
/// write it only if that borrow is mutable.
pub(crate) enum Staged {
    InPlace { lease: Lease, aligned: bool },
    Copy(Lease),
}

impl Staged {
    /// For one launch, which can do without alignment, and leaves padding alone. Nothing is copied.
    pub(crate) fn room_for(device: &Device, slice: &HostSlice<'_>) -> Result<Staged> {
        let size = slice.device_size();
        let in_place = slice.in_place().filter(|_| size != 0).and_then(|start| {
            // SAFETY: the caller holds the borrow of the slice, does not use it while a kernel
            // runs, and lets a kernel write it only if that borrow is mutable.
            let lease = unsafe { device.borrow_host(start, size as usize) }?;
            Some(Staged::InPlace { lease, aligned: start.addr().is_multiple_of(16) })
        });
        in_place.map_or_else(|| device.lease(size).map(Staged::Copy), Ok)
    }

    /// The same, to serve as a buffer, which is aligned and may be copied as bytes.
    pub(crate) fn buffer_for(device: &Device, slice: &HostSlice<'_>) -> Result<Staged> {
        match slice.is_plain() && slice.address().is_multiple_of(16) {
            true => Staged::room_for(device, slice),
            false => device.lease(slice.device_size()).map(Staged::Copy),
        }
    }

    pub(crate) fn span(&self) -> Span<'_> {
        let (Staged::InPlace { lease, .. } | Staged::Copy(lease)) = self;
        lease.span()
    }

    pub(crate) fn is_aligned(&self) -> bool {
        !matches!(self, Staged::InPlace { aligned: false, .. })
    }

    pub(crate) fn upload(&self, slice: &HostSlice<'_>) -> Result<()> {
        match self {
            Staged::InPlace { .. } => Ok(()),
            Staged::Copy(lease) => lease.device().write(slice, lease.span()),
        }
    }

    pub(crate) fn copy_back(&self, slice: &mut HostSlice<'_>) -> Result<()> {
        match self {
            Staged::InPlace { .. } => Ok(()),
            Staged::Copy(lease) => lease.device().read(lease.span(), slice),
        }
    }
}
