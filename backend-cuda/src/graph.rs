//! A sequence of commands as a CUDA graph.
//!
//! It is built node by node. Capturing a stream would restrict what other threads and libraries
//! may do with the context meanwhile.

use crate::context::{Context, Handle, Release};
use crate::device::{Memory, address};
use crate::driver::call;
use crate::program::Program;
use crate::sys::{
    CUDA_KERNEL_NODE_PARAMS_st, CUDA_MEMCPY3D_st, CUDA_MEMSET_NODE_PARAMS_st, CUdeviceptr, CUgraph,
    CUgraphExec, CUgraphNode, CUmemorytype,
};
use anykern_core::backend::{Command, DriverError, Sequence};
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) struct Graph {
    context: Arc<Context>,
    /// Graphs are the one kind of object that the driver does not lock.
    ready: Mutex<Handle<CUgraphExec>>,
}

impl Graph {
    pub(crate) fn new(
        context: &Arc<Context>,
        commands: &[Command<'_, Memory, Program>],
    ) -> Result<Graph, DriverError> {
        let (driver, _entered) = (context.driver, context.enter()?);
        let (mut graph, mut ready, mut last) = (null_mut(), null_mut(), None);
        // SAFETY: the pointers are valid for the calls, and both objects are new. The driver keeps
        // a graph that is destroyed until its queued work is done.
        let ready = unsafe {
            call!(driver, cuGraphCreate(&mut graph, 0))?;
            let _graph = Handle::new(context, graph, driver.cuGraphDestroy, Release::AtOnce);
            for command in commands {
                last = Some(add_node(context, graph, last.as_slice(), command)?);
            }
            call!(driver, cuGraphInstantiate_v2(&mut ready, graph, null_mut(), null_mut(), 0))?;
            Handle::new(context, ready, driver.cuGraphExecDestroy, Release::AtOnce)
        };
        Ok(Graph { context: context.clone(), ready: Mutex::new(ready) })
    }
}

impl Sequence for Graph {
    unsafe fn queue(&self) -> Result<(), DriverError> {
        let (Context { driver, stream, .. }, _entered) = (&*self.context, self.context.enter()?);
        let ready = self.ready.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the caller vouches for the commands.
        unsafe { call!(driver, cuGraphLaunch(ready.raw, *stream)) }
    }
}

/// # Safety
/// The graph must be alive, and have the nodes that the new one comes `after`.
unsafe fn add_node(
    context: &Context,
    graph: CUgraph,
    after: &[CUgraphNode],
    command: &Command<'_, Memory, Program>,
) -> Result<CUgraphNode, DriverError> {
    let (driver, mut node, count) = (context.driver, null_mut(), after.len());
    let after = if count == 0 { null() } else { after.as_ptr() };
    match *command {
        Command::Launch { program, ref bindings, ref params, groups } => {
            program.with_arguments(bindings, params, |arguments| {
                let launch = CUDA_KERNEL_NODE_PARAMS_st {
                    func: program.function,
                    gridDimX: groups[0],
                    gridDimY: groups[1],
                    gridDimZ: groups[2],
                    blockDimX: program.block[0],
                    blockDimY: program.block[1],
                    blockDimZ: program.block[2],
                    sharedMemBytes: 0,
                    kernelParams: arguments.cast(),
                    extra: null_mut(),
                };
                // SAFETY: each parameter has its pointer, and the driver copies their values.
                unsafe {
                    call!(driver, cuGraphAddKernelNode(&mut node, graph, after, count, &launch))
                }
            })
        }
        Command::Copy { from, to } => {
            let (copy, raw) = (one_row(address(from), address(to), from.size), context.raw);
            // SAFETY: the pointers are valid for the call.
            unsafe {
                call!(driver, cuGraphAddMemcpyNode(&mut node, graph, after, count, &copy, raw))
            }
        }
        Command::Zero(span) => {
            let (dst, width, raw) = (address(span), span.size as usize / 4, context.raw);
            let fill = CUDA_MEMSET_NODE_PARAMS_st {
                dst,
                pitch: 0,
                value: 0,
                elementSize: 4,
                width,
                height: 1,
            };
            // SAFETY: the pointers are valid for the call.
            unsafe {
                call!(driver, cuGraphAddMemsetNode(&mut node, graph, after, count, &fill, raw))
            }
        }
    }?;
    Ok(node)
}

fn one_row(from: CUdeviceptr, to: CUdeviceptr, size: u64) -> CUDA_MEMCPY3D_st {
    CUDA_MEMCPY3D_st {
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcMemoryType: CUmemorytype::CU_MEMORYTYPE_DEVICE,
        srcHost: null(),
        srcDevice: from,
        srcArray: null_mut(),
        reserved0: null_mut(),
        srcPitch: 0,
        srcHeight: 0,
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstMemoryType: CUmemorytype::CU_MEMORYTYPE_DEVICE,
        dstHost: null_mut(),
        dstDevice: to,
        dstArray: null_mut(),
        reserved1: null_mut(),
        dstPitch: 0,
        dstHeight: 0,
        WidthInBytes: size as usize,
        Height: 1,
        Depth: 1,
    }
}
