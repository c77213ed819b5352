//! A sequence of commands, or a loop over one, as a CUDA graph.
//!
//! It is built node by node. Capturing a stream would restrict what other threads and libraries
//! may do with the context meanwhile.

use crate::context::{Context, Handle, Release};
use crate::device::{Memory, address};
use crate::driver::{NOT_SUPPORTED, call};
use crate::program::Program;
use crate::sys::{
    CUDA_KERNEL_NODE_PARAMS_st, CUDA_MEMCPY3D_st, CUDA_MEMSET_NODE_PARAMS_st, CUdeviceptr, CUgraph,
    CUgraphConditionalNodeType, CUgraphExec, CUgraphNode, CUgraphNodeParams, CUgraphNodeType,
    CUmemorytype,
};
use anykern_core::backend::{BindingUse, Code, Command, DriverError, Sequence, Span};
use anykern_core::ir::Type;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex, PoisonError};

/// Tells a WHILE node to go round again, unless a word is zero. The driver supplies the function.
const GO_ROUND: &str = "\
.version 6.0
.target sm_50
.address_size 64
.extern .func cudaGraphSetConditional(.param .b64 condition, .param .b32 value);
.visible .entry anykern_go_round(.param .b64 again, .param .b64 node)
{
\t.reg .b64 %again, %node;
\t.reg .b32 %word;
\t.param .b64 condition;
\t.param .b32 value;
\tld.param.b64 %again, [again];
\tld.param.b64 %node, [node];
\tld.global.b32 %word, [%again];
\tst.param.b64 [condition], %node;
\tst.param.b32 [value], %word;
\tcall.uni cudaGraphSetConditional, (condition, value);
\tret;
}
";

/// `CU_GRAPH_COND_ASSIGN_DEFAULT`: each launch of the graph resets the condition.
const RESET: u32 = 1;

pub(crate) struct Graph {
    context: Arc<Context>,
    /// Graphs are the one kind of object that the driver does not lock.
    ready: Mutex<Handle<CUgraphExec>>,
    _go_round: Option<Program>,
}

impl Graph {
    pub(crate) fn new(
        context: &Arc<Context>,
        commands: &[Command<'_, Memory, Program>],
    ) -> Result<Graph, DriverError> {
        let _entered = context.enter()?;
        let graph = empty(context)?;
        // SAFETY: the graph is alive.
        unsafe { add_chain(context, graph.raw, commands) }?;
        Graph::instantiate(context, &graph, None)
    }

    /// A WHILE node around the launches, which takes CUDA 12.3.
    pub(crate) fn repeating(
        context: &Arc<Context>,
        launches: &[Command<'_, Memory, Program>],
        again: Span<'_, Memory>,
    ) -> Result<Option<Graph>, DriverError> {
        let (driver, _entered) = (context.driver, context.enter()?);
        let functions = driver.cuGraphConditionalHandleCreate.zip(driver.cuGraphAddNode);
        let Some((new_condition, new_node)) = functions else { return Ok(None) };
        let (graph, mut handle, mut node) = (empty(context)?, 0, null_mut());
        // SAFETY: the pointer is valid for the call, and the graph is alive.
        match unsafe { new_condition(&mut handle, graph.raw, context.raw, 1, RESET) } {
            NOT_SUPPORTED => return Ok(None),
            status => driver.check("cuGraphConditionalHandleCreate", status)?,
        }
        let mut params = CUgraphNodeParams {
            r#type: CUgraphNodeType::CU_GRAPH_NODE_TYPE_CONDITIONAL,
            reserved0: [0; _],
            handle,
            conditionalType: CUgraphConditionalNodeType::CU_GRAPH_COND_TYPE_WHILE,
            size: 1,
            phGraph_out: null_mut(),
            ctx: context.raw,
            reserved: [0; _],
        };
        // SAFETY: as above.
        match unsafe { new_node(&mut node, graph.raw, null(), 0, &mut params) } {
            NOT_SUPPORTED => return Ok(None),
            status => driver.check("cuGraphAddNode", status)?,
        }
        let code = Code {
            bytes: GO_ROUND.into(),
            entry: "anykern_go_round".into(),
            group: [1; 3],
            params: vec![Type::I64],
            bindings: vec![BindingUse { binding: 0, written: false }],
            scratch: 0,
        };
        // SAFETY: there is no cubin.
        let program = unsafe { Program::load(context, &code, None) }?;
        let (bindings, groups) = (vec![again], [1; 3]);
        let last = Command::Launch { program: &program, bindings, params: vec![handle], groups };
        // SAFETY: the driver has listed the node's one body, which lives as long as the graph.
        unsafe { add_chain(context, *params.phGraph_out, launches.iter().chain([&last])) }?;
        Graph::instantiate(context, &graph, Some(program)).map(Some)
    }

    /// The context must be entered.
    fn instantiate(
        context: &Arc<Context>,
        graph: &Handle<CUgraph>,
        _go_round: Option<Program>,
    ) -> Result<Graph, DriverError> {
        let (driver, graph, mut ready) = (context.driver, graph.raw, null_mut());
        // SAFETY: the pointer is valid for the call, and the object is new. The driver keeps one that
        // is destroyed until its queued work is done.
        let ready = unsafe {
            call!(driver, cuGraphInstantiate_v2(&mut ready, graph, null_mut(), null_mut(), 0))?;
            Handle::new(context, ready, driver.cuGraphExecDestroy, Release::AtOnce)
        };
        Ok(Graph { context: context.clone(), ready: Mutex::new(ready), _go_round })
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

/// The context must be entered.
fn empty(context: &Arc<Context>) -> Result<Handle<CUgraph>, DriverError> {
    let (driver, mut graph) = (context.driver, null_mut());
    // SAFETY: the pointer is valid for the call, and the graph is new.
    unsafe {
        call!(driver, cuGraphCreate(&mut graph, 0))?;
        Ok(Handle::new(context, graph, driver.cuGraphDestroy, Release::AtOnce))
    }
}

/// # Safety
/// The graph must be alive.
unsafe fn add_chain<'a>(
    context: &Context,
    graph: CUgraph,
    commands: impl IntoIterator<Item = &'a Command<'a, Memory, Program>>,
) -> Result<(), DriverError> {
    let mut last = None;
    for command in commands {
        // SAFETY: the caller's promise, and the last node is the graph's.
        last = Some(unsafe { add_node(context, graph, last.as_slice(), command) }?);
    }
    Ok(())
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
