//! Buffers over memory that a program has allocated itself.

use super::{Allocation, Buffer};
use crate::device::Memory;
use crate::support::{argument_error, shape_error};
use crate::{Device, Result, lock};
use anykern_core::types::DeviceType;
use std::any::{Any, type_name};
use std::marker::PhantomData;
use std::sync::Arc;

/// What keeps such memory alive. It is dropped only when queued work has finished.
pub(crate) struct Owner {
    device: Device,
    /// None once it has been given back.
    value: Option<Box<dyn Any + Send>>,
}

impl Drop for Owner {
    fn drop(&mut self) {
        // A device that is lost runs nothing more.
        _ = self.device.driver().finish();
    }
}

impl<T: DeviceType> Buffer<T> {
    /// `memory` is given the size in bytes, and makes the backend's own type.
    #[cfg_attr(not(any(feature = "cuda", feature = "opencl", feature = "wgpu")), allow(dead_code))]
    pub(crate) fn wrapping<M: Any + Send + Sync>(
        device: &Device,
        len: usize,
        owner: Box<dyn Any + Send>,
        memory: impl FnOnce(u64) -> Result<M>,
    ) -> Result<Self> {
        let size = len.checked_mul(T::LAYOUT.size).filter(|&size| isize::try_from(size).is_ok());
        let overflow =
            || shape_error("buffer", format_args!("the size of {len} elements overflows"));
        let size = size.ok_or_else(overflow)? as u64;
        let allocation = Allocation::of(device.lease_of(Memory::of(memory(size)?), size));
        *lock(&allocation.owner) = Some(Owner { device: device.clone(), value: Some(owner) });
        Ok(Buffer { allocation, shape: [len], element: PhantomData })
    }
}

impl<T: DeviceType, const N: usize> Buffer<T, N> {
    /// Waits for a wrapped buffer, and gives back the owner of its memory, such as the `CudaSlice`
    /// that it was made of. The module `native` makes such buffers.
    ///
    /// # Errors
    /// The error that the elements carry. The owner must be an `O`, and no [`Recording`] may still
    /// use the buffer. After an error, the owner is dropped with the buffer.
    ///
    /// [`Recording`]: crate::Recording
    pub fn into_owner<O: Any>(self) -> Result<O> {
        let unfit = |problem: &str| argument_error("into_owner", problem);
        self.region().verify()?;
        if Arc::strong_count(&self.allocation) > 1 {
            return Err(unfit("a recording still uses the buffer"));
        }
        self.device().driver().finish()?;
        let value = lock(&self.allocation.owner).as_mut().and_then(|owner| owner.value.take());
        let value = value.ok_or_else(|| unfit("the buffer's memory is anykern's own"))?;
        let other = |_| unfit(&format!("the buffer's owner is not a `{}`", type_name::<O>()));
        value.downcast().map(|owner| *owner).map_err(other)
    }
}
