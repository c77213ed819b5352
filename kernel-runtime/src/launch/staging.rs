//! Gives a device the host's arrays for the length of a launch.

use super::Argument;
use super::argument::Role;
use super::call::Call;
use super::pass::ARRAY_BYTES;
use crate::array::Place;
use crate::device::Staged;
use crate::{Error, Result, profile};
use anykern_core::kernel::Passing;
use smallvec::SmallVec;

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
        self.0.iter().try_for_each(|(position, staged)| match &arguments[*position].place {
            Place::Host(slice) if !skip(*position) => staged.upload(slice),
            _ => Ok(()),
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
