//! Memory that both sides reach at one address. The driver moves managed pages to the side that
//! touches them, and leaves pinned ones with the host.

use crate::context::{Context, Handle, Release};
use crate::driver::{Driver, SUCCESS, Status, call};
use crate::sys::{CUdevice_attribute, CUdeviceptr};
use anykern_core::backend::DriverError;
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::Arc;

/// `CU_MEM_ATTACH_GLOBAL`: any stream may use it.
const FOR_ALL_STREAMS: u32 = 1;

/// None on a device that cannot share it while kernels run, as under Windows. There, touching any
/// managed memory while any kernel runs kills the process.
pub(crate) fn allocate(
    context: &Arc<Context>,
    size: u64,
) -> Result<Option<Handle<CUdeviceptr>>, DriverError> {
    let (driver, _entered) = (context.driver, context.enter()?);
    let attribute = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS;
    let (mut concurrent, mut free, mut total, mut raw) = (0, 0, 0, 0);
    // SAFETY: the pointers are valid for the calls, and the allocation is new.
    unsafe {
        call!(driver, cuDeviceGetAttribute(&mut concurrent, attribute, context.device))?;
        if concurrent == 0 {
            return Ok(None);
        }
        // The driver would grant more than it has, and may then stall for good as it evicts pages.
        call!(driver, cuMemGetInfo_v2(&mut free, &mut total))?;
        let size = usize::try_from(size).ok().filter(|&size| size <= free);
        let size = size.ok_or(DriverError::OutOfMemory)?;
        call!(driver, cuMemAllocManaged(&mut raw, size, FOR_ALL_STREAMS))?;
        Ok(Some(Handle::new(context, raw, driver.cuMemFree_v2, Release::AfterQueuedWork)))
    }
}

/// None unless kernels can use the host's addresses, and the system will pin so much.
pub(crate) fn allocate_pinned(
    context: &Arc<Context>,
    size: u64,
) -> Result<Option<Handle<CUdeviceptr>>, DriverError> {
    unsafe extern "system" fn free(start: CUdeviceptr) -> Status {
        let start = with_exposed_provenance_mut(start as usize);
        // SAFETY: the handle owns the memory.
        Driver::get().map_or(SUCCESS, |driver| unsafe { (driver.cuMemFreeHost)(start) })
    }

    let (driver, _entered) = (context.driver, context.enter()?);
    let attribute = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING;
    let (mut one_address, mut start) = (0, null_mut());
    // SAFETY: the pointers are valid for the calls, and the allocation is new and has that size.
    unsafe {
        call!(driver, cuDeviceGetAttribute(&mut one_address, attribute, context.device))?;
        if one_address == 0 || (driver.cuMemHostAlloc)(&mut start, size as usize, 0) != SUCCESS {
            return Ok(None);
        }
        start.write_bytes(0, size as usize);
        let address = start.expose_provenance() as CUdeviceptr;
        Ok(Some(Handle::new(context, address, free, Release::AfterQueuedWork)))
    }
}

/// Queues a move of the pages to the device, which is quicker than the faults of a kernel.
pub(crate) fn prefetch(
    context: &Context,
    start: CUdeviceptr,
    size: u64,
) -> Result<(), DriverError> {
    let _entered = context.enter()?;
    if let Some(prefetch) = context.driver.cuMemPrefetchAsync {
        // SAFETY: it changes no contents. It is only advice, so its failure does not matter.
        unsafe { prefetch(start, size as usize, context.device, context.stream) };
    }
    Ok(())
}
