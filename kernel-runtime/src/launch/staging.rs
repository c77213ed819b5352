//! Gives a device the host's arrays for the length of a launch.

use super::Argument;
use super::argument::Role;
use super::call::Call;
use super::pass::ARRAY_BYTES;
use crate::array::Place;
use crate::device::{Lease, Memory, Span};
use crate::host::HostSlice;
use crate::{Device, Error, Result, profile};
use anykern_core::kernel::Passing;
use smallvec::SmallVec;

/// A host slice as a device sees it. It must not outlive the launch that borrows the slice.
pub(super) enum Staged {
    InPlace { memory: Memory, size: u64, aligned: bool },
    Copy(Lease),
}

impl Staged {
    /// For a slice whose present contents do not matter.
    pub(super) fn room_for(device: &Device, slice: &HostSlice<'_>) -> Result<Staged> {
        let size = slice.device_size();
        let in_place = slice.in_place().filter(|_| size != 0).and_then(|start| {
            // SAFETY: the launch holds the borrow of the slice, does not use it while a kernel
            // runs, and has checked that the kernel writes it only if that borrow is mutable.
            let memory = unsafe { device.driver().borrow_host(start, size as usize) }?;
            Some(Staged::InPlace { memory, size, aligned: start.addr().is_multiple_of(16) })
        });
        in_place.map_or_else(|| device.lease(size).map(Staged::Copy), Ok)
    }

    pub(super) fn span(&self) -> Span<'_> {
        match self {
            Staged::InPlace { memory, size, .. } => Span { memory, offset: 0, size: *size },
            Staged::Copy(lease) => lease.span(),
        }
    }

    pub(super) fn is_aligned(&self) -> bool {
        !matches!(self, Staged::InPlace { aligned: false, .. })
    }

    pub(super) fn copy_back(&self, slice: &mut HostSlice<'_>) -> Result<()> {
        match self {
            Staged::InPlace { .. } => Ok(()),
            Staged::Copy(lease) => lease.device().read(lease.span(), slice),
        }
    }
}

/// The arguments that are staged, each with its position.
#[derive(Default)]
pub(super) struct Staging(pub(super) SmallVec<[(usize, Staged); 6]>);

impl Staging {
    /// Finds room for the host arrays of a launch, and copies nothing yet.
    pub(super) fn prepare(&mut self, call: &Call, arguments: &[Argument<'_>]) -> Result<()> {
        let limit = call.device.capabilities(true).max_binding_bytes;
        let parameters = call.kernel.signature().arguments.iter();
        for (position, (argument, parameter)) in arguments.iter().zip(parameters).enumerate() {
            if let Place::Host(slice) = &argument.place
                && parameter.passing != Passing::Value
            {
                Error::check_limit(ARRAY_BYTES, slice.device_size(), limit)?;
                let staged = Staged::room_for(&call.device, slice)?;
                if matches!(staged, Staged::Copy(_)) && argument.role != Role::Value {
                    profile::host_array(call.caller, call.kernel.name(), &parameter.name, slice);
                }
                self.0.push((position, staged));
            }
        }
        Ok(())
    }

    /// Copies the arrays to the device, but for those at the positions to `skip`.
    pub(super) fn upload(
        &self,
        arguments: &[Argument<'_>],
        skip: impl Fn(usize) -> bool,
    ) -> Result<()> {
        self.0.iter().try_for_each(|(position, staged)| {
            match (&arguments[*position].place, staged) {
                (Place::Host(slice), Staged::Copy(lease)) if !skip(*position) => {
                    lease.device().write(slice, lease.span())
                }
                _ => Ok(()),
            }
        })
    }

    /// Fetches the arrays that the kernel may have written, but for those at the positions to `skip`.
    pub(super) fn copy_back(
        &self,
        arguments: &mut [Argument<'_>],
        skip: impl Fn(usize) -> bool,
    ) -> Result<()> {
        self.0.iter().try_for_each(|(position, staged)| match &mut arguments[*position] {
            Argument { place: Place::Host(slice), role: Role::Write } if !skip(*position) => {
                staged.copy_back(slice)
            }
            _ => Ok(()),
        })
    }
}
