//! The dry run that comes before each launch on the device `check`.

use super::call::Call;
use crate::array::Place;
use crate::recording::tape;
use crate::{Error, Result};
use anykern_core::host;
use anykern_core::inspect::{self, Finding, Options};
use std::iter;

impl Call {
    /// Runs the user's kernel on copies of the arguments, and gives what it finds as an error.
    pub(super) fn inspect<'a, 'b: 'a>(
        &self,
        arguments: impl Iterator<Item = &'a Place<'b>>,
    ) -> Result<()> {
        let Some(kernel) = self.inspected else { return Ok(()) };
        host::forget_dry_run();
        let inspection = kernel.inspection(self.group, options()?)?;
        if self.threads == 0 || !inspection.is_worthwhile() {
            return Ok(());
        }
        let mut copies = Vec::new();
        for place in arguments {
            let mut bytes =
                zeros((place.len() as u64).saturating_mul(place.element().layout.size as u64))?;
            match place {
                Place::Host(slice) => slice.encode(0..slice.len(), &mut bytes),
                Place::Device(region) => {
                    // A finding that follows from spoilt inputs would only hide its cause.
                    let taint = self.device.inherit(iter::once(&region.allocation.taint));
                    if self.device.is_spoilt(taint)? {
                        return Ok(());
                    }
                    self.device.driver().read(region.span().memory, region.offset, &mut bytes)?;
                }
            }
            copies.push(inspect::Argument { bytes, shape: place.shape().to_vec() });
        }
        let kernel = kernel.name().into();
        match tape::unrecorded(|| inspection.run(&self.grid, copies)) {
            None => Ok(()),
            Some(Finding::FailedCheck { file, line, thread, message }) => {
                Err(Error::Fault { kernel, file, line, thread, message })
            }
            Some(Finding::Race(message)) => Err(Error::Race { kernel, message }),
            Some(Finding::Bug(message)) => Err(Error::Bug { message }),
        }
    }
}

fn options() -> Result<Options> {
    let list = std::env::var_os("ANYKERN_CHECK").unwrap_or_default();
    Options::parse(&list.to_string_lossy()).map_err(|word| Error::NoDevice {
        message: format!(
            "ANYKERN_CHECK has {word:?}; expected any of `nan`, `no-overflow` and `no-races`"
        ),
    })
}

fn zeros(size: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let len = usize::try_from(size).ok().filter(|&len| bytes.try_reserve_exact(len).is_ok());
    bytes.resize(len.ok_or(Error::OutOfMemory { bytes: Some(size) })?, 0);
    Ok(bytes)
}
